//! This program as it stands in front of one runner, inside a command that `shipgate run` started.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::command::{self, Recognised, program_name};
use super::fresh::Watched;
use super::go_output::GoOutput;
use super::request::{self, Call, ReportPlace};
use super::shell::Shell;
pub use super::wrapping::COMMAND;
use super::wrapping::{self, UNRECORDED};
use super::{environment, own_settings, package_json, process, selection, turn};

const RECORD: &str = "step.json";

/// What a step leaves behind when it ends.
#[derive(Deserialize, Serialize)]
pub(super) enum Record {
    Runner { name: String, exit_code: i32, report: Option<PathBuf>, needs_report: bool },
    Other { exit_code: i32 },
}

/// The steps of one run, in the order in which they started. `None` is one that never ended.
pub(super) fn records(steps: &Path) -> Vec<Option<Record>> {
    let read = |dir: PathBuf| serde_json::from_slice(&fs::read(dir.join(RECORD)).ok()?).ok();
    numbered(steps).take_while(|dir| dir.exists()).map(read).collect()
}

/// Runs a package script as the package manager's shell would. Returns its exit code.
pub fn run_script(line: &str) -> io::Result<i32> {
    let cwd = env::current_dir()?;
    let own = environment::own_shell().or_else(|| Some(own_settings::script_shell(&cwd)?.into()));
    let mut shell = match own.filter(|own| program_name(&own.to_string_lossy()) != "cmd") {
        Some(own) => {
            let mut shell = Command::new(own);
            shell.args(["-c", &wrapping::in_line(Shell::Posix, line)?]);
            shell
        }
        None => Shell::NATIVE.command(&wrapping::in_line(Shell::NATIVE, &as_native(line))?),
    };
    process::outlasting_interrupts(|| wait_for(&mut shell))
}

/// npm quotes the arguments that it adds to a script for `sh`, unless its shell is named `cmd`.
fn as_native(line: &str) -> String {
    let requoted = || {
        let script = env::var("npm_lifecycle_script").ok()?;
        let arguments = shlex::split(line.strip_prefix(&script)?.strip_prefix(' ')?)?;
        Some(format!("{script} {}", Shell::NATIVE.join(&arguments)))
    };
    (Shell::NATIVE == Shell::Cmd).then(requoted).flatten().unwrap_or_else(|| line.to_owned())
}

/// Runs one command, and returns its exit code.
pub fn run(words: &[String]) -> io::Result<i32> {
    process::outlasting_interrupts(|| run_and_record(words))
}

fn run_and_record(words: &[String]) -> io::Result<i32> {
    let cwd = env::current_dir()?;
    let (words, is_recorded) = match words {
        [first, rest @ ..] if first == UNRECORDED => (rest, false),
        _ => (words, true),
    };
    // The run then lacks this report.
    let Some(steps) = environment::steps() else {
        return wait_for(&mut process::command(words));
    };
    if !is_recorded {
        return wait_for(&mut wrapping::unrecorded(words, &cwd, &steps)?);
    }
    let scratch = claim(&steps)?;
    let found = command::recognise(words)
        .filter(|found| found.runner.runs_tests(&words[found.arguments..]));
    let record = match found {
        Some(found) if !starts_it_in_each_package(words, found) => {
            run_runner(words, found, &cwd, &steps, &scratch)?
        }
        _ => Record::Other {
            exit_code: wait_for(&mut wrapping::with_inner_steps(words, found, &cwd, &scratch)?)?,
        },
    };
    fs::write(scratch.join(RECORD), serde_json::to_vec(&record)?)?;
    let (Record::Runner { exit_code, .. } | Record::Other { exit_code }) = record;
    Ok(exit_code)
}

fn run_runner(
    words: &[String],
    found: Recognised,
    cwd: &Path,
    steps: &Path,
    scratch: &Path,
) -> io::Result<Record> {
    let (launcher, name) = words[..found.arguments].split_at(found.start);
    let arguments = found.runner.kept(&words[found.arguments..]);
    let arguments = &selection::applied(found.runner, arguments, steps);
    let call = Call { launcher, name, arguments, cwd, scratch };
    let request = request::of(found.runner.report, &call)?;
    let mut command = process::command(&request.words);
    environment::disable(command.envs(request.variables));

    let output = scratch.join("output.log");
    let (exit_code, report) = match &request.report {
        ReportPlace::Files(place) | ReportPlace::FilesIfAny(place) => {
            let is_shared = !Path::new(place).starts_with(scratch);
            let _turn = is_shared.then(|| turn::take(steps, cwd));
            let watched = Watched::new(place, cwd);
            (wait_for(&mut command)?, watched.collect_into(&scratch.join("reports"))?)
        }
        ReportPlace::Output => (capture(command, &output, None)?, Some(output)),
        ReportPlace::GoEvents { is_verbose } => {
            (capture(command, &output, Some(GoOutput::new(*is_verbose)))?, Some(output))
        }
    };
    let needs_report = exit_code != 0 || !matches!(request.report, ReportPlace::FilesIfAny(_));
    Ok(Record::Runner { name: found.runner.name.to_owned(), exit_code, report, needs_report })
}

/// Then each start needs a step of its own, or they would all write one report.
fn starts_it_in_each_package(words: &[String], found: Recognised) -> bool {
    matches!(program_name(&words[0]), "npm" | "npx" | "pnpm")
        && package_json::spans_packages(&words[..found.start])
}

fn wait_for(command: &mut Command) -> io::Result<i32> {
    Ok(process::exit_code(process::spawn(command)?.wait()?))
}

/// Saves all that the command prints, and passes it on.
fn capture(command: Command, file: &Path, mut go: Option<GoOutput>) -> io::Result<i32> {
    let mut saved = fs::File::create(file)?;
    process::stream(command, None, |bytes| {
        let text = go.as_mut().map(|go| go.feed(bytes));
        let shown = text.as_ref().map_or(bytes, String::as_bytes);
        // A reader that leaves early, as `head` does, must not cut the report short.
        let _ = io::stdout().write_all(shown).and_then(|()| io::stdout().flush());
        saved.write_all(bytes)
    })
}

fn claim(steps: &Path) -> io::Result<PathBuf> {
    for dir in numbered(steps) {
        match fs::create_dir(&dir) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| dir),
        }
    }
    Err(ErrorKind::StorageFull.into())
}

fn numbered(steps: &Path) -> impl Iterator<Item = PathBuf> {
    (1..=u32::MAX).map(move |number| steps.join(format!("{number:04}")))
}
