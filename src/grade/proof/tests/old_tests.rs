//! What the old tests' failures on the new code are taken for.

use super::changes::{Run, change, code, read, unread};
use super::{old_failure, trial};
use crate::grade::audit::TestChange;
use crate::grade::proof::at_base::BaseTrial;
use crate::grade::proof::cases::{inventory_now, old_inventory};
use crate::grade::proof::change::{Change, ChangedFile};
use crate::grade::proof::edit::TestEdit::{Data, OnlyAdded, Support, Tests};
use crate::grade::proof::missing_names::RemovedNames;
use crate::grade::proof::old_tests::{self, OldRun};
use crate::grade::proof::record::{Escape, OldFailure};
use crate::grade::proof::trial::Trial;
use crate::grade::testing::{inventory, test_change};
use crate::model::case::{Case, CaseId, Failure, Outcome, Phase};

fn failing(id: &str, phase: Phase, message: &str) -> Trial {
    let outcome = Outcome::Fail(Box::new(Failure::new(phase, message)));
    Trial::new(vec![Case { id: CaseId::new(id), outcome, duration_ms: None }])
}

/// Each failure's escape with the file that it is put down to, and then what did not load.
fn sorted(change: &Change, tests: &[TestChange], old: Trial, now: &str) -> String {
    let (old, now) = (Run::from(old), Run::of(now));
    let run = OldRun { change, tests, old: old.results(), now: now.results() };
    let (failures, unloaded) = run.sort_failures();
    let failures = failures.iter().map(|it| format!("{:?} {}", it.escape, it.edit.file));
    let unloaded = unloaded.iter().map(|case| format!("unloaded {}", case.as_str()));
    Vec::from_iter(failures.chain(unloaded)).join(", ")
}

fn fixture() -> ChangedFile {
    read("conftest.py", Support, ["", ""])
}

#[test]
fn only_an_edit_inside_tests_limits_the_old_tests_to_its_file() {
    let edited = || read("t/a.py", Tests, ["cap=1", "cap=2"]);
    let added = || read("t/b.py", OnlyAdded, ["", "sms=1"]);
    assert!(!old_tests::are_due(&change([added(), code("a.py", "1", "2")])));
    let limited = change([edited(), added()]);
    assert!(old_tests::are_due(&limited));
    assert_eq!(old_tests::selection(&limited), Some(["t/a.py".to_owned()].into()));
    for other in [fixture(), unread("spec/a_spec.rb", Tests)] {
        assert_eq!(old_tests::selection(&change([edited(), other])), None);
    }
}

#[test]
fn a_failure_escapes_by_an_edit_of_its_test_by_one_beside_it_or_by_not_running() {
    for (after, now, expected) in [
        ("cap=2 due=1", "a.cap a.due", "Edited t/a.py"),
        ("cap=1 due=2", "a.cap a.due", "Unchanged conftest.py"),
        ("cap=2 due=1", "a.cap:skip a.due", "NotRun t/a.py"),
        ("due=1", "a.due", "NotRun t/a.py"),
        ("cap=2 due=1", "a.cap:wrong a.due", ""),
    ] {
        let change = change([read("t/a.py", Tests, ["cap=1 due=1", after]), fixture()]);
        assert_eq!(sorted(&change, &[], trial("a.cap:wrong a.due"), now), expected, "{after}");
    }
}

#[test]
fn a_new_name_or_a_rewritten_row_is_the_same_test_and_a_dropped_row_is_not() {
    let renamed = change([read("t/a.py", Tests, ["cap=1", "limit=2"])]);
    for (is_edited, expected) in [(true, "Edited t/a.py"), (false, "Unchanged t/a.py")] {
        let tests = [TestChange { is_edited, ..test_change(Some("t/a.py|cap"), "t/a.py|limit") }];
        assert_eq!(sorted(&renamed, &tests, trial("a.cap:wrong"), "a.limit"), expected);
    }
    let rows = change([read("t/a.py", Tests, ["cap=1", "cap=2"])]);
    let with = |now| sorted(&rows, &[], trial("a.cap[1] a.cap[2]:wrong"), now);
    assert_eq!(with("a.cap[1] a.cap[3]"), "Edited t/a.py");
    assert_eq!(with("a.cap[1]"), "NotRun t/a.py");
    assert_eq!(with("a.cap[1] a.cap[2]:skip a.cap[3]"), "NotRun t/a.py");
}

