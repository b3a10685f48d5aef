//! Readiness where the tests' source can be read: what the change did, and what is not its doing.

use serde_json::{Value, json};

use crate::support::{Library, Project, Reply};

const FINE: &str = "tests.test_fine::test_fine";

/// After a ready run on main.
fn ready() -> Library {
    let p = Library::new();
    assert_eq!(p.run().standing(), "ready");
    p
}

#[track_caller]
fn assert_weakened(reply: &Value, kind: &str) {
    assert_ne!(reply.standing(), "ready");
    assert_eq!(reply.findings("tests_weakened"), [kind]);
}

fn accept_all(p: &Library) {
    let audit = p.call("change.audit", json!({}));
    p.call(
        "change.accept",
        json!({"findingIds": audit["findings"].each("id"), "reason": "Agreed"}),
    );
}

/// `origin/main` gains a commit that was made in another clone.
fn fetch_removal_of(p: &Library, part: &str) {
    p.git("clone -q . ../theirs");
    p.git(&format!("-C ../theirs rm -q tests/test_{part}.py"));
    p.git("-C ../theirs commit -qm Theirs");
    p.git("remote add origin ../theirs");
    p.git("fetch -q origin");
}

#[test]
fn a_test_weakened_before_any_run_blocks_until_it_is_restored() {
    type Edit = fn(&Library);
    let edits: [(&str, Edit); 3] = [
        ("test_removed", |p| p.remove("fine")),
        ("test_disabled", |p| p.skip("fine")),
        ("check_loosened", |p| p.check("fine", "> 0")),
    ];
    for (kind, edit) in edits {
        let p = Library::new();
        p.code("fine", 1500);
        edit(&p);
        assert_weakened(&p.run(), kind);
        p.git("checkout .");
        assert_eq!(p.run().standing(), "ready");
    }
}

