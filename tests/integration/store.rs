//! The store under crashes, rivals, damage and upgrades.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::support::{Library, Project, Reply, Wire, fixture, junit, numbered};

#[test]
fn a_kill_loses_nothing_acknowledged_and_leaves_no_half_run() {
    let p = Project::new();
    let import = json!({"paths": [p.write("out/junit.xml", junit(&(numbered(500, ":fail") + &numbered(500, "b"))))]});
    let mut acknowledged = Vec::new();
    for delay in 0..12 {
        let (mut wire, _) = Wire::greet(p.shipgate(), "test");
        (0..3).for_each(|id| wire.start_call(id, "testrun.import", import.clone()));
        acknowledged.push(wire.reply()["snapshot"]["testRunId"].take());
        thread::sleep(Duration::from_millis(delay * 7));
        wire.server.kill().unwrap();
        wire.server.wait().unwrap();
    }
    let runs = p.call("testrun.list", json!({}))["runs"].take();
    assert!(acknowledged.iter().all(|id| runs.each("testRunId").contains(&id.text())));
    for id in runs.each("testRunId") {
        let snapshot = p.call("pdlc.verify", json!({"testRunId": id}))["snapshot"].take();
        assert_eq!(
            json!([snapshot["passed"], snapshot["failureBuckets"]["assertion"]["count"]]),
            json!([500, 500])
        );
    }
}

#[test]
fn eight_processes_create_and_write_one_store() {
    let p = Project::new();
    let import = json!({"paths": [p.write("out/junit.xml", junit("due fine"))]});
    let mut servers: Vec<_> = (0..8).map(|_| Wire::greet(p.shipgate(), "test").0).collect();
    for id in 0..5 {
        servers.iter_mut().for_each(|wire| wire.start_call(id, "testrun.import", import.clone()));
    }
    for wire in &mut servers {
        (0..5).for_each(|_| assert_eq!(wire.reply()["snapshot"]["passed"], 2));
    }
    assert_eq!(p.call("testrun.list", json!({}))["runs"].each("suite").len(), 40);
}

#[track_caller]
fn assert_refused_untouched(p: &Project, cause: &str) {
    let before = fs::read(p.store()).unwrap();
    for tool in ["testrun.create", "testrun.list"] {
        let hint = p.refuses("store_error", tool, json!({}));
        assert!(hint.contains(cause) && hint.contains("store.db"), "{hint}");
    }
    assert!(fs::read(p.store()).unwrap() == before);
}

