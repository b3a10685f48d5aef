//! Everything that is asked of git. Nothing here takes a lock or writes to the user's repository.

pub mod branches;
mod budget;
mod command;
pub mod copies;
mod disk;
mod error;
pub mod history;
mod listing;
pub mod operations;
mod process;
mod repo;
mod reread;
pub mod revisions;
mod scan;
mod settings;
mod version;

pub use budget::{MAX_OBJECT_BYTES, MAX_UNTRACKED_TO_READ};
pub use error::GitError;
pub use listing::deleted_since;
pub use process::{stop, stop_and_exit, use_process_groups};
pub use repo::{Repo, require_no_jujutsu};
pub use scan::{WorktreeScan, scan};
pub use version::Basis;
