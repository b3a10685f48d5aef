//! Both sides of a change, as far as they matter.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::classes::Classes;
use super::files::{ChangedFile, Role};
use super::submodules::Submodules;
use crate::model::facts::{
    Answer, Check, Definition, Excerpt, FileFacts, Helper, Reading, TestFacts, Unreadable,
};
use crate::model::outline::TestName;
use crate::model::term::TermPool;

#[derive(Default)]
pub struct Change {
    /// In the order of their paths.
    pub files: Vec<ChangedFile>,
    /// The changed test files, and those whose helpers changed.
    pub test_files: BTreeSet<String>,
    /// The tests in those.
    pub tests_before: Vec<TestFacts>,
    pub tests_after: Vec<TestFacts>,
    /// The names of the helpers that were edited, and of the classes that now skip or are abstract.
    pub edited_helpers: BTreeSet<String>,
    /// The files of which some or all could not be read, on either side.
    pub unread_files: BTreeSet<String>,
    pub code: CodeFacts,
    /// Every file before the change. Needed only if `shipgate.toml` has changed.
    pub paths_before: Vec<String>,
    /// The files that cannot be read at all after the change. Their tests are on neither side.
    pub(super) unreadable: Vec<UnreadableFile>,
    /// For each file, the new pieces that do not parse.
    pub(super) unparsed: BTreeMap<String, Vec<Excerpt>>,
    pub(super) shadowed: Vec<(TestName, Excerpt)>,
    pub(super) classes: Classes,
    /// Those that have no tests, and a helper that was edited.
    edited_helper_files: Vec<String>,
    submodules: Submodules,
    terms: TermPool,
}

pub(super) struct UnreadableFile {
    pub path: String,
    pub cause: Unreadable,
    /// Before the change it could be read, and an edit to it could have been a finding.
    pub was_audited: bool,
}

/// Of the changed files of code under test.
#[derive(Default)]
pub struct CodeFacts {
    /// Needed only if [`Change::may_have_lost_tests`].
    pub definitions_before: Vec<Definition>,
    pub definitions_after: Vec<Definition>,
    /// On added lines, as are `test_probes`.
    pub answers: Vec<Answer>,
    pub test_probes: Vec<Excerpt>,
    /// Unchanged tests that may bear on the change: see [`super::texts_to_search_for`].
    pub other_tests: Vec<TestFacts>,
}

