//! `shipgate review`: a whole branch, for the person who must decide whether to merge. It runs
//! nothing, and writes nothing.

mod decisions;
mod proofs;

use foldhash::HashSet;
use serde::Serialize;

pub use self::decisions::CriterionState;
use self::decisions::{CriterionRow, DecisionRow};
use self::proofs::BranchProofs;
use crate::grade::audit::{Finding, FindingKind, TestChange};
use crate::grade::definitions::TestKey;
use crate::grade::readiness::{ConcernCode, SuiteFacts};
use crate::grade::verdict::Verdict;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{Branch, Commit, Suite};
use crate::ops::assess::Assessor;
use crate::ops::base;
use crate::ops::graded::Present;
use crate::ops::observed::Observed;
use crate::ops::workspace::Workspace;
use crate::reply::concerns::ConcernReply;
use crate::reply::proof::ProofReply;
use crate::store::Tx;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub message: String,
    pub ready: bool,
    /// None if no test has run on these files.
    pub verdict: Option<Verdict>,
    pub branch: Branch,
    /// None before the first commit.
    pub base: Option<Commit>,
    pub commits: usize,
    pub changed_files: usize,
    pub suites: Vec<SuiteRow>,
    /// Those that are not made of findings.
    pub concerns: Vec<ConcernReply>,
    pub proof: ProofReply,
    /// Which proofs are missing, and how to make them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_proofs: Option<String>,
    pub tests: Vec<TestRow>,
    /// The blocking ones first.
    pub findings: Vec<Finding>,
    pub unread_files: Vec<String>,
    pub criteria: Vec<CriterionRow>,
    pub decisions: Vec<DecisionRow>,
}

/// A suite's results on these files.
#[derive(Serialize)]
pub struct SuiteRow {
    pub suite: Suite,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRow {
    pub change: TestFate,
    pub file: String,
    pub line: u32,
    pub test: String,
    pub fails_without_the_change: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TestFate {
    Removed,
    Changed,
    Added,
    Moved,
}

/// Findings of the `accepted` kinds do not block this once.
pub fn review(ws: &Workspace, revision: Option<&str>, accepted: &[FindingKind]) -> Result<Review> {
    let start = match revision {
        Some(revision) => base::named_here(ws, revision)?,
        None => base::of_whole_branch(ws)?,
    };
    let branch = Observed::here(ws, Some(&start))?;
    if branch.worktree().is_none() {
        let cause = branch.why_no_worktree();
        return Err(ErrorCode::BadArgument.with(format!("There is no branch to review: {cause}.")));
    }
    // Without a base of the caller's, the answer is the gate's own, as `verify` gives it.
    let gate = revision.is_none().then(|| Observed::here(ws, None)).transpose()?;
    ws.read(|tx| gather(ws, tx, &branch, gate.as_ref().unwrap_or(&branch), accepted))
}

fn gather(
    ws: &Workspace,
    tx: &Tx,
    branch: &Observed,
    gate: &Observed,
    accepted: &[FindingKind],
) -> Result<Review> {
    let mut judge = Assessor::here(tx, gate)?;
    let of_gate = judge.present_findings()?;
    judge.accept_once(
        of_gate.iter().filter(|it| accepted.contains(&it.kind)).map(|it| it.id.clone()),
    );
    let present = judge.judge_present(ws)?;
    let (judgement, graded) = (present.judgement(), present.graded());

    let assessor = Assessor::here(tx, branch)?;
    let proofs = BranchProofs::load(tx, branch)?;
    let mut findings = proofs.added_to(assessor.present_findings()?, &of_gate);
    let blocking: HashSet<_> = judgement.blocking_findings().iter().map(|it| &it.id).collect();
    findings.iter_mut().for_each(|finding| finding.blocking = blocking.contains(&finding.id));
    findings.sort_by_key(|finding| !finding.blocking);

    let mut proving = HashSet::default();
    for case in &proofs.summary.proven_by {
        proving.extend(tx.case_no(case)?.and_then(|case| assessor.sources.test_of(case)));
    }
    let mut tests: Vec<_> =
        branch.change.tests.tests.iter().filter_map(|it| row(it, &proving)).collect();
    tests.sort_by(|a, b| (a.change, &a.file, a.line).cmp(&(b.change, &b.file, b.line)));
    tests.dedup_by(|a, b| (&a.file, &a.test) == (&b.file, &b.test));

    let suites = assessor.suites().all(branch.context.recognise(tx, None)?, None)?;
    let mut concerns = graded.map_or(&judgement.obstacles, |it| &it.readiness.concerns).clone();
    concerns.retain(|it| {
        !matches!(
            it.code,
            ConcernCode::TestsWeakened | ConcernCode::ChangeNotes | ConcernCode::Unproven
        )
    });
    Ok(Review {
        message: match &present {
            Present::Tested(graded) => graded.headline(),
            Present::Untested(_) => "Not ready: no test has run on these files.".to_owned(),
        },
        ready: judgement.standing.readiness.ready,
        verdict: graded.map(|graded| graded.snapshot.verdict),
        branch: branch.branch.name.clone(),
        base: branch.base.base.commit.clone(),
        commits: branch.base.later.ancestry.0.len(),
        changed_files: branch.work.files.len(),
        criteria: decisions::criteria(&assessor, &suites)?,
        decisions: decisions::decisions(&assessor)?,
        suites: suites.iter().filter_map(suite_row).collect(),
        concerns,
        proof: ProofReply::new(&proofs.summary),
        missing_proofs: proofs.missing,
        tests,
        findings,
        unread_files: branch.change.tests.unread_files.clone(),
    })
}

/// None for a suite that is neither declared nor has run here.
fn suite_row(suite: &SuiteFacts) -> Option<SuiteRow> {
    let results = suite.all_results().map(|it| it.combined()).find(|it| !it.all().is_empty());
    let results = results.or_else(|| suite.declared.as_ref().map(|_| Default::default()))?;
    let [passed, failed, skipped] =
        [results.passed, results.failed, results.skipped].map(|it| it.len());
    Some(SuiteRow { suite: suite.name.clone(), passed, failed, skipped })
}

/// None for a test that is as it was.
fn row(test: &TestChange, proving: &HashSet<TestKey>) -> Option<TestRow> {
    let (change, outline) = match (&test.before, &test.after) {
        (None, after) => (TestFate::Added, after.as_ref()?),
        (Some(before), None) => (TestFate::Removed, before),
        (Some(before), Some(after)) if test.is_edited || before.skip != after.skip => {
            (TestFate::Changed, after)
        }
        (Some(before), Some(after)) => {
            (TestFate::Moved, Some(after).filter(|it| it.name != before.name)?)
        }
    };
    Some(TestRow {
        change,
        file: outline.name.file.clone(),
        line: outline.line,
        test: outline.name.to_string(),
        fails_without_the_change: proving.contains(&TestKey::of(&outline.name)),
    })
}
