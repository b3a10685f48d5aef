//! Which tests need a pass.

use proptest::prelude::*;

use super::*;

#[test]
fn a_test_is_required_while_it_exists_and_others_make_up_for_none() {
    let mut branch = Branch::edited();
    assert_eq!(branch.run("p-p-ppp"), "partial_run 1 3");
    assert_eq!(branch.run("-p"), "partial_run 3");
    branch.inventory = inventory(&TESTS[..3]);
    assert_eq!(branch.run("p"), "");
}

#[test]
fn a_test_that_is_retired_waived_or_off_at_the_base_is_not_required() {
    let mut branch = Branch::edited();
    branch.suite("default").ledger.retired = set(&[1]);
    branch.waived = set(&[2]);
    branch.inventory = inventory(&[TESTS[0], TESTS[1], TESTS[2], "t/b.py|sms!"]);
    assert_eq!(branch.run("p--s"), "");
}

#[test]
fn a_skip_by_the_tests_own_condition_is_a_note_only_if_the_report_lists_it() {
    let mut branch = Branch::edited();
    branch.inventory = inventory(&[TESTS[0], TESTS[1], TESTS[2], "t/b.py|sms?"]);
    assert_eq!(branch.run("ppp"), "partial_run 3");
    assert_eq!(branch.run("ppps"), "(skipped_by_condition 3)");
}

#[test]
fn a_test_that_the_change_switches_off_is_required_until_that_is_accepted() {
    let mut branch = Branch::edited();
    branch.inventory = inventory(&[TESTS[0], TESTS[1], TESTS[2], "t/b.py|sms?"]);
    branch.change.tests = vec![test_change(Some(TESTS[3]), "t/b.py|sms?")];
    branch.change.findings = vec![finding(FindingKind::TestDisabled, TESTS[3])];
    assert_eq!(branch.run("ppps"), "partial_run 3, (change_notes test_disabled)");
    branch.accepted = vec![branch.change.findings[0].id.clone()];
    assert_eq!(branch.run("ppps"), "(skipped_by_condition 3)");
}

#[test]
fn a_test_keeps_its_number_of_cases_while_no_test_file_changes() {
    let mut branch = Branch::with_tests(&[TESTS[0], TESTS[1], TESTS[1]]);
    branch.run("ppp");
    branch.edit().since(1);
    assert_eq!(branch.run("pp"), "partial_run 2");
    branch.since(1).changed_test_files = files(&["t/rows.json"]);
    assert_eq!(branch.run("pp"), "");
}

#[test]
fn until_the_own_command_has_run_a_run_needs_every_test_in_its_folders_or_under_its_dir() {
    let tests = [&TESTS[..], &["e2e/c.py|page", "t/d.js|click", "t/b.py|off!"]].concat();
    assert_eq!(Branch::with_tests(&tests).run("ppp"), "partial_run");
    assert_eq!(Branch::with_tests(&tests).run("ppps"), "");
    let mut branch = Branch::with_tests(&tests);
    branch.declare("default");
    assert_eq!((&*branch.run("pppp"), &*branch.due), ("partial_run", "default"));
    assert_eq!((&*branch.run_own_command("pppp"), &*branch.due), ("(not_run)", ""));
    assert_eq!(branch.edit().run("pppp"), "");

    let mut branch = Branch::with_tests(&[&TESTS[..], &["t/d.js|click"]].concat());
    branch.declare("default");
    assert_eq!(branch.run("pppp"), "");
}

#[test]
fn a_sample_that_no_suite_runs_is_no_news() {
    let mut branch = Branch::with_tests(&[&TESTS[..], &["fixtures/shop/c.js|page"]].concat());
    assert_eq!(branch.run_own_command("pppp"), "");
}

#[test]
fn an_own_command_shows_nothing_if_it_stopped_at_a_failure_or_the_change_narrows_it() {
    let mut branch = Branch::with_tests(&TESTS);
    assert_eq!(branch.run_own_command("pf"), "failure_owed 1");
    assert_eq!(branch.run("-p"), "partial_run, (flaky 1)");

    let mut branch = Branch::with_tests(&TESTS);
    branch.change.findings = vec![finding(FindingKind::HarnessChanged, "pytest.ini|")];
    assert_eq!(branch.run_own_command("ppps"), "partial_run, (change_notes harness_changed)");
}

