//! Reads test reports into cases. Its one duty is that a red run never reads as green.
//!
//! [`find`] turns paths into files, [`input`] turns a file's bytes into clean text, [`scan`] finds
//! the documents in that text and gives each to its reader in [`formats`], and [`merge()`] makes
//! one run of the reports, less the [`repeats`]. Nothing holds more of a file than the row that it is reading.

mod control_codes;
mod error;
mod failure;
mod find;
mod foreign;
mod formats;
mod head_and_tail;
mod id;
mod input;
mod merge;
mod passed_over;
mod progress;
mod repeats;
mod results;
mod scan;
mod syntax;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod volatile;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::error::{PlacedProblem, Problem};
use self::find::ReportSource;
use self::input::{Input, MAX_REPORT_BYTES};
use self::progress::OverallProgress;
use self::scan::Scanner;
use crate::model::case::Case;
use crate::model::progress::{NoProgress, Progress};

pub use self::error::ReportError;
pub use self::merge::{merge, unexplained_failure};
pub use self::passed_over::PassedOver;

/// How much of a file is searched for a report when nothing suggests that it holds one.
const HEAD_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Report {
    /// Canonical; `None` for standard input.
    pub path: Option<PathBuf>,
    /// XXH3-128 of the file's bytes.
    pub digest: u128,
    pub modified: SystemTime,
    /// CaseIds may repeat. Collection, build and hook errors and interruptions are cases too.
    pub cases: Vec<Case>,
    /// A failing header or summary, in words, for when no case turns out to have failed.
    pub claimed_failure: Option<String>,
}

/// What a caller's paths led to.
#[derive(Debug, Default)]
pub struct FoundReports {
    pub reports: Vec<Report>,
    pub passed_over: PassedOver,
}

/// Whether the path `-` means standard input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stdin {
    Allowed,
    Refused,
}

/// Reads the files, directories and globs, which are relative to `base`: each file once, in the
/// order of their canonical paths.
pub fn read_all(
    patterns: &[String],
    base: &Path,
    stdin: Stdin,
    progress: &dyn Progress,
) -> Result<FoundReports, ReportError> {
    let mut found = FoundReports::default();
    let mut foreign = Vec::new();
    let mut cases = 0;
    let mut unanswered: Vec<_> = patterns.iter().map(Some).collect();
    let sources = find::expand(patterns, base, stdin, progress)?;
    let mut overall = OverallProgress::new(progress, sources.keys().map(ReportSource::size).sum());
    for (source, requested) in sources {
        let path = source.path();
        let report = match &source {
            ReportSource::Stdin => read_stream(io::stdin().lock(), None, &overall).map(Some),
            ReportSource::File(_) if requested.by_name => read(path, &overall).map(Some),
            ReportSource::File(_) => read_if_report(path, &overall),
            ReportSource::NoFile(_) => Ok(None),
        };
        overall.pass(source.size());
        match report {
            Ok(Some(report)) => {
                cases += report.cases.len();
                merge::check_run_size(cases)?;
                found.reports.push(report);
            }
            Ok(None) => {
                found.passed_over.add_other(path);
                continue;
            }
            Err(PlacedProblem { problem: Problem::Foreign(report), .. }) => {
                foreign.push((path.to_owned(), report));
            }
            Err(problem) => return Err(problem.in_file(path)),
        }
        requested.by_patterns.into_iter().for_each(|pattern| unanswered[pattern] = None);
    }

    found.passed_over.add_repeats(foreign.len());
    for (path, report) in foreign {
        let cases = found.reports.iter().flat_map(|report| &report.cases);
        if found.reports.is_empty() || !report.has_twin_in(cases) {
            return Err(Problem::Foreign(report).in_file(&path));
        }
    }
    if let Some(pattern) = unanswered.into_iter().flatten().next() {
        return Err(Problem::NoReportInside.in_file(Path::new(pattern)));
    }
    found.passed_over.add_repeats(repeats::remove(&mut found.reports));
    Ok(found)
}

/// Reads the one regular file at exactly this path.
pub fn read_file(path: &Path, progress: &dyn Progress) -> Result<Report, ReportError> {
    read(path, progress).map_err(|problem| problem.in_file(path))
}

/// Whether the file is a report, judged by its head alone. Source code or a document that quotes
/// a report is not one.
pub fn is_report(path: &Path) -> bool {
    const BYTES: u64 = 128 << 10;
    let judge =
        if find::has_report_extension(path) { scan::holds_report } else { scan::opens_with_report };
    head(path, BYTES).is_ok_and(|mut head| judge(&mut head))
}

