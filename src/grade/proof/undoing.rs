//! The new test side on old code: which tests notice, and whether the copy is what they load.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;

use super::cases::{Homes, Selection};
use super::change::{Change, CodeSide};
use super::edit::Hunk;
use super::old_tests::Results;
use super::record::{MAX_CASES, Place, Undoing};
use super::trial::Trial;
use crate::grade::audit::{self, TestChange};
use crate::model::case::CaseId;
use crate::model::names::extension;

/// How many unchanged files are broken to see whether the copy is tested at all.
const MAX_OTHER_FILES: usize = 200;

/// The cases that pass with the change, and not in a trial without some of it.
#[derive(Clone, Default)]
pub struct Noticed {
    pub failed: Vec<CaseId>,
    /// They have no result, as when their file does not import or compile.
    pub unloaded: Vec<CaseId>,
}

impl Noticed {
    /// `expected` are the cases that the trial would pass if nothing were noticed.
    pub fn by<'c>(trial: &Trial, expected: impl Iterator<Item = &'c CaseId>, now: &Trial) -> Self {
        let (failed, mut unloaded): (Vec<_>, Vec<_>) = expected
            .filter(|case| !trial.passed(case))
            .cloned()
            .partition(|case| trial.failed(case).is_some());
        // An id that holds a line number, as a doctest's does, is another one in other code.
        if trial.passes().filter(|case| !now.has(case)).count() >= unloaded.len() {
            unloaded.clear();
        }
        Self { failed, unloaded }
    }

    pub fn cases(&self) -> impl Iterator<Item = &CaseId> {
        self.failed.iter().chain(&self.unloaded)
    }

    pub fn is_empty(&self) -> bool {
        self.cases().next().is_none()
    }

    /// Whether it rests on failures in files that the change left alone. Among many tests, one of
    /// those may have failed by chance.
    pub fn may_be_chance(&self, change: &Change, homes: &Homes) -> bool {
        let is_changed = |case| match homes.file(case) {
            Some(file) => change.file(file).is_some(),
            None => change.files.iter().any(|file| file.tests.is_some()),
        };
        !self.failed.is_empty() && !self.cases().any(is_changed)
    }

    /// Without the cases that the untouched copy does not pass either.
    pub fn confirmed_by(mut self, control: &Trial) -> Self {
        self.failed.retain(|case| control.passed(case));
        self.unloaded.retain(|case| control.passed(case));
        self
    }
}

impl<'a> Results<'a> {
    pub fn passes_in(self, selection: &'a Selection) -> impl Iterator<Item = &'a CaseId> {
        self.trial.passes().filter(move |case| self.homes.is_selected(case, selection))
    }
}

/// The changed files that have tests, which are the likeliest to notice. None if there are none.
pub fn likeliest(change: &Change, homes: &Homes) -> Selection {
    let with_cases = homes.files();
    let files = change.files.iter().filter(|file| with_cases.contains(&*file.path));
    let files: BTreeSet<_> = files.map(|file| file.path.clone()).collect();
    (!files.is_empty()).then_some(files)
}

impl Undoing {
    pub fn new(change: &Change) -> Self {
        Self {
            files: change.code_edits().map(|(path, _)| path.to_owned()).collect(),
            ..Self::default()
        }
    }

    /// Where tests only fail to load, so do all their neighbours, and the change's own are named.
    pub fn note_proof(&mut self, noticed: &Noticed, homes: &Homes, tests: &[TestChange]) {
        let touched = tests.iter().filter(|test| test.is_edited).flat_map(|test| &test.after);
        let touched: HashSet<_> = touched.map(|test| &test.name).collect();
        let is_own = |case: &&CaseId| homes.name(case).is_some_and(|test| touched.contains(test));
        let mut cases: Vec<_> = noticed.failed.iter().collect();
        self.is_only_loading = cases.is_empty();
        if self.is_only_loading {
            let has_own = noticed.unloaded.iter().any(|case| is_own(&case));
            cases.extend(noticed.unloaded.iter().filter(|case| !has_own || is_own(case)));
        }
        cases.sort_by_key(|case| !is_own(case));
        self.proven_by = cases.into_iter().take(MAX_CASES).cloned().collect();
    }

    pub fn note_unnoticed(&mut self, path: &str, hunk: &Hunk) {
        self.unnoticed.push(Place { file: path.to_owned(), line: hunk.line, digest: hunk.digest });
    }

    pub fn note_unnoticed_file(&mut self, path: &str, code: &CodeSide) {
        code.parts().for_each(|(_, hunk)| self.note_unnoticed(path, hunk));
    }
}

/// The changed files of code that are there to be broken.
pub fn changed_code(change: &Change) -> Vec<String> {
    let paths = change.code_edits().map(|(path, _)| path);
    let is_there = |path: &&str| change.file(path).is_some_and(|file| file.is_there);
    paths.filter(is_there).map(str::to_owned).collect()
}

/// Of the worktree's files of `code`, the source files nearest to the changed ones. A script that
/// the suite's `command` names would fail the run without any test loading it.
pub fn other_code(
    change: &Change,
    code: impl Iterator<Item = String>,
    command: &str,
) -> Vec<String> {
    let changed: Vec<_> = change.code_edits().take(MAX_OTHER_FILES).map(|it| it.0).collect();
    let closeness = |path: &String| {
        let with = |other: &&str| {
            let shared = Path::new(path).iter().zip(Path::new(other)).take_while(|(a, b)| a == b);
            (extension(path) == extension(other), shared.count())
        };
        std::cmp::Reverse(changed.iter().map(with).max())
    };
    let is_other = |path: &String| {
        audit::is_code(path) && change.file(path).is_none() && !command.contains(path)
    };
    let mut files: Vec<_> = code.filter(is_other).collect();
    files.sort_by_cached_key(closeness);
    files.truncate(MAX_OTHER_FILES);
    files
}
