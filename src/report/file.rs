//! Reads one file, or tells whether it is a report.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::error::{PlacedProblem, Problem, ReportError};
use super::find;
use super::input::Input;
use super::limits::MAX_REPORT_BYTES;
use super::scan::{self, Scanner};
use crate::model::case::Case;
use crate::model::progress::{NoProgress, Progress};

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

/// Reads a file that a directory or a glob turned up, unless it is plainly not a report. Its name
/// only decides how hard to look.
pub fn read_if_report(
    path: &Path,
    progress: &dyn Progress,
) -> Result<Option<Report>, PlacedProblem> {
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

pub fn read(path: &Path, progress: &dyn Progress) -> Result<Report, PlacedProblem> {
    let (file, metadata) = open_within_limit(path)?;
    Ok(Report {
        path: Some(dunce::canonicalize(path).map_err(Problem::Io)?),
        modified: metadata.modified().map_err(Problem::Io)?,
        ..read_stream(file, Some(metadata.len()), progress)?
    })
}

pub fn read_stream(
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
