//! Which cases the waivers in force cover.

use jiff::Timestamp;
use serde::Serialize;

use crate::model::case_set::CaseSet;
use crate::model::ids::{CriterionId, Label, Reason};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiver {
    pub reason: Reason,
    pub expires_at: Option<Timestamp>,
}

impl Waiver {
    pub fn in_force(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| now < end)
    }
}

/// All that the core knows of an acceptance criterion: one of its cases must pass, unless it is waived.
#[derive(Clone, Debug)]
pub struct Criterion {
    pub id: CriterionId,
    pub text: Label,
    /// The known cases that are tied to it, by id or by pattern.
    pub cases: CaseSet,
    pub waiver: Option<Waiver>,
}

impl Criterion {
    pub fn waiver_in_force(&self, now: Timestamp) -> Option<&Waiver> {
        self.waiver.as_ref().filter(|waiver| waiver.in_force(now))
    }
}

/// The waivers in force, each with the cases that it covers.
#[derive(Debug, Default)]
pub struct Waivers(pub Vec<(Waiver, CaseSet)>);

impl Waivers {
    /// A case with several criteria is waived when all of them are.
    pub fn in_force(
        mut of_cases: Vec<(Waiver, CaseSet)>,
        criteria: &[Criterion],
        now: Timestamp,
    ) -> Self {
        of_cases.retain(|(waiver, _)| waiver.in_force(now));
        let unwaived = criteria.iter().filter(|criterion| criterion.waiver_in_force(now).is_none());
        let required = CaseSet::union(unwaived.map(|criterion| &criterion.cases));
        of_cases.extend(criteria.iter().filter_map(|criterion| {
            Some((criterion.waiver_in_force(now)?.clone(), &criterion.cases - &required))
        }));
        Self(of_cases)
    }

    pub fn cases(&self) -> CaseSet {
        CaseSet::union(self.0.iter().map(|(_, cases)| cases))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{at, criterion, set, waiver};

    #[test]
    fn a_shared_case_is_waived_only_when_all_its_criteria_are() {
        let mut criteria = [criterion(&[1, 2]), criterion(&[2, 3])];
        criteria[0].waiver = Some(waiver(None));
        assert_eq!(Waivers::in_force(vec![], &criteria, at(5)).cases(), set(&[1]));
        criteria[1].waiver = Some(waiver(Some(6)));
        assert_eq!(Waivers::in_force(vec![], &criteria, at(5)).cases(), set(&[1, 2, 3]));
        assert_eq!(Waivers::in_force(vec![], &criteria, at(6)).cases(), set(&[1]));
    }

    #[test]
    fn a_case_waiver_holds_whatever_the_criteria_until_it_expires() {
        let direct = || vec![(waiver(Some(6)), set(&[2]))];
        let criteria = [criterion(&[2])];
        assert_eq!(Waivers::in_force(direct(), &criteria, at(5)).cases(), set(&[2]));
        assert_eq!(Waivers::in_force(direct(), &criteria, at(7)).cases(), set(&[]));
    }
}
