//! What a branch remembers of each suite: its baseline, its renames and its last whole run.

pub mod moves;
pub mod parent;
pub mod rename;
pub mod retirement;
mod suite;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use self::suite::{Ledgers, SuiteLedger};
use crate::model::case_set::CaseSet;
use crate::model::ids::Suite;

/// Cases as they were named at `since`, under the ids that they have on a branch now. An id stays
/// too if a suite that did not rename it still has it.
pub fn follow(cases: &CaseSet, since: Timestamp, ledgers: &Ledgers) -> CaseSet {
    let mut renames: Vec<_> =
        ledgers.values().flat_map(|ledger| &ledger.renames).copied().collect();
    renames.sort_by_key(|rename| rename.at);
    ledgers.values().fold(rename::follow(cases, since, &renames), |current, ledger| {
        current | &(rename::follow(cases, since, &ledger.renames) & &ledger.seen)
    })
}

/// Of a feature's cases, those that a new run of `suite` should wait for.
pub fn expected(cases: &CaseSet, suite: &Suite, ledgers: &Ledgers) -> CaseSet {
    let others = ledgers.iter().filter(|(other, _)| *other != suite);
    let elsewhere = CaseSet::union(others.flat_map(|(_, other)| [&other.seen, &other.retired]));
    match ledgers.get(suite) {
        Some(own) => cases - &(elsewhere - &own.seen) - &own.retired,
        None => cases - &elsewhere,
    }
}
