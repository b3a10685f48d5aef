//! Finds the base of the change.

use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use super::checked_out::{CheckedOut, Origin};
use super::history::{History, Later};
use super::sources::is_test_side;
use super::workspace::Workspace;
use crate::grade::base::earlier::EarlierFiles;
use crate::grade::base::inheritance::{self, Inheritance};
use crate::grade::base::moving::{self, ReadyCommit};
use crate::grade::base::stored::{Base, BranchState, WorktreeState};
use crate::grade::content::{Checkout, FileChange, FileChanges};
use crate::grade::file_kinds::Tracking;
use crate::grade::ledger::parent::Kinship;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{Branch, Commit};
use crate::model::text::quote;
use crate::source;
use crate::store::Tx;
use crate::worktree::Worktree;
use crate::worktree::git::{branches, history, operations, revisions};

pub const CUT_OFF: &str =
    "this shallow clone lacks the commit where the branch left the default one";
const HOW_TO_FETCH: &str = "Fetch the history with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
    or in GitHub Actions check out with `fetch-depth: 0`";
/// Git has to load each base that it is told of, and the wanted one is among those last used.
const RECENT_BASES: usize = 32;
/// How many commits may have been made since the files were last judged.
const RECENT_COMMITS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BaseKind {
    /// The branch's own, which is remembered.
    Own,
    /// The caller's, for this call.
    Named,
    /// HEAD, in place of one that a shallow clone lacks.
    CutOff,
    /// Git cannot say.
    #[default]
    Unknown,
}

#[derive(Default)]
pub struct FoundBase {
    pub kind: BaseKind,
    pub base: Base,
    /// The branch's state, or that of the `parent` that it inherits from.
    pub state: BranchState,
    pub parent: Option<Branch>,
    /// A commit of the files that were last ready has become the base since they were judged.
    pub has_moved: bool,
    /// The base's uncommitted part: the files that apply on this branch, and those of other branches.
    pub uncommitted: Arc<FileChanges>,
    pub of_other_branches: FileChanges,
    /// With the person's files and others' work.
    pub files: EarlierFiles,
    pub later: Later,
}

/// The commit that a caller's revision names. `field` is the argument that gave it.
pub fn commit_named(root: &Path, field: &str, revision: &str) -> Result<Commit> {
    history::commit_named(root, revision).ok_or_else(|| {
        let revision = quote(revision);
        let problem = if history::is_shallow(root) {
            format!("this shallow clone has no commit {revision}. {HOW_TO_FETCH}")
        } else {
            format!("there is no commit {revision}; name a branch, a tag or a commit")
        };
        Error::bad_argument(field, problem)
    })
}

/// The merge base with a caller's revision: what that has gained since is not this change's doing.
pub fn named(history: &History, field: &str, revision: &str) -> Result<Base> {
    let root = &history.repo.root;
    let commit = commit_named(root, field, revision)?;
    let unborn = || history.head().is_none().then(|| Base::at(Some(commit.clone())));
    history.shared_with(&commit).or_else(unborn).ok_or_else(|| {
        let remedy = if history::is_shallow(root) {
            HOW_TO_FETCH
        } else {
            "Name the branch that this one began on"
        };
        Error::bad_argument(
            field,
            format!("{} shares no history with this work. {remedy}", quote(revision)),
        )
    })
}

/// The same for the caller's worktree.
pub fn named_here(ws: &Workspace, revision: &str) -> Result<Base> {
    let field = ws.naming.argument("base", "--base");
    let repo = ws
        .repo
        .as_ref()
        .ok_or_else(|| Error::bad_argument(field, "this is not a git repository"))?;
    named(&History::of_worktree(repo, history::commit_named(&repo.root, "HEAD")), field, revision)
}

/// Where the checked-out branch left the default one.
pub fn of_whole_branch(ws: &Workspace) -> Result<Base> {
    let Some(repo) = &ws.repo else {
        return Err(ErrorCode::BadArgument.with("This is not a git repository. Run it inside one."));
    };
    let history = History::of_worktree(repo, history::commit_named(&repo.root, "HEAD"));
    let (branch, default) = (branches::current_branch(repo)?, branches::default_branch(&repo.root));
    let found = FoundBase::of_default_branch(&history, &branch, default.as_ref());
    found.require_whole_history().map(|()| found.base)
}

impl FoundBase {
    pub fn named(history: &History, base: Base) -> Result<Self> {
        let later = history.later_than(&base)?;
        let mut files = history.files_of(base.commit.as_ref())?;
        history.add_others(&mut files, &base, &later)?;
        Ok(Self { kind: BaseKind::Named, base, files, later, ..Self::default() })
    }

