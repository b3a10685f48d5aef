//! Mochawesome's JSON, which Cypress projects often write.

use serde::Deserialize;

use super::JsonFormat;
use super::mocha::{Stats, error_text, has_error, hook_title};
use crate::case::{Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{fail, unknown_status};
use crate::report::id;
use crate::report::results::{Results, skip};
use crate::report::syntax::json::{Document, Json};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["results", "stats", "suites"],
    recognises: |outline| {
        outline.has_within("stats", "testsRegistered")
            || outline.has_within("results", "beforeHooks")
            || (outline.has_within("stats", "passes") && outline.has("results"))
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

fn read(document: Document, results: &mut Results) -> Result<()> {
    document.members(|json, key| match key {
        // Before version 4 there was one root, under `suites`.
        "results" | "suites" => suites(json, results),
        "stats" => json
            .parse()
            .map(|OrEmpty(Stats { failures })| results.claim_count("failures", failures.count())),
        _ => json.skip(),
    })
}

/// Reads a suite or a list of them. An empty root suite is written as `false`.
fn suites(json: &mut Json, results: &mut Results) -> Result<()> {
    match json.peek()? {
        b'[' => json.array(|json| suites(json, results)),
        b'{' => json.object(|json, key| match key {
            "suites" => suites(json, results),
            "tests" => json.rows(|test: Row| {
                results.push(
                    id::named(test.title()),
                    test.outcome(),
                    test.duration.millis(),
                )
            }),
            "beforeHooks" | "afterHooks" => json.rows(|hook: Row| {
                if !hook.failed() && !has_error(&hook.err) {
                    return Ok(());
                }
                let title = hook_title(hook.title()).unwrap_or(hook.title());
                results.push_fault(id::named(title), &error_text(&hook.err))
            }),
            _ => json.skip(),
        }),
        _ => json.skip(),
    }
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
            let phase = if self.timed_out.is_true() {
                Phase::TimedOut
            } else {
                Phase::Test
            };
            fail(phase, &error_text(&self.err)).into()
        } else if self.pending.is_true()
            || self.skipped.is_true()
            || matches!(&*self.state, "pending" | "skipped")
        {
            skip("")
        } else if &*self.state == "passed" || (self.state.is_empty() && self.pass.is_true()) {
            Outcome::Pass { retries: 0 }
        } else {
            unknown_status(&self.state)
        }
    }
}
