//! A command to run, and where.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use super::package_json::PackageJson;
use super::process::Limits;
use super::selection::Selection;
use super::shell::Shell;

#[derive(Clone, Debug)]
pub enum TestCommand {
    /// For the shell.
    Line(String),
    /// A program and its arguments, which no shell sees.
    Words(Vec<String>),
}

impl TestCommand {
    pub(super) fn map(&self, edit: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Line(line) => Self::Line(edit(line)),
            Self::Words(words) => Self::Words(words.iter().map(|word| edit(word)).collect()),
        }
    }
}

impl fmt::Display for TestCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => line.fmt(f),
            Self::Words(words) => Shell::Posix.join(words).fmt(f),
        }
    }
}

pub struct Job {
    pub command: TestCommand,
    pub cwd: PathBuf,
    /// Where the command is declared to write its report: a directory, and a path or glob from it.
    pub report: Option<(PathBuf, String)>,
    pub in_copy: Option<InCopy>,
}

/// What a run in a copy of the worktree has besides.
pub struct InCopy {
    /// None stands for one that is unset.
    pub variables: Vec<(OsString, Option<OsString>)>,
    pub selection: Option<Selection>,
    pub limits: Limits,
}

impl Job {
    pub(super) fn names_a_runner(&self) -> bool {
        let package = PackageJson::nearest(&self.cwd).unwrap_or_default();
        let line = match &self.command {
            TestCommand::Line(line) => line,
            TestCommand::Words(words) => &Shell::NATIVE.join(words),
        };
        !package.runners_in(line).is_empty()
    }
}
