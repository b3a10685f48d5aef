//! The sections of a review, which every format shows alike.

use serde::Serialize;

use crate::grade::audit::{Finding, FindingKind};
use crate::grade::proof::summary::Status;
use crate::grade::verdict::Verdict;
use crate::model::case::CaseId;
use crate::model::text::count;
use crate::ops::{CriterionState, Review, TestFate};
use crate::reply::concerns::ConcernReply;
use crate::reply::hook::some_of;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Bad,
    Wary,
    Idle,
}

#[derive(Serialize)]
pub struct Section<'a> {
    pub title: &'static str,
    pub rows: Vec<Row>,
    pub findings: Vec<&'a Finding>,
}

#[derive(Serialize)]
pub struct Row {
    pub tag: String,
    pub tone: Tone,
    /// A name or a place, which may be empty.
    pub subject: String,
    pub text: String,
}

fn row(tag: impl ToString, tone: Tone, subject: impl ToString, text: impl ToString) -> Row {
    Row { tag: tag.to_string(), tone, subject: subject.to_string(), text: text.to_string() }
}

pub fn tone(review: &Review) -> Tone {
    match review.verdict {
        _ if review.ready => Tone::Good,
        Some(Verdict::Fail) => Tone::Bad,
        _ => Tone::Wary,
    }
}

/// `work: 3 commits and 5 changed files since 1a2b3c4`
pub fn extent(review: &Review) -> String {
    let since = review.base.as_ref().map(|base| format!(" since {}", base.short()));
    let (commits, files) = (
        count(review.commits as u64, "commit"),
        count(review.changed_files as u64, "changed file"),
    );
    let name = if review.branch.is_commit() { &review.branch[..7] } else { &review.branch };
    format!("{name}: {commits} and {files}{}", since.unwrap_or_default())
}

/// Those that are not empty.
pub fn sections(review: &Review) -> Vec<Section<'_>> {
    use FindingKind::{BehaviourChanged, Unproven};
    let section = |title, rows, wanted: &dyn Fn(&Finding) -> bool| Section {
        title,
        rows,
        findings: review.findings.iter().filter(|finding| wanted(finding)).collect(),
    };
    let concerns =
        |blocking| review.concerns.iter().filter(move |it| it.blocking == blocking).map(concern);
    let unread = review
        .unread_files
        .iter()
        .map(|path| row("not read", Tone::Wary, path, "Look at its change yourself."));
    let is_other_note =
        |it: &Finding| !it.blocking && !matches!(it.kind, BehaviourChanged | Unproven);
    let mut sections = vec![
        section("What blocks", concerns(true).collect(), &|it| it.blocking),
        section("What ran", what_ran(review), &|_| false),
        section("Tests", tests(review), &|_| false),
        section("Behaviour that changed", Vec::new(), &|it| it.kind == BehaviourChanged),
        section("Lines that no test notices", Vec::new(), &|it| it.kind == Unproven),
        section("Other notes", concerns(false).chain(unread).collect(), &is_other_note),
        section("Criteria", criteria(review), &|_| false),
        section("Accepted and waived", decisions(review), &|_| false),
    ];
    sections.retain(|section| !section.rows.is_empty() || !section.findings.is_empty());
    sections
}

fn concern(concern: &ConcernReply) -> Row {
    let tone = if concern.blocking { Tone::Wary } else { Tone::Idle };
    row(concern.code, tone, some_of(concern.subjects(), concern.subject_count()), &concern.detail)
}

fn what_ran(review: &Review) -> Vec<Row> {
    let mut rows = Vec::new();
    for suite in &review.suites {
        let counts =
            [(suite.failed, "failed"), (suite.passed, "passed"), (suite.skipped, "skipped")];
        let counts = counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!("{number} {what}"));
        let (tag, tone) = match (suite.failed, suite.passed) {
            (0, 0) => ("not run", Tone::Idle),
            (0, _) => ("pass", Tone::Good),
            _ => ("fail", Tone::Bad),
        };
        rows.push(row(
            tag,
            tone,
            format!("suite {}", suite.suite),
            Vec::from_iter(counts).join(", "),
        ));
    }
    let sentences = review.proof.sentence().into_iter().chain(review.missing_proofs.clone());
    let tone = if review.proof.status == Status::Proven { Tone::Good } else { Tone::Idle };
    let text = Some(Vec::from_iter(sentences).join(" ")).filter(|text| !text.is_empty());
    let usual = match review.proof.status {
        Status::NotNeeded => "No code changed, so there is nothing to prove.",
        Status::Unproven => "No test fails without the change.",
        _ => review.proof.reason.as_deref().unwrap_or_default(),
    };
    rows.push(row(review.proof.status, tone, "", text.as_deref().unwrap_or(usual)));
    rows
}

fn tests(review: &Review) -> Vec<Row> {
    let rows = review.tests.iter().map(|test| {
        let subject = format!("{}:{} {}", test.file, test.line, test.test);
        match (test.fails_without_the_change, test.change) {
            (true, change) => row(change, Tone::Good, subject, "fails without the change"),
            (false, TestFate::Removed) => row(TestFate::Removed, Tone::Wary, subject, ""),
            (false, change) => row(change, Tone::Idle, subject, ""),
        }
    });
    rows.collect()
}

fn criteria(review: &Review) -> Vec<Row> {
    let rows = review.criteria.iter().map(|criterion| {
        let tone = if criterion.state == CriterionState::Met { Tone::Good } else { Tone::Wary };
        let cases =
            some_of(criterion.case_ids.iter().map(CaseId::as_str), criterion.case_ids.len() as u64);
        row(criterion.state, tone, cases, &criterion.text)
    });
    rows.collect()
}

fn decisions(review: &Review) -> Vec<Row> {
    let rows = review.decisions.iter();
    rows.map(|it| row(it.kind, Tone::Wary, &it.subject, it.reason.as_deref().unwrap_or_default()))
        .collect()
}
