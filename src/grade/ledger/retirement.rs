//! A retirement holds in the whole repository, wherever its test is absent.

use jiff::Timestamp;

use super::suite::SuiteLedger;
use crate::grade::audit::TestChange;
use crate::grade::definitions::{CaseSources, TestKey};
use crate::grade::failures::failure::PastFailure;
use crate::model::case_set::CaseSet;
use crate::model::ids::{Branch, Suite};

#[derive(Clone, Debug, PartialEq)]
pub struct Retirement {
    pub at: Timestamp,
    pub branch: Branch,
    /// None for every suite.
    pub suite: Option<Suite>,
    pub cases: CaseSet,
    /// Those whose tests were defined and enabled even then, so that they are absent wherever they
    /// do not run.
    pub still_defined: CaseSet,
}

impl Retirement {
    pub fn covers(&self, suite: &Suite) -> bool {
        self.suite.as_ref().is_none_or(|own| own == suite)
    }

    /// Ends for the cases that run again on the branch that retired them, and for those whose tests
    /// a change has `restored`. Elsewhere a test that runs may just not have left yet.
    pub fn end_for(&mut self, returned: &CaseSet, branch: &Branch, restored: &CaseSet) {
        self.cases -= if *branch == self.branch { returned } else { restored };
    }

    /// Brings a branch's ledger in line with what is there: `graded` has passed or failed.
    pub fn apply(
        &self,
        ledger: &mut SuiteLedger,
        graded: &CaseSet,
        failures: &[PastFailure],
        sources: &CaseSources,
    ) {
        let removed = &self.cases - &self.still_defined;
        let present: CaseSet = removed.iter().filter(|&case| sources.can_run(case)).collect();
        let later = failures.iter().filter(|failure| failure.at > self.at);
        let failed_since =
            CaseSet::union(later.map(|failure| &failure.owed)) - &sources.with_known_test;
        ledger.retired |= &(&self.cases - graded - &failed_since);
        ledger.retired -= &present;
    }
}

/// Those of the cases whose tests the change adds or switches on.
pub fn restored(cases: &CaseSet, sources: &CaseSources, changes: &[TestChange]) -> CaseSet {
    let by_test = sources.by_test(cases);
    let of_restored = |change: &TestChange| {
        let after = change.after.as_ref()?;
        let is_restored = change.before.as_ref().is_none_or(|before| before.skip > after.skip);
        by_test.get(&TestKey::of(&after.name)).filter(|_| is_restored)
    };
    CaseSet::union(changes.iter().filter_map(of_restored))
}
