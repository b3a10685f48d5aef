//! A plan's critical points, checked against evidence.

mod checklist;
mod flatten;
mod sample;

pub use checklist::{Checker, Checklist, Item, TestRow, Warning, WarningCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::name::PlanId;

pub const MAX_POINTS: usize = 1000;

words! {
    pub enum Kind {
        Run = "run",
        Generate = "generate",
        Scan = "scan",
        Debug = "debug",
        Captcha = "captcha",
    }
}

words! {
    /// What the evidence must show of a point's hint.
    pub enum Expect {
        Mentioned = "mentioned",
        Passed = "passed",
        Failed = "failed",
        Absent = "absent",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    pub id: String,
    pub description: String,
    pub verification_hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub plan_id: PlanId,
    pub task: String,
    pub kind: Option<Kind>,
    pub critical_points: Vec<Point>,
    pub created_at: Timestamp,
}

#[cfg(test)]
mod tests;
