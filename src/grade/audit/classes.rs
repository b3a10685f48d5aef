//! Which classes' tests are run.

use foldhash::HashSet;

use super::files::words;
use crate::model::facts::{Class, Collected, FileFacts, Helper, Parent, Step, TestFacts};
use crate::model::outline::{Skip, TestName, TestOutline};
use crate::model::term::{Form, Term};

#[derive(Default)]
pub struct Classes {
    abstract_before: HashSet<String>,
    /// Each with its file.
    abstract_after: HashSet<(String, String)>,
    extended_after: HashSet<String>,
    before: Vec<Class>,
    after: Vec<Class>,
}

impl Classes {
    pub fn add(&mut self, path: &str, before: &mut FileFacts, after: &mut FileFacts) {
        let name = |helper: &Helper| match helper {
            Helper::AbstractClass(name) => Some(name.clone()),
            _ => None,
        };
        self.abstract_before.extend(before.helpers.iter().filter_map(name));
        let after_change = after.helpers.iter().filter_map(name);
        self.abstract_after.extend(after_change.map(|name| (path.to_owned(), name)));
        let parents = after.classes.iter().flat_map(|class| &class.parents);
        self.extended_after.extend(parents.map(|parent| parent.name.clone()));
        self.before.append(&mut before.classes);
        self.after.append(&mut after.classes);
    }

    /// The tests that a class inherited, and that neither it nor a class in its place still does.
    /// They are written nowhere, so no other comparison misses them.
    pub fn disinherited(&self) -> Vec<TestFacts> {
        let is_used = |class: &&Class| class.is_run || self.extended_after.contains(&class.name);
        let old: HashSet<_> = self.before.iter().flat_map(links).map(identity).collect();
        let (kept, mut new): (Vec<_>, Vec<_>) = (self.after.iter().filter(is_used))
            .flat_map(links)
            .partition(|&link| old.contains(&identity(link)));
        let kept: HashSet<_> = kept.into_iter().map(identity).collect();
        let [names_before, names_after] = [&self.before, &self.after]
            .map(|classes| classes.iter().map(|class| &class.name).collect::<HashSet<_>>());

        let mut lost = Vec::new();
        for (class, parent) in self.before.iter().filter(|class| class.is_run).flat_map(links) {
            // If the parent went too, its tests are judged where they were written.
            let is_parent_gone = parent.name != class.name
                && names_before.contains(&parent.name)
                && !names_after.contains(&parent.name);
            let Some(test) = parent.tests.first() else { continue };
            if is_parent_gone || kept.contains(&identity((class, parent))) {
                continue;
            }
            let takes_over =
                |(_, other): &(_, &Parent)| other.name == parent.name || other.tests.contains(test);
            match new.iter().position(takes_over) {
                Some(successor) => drop(new.swap_remove(successor)),
                None => lost.extend(parent.tests.iter().map(|test| inherited_test(class, test))),
            }
        }
        lost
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

fn links(class: &Class) -> impl Iterator<Item = (&Class, &Parent)> {
    class.parents.iter().map(move |parent| (class, parent))
}

fn identity<'c>((class, parent): (&'c Class, &'c Parent)) -> [&'c str; 3] {
    [&class.declaration.file.path, &class.name, &parent.name]
}

/// What sets it apart from its parent's is all that the class names.
fn inherited_test(class: &Class, test: &str) -> TestFacts {
    let Class { name, declaration, .. } = class;
    let text = declaration.file.text.get(declaration.bytes.clone()).unwrap_or_default();
    let names = words(text).map(|word| Term::leaf(Form::Name(word.into())));
    let file = declaration.file.path.clone();
    let name = TestName { file, scopes: vec![name.clone()], name: test.to_owned() };
    TestFacts {
        outline: TestOutline {
            name,
            display_names: Vec::new(),
            line: declaration.line,
            skip: Skip::None,
        },
        collected: Collected::Yes,
        declaration: declaration.clone(),
        skipped_by: None,
        checks: Vec::new(),
        steps: vec![Step {
            call: Term::new(Form::List, names.collect()),
            written: declaration.clone(),
        }],
        subtests: Vec::new(),
    }
}
