//! Whole replies, so that a change to their wording or their shape is seen in review.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Project, Wire};

/// Masks what differs from run to run.
pub fn steady(snapshots: impl FnOnce()) {
    let filters = vec![
        (r"run_[0-9a-f]{12}", "[run]"),
        (r"\b[0-9a-f]{40}\b", "[commit]"),
        (r"(at|base|since) [0-9a-f]{7}\b", "$1 [commit]"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "[time]"),
        (r"`[^`]*shipgate[^` ]* run` in", "`shipgate run` in"),
        (r"(?s)<style>.*</style>", "[style]"),
    ];
    insta::with_settings!({filters => filters, prepend_module_to_snapshot => false, omit_expression => true}, {
        snapshots();
    });
}

fn pretty(value: &Value) -> String {
    serde_json::to_string_pretty(value).unwrap()
}

fn assert_verdict(name: &str, p: &Project) {
    steady(|| {
        assert_snapshot!(format!("{name}_json"), pretty(&p.cli("verify --format json").json()));
        for format in ["text", "markdown", "html"] {
            let printed = p.cli(&format!("verify --format {format}"));
            assert_snapshot!(format!("{name}_{format}"), printed.stdout);
        }
    });
}

#[test]
fn a_red_verdict() {
    let p = Project::new();
    p.freeze("due fine renew sms");
    p.cli("waive sms --reason 'The gateway is down'");
    p.edit_code();
    p.test("due fine:fail search:locator sms:fail later:skip");
    assert_verdict("red", &p);
}

#[test]
fn a_blocked_verdict() {
    let p = Project::new();
    p.test("due fine:fail renew");
    p.edit_code();
    p.test("due fine:skip");
    p.write("src/notices.py", "");
    assert_verdict("blocked", &p);
}

#[test]
fn a_ready_verdict() {
    let p = Project::new();
    p.test("due fine:fail");
    p.test("due fine");
    assert_verdict("ready", &p);
}

#[test]
fn the_tool_list() {
    let (mut wire, greeting) = Wire::greet(Project::without_git().shipgate(), "any");
    steady(|| {
        assert_snapshot!(
            "instructions",
            greeting["instructions"].as_str().unwrap().replace(crate::support::BINARY, "shipgate")
        );
        assert_snapshot!("tools", pretty(&wire.ask("tools/list", json!({}))));
    });
}

#[test]
fn the_hooks_messages() {
    let p = Project::new();
    let mut told = Vec::new();
    let mut send = |situation: &str, event: &str| {
        let event = json!({"hook_event_name": event, "session_id": "one", "cwd": p.root});
        let printed = p.cli_with_input("hook", &event.to_string()).stdout;
        let answer = serde_json::from_str(&printed).map_or("(nothing)".to_owned(), |v| pretty(&v));
        told.push(format!("# {situation}\n{answer}\n"));
    };
    send("at the start", "SessionStart");
    p.edit_code();
    send("with untested work", "Stop");
    send("again", "Stop");
    p.test("due fine:fail sms:fail");
    send("on a red run", "Stop");
    send("again", "Stop");
    p.edit_code();
    p.test("due fine:skip sms:fail");
    p.cli("waive sms --reason 'The gateway is down'");
    send("on a pass that is not ready", "Stop");
    p.test("due fine sms:fail");
    send("on a ready pass with a waiver", "Stop");
    steady(|| assert_snapshot!("hook", told.join("\n")));
}
