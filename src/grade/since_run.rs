//! What has happened in the worktree since an earlier run.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::audit::Comparison;
use super::content::FileList;
use super::definitions::FileKey;
use crate::model::case_set::CaseSet;
use crate::model::ids::RunNo;

#[derive(Debug, Default)]
pub struct SinceRun {
    /// The cases that passed or failed in that run.
    pub graded: CaseSet,
    pub changed_files: HashSet<FileKey>,
    pub changed_test_files: FileList,
    /// Those of them that the change has edited. The rest are the person's or others' doing.
    pub own_test_files: Vec<FileKey>,
    pub has_changed_code: bool,
    /// Its tests against those of now.
    pub tests: Comparison,
    /// The same without what others have done, if they have done anything.
    pub tests_without_others: Option<Comparison>,
}

impl SinceRun {
    pub fn own_edits(&self) -> &Comparison {
        self.tests_without_others.as_ref().unwrap_or(&self.tests)
    }
}

pub type EarlierRuns = BTreeMap<RunNo, SinceRun>;
