//! What runs in a copy of the worktree show. `docs/proof.md` gives the rules in words.
//!
//! [`side`] and [`edit`] sort the [`change`] into its test side and its code. Each [`trial`] runs a
//! mix of their old and new versions. [`old_tests`] and [`undoing`] say what the trials mean, and
//! that is kept as a [`record`], from which [`findings`] and the [`summary`] are made.

pub mod at_base;
pub mod cases;
pub mod change;
pub mod edit;
pub mod findings;
mod missing_names;
pub mod old_tests;
pub mod record;
pub mod side;
pub mod summary;
pub mod trial;
pub mod undoing;

#[cfg(test)]
mod tests;
