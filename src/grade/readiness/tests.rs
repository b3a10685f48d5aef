//! The rules, fed run by run as an import feeds them.

use proptest::prelude::*;

use super::findings::{FindingFacts, retired_by};
use super::*;
use crate::grade::arrival::{self, Arrival};
use crate::grade::audit::{Comparison, Effect, Finding, FindingKind};
use crate::grade::content::FileList;
use crate::grade::content_results::{ContentResults, FreshResults, IncomingResults};
use crate::grade::definitions::{CaseSources, Definitions, FileKey, Inventory};
use crate::grade::freshness::Staleness;
use crate::grade::proof::record::{Escape, OldFailure, OtherCheckout, Place, Proof, Reason};
use crate::grade::since_run::{EarlierRuns, SinceRun};
use crate::grade::testing::{
    at, definitions, files, finding, inventory, results, seeded, set, test_change, work,
};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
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
    is_committed: bool,
    has_no_work: bool,
    waived: CaseSet,
    accepted: Vec<FindingId>,
    criteria: Vec<(CriterionId, Label, CaseSet)>,
    /// For the next run only.
    flags: RunFlags,
    changes: Option<ChangesSinceRun>,
    is_own_command: bool,
    /// After the last run.
    leaves_nothing_open: bool,
    standing: Option<Standing>,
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
        let work: Option<&FileList> = Some(&files(if self.has_no_work { &[] } else { &["a"] }));
        ask(ContentFacts {
            is_known: true,
            is_committed: self.is_committed,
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
        let concerns = &self.standing.insert(standing).readiness.concerns;
        Vec::from_iter(concerns.iter().map(told)).join(", ")
    }

    fn standing(&self) -> &Standing {
        self.standing.as_ref().unwrap()
    }

    /// The default suite's, for the present change.
    fn proof(&mut self) -> &mut Proof {
        let state = &mut self.suite("default").proof;
        state.is_changed = true;
        state.stored.get_or_insert_default()
    }

    /// Declared, after its own command has passed.
    fn declared() -> Self {
        let mut branch = Self::with_tests(&TESTS);
        branch.declare("default");
        assert_eq!((&*branch.run_own_command("pppp"), &*branch.due), ("", ""));
        branch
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
