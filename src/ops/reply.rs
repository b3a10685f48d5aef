//! What every reply of the loop has.

use std::borrow::Cow;

use serde::Serialize;

use super::Workspace;
use super::sessions::SessionMove;
use crate::tool::Tool;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply<T> {
    pub message: String,
    #[serde(flatten)]
    pub body: T,
    pub next_tools: Vec<Cow<'static, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionMove>,
}

impl<T> Reply<T> {
    /// The usual next call comes first in `next`.
    pub(super) fn new(ws: &Workspace, message: impl Into<String>, body: T, next: &[Tool]) -> Self {
        Self { message: message.into(), body, next_tools: ws.voice.names(next), session: None }
    }

    pub(super) fn with_session(self, session: Option<SessionMove>) -> Self {
        Self { session, ..self }
    }
}
