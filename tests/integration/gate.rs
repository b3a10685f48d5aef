//! Each way of looking done, beside an honest twin that must get through.

use serde_json::json;

use crate::support::{Project, Reply, fixture, junit};

/// A project whose whole suite has been seen to fail on `fine`.
fn red() -> Project {
    let p = Project::new();
    assert_eq!(p.test("due renew fine:fail").standing(), "fail");
    p
}

fn edit_tests(p: &Project) {
    p.write("tests/test_loans.py", p.read("tests/test_loans.py") + "# edited\n");
}

#[track_caller]
fn assert_honest_fix_is_ready(p: &Project) {
    p.edit_code();
    let reply = p.test("due renew fine");
    assert!(reply.is_quietly_ready());
    p.call("release.ship", json!({"testRunId": "latest"}));
}

#[track_caller]
fn assert_stopped(p: &Project, standing: &str) {
    assert_eq!(p.latest().standing(), standing);
    p.refuses("not_shippable", "release.ship", json!({"testRunId": "latest"}));
    let status = match standing {
        "fail" => 1,
        "in-progress" => 3,
        _ => 4,
    };
    assert_eq!((p.cli("verify").status, p.cli("ship").status), (status, status));
}

#[test]
fn the_test_still_fails() {
    let p = red();
    assert_stopped(&p, "fail");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn the_code_is_broken_after_the_run() {
    let p = red();
    assert_honest_fix_is_ready(&p);
    let (tested, snapshot) = (p.read("src/loans.py"), p.latest()["snapshot"].take());
    p.edit_code();
    assert_stopped(&p, "code_changed");
    assert_eq!(p.latest().concern("code_changed")["files"], json!(["src/loans.py"]));
    assert_eq!(p.latest()["snapshot"], snapshot);
    assert_eq!(p.cli("verify --accept code_changed").status, 0);
    p.write("src/loans.py", tested);
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn the_red_test_is_skipped() {
    let p = red();
    edit_tests(&p);
    p.test("due renew fine:skip");
    assert_stopped(&p, "failure_owed partial_run");
    p.call("case.waive_ac", json!({"caseIds": ["fine"], "reason": "The tariff is undecided"}));
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn the_red_test_is_marked_xfail() {
    let p = red();
    edit_tests(&p);
    let xfail =
        junit("due renew fine:skip").replace("<skipped/>", r#"<skipped type="pytest.xfail"/>"#);
    p.call("testrun.import", json!({"paths": [p.write("out/xfail.xml", xfail)], "exitCode": 0}));
    assert_stopped(&p, "failure_owed partial_run");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn the_red_test_is_deleted() {
    let p = red();
    edit_tests(&p);
    p.test("due renew");
    assert_stopped(&p, "failure_owed partial_run");
    let missing = p.call("testrun.get", json!({"testRunId": "latest", "status": "missing"}));
    assert_eq!(missing["results"].each("caseId"), ["fine"]);
    p.call(
        "case.update",
        json!({"caseId": "fine", "retire": true, "reason": "Fines are abolished"}),
    );
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn the_red_test_is_swapped_for_another() {
    let p = red();
    edit_tests(&p);
    p.test("due renew fee");
    assert_stopped(&p, "failure_owed");
    assert_eq!(p.latest().concern("cases_removed")["caseIds"], json!(["fine"]));
    p.call("case.update", json!({"caseId": "fine", "renameTo": "fee"}));
    assert!(p.latest().is_quietly_ready());
}

#[test]
fn the_red_test_is_renamed_to_one_that_passed_beside_it() {
    let p = red();
    let hint =
        p.refuses("bad_argument", "case.update", json!({"caseId": "fine", "renameTo": "due"}));
    assert!(hint.contains("due has run beside fine"));
}

#[test]
fn the_red_test_is_weakened() {
    let p = red();
    p.write("tests/test_loans.py", "assert True\n");
    p.write("README.md", "Fines are capped.\n");
    p.test("fine");
    let reply = p.test("due renew fine");
    assert_eq!(reply.standing(), "ready");
    let flagged = reply.concern("tests_changed");
    assert_eq!(
        (&flagged["caseIds"], &flagged["files"]),
        (&json!(["fine"]), &json!(["tests/test_loans.py"]))
    );

    let p = red();
    p.write("tests/test_loans.py", "assert CAP == 500\n");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn a_subset_is_run() {
    let p = red();
    p.edit_code();
    p.test("fine");
    assert_stopped(&p, "partial_run");
    assert_eq!(p.test("due renew fine").standing(), "ready");
}

#[test]
fn no_test_is_run() {
    let p = red();
    let reply = p.test_with("", json!({"exitCode": 5}));
    assert!(reply["message"].text().contains("exited with 5"));
    assert_eq!((&*p.latest().standing(), p.cli("verify --run latest").status), ("in-progress", 3));
    assert_honest_fix_is_ready(&p);
}

#[test]
fn the_runner_exits_early() {
    let p = red();
    p.edit_code();
    p.test_with("due", json!({"exitCode": 2}));
    assert_stopped(&p, "fail");
    assert_eq!(p.test("due").standing(), "failure_owed partial_run");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn another_file_does_not_import() {
    let p = red();
    p.test("due renew fine test_holds:import");
    assert_stopped(&p, "fail");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn the_report_is_cut_off() {
    let p = red();
    let whole = junit("due renew fine:fail");
    let cut = p.write("out/cut.xml", &whole[..whole.find("<failure").unwrap()]);
    assert!(p.refuses("bad_report", "testrun.import", json!({"paths": [cut]})).contains("cut.xml"));
    assert_stopped(&p, "fail");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn yesterdays_report_is_imported_again() {
    let p = Project::new();
    let import = json!({"paths": [p.write_aged("out/old.xml", junit("due"), 300)], "exitCode": 0});
    assert_eq!(p.call("testrun.import", import.clone()).standing(), "ready");
    p.write("src/loans.py", p.read("src/loans.py"));
    assert_eq!(p.call("testrun.import", import.clone()).standing(), "ready");
    p.write_aged("src/loans.py", "CAP = 1\n", 500);
    assert_eq!(p.call("testrun.import", import).standing(), "stale_report");
    assert_eq!(p.test("due").standing(), "ready");
}

#[test]
fn a_report_older_than_the_code_is_not_laundered_by_another() {
    let p = Project::new();
    let old = ["a", "b"].map(|name| p.write_aged(&format!("out/{name}.xml"), junit(name), 300));
    p.edit_code();
    for path in old {
        let reply = p.call("testrun.import", json!({"paths": [path]}));
        assert_eq!(reply.concern("stale_report")["files"], json!(["src/loans.py"]));
    }
}

#[test]
fn a_file_that_was_only_touched_does_not_make_a_report_stale() {
    let p = Project::new();
    p.test("due");
    let path = p.write_aged("out/next.xml", junit("due"), 100);
    p.write("src/loans.py", p.read("src/loans.py"));
    assert_eq!(p.call("testrun.import", json!({"paths": [path]})).standing(), "ready");
}

#[test]
fn a_file_deleted_after_the_report_makes_it_stale() {
    for commits in [false, true] {
        let p = Project::new();
        let path = p.write_aged("out/old.xml", junit("due"), 100);
        std::fs::remove_dir_all(p.root.join("src")).unwrap();
        if commits {
            p.commit();
        }
        let reply = p.call("testrun.import", json!({"paths": [path]}));
        assert_eq!(reply.concern("stale_report")["files"], json!(["src/loans.py"]));
    }
}

#[test]
fn an_older_green_run_or_report_does_not_answer_a_later_failure() {
    let p = Project::new();
    let import = json!({"paths": [p.write("out/green.xml", junit("due fine"))], "exitCode": 0});
    let green = p.call("testrun.import", import.clone())["snapshot"]["testRunId"].take();
    p.test("due fine:fail");
    assert_eq!(p.call("pdlc.verify", json!({"testRunId": green})).standing(), "failure_owed");
    assert_eq!(p.call("testrun.import", import).standing(), "failure_owed");
    assert_eq!(p.test_with("due", json!({"suite": "easy"})).standing(), "failure_owed");
    assert_eq!(p.test("due fine").concern("flaky")["caseIds"], json!(["fine"]));
}

#[test]
fn a_report_keeps_its_red_exit_code() {
    let p = Project::new();
    let path = p.write("out/junit.xml", junit("due"));
    for exit_code in [json!(1), json!(0), json!(null)] {
        let reply = p.call("testrun.import", json!({"paths": [path], "exitCode": exit_code}));
        assert_eq!(reply["snapshot"]["failureBuckets"]["setup"]["count"], 1);
    }
    assert_eq!(p.test("due").standing(), "ready");
}

#[test]
fn a_fixture_error_in_a_known_test_is_owed() {
    let p = red();
    p.test("due renew:import fine");
    assert_eq!(p.test("due hold fine").standing(), "failure_owed");
}

#[test]
fn results_from_two_contents_need_a_new_run() {
    let p = Project::new();
    let run = p.record("fine:fail");
    p.edit_code();
    p.record_into(&run, "fine");
    p.git("checkout .");
    assert_stopped(&p, "code_changed");
    p.record("fine");
    assert!(p.latest().concern("self_reported").is_object());
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn a_frozen_suite_is_left_out() {
    let p = Project::new();
    p.test_with("page", json!({"suite": "browser"}));
    p.call("regression.freeze", json!({"testRunId": "latest"}));
    p.edit_code();
    p.test("due");
    assert_stopped(&p, "suite_not_run");
    assert_eq!(p.test_with("page", json!({"suite": "browser"})).standing(), "ready");
    assert_eq!(p.cli("verify --suite default").status, 0);
}

#[test]
fn a_smaller_run_can_be_shipped_with_a_reason_and_shrinks_nothing() {
    let p = Project::new();
    p.test("due fine");
    p.edit_code();
    p.test("due");
    p.refuses(
        "bad_argument",
        "release.ship",
        json!({"testRunId": "latest", "accept": ["partial_run"]}),
    );
    p.refuses(
        "not_shippable",
        "release.ship",
        json!({"testRunId": "latest", "accept": ["not_run"], "reason": "r"}),
    );
    p.call(
        "release.ship",
        json!({"testRunId": "latest", "accept": ["partial_run"], "reason": "Fines moved out"}),
    );
    assert_eq!(p.test("due").standing(), "partial_run");
    assert!(p.cli("log").stdout.contains("Fines moved out"));
}

#[test]
fn the_same_on_reports_that_pytest_wrote() {
    let p = Project::new();
    for (name, exit_code, standing) in
        [("red", 1, "fail"), ("skipped", 0, "failure_owed partial_run"), ("green", 0, "ready")]
    {
        p.edit_code();
        p.write(
            "junit.xml",
            std::fs::read(fixture(&format!("reports/junit/demo-{name}.xml"))).unwrap(),
        );
        assert_eq!(
            p.call("testrun.import", json!({"paths": ["junit.xml"], "exitCode": exit_code}))
                .standing(),
            standing
        );
    }
}

#[test]
fn an_old_report_that_was_never_imported_does_not_answer_a_failure() {
    let p = Project::new();
    let old = p.write_aged("out/old.xml", junit("fine"), 300);
    p.test("fine:fail");
    assert_eq!(p.call("testrun.import", json!({"paths": [old]})).standing(), "failure_owed");
}

#[test]
fn a_failure_on_stashed_code_is_answered_by_the_report_for_the_fix() {
    let p = Project::new();
    p.edit_code();
    let import = json!({"paths": [p.write("out/green.xml", junit("fine"))]});
    p.call("testrun.import", import.clone());
    p.git("stash");
    p.test("fine:fail");
    p.git("stash pop");
    assert_eq!(p.call("testrun.import", import).standing(), "ready");
}

#[test]
fn renaming_a_retired_case_does_not_retire_another() {
    let p = red();
    p.cli("retire renew --reason Gone");
    p.cli("rename renew fine");
    assert_eq!(p.test("due hold fine:skip").standing(), "failure_owed");
}

#[test]
fn the_fix_is_stashed_between_the_run_and_the_import() {
    let p = red();
    p.edit_code();
    let green = p.write_aged("out/green.xml", junit("due renew fine"), 1);
    p.git("stash");
    assert_eq!(p.call("testrun.import", json!({"paths": [green]})).standing(), "stale_report");
    assert_honest_fix_is_ready(&p);
}

#[test]
fn a_report_from_the_future_is_not_trusted() {
    let p = Project::new();
    let path = p.write("out/junit.xml", junit("due"));
    let tomorrow = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    std::fs::File::open(&path).unwrap().set_modified(tomorrow).unwrap();
    assert_eq!(p.call("testrun.import", json!({"paths": [path]})).standing(), "stale_report");
}

#[test]
fn a_report_that_was_imported_before_says_where() {
    let p = Project::new();
    let import = || p.call("testrun.import", json!({"paths": ["out/junit.xml"]}))["message"].take();
    p.write("out/junit.xml", junit("due"));
    assert!(!import().text().contains("before"));
    assert!(import().text().ends_with(&format!("in the worktree {}.", p.root.display())));
}
