//! `shipgate hook`: reads a client's event, and answers it.

mod answer;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use self::answer::{Answer, Dialect};
use super::args::Cli;
use super::{init, output};
use crate::grade::turns::Opening;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::Label;
use crate::ops::{self, Conversation, variable};
use crate::reply::hook as wording;
use crate::runner;

const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    source: Option<String>,
    prompt: Option<String>,
    background_tasks: Option<Vec<Task>>,
    /// Its shape is each tool's own.
    tool_input: Option<Value>,
    /// Only VS Code and Gemini CLI send one.
    timestamp: Option<IgnoredAny>,
    /// This and the fields below are Cursor's.
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<String>>,
    status: Option<String>,
    command: Option<String>,
}

#[derive(Deserialize)]
struct Task {
    status: Option<String>,
    command: Option<String>,
}

/// Whatever goes wrong, the agent is let go. `is_users` for the hook that is set for every project.
pub fn run(is_users: bool) {
    let answer = read_event().and_then(|event| event.answer(is_users)).unwrap_or_else(|error| {
        tracing::warn!("the hook checked nothing: {error}");
        Some(Answer::for_the_person(wording::for_the_person(&[wording::unchecked(&error)])))
    });
    if let Some(Err(error)) = answer.as_ref().map(output::json) {
        tracing::warn!("{error}");
    }
}

fn read_event() -> Result<Event> {
    let unreadable = |error: &dyn std::fmt::Display| {
        let cause = crate::model::text::quote(&error.to_string());
        ErrorCode::BadArgument.with(format!("Standard input is not a hook event ({cause})."))
    };
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_EVENT_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(&error))?;
    // Cursor on Windows writes a byte-order mark.
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| unreadable(&error))
}

impl Event {
    /// None where the client needs no output.
    fn answer(&self, is_users: bool) -> Result<Option<Answer>> {
        let (dialect, directories) = (self.dialect(), self.directories());
        // The last is where Claude Code was started.
        if is_users && directories.last().is_some_and(|it| init::has_claude_project_hook(it)) {
            return Ok(None);
        }
        let conversation = Conversation {
            id: self.conversation()?,
            directories,
            needs_opt_in: is_users,
            reaches_the_person: dialect != Dialect::Cursor,
        };
        let was_interrupted = self.status.as_deref().is_some_and(|status| status != "completed");
        let answer = match self.hook_event_name.as_str() {
            "SessionStart" | "sessionStart" => {
                conversation.opened(self.start())?.map(|briefing| dialect.at_start(briefing))
            }
            event @ ("UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt") => {
                dialect.at_prompt(event == "BeforeAgent", conversation.opened(self.prompt())?)
            }
            "BeforeTool" | "PreToolUse" | "beforeShellExecution" => {
                self.shell_line().is_some_and(is_for_the_person).then(|| dialect.ask())
            }
            "Stop" | "stop" | "AfterAgent" if !was_interrupted => {
                dialect.at_stop(conversation.stopping(&self.running_commands())?)
            }
            _ => None,
        };
        Ok(answer.or_else(|| (dialect == Dialect::Cursor).then(Answer::default)))
    }

    fn start(&self) -> Opening {
        match self.source.as_deref() {
            Some("clear") => Opening::Clear,
            Some("compact") => Opening::Compaction,
            _ => Opening::Start,
        }
    }

    /// Claude Code announces the end of a background command as a prompt.
    fn prompt(&self) -> Opening {
        let is_the_clients = self
            .prompt
            .as_ref()
            .is_some_and(|it| it.trim_start().starts_with("<task-notification>"));
        if is_the_clients { Opening::Notification } else { Opening::Prompt }
    }

    fn dialect(&self) -> Dialect {
        if self.conversation_id.is_some() || self.hook_event_name.starts_with(char::is_lowercase) {
            Dialect::Cursor
        } else if self.timestamp.is_some()
            && matches!(&*self.hook_event_name, "Stop" | "PreToolUse")
        {
            Dialect::Vscode
        } else {
            Dialect::Claude
        }
    }

    fn conversation(&self) -> Result<Label> {
        let id = self
            .conversation_id
            .as_deref()
            .or(self.session_id.as_deref())
            .filter(|id| !id.trim().is_empty());
        id.unwrap_or("unnamed")
            .parse()
            .map_err(|bad| ErrorCode::BadArgument.with(format!("The conversation's id: {bad}.")))
    }

    fn shell_line(&self) -> Option<&str> {
        self.command.as_deref().or_else(|| self.tool_input.as_ref()?["command"].as_str())
    }

    fn running_commands(&self) -> Vec<&str> {
        let is_running = |task: &&Task| task.status.as_deref().is_none_or(|it| it == "running");
        let running = self.background_tasks.iter().flatten().filter(is_running);
        running.filter_map(|task| task.command.as_deref()).collect()
    }

    fn directories(&self) -> Vec<PathBuf> {
        // Cursor spells `C:\project` as `/c:/project`.
        let native = |root: &String| {
            PathBuf::from(if cfg!(windows) { root.trim_start_matches('/') } else { root })
        };
        let roots = self.workspace_roots.iter().flatten().map(native);
        let mut directories: Vec<_> = self.cwd.clone().into_iter().chain(roots).collect();
        directories.retain(|it| !it.as_os_str().is_empty() && !is_unexpanded(it));
        if directories.is_empty() {
            directories.push(".".into());
        }
        directories.extend(variable("CLAUDE_PROJECT_DIR").map(PathBuf::from));
        directories.dedup();
        directories
    }
}

/// Whether the line has this program make a decision that is the person's.
fn is_for_the_person(line: &str) -> bool {
    runner::own_calls(line, ops::is_own_name).iter().any(|words| {
        let parsed = Cli::command().ignore_errors(true).try_get_matches_from(words);
        parsed.is_ok_and(|it| {
            it.subcommand_name().is_some_and(|name| init::COMMANDS_FOR_THE_PERSON.contains(&name))
        })
    })
}

/// Some clients pass `${workspaceFolder}` on as it is written.
pub fn is_unexpanded(path: &Path) -> bool {
    path.to_string_lossy().starts_with("${")
}
