//! Why a report could not be read, and the one sentence that tells its owner.

use std::fmt;
use std::io;
use std::path::Path;

use super::foreign::ForeignReport;
use super::limits::MAX_DEPTH;
use crate::model::case::MAX_CASES;
use crate::model::progress::Cancelled;
use crate::model::text;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// Missing, empty, cut off, malformed or not a report.
    #[error("{0}")]
    Bad(String),
    #[error("{0}")]
    TooLarge(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Each message is a cause and its remedy, worded to follow a file's name.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(
        "no such file; run the tests so that they write their report there, or correct the path"
    )]
    NoMatch,
    #[error("no test report is there; run the tests so that they write one, or correct the path")]
    NoReportInside,
    #[error("not a regular file; save the report to a file and give its path")]
    NotAFile,
    #[error("could not be read ({0}); check the path and its permissions")]
    Io(io::Error),
    #[error(
        "the file is empty, as when a runner is stopped before it reports; run the tests again"
    )]
    Empty,
    #[error(
        "not a test report in a known format; have the runner write JUnit XML, TAP, TRX, CTRF \
         or its own JSON report"
    )]
    Unrecognised,
    #[error("{0}")]
    Foreign(Box<ForeignReport>),
    #[error("a link to a report that is not there; run its tests again, or remove the link")]
    DanglingLink,
    #[error("the report is cut off; let the run finish, or run the tests again")]
    CutOff,
    #[error(
        "the report is malformed ({0}); have the runner write it to a file of its own, apart \
         from other output"
    )]
    Malformed(String),
    #[error(
        "line {line} is not {encoding} text; have the runner write UTF-8, or UTF-16 with a \
         byte-order mark, and keep binary output out of the report"
    )]
    Undecodable { line: usize, encoding: &'static str },
    #[error("larger than 1 GiB; leave captured output out of the report, or split the run")]
    TooManyBytes,
    #[error("one entry is larger than 64 MiB; leave captured output out of the report")]
    EntryTooLarge,
    #[error("one text or tag is larger than 128 MiB; leave captured output out of the report")]
    XmlPieceTooLarge,
    #[error("more than {MAX_CASES} cases; split the run into suites")]
    TooManyCases,
    #[error("nested more than {MAX_DEPTH} levels deep; check that this is the runner's report")]
    TooDeep,
    #[error(transparent)]
    Cancelled(Cancelled),
}

impl Problem {
    pub fn malformed(cause: impl fmt::Display) -> Self {
        Self::Malformed(text::quote(&cause.to_string()))
    }

    pub fn in_file(self, path: &Path) -> ReportError {
        PlacedProblem::from(self).in_file(path)
    }
}

/// Both counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct TextPosition {
    pub line: usize,
    pub column: usize,
}

/// A problem, and how far reading had come.
#[derive(Debug)]
pub struct PlacedProblem {
    pub problem: Problem,
    pub place: Option<TextPosition>,
}

impl From<Problem> for PlacedProblem {
    fn from(problem: Problem) -> Self {
        Self { problem, place: None }
    }
}

impl PlacedProblem {
    pub fn in_file(self, path: &Path) -> ReportError {
        use Problem::*;
        let file = name_of(path);
        let message = match (&self.problem, self.place) {
            (
                CutOff | Malformed(_) | TooDeep | EntryTooLarge | XmlPieceTooLarge,
                Some(TextPosition { line, column }),
            ) => {
                format!("{file}, line {line}, column {column}: {}", self.problem)
            }
            (Io(error), _) if error.kind() == io::ErrorKind::NotFound => {
                format!("{file}: {NoMatch}")
            }
            (problem, _) => format!("{file}: {problem}"),
        };
        match self.problem {
            Cancelled(cancelled) => cancelled.into(),
            TooManyBytes | EntryTooLarge | XmlPieceTooLarge | TooManyCases | TooDeep => {
                ReportError::TooLarge(message)
            }
            _ => ReportError::Bad(message),
        }
    }
}

/// A long path loses its start, since the end is what tells files apart.
fn name_of(path: &Path) -> String {
    const KEPT_BYTES: usize = 160;
    let path = path.to_string_lossy();
    match path.ceil_char_boundary(path.len().saturating_sub(KEPT_BYTES)) {
        0 => text::quote(&path),
        start => format!("…{}", text::quote(&path[start..])),
    }
}
