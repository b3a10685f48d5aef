//! Reads an agent's shell lines: whether one is a test run, and where it calls this program.

use std::path::Path;

use super::command::{program_name, recognise};
use super::package_json::PackageJson;
use super::shell::Shell;
use crate::config::Config;

/// Whether this shell line, started in `cwd`, runs tests and then ends. `is_own` knows this program.
pub fn is_test_run(line: &str, cwd: &Path, config: &Config, is_own: impl Fn(&str) -> bool) -> bool {
    let commands: Vec<_> = Shell::Posix.commands(line).into_iter().map(|it| it.words).collect();
    let watches = |word: &String| matches!(word.as_str(), "watch" | "--watch" | "--watchAll");
    if commands.iter().flatten().any(watches) {
        return false;
    }
    let package = PackageJson::nearest(cwd).unwrap_or_default();
    let runs_tests = |words: &Vec<String>| match recognise(words) {
        Some(found) => found.runner.runs_tests(&words[found.arguments..]),
        None => !package.runners_in(&Shell::NATIVE.join(words)).is_empty(),
    };
    own_calls(line, is_own).iter().flatten().any(|word| word == "run")
        || commands.iter().any(runs_tests)
        || config.suites.values().any(|it| line.contains(&it.command))
}

/// Each with its words, from the program's name on.
pub fn own_calls(line: &str, is_own: impl Fn(&str) -> bool) -> Vec<Vec<String>> {
    let from_own = |mut words: Vec<String>| {
        let own = words.iter().position(|word| is_own(program_name(word)))?;
        Some(words.split_off(own))
    };
    Shell::Posix.commands(line).into_iter().filter_map(|command| from_own(command.words)).collect()
}
