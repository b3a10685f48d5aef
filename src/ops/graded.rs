//! A run with its verdict and its readiness.

use serde::Serialize;

use super::advisor;
use super::workspace::Workspace;
use crate::grade::audit::Finding;
use crate::grade::readiness::{ConcernCode, Readiness, Standing};
use crate::grade::results::FailedCase;
use crate::grade::stop::Notice;
use crate::grade::verdict::{Grading, HintSource, Snapshot};
use crate::grade::waivers::Waivers;
use crate::model::case_set::CaseIds;
use crate::model::ids::{Commit, SessionId};
use crate::reply::concerns::{ConcernReply, ReadinessReply};
use crate::reply::hook::{self, NamedCases};
use crate::reply::{Reply, headline};
use crate::store::Run;
use crate::worktree::Worktree;

/// The rules' answer, with what it takes to put it into words and to remember it.
pub struct Judgement {
    pub standing: Standing,
    /// The cases that its concerns name.
    pub mentioned: NamedCases,
    /// The standing's obstacles, in words.
    pub obstacles: Vec<ConcernReply>,
    /// False for a run of other files than those that are checked out.
    pub is_of_these_files: bool,
    pub is_tested: bool,
    /// The one whose criteria were heeded unasked.
    pub open_session: Option<SessionId>,
}

impl Judgement {
    /// What the person is to hear of its `wanted` notes.
    pub fn notices(&self, worktree: &Worktree, wanted: fn(ConcernCode) -> bool) -> Vec<Notice> {
        let content = || worktree.code_fingerprint(worktree.content());
        hook::notices(&self.standing.readiness, &self.mentioned, content, wanted)
    }

    pub fn blocking_findings(&self) -> &[Finding] {
        let weakened = self.standing.readiness.concern(ConcernCode::TestsWeakened);
        weakened.map_or(&[], |concern| &concern.findings)
    }
}

/// Where the checked-out files stand.
pub enum Present {
    /// With the run that speaks for them.
    Tested(Box<Graded>),
    Untested(Box<Judgement>),
}

impl Present {
    pub fn judgement(&self) -> &Judgement {
        match self {
            Self::Tested(graded) => &graded.judgement,
            Self::Untested(judgement) => judgement,
        }
    }

    pub fn into_judgement(self) -> Judgement {
        match self {
            Self::Tested(graded) => graded.judgement,
            Self::Untested(judgement) => *judgement,
        }
    }

    pub fn graded(&self) -> Option<&Graded> {
        match self {
            Self::Tested(graded) => Some(graded),
            Self::Untested(_) => None,
        }
    }
}

#[derive(Serialize)]
pub struct Graded {
    pub snapshot: Snapshot,
    pub readiness: ReadinessReply,
    /// The commit that the change is measured from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Commit>,
    #[serde(skip)]
    pub(super) judgement: Judgement,
    /// What there is to say about the reports themselves, each with a space before it.
    #[serde(skip)]
    pub(super) remarks: String,
    #[serde(skip)]
    pub(super) run: Run,
    #[serde(skip)]
    pub(super) inputs: GradingInputs,
}

/// What a snapshot was made from.
pub struct GradingInputs {
    pub grading: Grading,
    pub failures: Vec<FailedCase>,
    pub ids: CaseIds,
    pub waivers: Waivers,
}

impl Graded {
    pub fn headline(&self) -> String {
        headline::headline(
            &self.snapshot,
            Some(&self.readiness),
            self.inputs.grading.waived_failures,
        )
    }

    pub fn message(&self) -> String {
        headline::message(
            &self.snapshot,
            Some(&self.readiness),
            self.inputs.grading.waived_failures,
        )
    }

    /// With every case and finding, for which `readiness` has no room.
    pub fn assessed(&self) -> &Readiness {
        &self.judgement.standing.readiness
    }

    /// With a model's hint, if one is configured. The store must not be held while it is asked.
    pub(super) fn into_reply(mut self, ws: &Workspace) -> Reply<Self> {
        if let Some(repair) = &mut self.snapshot.next_step.repair
            && let Some(failure) = &repair.failure
            && let Some(hint) = advisor::advise(&repair.case_id, &failure.cause)
        {
            (repair.hint, repair.hint_source) = (hint, HintSource::Ai);
        }
        let next = headline::next_tools(self.snapshot.next_step.action, &self.readiness);
        Reply::new(ws.naming, self.message() + &self.remarks, self, &next)
    }
}
