//! What a suite's results on the present content do to its past failures.

use foldhash::HashSet;

use super::failure::{FailureKind, PastFailure, Stage};
use crate::grade::definitions::{CaseSources, TestKey};
use crate::grade::results::Results;
use crate::grade::since_run::EarlierRuns;
use crate::model::case_set::{CaseNo, CaseSet};

/// One suite on the worktree's content.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    /// Its fresh results there, combined.
    pub results: &'a Results,
    /// They are all that the suite requires.
    pub is_whole: bool,
    pub retired: &'a CaseSet,
    pub sources: &'a CaseSources<'a>,
    pub earlier: &'a EarlierRuns,
    /// The tests that a blocking finding is about.
    pub weakened: &'a HashSet<TestKey>,
}

impl Present<'_> {
    /// The failed cases that still have to pass.
    pub fn owed(&self, failure: &PastFailure) -> CaseSet {
        &failure.owed - &self.passed(failure) - &self.gone(failure) - self.retired
    }

    /// Strikes off the cases that have passed, and returns them.
    pub fn strike_off(&self, failure: &mut PastFailure) -> CaseSet {
        let passed = self.passed(failure);
        failure.owed -= &passed;
        if failure.stage == Stage::AtBase {
            failure.owed -= &self.gone(failure);
        }
        // Only a test that a source defines can be seen to be weakened.
        failure.failed = (&failure.failed & &self.sources.with_known_test) | &failure.owed;
        passed
    }

    fn passed(&self, failure: &PastFailure) -> CaseSet {
        let listed = self.results.all();
        let mut passed = &failure.owed & &self.results.passed;
        // If `renders` fails and is deleted, the `renders #2` that takes its id does not clear it.
        if !(&failure.namesakes - &listed - self.retired).is_empty() {
            passed -= &failure.namesakes;
        }
        let unlisted = &failure.owed - &listed;
        match failure.kind {
            _ if unlisted.is_empty() => passed,
            FailureKind::RunError if self.is_whole => passed | &unlisted,
            FailureKind::RunError => passed,
            _ => passed | &self.passed_under_other_ids(failure, &unlisted),
        }
    }

    /// A test makes up for a case that it no longer has once as many others pass, and none fails.
    fn passed_under_other_ids(&self, failure: &PastFailure, cases: &CaseSet) -> CaseSet {
        let (Some(since), sources) = (self.earlier.get(&failure.run), self.sources) else {
            return CaseSet::default();
        };
        let then = sources.by_test(&(&since.graded - self.retired));
        let graded = sources.by_test(&self.results.graded());
        let mut passed = CaseSet::default();
        for (test, owed) in sources.by_test(cases) {
            let rows = sources.now_among(test, &graded);
            let needed = then.get(&test).map_or(1, CaseSet::len);
            if rows.len() >= needed && (rows & &self.results.failed).is_empty() {
                passed |= &owed;
            }
        }
        passed
    }

    /// The cases whose tests are removed or switched off with no finding against the change: by the
    /// person, by others, or with their code.
    fn gone(&self, failure: &PastFailure) -> CaseSet {
        let since = self.earlier.get(&failure.run);
        let is_all_read = since.is_some_and(|since| since.own_edits().unread_files.is_empty());
        let is_gone = |&case: &CaseNo| {
            let test = self.sources.test_of(case);
            test.is_some_and(|test| !self.weakened.contains(&test)) && !self.sources.can_run(case)
        };
        let unlisted = (&failure.owed & &self.sources.with_known_test) - &self.results.graded();
        unlisted.iter().filter(|_| is_all_read).filter(is_gone).collect()
    }
}

/// Adds a failure to a suite's. A case is owed for its latest failure, and its test is compared
/// with that one and with its first.
pub fn add(failures: &mut Vec<PastFailure>, new: PastFailure, sources: &CaseSources) {
    let mut failed_before = CaseSet::default();
    failures.retain_mut(|old| {
        let again = &old.failed & &new.failed;
        // A failure at the base stays the evidence that the test failed there.
        if old.stage != Stage::AtBase || new.stage == Stage::AtBase {
            old.owed -= &again;
            old.failed -= &(&again - &(&sources.with_known_test - &failed_before));
            failed_before |= &again;
        }
        !old.failed.is_empty()
    });
    failures.push(new);
}
