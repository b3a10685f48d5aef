//! One row of the table.
//!
//! A rule needs one phrase from each of its lists, none from those under `unless`, and a line of its
//! shape if it has one. In a list:
//!
//! - phrases are in lower case, parted by `|` or a line break;
//! - a phrase matches whole words, unless a `*` at an end lets the word go on;
//! - `^` and `$` are the start and the end of a line;
//! - a phrase inside quotes or a compared value does not count, except under `even_in_quotes`.

use crate::classify::bucket::Bucket;
use crate::classify::shape::Shape;

#[derive(PartialEq)]
pub struct Rule {
    pub bucket: Bucket,
    pub needs: &'static [&'static str],
    pub unless: &'static [&'static str],
    pub shape: Option<Shape>,
    pub reads_quotes: bool,
    /// It gives way to the report's own `<failure>` or `<error>`.
    pub is_guess: bool,
}

pub const fn rule(bucket: Bucket, needs: &'static [&'static str]) -> Rule {
    Rule { bucket, needs, unless: &[], shape: None, reads_quotes: false, is_guess: false }
}

impl Rule {
    pub const fn unless(self, unless: &'static [&'static str]) -> Self {
        Self { unless, ..self }
    }

    pub const fn shaped(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    pub const fn even_in_quotes(self) -> Self {
        Self { reads_quotes: true, ..self }
    }

    pub const fn guessed(self) -> Self {
        Self { is_guess: true, ..self }
    }
}
