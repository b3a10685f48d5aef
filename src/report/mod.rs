//! Reads test reports into cases. Its one duty is that a red run never reads as green.
//!
//! [`find`] turns paths into files, [`input`] turns a file's bytes into clean text, [`scan`] finds
//! the documents in that text and gives each to its reader in [`formats`], and [`merge()`] makes
//! one run of the reports, less the [`repeats`]. No file is ever held whole.

mod control_codes;
mod error;
mod failure;
mod file;
mod find;
mod foreign;
mod formats;
mod head_and_tail;
mod id;
mod input;
mod limits;
mod merge;
mod passed_over;
mod place;
mod progress;
mod read_all;
mod repeats;
mod results;
mod scan;
mod syntax;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod volatile;

pub use self::error::ReportError;
pub use self::file::{Report, is_report, pytest_rows, read_file};
pub use self::find::Stdin;
pub use self::formats::pytest::case as pytest_case;
pub use self::merge::{merge, unexplained_failure};
pub use self::passed_over::PassedOver;
pub use self::read_all::{FoundReports, read_all};
