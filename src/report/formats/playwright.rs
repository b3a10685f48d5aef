//! Playwright's JSON reporter.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Outcome, Phase, Status};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::id;
use crate::report::results::{ReportResults, skip};
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["config", "errors", "stats", "suites"],
    recognises: |seen| {
        (seen.has_within("suites", "specs") && seen.has_within("suites", "column"))
            || seen.has_within("suites", "expectedStatus")
            || (seen.has_within("config", "forbidOnly") && seen.has_within("config", "rootDir"))
            || (seen.has("suites") && seen.has_within("stats", "unexpected"))
            || (seen.has("suites") && seen.has("config") && seen.has("errors"))
    },
    read,
};

/// Joins titles as Playwright's own reporters do.
const SEPARATOR: &str = " › ";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    fail_on_flaky_tests: Text,
    /// Only in recent versions.
    argv: OrEmpty<Vec<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    unexpected: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    title: Text,
    file: Text,
    line: Number,
    /// One for each project.
    tests: OrEmpty<Vec<Test>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    project_name: Text,
    expected_status: Text,
    status: Text,
    annotations: OrEmpty<Vec<Annotation>>,
    results: OrEmpty<Vec<Attempt>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    r#type: Text,
    description: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attempt {
    status: Text,
    duration: Number,
    error: Option<TestError>,
    errors: OrEmpty<Vec<TestError>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TestError {
    message: Text,
    stack: Text,
    /// What was thrown, if it was not an `Error`.
    value: Text,
    location: OrEmpty<Position>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    file: Text,
    line: Number,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unfinished {
    No,
    NotStarted,
    Interrupted,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let start = results.mark();
    let (mut config, mut errors) = (Config::default(), Vec::<TestError>::new());
    let mut unfinished = Unfinished::No;
    document.members(|json, key| match key {
        "suites" => json.array(|json| suite(json, "::", results, &mut unfinished)),
        "config" => json.parse().map(|OrEmpty(found)| config = found),
        "errors" => json.parse().map(|OrEmpty(found)| errors = found),
        "stats" => json.parse().map(|OrEmpty(Stats { unexpected })| {
            results.claim_count("unexpected", unexpected.count())
        }),
        _ => json.skip(),
    })?;

    let only_skips = results.since(start).iter().all(|case| case.outcome.status() == Status::Skip);
    if only_skips && config.argv.iter().any(|argument| &**argument == "--list") {
        results.take_since(start);
        unfinished = Unfinished::No;
    }
    let has_failed_test = results.failed_since(start);
    for error in errors {
        let text = error.text();
        let opens_with = |words| text.trim_start_matches("Error: ").starts_with(words);
        if opens_with("No tests found") || (has_failed_test && opens_with("Testing stopped early"))
        {
            continue;
        }
        let failure =
            fail(Phase::Setup, &text).at(&error.location.file, error.location.line.whole());
        results.push(id::named(id::RUN_ERROR), failure.into(), None)?;
    }
    // A failed setup or dependency is reason enough for tests not to start.
    if unfinished == Unfinished::Interrupted
        || (unfinished == Unfinished::NotStarted && !results.failed_since(start))
    {
        results.push_interruption(
            "Playwright was interrupted, or only listed its tests: some have no result.",
        )?;
    }
    let is_flaky = |outcome: &Outcome| matches!(outcome, Outcome::Pass { retries: 1.. });
    if config.fail_on_flaky_tests.is_true()
        && results.since(start).iter().any(|case| is_flaky(&case.outcome))
    {
        results.claim_failure("a test was flaky, and Playwright is set to fail on flaky tests");
    }
    Ok(())
}

/// The outermost suites are files, titled with their path from the project's test directory.
fn suite(
    json: &mut JsonCursor,
    separator: &str,
    results: &mut ReportResults,
    unfinished: &mut Unfinished,
) -> Result<()> {
    let start = results.mark();
    let mut title = Text::default();
    json.object(|json, key| match key {
        "title" => json.parse().map(|text| title = text),
        "suites" => json.array(|json| suite(json, SEPARATOR, results, unfinished)),
        "specs" => json.rows(|spec: Spec| {
            spec.tests.iter().try_for_each(|test| {
                *unfinished = test.unfinished().max(*unfinished);
                let duration = test.results.last().and_then(|attempt| attempt.duration.millis());
                results.push(id::named(&test.name(&spec)), test.outcome(&spec), duration)
            })
        }),
        _ => json.skip(),
    })?;
    let title = if separator == SEPARATOR { title.to_string() } else { id::portable_path(&title) };
    results.prefix_since(start, &title, separator);
    Ok(())
}

impl Test {
    fn name(&self, spec: &Spec) -> String {
        match &*self.project_name {
            "" => spec.title.to_string(),
            project => format!("{} [{project}]", &*spec.title),
        }
    }

    fn expected(&self) -> &str {
        self.expected_status.or("passed")
    }

    fn unfinished(&self) -> Unfinished {
        match self.results.last() {
            Some(attempt) if &*attempt.status == "interrupted" => Unfinished::Interrupted,
            None if self.expected() != "skipped" => Unfinished::NotStarted,
            _ => Unfinished::No,
        }
    }

    fn outcome(&self, spec: &Spec) -> Outcome {
        let is_wrong = |attempt: &&Attempt| {
            ![self.expected(), "skipped", "interrupted"].contains(&&*attempt.status)
        };
        let wrong_attempts = self.results.iter().filter(is_wrong).count() as u32;
        // A later attempt may be skipped, when a serial group is retried and fails sooner.
        let met_expectation =
            self.results.iter().any(|attempt| &*attempt.status == self.expected());
        let is_red = match &*self.status {
            "unexpected" => true,
            "expected" | "flaky" | "skipped" | "" => !met_expectation && wrong_attempts > 0,
            status => return unknown_status(status),
        };
        if is_red {
            let attempt = self.results.iter().rfind(is_wrong);
            return attempt
                .unwrap_or(&Attempt::default())
                .failure(spec, wrong_attempts.saturating_sub(1));
        }
        match self.expected() {
            "passed" if met_expectation => {
                Outcome::Pass { retries: wrong_attempts.max((&*self.status == "flaky").into()) }
            }
            "failed" | "timedOut" if met_expectation => skip("expected failure"),
            _ => {
                let mut annotations = self.annotations.iter();
                let reason =
                    annotations.find(|annotation| matches!(&*annotation.r#type, "skip" | "fixme"));
                skip(reason.map_or("", |annotation| &annotation.description))
            }
        }
    }
}

impl Attempt {
    fn failure(&self, spec: &Spec, retries: u32) -> Outcome {
        // `error` is only the first: after a timeout, it is the second that names the locator.
        let errors = if self.errors.is_empty() { self.error.as_slice() } else { &self.errors };
        let text = match &*self.status {
            "passed" => "Expected to fail, but passed.".to_owned(),
            _ => errors.iter().map(TestError::text).collect::<Vec<_>>().join("\n\n"),
        };
        let phase = if &*self.status == "timedOut" { Phase::TimedOut } else { Phase::Test };
        let mut failure = fail(phase, &text).or_at(&spec.file, spec.line.whole());
        if let Some(error) = errors.iter().find(|error| !error.location.file.is_empty()) {
            failure = failure.at(&error.location.file, error.location.line.whole());
        }
        failure.after_retries(retries).into()
    }
}

impl TestError {
    fn text(&self) -> String {
        crate::model::text::plain(&describe("", self.message.or(&self.value), &self.stack))
            .into_owned()
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn run(expected: &str, attempts: &[&str], more: &str) -> String {
        let errors = r#"[{"message": "Test timeout"}, {"message": "waiting for #pay"}]"#;
        let attempt = |status| format!(r#"{{"status": "{status}", "errors": {errors}}}"#);
        let attempts = attempts.iter().map(attempt).collect::<Vec<_>>().join(",");
        format!(
            r#"{{"suites": [{{"suites": [{{"title": "cart", "specs": [{{"title": "pays", "tests": [
        {{"projectName": "webkit", "expectedStatus": "{expected}", "results": [{attempts}]}}]}}]}}],
        "title": "e2e\\cart.ts"}}]{more}}}"#
        )
    }

    fn words(report: String) -> Vec<String> {
        rows(report)
            .iter()
            .map(|row| row.replace(" e2e/cart.ts::cart › pays [webkit]", ""))
            .collect()
    }

    #[test]
    fn attempts_are_judged_against_what_was_expected() {
        assert_eq!(words(run("passed", &["failed", "passed"], "")), ["flaky"]);
        assert_eq!(words(run("passed", &["failed", "timedOut"], "")), ["timeout"]);
        assert_eq!(words(run("failed", &["failed"], "")), ["skip"]);
        assert_eq!(words(run("failed", &["passed"], "")), ["fail"]);
        assert_eq!(words(run("skipped", &[], "")), ["skip"]);
    }

    #[test]
    fn an_unfinished_test_leaves_the_run_red() {
        for attempts in [&[][..], &["interrupted"]] {
            assert_eq!(words(run("passed", attempts, "")), ["skip", "setup (interrupted run)"]);
        }
    }

    #[test]
    fn errors_outside_tests_and_forbidden_flakes_fail() {
        let error = |message| format!(r#", "errors": [{{"message": "{message}"}}]"#);
        assert_eq!(
            words(run("passed", &["passed"], &error("teardown"))),
            ["pass", "setup (run error)"]
        );
        assert_eq!(words(run("passed", &["passed"], &error("Error: No tests found"))), ["pass"]);
        let strict = r#", "config": {"failOnFlakyTests": true}"#;
        assert_eq!(
            words(run("passed", &["failed", "passed"], strict)),
            ["flaky", "setup (test run)"]
        );
    }

    #[test]
    fn every_error_of_the_last_attempt_is_kept() {
        let failure = failure(run("passed", &["failed", "timedOut"], ""));
        assert_eq!((&*failure.message, failure.retries), ("Test timeout\n\nwaiting for #pay", 1));
    }

    #[test]
    fn an_interruption_is_reported_beside_another_failure() {
        let error = r#", "errors": [{"message": "teardown"}]"#;
        assert_eq!(words(run("passed", &[], error)), ["skip", "setup (run error)"]);
        assert_eq!(words(run("passed", &["interrupted"], error))[2], "setup (interrupted run)");
    }
}