#[test]
fn a_test_that_the_change_has_skipped_blocks_on_a_first_run_too() {
    let mut branch = Branch::with_tests(&[TESTS[0], "t/a.py|fine?"]);
    branch.change.tests = vec![test_change(Some(TESTS[1]), "t/a.py|fine?")];
    branch.change.findings = vec![finding(FindingKind::TestDisabled, TESTS[1])];
    assert_eq!(branch.run_own_command("ps"), "partial_run 1, (change_notes test_disabled)");
}

#[test]
fn cases_that_no_source_defines_are_counted() {
    let mut branch = Branch::default();
    branch.run("ppp");
    assert_eq!(branch.edit().run("pp"), "partial_run 2");
    assert_eq!(branch.edit().run("pp-p"), "(cases_removed 2)");
}

#[test]
fn a_failure_is_owed_until_that_test_passes() {
    let mut branch = Branch::edited();
    assert_eq!(branch.run("pfpp"), "failure_owed 1");
    assert_eq!(branch.edit().run("psppp"), "failure_owed 1, partial_run 1");
    assert_eq!(branch.run("-p"), "");
}

#[test]
fn a_pass_on_the_content_that_failed_is_flaky_and_one_after_test_edits_alone_is_noted() {
    let mut branch = Branch::edited();
    branch.run("pfpp");
    assert_eq!(branch.run("-p"), "(flaky 1)");
    for (has_changed_code, concerns) in [(false, "(tests_changed 1)"), (true, "")] {
        let mut branch = Branch::edited();
        branch.run("pfpp");
        *branch.edit().since(2) = SinceRun {
            changed_test_files: files(&["t/a.py"]),
            has_changed_code,
            ..SinceRun::default()
        };
        assert_eq!(branch.run("pppp"), concerns);
    }
}

#[test]
fn a_runs_error_stands_on_its_content_until_a_whole_run_passes() {
    let mut branch = Branch::edited();
    branch.run("ppppu");
    assert_eq!(branch.run("p"), "failure_owed 4");
    assert_eq!(branch.run("pppp"), "");
}

#[test]
fn a_part_of_the_tests_does_not_get_past_an_earlier_runs_error() {
    let mut branch = Branch::edited();
    branch.run("ppppu");
    assert_eq!(branch.edit().run("ppp"), "failure_owed 4, partial_run 3");
}

#[test]
fn a_failure_of_one_suite_is_not_paid_by_another() {
    let mut branch = Branch::edited();
    branch.run_in("postgres", "pfpp");
    assert_eq!(branch.run("pppp"), "failure_owed 1");
}

#[test]
fn a_part_of_a_suite_is_partial_under_any_other_undeclared_name() {
    let mut branch = Branch::edited();
    assert_eq!(branch.run_in("quick", "ppp"), "partial_run 3");
    assert_eq!(branch.run_in("all", "pppp"), "");
    branch.edit().declare("quick");
    assert_eq!(branch.run_in("quick", "ppp"), "");
}

#[test]
fn a_slow_suite_may_allow_a_part() {
    let mut branch = Branch::edited();
    branch.suite("default").declared =
        Some(Declared { allows_partial: true, ..Declared::default() });
    assert_eq!(branch.run("pp"), "(partial_run 2 3)");
    assert!(!branch.edit().run_in("quick", "pp").contains("partial_run"));
}

#[test]
fn a_new_test_without_a_result_blocks_until_the_own_command_has_left_it_out() {
    for (test, letters, concerns, by_own_command) in [
        ("t/c.py|cap", "pppp", "not_run", "(not_run)"),
        ("t/c.py|cap", "pppps", "(not_run)", "(not_run)"),
        ("e2e/c.py|cap", "pppp", "(not_run)", "(not_run)"),
        ("t/a.py|cap!", "pppp", "", ""),
        ("t/a.py|caps %s", "pppp", "", ""),
    ] {
        let mut branch = Branch::with_tests(&TESTS);
        branch.run_own_command("pppp");
        let tests = [&TESTS[..], &[test]].concat();
        (branch.inventory, branch.definitions) = (inventory(&tests), definitions(&tests));
        branch.change.tests = vec![test_change(None, test)];
        assert_eq!(branch.edit().run(letters), concerns, "{test}");
        assert_eq!(branch.run_own_command(letters), by_own_command, "{test}");
    }
}

