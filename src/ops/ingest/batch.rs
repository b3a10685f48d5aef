//! Results, with where they came from.

use std::ops::Range;

use jiff::Timestamp;

use crate::model::case::Case;

/// Results on their way into a run.
pub struct Batch {
    /// Their ids are distinct.
    pub cases: Vec<Case>,
    pub fresh: Vec<FreshRange>,
    pub origin: ResultOrigin,
}

/// The cases in a range of a batch that speak for the code as it is.
pub struct FreshRange {
    pub cases: Range<usize>,
    pub as_of: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultOrigin {
    Reports {
        /// When the newest was written.
        written: Timestamp,
        is_own_command: bool,
    },
    TypedIn,
}
