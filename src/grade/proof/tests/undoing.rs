//! The mixes that are run, and what the new tests' results on old code show.

use super::changes::{Run, change, code, hunks, read, unread};
use super::trial;
use crate::grade::proof::change::Mix;
use crate::grade::proof::edit::TestEdit::{Data, Tests};
use crate::grade::proof::findings;
use crate::grade::proof::record::Undoing;
use crate::grade::proof::undoing::{self, Noticed};
use crate::grade::testing::test_change;
use crate::model::case::CaseId;

#[test]
fn a_hunk_is_an_edit_beyond_comments_and_begins_at_its_first_line_of_code() {
    let found = |before, after| {
        Vec::from_iter(hunks(before, after).iter().map(|it| (it.line, it.is_only_imports)))
    };
    assert_eq!(found("a\nb", "a\n# why\nb"), []);
    assert_eq!(found("# x\na\nb\nc", "# y\na\n# why\nuse z\nB\nc"), [(5, false)]);
    assert_eq!(found("use x\na\nb", "use y\na\nB"), [(1, true), (3, false)]);
    assert_eq!(found("a\nb\nc", "a\nc"), [(2, false)]);
    assert_eq!(found("a\n# x\nb\nc", "a\n# y\nb\nC"), [(4, false)]);
}

#[test]
fn each_mix_takes_its_own_files_from_the_base() {
    let change = change([
        code("a", "1\n-\n2\n", "3\n-\n4\n"),
        code("b", "5\n", "6\n"),
        read("t", Tests, ["", ""]),
        unread("d", Data),
    ]);
    let files = |mix| {
        let text = |(path, bytes): (_, Option<_>)| {
            format!("{path}={}", String::from_utf8(bytes.unwrap()).unwrap().replace('\n', ""))
        };
        Vec::from_iter(change.files_of(&mix).into_iter().map(text)).join(" ")
    };
    assert_eq!(files(Mix::Untouched), "");
    assert_eq!(files(Mix::Base), "a=base b=base t=base d=base");
    assert_eq!(files(Mix::OldTests), "t=old d=old");
    assert_eq!(files(Mix::OldTestsWithNewData), "t=old");
    assert_eq!(files(Mix::Undone), "a=1-2 b=5");
    assert_eq!(files(Mix::FileUndone("b".to_owned())), "b=5");
    assert_eq!(files(Mix::HunkUndone("a".to_owned(), 0)), "a=1-4");
    assert!(files(Mix::Broken(vec!["z".to_owned()])).starts_with("z=)("));
}

#[test]
fn the_changed_files_with_tests_are_run_first() {
    let now = Run::of("a.cap b.sms");
    let selection = undoing::likeliest(&change([read("t/a.py", Tests, ["", ""])]), &now.1);
    assert_eq!(Vec::from_iter(now.results().passes_in(&selection)), [&CaseId::new("a.cap")]);
    assert_eq!(now.1.selection([&CaseId::new("a.cap")]), selection);
    assert_eq!(now.1.tests().count(), 2);
    assert_eq!(undoing::likeliest(&change([code("a.py", "1", "2")]), &now.1), None);
}

#[test]
fn a_failure_may_be_chance_unless_a_changed_file_notices_too() {
    let now = Run::of("a.cap b.sms other");
    let may_be_chance = |results, edited| {
        let noticed = Noticed::by(&trial(results), now.0.passes(), &now.0);
        noticed.may_be_chance(&change([edited]), &now.1)
    };
    let tests = || unread("t/a.py", Tests);
    assert!(may_be_chance("a.cap b.sms:slow other", tests()));
    assert!(!may_be_chance("a.cap:wrong b.sms:slow other", tests()));
    assert!(!may_be_chance("a.cap other", tests()));
    assert!(!may_be_chance("a.cap b.sms other:slow", tests()));
    assert!(may_be_chance("a.cap b.sms other:slow", code("fines.py", "a", "b")));
}

#[test]
fn the_changes_own_tests_are_named_first_and_alone_if_they_only_fail_to_load() {
    let proof = |results, own: &str| {
        let (now, mut found) = (Run::of("a.cap a.due"), Undoing::default());
        let noticed = Noticed::by(&trial(results), now.0.passes(), &now.0);
        assert_eq!(noticed.is_empty(), results == "a.cap a.due");
        found.note_proof(&noticed, &now.1, &[test_change(None, own)]);
        let cases = Vec::from_iter(found.proven_by.iter().map(CaseId::as_str)).join(" ");
        format!("{cases}{}", if found.is_only_loading { "?" } else { "" })
    };
    assert_eq!(proof("a.cap:wrong a.due:wrong", "t/a.py|due"), "a.due a.cap");
    assert_eq!(proof("a.cap:wrong", "t/a.py|due"), "a.cap");
    assert_eq!(proof("", "t/a.py|due"), "a.due?");
    assert_eq!(proof("", "t/b.py|sms"), "a.cap a.due?");
    assert_eq!(proof("a.cap a.due", "t/a.py|due"), "?");
}

#[test]
fn unnoticed_code_is_one_note_for_each_file_and_imports_are_none() {
    let change = change([
        code("a", "use x\n-\n1\n=\n2", "use y\n-\n3\n=\n4"),
        code("b", "1", "2"),
        code("c", "# x", "# y"),
    ]);
    let mut found = Undoing::new(&change);
    assert_eq!(found.files, ["a", "b"]);
    change.code_edits().for_each(|(path, code)| found.note_unnoticed_file(path, code));
    let notes = Vec::from_iter(findings::unproven(&found.unnoticed));
    assert_eq!(Vec::from_iter(notes.iter().map(|it| (&*it.file, it.line))), [("a", 3), ("b", 1)]);
    assert!(notes[0].detail.contains("or the one at line 5"));
}

#[test]
fn the_code_to_break_is_the_changed_code_and_then_the_nearest_that_the_command_does_not_name() {
    let change = change([code("src/x/a.py", "1", "2"), code("src/x/gone.py", "1", "")]);
    assert_eq!(undoing::changed_code(&change), ["src/x/a.py"]);
    let all = "src/x/b.js lib/c.py src/x/d.py src/x/a.py src/x/e.txt run.py";
    let others = undoing::other_code(&change, all.split(' ').map(str::to_owned), "python run.py");
    assert_eq!(others, ["src/x/d.py", "lib/c.py", "src/x/b.js"]);
}

#[test]
fn two_runs_agree_on_a_pass_or_on_a_failures_cause() {
    let agree = |one, other| trial(one).agrees_on(&trial(other), &CaseId::new("a"));
    assert!(agree("a", "a") && agree("a:wrong", "a:wrong"));
    assert!(!agree("a", "") && !agree("a:wrong", "a:broken"));
}
