//! The reasons for which a pass may prove less than it seems.

use crate::grade::audit::Finding;
use crate::grade::content::FileList;
use crate::grade::freshness::Staleness;
use crate::grade::proof::record::Reason;
use crate::grade::proof::summary::Summary;
use crate::grade::verdict::Verdict;
use crate::model::case_set::CaseSet;
use crate::model::ids::{CriterionId, Label, Suite};
use crate::model::outline::TestOutline;

/// What is wrong, with as much as a sentence about it needs.
#[derive(Clone, Debug, PartialEq, strum::EnumDiscriminants)]
#[strum_discriminants(
    name(ConcernCode),
    derive(serde::Serialize, strum::Display, strum::IntoStaticStr, strum::VariantArray),
    serde(rename_all = "snake_case"),
    strum(serialize_all = "snake_case")
)]
pub enum Objection {
    CodeChanged(CodeChange),
    StaleReport(Staleness),
    TestsWeakened,
    FailureOwed {
        other_suites: Vec<Suite>,
        /// Some of the cases may no longer exist.
        may_be_gone: bool,
    },
    PartialRun(Shortage),
    NotRun {
        pending: u64,
        /// Criteria that no passing case backs.
        criteria: Vec<(CriterionId, Label)>,
        /// New or edited tests without a result.
        tests: Vec<TestOutline>,
    },
    SuiteNotRun {
        due: Vec<Suite>,
        /// These have passed, but their old tests have yet to be tried.
        without_old_tests: Vec<Suite>,
    },
    /// With that worktree's path.
    OtherCheckout(String),
    Unproven,
    OldTestsNotTried(Reason),
    ChangeNotes,
    AlreadyFailing,
    WaivedFailures,
    WaiverUnneeded,
    TestsChanged,
    Flaky,
    SkippedByCondition,
    CasesRemoved,
    SelfReported,
    NoExitCode,
    /// With why git cannot say, as a clause.
    NoGit(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeChange {
    /// No test has run on it.
    Untested,
    AfterTheRun,
    DuringTheRun,
    WorktreeGone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shortage {
    Missing {
        /// Some of the cases may no longer exist.
        may_be_gone: bool,
    },
    /// With the tests that no run has had.
    NeverRun(Vec<TestOutline>),
    PartOf(Suite),
}

#[derive(Clone, Debug)]
pub struct Concern {
    pub objection: Objection,
    pub blocking: bool,
    pub cases: CaseSet,
    pub files: FileList,
    pub findings: Vec<Finding>,
}

impl Objection {
    pub fn blocks(self) -> Concern {
        self.blocks_if(true)
    }

    pub fn note(self) -> Concern {
        self.blocks_if(false)
    }

    pub fn blocks_if(self, blocking: bool) -> Concern {
        let (cases, files, findings) = Default::default();
        Concern { objection: self, blocking, cases, files, findings }
    }
}

impl Concern {
    pub fn code(&self) -> ConcernCode {
        (&self.objection).into()
    }

    /// None if there are no cases.
    pub fn about(self, cases: CaseSet) -> Option<Self> {
        (!cases.is_empty()).then_some(Self { cases, ..self })
    }

    pub fn with_files(self, files: &FileList) -> Self {
        Self { files: files.clone(), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Readiness {
    pub ready: bool,
    pub concerns: Vec<Concern>,
    pub proof: Summary,
}

impl Readiness {
    pub fn new(verdict: Verdict, concerns: Vec<Concern>, proof: Summary) -> Self {
        let ready = verdict == Verdict::Pass && !concerns.iter().any(|concern| concern.blocking);
        Self { ready, concerns, proof }
    }

    /// The blocking concerns that have not been accepted.
    pub fn obstacles<'a>(
        &'a self,
        accepted: &'a [ConcernCode],
    ) -> impl Iterator<Item = &'a Concern> {
        self.concerns
            .iter()
            .filter(|concern| concern.blocking && !accepted.contains(&concern.code()))
    }

    pub fn concern(&self, code: ConcernCode) -> Option<&Concern> {
        self.concerns.iter().find(|concern| concern.code() == code)
    }
}
