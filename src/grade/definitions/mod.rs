//! Which tests the sources define, and which of them each case belongs to.

mod inherited;
pub mod tie;

use foldhash::{HashMap, HashMapExt, HashSet};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::grade::audit::TestChange;
use crate::model::case::Location;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::outline::{FileOutline, Skip, TestName, TestOutline};

/// A hash of a test's file, scopes and name. It is stored, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestKey(pub u64);

/// A hash of a file's path, likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileKey(pub u64);

impl TestKey {
    pub fn of(test: &TestName) -> Self {
        let mut hasher = Xxh3::new();
        for part in [&test.file].into_iter().chain(&test.scopes).chain([&test.name]) {
            hasher.update(part.as_bytes());
            hasher.update(&[0]);
        }
        Self(hasher.digest())
    }
}

impl FileKey {
    pub fn of(path: &str) -> Self {
        Self(xxh3_64(path.as_bytes()))
    }
}

/// Where a case was defined when it last ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// For an inherited test, that of the class which inherits it.
    pub file: FileKey,
    /// None if its id names a file, but none of the tests that can be read there.
    pub test: Option<TestKey>,
}

pub type Definitions = HashMap<CaseNo, Definition>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestFile {
    pub path: String,
    pub outline: FileOutline,
}

/// The tests that a content defines.
#[derive(Debug, Default)]
pub struct Inventory {
    files: HashMap<FileKey, TestFile>,
    /// Each test's file, and its position there.
    tests: HashMap<TestKey, (FileKey, usize)>,
}

impl FromIterator<TestFile> for Inventory {
    fn from_iter<I: IntoIterator<Item = TestFile>>(files: I) -> Self {
        let mut inventory = Self::default();
        let may_have_tests = |TestFile { outline, .. }: &TestFile| {
            !outline.is_whole || !outline.tests.is_empty() || !outline.subclasses.is_empty()
        };
        for file in files.into_iter().filter(may_have_tests) {
            let key = FileKey::of(&file.path);
            for (position, test) in file.outline.tests.iter().enumerate() {
                inventory.tests.insert(TestKey::of(&test.name), (key, position));
            }
            inventory.files.insert(key, file);
        }
        inventory
    }
}

impl Inventory {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn file(&self, key: FileKey) -> Option<&TestFile> {
        self.files.get(&key)
    }

    pub fn files(&self) -> impl Iterator<Item = &TestFile> {
        self.files.values()
    }

    pub fn test(&self, key: TestKey) -> Option<&TestOutline> {
        let &(file, position) = self.tests.get(&key)?;
        self.file(file)?.outline.tests.get(position)
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestKey, &TestOutline)> {
        self.tests.keys().filter_map(|&key| Some((key, self.test(key)?)))
    }
}

/// Cases with the tests that define them now.
pub struct CaseSources<'a> {
    pub inventory: &'a Inventory,
    definitions: Definitions,
    /// For each test that the audit compared, the others that a rename, move, split or merge made of it.
    successors: HashMap<TestKey, Vec<TestKey>>,
    /// The cases that belong to a known test.
    pub with_known_test: CaseSet,
    /// Those, and the cases of which only the file is known.
    pub with_known_file: CaseSet,
}

