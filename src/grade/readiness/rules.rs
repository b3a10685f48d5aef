//! One rule for each concern.

use foldhash::HashSet;

use super::concern::{CodeChange, Concern, Objection, Shortage};
use super::facts::{ChangesSinceRun, ContentFacts, Facts, RunFacts};
use super::new_tests::TestsWithoutResult;
use super::required::Gaps;
use super::suite::SuiteFacts;
use crate::grade::audit::FindingKind;
use crate::grade::content::FileList;
use crate::grade::definitions::TestKey;
use crate::grade::freshness::Staleness;
use crate::grade::proof::record::{Proof, Reason};
use crate::grade::proof::summary::Summary;
use crate::grade::results::Results;
use crate::model::case_set::CaseSet;
use crate::model::ids::Suite;
use crate::model::names::is_sample;

pub struct Rules<'a> {
    facts: &'a Facts<'a>,
    content: ContentFacts<'a>,
    old_failures: &'a CaseSet,
    /// What the run is judged by: all that its suite has shown on its content.
    counted: Results,
    gaps: Gaps,
    /// Of every suite, on this content.
    all: Results,
    without_result: TestsWithoutResult,
}

impl<'a> Rules<'a> {
    pub fn new(facts: &'a Facts<'a>, old_failures: &'a CaseSet) -> Self {
        let content = facts.content;
        let counted = facts.run.map(|run| counted_results(&content, run)).unwrap_or_default();
        let gaps = facts.run.map(|run| content.gaps(run.suite, &counted)).unwrap_or_default();
        let mut all = counted.clone();
        for results in content.suites.iter().flat_map(SuiteFacts::all_results) {
            all.passed |= &results.passed;
            all.failed |= &results.failed;
            all.skipped |= &results.skipped;
        }
        let without_result = match facts.run {
            Some(run) if is_of_other_content(run) => TestsWithoutResult::default(),
            _ => content.tests_without_result(&all),
        };
        Self { facts, content, old_failures, counted, gaps, all, without_result }
    }

    /// In the order in which they are best dealt with.
    pub fn concerns(&self) -> Vec<Concern> {
        let concerns = [
            self.code_changed(),
            self.stale_report(),
            self.tests_weakened(),
            self.failure_owed(),
            self.partial_run(),
            self.not_run(),
            self.suite_not_run(),
            self.other_checkout(),
            self.self_reported(),
            self.no_git(),
            self.change_notes(),
            self.unproven(),
            self.old_tests_not_tried(),
            self.already_failing(),
            self.waived_failures(),
            self.waiver_unneeded(),
            self.tests_changed(),
            self.flaky(),
            self.skipped_by_condition(),
            self.cases_removed(),
            self.run_by_no_suite(),
            self.no_exit_code(),
        ];
        concerns.into_iter().flatten().collect()
    }

    pub fn due_suites(&self) -> Vec<Suite> {
        let is_due = |suite: &&SuiteFacts| {
            !(suite.history.knows_its_tests || suite.ran_own_command())
                || self.without_result.unasked_suites.contains(&suite.name)
                || self.content.is_due(suite)
                || suite.proof.owes_old_tests
                || (suite.ran_own_command() && suite.proof.is_wanted(false))
                || !self.owed_in(suite).is_empty()
        };
        let declared = self.content.suites.iter().filter(|suite| suite.declared.is_some());
        declared.filter(is_due).map(|suite| suite.name.clone()).collect()
    }

    fn is_of_the_run(&self, suite: &SuiteFacts) -> bool {
        self.facts.run.is_some_and(|run| run.suite.name == suite.name)
    }

    fn other_suites(&self) -> impl Iterator<Item = &SuiteFacts> {
        self.content.suites.iter().filter(|suite| !self.is_of_the_run(suite))
    }

    /// A file that would not build or import keeps tests from running, and its error says enough.
    fn has_run_error(&self) -> bool {
        self.facts
            .run
            .is_some_and(|run| !(&run.results.run_errors - self.content.waived).is_empty())
    }

