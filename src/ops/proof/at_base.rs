//! After a red run: the failing tests on the base, to tell old failures from new ones.

use std::rc::Rc;

use super::prover::Prover;
use super::trials::Tried;
use crate::grade::proof::at_base::BaseTrial;
use crate::grade::proof::change::Mix;
use crate::grade::proof::record::Reason;
use crate::grade::proof::trial::Trial;
use crate::grade::proof::undoing;
use crate::model::case::CaseId;

impl Prover<'_> {
    /// Adds to what is `known` of the base. None if there is nothing to add.
    pub fn try_on_base(&self, mut known: BaseTrial) -> Option<BaseTrial> {
        let cases = known.untried(self.now(), &self.observed.change.tests.tests);
        if cases.is_empty() || self.refusal.is_some() || self.change().touches_dependencies {
            return None;
        }
        match self.trusted_base_trial(&cases) {
            Err(Reason::Interrupted | Reason::NotRun | Reason::NoCopy(_)) => return None,
            trial => known.add(&cases, trial.ok().as_deref()),
        }
        Some(known)
    }

    /// If the tests load the worktree's code, a new failure looks like an old one.
    fn trusted_base_trial(&self, cases: &[&CaseId]) -> Tried<Rc<Trial>> {
        let selection = self.files_of(cases.iter().copied());
        let trial = self.run(&Mix::Base, &selection)?;
        let is_any_alike = cases.iter().any(|case| trial.agrees_on(self.now().trial, case));
        let is_trusted = !is_any_alike
            || self.change().code_edits().next().is_none()
            || self.loads(undoing::changed_code(self.change()), &selection)?
            || self.loads(self.other_code(""), &selection)?;
        if is_trusted { Ok(trial) } else { Err(Reason::NotLoaded(self.trials.log())) }
    }
}
