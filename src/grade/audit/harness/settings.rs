//! What one side of a file says about running tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lines::{EXCLUDING, FILTERING, Line, Lines, SELECTING};
use super::tasks::{self, Tasks};
use crate::grade::audit::{commands, files};
use crate::model::facts::{Excerpt, SourceFile};
use crate::model::names::is_listed;
use crate::model::runner::Runner;

const USUALLY_EXCLUDED: [&str; 6] =
    ["node_modules", "dist", "build", "configDefaults", "venv", ".git"];
/// Lines that switch tests or their failures off, without spaces and quotes.
const SWITCHES: [&str; 24] = [
    "ignore_outcome=true",
    "autotests=false",
    "doctest=false",
    "<skipTests>true",
    "<maven.test.skip>true",
    "<skipITs>true",
    "failure.ignore>true",
    "<testFailureIgnore>true",
    "ignoreFailures=true",
    "passWithNoTests:true",
    "dangerouslyIgnoreUnhandledErrors:true",
    "ignoreSnapshots:true",
    "allowOnly:true",
    "forbidOnly:false",
    "exitstatus=",
    "testsfailed=0",
    ".outcome=passed",
    ".outcome=skipped",
    "items[:]=",
    "items.remove(",
    "items.clear(",
    "add_marker(",
    "defpytest_ignore_collect",
    "force_result(",
];
/// Lines that do so in a step, job or plugin that runs tests.
const STEP_SWITCHES: [&str; 9] = [
    "onlyIf{false}",
    "continue-on-error:true",
    "allow_failure:true",
    "continueOnError:true",
    "if:false",
    "if:${{false}}",
    "set+e",
    "<skip>true",
    "enabled=false",
];

#[derive(Default)]
pub struct Settings {
    pub limits: BTreeMap<String, Excerpt>,
    pub selections: BTreeMap<String, Excerpt>,
    pub runners: BTreeMap<String, Excerpt>,
    pub tasks: Tasks,
}

impl Settings {
    pub fn read(file: &Arc<SourceFile>) -> Self {
        let lines = Lines::new(file);
        let mut settings = Self { tasks: tasks::of(&file.path, &lines), ..Self::default() };
        for line in &lines.lines {
            let is_runner_setting = lines.is_runner_setting(line);
            settings.add_switch(line, || is_runner_setting || lines.is_in_test_step(line));
            if is_runner_setting {
                settings.add_setting(line, lines.parents(line).next(), &lines.runners);
            } else if commands::runs_tests(line.text) && lines.is_command(line) {
                settings.runners.extend(
                    commands::runners(line.text)
                        .map(|runner| (runner.to_owned(), line.place.clone())),
                );
                settings.add_limits(commands::limits_in_script(line.text), line);
            }
        }
        settings
    }

    fn add_limits(&mut self, limits: impl IntoIterator<Item = String>, line: &Line) {
        self.limits.extend(limits.into_iter().map(|limit| (limit, line.place.clone())));
    }

    fn add_switch(&mut self, line: &Line, is_in_test_step: impl Fn() -> bool) {
        let packed = line.text.replace([' ', '\t', '"', '\''], "");
        let has = |switch: &&str| {
            packed.split_once(switch).is_some_and(|(_, rest)| !rest.starts_with('='))
        };
        if SWITCHES.iter().any(has)
            || packed == "test=false"
            || (STEP_SWITCHES.iter().any(has) && is_in_test_step())
        {
            let repeats = self
                .limits
                .range(packed.clone()..)
                .take_while(|(limit, _)| limit.starts_with(&packed))
                .count();
            self.add_limits([format!("{packed} {repeats}")], line);
        }
    }

    /// The values are on the key's line, or on the lines under it.
    fn add_setting(&mut self, line: &Line, parent: Option<&Line>, runners: &[&Runner]) {
        let is_under =
            |keys| parent.into_iter().chain([line]).any(|line| is_listed(line.key(), keys));
        if is_under(EXCLUDING) {
            let is_usual =
                |value: &String| USUALLY_EXCLUDED.iter().any(|usual| value.contains(usual));
            self.add_limits(line.values().filter(|value| !is_usual(value)), line);
        } else if is_under(FILTERING) {
            self.add_limits(line.values(), line);
        } else if is_under(SELECTING) {
            self.add_limits(
                line.values().filter(|value| !value.contains('*') && files::is_code(value)),
                line,
            );
            self.selections.extend(line.values().map(|value| (value, line.place.clone())));
        } else if is_under("addopts") || line.text.starts_with("--") {
            self.add_limits(
                commands::limits_of_options(line.text.trim_start_matches("addopts="), runners),
                line,
            );
        }
    }
}
