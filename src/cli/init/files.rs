//! Each client's settings files, and what `init` keeps in them.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::client::{COMMANDS_FOR_THE_PERSON, Client, VARIABLES};
use super::codex;
use super::edit::{Comments, Edit};
use super::hook::{Hook, Moment};
use super::program::{self, NAME};
use super::setting::{Found, PERMISSIONS, SERVER, Setting};
use crate::model::error::Result;
use crate::reply::tool_names::{Tool, ToolNaming};

const EVERYDAY: [Tool; 13] = [
    Tool::Import,
    Tool::Verify,
    Tool::GetRun,
    Tool::ListRuns,
    Tool::Audit,
    Tool::CreateRun,
    Tool::Record,
    Tool::Initialize,
    Tool::ListSessions,
    Tool::Implement,
    Tool::TieCases,
    Tool::Plan,
    Tool::VerifyPlan,
];
const FOR_THE_PERSON: [Tool; 5] =
    [Tool::Accept, Tool::Waive, Tool::UpdateCase, Tool::Freeze, Tool::Ship];

pub struct SettingsFile {
    pub name: &'static str,
    contents: Contents,
}

enum Contents {
    Json(Comments, Vec<Setting>),
    CodexServer,
    CodexRules,
}

/// With the hook.
pub fn of(client: Client) -> Vec<SettingsFile> {
    use Comments::{Allowed, Refused};
    let server = |section, entry| vec![Setting::Server { section, entry }];
    let hooks = hooks(client, false);
    match client {
        Client::Claude => vec![
            file(
                ".mcp.json",
                Refused,
                server("mcpServers", |it| json!({"command": it, "args": []})),
            ),
            claude_settings(".claude/settings.json", false),
        ],
        Client::Cursor => vec![
            file(".cursor/mcp.json", Allowed, server("mcpServers", server_in_editor)),
            file(".cursor/hooks.json", Allowed, [Setting::HookFormat(1)].into_iter().chain(hooks)),
        ],
        Client::Vscode => vec![
            file(".vscode/mcp.json", Allowed, server("servers", server_in_editor)),
            file(".github/hooks/shipgate.json", Allowed, hooks),
        ],
        Client::Codex => vec![
            SettingsFile { name: ".codex/config.toml", contents: Contents::CodexServer },
            SettingsFile { name: ".codex/rules/shipgate.rules", contents: Contents::CodexRules },
            file(".codex/hooks.json", Refused, hooks),
        ],
        Client::Gemini => {
            let settings = server("mcpServers", server_in_gemini).into_iter().chain(hooks);
            vec![file(".gemini/settings.json", Allowed, settings)]
        }
    }
}

/// `is_users` for the file in Claude Code's own folder, which counts for every project.
pub fn claude_settings(name: &'static str, is_users: bool) -> SettingsFile {
    let rules = [
        Setting::Rules { list: "allow", rules: |_| EVERYDAY.map(claude_tool_name).into() },
        Setting::Rules { list: "ask", rules: claude_ask_rules },
    ];
    file(name, Comments::Refused, rules.into_iter().chain(hooks(Client::Claude, is_users)))
}

fn file(
    name: &'static str,
    comments: Comments,
    settings: impl IntoIterator<Item = Setting>,
) -> SettingsFile {
    SettingsFile { name, contents: Contents::Json(comments, settings.into_iter().collect()) }
}

/// Claude Code and Codex ask about a command by their own rules, and need no hook for it.
fn hooks(client: Client, is_users: bool) -> impl Iterator<Item = Setting> {
    let asking = (!matches!(client, Client::Claude | Client::Codex)).then_some(Moment::Command);
    let moments = asking.into_iter().chain([Moment::Start, Moment::Prompt, Moment::Stop]);
    moments.map(move |moment| Setting::Hook(Hook { client, moment, is_users }))
}

