//! The base's test side on the new code: what its failures are, and how each has left the results.

use foldhash::HashMap;

use super::cases::{Homes, Selection};
use super::change::{Change, TestSide};
use super::edit::TestEdit;
use super::missing_names::RemovedNames;
use super::record::{Escape, OldFailure, Place};
use super::side::is_named_as_tests;
use super::trial::{Failed, Trial};
use crate::grade::audit::{TestChange, words};
use crate::model::case::{CaseId, Phase};
use crate::model::outline::TestName;
use crate::model::tokens::TestLayout;

pub fn are_due(change: &Change) -> bool {
    change.test_edits().next().is_some()
}

/// An edit inside a test reaches no other file. Any other may.
pub fn selection(change: &Change) -> Selection {
    let file = |(path, tests): (&str, &TestSide)| {
        (tests.edit == TestEdit::Tests && tests.layouts.is_some()).then(|| path.to_owned())
    };
    change.test_edits().map(file).collect()
}

/// A run's results, and where its cases are defined.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub trial: &'a Trial,
    pub homes: &'a Homes,
}

pub struct OldRun<'a> {
    pub change: &'a Change,
    /// What the audit says became of each test.
    pub tests: &'a [TestChange],
    pub old: Results<'a>,
    pub now: Results<'a>,
}

impl<'a> OldRun<'a> {
    /// The failures that need explaining, and the files or packages that could not load.
    pub fn sort_failures(&self) -> (Vec<OldFailure>, Vec<CaseId>) {
        let (removed, fates) = (RemovedNames::of(self.change), Fates::new(self));
        let (mut failures, mut unloaded) = (Vec::new(), Vec::new());
        for (case, failed) in self.old.trial.failures() {
            let is_unloaded = self.is_load_failure(case, failed);
            if self.now.trial.failed(case).is_some() {
                continue;
            } else if is_unloaded && (removed.explain(failed) || !self.is_of_unchanged_file(case)) {
                unloaded.push(case.clone());
            } else if !removed.explain(failed) {
                failures.extend(self.failure(case, failed, fates.escape(case, is_unloaded)));
            }
        }
        (failures, unloaded)
    }

    /// Of a file or a package, as opposed to a test.
    fn is_load_failure(&self, case: &CaseId, failed: &Failed) -> bool {
        failed.failure.phase == Phase::Setup
            && self.old.homes.test(case).is_none()
            && !self.now.trial.has(case)
    }

    /// An edited file may have had to follow a new signature, which no message shows for certain.
    fn is_of_unchanged_file(&self, case: &CaseId) -> bool {
        self.old.homes.file(case).is_some_and(|file| self.edit_of(file).is_none())
    }

    fn edit_of(&self, file: &str) -> Option<&'a TestSide> {
        self.change.test_edits().find(|(path, _)| *path == file).map(|(_, tests)| tests)
    }

    fn failure(&self, case: &CaseId, failed: &Failed, escape: Escape) -> Option<OldFailure> {
        let own_file = self.old.homes.file(case);
        // The test's own file comes first, unless only other tests in it were edited.
        let rank = |&(path, tests): &(&str, &TestSide)| match tests.edit {
            TestEdit::Support if Some(path) == own_file => 0,
            _ if Some(path) == own_file && escape != Escape::Unchanged => 0,
            _ if own_file.is_none() && escape == Escape::Edited && holds_tests(path, tests) => 0,
            TestEdit::Support if !holds_tests(path, tests) => 1,
            TestEdit::Data => 2,
            _ => 3,
        };
        Some(OldFailure {
            case: case.clone(),
            no: None,
            test: self.old.homes.name(case).cloned(),
            excerpt: failed.cause.excerpt.to_string(),
            failed_at_base: false,
            escape,
            edit: place(self.change.test_edits().min_by_key(rank)?),
        })
    }
}

fn place((path, tests): (&str, &TestSide)) -> Place {
    Place { file: path.to_owned(), line: tests.line, digest: tests.digest }
}

fn holds_tests(path: &str, tests: &TestSide) -> bool {
    match &tests.layouts {
        Some(layouts) => layouts.iter().any(|layout| !layout.tests.is_empty()),
        None => tests.edit != TestEdit::Data && is_named_as_tests(path),
    }
}

