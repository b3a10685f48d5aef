//! Turns suites, or a command, into the jobs to run.

use std::env;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use toml_edit::{Key, Value};

use crate::config::{self, DeclaredSuite};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::Suite;
use crate::model::text::quote;
use crate::ops::workspace::Workspace;
use crate::runner::declaration::{self, Declaration};
use crate::runner::{self, Job, TestCommand, with_slashes};

pub type Suites = IndexMap<Suite, DeclaredSuite>;

pub struct Planned {
    pub suite: Suite,
    pub job: Job,
    pub is_declared_command: bool,
    /// The suite does not have `prove = false`.
    pub is_proven: bool,
}

impl Planned {
    /// For a command that succeeded, but left nothing to grade. It gives the lines to copy.
    pub fn cannot_follow(&self, root: &Path) -> Error {
        let (line, cwd) = (self.job.command.to_string(), &self.job.cwd);
        let Declaration { command, report, is_complete } = declaration::for_line(&line, cwd);
        let dir = cwd.strip_prefix(root).map(with_slashes).ok().filter(|dir| !dir.is_empty());
        let settings = [("command", Some(&*command)), ("dir", dir.as_deref()), ("report", report)];
        let setting =
            |(key, value): (&str, Option<&str>)| Some(format!("\n{key} = {}", Value::from(value?)));
        let step = if is_complete {
            "Put"
        } else {
            "Give the runner itself as `command`; or make it write JUnit XML, and put"
        };
        ErrorCode::BadArgument.with(format!(
            "`{}` succeeded, but Shipgate cannot follow it to a known runner, and it left no report. \
             Nothing was recorded. {step} these lines in {}:\n\n[suites.{}]{}",
            quote(&line),
            config::FILE_NAME,
            Key::new(&*self.suite),
            String::from_iter(settings.into_iter().filter_map(setting))
        ))
    }
}

/// The named suites, or all.
pub fn plan_suites(ws: &Workspace, names: &[Suite], suites: &Suites) -> Result<Vec<Planned>> {
    if let Some(unknown) = names.iter().find(|name| !suites.contains_key(*name)) {
        return Err(ErrorCode::BadArgument.with(format!(
            "There is no suite {}; the suites are {}. A command to run goes after `--`.",
            quote(unknown),
            listed(suites)
        )));
    }
    let plan = |(name, suite): (&Suite, &DeclaredSuite)| {
        let cwd = ws.root().join(&suite.dir);
        if !cwd.is_dir() {
            return Err(ErrorCode::BadArgument.with(format!(
                "{}: the `dir` of suite {}, {}, is not a directory. Correct it.",
                config::FILE_NAME,
                quote(name),
                quote(&suite.dir.to_string_lossy())
            )));
        }
        let job = Job {
            command: TestCommand::Line(suite.command.clone()),
            cwd,
            report: report_of(ws, suite),
            in_copy: None,
        };
        Ok(Planned { suite: name.clone(), job, is_declared_command: true, is_proven: suite.prove })
    };
    suites.iter().filter(|(name, _)| names.is_empty() || names.contains(name)).map(plan).collect()
}

pub fn plan_command(
    ws: &Workspace,
    words: Vec<String>,
    suite: Option<Suite>,
    declared: Suites,
) -> Result<Planned> {
    let (root, program) = (ws.root(), words.first().map_or("", String::as_str));
    // With --root, the current directory may be anywhere.
    let cwd = if ws.base.starts_with(root) { &ws.base } else { root };
    if which::which_in(program, env::var_os("PATH"), cwd).is_err() {
        return Err(ErrorCode::BadArgument.with(format!(
            "There is no program {}. Check its name and PATH. What follows `--` is a program and \
             its arguments; for a shell line, give `sh -c 'LINE'`.",
            quote(program)
        )));
    }
    let is_undeclared = declared.is_empty();
    let suites = if is_undeclared { runner::survey(root).suites } else { declared };
    let chosen = suite.or_else(|| runner::suite_for(&words, cwd, root, &suites).cloned());
    let name = chosen.or_else(|| is_undeclared.then(Suite::default)).ok_or_else(|| {
        let problem = format!(
            "it is not clear which suite this command runs; name one of {}, or a new one",
            listed(&suites)
        );
        Error::bad_argument("--suite", problem)
    })?;
    let suite = suites.get(&name);
    Ok(Planned {
        is_declared_command: suite.is_some_and(|suite| suite.is_run_by(&words, cwd, root)),
        is_proven: suite.is_some_and(|suite| suite.prove),
        job: Job {
            command: TestCommand::Words(words),
            cwd: cwd.to_owned(),
            report: suite.and_then(|suite| report_of(ws, suite)),
            in_copy: None,
        },
        suite: name,
    })
}

fn report_of(ws: &Workspace, suite: &DeclaredSuite) -> Option<(PathBuf, String)> {
    Some((ws.root().join(&suite.dir), suite.report.clone()?))
}

pub fn found_suites(ws: &Workspace, tell: &dyn Fn(&str)) -> Result<Suites> {
    let survey = runner::survey(ws.root());
    survey.caveats.iter().for_each(|caveat| tell(caveat));
    if survey.suites.is_empty() {
        return Err(ErrorCode::BadArgument.with(format!(
            "No tests of a known runner were found in {}. Give the command, as in `shipgate run -- \
             make test`, or declare it as a suite in {}.",
            quote(&ws.root().to_string_lossy()),
            config::FILE_NAME
        )));
    }
    Ok(survey.suites)
}

fn listed(suites: &Suites) -> String {
    quote(&suites.keys().map(|name| &**name).collect::<Vec<_>>().join(", "))
}
