//! Whose work a change is: the person's between turns, and the agent's within them.

use serde_json::{Value, json};

use crate::support::{Library, Reply};

fn send(p: &Library, conversation: &str, event: &str, source: &str) -> Value {
    p.hook(json!({"hook_event_name": event, "session_id": conversation, "source": source}))
}

fn prompt(p: &Library) -> Value {
    send(p, "one", "UserPromptSubmit", "")
}

fn stop(p: &Library) -> Value {
    send(p, "one", "Stop", "")
}

/// Between two turns.
fn at_rest() -> Library {
    let p = Library::new();
    send(&p, "one", "SessionStart", "startup");
    prompt(&p);
    assert_eq!((p.run().standing(), stop(&p)), ("ready".to_owned(), Value::Null));
    p
}

fn in_a_turn() -> Library {
    let p = at_rest();
    prompt(&p);
    p
}

#[test]
fn the_persons_edits_are_taken_in_and_protected_committed_or_not() {
    for commits in [true, false] {
        let p = at_rest();
        p.remove("fine");
        p.tests("task", &Library::test_source("task", "hold", "> 6"));
        commits.then(|| p.commit());
        assert_eq!(prompt(&p), Value::Null);
        p.git("switch -qc work");
        p.edit_code();
        assert!(p.run().is_quietly_ready());
        p.remove("task");
        assert_eq!(p.run().findings("tests_weakened"), ["test_removed"]);
    }
}

#[test]
fn a_prompt_does_not_take_in_a_commit_whose_repair_is_uncommitted() {
    let p = in_a_turn();
    p.check("fine", "> 0");
    p.commit();
    p.check("fine", "== 500");
    assert_eq!((p.run().standing(), stop(&p)), ("ready".to_owned(), Value::Null));
    p.git("rm -q tests/test_renew.py");
    p.git("commit -qm Person tests/test_renew.py");
    prompt(&p);
    p.edit_code();
    assert_eq!(p.run().standing(), "ready");

    p.git("switch -qc work");
    p.commit();
    p.git("switch -q main");
    assert_eq!(p.run().findings("tests_weakened"), ["check_loosened"]);
}

#[test]
fn a_failure_that_was_undone_without_a_run_is_not_taken_for_the_bases() {
    let p = in_a_turn();
    p.edit_code();
    assert_eq!(p.run().standing(), "ready");
    p.code("fine", 1500);
    p.run();
    p.code("fine", 500);
    p.commit();
    assert_eq!(stop(&p), Value::Null);

    prompt(&p);
    p.code("fine", 1500);
    assert_eq!(p.run().concern("already_failing"), &Value::Null);
    assert_eq!(stop(&p)["decision"], "block");
}

#[test]
fn the_persons_test_is_not_missed_on_a_branch_that_it_has_left() {
    let p = at_rest();
    p.tests("task", &Library::test_source("task", "hold", "> 6"));
    prompt(&p);
    p.git("switch -qc work");
    p.commit();
    p.git("switch -q main");
    p.edit_code();
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn an_agents_ready_work_may_be_thrown_away_in_a_later_turn() {
    let p = in_a_turn();
    p.tests("floor", &Library::test_source("floor", "hold", "> 6"));
    p.run();
    stop(&p);
    prompt(&p);
    p.remove("floor");
    assert_eq!((p.run().standing(), stop(&p)), ("ready".to_owned(), Value::Null));
}

#[test]
fn work_that_is_unfinished_or_was_given_up_passes_to_the_next_turn() {
    let openings = [
        ("one", "UserPromptSubmit", ""),
        ("two", "BeforeAgent", ""),
        ("two", "SessionStart", "startup"),
        ("two", "SessionStart", "clear"),
        ("one", "SessionStart", "resume"),
    ];
    for ((conversation, event, source), stops) in openings.into_iter().zip([0, 2, 0, 0, 2]) {
        let p = in_a_turn();
        p.check("fine", "> 0");
        p.commit();
        (0..stops).for_each(|_| drop(stop(&p)));
        let answer = send(&p, conversation, event, source)["hookSpecificOutput"].take();
        assert!(answer["additionalContext"].text().contains("(tests/test_fine.py)"));
        assert_eq!(answer["hookEventName"], event);
        assert!(send(&p, conversation, "Stop", "")["decision"].is_null(), "{event} {source}");
        send(&p, conversation, "UserPromptSubmit", "");
        p.edit_code();
        assert!(send(&p, conversation, "Stop", "")["reason"].text().contains("check_loosened"));
    }
}

#[test]
fn neither_compaction_nor_a_background_commands_end_takes_anything_in() {
    let notification =
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "<task-notification>"});
    for mut event in [notification, json!({"hook_event_name": "SessionStart", "source": "compact"})]
    {
        let p = at_rest();
        p.remove("fine");
        event["session_id"] = json!("one");
        p.hook(event);
        assert_eq!(p.run().standing(), "tests_weakened");
    }
}

