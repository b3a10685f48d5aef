//! Runs one suite's command, and gathers the reports and the exit code that it is graded on.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use quick_xml::escape::escape;
use tempfile::TempDir;

use super::fresh::Watched;
use super::job::{Job, TestCommand};
use super::process::{self, Ending, Group, Interrupts};
use super::shell::Shell;
use super::step::{self, Record};
use super::temporary::{self, Temporary};
use super::{environment, selection, turn, wrapping};
use crate::model::progress::Progress;
use crate::model::runner::{RUNNERS, Runner};
use crate::model::text::{self, quote};
use crate::report::{self, Report, ReportError, Stdin};

/// How much of the end of its output explains a run that left no report.
const TAIL_BYTES: u64 = 2000;
const LOG: &str = "output.log";
/// The folder for copies of the declared report.
const DECLARED: &str = "declared";
/// The ids that the report readers give the same two faults.
const INTERRUPTED: &str = "(interrupted run)";
const TEST_RUN: &str = "(test run)";

/// Whether the command's output also goes to standard error, besides the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    On,
    Off,
}

/// One run of a command. Its files are deleted with it, unless they are kept.
pub struct Execution {
    scratch: TempDir,
    started: SystemTime,
}

pub struct Finished {
    /// At least one. If the run went wrong in a way that no report shows, the last one says so.
    pub reports: Vec<Report>,
    /// The command's, or if that is 0, that of a runner inside it which failed.
    pub exit_code: i32,
    pub ending: Ending,
    pub took: Duration,
    /// The known runners that it started.
    pub runners: Vec<&'static Runner>,
    /// The end of its output, if it went wrong and no failed test says why.
    pub output_tail: Option<String>,
    /// It succeeded, but neither started a known runner nor left a report.
    pub is_unfollowed: bool,
}

/// Why there is no report to grade, as the end of a sentence about the command.
#[derive(Debug, thiserror::Error)]
enum Lack {
    #[error(
        "neither ran tests with a known runner nor printed a report. If it writes one, name that as \
         `report` of its suite in shipgate.toml."
    )]
    NoRunner,
    #[error("{0}")]
    Report(String),
}

impl Execution {
    pub fn prepare() -> io::Result<Self> {
        temporary::clear_old();
        let scratch = Temporary::Run.directory()?;
        // In case temporary files belong inside the worktree.
        fs::write(scratch.path().join(".gitignore"), "*")?;
        Ok(Self { scratch, started: SystemTime::now() })
    }

