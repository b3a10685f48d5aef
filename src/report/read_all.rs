//! Reads all the reports that a caller's paths lead to.

use std::io;
use std::path::Path;

use super::error::{PlacedProblem, Problem, ReportError};
use super::file::{Report, read, read_if_report, read_stream};
use super::find::{self, ReportSource, Stdin};
use super::merge::check_run_size;
use super::passed_over::PassedOver;
use super::progress::OverallProgress;
use super::repeats;
use crate::model::progress::Progress;

/// What a caller's paths led to.
#[derive(Debug, Default)]
pub struct FoundReports {
    pub reports: Vec<Report>,
    pub passed_over: PassedOver,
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
                check_run_size(cases)?;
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
