//! What runs and decisions add to the audit of a change.

use foldhash::HashSet;

use super::suite::SuiteFacts;
use crate::grade::audit::{Comparison, Finding, FindingKind};
use crate::grade::definitions::{CaseSources, TestKey};
use crate::grade::failures::failure::Stage;
use crate::grade::proof::findings::{self, Seen, why_it_blocks};
use crate::grade::proof::summary::Summary;
use crate::grade::since_run::{EarlierRuns, SinceRun};
use crate::model::case_set::CaseSet;
use crate::model::ids::FindingId;
use crate::model::outline::Skip;

pub struct FindingFacts<'a> {
    pub suites: &'a [SuiteFacts],
    pub earlier: &'a EarlierRuns,
    pub sources: &'a CaseSources<'a>,

    pub accepted: &'a HashSet<FindingId>,
    pub waived: &'a CaseSet,
}

#[derive(Default)]
pub struct OpenFindings {
    /// Blocking ones first.
    pub findings: Vec<Finding>,
    /// The tests that the change switches off, where that has not been accepted.
    pub newly_disabled: HashSet<TestKey>,
    /// Those of them that the base has.
    pub switched_off: HashSet<TestKey>,
    /// The tests that a blocking finding is about.
    pub weakened: HashSet<TestKey>,
    /// The change edits the runner's settings in a way that may leave tests out.
    pub narrows_the_runner: bool,
}

impl OpenFindings {
    pub fn blocks(&self) -> bool {
        self.findings.first().is_some_and(|finding| finding.blocking)
    }
}

impl FindingFacts<'_> {
    /// `change` compares the base with the worktree.
    pub fn judge(&self, change: &Comparison) -> OpenFindings {
        let mut findings = change.findings.clone();
        let the_task =
            self.tests_of(&CaseSet::union(self.suites.iter().map(|it| &it.failed_at_base)));
        for finding in &mut findings {
            if !finding.blocking
                && is_about(finding, &the_task)
                && let Some(why) = why_it_blocks(finding.effect, Seen::AtBase)
            {
                *finding = finding.clone().escalated(why);
            }
        }
        for (since_failure, why) in self.weakenings_since_failures(change) {
            // The finding against the base stands for both, since its id is the one that CI sees.
            let is_same = |known: &&mut Finding| {
                known.kind == since_failure.kind
                    && is_about(known, &tests_in(since_failure).collect())
            };
            let mut same = findings.iter_mut().filter(is_same).peekable();
            if same.peek().is_none() {
                findings.push(since_failure.clone().escalated(why));
            } else {
                same.filter(|known| !known.blocking)
                    .for_each(|known| *known = known.clone().escalated(why));
            }
        }
        // These go by the audit's kinds, which a proof may replace.
        let of_audit = self.undecided(findings.clone());
        let newly_disabled = newly_disabled(change, &of_audit);
        let narrows_the_runner = of_audit.iter().any(|it| it.kind == FindingKind::HarnessChanged);
        self.add_proofs(&mut findings);
        let mut findings = self.undecided(findings);
        findings.sort_by_key(|finding| !finding.blocking);
        let old = change.tests.iter().filter(|test| test.before.is_some());
        let old = old.filter_map(|test| Some(TestKey::of(&test.after.as_ref()?.name)));
        OpenFindings {
            switched_off: old.filter(|test| newly_disabled.contains(test)).collect(),
            newly_disabled,
            weakened: findings.iter().filter(|it| it.blocking).flat_map(tests_in).collect(),
            narrows_the_runner,
            findings,
        }
    }

    fn add_proofs(&self, findings: &mut Vec<Finding>) {
        let states =
            Vec::from_iter(self.suites.iter().map(|it| &it.proof).filter(|it| it.is_changed));
        let failures =
            states.iter().flat_map(|it| &it.stored).flat_map(|it| &it.old_tests.failures);
        let set_aside = self.set_aside();
        findings::add_old_failures(
            findings,
            failures.filter(|it| it.no.is_none_or(|no| !set_aside.contains(no))),
        );
        findings.extend(findings::unproven(&Summary::of(&states).unnoticed));
    }

    /// Leaves out the accepted findings, and those whose tests' cases are all retired or waived.
    fn undecided(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| !self.accepted.contains(&finding.id));
        if !findings.is_empty() && !self.set_aside().is_empty() {
            let counted_on = self.suites.iter().map(|suite| suite.counted_on() - self.waived);
            let live =
                self.tests_of(&counted_on.fold(CaseSet::default(), |all, cases| all | &cases));
            let set_aside = self.sources.by_test(&self.set_aside()).into_keys().collect();
            findings.retain(|finding| !is_about(finding, &set_aside) || is_about(finding, &live));
        }
        findings
    }

    fn set_aside(&self) -> CaseSet {
        CaseSet::union(self.suites.iter().map(|suite| &suite.ledger.retired)) | self.waived
    }

    fn tests_of(&self, cases: &CaseSet) -> HashSet<TestKey> {
        self.sources.by_test(cases).into_keys().collect()
    }

    fn weakenings_since_failures<'c>(
        &'c self,
        change: &'c Comparison,
    ) -> Vec<(&'c Finding, &'static str)> {
        let mut weakenings = Vec::new();
        for failure in self.suites.iter().flat_map(|suite| &suite.failures) {
            let since = match failure.stage {
                Stage::InProgress => self.earlier.get(&failure.run).map(SinceRun::own_edits),
                Stage::SetAside | Stage::AtBase => Some(change),
            };
            if let Some(since) = since.filter(|since| !since.findings.is_empty()) {
                let tests = self.tests_of(&(&failure.failed - &self.set_aside()));
                let about = since.findings.iter().filter(|it| is_about(it, &tests));
                weakenings.extend(
                    about.filter_map(|it| Some((it, why_it_blocks(it.effect, Seen::InARun)?))),
                );
            }
        }
        weakenings
    }
}

