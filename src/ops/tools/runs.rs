//! `testrun.create` and `testrun.list`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grade::ledger;
use crate::grade::plans::session::Event;
use crate::grade::verdict::GitState;
use crate::model::case_set::CaseSet;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{CasePattern, FeatureId, Label, RunId, RunNo, SessionId, Suite};
use crate::model::text::{count, quote};
use crate::ops::branch::BranchLedgers;
use crate::ops::checked_out::CheckedOut;
use crate::ops::ingest;
use crate::ops::plans::features;
use crate::ops::plans::sessions;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::SessionMove;
use crate::reply::page::Page;
use crate::reply::tool_names::Tool;
use crate::store::{Access, Run, Tx};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewRun {
    pub name: Option<Label>,
    /// Tracks unit and browser tests apart. Keep one name for one set of tests.
    pub suite: Option<Suite>,
    pub feature_id: Option<FeatureId>,
    /// Cases that stay pending until they have a result.
    pub case_ids: Option<Vec<CasePattern>>,
    pub session_id: Option<SessionId>,
}

impl NewRun {
    pub(super) fn access(&self) -> Access {
        if self.feature_id.is_some() || self.session_id.is_some() {
            Access::Update
        } else {
            Access::Create
        }
    }

    pub(super) fn open(
        &self,
        ws: &Workspace,
        tx: &Tx,
        branch: &BranchLedgers,
    ) -> Result<(Run, Option<SessionMove>)> {
        let suite = self.suite.clone().unwrap_or_default();
        let mut run =
            tx.insert_run(&branch.name, &suite, &ws.worktree_key(), ws.root(), Timestamp::now())?;
        run.name = self.name.clone();
        run.feature = self.feature_id.clone();
        run.session = self.session_id.clone();

        for case in self.case_ids.iter().flatten() {
            if !case.has_wildcard() {
                tx.register(&case.literal())?;
            }
            run.results.pending |= &tx.find_cases(case)?;
        }
        if let Some(feature) = &self.feature_id {
            features::require_feature(ws, tx, feature)?;
            run.results.pending |= &awaited(tx, feature, branch, &suite)?;
        }
        ingest::check_size(&run)?;
        tx.save_run(&run)?;
        Ok((run, sessions::advance(ws, tx, self.session_id.as_ref(), Event::RunOpened)?))
    }
}

/// The feature's cases that a run of this suite should have.
fn awaited(tx: &Tx, feature: &FeatureId, branch: &BranchLedgers, suite: &Suite) -> Result<CaseSet> {
    let last_whole =
        branch.ledgers.get(suite).map(|ledger| ledger.last_whole_cases.clone()).unwrap_or_default();
    let mut cases = CaseSet::default();
    for tie in tx.criteria_of(feature)?.into_iter().flat_map(|tied| tied.ties) {
        let tied = branch.follow(&tie.cases, tie.since);
        // A pattern also matches cases that are long gone, or that only other branches have.
        cases |= &if tie.pattern.is_some() { tied & &last_whole } else { tied };
    }
    Ok(ledger::expected(&cases, suite, &branch.ledgers))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Created {
    test_run_id: RunId,
    suite: Suite,
    pending: u64,
}

pub fn create_run(ws: &Workspace, args: NewRun) -> Result<Reply<Created>> {
    let branch = ws.read(|tx| CheckedOut::glance(ws, tx))?;
    let (run, session) = ws.transact(args.access(), |tx| args.open(ws, tx, &branch.view(tx)?))?;
    let pending = run.results.pending.len();
    let message = format!("Run {} is open, with {} pending.", run.id, count(pending, "case"));
    let body = Created { test_run_id: run.id, suite: run.suite, pending };
    Ok(Reply::new(ws.naming, message, body, &[Tool::Import, Tool::Record]).with_session(session))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRuns {
    pub suite: Option<Suite>,
    pub limit: Option<u32>,
    /// The last page's nextCursor.
    pub cursor: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunList {
    pub runs: Vec<RunSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// The counts are as recorded, whatever is waived.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub test_run_id: RunId,
    pub name: Option<Label>,
    pub suite: Suite,
    pub created_at: Timestamp,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub pending: u64,
    #[serde(flatten)]
    pub git: GitState,
}

impl From<Run> for RunSummary {
    fn from(run: Run) -> Self {
        Self {
            test_run_id: run.id,
            name: run.name,
            suite: run.suite,
            created_at: run.created_at,
            passed: run.results.passed.len(),
            failed: run.results.failed.len(),
            skipped: run.results.skipped.len(),
            pending: run.results.pending.len(),
            git: run.git,
        }
    }
}

pub fn list_runs(ws: &Workspace, args: ListRuns) -> Result<Reply<RunList>> {
    let page = Page::new(args.limit, args.cursor.as_deref())?;
    let runs = ws.read(|tx| {
        Ok(tx.runs_before(page.after.map(RunNo), args.suite.as_ref(), page.rows_to_fetch())?)
    })?;
    let (runs, next_cursor) = page.fill(runs.into_iter().map(|run| Ok((run.no.0, run.into()))))?;
    let next: &[_] = if runs.is_empty() { &[Tool::Import] } else { &[Tool::Verify, Tool::GetRun] };
    let message = format!("{}, newest first.", count(runs.len() as u64, "run"));
    Ok(Reply::new(ws.naming, message, RunList { runs, next_cursor }, next))
}

/// The newest run of a suite in this worktree.
pub fn latest_of_suite(ws: &Workspace, suite: &Suite) -> Result<RunId> {
    let run = ws.read(|tx| Ok(tx.latest_run_of_suite(&ws.worktree_key(), suite)?))?;
    let none = || {
        ErrorCode::RunNotFound
            .with(format!("Suite {} has no run in this worktree. Name a report.", quote(suite)))
    };
    run.map(|run| run.id).ok_or_else(none)
}
