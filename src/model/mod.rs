//! The small types that every layer shares.

pub mod case;
pub mod case_set;
pub mod decision;
pub mod error;
pub mod facts;
pub mod ids;
pub mod names;
pub mod outline;
pub mod pattern;
pub mod progress;
pub mod runner;
pub mod term;
pub mod text;
pub mod tokens;
pub mod word;
