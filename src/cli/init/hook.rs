//! One hook in a client's settings: its event, and the shell line that it runs.
//!
//! Settings are shared with people who may not have the program, and some clients take a hook that
//! fails for a refusal. So each line has an answer of its own for when the program is missing.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{COMMANDS_FOR_THE_PERSON, Client};
use super::program::{self, NAME};

/// After so long the client kills the hook.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// Set by the hook in Cursor's own settings, since Cursor gives Claude Code's the same event.
pub const CURSORS_MARK: &str = "SHIPGATE_CURSOR_HOOK";
const GATE_IS_OFF: &str = "Shipgate is off, because its program is not on PATH.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Before a shell command, to ask the person about it.
    Command,
    Start,
    Prompt,
    Stop,
}

#[derive(Clone, Copy)]
pub struct Hook {
    pub client: Client,
    pub moment: Moment,
    /// It is in the person's own settings, for every project.
    pub is_users: bool,
}

/// A hook in the settings that runs this program.
pub struct Present {
    pub program: String,
    pub form: Form,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Current,
    /// The bare command, which fails where the program is missing.
    Outdated,
    HandWritten,
}

impl Hook {
    pub fn event(self) -> &'static str {
        match (self.client, self.moment) {
            (Client::Cursor, Moment::Command) => "beforeShellExecution",
            (Client::Cursor, Moment::Start) => "sessionStart",
            (Client::Cursor, Moment::Prompt) => "beforeSubmitPrompt",
            (Client::Cursor, Moment::Stop) => "stop",
            (Client::Gemini, Moment::Command) => "BeforeTool",
            (Client::Gemini, Moment::Prompt) => "BeforeAgent",
            (Client::Gemini, Moment::Stop) => "AfterAgent",
            (_, Moment::Command) => "PreToolUse",
            (_, Moment::Start) => "SessionStart",
            (_, Moment::Prompt) => "UserPromptSubmit",
            (_, Moment::Stop) => "Stop",
        }
    }

    /// What goes into the event's list: the hook, or a group that holds it.
    pub fn entry(self, program: &str) -> Value {
        let hook = self.fields(program);
        match (self.client, self.moment) {
            (Client::Cursor | Client::Vscode, _) => hook,
            (Client::Gemini, Moment::Command) => {
                json!({"matcher": "run_shell_command", "hooks": [hook]})
            }
            _ => json!({"hooks": [hook]}),
        }
    }

    pub fn fields(self, program: &str) -> Value {
        // On Windows these two use PowerShell, and have no separate field for it.
        let line = match self.client {
            Client::Cursor | Client::Gemini if cfg!(windows) => self.powershell_line(program),
            _ => self.posix_line(program),
        };
        let timeout = (TIMEOUT.as_millis() / self.unit_of_time().as_millis()) as u64;
        let mut hook = match self.client {
            Client::Cursor => json!({"command": line, "timeout": timeout}),
            _ => json!({"type": "command", "command": line, "timeout": timeout}),
        };
        match (self.client, self.moment) {
            (Client::Codex, _) => hook["commandWindows"] = self.bare_line(program).into(),
            (Client::Vscode, _) => hook["powershell"] = self.powershell_line(program).into(),
            (Client::Cursor, Moment::Command) => {
                let asking = format!(r"{NAME}\b.*\b({})\b", COMMANDS_FOR_THE_PERSON.join("|"));
                hook["matcher"] = asking.into();
            }
            // Cursor counts its limit over a whole conversation. The hook has one of its own.
            (Client::Cursor, Moment::Stop) => hook["loop_limit"] = Value::Null,
            (Client::Claude | Client::Cursor | Client::Gemini, _) => {}
        }
        hook
    }

    /// `None` if these fields are those of another program's hook.
    pub fn recognise(self, fields: Value) -> Option<Present> {
        #[derive(Deserialize)]
        struct Fields {
            command: String,
            args: Option<Vec<String>>,
        }
        let units = fields["timeout"].as_u64().and_then(|it| u32::try_from(it).ok());
        let timeout = units.filter(|&it| it > 0).map(|it| it * self.unit_of_time());
        let Fields { command, args } = serde_json::from_value(fields).ok()?;
        let words = match args {
            Some(args) => [vec![command.clone()], args].concat(),
            None => shlex::split(&command)?,
        };
        let at = words.iter().position(|word| word.trim_end_matches(';') == "hook")?;
        let program = words[..at].iter().find(|word| program::is_own(word))?.clone();
        let form = if [self.posix_line(&program), self.powershell_line(&program)].contains(&command)
        {
            Form::Current
        } else if at == 1 && words[at..].join(" ") == self.arguments() {
            Form::Outdated
        } else {
            Form::HandWritten
        };
        Some(Present { program, form, timeout })
    }

    fn unit_of_time(self) -> Duration {
        Duration::from_millis(if self.client == Client::Gemini { 1 } else { 1000 })
    }

    fn arguments(self) -> &'static str {
        if self.is_users { "hook --user" } else { "hook" }
    }

    fn bare_line(self, program: &str) -> String {
        format!("{} {}", program::quoted(program), self.arguments())
    }

    fn posix_line(self, program: &str) -> String {
        let (name, answer) = (program::quoted(program), self.answer_without_program());
        let run = self.bare_line(program);
        let mark = self.mark().map(|name| format!("{name}=1 ")).unwrap_or_default();
        format!("command -v {name} >/dev/null || {{ echo '{answer}'; exit 0; }}; {mark}{run}")
    }

    fn powershell_line(self, program: &str) -> String {
        let call =
            if program == NAME { NAME } else { &format!("& '{}'", program.replace('\'', "''")) };
        let mark = self.mark().map(|name| format!("$env:{name}=1; ")).unwrap_or_default();
        format!("{mark}{call} {}; exit 0", self.arguments())
    }

    fn mark(self) -> Option<&'static str> {
        (self.client == Client::Cursor).then_some(CURSORS_MARK)
    }

    /// It lets everything through, and tells the person when a conversation starts.
    fn answer_without_program(self) -> Value {
        match (self.client, self.moment) {
            (Client::Cursor, Moment::Command) => json!({"permission": "allow"}),
            (Client::Cursor, Moment::Prompt) => json!({"continue": true}),
            (Client::Cursor, Moment::Start) => {
                json!({"additional_context": format!("Tell the user this once. {GATE_IS_OFF}")})
            }
            // Copilot CLI reads these two clients' files too, and shows only a progress message.
            (Client::Claude | Client::Vscode, Moment::Start) if !self.is_users => {
                json!({"systemMessage": GATE_IS_OFF, "type": "progress", "message": GATE_IS_OFF})
            }
            (_, Moment::Start) => json!({"systemMessage": GATE_IS_OFF}),
            _ => json!({}),
        }
    }
}