/// A test, or else a file, or else all the cases of which neither is known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group<'a> {
    Test(&'a TestName),
    File(Option<&'a str>),
}

/// What became of the old tests, indexed.
struct Fates<'a> {
    run: &'a OldRun<'a>,
    successors: HashMap<&'a TestName, Vec<&'a TestChange>>,
    /// The digests of the tests' sources, before and after.
    sources: [HashMap<&'a TestName, u64>; 2],
    /// How many cases ran in each group, before and after.
    counts: [HashMap<Group<'a>, usize>; 2],
}

impl<'a> Fates<'a> {
    fn new(run: &'a OldRun<'a>) -> Self {
        let mut successors = HashMap::<_, Vec<_>>::default();
        for (before, change) in run.tests.iter().filter_map(|it| Some((it.before.as_ref()?, it))) {
            successors.entry(&before.name).or_default().push(change);
        }
        let layouts = || run.change.files.iter().flat_map(|it| it.tests.as_ref()?.layouts.as_ref());
        let sources = |layout: &'a TestLayout| layout.tests.iter().map(|it| (&it.0.name, it.1));
        let counts = |Results { trial, homes }: Results<'a>| {
            let mut counts = HashMap::default();
            for case in trial.passes().chain(trial.failures().map(|(case, _)| case)) {
                let groups = homes.name(case).map(Group::Test).into_iter();
                for group in groups.chain([Group::File(homes.file(case))]) {
                    *counts.entry(group).or_default() += 1;
                }
            }
            counts
        };
        Self {
            run,
            successors,
            sources: [0, 1].map(|side| layouts().flat_map(|both| sources(&both[side])).collect()),
            counts: [run.old, run.now].map(counts),
        }
    }

    fn escape(&self, case: &CaseId, is_unloaded: bool) -> Escape {
        let OldRun { old, now, change, .. } = self.run;
        let file = old.homes.file(case);
        let count = |side: usize, group| self.counts[side].get(&group).copied().unwrap_or(0);
        let (is_edited, cases_before, cases_now) = match old.homes.name(case) {
            Some(test) => {
                let names = self.names_now(test);
                let cases_now = names.iter().map(|&name| count(1, Group::Test(name))).sum();
                (self.is_edited(test), count(0, Group::Test(test)), cases_now)
            }
            None => {
                let mut edits = change.test_edits();
                let is_edited = edits.any(|(path, tests)| match file {
                    Some(file) => file == path,
                    None => holds_tests(path, tests),
                });
                (is_edited, count(0, Group::File(file)), count(1, Group::File(file)))
            }
        };
        // Its id may have changed with its title or its row.
        let has_other_id = !now.trial.has(case) && cases_now >= cases_before;
        match now.trial.passed(case) || has_other_id || is_unloaded {
            false => Escape::NotRun,
            true if is_edited => Escape::Edited,
            true => Escape::Unchanged,
        }
    }

    fn names_now(&self, test: &'a TestName) -> Vec<&'a TestName> {
        match self.successors.get(test) {
            Some(changes) => {
                changes.iter().filter_map(|it| Some(&it.after.as_ref()?.name)).collect()
            }
            None => vec![test],
        }
    }

    /// A new name alone is no edit.
    fn is_edited(&self, test: &TestName) -> bool {
        let [before, after] = &self.sources;
        match (before.get(test), after.get(test)) {
            (Some(before), Some(after)) => before != after,
            (Some(_), None) => {
                self.successors.get(test).into_iter().flatten().any(|it| it.is_edited)
            }
            (None, _) => false,
        }
    }
}

/// Whether new data files or snapshots may be what some of these failures escaped by.
pub fn may_be_of_data(change: &Change, failures: &[OldFailure]) -> bool {
    change.test_edits().any(|(_, tests)| tests.edit == TestEdit::Data)
        && failures.iter().any(|failure| failure.escape != Escape::Edited)
}

/// `trial` ran the old tests with the new data.
pub fn note_data(change: &Change, failures: &mut [OldFailure], trial: &Trial) {
    let data = || change.test_edits().filter(|(_, tests)| tests.edit == TestEdit::Data);
    for failure in failures.iter_mut().filter(|it| it.escape != Escape::Edited) {
        let shared = |&(path, _): &(&str, _)| {
            words(path).filter(|word| failure.case.as_str().contains(word)).count()
        };
        // A case that a data file gave may have gone with its row.
        let is_gone = !trial.has(&failure.case) && trial.passes().next().is_some();
        if let Some(file) = data().max_by_key(shared)
            && (trial.passed(&failure.case) || is_gone)
        {
            (failure.escape, failure.edit) = (Escape::Data, place(file));
        }
    }
}

/// Drops the failures that the copy may have caused. `control` ran the untouched copy, limited to
/// `selection`. False if any was dropped.
pub fn keep_trusted(
    failures: &mut Vec<OldFailure>,
    now: Results,
    control: &Trial,
    selection: &Selection,
) -> bool {
    let mut expected = now.trial.passes().filter(|case| now.homes.is_selected(case, selection));
    let (is_faithful, before) = (expected.all(|case| control.passed(case)), failures.len());
    failures.retain(|failure| is_faithful || control.passed(&failure.case));
    failures.len() == before
}
