//! The clients that `init` sets up, and what all of them are told.

/// Each of these is the person's decision, so clients are made to ask first.
pub const COMMANDS_FOR_THE_PERSON: [&str; 6] =
    ["accept", "adopt", "waive", "retire", "rename", "freeze"];
/// Codex and Gemini CLI filter a server's environment, and pass on what its settings name.
pub const VARIABLES: [&str; 4] =
    ["SHIPGATE_DB", "SHIPGATE_AI_URL", "SHIPGATE_AI_MODEL", "SHIPGATE_AI_KEY"];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Client {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}
