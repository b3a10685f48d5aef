//! `shipgate run`, and the hidden commands through which it stands in front of a runner.

use std::io::{self, ErrorKind, IsTerminal, Write};

use clap::Args;

use super::exit::Exit;
use super::format::Format;
use super::output;
use super::render::style;
use crate::model::error::Result;
use crate::model::ids::Suite;
use crate::model::text::{one_line, plain};
use crate::ops::{self, RunOptions, WhatToRun, Workspace};
use crate::runner::Echo;

#[derive(Args)]
#[command(after_help = "\
Examples:
  shipgate run
  shipgate run core web --quiet
  shipgate run -- pytest -k fine")]
pub struct RunTests {
    /// Suites of shipgate.toml [default: those that are due]
    #[arg(value_name = "SUITE", conflicts_with = "command")]
    suites: Vec<Suite>,
    /// The suite that COMMAND runs [default: the one that fits it]
    #[arg(long)]
    suite: Option<Suite>,
    /// Judge the change since the merge base with this revision, as in CI
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Give the proof all the time that it needs, and try again what was not tried
    #[arg(long)]
    prove: bool,
    /// Send the runner's output to a log file, and not to standard error
    #[arg(long, short)]
    quiet: bool,
    /// A program and its arguments, to run in place of a suite's command
    #[arg(last = true)]
    command: Vec<String>,
}

pub fn run(ws: &mut Workspace, args: RunTests, format: Format) -> Result<Exit> {
    let RunTests { suites, suite, base, prove, quiet, command } = args;
    let what = if command.is_empty() {
        WhatToRun::Suites(suites.into_iter().chain(suite).collect())
    } else {
        WhatToRun::Command { words: command, suite }
    };
    let echo = if quiet { Echo::Off } else { Echo::On };
    let tell_step = &|line: &str| {
        if io::stderr().is_terminal() {
            tell(line);
        }
    };
    let options = RunOptions { echo, base: base.as_deref(), prove, tell: &tell, tell_step };
    let reply = ops::run(ws, what, &options)?;
    let graded = &reply.body.graded;
    output::verdict(format, &reply, || ops::full_verdict(ws, graded))?;
    for remark in &reply.body.remarks {
        match format {
            Format::Text => output::styled(&format!("{}\n", plain(remark)))?,
            Format::Json => {}
            _ => tell(remark),
        }
    }
    Ok(Exit::of_run(graded, &[]))
}

/// Ends a step with its command's exit code, or as a shell would if that could not be started.
pub fn end_step(outcome: io::Result<i32>) -> ! {
    std::process::exit(outcome.unwrap_or_else(|error| {
        tell(&format!("shipgate: {error}"));
        if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
    }))
}

fn tell(line: &str) {
    // The verdict matters more than a line that cannot be shown.
    let _ = writeln!(anstream::stderr(), "{}", style::faint(one_line(line)));
}
