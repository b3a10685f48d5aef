//! What is remembered of a base, from one call to the next.

use std::sync::Arc;

use jiff::Timestamp;

use super::history::ReflogEntry;
use crate::grade::content::{Checkout, FileChanges};
use crate::model::ids::{Branch, Commit, ContentNo};

/// The committed part of a base.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Base {
    /// None before the first commit.
    pub commit: Option<Commit>,
    /// Other commits that are as good, where the history has no single newest one.
    pub merged: Vec<Commit>,
    /// The commits up to this one are the change, even if they were fetched, as in CI.
    pub own_tip: Option<Commit>,
}

impl Base {
    pub fn at(commit: Option<Commit>) -> Self {
        Self { commit, ..Self::default() }
    }

    /// None if there are no commits.
    pub fn among(commits: Vec<Commit>) -> Option<Self> {
        let mut commits = commits.into_iter();
        Some(Self { commit: Some(commits.next()?), merged: commits.collect(), own_tip: None })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BranchState {
    /// When the gate last saw the branch.
    pub head: Option<Commit>,
    /// The newest entry of its reflog then.
    pub reflog_mark: Option<ReflogEntry>,
    /// None if it has yet to inherit one.
    pub base: Option<Base>,
    /// The files at the last judgement, if that left nothing open.
    pub ready: Option<Checkout>,
    /// An agent's turn has left work open here.
    pub has_open_work: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorktreeState {
    /// The one that was checked out when the gate last saw the worktree.
    pub branch: Option<Branch>,
    /// The uncommitted part of the base, which follows a switch of branch.
    pub uncommitted: Arc<FileChanges>,
    /// When the person's files were last taken in, with their commits.
    pub taken_in_at: Option<Timestamp>,
    /// The content when an agent last stopped, or else when the person's files were taken in.
    pub last_stop: Option<ContentNo>,
    pub has_seen_a_prompt: bool,
}
