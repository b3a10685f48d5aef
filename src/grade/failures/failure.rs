//! Cases that failed together.

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;

use crate::grade::content::FileChanges;
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::{Branch, Commit, RunNo, Suite, WorktreeKey};

#[derive(Clone, Debug, PartialEq)]
pub struct PastFailure {
    /// None until it is stored.
    pub no: Option<i64>,
    pub run: RunNo,
    pub at: Timestamp,
    pub suite: Suite,
    pub kind: FailureKind,
    /// Where its work was last seen.
    pub worktree: WorktreeKey,
    pub branch: Branch,
    /// HEAD when it failed.
    pub commit: Option<Commit>,
    pub was_uncommitted: bool,
    /// The files that differed from the base then.
    pub changed: FileChanges,
    pub stage: Stage,
    /// Their tests may not be weakened, even once they have passed.
    pub failed: CaseSet,
    /// Those that have not passed since.
    pub owed: CaseSet,
    /// The run's cases that differ from a failed one only by number, with those failed ones.
    pub namesakes: CaseSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FailureKind {
    /// Tests that the base has.
    OldTests,
    /// Tests that the change added.
    AddedTests,
    /// The run as a whole, or a file that would not import.
    RunError,
}

/// What the failed tests are compared with, to see whether they were weakened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Themselves, as they were when they failed.
    InProgress,
    /// The base, since the work has been stashed or thrown away once.
    SetAside,
    /// The base, on which they fail.
    AtBase,
}

impl PastFailure {
    pub fn cases_mut(&mut self) -> [&mut CaseSet; 3] {
        [&mut self.failed, &mut self.owed, &mut self.namesakes]
    }
}

/// The cases that share a name, as `renders` and `renders #2` do, where one of them has failed.
pub fn namesakes<'a>(
    cases: impl Iterator<Item = (CaseNo, &'a CaseId)> + Clone,
    failed: &CaseSet,
) -> CaseSet {
    let numbered = |id: &'a CaseId| {
        id.as_str().trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(" #")
    };
    let mut groups = HashMap::<&str, CaseSet>::new();
    for (case, id) in cases.clone().filter(|_| !failed.is_empty()) {
        if let Some(name) = numbered(id) {
            groups.entry(name).or_default().insert(case);
        }
    }
    if !groups.is_empty() {
        for (case, id) in cases {
            groups.entry(id.as_str()).and_modify(|group| group.insert(case));
        }
    }
    CaseSet::union(groups.values().filter(|group| !(*group & failed).is_empty()))
}