impl Change {
    pub(super) fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.get(self.files.binary_search_by_key(&path, |file| &file.path).ok()?)
    }

    /// Takes in a test file, before and after.
    pub fn add(&mut self, path: &str, [before, after]: [Reading; 2]) {
        self.test_files.insert(path.to_owned());
        let before = match before {
            Reading::Read(facts) => facts,
            Reading::Absent => FileFacts::default(),
            Reading::Unreadable(_) => {
                self.unread_files.insert(path.to_owned());
                FileFacts::default()
            }
        };
        match after {
            Reading::Read(after) => self.add_readable(path, before, after),
            Reading::Absent => self.add_readable(path, before, FileFacts::default()),
            Reading::Unreadable(cause) => {
                let FileFacts { tests, helpers, submodules, .. } = before;
                let is_empty = tests.is_empty()
                    && helpers.is_empty()
                    && !submodules.iter().any(|module| module.is_for_tests);
                self.add_unreadable(path, cause, !is_empty);
            }
        }
    }

    pub fn add_unreadable(&mut self, path: &str, cause: Unreadable, was_audited: bool) {
        self.unread_files.insert(path.to_owned());
        self.unreadable.push(UnreadableFile { path: path.to_owned(), cause, was_audited });
    }

    fn add_readable(&mut self, path: &str, mut before: FileFacts, mut after: FileFacts) {
        let unparsed = new_pieces(&before.unparsed, &after.unparsed);
        let is_only_code_edited = self.file(path).is_some_and(|file| file.role == Role::Code)
            && before.tests.iter().map(written).eq(after.tests.iter().map(written));
        if !unparsed.is_empty()
            || (has_only_unknown_checks(&before, &after) && !is_only_code_edited)
        {
            self.unread_files.insert(path.to_owned());
        }
        if !unparsed.is_empty() {
            self.unparsed.insert(path.to_owned(), unparsed);
        }
        let edited = edited_helpers(&before.helpers, &after.helpers);
        let is_check =
            |helper: &&Helper| matches!(helper, Helper::CheckingFunction { is_certain: true, .. });
        if before.tests.is_empty() && after.tests.is_empty() && edited.iter().any(is_check) {
            self.edited_helper_files.push(path.to_owned());
        }
        self.edited_helpers.extend(edited.into_iter().map(|helper| helper.name().to_owned()));
        self.classes.add(path, &mut before, &mut after);
        self.submodules.add(path, before.submodules, after.submodules);
        self.shadowed.extend(after.shadowed);
        before
            .tests
            .iter_mut()
            .chain(&mut after.tests)
            .for_each(|test| test.compact(&mut self.terms));
        self.tests_before.extend(before.tests);
        self.tests_after.extend(after.tests);
    }

    /// To be called when all test files are added, with whether another of them imports a file.
    pub fn finish(&mut self, is_imported: impl Fn(&str) -> bool) {
        self.terms = TermPool::default();
        self.submodules.restrict(&mut self.tests_after);
        self.tests_before.extend(self.classes.disinherited());
        // An edit to a helper is judged in the tests that reach it.
        let unused = self.edited_helper_files.drain(..).filter(|path| !is_imported(path));
        self.unread_files.extend(unused);
    }

    /// The files not yet added that the change keeps out of the build, always or sometimes.
    pub fn restricted_files(&self) -> Vec<String> {
        self.submodules
            .restricted()
            .filter(|path| !self.test_files.contains(*path))
            .cloned()
            .collect()
    }

    /// Whether some test or subtest is no longer there under its name.
    pub fn may_have_lost_tests(&self) -> bool {
        let mut balance: HashMap<_, isize> = HashMap::default();
        for (tests, step) in [(&self.tests_before, -1), (&self.tests_after, 1)] {
            for test in tests {
                let subtests: HashSet<_> = test.subtests.iter().map(Some).collect();
                for subtest in subtests.into_iter().chain([None]) {
                    *balance.entry((&test.outline.name, subtest)).or_default() += step;
                }
            }
        }
        balance.values().any(|&count| count < 0)
    }
}

/// Leaves out the pieces on lines that are as they were, which the change cannot have used.
fn new_pieces(before: &[Excerpt], after: &[Excerpt]) -> Vec<Excerpt> {
    let mut unmatched: HashMap<&str, isize> = HashMap::default();
    before.iter().for_each(|piece| *unmatched.entry(piece.in_context()).or_default() += 1);
    let mut new = Vec::new();
    for piece in after {
        let count = unmatched.entry(piece.in_context()).or_default();
        *count -= 1;
        new.extend((*count < 0).then(|| piece.clone()));
    }
    new
}

/// Whether the file has tests, but on neither side a check of a known library.
fn has_only_unknown_checks(before: &FileFacts, after: &FileFacts) -> bool {
    let sides = [before, after];
    let mut checks = sides.iter().flat_map(|side| &side.tests).flat_map(|test| &test.checks);
    sides.iter().any(|side| side.has_unknown_tests || !side.tests.is_empty())
        && !checks.any(Check::is_understood)
}

fn written(test: &TestFacts) -> &str {
    test.declaration.in_context()
}

/// The functions that are not as they were, and the classes that are newly marked.
fn edited_helpers<'h>(before: &'h [Helper], after: &'h [Helper]) -> Vec<&'h Helper> {
    let (before, after): (HashSet<_>, HashSet<_>) =
        (before.iter().collect(), after.iter().collect());
    let is_function = |helper: &&&Helper| matches!(helper, Helper::CheckingFunction { .. });
    let functions = before.difference(&after).filter(is_function);
    let classes = after.difference(&before).filter(|helper| !is_function(helper));
    functions.chain(classes).copied().collect()
}
