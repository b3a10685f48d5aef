//! The stop hook, in each client's dialect.

use serde_json::{Value, json};

use crate::support::{Project, Reply};

/// Null where the hook prints nothing.
fn send(p: &Project, event: &str) -> Value {
    let printed = p.cli_with_input("hook", event);
    assert_eq!(printed.status, 0);
    if printed.stdout.is_empty() { Value::Null } else { printed.json() }
}

fn claude(p: &Project, event: &str) -> Value {
    send(
        p,
        &json!({"hook_event_name": event, "session_id": "one", "cwd": p.root.join("src")})
            .to_string(),
    )
}

fn started() -> Project {
    let p = Project::new();
    p.test("due fine:fail");
    p.write("src/unfinished.py", "");
    let briefing = claude(&p, "SessionStart")["hookSpecificOutput"]["additionalContext"].take();
    assert!(briefing.text().contains(" run` in the shell") && briefing.text().ends_with(": fine."));
    p
}

#[test]
fn a_conversation_that_changed_nothing_is_let_go_in_silence() {
    assert_eq!(claude(&started(), "Stop"), Value::Null);
}

#[test]
fn an_agent_is_sent_back_once_for_each_state_and_let_go_when_ready() {
    let p = started();
    p.edit_code();
    claude(&p, "SessionStart");
    assert!(claude(&p, "Stop")["reason"].text().contains("changed (src/loans.py)"));
    p.test("due:fail fine:fail");
    let sent_back = claude(&p, "Stop");
    assert!(
        sent_back["decision"] == "block" && sent_back["reason"].text().contains("Start with due")
    );
    let stuck = claude(&p, "Stop");
    assert!(stuck["decision"].is_null() && stuck["systemMessage"].text().contains("not ready"));
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.edit_code();
    p.test("due fine");
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn the_person_is_told_of_a_waiver_or_of_changed_tests() {
    let p = started();
    p.cli("waive fine --reason 'Too hard'");
    let told = claude(&p, "Stop")["systemMessage"].take();
    assert!(told.text().contains("fine") && told.text().contains("Too hard"), "{told}");
    assert_eq!(claude(&p, "Stop"), Value::Null);

    let p = started();
    p.test("due fine:fail");
    p.write("tests/test_loans.py", "");
    p.test("due fine");
    assert!(claude(&p, "Stop")["systemMessage"].text().contains("tests_changed"));
}

#[test]
fn with_no_noted_start_it_compares_with_head() {
    let p = Project::new();
    p.write("debug.log", "");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    assert!(!p.store().exists());
    p.edit_code();
    assert!(claude(&p, "Stop")["reason"].text().contains("no test run covers it"));
}

#[test]
fn committing_does_not_hide_a_change() {
    let p = started();
    p.commit();
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.edit_code();
    p.commit();
    assert_eq!(claude(&p, "Stop")["decision"], "block");
}

#[test]
fn a_commit_that_passed_only_with_an_uncommitted_fix_is_untested() {
    let p = started();
    p.edit_code();
    p.commit();
    p.edit_code();
    p.test("due fine");
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.git("checkout -q src/loans.py");
    assert_eq!(claude(&p, "Stop")["decision"], "block");
}

#[test]
fn cursor_gets_a_follow_up_unless_the_person_stopped_it() {
    let (p, other, elsewhere) = (Project::new(), Project::new(), Project::without_git());
    let cursor = |event: &str, status: &str| {
        let event = json!({"hook_event_name": event, "conversation_id": "c", "workspace_roots": ["${workspaceFolder}", other.root, p.root], "status": status});
        send(&elsewhere, &format!("\u{feff}{event}"))
    };
    cursor("sessionStart", "");
    p.edit_code();
    assert_eq!(cursor("stop", "aborted"), json!({}));
    assert!(cursor("stop", "completed")["followup_message"].text().contains(" run` in the shell"));
    assert_eq!(cursor("stop", "completed"), json!({}));
}

#[test]
fn its_own_errors_never_block() {
    let p = started();
    p.edit_code();
    p.write(".git/shipgate/store.db", "damaged ".repeat(100));
    assert!(claude(&p, "Stop")["systemMessage"].text().contains("damaged"));
    assert!(send(&p, "not an event")["decision"].is_null());
    assert_eq!(p.cli("hook --no-such-flag").status, 0);

    let p = Project::without_git();
    assert_eq!([claude(&p, "SessionStart"), claude(&p, "Stop")], [Value::Null, Value::Null]);
}

#[test]
fn a_resumed_conversation_answers_for_its_own_changes_and_not_the_persons() {
    let p = started();
    let resume = || {
        send(&p, r#"{"hook_event_name": "SessionStart", "session_id": "one", "source": "resume"}"#)
    };
    claude(&p, "Stop");
    p.edit_code();
    resume();
    assert_eq!(claude(&p, "Stop"), Value::Null);

    p.edit_code();
    assert_eq!(claude(&p, "Stop")["decision"], "block");
    resume();
    assert!(claude(&p, "Stop")["systemMessage"].text().contains("not ready"));
}

fn stop_with(p: &Project, mut fields: Value) -> Value {
    fields["session_id"] = json!("one");
    if fields["hook_event_name"].is_null() {
        fields["hook_event_name"] = json!("Stop");
    }
    send(p, &fields.to_string())
}

#[test]
fn prose_and_a_switch_need_no_run() {
    let p = Project::new();
    p.git("checkout -qb older");
    p.edit_code();
    p.commit();
    p.git("checkout -q main");
    claude(&p, "SessionStart");
    p.git("checkout -q older");
    p.write("README.md", "A library.");
    p.commit();
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn the_content_is_judged_and_not_the_latest_run() {
    let p = started();
    p.edit_code();
    p.freeze("due fine");
    assert_eq!(p.test("due")["snapshot"]["verdict"], "fail");
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn an_old_failure_is_told_once_and_does_not_block() {
    let p = Project::new();
    claude(&p, "SessionStart");
    p.test("due fine:fail");
    p.edit_code();
    p.test("due fine:fail");
    let told = claude(&p, "Stop");
    assert!(told["decision"].is_null() && told["systemMessage"].text().contains("fine: fails"));
    assert_eq!(claude(&p, "Stop"), Value::Null);
    p.edit_code();
    p.test("due:fail fine:fail");
    assert!(claude(&p, "Stop")["reason"].text().contains("due"));
}

#[test]
fn a_weakened_test_is_sent_back_and_a_note_outlasts_its_commit() {
    let p = Project::new();
    let check =
        |line: &str| p.write("tests/test_loans.py", format!("def test_due():\n    {line}\n"));
    check("assert due(1) == 14");
    p.commit();
    claude(&p, "SessionStart");
    check("pass");
    assert!(claude(&p, "Stop")["reason"].text().contains("tests_weakened"));

    check("assert due(1) == 21");
    p.commit();
    p.test("test_due");
    p.edit_code();
    p.test("test_due");
    let told = claude(&p, "Stop");
    assert!(told["systemMessage"].text().contains("tests/test_loans.py:2 test_due"), "{told}");
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn typed_in_results_and_a_failing_git_are_told_once() {
    let p = started();
    p.record("looks");
    assert!(claude(&p, "Stop")["systemMessage"].text().contains("looks: typed in"));
    p.write(".git/index", "damaged");
    assert!(claude(&p, "Stop")["systemMessage"].text().contains("git fails"));
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn the_project_is_found_from_a_nested_repository_and_from_another_worktree() {
    let p = started();
    p.git("init -q out/vendor");
    p.git("worktree add -qb second ../second");
    let from = |cwd: &str| stop_with(&p, json!({"cwd": p.root.join(cwd)}));
    assert_eq!(from("../second"), Value::Null);
    p.write("../second/src/loans.py", "CAP = 1");
    p.git("-C ../second commit -qam Work");
    assert_eq!(from("."), Value::Null);
    assert_eq!(from("../second")["decision"], "block");
    p.edit_code();
    assert_eq!(from("out/vendor")["decision"], "block");
}

#[test]
fn background_tests_keep_the_reminder() {
    let p = started();
    p.edit_code();
    let beside = |command: &str| {
        stop_with(&p, json!({"background_tasks": [{"status": "running", "command": command}]}))
    };
    assert_eq!(beside("shipgate run"), Value::Null);
    assert_eq!(beside("cd src && python3 -m pytest -q | tail"), Value::Null);
    assert_eq!(beside("npx jest --watch")["decision"], "block");
}

#[test]
fn a_file_that_keeps_changing_cannot_trap_the_agent() {
    let p = started();
    let blocks = [(); 5].map(|()| {
        p.edit_code();
        claude(&p, "Stop")["decision"] == "block"
    });
    assert_eq!(blocks, [true, true, true, false, true]);
}

#[test]
fn only_vs_code_gets_the_nested_block() {
    let p = started();
    for (event, nested) in [
        (json!({"turn_id": "1"}), Value::Null),
        (
            json!({"hook_event_name": "AfterAgent", "timestamp": "2030-01-01T00:00:00Z"}),
            Value::Null,
        ),
        (json!({"timestamp": "2030-01-01T00:00:00Z"}), json!("block")),
    ] {
        p.edit_code();
        let answer = stop_with(&p, event);
        assert_eq!(answer["decision"], "block");
        assert_eq!(answer["hookSpecificOutput"]["decision"], nested);
    }
}

#[test]
fn a_decision_in_the_shell_asks_the_person_in_each_clients_form() {
    let p = Project::new();
    let answers = |command: &str| {
        let in_tool = |event| json!({"hook_event_name": event, "timestamp": "now", "tool_input": {"command": command}});
        let cursor = json!({"hook_event_name": "beforeShellExecution", "command": command});
        let [gemini, vscode, cursor] = [in_tool("BeforeTool"), in_tool("PreToolUse"), cursor]
            .map(|event| send(&p, &event.to_string()));
        json!([
            gemini["decision"],
            vscode["hookSpecificOutput"]["permissionDecision"],
            cursor["permission"]
        ])
    };
    for command in
        ["shipgate freeze", "cd src && bin/shipgate --format json accept $ID --reason Fine"]
    {
        assert_eq!(answers(command), json!(["ask", "ask", "ask"]), "{command}");
    }
    for command in
        ["shipgate run -- pytest -k accept", "shipgate verify --accept flaky", "pip freeze"]
    {
        assert_eq!(answers(command), json!([null, null, "allow"]), "{command}");
    }
}

/// The answer to a stop while git never gives the old text of a test.
#[cfg(unix)]
fn stop_while_git_hangs(p: &Project, mut event: Value) -> Value {
    use std::os::unix::fs::PermissionsExt;

    let script = r#"#!/bin/sh
case "$*" in *cat-file*) while read -r _; do :; done; exit ;; esac
PATH=${PATH#*:} exec git "$@"
"#;
    let git = p.write("../bin/git", script);
    std::fs::set_permissions(git, PermissionsExt::from_mode(0o755)).unwrap();
    event["session_id"] = json!("one");
    let mut hook = p.shipgate();
    hook.env("PATH", format!("{}/bin:{}", p.outside.display(), std::env::var("PATH").unwrap()));
    let input = std::fs::File::open(p.write("../event.json", event.to_string())).unwrap();
    serde_json::from_slice(&hook.arg("hook").stdin(input).output().unwrap().stdout).unwrap()
}

#[cfg(unix)]
#[test]
fn a_stop_that_runs_out_of_time_says_so_and_forgives_nothing() {
    for earlier_events in [&["UserPromptSubmit"][..], &["UserPromptSubmit", "Stop"], &[]] {
        let p = Project::new();
        let hook = json!({"type": "command", "command": "shipgate hook", "timeout": 4});
        p.write(".claude/settings.json", json!({"hooks": {"Stop": [hook]}}).to_string());
        p.write("tests/test_loans.py", "def test_due():\n    assert due(1) == 14\n");
        p.commit();
        earlier_events.iter().for_each(|event| drop(claude(&p, event)));
        p.write("tests/test_loans.py", "def test_due():\n    pass\n");

        let told = stop_while_git_hangs(&p, json!({"hook_event_name": "Stop"}));
        assert!(told["systemMessage"].text().contains("ran out of time (3s)"), "{told}");
        claude(&p, "UserPromptSubmit");
        p.edit_code();
        assert!(claude(&p, "Stop")["reason"].text().contains("tests_weakened"));
    }
}

#[cfg(unix)]
#[test]
fn in_cursor_the_agent_passes_on_once_that_time_ran_out() {
    let p = Project::new();
    let hook = json!({"command": "shipgate hook", "timeout": 1});
    p.write(".cursor/hooks.json", json!({"hooks": {"stop": [hook]}}).to_string());
    p.write("tests/test_loans.py", "");
    let stop = || stop_while_git_hangs(&p, json!({"hook_event_name": "stop"}));
    assert!(stop()["followup_message"].text().contains("ran out of time"));
    assert_eq!(stop(), json!({}));
}

#[cfg(unix)]
#[test]
fn of_the_two_hooks_that_cursor_runs_only_its_own_answers() {
    let p = Project::new();
    p.cli("init claude --hook");
    let run = |file: &str, pointer: &str| {
        p.edit_code();
        let settings: Value = serde_json::from_str(&p.read(file)).unwrap();
        let event = json!({"hook_event_name": "stop", "workspace_roots": [p.root]});
        let input = std::fs::File::open(p.write("../event.json", event.to_string())).unwrap();
        let line = settings.pointer(pointer).unwrap().text();
        let printed = p.command("sh").args(["-c", line]).stdin(input).output().unwrap().stdout;
        String::from_utf8(printed).unwrap().contains("followup_message")
    };
    let claudes = || run(".claude/settings.json", "/hooks/Stop/0/hooks/0/command");
    assert!(claudes());
    p.cli("init cursor --hook");
    assert!(!claudes() && run(".cursor/hooks.json", "/hooks/stop/0/command"));
}
