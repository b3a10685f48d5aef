//! The matching items that a reply shows, within its size limit.

use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};

use super::flatten::Flat;

pub const MAX_SAMPLES: usize = 20;
pub const MAX_BYTES: usize = 24_000;
const EXCERPT_BYTES: usize = 160;

#[derive(Clone)]
pub struct Sample {
    /// None for an item too large for any reply.
    whole: Option<Arc<str>>,
    excerpt: Box<RawValue>,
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

    fn whole_within(&self, bytes: usize) -> Option<Box<RawValue>> {
        let whole = self.whole.as_ref().filter(|whole| whole.len() < bytes)?;
        serde_json::from_str(whole).ok()
    }

    fn least_bytes(&self) -> usize {
        let excerpt = self.excerpt.get().len();
        self.whole.as_ref().map_or(excerpt, |whole| whole.len().min(excerpt)) + 1
    }
}

/// Deals `bytes` out in rounds, so that every point shows one item before any shows two.
pub fn deal(points: &[&[Sample]], mut bytes: usize) -> Vec<Vec<Box<RawValue>>> {
    let mut shown = vec![Vec::new(); points.len()];
    let mut reserved: usize =
        points.iter().filter_map(|samples| samples.first()).map(Sample::least_bytes).sum();
    for round in 0..MAX_SAMPLES {
        for (samples, shown) in points.iter().zip(&mut shown) {
            let Some(sample) = samples.get(round).filter(|_| shown.len() == round) else {
                continue;
            };
            reserved = reserved.saturating_sub(sample.least_bytes());
            let room = bytes.saturating_sub(reserved).max(sample.least_bytes());
            let may_cut = round == 0 || sample.whole.is_none();
            let item =
                sample.whole_within(room).or_else(|| may_cut.then(|| sample.excerpt.clone()));
            if let Some(item) = item.filter(|item| item.get().len() < bytes) {
                bytes -= item.get().len() + 1;
                shown.push(item);
            }
        }
    }
    shown
}
