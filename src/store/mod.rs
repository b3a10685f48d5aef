//! The SQLite store. All SQL is in this module, and each call is one transaction.

mod bases;
mod branches;
mod cases;
mod contents;
mod conversations;
mod decisions;
mod details;
mod error;
mod failures;
mod ledgers;
mod migrations;
mod open;
mod plans;
mod proofs;
mod prune;
mod reports;
mod runs;
mod sources;
mod transaction;
mod values;
mod waivers;

pub use bases::{KnownBranch, OpenFinding};
pub use cases::CaseNotes;
pub use decisions::{Acceptance, Decision};
pub use details::Measures;
pub use error::StoreError;
pub use open::{Access, Store};
pub use plans::{Session, StoredCriterion};
pub use reports::{FirstImport, ReportKey};
pub use runs::Run;
pub use sources::OutlineKey;
pub use transaction::Tx;
