//! Sessions, features, waivers, baselines and releases.

use serde_json::{Value, json};

use crate::support::{Project, Reply, junit};

/// Its id and its two criteria's.
fn feature(p: &Project) -> [Value; 3] {
    let mut made = p.call(
        "feature.implement",
        json!({"title": "Fines", "acceptanceCriteria": ["Grows", "Is capped"]}),
    );
    ["/featureId", "/acceptanceCriteria/0/acId", "/acceptanceCriteria/1/acId"]
        .map(|at| made.pointer_mut(at).unwrap().take())
}

fn tie(p: &Project, feature: &Value, ties: &[(&Value, &str)]) -> Value {
    let cases: Vec<_> =
        ties.iter().map(|(criterion, case)| json!({"acId": criterion, "caseId": case})).collect();
    p.call("feature.verify", json!({"featureId": feature, "cases": cases}))
}

#[test]
fn an_agent_that_only_follows_next_tools_ships() {
    let p = Project::new();
    let mut reply = p.call("project.initialize", json!({"name": "Fines"}));
    let (session, mut feature, mut called) = (reply["sessionId"].clone(), Value::Null, Vec::new());
    while reply["releaseId"].is_null() {
        let tool = reply["nextTools"][0].text().to_owned();
        let mut arguments = match tool.as_str() {
            "feature.implement" => json!({"title": "Fines", "acceptanceCriteria": ["Is capped"]}),
            "feature.verify" => {
                feature = reply["featureId"].clone();
                json!({"featureId": feature, "cases": [{"acId": reply["acceptanceCriteria"][0]["acId"], "caseId": "fine"}]})
            }
            "testrun.import" => {
                p.edit_code();
                let report = junit(if called.contains(&tool) { "fine" } else { "fine:fail" });
                json!({"paths": [p.write("junit.xml", report)], "featureId": feature})
            }
            _ => json!({"testRunId": "latest"}),
        };
        if tool != "testrun.get" {
            arguments["sessionId"] = session.clone();
        }
        reply = p.call(&tool, arguments);
        called.push(tool);
    }
    assert_eq!(
        called.join(" "),
        "feature.implement feature.verify testrun.import testrun.get testrun.import release.ship"
    );
    assert_eq!(p.call("pdlc.list", json!({}))["sessions"].each("state"), ["DONE"]);
}

#[test]
fn a_verdict_moves_the_session_or_says_that_it_did_not() {
    let p = Project::new();
    let session = p.call("project.initialize", json!({}))["sessionId"].take();
    let verify = |results: &str, session: &Value| {
        p.call("pdlc.verify", json!({"testRunId": p.record(results), "sessionId": session}))
    };
    for (session, state) in [(&session, json!("PLAN")), (&json!("unknown"), Value::Null)] {
        let reply = verify("due", session);
        assert_eq!(reply["session"], json!({"sessionId": session, "state": state, "moved": false}));
        assert!(reply["message"].text().contains("skipped"));
    }
    assert_eq!(p.call("testrun.create", json!({"sessionId": session}))["session"]["state"], "CODE");
    for (results, state) in
        [("due:locator", "REPAIR"), ("due:fail", "CODE"), ("", "CODE"), ("due", "SHIP")]
    {
        assert_eq!(
            verify(results, &session)["session"],
            json!({"sessionId": session, "state": state, "moved": true})
        );
    }
    p.edit_code();
    p.refuses(
        "not_shippable",
        "release.ship",
        json!({"testRunId": "latest", "sessionId": session}),
    );
    assert_eq!(p.call("pdlc.list", json!({}))["sessions"].each("state"), ["SHIP"]);
}

#[test]
fn unknown_ids_have_their_own_errors_and_create_no_store() {
    let p = Project::new();
    for (code, tool, arguments) in [
        ("session_not_found", "testrun.create", json!({"sessionId": "x"})),
        ("feature_not_found", "testrun.create", json!({"featureId": "x"})),
        ("feature_not_found", "feature.verify", json!({"featureId": "x"})),
        ("criterion_not_found", "case.waive_ac", json!({"acId": "x", "reason": "r"})),
        ("case_not_found", "case.waive_ac", json!({"caseIds": ["x*"], "reason": "r"})),
        ("case_not_found", "case.update", json!({"caseId": "x", "title": "t"})),
        ("run_not_found", "regression.freeze", json!({"testRunId": "latest"})),
        ("run_not_found", "testrun.record_results", json!({"testRunId": "x", "results": []})),
        ("bad_report", "testrun.import", json!({"paths": ["none.xml"]})),
    ] {
        p.refuses(code, tool, arguments);
    }
    assert_eq!(p.call("testrun.list", json!({}))["runs"], json!([]));
    assert!(!p.store().parent().unwrap().exists());
}

