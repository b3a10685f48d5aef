//! A worktree as it is now, and how it differs from other contents. Nothing here knows the store.

mod documentation;
mod files;
pub mod git;
mod observed;
mod times;

pub use self::files::path_in;
pub use self::observed::{NoGit, Observation, Worktree};
pub use self::times::{Rewrites, dated_files, times_of};
