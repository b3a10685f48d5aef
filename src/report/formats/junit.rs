//! JUnit XML, in the dialects of the many runners that write it.

use std::borrow::Cow;

use super::junit_dialects::{self as dialects, Dialect};
use super::mocha::hook_title;
use super::{node_test, pytest};
use crate::model::case::{Failure, FailureWord, Outcome, Phase, Status};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::head_and_tail::HeadAndTail;
use crate::report::id;
use crate::report::results::{Mark, ReportResults, seconds_as_millis, skip};
use crate::report::syntax::xml::{Element, XmlCursor, count};

pub fn read(xml: &mut XmlCursor, root: &Element, results: &mut ReportResults) -> Result<()> {
    JunitReader { xml, results, failure_elements: 0 }.suite(root, &SuiteHeader::default())?;
    // node:test's summary is the only trace of a test that fails after its subtests have passed.
    for comment in &xml.comments {
        if let Some((what @ ("fail" | "cancelled"), number)) = comment.split_once(' ') {
            results.claim_count(what, count(number));
        }
    }
    Ok(())
}

/// Other tools keep a test's definition in a `<testcase>`, so one that is the root has to show that
/// it ran: by a class, a time or a failure.
pub fn read_lone_case(
    xml: &mut XmlCursor,
    case: &Element,
    results: &mut ReportResults,
    recognised: &mut bool,
) -> Result<()> {
    *recognised = case.attributes(["classname", "time"])? != ["", ""];
    let mut lone = ReportResults::default();
    let mut reader = JunitReader { xml, results: &mut lone, failure_elements: 0 };
    let outcome = reader.case(case, &SuiteHeader::default());
    *recognised |= reader.failure_elements > 0;
    if !*recognised {
        return Ok(());
    }
    outcome?;
    results.extend(lone.into_parts().0)
}

struct JunitReader<'r, 'i, 'a> {
    xml: &'r mut XmlCursor<'i, 'a>,
    results: &'r mut ReportResults,
    /// Everything so far that a header may have counted: failures, retries and failing todos.
    failure_elements: u32,
}

/// What a suite, and those around it, say about how its rows are to be read.
#[derive(Clone, Copy, Default)]
struct SuiteHeader<'e> {
    name: &'e str,
    dialect: Dialect,
    /// It counts the rows marked `flaky` apart from its failures.
    excuses_flaky_rows: bool,
}

/// What the children of one `<testcase>` say.
#[derive(Default)]
struct Children {
    failure: Option<Phase>,
    called: Option<FailureWord>,
    failures: u32,
    failure_text: HeadAndTail,
    /// What the test printed, kept only where nothing else gives the cause.
    output: HeadAndTail,
    skip_reason: Option<String>,
    is_todo: bool,
    retries: u32,
    /// Surefire marks a retry as a rerun only if no attempt passed.
    rerun_text: Option<String>,
}

