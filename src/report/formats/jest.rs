//! The JSON of Jest, and of Vitest, which imitates it.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::id;
use crate::report::results::{ReportResults, skip};
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &[
        "numFailedTestSuites",
        "numFailedTests",
        "numRuntimeErrorTestSuites",
        "numTotalTestSuites",
        "numTotalTests",
        "runExecError",
        "success",
        "testResults",
        "wasInterrupted",
    ],
    recognises: |seen| {
        seen.has("numFailedTestSuites")
            || seen.has("numTotalTestSuites")
            || seen.has_within("testResults", "assertionResults")
            || (seen.has("numTotalTests") && seen.has("testResults"))
    },
    read,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Assertion {
    ancestor_titles: OrEmpty<Vec<Text>>,
    title: Text,
    full_name: Text,
    status: Text,
    duration: Number,
    failure_messages: OrEmpty<Vec<Text>>,
    invocations: Number,
    /// `--collectTests` lists a test as passed.
    would_run: Text,
    location: OrEmpty<Position>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    line: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thrown {
    message: Text,
    stack: Text,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let start = results.mark();
    let (mut is_jest, mut interrupted, mut unsuccessful) = (false, false, false);
    document.members(|json, key| {
        is_jest |= matches!(key, "wasInterrupted" | "numRuntimeErrorTestSuites");
        match key {
            "testResults" => json.array(|json| file(json, results)),
            "success" => json.parse().map(|success: Text| unsuccessful = &*success == "false"),
            "wasInterrupted" => json.parse().map(|flag: Text| interrupted = flag.is_true()),
            "numFailedTests" | "numFailedTestSuites" | "numRuntimeErrorTestSuites" => {
                json.parse().map(|count: Number| results.claim_count(key, count.count()))
            }

            "runExecError" => match json.parse()? {
                Some(Thrown { message, stack }) => results
                    .push_setup_failure(id::named(id::RUN_ERROR), &describe("", &message, &stack)),
                None => Ok(()),
            },
            _ => json.skip(),
        }
    })?;

    // `pending` is Jest's word for a skip, and Vitest's for a test that never finished.
    for case in results.since(start).iter_mut().filter(|case| case.outcome == Outcome::Pending) {
        if is_jest {
            case.outcome = skip("");
        } else {
            interrupted = true;
        }
    }
    if interrupted {
        results.push_interruption(
            "The run was interrupted, or a worker died, before every test had finished.",
        )?;
    }
    // Vitest also calls a run unsuccessful when it found no tests.
    if unsuccessful && !results.since(start).is_empty() {
        results.claim_failure("the report says that the run was not a success");
    }
    Ok(())
}

fn file(json: &mut JsonCursor, results: &mut ReportResults) -> Result<()> {
    let start = results.mark();
    let [mut path, mut status, mut message]: [Text; 3] = Default::default();
    let mut threw = false;
    // The second names are those that Jest uses towards custom reporters, which some dump.
    json.object(|json, key| match key {
        "assertionResults" | "testResults" => json.rows(|test: Assertion| {
            if test.would_run.is_true() {
                return Ok(());
            }
            results.push(id::named(&test.name()), test.outcome(), test.duration.millis())
        }),
        "name" | "testFilePath" => json.parse().map(|text| path = text),
        "message" | "failureMessage" => json.parse().map(|text| message = text),
        "status" => json.parse().map(|text| status = text),
        "testExecError" => json.parse().map(|error: Text| threw = !error.is_empty()),
        _ => json.skip(),
    })?;

    let name = id::portable_path(&path);
    results.prefix_since(start, &name, "::");
    for case in results.since(start) {
        if let Outcome::Fail(failure) = &mut case.outcome
            && let Some(location) =
                failure.location.as_mut().filter(|location| &*location.file == THIS_FILE)
        {
            location.file = crate::model::text::quote(&path).into();
        }
    }
    let is_green = matches!(&*status, "" | "passed" | "skipped" | "pending" | "focused");
    if (threw || !is_green) && !results.failed_since(start) {
        let message = message.or("The test file failed outside its tests, as when a hook throws.");
        results.push(
            id::named(&name),
            fail(Phase::Setup, message).or_at(&path, None).into(),
            None,
        )?;
    }
    results.group_since(start, path.replace('\\', "/"));
    Ok(())
}

/// Stands for the test file, whose name follows its tests.
const THIS_FILE: &str = "(this file)";

impl Assertion {
    fn name(&self) -> String {
        if !self.full_name.is_empty() {
            return self.full_name.to_string();
        }
        let titles: Vec<&str> =
            self.ancestor_titles.iter().chain([&self.title]).map(|title| &**title).collect();
        titles.join(" ")
    }

    fn outcome(&self) -> Outcome {
        let retries = self.invocations.count().saturating_sub(1);
        match &*self.status {
            // Vitest keeps the errors of the attempts that failed.
            "passed" => Outcome::Pass { retries: retries.max(self.failure_messages.len() as u32) },
            "failed" => {
                let messages: Vec<&str> =
                    self.failure_messages.iter().map(|text| &**text).collect();
                let message = messages.join("\n\n");
                // All that Vitest's JSON has of a timeout is the error made to hold its stack.
                let timed_out = message.starts_with("Error: STACK_TRACE_ERROR");
                fail(if timed_out { Phase::TimedOut } else { Phase::Test }, &message)
                    .or_at(THIS_FILE, self.location.line.whole())
                    .after_retries(retries)
                    .into()
            }
            "pending" => Outcome::Pending,
            "todo" => skip("todo"),
            "skipped" | "disabled" => skip(""),
            status => unknown_status(status),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn run(test: &str, file: &str, more: &str) -> String {
        format!(
            r#"{{"testResults": [{{"assertionResults": [{{"ancestorTitles": ["cart"], "title": "adds",
        "status": "{test}", "location": {{"line": 7}}}}],
        "name": "/home/ann/shop/test/cart.js", "status": "{file}"}}]{more}}}"#
        )
    }

    #[test]
    fn pending_is_a_skip_from_jest_and_unfinished_from_vitest() {
        let jest = run("pending", "passed", r#", "wasInterrupted": false"#);
        assert_eq!(rows(jest), ["skip test/cart.js::cart adds"]);
        let vitest = run("pending", "passed", "");
        assert_eq!(rows(vitest), ["pending test/cart.js::cart adds", "setup (interrupted run)"]);
    }

    #[test]
    fn a_failed_file_or_run_is_red_over_green_tests() {
        assert_eq!(rows(run("passed", "failed", ""))[1], "setup test/cart.js");
        assert_eq!(rows(run("passed", "passed", r#", "success": false"#))[1], "setup (test run)");
        assert_eq!(rows(run("failed", "failed", r#", "success": false"#)).len(), 1);
        assert!(
            rows(r#"{"numTotalTestSuites": 0, "success": false, "testResults": []}"#).is_empty()
        );
    }

    #[test]
    fn a_failure_without_a_trace_is_placed_at_its_test() {
        assert_eq!(place(run("failed", "failed", "")), "/home/ann/shop/test/cart.js:7");
    }
}
