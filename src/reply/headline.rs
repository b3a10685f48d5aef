//! A verdict in one line, and the tools to call after it.

use super::concerns::{ConcernReply, ReadinessReply};
use crate::grade::audit::FindingKind;
use crate::grade::verdict::Action;
use crate::grade::verdict::{Snapshot, Verdict};
use crate::model::text::{count, one_line, quote};
use crate::reply::tool_names::Tool;

/// `Fail: 1 failed, 4 passed.` Without `readiness`, only the results are known.
pub fn headline(
    snapshot: &Snapshot,
    readiness: Option<&ReadinessReply>,
    waived_failures: u64,
) -> String {
    let tally = tally(snapshot, waived_failures);
    match (snapshot.verdict, readiness) {
        (Verdict::Fail, _) => format!("Fail: {tally}."),
        (Verdict::InProgress, _) => format!("In progress: {tally}."),
        (Verdict::Pass, None) => format!("Pass: {tally}."),
        (Verdict::Pass, Some(readiness)) if readiness.ready => {
            let advice = readiness.proof.advice.as_ref().map(|advice| format!(" {advice}"));
            format!("Pass: {tally}. Ready to ship.{}", advice.unwrap_or_default())
        }
        (Verdict::Pass, Some(readiness)) => {
            let codes: Vec<_> =
                readiness.obstacles().map(|concern| concern.code.to_string()).collect();
            let hidden = hidden_failure(readiness).unwrap_or_default();
            format!("Not ready ({}), although the results pass: {tally}.{hidden}", codes.join(", "))
        }
    }
}

fn hidden_failure(readiness: &ReadinessReply) -> Option<String> {
    let findings = readiness.obstacles().flat_map(|concern| &concern.findings);
    let mut hidden = findings.filter(|finding| finding.kind == FindingKind::FailureHidden);
    let finding = hidden.next()?;
    Some(format!(
        " The old test {} fails on this code, and the edit at {}:{} hides that: undo it, and fix the code.",
        one_line(&quote(finding.old_cases.first()?.0.as_str())),
        one_line(&quote(&finding.file)),
        finding.line
    ))
}

/// The headline, and what to do about it.
pub fn message(
    snapshot: &Snapshot,
    readiness: Option<&ReadinessReply>,
    waived_failures: u64,
) -> String {
    let headline = headline(snapshot, readiness, waived_failures);
    let step = &snapshot.next_step;
    let obstacle = readiness.and_then(|readiness| readiness.obstacles().next());
    match (&step.repair, step.action, obstacle) {
        (Some(repair), action, _) => {
            format!("{headline} Next: {action}, {}.", quote(repair.case_id.as_str()))
        }
        (None, Action::AddCoverage, _) => {
            format!("{headline} Next: run tests and import their report.")
        }
        (None, _, Some(obstacle)) => format!("{headline} {}", obstacle.detail),
        (None, _, None) => headline,
    }
}

/// What to add to a message when the reports held no case. Some runners write such a report when
/// they cannot load the tests.
pub fn blank_report_note(is_blank: bool, exit_code: Option<i32>) -> String {
    match exit_code {
        Some(code) if is_blank && code != 0 => {
            format!(" The runner reported no case and exited with {code}: read its output.")
        }
        _ => String::new(),
    }
}

fn tally(snapshot: &Snapshot, waived_failures: u64) -> String {
    let regressions = snapshot.frozen.as_ref().map_or(0, |frozen| frozen.count);
    let parts = [
        (snapshot.failed, format!("{} failed", snapshot.failed)),
        (regressions, format!("{} not passing", count(regressions, "frozen case"))),
        (1, format!("{} passed", snapshot.passed)),
        (snapshot.flaky, format!("{} flaky", snapshot.flaky)),
        (snapshot.skipped, format!("{} skipped", snapshot.skipped)),
        (snapshot.pending, format!("{} pending", snapshot.pending)),
        (snapshot.waived, format!("{} waived ({waived_failures} failing)", snapshot.waived)),
    ];
    let present: Vec<_> =
        parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part).collect();
    present.join(", ")
}

/// The usual next call comes first.
pub fn next_tools(action: Action, readiness: &ReadinessReply) -> Vec<Tool> {
    match action {
        Action::Ship if readiness.ready => vec![Tool::Ship, Tool::Freeze],
        Action::Ship => {
            let mut tools = Vec::new();
            for tool in readiness.obstacles().flat_map(ConcernReply::remedies) {
                if !tools.contains(tool) {
                    tools.push(*tool);
                }
            }
            tools
        }
        Action::AddCoverage => vec![Tool::Import, Tool::Record],
        Action::RepairTest => vec![Tool::GetRun, Tool::UpdateCase, Tool::Import],
        Action::RepairCode => vec![Tool::GetRun, Tool::Import],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::readiness::ConcernCode;
    use crate::grade::testing::Run;

    fn proof() -> crate::reply::proof::ProofReply {
        crate::reply::proof::ProofReply::new(&Default::default())
    }

    #[test]
    fn the_message_opens_with_the_verdict_and_counts_only_what_occurs() {
        let of = |run: Run, waived_failures| message(&run.snapshot(), None, waived_failures);
        assert_eq!(of(Run::of("pp"), 0), "Pass: 2 passed.");
        assert_eq!(
            of(Run::of("fpksnf").frozen(&[9]).waived(&[5]), 1),
            "Fail: 1 failed, 1 frozen case not passing, 2 passed, 1 flaky, 1 skipped, 1 pending, \
             1 waived (1 failing). Next: repair_code, case0."
        );
        assert_eq!(
            of(Run::of(""), 0),
            "In progress: 0 passed. Next: run tests and import their report."
        );
    }

    #[test]
    fn a_red_exit_code_is_mentioned_only_beside_a_blank_report() {
        assert!(blank_report_note(true, Some(5)).contains("exited with 5"));
        for (is_blank, exit_code) in [(true, Some(0)), (true, None), (false, Some(1))] {
            assert_eq!(blank_report_note(is_blank, exit_code), "");
        }
    }

    #[test]
    fn a_pass_that_is_not_ready_says_so_first_and_offers_the_remedy() {
        let snapshot = Run::of("p").snapshot();
        let concern = |code| ConcernReply {
            code,
            blocking: code != ConcernCode::Flaky,
            detail: "Do this.".to_owned(),
            case_ids: Vec::new(),
            case_count: None,
            files: Vec::new(),
            file_count: None,
            findings: Vec::new(),
            finding_count: None,
        };
        let concerns =
            [ConcernCode::CodeChanged, ConcernCode::PartialRun, ConcernCode::Flaky].map(concern);
        let blocked = ReadinessReply { ready: false, concerns: concerns.to_vec(), proof: proof() };
        assert_eq!(
            message(&snapshot, Some(&blocked), 0),
            "Not ready (code_changed, partial_run), although the results pass: 1 passed. Do this."
        );
        assert_eq!(
            next_tools(Action::Ship, &blocked),
            [Tool::Import, Tool::GetRun, Tool::UpdateCase]
        );

        let ready = ReadinessReply {
            ready: true,
            concerns: vec![concern(ConcernCode::Flaky)],
            proof: proof(),
        };
        assert_eq!(message(&snapshot, Some(&ready), 0), "Pass: 1 passed. Ready to ship.");
        assert_eq!(next_tools(Action::Ship, &ready)[0], Tool::Ship);
    }
}
