//! What is due, what is left open, and which run speaks.

use super::*;

#[test]
fn a_standing_failure_speaks_for_its_content_and_else_a_fresh_pass() {
    let mut branch = Branch::edited();
    branch.run_in("postgres", "pfpp");
    branch.run("pppp");
    assert_eq!(branch.speaking_run, Some(1));
    branch.run_in("postgres", "-p");
    assert_eq!(branch.speaking_run, Some(0));
    branch.flags.staleness = Some(Staleness::Future);
    branch.run_in("postgres", "pppp");
    assert_eq!(branch.speaking_run, Some(1));
}

#[test]
fn old_failures_leave_nothing_open_unless_the_change_touched_their_tests() {
    let is_done = |letters, touched: &[&str]| {
        let mut branch = Branch::edited();
        branch.suite("default").failing_alike = set(&[1]);
        branch.change.tests = touched.iter().map(|&test| test_change(Some(test), test)).collect();
        branch.run(letters);
        branch.leaves_nothing_open
    };
    assert!(is_done("pfpp", &[TESTS[0]]));
    assert!(!is_done("pfpp", &[TESTS[1]]) && !is_done("pffp", &[]) && !is_done("pfp", &[]));
}

#[test]
fn a_declared_suite_is_due_while_it_is_changed_and_has_passed_on_no_equal_content() {
    let mut branch = Branch::edited();
    let green = ContentResults { passed: set(&[7]), ..ContentResults::default() };
    for (is_changed, equivalent, concerns) in
        [(true, vec![], "suite_not_run"), (false, vec![], ""), (true, vec![green], "")]
    {
        branch.suite("web").declared =
            Some(Declared { is_changed, equivalent, ..Declared::default() });
        assert_eq!(branch.run("pppp"), concerns);
    }
    branch.declare("web").is_changed = false;
    branch.suite("web").history.ran = set(&[7]);
    assert_eq!(branch.run("pppp"), "suite_not_run");
    branch.suites.pop();
    branch.suite("browser").ledger.frozen = set(&[8]);
    assert_eq!(branch.run("pppp"), "suite_not_run");
}

#[test]
fn typed_in_results_block_where_reports_have_come_until_one_covers_the_content() {
    let typed = |branch: &mut Branch, stands_in_for_report| {
        branch.flags =
            RunFlags { self_reported: true, stands_in_for_report, ..RunFlags::default() };
        branch.run_in("manual", "----p")
    };
    assert_eq!(typed(&mut Branch::default(), false), "(self_reported)");
    let mut branch = Branch::edited();
    assert_eq!(typed(&mut branch, true), "self_reported");
    branch.run("pp");
    assert_eq!(typed(&mut branch, true), "self_reported");
    branch.run("--pp");
    assert_eq!(typed(&mut branch, true), "(self_reported)");
}

#[test]
fn what_is_known_of_the_worktree_blocks_unless_there_is_no_repository() {
    for (changes, concerns) in [
        (ChangesSinceRun::Changed(files(&["a.py"])), "code_changed"),
        (ChangesSinceRun::WorktreeGone, "code_changed"),
        (ChangesSinceRun::GitFails(String::new()), "no_git"),
        (ChangesSinceRun::NoRepository, "(no_git)"),
    ] {
        assert_eq!(Branch { changes: Some(changes), ..Branch::edited() }.run("pppp"), concerns);
    }
}

#[test]
fn a_stale_report_is_one_concern_and_leaves_no_passes_behind() {
    let flags = RunFlags {
        staleness: Some(Staleness::Future),
        lacks_exit_code: true,
        ..RunFlags::default()
    };
    let mut branch = Branch { flags, ..Branch::edited() };
    assert_eq!(branch.run("pppp"), "stale_report, (no_exit_code)");
    assert_eq!(branch.run("pp"), "partial_run 2 3");
}

#[test]
fn waivers_and_old_failures_are_noted() {
    let mut branch = Branch { waived: set(&[0, 1, 2]), ..Branch::edited() };
    branch.suite("default").failing_alike = set(&[1, 3]);
    assert_eq!(
        branch.run("pfkf"),
        "failure_owed 3, (already_failing 3), (waived_failures 1), (waiver_unneeded 0)"
    );
}

