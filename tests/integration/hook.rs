//! The stop hook, for Claude Code and for Cursor.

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
    assert_eq!(claude(&p, "SessionStart"), Value::Null);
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
    assert!(
        claude(&p, "Stop")["reason"]
            .text()
            .contains("code_changed (src/loans.py, src/unfinished.py)")
    );
    p.test("due fine:fail");
    let sent_back = claude(&p, "Stop");
    assert!(
        sent_back["decision"] == "block" && sent_back["reason"].text().contains("Start with fine")
    );
    let stuck = claude(&p, "Stop");
    assert!(stuck["decision"].is_null() && stuck["systemMessage"].text().contains("not ready"));
    p.edit_code();
    p.test("due fine");
    assert_eq!(claude(&p, "Stop"), Value::Null);
}

#[test]
fn the_person_is_told_of_a_waiver_or_of_changed_tests() {
    let p = started();
    p.cli("waive fine --reason 'Too hard'");
    let told = claude(&p, "Stop");
    assert!(
        told["systemMessage"].text().contains("waived_failures (fine)")
            && told["systemMessage"].text().contains("Too hard")
    );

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
fn cursor_gets_a_follow_up_unless_the_person_stopped_it() {
    let (p, elsewhere) = (Project::new(), Project::without_git());
    let cursor = |event: &str, status: &str| {
        let event = json!({"hook_event_name": event, "conversation_id": "c", "workspace_roots": [p.root], "status": status});
        send(&elsewhere, &format!("\u{feff}{event}"))
    };
    cursor("sessionStart", "");
    p.edit_code();
    assert_eq!(cursor("stop", "aborted"), json!({}));
    assert!(cursor("stop", "completed")["followup_message"].text().contains("testrun_import"));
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
