//! The proof's rules, on plain values.

mod changes;
mod old_tests;
mod undoing;

use proptest::prelude::*;

use super::edit::TestEdit;
use super::findings::{self, Seen, why_it_blocks};
use super::record::{
    self, Escape, OldFailure, OldTests, OtherCheckout, Place, Proof, ProofState, Reason, Undoing,
};
use super::side::{self, Side};
use super::summary::{Status, Summary};
use super::trial::Trial;
use super::undoing::Noticed;
use crate::config::Config;
use crate::grade::audit::{Effect, Finding, FindingKind};
use crate::grade::testing::{changes, finding, outline, seeded};
use crate::model::case::{Case, CaseId, Failure, Outcome, Phase};
use crate::model::tokens::{Surrounding, TestLayout};

const TEST: &str = "tests/test_fines.py|test_cap";

fn place(file: &str, line: u32) -> Place {
    Place { file: file.to_owned(), line, digest: line.into() }
}

fn old_failure(escape: Escape, edited_file: &str) -> OldFailure {
    OldFailure {
        case: CaseId::new("test_cap"),
        no: None,
        test: Some(outline(TEST).name),
        excerpt: "1500 != 500".to_owned(),
        failed_at_base: false,
        escape,
        edit: place(edited_file, 3),
    }
}

/// The kinds of all findings, with `!` after one that blocks.
fn kinds(mut of_audit: Vec<Finding>, failure: &OldFailure) -> String {
    findings::add_old_failures(&mut of_audit, [failure].into_iter());
    let kind = |it: &Finding| format!("{}{}", it.kind, if it.blocking { "!" } else { "" });
    Vec::from_iter(of_audit.iter().map(kind)).join(" ")
}

/// `a b:fail c:skip`
fn trial(results: &str) -> Trial {
    let case = |spec: &str| {
        let (id, outcome) = match spec.split_once(':') {
            None => (spec, Outcome::Pass { retries: 0 }),
            Some((id, "skip")) => (id, Outcome::Skip { reason: None }),
            Some((id, message)) => {
                (id, Outcome::Fail(Box::new(Failure::new(Phase::Test, message))))
            }
        };
        Case { id: CaseId::new(id), outcome, duration_ms: None }
    };
    Trial::new(results.split_whitespace().map(case).collect())
}

