//! `qa_plan` and `verify_plan`.

use serde_json::{Value, json};

use crate::support::{Client, Project, Reply, Wire, fixture};

fn plan(server: &Client, points: Value) -> Value {
    server.call("qa_plan", json!({"task": "Cap fines", "critical_points": points}))["plan_id"]
        .take()
}

fn verify(server: &Client, points: Value, mut arguments: Value) -> Value {
    arguments["plan_id"] = plan(server, points);
    server.call("verify_plan", arguments)
}

const REPORT: &str = r#"{"tests": [
    {"nodeid": "t.py::test_due", "outcome": "passed", "call": {"duration": 1.50, "outcome": "passed"}},
    {"nodeid": "t.py::test_fine", "outcome": "failed", "call": {"outcome": "failed"}},
    {"nodeid": "t.py::test_cut_short", "outcome": "passed", "setup": {"outcome": "passed"}}]}"#;

#[test]
fn a_plan_is_trimmed_and_given_its_defaults() {
    let p = Project::new();
    let points = json!([" Due ", {"id": 7, "description": "Fine", "verification_hint": " test_fine", "owner": "desk", "expect": ""}]);
    let made = p.call(
        "qa_plan",
        json!({"task": " Cap fines ", "critical_points": points, "kind": "Debug"}),
    );
    let expected = json!([
        {"id": "CP1", "description": "Due", "verification_hint": "Due"},
        {"id": "7", "description": "Fine", "verification_hint": "test_fine"},
    ]);
    assert_eq!(
        json!([made["task"], made["kind"], made["critical_points"]]),
        json!(["Cap fines", "debug", expected])
    );
    assert_eq!((made["plan_id"].text().len(), made.get("expires_at")), (12, Some(&Value::Null)));
    assert_eq!(made["persisted_to"], json!(p.store()));
}

#[test]
fn each_error() {
    let p = Project::new();
    for (code, points) in [
        ("no_critical_points", json!([])),
        ("no_critical_points", json!("a")),
        ("bad_critical_points", json!([" "])),
        ("bad_critical_points", json!([7])),
        ("bad_critical_points", json!(["a", {"id": "CP1", "description": "b"}])),
        ("bad_critical_points", json!([{"description": "a", "expect": "green"}])),
        ("bad_critical_points", json!([{"description": "a", "expected": "passed"}])),
        ("too_large", json!(vec!["a"; 1001])),
    ] {
        p.refuses(code, "qa_plan", json!({"task": "t", "critical_points": points}));
    }
    p.refuses("no_task", "qa_plan", json!({"task": " "}));
    p.refuses("bad_kind", "qa_plan", json!({"task": "t", "critical_points": ["a"], "kind": 3}));
    let id = plan(&p, json!(["a"]));
    p.refuses("no_plan_id", "verify_plan", json!({"evidence": 1}));
    p.refuses("plan_not_found", "verify_plan", json!({"plan_id": "0", "evidence": 1}));
    p.refuses("no_evidence", "verify_plan", json!({"plan_id": id, "auto_discover": false}));
    p.refuses("bad_evidence", "verify_plan", json!({"plan_id": id, "evidence": {"a": 1}}));
}

