//! `project.initialize` and `pdlc.list`, and the moves that other operations make.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grade::plans::session::{self, Event, State};
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{Label, SessionId};
use crate::model::text::{count, quote};
use crate::ops::workspace::Workspace;
use crate::reply::page::Page;
use crate::reply::tool_names::Tool;
use crate::reply::{Reply, SessionMove};
use crate::store::{Access, Session, Tx};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Initialize {
    name: Option<Label>,
}

pub fn initialize(ws: &Workspace, args: Initialize) -> Result<Reply<Session>> {
    let session = ws.transact(Access::Create, |tx| {
        Ok(tx.insert_session(args.name.as_ref(), State::Plan, Timestamp::now())?)
    })?;
    let message = format!(
        "Session {} started. Next, state the feature and its acceptance criteria.",
        session.session_id
    );
    Ok(Reply::new(ws.naming, message, session, &[Tool::Implement]))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {
    limit: Option<u32>,
    /// The last page's nextCursor.
    cursor: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionList {
    sessions: Vec<Session>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

pub fn list_sessions(ws: &Workspace, args: ListSessions) -> Result<Reply<SessionList>> {
    let page = Page::new(args.limit, args.cursor.as_deref())?;
    let sessions = ws.read(|tx| Ok(tx.sessions_before(page.after, page.rows_to_fetch())?))?;
    let (sessions, next_cursor) =
        page.fill(sessions.into_iter().map(|session| Ok((session.no, session))))?;
    let next = match sessions.first().map(|newest| newest.state) {
        None | Some(State::Done) => Tool::Initialize,
        Some(State::Plan) => Tool::Implement,
        Some(State::Code | State::Author | State::Repair) => Tool::Import,
        Some(State::Verify) => Tool::Verify,
        Some(State::Ship) => Tool::Ship,
    };
    let message = format!("{}, newest first.", count(sessions.len() as u64, "session"));
    Ok(Reply::new(ws.naming, message, SessionList { sessions, next_cursor }, &[next]))
}

/// An unknown session is an answer here, not an error.
pub fn try_advance(ws: &Workspace, tx: &Tx, id: &SessionId, event: Event) -> Result<SessionMove> {
    let before = tx.session(id)?.map(|session| session.state);
    let after = before.and_then(|state| session::transition(state, event));
    tx.use_session(id, &ws.worktree_key(), Timestamp::now())?;
    if let Some(state) = after {
        tx.set_session_state(id, state)?;
    }
    Ok(SessionMove { session_id: quote(id), state: after.or(before), moved: after.is_some() })
}

pub fn advance(
    ws: &Workspace,
    tx: &Tx,
    id: Option<&SessionId>,
    event: Event,
) -> Result<Option<SessionMove>> {
    let Some(id) = id else {
        return Ok(None);
    };
    require(ws, tx, id)?;
    try_advance(ws, tx, id, event).map(Some)
}

pub fn require(ws: &Workspace, tx: &Tx, id: &SessionId) -> Result<Session> {
    tx.session(id)?.ok_or_else(|| {
        let list = ws.naming.name(Tool::ListSessions);
        ErrorCode::SessionNotFound.with(format!(
            "There is no session {}. Leave it out, or use an id from {list}.",
            quote(id)
        ))
    })
}
