//! The operations that the tools and the command line share: each loads, grades and saves.
//!
//! [`tools`] and [`plans`] have a file for each tool or command. The rest is what they share.

pub mod advisor;
mod assess;
mod base;
mod baseline_lines;
mod branch;
mod cases;
mod change;
mod changed_files;
mod checked_out;
mod compare;
mod context;
mod errors;
mod graded;
mod history;
mod ingest;
mod inventory;
mod observed;
mod plans;
mod proof;
mod proof_states;
mod remember;
mod sources;
mod suites;
mod tools;
mod workspace;

pub use graded::Graded;
pub use plans::{create_plan, implement, initialize, list_sessions, tie_cases, verify_plan};
pub use tools::*;
pub use workspace::{Workspace, variable};