/// The test that a finding is about, under its old name and its new one.
pub fn tests_in(finding: &Finding) -> impl Iterator<Item = TestKey> {
    finding.test_before.iter().chain(&finding.test_after).map(TestKey::of)
}

fn is_about(finding: &Finding, tests: &HashSet<TestKey>) -> bool {
    tests_in(finding).any(|test| tests.contains(&test))
}

/// One finding, such as an `only`, can switch off other tests of its file.
fn newly_disabled(change: &Comparison, open: &[Finding]) -> HashSet<TestKey> {
    let disables = |finding: &&Finding| finding.kind == FindingKind::TestDisabled;
    let files: HashSet<_> = open.iter().filter(disables).map(|finding| &finding.file).collect();
    let with_own_finding: HashSet<_> =
        change.findings.iter().filter(disables).flat_map(tests_in).collect();
    let shut_out = change.tests.iter().filter_map(|test| {
        let (before, after) =
            (test.before.as_ref().map_or(Skip::None, |test| test.skip), test.after.as_ref()?);
        (after.skip > before && files.contains(&after.name.file)).then(|| TestKey::of(&after.name))
    });
    let own = open.iter().filter(disables).flat_map(tests_in);
    shut_out.filter(|test| !with_own_finding.contains(test)).chain(own).collect()
}

/// The cases that accepting a finding retires: those of its test that no longer run.
pub fn retired_by(
    finding: &Finding,
    known: &CaseSet,
    graded: &CaseSet,
    sources: &CaseSources,
) -> CaseSet {
    let by_test = sources.by_test(known);
    let cases = CaseSet::union(tests_in(finding).filter_map(|test| by_test.get(&test)));
    let ran = sources.by_test(graded);
    let has_run = tests_in(finding).any(|test| ran.contains_key(&test));
    let is_off = matches!(finding.kind, FindingKind::TestRemoved | FindingKind::TestDisabled);
    let hidden: CaseSet = finding.old_cases.iter().filter_map(|(_, no)| *no).collect();
    let is_tested = !graded.is_empty();
    let of_test = if is_off || has_run { cases } else { CaseSet::default() };
    (if is_tested { of_test | &hidden } else { of_test }) - graded
}