#[test]
fn a_features_run_waits_for_its_cases_and_criteria() {
    let p = Project::new();
    let [feature, grows, capped] = feature(&p);
    assert_eq!(tie(&p, &feature, &[(&grows, "grows")])["uncoveredAcIds"], json!([capped]));
    let test = |results| p.test_with(results, json!({"featureId": feature}));
    let reply = test("due");
    assert_eq!(
        (reply.standing(), &reply["snapshot"]["pending"]),
        ("not_run".to_owned(), &json!(1))
    );
    assert_eq!(test("due grows").standing(), "not_run");

    tie(&p, &feature, &[(&capped, "page[*]")]);
    p.test_with("page[firefox]", json!({"suite": "browser"}));
    assert_eq!(test("due grows").standing(), "ready");
    assert_eq!(tie(&p, &feature, &[])["criteria"].each("status"), ["passing", "passing"]);
    p.edit_code();
    assert_eq!(test("due grows").standing(), "not_run");
    p.call("case.waive_ac", json!({"acId": capped, "reason": "No browser here"}));
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn criteria_can_be_added_and_belong_to_their_feature() {
    let p = Project::new();
    let ([id, ..], [_, foreign, _]) = (feature(&p), feature(&p));
    let more = p.call(
        "feature.implement",
        json!({"featureId": id, "title": "Fines", "acceptanceCriteria": ["Grows", "Is paid"]}),
    );
    assert_eq!(more["acceptanceCriteria"].each("text"), ["Grows", "Is capped", "Is paid"]);
    p.refuses(
        "criterion_not_found",
        "feature.verify",
        json!({"featureId": id, "cases": [{"acId": foreign, "caseId": "a"}]}),
    );
}

#[test]
fn waiving_a_criterion_spares_the_cases_that_another_needs() {
    let p = Project::new();
    let [feature, grows, capped] = feature(&p);
    tie(&p, &feature, &[(&grows, "both"), (&capped, "both"), (&capped, "cap[*]")]);
    p.test("both cap[a]:fail capa");
    let waived = p.call("case.waive_ac", json!({"acId": capped, "reason": "Next month"}));
    assert_eq!(waived["waivedCaseIds"], json!(["cap[a]"]));
    let reply = p.test("both cap[a]:fail cap[b]:fail capa");
    assert_eq!((reply.standing(), &reply["snapshot"]["waived"]), ("ready".to_owned(), &json!(2)));
    assert!(reply["message"].text().contains("2 waived (2 failing)"));
    p.call("case.waive_ac", json!({"acId": capped, "revoke": true}));
    assert_eq!(p.latest().standing(), "fail");
}

#[test]
fn a_pattern_is_waived_once_and_an_id_with_a_star_is_no_pattern() {
    let p = Project::new();
    p.test("due 2*3:fail 2x3:fail");
    assert_eq!(
        p.call("case.waive_ac", json!({"caseIds": ["2*3"], "reason": "r"}))["waivedCaseIds"],
        json!(["2*3"])
    );
    p.call("case.waive_ac", json!({"caseIds": ["2*"], "reason": "r"}));
    assert_eq!(p.test("due 2*3:fail 2x3:fail 2y3:fail")["snapshot"]["failed"], 1);
}

#[test]
fn a_waiver_needs_a_reason_and_ends_when_it_expires() {
    let p = Project::new();
    p.test("due fine:fail");
    for spoilt in [
        json!({}),
        json!({"reason": " "}),
        json!({"reason": "r", "expiresAt": "2001-01-01"}),
        json!({"reason": "r", "expiresAt": "soon"}),
    ] {
        let mut arguments = spoilt;
        arguments["caseIds"] = json!(["fine"]);
        p.refuses("bad_argument", "case.waive_ac", arguments);
    }
    p.call("case.waive_ac", json!({"caseIds": ["fine"], "reason": "r", "expiresAt": "2999-01-01"}));
    assert_eq!(p.latest().standing(), "ready");
    let store = rusqlite::Connection::open(p.store()).unwrap();
    store.execute("UPDATE waivers SET expires_at = 1", []).unwrap();
    assert_eq!(p.latest().standing(), "fail");
}

#[test]
fn freezing_adds_and_replacing_needs_a_reason() {
    let p = Project::new();
    assert_eq!(p.freeze("due renew fine:fail hold:skip")["frozen"], 2);
    assert_eq!(p.freeze("fine")["frozen"], 3);
    assert_eq!(p.call("pdlc.verify", json!({"testRunId": p.record("")})).standing(), "in-progress");
    p.test("due");
    p.refuses("bad_argument", "regression.freeze", json!({"testRunId": "latest", "replace": true}));
    let replaced = p.call(
        "regression.freeze",
        json!({"testRunId": "latest", "replace": true, "reason": "Split the suite"}),
    );
    assert_eq!((&replaced["frozen"], p.latest().standing()), (&json!(1), "ready".to_owned()));
    let log = p.cli("log --format json").json();
    assert_eq!(
        (&log["entries"][0]["reason"], &log["entries"][0]["caseIds"]),
        (&json!("Split the suite"), &json!(["fine", "renew"]))
    );
}

#[test]
fn a_rename_carries_history_criteria_waiver_and_frozen_place() {
    let p = Project::new();
    let [feature, grows, _] = feature(&p);
    tie(&p, &feature, &[(&grows, "fine")]);
    p.freeze("due fine");
    p.call(
        "case.update",
        json!({"caseId": "fine", "title": "Fines grow", "steps": "Borrow\nWait a day"}),
    );
    p.call("case.waive_ac", json!({"caseIds": ["fine"], "reason": "r"}));
    p.call("case.update", json!({"caseId": "fine", "renameTo": "fee"}));

    assert_eq!(p.test("due fee:fail")["snapshot"]["waivedCaseIds"], json!(["fee"]));
    assert_eq!(tie(&p, &feature, &[])["criteria"][0]["caseIds"], json!(["fee"]));
    let case = p.call("testrun.get", json!({"testRunId": "latest", "caseId": "fee"}));
    assert_eq!(
        (case["history"].each("status"), case["results"].each("title")),
        (vec!["fail", "pass"], vec!["Fines grow"])
    );
    assert_eq!(case["results"][0]["steps"], json!(["Borrow", "Wait a day"]));
    p.call("case.waive_ac", json!({"caseIds": ["fee"], "revoke": true}));
    assert_eq!(p.frozen(), "due fee");
}

#[test]
fn retiring_hides_no_failure_and_ends_when_the_case_runs_again() {
    let p = Project::new();
    p.freeze("due fine");
    p.test("due fine:fail");
    p.refuses("bad_argument", "case.update", json!({"caseId": "fine", "retire": true}));
    p.call("case.update", json!({"caseId": "f*", "retire": true, "reason": "r"}));
    assert_eq!(p.latest().standing(), "fail");
    assert_eq!(p.test("due").standing(), "ready");
    p.test("due fine");
    assert_eq!(p.frozen(), "due fine");
}

#[test]
fn an_id_that_was_renamed_away_can_be_used_again() {
    let p = Project::new();
    let [feature, grows, capped] = feature(&p);
    tie(&p, &feature, &[(&grows, "fine")]);
    p.test("fine");
    p.cli("waive fine --reason Undecided");
    p.cli("rename fine fee");
    p.cli("freeze");
    assert_eq!(p.frozen(), "");
    let criteria = tie(&p, &feature, &[(&capped, "fine")])["criteria"].take();
    assert_eq!(json!([criteria[0]["caseIds"], criteria[1]["caseIds"]]), json!([["fee"], ["fine"]]));
    assert_eq!(p.test("fee:fail fine:fail")["snapshot"]["waivedCaseIds"], json!(["fee"]));
    p.cli("waive fee --revoke");
    assert_eq!(p.frozen(), "fee");
}

#[test]
fn a_pattern_does_not_wait_for_a_file_that_once_failed_to_import() {
    let p = Project::new();
    let [feature, grows, capped] = feature(&p);
    tie(&p, &feature, &[(&grows, "*fine*"), (&capped, "*fine*")]);
    p.test_with("test_fines:import", json!({"featureId": feature}));
    p.edit_code();
    assert_eq!(p.test_with("fine_grows", json!({"featureId": feature})).standing(), "ready");
}
