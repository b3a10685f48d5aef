//! Each case that failed during this change must pass, and its test may not be weakened.
//!
//! The store keeps one list of failures. [`work`] says which of them belong to the files that are
//! checked out, and [`passes`] what the results on those files do to them.

pub mod failure;
pub mod passes;
#[cfg(test)]
mod tests;
pub mod work;