    fn owed_in(&self, suite: &SuiteFacts) -> CaseSet {
        match self.facts.run {
            // The results on that content say nothing of the failures of the work that is here now.
            Some(run) if is_of_other_content(run) => self.content.owed(suite, &Results::default()),
            _ if self.is_of_the_run(suite) => self.content.owed(suite, &self.counted),
            _ => self.content.owed(suite, &suite.on_content.combined()),
        }
    }

    fn code_changed(&self) -> Option<Concern> {
        let changed = |when| Objection::CodeChanged(when).blocks();
        let Some(run) = self.facts.run else {
            let files = self.content.work.filter(|files| files.count > 0)?;
            return Some(changed(CodeChange::Untested).with_files(files));
        };
        match run.changes {
            ChangesSinceRun::Changed(files) => {
                Some(changed(CodeChange::AfterTheRun).with_files(files))
            }
            ChangesSinceRun::WorktreeGone => Some(changed(CodeChange::WorktreeGone)),
            _ => run.flags.mixed.then(|| changed(CodeChange::DuringTheRun)),
        }
    }

    fn stale_report(&self) -> Option<Concern> {
        let staleness = self.facts.run?.flags.staleness.as_ref()?;
        let concern = Objection::StaleReport(staleness.clone()).blocks();
        Some(match staleness {
            Staleness::Outdated(files) | Staleness::Reused(files) => concern.with_files(files),
            Staleness::Future => concern,
        })
    }

    fn tests_weakened(&self) -> Option<Concern> {
        self.content.open.blocks().then(|| self.with_findings(Objection::TestsWeakened.blocks()))
    }

    fn change_notes(&self) -> Option<Concern> {
        let unread: FileList = self.content.change.unread_files.iter().collect();
        let concern = self.with_findings(Objection::ChangeNotes.note()).with_files(&unread);
        (!concern.findings.is_empty() || unread.count > 0).then_some(concern)
    }

    fn with_findings(&self, concern: Concern) -> Concern {
        let findings = self.content.open.findings.iter();
        let is_of_unproven = concern.objection == Objection::Unproven;
        let findings = findings.filter(|finding| {
            finding.blocking == concern.blocking
                && (finding.kind == FindingKind::Unproven) == is_of_unproven
        });
        Concern { findings: findings.cloned().collect(), ..concern }
    }

    fn failure_owed(&self) -> Option<Concern> {
        let (mut owed, mut other_suites) = (CaseSet::default(), Vec::new());
        for suite in self.content.suites {
            let cases = self.owed_in(suite);
            if !cases.is_empty() && self.facts.run.is_some() && !self.is_of_the_run(suite) {
                other_suites.push(suite.name.clone());
            }
            owed |= &cases;
        }
        let unlisted = &owed - &self.counted.failed - &self.counted.passed;
        let may_be_gone = unlisted.iter().any(|case| !self.content.sources.can_run(case));
        Objection::FailureOwed { other_suites, may_be_gone }.blocks().about(owed)
    }

    fn partial_run(&self) -> Option<Concern> {
        let suite = self.facts.run?.suite;
        if self.has_run_error() {
            return None;
        }
        let partial = |shortage| Objection::PartialRun(shortage).blocks_if(!suite.allows_partial());
        let Gaps { missing, uncounted, never_run, .. } = &self.gaps;
        // The new ones among them have a concern of their own.
        let new: HashSet<_> = self.without_result.required.iter().map(|test| &test.name).collect();
        let never_run =
            Vec::from_iter(never_run.iter().filter(|it| !new.contains(&it.name)).cloned());
        partial(Shortage::Missing { may_be_gone: !uncounted.is_empty() })
            .about(missing | uncounted)
            .or_else(|| (!never_run.is_empty()).then(|| partial(Shortage::NeverRun(never_run))))
            .or_else(|| self.part_of_another_suite(suite))
    }