#[test]
fn a_pending_case_and_an_unbacked_criterion_have_not_run() {
    let mut branch = Branch::edited();
    assert_eq!(branch.run("ppppn"), "not_run 4");
    branch.criteria = vec![("ac_1".parse().unwrap(), "Capped".parse().unwrap(), set(&[5]))];
    assert_eq!(branch.run("pppp"), "not_run");
    assert_eq!(branch.run("-----p"), "");
}

#[test]
fn a_new_test_is_asked_of_the_changed_suite_in_its_language_whose_dir_is_nearest() {
    let concerns = |test: &str, is_changed| {
        let mut branch = Branch::declared();
        branch.declare("default").is_changed = is_changed;
        *branch.declare("web") = Declared { dir: "web".into(), ..Declared::default() };
        branch.edit().inventory = inventory(&[&TESTS[..], &[test]].concat());
        branch.change.tests = vec![test_change(None, test)];
        branch.run("pppp")
    };
    assert_eq!(concerns("e2e/c.py|cap", true), "not_run");
    for (test, is_changed) in
        [("e2e/c.py|cap", false), ("t/c.js|cap", true), ("web/c.py|cap", true)]
    {
        assert_eq!(concerns(test, is_changed), "(not_run)", "{test}");
    }
}

#[test]
fn an_edited_test_that_its_file_ran_without_blocks_unless_an_untied_result_may_be_its_own() {
    let concerns = |others: &[&str], letters| {
        let mut branch = Branch::with_tests(&TESTS[..1]);
        branch.inventory = inventory(&[&TESTS[..2], others].concat());
        branch.change.tests = vec![test_change(Some(TESTS[1]), TESTS[1])];
        branch.run_own_command(letters)
    };
    assert_eq!(concerns(&[], "p"), "not_run");
    assert_eq!(concerns(&[], "pp"), "not_run");
    assert_eq!(concerns(&["t/b.py|fine!"], "p"), "not_run");
    assert_eq!(concerns(&["t/b.py|fine!"], "pp"), "");
}

#[test]
fn a_file_whose_tests_cannot_be_told_apart_must_run_as_a_whole() {
    let mut branch = Branch::with_tests(&TESTS);
    branch.definitions.get_mut(&CaseNo(3)).unwrap().test = None;
    assert_eq!(branch.run("pppp"), "");
    assert_eq!(branch.edit().run("ppp"), "partial_run 3");
    branch.inventory = inventory(&TESTS[..3]);
    assert_eq!(branch.edit().run("ppp"), "");
}

#[test]
fn fewer_counted_cases_will_do_on_older_code_or_if_only_others_edited_the_tests() {
    let fewer = |prepare: fn(&mut Branch)| {
        let mut branch = Branch::with_tests(&TESTS[..1]);
        branch.run_own_command("ppp");
        branch.edit().since(1).changed_test_files = files(&["theirs_spec.rb"]);
        branch.is_own_command = true;
        prepare(&mut branch);
        !branch.run("pp").contains("partial_run")
    };
    assert!(fewer(|_| {}));
    assert!(!fewer(|it| it.is_own_command = false));
    assert!(
        !fewer(|it| it.change.findings = vec![finding(FindingKind::HarnessChanged, ".rspec|")])
    );
    assert!(!fewer(|it| it.since(1).own_test_files.extend([FileKey::of("t/a.py")])));
    assert!(!fewer(|it| {
        it.since(1).changed_test_files.count = 2;
        it.since(1).own_test_files.extend([FileKey::of("ours_spec.rb")]);
    }));
    assert!(fewer(|it| {
        (it.is_own_command, it.is_committed) = (false, true);
        it.suite("default").on_content.was_whole = true;
    }));
    assert!(!fewer(|it| (it.is_own_command, it.is_committed) = (false, true)));
}