    /// `worktree` has the files that may be uncommitted, with what is remembered of them.
    pub fn find(
        tx: &Tx,
        history: &mut History,
        branch: &CheckedOut,
        worktree: Option<(&Worktree, &WorktreeState)>,
    ) -> Result<Self> {
        history.heed_others(tx, branch.reflog())?;
        let mut found = Self::stored_or_inherited(tx, history, branch)?;
        found.files = match history.files_of(found.base.commit.as_ref()) {
            Ok(files) => files,
            // Git has pruned the commit, after an amend or a rebase long ago.
            Err(_) if found.is_lost(&history.repo.root) => {
                let default = branches::default_branch(&history.repo.root);
                found = Self::of_default_branch(history, &branch.name, default.as_ref());
                history.files_of(found.base.commit.as_ref())?
            }
            Err(error) => return Err(error),
        };
        found.later = history.later_than(&found.base)?;
        if let Some((worktree, state)) = worktree {
            found.sort_uncommitted(worktree, state);
            found.follow_ready_commit(history, worktree)?;
        }
        found.files.put_uncommitted(&found.uncommitted);
        history.add_others(&mut found.files, &found.base, &found.later)?;
        Ok(found)
    }

    pub fn require_whole_history(&self) -> Result<()> {
        match self.kind {
            BaseKind::CutOff => Err(ErrorCode::BadArgument
                .with(format!("The change has no base: {CUT_OFF}. {HOW_TO_FETCH}."))),
            _ => Ok(()),
        }
    }

    fn own(base: Base, state: BranchState) -> Self {
        Self { kind: BaseKind::Own, base, state, ..Self::default() }
    }

    fn is_lost(&self, root: &Path) -> bool {
        self.base
            .commit
            .as_ref()
            .is_some_and(|commit| history::commit_named(root, commit).is_none())
    }

    fn stored_or_inherited(tx: &Tx, history: &History, branch: &CheckedOut) -> Result<Self> {
        let with_base = |state: BranchState| Some(Self::own(state.base.clone()?, state));
        let Some(Origin { start, parent, default }) = &branch.origin else {
            return Ok(branch.state().cloned().and_then(with_base).unwrap_or_default());
        };
        let root = &history.repo.root;
        let recent: Vec<_> = history.bases().take(RECENT_BASES).cloned().collect();
        let inheritance = match (parent, start) {
            (Some((parent, _)), _)
                if matches!(parent.kinship, Kinship::FormerName | Kinship::SourceOfFiles) =>
            {
                Inheritance::FromParent
            }
            (_, Some(start)) if !recent.is_empty() => {
                let open = history::ancestry(root, std::slice::from_ref(start), &recent)?;
                let parent_tip = parent.as_ref().and_then(|(_, tip)| tip.as_ref());
                inheritance::inheritance(start, &open, |it| history.is_base(it), parent_tip)
            }
            _ => Inheritance::FromHistory(Vec::new()),
        };
        let inherited = match (inheritance, parent) {
            (Inheritance::FromParent, Some((parent, _))) => {
                let found = tx.branch_state(&parent.branch)?.and_then(with_base);
                found.map(|found| Self { parent: Some(parent.branch.clone()), ..found })
            }
            (Inheritance::FromHistory(commits), _) => {
                Base::among(history::newest_of(root, commits))
                    .map(|it| Self::own(it, BranchState::default()))
            }
            (Inheritance::FromParent, None) => None,
        };
        Ok(inherited
            .unwrap_or_else(|| Self::of_default_branch(history, &branch.name, default.as_ref())))
    }

    /// For a history that holds no base, as in CI.
    fn of_default_branch(history: &History, branch: &Branch, default: Option<&Branch>) -> Self {
        let (root, is_default) = (&history.repo.root, default == Some(branch));
        // On the default branch itself, only the remotes can say.
        let local = default.filter(|_| !is_default).and_then(|it| branches::tip(root, it));
        let remote = default.into_iter().flat_map(|it| branches::remote_tips(root, it));
        let tips: Vec<_> = local.into_iter().chain(remote).collect();
        let shared = Base::among(history::merge_bases(root, &history.heads, &tips));
        let is_cut_off = shared.is_none() && !is_default && history::is_shallow(root);
        let head = history.head().cloned();
        let base = shared.map_or(Base::at(head.clone()), |base| Base { own_tip: head, ..base });
        let kind = if is_cut_off { BaseKind::CutOff } else { BaseKind::Own };
        Self { kind, ..Self::own(base, BranchState::default()) }
    }

