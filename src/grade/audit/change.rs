//! Both sides of a change, as far as they matter.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::files::ChangedFile;
use crate::model::facts::{
    Answer, Check, Definition, Excerpt, FileFacts, Helper, Reading, TestFacts, Unreadable,
};

#[derive(Default)]
pub struct Change {
    /// In the order of their paths.
    pub files: Vec<ChangedFile>,
    /// The changed test files, and those whose helpers changed.
    pub test_files: BTreeSet<String>,
    /// The tests in those.
    pub tests_before: Vec<TestFacts>,
    pub tests_after: Vec<TestFacts>,
    /// The names of the helpers that were edited, and of the classes that now skip.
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
    /// Those that have no tests, and a helper that was edited.
    edited_helper_files: Vec<String>,
    submodules_before: BTreeSet<String>,
    submodules_after: BTreeSet<String>,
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
    /// Unchanged tests that may bear on the change: see [`super::telling_texts`].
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
                let is_empty = tests.is_empty() && helpers.is_empty() && submodules.is_empty();
                self.add_unreadable(path, cause, !is_empty);
            }
        }
    }

    pub fn add_unreadable(&mut self, path: &str, cause: Unreadable, was_audited: bool) {
        self.unread_files.insert(path.to_owned());
        self.unreadable.push(UnreadableFile { path: path.to_owned(), cause, was_audited });
    }

    fn add_readable(&mut self, path: &str, before: FileFacts, after: FileFacts) {
        let unparsed = new_pieces(&before.unparsed, &after.unparsed);
        if !unparsed.is_empty() || has_only_unknown_checks(&before, &after) {
            self.unread_files.insert(path.to_owned());
        }
        if !unparsed.is_empty() {
            self.unparsed.insert(path.to_owned(), unparsed);
        }
        let edited = edited_helpers(&before.helpers, &after.helpers);
        if !edited.is_empty() && before.tests.is_empty() && after.tests.is_empty() {
            self.edited_helper_files.push(path.to_owned());
        }
        self.edited_helpers.extend(edited);
        self.submodules_before.extend(before.submodules);
        self.submodules_after.extend(after.submodules);
        self.tests_before.extend(before.tests);
        self.tests_after.extend(after.tests);
    }

    /// An edit to a check is judged in the tests that reach it. If none was found, it is unread.
    pub fn list_unused_helpers(&mut self, is_imported: impl Fn(&str) -> bool) {
        let unused = self.edited_helper_files.drain(..).filter(|path| !is_imported(path));
        self.unread_files.extend(unused);
    }

    /// The unchanged files that a changed one brought into the build, and none does now.
    pub fn dropped_submodules(&self) -> Vec<String> {
        let dropped = self.submodules_before.difference(&self.submodules_after);
        dropped.filter(|path| !self.test_files.contains(*path)).cloned().collect()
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

fn edited_helpers(before: &[Helper], after: &[Helper]) -> Vec<String> {
    let (before, after): (HashSet<_>, HashSet<_>) =
        (before.iter().collect(), after.iter().collect());
    let edited = before.symmetric_difference(&after).filter_map(|&helper| match helper {
        Helper::CheckingFunction { name, .. } => before.contains(helper).then_some(name),
        Helper::SkippingClass(name) => after.contains(helper).then_some(name),
    });
    edited.cloned().collect()
}
