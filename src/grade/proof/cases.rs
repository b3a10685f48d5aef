//! Where the cases of a trial are defined, and which of them a run is limited to.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::change::Change;
use super::trial::Trial;
use crate::grade::definitions::tie::Index;
use crate::grade::definitions::{Inventory, TestFile};
use crate::model::case::CaseId;
use crate::model::outline::{FileOutline, TestName, TestOutline};

/// The files whose tests are run. None for all.
pub type Selection = Option<BTreeSet<String>>;

/// A trial's cases, each with its file and its test as far as they are known.
pub struct Homes(HashMap<CaseId, (String, Option<TestOutline>)>);

impl Homes {
    pub fn new(trial: &Trial, inventory: &Inventory) -> Self {
        let index = Index::new(inventory);
        let home = |case: &CaseId| {
            let definition = index.tie(case)?;
            let test = definition.test.and_then(|test| inventory.test(test)).cloned();
            Some((case.clone(), (inventory.file(definition.file)?.path.clone(), test)))
        };
        Self(trial.ids().filter_map(home).collect())
    }

    pub fn file(&self, case: &CaseId) -> Option<&str> {
        Some(&self.0.get(case)?.0)
    }

    pub fn test(&self, case: &CaseId) -> Option<&TestOutline> {
        self.0.get(case)?.1.as_ref()
    }

    pub fn name(&self, case: &CaseId) -> Option<&TestName> {
        Some(&self.test(case)?.name)
    }

    pub fn files(&self) -> BTreeSet<&str> {
        self.0.values().map(|(file, _)| &**file).collect()
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestName> {
        self.0.values().filter_map(|(_, test)| Some(&test.as_ref()?.name))
    }

    /// The files of these cases, or all if one's is not known.
    pub fn selection<'c>(&self, cases: impl IntoIterator<Item = &'c CaseId>) -> Selection {
        cases.into_iter().map(|case| self.file(case).map(str::to_owned)).collect()
    }

    pub fn is_selected(&self, case: &CaseId, selection: &Selection) -> bool {
        selection.as_ref().is_none_or(|files| self.file(case).is_some_and(|it| files.contains(it)))
    }
}

/// The tests of the worktree, with the files of `unread` test code, which ids may name.
pub fn inventory_now(read: &Inventory, unread: impl Iterator<Item = String>) -> Inventory {
    let unread = unread.map(|path| TestFile { path, outline: FileOutline::default() });
    unread.chain(read.files().cloned()).collect()
}

/// The tests that the base's test side has.
pub fn old_inventory(now: &Inventory, change: &Change) -> Inventory {
    let mut files: HashMap<_, _> = now.files().map(|it| (&it.path, it.outline.clone())).collect();
    for (path, tests) in change.files.iter().filter_map(|it| Some((&it.path, it.tests.as_ref()?))) {
        let read = tests.layouts.as_ref().map(|[before, _]| FileOutline {
            tests: before.tests.iter().map(|(test, _)| test.clone()).collect(),
            subclasses: before.subclasses.clone(),
            is_whole: true,
        });
        match tests.old {
            Some(_) => files.insert(path, read.unwrap_or_default()),
            None => files.remove(path),
        };
    }
    files.into_iter().map(|(path, outline)| TestFile { path: path.clone(), outline }).collect()
}
