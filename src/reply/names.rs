//! A few names out of many, for a sentence.

use crate::model::text::{head, one_line};

/// How many cases, files or findings one sentence names.
pub const NAMED: usize = 5;
const MAX_NAME_BYTES: usize = 160;

/// `a, b and 3 more`, of `total` in all.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, total: u64) -> String {
    let brief = |name| head(&one_line(name), MAX_NAME_BYTES).into_owned();
    let named: Vec<_> = names.into_iter().take(NAMED).map(brief).collect();
    match total.saturating_sub(named.len() as u64) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
