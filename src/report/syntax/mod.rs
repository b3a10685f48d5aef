//! Cursors over XML and JSON that keep only what a reader asks for.

pub mod json;
mod json_value;
pub mod lenient;
pub mod xml;
