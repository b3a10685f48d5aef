//! Adds results to a run. Recording, importing and running all end here.

pub mod batch;
mod details;
mod incoming;
mod ledger;
pub mod reports;

pub use self::incoming::{Incoming, check_size};
