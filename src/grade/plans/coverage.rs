//! How far an acceptance criterion is backed by tests.

use jiff::Timestamp;

use crate::grade::waivers::Criterion;
use crate::model::case_set::CaseSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coverage {
    Waived,
    Uncovered,
    Failing,
    Passing,
    NotRun,
}

impl Coverage {
    /// `has_ties` counts a pattern that matches no case yet.
    pub fn of(
        criterion: &Criterion,
        has_ties: bool,
        passed: &CaseSet,
        failing: &CaseSet,
        now: Timestamp,
    ) -> Self {
        if criterion.waiver_in_force(now).is_some() {
            Self::Waived
        } else if !has_ties {
            Self::Uncovered
        } else if !(&criterion.cases & failing).is_empty() {
            Self::Failing
        } else if !(&criterion.cases & passed).is_empty() {
            Self::Passing
        } else {
            Self::NotRun
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{at, criterion, set, waiver};

    #[test]
    fn coverage_reports_the_worst_that_is_true() {
        let mut tied = criterion(&[1, 2]);
        let of = |tied: &Criterion, passed, owed| {
            Coverage::of(tied, true, &set(passed), &set(owed), at(0))
        };
        assert_eq!(of(&tied, &[3], &[4]), Coverage::NotRun);
        assert_eq!(of(&tied, &[1], &[]), Coverage::Passing);
        assert_eq!(of(&tied, &[1], &[2]), Coverage::Failing);
        assert_eq!(Coverage::of(&tied, false, &set(&[]), &set(&[]), at(0)), Coverage::Uncovered);
        tied.waiver = Some(waiver(None));
        assert_eq!(of(&tied, &[], &[2]), Coverage::Waived);
    }
}
