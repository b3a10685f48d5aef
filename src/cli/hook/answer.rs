//! What the hook prints, in the form that each client reads.

use serde::Serialize;

use crate::ops::Stop;

const ASKING: &str = "This sets aside a check of Shipgate's, which is for you to decide.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Also that of Codex, which drops an answer that has any other field.
    Claude,
    Cursor,
    Gemini,
    /// Also that of Copilot CLI.
    Vscode,
}

#[derive(Default, Serialize)]
pub struct Answer {
    #[serde(flatten)]
    ruling: Option<Ruling>,
    #[serde(rename = "hookSpecificOutput", skip_serializing_if = "Option::is_none")]
    specific: Option<Specific>,
    /// Copilot CLI reads it only here.
    #[serde(rename = "additionalContext", skip_serializing_if = "Option::is_none")]
    additional_context: Option<String>,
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
    Allow { permission: &'static str },
    Ask { permission: &'static str, user_message: &'static str },
    Stop { followup_message: String },
}

/// A line of its own before the answer. It is all that Copilot CLI shows the person.
#[derive(Serialize)]
#[serde(tag = "type", rename = "progress")]
pub struct Progress {
    message: String,
}

impl Answer {
    pub fn as_progress(&self) -> Option<Progress> {
        Some(Progress { message: self.system_message.clone()? })
    }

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
    /// The answer that changes nothing. Cursor blocks an action whose answer lacks its field.
    pub fn without_objection(self, event: &str) -> Option<Answer> {
        (self == Self::Cursor).then(|| match event {
            "beforeShellExecution" => ForCursor::Allow { permission: "allow" }.into(),
            "beforeSubmitPrompt" => ForCursor::Prompt { r#continue: true }.into(),
            _ => Answer::default(),
        })
    }

    pub fn at_start(self, briefing: String) -> Answer {
        match self {
            Self::Cursor => ForCursor::Start { additional_context: briefing }.into(),
            _ => self.briefed(
                &briefing,
                Specific::SessionStart { additional_context: briefing.clone() },
            ),
        }
    }

    /// Cursor's prompt hook can tell the agent nothing.
    pub fn at_prompt(self, briefing: &str) -> Option<Answer> {
        let additional_context = briefing.to_owned();
        let specific = match self {
            Self::Cursor => return None,
            Self::Gemini => Specific::BeforeAgent { additional_context },
            Self::Claude | Self::Vscode => Specific::UserPromptSubmit { additional_context },
        };
        Some(self.briefed(briefing, specific))
    }

    fn briefed(self, briefing: &str, specific: Specific) -> Answer {
        let additional_context = (self == Self::Vscode).then(|| briefing.to_owned());
        Answer { additional_context, ..specific.into() }
    }

    /// Has the client ask the person before it runs a command.
    pub fn ask(self) -> Answer {
        match self {
            Self::Gemini => {
                Answer { ruling: Some(Ruling::Ask { reason: ASKING }), ..Answer::default() }
            }
            Self::Cursor => ForCursor::Ask { permission: "ask", user_message: ASKING }.into(),
            Self::Claude | Self::Vscode => Specific::PreToolUse {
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