    pub fn run(
        &self,
        job: &Job,
        echo: Echo,
        interrupts: &Interrupts,
        progress: &dyn Progress,
    ) -> io::Result<Finished> {
        let steps = self.path("steps");
        fs::create_dir(&steps)?;
        let mut command = match &job.command {
            TestCommand::Line(line) => {
                Shell::NATIVE.command(&wrapping::in_line(Shell::NATIVE, line)?)
            }
            TestCommand::Words(words) => process::command(&wrapping::before(words)?),
        };
        if let Some(in_copy) = &job.in_copy {
            selection::announce(in_copy.selection.as_ref(), &steps)?;
            for (name, value) in &in_copy.variables {
                match value {
                    Some(value) => command.env(name, value),
                    None => command.env_remove(name),
                };
            }
        }
        environment::enable(command.current_dir(&job.cwd), &steps)?;
        // A test that reads it would wait for ever.
        command.stdin(Stdio::null());
        // A run inside a run is part of that one, and must not wait for it.
        let outermost = environment::steps().unwrap_or_else(|| steps.clone());
        let _turn = job.report.as_ref().map(|_| turn::take(&outermost, &job.cwd));
        let declared =
            job.report.as_ref().map(|(base, place)| (place.as_str(), Watched::new(place, base)));

        let mut log = File::create(self.path(LOG))?;
        let (limits, started) = (job.in_copy.as_ref().map(|it| it.limits), Instant::now());
        let mut group = Group::new(self.scratch.path(), interrupts, limits)?;
        let own_code = process::stream(command, Some(&mut group), |bytes| {
            if echo == Echo::On {
                // The tests go on if no one is reading.
                let _ = io::stderr().write_all(bytes);
            }
            log.write_all(bytes)
        })?;
        let (took, ending) = (started.elapsed(), group.ending());
        let was_interrupted = ending != Ending::Exited;

        let records = step::records(&steps);
        let exit_code = true_exit_code(own_code, &records);
        let (mut reports, lack) = self.gather(&records, declared, progress)?;
        let cases = || reports.iter().flat_map(|report| &report.cases);
        let is_unfollowed = matches!(lack, Some(Lack::NoRunner))
            && exit_code == 0
            && !was_interrupted
            && !job.names_a_runner();
        let fault = match lack {
            _ if was_interrupted => Some((INTERRUPTED, "was interrupted.".to_owned())),
            Some(Lack::NoRunner) if exit_code != 0 && job.names_a_runner() => {
                Some((TEST_RUN, format!("exited with {exit_code} before any test ran.")))
            }
            Some(lack) => Some((TEST_RUN, format!("exited with {exit_code}, and {lack}"))),
            None => None,
        };
        let has_failure = cases().any(|case| case.outcome.failure().is_some());
        let is_unexplained = fault.is_some() || (exit_code != 0 && !has_failure);
        let tail = self.tail()?;
        // A runner may have reported its interruption itself.
        if let Some((id, problem)) =
            fault.filter(|(id, _)| cases().all(|case| case.id.as_str() != *id))
        {
            let command = quote(&job.command.to_string());
            let ending = if tail.is_empty() { "It printed nothing." } else { "Its output ends:\n" };
            let message = format!("`{command}` {problem}\n{ending}{tail}");
            reports.push(self.fault(id, &message, progress)?);
        }
        let output_tail = (is_unexplained && !tail.is_empty()).then_some(tail);
        let runners = records.iter().flatten().filter_map(|record| match record {
            Record::Runner { name, .. } => RUNNERS.iter().find(|runner| runner.name == name),
            Record::Other { .. } => None,
        });
        let runners = runners.collect();
        Ok(Finished { reports, exit_code, ending, took, runners, output_tail, is_unfollowed })
    }

    /// Leaves the log, and returns its path.
    pub fn keep_log(&self) -> io::Result<PathBuf> {
        let kept = Temporary::Run.log()?;
        self.copy_log(&mut kept.as_file())?;
        Ok(kept.keep()?.1)
    }

    pub fn copy_log(&self, to: &mut impl Write) -> io::Result<()> {
        io::copy(&mut File::open(self.path(LOG))?, to).map(drop)
    }