impl JunitReader<'_, '_, '_> {
    /// Reads a suite, or any other element that rows are wrapped in.
    fn suite(&mut self, suite: &Element, outer: &SuiteHeader) -> Result<()> {
        let [name, file, tests, failures, errors, skipped, flakes] = suite
            .attributes(["name", "file", "tests", "failures", "errors", "skipped", "flakes"])?;
        let header = SuiteHeader {
            name: if name.is_empty() { outer.name } else { &name },
            dialect: Dialect::of_suite(&name, &failures).unwrap_or(outer.dialect),
            excuses_flaky_rows: count(&flakes) > 0 || (failures == "0" && count(&errors) == 0),
        };
        let (start, elements_before) = (self.results.mark(), self.failure_elements);
        // Under `--setup-only`, pytest writes a row for every test and counts none as passed.
        let mut ran_nothing = name == "pytest"
            && failures == "0"
            && tests
                .parse()
                .is_ok_and(|tests: u32| tests <= count(&errors).saturating_add(count(&skipped)));
        while let Some(child) = self.xml.child(suite)? {
            match child.name() {
                "testcase" => self.case(&child, &header)?,
                "failure" | "error" => {
                    let (_, message) = self.failure(&child)?;
                    self.results.push_setup_failure(id::outside_tests(header.name), &message)?;
                }
                "properties" => ran_nothing |= dialects::names_dry_run(self.xml, &child)?,
                "system-out" | "system-err" => self.output_of_suite(&child, start)?,
                _ => self.suite(&child, &header)?,
            }
        }
        if ran_nothing {
            let mut cases = self.results.take_since(start);
            cases.retain(|case| case.outcome.status() != Status::Pass);
            self.results.extend(cases)?;
        } else if name == "pytest"
            && tests.parse().is_ok_and(|tests: usize| tests < self.results.since(start).len())
        {
            let cases = self.results.take_since(start);
            self.results.extend(dialects::without_pytest_reruns(cases))?;
        }
        // Some writers count one failure under both names.
        let claimed = count(&failures).max(count(&errors));
        if claimed > self.failure_elements - elements_before {
            self.results.claim_count("failures or errors", claimed);
        }
        self.results.group_since(start, [header.name, "\n", &file].concat());
        Ok(())
    }

    /// Bazel makes one row of a program that wrote no report, and gives its log to the suite.
    fn output_of_suite(&mut self, output: &Element, start: Mark) -> Result<()> {
        if let [case] = self.results.since(start)
            && let Some(Failure { message, phase, .. }) = case.outcome.failure()
            && dialects::gives_no_cause(message)
        {
            case.outcome = fail(*phase, &with_cause(message, &self.xml.text(output)?)).into();
        }
        Ok(())
    }

    fn case(&mut self, case: &Element, suite: &SuiteHeader) -> Result<()> {
        let [class, name, time, status, result, file, line, flaky] = case.attributes([
            "classname",
            "name",
            "time",
            "status",
            "result",
            "file",
            "line",
            "flaky",
        ])?;
        let mut children = Children::default();
        self.children(case, suite, &mut children)?;
        let [by_status, by_result] = [&status, &result].map(|word| (marked_status(word), word));
        let (marked, word) = std::cmp::max_by_key(by_status, by_result, |(marked, _)| *marked);
        let is_from_ctest =
            matches!(&*status, "fail" | "notrun") && result.is_empty() && class == name;

        // The header does not count these failures, so they explain none that it does.
        let is_allowed = children.skip_reason.as_deref() == Some(dialects::CATCH2_ALLOWED_FAILURE);
        let is_flaky = flaky == "true" && suite.excuses_flaky_rows;
        if is_allowed || is_flaky {
            self.failure_elements -= children.failures;
            children.failure = None;
            children.retries += children.failures.max(1);
        }

        let hook = children.failure.and_then(|_| hook_title(&name));
        let is_nameless_failure =
            children.failure.is_some() && suite.dialect.is_outside_tests(&class, &name);
        let failed = |phase, message: &str| {
            let is_setup = hook.is_some()
                || is_nameless_failure
                || dialects::names_setup_failure(suite.dialect, &class, &name);
            fail(
                if is_setup { Phase::Setup } else { phase },
                &with_cause(message, children.output.as_str()),
            )
            .or_at(&file, line.parse().ok())
            .called(children.called)
            .after_retries(children.retries)
            .into()
        };
        let outcome = match (&children, marked) {
            // node:test runs a todo, and its failure does not count.
            (Children { is_todo: true, .. }, _) => skip("todo"),
            (Children { failure: Some(phase), failure_text, .. }, _) => {
                let text = failure_text.as_str();
                let timed_out = is_from_ctest && text.trim() == "Timeout";
                failed(if timed_out { Phase::TimedOut } else { *phase }, text)
            }
            (Children { rerun_text: Some(text), .. }, _) => failed(Phase::Test, text),
            (_, StatusAttribute::Failed) => unknown_status(word),
            // CTest fails the run for a test that it could not start, yet writes it as a skip.
            (Children { skip_reason: Some(reason), .. }, _)
                if is_from_ctest && !reason.is_empty() && !reason.starts_with("SKIP_") =>
            {
                failed(Phase::Setup, reason)
            }
            (Children { skip_reason: Some(reason), .. }, _) => skip(reason),
            (_, StatusAttribute::Unknown) => unknown_status(word),
            (_, StatusAttribute::Skipped) => skip(""),
            _ if name.is_empty() && suite.name == "pytest" => {
                return self.results.push_interruption(pytest::INTERRUPTED_TEST);
            }
            _ if suite.dialect == Dialect::GoogleTestListing
                && status.is_empty()
                && time.is_empty() =>
            {
                return Ok(());
            }
            _ if suite.name.is_empty() && dialects::is_node_file_row(&class, &name, &file) => {
                node_test::file_without_tests()
            }
            (_, StatusAttribute::Passed) => Outcome::Pass { retries: children.retries },
        };
        let id = match hook {
            Some(hook) => {
                id::scoped(hook_title(&class).unwrap_or(&id::portable_name(&class)), hook)
            }
            None if is_nameless_failure => id::outside_tests(dialects::owner(suite.name, &file)),
            None => id::scoped(&id::portable_name(&class), &id::portable_name(&name)),
        };
        self.results.push(id, outcome, seconds_as_millis(&time))
    }

    fn children(
        &mut self,
        parent: &Element,
        suite: &SuiteHeader,
        seen: &mut Children,
    ) -> Result<()> {
        while let Some(child) = self.xml.child(parent)? {
            match child.name() {
                "failure" | "error" => {
                    let (phase, text) = self.failure(&child)?;
                    seen.failure.get_or_insert(phase);
                    let word = if child.name() == "error" {
                        FailureWord::Error
                    } else {
                        FailureWord::Failure
                    };
                    if !dialects::gives_no_cause(&text) {
                        seen.called.get_or_insert(word);
                    }
                    seen.failures += 1;
                    seen.failure_text.push_line(&text);
                }
                "flakyFailure" | "flakyError" | "rerun" => {
                    self.failure_elements += 1;
                    seen.retries += 1;
                }
                "rerunFailure" | "rerunError" => {
                    seen.rerun_text = Some(self.failure(&child)?.1);
                    seen.retries += 1;
                }
                "skipped" | "skip" | "ignored" | "disabled" => {
                    let [kind, message] = child.attributes(["type", "message"])?;
                    seen.is_todo |= kind == "todo";
                    let reason =
                        if message.is_empty() { self.xml.text(&child)? } else { message.into() };
                    seen.skip_reason = Some(reason);
                }
                "system-out" | "system-err" => {
                    let said = seen.failure_text.as_str();
                    if seen
                        .failure
                        .map_or(seen.skip_reason.is_some(), |_| dialects::gives_no_cause(said))
                    {
                        seen.output.push_line(&self.xml.text(&child)?);
                    }
                }
                "testcase" => self.case(&child, suite)?,
                "testsuite" => self.suite(&child, suite)?,
                "properties" => {}
                _ => self.children(&child, suite, seen)?,
            }
        }
        Ok(())
    }

    fn failure(&mut self, failure: &Element) -> Result<(Phase, String)> {
        self.failure_elements += 1;
        let [kind, message] = failure.attributes(["type", "message"])?;
        let phase = dialects::phase(&kind, &message);
        // node:test's words for when a test failed are not the error's type.
        let is_node_word = matches!(&*kind, "testCodeFailure" | "hookFailed");
        let kind = if is_node_word { "" } else { &kind };
        let trace = self.xml.text(failure)?;
        let is_title = !trace.is_empty() && dialects::is_playwright_title(kind, &message);
        let text = describe(kind, if is_title { "" } else { &message }, &trace);
        Ok((phase, with_escapes_restored(text)))
    }
}

