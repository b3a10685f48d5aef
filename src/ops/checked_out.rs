//! The branch that is checked out, and what it starts from if it is new.

use std::collections::BTreeMap;
use std::path::Path;
use std::slice;

use foldhash::{HashMap, HashSet};

use super::branch::BranchLedgers;
use super::context::RunContext;
use super::workspace::Workspace;
use crate::grade::base::history::ReflogLine;
use crate::grade::base::inheritance::Divergence;
use crate::grade::base::stored::{Base, BranchState};
use crate::grade::ledger::parent::{BranchLog, Candidate, Kinship, Lineage, Parent};
use crate::model::error::Result;
use crate::model::ids::{Branch, Commit, WorktreeKey};
use crate::store::{KnownBranch, Tx};
use crate::worktree::Worktree;
use crate::worktree::git::{Repo, branches, history, revisions};

/// The parent is looked for among the newest commits first, where it nearly always is.
const SEARCH_DEPTHS: [usize; 2] = [32, history::MAX_COMMITS];
/// So many of the branches last used, and of those last seen in the history, may be the parent.
const CANDIDATES: usize = 16;
const REFLOG_ENTRIES: usize = 200;

pub struct CheckedOut {
    pub name: Branch,
    pub head: Option<Commit>,
    log: BranchLog,
    /// As stored under its name, which may be that of a branch that has been deleted.
    stored: Option<BranchState>,
    is_made_again: bool,
    /// None if it has ledgers of its own, or there are none to start from.
    ledger_parent: Option<Parent>,
    /// None if it has a base.
    pub origin: Option<Origin>,
}

/// Where a branch without a base comes from.
pub struct Origin {
    /// HEAD, or the commit that was amended or rebased into it.
    pub start: Option<Commit>,
    /// The nearest branch that has a base, with its tip.
    pub parent: Option<(Parent, Option<Commit>)>,
    pub default: Option<Branch>,
}

impl CheckedOut {
    /// Enough for its ledgers, without a look at the files.
    pub fn glance(ws: &Workspace, tx: &Tx) -> Result<Self> {
        let named =
            ws.repo.as_ref().and_then(|repo| Some((repo, branches::current_branch(repo).ok()?)));
        match named {
            Some((repo, name)) => {
                let head = history::commit_named(&repo.root, "HEAD");
                Self::named(tx, &ws.worktree_key(), repo, name, head, None)
            }
            None => Self::unnamed(tx, &ws.worktree_key()),
        }
    }

    pub fn observe(tx: &Tx, context: &RunContext) -> Result<Self> {
        match context.worktree().and_then(|worktree| Some((worktree, worktree.branch()?))) {
            Some((it, name)) => Self::named(tx, &context.key, &it.repo, name, it.head(), Some(it)),
            None => Self::unnamed(tx, &context.key),
        }
    }

    /// When git cannot name the branch, it is the one that the worktree last recorded on: breaking
    /// git must not be a way to lose a baseline.
    fn unnamed(tx: &Tx, key: &WorktreeKey) -> Result<Self> {
        let name =
            tx.latest_run_with_results(key)?.map_or_else(Branch::outside_git, |run| run.branch);
        let (head, log, is_made_again, ledger_parent, origin) = Default::default();
        Ok(Self {
            stored: tx.branch_state(&name)?,
            name,
            head,
            log,
            is_made_again,
            ledger_parent,
            origin,
        })
    }

    pub fn named(
        tx: &Tx,
        key: &WorktreeKey,
        repo: &Repo,
        name: Branch,
        head: Option<Commit>,
        worktree: Option<&Worktree>,
    ) -> Result<Self> {
        let root = &repo.root;
        let lines = match name.is_commit() {
            true => Vec::new(),
            false => history::reflog(root, &format!("refs/heads/{name}"), REFLOG_ENTRIES),
        };
        let log = BranchLog { is_whole: lines.len() < REFLOG_ENTRIES, lines };
        let stored = tx.branch_state(&name)?;
        let mark = stored.as_ref().and_then(|state| state.reflog_mark.as_ref());
        // Every clone makes the default branch anew, and it is the same branch still.
        let is_made_again = mark.is_some_and(|mark| log.replaces(mark))
            && branches::default_branch(root).is_none_or(|default| default != name);
        let mut branch =
            Self { name, head, log, stored, is_made_again, ledger_parent: None, origin: None };
        let has_base = branch.state().is_some_and(|state| state.base.is_some());
        if !has_base || !branch.has_own_ledgers(tx)? {
            branch.find_parents(tx, key, root, worktree)?;
            branch.origin.take_if(|_| has_base);
        }
        Ok(branch)
    }

    /// None for a branch that the gate has not seen.
    pub fn state(&self) -> Option<&BranchState> {
        self.stored.as_ref().filter(|_| !self.is_made_again)
    }