    /// An uncommitted file of the base follows a switch to a branch that has the version it was
    /// made from, unless it has been committed on the branch that it left.
    fn sort_uncommitted(&mut self, worktree: &Worktree, state: &WorktreeState) {
        let has_left = |path: &BString, change: &FileChange| {
            !worktree.uncommitted().contains_key(path)
                && worktree.committed_version(path) == change.before
        };
        let elsewhere = match state.taken_in_at {
            Some(since)
                if state.uncommitted.iter().any(|(path, change)| has_left(path, change)) =>
            {
                history::committed_elsewhere(worktree.root(), since)
            }
            _ => HashSet::default(),
        };
        let applies = |path: &BString, change: &FileChange| {
            let in_base =
                self.files.version_of(path).unwrap_or_else(|| worktree.committed_version(path));
            in_base == change.before && !(elsewhere.contains(path) && has_left(path, change))
        };
        let others = state.uncommitted.iter().filter(|(path, change)| !applies(path, change));
        self.of_other_branches = others.map(|(path, &change)| (path.clone(), change)).collect();
        self.uncommitted = Arc::clone(&state.uncommitted);
        for path in self.of_other_branches.keys() {
            Arc::make_mut(&mut self.uncommitted).remove(path);
        }
    }

    /// Moves the base to the newest of our commits that holds nothing but files that were ready.
    fn follow_ready_commit(&mut self, history: &History, worktree: &Worktree) -> Result<()> {
        let Some(ready) = self.state.ready.clone() else { return Ok(()) };
        let root = worktree.root();
        for commit in self.commits_since(history.head(), &ready) {
            let Ok(mut later) = revisions::changes(root, ready.commit.as_ref(), Some(&commit))
            else {
                break;
            };
            later.retain(|path, _| worktree.counts(path, Tracking::Committed));
            let prose: Vec<_> = later
                .keys()
                .chain(ready.uncommitted.keys())
                .filter(|it| worktree.is_prose(it))
                .cloned()
                .collect();
            let mut files = FileChanges::clone(&ready.uncommitted);
            prose.iter().for_each(|path| _ = (later.remove(path), files.remove(path)));
            let Some(left_out) = moving::left_out_by(&later, &files) else { continue };
            let committed = revisions::changes(root, self.base.commit.as_ref(), Some(&commit))?;
            if let Some(uncommitted) = self.part_left_by(worktree, &committed, &left_out) {
                self.state.ready =
                    Some(Checkout { commit: Some(commit.clone()), uncommitted: left_out.into() });
                (self.base, self.uncommitted, self.has_moved) =
                    (Base::at(Some(commit)), uncommitted.into(), true);
                self.files = history.files_of(self.base.commit.as_ref())?;
                self.later = history.later_than(&self.base)?;
            }
            break;
        }
        Ok(())
    }

    /// Newest first. None if a merge or someone else's commit has come since: to go back to the
    /// ready files from there would be to drop what it brought.
    fn commits_since(&self, head: Option<&Commit>, ready: &Checkout) -> Vec<Commit> {
        let (Later { ancestry, not_ours }, mut commits) = (&self.later, Vec::new());
        let mut next = head;
        while let Some(commit) =
            next.filter(|&it| ancestry.contains(it) && Some(it) != ready.commit.as_ref())
        {
            if not_ours.contains(commit) || ancestry.parents(commit).len() > 1 {
                return Vec::new();
            }
            commits.push(commit.clone());
            next = ancestry.parents(commit).first();
        }
        commits.truncate(RECENT_COMMITS);
        commits
    }

    /// See [`ReadyCommit::uncommitted_part`].
    pub fn part_left_by(
        &self,
        worktree: &Worktree,
        committed: &FileChanges,
        left_out: &FileChanges,
    ) -> Option<FileChanges> {
        let commit = ReadyCommit {
            committed,
            left_out,
            of_the_base: &self.uncommitted,
            may_define_tests: &|path| source::may_define_tests(&path.to_str_lossy()),
            is_test_side: &|path| is_test_side(worktree.config(), path),
        };
        commit.uncommitted_part()
    }

    /// The worktree's part of the base, with these as the files that apply on this branch.
    pub fn with_other_branches(&self, mut uncommitted: FileChanges) -> Arc<FileChanges> {
        let mut all = self.of_other_branches.clone();
        all.append(&mut uncommitted);
        all.into()
    }

    /// The files that HEAD has in another version than the base, the person's uncommitted ones aside.
    pub fn committed(&self, worktree: &Worktree) -> FileChanges {
        let change = |(path, before): (&BString, _)| {
            let before = self.uncommitted.get(path).map_or(before, |persons| persons.before);
            let after = worktree.committed_version(path);
            (before != after).then(|| (path.clone(), FileChange { before, after }))
        };
        self.files
            .files
            .iter()
            .map(|(path, file)| (path, file.version))
            .filter_map(change)
            .collect()
    }

    /// The uncommitted part that the base has if the worktree is ready and HEAD becomes its commit.
    /// None if HEAD is that already, or may not be.
    pub fn part_left_by_head(&self, worktree: &Worktree) -> Option<FileChanges> {
        if self.base.commit == worktree.head() || operations::is_in_progress(&worktree.repo) {
            return None;
        }
        self.part_left_by(worktree, &self.committed(worktree), worktree.uncommitted())
    }
}