/// A failure's own words and the output that holds its cause. "Failed" adds nothing to a cause.
fn with_cause<'t>(said: &'t str, output: &'t str) -> Cow<'t, str> {
    match (said.trim(), output.trim()) {
        (_, "") => said.into(),
        ("" | "Failed", output) => output.into(),
        (said, output) if output.starts_with(said) => output.into(),
        (said, output) => [said, "\n", output].concat().into(),
    }
}

/// What a `status` or `result` attribute says, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StatusAttribute {
    Passed,
    Skipped,
    Unknown,
    Failed,
}

fn marked_status(word: &str) -> StatusAttribute {
    if word.is_empty() {
        return StatusAttribute::Passed;
    }
    match word.trim().to_ascii_lowercase().as_str() {
        // These only say that the test ran, and leave its outcome to the children.
        "" | "0" | "run" | "completed" | "done" | "executed" | "finished" | "flaky" | "warning" => {
            StatusAttribute::Passed
        }
        "suppressed" | "filtered" | "excluded" | "inconclusive" => StatusAttribute::Skipped,
        word => match Status::from_word(word) {
            Some(Status::Pass) => StatusAttribute::Passed,
            Some(Status::Skip | Status::Pending) => StatusAttribute::Skipped,
            Some(Status::Fail) => StatusAttribute::Failed,
            None => StatusAttribute::Unknown,
        },
    }
}

