//! `shipgate adopt`: the person takes the files as they are for the base.

use serde::Serialize;

use super::log;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{Commit, Reason, SessionId};
use crate::model::text::count;
use crate::ops::assess::Assessor;
use crate::ops::observed::Observed;
use crate::ops::remember::Taken;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::hook::some_of;
use crate::store::Access;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Adopted {
    base: Option<Commit>,
    /// How many differed from the former base.
    files: usize,
    /// How many were blocking.
    findings: usize,
    closed_session_id: Option<SessionId>,
}

pub fn adopt(ws: &Workspace, reason: &Reason) -> Result<Reply<Adopted>> {
    let observed = Observed::here(ws, None)?;
    let Some(worktree) = observed.worktree() else {
        let cause = observed.why_no_worktree();
        return Err(ErrorCode::BadArgument
            .with(format!("There is no base to move: {cause}. It takes a working git.")));
    };
    ws.transact(Access::Create, |tx| {
        let context = &observed.context;
        let judgement = Assessor::here(tx, &observed)?.judge_present(ws)?.into_judgement();
        let findings = judgement.blocking_findings();
        observed.take_in(tx, Taken::All)?;
        findings.iter().try_for_each(|finding| tx.close_finding(&finding.id))?;
        judgement.open_session.iter().try_for_each(|session| tx.close_criteria(session, None))?;
        tx.note_stop(&context.key, context.identify(tx, None)?)?;

        let files = observed.work.files.len();
        let mut subject = format!("{} as the base", count(files as u64, "changed file"));
        if !findings.is_empty() {
            let places: Vec<_> = findings
                .iter()
                .map(|it| format!("{} in {}:{}", it.kind, it.file, it.line))
                .collect();
            subject += &format!(
                ", with {}",
                some_of(places.iter().map(String::as_str), places.len() as u64)
            );
        }
        if let Some(session) = &judgement.open_session {
            subject += &format!(", closing session {session}");
        }
        let message = format!("Took {subject}.");
        log::record(
            tx,
            &observed.branch.name,
            DecisionKind::Adopt,
            subject,
            Some(reason),
            &CaseSet::default(),
        )?;
        let closed_session_id = judgement.open_session.clone();
        let body =
            Adopted { base: worktree.head(), files, findings: findings.len(), closed_session_id };
        Ok(Reply::new(ws.naming, message, body, &[]))
    })
}