#[test]
fn a_newer_foreign_or_damaged_store_is_left_as_it_was() {
    let p = Project::new();
    p.test("due");
    let whole = fs::read(p.store()).unwrap();
    let alter = |sql| rusqlite::Connection::open(p.store()).unwrap().execute_batch(sql).unwrap();
    alter("PRAGMA user_version = 999");
    assert_refused_untouched(&p, "newer Shipgate");
    alter("PRAGMA user_version = 0; PRAGMA application_id = 0");
    assert_refused_untouched(&p, "another program");
    for damaged in [&whole[..whole.len() / 2], &[7; 9000]] {
        fs::write(p.store(), damaged).unwrap();
        assert_refused_untouched(&p, "damaged");
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let p = Project::new();
    let hint = p.server_with(&[("SHIPGATE_DB", "src/loans.py/store.db")]).refuses(
        "store_error",
        "testrun.create",
        json!({}),
    );
    assert!(hint.contains("loans.py") && hint.contains("writable"), "{hint}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_changes_nothing() {
    let p = Project::new();
    p.test("due");
    let before = fs::read(p.store()).unwrap();
    let mut limited = p.command("sh");
    limited.args(["-c", "ulimit -f 600 && exec \"$0\"", crate::support::BINARY]);
    let server = crate::support::Client::start(limited);
    let large = p.write("out/large.xml", junit(&numbered(30_000, "")));
    assert!(
        server.refuses("store_error", "testrun.import", json!({"paths": [large]})).contains("room")
    );
    assert!(fs::read(p.store()).unwrap() == before);
    assert_eq!(server.call("pdlc.verify", json!({"testRunId": "latest"})).standing(), "ready");
}

#[test]
fn a_passing_result_takes_under_thirty_bytes() {
    let p = Project::new();
    let size = || fs::metadata(p.store()).unwrap().len();
    p.test(&numbered(5000, ""));
    let before = size();
    p.edit_code();
    p.test(&numbered(5000, ""));
    assert!(size() - before < 30 * 5000);
}

#[test]
fn pruning_keeps_what_is_needed() {
    let p = Project::new();
    let run = |results| {
        p.edit_code();
        p.test(results)["snapshot"]["testRunId"].text().to_owned()
    };
    run("due fine");
    let frozen = run("due");
    p.call("regression.freeze", json!({"testRunId": frozen}));
    let released = run("due fine");
    p.call("release.ship", json!({"testRunId": released}));
    let owed = run("due fine:fail");
    run("due hold");
    let reference = run("due hold");
    run("due");
    let newest = run("due");
    let before = p.latest();

    assert_eq!(p.cli("prune --keep 1 --dry-run").stdout, "Would free 3 runs, leaving 5.\n");
    assert_eq!(p.cli("prune").stdout, "Freed 0 runs, leaving 8.\n");
    assert_eq!(p.cli("prune --keep 1").stdout, "Freed 3 runs, leaving 5.\n");
    assert_eq!(
        p.call("testrun.list", json!({}))["runs"].each("testRunId"),
        [newest, reference, owed, released.clone(), frozen]
    );
    assert_eq!(p.latest(), before);
    assert_eq!(
        p.call("pdlc.verify", json!({"testRunId": released})).concern("code_changed")["files"],
        json!(["src/loans.py"])
    );
}

#[test]
fn a_store_and_a_baseline_in_format_1_open_whole() {
    let p = Project::new();
    p.edit_code();
    p.write(".git/shipgate/store.db", fs::read(fixture("stores/format-1.db")).unwrap());
    let reply = p.latest();
    let snapshot = &reply["snapshot"];
    assert_eq!(
        snapshot["frozenRegressions"],
        json!([{"caseId": "fee", "reason": "failed"}, {"caseId": "hold", "reason": "skipped"}])
    );
    assert_eq!(
        (&snapshot["waivedCaseIds"], snapshot["topFailures"].each("bucket")),
        (&json!(["mail", "sms"]), vec!["assertion"])
    );
    assert_eq!(
        reply["readiness"]["concerns"].each("code"),
        ["failure_owed", "partial_run", "not_run", "waived_failures"]
    );

    let case = p.call("testrun.get", json!({"testRunId": "latest", "caseId": "fee"}));
    assert_eq!(
        (case["results"].each("title"), case["history"].each("status")),
        (vec!["Fines grow"], vec!["fail", "pass"])
    );
    assert_eq!(case["results"].each("message"), [crate::support::ASSERTION]);
    assert_eq!(
        p.call("testrun.get", json!({"testRunId": "latest", "status": "pass"}))["results"][0]["durationMs"],
        250
    );
    assert_eq!(p.call("pdlc.list", json!({}))["sessions"].each("state"), ["DONE"]);
    assert_eq!(
        p.cli("log --format json").json()["entries"].each("kind"),
        ["waive", "waive", "retire", "rename", "ship", "freeze"]
    );
    let plan = p.call("verify_plan", json!({"plan_id": "07a8c358387d", "test_run_id": "latest"}));
    assert_eq!(json!([plan["status"], plan["kind"]]), json!(["passed", "run"]));
    let stop =
        p.cli_with_input("hook", r#"{"hook_event_name": "Stop", "session_id": "talk"}"#).json();
    assert!(
        stop["decision"].is_null() && stop["systemMessage"].text().contains("The gateway is down")
    );

    p.write("out/format-1.baseline", fs::read(fixture("stores/format-1.baseline")).unwrap());
    p.write("out/next.xml", junit("due fee sms:fail mail:fail"));
    let graded = p.cli("grade out/next.xml --baseline out/format-1.baseline --format json").json();
    assert_eq!(
        (graded["snapshot"]["frozenRegressions"].each("caseId"), &graded["snapshot"]["waived"]),
        (vec!["hold"], &json!(2))
    );
    assert_eq!(p.test("due fee hold").concern("flaky")["caseIds"], json!(["fee"]));
}

#[test]
fn a_run_that_was_ready_in_format_1_is_ready_still_and_its_prose_no_longer_counts() {
    let p = Library::new();
    p.write("README.md", "A library.\n");
    p.write(".git/shipgate/store.db", fs::read(fixture("stores/format-1-ready.db")).unwrap());
    assert_eq!(p.latest().standing(), "ready");
    p.write("README.md", "A lending library.\n");
    assert_eq!(p.latest().standing(), "ready");
    p.edit_code();
    assert_eq!(p.run_only("due fine hold").concern("partial_run")["caseCount"], 1);
}

/// Uncommitted, as in the newest format's fixture.
fn edit_as_in_the_fixture(p: &Library) {
    p.skip("hold");
    p.remove("renew");
    p.code("due", 14);
    p.check("year", "== 365");
}

/// Puts something in every table. A new format's fixture is written by running this test alone.
#[test]
#[ignore = "writes fixtures/stores/new.db and new.baseline"]
fn write_a_fixture_store() {
    let p = Library::new();
    let hook = |event| {
        p.cli_with_input(
            "hook",
            &json!({"hook_event_name": event, "session_id": "talk"}).to_string(),
        )
    };
    hook("SessionStart");
    let session = p.call("project.initialize", json!({"name": "Fines"}))["sessionId"].take();
    let made = p.call(
        "feature.implement",
        json!({"title": "Fines", "acceptanceCriteria": ["Capped"], "sessionId": session}),
    );
    p.run();
    let ties = json!([{"acId": made["acceptanceCriteria"][0]["acId"], "caseId": "test_fine", "title": "Fines stop"}]);
    p.call("feature.verify", json!({"featureId": made["featureId"], "cases": ties}));
    p.call("qa_plan", json!({"task": "Cap fines", "critical_points": ["test_fine"]}));
    p.cli("freeze");
    p.cli("ship --version 1.0");
    edit_as_in_the_fixture(&p);
    p.cli("waive '*test_due' --reason 'The period is undecided' --expires 2999-01-01");
    p.cli("retire '*test_renew' --reason 'No longer offered'");
    let skip = p.call("change.audit", json!({}))["findings"][0]["id"].take();
    p.cli(&format!("accept {} --reason 'Holds are paused'", skip.text()));
    p.run_with("", json!({"sessionId": session}));
    hook("Stop");
    fs::write(fixture("stores/new.baseline"), p.cli("baseline export").stdout).unwrap();
    fs::copy(p.store(), fixture("stores/new.db")).unwrap();
}

#[test]
fn a_store_and_a_baseline_in_format_2_open_whole() {
    assert_opens_whole("stores/format-2.db");
}

#[test]
fn a_store_in_format_3_opens_whole() {
    assert_opens_whole("stores/format-3.db");
}

fn assert_opens_whole(store: &str) {
    let p = Library::new();
    edit_as_in_the_fixture(&p);
    let exported = fixture("stores/format-2.baseline");
    assert_eq!(p.cli("audit --format json").json()["findingCount"], 2);
    assert_eq!(
        p.cli(&format!("audit --baseline '{exported}' --format json")).json()["findingCount"],
        0
    );

    p.write(".git/shipgate/store.db", fs::read(fixture(store)).unwrap());
    let reply = p.latest();
    assert_eq!(reply["readiness"]["concerns"].each("code"), ["failure_owed", "waived_failures"]);
    assert_eq!(reply.concern("failure_owed")["caseIds"], json!(["tests.test_year::test_year"]));
    assert_eq!(p.cli("baseline export").stdout, fs::read_to_string(exported).unwrap());
    assert_eq!(
        p.cli("log --format json").json()["entries"].each("kind"),
        ["accept", "retire", "waive", "ship", "freeze"]
    );
    let stop =
        p.cli_with_input("hook", r#"{"hook_event_name": "Stop", "session_id": "talk"}"#).json();
    assert!(
        stop["decision"].is_null() && stop["systemMessage"].text().contains("Holds are paused")
    );

    p.remove("year");
    assert!(p.run().standing().contains("failure_owed"));
    p.check("year", "== 365");
    p.code("year", 365);
    assert_eq!(p.run().standing(), "ready");
}
