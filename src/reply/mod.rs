//! How an answer is put: its wording, its size, and the spelling of the tools that it names.

pub mod concerns;
pub mod headline;
pub mod hook;
mod names;
pub mod page;
pub mod plan;
pub mod proof;
pub mod size;
pub mod tool_names;

use std::borrow::Cow;

use serde::Serialize;

use self::tool_names::{Tool, ToolNaming};
use crate::grade::plans::session::State;

/// What every reply of the loop has.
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

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionMove {
    pub session_id: String,
    /// None for an unknown session.
    pub state: Option<State>,
    pub moved: bool,
}

impl<T> Reply<T> {
    /// The usual next call comes first in `next`.
    pub fn new(naming: ToolNaming, message: impl Into<String>, body: T, next: &[Tool]) -> Self {
        Self { message: message.into(), body, next_tools: naming.names(next), session: None }
    }

    pub fn with_session(self, session: Option<SessionMove>) -> Self {
        Self { session, ..self }
    }
}

/// The size of a value as a reply would carry it.
pub fn json_size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
