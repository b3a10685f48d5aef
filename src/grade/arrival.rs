//! What new results do to their suite: to its results on their content, its failures and its ledger.

use foldhash::HashSet;

use super::content_results::IncomingResults;
use super::definitions::TestKey;
use super::failures::failure::{FailureKind, PastFailure, Stage};
use super::failures::passes;
use super::failures::work::Work;
use super::readiness::{ContentFacts, RunFlags, SuiteFacts};
use super::results::{FailedCase, Results};
use crate::classify::Bucket;
use crate::model::case_set::CaseSet;
use crate::model::ids::RunNo;

/// Of the files that were changed when a test failed, only so many are remembered.
const MAX_CHANGED_FILES: usize = 1000;

pub struct Arrival<'a> {
    pub run: RunNo,
    pub incoming: IncomingResults<'a>,
    /// All that the run holds, these results included.
    pub of_run: &'a Results,
    pub namesakes: CaseSet,
    pub is_reported: bool,
    /// They come from the suite's own command, which ran to its end.
    pub is_own_command: bool,
    /// Nothing can be said of which tests there are.
    pub git_failed: bool,
    pub work: &'a Work,
}

/// Whether a failure is the run's rather than a test's: it is one of setup, under an id that no
/// source defines as a test and no run has graded.
pub fn is_run_error(failed: &FailedCase, known_tests: &CaseSet) -> bool {
    failed.cause.bucket == Bucket::Setup && !known_tests.contains(failed.case)
}

/// Typed-in results never override a case that reports give.
pub fn typed_in_counts(cases: &CaseSet, reported: &CaseSet) -> CaseSet {
    cases - reported
}

/// `content` has the other suites.
pub fn receive(
    suite: &mut SuiteFacts,
    content: &ContentFacts,
    arrival: &Arrival,
    flags: &mut RunFlags,
) {
    add_to_content(suite, content, arrival, flags);
    let results = suite.on_content.counted_with(arrival.of_run, content.is_known);
    let graded = results.graded();
    let is_whole =
        !arrival.git_failed && !graded.is_empty() && content.gaps(suite, &results).is_whole();
    strike_off_passes(suite, content, &results);
    add_failures(suite, content, arrival);
    if is_whole {
        update_last_whole_run(suite, content, arrival.run, &graded, flags);
    }
    suite.history.note(&graded, is_whole && results.run_errors.is_empty(), content.sources);
    suite.on_content.was_whole |= is_whole;
}

fn add_to_content(
    suite: &mut SuiteFacts,
    content: &ContentFacts,
    arrival: &Arrival,
    flags: &mut RunFlags,
) {
    let Arrival { incoming, of_run, .. } = arrival;
    let is_fresh = !incoming.fresh.is_empty();
    let recovered = suite.on_content.receive(incoming);
    if content.is_known {
        flags.recovered |= &recovered;
    }
    suite.on_content.has_report |= arrival.is_reported && is_fresh;

    // A runner may stop at its first failure, so only a green run shows that it leaves a test out.
    let is_green = (&of_run.failed - content.waived).is_empty();
    if arrival.is_own_command && is_fresh && !of_run.graded().is_empty() {
        suite.on_content.ran_own_command = true;
        let shows_all =
            || content.never_run(suite, of_run).is_empty() && of_run.run_errors.is_empty();
        if !suite.history.knows_its_tests
            && (is_green && !content.open.narrows_the_runner || shows_all())
        {
            (suite.history.knows_its_tests, flags.is_first_of_own_command) = (true, true);
        }
    } else if !recovered.is_empty() {
        suite.on_content.ran_own_command = false;
    }

    let has_errors = !suite.on_content.run_errors.is_empty();
    if has_errors && arrival.is_reported && is_green && content.is_enough(suite, of_run) {
        suite.on_content.clear_run_errors(incoming);
    }
}

