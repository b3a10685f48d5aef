//! The short texts that callers give, each a type of its own so that none is taken for another.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::case::CaseId;
use crate::model::text::{self, MAX_NAME_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    #[error("it is blank; give some text")]
    Blank,
    #[error("it is over 4 KB; shorten it")]
    TooLong,
}

fn check(name: &str) -> Result<(), BadName> {
    if name.trim().is_empty() {
        Err(BadName::Blank)
    } else if text::json_len(name) > MAX_NAME_BYTES {
        Err(BadName::TooLong)
    } else {
        Ok(())
    }
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(description = "")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = BadName;

            fn try_from(name: String) -> Result<Self, BadName> {
                check(&name).map(|()| Self(name))
            }
        }

        impl FromStr for $name {
            type Err = BadName;

            fn from_str(name: &str) -> Result<Self, BadName> {
                name.to_owned().try_into()
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

names! {
    RunId,
    SessionId,
    FeatureId,
    CriterionId,
    ReleaseId,
    PlanId,
    FindingId,
    Suite,
    /// A branch's name or, for a detached HEAD, its commit.
    Branch,
    /// A commit's full hash.
    Commit,
    /// A case id from a caller. If no case has it, each `*` stands for any text.
    CasePattern,
    /// A title, a version, or another name that means nothing to the rules.
    Label,
    Reason,
}

impl RunId {
    /// Stands for the newest run of the worktree.
    pub const LATEST: &str = "latest";

    pub fn latest() -> Self {
        Self(Self::LATEST.to_owned())
    }
}

impl Default for Suite {
    fn default() -> Self {
        Self("default".to_owned())
    }
}

impl Branch {
    /// Owns the ledgers of a workspace outside git. No ref can have this name.
    pub fn outside_git() -> Self {
        Self("(no branch)".to_owned())
    }

    pub fn is_commit(&self) -> bool {
        matches!(self.len(), 40 | 64) && self.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl Commit {
    pub fn short(&self) -> &str {
        self.get(..7).unwrap_or(self)
    }
}

impl FindingId {
    pub fn of(digest: u64) -> Self {
        Self(format!("{:012x}", digest >> 16))
    }
}

impl CasePattern {
    pub fn literal(&self) -> CaseId {
        CaseId::new(self.0.as_str())
    }

    pub fn has_wildcard(&self) -> bool {
        self.contains('*')
    }
}

/// A run's number in the store. A newer run has a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunNo(pub i64);

/// One state of a worktree's files, as the store numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentNo(pub i64);

/// Tells a store's worktrees apart, even after the repository has been moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorktreeKey(pub String);
