//! Mocha's JSON reporter. A row has no status: that comes from which lists repeat it.

use foldhash::HashMap;
use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Case, CaseId, Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{describe, fail};
use crate::report::id;
use crate::report::results::{ReportResults, check_count, skip};
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

const LISTS: [&str; 4] = ["tests", "pending", "failures", "passes"];

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["stats", "tests", "pending", "failures", "passes"],
    recognises: |seen| {
        let has_stats = seen.has_within("stats", "passes");
        LISTS.iter().any(|list| seen.has_within(list, "fullTitle") || (has_stats && seen.has(list)))
    },
    read,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Stats {
    pub failures: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    title: Text,
    full_title: Text,
    file: Text,
    duration: Number,
    /// Given to each test that passes, even by `--dry-run`, which gives it no duration.
    speed: Text,
    current_retry: Number,
    /// Whatever was thrown, as JSON; `{}` if nothing was.
    err: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thrown {
    name: Text,
    message: Text,
    #[serde(alias = "estack")]
    stack: Text,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let [mut tests, mut pending, mut failures, mut passes] = [const { Vec::new() }; 4];
    document.members(|json, key| match key {
        "tests" => list(json, &mut tests, Row::outcome),
        "passes" if tests.is_empty() => list(json, &mut passes, Row::outcome),
        "pending" => list(json, &mut pending, |_| skip("")),
        "failures" => list(json, &mut failures, Row::failure),
        "stats" => json
            .parse()
            .map(|OrEmpty(Stats { failures })| results.claim_count("failures", failures.count())),
        _ => json.skip(),
    })?;
    if tests.is_empty() {
        tests = passes;
    }

    // Titles may repeat, so a row is matched by its time too, and by whether it has an error.
    let mut unmatched = HashMap::<_, Vec<usize>>::default();
    for (index, case) in tests.iter().enumerate().rev() {
        unmatched.entry(key(case)).or_default().push(index);
    }
    let mut strays = Vec::new();
    for listed in failures.into_iter().chain(pending) {
        let (id, duration, is_failure) = key(&listed);
        let mut take = |failed| unmatched.get_mut(&(id.clone(), duration, failed))?.pop();
        match take(is_failure).or_else(|| take(!is_failure)) {
            Some(index) => tests[index] = listed,
            None => strays.push(listed),
        }
    }
    // A hook that failed is in no other list. A test's failure under another title is that of a row
    // which has an error and has not been listed.
    let mut unlisted: usize =
        unmatched.iter().filter(|((_, _, failed), _)| *failed).map(|(_, rows)| rows.len()).sum();
    for stray in strays {
        match &stray.outcome {
            Outcome::Fail(failure) if failure.phase == Phase::Test && unlisted > 0 => unlisted -= 1,
            _ => tests.push(stray),
        }
    }
    results.extend(tests)
}

fn key(case: &Case) -> (CaseId, Option<u32>, bool) {
    (case.id.clone(), case.duration_ms, matches!(case.outcome, Outcome::Fail(_)))
}

fn list(
    json: &mut JsonCursor,
    cases: &mut Vec<Case>,
    outcome: impl Fn(&Row) -> Outcome,
) -> Result<()> {
    json.rows(|row: Row| {
        if !row.speed.is_empty() && row.duration.0.is_none() && !has_error(&row.err) {
            return Ok(());
        }
        let title = row.full_title.or(&row.title);
        let id = id::scoped(&id::portable_path(&row.file), hook_title(title).unwrap_or(title));
        cases.push(Case { id, outcome: outcome(&row), duration_ms: row.duration.millis() });
        check_count(cases.len())
    })
}

impl Row {
    fn outcome(&self) -> Outcome {
        if has_error(&self.err) {
            self.failure()
        } else {
            Outcome::Pass { retries: self.current_retry.count() }
        }
    }

    fn failure(&self) -> Outcome {
        let phase = if hook_title(self.full_title.or(&self.title)).is_some() {
            Phase::Setup
        } else {
            Phase::Test
        };
        fail(phase, &error_text(&self.err))
            .or_at(&self.file, None)
            .after_retries(self.current_retry.count())
            .into()
    }
}

pub fn has_error(err: &str) -> bool {
    !matches!(err, "" | "{}")
}

pub fn error_text(err: &str) -> String {
    let Thrown { name, message, stack } = serde_json::from_str(err).unwrap_or_default();
    match describe(&name, &message, &stack) {
        text if text.is_empty() && has_error(err) => err.to_owned(),
        text => text,
    }
}

/// If the title is a hook's, the part that stays the same whichever test the hook ran for.
pub fn hook_title(title: &str) -> Option<&str> {
    const HOOKS: [&str; 4] = [
        "\"before all\" hook",
        "\"before each\" hook",
        "\"after each\" hook",
        "\"after all\" hook",
    ];
    if !title.contains('"') {
        return None;
    }
    let start = HOOKS.iter().find_map(|hook| title.find(hook))?;
    let end = [" for \"", " in \""].iter().find_map(|lead| title[start..].find(lead));
    Some(end.map_or(title, |end| &title[..start + end]))
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    #[test]
    fn the_lists_give_each_row_its_status() {
        let report = r#"{
        "tests": [
            {"fullTitle": "same", "duration": 1, "err": {}},
            {"fullTitle": "same", "err": {}},
            {"fullTitle": "same", "duration": 1, "err": {"message": "no"}},
            {"fullTitle": "threw nothing", "duration": 2, "err": {}}],
        "pending": [{"fullTitle": "same", "err": {}}],
        "failures": [
            {"fullTitle": "same", "duration": 1, "err": {"message": "no"}},
            {"fullTitle": "threw nothing", "duration": 2, "err": {}},
            {"fullTitle": "cart \"after all\" hook for \"same\"", "err": {"message": {"code": 3}}}]}"#;
        let expected = [
            "pass same",
            "skip same #2",
            "fail same #3",
            "fail threw nothing",
            r#"setup cart "after all" hook"#,
        ];
        assert_eq!(rows(report), expected);
    }

    #[test]
    fn a_failure_that_is_listed_under_another_title_counts_once() {
        let report = r#"{
        "tests": [{"fullTitle": "adds", "err": {"message": "no"}}],
        "failures": [
            {"fullTitle": "\"after all\" hook", "err": {"message": "closed"}},
            {"fullTitle": "adds (renamed)", "err": {"message": "no"}}]}"#;
        assert_eq!(rows(report), ["fail adds", r#"setup "after all" hook"#]);
    }
}
