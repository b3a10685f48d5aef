//! The Common Test Report Format.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Outcome, Phase, Status};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::id;
use crate::report::results::{ReportResults, skip};
use crate::report::syntax::json::OpenObject;
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["reportFormat", "results", "specVersion"],
    recognises: |seen| {
        let has = |inner| seen.has_within("results", inner);
        (seen.has("reportFormat") && seen.has("specVersion"))
            || (seen.is_object("results")
                && has("tests")
                && (has("tool") || (has("summary") && has("other"))))
    },
    read,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failed: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    name: Text,
    /// One name, or the list of them from the outermost on.
    suite: Text,
    file_path: Text,
    line: Number,
    status: Text,
    raw_status: Text,
    duration: Number,
    message: Text,
    trace: Text,
    retries: Number,
    flaky: Text,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    document.members(|json, key| match key {
        "results" => json.object(|json, key| match key {
            "tests" => json.rows(|test: Test| {
                let id = id::scoped(&id::portable_path(&test.file_path), &test.full_name());
                results.push(id, test.outcome(), test.duration.millis())
            }),
            "summary" => json
                .parse()
                .map(|OrEmpty(Summary { failed })| results.claim_count("failed", failed.count())),
            _ => json.skip(),
        }),
        _ => json.skip(),
    })
}

impl Test {
    fn full_name(&self) -> String {
        let suites = self.suite.lines().flat_map(|suite| suite.split(" > "));
        let names: Vec<_> = suites
            .chain([&*self.name])
            .filter(|name| !name.is_empty())
            .map(id::portable_name)
            .collect();
        names.join(" > ")
    }

    fn outcome(&self) -> Outcome {
        let raw = self.raw_status.to_ascii_lowercase();
        let raw_is_red = Status::from_word(&raw) == Some(Status::Fail)
            || matches!(&*raw, "interrupted" | "aborted");
        match &*self.status.to_ascii_lowercase() {
            "passed" => {
                Outcome::Pass { retries: self.retries.count().max(self.flaky.is_true().into()) }
            }
            // `other` is for whatever the schema has no word for, so the runner's own word decides.
            "other" if !raw_is_red => skip(&self.raw_status),
            "skipped" | "pending" => skip(&self.message),
            "failed" | "other" => {
                let phase = if matches!(&*raw, "timedout" | "timeout") {
                    Phase::TimedOut
                } else {
                    Phase::Test
                };
                fail(phase, &describe("", &self.message, &self.trace))
                    .or_at(&self.file_path, self.line.whole())
                    .after_retries(self.retries.count())
                    .into()
            }
            _ => unknown_status(&self.status),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    #[test]
    fn other_is_a_skip_unless_the_runner_called_it_red() {
        let report = r#"{"results": {"tool": {}, "tests": [
        {"name": "a", "suite": ["shop", "cart"], "status": "passed", "retries": 1},
        {"name": "b", "suite": "shop", "status": "other"},
        {"name": "c", "status": "other", "rawStatus": "broken"},
        {"name": "d"}]}}"#;
        assert_eq!(rows(report), ["flaky shop > cart > a", "skip shop > b", "fail c", "fail d"]);
    }
}