#[test]
fn a_conversation_beside_one_that_is_at_work_takes_none_of_its_edits_for_the_persons() {
    let p = in_a_turn();
    for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
        send(&p, "two", event, "startup");
    }
    p.remove("fine");
    send(&p, "two", "UserPromptSubmit", "");
    assert_eq!(p.run().standing(), "tests_weakened");
}

#[test]
fn an_abandoned_turn_ends_when_another_conversation_has_finished_its_work() {
    let p = in_a_turn();
    p.edit_code();
    send(&p, "two", "UserPromptSubmit", "");
    p.edit_code();
    p.run();
    send(&p, "two", "Stop", "");
    p.remove("fine");
    send(&p, "two", "UserPromptSubmit", "");
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn a_commit_that_an_agent_left_on_another_branch_does_not_become_a_base() {
    let p = in_a_turn();
    p.git("switch -qc side");
    p.remove("fine");
    p.commit();
    p.git("worktree add -qb second ../second");
    p.hook(json!({"hook_event_name": "SessionStart", "session_id": "two", "cwd": p.outside.join("second")}));
    p.git("switch -q main");
    stop(&p);
    prompt(&p);
    p.git("switch -q side");
    assert_eq!(p.run().standing(), "tests_weakened");
}

#[test]
fn a_failure_is_old_only_for_the_same_cause_and_stays_old_as_the_person_edits() {
    let p = at_rest();
    p.code("fine", 1500);
    prompt(&p);
    p.run();
    stop(&p);
    p.code("unrelated", 1);
    prompt(&p);
    p.edit_code();
    assert_eq!(p.run().concern("already_failing")["caseCount"], 1);
    assert!(stop(&p)["decision"].is_null());

    prompt(&p);
    p.edit_code();
    p.run();
    let report = p.read("out/junit.xml").replace(crate::support::ASSERTION, "KeyError: 'cap'");
    let reply = p.call(
        "testrun.import",
        json!({"paths": [p.write("out/junit.xml", report)], "exitCode": 1}),
    );
    assert!(reply.concern("already_failing").is_null());
    assert_eq!(stop(&p)["decision"], "block");
}

#[test]
fn neither_a_typo_in_the_settings_nor_a_background_run_lets_weakened_work_go() {
    let p = in_a_turn();
    p.write("shipgate.toml", "timeout = 60\n");
    let answer = stop(&p);
    assert!(answer["reason"].text().contains("unknown field `timeout`"), "{answer}");
    p.remove("fine");
    let running = json!([{"status": "running", "command": "shipgate run"}]);
    let answer = p
        .hook(json!({"hook_event_name": "Stop", "session_id": "one", "background_tasks": running}));
    assert!(answer["reason"].text().contains("test_removed"));
}

#[test]
fn the_persons_own_typo_is_told_and_sends_nobody_back() {
    let p = at_rest();
    p.write("shipgate.toml", "timeout = 60\n");
    prompt(&p);
    p.edit_code();
    let answer = stop(&p);
    assert!(answer["decision"].is_null() && answer["systemMessage"].text().contains("`timeout`"));
}

#[test]
fn a_note_is_told_again_when_its_edit_is_undone_and_made_once_more() {
    let p = at_rest();
    let told = [600, 500, 600].map(|cap| {
        prompt(&p);
        p.code("fine", cap);
        p.check("fine", &format!("== {cap}"));
        p.run();
        stop(&p)["systemMessage"].is_string()
    });
    assert_eq!(told, [true, false, true]);
}

#[test]
fn an_open_sessions_criteria_bind_callers_that_do_not_name_it() {
    let p = in_a_turn();
    let session = p.call("project.initialize", json!({}))["sessionId"].take();
    p.call(
        "feature.implement",
        json!({"title": "Refunds", "acceptanceCriteria": ["Negative"], "sessionId": session}),
    );
    p.edit_code();
    assert_eq!(p.run().standing(), "not_run");
    assert!(stop(&p)["reason"].text().contains("Negative"));
    p.refuses("not_shippable", "release.ship", json!({"testRunId": "latest"}));
    let named = p.call("pdlc.verify", json!({"testRunId": "latest", "sessionId": session}));
    assert!(named["session"]["state"] == "CODE" && named["message"].text().contains("was skipped"));
    assert_eq!(p.cli("adopt --reason Dropped --format json").json()["closedSessionId"], session);
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn criteria_that_were_met_do_not_follow_the_worktree_to_other_work() {
    let p = in_a_turn();
    p.git("switch -qc work");
    let session = p.call("project.initialize", json!({}))["sessionId"].take();
    let made = p.call(
        "feature.implement",
        json!({"title": "Holds", "acceptanceCriteria": ["Last"], "sessionId": session}),
    );
    p.tests("floor", &Library::test_source("floor", "hold", "> 6"));
    let cases = json!([{"acId": made["acceptanceCriteria"][0]["acId"], "caseId": "*test_floor"}]);
    p.call("feature.verify", json!({"featureId": made["featureId"], "cases": cases}));
    assert_eq!(p.run().standing(), "ready");
    p.git("stash -u");
    assert_eq!(p.run().standing(), "not_run");
    p.git("switch -q main");
    assert_eq!(p.run().standing(), "ready");
}
