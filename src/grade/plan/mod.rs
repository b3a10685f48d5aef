//! A plan's critical points, checked against evidence.

mod checklist;
pub mod fixed;
mod flatten;
mod points;
mod sample;
#[cfg(test)]
pub mod tests;

pub use checklist::{Checker, Checklist, Item, TestRow, Warning, WarningCode};
pub use points::{Expect, Kind, MAX_POINTS, Plan, Point};
pub use sample::{MAX_SAMPLES, Sample};
