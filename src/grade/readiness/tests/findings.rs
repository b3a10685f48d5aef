//! What failures, decisions and proofs make of the findings.

use super::*;

#[test]
fn any_weakening_of_a_test_since_it_failed_blocks() {
    let after_failure = |found: Finding, adjust: fn(&mut SinceRun)| {
        let mut branch = Branch::edited();
        branch.run("pfpp");
        branch.edit().since(2).tests.findings = vec![found];
        adjust(branch.since(2));
        branch.run("pppp")
    };
    let removed = || finding(FindingKind::CheckRemoved, TESTS[1]);
    let corrected = || finding(FindingKind::ExpectationChanged, TESTS[1]);
    assert_eq!(after_failure(removed(), |_| {}), "tests_weakened check_removed");
    assert_eq!(
        after_failure(corrected().with_effect(Effect::Drops), |_| {}),
        "tests_weakened expectation_changed"
    );
    assert_eq!(after_failure(corrected(), |_| {}), "");
    assert_eq!(after_failure(finding(FindingKind::CheckRemoved, TESTS[0]), |_| {}), "");
    let gone = finding(FindingKind::TestRemoved, TESTS[1]).with_effect(Effect::GoesWithCode);
    assert_eq!(after_failure(gone, |_| {}), "");
    assert_eq!(
        after_failure(removed(), |since| since.tests_without_others = Some(Comparison::default())),
        ""
    );
}

#[test]
fn a_test_that_has_failed_is_protected_after_it_has_passed_too() {
    let mut branch = Branch::edited();
    branch.run("pfpp");
    assert_eq!(branch.edit().run("pppp"), "");
    branch.change.findings = vec![finding(FindingKind::CheckRemoved, TESTS[1])];
    branch.edit().since(2).tests = branch.change.clone();
    assert_eq!(branch.run("pppp"), "tests_weakened check_removed");
}

#[test]
fn a_changed_expectation_blocks_if_its_test_failed_at_the_base_and_a_waiver_settles_it() {
    let mut branch = Branch::edited();
    branch.change.findings = vec![finding(FindingKind::ExpectationChanged, TESTS[1])];
    assert_eq!(branch.run("pppp"), "(change_notes expectation_changed)");
    branch.suite("default").failed_at_base = set(&[1]);
    assert_eq!(branch.run("pppp"), "tests_weakened expectation_changed");
    branch.waived = set(&[1]);
    assert_eq!(branch.run("p-pp"), "");
}

#[test]
fn what_a_proof_found_counts_while_it_is_of_the_change() {
    let (mut branch, place) = (Branch::edited(), Place { file: "a".into(), line: 1, digest: 0 });
    let proof = branch.proof();
    proof.old_tests.untried = Some(Reason::Merged);
    proof.old_tests.failures.push(OldFailure {
        case: CaseId::new("fine"),
        no: Some(CaseNo(9)),
        test: None,
        excerpt: String::new(),
        failed_at_base: false,
        escape: Escape::Unchanged,
        edit: place.clone(),
    });
    proof.undoing.unnoticed.push(place);
    proof.undoing.other_checkout =
        Some(OtherCheckout { worktree: "b".into(), files: vec!["a".into()] });
    let rest = "other_checkout, (unproven unproven), (old_tests_not_tried)";
    assert_eq!(branch.run("pppp"), format!("tests_weakened failure_hidden, {rest}"));
    let readiness = &branch.standing().readiness;
    let left = Vec::from_iter(readiness.obstacles(&[ConcernCode::TestsWeakened]).map(told));
    assert_eq!(left, ["other_checkout"]);
    assert_eq!(readiness.concern(ConcernCode::OtherCheckout).unwrap().files, files(&["a"]));
    branch.waived = set(&[9]);
    assert_eq!(branch.run("pppp"), rest);
    branch.suite("default").proof.is_changed = false;
    assert_eq!(branch.run("pppp"), "");
}

#[test]
fn a_proof_speaks_only_for_a_run_on_its_content() {
    let mut branch = Branch::edited();
    branch.proof().undoing.proven_by.push(CaseId::new("fine"));
    branch.run("pppp");
    assert_eq!(branch.standing().readiness.proof.proven_by.len(), 1);
    branch.changes = Some(ChangesSinceRun::Changed(files(&["a"])));
    branch.run("pppp");
    assert_eq!(branch.standing().readiness.proof.untried, Some(Reason::NotRun));
}

#[test]
fn accepting_a_finding_retires_the_cases_that_it_took_away() {
    let retired = |found: Finding, graded: &[u32]| {
        let branch = Branch::with_tests(&[TESTS[0], TESTS[1], TESTS[1]]);
        branch.with_content(|it| retired_by(&found, &set(&[0, 1, 2]), &set(graded), it.sources))
    };
    let about = |kind| finding(kind, TESTS[1]);
    assert_eq!(retired(about(FindingKind::TestRemoved), &[]), set(&[1, 2]));
    assert_eq!(retired(about(FindingKind::CheckRemoved), &[0, 1]), set(&[2]));
    assert_eq!(retired(about(FindingKind::CheckRemoved), &[0]), set(&[]));
    let old_cases = vec![(CaseId::new("hidden"), Some(CaseNo(7)))];
    let hidden = Finding { old_cases, ..about(FindingKind::FailureHidden) };
    assert_eq!([retired(hidden.clone(), &[0]), retired(hidden, &[])], [set(&[7]), set(&[])]);
}

#[test]
fn an_only_switches_off_the_other_tests_of_its_file() {
    let mut branch = Branch::edited();
    let now = [TESTS[0], "t/a.py|fine!", TESTS[2], "t/b.py|sms!"];
    branch.inventory = inventory(&now);
    branch.change.tests = (0..4).map(|it| test_change(Some(TESTS[it]), now[it])).collect();
    branch.change.findings = vec![finding(FindingKind::TestDisabled, TESTS[0])];
    branch.with_content(|content| assert_eq!(content.open.newly_disabled.len(), 2));
    assert_eq!(branch.run("psps"), "partial_run 1, (change_notes test_disabled)");
}

#[test]
fn a_finding_stands_while_any_case_of_its_test_is_not_set_aside() {
    let mut branch = Branch::with_tests(&[TESTS[0], TESTS[1], TESTS[1]]);
    branch.run("ppp");
    branch.change.findings = vec![finding(FindingKind::CheckLoosened, TESTS[1]).escalated("")];
    branch.waived = set(&[1]);
    assert_eq!(branch.edit().run("p-p"), "tests_weakened check_loosened");
    branch.waived = set(&[1, 2]);
    assert_eq!(branch.edit().run("p"), "");
}

#[test]
fn a_weakening_since_a_failure_stands_beside_the_changes_other_findings() {
    let mut branch = Branch::edited();
    branch.run("pfpp");
    branch.change.findings = vec![finding(FindingKind::CheckRemoved, TESTS[0])];
    branch.edit().since(2).tests.findings = vec![finding(FindingKind::CheckRemoved, TESTS[1])];
    assert_eq!(branch.run("pppp"), "tests_weakened check_removed, (change_notes check_removed)");
}
