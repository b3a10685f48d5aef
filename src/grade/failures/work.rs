//! Which failures belong to the work that is checked out.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::BString;
use foldhash::HashSet;

use super::failure::{FailureKind, PastFailure, Stage};
use crate::grade::content::{FileChange, FileChanges};
use crate::model::case_set::CaseSet;
use crate::model::ids::{Branch, Commit, RunNo, WorktreeKey};

/// The change in one worktree.
#[derive(Debug)]
pub struct Work {
    pub worktree: WorktreeKey,
    pub branch: Branch,
    /// The branch that this one was made from, if this one is new.
    pub parent: Option<Branch>,
    /// Failures up to this run that bear its name are those of a deleted branch.
    pub last_run_of_namesake: Option<RunNo>,
    pub head: Option<Commit>,
    /// The files that differ from the base.
    pub files: FileChanges,
    /// No base could be found, or the caller named one: no changed file then proves nothing.
    pub is_base_unknown: bool,
    /// The files that differ from HEAD.
    pub uncommitted: Arc<FileChanges>,
    /// The commits of the change.
    pub commits: HashSet<Commit>,
    /// Of the commits that failures with no changed file were seen on, those in HEAD's history.
    pub in_history: HashSet<Commit>,
    /// Of the other branches that have failures.
    pub tips: BTreeMap<Branch, Commit>,
    /// The runs whose uncommitted work has since been committed on a branch that is not this one.
    pub committed_elsewhere: HashSet<RunNo>,
    /// Of the stored failures that it answered for when it was observed.
    pub failure_numbers: Vec<i64>,
}

impl Work {
    /// Where git cannot say what has changed.
    pub fn unknown(worktree: WorktreeKey, branch: Branch) -> Self {
        let (files, uncommitted, commits, in_history, tips, committed_elsewhere) =
            Default::default();
        let (parent, head, last_run_of_namesake, is_base_unknown) = (None, None, None, true);
        Self {
            worktree,
            branch,
            parent,
            last_run_of_namesake,
            head,
            files,
            is_base_unknown,
            uncommitted,
            commits,
            in_history,
            tips,
            committed_elsewhere,
            failure_numbers: Vec::new(),
        }
    }

    /// Whether the failure counts here. It does not while the edits that caused it are stashed, but
    /// a test that the change added is missed for as long as any of the change is left.
    pub fn answers_for(&self, failure: &PastFailure) -> bool {
        if failure.changed.is_empty() {
            let is_in_history =
                failure.commit.as_ref().is_some_and(|it| self.in_history.contains(it));
            return self.is_branch_of(failure)
                || (failure.worktree == self.worktree && is_in_history);
        }
        let is_missed = failure.kind == FailureKind::AddedTests
            && !self.files.is_empty()
            && !self.committed_elsewhere.contains(&failure.run);
        let is_changed = is_missed || self.has_files_of(failure);
        is_changed && (self.is_branch_of(failure) || self.holds_work_of(failure))
    }

    /// Those that it answers for, once they have been [ended](Self::end) if the base `has_moved`.
    pub fn own_failures(
        &self,
        mut failures: Vec<PastFailure>,
        has_moved: bool,
    ) -> Vec<PastFailure> {
        if has_moved {
            self.end(&mut failures);
        }
        failures.retain(|failure| self.answers_for(failure));
        failures
    }

    /// Whether any file that was changed when it failed still differs from the base.
    pub fn has_files_of(&self, failure: &PastFailure) -> bool {
        failure.changed.keys().any(|path| self.files.contains_key(path))
    }

    pub fn is_branch_of(&self, failure: &PastFailure) -> bool {
        (failure.branch == self.branch && Some(failure.run) > self.last_run_of_namesake)
            || (self.parent.as_ref() == Some(&failure.branch) && failure.worktree == self.worktree)
    }

    /// Whether work that failed on another branch has been squashed, merged or carried into this one.
    fn holds_work_of(&self, failure: &PastFailure) -> bool {
        let is_here = |(path, then): (&BString, &FileChange)| {
            self.files.get(path).is_some_and(|now| now.after == then.after)
        };
        let tip = self.tips.get(&failure.branch);
        let is_uncommitted_there = failure.was_uncommitted && tip == failure.commit.as_ref();
        let failed_on = failure.commit.as_ref().filter(|_| !failure.was_uncommitted);
        failure.changed.iter().all(is_here)
            || if is_uncommitted_there {
                failure.worktree == self.worktree
                    && failure.changed.keys().all(|path| self.uncommitted.contains_key(path))
            } else {
                tip.into_iter().chain(failed_on).any(|commit| self.commits.contains(commit))
            }
    }

    /// Notes that the failures' work is here now, or that all of it has gone from their branch.
    pub fn follow(&self, failures: &mut Vec<PastFailure>) {
        failures.retain_mut(|failure| {
            let is_of_work = !failure.changed.is_empty();
            if is_of_work && self.answers_for(failure) {
                (failure.worktree, failure.branch) = (self.worktree.clone(), self.branch.clone());
            } else if is_of_work && self.files.is_empty() && failure.branch == self.branch {
                failure.stage = Stage::SetAside;
                return failure.kind != FailureKind::AddedTests;
            }
            true
        });
    }

    /// The files may have gone back to a content that had passed, so that no run ended the failures.
    pub fn strike_off(&self, failures: &mut [PastFailure], passed: &CaseSet) {
        failures.iter_mut().filter(|it| self.answers_for(it)).for_each(|it| it.owed -= passed);
    }

    /// The base has moved to this work. What still fails now fails at the base, and the rest is over.
    pub fn end(&self, failures: &mut Vec<PastFailure>) {
        failures.retain_mut(|failure| {
            if !self.answers_for(failure) {
                return !self.is_branch_of(failure);
            }
            (failure.stage, failure.changed) = (Stage::AtBase, FileChanges::new());
            (failure.worktree, failure.branch) = (self.worktree.clone(), self.branch.clone());
            true
        });
        // A case needs only its newest failure.
        let mut newer = BTreeMap::<_, CaseSet>::new();
        for failure in
            failures.iter_mut().rev().filter(|it| it.changed.is_empty() && it.branch == self.branch)
        {
            let newer = newer.entry(failure.suite.clone()).or_default();
            failure.owed -= newer;
            failure.failed = failure.owed.clone();
            *newer |= &failure.owed;
        }
        failures.retain(|failure| !failure.failed.is_empty());
    }
}
