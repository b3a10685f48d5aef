//! Where a content stands. Every command, tool and hook prints this one answer.

use super::concern::{Concern, Readiness};
use super::facts::{ContentFacts, Facts, RunFacts};
use super::rules::Rules;
use super::suite::SuiteFacts;
use crate::grade::definitions::TestKey;
use crate::grade::results::Results;
use crate::grade::verdict::{Grading, Verdict};
use crate::model::case_set::CaseSet;
use crate::model::ids::Suite;

pub struct Standing {
    pub readiness: Readiness,
    /// The declared suites that have to run.
    pub due: Vec<Suite>,
    /// The suites that have results on this content, and no failure but old or waived ones.
    pub passing: Vec<Suite>,
    /// The cases that have passed on this content, and that no suite fails on it.
    pub passed: CaseSet,
    /// The cases that failed at the base too, for the same cause.
    pub old_failures: CaseSet,
    /// The blocking concerns that are left when the old failures are set aside.
    pub obstacles: Vec<Concern>,
    /// The work is ready, or would be but for old failures, or there is none.
    pub leaves_nothing_open: bool,
}

pub fn judge(facts: &Facts) -> Standing {
    let content = facts.content;
    let old_failures = CaseSet::union(&Vec::from_iter(
        content.suites.iter().map(|suite| old_failures(&content, suite)),
    ));
    let rules = Rules::new(facts, &old_failures);
    let verdict = facts.run.map_or(Verdict::InProgress, |run| verdict_of(run, content.waived));
    let readiness = Readiness::new(verdict, rules.concerns(), rules.proof());

    let excused = &old_failures | content.waived;
    let without_old = Facts { content: ContentFacts { waived: &excused, ..content }, ..*facts };
    let mut obstacles = match old_failures.is_empty() {
        true => readiness.concerns.clone(),
        false => Rules::new(&without_old, &old_failures).concerns(),
    };
    obstacles.retain(|concern| concern.blocking);
    let is_green = facts.run.is_some_and(|run| {
        let results = run.suite.on_content.combined();
        let has_results =
            !(&results.passed - content.waived).is_empty() || !old_failures.is_empty();
        has_results && without_old.content.passes(run.suite, &results)
    });
    let has_no_work = content.work.is_some_and(|files| files.count == 0) && !content.open.blocks();
    let is_passing = |suite: &&SuiteFacts| {
        suite.all_results().any(|it| !it.passed.is_empty() && (&it.failed - &excused).is_empty())
    };
    let results = || content.suites.iter().flat_map(SuiteFacts::all_results);
    Standing {
        passed: CaseSet::union(results().map(|it| &it.passed))
            - &CaseSet::union(results().map(|it| &it.failed)),
        passing: content.suites.iter().filter(is_passing).map(|it| it.name.clone()).collect(),
        leaves_nothing_open: readiness.ready || has_no_work || (is_green && obstacles.is_empty()),
        due: rules.due_suites(),
        readiness,
        old_failures,
        obstacles,
    }
}

fn verdict_of(run: RunFacts, waived: &CaseSet) -> Verdict {
    Grading::new(run.results, run.has_started, &run.suite.ledger.baseline(), waived).verdict()
}

/// A test that the change added or edited is never one.
fn old_failures(content: &ContentFacts, suite: &SuiteFacts) -> CaseSet {
    let is_untouched = content.work.is_some_and(|files| {
        files.count == 0 || suite.declared.as_ref().is_some_and(|declared| !declared.is_changed)
    });
    let mut old = match is_untouched {
        true => {
            CaseSet::union(&Vec::from_iter(suite.all_results().map(|it| it.lasting_failures())))
        }
        false => suite.failing_alike.clone(),
    };
    let by_test = content.sources.by_test(&old);
    let touched = content.touched_tests().filter_map(|(_, it)| by_test.get(&TestKey::of(&it.name)));
    touched.for_each(|cases| old -= cases);
    old - content.waived
}

/// A run on the content that is judged.
pub struct RunOnContent {
    pub suite: Suite,
    pub results: Results,
    pub is_fresh: bool,
}

impl Standing {
    /// Of the `declared` suites, those that a plain `shipgate run` runs. Where none is due and the
    /// work is still not ready, only a new run can say more.
    pub fn suites_to_run(&self, declared: &[Suite], last_run: Option<&Suite>) -> Vec<Suite> {
        match last_run.filter(|suite| declared.contains(suite)) {
            _ if self.readiness.ready || !self.due.is_empty() => self.due.clone(),
            Some(suite) => vec![suite.clone()],
            None => declared.to_vec(),
        }
    }
}

/// Which of a content's runs, given newest first, speaks for it: one with a failure that stands, a
/// new failure before an old one, or else the newest suite's newest pass.
///
/// Where that suite passes only with its runs taken together, their results come with the position.
pub fn speaking_run(
    content: &ContentFacts,
    runs: &[RunOnContent],
) -> Option<(usize, Option<Results>)> {
    let of = |suite: &SuiteFacts, wanted: &dyn Fn(&RunOnContent) -> bool| {
        runs.iter().position(|run| run.suite == suite.name && wanted(run))
    };
    for sets_old_aside in [true, false] {
        for suite in content.suites {
            let results = suite.on_content.combined();
            if results.failed.is_empty() {
                continue;
            }
            let mut failing = content.owed(suite, &results) & &results.failed;
            if sets_old_aside {
                failing -= &old_failures(content, suite);
            }
            if let Some(run) = of(suite, &|run| !(&run.results.failed & &failing).is_empty()) {
                return Some((run, None));
            }
        }
    }
    let newest = runs.iter().find(|run| !run.results.all().is_empty()).or(runs.first())?;
    let suite = content.suites.iter().find(|suite| suite.name == newest.suite)?;
    let passes = |results: &Results| {
        Grading::new(results, true, &suite.ledger.baseline(), content.waived).verdict()
            == Verdict::Pass
    };
    if let Some(run) = of(suite, &|run| run.is_fresh && passes(&run.results)) {
        return Some((run, None));
    }
    let together = Some(suite.on_content.combined()).filter(passes);
    let fresh = of(suite, &|run| run.is_fresh).filter(|_| together.is_some());
    Some((fresh.or_else(|| of(suite, &|_| true))?, together))
}
