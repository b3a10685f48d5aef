//! The rules, fed run by run as an import feeds them.

use proptest::prelude::*;

use super::findings::FindingFacts;
use super::*;
use crate::grade::arrival::{self, Arrival};
use crate::grade::audit::{Comparison, Effect, Finding, FindingKind};
use crate::grade::content::FileList;
use crate::grade::content_results::{ContentResults, FreshResults, IncomingResults};
use crate::grade::definitions::{CaseSources, Definitions, Inventory};
use crate::grade::freshness::Staleness;
use crate::grade::since_run::{EarlierRuns, SinceRun};
use crate::grade::testing::{
    at, definitions, files, finding, inventory, results, seeded, set, test_change, work,
};
use crate::model::case_set::CaseSet;
use crate::model::ids::{CriterionId, FindingId, Label, RunNo};

const TESTS: [&str; 4] = ["t/a.py|due", "t/a.py|fine", "t/a.py|hold", "t/b.py|sms"];

#[derive(Default)]
struct Branch {
    inventory: Inventory,
    definitions: Definitions,
    suites: Vec<SuiteFacts>,
    runs: Vec<RunOnContent>,
    run_count: i64,
    earlier: EarlierRuns,
    change: Comparison,
    waived: CaseSet,
    accepted: Vec<FindingId>,
    criteria: Vec<(CriterionId, Label, CaseSet)>,
    /// For the next run only.
    flags: RunFlags,
    changes: Option<ChangesSinceRun>,
    is_own_command: bool,
    /// After the last run.
    leaves_nothing_open: bool,
    due: String,
    speaking_run: Option<usize>,
}

impl Branch {
    /// Case `n` belongs to the `n`th test.
    fn with_tests(tests: &[&str]) -> Self {
        Self { inventory: inventory(tests), definitions: definitions(tests), ..Self::default() }
    }

    /// With the usual tests, after a whole green run and an edit.
    fn edited() -> Self {
        let mut branch = Self::with_tests(&TESTS);
        assert_eq!(branch.run("pppp"), "");
        branch.edit();
        branch
    }

    fn edit(&mut self) -> &mut Self {
        self.suites.iter_mut().for_each(|suite| suite.on_content = ContentResults::default());
        self.runs.clear();
        self
    }

    fn suite(&mut self, name: &str) -> &mut SuiteFacts {
        if self.suites.iter().all(|suite| &*suite.name != name) {
            self.suites.push(SuiteFacts { name: name.parse().unwrap(), ..SuiteFacts::default() });
        }
        self.suites.iter_mut().find(|suite| &*suite.name == name).unwrap()
    }

    fn declare(&mut self, name: &str) -> &mut Declared {
        self.suite(name).declared.insert(Declared { is_changed: true, ..Declared::default() })
    }

    fn run_own_command(&mut self, letters: &str) -> String {
        self.is_own_command = true;
        self.run(letters)
    }

    fn since(&mut self, run: i64) -> &mut SinceRun {
        self.earlier.entry(RunNo(run)).or_default()
    }

    fn run(&mut self, letters: &str) -> String {
        self.run_in("default", letters)
    }

    fn with_content<T>(&self, ask: impl FnOnce(ContentFacts) -> T) -> T {
        let sources =
            &CaseSources::new(&self.inventory, self.definitions.clone(), &self.change.tests);
        let (suites, earlier, change, waived) =
            (&self.suites, &self.earlier, &self.change, &self.waived);
        let accepted = &self.accepted.iter().cloned().collect();
        let open = &FindingFacts { suites, earlier, sources, accepted, waived }.judge(change);
        let work: Option<&FileList> = Some(&files(&["a"]));
        ask(ContentFacts {
            is_known: true,
            is_committed: false,
            work,
            sources,
            earlier,
            change,
            open,
            waived,
            suites,
        })
    }

    /// The concerns, a note in brackets, each with its cases and its findings' kinds.
    fn run_in(&mut self, name: &str, letters: &str) -> String {
        let (results, mut flags) = (&results(letters), std::mem::take(&mut self.flags));
        self.run_count += 1;
        let (at, is_reported) = (at(self.run_count), !flags.self_reported);
        let fresh = flags.is_fresh().then(|| FreshResults { cases: results.all(), as_of: at });
        let arrival = Arrival {
            run: RunNo(self.run_count),
            incoming: IncomingResults { results, at, fresh: fresh.as_slice() },
            of_run: results,
            namesakes: set(&[]),
            is_reported,
            is_own_command: std::mem::take(&mut self.is_own_command),
            git_failed: false,
            work: &work("a:1>2"),
        };
        self.suite(name).ledger.note(results, is_reported);
        let mut suite = self.suite(name).clone();
        self.with_content(|content| arrival::receive(&mut suite, &content, &arrival, &mut flags));
        *self.suite(name) = suite.clone();
        self.runs.insert(
            0,
            RunOnContent {
                suite: suite.name.clone(),
                results: results.clone(),
                is_fresh: flags.is_fresh(),
            },
        );

        let changes = &self.changes.take().unwrap_or(ChangesSinceRun::None);
        let run =
            Some(RunFacts { suite: &suite, results, has_started: true, flags: &flags, changes });
        let (standing, speaking) = self.with_content(|content| {
            let facts = Facts { content, run, criteria: &self.criteria, missing_base: None };
            (judge(&facts), speaking_run(&content, &self.runs))
        });
        (self.leaves_nothing_open, self.speaking_run) =
            (standing.leaves_nothing_open, speaking.map(|it| it.0));
        self.due = Vec::from_iter(standing.due.iter().map(ToString::to_string)).join(" ");
        Vec::from_iter(standing.readiness.concerns.iter().map(told)).join(", ")
    }
}

fn told(concern: &Concern) -> String {
    let cases = concern.cases.iter().map(|case| format!(" {}", case.0));
    let kinds = concern.findings.iter().map(|finding| format!(" {}", finding.kind));
    let text = format!("{}{}", concern.code(), cases.chain(kinds).collect::<String>());
    if concern.blocking { text } else { format!("({text})") }
}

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
fn a_slow_suite_may_allow_a_part() {
    let mut branch = Branch::edited();
    branch.suite("default").declared =
        Some(Declared { allows_partial: true, ..Declared::default() });
    assert_eq!(branch.run("pp"), "(partial_run 2 3)");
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
