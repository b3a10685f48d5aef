//! Failing tests, tried on the base.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::old_tests::Results;
use super::trial::Trial;
use crate::grade::audit::TestChange;
use crate::model::case::CaseId;

/// What is known of one suite on one base. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BaseTrial {
    pub tried: Vec<CaseId>,
    /// Each with the signature of its cause.
    pub failed: Vec<(CaseId, u64)>,
}

impl BaseTrial {
    /// The failing cases that may be old failures, and that were not tried before.
    pub fn untried<'a>(&self, now: Results<'a>, tests: &[TestChange]) -> Vec<&'a CaseId> {
        let touched = tests.iter().filter(|test| test.is_edited).flat_map(|test| &test.after);
        let touched: HashSet<_> = touched.map(|test| &test.name).collect();
        let tried: HashSet<_> = self.tried.iter().collect();
        let is_untried = |case: &&CaseId| {
            !tried.contains(case) && now.homes.name(case).is_none_or(|it| !touched.contains(it))
        };
        now.trial.failures().map(|(case, _)| case).filter(is_untried).collect()
    }

    /// `trial` is None if there was none that can be trusted.
    pub fn add(&mut self, cases: &[&CaseId], trial: Option<&Trial>) {
        for &case in cases {
            let failed = trial.and_then(|trial| trial.failed(case));
            self.tried.push(case.clone());
            self.failed.extend(failed.map(|failed| (case.clone(), failed.cause.signature.0)));
        }
    }
}
