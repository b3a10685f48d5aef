//! The settings with which a client runs no hook, although one is set.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::client::Client;
use super::program::NAME;
use crate::ops::variable;

/// One setting, and the files that may have it. The first that does decides.
struct Switch {
    key: &'static str,
    is_off: fn(&Value) -> bool,
    in_project: &'static [&'static str],
    /// The file in the client's own folder.
    in_own_folder: Option<&'static str>,
}

const CLAUDE: [Switch; 1] = [Switch {
    key: "/disableAllHooks",
    is_off: |value| value == true,
    in_project: &[".claude/settings.local.json", ".claude/settings.json"],
    in_own_folder: Some("settings.json"),
}];

const CODEX: [Switch; 1] = [Switch {
    key: "/features/hooks",
    is_off: |value| value == false,
    in_project: &[".codex/config.toml"],
    in_own_folder: Some("config.toml"),
}];

const GEMINI: [Switch; 2] = [
    Switch {
        key: "/hooksConfig/enabled",
        is_off: |value| value == false,
        in_project: &[".gemini/settings.json"],
        in_own_folder: Some("settings.json"),
    },
    Switch {
        key: "/hooksConfig/disabled",
        is_off: |hooks| hooks.to_string().contains(NAME),
        in_project: &[".gemini/settings.json"],
        in_own_folder: Some("settings.json"),
    },
];

const VSCODE: [Switch; 3] = [
    Switch {
        key: "/chat.useHooks",
        is_off: |value| value == false,
        in_project: &[".vscode/settings.json"],
        in_own_folder: None,
    },
    // These two are Copilot CLI's.
    Switch {
        key: "/disableAllHooks",
        is_off: |value| value == true,
        in_project: &[".github/hooks/shipgate.json"],
        in_own_folder: None,
    },
    Switch {
        key: "/disableAllHooks",
        is_off: |value| value == true,
        in_project: &[".github/copilot/settings.local.json", ".github/copilot/settings.json"],
        in_own_folder: None,
    },
];

/// The file that keeps this client from running the hook in this project.
pub fn switched_off_by(client: Client, root: &Path) -> Option<PathBuf> {
    let switches: &[Switch] = match client {
        Client::Claude => &CLAUDE,
        Client::Codex => &CODEX,
        Client::Gemini => &GEMINI,
        Client::Vscode => &VSCODE,
        Client::Cursor => &[],
    };
    switches.iter().find_map(|switch| {
        let own = switch.in_own_folder.and_then(|name| Some(own_folder(client)?.join(name)));
        let mut files = switch.in_project.iter().map(PathBuf::from).chain(own);
        let (is_off, file) = files.find_map(|file| {
            Some(((switch.is_off)(read(&root.join(&file))?.pointer(switch.key)?), file))
        })?;
        is_off.then_some(file)
    })
}

/// Where the client keeps the person's settings for every project.
pub fn own_folder(client: Client) -> Option<PathBuf> {
    let (moved_by, usual) = match client {
        Client::Claude => (variable("CLAUDE_CONFIG_DIR"), ".claude"),
        Client::Codex => (variable("CODEX_HOME"), ".codex"),
        Client::Gemini => (None, ".gemini"),
        Client::Cursor | Client::Vscode => return None,
    };
    moved_by.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)))
}

fn read(file: &Path) -> Option<Value> {
    let text = file.is_file().then(|| fs::read_to_string(file))?.ok()?;
    let text = text.trim_start_matches('\u{feff}');
    if file.extension()? == "toml" {
        return toml_edit::de::from_str(text).ok();
    }
    jsonc_parser::cst::CstRootNode::parse(text, &Default::default()).ok()?.to_serde_value()
}
