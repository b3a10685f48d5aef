//! Finds the suites of a worktree that declares none: one for each package that has tests.

mod commands;
mod manifest;
mod package;
mod signs;
mod survey;

pub use self::package::with_slashes;
pub use self::survey::survey;
