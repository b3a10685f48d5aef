//! The rules, fed run by run as an import feeds them.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::findings::{FindingFacts, OpenFindings};
use super::*;
use crate::grade::arrival::{self, Arrival};
use crate::grade::audit::{Comparison, Finding, FindingKind, TestChange};
use crate::grade::content_results::{ContentResults, FreshResults, IncomingResults};
use crate::grade::criteria::Criterion;
use crate::grade::definitions::{CaseSources, Definitions, Inventory};
use crate::grade::freshness::Staleness;
use crate::grade::ledger::failure::{EarlierRuns, SinceRun};
use crate::grade::ledger::work::Whereabouts;
use crate::grade::testing::{
    at, criterion, definitions, files, inventory, outline, results, seeded, set, test_key,
};
use crate::grade::verdict::Grading;
use crate::model::case_set::CaseSet;
use crate::model::ids::{ContentNo, FindingId, RunNo, Suite};

const TESTS: [&str; 4] = ["t/a.py|due", "t/a.py|fine", "t/a.py|hold", "t/b.py|sms"];

#[derive(Default)]
struct Branch {
    inventory: Inventory,
    definitions: Definitions,
    suites: BTreeMap<Suite, SuiteFacts>,
    content: i64,
    runs: i64,
    earlier: EarlierRuns,
    change: Comparison,
    waived: CaseSet,
    accepted: Vec<FindingId>,
    criteria: Vec<Criterion>,
    failing_before: CaseSet,
    /// For the next run only.
    flags: RunFlags,
    changes: Option<ChangesSinceRun>,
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
        self.content += 1;
        self.suites.values_mut().for_each(|suite| suite.shown = ContentResults::default());
        self
    }

    fn suite(&mut self, name: &str) -> &mut SuiteFacts {
        let name: Suite = name.parse().unwrap();
        let (ledger, history, shown, declared) = Default::default();
        self.suites.entry(name.clone()).or_insert(SuiteFacts {
            name,
            ledger,
            history,
            shown,
            declared,
        })
    }

    fn since(&mut self, run: i64) -> &mut SinceRun {
        self.earlier.entry(RunNo(run)).or_default()
    }

    fn run(&mut self, letters: &str) -> String {
        self.run_in("default", letters)
    }

    /// The concerns, a note in brackets, each with its cases and its findings' kinds.
    fn run_in(&mut self, name: &str, letters: &str) -> String {
        let name = self.suite(name).name.clone();
        let ledgers =
            self.suites.iter().map(|(name, it)| (name.clone(), it.ledger.clone())).collect();
        let mut suite = self.suites.remove(&name).unwrap();
        let (results, mut flags) = (&results(letters), std::mem::take(&mut self.flags));
        self.runs += 1;
        let sources =
            &CaseSources::new(&self.inventory, self.definitions.clone(), &self.change.tests);
        let (earlier, change, waived) = (&self.earlier, &self.change, &self.waived);
        let (failed_at_base, accepted) =
            (&self.failing_before, &self.accepted.iter().cloned().collect());
        let open: &OpenFindings =
            &FindingFacts { ledgers: &ledgers, earlier, sources, failed_at_base, accepted, waived }
                .judge(change);
        let content = &ContentFacts {
            content: Some(ContentNo(self.content)),
            is_committed: false,
            sources,
            earlier,
            change,
            open,
            waived,
        };

        let (at, is_reported) = (at(self.runs), !flags.self_reported);
        let fresh = Vec::from_iter(
            flags.staleness.is_none().then(|| FreshResults { cases: results.all(), as_of: at }),
        );
        let arrival = Arrival {
            run: RunNo(self.runs),
            incoming: IncomingResults { results, at, fresh: &fresh },
            of_run: results,
            namesakes: set(&[]),
            is_reported,
            is_declared_command: suite.declared.is_some(),
            is_blind: false,
        };
        suite.ledger.note(results, is_reported);
        arrival::receive(&mut suite, content, &arrival, &mut flags);

        let others: Vec<_> = std::mem::take(&mut self.suites).into_values().collect();
        let facts = Facts {
            content,
            results,
            flags: &flags,
            changes: &self.changes.take().unwrap_or(ChangesSinceRun::None),
            suite: &suite,
            others: &others,
            criteria: &self.criteria,
            failing_before: &self.failing_before,
            missing_base: None,
        };
        let verdict = Grading::new(results, true, &suite.ledger.baseline(), waived).verdict();
        let told: Vec<_> = assess(verdict, &facts).concerns.iter().map(told).collect();
        self.suites = others.into_iter().chain([suite]).map(|it| (it.name.clone(), it)).collect();
        told.join(", ")
    }
}

fn told(concern: &Concern) -> String {
    let cases = concern.cases.iter().map(|case| format!(" {}", case.0));
    let kinds = concern.findings.iter().map(|finding| format!(" {}", finding.kind));
    let text = format!("{}{}", concern.code(), cases.chain(kinds).collect::<String>());
    if concern.blocking { text } else { format!("({text})") }
}

