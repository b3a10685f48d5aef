//! The operations that the tools and the command line share: each loads, grades and saves.
//!
//! [`tools`] has a file for each tool or command. The rest is what they share.

pub mod advisor;
mod assess;
mod base;
mod branch;
mod cases;
mod change;
mod checked_out;
mod compare;
mod context;
mod errors;
mod graded;
mod history;
mod ingest;
mod inventory;
mod observed;
mod remember;
mod sources;
mod tools;
mod workspace;

pub use graded::Graded;
pub use tools::*;
pub use workspace::{Workspace, variable};
