//! The tests that classes inherit, which runners report under the subclass's name.

use foldhash::{HashMap, HashSet};

use super::{Inventory, TestKey};
use crate::model::outline::TestOutline;

/// A test that is written in an ancestor of the class in this file.
pub struct Inherited<'a> {
    pub file: &'a str,
    pub class: &'a str,
    pub key: TestKey,
    pub test: &'a TestOutline,
}

#[derive(Default)]
struct Class<'a> {
    parents: &'a [String],
    tests: Vec<(TestKey, &'a TestOutline)>,
}

/// By name, and then by file.
struct Classes<'a>(HashMap<&'a str, HashMap<&'a str, Class<'a>>>);

pub fn all(inventory: &Inventory) -> Vec<Inherited<'_>> {
    let subclasses = || {
        let files = inventory.files();
        files.flat_map(|file| file.outline.subclasses.iter().map(|class| (&*file.path, class)))
    };
    let mut classes = Classes(HashMap::default());
    for (file, class) in subclasses() {
        classes.entry(file, &class.name).parents = &class.parents;
    }
    for (key, test) in inventory.tests() {
        if let Some(class) = test.name.scopes.last() {
            classes.entry(&test.name.file, class).tests.push((key, test));
        }
    }
    subclasses().flat_map(|(file, class)| classes.inherited_by(file, &class.name)).collect()
}

impl<'a> Classes<'a> {
    fn entry(&mut self, file: &'a str, name: &'a str) -> &mut Class<'a> {
        self.0.entry(name).or_default().entry(file).or_default()
    }

    /// Nearer classes override the tests of those behind them.
    fn inherited_by(&self, file: &'a str, class: &'a str) -> Vec<Inherited<'a>> {
        let (mut found, mut names, mut seen) = (Vec::new(), HashSet::default(), HashSet::default());
        let mut pending = Vec::from_iter(self.nearest(class, file, None));
        while let Some((path, name, ancestor)) = pending.pop() {
            if !seen.insert((path, name)) {
                continue;
            }
            for &(key, test) in &ancestor.tests {
                if names.insert(&test.name.name) && (path, name) != (file, class) {
                    found.push(Inherited { file, class, key, test });
                }
            }
            // A class may have the name of its parent.
            let find =
                |parent: &'a String| self.nearest(parent, path, (parent == name).then_some(path));
            pending.extend(ancestor.parents.iter().rev().filter_map(find));
        }
        found
    }

    /// Of the classes with this name, the one whose path begins most like `near`.
    fn nearest(
        &self,
        name: &'a str,
        near: &'a str,
        except: Option<&str>,
    ) -> Option<(&'a str, &'a str, &Class<'a>)> {
        let namesakes = self.0.get(name)?;
        let nearness =
            |path: &str| near.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
        let others = || {
            let others = namesakes.iter().filter(|(path, _)| Some(**path) != except);
            others.max_by_key(|(path, _)| (nearness(path), **path))
        };
        let beside = namesakes.get_key_value(near).filter(|_| except.is_none());
        beside.or_else(others).map(|(path, class)| (*path, name, class))
    }
}
