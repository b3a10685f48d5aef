//! Source text without its comments, layout and types, for telling whether two versions do the same.

use std::ops::Range;

use super::outline::{Subclass, TestOutline};

#[derive(Clone, Debug)]
pub struct Token {
    pub digest: u64,
    /// Counted from 0.
    pub lines: Range<usize>,
    pub is_import: bool,
}

/// A file of tests or helpers, in three parts.
#[derive(Clone, Debug, Default)]
pub struct TestLayout {
    /// The digests of its imports' tokens.
    pub imports: Vec<u64>,
    /// Each with the digest of its source.
    pub tests: Vec<(TestOutline, u64)>,
    pub subclasses: Vec<Subclass>,
    pub surroundings: Vec<Surrounding>,
}

/// A piece that is neither a test nor an import: a fixture, a constant, the head of a class.
#[derive(Clone, Debug)]
pub struct Surrounding {
    pub digest: u64,
    /// The positions of the tests in its class or block. None at the file's top level.
    pub among: Option<Range<usize>>,
}
