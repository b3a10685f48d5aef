//! What each client's settings need.

use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;

use super::edit::Comments;
use super::setting::{Contents, Setting, SettingsFile};
use super::{NAME, VARIABLES};
use crate::reply::tool_names::{Tool, ToolNaming};

pub const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const HOOK_SECONDS: u32 = 30;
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
pub const COMMANDS_FOR_THE_PERSON: [&str; 6] =
    ["accept", "adopt", "waive", "retire", "rename", "freeze"];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Client {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

impl Client {
    /// With the hook. `program` is how the client is to start this one.
    pub fn files(self, program: &str) -> Vec<SettingsFile> {
        use Comments::{Allowed, Refused};
        let line = format!("{} hook", shlex::try_quote(program).unwrap_or(NAME.into()));
        let line = line.as_str();
        let server = |section, entry| vec![Setting::Server { section, entry }];
        // These two may start a server in any directory, and do not take dots in a tool's name.
        let in_editor = || json!({"type": "stdio", "command": program, "args": ["--root", "${workspaceFolder}", "--tool-names", "underscore"]});
        let hook = |timeout: u32| json!({"type": "command", "command": line, "timeout": timeout});
        match self {
            Self::Claude => vec![
                file(
                    ".mcp.json",
                    Refused,
                    server("mcpServers", json!({"command": program, "args": []})),
                ),
                file(CLAUDE_SETTINGS, Refused, claude_settings(program, &["hook"])),
            ],
            Self::Cursor => {
                let asking = format!(r"{NAME}\b.*\b({})\b", COMMANDS_FOR_THE_PERSON.join("|"));
                let hooks = vec![
                    Setting::HookFormat(1),
                    Setting::Hook {
                        event: "beforeShellExecution",
                        entry: json!({"command": line, "matcher": (asking.as_str())}),
                    },
                    Setting::Hook { event: "sessionStart", entry: json!({"command": line}) },
                    Setting::Hook { event: "beforeSubmitPrompt", entry: json!({"command": line}) },
                    Setting::Hook {
                        event: "stop",
                        entry: json!({"command": line, "loop_limit": 5}),
                    },
                ];
                vec![
                    file(".cursor/mcp.json", Allowed, server("mcpServers", in_editor())),
                    file(".cursor/hooks.json", Allowed, hooks),
                ]
            }
            Self::Vscode => {
                let mut settings =
                    vec![Setting::Hook { event: "PreToolUse", entry: hook(HOOK_SECONDS) }];
                settings.extend(hooks(["UserPromptSubmit", "Stop"], hook(HOOK_SECONDS)));
                vec![
                    file(".vscode/mcp.json", Allowed, server("servers", in_editor())),
                    file(".github/hooks/shipgate.json", Allowed, settings),
                ]
            }
            Self::Codex => vec![
                SettingsFile {
                    name: ".codex/config.toml",
                    contents: Contents::CodexServer(program.to_owned()),
                },
                SettingsFile {
                    name: ".codex/rules/shipgate.rules",
                    contents: Contents::CodexRules(codex_rules(program)),
                },
                file(
                    ".codex/hooks.json",
                    Refused,
                    hooks(["UserPromptSubmit", "Stop"], json!({"hooks": [(hook(HOOK_SECONDS))]})),
                ),
            ],
            Self::Gemini => {
                let by_name = VARIABLES.map(|name| (name.to_owned(), format!("${name}").into()));
                let env = CstInputValue::Object(by_name.into());
                let mut settings =
                    server("mcpServers", json!({"command": program, "args": [], "env": env}));
                let hook = || hook(HOOK_SECONDS * 1000);
                let entry = json!({"matcher": "run_shell_command", "hooks": [(hook())]});
                settings.push(Setting::Hook { event: "BeforeTool", entry });
                settings.extend(hooks(["BeforeAgent", "AfterAgent"], json!({"hooks": [(hook())]})));
                vec![file(".gemini/settings.json", Allowed, settings)]
            }
        }
    }
}

/// In Claude Code's own folder, where it counts for every project.
pub fn claude_user_file(program: &str) -> SettingsFile {
    file("settings.json", Comments::Refused, claude_settings(program, &["hook", "--user"]))
}

fn file(name: &'static str, comments: Comments, settings: Vec<Setting>) -> SettingsFile {
    SettingsFile { name, contents: Contents::Json(comments, settings) }
}

fn hooks([prompt, stop]: [&'static str; 2], entry: CstInputValue) -> Vec<Setting> {
    ["SessionStart", prompt, stop].map(|event| Setting::Hook { event, entry: entry.clone() }).into()
}

fn claude_settings(program: &str, args: &[&str]) -> Vec<Setting> {
    let of_tool = |tool: Tool| format!("mcp__{NAME}__{}", ToolNaming::Underscore.name(tool));
    let mut asked = Vec::from(FOR_THE_PERSON.map(of_tool));
    for program in spellings(program) {
        let program = shlex::try_quote(program).unwrap_or(NAME.into());
        for command in COMMANDS_FOR_THE_PERSON {
            asked.push(format!("Bash({program} {command} *)"));
            // Options may come before the command.
            asked.push(format!("Bash({program} --* {command}*)"));
        }
    }
    let mut settings = vec![
        Setting::Rules { list: "allow", rules: EVERYDAY.map(of_tool).into() },
        Setting::Rules { list: "ask", rules: asked },
    ];
    let args = CstInputValue::Array(args.iter().map(|&word| word.into()).collect());
    let hook =
        json!({"type": "command", "command": program, "args": args, "timeout": HOOK_SECONDS});
    settings.extend(hooks(["UserPromptSubmit", "Stop"], json!({"hooks": [hook]})));
    settings
}

fn codex_rules(program: &str) -> String {
    // A list of strings is written in Starlark as in JSON.
    let pattern = serde_json::json!([spellings(program), COMMANDS_FOR_THE_PERSON]);
    format!("prefix_rule(pattern = {pattern}, decision = \"prompt\")\n")
}

fn spellings(program: &str) -> Vec<&str> {
    if program == NAME { vec![NAME] } else { vec![NAME, program] }
}