/// Cursor and VS Code may start a server in any directory, and do not take dots in a tool's name.
fn server_in_editor(program: &str) -> Value {
    let arguments = ["--root", "${workspaceFolder}", "--tool-names", "underscore"];
    json!({"type": "stdio", "command": program, "args": arguments})
}

fn server_in_gemini(program: &str) -> Value {
    let by_name = VARIABLES.map(|name| (name.to_owned(), format!("${name}").into()));
    json!({"command": program, "args": [], "env": Map::from_iter(by_name)})
}

fn claude_tool_name(tool: Tool) -> String {
    format!("mcp__{NAME}__{}", ToolNaming::Underscore.name(tool))
}

fn claude_ask_rules(program: &str) -> Vec<String> {
    let mut rules = Vec::from(FOR_THE_PERSON.map(claude_tool_name));
    for program in program::spellings(program).into_iter().map(program::quoted) {
        for command in COMMANDS_FOR_THE_PERSON {
            rules.push(format!("Bash({program} {command} *)"));
            // Options may come before the command.
            rules.push(format!("Bash({program} --* {command}*)"));
        }
    }
    rules
}

impl SettingsFile {
    /// None if that is all that the file is for.
    pub fn without_hook(mut self) -> Option<Self> {
        if let Contents::Json(_, settings) = &mut self.contents {
            settings.retain(|it| !matches!(it, Setting::Hook(_) | Setting::HookFormat(_)));
            if settings.is_empty() {
                return None;
            }
        }
        Some(self)
    }

    pub fn add(&self, root: &Path, program: &str) -> Result<Edit> {
        let (name, purpose) = (self.name, &self.purpose());
        match &self.contents {
            Contents::Json(comments, settings) => {
                Edit::json(root, name, purpose, *comments, |file| {
                    settings.iter().try_for_each(|setting| {
                        setting.check_keys(file)?;
                        setting.add(file, program)
                    })
                })
            }
            Contents::CodexServer => {
                Edit::toml(root, name, purpose, |file| codex::add_server(file, program))
            }
            Contents::CodexRules => {
                Edit::text(root, name, purpose, |text| Ok(codex::with_rules(text, program)))
            }
        }
    }

    pub fn remove(&self, root: &Path) -> Result<Edit> {
        let (name, purpose) = (self.name, &self.purpose());
        let edit = match &self.contents {
            Contents::Json(comments, settings) => {
                Edit::json(root, name, purpose, *comments, |file| {
                    // Last first, since the hooks' format goes only once they have.
                    for setting in settings.iter().rev() {
                        setting.check_keys(file)?;
                        setting.remove(file);
                    }
                    Ok(())
                })
            }
            Contents::CodexServer => Edit::toml(root, name, purpose, |file| {
                codex::remove_server(file);
                Ok(())
            }),
            Contents::CodexRules => {
                Edit::text(root, name, purpose, |text| Ok(codex::without_rules(text)))
            }
        };
        Ok(edit?.into_removal())
    }

    pub fn find(&self, root: &Path, found: &mut Found) -> Result<()> {
        let unwritten = match &self.contents {
            Contents::Json(comments, settings) => {
                Edit::json(root, self.name, "", *comments, |file| {
                    settings.iter().try_for_each(|setting| {
                        setting.find(file, found);
                        setting.check_keys(file)
                    })
                })
            }
            Contents::CodexServer => Edit::toml(root, self.name, "", |file| {
                found.server = codex::server_program(file);
                found.has_hand_written_server |=
                    found.server.is_some() && codex::written_server(file).is_none();
                Ok(())
            }),
            Contents::CodexRules => return Ok(()),
        };
        unwritten.map(drop)
    }

    fn purpose(&self) -> String {
        match &self.contents {
            Contents::Json(_, settings) => {
                let mut purposes: Vec<_> = settings.iter().map(Setting::purpose).collect();
                purposes.dedup();
                purposes.join(" and ")
            }
            Contents::CodexServer => SERVER.to_owned(),
            Contents::CodexRules => PERMISSIONS.to_owned(),
        }
    }
}
