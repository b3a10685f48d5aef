//! One test's result, as every report reader produces it and the rest of the program takes it.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::text::{self, MAX_MESSAGE_BYTES, MAX_NAME_BYTES};

/// The most cases that one run may hold.
pub const MAX_CASES: usize = 2_000_000;

/// A case's name, the same on every machine and in every run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CaseId(Box<str>);

impl CaseId {
    /// An id over the size limit is cut and given a hash of the whole, so that it stays distinct.
    pub fn new(id: impl Into<String>) -> Self {
        const KEPT_BYTES: usize = 512;
        let id = id.into();
        if id.len() <= KEPT_BYTES || text::json_len(&id) <= MAX_NAME_BYTES {
            return Self(id.into());
        }
        let hash = xxh3_64(id.as_bytes());
        Self(format!("{}{hash:016x}", text::head(&id, KEPT_BYTES)).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What tells one of a test's cases from the others, as `[60-500]` or `/three_days` does.
    pub fn parameters(&self) -> Option<&str> {
        let (_, name) = self.0.split_once("::")?;
        name.find(['[', '/']).map(|start| &name[start..])
    }
}

impl Borrow<str> for CaseId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub id: CaseId,
    pub outcome: Outcome,
    pub duration_ms: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Flaky when `retries`, the failed attempts before the pass, is not zero.
    Pass {
        retries: u32,
    },
    Fail(Box<Failure>),
    Skip {
        reason: Option<Box<str>>,
    },
    Pending,
}

impl Outcome {
    /// Failed attempts before this outcome.
    pub fn retries(&self) -> u32 {
        match self {
            Self::Pass { retries } => *retries,
            Self::Fail(failure) => failure.retries,
            Self::Skip { .. } | Self::Pending => 0,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Fail(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Pass { .. } => Status::Pass,
            Self::Fail(_) => Status::Fail,
            Self::Skip { .. } => Status::Skip,
            Self::Pending => Status::Pending,
        }
    }
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Skip,
    Pending,
    Fail,
}

impl Status {
    pub const WORST_FIRST: [Self; 4] = [Self::Fail, Self::Pending, Self::Skip, Self::Pass];

    /// Reads the words that runners and agents use for a status, in any letter case.
    pub fn from_word(word: &str) -> Option<Self> {
        let word = word.trim().to_ascii_lowercase().replace([' ', '_', '-'], "");
        Some(match word.as_str() {
            "pass" | "passed" | "passing" | "ok" | "success" | "succeeded" | "xpassed" => {
                Self::Pass
            }
            "fail" | "failed" | "failing" | "failure" | "error" | "errored" | "broken"
            | "timeout" | "timedout" | "notok" => Self::Fail,
            "skip" | "skipped" | "ignored" | "disabled" | "todo" | "xfail" | "xfailed" => {
                Self::Skip
            }
            "pending" | "blocked" | "notrun" | "untested" => Self::Pending,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The error's type, message and trace, as plain text.
    pub message: Box<str>,
    pub phase: Phase,
    pub called: Option<FailureWord>,
    pub location: Option<Location>,
    /// Failed attempts before this one.
    pub retries: u32,
}

impl Failure {
    pub fn new(phase: Phase, message: &str) -> Self {
        let plain = text::plain(message);
        Self {
            message: text::head_and_tail(plain.trim(), MAX_MESSAGE_BYTES).into(),
            phase,
            called: None,
            location: None,
            retries: 0,
        }
    }
}

/// What a report calls a failure, where its format has two words for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureWord {
    Failure,
    Error,
}

/// When a failure happened, as far as the report says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// In the test itself, or at a time that the report does not give.
    Test,
    /// Around the test: an import, a build, a fixture, a hook, or the run as a whole.
    Setup,
    /// The runner ended the test for taking too long.
    TimedOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: Box<str>,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => self.file.fmt(f),
        }
    }
}
