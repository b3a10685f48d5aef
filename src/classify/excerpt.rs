//! Puts what went wrong on one short line.

use std::sync::Arc;

use crate::model::text;

const MAX_BYTES: usize = 200;
const MAX_LINES: usize = 8;
const NO_MESSAGE: &str = "The report gave no message.";

pub fn of(summary: &[&str]) -> Arc<str> {
    let mut excerpt = String::with_capacity(MAX_BYTES);
    for (number, line) in summary.iter().take(MAX_LINES).enumerate() {
        // Reports often give the message and then a trace that opens with it again.
        let repeats = |earlier: &&str| {
            let (shorter, longer) =
                if earlier.len() < line.len() { (earlier, line) } else { (line, earlier) };
            longer.ends_with(shorter) && shorter.contains(' ')
        };
        if summary[..number].iter().any(repeats) {
            continue;
        }
        for word in line.split_whitespace() {
            if !excerpt.is_empty() {
                excerpt.push(' ');
            }
            excerpt.push_str(word);
            if excerpt.len() > MAX_BYTES {
                return text::head(&excerpt, MAX_BYTES).into();
            }
        }
    }
    if excerpt.is_empty() { NO_MESSAGE.into() } else { excerpt.as_str().into() }
}
