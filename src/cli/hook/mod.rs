//! `shipgate hook`: reads a client's event, and answers it.

mod answer;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use clap::CommandFactory;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use self::answer::{Answer, Dialect};
use super::args::Cli;
use super::init::{self, Client};
use super::output;
use crate::grade::turns::Opening;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::Label;
use crate::ops::{self, Conversation, variable};
use crate::reply::hook as wording;
use crate::runner;

const MAX_EVENT_BYTES: u64 = 64 << 20;
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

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
    /// Only VS Code, Copilot CLI and Gemini CLI send one.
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
    let event = read_event();
    let neutral =
        event.as_ref().ok().and_then(|it| it.dialect().without_objection(&it.hook_event_name));
    let answer = match event.and_then(|event| answer_in_time(event, is_users)) {
        Ok(answer) => answer.or(neutral),
        Err(error) => {
            tracing::warn!("the hook checked nothing: {error}");
            let told = wording::for_the_person(&[wording::unchecked(&error)]);
            neutral.or(Some(Answer::for_the_person(told)))
        }
    };
    if let Some(Err(error)) = answer.as_ref().map(print) {
        tracing::warn!("{error}");
    }
}

/// A client says nothing of a hook that it kills, so the hook gives up first. The process then ends
/// with the work unfinished, and SQLite undoes a write that was under way.
fn answer_in_time(event: Event, is_users: bool) -> Result<Option<Answer>> {
    let (event, (sender, receiver)) = (Arc::new(event), mpsc::channel());
    let same_event = Arc::clone(&event);
    let work = move || drop(sender.send(same_event.answer(is_users)));
    // A thread that cannot be started drops the sender, as one that panics does.
    drop(thread::Builder::new().stack_size(STACK_BYTES).spawn(work));
    let limit = event.time_limit();
    match receiver.recv_timeout(limit) {
        Ok(answer) => answer,
        Err(mpsc::RecvTimeoutError::Timeout) => event.answer_out_of_time(is_users, limit),
        Err(mpsc::RecvTimeoutError::Disconnected) => {
            Err(ErrorCode::Internal.with("The hook crashed."))
        }
    }
}

fn print(answer: &Answer) -> Result<()> {
    if let Some(progress) = answer.as_progress().filter(|_| copilot_project().is_some()) {
        output::json(&progress)?;
    }
    output::json(answer)
}

/// Copilot CLI sets this for its hooks.
fn copilot_project() -> Option<PathBuf> {
    variable("COPILOT_PROJECT_DIR").map(PathBuf::from)
}

/// Copilot CLI runs the hooks in Claude Code's settings as well as those in `.github/hooks`, for
/// which alone it names their folder. Only one of the two may answer.
fn is_copilots_second_hook() -> bool {
    let has_own =
        |root: PathBuf| init::set_up(Client::Vscode, &root).is_ok_and(|it| it.hook.is_some());
    variable("COPILOT_HOOK_DIR").is_none() && copilot_project().is_some_and(has_own)
}

/// Cursor too runs the hooks in Claude Code's settings beside its own, which alone set a mark.
fn is_cursors_second_hook(roots: &[PathBuf]) -> bool {
    let has_own = |root: &PathBuf| {
        init::set_up(Client::Cursor, root).is_ok_and(|it| {
            let is_as_written = !it.lacks_current_hook && !it.has_hand_written_hook;
            is_as_written && it.hook.is_some_and(|program| init::can_start(&program, root))
        })
    };
    variable(init::CURSORS_MARK).is_none() && roots.first().is_some_and(has_own)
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
        let has_project_hook =
            || directories.last().is_some_and(|it| init::has_claude_project_hook(it));
        let is_second = match dialect {
            Dialect::Cursor => is_cursors_second_hook(&self.workspace_roots()),
            _ => is_copilots_second_hook(),
        };
        if (is_users && has_project_hook()) || is_second {
            return Ok(None);
        }
        let conversation = self.conversation(is_users)?;
        Ok(match self.hook_event_name.as_str() {
            "SessionStart" | "sessionStart" => {
                conversation.opened(self.start())?.map(|briefing| dialect.at_start(briefing))
            }
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => {
                conversation.opened(self.prompt())?.and_then(|it| dialect.at_prompt(&it))
            }
            "BeforeTool" | "PreToolUse" | "beforeShellExecution" => {
                self.shell_line().is_some_and(is_for_the_person).then(|| dialect.ask())
            }
            _ if self.is_stop() => {
                dialect.at_stop(conversation.stopping(&self.running_commands())?)
            }
            _ => None,
        })
    }

    /// A little less than the client allows.
    fn time_limit(&self) -> Duration {
        let given = self.is_stop().then(|| init::stop_timeout(&self.directories())).flatten();
        given.unwrap_or(init::TIMEOUT) * 5 / 6
    }

    fn answer_out_of_time(&self, is_users: bool, limit: Duration) -> Result<Option<Answer>> {
        if self.is_stop() {
            return Ok(self.dialect().at_stop(self.conversation(is_users)?.out_of_time(limit)));
        }
        let told = wording::for_the_person(&[wording::opening_out_of_time(limit)]);
        Ok((self.dialect() != Dialect::Cursor).then(|| Answer::for_the_person(told)))
    }

    /// Cursor announces an interruption as a stop too.
    fn is_stop(&self) -> bool {
        matches!(&*self.hook_event_name, "Stop" | "stop" | "AfterAgent")
            && self.status.as_deref().is_none_or(|status| status == "completed")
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
        } else if matches!(&*self.hook_event_name, "BeforeTool" | "BeforeAgent" | "AfterAgent") {
            Dialect::Gemini
        } else if self.timestamp.is_some() {
            // Gemini CLI's start looks the same, and takes the same answer.
            Dialect::Vscode
        } else {
            Dialect::Claude
        }
    }

    fn conversation(&self, is_users: bool) -> Result<Conversation> {
        Ok(Conversation {
            id: self.conversation_id()?,
            directories: self.directories(),
            needs_opt_in: is_users,
            reaches_the_person: self.dialect() != Dialect::Cursor,
        })
    }

    fn conversation_id(&self) -> Result<Label> {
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

    fn workspace_roots(&self) -> Vec<PathBuf> {
        // Cursor spells `C:\project` as `/c:/project`.
        let native = |root: &String| {
            PathBuf::from(if cfg!(windows) { root.trim_start_matches('/') } else { root })
        };
        self.workspace_roots.iter().flatten().map(native).collect()
    }

    fn directories(&self) -> Vec<PathBuf> {
        let roots = self.workspace_roots();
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
