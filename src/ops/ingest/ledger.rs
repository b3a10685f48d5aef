//! Brings a ledger in line with the tests that were moved, renamed or retired, here or elsewhere.

use crate::grade::bare_name;
use crate::grade::definitions::CaseSources;
use crate::grade::failures::failure::PastFailure;
use crate::grade::ledger::moves::{self, Ids};
use crate::grade::ledger::{rename, retirement};
use crate::grade::results::Results;
use crate::model::case::Case;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::ids::{ContentNo, Suite};
use crate::ops::branch::BranchLedgers;
use crate::ops::cases;
use crate::ops::change::ObservedChange;
use crate::store::Tx;

pub struct LedgerUpdate<'a> {
    pub tx: &'a Tx<'a>,
    pub suite: &'a Suite,
    /// The run's, the new ones included.
    pub results: &'a Results,
    pub sources: &'a CaseSources<'a>,
    pub change: &'a ObservedChange,
}

impl LedgerUpdate<'_> {
    pub fn follow_moves(
        &self,
        branch: &mut BranchLedgers,
        failures: &mut [PastFailure],
    ) -> Result<()> {
        let (name, listed) = (branch.name.clone(), self.results.all());
        let ledger = branch.ledger(self.suite);
        let new = self.results.graded() - &ledger.tests;
        let mut pairs = Vec::new();
        if !new.is_empty() {
            let elsewhere = self.tx.renames_elsewhere(&name, self.suite)?;
            let defined = elsewhere
                .iter()
                .map(|rename| rename.old)
                .filter(|&old| self.sources.is_defined(old));
            let arrived =
                rename::arrived(&elsewhere, &new, &(defined.collect::<CaseSet>() | &listed));
            pairs.extend(arrived.into_iter().map(|rename| (rename.old, rename.new)));
        }
        let known = ledger.counted_on(failures.iter().filter(|it| it.suite == *self.suite));
        let vanished = (&known - &listed) - &pairs.iter().map(|&(old, _)| old).collect();
        let appeared = &(&listed - &known);
        let ids = Ids { vanished: &vanished, appeared, listed: &listed, frozen: &ledger.frozen };
        for found in moves::find(&ids, self.sources, self.change.test_changes()) {
            pairs.extend(found.pairs(&self.tx.names(&found.cases())?));
        }
        for (old, new) in pairs {
            branch.rename(self.suite, old, new, failures);
            cases::copy_notes(self.tx, old, new)?;
        }
        Ok(())
    }

    /// A criterion may have been tied to a test's bare name before the test had run.
    pub fn follow_bare_names<'c>(
        &self,
        branch: &mut BranchLedgers,
        cases: impl Iterator<Item = (CaseNo, &'c Case)> + Clone,
    ) -> Result<()> {
        let unseen = self.tx.tied_cases()?
            - &self.results.graded()
            - &branch.all(|ledger| ledger.seen.clone());
        let renamed = branch.all(|ledger| ledger.renames.iter().map(|rename| rename.old).collect());
        for old in (unseen - &renamed).iter() {
            let ids = cases.clone().map(|(no, case)| (no, &case.id));
            if let [(_, new)] = &bare_name::tests_called(self.tx.case_id(old)?.as_str(), ids)[..] {
                new.iter().take(1).for_each(|new| branch.rename(self.suite, old, new, &mut []));
            }
        }
        Ok(())
    }

    /// A run of the code without the stashed work brings no retired test back.
    pub fn follow_retirements(
        &self,
        branch: &mut BranchLedgers,
        failures: &[PastFailure],
        is_reported: bool,
        content: Option<ContentNo>,
        is_work_stashed: bool,
    ) -> Result<()> {
        let (tx, name) = (self.tx, branch.name.clone());
        let ledger = branch.ledger(self.suite);
        let returned = ledger.note(self.results, is_reported);
        let mut retirements = tx.retirements()?;
        if !returned.is_empty() && !is_work_stashed {
            let restored = retirement::restored(&returned, self.sources, &self.change.tests.tests);
            let own = retirements.iter_mut().filter(|retirement| retirement.covers(self.suite));
            own.for_each(|retirement| retirement.end_for(&returned, &name, &restored));
            tx.replace_retirements(&retirements)?;
            // The edit has been undone, so making it again needs a new decision.
            let still_retired =
                CaseSet::union(retirements.iter().map(|retirement| &retirement.cases));
            for acceptance in tx.acceptances()? {
                if !(&acceptance.cases & &returned).is_empty()
                    && (&acceptance.cases & &still_retired).is_empty()
                {
                    tx.withdraw_acceptance(&acceptance.finding)?;
                }
            }
        }
        if !retirements.is_empty() {
            let mut ran = &self.results.passed | &self.results.failed;
            ran |= &content
                .map(|_| tx.content_results(content, self.suite))
                .transpose()?
                .unwrap_or_default()
                .combined()
                .graded();
            for retirement in retirements.iter().filter(|retirement| retirement.covers(self.suite))
            {
                retirement.apply(ledger, &ran, failures, self.sources);
            }
        }
        Ok(())
    }
}
