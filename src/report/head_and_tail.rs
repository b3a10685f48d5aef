//! Collects text of any length in bounded memory.

use crate::model::text::{MAX_MESSAGE_BYTES, head_and_tail};

/// Kept of each end: more than a message will hold of it once escapes and colours are gone.
pub const END_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
/// Stands for what was left out.
pub const GAP: &str = " […] ";

/// The head and the tail of all that was pushed.
#[derive(Default)]
pub struct HeadAndTail(String);

impl HeadAndTail {
    pub fn push(&mut self, text: &str) {
        self.0.push_str(&head_and_tail(text, 8 * END_BYTES));
        // Cutting well after the limit keeps the cost of moving the tail linear.
        if self.0.len() > 4 * END_BYTES {
            let head = self.0.floor_char_boundary(END_BYTES);
            let tail = self.0.ceil_char_boundary(self.0.len() - END_BYTES);
            self.0.replace_range(head..tail, GAP);
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
