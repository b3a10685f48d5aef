//! `regression.freeze` and `release.ship`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{log, verify};
use crate::grade::plans::session::Event;
use crate::grade::readiness::{ConcernCode, SuiteHistory};
use crate::grade::verdict::Verdict;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{Label, Reason, ReleaseId, RunId, SessionId, Suite};
use crate::model::text::{count, quote};
use crate::model::word::Word;
use crate::ops::assess::Assessor;
use crate::ops::branch::BranchLedgers;
use crate::ops::checked_out::CheckedOut;
use crate::ops::context::RunContext;
use crate::ops::graded::Graded;
use crate::ops::observed::Observed;
use crate::ops::plans::sessions;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;
use crate::store::Tx;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Freeze {
    /// A run's id, or "latest".
    pub test_run_id: RunId,
    /// Makes the run's passing cases the whole baseline. Needs a reason.
    pub replace: Option<bool>,
    pub reason: Option<Reason>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frozen {
    test_run_id: RunId,
    suite: Suite,
    frozen: u64,
    added: u64,
    removed: u64,
}

pub fn freeze(ws: &Workspace, args: Freeze) -> Result<Reply<Frozen>> {
    let replaces = args.replace == Some(true);
    if replaces && args.reason.is_none() {
        return Err(Error::bad_argument("reason", "say why the baseline is replaced"));
    }
    let (id, checked_out) = branch_to_freeze(ws, &args.test_run_id)?;
    ws.update(|tx| {
        let run = ws.run(tx, &id)?;
        let mut branch = checked_out
            .as_ref()
            .map_or_else(|| BranchLedgers::load(tx, &run.branch), |branch| branch.enter(tx))?;
        let ledger = branch.ledger(&run.suite);
        let before = ledger.baseline();
        ledger.freeze(run.no, run.arrived_at.unwrap_or(run.created_at), &run.results, replaces);
        let after = ledger.baseline();
        branch.save(tx, &run.suite)?;
        tx.pin_run(run.no)?;

        let (added, removed) = ((&after - &before).len(), before - &after);
        let change =
            format!("{}: {added} added, {} removed", count(after.len(), "case"), removed.len());
        let kind = if replaces { DecisionKind::Replace } else { DecisionKind::Freeze };
        let subject = format!("baseline of suite {} from {}, {change}", run.suite, run.id);
        log::record(tx, &branch.name, kind, subject, args.reason.as_ref(), &removed)?;
        if replaces {
            // What the run lacks is no longer required either, although its tests may be there.
            tx.save_suite_history(
                &run.suite,
                &SuiteHistory {
                    ran: branch.ledger(&run.suite).last_whole_cases.clone(),
                    knows_its_tests: true,
                },
            )?;
        }
        let body = Frozen {
            test_run_id: run.id,
            suite: run.suite,
            frozen: after.len(),
            added,
            removed: removed.len(),
        };
        Ok(Reply::new(ws.naming, format!("The baseline has {change}."), body, &[Tool::Verify]))
    })
}

/// The run's own id, and the branch that is checked out if the run's code has been taken there.
fn branch_to_freeze(ws: &Workspace, id: &RunId) -> Result<(RunId, Option<CheckedOut>)> {
    let context = RunContext::here(ws)?;
    ws.read(|tx| {
        let (run, branch) = (ws.run(tx, id)?, CheckedOut::observe(tx, &context)?);
        let changes = run.content.map(|content| context.changed_since(tx, content));
        let has_its_code = changes.transpose()? == Some(None) || branch.is_made_from(&run.branch);
        let is_here = run.worktree == context.key && (has_its_code || branch.name == run.branch);
        Ok((run.id, is_here.then_some(branch)))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ship {
    /// A run's id, or "latest".
    pub test_run_id: RunId,
    pub version: Option<Label>,
    pub session_id: Option<SessionId>,
    /// Codes of blocking concerns that the user has agreed to ship with. Needs a reason.
    #[schemars(with = "Option<Vec<String>>")]
    pub accept: Option<Vec<Word<ConcernCode>>>,
    pub reason: Option<Reason>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shipped {
    release_id: ReleaseId,
    test_run_id: RunId,
    version: Option<Label>,
    /// None if no commit holds the files that were tested.
    git_sha: Option<String>,
    accepted: Vec<ConcernCode>,
}

pub fn ship(ws: &Workspace, args: Ship) -> Result<Reply<Shipped>> {
    let (observed, id) = ws.read(|tx| Observed::of_run(ws, tx, &args.test_run_id))?;
    release(ws, &observed, &args, |tx| {
        Assessor::grade_stored(ws, tx, &observed, &id, args.session_id.as_ref())
    })
}

/// Ships the files that are checked out, whichever run `args` names.
pub fn ship_present(ws: &Workspace, args: Ship) -> Result<Reply<Shipped>> {
    let observed = Observed::here(ws, None)?;
    release(ws, &observed, &args, |tx| verify::grade_present(ws, tx, &observed))
}

fn release(
    ws: &Workspace,
    observed: &Observed,
    args: &Ship,
    grade: impl FnOnce(&Tx) -> Result<Graded>,
) -> Result<Reply<Shipped>> {
    let accept: Vec<_> = args.accept.iter().flatten().map(|word| word.0).collect();
    if !accept.is_empty() && args.reason.is_none() {
        return Err(Error::bad_argument("reason", "say why the concerns are accepted"));
    }
    ws.update(|tx| {
        let graded = grade(tx)?;
        let session = sessions::advance(ws, tx, args.session_id.as_ref(), Event::Shipped)?;
        require_shippable(ws, &graded, &accept)?;
        if let Some(earlier) =
            args.version.as_ref().map(|it| tx.release_of(it)).transpose()?.flatten()
        {
            let problem = format!("it has been released already, as {earlier}; give a new one");
            return Err(Error::bad_argument(ws.naming.argument("version", "--version"), problem));
        }
        observed.remember(tx, &graded.judgement, false)?;

        let run = &graded.run;
        let release_id = tx.insert_release(run.no, args.version.as_ref(), Timestamp::now())?;
        tx.pin_run(run.no)?;
        // The same files may have been tested on another branch, as before a squash.
        let branch =
            if graded.judgement.is_of_these_files { &observed.branch.name } else { &run.branch };
        let log = |kind, subject, cases: &CaseSet| {
            log::record(tx, branch, kind, subject, args.reason.as_ref(), cases)
        };
        for concern in graded.assessed().obstacles(&[]) {
            log(
                DecisionKind::Accept,
                format!("{} in {release_id}", concern.code()),
                &concern.cases,
            )?;
        }
        let git_sha = tested_commit(observed, &graded);
        let version = args.version.as_ref().map(|version| format!(" ({})", quote(version)));
        let is_uncommitted = git_sha.is_none() && run.content.is_some();
        let files = if is_uncommitted { ", of uncommitted files" } else { "" };
        let subject = format!("{release_id}{} from {}{files}", version.unwrap_or_default(), run.id);
        let message =
            format!("Recorded release {subject}. Nothing was tagged, pushed or deployed.");
        log(DecisionKind::Ship, subject, &CaseSet::default())?;

        let body = Shipped {
            release_id,
            test_run_id: run.id.clone(),
            version: args.version.clone(),
            git_sha,
            accepted: graded.assessed().obstacles(&[]).map(|concern| concern.code()).collect(),
        };
        Ok(Reply::new(ws.naming, message, body, &[Tool::Freeze]).with_session(session))
    })
}

/// The commit that holds the files which the run tested, if one is known to.
fn tested_commit(observed: &Observed, graded: &Graded) -> Option<String> {
    let worktree = observed.worktree().filter(|_| graded.judgement.is_of_these_files);
    let head = worktree.filter(|it| it.is_as_committed()).and_then(|it| it.git_state().git_sha);
    let git = &graded.run.git;
    head.or_else(|| git.git_sha.clone().filter(|_| git.working_tree_clean == Some(true)))
}

fn require_shippable(ws: &Workspace, graded: &Graded, accept: &[ConcernCode]) -> Result<()> {
    let verdict = graded.snapshot.verdict;
    if verdict != Verdict::Pass {
        return Err(ErrorCode::NotShippable.with(format!(
            "Only a pass ships, and the verdict is {verdict}. {}",
            graded.message()
        )));
    }
    let obstacles = graded.readiness.obstacles().filter(|concern| !accept.contains(&concern.code));
    let obstacles: Vec<_> =
        obstacles.map(|concern| format!("{}: {}", concern.code, concern.detail)).collect();
    if !obstacles.is_empty() {
        let verify = ws.naming.name(Tool::Verify);
        let hint = format!(
            "The results pass but are not ready. {} {verify} names the cases and files.",
            obstacles.join(" ")
        );
        return Err(ErrorCode::NotShippable.with(hint));
    }
    Ok(())
}
