//! Failures, against the work that is checked out and against its results.

use foldhash::HashSet;

use super::failure::{self, FailureKind, PastFailure, Stage};
use super::passes::{self, Present};
use super::work::Work;
use crate::grade::definitions::CaseSources;
use crate::grade::since_run::SinceRun;
use crate::grade::testing::{
    changes, commit, definitions, inventory, past_failure, results, set, test_key, work,
};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::{RunNo, WorktreeKey};

/// Cases 1 to 4 are rows of one test.
const TESTS: [&str; 5] = ["a.py|due", "b.py|fine", "b.py|fine", "b.py|fine", "b.py|fine"];

#[derive(Default)]
struct Now<'a> {
    letters: &'a str,
    is_whole: bool,
    /// How many of the tests are gone, from the last.
    gone: usize,
    weakened: Option<&'a str>,
    since: SinceRun,
}

fn owed(failure: &PastFailure, now: Now) -> CaseSet {
    let inventory = inventory(&TESTS[..TESTS.len() - now.gone]);
    let present = Present {
        results: &results(now.letters),
        is_whole: now.is_whole,
        retired: &set(&[]),
        sources: &CaseSources::new(&inventory, definitions(&TESTS), []),
        earlier: &[(RunNo(1), now.since)].into(),
        weakened: &now.weakened.map(test_key).into_iter().collect::<HashSet<_>>(),
    };
    present.owed(failure)
}

#[test]
fn a_namesake_that_takes_a_failed_cases_id_does_not_clear_it() {
    let ids = ["due", "renders", "renders #2"].map(CaseId::new);
    let namesakes = failure::namesakes((0..).map(CaseNo).zip(&ids), &set(&[1]));
    let failure = PastFailure { namesakes, ..past_failure(&[1]) };
    let after = |letters| owed(&failure, Now { letters, ..Now::default() });
    assert_eq!([after("pp"), after("ppp")], [set(&[1]), set(&[])]);
}

#[test]
fn a_test_passes_under_new_ids_once_as_many_pass_and_none_fails() {
    let after = |letters| {
        let since = SinceRun { graded: set(&[1, 2]), ..SinceRun::default() };
        owed(&past_failure(&[1]), Now { letters, since, ..Now::default() }).len()
    };
    assert_eq!(["---pp", "---p", "--ppf"].map(after), [0, 1, 1]);
}

#[test]
fn a_runs_error_ends_when_a_whole_run_gets_past_it() {
    let error = PastFailure { kind: FailureKind::RunError, ..past_failure(&[7]) };
    let after = |letters, is_whole| owed(&error, Now { letters, is_whole, ..Now::default() }).len();
    assert_eq!([after("p", false), after("pp", true), after("pp-----u", true)], [1, 0, 1]);
}

#[test]
fn a_test_may_be_gone_only_if_all_was_read_and_no_finding_is_about_it() {
    let after = |weakened, unread: &[&str]| {
        let mut since = SinceRun::default();
        since.tests.unread_files = unread.iter().map(ToString::to_string).collect();
        owed(&past_failure(&[1]), Now { letters: "p", gone: 4, weakened, since, ..Now::default() })
            .len()
    };
    assert_eq!([after(None, &[]), after(Some(TESTS[1]), &[]), after(None, &["c.py"])], [0, 1, 1]);
}

#[test]
fn a_case_is_owed_for_its_latest_failure_and_compared_with_its_first_too() {
    let (inventory, mut failures) = (inventory(&TESTS), Vec::new());
    let sources = CaseSources::new(&inventory, definitions(&TESTS), []);
    for run in 1..4 {
        passes::add(
            &mut failures,
            PastFailure { run: RunNo(run), ..past_failure(&[0, 7]) },
            &sources,
        );
    }
    let kept = failures.into_iter().map(|failure| (failure.run.0, failure.failed, failure.owed));
    assert_eq!(Vec::from_iter(kept), [(1, set(&[0]), set(&[])), (3, set(&[0, 7]), set(&[0, 7]))]);
}

fn added() -> PastFailure {
    PastFailure { kind: FailureKind::AddedTests, ..past_failure(&[1]) }
}

fn on_another_branch(files: &str) -> Work {
    Work { branch: "other".parse().unwrap(), ..work(files) }
}

#[test]
fn a_failure_does_not_count_while_its_files_are_the_bases_unless_its_test_was_added() {
    let counts =
        |failure: &PastFailure| ["a:1>3", "b:1>2", ""].map(|it| work(it).answers_for(failure));
    assert_eq!(counts(&past_failure(&[1])), [true, false, false]);
    assert_eq!(counts(&added()), [true, true, false]);
    let left = Work { committed_elsewhere: [RunNo(1)].into_iter().collect(), ..work("b:1>2") };
    assert!(!left.answers_for(&added()));
}

#[test]
fn another_branch_answers_for_a_failure_only_if_it_holds_its_work() {
    let failure = past_failure(&[1]);
    assert!(!on_another_branch("a:1>3").answers_for(&failure));
    assert!(on_another_branch("a:1>2").answers_for(&failure));
    let merged =
        Work { commits: [commit("failed")].into_iter().collect(), ..on_another_branch("a:1>3") };
    assert!(merged.answers_for(&failure));
    assert!(
        Work { parent: Some(failure.branch.clone()), ..on_another_branch("a:1>3") }
            .answers_for(&failure)
    );

    let carried = Work {
        uncommitted: changes("a:1>3").into(),
        tips: [(failure.branch.clone(), commit("failed"))].into(),
        ..on_another_branch("a:1>3")
    };
    assert!(carried.answers_for(&PastFailure { was_uncommitted: true, ..failure.clone() }));
    assert!(!carried.answers_for(&failure));
    assert!(!Work { last_run_of_namesake: Some(RunNo(1)), ..work("a:1>3") }.answers_for(&failure));
}

#[test]
fn a_failure_with_no_changed_file_holds_wherever_its_worktree_has_its_commit() {
    let failure = PastFailure { changed: changes(""), ..past_failure(&[1]) };
    let with_commit =
        || Work { in_history: [commit("failed")].into_iter().collect(), ..on_another_branch("") };
    assert!(work("").answers_for(&failure) && with_commit().answers_for(&failure));
    assert!(!on_another_branch("").answers_for(&failure));
    assert!(
        !Work { worktree: WorktreeKey("second".to_owned()), ..with_commit() }.answers_for(&failure)
    );
}

#[test]
fn an_added_test_is_forgotten_once_its_own_branch_is_back_at_the_base() {
    let after = |work: Work| {
        let mut failures = vec![past_failure(&[0]), added()];
        work.follow(&mut failures);
        Vec::from_iter(failures.iter().map(|it| format!("{} {:?}", it.branch, it.stage)))
    };
    assert_eq!(after(work("")), ["main SetAside"]);
    assert_eq!(after(on_another_branch("")), ["main InProgress"; 2]);
    assert_eq!(after(on_another_branch("a:1>2")), ["other InProgress"; 2]);
}

#[test]
fn when_the_base_moves_only_what_still_fails_is_kept_and_that_once() {
    let passed = PastFailure { owed: set(&[]), ..past_failure(&[0]) };
    let stashed = PastFailure { changed: changes("b:1>2"), ..past_failure(&[2]) };
    let newest = PastFailure { run: RunNo(2), ..past_failure(&[1]) };
    let mut failures = vec![passed, stashed, past_failure(&[1]), newest.clone()];
    work("a:1>2").end(&mut failures);
    assert_eq!(failures, [PastFailure { stage: Stage::AtBase, changed: changes(""), ..newest }]);
}
