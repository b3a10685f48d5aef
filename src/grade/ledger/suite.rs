//! What one suite on one branch remembers, kept current as results arrive.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::rename::{self, Rename};
use crate::grade::failures::failure::PastFailure;
use crate::grade::results::Results;
use crate::model::case_set::CaseSet;
use crate::model::ids::{RunNo, Suite};

/// The ledgers of one branch.
pub type Ledgers = BTreeMap<Suite, SuiteLedger>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuiteLedger {
    pub frozen: CaseSet,
    /// Left out of the baseline and of all that is required, until they run again.
    pub retired: CaseSet,
    /// Every case that has had a result of any kind.
    pub seen: CaseSet,
    /// Every case known to be a test: it has passed, or failed other than as a run's error.
    pub tests: CaseSet,
    /// Every case that a report has given.
    pub reported: CaseSet,
    /// The newest run that made the results on its content whole.
    pub last_whole_run: Option<RunNo>,
    /// What was graded on that content.
    pub last_whole_cases: CaseSet,
    /// In order of time.
    pub renames: Vec<Rename>,
}

impl SuiteLedger {
    pub fn baseline(&self) -> CaseSet {
        &self.frozen - &self.retired
    }

    /// The ids that were renamed or retired, and that no test has taken since.
    pub fn former_cases(&self) -> CaseSet {
        let renamed: CaseSet = self.renames.iter().map(|rename| rename.old).collect();
        (renamed - &self.seen) | &self.retired
    }

    /// The cases that are frozen, that were in the last whole run, or that these failures owe.
    pub fn counted_on<'a>(&self, failures: impl IntoIterator<Item = &'a PastFailure>) -> CaseSet {
        let owed = CaseSet::union(failures.into_iter().map(|failure| &failure.owed));
        (owed | &self.frozen | &self.last_whole_cases) - &self.retired
    }

    /// Notes which cases there are. Returns the retired ones that have run again.
    pub fn note(&mut self, results: &Results, is_reported: bool) -> CaseSet {
        let returned = &self.retired & &(&results.passed | &results.failed);
        self.retired -= &returned;
        self.seen |= &results.all();
        self.tests |= &results.graded();
        if is_reported {
            self.reported |= &results.all();
        }
        returned
    }

    /// Notes a whole run, unless a newer one is known. Returns the cases that the last one had and
    /// this one lacks.
    pub fn note_whole_run(&mut self, run: RunNo, graded: CaseSet) -> CaseSet {
        if self.last_whole_run > Some(run) {
            return CaseSet::default();
        }
        self.last_whole_run = Some(run);
        std::mem::replace(&mut self.last_whole_cases, graded) - &self.last_whole_cases
    }

    /// Adds the passes of a run from that time to the baseline. To `replace` is to make them the
    /// whole baseline, and the run the last whole one whatever its size.
    pub fn freeze(&mut self, run: RunNo, at: Timestamp, results: &Results, replace: bool) {
        let passed = rename::follow(&results.passed, at, &self.renames);
        if replace {
            self.frozen = passed;
            self.note_whole_run(run, rename::follow(&results.graded(), at, &self.renames));
        } else {
            self.frozen |= &passed;
        }
    }

    /// Renames keep their order even if the clock steps back.
    pub fn next_rename_time(&self, now: Timestamp) -> Timestamp {
        let after_last = self
            .renames
            .last()
            .and_then(|last| last.at.checked_add(SignedDuration::from_micros(1)).ok());
        after_last.map_or(now, |after_last| after_last.max(now))
    }

    pub fn rename(&mut self, rename: Rename) {
        let Self { frozen, last_whole_cases, seen, tests, reported, .. } = self;
        for cases in [frozen, last_whole_cases, seen, tests, reported] {
            rename.carry(cases);
        }
        self.retired.remove(rename.new);
        self.renames.push(rename);
    }
}