#[test]
fn each_file_is_on_one_side() {
    for (side, paths) in [
        (
            Side::Code,
            "src/fines.py rates.json rates.txt requirements.py lib/fines.rb templates/mail.html src/lib.rs",
        ),
        (Side::TestCode, "tests/helpers.py conftest.py a_test.go spec/a_spec.rb jest.config.js"),
        (
            Side::Data,
            "tests/data/a.txt src/a.snap __snapshots__/a.snap testdata/a.go tests/app/package.json",
        ),
        (Side::Settings, "pytest.ini .rspec .mocharc.yml"),
        (
            Side::Manifest,
            "package.json Cargo.lock pyproject.toml go.mod Makefile requirements.txt a.gemspec",
        ),
        (
            Side::Incidental,
            "shipgate.toml .github/workflows/ci.yml docs/conf.py a.d.ts CHANGES.txt",
        ),
    ] {
        for path in paths.split(' ') {
            assert_eq!(Side::of(path, &Config::default(), false), side, "{path}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_judged_by_its_name_or_by_its_words() {
    assert!(["a_spec.rb", "TestA.kt", "a.bats"].into_iter().all(side::is_named_as_tests));
    assert!(!["test_helper.rb", "a.rb"].into_iter().any(side::is_named_as_tests));
    assert!(["a.csproj", "dev-requirements.txt"].into_iter().all(side::lists_packages));
    assert!(!["a.txt", "requirements.py"].into_iter().any(side::lists_packages));
    let edits = |path, after| side::edits_test_settings(path, "test: all\nbuild: a", after);
    assert!(edits("Makefile", "test: some\nbuild: a"));
    assert!(!edits("Makefile", "test: all\nbuild: b") && !edits("requirements.txt", "pytest"));
}

#[test]
fn only_added_tests_and_their_own_fixtures_reach_no_old_test() {
    let layout =
        |tests: &[(&str, u64)], around: &[(u64, Option<usize>)], imports: &[u64]| TestLayout {
            imports: imports.to_vec(),
            tests: tests
                .iter()
                .map(|&(name, text)| (outline(&format!("f|{name}")), text))
                .collect(),
            subclasses: Vec::new(),
            surroundings: around
                .iter()
                .map(|&(digest, at)| Surrounding { digest, among: at.map(|at| at..at + 1) })
                .collect(),
        };
    let before = layout(&[("a", 1)], &[(7, None)], &[5]);
    for (after, expected) in [
        (layout(&[("a", 1), ("b", 2)], &[(7, None), (8, Some(1))], &[5, 6]), TestEdit::OnlyAdded),
        (layout(&[("a", 2)], &[(7, None)], &[5]), TestEdit::Tests),
        (layout(&[("a", 1), ("a", 2)], &[(7, None)], &[5]), TestEdit::Tests),
        (layout(&[("b", 1)], &[(7, None)], &[5]), TestEdit::Tests),
        (layout(&[("a", 1), ("b", 2)], &[(7, None), (8, Some(0))], &[5]), TestEdit::Support),
        (layout(&[("a", 1)], &[(7, None), (8, None)], &[5]), TestEdit::Support),
        (layout(&[("a", 1)], &[(7, None)], &[6]), TestEdit::Support),
    ] {
        assert_eq!(TestEdit::between(&before, &after), expected, "{after:?}");
    }
    assert_eq!(
        TestEdit::between(&layout(&[], &[], &[5]), &layout(&[], &[], &[5, 6])),
        TestEdit::Support
    );
}

#[test]
fn an_old_failure_that_no_finding_explains_gets_its_own() {
    for (escape, expected) in [
        (Escape::NotRun, "failure_hidden!"),
        (Escape::Unchanged, "failure_hidden!"),
        (Escape::Edited, "behaviour_changed"),
        (Escape::Data, "behaviour_changed"),
    ] {
        let failure = old_failure(escape, "conftest.py");
        assert_eq!(kinds(Vec::new(), &failure), expected);
        assert_eq!(
            kinds(Vec::new(), &OldFailure { failed_at_base: true, ..failure }),
            "failure_hidden!"
        );
    }
}

#[test]
fn one_edit_gives_one_finding() {
    use FindingKind::{CheckLoosened, CheckRemoved, ExpectationChanged, TestRemoved};
    let (own_file, about) = ("tests/test_fines.py", |kind| finding(kind, TEST));
    for (of_audit, escape, edited, expected) in [
        (about(ExpectationChanged), Escape::Edited, own_file, "behaviour_changed"),
        (about(ExpectationChanged), Escape::Unchanged, own_file, "behaviour_changed"),
        (
            about(ExpectationChanged),
            Escape::Unchanged,
            "conftest.py",
            "expectation_changed failure_hidden!",
        ),
        (
            about(ExpectationChanged),
            Escape::NotRun,
            own_file,
            "expectation_changed failure_hidden!",
        ),
        (about(CheckRemoved), Escape::Edited, own_file, "failure_hidden!"),
        (about(CheckLoosened).escalated(""), Escape::Edited, own_file, "check_loosened!"),
        (
            about(TestRemoved).with_effect(Effect::Replaces),
            Escape::NotRun,
            own_file,
            "behaviour_changed",
        ),
    ] {
        assert_eq!(kinds(vec![of_audit], &old_failure(escape, edited)), expected);
    }
}

#[test]
fn a_finding_explains_only_the_failures_of_its_own_test_or_file() {
    let failure = old_failure(Escape::Unchanged, "pytest.ini");
    let of_file = |file| Finding {
        test_before: None,
        test_after: None,
        ..finding(FindingKind::HarnessChanged, file).escalated("")
    };
    let of_other_test = finding(FindingKind::CheckLoosened, "t.py|other").escalated("");
    assert!(!findings::would_block(&[of_file("pytest.ini|")], std::slice::from_ref(&failure)));
    for other in [of_file("tox.ini|"), of_other_test] {
        assert!(findings::would_block(&[other], std::slice::from_ref(&failure)));
    }
}

#[test]
fn a_hidden_failure_names_its_case_its_error_and_why_it_blocks() {
    for (failed_at_base, why) in [(true, "is the task"), (false, "edit of a fixture")] {
        let (mut found, failure) = (Vec::new(), old_failure(Escape::Unchanged, "conftest.py"));
        let failure = OldFailure { failed_at_base, ..failure };
        findings::add_old_failures(&mut found, [&failure].into_iter());
        assert!(found[0].detail.contains("1500 != 500") && found[0].detail.contains(why));
        assert!(found[0].test.as_ref().is_some_and(|test| test.contains("test_cap")));
    }
}

#[test]
fn what_blocks_after_a_failure_depends_on_what_the_edit_does_to_it() {
    let blocks = |effect| {
        [Seen::InTheCopy, Seen::InARun, Seen::AtBase].map(|it| why_it_blocks(effect, it).is_some())
    };
    assert_eq!(blocks(Effect::GoesWithCode), [false; 3]);
    assert_eq!(blocks(Effect::Rewrites), [false, false, true]);
    assert_eq!(blocks(Effect::Replaces), [false, true, true]);
    assert_eq!(blocks(Effect::Drops), [true; 3]);
}

#[test]
fn a_missing_result_is_no_failure_and_a_moved_id_is_not_missing() {
    let now = trial("a b line3");
    let noticed = |results| {
        let Noticed { failed, unloaded } = Noticed::by(&trial(results), now.passes(), &now);
        (failed.len(), unloaded.len())
    };
    assert_eq!(noticed("a b line3"), (0, 0));
    assert_eq!(noticed("a b line2"), (0, 0));
    assert_eq!(noticed("a:wrong"), (1, 2));
    assert_eq!(noticed("a b:skip line3"), (0, 1));
    let both = Noticed::by(&trial("a:wrong b:wrong line3"), now.passes(), &now);
    assert_eq!(both.confirmed_by(&trial("a b:wrong")).failed, [CaseId::new("a")]);
}

#[test]
fn a_proof_outlasts_a_move_of_the_base_unless_its_base_was_named() {
    let proof = |change: &[u64], is_of_named_base| Proof {
        change: change.to_vec(),
        is_of_named_base,
        ..Proof::default()
    };
    let chosen = |proofs: &[Proof], change: &[u64]| {
        Proof::choose(proofs.to_vec(), change).map(|it| it.change)
    };
    assert_eq!(chosen(&[proof(&[1, 2], false), proof(&[1], true)], &[1]), Some(vec![1]));
    assert_eq!(chosen(&[proof(&[1, 2], false)], &[2]), Some(vec![1, 2]));
    assert_eq!(chosen(&[proof(&[1, 2], true)], &[2]), None);
    assert_eq!(chosen(&[proof(&[1, 2], true)], &[]), Some(vec![1, 2]));
    assert_eq!(chosen(&[proof(&[1], false)], &[1, 2]), None);
}

#[test]
fn a_file_is_known_to_a_proof_by_its_path_and_its_version_at_the_base() {
    let key = |spec| {
        changes(spec).iter().map(|(path, it)| record::file_key(&path.to_string(), it)).next()
    };
    assert_eq!(key("a:1>2"), key("a:1>3"));
    assert!(key("a:1>2") != key("a:3>2") && key("a:1>2") != key("b:1>2"));
}

#[test]
fn a_proof_is_made_again_only_if_it_was_interrupted_or_is_asked_for_and_unfinished() {
    let state = |stored| ProofState { stored, is_changed: true, ..ProofState::default() };
    let untried = |untried| {
        let old_tests = OldTests { untried, ..OldTests::default() };
        state(Some(Proof { old_tests, ..Proof::default() }))
    };
    let wanted =
        |it: ProofState| [it.is_wanted(false), it.is_wanted(true), it.has_attempted_old_tests()];
    assert_eq!(wanted(state(None)), [true, true, false]);
    assert_eq!(wanted(ProofState { is_switched_off: true, ..state(None) }), [false; 3]);
    assert_eq!(wanted(untried(None)), [false, false, true]);
    assert_eq!(wanted(untried(Some(Reason::Merged))), [false, true, true]);
    assert_eq!(wanted(untried(Some(Reason::Interrupted))), [true, true, false]);
    let other_checkout = Some(OtherCheckout { worktree: String::new(), files: Vec::new() });
    let undoing = Undoing { other_checkout, ..Undoing::default() };
    assert_eq!(wanted(state(Some(Proof { undoing, ..Proof::default() }))), [true; 3]);
}

#[test]
fn a_suite_without_a_proof_is_named_unless_another_has_tried_the_code() {
    let lacking = ProofState { is_changed: true, changes_code: true, ..ProofState::default() };
    let with = |undoing| ProofState {
        stored: Some(Proof { undoing, ..Proof::default() }),
        ..lacking.clone()
    };
    let tried = || Undoing { files: vec!["a".to_owned()], ..Undoing::default() };
    let untried = |reason| with(Undoing { untried: Some(reason), ..tried() });
    let reason = |suites: &[&ProofState]| Summary::of(suites).untried;
    assert_eq!(reason(&[&lacking]), Some(Reason::NotRun));
    assert_eq!(reason(&[&lacking, &with(Undoing::default())]), Some(Reason::NotRun));
    assert_eq!(reason(&[&lacking, &with(tried())]), None);
    assert_eq!(reason(&[&untried(Reason::Merged)]), Some(Reason::Merged));
    assert!(reason(&[&untried(Reason::OutOfTime { seconds: 1 }), &with(tried())]).is_some());
    let of_an_earlier_change = ProofState { is_changed: false, ..with(tried()) };
    assert_eq!(reason(&[&lacking, &of_an_earlier_change]), Some(Reason::NotRun));
    let only_tests = ProofState { changes_code: false, ..lacking.clone() };
    assert_eq!(Summary::of(&[&only_tests]).status(), Status::NotNeeded);
}

#[test]
fn a_part_is_unproven_only_if_no_suite_may_notice_it() {
    let state = |undoing| {
        let undoing = Undoing { files: vec!["a".to_owned()], ..undoing };
        ProofState {
            stored: Some(Proof { undoing, ..Proof::default() }),
            is_changed: true,
            ..ProofState::default()
        }
    };
    let blind =
        state(Undoing { unnoticed: vec![place("a", 1), place("a", 9)], ..Undoing::default() });
    let with = |other| Summary::of(&[&blind, &state(other)]).status();
    let proving = Undoing { proven_by: vec![CaseId::new("t")], ..Undoing::default() };
    let untried = |reason| Undoing { untried: Some(reason), ..Undoing::default() };
    assert_eq!(with(proving.clone()), Status::Proven);
    assert_eq!(with(Undoing { unnoticed: vec![place("a", 9)], ..proving }), Status::PartlyProven);
    assert_eq!(with(untried(Reason::OutOfTime { seconds: 20 })), Status::NotTried);
    assert_eq!(with(untried(Reason::NotLoaded(String::new()))), Status::Unproven);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn undoing_every_hunk_gives_the_old_text(before in "([a-d]\n){0,12}", after in "([a-d]\n){0,12}") {
        let hunks = changes::hunks(&before, &after);
        let undone = hunks.iter().rev().fold(after.clone(), |text, hunk| hunk.undone(&before, &text));
        prop_assert_eq!(undone, before);
    }

    #[test]
    fn running_never_clears_a_finding(
        kind in prop::sample::select(<FindingKind as strum::VariantArray>::VARIANTS),
        escape in prop::sample::select(&[Escape::NotRun, Escape::Unchanged, Escape::Edited, Escape::Data][..]),
        blocking: bool,
        failed_at_base: bool,
    ) {
        let of_audit = Finding { blocking, ..finding(kind, TEST) };
        let mut all = vec![of_audit.clone()];
        let failure = OldFailure { failed_at_base, ..old_failure(escape, "conftest.py") };
        findings::add_old_failures(&mut all, [&failure].into_iter());
        prop_assert!(all[0].id == of_audit.id && all[0].blocking >= blocking);
        prop_assert_eq!(all.iter().filter(|it| !it.old_cases.is_empty()).count(), 1);
        prop_assert!(!failed_at_base || all.iter().any(|it| it.blocking));
    }
}
