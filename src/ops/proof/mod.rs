//! Runs a suite in a copy of the worktree, on mixes of the base's files and the present ones.
//!
//! [`trials`] makes the runs. [`old_tests`], [`undoing`] and [`at_base`] each know which runs one
//! step needs, and `grade::proof` says what they mean.

mod at_base;
mod evidence;
mod old_tests;
mod prover;
mod trials;
mod undoing;

pub use self::evidence::Evidence;
pub use self::prover::Prover;
pub use self::trials::Subject;
