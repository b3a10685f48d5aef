//! Writes a user's text into Markdown so that it stays text.

use std::fmt::Display;

use super::phrases::remainder;
use crate::model::text::{head, one_line};

/// Of one list.
const ITEMS: usize = 5;
pub const ITEM_BYTES: usize = 200;

pub fn bullets(indent: &str, items: impl Iterator<Item = String>, total: u64) -> Vec<String> {
    let mut items: Vec<_> = items.take(ITEMS).collect();
    items.extend(remainder(total, items.len()));
    items.iter().map(|item| format!("{indent}- {item}")).collect()
}

/// An id, a path or a message. It goes in a code span unless it holds something that a careless
/// renderer might take for markup even there.
pub fn literal(text: impl Display) -> String {
    let text = one_line(&head(&text.to_string(), ITEM_BYTES));
    if text.is_empty() || text.contains(['`', '<', '>', '|']) || text.contains("](") {
        prose(&text)
    } else {
        format!("`{text}`")
    }
}

/// Text inside a line, with nothing left that is markup, a link or a mention.
pub fn prose(text: &str) -> String {
    let text: Vec<char> = one_line(text).chars().collect();
    let mut safe = String::new();
    for (position, &c) in text.iter().enumerate() {
        let (before, after) = text.split_at(position);
        let inside_word =
            || [before.last(), after.get(1)].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric()));
        match c {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            '_' if inside_word() => safe.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', c]),
            // GitHub finds mentions and addresses after it has undone escapes; a word joiner hides them.
            '@' | '#' => safe.extend([c, '\u{2060}']),
            ':' if after.starts_with(&[':', '/', '/']) => safe.extend([c, '\u{2060}']),
            '.' if before.ends_with(&['w'; 3]) => safe.extend(['\u{2060}', c]),
            _ => safe.push(c),
        }
    }
    safe
}
