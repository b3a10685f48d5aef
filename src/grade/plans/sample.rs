//! The matching items that are kept to be shown.

use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};

use super::flatten::Flat;

pub const MAX_SAMPLES: usize = 20;
/// Of a larger item only an excerpt is kept.
pub const MAX_WHOLE_BYTES: usize = 24_000;
const EXCERPT_BYTES: usize = 160;

#[derive(Clone, Debug)]
pub struct Sample {
    pub whole: Option<Arc<str>>,
    pub excerpt: Box<RawValue>,
}

impl Sample {
    /// The hint was found `at` this byte of the lower-cased text.
    pub fn new(whole: Option<Arc<str>>, flat: &Flat, at: usize) -> Self {
        // Offsets carry over to the original unless lower-casing changed its length.
        let text = if flat.text.len() == flat.lower.len() { &flat.text } else { &flat.lower };
        let start = text.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES / 4));
        let end = text.floor_char_boundary(start + EXCERPT_BYTES);
        let excerpt = to_raw_value(&format!("…{}…", &text[start..end])).unwrap_or_default();
        Self { whole, excerpt }
    }
}
