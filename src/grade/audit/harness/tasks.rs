//! What a project's `test` task runs, through the other recipes or scripts that it calls.

use std::collections::{BTreeMap, BTreeSet};

use super::file_names::has_recipes;
use super::lines::{Line, Lines};
use crate::grade::audit::commands;
use crate::model::facts::Excerpt;
use crate::model::names::{file_name, is_listed};

const TEST_TASKS: [&str; 4] = ["test", "tests", "check", "ci"];
const CALLERS: &str = "make $(MAKE) just npm pnpm yarn bun --run run-s run-p npm-run-all";

/// Those of `TEST_TASKS` that a file defines.
pub type Tasks = BTreeMap<&'static str, Task>;

#[derive(Default)]
pub struct Task {
    test_commands: BTreeSet<String>,
    limits: BTreeMap<String, Excerpt>,
    /// Its first line, if all that it does is print or succeed.
    idle_at: Option<Excerpt>,
}

/// What follows a task's name, on its own line and on those under it.
type Body<'a> = Vec<(&'a str, &'a Line<'a>)>;

pub fn of(path: &str, file: &Lines) -> Tasks {
    let mut bodies: BTreeMap<&str, Body> = BTreeMap::new();
    for line in &file.lines {
        let parent = file.parents(line).last();
        let definition = if has_recipes(path) {
            let (head, rest) = parent.unwrap_or(line).text.split_once(':').unzip();
            let name = head.and_then(|head| head.split_whitespace().next());
            name.zip(parent.map(|_| line.text).or(rest))
        } else if file_name(path) == "package.json" && file.is_command(line) {
            line.text.trim_start().strip_prefix('"').and_then(|text| text.split_once("\":"))
        } else {
            None
        };
        if let Some((name, text)) = definition {
            bodies.entry(name).or_default().push((text, line));
        }
    }
    let defined = TEST_TASKS.into_iter().filter(|name| bodies.contains_key(name));
    defined.map(|name| (name, task(name, bodies.clone()))).collect()
}

/// A limit that a task has gained while it lost a command, and where it stands.
pub fn narrowed<'a>(before: &Tasks, after: &'a Tasks) -> Option<(&'a str, &'a Excerpt)> {
    after.iter().find_map(|(name, new)| {
        let old =
            before.get(name).filter(|old| !old.test_commands.is_subset(&new.test_commands))?;
        let gained = new.limits.iter().find(|(limit, _)| !old.limits.contains_key(*limit));
        let gained = gained.map(|(limit, place)| (limit.as_str(), place));
        gained.or_else(|| Some(("no command", new.idle_at.as_ref()?)))
    })
}

fn task(name: &str, mut uncalled: BTreeMap<&str, Body>) -> Task {
    let mut unread = uncalled.remove(name).unwrap_or_default();
    let mut task = Task { idle_at: unread.first().map(|it| it.1.place.clone()), ..Task::default() };
    while let Some((text, line)) = unread.pop() {
        let words = text.split(|c: char| c.is_whitespace() || "\",@".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        if commands::runs_tests(text) {
            task.test_commands.insert(words.join(" "));
            let limits = commands::limits_in_script(text).into_iter();
            task.limits.extend(limits.map(|limit| (limit, line.place.clone())));
        }
        let is_idle = words.first().is_none_or(|first| is_listed(first, "true : echo exit"));
        task.idle_at.take_if(|_| !is_idle || text.contains("&&"));
        // In `pytest unit`, that word is a folder, and no call of the task `unit`.
        let is_call = line.indent == 0 || words.iter().any(|word| is_listed(word, CALLERS));
        unread.extend(
            words.iter().filter(|_| is_call).filter_map(|it| uncalled.remove(*it)).flatten(),
        );
    }
    task
}
