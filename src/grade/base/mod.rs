//! The base: the files that the change is measured from.
//!
//! It is a commit, with the person's uncommitted files on top. [`moving`] says when it becomes
//! another, [`authorship`] which later commits are not this change's, and [`earlier`] adds those.

pub mod authorship;
pub mod contested;
pub mod earlier;
pub mod history;
pub mod inheritance;
pub mod moving;
pub mod stored;