    /// The newest entries of its reflog.
    pub fn reflog(&self) -> &[ReflogLine] {
        &self.log.lines
    }

    /// Whether the store has another, deleted branch under its name.
    pub fn is_made_again(&self) -> bool {
        self.is_made_again
    }

    fn has_own_ledgers(&self, tx: &Tx) -> Result<bool> {
        Ok(!self.is_made_again && tx.has_ledgers(&self.name)?)
    }

    fn find_parents(
        &mut self,
        tx: &Tx,
        key: &WorktreeKey,
        root: &Path,
        worktree: Option<&Worktree>,
    ) -> Result<()> {
        let (mut known, with_ledgers) = (tx.known_branches()?, tx.branches_with_ledgers()?);
        known.retain(|it| it.name != self.name || self.is_made_again);
        let (last, default) = (tx.worktree_state(key)?.branch, branches::default_branch(root));
        let default_name = default.clone().or_else(|| with_ledgers.first().cloned());
        let start = self.start(root, worktree, &known, last.as_ref())?;
        let (candidates, tips) =
            self.candidates(root, start.as_ref(), &known, default_name.as_ref());
        let mut former = self.log.lines.iter().filter_map(ReflogLine::renamed_from);
        let former_name = match &with_ledgers[..] {
            // Results that arrived before there was a git are not forgotten once it works.
            [only] if *only == Branch::outside_git() => Some(only.clone()),
            // Before the first commit no branch has a tip, and each goes on from the last.
            _ if self.head.is_none() => last.clone().filter(|last| *last != self.name),
            _ => former
                .find_map(|name| Some(known.iter().find(|it| &*it.name == name)?.name.clone())),
        };
        let lineage = Lineage {
            branch: self.name.clone(),
            former_name,
            default: default_name,
            last,
            candidates,
        };
        if !self.has_own_ledgers(tx)? {
            self.ledger_parent = lineage.parent(|branch| with_ledgers.contains(branch));
        }
        let has_base = |branch: &Branch| known.iter().any(|it| it.name == *branch && it.has_base);
        let orphaned_from = || {
            let (start, last) = (start.as_ref()?, lineage.last.clone().filter(has_base)?);
            is_begun_apart(root, start, &last)
                .then_some(Parent { branch: last, kinship: Kinship::SourceOfFiles })
        };
        let parent = lineage.nearest(has_base).or_else(orphaned_from).map(|parent| {
            let tip = tips.get(&parent.branch).cloned();
            (parent, tip)
        });
        self.origin = Some(Origin { start, parent, default });
        Ok(())
    }

    /// HEAD, unless the commit that the branch began on has since been rewritten into it.
    fn start(
        &self,
        root: &Path,
        worktree: Option<&Worktree>,
        known: &[KnownBranch],
        last: Option<&Branch>,
    ) -> Result<Option<Commit>> {
        let created_on = self.log.creation().map(|entry| entry.commit.clone());
        let last_seen = || {
            let last = known.iter().find(|it| Some(&it.name) == last)?;
            branches::tip(root, &last.name).or(last.head.clone())
        };
        let Some((head, earlier)) = self.head.clone().zip(created_on.clone().or_else(last_seen))
        else {
            return Ok(self.head.clone());
        };
        let only_in =
            |one, other| history::ancestry(root, slice::from_ref(one), slice::from_ref(other));
        let left_behind = only_in(&earlier, &head)?;
        if left_behind.0.is_empty() {
            return Ok(Some(head));
        }
        // Without a reflog, a named branch that edits the same files may be unrelated work.
        let may_compare_files = created_on.is_some() || self.name.is_commit();
        let fork = left_behind.ends(&earlier, |_| false).pop();
        let has_the_same_files = may_compare_files && {
            let theirs = revisions::changes(root, fork.as_ref(), Some(&earlier))?;
            let ours = revisions::changes(root, fork.as_ref(), Some(&head))?;
            let is_uncommitted =
                |path| worktree.is_some_and(|it| it.uncommitted().contains_key(path));
            !theirs.is_empty()
                && theirs.keys().all(|path| ours.contains_key(path) || is_uncommitted(path))
        };
        let new = &only_in(&head, &earlier)?;
        let is_same =
            Divergence { left_behind: &left_behind, new, has_the_same_files }.is_the_same_work();
        Ok(Some(if is_same { earlier } else { head }))
    }

