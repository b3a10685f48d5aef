//! What people asked of a branch, and what they let through.

use jiff::Timestamp;
use serde::Serialize;

use crate::grade::definitions::TestKey;
use crate::grade::readiness::SuiteFacts;
use crate::model::case::CaseId;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::Result;
use crate::model::ids::{Label, Reason};
use crate::ops::assess::Assessor;
use crate::ops::cases;
use crate::reply::hook::some_of;
use crate::store::Decision;
use crate::worktree::git::history;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CriterionRow {
    pub text: Label,
    pub state: CriterionState,
    pub case_ids: Vec<CaseId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CriterionState {
    Met,
    Waived,
    Unmet,
}

#[derive(Serialize)]
pub struct DecisionRow {
    pub kind: DecisionKind,
    pub subject: String,
    pub reason: Option<Reason>,
}

/// Those of the sessions that were used on this branch, and any other that one of its tests backs.
pub fn criteria(assessor: &Assessor, suites: &[SuiteFacts]) -> Result<Vec<CriterionRow>> {
    let (tx, observed) = (assessor.tx, assessor.observed);
    let passed =
        CaseSet::union(suites.iter().flat_map(SuiteFacts::all_results).map(|it| &it.passed));
    let by_test =
        assessor.sources.by_test(&CaseSet::union(suites.iter().map(|it| &it.history.ran)));
    let touched =
        observed.change.tests.tests.iter().filter(|it| it.is_edited).flat_map(|it| &it.after);
    let touched = CaseSet::union(touched.filter_map(|test| by_test.get(&TestKey::of(&test.name))));
    let mut asked = tx.criteria_of_branch(&observed.branch.name)?;
    if let Some(session) = tx.open_session(&observed.context.key, &observed.branch.name)? {
        asked.extend(tx.criteria_of_session(&session)?);
    }
    let mut rows = Vec::new();
    for criterion in tx.all_criteria()?.into_iter().map(|it| assessor.branch.criterion(it)) {
        if asked.iter().any(|it| it.id == criterion.id) || !(&criterion.cases & &touched).is_empty()
        {
            let state = match criterion.waiver_in_force(Timestamp::now()) {
                Some(_) => CriterionState::Waived,
                None if (&criterion.cases & &passed).is_empty() => CriterionState::Unmet,
                None => CriterionState::Met,
            };
            let case_ids = cases::listed(tx, &criterion.cases)?;
            rows.push(CriterionRow { text: criterion.text, state, case_ids });
        }
    }
    Ok(rows)
}

/// Every waiver in force, and what was accepted, retired or adopted on this branch or for its edits.
pub fn decisions(assessor: &Assessor) -> Result<Vec<DecisionRow>> {
    use DecisionKind::{Accept, Adopt, Replace, Retire, Waive};
    let (tx, observed) = (assessor.tx, assessor.observed);
    let start = observed.base.base.commit.as_ref();
    let began = start.and_then(|it| history::committed_at(&observed.context.root, it));
    let mut rows = Vec::new();
    for Decision { kind, branch, subject, reason, at, .. } in tx.decisions_since(Timestamp::MIN)? {
        let is_of_branch = branch == observed.branch.name && began.is_none_or(|began| at >= began);
        let mut findings = observed.change.tests.findings.iter();
        if matches!(kind, Accept | Adopt | Replace | Retire)
            && (is_of_branch || findings.any(|finding| subject.contains(&*finding.id)))
        {
            rows.push(DecisionRow { kind, subject, reason });
        }
    }
    for (waiver, cases) in assessor.branch.waivers(tx, Timestamp::now())?.0 {
        let names = cases::listed(tx, &cases)?;
        let subject = some_of(names.iter().map(CaseId::as_str), cases.len());
        rows.extend((!cases.is_empty()).then_some(DecisionRow {
            kind: Waive,
            subject,
            reason: Some(waiver.reason),
        }));
    }
    Ok(rows)
}
