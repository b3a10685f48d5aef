//! Results belong to content: what one suite has shown on one content, over all its runs there.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;

use super::content::FileList;
use super::results::Results;
use crate::model::case_set::{CaseNo, CaseSet};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContentResults {
    /// Each case is in `passed` or in `failed`, by the newest of its passes and fails.
    pub passed: CaseSet,
    pub failed: CaseSet,
    pub skipped: CaseSet,
    /// Those of `failed` that are failures of a run as a whole.
    pub run_errors: CaseSet,
    /// When the newest failure was produced.
    pub failed_at: Option<Timestamp>,
    pub ever_failed: CaseSet,
    pub has_report: bool,
    /// The suite's own command has run to its end.
    pub ran_own_command: bool,
    /// The results were once all that the suite required.
    pub was_whole: bool,
    /// Failures that became passes while only `edited_tests` changed.
    pub passed_after_test_edit: CaseSet,
    pub edited_tests: FileList,
}

/// Results as they arrive.
pub struct IncomingResults<'a> {
    pub results: &'a Results,
    /// When they were produced, as far as is known.
    pub at: Timestamp,
    pub fresh: &'a [FreshResults],
}

/// Cases whose results speak for the code as it is. Those of a stale report do not, nor does a
/// typed-in result for a case that reports give.
#[derive(Clone, Debug)]
pub struct FreshResults {
    pub cases: CaseSet,
    /// The results are no newer than this.
    pub as_of: Timestamp,
}

impl IncomingResults<'_> {
    fn fresh_since(&self, time: Option<Timestamp>) -> CaseSet {
        let newer = self.fresh.iter().filter(|fresh| Some(fresh.as_of) > time);
        CaseSet::union(newer.map(|fresh| &fresh.cases))
    }
}

impl ContentResults {
    /// Any failure counts, but only a fresh pass, and over a failure only a newer one. Returns the
    /// passes that failed here earlier.
    pub fn receive(&mut self, incoming: &IncomingResults) -> CaseSet {
        let (results, fresh) = (incoming.results, incoming.fresh_since(None));
        let outdated = &self.failed - &incoming.fresh_since(self.failed_at);
        let passed = (&results.passed & &fresh) - &outdated;
        let recovered = &passed & &self.ever_failed;

        self.passed = (&self.passed | &passed) - &results.failed;
        self.failed = (&self.failed - &passed) | &results.failed;
        self.skipped |= &(&results.skipped & &fresh);
        self.run_errors = (&self.run_errors | &results.run_errors) & &self.failed;
        self.ever_failed |= &(&results.failed & &fresh);
        if !results.failed.is_empty() {
            self.failed_at = self.failed_at.max(Some(incoming.at));
        }
        recovered
    }

    /// A failure of the run as a whole stands until one run that is whole by itself passes.
    pub fn clear_run_errors(&mut self, whole_pass: &IncomingResults) {
        if !whole_pass.fresh_since(self.failed_at).is_empty() {
            let cleared = &self.run_errors - &whole_pass.results.all();
            self.failed -= &cleared;
            self.run_errors -= &cleared;
        }
    }

    /// The results as one run would hold them.
    pub fn combined(&self) -> Results {
        Results {
            passed: self.passed.clone(),
            failed: self.failed.clone(),
            skipped: &self.skipped - &self.passed - &self.failed,
            run_errors: self.run_errors.clone(),
            ..Results::default()
        }
    }

    /// What a run with these results is judged by. Unless the content `is_known`, there is no
    /// telling that earlier runs were of the same code.
    pub fn counted_with(&self, own: &Results, is_known: bool) -> Results {
        let all = self.combined();
        if is_known { all } else { all.without(&(all.all() - &own.all())) }
    }

    /// The cases that failed on this content and never passed there afterwards.
    pub fn lasting_failures(&self) -> CaseSet {
        &self.ever_failed - &self.passed
    }
}

/// The cases that most often passed only on a retry or on a rerun of the same content.
pub fn flakiest<'a>(
    flaky_by_run: impl IntoIterator<Item = &'a CaseSet>,
    most: usize,
) -> Vec<(CaseNo, u32)> {
    let mut counts = HashMap::new();
    for case in flaky_by_run.into_iter().flat_map(CaseSet::iter) {
        *counts.entry(case).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(case, count)| (Reverse(count), case));
    counts.truncate(most);
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{at, results, set};

    /// Results that were produced at this second, and are fresh unless `as_of` is None.
    fn send(all: &mut ContentResults, letters: &str, second: i64, as_of: Option<i64>) -> CaseSet {
        let results = &results(letters);
        let fresh = Vec::from_iter(
            as_of.map(|as_of| FreshResults { cases: results.all(), as_of: at(as_of) }),
        );
        let incoming = IncomingResults { results, at: at(second), fresh: &fresh };
        if results.failed.is_empty() {
            all.clear_run_errors(&incoming);
        }
        all.receive(&incoming)
    }

    #[test]
    fn the_newest_pass_or_fail_stands_and_a_recovery_is_noticed() {
        let mut all = ContentResults::default();
        assert_eq!(send(&mut all, "pfpfs", 1, Some(1)), set(&[]));
        assert_eq!(send(&mut all, "spfs", 2, Some(2)), set(&[1]));
        assert_eq!(all.combined(), results("ppffs"));
        assert_eq!(all.lasting_failures(), set(&[2, 3]));
    }

    #[test]
    fn a_stale_or_older_pass_answers_no_failure() {
        let mut all = ContentResults::default();
        send(&mut all, "fu", 5, Some(5));
        send(&mut all, "p-p", 6, None);
        assert_eq!(all.combined(), results("fu"));
        send(&mut all, "p-p", 5, Some(5));
        assert_eq!(all.combined(), results("fup"));
        send(&mut all, "p", 6, Some(6));
        assert_eq!(all.combined(), results("p-p"));
    }

    #[test]
    fn a_stale_failure_counts_but_makes_nothing_flaky() {
        let mut all = ContentResults::default();
        send(&mut all, "p", 1, Some(1));
        send(&mut all, "f", 2, None);
        assert_eq!(all.combined(), results("f"));
        assert_eq!(send(&mut all, "p", 3, Some(3)), set(&[]));
    }

    #[test]
    fn the_flakiest_come_first() {
        let runs = [set(&[1, 2, 3]), set(&[3]), set(&[2, 3])];
        assert_eq!(flakiest(&runs, 2), [(CaseNo(3), 3), (CaseNo(2), 2)]);
    }
}