    /// A new suite name is no fresh start: the larger suite's other tests are still required.
    fn part_of_another_suite(&self, suite: &SuiteFacts) -> Option<Concern> {
        let content = &self.content;
        if suite.declared.is_some() || self.other_suites().next().is_none() {
            return None;
        }
        let added = content.change.tests.iter().filter(|test| test.before.is_none());
        let by_test = content.sources.by_test(&self.counted.graded());
        let new = added.filter_map(|test| by_test.get(&TestKey::of(&test.after.as_ref()?.name)));
        let own = self.counted.graded() - &CaseSet::union(new);
        let is_larger = |other: &&SuiteFacts| {
            (&own - &other.history.ran).is_empty() && other.history.ran.len() > own.len()
        };
        let mut larger = self.other_suites().filter(is_larger);
        larger.find_map(|other| {
            let mut together = other.on_content.combined();
            together.absorb(&self.counted);
            let gaps = content.gaps(other, &together);
            let concern = Objection::PartialRun(Shortage::PartOf(other.name.clone())).blocks();
            concern
                .about(gaps.missing | &gaps.uncounted)
                .filter(|_| !own.is_empty() && !other.allows_partial())
        })
    }

    fn not_run(&self) -> Option<Concern> {
        let pending = self.facts.run.map(|run| self.pending(run)).unwrap_or_default();
        let unbacked =
            self.facts.criteria.iter().filter(|(.., it)| (it & &self.all.passed).is_empty());
        let criteria: Vec<_> = unbacked.map(|(id, text, _)| (id.clone(), text.clone())).collect();
        let mut tests = self.without_result.required.clone();
        tests.retain(|_| self.facts.run.is_some() && !self.has_run_error());
        (!pending.is_empty() || !criteria.is_empty() || !tests.is_empty()).then(|| {
            let objection = Objection::NotRun { pending: pending.len(), criteria, tests };
            Concern { cases: pending, ..objection.blocks() }
        })
    }

    fn pending(&self, RunFacts { suite, results, .. }: RunFacts) -> CaseSet {
        let graded = self.counted.graded();
        let renamed = suite.ledger.renames.iter().filter(|rename| graded.contains(rename.new));
        let renamed = renamed.map(|rename| rename.old).collect();
        &results.pending - &graded - self.content.waived - &suite.ledger.retired - &renamed
    }

    /// New and edited tests are named for as long as the change lasts. Old ones are named once,
    /// when the suites' own commands have first shown what they run.
    fn run_by_no_suite(&self) -> Option<Concern> {
        let (content, run) = (&self.content, self.facts.run?);
        let mut tests = self.without_result.noted.clone();
        let is_known =
            |suite: &SuiteFacts| suite.declared.is_none() || suite.history.knows_its_tests;
        if run.flags.is_first_of_own_command && content.suites.iter().all(is_known) {
            let accounted_for = content.accounted_for() | &self.all.skipped;
            let mut old = content.tests_without(&accounted_for, &self.all, |file| !is_sample(file));
            old.retain(|test| !tests.contains(test));
            tests.extend(old);
        }
        let is_news = !tests.is_empty()
            && self.gaps.is_whole()
            && self.counted.run_errors.is_empty()
            && self.not_run().is_none();
        is_news.then(|| Objection::NotRun { pending: 0, criteria: Vec::new(), tests }.note())
    }

    fn suite_not_run(&self) -> Option<Concern> {
        self.facts.run?;
        let due = self.other_suites().filter(|other| self.content.is_due(other));
        let due: Vec<_> = due.map(|other| other.name.clone()).collect();
        let owes_old_tests = |suite: &&SuiteFacts| {
            suite.proof.owes_old_tests
                && suite.all_results().any(|on| self.content.passes(suite, &on.combined()))
        };
        let owing = self.content.suites.iter().filter(owes_old_tests);
        let without_old_tests: Vec<_> = owing.map(|suite| suite.name.clone()).collect();
        (!due.is_empty() || !without_old_tests.is_empty())
            .then(|| Objection::SuiteNotRun { due, without_old_tests }.blocks())
    }

    /// Of the declared suites, and of any other that has results on this content.
    pub fn proof(&self) -> Summary {
        let counts =
            |it: &&SuiteFacts| it.declared.is_some() || !it.on_content.combined().all().is_empty();
        let states = Vec::from_iter(self.content.suites.iter().filter(counts).map(|it| &it.proof));
        match self.facts.run {
            _ if self.content.work.is_none() => Summary::not_tried(Reason::NoGit),
            Some(run) if !is_of_other_content(run) && !states.is_empty() => Summary::of(&states),
            _ => Summary::not_tried(Reason::NotRun),
        }
    }

    fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.content.suites.iter().filter_map(|suite| suite.proof.in_force())
    }

    fn other_checkout(&self) -> Option<Concern> {
        let other = self.proofs().find_map(|proof| proof.undoing.other_checkout.as_ref())?;
        let concern = Objection::OtherCheckout(other.worktree.clone()).blocks();
        Some(concern.with_files(&other.files.iter().collect()))
    }

    fn unproven(&self) -> Option<Concern> {
        Some(self.with_findings(Objection::Unproven.note())).filter(|it| !it.findings.is_empty())
    }

    /// The person hears of this, since a hidden failure would have gone unseen.
    fn old_tests_not_tried(&self) -> Option<Concern> {
        let mut reasons = self.proofs().filter_map(|proof| proof.old_tests.untried.clone());
        Some(Objection::OldTestsNotTried(reasons.find(|it| *it != Reason::Interrupted)?).note())
    }

    fn self_reported(&self) -> Option<Concern> {
        let flags = self.facts.run?.flags;
        let covers = |suite: &SuiteFacts| {
            suite.on_content.has_report && self.content.passes(suite, &suite.on_content.combined())
        };
        let blocks = || flags.stands_in_for_report && !self.content.suites.iter().any(covers);
        flags.self_reported.then(|| Objection::SelfReported.blocks_if(blocks()))
    }

    fn no_git(&self) -> Option<Concern> {
        let no_git = |cause: &str| Objection::NoGit(cause.to_owned());
        match self.facts.run.map(|run| run.changes) {
            Some(ChangesSinceRun::GitFails(cause)) => Some(no_git(cause).blocks()),
            Some(ChangesSinceRun::NoRepository) => {
                Some(no_git("this is not a git repository").note())
            }
            _ => self.facts.missing_base.map(|cause| no_git(cause).note()),
        }
    }

    fn already_failing(&self) -> Option<Concern> {
        self.facts.run.filter(|&run| !is_of_other_content(run))?;
        Objection::AlreadyFailing.note().about(self.old_failures.clone())
    }

    fn waived_failures(&self) -> Option<Concern> {
        Objection::WaivedFailures
            .note()
            .about(&self.facts.run?.results.failed & self.content.waived)
    }

    fn waiver_unneeded(&self) -> Option<Concern> {
        let RunFacts { suite, results, .. } = self.facts.run?;
        let steady = &results.passed - &results.retried - &suite.on_content.ever_failed;
        Objection::WaiverUnneeded.note().about(steady & self.content.waived)
    }

    fn tests_changed(&self) -> Option<Concern> {
        let RunFacts { suite, results, .. } = self.facts.run?;
        let concern = Objection::TestsChanged.note().with_files(&suite.on_content.edited_tests);
        concern.about(&suite.on_content.passed_after_test_edit & &results.passed)
    }

    fn flaky(&self) -> Option<Concern> {
        let RunFacts { results, flags, .. } = self.facts.run?;
        let flaky = results.flaky() | &(&flags.recovered & &results.passed);
        Objection::Flaky.note().about(flaky - self.content.waived)
    }

    fn skipped_by_condition(&self) -> Option<Concern> {
        Objection::SkippedByCondition.note().about(self.gaps.self_skipped.clone())
    }

    fn cases_removed(&self) -> Option<Concern> {
        let RunFacts { suite, flags, .. } = self.facts.run?;
        let renamed = suite.ledger.renames.iter().map(|rename| rename.old).collect();
        let gone = &flags.dropped - &self.counted.graded() - &renamed;
        Objection::CasesRemoved.note().about(gone - self.content.waived - &suite.ledger.retired)
    }

    fn no_exit_code(&self) -> Option<Concern> {
        self.facts.run?.flags.lacks_exit_code.then(|| Objection::NoExitCode.note())
    }
}

fn is_of_other_content(run: RunFacts) -> bool {
    matches!(run.changes, ChangesSinceRun::Changed(_) | ChangesSinceRun::WorktreeGone)
}

fn counted_results(content: &ContentFacts, run: RunFacts) -> Results {
    let mut counted = run.suite.on_content.counted_with(run.results, content.is_known);
    if !run.flags.is_fresh() {
        // The run's passes prove nothing, but the concern about that is enough.
        counted.absorb(run.results);
    }
    counted
}
