//! Files of tests that are built only because another file names them.

use std::collections::BTreeMap;

use crate::model::facts::{Excerpt, Submodule, TestFacts};
use crate::model::outline::Skip;

/// Of the modules around a file, only so many are looked at.
const MAX_NESTING: usize = 16;

/// By its path, each with the path of the file that names it.
type Declared = BTreeMap<String, (String, Submodule)>;

#[derive(Default)]
pub struct Submodules {
    before: Declared,
    after: Declared,
}

impl Submodules {
    /// Takes in those that the file at `path` names.
    pub fn add(&mut self, path: &str, before: Vec<Submodule>, after: Vec<Submodule>) {
        let entry = |module: Submodule| (module.path.clone(), (path.to_owned(), module));
        self.before.extend(before.into_iter().filter(|module| module.is_for_tests).map(entry));
        self.after.extend(after.into_iter().map(entry));
    }

    /// The files that are now built under a condition, or not at all.
    pub fn restricted(&self) -> impl Iterator<Item = &String> {
        self.before.keys().filter(|path| self.restriction(path).is_some())
    }

    /// Leaves out the tests that are no longer built, and marks those that may not be.
    pub fn restrict(&self, tests: &mut Vec<TestFacts>) {
        tests.retain_mut(|test| match self.restriction(&test.outline.name.file) {
            Some((Skip::Always, _)) => false,
            Some((skip, cause)) if skip > test.outline.skip => {
                (test.outline.skip, test.skipped_by) = (skip, cause.cloned());
                true
            }
            _ => true,
        });
    }

    /// What the change put in the way of this file, or of a module around it.
    fn restriction(&self, path: &str) -> Option<(Skip, Option<&Excerpt>)> {
        let outwards =
            std::iter::successors(Some(path), |path| Some(self.after.get(*path)?.0.as_str()));
        let restrictions = outwards.take(MAX_NESTING).filter_map(|path| {
            let (_, before) = self.before.get(path)?;
            let after =
                self.after.get(path).map(|(_, after)| (after.skip, after.skipped_by.as_ref()));
            Some(after.unwrap_or((Skip::Always, None))).filter(|(skip, _)| *skip > before.skip)
        });
        restrictions.max_by_key(|(skip, _)| *skip)
    }
}