    /// Leaves copies of the reports for a later import, and returns their directory. They are
    /// dated to the run's start, so that the import finds them stale after an edit during the run.
    pub fn keep_reports(&self, reports: &[Report]) -> io::Result<PathBuf> {
        let kept = Temporary::Reports.directory()?;
        for (number, path) in reports.iter().filter_map(|report| report.path.as_ref()).enumerate() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let mut copy = File::create(kept.path().join(format!("{number:06}-{name}")))?;
            let is_own = path.starts_with(dunce::canonicalize(self.scratch.path())?);
            let own = if is_own { path.clone() } else { self.path(DECLARED).join(&*name) };
            io::copy(&mut File::open(own)?, &mut copy)?;
            copy.set_modified(self.started)?;
        }
        Ok(kept.keep())
    }

    /// The declared report if it was written, else those of the known runners, else the output.
    fn gather(
        &self,
        records: &[Option<Record>],
        declared: Option<(&str, Watched)>,
        progress: &dyn Progress,
    ) -> io::Result<(Vec<Report>, Option<Lack>)> {
        let (mut reports, mut lack) = (Vec::new(), None);
        for outcome in records.iter().map(|record| reports_of_step(record.as_ref(), progress)) {
            match outcome {
                Ok(own) => reports.extend(own),
                Err(first) => lack = lack.or(Some(first)),
            }
        }
        let is_empty_handed = reports.is_empty() && lack.is_none();
        let Some((place, watched)) = declared else {
            if !is_empty_handed {
                return Ok((reports, lack));
            }
            return Ok(match read(&self.path(LOG), progress) {
                Ok(output) => (output, None),
                Err(_) => (reports, Some(Lack::NoRunner)),
            });
        };
        // Copied in any case, since another run may overwrite it before it is kept.
        let collected = watched.collect_into(&self.path(DECLARED))?;
        let written = watched.written_file().map(Path::to_owned).or(collected);
        match written.map(|path| read(&path, progress)) {
            Some(Ok(declared)) => {
                // Runners that each wrote it in turn have left more than its last version.
                let is_collected =
                    |own: &Report| reports.iter().any(|other| other.digest == own.digest);
                if declared.len() >= reports.len() || !declared.iter().all(is_collected) {
                    reports = declared;
                }
            }
            Some(Err(error)) => {
                lack = Some(Lack::Report(format!("its report cannot be used: {error}.")))
            }
            None if is_empty_handed => {
                lack = Some(Lack::Report(format!("wrote no report to {}.", quote(place))))
            }
            None => {}
        }
        Ok((reports, lack))
    }

    /// A report of one failure outside any test. It is a file like the others, so that it can be
    /// kept and imported with them.
    fn fault(&self, id: &str, message: &str, progress: &dyn Progress) -> io::Result<Report> {
        let message = escape(message);
        let file = self.path("fault.xml");
        fs::write(&file, format!("<testsuite name=\"{id}\"><error>{message}</error></testsuite>"))?;
        report::read_file(&file, progress).map_err(io::Error::other)
    }

    fn tail(&self) -> io::Result<String> {
        let (mut log, mut bytes) = (File::open(self.path(LOG))?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.read_to_end(&mut bytes)?;
        Ok(text::plain(&String::from_utf8_lossy(&bytes)).trim().to_owned())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

/// A pipe, a `;` or an `|| true` hides a runner's exit code from the shell, but not from its step.
/// Other commands' codes count only where it is not known which of them is the runner.
fn true_exit_code(own_code: i32, records: &[Option<Record>]) -> i32 {
    const READER_LEFT: i32 = 128 + 13;
    let (mut runners, mut others) = (Vec::new(), Vec::new());
    for record in records.iter().flatten() {
        match *record {
            Record::Runner { exit_code, .. } => runners.push(exit_code),
            Record::Other { exit_code: READER_LEFT } => {}
            Record::Other { exit_code } => others.push(exit_code),
        }
    }
    let inner = if runners.is_empty() { others } else { runners };
    [own_code].into_iter().chain(inner).find(|&code| code != 0).unwrap_or(0)
}

fn reports_of_step(record: Option<&Record>, progress: &dyn Progress) -> Result<Vec<Report>, Lack> {
    match record {
        None => Err(Lack::Report(
            "a command inside it did not start, or did not run to its end.".to_owned(),
        )),
        Some(Record::Runner { name, report: Some(path), .. }) => {
            read(path, progress).map_err(|_| Lack::Report(format!("{name} left no whole report.")))
        }
        Some(Record::Runner { name, needs_report: true, .. }) => {
            Err(Lack::Report(format!("{name} wrote no report.")))
        }
        Some(_) => Ok(Vec::new()),
    }
}

fn read(path: &Path, progress: &dyn Progress) -> Result<Vec<Report>, ReportError> {
    let paths = [path.to_string_lossy().into_owned()];
    Ok(report::read_all(&paths, Path::new(""), Stdin::Refused, progress)?.reports)
}
