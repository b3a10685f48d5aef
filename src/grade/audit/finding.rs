//! One thing that a change did.

use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::model::facts::Excerpt;
use crate::model::ids::FindingId;
use crate::model::outline::TestName;
use crate::model::term::{Digest, digest};
use crate::model::text::{head, one_line};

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
    /// For `expectation_changed`: a row or an input was dropped or replaced, as opposed to an
    /// expected value edited in place.
    #[serde(skip)]
    pub replaces_input: bool,
    /// For `test_removed`: a name that the test used has left the code.
    #[serde(skip)]
    pub went_with_code: bool,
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
        Finding {
            id: FindingId::of(digest((<&str>::from(kind), owner, edit))),
            kind,
            blocking: false,
            file: file.clone(),
            line: self.place.line,
            test: self.test_after.or(test).map(title),
            detail: detail.into(),
            before: None,
            after: None,
            test_before: self.test_before.cloned(),
            test_after: self.test_after.cloned(),
            replaces_input: false,
            went_with_code: false,
        }
    }

    pub fn block(self, kind: FindingKind, edit: impl Digest, detail: impl Into<String>) -> Finding {
        Finding { blocking: true, ..self.note(kind, edit, detail) }
    }
}

impl Finding {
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
