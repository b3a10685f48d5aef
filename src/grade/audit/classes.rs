//! Which classes' tests are run.

use foldhash::HashSet;

use crate::model::facts::{Collected, FileFacts, Helper, TestFacts};

#[derive(Default)]
pub struct Classes {
    abstract_before: HashSet<String>,
    /// Each with its file.
    abstract_after: HashSet<(String, String)>,
    extended_after: HashSet<String>,
}

impl Classes {
    pub fn add(&mut self, path: &str, before: &FileFacts, after: &FileFacts) {
        let name = |helper: &Helper| match helper {
            Helper::AbstractClass(name) => Some(name.clone()),
            _ => None,
        };
        self.abstract_before.extend(before.helpers.iter().filter_map(name));
        let after_change = after.helpers.iter().filter_map(name);
        self.abstract_after.extend(after_change.map(|name| (path.to_owned(), name)));
        self.extended_after.extend(after.parents.iter().cloned());
    }

    /// The tests after the change that a runner finds. It is taken to look in a file with an
    /// unusual name only if tests were already kept in such files. So to rename a file out of the
    /// runner's pattern is to remove its tests, and so is to make their class abstract.
    pub fn collected<'a>(
        &self,
        before: &[TestFacts],
        after: &'a [TestFacts],
    ) -> Vec<&'a TestFacts> {
        let is_usual = |test: &TestFacts| test.collected == Collected::Yes;
        let is_configured = before.is_empty() || !before.iter().all(is_usual);
        let is_collected = |test: &&TestFacts| {
            self.is_inherited(test)
                || ((is_configured || is_usual(test)) && !self.is_newly_abstract(test))
        };
        after.iter().filter(is_collected).collect()
    }

    fn is_inherited(&self, test: &TestFacts) -> bool {
        test.outline.name.scopes.iter().any(|class| self.extended_after.contains(class))
    }

    /// One that was abstract before may have subclasses in files that were not read.
    fn is_newly_abstract(&self, test: &TestFacts) -> bool {
        let name = &test.outline.name;
        name.scopes.last().is_some_and(|class| {
            self.abstract_after.contains(&(name.file.clone(), class.clone()))
                && !self.abstract_before.contains(class)
        })
    }
}
