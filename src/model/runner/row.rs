//! What the table says of a runner.

use crate::model::names::is_listed;

/// Each field that is one string but holds several things has white space between them.
pub struct Runner {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// Its program, with any subcommand or option that it needs to be this runner.
    pub spellings: &'static [&'static str],
    /// For a build tool, the tasks with which it runs tests.
    pub test_tasks: &'static str,
    /// How a package shows that it uses this runner. The first that fits gives the command.
    pub usages: &'static [Usage],
    /// Its tests get a suite of their own, beside the package's other tests.
    pub is_for_browsers: bool,
    pub report: Report,
    /// Arguments with which it runs no tests. A subcommand counts only as the first.
    pub runs_no_tests: &'static str,
    /// Arguments that `run` leaves out, as with them it would never end, or not name its tests.
    pub dropped: &'static str,
    /// Options that leave tests out, or let a run succeed without passing.
    pub narrowing: &'static str,
    /// Options whose value may look like a test's path, but selects no tests.
    pub with_other_values: &'static str,
    /// The names of files that hold nothing but its settings. A name may have one `*`.
    pub settings: &'static str,
    /// Those of files that hold other things too.
    pub shared_settings: &'static str,
    /// Other files that count as part of its tests, as gitignore patterns.
    pub support_files: &'static str,
    /// What it leaves behind, as gitignore patterns. None may match a name that source code has.
    pub litter: &'static str,
}

/// The kind of package that a runner tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Python,
    Cargo,
    Go,
    Maven,
    Gradle,
    Dotnet,
    Ruby,
    Php,
    Node,
}

pub struct Usage {
    /// All of them must hold.
    pub signs: &'static [Sign],
    /// It runs all the package's tests, after the ecosystem's launcher, such as `npx` or `python`.
    pub command: &'static str,
}

/// Files are given as globs from the package's directory, and any one of them will do.
pub enum Sign {
    File(&'static str),
    /// One of these files, in the package's directory or above it.
    FileAbove(&'static str),
    /// One of these files holds one of these texts.
    Text(&'static str, &'static [&'static str]),
    /// The package has a manifest of its own, and is more than a list of members.
    Manifest,
    /// In `package.json`, be it the package's or its workspace's.
    Dependency(&'static str),
    /// A JavaScript or TypeScript file with `test` or `spec` in its path.
    ScriptTests,
    Installed(&'static str),
    All(&'static [Sign]),
    Not(&'static Sign),
}

/// How `run` gets a runner's report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Report {
    /// It prints one.
    Printed,
    /// It is a build tool, and writes these files whenever it runs tests.
    Written(&'static str),
    /// It cannot be asked for one from outside. A suite has to give it these arguments, and name
    /// `report` unless that is printed.
    Declared {
        arguments: &'static str,
        report: Option<&'static str>,
    },
    /// This and the rest each have a function of their name in `runner::request`.
    Bun,
    Dotnet,
    Go,
    Gradle,
    Jest,
    Mocha,
    Nextest,
    NodeTest,
    Phpunit,
    Playwright,
    Pytest,
    Rspec,
    Unittest,
    Vitest,
}

impl PartialEq for Runner {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Runner {
    /// Whether `run` gets its report with nothing set up.
    pub fn is_followed(&self) -> bool {
        !matches!(self.report, Report::Declared { .. })
    }

    pub fn runs_tests(&self, arguments: &[String]) -> bool {
        let is_idle = |list| (0..arguments.len()).any(|at| is_among(list, arguments, at));
        !is_idle(self.runs_no_tests) && !is_idle("--help --version")
    }

    /// The arguments without those that are dropped.
    pub fn kept(&self, arguments: &[String]) -> Vec<String> {
        let is_kept = |&at: &usize| !is_among(self.dropped, arguments, at);
        (0..arguments.len()).filter(is_kept).map(|at| arguments[at].clone()).collect()
    }
}

/// A switch that is followed by `false` is off.
fn is_among(list: &str, arguments: &[String], at: usize) -> bool {
    let word = arguments[at].strip_suffix("=true").unwrap_or(&arguments[at]);
    let is_off = arguments.get(at + 1).is_some_and(|next| next == "false");
    is_listed(word, list) && (at == 0 || word.starts_with('-')) && !is_off
}
