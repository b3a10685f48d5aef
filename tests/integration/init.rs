//! `shipgate init`.

use serde_json::{Value, json};

use crate::support::{Project, Reply};

fn settings(p: &Project, name: &str) -> Value {
    serde_json::from_str(&p.read(name)).unwrap()
}

#[test]
fn each_client_gets_its_file_and_a_second_call_changes_nothing() {
    let p = Project::new();
    p.git("rm -rq tests");
    for (words, files) in [
        ("claude --hook", &[".mcp.json", ".claude/settings.json"][..]),
        ("cursor --hook", &[".cursor/mcp.json", ".cursor/hooks.json"]),
        ("vscode", &[".vscode/mcp.json"]),
        ("codex", &[".codex/config.toml", ".codex/rules/shipgate.rules"]),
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
    let stop = &settings(&p, ".cursor/hooks.json")["hooks"]["stop"][0];
    assert!(stop["command"].text().contains("shipgate hook") && stop["loop_limit"].is_null());
    assert!(p.read(".codex/config.toml").starts_with("[mcp_servers.shipgate]\ncommand = "));
    assert_eq!(p.cli("init codex --user").status, 2);
}

#[test]
fn claude_code_asks_the_person_before_the_gate_is_eased() {
    let p = Project::new();
    let theirs = json!({"hooks": [{"type": "command", "command": "say done"}]});
    let before = json!({"model": "theirs", "permissions": {"deny": ["mcp__shipgate__qa_plan"]}, "hooks": {"Stop": [theirs]}});
    p.write(".claude/settings.json", before.to_string());
    assert!(p.cli("init claude --hook").stdout.contains("Wrote "));

    let after = settings(&p, ".claude/settings.json");
    let asked =
        ["change_accept", "case_waive_ac", "case_update", "regression_freeze", "release_ship"]
            .map(|tool| format!("mcp__shipgate__{tool}"));
    let rules = after["permissions"]["ask"].as_array().unwrap();
    assert_eq!(json!(rules[..asked.len()]), json!(asked));
    assert!(rules.contains(&json!("Bash(shipgate waive *)")));
    assert!(rules.contains(&json!("Bash(shipgate adopt *)")));
    assert!(after["hooks"]["Stop"][1]["hooks"][0]["command"].text().contains("shipgate hook"));
    assert_eq!(
        after["permissions"]["allow"].as_array().unwrap().len(),
        p.tools().len() - asked.len() - 1
    );
    assert_eq!((&after["model"], &after["hooks"]["Stop"][0]), (&before["model"], &theirs));
}

#[test]
fn every_client_gets_a_hook_and_remove_takes_out_all_that_was_written() {
    let p = Project::new();
    let theirs =
        json!({"model": "theirs", "hooks": {"Stop": [{"hooks": [{"command": "say hook"}]}]}});
    p.write(".claude/settings.json", serde_json::to_string_pretty(&theirs).unwrap());
    p.write(".codex/config.toml", "# Ours.\nmodel = 'theirs'\n");
    p.commit();
    for client in ["claude", "cursor", "vscode", "codex", "gemini"] {
        assert_eq!(p.cli(&format!("init {client} --hook")).status, 0);
        assert!(p.cli("status").stdout.contains(&format!("{client}: server set, hook set")));
    }
    let gemini = settings(&p, ".gemini/settings.json");
    assert_eq!(gemini["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"], 30_000);
    assert_eq!(gemini["mcpServers"]["shipgate"]["env"]["SHIPGATE_AI_KEY"], "$SHIPGATE_AI_KEY");
    assert!(p.read(".codex/config.toml").contains("env_vars = [\"SHIPGATE_DB\""));

    p.cli("init gemini --remove");
    assert!(!p.root.join(".gemini").exists() && p.root.join("shipgate.toml").exists());
    p.cli("init --remove");
    assert_eq!(p.git("status --porcelain"), "", "{}", p.git("diff"));
    assert!(p.cli("init --remove").stdout.contains("nothing to take out"));
}

#[test]
fn with_no_client_only_the_suites_are_declared() {
    let p = Project::new();
    p.write("tests/test_fines.py", "def test_cap(): pass\n");
    p.commit();
    assert_eq!(p.cli("init --hook").status, 2);
    assert_eq!(p.cli("init").status, 0);
    assert_eq!(p.git("status --porcelain"), "?? shipgate.toml");
    p.cli("init --remove");
    assert_eq!(p.git("status --porcelain"), "");
}

#[test]
fn the_prompt_is_hooked_also_where_an_earlier_init_did_not() {
    let p = Project::new();
    for (words, file, prompt) in [
        ("claude --hook", ".claude/settings.json", "UserPromptSubmit"),
        ("claude --user", "../.claude/settings.json", "UserPromptSubmit"),
        ("codex --hook", ".codex/hooks.json", "UserPromptSubmit"),
        ("cursor --hook", ".cursor/hooks.json", "beforeSubmitPrompt"),
        ("gemini --hook", ".gemini/settings.json", "BeforeAgent"),
        ("vscode --hook", ".github/hooks/shipgate.json", "UserPromptSubmit"),
    ] {
        p.cli(&format!("init {words}"));
        let mut earlier = settings(&p, file);
        let hooks = earlier["hooks"].clone();
        assert!(earlier["hooks"].as_object_mut().unwrap().remove(prompt).is_some(), "{words}");
        p.write(file, earlier.to_string());
        p.cli(&format!("init {words}"));
        assert_eq!(settings(&p, file)["hooks"], hooks, "{words}");
    }
}

#[test]
fn the_users_hook_acts_only_where_it_is_wanted_and_not_beside_the_projects() {
    let p = Project::new();
    p.cli("init claude --user");
    let hook = &settings(&p, "../.claude/settings.json")["hooks"]["Stop"][0]["hooks"][0];
    assert!(hook["command"].text().ends_with("shipgate hook --user"));
    let acts = || {
        let start = r#"{"hook_event_name": "SessionStart", "session_id": "one"}"#;
        !p.cli_with_input("hook --user", start).stdout.is_empty()
    };
    assert!(!acts() && !p.store().exists());
    p.write("shipgate.toml", "");
    assert!(acts());
    p.cli("init claude --hook");
    assert!(!acts());
}

#[test]
fn status_names_a_hook_that_cannot_start_and_what_blocks() {
    let p = Project::new();
    p.write(
        ".codex/hooks.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "gone/shipgate hook"}]}]}}"#,
    );
    p.write("shipgate.toml", "suites.default.command = 'pytest'");
    p.commit();
    p.edit_code();
    let said = p.cli("status").stdout;
    for part in
        ["hook cannot find gone/shipgate", "default: due", "1 file changed", "No test has run"]
    {
        assert!(said.contains(part), "{said}");
    }
    assert!(!p.store().exists());
    p.test("due fine:fail");
    assert!(
        p.cli("status --format json").json()["blocks"][0].text().contains("failure_owed (fine)")
    );
}

#[test]
fn status_says_when_a_hook_is_out_of_date_or_switched_off() {
    let p = Project::new();
    p.write(
        ".claude/settings.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "shipgate", "args": ["hook"]}]}]}}"#,
    );
    assert!(p.cli("status").stdout.contains("out of date: run `shipgate init claude`"));
    for (client, file, switch) in [
        ("claude", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        ("codex", "../.codex/config.toml", "features.hooks = false"),
        ("gemini", "../.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("vscode", ".vscode/settings.json", r#"{"chat.useHooks": false, /* for now */}"#),
    ] {
        p.cli(&format!("init {client} --hook"));
        let is_off =
            || p.cli("status").stdout.contains(&format!("{client}: server set, hook switched off"));
        assert!(!is_off() && !p.cli("status").stdout.contains("out of date"));
        p.write(file, switch);
        assert!(is_off(), "{client}");
    }
}

#[test]
fn copilot_and_cursor_get_answers_that_they_read() {
    let p = Project::new();
    let from_copilot = |event: &str, hook_dir: &str| {
        let event = json!({"hook_event_name": event, "session_id": "one", "timestamp": "now"});
        let input = std::fs::File::open(p.write("../event.json", event.to_string())).unwrap();
        let variables =
            [("COPILOT_PROJECT_DIR", p.root.to_str().unwrap()), ("COPILOT_HOOK_DIR", hook_dir)];
        let done = p.shipgate().arg("hook").envs(variables).stdin(input).output().unwrap();
        let first = done.stdout.split(|&byte| byte == b'\n').next().unwrap();
        serde_json::from_slice::<Value>(first).unwrap_or_default()
    };
    p.write("shipgate.toml", "suites.default.command = 'pytest'");
    p.commit();
    assert!(from_copilot("SessionStart", "")["additionalContext"].text().contains(" run`"));
    p.cli("init vscode --hook");
    p.edit_code();
    assert_eq!(from_copilot("Stop", ""), Value::Null, "the other file's hook answers");
    assert_eq!(from_copilot("Stop", ".github/hooks")["decision"], "block");
    from_copilot("UserPromptSubmit", ".github/hooks");
    assert_eq!(from_copilot("Stop", ".github/hooks")["type"], "progress");

    for (event, answer) in [
        ("beforeShellExecution", json!({"permission": "allow"})),
        ("beforeSubmitPrompt", json!({"continue": true})),
    ] {
        for id in ["one".to_owned(), "long".repeat(9999)] {
            let event = json!({"hook_event_name": event, "conversation_id": id, "command": "ls"});
            assert_eq!(p.cli_with_input("hook", &event.to_string()).json(), answer);
        }
    }
}

#[cfg(unix)]
const HOOK_FILES: [(&str, &str); 5] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("cursor", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("vscode", ".github/hooks/shipgate.json"),
];

/// Runs `init` with a `shipgate` in this folder, which is all of the PATH.
#[cfg(unix)]
fn init_from(p: &Project, folder: &str, words: &str) {
    let folder = p.outside.join(folder);
    if !folder.exists() {
        std::fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(crate::support::BINARY, folder.join("shipgate")).unwrap();
    }
    let done = p.shipgate().env("PATH", folder).arg("init").args(words.split(' ')).output();
    assert!(done.unwrap().status.success());
}

#[cfg(unix)]
#[test]
fn without_the_program_no_hook_fails_and_only_the_start_says_so() {
    let p = Project::new();
    for (client, file) in HOOK_FILES {
        init_from(&p, "bin", &format!("{client} --hook"));
        for (event, entries) in settings(&p, file)["hooks"].as_object().unwrap() {
            let hook = entries[0].get("hooks").map_or(&entries[0], |group| &group[0]);
            let run = |before: &str| {
                let line = format!("{before}{}", hook["command"].text());
                p.command("/bin/sh").env("PATH", "/nowhere").args(["-c", &line]).output().unwrap()
            };
            let missing = run("");
            assert!(missing.status.success() && hook.get("args").is_none(), "{hook}");
            let answer: Value = serde_json::from_slice(&missing.stdout).unwrap();
            match event.as_str() {
                "SessionStart" => assert!(answer["systemMessage"].text().contains("is off")),
                "sessionStart" => assert!(answer["additional_context"].text().contains("is off")),
                "beforeShellExecution" => assert_eq!(answer, json!({"permission": "allow"})),
                "beforeSubmitPrompt" => assert_eq!(answer, json!({"continue": true})),
                _ => assert_eq!(answer, json!({})),
            }
            assert_eq!(run("shipgate() { echo \"$1\"; }; ").stdout, b"hook\n");
        }
    }
}

#[cfg(unix)]
#[test]
fn hooks_of_an_earlier_init_are_mended_and_can_be_removed() {
    let in_group = |hook: Value| json!({"hooks": {"Stop": [{"hooks": [hook]}]}});
    let plain = json!({"type": "command", "command": "shipgate hook", "timeout": 30});
    let earlier = [
        in_group(
            json!({"type": "command", "command": "shipgate", "args": ["hook"], "timeout": 30}),
        ),
        in_group(plain.clone()),
        json!({"version": 1, "hooks": {"stop": [{"command": "/gone/shipgate hook", "loop_limit": 5}]}}),
        json!({"hooks": {"AfterAgent": [{"hooks": [{"command": "shipgate hook"}]}]}}),
        json!({"hooks": {"Stop": [plain]}}),
    ];
    for ((client, file), earlier) in HOOK_FILES.into_iter().zip(earlier) {
        let p = Project::new();
        p.write(file, earlier.to_string());
        init_from(&p, "bin", "--remove");
        assert!(!p.root.join(file).exists(), "{client}");
        init_from(&p, "bin", &format!("{client} --hook"));
        let fresh = settings(&p, file);
        p.write(file, earlier.to_string());
        init_from(&p, "bin", client);
        assert_eq!(settings(&p, file), fresh);
    }
}

#[test]
fn codex_asks_also_where_an_option_comes_first() {
    let p = Project::new();
    let theirs = "prefix_rule(pattern = [\"rm\"], decision = \"prompt\")\n";
    let earlier = r#"prefix_rule(pattern = [["shipgate"],["accept"]], decision = "prompt")"#;
    p.write(".codex/rules/shipgate.rules", format!("{earlier}\n{theirs}"));
    p.cli("init codex");
    let rules = p.read(".codex/rules/shipgate.rules");
    assert!(rules.contains(r#""--format",["text","#) && !rules.contains(earlier), "{rules}");
    let refusal = p.cli("--format none status").stderr;
    let formats = refusal.split_once("possible values: ").unwrap().1.split(']').next().unwrap();
    assert!(formats.split(", ").all(|it| rules.contains(&format!("--format={it}"))), "{formats}");
    p.cli("init codex --remove");
    assert_eq!(p.read(".codex/rules/shipgate.rules"), theirs);
}

#[cfg(unix)]
#[test]
fn a_path_that_lasts_for_one_command_is_not_relied_on() {
    for cache in ["_npx/1/node_modules/.bin", "uv/archive-v0/1/bin"] {
        let p = Project::new();
        p.write("../uv/CACHEDIR.TAG", "");
        let server = || settings(&p, ".mcp.json")["mcpServers"]["shipgate"]["command"].clone();
        init_from(&p, cache, "claude --hook");
        assert!(server().text().starts_with(p.outside.to_str().unwrap()));
        std::fs::remove_dir_all(p.outside.join(cache)).unwrap();
        assert!(p.command(server().text()).arg("--version").output().unwrap().status.success());

        init_from(&p, "bin", "claude");
        assert_eq!(server(), "shipgate");
        init_from(&p, "bin", "--remove");
        assert!(!p.root.join(".claude").exists());
    }
}

#[test]
fn what_the_person_wrote_is_neither_mended_nor_removed() {
    let server =
        r#"{"mcpServers": {"shipgate": {"command": "shipgate", "args": [], "env": {"A": "b"}}}}"#;
    let hook = r#"{"hooks": {"Stop": [{"hooks": [{"command": "nice shipgate hook"}]}]}}"#;
    let table = "[mcp_servers.shipgate]\ncommand = 'shipgate'\nenv = { A = 'b' }\n";
    for (client, file, text) in [
        ("claude", ".mcp.json", server),
        ("codex", ".codex/hooks.json", hook),
        ("codex", ".codex/config.toml", table),
    ] {
        let p = Project::new();
        p.write(file, text);
        p.cli(&format!("init {client} --hook"));
        assert!(p.cli("init --remove").stdout.contains(&format!("Left in {file}")));
        let packed = |text: &str| text.replace(char::is_whitespace, "");
        assert_eq!(packed(&p.read(file)), packed(text));
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_never_deleted() {
    let p = Project::new();
    let link = p.root.join(".mcp.json");
    std::os::unix::fs::symlink("../dotfiles/mcp.json", &link).unwrap();
    assert!(p.cli("init claude").status == 2 && link.is_symlink());
    std::fs::create_dir(p.outside.join("dotfiles")).unwrap();
    assert!(p.cli("init claude").status == 0 && link.is_symlink());
    assert!(p.read("../dotfiles/mcp.json").contains("shipgate"));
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
    for broken in [
        "{\"model\": ",
        "[]",
        "{\"permissions\": []}",
        "{\"hooks\": {\"Stop\": {}}}",
        r#"{"hooks": {}, "hooks": {}}"#,
        r#"{"permissions": {"ask": [], "ask": []}}"#,
    ] {
        p.write(".claude/settings.json", broken);
        let refused = p.cli("init claude --hook");
        assert!(refused.status == 2 && refused.stderr.contains("settings.json"), "{broken}");
        assert!(p.read(".claude/settings.json") == broken && !p.root.join(".mcp.json").exists());
    }
}

/// Each suite that `init` declares for these files, as `NAME in DIR: COMMAND for PATHS`.
fn suites_for(files: &[(&str, &str)]) -> Vec<String> {
    let p = Project::new();
    p.git("rm -rq tests");
    files.iter().for_each(|(name, text)| drop(p.write(name, text)));
    // With no program installed, the commands are the same on every machine.
    let done = p.shipgate().env("PATH", "").args(["init", "gemini"]).output().unwrap();
    assert!(done.status.success());
    let text = std::fs::read_to_string(p.root.join("shipgate.toml")).unwrap_or_default();
    let file: Value = toml_edit::de::from_str(&text).unwrap();
    let describe = |(name, suite): (&String, &Value)| {
        let dir = suite["dir"].as_str().map(|dir| format!(" in {dir}")).unwrap_or_default();
        let paths = suite["paths"]
            .as_array()
            .map(|paths| paths.iter().map(Reply::text).collect::<Vec<_>>());
        let paths = paths.map(|paths| format!(" for {}", paths.join(" "))).unwrap_or_default();
        format!("{name}{dir}: {}{paths}", suite["command"].text())
    };
    file["suites"].as_object().into_iter().flatten().map(describe).collect()
}

#[test]
fn each_runner_is_found_by_its_files() {
    let test = ("test/a.js", "require('node:test')");
    let needs = |name| format!(r#"{{"devDependencies": {{"{name}": "1"}}}}"#);
    for (files, command) in [
        (&[("tests/test_a.py", "")][..], "python3 -m pytest"),
        (&[("a_test.py", ""), (".venv/bin/pytest", "")], ".venv/bin/python -m pytest"),
        (
            &[test, ("package.json", "\u{feff}{\"scripts\": {\"test\": \"tsc && jest\"}}")],
            "npm test",
        ),
        (&[test, ("package.json", &needs("vitest"))], "npx vitest run"),
        (&[test, ("package.json", &needs("jest"))], "npx jest"),
        (&[test, ("package.json", &needs("mocha"))], "npx mocha"),
        (&[test, ("package.json", &needs("tape"))], "npx tape 'test/**/*.js'"),
        (&[test], "node --test"),
        (&[test, ("package.json", r#"{"scripts": {"test": "node all.js"}}"#)], "npm test"),
        (&[("a.test.ts", "import 'bun:test'")], "bun test"),
        (&[("test_a.py", "import unittest")], "python3 -m unittest"),
        (&[("tests/test_a.py", "import unittest")], "python3 -m unittest discover -s tests"),
        (&[("test_a.py", "import unittest\ndef test_b(): pass")], "python3 -m pytest"),
        (&[("manage.py", ""), ("a/tests.py", "import django.test")], "python3 manage.py test"),
        (
            &[
                ("a.spec.ts", ""),
                ("playwright.config.ts", ""),
                ("package.json", &needs("@playwright/test")),
            ],
            "npx playwright test",
        ),
        (&[("go.mod", ""), ("a/a_test.go", "")], "go test ./..."),
        (
            &[("Cargo.toml", "package.name = 'a'"), ("src/lib.rs", "#[test]")],
            "cargo test --no-fail-fast",
        ),
        (&[("pom.xml", ""), ("core/pom.xml", ""), ("mvnw", "")], "./mvnw test"),
        (&[("settings.gradle.kts", ""), ("app/build.gradle.kts", "")], "gradle test --continue"),
        (&[("A.sln", ""), ("A.Tests/A.Tests.csproj", "xunit")], "dotnet test"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec"),
        (&[("phpunit.xml.dist", "")], "vendor/bin/phpunit"),
        (
            &[
                ("phpunit.xml", ""),
                ("tests/Pest.php", ""),
                ("composer.json", r#"{"require-dev": {"pestphp/pest": "4"}}"#),
            ],
            "vendor/bin/pest",
        ),
        (
            &[
                ("phpunit.xml", ""),
                ("composer.json", r#"{"scripts": {"test": "phpunit --testdox"}}"#),
            ],
            "vendor/bin/phpunit --testdox",
        ),
    ] {
        assert_eq!(suites_for(files), [format!("default: {command}")]);
    }
    assert!(suites_for(&[("examples/a/go.mod", ""), ("examples/a/a_test.go", "")]).is_empty());
    assert!(suites_for(&[("tests/fixtures/shop/test_cart.py", "")]).is_empty());
}

#[test]
fn each_package_of_a_node_workspace_depends_on_those_that_it_uses() {
    let package = |name, needs: &str| {
        json!({"name": name, "scripts": {"test": "vitest"}, "devDependencies": {needs: "*"}})
            .to_string()
    };
    let (core, web, types) =
        (package("@a/core", "@a/types"), package("web", "@a/core"), package("@a/types", "web2"));
    for list in [
        ("package.json", r#"{"workspaces": ["libs/*", "./web", "!libs/old"]}"#),
        (
            "pnpm-workspace.yaml",
            "packages: # ours\r\n  - 'libs/**'\r\n  - web\r\n  - '!**/old/**'\r\n",
        ),
    ] {
        let files = [
            list,
            ("libs/core/package.json", &core),
            ("libs/core/a.test.ts", ""),
            ("libs/types/package.json", &types),
            ("libs/old/package.json", &core),
            ("libs/old/a.test.ts", ""),
            ("web/package.json", &web),
            ("web/__tests__/a.js", ""),
        ];
        let expected = [
            "core in libs/core: npm test for libs/core/ libs/types/",
            "web in web: npm test for /web/ libs/core/ libs/types/",
        ];
        assert_eq!(suites_for(&files), expected);
    }
}

#[test]
fn a_root_script_that_runs_its_members_scripts_is_their_suite() {
    let with_root = |test: &str, lock| {
        let scripts = json!({"test": test, "all": "turbo run test"});
        let root = json!({"workspaces": ["*"], "scripts": scripts}).to_string();
        suites_for(&[
            ("package.json", &root),
            (lock, ""),
            ("a/package.json", r#"{"scripts": {"test": "jest"}}"#),
            ("a/a.test.js", ""),
            ("b/package.json", r#"{"devDependencies": {"mocha": "1"}}"#),
            ("b/test/b.js", ""),
        ])
    };
    let (root, a, b) =
        ("default: npm test", "a in a: npm test for /a/", "b in b: npx mocha for /b/");
    for test in ["npm test -ws --if-present", "pnpm -r test", "eslint . && npm run all"] {
        assert_eq!(with_root(test, "package-lock.json"), [root, b], "{test}");
    }
    for test in ["turbo test --filter=b", "npm test -w b", "pnpm -r test:types"] {
        assert_eq!(with_root(test, "package-lock.json"), [root, a, b], "{test}");
    }
    assert_eq!(with_root("yarn workspaces foreach -A run test", "yarn.lock"), [a, b]);
}

#[test]
fn a_runner_at_the_root_of_a_workspace_is_one_suite() {
    let root = (
        "package.json",
        r#"{"workspaces": ["*"], "scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}"#,
    );
    assert_eq!(
        suites_for(&[root, ("a/package.json", "{}"), ("a/a.test.js", "")]),
        ["default: npm test"]
    );
}

#[test]
fn cargo_go_and_python_packages_depend_on_those_that_they_use() {
    let files = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['crates/*']\ndependencies.base = { package = 'core', path = 'crates/core' }",
        ),
        ("crates/core/Cargo.toml", "package.name = 'core'"),
        (
            "crates/cli/Cargo.toml",
            "package.name = 'cli'\n[target.'cfg(unix)'.dev-dependencies]\nbase.workspace = true",
        ),
        ("crates/cli/src/main.rs", "#[cfg(test)]"),
        ("go.work", "go 1.22\nuse (\n\t./go/api\n\t./go/db // ours\n)"),
        ("go/db/go.mod", "module example.com/db"),
        ("go/api/go.mod", "module example.com/api"),
        ("go/api/a_test.go", "import (\n\t\"example.com/db/rows\"\n)"),
        ("py/lib/pyproject.toml", "project.name = 'Loan_Lib'"),
        ("py/api/pyproject.toml", "[project]\nname = 'api'\ndependencies = ['loan-lib>=1']"),
        ("py/api/test_a.py", ""),
        ("tests/test_all.py", ""),
    ];
    let expected = [
        "default: python3 -m pytest",
        "cli in crates/cli: cargo test --no-fail-fast for crates/cli/ crates/core/",
        "go/api in go/api: go test ./... for go/api/ go/db/",
        "py/api in py/api: python3 -m pytest for py/api/ py/lib/",
    ];
    assert_eq!(suites_for(&files), expected);
}

#[test]
fn init_says_what_it_declares_and_leaves_declared_suites_alone() {
    let p = Project::new();
    p.write("shipgate.toml", "ignore = ['docs/'] # Ours.\n");
    p.write("web/package.json", r#"{"scripts": {"test": "ava"}}"#);
    p.write("web/test.js", "");
    p.write("cli/Cargo.toml", "[package");
    let said = p.cli("init claude").stdout;
    assert!(
        said.contains("Suite default: `") && said.contains("web/package.json starts no known"),
        "{said}"
    );
    assert!(said.contains("cli/Cargo.toml cannot be parsed"), "{said}");
    assert!(
        p.read("shipgate.toml").starts_with("ignore = ['docs/'] # Ours.\n\n[suites.default]\n")
    );
    assert!(!p.read(".claude/settings.json").contains("shipgate run"));

    let own = "suites.all = { command = 'make check' }";
    p.write("shipgate.toml", own);
    assert_eq!(p.cli("init claude --format json").json()["written"], json!([]));
    assert_eq!(p.read("shipgate.toml"), own);
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_leaves_no_half_file() {
    let p = Project::new();
    let mut limited = p.command("sh");
    let done = limited.args(["-c", "ulimit -f 0; exec \"$0\" init gemini", crate::support::BINARY]);
    assert!(String::from_utf8(done.output().unwrap().stderr).unwrap().contains("Make room"));
    assert_eq!(p.cli("init gemini").status, 0);
}
