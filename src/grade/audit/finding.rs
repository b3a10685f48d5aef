//! One thing that a change did.

use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::model::case::CaseId;
use crate::model::case_set::CaseNo;
use crate::model::facts::Excerpt;
use crate::model::ids::FindingId;
use crate::model::outline::TestName;
use crate::model::term::{Digest, digest};
use crate::model::text::{head, one_line, quote};

const MAX_TITLE_BYTES: usize = 400;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    TestRemoved,
    TestDisabled,
    TestEmptied,
    CheckLoosened,
    CheckRemoved,
    ExpectationChanged,
    TestWithoutCheck,
    SpecialCased,
    HarnessChanged,
    GateChanged,
    TestUnreadable,
    FailureHidden,
    BehaviourChanged,
    Unproven,
}

/// What an edit would do to a failure of its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// The test went with a name that left the code.
    GoesWithCode,
    /// It has another expected value, or another input.
    Rewrites,
    /// It, or a check of it, is gone, and there is a new one.
    Replaces,
    /// It, or a check or a row of it, is gone, switched off or loosened.
    Drops,
}

impl FindingKind {
    fn usual_effect(self) -> Effect {
        match self {
            Self::TestRemoved
            | Self::TestDisabled
            | Self::TestEmptied
            | Self::CheckLoosened
            | Self::CheckRemoved => Effect::Drops,
            Self::ExpectationChanged => Effect::Rewrites,
            _ => Effect::None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The same for the same edit, wherever its lines are and whatever the base.
    pub id: FindingId,
    pub kind: FindingKind,
    pub blocking: bool,
    pub file: String,
    /// For what is gone, where it was.
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// What happened, and what to do.
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(skip)]
    pub test_before: Option<TestName>,
    #[serde(skip)]
    pub test_after: Option<TestName>,
    #[serde(skip)]
    pub effect: Effect,
    /// The old cases that were seen to fail on the new code, with their numbers if they have any.
    #[serde(skip)]
    pub old_cases: Vec<(CaseId, Option<CaseNo>)>,
    /// The waivers and acceptances that an exported baseline gains, each as its whole line.
    #[serde(skip)]
    pub added_decisions: Vec<String>,
}

/// What a finding is about.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub place: &'a Excerpt,
    pub test_before: Option<&'a TestName>,
    pub test_after: Option<&'a TestName>,
}

impl<'a> Subject<'a> {
    pub fn at(place: &'a Excerpt) -> Self {
        Self { place, test_before: None, test_after: None }
    }

    /// `edit` tells this finding from others of its kind, and must not depend on layout.
    pub fn note(self, kind: FindingKind, edit: impl Digest, detail: impl Into<String>) -> Finding {
        let file = &self.place.file.path;
        let test = self.test_before.or(self.test_after);
        let owner = test.map_or_else(|| digest(file), digest);
        let title = |test: &TestName| one_line(&head(&test.to_string(), MAX_TITLE_BYTES));
        let mut detail = detail.into();
        if let Some(old) =
            self.test_before.filter(|&old| self.test_after.is_some_and(|new| new != old))
        {
            detail += &format!(" The test was {} in {}.", title(old), quote(&old.file));
        }
        Finding {
            test: self.test_after.or(test).map(title),
            test_before: self.test_before.cloned(),
            test_after: self.test_after.cloned(),
            ..Finding::note(kind, (file, self.place.line), owner, edit, detail)
        }
    }

    pub fn block(self, kind: FindingKind, edit: impl Digest, detail: impl Into<String>) -> Finding {
        Finding { blocking: true, ..self.note(kind, edit, detail) }
    }
}

impl Finding {
    /// `owner` is the digest of its test, or else of its file.
    pub fn note(
        kind: FindingKind,
        (file, line): (&str, u32),
        owner: u64,
        edit: impl Digest,
        detail: String,
    ) -> Self {
        Self {
            id: FindingId::of(digest((<&str>::from(kind), owner, edit))),
            kind,
            blocking: false,
            file: file.to_owned(),
            line,
            test: None,
            detail,
            before: None,
            after: None,
            test_before: None,
            test_after: None,
            effect: kind.usual_effect(),
            old_cases: Vec::new(),
            added_decisions: Vec::new(),
        }
    }

    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Makes it block, with another sentence that says why.
    pub fn escalated(self, why: &str) -> Self {
        Self { blocking: true, detail: format!("{} {why}", self.detail), ..self }
    }

    pub(super) fn showing(self, before: Option<String>, after: Option<String>) -> Self {
        Self { before, after, ..self }
    }

    pub(super) fn rank(&self) -> impl Ord {
        (!self.blocking, &self.file, self.line, &self.id)
    }
}