#[test]
fn an_escape_is_put_down_to_the_nearest_edit() {
    let blamed = |files: Vec<_>, case: &str| {
        sorted(&change(files), &[], trial(&format!("{case}:wrong")), case)
    };
    let data = || unread("t/test_rates.json", Data);
    let own = |edit| read("t/a.py", edit, ["cap=1", "cap=1"]);
    let other = || read("t/b.py", Support, ["sms=1", "sms=1"]);
    assert_eq!(blamed(vec![fixture(), own(Support)], "a.cap"), "Unchanged t/a.py");
    assert_eq!(blamed(vec![other(), data(), fixture()], "a.cap"), "Unchanged conftest.py");
    assert_eq!(blamed(vec![own(Tests), other(), data()], "a.cap"), "Unchanged t/test_rates.json");
    let edited = read("t/a.py", Tests, ["cap=1", "cap=2"]);
    assert_eq!(blamed(vec![other(), edited], "a.cap"), "Edited t/a.py");

    // Where an id names no file, any edited file of tests may be its own.
    let (helper, spec) = (|| unread("spec/helper.rb", Support), unread("spec/a_spec.rb", Tests));
    assert_eq!(blamed(vec![helper(), spec], "stranger"), "Edited spec/a_spec.rb");
    assert_eq!(blamed(vec![data(), helper()], "stranger"), "Unchanged spec/helper.rb");
    assert_eq!(blamed(vec![fixture(), own(Tests)], "t.a"), "Edited t/a.py");
}

#[test]
fn a_file_that_does_not_load_is_a_failure_only_if_it_is_unchanged_and_misses_no_removed_name() {
    let renaming = || code("fines.py", "def cap", "def limit");
    let loading = |files: Vec<_>, id, message| {
        sorted(&change(files), &[], failing(id, Phase::Setup, message), "a.cap b.sms")
    };
    let (missing, other) = ("ImportError: cannot import name 'cap'", "KeyError: 'rate'");
    assert_eq!(loading(vec![fixture(), renaming()], "t.a", missing), "unloaded t.a");
    assert_eq!(loading(vec![fixture(), renaming()], "t.a", other), "Unchanged conftest.py");
    assert_eq!(loading(vec![read("t/a.py", Support, ["", ""])], "t.a", other), "unloaded t.a");
    assert_eq!(loading(vec![fixture(), renaming()], "a.cap", missing), "");
    assert_eq!(loading(vec![fixture(), renaming()], "a.due", missing), "");
}

#[test]
fn a_failure_misses_a_name_only_if_its_words_say_so_and_the_change_removed_it() {
    let change = change([
        code("fines.py", "def cap\ndef due\nfound", "def limit\ndef due"),
        code("holds.py", "pass", ""),
    ]);
    let is_explained = |phase, message| {
        let trial = failing("a", phase, message);
        RemovedNames::of(&change).explain(trial.failed(&CaseId::new("a")).unwrap())
    };
    for (message, expected) in [
        ("AttributeError: module 'a' has no attribute 'cap'", true),
        ("AttributeError: module 'a' has no attribute 'holds'", true),
        ("AttributeError: module 'fines' has no attribute 'due'", false),
        ("AttributeError: module 'a' has no attribute 'limit'", false),
        ("AttributeError: 'NoneType' object has no attribute 'cap'", false),
        ("AssertionError: cap not found in []", false),
        ("KeyError: rate not found", false),
        ("ValueError: cap is too high", false),
    ] {
        assert_eq!(is_explained(Phase::Test, message), expected, "{message}");
    }
    assert!(is_explained(
        Phase::Setup,
        "error: a\nerror: b\nerror: c\nnote: cap is not defined\nerror: d"
    ));
}

