//! The first step: the base's test side on the new code.

use super::prover::Prover;
use super::trials::{Time, Tried};
use crate::grade::proof::cases::{self, Homes};
use crate::grade::proof::change::Mix;
use crate::grade::proof::findings;
use crate::grade::proof::old_tests::{self, OldRun, Results};
use crate::grade::proof::record::{MAX_CASES, OldTests, Reason};

/// How many more times a test must fail before it can block, so that a flaky one does not.
const REPEATS: usize = 2;

impl Prover<'_> {
    pub(super) fn try_old_tests(&self) -> OldTests {
        let mut found = OldTests { untried: self.refusal.clone(), ..OldTests::default() };
        if old_tests::are_due(self.change())
            && let Err(reason) = self.find_old_failures(&mut found)
        {
            found.untried = Some(reason);
        }
        found.failures.sort_by_key(|failure| (!failure.failed_at_base, failure.escape));
        found.failures.truncate(MAX_CASES);
        found.unloaded.truncate(MAX_CASES);
        found
    }

    fn find_old_failures(&self, found: &mut OldTests) -> Tried<()> {
        let (change, trials) = (self.change(), &self.trials);
        let inventory = cases::old_inventory(&self.inventory, change);
        let selection = trials.possible(old_tests::selection(change));
        let trial = trials.run(&Mix::OldTests, &selection, Time::Free)?;
        let homes = Homes::new(&trial, &inventory);
        let (old, tests) =
            (Results { trial: &trial, homes: &homes }, &self.observed.change.tests.tests);
        let (mut failures, unloaded) =
            OldRun { change, tests, old, now: self.now() }.sort_failures();
        found.unloaded = unloaded;
        if failures.is_empty() {
            // Unless the untouched copy runs, the old tests' silence shows nothing.
            if !found.unloaded.is_empty() || trial.passes().next().is_none() {
                let control = trials.run(&Mix::Untouched, &selection, Time::Free)?;
                if self.now().passes_in(&selection).any(|case| !control.passed(case)) {
                    found.unloaded.clear();
                    return Err(Reason::Differs(trials.log()));
                }
            }
            return Ok(());
        }

        let files = homes.selection(failures.iter().map(|failure| &failure.case));
        let selection = trials.possible(files);
        let run = |mix| trials.run(mix, &selection, Time::Free);
        let control = trials.run(&Mix::Untouched, &selection, Time::Free)?;
        let mut is_trusted =
            old_tests::keep_trusted(&mut failures, self.now(), &control, &selection);
        if !failures.is_empty() && !change.touches_dependencies {
            let has_code = change.code_edits().next().is_some();
            let base = if has_code { run(&Mix::Base)? } else { trial.clone() };
            failures.iter_mut().for_each(|it| it.failed_at_base = base.failed(&it.case).is_some());
        }
        if old_tests::may_be_of_data(change, &failures) {
            old_tests::note_data(change, &mut failures, &*run(&Mix::OldTestsWithNewData)?);
        }
        for _ in 0..REPEATS {
            if findings::would_block(&self.observed.change.tests.findings, &failures) {
                let again = trials.run_again(&Mix::OldTests, &selection, Time::Free)?;
                is_trusted &= failures.iter().all(|it| again.failed(&it.case).is_some());
                failures.retain(|failure| again.failed(&failure.case).is_some());
            }
        }
        found.failures = failures;
        if is_trusted { Ok(()) } else { Err(Reason::Differs(trials.log())) }
    }
}