#[test]
fn a_suite_that_has_passed_is_due_for_its_old_tests_its_proof_or_a_new_test() {
    let due_after = |prepare: fn(&mut Branch), letters| {
        let mut branch = Branch::declared();
        prepare(&mut branch);
        (branch.run(letters), branch.due)
    };
    let due = |concerns: &str| (concerns.to_owned(), "default".to_owned());
    assert_eq!(
        due_after(|it| it.suite("default").proof.owes_old_tests = true, "pppp"),
        due("suite_not_run")
    );
    assert_eq!(due_after(|it| it.suite("default").proof.is_changed = true, "pppp"), due(""));
    assert_eq!(due_after(|it| _ = it.edit(), "ppp"), due("partial_run 3"));
    let add_test = |branch: &mut Branch| {
        branch.edit().inventory = inventory(&[&TESTS[..], &["t/c.py|cap"]].concat());
        branch.change.tests = vec![test_change(None, "t/c.py|cap")];
    };
    assert_eq!(due_after(add_test, "pppp"), due("not_run"));
    assert_eq!(due_after(|it| _ = it.edit(), "pppp"), (String::new(), String::new()));
}

#[test]
fn with_no_work_nothing_is_open_but_a_blocking_finding() {
    let mut branch = Branch { has_no_work: true, ..Branch::edited() };
    assert_eq!(branch.run("pf"), "failure_owed 1, partial_run 2 3, (already_failing 1)");
    assert!(branch.leaves_nothing_open);
    branch.change.findings = vec![finding(FindingKind::TestRemoved, TESTS[0]).escalated("")];
    branch.run("pfpp");
    assert!(!branch.leaves_nothing_open);
}

#[test]
fn a_suite_passes_if_it_has_a_pass_and_only_excused_failures() {
    let passes = |letters| {
        let mut branch = Branch { waived: set(&[1]), ..Branch::edited() };
        branch.run(letters);
        !branch.standing().passing.is_empty()
    };
    assert!(passes("pppp") && passes("pfpp"));
    assert!(!passes("ppfp") && !passes("ssss"));
}

#[test]
fn a_plain_run_runs_what_is_due_or_else_the_last_suite_of_work_that_is_not_ready() {
    let declared = ["default", "web"].map(|name| name.parse().unwrap());
    let to_run = |branch: &Branch, last: Option<usize>| {
        branch.standing().suites_to_run(&declared, last.map(|it| &declared[it]))
    };
    let mut branch = Branch::declared();
    assert_eq!(to_run(&branch, Some(1)), []);
    branch.flags.mixed = true;
    branch.run("pppp");
    assert_eq!([to_run(&branch, Some(1)), to_run(&branch, None)], [&declared[1..], &declared]);
    branch.edit().run("p");
    assert_eq!(to_run(&branch, Some(1)), declared[..1]);
}

#[test]
fn with_no_run_any_work_is_untested() {
    let concerns = |branch: Branch| {
        branch.with_content(|content| {
            let facts = Facts { content, run: None, criteria: &[], missing_base: None };
            let unknown = Facts { content: ContentFacts { work: None, ..content }, ..facts };
            assert_eq!(judge(&unknown).readiness.proof.untried, Some(Reason::NoGit));
            Vec::from_iter(judge(&facts).readiness.concerns.iter().map(told)).join(", ")
        })
    };
    let mut branch = Branch::edited();
    branch.change.unread_files.push("a_spec.rb".to_owned());
    assert_eq!(concerns(branch), "code_changed, (change_notes)");
    assert_eq!(concerns(Branch { has_no_work: true, ..Branch::edited() }), "");
}

#[test]
fn old_failures_alone_leave_nothing_open_and_waived_passes_alone_do() {
    let mut branch = Branch::with_tests(&TESTS[..1]);
    branch.suite("default").failing_alike = set(&[0]);
    branch.run("f");
    assert!(branch.leaves_nothing_open);
    let mut branch = Branch { waived: set(&[0]), ..Branch::with_tests(&TESTS[..1]) };
    branch.run("p");
    assert!(!branch.leaves_nothing_open);
}

#[test]
fn a_failure_is_old_in_a_suite_that_the_change_leaves_alone() {
    for (is_changed, old) in [(true, set(&[])), (false, set(&[1]))] {
        let mut branch = Branch::declared();
        branch.edit().declare("default").is_changed = is_changed;
        branch.run("pfpp");
        assert_eq!(branch.standing().old_failures, old);
    }
}

#[test]
fn the_run_with_the_failure_that_stands_speaks_and_an_empty_run_does_not() {
    let mut branch = Branch { waived: set(&[2]), ..Branch::edited() };
    branch.run("pf");
    branch.run("--fp");
    assert_eq!(branch.speaking_run, Some(1));
    branch.edit().run("pppp");
    branch.run_in("web", "");
    assert_eq!(branch.speaking_run, Some(1));
}
