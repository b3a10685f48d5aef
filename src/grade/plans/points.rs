//! A plan and its points.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::ids::PlanId;

pub const MAX_POINTS: usize = 1000;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Run,
    Generate,
    Scan,
    Debug,
    Captcha,
}

/// What the evidence must show of a point's hint.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Expect {
    /// Any item holds it, even the row of a test that failed.
    Mentioned,
    Passed,
    Failed,
    /// It failed on other content, and passes on this with the same checks.
    Fixed,
    Absent,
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
