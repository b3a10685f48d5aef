//! `pdlc.verify`, and `shipgate verify` with no report.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::grade::plans::session::Event;
use crate::grade::verdict::Verdict;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{RunId, SessionId};
use crate::ops::assess::Assessor;
use crate::ops::graded::{Graded, Present};
use crate::ops::observed::Observed;
use crate::ops::plans::sessions;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::store::Tx;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Verify {
    /// A run's id, or "latest".
    pub test_run_id: RunId,
    /// Moves this session on.
    pub session_id: Option<SessionId>,
}

pub fn verify(ws: &Workspace, args: Verify) -> Result<Reply<Graded>> {
    let (observed, id) = ws.read(|tx| Observed::of_run(ws, tx, &args.test_run_id))?;
    let grade = |tx: &Tx| Assessor::grade_stored(ws, tx, &observed, &id, args.session_id.as_ref());
    let (graded, session) = match &args.session_id {
        Some(session) => ws.update(|tx| {
            let graded = grade(tx)?;
            let event = Event::of_verdict(graded.snapshot.next_step.action, graded.readiness.ready);
            Ok((graded, Some(sessions::try_advance(ws, tx, session, event)?)))
        })?,
        None => (ws.read(grade)?, None),
    };
    observed.remember_if_possible(ws, &graded.judgement);
    let is_held_back = graded.snapshot.verdict == Verdict::Pass && !graded.readiness.ready;
    let mut reply = graded.into_reply(ws);
    if let Some(session) = session.as_ref().filter(|session| !session.moved) {
        let why = match session.state {
            Some(_) if is_held_back => "the run is not ready".to_owned(),
            Some(state) => format!("the session is in {state}"),
            None => "the session is unknown".to_owned(),
        };
        reply.message += &format!(" The state change was skipped: {why}.");
    }
    Ok(reply.with_session(session))
}

/// Speaks of the files that are checked out.
pub fn verify_present(ws: &Workspace) -> Result<Reply<Graded>> {
    let observed = Observed::here(ws, None)?;
    let graded = ws.read(|tx| grade_present(ws, tx, &observed))?;
    observed.remember_if_possible(ws, &graded.judgement);
    Ok(graded.into_reply(ws))
}

/// Where no test has run on the files, the branch's latest run says what has changed since.
pub(super) fn grade_present(ws: &Workspace, tx: &Tx, observed: &Observed) -> Result<Graded> {
    if let Present::Tested(graded) = Assessor::here(tx, observed)?.judge_present(ws)? {
        return Ok(*graded);
    }
    let own = tx.latest_run_on_branch(&observed.context.key, &observed.branch.name)?;
    let id = own.as_ref().map_or_else(RunId::latest, |run| run.id.clone());
    let graded = Assessor::grade_stored(ws, tx, observed, &id, None)?;
    if own.is_none() && graded.snapshot.verdict != Verdict::Pass {
        return Err(
            ErrorCode::RunNotFound.with("No test has run on these files. Run `shipgate run`.")
        );
    }
    Ok(graded)
}
