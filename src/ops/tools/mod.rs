//! A function for each tool and command.
//!
//! The doc comments on argument fields are the tools' schema descriptions, which models read.

mod accept;
mod adopt;
mod audit;
mod baseline;
mod full_verdict;
mod get_run;
mod grade_files;
mod hook;
mod import;
mod log;
mod prune;
mod record;
mod release;
mod review;
mod run;
mod runs;
mod status;
mod update_case;
mod verify;
mod waive;

pub use accept::{Accept, accept};
pub use adopt::adopt;
pub use audit::{AuditOptions, Audited, audit, audit_all};
pub use baseline::export_baseline;
pub use full_verdict::{FullVerdict, full_verdict};
pub use get_run::{GetRun, Listing, Past, Row, RunPage, get_run};
pub use grade_files::{GradeFiles, grade_files};
pub use hook::{Conversation, Stop};
pub use import::{Import, import};
pub use log::{Log, log};
pub use prune::prune;
pub use record::record;
pub use release::{Freeze, Ship, freeze, ship, ship_present};
pub use review::{CriterionState, Review, TestFate, review};
pub use run::{RunOptions, WhatToRun, how_to_run, is_own_name, run};
pub use runs::{ListRuns, RunList, RunSummary, create_run, latest_of_suite, list_runs};
pub use status::{Status, status};
pub use update_case::{UpdateCase, update_case};
pub use verify::{Verify, verify, verify_present};
pub use waive::{Waive, waive};
