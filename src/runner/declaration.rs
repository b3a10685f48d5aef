//! What a suite has to declare when `run` cannot follow its command to a runner.

use std::path::Path;

use super::command::{program_name, recognise_any};
use super::package_json::PackageJson;
use super::shell::Shell;
use crate::model::runner::Report;

/// A folder that is no part of the content.
const USUAL_REPORT: &str = "test-results/junit.xml";

pub struct Declaration {
    pub command: String,
    /// `None` if the command prints its report.
    pub report: Option<&'static str>,
    /// Whether the command is known to write the report as it stands.
    pub is_complete: bool,
}

/// If the line ends in a known runner, itself or through a script, that gets its arguments.
pub fn for_line(line: &str, cwd: &Path) -> Declaration {
    let commands = PackageJson::nearest(cwd).unwrap_or_default().commands_in(line);
    let last = commands.last().and_then(|words| recognise_any(words));
    let Some(Report::Declared { arguments, report }) = last.map(|found| found.runner.report) else {
        return Declaration {
            command: line.into(),
            report: Some(USUAL_REPORT),
            is_complete: false,
        };
    };
    let needs_separator = Shell::NATIVE.commands(line).last().is_some_and(|command| {
        program_name(&command.words[0]) == "npm" && !command.words.contains(&"--".to_owned())
    });
    let separator = if needs_separator && !arguments.is_empty() { "-- " } else { "" };
    let command = format!("{} {separator}{arguments}", line.trim_end()).trim_end().to_owned();
    Declaration { command, report, is_complete: !arguments.is_empty() }
}
