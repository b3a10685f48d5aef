//! What the hook prints, in the form that each client reads.

use serde::Serialize;

use crate::ops::Stop;

const ASKING: &str = "This sets aside a check of Shipgate's, which is for you to decide.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Also that of Codex and Gemini CLI.
    Claude,
    Cursor,
    Vscode,
}

#[derive(Default, Serialize)]
pub struct Answer {
    #[serde(flatten)]
    ruling: Option<Ruling>,
    #[serde(rename = "hookSpecificOutput", skip_serializing_if = "Option::is_none")]
    specific: Option<Specific>,
    /// Shown to the person, not to the agent.
    #[serde(rename = "systemMessage", skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(flatten)]
    cursor: Option<ForCursor>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "decision", rename_all = "lowercase")]
enum Ruling {
    Block { reason: String },
    Ask { reason: &'static str },
}

#[derive(Serialize)]
#[serde(tag = "hookEventName", rename_all_fields = "camelCase")]
enum Specific {
    SessionStart { additional_context: String },
    UserPromptSubmit { additional_context: String },
    BeforeAgent { additional_context: String },
    PreToolUse { permission_decision: &'static str, permission_decision_reason: &'static str },
    Stop(Ruling),
}

#[derive(Serialize)]
#[serde(untagged)]
enum ForCursor {
    Start { additional_context: String },
    Prompt { r#continue: bool },
    Ask { permission: &'static str, user_message: &'static str },
    Stop { followup_message: String },
}

impl Answer {
    pub fn for_the_person(message: Option<String>) -> Self {
        Self { system_message: message, ..Self::default() }
    }
}

impl From<Specific> for Answer {
    fn from(specific: Specific) -> Self {
        Self { specific: Some(specific), ..Self::default() }
    }
}

impl From<ForCursor> for Answer {
    fn from(cursor: ForCursor) -> Self {
        Self { cursor: Some(cursor), ..Self::default() }
    }
}

impl Dialect {
    pub fn at_start(self, additional_context: String) -> Answer {
        match self {
            Self::Cursor => ForCursor::Start { additional_context }.into(),
            Self::Claude | Self::Vscode => Specific::SessionStart { additional_context }.into(),
        }
    }

    /// Cursor's prompt hook can tell the agent nothing.
    pub fn at_prompt(self, is_gemini: bool, briefing: Option<String>) -> Option<Answer> {
        Some(match (self, briefing) {
            (Self::Cursor, _) => ForCursor::Prompt { r#continue: true }.into(),
            (_, briefing) if is_gemini => {
                Specific::BeforeAgent { additional_context: briefing? }.into()
            }
            (_, briefing) => Specific::UserPromptSubmit { additional_context: briefing? }.into(),
        })
    }

    /// Has the client ask the person before it runs a command.
    pub fn ask(self) -> Answer {
        match self {
            Self::Claude => {
                Answer { ruling: Some(Ruling::Ask { reason: ASKING }), ..Answer::default() }
            }
            Self::Cursor => ForCursor::Ask { permission: "ask", user_message: ASKING }.into(),
            Self::Vscode => Specific::PreToolUse {
                permission_decision: "ask",
                permission_decision_reason: ASKING,
            }
            .into(),
        }
    }

    pub fn at_stop(self, Stop { for_the_agent, for_the_person }: Stop) -> Option<Answer> {
        if self == Self::Cursor {
            return Some(ForCursor::Stop { followup_message: for_the_agent? }.into());
        }
        let ruling = for_the_agent.map(|reason| Ruling::Block { reason });
        // VS Code reads only the nested form, and Codex drops an answer that has it.
        let specific = ruling.clone().filter(|_| self == Self::Vscode).map(Specific::Stop);
        (ruling.is_some() || for_the_person.is_some()).then(|| Answer {
            ruling,
            specific,
            ..Answer::for_the_person(for_the_person)
        })
    }
}
