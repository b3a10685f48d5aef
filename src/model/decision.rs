//! The kinds of decision that the log holds.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DecisionKind {
    Waive,
    Revoke,
    Retire,
    Rename,
    Freeze,
    Replace,
    Accept,
    Adopt,
    Ship,
}
