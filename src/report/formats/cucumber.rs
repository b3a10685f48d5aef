//! Cucumber's JSON formatter. The report is a list of features, each read here on its own.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::fail;
use crate::report::id;
use crate::report::results::{ReportResults, millis, skip};
use crate::report::syntax::json::OpenObject;
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["elements", "keyword", "location", "status", "uri"],
    recognises: |seen| {
        (seen.has_within("elements", "steps") && seen.has_within("elements", "keyword"))
            || (seen.has("keyword") && seen.has("uri"))
    },
    read,
};

/// A scenario, or the background that ran before the next one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    r#type: Text,
    name: Text,

    status: Text,
    before: OrEmpty<Vec<Step>>,
    steps: OrEmpty<Vec<Step>>,
    after: OrEmpty<Vec<Step>>,
}

/// A step or a hook.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    keyword: Text,
    name: Text,
    /// cucumber-js writes its hooks as hidden steps.
    hidden: Text,
    result: Option<StepResult>,
    before: OrEmpty<Vec<Step>>,
    after: OrEmpty<Vec<Step>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StepResult {
    status: Text,
    duration: Number,
    error_message: Text,
}

/// What the steps and hooks of one scenario come to.
#[derive(Default)]
struct StepTotals {
    failure: Option<Outcome>,
    passed: bool,
    skipped: bool,
    milliseconds: f64,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let start = results.mark();
    let mut uri = Text::default();
    let mut totals = StepTotals::default();
    document.members(|json, key| match key {
        "uri" | "location" => json.parse().map(|text| uri = text),
        "status" => json.parse().map(|status: Text| {
            if is_behave_failure(&status) {
                results.claim_failure("a feature's status is failed");
            }
        }),
        "elements" => json.rows(|element: Element| {
            totals.add(&element);
            // Old versions also write an outline's template, which never runs.
            let is_template = &*element.r#type == "scenario_outline"
                && element.steps.iter().all(|step| step.result.is_none());
            if &*element.r#type == "background" || is_template {
                totals.skipped &= element.steps.iter().any(|step| step.result.is_some());
                return Ok(());
            }
            let totals = std::mem::take(&mut totals);
            let duration = millis(totals.milliseconds);
            results.push(id::named(&element.name), totals.outcome(), duration)
        }),
        _ => json.skip(),
    })?;
    if let Some(failure) = totals.failure {
        results.push(id::named("Background"), failure, None)?;
    }
    let path = uri.trim_start_matches("classpath:");
    let path = path
        .rsplit_once(':')
        .filter(|(_, line)| line.parse::<u32>().is_ok())
        .map_or(path, |(path, _)| path);
    results.prefix_since(start, &id::portable_path(path), "::");
    Ok(())
}

/// Only behave gives features and scenarios a status, and only that shows a hook's failure.
fn is_behave_failure(status: &str) -> bool {
    matches!(status, "failed" | "error" | "hook_error")
}

impl StepTotals {
    fn add(&mut self, element: &Element) {
        element.before.iter().for_each(|hook| self.add_step(hook, Phase::Setup));
        for step in element.steps.iter() {
            step.before.iter().for_each(|hook| self.add_step(hook, Phase::Setup));
            self.add_step(step, if step.hidden.is_true() { Phase::Setup } else { Phase::Test });
            step.after.iter().for_each(|hook| self.add_step(hook, Phase::Setup));
        }
        element.after.iter().for_each(|hook| self.add_step(hook, Phase::Setup));
        if is_behave_failure(&element.status) {
            self.failure.get_or_insert_with(|| {
                fail(Phase::Setup, "The scenario failed outside its steps.").into()
            });
        }
    }

    fn add_step(&mut self, step: &Step, phase: Phase) {
        let is_step = phase == Phase::Test;
        let Some(result) = &step.result else {
            self.skipped |= is_step;
            return;
        };
        // Whole nanoseconds, except from behave, which writes seconds.
        let duration = result.duration.0.unwrap_or(0.0);
        self.milliseconds += if duration.fract() == 0.0 { duration / 1e6 } else { duration * 1e3 };
        match &*result.status.to_ascii_lowercase() {
            "passed" => self.passed |= is_step,
            "skipped" | "untested" => self.skipped = true,
            // Pending and undefined steps too: they fail a strict run, and strict is the default.
            status if self.failure.is_none() => {
                let title = if is_step {
                    format!("Step \"{} {}\"", step.keyword.trim(), &*step.name)
                } else {
                    "A hook".into()
                };
                let summary = format!("{title} has the status \"{status}\".");
                self.failure = Some(fail(phase, result.error_message.or(&summary)).into());
            }
            _ => {}
        }
    }

    fn outcome(self) -> Outcome {
        match self.failure {
            Some(failure) => failure,
            None if self.passed && !self.skipped => Outcome::Pass { retries: 0 },
            None => skip(""),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn element(kind: &str, name: &str, statuses: &[&str]) -> String {
        let step = |status| format!(r#"{{"keyword": "When", "result": {{"status": "{status}"}}}}"#);
        let steps = statuses.iter().map(step).collect::<Vec<_>>().join(",");
        format!(r#"{{"type": "{kind}", "name": "{name}", "steps": [{steps}]}}"#)
    }

    #[test]
    fn a_scenario_is_as_bad_as_its_background_and_its_worst_step() {
        let elements = [
            element("background", "", &["failed"]),
            element("scenario", "a", &["skipped"]),
            element("background", "", &["passed"]),
            element("scenario", "b", &["passed"]),
            element("scenario", "c", &["passed", "skipped"]),
            element("scenario", "d", &["passed", "undefined"]),
        ];
        let report = format!(r#"[{{"elements": [{}], "uri": "classpath:f"}}]"#, elements.join(","));
        assert_eq!(rows(report), ["fail f::a", "pass f::b", "skip f::c", "fail f::d"]);
    }

    #[test]
    fn no_features_make_an_empty_list() {
        assert!(rows("[]\n").is_empty());
    }

    #[test]
    fn a_hook_can_skip_a_scenario_whose_steps_passed() {
        let report = r#"[{"uri": "f", "keyword": "Feature", "elements": [{"name": "a",
            "steps": [{"result": {"status": "passed"}}],
            "after": [{"result": {"status": "skipped"}}]}]}]"#;
        assert_eq!(rows(report), ["skip f::a"]);
    }
}
