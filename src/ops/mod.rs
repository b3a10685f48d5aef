//! The operations that the tools and the command line share: each loads, grades and saves.
//!
//! The doc comments on argument fields are the tools' schema descriptions, which models read.

mod baseline;
mod branch;
mod cases;
mod features;
mod files;
mod get;
mod hook;
mod import;
mod init;
mod intake;
mod log;
mod page;
mod plan;
mod prune;
mod record;
mod release;
mod reply;
mod review;
mod runs;
mod sessions;
mod verify;
mod waive;
mod workspace;
mod worktree;

pub use baseline::export_baseline;
pub use cases::{UpdateCase, update_case};
pub use features::{implement, tie_cases};
pub use files::{GradeFiles, grade_files};
pub use get::{GetRun, Listing, Past, Row, RunPage, get_run};
pub use hook::{Stop, conversation_started, conversation_stopping};
pub use import::{Import, import};
pub use init::{Client, init};
pub use log::{Log, log};
pub use plan::{create_plan, verify_plan};
pub use prune::prune;
pub use record::record;
pub use release::{Freeze, Ship, freeze, ship};
pub use reply::Reply;
pub use review::{Review, review};
pub use runs::{ListRuns, NewRun, RunList, RunSummary, create_run, latest_of_suite, list_runs};
pub use sessions::{initialize, list_sessions};
pub use verify::{Graded, Verify, verdict_of, verify};
pub use waive::{Waive, waive};
pub use workspace::{Workspace, variable};
