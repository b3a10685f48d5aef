//! Helpers for the readers' tests.

use std::path::Path;

use super::error::ReportError;
use super::file::{Report, read_stream};
use super::merge::{merge, unexplained_failure};
use crate::model::case::{Case, Failure, Outcome};
use crate::model::progress::NoProgress;

pub fn report(bytes: impl AsRef<[u8]>) -> Result<Report, ReportError> {
    read_stream(bytes.as_ref(), None, &NoProgress)
        .map_err(|problem| problem.in_file(Path::new("report")))
}

/// The cases as grading would get them.
pub fn cases(bytes: impl AsRef<[u8]>) -> Result<Vec<Case>, ReportError> {
    let reports = vec![report(bytes)?];
    let unexplained = unexplained_failure(&reports, None);
    let mut cases = merge(reports)?;
    cases.extend(unexplained);
    Ok(cases)
}

/// Each case as its outcome and its id: `pass cart::adds`. A failure goes by its phase.
#[track_caller]
pub fn rows(bytes: impl AsRef<[u8]>) -> Vec<String> {
    cases(bytes).unwrap().iter().map(row).collect()
}

pub fn row(case: &Case) -> String {
    use crate::model::case::Phase::*;
    let word = match &case.outcome {
        Outcome::Pass { retries: 0 } => "pass",
        Outcome::Pass { .. } => "flaky",
        Outcome::Skip { .. } => "skip",
        Outcome::Pending => "pending",
        Outcome::Fail(failure) => match failure.phase {
            Test => "fail",
            Setup => "setup",
            TimedOut => "timeout",
        },
    };
    format!("{word} {}", case.id)
}

/// The first failure.
#[track_caller]
pub fn failure(bytes: impl AsRef<[u8]>) -> Failure {
    let failure = |case: Case| match case.outcome {
        Outcome::Fail(failure) => Some(*failure),
        _ => None,
    };
    cases(bytes).unwrap().into_iter().find_map(failure).unwrap()
}

/// Where the first failure is.
#[track_caller]
pub fn place(bytes: impl AsRef<[u8]>) -> String {
    failure(bytes).location.unwrap().to_string()
}

#[track_caller]
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    report(bytes).unwrap_err().to_string()
}