fn strike_off_passes(suite: &mut SuiteFacts, content: &ContentFacts, results: &Results) {
    let (now, mut failures) = (content.present(suite, results), suite.failures.clone());
    let passed: Vec<_> = failures.iter_mut().map(|it| (it.run, now.strike_off(it))).collect();
    failures.retain(|failure| !failure.failed.is_empty());
    suite.failures = failures;
    for (run, cases) in passed.into_iter().filter(|(_, cases)| !cases.is_empty()) {
        let since = content.earlier.get(&run);
        if let Some(since) =
            since.filter(|it| it.changed_test_files.count > 0 && !it.has_changed_code)
        {
            suite.on_content.passed_after_test_edit |= &cases;
            suite.on_content.edited_tests = since.changed_test_files.clone();
        }
    }
}

fn add_failures(suite: &mut SuiteFacts, content: &ContentFacts, arrival: &Arrival) {
    let (Results { failed, run_errors, .. }, work) = (arrival.incoming.results, arrival.work);
    if failed.is_empty() {
        return;
    }
    let added = added_cases(suite, content, &(failed - run_errors));
    let is_at_base = work.files.is_empty() && !work.is_base_unknown;
    for (kind, cases) in [
        (FailureKind::OldTests, failed - run_errors - &added),
        (FailureKind::AddedTests, added),
        (FailureKind::RunError, run_errors.clone()),
    ] {
        if cases.is_empty() {
            continue;
        }
        let changed = work.files.iter().take(MAX_CHANGED_FILES);
        let failure = PastFailure {
            no: None,
            run: arrival.run,
            at: arrival.incoming.at,
            suite: suite.name.clone(),
            kind,
            worktree: work.worktree.clone(),
            branch: work.branch.clone(),
            commit: work.head.clone(),
            was_uncommitted: work.files.keys().any(|path| work.uncommitted.contains_key(path)),
            changed: changed.map(|(path, &change)| (path.clone(), change)).collect(),
            stage: if is_at_base { Stage::AtBase } else { Stage::InProgress },
            failed: cases.clone(),
            owed: cases,
            namesakes: arrival.namesakes.clone(),
        };
        passes::add(&mut suite.failures, failure, content.sources);
    }
}

/// Those of the cases that the change added. One that no source defines is taken for added if the
/// suite has run, and has never passed it.
fn added_cases(suite: &SuiteFacts, content: &ContentFacts, cases: &CaseSet) -> CaseSet {
    let added = content.touched_tests().filter(|(change, _)| change.before.is_none());
    let added: HashSet<_> = added.map(|(_, test)| TestKey::of(&test.name)).collect();
    let mut found = CaseSet::default();
    for (test, cases) in content.sources.by_test(cases) {
        if added.contains(&test) {
            found |= &cases;
        }
    }
    if !suite.history.ran.is_empty() {
        let earlier = suite.failures.iter().filter(|it| it.kind == FailureKind::AddedTests);
        let known = &suite.history.ran - &CaseSet::union(earlier.map(|it| &it.failed));
        found |= &(cases - &content.sources.with_known_test - &known);
    }
    found
}

fn update_last_whole_run(
    suite: &mut SuiteFacts,
    content: &ContentFacts,
    run: RunNo,
    graded: &CaseSet,
    flags: &mut RunFlags,
) {
    let may_have_fewer = content.only_others_removed(suite) && !content.is_older_code(suite);
    let (ledger, defined) = (&mut suite.ledger, &content.sources.with_known_file);
    let undefined = |cases: &CaseSet| cases - defined - content.waived - &ledger.retired;
    // Older code may be whole with fewer cases, but must not lower the bar for the newer.
    if undefined(graded).len() >= undefined(&ledger.last_whole_cases).len() {
        flags.dropped |= &(ledger.note_whole_run(run, graded.clone()) - defined);
    } else if may_have_fewer {
        ledger.note_whole_run(run, graded.clone());
    }
}
