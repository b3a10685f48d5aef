//! All that the rules of readiness know.

use super::findings::OpenFindings;
use super::suite::SuiteFacts;
use crate::grade::audit::Comparison;
use crate::grade::content::FileList;
use crate::grade::definitions::CaseSources;
use crate::grade::freshness::Staleness;
use crate::grade::results::Results;
use crate::grade::since_run::EarlierRuns;
use crate::model::case_set::CaseSet;
use crate::model::ids::{CriterionId, Label};

/// What was noted about a run as its results arrived.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFlags {
    pub staleness: Option<Staleness>,
    /// The content changed while the tests ran, or between their results.
    pub mixed: bool,
    pub self_reported: bool,
    /// Results were typed in on a branch whose tests have come from reports.
    pub stands_in_for_report: bool,
    pub lacks_exit_code: bool,
    /// It was the first to show which tests are its suite's.
    pub is_first_of_own_command: bool,
    /// Passes that had failed on the same content in an earlier run.
    pub recovered: CaseSet,
    /// Cases that no source defines, which the last whole run had and this one lacks.
    pub dropped: CaseSet,
}

impl RunFlags {
    /// Whether the run's passes speak for its content.
    pub fn is_fresh(&self) -> bool {
        self.staleness.is_none() && !self.mixed
    }
}

/// How the run's worktree has moved since the results arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangesSinceRun {
    None,
    Changed(FileList),
    WorktreeGone,
    NoRepository,
    /// With the cause, as a clause.
    GitFails(String),
}

/// The content that is judged, and the change that led to it.
#[derive(Clone, Copy)]
pub struct ContentFacts<'a> {
    /// False where git cannot say which files the results are of.
    pub is_known: bool,
    pub is_committed: bool,
    /// The files that differ from the base. None where that is not known.
    pub work: Option<&'a FileList>,
    pub sources: &'a CaseSources<'a>,
    pub earlier: &'a EarlierRuns,
    /// The base against the worktree.
    pub change: &'a Comparison,
    pub open: &'a OpenFindings,
    pub waived: &'a CaseSet,
    pub suites: &'a [SuiteFacts],
}

#[derive(Clone, Copy)]
pub struct RunFacts<'a> {
    pub suite: &'a SuiteFacts,
    pub results: &'a Results,
    /// Something has been recorded or imported.
    pub has_started: bool,
    pub flags: &'a RunFlags,
    pub changes: &'a ChangesSinceRun,
}

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub content: ContentFacts<'a>,
    /// The run that is asked about, or that speaks for the content. None if no test has run on it.
    pub run: Option<RunFacts<'a>>,
    /// The acceptance criteria that bind, each with its cases, of which one must pass.
    pub criteria: &'a [(CriterionId, Label, CaseSet)],
    /// Why the base could not be found, as a clause.
    pub missing_base: Option<&'a str>,
}