impl<'a> CaseSources<'a> {
    pub fn new<'c>(
        inventory: &'a Inventory,
        definitions: Definitions,
        changes: impl IntoIterator<Item = &'c TestChange>,
    ) -> Self {
        let (mut with_known_test, mut with_known_file) = (CaseSet::default(), CaseSet::default());
        let mut successors = HashMap::<_, Vec<_>>::new();
        for change in changes {
            let Some(before) = change.before.as_ref().map(|it| TestKey::of(&it.name)) else {
                continue;
            };
            let after = change.after.as_ref().map(|it| TestKey::of(&it.name));
            let known = successors.entry(before).or_default();
            known.extend(after.filter(|after| *after != before && !known.contains(after)));
        }
        let is_read = |test| inventory.test(test).is_some() || successors.contains_key(&test);
        for (&case, definition) in &definitions {
            // A test that is not found may be in a part of its file that cannot be read.
            let is_whole = inventory.file(definition.file).is_none_or(|file| file.outline.is_whole);
            if is_whole || definition.test.is_some_and(is_read) {
                with_known_file.insert(case);
                definition.test.inspect(|_| with_known_test.insert(case));
            }
        }
        Self { inventory, definitions, successors, with_known_test, with_known_file }
    }

    pub fn file_of(&self, case: CaseNo) -> Option<FileKey> {
        Some(self.definitions.get(&case)?.file)
    }

    pub fn test_of(&self, case: CaseNo) -> Option<TestKey> {
        self.definitions.get(&case).filter(|_| self.with_known_test.contains(case))?.test
    }

    /// The tests that this one is now: none if it is gone.
    pub fn follow(&self, test: TestKey) -> impl Iterator<Item = (TestKey, &'a TestOutline)> {
        let successors = self.successors.get(&test).into_iter().flatten().copied();
        [test]
            .into_iter()
            .chain(successors)
            .filter_map(|key| Some((key, self.inventory.test(key)?)))
    }

    /// Where the case's test is now.
    pub fn place_of(&self, case: CaseNo) -> Option<Location> {
        let (_, test) = self.follow(self.test_of(case)?).next()?;
        Some(Location { file: test.name.file.as_str().into(), line: Some(test.line) })
    }

    /// Whether the case's test is still there under its own name.
    pub fn is_defined(&self, case: CaseNo) -> bool {
        self.test_of(case).is_some_and(|test| self.inventory.test(test).is_some())
    }

    /// Whether the case's test is written in the file that runs it, and not inherited from another.
    pub fn is_written_in_place(&self, case: CaseNo) -> bool {
        let test = self.test_of(case).and_then(|test| self.inventory.test(test));
        test.is_none_or(|test| self.file_of(case) == Some(FileKey::of(&test.name.file)))
    }

    /// Whether the case's test is still there, and not switched off.
    pub fn can_run(&self, case: CaseNo) -> bool {
        let mut tests = self.test_of(case).into_iter().flat_map(|test| self.follow(test));
        tests.any(|(_, test)| test.skip != Skip::Always)
    }

    pub fn by_test(&self, cases: &CaseSet) -> HashMap<TestKey, CaseSet> {
        grouped(
            (cases & &self.with_known_test)
                .iter()
                .filter_map(|case| Some((self.test_of(case)?, case))),
        )
    }

    pub fn by_file(&self, cases: &CaseSet) -> HashMap<FileKey, CaseSet> {
        grouped(
            (cases & &self.with_known_file)
                .iter()
                .filter_map(|case| Some((self.file_of(case)?, case))),
        )
    }

    /// The files in which any test may be the one that one of these cases belongs to.
    pub fn files_with_untied(&self, cases: &CaseSet) -> HashSet<FileKey> {
        (cases - &self.with_known_test).iter().filter_map(|case| self.file_of(case)).collect()
    }

    /// Of cases grouped by test, those of the tests that this one is now.
    pub fn now_among(&self, test: TestKey, by_test: &HashMap<TestKey, CaseSet>) -> CaseSet {
        CaseSet::union(self.follow(test).filter_map(|(key, _)| by_test.get(&key)))
    }
}

/// A test before and after, if it is on both sides.
pub fn keys(change: &TestChange) -> Option<(TestKey, TestKey)> {
    Some((TestKey::of(&change.before.as_ref()?.name), TestKey::of(&change.after.as_ref()?.name)))
}

fn grouped<K: std::hash::Hash + Eq>(
    pairs: impl Iterator<Item = (K, CaseNo)>,
) -> HashMap<K, CaseSet> {
    let mut groups = HashMap::<K, CaseSet>::new();
    pairs.for_each(|(key, case)| groups.entry(key).or_default().insert(case));
    groups
}