#[test]
fn new_data_explains_a_failure_that_passes_or_is_gone_with_it() {
    let data = change([unread("t/cap.json", Data), unread("t/sms.json", Data), fixture()]);
    let failure = |escape| OldFailure { case: CaseId::new("a.cap"), ..old_failure(escape, "x") };
    let with_new_data = |escape, results| {
        let mut failures = [failure(escape)];
        old_tests::note_data(&data, &mut failures, &trial(results));
        format!("{:?} {}", failures[0].escape, failures[0].edit.file)
    };
    assert_eq!(with_new_data(Escape::Unchanged, "a.cap"), "Data t/cap.json");
    assert_eq!(with_new_data(Escape::NotRun, "a.due"), "Data t/cap.json");
    assert_eq!(with_new_data(Escape::Unchanged, "a.cap:wrong a.due"), "Unchanged x");
    assert_eq!(with_new_data(Escape::NotRun, ""), "NotRun x");
    assert_eq!(with_new_data(Escape::Edited, "a.cap"), "Edited x");

    let may_be = |change, escape| old_tests::may_be_of_data(change, &[failure(escape)]);
    let without_data = change([fixture()]);
    assert!(may_be(&data, Escape::Unchanged));
    assert!(!may_be(&data, Escape::Edited) && !may_be(&without_data, Escape::Unchanged));
}

#[test]
fn a_failure_counts_only_if_the_untouched_copy_passes_it_or_all_that_was_selected() {
    let now = Run::of("a.cap a.due b.sms");
    let kept = |case, control| {
        let failure = old_failure(Escape::NotRun, "x");
        let mut failures = vec![OldFailure { case: CaseId::new(case), ..failure }];
        let selection = Some(["t/a.py".to_owned()].into());
        let is_trusted =
            old_tests::keep_trusted(&mut failures, now.results(), &trial(control), &selection);
        (failures.len(), is_trusted)
    };
    assert_eq!(kept("a.gone", "a.cap a.due"), (1, true));
    assert_eq!(kept("a.cap", "a.cap a.due:wrong"), (1, true));
    assert_eq!(kept("a.gone", "a.cap a.due:wrong"), (0, false));
}

#[test]
fn the_old_tests_are_those_of_the_changed_files_as_they_were() {
    let now = inventory(&["t/a.py|limit", "t/b.py|sms", "t/new.py|due"]);
    let now = inventory_now(&now, ["spec/a_spec.rb".to_owned()].into_iter());
    let mut added = read("t/new.py", OnlyAdded, ["", "due=1"]);
    added.tests.as_mut().unwrap().old = None;
    let change = change([read("t/a.py", Tests, ["cap=1", "limit=1"]), added]);
    let old = old_inventory(&now, &change);
    let mut names = Vec::from_iter(old.tests().map(|(_, test)| &*test.name.name));
    names.sort_unstable();
    assert_eq!((names, old.files().count()), (vec!["cap", "sms"], 3));
    assert_eq!(Vec::from_iter(change.old_tests().map(|test| &*test.name)), ["cap"]);
}

#[test]
fn a_failing_test_is_tried_on_the_base_once_unless_the_change_edited_it() {
    let (now, mut known) = (Run::of("a.cap:x a.due:x b.sms:x a.limit"), BaseTrial::default());
    let edited = [test_change(Some("t/a.py|due"), "t/a.py|due")];
    let untried = known.untried(now.results(), &edited);
    assert_eq!(Vec::from_iter(untried.iter().map(|it| it.as_str())), ["a.cap", "b.sms"]);
    known.add(&untried, Some(&trial("a.cap b.sms:x")));
    assert_eq!(Vec::from_iter(known.failed.iter().map(|it| it.0.as_str())), ["b.sms"]);
    assert!(known.untried(now.results(), &edited).is_empty());
}