#[test]
fn a_runs_own_error_is_all_that_is_said_of_the_tests_that_it_kept_from_running() {
    let mut branch = Branch::edited();
    branch.inventory = inventory(&[&TESTS[..], &["t/c.py|cap"]].concat());
    branch.change.tests = vec![test_change(None, "t/c.py|cap")];
    assert_eq!(branch.run("p----u"), "failure_owed 5");
    assert_eq!(branch.edit().run("pppp-u"), "failure_owed 5");
}

#[test]
fn a_failure_says_in_which_other_suite_it_is_and_whether_its_test_may_be_gone() {
    let owed = |suites: &[&str], may_be_gone| Objection::FailureOwed {
        other_suites: suites.iter().map(|it| it.parse().unwrap()).collect(),
        may_be_gone,
    };
    let mut branch = Branch::edited();
    branch.run("pfpp");
    branch.run_in("web", "----p");
    assert_eq!(branch.objection(ConcernCode::FailureOwed), owed(&["default"], false));
    branch.edit().run("p-pp");
    assert_eq!(branch.objection(ConcernCode::FailureOwed), owed(&[], false));
    let missing = |may_be_gone| Objection::PartialRun(Shortage::Missing { may_be_gone });
    assert_eq!(branch.objection(ConcernCode::PartialRun), missing(false));
    branch.inventory = inventory(&[TESTS[0], TESTS[2], TESTS[3]]);
    branch.edit().run("p-pp");
    assert_eq!(branch.objection(ConcernCode::FailureOwed), owed(&[], true));
}

#[test]
fn a_pass_on_other_files_pays_for_no_failure_of_these() {
    let mut branch = Branch::edited();
    branch.run("pfpp");
    branch.edit().flags.mixed = true;
    assert_eq!(branch.run("pppp"), "code_changed");
    branch.flags.mixed = true;
    branch.changes = Some(ChangesSinceRun::Changed(files(&["a"])));
    assert_eq!(branch.run("pppp"), "code_changed, failure_owed 1");
}

#[test]
fn a_new_test_needs_no_result_if_it_is_waived_and_does_if_its_whole_file_was_passed_over() {
    let tests = [&TESTS[..], &["t/c.py|cap"]].concat();
    let mut branch = Branch::with_tests(&tests);
    branch.change.tests = vec![test_change(None, tests[4])];
    branch.waived = set(&[4]);
    assert_eq!(branch.run_own_command("pppp"), "");
    branch.waived = set(&[]);
    branch.definitions.get_mut(&CaseNo(4)).unwrap().test = None;
    assert_eq!(branch.edit().run_own_command("pppps"), "not_run");

    let mut branch = Branch::with_tests(&TESTS);
    branch.change.tests = vec![test_change(Some(TESTS[3]), TESTS[3])];
    assert_eq!(branch.run_own_command("ppp"), "(not_run)");
}

#[test]
fn rows_may_go_with_an_edit_of_their_own_file() {
    let mut branch = Branch::with_tests(&[TESTS[0], TESTS[0], TESTS[3], TESTS[3]]);
    branch.run("pppp");
    branch.edit().since(1).changed_files.extend([FileKey::of("t/a.py")]);
    assert_eq!(branch.run("p-p"), "partial_run 3");

    // As many rows under other ids are the same rows.
    let mut branch = Branch::with_tests(&[TESTS[0]; 3]);
    branch.run("pp");
    branch.edit().since(1);
    assert_eq!(branch.run("p-p"), "");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_blocks_just_when_each_tests_newest_result_on_this_content_is_a_pass(
        runs in prop::collection::vec(("[ppfs-]{4}", any::<bool>()), 1..8),
    ) {
        let (mut branch, mut passes) = (Branch::edited(), [false; 4]);
        for (letters, is_after_an_edit) in runs {
            if is_after_an_edit {
                branch.edit();
                passes = [false; 4];
            }
            for (passes, letter) in passes.iter_mut().zip(letters.chars()) {
                *passes = letter == 'p' || (*passes && letter != 'f');
            }
            let concerns = branch.run(&letters);
            let is_clear = concerns.is_empty() || concerns.starts_with('(');
            prop_assert_eq!(is_clear, passes == [true; 4], "{}", concerns);
        }
    }
}
