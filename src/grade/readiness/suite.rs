//! All that is known of one suite.

use std::path::PathBuf;

use foldhash::HashSet;

use crate::classify::Signature;
use crate::grade::content_results::ContentResults;
use crate::grade::definitions::CaseSources;
use crate::grade::failures::failure::PastFailure;
use crate::grade::ledger::SuiteLedger;
use crate::grade::proof::record::ProofState;
use crate::grade::results::FailedCase;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::Suite;

/// A suite that has run, or that the settings declare.
#[derive(Clone, Default)]
pub struct SuiteFacts {
    pub name: Suite,
    pub ledger: SuiteLedger,
    pub history: SuiteHistory,
    /// On the content that is judged.
    pub on_content: ContentResults,
    pub declared: Option<Declared>,
    /// Those that the checked-out work answers for, oldest first.
    pub failures: Vec<PastFailure>,
    /// The cases that failed on the base's very content.
    pub failed_at_base: CaseSet,
    /// The cases that fail now as they did at the base.
    pub failing_alike: CaseSet,
    pub proof: ProofState,
}

#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// From the worktree's root.
    pub dir: PathBuf,
    pub allows_partial: bool,
    /// A file that it depends on differs from the base.
    pub is_changed: bool,
    /// Its results on other contents, where all that it depends on was as it is now.
    pub equivalent: Vec<ContentResults>,
}

/// What a suite has run, on any branch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuiteHistory {
    pub ran: CaseSet,
    /// Its own command has shown which tests are its.
    pub knows_its_tests: bool,
}

impl SuiteFacts {
    pub fn allows_partial(&self) -> bool {
        self.declared.as_ref().is_some_and(|declared| declared.allows_partial)
    }

    /// The cases that are frozen or owed, or that were in the last whole run.
    pub fn counted_on(&self) -> CaseSet {
        self.ledger.counted_on(&self.failures)
    }

    /// Its results on this content, and on those that are the same to it.
    pub fn all_results(&self) -> impl Iterator<Item = &ContentResults> {
        let equivalent = self.declared.iter().flat_map(|declared| &declared.equivalent);
        [&self.on_content].into_iter().chain(equivalent)
    }

    /// Whether its own command has just had the chance to run every test.
    pub fn ran_own_command(&self) -> bool {
        self.all_results().any(|results| results.ran_own_command)
    }

    /// Notes the cases that fail `now` for a cause for which they failed `at_base`.
    pub fn compare_causes(&mut self, now: &[FailedCase], at_base: &HashSet<(CaseNo, Signature)>) {
        let alike = now.iter().filter(|it| at_base.contains(&(it.case, it.cause.signature)));
        self.failing_alike = alike.map(|failed| failed.case).collect();
    }
}

impl SuiteHistory {
    /// After whole results, a test is known by the cases that it has now. Otherwise ids that differ
    /// on every run would pile up.
    pub fn note(&mut self, graded: &CaseSet, is_whole: bool, sources: &CaseSources) {
        if is_whole {
            let now = sources.by_test(graded);
            for (test, former) in sources.by_test(&(&self.ran - graded)) {
                if now.contains_key(&test) {
                    self.ran -= &former;
                }
            }
        }
        self.ran |= graded;
    }
}
