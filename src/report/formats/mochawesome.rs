//! Mochawesome's JSON, which Cypress projects often write.

use std::ops::Range;

use serde::Deserialize;

use super::json_format::JsonFormat;
use super::mocha::{Stats, error_text, has_error, hook_title};
use crate::model::case::{Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{fail, unknown_status};
use crate::report::id;
use crate::report::results::{Mark, ReportResults, skip};
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["results", "stats", "suites"],
    recognises: |seen| {
        seen.has_within("stats", "testsRegistered")
            || seen.has_within("results", "beforeHooks")
            || (seen.has_within("stats", "passes") && seen.has("results"))
    },
    read,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    title: Text,
    full_title: Text,
    duration: Number,
    state: Text,
    pass: Text,
    fail: Text,
    pending: Text,
    /// Never ran, because a hook failed or the run bailed out.
    skipped: Text,
    timed_out: Text,
    err: Text,
}

/// Stretches of cases, and the spec file of each.
type SpecFiles = Vec<(Range<Mark>, String)>;

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let mut files = SpecFiles::new();
    document.members(|json, key| match key {
        // Before version 4 there was one root, under `suites`.
        "results" | "suites" => suites(json, results, &mut files),
        "stats" => json
            .parse()
            .map(|OrEmpty(Stats { failures })| results.claim_count("failures", failures.count())),
        _ => json.skip(),
    })?;
    for (cases, file) in files {
        results.prefix(cases, &file, "::");
    }
    Ok(())
}

/// Reads a suite or a list of them. An empty root suite is written as `false`.
fn suites(json: &mut JsonCursor, results: &mut ReportResults, files: &mut SpecFiles) -> Result<()> {
    match json.peek()? {
        b'[' => json.array(|json| suites(json, results, files)),
        b'{' => suite(json, results, files),
        _ => json.skip(),
    }
}

fn suite(json: &mut JsonCursor, results: &mut ReportResults, files: &mut SpecFiles) -> Result<()> {
    let (start, outer_files) = (results.mark(), files.len());
    let mut file = Text::default();
    json.object(|json, key| match key {
        "file" => json.parse().map(|text| file = text),
        "suites" => suites(json, results, files),
        "tests" => json.rows(|test: Row| {
            results.push(id::named(test.title()), test.outcome(), test.duration.millis())
        }),
        "beforeHooks" | "afterHooks" => json.rows(|hook: Row| {
            if !hook.failed() && !has_error(&hook.err) {
                return Ok(());
            }
            let title = hook_title(hook.title()).unwrap_or(hook.title());
            results.push_setup_failure(id::named(title), &error_text(&hook.err))
        }),
        _ => json.skip(),
    })?;
    // Mocha names the file in every suite but the root, and Cypress in the root alone.
    if !file.is_empty() {
        files.truncate(outer_files);
        files.push((start..results.mark(), id::portable_path(&file)));
    }
    Ok(())
}

impl Row {
    fn title(&self) -> &str {
        self.full_title.or(&self.title)
    }

    fn failed(&self) -> bool {
        self.fail.is_true() || &*self.state == "failed"
    }

    fn outcome(&self) -> Outcome {
        if self.failed() {
            let phase = if self.timed_out.is_true() { Phase::TimedOut } else { Phase::Test };
            fail(phase, &error_text(&self.err)).into()
        } else if self.pending.is_true()
            || self.skipped.is_true()
            || matches!(&*self.state, "pending" | "skipped")
        {
            skip("")
        } else if &*self.state == "passed" || self.pass.is_true() {
            Outcome::Pass { retries: 0 }
        } else {
            unknown_status(&self.state)
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    #[test]
    fn hooks_fail_and_tests_that_never_ran_are_skips() {
        let report = r#"{"results": [false, {"beforeHooks": [], "suites": [{
        "beforeHooks": [{"fullTitle": "cart \"before all\" hook in \"cart\"", "err": {"estack": "no"}}],
        "afterHooks": [{"fullTitle": "fine", "err": {}}],
        "tests": [{"fullTitle": "cart adds", "state": null, "skipped": true}],
        "file": "cypress/e2e/cart.js"}], "file": "cypress/e2e/cart.js"}]}"#;
        let expected = [
            r#"setup cypress/e2e/cart.js::cart "before all" hook"#,
            "skip cypress/e2e/cart.js::cart adds",
        ];
        assert_eq!(rows(report), expected);
    }
}
