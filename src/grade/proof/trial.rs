//! The results of one run, in the worktree or in the copy.

use indexmap::IndexMap;

use crate::classify::{self, Cause};
use crate::model::case::{Case, CaseId, Failure, Outcome};

#[derive(Default)]
pub struct Trial {
    cases: IndexMap<CaseId, Result>,
}

enum Result {
    Passed,
    Failed(Box<Failed>),
    Skipped,
}

pub struct Failed {
    pub failure: Failure,
    pub cause: Cause,
}

impl Trial {
    pub fn new(cases: Vec<Case>) -> Self {
        let failures: Vec<_> = cases.iter().filter_map(|case| case.outcome.failure()).collect();
        let mut causes = classify::diagnose_each(&failures).into_iter();
        let result = |case: Case| {
            let result = match case.outcome {
                Outcome::Pass { .. } => Result::Passed,
                Outcome::Fail(failure) => {
                    Result::Failed(Box::new(Failed { failure: *failure, cause: causes.next()? }))
                }
                Outcome::Skip { .. } | Outcome::Pending => Result::Skipped,
            };
            Some((case.id, result))
        };
        Self { cases: cases.into_iter().filter_map(result).collect() }
    }

    pub fn ids(&self) -> impl Iterator<Item = &CaseId> {
        self.cases.keys()
    }

    pub fn has(&self, case: &CaseId) -> bool {
        self.cases.contains_key(case)
    }

    pub fn passed(&self, case: &CaseId) -> bool {
        matches!(self.cases.get(case), Some(Result::Passed))
    }

    pub fn failed(&self, case: &CaseId) -> Option<&Failed> {
        match self.cases.get(case)? {
            Result::Failed(failed) => Some(failed),
            _ => None,
        }
    }

    pub fn passes(&self) -> impl Iterator<Item = &CaseId> {
        self.ids().filter(|case| self.passed(case))
    }

    pub fn failures(&self) -> impl Iterator<Item = (&CaseId, &Failed)> {
        self.ids().filter_map(|case| Some((case, self.failed(case)?)))
    }

    /// Whether the case passed in both, or failed in both for one cause.
    pub fn agrees_on(&self, other: &Self, case: &CaseId) -> bool {
        let signature = |trial: &Self| trial.failed(case).map(|failed| failed.cause.signature);
        self.passed(case) == other.passed(case) && signature(self) == signature(other)
    }
}