/// pytest and Surefire spell out the escape character, which XML forbids. Put back, it goes with
/// the rest of its colour code.
fn with_escapes_restored(text: String) -> String {
    if !text.contains('#') {
        return text;
    }
    text.replace("#x1B[", "\x1b[").replace("&amp#27;[", "\x1b[")
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn suite(rows: &str) -> String {
        format!(r#"<testsuite name="shop">{rows}</testsuite>"#)
    }

    #[test]
    fn the_worst_outcome_of_a_case_wins() {
        let report = suite(
            r#"
        <testcase classname="cart" name="adds"/>
        <testcase name="empty error"><error/></testcase>
        <testcase name="both" status="disabled"><skipped/><failure/></testcase>
        <testcase name="retried"><flakyFailure/></testcase>
        <testcase name="never passed"><rerunFailure/></testcase>
        <testcase name="todo"><skipped type="todo"/><failure/></testcase>
        <testcase name="marked" status="run" result="skipped"/>
        <testcase name="wrapped"><steps><failure/></steps></testcase>
        <testcase name="odd" status="exploded"/>
        <testcase name="no binary" classname="no binary" status="notrun"><skipped message="Unable to find executable"/></testcase>"#,
        );
        let expected = [
            "pass cart::adds",
            "fail empty error",
            "fail both",
            "flaky retried",
            "fail never passed",
            "skip todo",
            "skip marked",
            "fail wrapped",
            "fail odd",
            "setup no binary::no binary",
        ];
        assert_eq!(rows(report), expected);
    }

    #[test]
    fn rows_count_at_any_depth_and_an_error_under_a_suite_fails() {
        let report = suite(
            r#"<group><testsuite name="db"><error/><testcase name="a"/></testsuite></group>"#,
        );
        assert_eq!(rows(report), ["setup db", "pass a"]);
    }

    #[test]
    fn a_header_is_red_unless_a_retry_explains_it() {
        let with = |child| {
            format!(r#"<testsuite failures="1"><testcase name="a">{child}</testcase></testsuite>"#)
        };
        assert_eq!(rows(with("")), ["pass a", "setup (test run)"]);
        assert_eq!(rows(with("<flakyFailure/>")), ["flaky a"]);
        assert_eq!(rows(r#"<testsuite errors="1"/>"#), ["setup (test run)"]);
    }

    #[test]
    fn a_nameless_row_is_an_interruption_only_from_pytest() {
        assert_eq!(
            rows(r#"<testsuite name="pytest"><testcase/></testsuite>"#),
            ["setup (interrupted run)"]
        );
        assert_eq!(rows(suite("<testcase/><testcase/>")), ["pass (unnamed)", "pass (unnamed) #2"]);
    }

    #[test]
    fn a_failure_has_its_type_message_and_trace_once_each() {
        let with = |body| {
            suite(&format!(
                r#"<testcase name="a"><failure type="Oops" message="no tax">{body}</failure></testcase>"#
            ))
        };
        assert_eq!(&*failure(with("at tax.js:3")).message, "Oops: no tax\nat tax.js:3");
        assert_eq!(
            &*failure(with("Oops: no tax\nat tax.js:3")).message,
            "Oops: no tax\nat tax.js:3"
        );
        assert_eq!(place(with("at tax.js:3")), "tax.js:3");
    }

    #[test]
    fn a_blank_failure_takes_its_text_from_the_output() {
        let report =
            suite(r#"<testcase name="a"><failure/><system-out>segfault</system-out></testcase>"#);
        assert_eq!(&*failure(report).message, "segfault");
    }

    #[test]
    fn ids_hold_neither_the_machine_nor_the_test_that_a_hook_ran_for() {
        let report = suite(
            r#"
        <testcase classname="C:\work\shop\test\cart.js" name="/api/cart is found"/>
        <testcase name='cart "before each" hook for "adds"'><failure/></testcase>"#,
        );
        assert_eq!(
            rows(report),
            ["pass test/cart.js::/api/cart is found", r#"setup cart "before each" hook"#]
        );
    }

    #[test]
    fn repeated_names_are_numbered_whichever_suite_finished_first() {
        let green = r#"<testsuite name="a"><testcase name="works"/></testsuite>"#;
        let red = r#"<testsuite name="b"><testcase name="works"><failure/></testcase></testsuite>"#;
        for suites in [[green, red], [red, green]] {
            let report = format!(r#"<testsuites name="z">{}</testsuites>"#, suites.concat());
            assert_eq!(rows(report), ["pass works", "fail works #2"]);
        }
    }

    #[test]
    fn the_summary_that_node_leaves_in_comments_can_be_the_only_red() {
        let claims = |summary| {
            let xml = format!(r#"<testsuites><testcase name="a"/>{summary}</testsuites>"#);
            report(xml).unwrap().claimed_failure.is_some()
        };
        assert!(claims("<!-- pass 1 --><!-- fail 1 -->") && claims("<!-- cancelled 1 -->"));
        assert!(!claims("<!-- fail 0 --><!-- todo 1 -->"));
    }

    #[test]
    fn a_row_with_no_suite_is_a_report_if_it_shows_that_it_ran() {
        assert_eq!(rows(r#"<testcase name="a" time="0.1"/>"#), ["pass a"]);
        assert_eq!(rows(r#"<testcase name="a"><failure/></testcase>"#), ["fail a"]);
        assert!(report(r#"<testcase name="a"><steps>Open the cart</steps></testcase>"#).is_err());
    }
}
