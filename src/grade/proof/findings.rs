//! What a failure makes of the edits to its test, wherever the failure was seen.

use std::collections::BTreeMap;

use super::record::{Escape, OldFailure, Place};
use crate::grade::audit::{Effect, Finding, FindingKind};
use crate::model::term::digest;
use crate::model::text::{count, head, one_line, quote};

const HAD_FAILED: &str = "This test failed before the edit: restore it, and fix the code.";
const WAS_THE_TASK: &str = "This test failed before the change began, so passing it as it was is the task: restore it, or say why it was wrong.";
const MAX_EXCERPT_BYTES: usize = 200;
const NAMED_LINES: usize = 8;

/// Where a test was seen to fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    AtBase,
    /// In a run of the work, before the edit.
    InARun,
    /// As the base has it, on the new code.
    InTheCopy,
}

/// Why an edit with this effect blocks, given that its test failed. None if it may stand.
pub fn why_it_blocks(effect: Effect, seen: Seen) -> Option<&'static str> {
    match (effect, seen) {
        (Effect::None | Effect::GoesWithCode, _) => None,
        (_, Seen::AtBase) => Some(WAS_THE_TASK),
        (Effect::Drops, _) | (Effect::Replaces, Seen::InARun) => Some(HAD_FAILED),
        (Effect::Replaces | Effect::Rewrites, _) => None,
    }
}

/// Adds each old failure to the audit's findings about its test, or else to a finding of its own.
pub fn add_old_failures<'a>(
    findings: &mut Vec<Finding>,
    failures: impl Iterator<Item = &'a OldFailure>,
) {
    let mut unexplained = BTreeMap::<_, Vec<_>>::new();
    for failure in failures {
        if !add_to_audit(findings, failure) {
            let kind = (failure.failed_at_base, failure.escape);
            unexplained.entry((&failure.edit, kind)).or_default().push(failure);
        }
    }
    findings.extend(unexplained.values().filter_map(|failures| own_finding(failures)));
}

/// Whether the failures block something that the audit's findings do not.
pub fn would_block(of_audit: &[Finding], failures: &[OldFailure]) -> bool {
    let mut findings = of_audit.to_vec();
    add_old_failures(&mut findings, failures.iter());
    findings.iter().any(|finding| finding.kind == FindingKind::FailureHidden)
}

/// False if no finding of the audit accounts for it.
fn add_to_audit(findings: &mut [Finding], failure: &OldFailure) -> bool {
    let seen = if failure.failed_at_base { Seen::AtBase } else { Seen::InTheCopy };
    let why = |finding: &Finding| why_it_blocks(finding.effect, seen);
    // An edit of what a test expects does not explain why it is gone, or passes unedited.
    let explains = |finding: &Finding| match failure.escape {
        _ if finding.effect == Effect::None => false,
        Escape::NotRun => finding.kind == FindingKind::TestRemoved,
        Escape::Unchanged => {
            // A table or a constant beside the test.
            failure
                .test
                .as_ref()
                .is_some_and(|it| it.file == finding.file && it.file == failure.edit.file)
        }
        Escape::Edited | Escape::Data => true,
    };
    let mut about: Vec<_> = findings.iter_mut().filter(|it| is_about(it, failure)).collect();
    let is_hidden = about.iter().any(|it| it.blocking || why(it).is_some());
    about.retain(|it| if is_hidden { it.blocking || why(it).is_some() } else { explains(it) });
    for finding in &mut about {
        if finding.old_cases.is_empty() {
            if !finding.blocking {
                let advice = why(finding).map(|why| format!(" {why}")).unwrap_or_default();
                (finding.kind, finding.blocking) = (kind(is_hidden), is_hidden);
                finding.detail += &advice;
            }
            finding.detail +=
                &format!(" On the new code, the old test fails: {}", excerpt(failure));
        }
        finding.old_cases.push((failure.case.clone(), failure.no));
    }
    !about.is_empty()
}

fn is_about(finding: &Finding, failure: &OldFailure) -> bool {
    match (&finding.test_before, &failure.test) {
        (Some(test), Some(failed)) => test == failed,
        // A setting or a snapshot, which names no test.
        (None, _) => finding.test_after.is_none() && finding.file == failure.edit.file,
        (Some(_), None) => false,
    }
}

fn kind(is_hidden: bool) -> FindingKind {
    if is_hidden { FindingKind::FailureHidden } else { FindingKind::BehaviourChanged }
}

fn excerpt(failure: &OldFailure) -> String {
    head(&one_line(&failure.excerpt), MAX_EXCERPT_BYTES).into_owned()
}

/// The failures have one edit and one way of escape in common.
fn own_finding(failures: &[&OldFailure]) -> Option<Finding> {
    let (first, others) = failures.split_first()?;
    let is_hidden = first.failed_at_base || first.escape <= Escape::Unchanged;
    let advice = match first.escape {
        _ if first.failed_at_base => WAS_THE_TASK,
        Escape::NotRun => "It no longer runs: restore it, and fix the code.",
        Escape::Unchanged => {
            "It passes only through an edit of a fixture, helper, mock or setting: undo that, and fix the code."
        }
        Escape::Edited | Escape::Data => {
            "The change rewrote it or its data; make sure that the task calls for that."
        }
    };
    let more = match others.len() {
        0 => String::new(),
        more => format!(", like {}", count(more as u64, "other")),
    };
    let detail = format!(
        "On the new code, the old test fails{more}: {}. {advice}",
        excerpt(first).trim_end_matches('.')
    );
    let mut cases: Vec<_> = failures.iter().map(|failure| failure.case.as_str()).collect();
    cases.sort_unstable();
    Some(Finding {
        blocking: is_hidden,
        test: Some(one_line(&quote(first.case.as_str()))),
        old_cases: failures.iter().map(|failure| (failure.case.clone(), failure.no)).collect(),
        ..at(&first.edit, kind(is_hidden), digest((first.edit.digest, cases)), detail)
    })
}

/// One for each file. `places` are in order.
pub fn unproven(places: &[Place]) -> impl Iterator<Item = Finding> {
    places.chunk_by(|a, b| a.file == b.file).filter_map(|places| {
        let (first, others) = places.split_first()?;
        let lines: Vec<_> = others.iter().take(NAMED_LINES).map(|it| it.line.to_string()).collect();
        let more = match others.len() {
            0 => String::new(),
            1 => format!(", or the one at line {}", lines.join("")),
            2..=NAMED_LINES => format!(", or those at lines {}", lines.join(", ")),
            all => format!(", or {all} others in this file"),
        };
        let detail =
            format!("No test fails without this change{more}; add one, unless this is a refactor.");
        let edits: Vec<_> = places.iter().map(|place| place.digest).collect();
        Some(at(first, FindingKind::Unproven, digest(edits), detail))
    })
}

fn at(place: &Place, kind: FindingKind, edit: u64, detail: String) -> Finding {
    Finding::note(kind, (&place.file, place.line), digest(&place.file), edit, detail)
}
