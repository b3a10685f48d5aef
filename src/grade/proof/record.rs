//! What is kept of a proof. It is stored as JSON, so its names are part of the store's format.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::grade::content::FileChange;
use crate::model::case::CaseId;
use crate::model::case_set::CaseNo;
use crate::model::outline::TestName;
use crate::model::term::digest;

/// Of each list of cases, only so many are kept.
pub const MAX_CASES: usize = 1000;

/// What one suite's runs in the copy showed of one change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// A [`file_key`] for each file of the change that bears on the suite.
    pub change: Vec<u64>,
    /// The caller named the base.
    pub is_of_named_base: bool,
    pub old_tests: OldTests,
    pub undoing: Undoing,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OldTests {
    pub failures: Vec<OldFailure>,
    /// The files or packages that do not load or build with the new code.
    pub unloaded: Vec<CaseId>,
    pub untried: Option<Reason>,
}

/// An old test that fails on the new code, although the suite does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OldFailure {
    pub case: CaseId,
    /// Looked up when the proof is loaded. None if no run has had the case.
    #[serde(skip)]
    pub no: Option<CaseNo>,
    pub test: Option<TestName>,
    pub excerpt: String,
    pub failed_at_base: bool,
    pub escape: Escape,
    /// The edit that most likely explains the escape.
    pub edit: Place,
}

/// Why an old failure does not show in the suite's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Escape {
    /// It is skipped, deselected or gone.
    NotRun,
    /// It passes as it was written, thanks to a fixture, a helper, a mock or a setting.
    Unchanged,
    /// Its own source was rewritten.
    Edited,
    /// Its data file or its snapshot was.
    Data,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// Of the edit there.
    pub digest: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Undoing {
    /// The cases that do not pass without the change.
    pub proven_by: Vec<CaseId>,
    /// They only fail to load or build.
    pub is_only_loading: bool,
    /// The files whose code changed.
    pub files: Vec<String>,
    pub unnoticed: Vec<Place>,
    pub other_checkout: Option<OtherCheckout>,
    /// Why some or all of it was not tried.
    pub untried: Option<Reason>,
}

/// The tests load these changed files from another worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherCheckout {
    pub worktree: String,
    pub files: Vec<String>,
}

/// Why something was not tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    SwitchedOff,
    /// The suite's own command has not passed on these files under `shipgate run`.
    NotRun,
    NoGit,
    /// Both sides of a merge changed a file, so that no one version of it is the base's.
    Merged,
    OutOfTime {
        seconds: u64,
    },
    Interrupted,
    /// This and the next three come with the path of the runs' log.
    Hung(String),
    /// The untouched copy does not give the worktree's results, or gives others each time.
    Differs(String),
    /// Breaking code in the copy fails no test.
    NotLoaded(String),
    NoResults(String),
    /// With the cause, as a clause.
    NoCopy(String),
}

/// A changed file, with its version at the base.
pub fn file_key(path: &str, change: &FileChange) -> u64 {
    digest((path, change.before))
}

impl Proof {
    /// Of a content's proofs, newest first, the one for this change. One for a larger change still
    /// holds after the base has moved into it, unless its base was the caller's choice.
    pub fn choose(proofs: Vec<Self>, change: &[u64]) -> Option<Self> {
        let covers = |proof: &Self| {
            let files: HashSet<_> = proof.change.iter().collect();
            (change.is_empty() || !proof.is_of_named_base)
                && change.iter().all(|file| files.contains(file))
        };
        let exact = proofs.iter().position(|proof| proof.change == change);
        let position = exact.or_else(|| proofs.iter().position(covers))?;
        proofs.into_iter().nth(position)
    }

    fn reasons(&self) -> impl Iterator<Item = &Reason> {
        self.old_tests.untried.iter().chain(&self.undoing.untried)
    }
}

/// How one suite stands to the proof of the present change.
#[derive(Clone, Debug, Default)]
pub struct ProofState {
    pub stored: Option<Proof>,
    pub is_switched_off: bool,
    /// A file that bears on the suite differs from the base.
    pub is_changed: bool,
    pub changes_code: bool,
    /// The suite is declared, and its old tests are due and were not attempted.
    pub owes_old_tests: bool,
}

impl ProofState {
    /// Whether a run of the suite goes on to the proof. `is_asked_for` by `run --prove`.
    pub fn is_wanted(&self, is_asked_for: bool) -> bool {
        let is_unfinished = |proof: &Proof| {
            // The remedy for another checkout changes no file.
            proof.undoing.other_checkout.is_some()
                || proof.reasons().any(|reason| is_asked_for || *reason == Reason::Interrupted)
        };
        self.is_changed && !self.is_switched_off && self.stored.as_ref().is_none_or(is_unfinished)
    }

    /// The proof, for as long as what it found is still the change's.
    pub fn in_force(&self) -> Option<&Proof> {
        self.stored.as_ref().filter(|_| self.is_changed)
    }

    /// Ending the run early is no attempt.
    pub fn has_attempted_old_tests(&self) -> bool {
        self.stored.as_ref().is_some_and(|it| it.old_tests.untried != Some(Reason::Interrupted))
    }
}
