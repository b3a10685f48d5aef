//! A move is no loss: finds the new id of each case whose test has kept its checks.

use foldhash::{HashMap, HashMapExt};

use crate::grade::audit::TestChange;
use crate::grade::definitions::{self, CaseSources, TestKey};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseIds, CaseNo, CaseSet};

/// Cases that may be each other's old and new ids.
pub struct Move {
    old: CaseSet,
    new: CaseSet,
}

pub struct Ids<'a> {
    /// Cases that the ledger counts on, and the results lack.
    pub vanished: &'a CaseSet,
    /// Cases of the results that the ledger does not count on.
    pub appeared: &'a CaseSet,
    /// All the cases of the results.
    pub listed: &'a CaseSet,
    /// Where a test has only new ids, as on every run if they hold an address, these follow.
    pub frozen: &'a CaseSet,
}

pub fn find<'a>(
    ids: &Ids,
    sources: &CaseSources,
    changes: impl IntoIterator<Item = &'a TestChange>,
) -> Vec<Move> {
    let mut intact = HashMap::<TestKey, Vec<TestKey>>::new();
    for change in changes {
        if let Some((before, after)) = definitions::keys(change) {
            intact.entry(before).or_default().extend(change.checks_intact.then_some(after));
        }
    }
    if ids.vanished.is_empty() {
        return Vec::new();
    }
    let (appeared, listed) = (sources.by_test(ids.appeared), sources.by_test(ids.listed));
    let moved = |(test, old): (TestKey, CaseSet)| {
        let unchanged = [test];
        let now = intact.get(&test).map_or(&unchanged[..], Vec::as_slice);
        let (has_moved, is_frozen) = (now != unchanged, !(&old & ids.frozen).is_empty());
        let among =
            |cases: &HashMap<_, _>| CaseSet::union(now.iter().filter_map(|test| cases.get(test)));
        let mut new = among(&appeared);
        if new.is_empty() && has_moved && is_frozen {
            // Its checks went into a test that was already there.
            new = among(&listed);
        }
        ((has_moved || is_frozen) && !new.is_empty()).then_some(Move { old, new })
    };
    let mut moves: Vec<_> = sources.by_test(ids.vanished).into_iter().filter_map(moved).collect();
    moves.sort_unstable_by_key(|found| found.old.iter().next());
    moves
}

impl Move {
    pub fn cases(&self) -> CaseSet {
        &self.old | &self.new
    }

    /// Each old case with its new one: by parameter where those agree, and the rest in order if
    /// none is left without.
    pub fn pairs(&self, ids: &CaseIds) -> Vec<(CaseNo, CaseNo)> {
        let row = |case| ids.get(case).and_then(CaseId::parameters);
        let mut by_row: HashMap<_, _> =
            self.new.iter().filter_map(|new| Some((row(new)?, new))).collect();
        let mut pairs: Vec<_> =
            self.old.iter().filter_map(|old| Some((old, by_row.remove(row(old)?)?))).collect();
        let (old, new): (CaseSet, CaseSet) =
            (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect());
        let (old, new) = (&self.old - &old, &self.new - &new);
        if new.len() >= old.len() {
            pairs.extend(old.iter().zip(new.iter()));
        }
        pairs
    }
}