#[test]
fn numbers_and_key_order_are_as_the_caller_wrote_them() {
    let p = Project::new();
    let id = plan(&p, json!(["z 1.50 a 1e-07 big 123456789012345678901234567890 n none"]));
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    let evidence = r#"[{"z":1.50,"a":1e-07,"big":123456789012345678901234567890,"n":null}]"#;
    let params =
        format!(r#"{{"name":"verify_plan","arguments":{{"plan_id":{id},"evidence":{evidence}}}}}"#);
    wire.send(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#));
    assert_eq!(wire.reply()["checklist"][0]["matched_evidence"].to_string(), evidence);
}

#[test]
fn a_failed_test_satisfies_a_point_only_if_that_asks_for_a_mention() {
    let p = Project::new();
    p.write("report.json", REPORT);
    let points = json!(["test_due", "test_fine", "test_cut_short", "duration 1.50", {"description": "test_fine", "expect": "mentioned"}]);
    let lax = verify(&p, points.clone(), json!({"auto_discover": true}));
    assert_eq!((lax["status"].text(), &lax["unmet"]), ("incomplete", &json!(["CP2", "CP3"])));
    assert!(lax["checklist"][1]["reason"].text().contains("failed"));
    assert_eq!(lax["warnings"].each("id"), ["CP5"]);
    let sources = json!({"explicit_count": 0, "autodiscovered": true, "autodiscovered_count": 3, "report_path": p.root.join("report.json")});
    assert_eq!(lax["evidence_sources"], sources);
    assert_eq!(
        verify(&p, points, json!({"auto_discover": true, "strict": true}))["unmet"],
        json!(["CP2", "CP3", "CP4"])
    );
}

#[test]
fn test_rows_come_from_any_report_a_stored_run_or_the_caller() {
    let p = Project::new();
    p.test("test_no_fine_when_on_time test_fine_is_capped:fail");
    let given = json!([{"nodeid": "test_no_fine_when_on_time", "outcome": "passed"}, {"caseId": "test_fine_is_capped", "status": "error"}]);
    for mut source in [
        json!({"auto_discover": true, "report_path": fixture("reports/junit/demo-red.xml")}),
        json!({"test_run_id": "latest"}),
        json!({"evidence": given}),
    ] {
        let points = json!(["test_no_fine_when_on_time", "test_fine_is_capped", {"description": "test_fine_is_capped", "expect": "failed"}]);
        for strict in [false, true] {
            source["strict"] = json!(strict);
            assert_eq!(verify(&p, points.clone(), source.clone())["unmet"], json!(["CP2"]));
        }
    }
}

#[test]
fn the_rows_of_a_cut_off_report_are_no_evidence() {
    let p = Project::new();
    p.write("report.json", &REPORT[..REPORT.len() - 20]);
    let reply = verify(&p, json!(["test_due"]), json!({"auto_discover": true}));
    assert_eq!(
        (reply["status"].text(), reply["warnings"].each("code")),
        ("failed", vec!["report_unusable"])
    );
}

#[test]
fn the_report_is_looked_for_in_order() {
    let p = Project::new();
    let looked_at = |variables: &[(&str, &str)], path: &str| {
        let reply = verify(
            &p.server_with(variables),
            json!(["a"]),
            json!({"auto_discover": true, "report_path": path}),
        );
        reply["evidence_sources"]["report_path"].clone()
    };
    let variables = [("MK_QA_REPORT_PATH", "~/set.json"), ("QA_PROJECT_ROOT", "src")];
    assert_eq!(looked_at(&variables, "named.json"), json!(p.root.join("src/named.json")));
    assert_eq!(looked_at(&variables, ""), json!(p.outside.join("set.json")));
    assert_eq!(looked_at(&variables[1..], ""), json!(p.root.join("src/report.json")));
}

#[test]
fn a_plan_is_found_in_memory_in_the_store_or_in_a_file() {
    let p = Project::new();
    let source = |server: &Client, id: &Value| {
        server.call("verify_plan", json!({"plan_id": id, "evidence": []}))["plan_source"].take()
    };
    let (id, later) = (plan(&p, json!(["a"])), p.server_with(&[]));
    assert_eq!(
        [source(&p, &id), source(&later, &id), source(&later, &id)],
        ["memory", "disk", "memory"]
    );

    let filed =
        json!({"task": "t", "critical_points": [{"id": "A", "description": "a"}]}).to_string();
    p.write("test-results/plans/abc.json", &filed);
    p.write("test-results/outside.json", &filed);
    assert_eq!(source(&p, &json!("abc")), "disk");
    p.refuses("plan_not_found", "verify_plan", json!({"plan_id": "../outside", "evidence": []}));
}
