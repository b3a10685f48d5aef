//! The rules of plans, sessions and acceptance criteria. The rest of `grade` does not import them.

mod checklist;
mod coverage;
pub mod fixed;
mod flatten;
mod points;
mod sample;
pub mod session;
#[cfg(test)]
pub mod tests;

pub use checklist::{Checker, Checklist, Item, TestRow, Warning, WarningCode};
pub use coverage::Coverage;
pub use points::{Expect, Kind, MAX_POINTS, Plan, Point};
pub use sample::{MAX_SAMPLES, Sample};
