//! A file's classes, and the tests that they inherit.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use crate::model::facts::{Class, Collected, Parent};
use crate::source::code::{Code, Titled};
use crate::source::helpers::suites;
use crate::source::languages;
use crate::source::module::Module;

/// `imported` are the files in which their parents may be, nearest first.
pub fn classes(module: &Module, imported: &[&Module]) -> Vec<Class> {
    let mut known: HashMap<&str, Vec<&Titled>> = HashMap::default();
    for suite in [module].iter().chain(imported).flat_map(|module| suites(module)) {
        known.entry(&suite.title).or_default().push(suite);
    }
    let is_collected = languages::collected(&module.file.path) == Collected::Yes;
    let class = |suite: &Titled| {
        let parent = |name: &String| Parent {
            name: name.clone(),
            tests: inherited(suite, name, &known).into_iter().map(str::to_owned).collect(),
        };
        let is_named_so = |name: &String| name.contains("Test") || name.ends_with("IT");
        Class {
            name: suite.title.clone(),
            declaration: suite.span.in_file(&module.file),
            is_run: is_collected
                && suite.parents.iter().chain([&suite.title]).any(is_named_so)
                && !suite.is_abstract
                && !suite.marks.iter().any(|mark| matches!(mark, Code::Skip(_))),
            parents: suite.parents.iter().map(parent).collect(),
        }
    };
    suites(module).map(class).collect()
}

/// The tests of that parent and of its ancestors, but for those that the class overrides.
fn inherited<'m>(
    class: &Titled,
    parent: &str,
    known: &HashMap<&str, Vec<&'m Titled>>,
) -> IndexSet<&'m str> {
    // By address, since a class may have the name of its parent.
    let mut seen = HashSet::from_iter([std::ptr::from_ref(class)]);
    let (mut tests, mut pending) = (IndexSet::new(), vec![parent]);
    while let Some(name) = pending.pop() {
        let mut namesakes = known.get(name).into_iter().flatten();
        if let Some(ancestor) = namesakes.find(|it| seen.insert(std::ptr::from_ref(**it))) {
            tests.extend(own_tests(ancestor));
            pending.extend(ancestor.parents.iter().map(String::as_str));
        }
    }
    let overridden: HashSet<_> = own_tests(class).collect();
    tests.retain(|test| !overridden.contains(test));
    tests
}

/// In a class that is not collected itself, a test is known only by its name.
fn own_tests(class: &Titled) -> impl Iterator<Item = &str> {
    class.body.children().into_iter().filter_map(|code| match code {
        Code::Test(test) => Some(test.title.as_str()),
        Code::Function(method) => method.name.as_deref().filter(|name| name.starts_with("test_")),
        _ => None,
    })
}