    /// Git is asked about a few branches only, so that a new one costs the same among thousands.
    /// Returns each one's tip too, or for a deleted one the commit where it was last seen.
    fn candidates(
        &self,
        root: &Path,
        start: Option<&Commit>,
        known: &[KnownBranch],
        default: Option<&Branch>,
    ) -> (Vec<Candidate>, BTreeMap<Branch, Commit>) {
        let mut found = (Vec::new(), BTreeMap::new());
        for depth in SEARCH_DEPTHS {
            let Some(start) = start.filter(|_| !known.is_empty()) else { break };
            let distances: HashMap<_, _> =
                history::newest(root, start, depth).into_iter().zip(0..).collect();
            let seen_here = |it: &'_ KnownBranch| distances.get(it.head.as_ref()?).copied();
            let mut near: Vec<_> = known.iter().filter(|it| seen_here(it).is_some()).collect();
            near.sort_by_key(|it| seen_here(it));
            near.truncate(CANDIDATES);
            near.extend(known.iter().take(CANDIDATES));
            let names: HashSet<_> = near.iter().map(|it| &it.name).chain(default).collect();
            let live =
                branches::tips(root, names.iter().copied().filter(|name| **name != self.name));
            let last_seen = near.iter().filter_map(|it| Some((it.name.clone(), it.head.clone()?)));
            let tips: BTreeMap<_, _> = last_seen.chain(live.clone()).collect();
            let candidate = |(branch, tip): (&Branch, &Commit)| Candidate {
                branch: branch.clone(),
                distance: distances.get(tip).copied(),
                is_deleted: !live.contains_key(branch) && !branch.is_commit(),
            };
            found = (tips.iter().map(candidate).collect(), tips);
            if distances.len() < depth || found.0.iter().any(|it: &Candidate| it.distance.is_some())
            {
                break;
            }
        }
        found
    }

    /// Whether it is new, and starts from the ledgers of that branch.
    pub fn is_made_from(&self, other: &Branch) -> bool {
        self.ledger_parent.as_ref().is_some_and(|parent| {
            parent.branch == *other && parent.kinship != Kinship::AncestorOfDefault
        })
    }

    /// The branch under whose name its ledgers are stored for now.
    pub fn ledger_holder(&self) -> Option<&Branch> {
        let own = Some(&self.name).filter(|_| !self.is_made_again);
        self.ledger_parent.as_ref().map(|parent| &parent.branch).or(own)
    }

    /// The ledgers as entering would make them.
    pub fn view(&self, tx: &Tx) -> Result<BranchLedgers> {
        let ledgers = match &self.ledger_parent {
            _ if self.has_own_ledgers(tx)? => tx.ledgers(&self.name)?,
            Some(parent) => parent.pass_on(tx.ledgers(&parent.branch)?),
            None => Default::default(),
        };
        Ok(BranchLedgers { name: self.name.clone(), ledgers })
    }

    /// For writing: the ledgers that the branch starts from become its own.
    pub fn enter(&self, tx: &Tx) -> Result<BranchLedgers> {
        let (is_new, branch) = (!self.has_own_ledgers(tx)?, self.view(tx)?);
        let deleted = self.set_deleted_namesake_aside(tx)?;
        if is_new {
            branch.save_all(tx)?;
            let parent = self.ledger_parent.as_ref().map(|parent| &parent.branch);
            let parent = if parent == Some(&self.name) { deleted.as_ref() } else { parent };
            parent.iter().try_for_each(|parent| tx.note_parent(&self.name, parent))?;
        }
        if tx.branch_state(&self.name)?.is_none() {
            tx.save_branch_state(&self.name, &self.as_seen_now(BranchState::default()))?;
        }
        Ok(branch)
    }

    /// Returns the name that the deleted branch now has, if this call has given it one.
    pub fn set_deleted_namesake_aside(&self, tx: &Tx) -> Result<Option<Branch>> {
        Ok(self.has_stored_namesake(tx)?.then(|| tx.rename_deleted(&self.name)).transpose()?)
    }

    /// Whether the store still has the deleted branch under this one's name.
    fn has_stored_namesake(&self, tx: &Tx) -> Result<bool> {
        Ok(self.is_made_again && tx.branch_state(&self.name)? == self.stored)
    }

    /// The base that the store has for it at this moment.
    pub fn stored_base(&self, tx: &Tx) -> Result<Option<Base>> {
        Ok(if self.has_stored_namesake(tx)? { None } else { tx.base_of(&self.name)? })
    }

    pub fn as_seen_now(&self, state: BranchState) -> BranchState {
        let reflog_mark = self.log.lines.first().map(|line| line.entry.clone());
        BranchState { head: self.head.clone(), reflog_mark, ..state }
    }
}

/// Whether a history was begun here, apart from that of the `last` branch, as `git checkout --orphan`
/// begins one with that branch's files.
fn is_begun_apart(root: &Path, start: &Commit, last: &Branch) -> bool {
    let start = slice::from_ref(start);
    let is_unpublished = || {
        let (own, all) =
            (history::unpublished(root, start, &[]), history::ancestry(root, start, &[]));
        own.ok().zip(all.ok()).is_some_and(|(own, all)| own.len() == all.0.len())
    };
    branches::tip(root, last)
        .is_some_and(|tip| history::merge_bases(root, start, &[tip]).is_empty())
        && is_unpublished()
}
