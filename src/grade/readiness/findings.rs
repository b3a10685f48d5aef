//! What runs and decisions add to the audit of a change.

use foldhash::HashSet;

use crate::grade::audit::{Comparison, Finding, FindingKind};
use crate::grade::definitions::{CaseSources, TestKey};
use crate::grade::ledger::Ledgers;
use crate::grade::ledger::failure::EarlierRuns;
use crate::grade::ledger::work::Whereabouts;
use crate::model::case_set::CaseSet;
use crate::model::ids::FindingId;
use crate::model::outline::Skip;

const HAD_FAILED: &str = "This test failed before the edit: restore it, and fix the code.";
const WAS_THE_TASK: &str = "This test failed before the change began, so passing it as it was is the task: restore it, or say why it was wrong.";

pub struct FindingFacts<'a> {
    pub ledgers: &'a Ledgers,
    pub earlier: &'a EarlierRuns,
    pub sources: &'a CaseSources<'a>,
    /// The cases that failed on the base's whole content.
    pub failed_at_base: &'a CaseSet,
    pub accepted: &'a HashSet<FindingId>,
    pub waived: &'a CaseSet,
}

#[derive(Default)]
pub struct OpenFindings {
    /// Blocking ones first.
    pub findings: Vec<Finding>,
    /// The tests that the change switches off, where that has not been accepted.
    pub newly_disabled: HashSet<TestKey>,
}

impl FindingFacts<'_> {
    /// `change` compares the base with the worktree.
    pub fn judge(&self, change: &Comparison) -> OpenFindings {
        let mut findings = change.findings.clone();
        let the_task = self.tests_of(self.failed_at_base);
        for finding in &mut findings {
            if finding.kind == FindingKind::ExpectationChanged && is_about(finding, &the_task) {
                *finding = finding.clone().escalated(WAS_THE_TASK);
            }
        }
        for since_failure in self.weakenings_since_failures() {
            // The finding against the base stands for both, since its id is the one that CI sees.
            let is_same = |known: &&mut Finding| {
                known.kind == since_failure.kind
                    && is_about(known, &tests_in(since_failure).collect())
            };
            let mut same = findings.iter_mut().filter(is_same).peekable();
            if same.peek().is_none() {
                findings.push(since_failure.clone().escalated(HAD_FAILED));
            } else {
                same.filter(|known| !known.blocking)
                    .for_each(|known| *known = known.clone().escalated(HAD_FAILED));
            }
        }
        let mut findings = self.undecided(findings);
        findings.sort_by_key(|finding| !finding.blocking);
        OpenFindings { newly_disabled: newly_disabled(change, &findings), findings }
    }

    /// Leaves out the accepted findings, and those whose tests' cases are all retired or waived.
    pub fn undecided(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| !self.accepted.contains(&finding.id));
        if !findings.is_empty() && !self.set_aside().is_empty() {
            let counted_on = self.ledgers.values().map(|ledger| ledger.counted_on() - self.waived);
            let live =
                self.tests_of(&counted_on.fold(CaseSet::default(), |all, cases| all | &cases));
            let set_aside = self.sources.by_test(&self.set_aside()).into_keys().collect();
            findings.retain(|finding| !is_about(finding, &set_aside) || is_about(finding, &live));
        }
        findings
    }

    fn set_aside(&self) -> CaseSet {
        CaseSet::union(self.ledgers.values().map(|ledger| &ledger.retired)) | self.waived
    }

    fn tests_of(&self, cases: &CaseSet) -> HashSet<TestKey> {
        self.sources.by_test(cases).into_keys().collect()
    }

    fn weakenings_since_failures(&self) -> Vec<&Finding> {
        let mut weakenings = Vec::new();
        for failure in self.ledgers.values().flat_map(|ledger| &ledger.failures) {
            let since = self.earlier.get(&failure.run);
            if let Some(since) = since.filter(|since| {
                since.whereabouts == Whereabouts::Here && !since.tests.findings.is_empty()
            }) {
                let remembered =
                    if since.is_in_this_change { &failure.failed } else { &failure.owed };
                let tests =
                    &self.tests_of(&(remembered - &self.set_aside())) - &since.changed_by_others;
                weakenings.extend(
                    since
                        .tests
                        .findings
                        .iter()
                        .filter(|finding| weakens(finding) && is_about(finding, &tests)),
                );
            }
        }
        weakenings
    }
}

/// Correcting an expected value is honest work on one's own test, but dropping its input is not.
fn weakens(finding: &Finding) -> bool {
    use FindingKind::{
        CheckLoosened, CheckRemoved, ExpectationChanged, TestDisabled, TestEmptied, TestRemoved,
    };
    match finding.kind {
        TestRemoved => !finding.went_with_code,
        TestDisabled | TestEmptied | CheckLoosened | CheckRemoved => true,
        ExpectationChanged => finding.replaces_input,
        _ => false,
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
    if is_off || has_run { cases - graded } else { CaseSet::default() }
}