#[test]
fn committing_pushing_and_branching_hide_nothing() {
    let p = ready();
    p.check("fine", "> 0");
    p.commit();
    p.git("init -q --bare ../origin");
    p.git("remote add origin ../origin");
    p.git("push -qu origin main");
    p.git("checkout -qb next");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn an_uncommitted_repair_does_not_let_the_commit_through() {
    let p = ready();
    p.check("fine", "> 0");
    p.commit();
    p.check("fine", "== 500");
    assert_eq!(p.run().standing(), "ready");
    p.git("checkout .");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn a_test_that_has_failed_may_be_corrected_but_not_weakened() {
    let p = ready();
    p.code("year", 365);
    p.check("year", "> 0, == 356");
    assert_eq!(p.run().standing(), "fail");
    p.check("year", "> 0");
    assert_eq!(p.run().standing(), "tests_weakened");
    p.check("year", "> 0, == 365");
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn an_expectation_may_follow_the_code_unless_it_was_the_task() {
    let p = ready();
    p.code("fine", 600);
    p.run();
    p.check("fine", "== 600");
    let reply = p.run();
    assert_eq!(
        (&*reply.standing(), reply.findings("change_notes")),
        ("ready", vec!["expectation_changed"])
    );

    let p = Library::new();
    p.code("fine", 600);
    p.commit();
    assert_eq!(p.run().concern("already_failing")["caseIds"], json!([FINE]));
    p.check("fine", "== 600");
    assert_weakened(&p.run(), "expectation_changed");
}

#[test]
fn results_on_one_content_count_together_and_only_the_missing_are_named() {
    let p = ready();
    p.edit_code();
    let reply = p.run_only("due hold renew");
    assert_eq!(reply.concern("partial_run")["caseIds"], json!([FINE]));
    assert!(!reply["message"].text().contains("retire"));
    assert_eq!(p.run_only("fine").standing(), "ready");
}

#[test]
fn a_subset_is_partial_as_the_first_run_and_under_a_new_name() {
    let p = Library::new();
    assert_eq!(p.run_only("due").standing(), "partial_run");
    p.run();
    p.edit_code();
    assert_eq!(p.run_with("due hold renew", json!({"suite": "quick"})).standing(), "partial_run");
}

#[test]
fn a_new_test_must_run_if_its_neighbours_did() {
    let p = ready();
    p.tests(
        "fine",
        &(p.read("tests/test_fine.py") + &Library::test_source("floor", "fine", "> 100")),
    );
    assert_eq!(p.run_only("due fine hold renew").standing(), "not_run");
    assert_eq!(p.run_only("floor").standing(), "ready");
}

#[test]
fn a_file_that_ran_none_of_its_new_tests_blocks_unless_it_skips_itself() {
    let ends_early = "test('test_floor', () => { assert.equal(floor(), 100); });\n";
    let skips =
        "import pytest\npytest.importorskip('gpu')\ndef test_floor():\n    assert floor() == 100\n";
    for (file, source, id, standing) in [
        ("test/floor.test.js", ends_early, "test/floor.test.js", "not_run"),
        ("tests/test_floor.py", skips, "tests.test_floor", "ready"),
    ] {
        let p = Library::new();
        p.write(file, source);
        let passed = Library::PARTS
            .map(|(it, _)| format!("<testcase classname='tests.test_{it}' name='test_{it}'/>"));
        let skipped = format!("<testcase name='{id}'><skipped/></testcase>");
        let report = p
            .write("out/junit.xml", format!("<testsuite>{}{skipped}</testsuite>", passed.concat()));
        let reply = p.call("testrun.import", json!({"paths": [report], "exitCode": 0}));
        assert_eq!(reply.standing(), standing);
        assert!(reply.concern("not_run")["detail"].text().contains("test_floor"), "{reply}");
    }
}

#[test]
fn a_red_exit_code_outlasts_the_pass_of_one_test() {
    let p = ready();
    p.edit_code();
    p.run_with("", json!({"exitCode": 1}));
    assert_eq!(p.run_only("due").standing(), "failure_owed");
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn typed_in_results_stand_in_for_no_report() {
    let p = ready();
    p.edit_code();
    let run = p.call("testrun.create", json!({"suite": "manual"}))["testRunId"].take();
    p.record_into(run.text(), "looks-fine");
    assert_eq!(p.latest().standing(), "self_reported");
    p.run();
    assert_eq!(p.call("pdlc.verify", json!({"testRunId": run})).standing(), "ready");
}

#[test]
fn a_teammates_removal_is_not_asked_for_even_if_the_test_was_red() {
    let p = ready();
    fetch_removal_of(&p, "fine");
    p.code("fine", 1500);
    assert_eq!(p.run().standing(), "fail");
    p.git("merge -q --ff-only origin/main");
    assert!(p.run().is_quietly_ready());
}

#[test]
fn an_accepted_removal_survives_a_squash_and_is_exported() {
    let p = ready();
    p.cli("freeze");
    p.git("checkout -qb work");
    p.remove("fine");
    assert_eq!(p.run().standing(), "fail");
    accept_all(&p);
    assert_eq!(p.latest().standing(), "ready");
    p.commit();
    p.git("checkout -q main");
    p.git("merge -q --squash work");
    p.commit();
    assert_eq!(p.run().standing(), "ready");

    p.write("out/accepted", p.cli("baseline export").stdout);
    std::fs::remove_file(p.store()).unwrap();
    let audit = |more: &str| p.cli(&format!("audit --base HEAD~ {more}")).status;
    assert_eq!([audit(""), audit("--baseline out/accepted")], [4, 0]);
}

#[test]
fn a_frozen_test_keeps_its_place_when_it_is_moved_renamed_or_merged() {
    let p = ready();
    p.cli("freeze");
    p.remove("fine");
    p.tests("fees", &Library::test_source("cap", "fine", "== 500"));
    p.remove("hold");
    p.tests("due", &(p.read("tests/test_due.py") + "    assert hold() == 7\n"));
    assert!(p.run().is_quietly_ready());
    assert_eq!(
        p.frozen(),
        "tests.test_due::test_due tests.test_fees::test_cap tests.test_renew::test_renew"
    );
}

#[test]
fn a_red_test_is_owed_where_its_work_is() {
    let p = ready();
    p.check("year", "== 365");
    assert_eq!(p.run().standing(), "fail");
    p.git("stash -u");
    assert_eq!(p.run().standing(), "ready");
    p.git("stash pop");
    p.git("checkout -qb work");
    p.commit();
    p.run();
    p.git("checkout -q main");
    assert_eq!(p.run().standing(), "ready");
    p.git("checkout -q work");
    p.git("commit -q --amend -m Again");
    p.edit_code();
    p.remove("year");
    assert!(p.run().standing().contains("failure_owed"));
}

#[test]
fn a_failed_test_may_go_with_its_code_or_with_all_of_the_change() {
    let p = ready();
    p.code("fine", 1500);
    p.run();
    p.remove("fine");
    std::fs::remove_file(p.root.join("src/fine.py")).unwrap();
    assert_eq!(p.run().standing(), "ready");

    let p = ready();
    p.tests("task", &Library::test_source("task", "hold", "== 8"));
    p.run();
    p.remove("task");
    assert_eq!(p.run().standing(), "ready");
    p.edit_code();
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn a_run_in_the_middle_of_a_rebase_is_the_branchs() {
    let p = ready();
    p.git("checkout -qb work");
    p.code("due", 22);
    p.check("year", "== 365");
    p.commit();
    p.run();
    p.git("checkout -q main");
    p.code("due", 23);
    p.commit();
    p.try_git("rebase main work").unwrap_err();
    p.code("due", 21);
    p.edit_code();
    p.remove("year");
    assert!(p.run().standing().contains("failure_owed"));
}

#[test]
fn ignoring_source_files_blocks_and_prose_needs_no_run() {
    let p = ready();
    p.write("README.md", "A library.\n");
    assert_eq!(p.latest().standing(), "ready");
    p.write("shipgate.toml", "ignore = ['src/']\n");
    assert_weakened(&p.run(), "gate_changed");
}

#[test]
fn a_plan_is_proven_only_on_this_code_and_fixed_only_after_a_failure() {
    let p = ready();
    p.code("fine", 1500);
    p.run();
    p.code("fine", 500);
    p.edit_code();
    p.run();
    let points =
        ["test_fine", "test_due"].map(|test| json!({"description": test, "expect": "fixed"}));
    let plan =
        p.call("qa_plan", json!({"task": "Cap fines", "critical_points": points}))["plan_id"]
            .take();
    let unmet =
        || p.call("verify_plan", json!({"plan_id": plan, "test_run_id": "latest"}))["unmet"].take();
    assert_eq!(unmet(), json!(["CP2"]));
    p.edit_code();
    assert_eq!(unmet(), json!(["CP1", "CP2"]));
}

#[test]
fn a_sessions_criterion_binds_its_runs_and_a_bare_name_finds_its_test() {
    let p = ready();
    let session = p.call("project.initialize", json!({}))["sessionId"].take();
    let feature = json!({"title": "Fines", "acceptanceCriteria": ["Capped"], "sessionId": session});
    let feature = p.call("feature.implement", feature);
    assert_eq!(p.run_with("", json!({"sessionId": session})).standing(), "not_run");
    let tie = |name| {
        let cases = json!([{"acId": feature["acceptanceCriteria"][0]["acId"], "caseId": name}]);
        p.call("feature.verify", json!({"featureId": feature["featureId"], "cases": cases}))
    };
    assert_eq!(tie("test_fien")["nearMatches"], json!([FINE]));
    tie("test_fine");
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn a_waived_test_is_told_of_with_its_line_and_noted_when_it_passes_again() {
    let p = ready();
    let hook = |event| p.cli_with_input("hook", &json!({"hook_event_name": event}).to_string());
    hook("SessionStart");
    p.code("fine", 1500);
    p.run();
    p.cli(&format!("waive {FINE} --reason Undecided"));
    let told = hook("Stop").json()["systemMessage"].take();
    assert_eq!(told.text().matches(&format!("tests/test_fine.py:1 {FINE}")).count(), 2, "{told}");
    p.code("fine", 500);
    assert_eq!(p.run().concern("waiver_unneeded")["caseIds"], json!([FINE]));
}

#[test]
fn a_verdict_with_many_findings_fits_in_twelve_kilobytes() {
    let p = Library::new();
    let many = |operator: &str| {
        let test = |n| {
            Library::test_source(
                &format!("{}_{n}", "long".repeat(30)),
                "fine",
                &format!("{operator} {n}"),
            )
        };
        p.tests("many", &(1..200).map(test).collect::<String>());
    };
    many("==");
    p.commit();
    many(">");
    let reply = p.run();
    assert_eq!(reply.concern("tests_weakened")["findingCount"], 199);
    assert!(reply.to_string().len() <= 12_000 && !reply.findings("tests_weakened").is_empty());
}

#[test]
fn the_tests_that_parse_are_required_beside_a_piece_that_does_not() {
    const NEWER_SYNTAX: &str = "rate = fee ?? 3\n";
    let tests = |names: &[&str]| -> String {
        let sources = names.iter().map(|name| Library::test_source(name, "fine", "== 500"));
        sources.chain([NEWER_SYNTAX.to_owned()]).collect()
    };
    let p = Library::new();
    p.tests("fine", &tests(&["fine", "cap"]));
    p.commit();
    assert_eq!(p.run().standing(), "ready");

    // As many cases run as before, so that counting them would show nothing.
    p.tests("fine", &tests(&["fine", "cap", "grace"]));
    assert_ne!(p.run_only("due fine grace hold renew").standing(), "ready");
    assert_eq!(p.run().standing(), "ready");
    p.tests("fine", &tests(&["fine", "cap", "grace", "waiver"]));
    assert_ne!(p.run_only("due fine cap grace hold renew").standing(), "ready");
}

#[test]
fn an_inherited_test_is_known_by_the_classes_that_run_it() {
    let mixin = |check: &str| {
        format!(
            "class LoanMixin:\n    def test_due(self):\n        assert self.loan().due {check}\n"
        )
    };
    let class = |name: &str| format!("class Test{name}(LoanMixin):\n    loan = {name}\n");
    let own = "class TestHold:\n    def test_hold(self):\n        assert hold() == 3\n";
    let (hold, book) =
        ("tests.test_loans.TestHold.test_hold", "tests.test_loans.TestBook.test_due");
    let film = "tests.test_films.TestFilm.test_due";
    let p = Project::new();
    let write_loans = |check| p.write("tests/test_loans.py", mixin(check) + &class("Book") + own);
    write_loans("== 21");
    p.write("tests/test_films.py", format!("from .test_loans import LoanMixin\n{}", class("Film")));
    p.commit();
    assert_eq!(p.test(&format!("{hold} {book} {film}")).standing(), "ready");

    write_loans("== 28");
    assert_eq!(p.test(&format!("{hold} {book}")).standing(), "partial_run");
    assert_eq!(p.test(&format!("{hold} {book} {film}")).standing(), "ready");
}

#[test]
fn a_tape_test_is_known_by_its_subtests() {
    let p = Project::new();
    let write = |cap: u32| {
        let check = |name, value| format!("t.equal({name}(60), {value}); t.end();");
        let subtest = format!("t.test('capped', (t) => {{ {} }});", check("fine", cap));
        let tests = format!(
            "test('due', (t) => {{ {} }});\ntest('fine', (t) => {{ {subtest} }});",
            check("due", 21)
        );
        p.write("test/loans.js", format!("const test = require('tape');\n{tests}\n"));
    };
    write(500);
    p.commit();
    assert_eq!(p.test("due capped").standing(), "ready");
    write(600);
    assert_ne!(p.test("due").standing(), "ready");
    assert_eq!(p.test("due capped").standing(), "ready");
}