fn change(before: Option<&str>, after: &str) -> TestChange {
    TestChange {
        before: before.map(outline),
        after: Some(outline(after)),
        is_edited: before.is_none(),
        checks_intact: true,
    }
}

fn note(kind: FindingKind, test: &str) -> Finding {
    let name = outline(test).name;
    Finding {
        id: FindingId::of(test_key(test).0 ^ kind as u64),
        kind,
        blocking: false,
        file: name.file.clone(),
        line: 1,
        test: None,
        detail: String::new(),
        before: None,
        after: None,
        test_before: Some(name.clone()),
        test_after: Some(name),
        replaces_input: false,
        went_with_code: false,
    }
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
    branch.change.tests = vec![change(Some(TESTS[3]), "t/b.py|sms?")];
    branch.change.findings = vec![note(FindingKind::TestDisabled, TESTS[3])];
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
fn a_first_run_needs_half_of_the_tests_in_its_folders_unless_it_is_the_declared_command() {
    let tests = [&TESTS[..], &["e2e/c.py|page", "t/d.js|click", "t/b.py|off!"]].concat();
    assert_eq!(Branch::with_tests(&tests).run("p"), "partial_run");
    assert_eq!(Branch::with_tests(&tests).run("pp"), "");
    let mut declared = Branch::with_tests(&tests);
    declared.suite("default").declared = Some(Declared::default());
    assert_eq!(declared.run("p"), "");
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
    branch.edit().suite("quick").declared = Some(Declared::default());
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
            Some(Declared { is_changed, equivalent, allows_partial: false });
        assert_eq!(branch.run("pppp"), concerns);
    }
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
fn a_new_test_without_a_result_blocks_only_beside_tests_that_ran() {
    for (test, concerns) in [
        ("t/a.py|cap", "not_run"),
        ("t/c.py|cap", "(not_run)"),
        ("t/a.py|cap!", ""),
        ("t/a.py|caps %s", ""),
    ] {
        let mut branch = Branch::edited();
        branch.inventory = inventory(&[&TESTS[..], &[test]].concat());
        branch.change.tests = vec![change(None, test)];
        assert_eq!(branch.run("pppp"), concerns, "{test}");
    }
}

#[test]
fn a_pending_case_and_an_unbacked_criterion_have_not_run() {
    let mut branch = Branch::edited();
    assert_eq!(branch.run("ppppn"), "not_run 4");
    branch.criteria = vec![criterion(&[5])];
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
    let mut branch =
        Branch { waived: set(&[0, 1, 2]), failing_before: set(&[1, 3]), ..Branch::edited() };
    assert_eq!(
        branch.run("pfkf"),
        "failure_owed 3, (already_failing 3), (waived_failures 1), (waiver_unneeded 0)"
    );
}

#[test]
fn any_weakening_of_a_test_since_it_failed_blocks() {
    let after_failure = |finding: Finding, adjust: fn(&mut SinceRun)| {
        let mut branch = Branch::edited();
        branch.run("pfpp");
        branch.edit().since(2).tests.findings = vec![finding];
        adjust(branch.since(2));
        branch.run("pppp")
    };
    let removed = || note(FindingKind::CheckRemoved, TESTS[1]);
    let corrected = || note(FindingKind::ExpectationChanged, TESTS[1]);
    assert_eq!(after_failure(removed(), |_| {}), "tests_weakened check_removed");
    assert_eq!(
        after_failure(Finding { replaces_input: true, ..corrected() }, |_| {}),
        "tests_weakened expectation_changed"
    );
    assert_eq!(after_failure(corrected(), |_| {}), "");
    assert_eq!(after_failure(note(FindingKind::CheckRemoved, TESTS[0]), |_| {}), "");
    assert_eq!(after_failure(removed(), |since| since.whereabouts = Whereabouts::SetAside), "");
    assert_eq!(
        after_failure(removed(), |since| since.changed_by_others.extend([test_key(TESTS[1])])),
        ""
    );
}

#[test]
fn a_paid_failure_is_remembered_for_as_long_as_its_change_lasts() {
    for (is_in_this_change, concerns) in
        [(true, "tests_weakened check_removed"), (false, "(change_notes check_removed)")]
    {
        let mut branch = Branch::edited();
        branch.run("pfpp");
        branch.edit().since(2).is_in_this_change = is_in_this_change;
        branch.run("pppp");
        branch.change.findings = vec![note(FindingKind::CheckRemoved, TESTS[1])];
        branch.edit().since(2).tests = branch.change.clone();
        assert_eq!(branch.run("pppp"), concerns);
    }
}

#[test]
fn a_changed_expectation_blocks_if_its_test_failed_at_the_base_and_a_waiver_settles_it() {
    let mut branch = Branch::edited();
    branch.change.findings = vec![note(FindingKind::ExpectationChanged, TESTS[1])];
    assert_eq!(branch.run("pppp"), "(change_notes expectation_changed)");
    branch.failing_before = set(&[1]);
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
