//! Names the cause of a failure from its message.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::case::{Failure, Phase};
use crate::text;

/// The kind of fault behind a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bucket {
    /// The test cannot find, or single out, an element.
    SelectorNotFound,
    /// The element is there, but hidden, disabled, covered or stale.
    ElementNotInteractable,
    Timeout,
    Assertion,
    Snapshot,
    Network,
    /// An import, a build, a fixture, a hook, or the run as a whole.
    Setup,
    Exception,
    Other,
}

impl Bucket {
    pub const ALL: [Self; 9] = [
        Self::SelectorNotFound,
        Self::ElementNotInteractable,
        Self::Timeout,
        Self::Assertion,
        Self::Snapshot,
        Self::Network,
        Self::Setup,
        Self::Exception,
        Self::Other,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SelectorNotFound => "selector-not-found",
            Self::ElementNotInteractable => "element-not-interactable",
            Self::Timeout => "timeout",
            Self::Assertion => "assertion",
            Self::Snapshot => "snapshot",
            Self::Network => "network",
            Self::Setup => "setup",
            Self::Exception => "exception",
            Self::Other => "other",
        }
    }
}

/// Equal for one fault, whichever test, run or machine it shows in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature(pub u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub bucket: Bucket,
    pub signature: Signature,
    /// What went wrong, on one short line that is never empty.
    pub excerpt: Box<str>,
}

pub fn diagnose(failure: &Failure) -> Cause {
    let line = failure
        .message
        .lines()
        .next()
        .unwrap_or("The report gave no message.");
    let lower = line.to_ascii_lowercase();
    let bucket = match failure.phase {
        Phase::Setup => Bucket::Setup,
        Phase::TimedOut => Bucket::Timeout,
        Phase::Test if lower.contains("no such element") => Bucket::SelectorNotFound,
        Phase::Test if lower.contains("importerror") => Bucket::Setup,
        Phase::Test if lower.contains("assert") => Bucket::Assertion,
        Phase::Test if lower.contains("timed out") => Bucket::Timeout,
        Phase::Test => Bucket::Other,
    };
    Cause {
        bucket,
        signature: Signature(xxh3_64(line.as_bytes())),
        excerpt: text::head(line, 200).into(),
    }
}
