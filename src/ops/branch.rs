//! A branch's ledgers, and the criteria and waivers as they stand on it.

use jiff::Timestamp;

use crate::grade::failures::failure::PastFailure;
use crate::grade::ledger::rename::Rename;
use crate::grade::ledger::{self, Ledgers, SuiteLedger};
use crate::grade::waivers::{Criterion, Waivers};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::ids::{Branch, Suite};
use crate::store::{StoredCriterion, Tx};

pub struct BranchLedgers {
    pub name: Branch,
    pub ledgers: Ledgers,
}

impl BranchLedgers {
    pub fn load(tx: &Tx, name: &Branch) -> Result<Self> {
        Ok(Self { name: name.clone(), ledgers: tx.ledgers(name)? })
    }

    pub fn ledger(&mut self, suite: &Suite) -> &mut SuiteLedger {
        self.ledgers.entry(suite.clone()).or_default()
    }

    pub fn save(&mut self, tx: &Tx, suite: &Suite) -> Result<()> {
        let name = self.name.clone();
        Ok(tx.save_ledger(&name, suite, self.ledger(suite))?)
    }

    pub fn save_all(&self, tx: &Tx) -> Result<()> {
        Ok(self
            .ledgers
            .iter()
            .try_for_each(|(suite, ledger)| tx.save_ledger(&self.name, suite, ledger))?)
    }

    /// Gives a case its new id in a suite's ledger, and in the failures of that suite.
    pub fn rename(
        &mut self,
        suite: &Suite,
        old: CaseNo,
        new: CaseNo,
        failures: &mut [PastFailure],
    ) {
        let ledger = self.ledger(suite);
        let rename = Rename { at: ledger.next_rename_time(Timestamp::now()), old, new };
        ledger.rename(rename);
        let of_suite = failures.iter_mut().filter(|failure| failure.suite == *suite);
        of_suite.flat_map(PastFailure::cases_mut).for_each(|cases| rename.carry(cases));
    }

    /// One of each ledger's sets, joined.
    pub fn all(&self, set: impl Fn(&SuiteLedger) -> CaseSet) -> CaseSet {
        self.ledgers.values().fold(CaseSet::default(), |all, ledger| all | &set(ledger))
    }

    /// Cases as they were named at `since`, under the ids that they have on this branch now.
    pub fn follow(&self, cases: &CaseSet, since: Timestamp) -> CaseSet {
        ledger::follow(cases, since, &self.ledgers)
    }

    pub fn criterion(
        &self,
        StoredCriterion { id, text, waiver, ties }: StoredCriterion,
    ) -> Criterion {
        let cases = ties
            .iter()
            .fold(CaseSet::default(), |all, tie| all | &self.follow(&tie.cases, tie.since));
        Criterion { id, text, cases, waiver }
    }

    pub fn waivers(&self, tx: &Tx, now: Timestamp) -> Result<Waivers> {
        let seen = self.all(|ledger| ledger.seen.clone());
        // An old id stays waived, for the runs that have it, until another test takes it.
        let of_cases = tx.case_waivers()?.into_iter().map(|waived| {
            (waived.waiver, self.follow(&waived.cases, waived.since) | &(&waived.cases - &seen))
        });
        let criteria = tx.criteria_bearing_on_waivers()?.into_iter().map(|it| self.criterion(it));
        Ok(Waivers::in_force(of_cases.collect(), &criteria.collect::<Vec<_>>(), now))
    }
}