/// Gives `each` the elements of a pytest-json-report's `tests` array as JSON text, uncut.
///
/// Returns false, having given none, if the file is something else. After an error the rows given
/// so far are not to be trusted.
pub fn pytest_rows(
    path: &Path,
    progress: &dyn Progress,
    each: &mut dyn FnMut(&str),
) -> Result<bool, ReportError> {
    let mut stream = || {
        let (file, metadata) = open_within_limit(path)?;
        let mut input = Input::new(file, Some(metadata.len()), progress);
        let found = scan::pytest_rows(&mut input, each).and_then(|found| {
            if found { input.check_encoding().map(|()| true) } else { Ok(false) }
        });
        input.conclude(found)
    };
    stream().map_err(|problem| problem.in_file(path))
}

/// The case for one of the rows of [`pytest_rows`], if it is a test's row.
pub fn pytest_case(row: &str) -> Option<Case> {
    formats::pytest::case(row)
}

/// Reads a file that a directory or a glob turned up, unless it is plainly not a report. Its name
/// only decides how hard to look.
fn read_if_report(path: &Path, progress: &dyn Progress) -> Result<Option<Report>, PlacedProblem> {
    if is_archive(path)? {
        return Ok(None);
    }
    let mut start = head(path, HEAD_BYTES)?;
    let has_banner = scan::opens_with_banner(&mut start);
    let shows_report = if find::may_quote_reports(path) {
        scan::opens_with_report(&mut start)
    } else {
        scan::holds_report(&mut start)
    };
    if start.conclude(Ok(shows_report))? {
        return read(path, progress).map(Some);
    }
    if !find::has_report_extension(path) {
        return Ok(None);
    }
    // One that is named like a report may be cut short, or show its format only further on.
    match read(path, progress) {
        Ok(report) => {
            Ok((!report.cases.is_empty() || report.claimed_failure.is_some()).then_some(report))
        }
        // With a runner's banner and no report, it is what a crash left behind.
        Err(PlacedProblem { problem: Problem::Unrecognised | Problem::TooManyBytes, .. })
            if !has_banner =>
        {
            Ok(None)
        }
        Err(problem) => Err(problem),
    }
}

fn read(path: &Path, progress: &dyn Progress) -> Result<Report, PlacedProblem> {
    let (file, metadata) = open_within_limit(path)?;
    Ok(Report {
        path: Some(dunce::canonicalize(path).map_err(Problem::Io)?),
        modified: metadata.modified().map_err(Problem::Io)?,
        ..read_stream(file, Some(metadata.len()), progress)?
    })
}

fn read_stream(
    bytes: impl Read,
    size: Option<u64>,
    progress: &dyn Progress,
) -> Result<Report, PlacedProblem> {
    let mut input = Input::new(bytes, size, progress);
    let results = match Scanner::default().read(&mut input) {
        results @ (Ok(_) | Err(Problem::Malformed(_))) => input.check_encoding().and(results),
        results => results,
    };
    let (cases, claimed_failure) = input.conclude(results)?.into_parts();
    Ok(Report {
        path: None,
        digest: input.digest(),
        modified: SystemTime::now(),
        cases,
        claimed_failure,
    })
}

fn open(path: &Path) -> Result<(File, fs::Metadata), Problem> {
    // Asked first, because opening a named pipe waits for a writer.
    if !fs::metadata(path).map_err(Problem::Io)?.is_file() {
        return Err(Problem::NotAFile);
    }
    let file = File::open(path).map_err(Problem::Io)?;
    let metadata = file.metadata().map_err(Problem::Io)?;
    Ok((file, metadata))
}

fn open_within_limit(path: &Path) -> Result<(File, fs::Metadata), Problem> {
    match open(path)? {
        (_, metadata) if metadata.len() > MAX_REPORT_BYTES => Err(Problem::TooManyBytes),
        opened => Ok(opened),
    }
}

/// A zip or a tar file may hold a report's bytes as they are, and still is not that report.
fn is_archive(path: &Path) -> Result<bool, Problem> {
    let mut start = Vec::new();
    open(path)?.0.take(512).read_to_end(&mut start).map_err(Problem::Io)?;
    let tar_magic = start.get(257..).unwrap_or_default();
    Ok(start.starts_with(b"PK\x03\x04")
        || tar_magic.starts_with(b"ustar\0")
        || tar_magic.starts_with(b"ustar  \0"))
}

fn head(path: &Path, bytes: u64) -> Result<Input<'static>, Problem> {
    let (file, _) = open(path)?;
    Ok(Input::new(file.take(bytes), None, &NoProgress))
}
