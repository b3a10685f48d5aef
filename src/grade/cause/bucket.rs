//! The kinds of fault that a verdict tells apart.

use serde::{Deserialize, Serialize};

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

    /// As replies spell it.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_the_serialized_spelling() {
        for bucket in Bucket::ALL {
            assert_eq!(serde_json::to_value(bucket).unwrap(), bucket.name());
        }
        assert!(Bucket::ALL.is_sorted_by(|a, b| a < b));
    }
}
