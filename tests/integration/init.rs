//! `shipgate init`.

use serde_json::{Value, json};

use crate::support::{Project, Reply};

fn settings(p: &Project, name: &str) -> Value {
    serde_json::from_str(&p.read(name)).unwrap()
}

#[test]
fn each_client_gets_its_file_and_a_second_call_changes_nothing() {
    let p = Project::new();
    for (words, files) in [
        ("claude --hook", &[".mcp.json", ".claude/settings.json"][..]),
        ("cursor --hook", &[".cursor/mcp.json", ".cursor/hooks.json"]),
        ("vscode", &[".vscode/mcp.json"]),
        ("codex", &[".codex/config.toml"]),
        ("gemini", &[".gemini/settings.json"]),
    ] {
        let init = || p.cli(&format!("init {words} --format json")).json();
        assert_eq!(init()["written"], json!(files));
        assert_eq!(init()["unchanged"], json!(files));
    }
    assert_eq!(settings(&p, ".vscode/mcp.json")["servers"]["shipgate"]["type"], "stdio");
    assert_eq!(
        settings(&p, ".cursor/mcp.json")["mcpServers"]["shipgate"]["args"][1],
        "${workspaceFolder}"
    );
    assert!(
        settings(&p, ".cursor/hooks.json")["hooks"]["stop"][0]["command"].text().ends_with(" hook")
    );
    assert!(p.read(".codex/config.toml").starts_with("[mcp_servers.shipgate]\ncommand = "));
    assert_eq!(p.cli("init codex --hook").status, 2);
}

#[test]
fn claude_code_asks_the_person_before_the_gate_is_eased() {
    let p = Project::new();
    let theirs = json!({"hooks": [{"type": "command", "command": "say done"}]});
    let before = json!({"model": "theirs", "permissions": {"deny": ["mcp__shipgate__qa_plan"]}, "hooks": {"Stop": [theirs]}});
    p.write(".claude/settings.json", before.to_string());
    assert!(p.cli("init claude --hook").stdout.contains("Wrote "));

    let after = settings(&p, ".claude/settings.json");
    let asked = ["case_waive_ac", "case_update", "regression_freeze", "release_ship"]
        .map(|tool| format!("mcp__shipgate__{tool}"));
    assert_eq!(after["permissions"]["ask"], json!(asked));
    assert_eq!(
        after["permissions"]["allow"].as_array().unwrap().len(),
        p.tools().len() - asked.len() - 1
    );
    assert_eq!((&after["model"], &after["hooks"]["Stop"][0]), (&before["model"], &theirs));
    assert_eq!(after["hooks"]["Stop"][1], after["hooks"]["SessionStart"][0]);
}

#[test]
fn comments_and_layout_are_kept() {
    let p = Project::new();
    let json = "\u{feff}{\r\n\t// Ours.\r\n\t\"inputs\": [1.50,  2],\r\n\t\"servers\": {\r\n\t\t\"other\": {}";
    p.write(".vscode/mcp.json", format!("{json}\r\n\t}}\r\n}}\r\n"));
    let toml = "# Ours.\nmodel   = 'theirs'\n\n[mcp_servers.other]\ncommand = 'x'\n";
    p.write(".codex/config.toml", toml);
    for (client, file, kept) in
        [("vscode", ".vscode/mcp.json", json), ("codex", ".codex/config.toml", toml)]
    {
        p.cli(&format!("init {client}"));
        assert!(p.read(file).strip_prefix(kept).unwrap().contains("shipgate"));
    }
}

#[test]
fn a_file_that_cannot_be_understood_stops_every_write() {
    let p = Project::new();
    for broken in ["{\"model\": ", "[]", "{\"permissions\": []}", "{\"hooks\": {\"Stop\": {}}}"] {
        p.write(".claude/settings.json", broken);
        let refused = p.cli("init claude --hook");
        assert!(refused.status == 2 && refused.stderr.contains("settings.json"), "{broken}");
        assert!(p.read(".claude/settings.json") == broken && !p.root.join(".mcp.json").exists());
    }
}
