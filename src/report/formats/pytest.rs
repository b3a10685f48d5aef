//! pytest-json-report.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Case, Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::id;
use crate::report::results::{ReportResults, millis, skip};
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["collectors", "exitcode", "root", "summary", "tests"],
    recognises: |seen| {
        seen.has_within("tests", "nodeid")
            || seen.has_within("collectors", "nodeid")
            || (seen.has("exitcode") && (seen.has("tests") || seen.has_within("summary", "total")))
    },
    read,
};

pub const INTERRUPTED_TEST: &str =
    "pytest was interrupted during a test, by a signal or by pytest.exit().";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    nodeid: Text,
    /// Counted from 0.
    lineno: Number,
    outcome: Text,
    setup: Option<Stage>,
    call: Option<Stage>,
    teardown: Option<Stage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stage {
    outcome: Text,
    duration: Number,
    longrepr: Text,
    crash: OrEmpty<Crash>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Crash {
    path: Text,
    lineno: Number,
    message: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Collector {
    nodeid: Text,
    outcome: Text,
    longrepr: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failed: Number,
    error: Number,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let mut exit_code = Number::default();
    let (mut is_unfinished, mut has_collection_error) = (false, false);
    document.members(|json, key| match key {
        "tests" => json.rows(|row: Row| match (row.was_never_called(), &row.teardown) {
            // `--setup-only` and `--setup-plan` go through a test's fixtures and leave it out.
            (true, Some(_)) => Ok(()),
            (true, None) => {
                is_unfinished = true;
                results.push(id::named(&row.nodeid), Outcome::Pending, None)
            }
            (false, _) => {
                let case = row.into_case();
                results.push(case.id, case.outcome, case.duration_ms)
            }
        }),
        "collectors" => {
            let start = results.mark();
            json.array(|json| collector(json, results))?;
            has_collection_error = results.failed_since(start);
            Ok(())
        }
        "exitcode" => json.parse().map(|code| exit_code = code),
        "summary" => json.parse().map(|OrEmpty(Summary { failed, error })| {
            results.claim_count("failed", failed.count());
            results.claim_count("error", error.count());
        }),
        _ => json.skip(),
    })?;
    match exit_code.0.map(|code| code as i32) {
        _ if is_unfinished => results.push_interruption(INTERRUPTED_TEST)?,
        // 5 is for no tests.
        None | Some(0 | 5) => {}
        // pytest calls it an interruption when it stops at an error of collection.
        Some(2) if has_collection_error => {}
        Some(2) => results.push_interruption("pytest was interrupted (exit code 2).")?,
        Some(3) => {
            results.push_interruption("pytest stopped at an internal error (exit code 3).")?
        }
        Some(code) => results.claim_failure(format!("pytest exited with code {code}")),
    }
    Ok(())
}

/// Read by member, because `result` lists every test of a module.
fn collector(json: &mut JsonCursor, results: &mut ReportResults) -> Result<()> {
    let mut collector = Collector::default();
    json.object(|json, key| match key {
        "nodeid" => json.parse().map(|text| collector.nodeid = text),
        "outcome" => json.parse().map(|text| collector.outcome = text),
        "longrepr" => json.parse().map(|text| collector.longrepr = text),
        _ => json.skip(),
    })?;
    let id = id::named(collector.nodeid.or(id::RUN_ERROR));
    match &*collector.outcome {
        "passed" | "skipped" => Ok(()),
        _ => results
            .push_setup_failure(id, collector.longrepr.or("pytest could not collect these tests.")),
    }
}

/// The case for one element of `tests`, if it is a test's row.
pub fn case(row: &str) -> Option<Case> {
    let row: Row = serde_json::from_str(row).ok().filter(|_| row.trim_start().starts_with('{'))?;
    (!row.nodeid.is_empty() && !row.outcome.is_empty()).then(|| row.into_case())
}

/// Gives `each` the elements of the object's `tests`, and says whether it has such an array. Mocha
/// has one too, which does not count.
pub fn rows(json: &mut JsonCursor, each: &mut dyn FnMut(&str)) -> Result<bool> {
    let (mut has_tests, mut has_rows, mut has_mocha_keys) = (false, false, false);
    json.object(|json, key| {
        has_mocha_keys |= matches!(key, "passes" | "failures");
        if key != "tests" || json.peek()? != b'[' {
            return json.skip();
        }
        let start = json.preview()?;
        if start.contains("\"fullTitle\":") && !start.contains("\"nodeid\":") {
            return json.skip();
        }
        has_tests = true;
        json.array(|json| {
            has_rows = true;
            json.whole(&mut *each)
        })
    })?;
    Ok(has_rows || (has_tests && !has_mocha_keys))
}

impl Row {
    fn into_case(self) -> Case {
        let seconds = self.stages().filter_map(|(stage, _)| stage.duration.0).reduce(|a, b| a + b);
        Case {
            id: id::named(&self.nodeid),
            outcome: self.outcome(),
            duration_ms: seconds.and_then(|seconds| millis(seconds * 1000.0)),
        }
    }

    fn stages(&self) -> impl Iterator<Item = (&Stage, Phase)> {
        [(&self.setup, Phase::Setup), (&self.call, Phase::Test), (&self.teardown, Phase::Setup)]
            .into_iter()
            .filter_map(|(stage, phase)| Some((stage.as_ref()?, phase)))
    }

    /// A row starts out as passed, and stays so if its test is never called or never returns.
    fn was_never_called(&self) -> bool {
        matches!(&*self.outcome, "passed" | "rerun")
            && self.call.is_none()
            && self.setup.is_some()
            && self.stages().all(|(stage, _)| !matches!(&*stage.outcome, "failed" | "skipped"))
    }

    fn outcome(&self) -> Outcome {
        let stage_that = |outcome| self.stages().find(|(stage, _)| &*stage.outcome == outcome);
        let was_rerun = &*self.outcome == "rerun";
        if let Some((stage, phase)) = stage_that("failed") {
            let failed = self.stages().filter(|(stage, _)| &*stage.outcome == "failed");
            let texts: Vec<_> = failed
                .map(|(stage, _)| describe("", &stage.crash.message, &stage.longrepr))
                .collect();
            return fail(phase, &texts.join("\n\n"))
                .at(&stage.crash.path, stage.crash.lineno.whole())
                .or_at(self.file(), self.line())
                .after_retries(was_rerun.into())
                .into();
        }
        let failed = |phase, message| fail(phase, message).or_at(self.file(), self.line()).into();
        match (&*self.outcome, stage_that("skipped")) {
            ("failed", _) => failed(
                Phase::Test,
                "The test or one of its subtests failed; the report has no details.",
            ),
            ("error", _) => failed(Phase::Setup, "A fixture failed; the report has no details."),
            ("xfailed", _) => skip("expected failure"),
            ("skipped", None) => skip(""),
            ("skipped" | "rerun", Some((stage, _))) => skip(skip_reason(&stage.longrepr)),
            _ if self.was_never_called() => failed(
                Phase::Setup,
                "The test was set up, but the run ended before it had a result.",
            ),
            // After a retry that passed, only the stage says so.
            ("rerun", _) if self.call.as_ref().is_some_and(|call| &*call.outcome == "passed") => {
                Outcome::Pass { retries: 1 }
            }
            ("passed" | "xpassed" | "subtests passed", _) => Outcome::Pass { retries: 0 },
            (status, _) => unknown_status(status),
        }
    }

    fn file(&self) -> &str {
        self.nodeid.split("::").next().unwrap_or_default()
    }

    fn line(&self) -> Option<u32> {
        self.lineno.whole().map(|line| line.saturating_add(1))
    }
}

/// The reason in `('/path/test_cart.py', 3, 'Skipped: not ready')`.
fn skip_reason(longrepr: &str) -> &str {
    longrepr
        .split_once("Skipped: ")
        .map_or("", |(_, reason)| reason.trim_end_matches(['\'', '"', ')']))
}

#[cfg(test)]
mod tests {
    use crate::report::pytest_case;
    use crate::report::testing::*;

    fn outcome_of(fields: &str) -> String {
        let case = format!(r#"{{"nodeid": "t.py::a", {fields}}}"#);
        let read = rows(format!(r#"{{"tests": [{case}]}}"#)).concat();
        assert_eq!(row(&pytest_case(&case).unwrap()), read);
        read.replace(" t.py::a", "")
    }

    #[test]
    fn a_rows_stages_overrule_its_outcome() {
        let passed = r#"{"outcome": "passed"}"#;
        assert_eq!(outcome_of(r#""outcome": "xpassed""#), "pass");
        assert_eq!(outcome_of(r#""outcome": "xfailed""#), "skip");
        assert_eq!(outcome_of(r#""outcome": "vanished""#), "fail");
        assert_eq!(outcome_of(&format!(r#""outcome": "rerun", "call": {passed}"#)), "flaky");
        assert_eq!(outcome_of(&format!(r#""outcome": "failed", "call": {passed}"#)), "fail");
        assert_eq!(
            outcome_of(r#""outcome": "passed", "teardown": {"outcome": "failed"}"#),
            "setup"
        );
    }

    #[test]
    fn other_values_are_no_test_rows() {
        for value in ["3", r#"["a", 1, "passed"]"#, r#"{"nodeid": "a"}"#, "{"] {
            assert_eq!(pytest_case(value), None);
        }
    }

    #[test]
    fn collectors_and_the_exit_code_are_red_without_a_failed_row() {
        let collector =
            r#"{"collectors": [{"nodeid": "t.py", "outcome": "failed"}], "exitcode": 2}"#;
        assert_eq!(rows(collector), ["setup t.py"]);
        assert_eq!(rows(r#"{"exitcode": 2, "tests": []}"#), ["setup (interrupted run)"]);
        assert_eq!(rows(r#"{"exitcode": 1, "tests": []}"#), ["setup (test run)"]);
        assert!(rows(r#"{"exitcode": 5, "tests": []}"#).is_empty());
    }

    #[test]
    fn a_test_that_was_never_called_is_no_pass() {
        let unfinished = r#"{"nodeid": "b", "outcome": "passed", "setup": {"outcome": "passed"}}"#;
        assert_eq!(row(&pytest_case(unfinished).unwrap()), "setup b");
        let report =
            format!(r#"{{"tests": [{{"nodeid": "a", "outcome": "failed"}}, {unfinished}]}}"#);
        assert_eq!(rows(report), ["fail a", "pending b", "setup (interrupted run)"]);
    }
}
