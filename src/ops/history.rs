//! Asks git what has come into HEAD since an earlier commit, and from whom.

use std::cell::OnceCell;
use std::slice;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::compare::{Tree, compare};
use crate::config::Config;
use crate::grade::audit::Comparison;
use crate::grade::base::authorship::{self, Evidence, Stretch};
use crate::grade::base::contested::{self, TheirSide};
use crate::grade::base::earlier::{EarlierFiles, Incoming};
use crate::grade::base::history::{Ancestry, ReflogLine};
use crate::grade::base::stored::Base;
use crate::model::error::Result;
use crate::model::ids::Commit;
use crate::store::{OpenFinding, Tx};
use crate::worktree::git::{Repo, history, operations, revisions};

/// Enough of HEAD's reflog to show that a change's commits were all made here.
const RECENT_ENTRIES: usize = 200;
const ENTRIES_PER_COMMIT: usize = 4;

pub struct History<'a> {
    pub repo: &'a Repo,
    /// HEAD, and then what is being merged into it.
    pub heads: Vec<Commit>,
    /// The tip that is being rebased, and the newest of its commits that has been applied.
    rebase: Option<(Commit, Commit)>,
    /// The commits that are or were a base, the most recently used first. None if the caller has
    /// named a base, for then all since it is the change.
    bases: Option<IndexSet<Commit>>,
    open_findings: Vec<OpenFinding>,
    /// The commits that the branch's reflog, and the newest part of HEAD's, show were made here.
    made_on_branch: HashSet<Commit>,
    made_lately: OnceCell<HashSet<Commit>>,
    whole_reflog: OnceCell<Vec<ReflogLine>>,
    own_addresses: OnceCell<Vec<String>>,
}

/// The commits between an earlier one and HEAD.
#[derive(Default)]
pub struct Later {
    pub ancestry: Ancestry,
    /// Those that others made, and those that are part of another branch's base.
    pub not_ours: HashSet<Commit>,
}

impl Later {
    pub fn ours(&self) -> impl Iterator<Item = &Commit> {
        self.ancestry.0.keys().filter(|commit| !self.not_ours.contains(*commit))
    }
}

impl<'a> History<'a> {
    /// Of a commit, as though it were checked out.
    pub fn up_to(repo: &'a Repo, head: Option<Commit>) -> Self {
        let (rebase, bases, open_findings, made_on_branch) = Default::default();
        let (made_lately, whole_reflog, own_addresses) = Default::default();
        Self {
            repo,
            heads: Vec::from_iter(head),
            rebase,
            bases,
            open_findings,
            made_on_branch,
            made_lately,
            whole_reflog,
            own_addresses,
        }
    }

    pub fn of_worktree(repo: &'a Repo, head: Option<Commit>) -> Self {
        let mut history = Self::up_to(repo, head);
        history.heads.extend(operations::merging(repo));
        history.rebase = operations::rebase_progress(repo);
        history
    }

    /// From now on, others' commits and other branches' bases are no part of the change.
    pub fn heed_others(&mut self, tx: &Tx, branch_reflog: &[ReflogLine]) -> Result<()> {
        self.bases = Some(tx.base_commits()?);
        self.made_on_branch = authorship::made_here(branch_reflog);
        self.open_findings = tx.open_findings(None)?;
        Ok(())
    }

    /// The most recently used first.
    pub fn bases(&self) -> impl Iterator<Item = &Commit> {
        self.bases.iter().flatten()
    }

    pub fn is_base(&self, commit: &Commit) -> bool {
        self.bases.as_ref().is_some_and(|bases| bases.contains(commit))
    }

    pub fn head(&self) -> Option<&Commit> {
        self.heads.first()
    }

    pub fn later_than(&self, base: &Base) -> Result<Later> {
        let ancestry = history::ancestry(&self.repo.root, &self.heads, base.commit.as_slice())?;
        let mut not_ours = ancestry.beneath(|it| base.merged.contains(it) || self.is_base(it));
        let claimed = ancestry.beneath(|commit| base.own_tip.as_ref() == Some(commit));
        let mut in_doubt: HashSet<_> = ancestry.0.keys().collect();
        in_doubt.retain(|commit| !not_ours.contains(*commit) && !claimed.contains(*commit));
        if self.bases.is_some() && !self.were_made_here(&in_doubt) {
            let others = self.others_commits(&ancestry, base)?;
            not_ours.extend(others.into_iter().filter(|commit| in_doubt.remove(commit)));
        }
        in_doubt.retain(|&commit| ancestry.0[commit].has_two_addresses());
        if self.bases.is_some() && !in_doubt.is_empty() {
            not_ours.extend(self.copies_of_others(&ancestry, &in_doubt)?);
        }
        Ok(Later { ancestry, not_ours })
    }

    /// As they mostly were, which spares reading the reflog of every branch.
    fn were_made_here(&self, commits: &HashSet<&Commit>) -> bool {
        let read = || {
            let most = RECENT_ENTRIES + ENTRIES_PER_COMMIT * commits.len();
            authorship::made_here(&history::reflog(&self.repo.root, "HEAD", most))
        };
        commits.iter().all(|&commit| {
            self.made_on_branch.contains(commit)
                || self.made_lately.get_or_init(read).contains(commit)
        })
    }

    fn others_commits(&self, ancestry: &Ancestry, base: &Base) -> Result<HashSet<Commit>> {
        let mut known = self.fetched_tips(ancestry);
        known.extend(base.commit.clone());
        let local = history::unpublished(&self.repo.root, &self.heads, &known)?;
        let fetched =
            ancestry.0.keys().filter(|commit| !local.contains(*commit)).cloned().collect();
        Ok(self.evidence(&fetched).others_commits(ancestry))
    }

    /// Those of the `commits` that a rebase or a cherry-pick has made of someone else's, unchanged.
    fn copies_of_others(
        &self,
        ancestry: &Ancestry,
        commits: &HashSet<&Commit>,
    ) -> Result<Vec<Commit>> {
        let (root, made_here) = (&self.repo.root, authorship::made_here(self.whole_reflog()));
        let commits: Vec<_> =
            commits.iter().copied().filter(|it| made_here.contains(*it)).collect();
        let unmerged = history::fetched_apart(root, &self.fetched_tips(ancestry), &self.heads)?;
        let copies = commits.iter().map(|&commit| &ancestry.0[commit]);
        let originals =
            self.evidence(&unmerged.0.keys().cloned().collect()).originals(&unmerged, copies);
        if originals.is_empty() {
            return Ok(Vec::new());
        }
        let theirs: HashSet<_> = history::patch_ids(root, &originals).into_values().collect();
        let ours = history::patch_ids(root, commits).into_iter();
        Ok(ours.filter(|(_, id)| theirs.contains(id)).map(|(commit, _)| commit).collect())
    }

    /// Beside the remotes' branches.
    fn fetched_tips(&self, ancestry: &Ancestry) -> Vec<Commit> {
        let mut tips = authorship::fetched_tips(self.whole_reflog(), ancestry);
        tips.extend(operations::last_fetched(self.repo));
        tips
    }

    fn whole_reflog(&self) -> &[ReflogLine] {
        self.whole_reflog
            .get_or_init(|| history::reflog(&self.repo.root, "--all", history::MAX_COMMITS))
    }

    fn evidence<'e>(&'e self, fetched: &'e HashSet<Commit>) -> Evidence<'e> {
        Evidence {
            fetched,
            own_addresses: self.own_addresses.get_or_init(|| history::own_addresses(self.repo)),
            reflog: self.whole_reflog(),
            logs_every_commit: !operations::uses_jujutsu(self.repo),
        }
    }

    /// The files of a commit.
    pub fn files_of(&self, commit: Option<&Commit>) -> Result<EarlierFiles> {
        Ok(EarlierFiles::of_commit(
            commit,
            &revisions::changes(&self.repo.root, commit, self.head())?,
        ))
    }

    /// Adds what others have made since the `base` of these files. False if there is nothing.
    pub fn add_others(&self, files: &mut EarlierFiles, base: &Base, later: &Later) -> Result<bool> {
        let mut stretches = authorship::stretches(&later.ancestry, &self.heads, &later.not_ours);
        // A shallow fetch brings a commit without the history that would lead to the base.
        let is_cut_off = later
            .ancestry
            .0
            .values()
            .flat_map(|it| &it.parents)
            .all(|it| later.ancestry.contains(it));
        for stretch in stretches.iter_mut().filter(|it| is_cut_off && it.beneath.is_empty()) {
            stretch.beneath.extend(base.commit.clone());
        }
        // The commits that a rebase has yet to apply are not lost.
        stretches.extend(self.rebase.clone().map(|(tip, applied)| Stretch {
            tip: applied,
            beneath: vec![tip],
            is_on_own_work: false,
        }));
        let has_open_finding =
            |path: &bstr::BStr| self.open_findings.iter().any(|it| it.file == path);
        for stretch in &stretches {
            files.add(self.incoming(stretch)?, has_open_finding);
        }
        Ok(!stretches.is_empty())
    }

    fn incoming(&self, Stretch { tip, beneath, is_on_own_work }: &Stretch) -> Result<Incoming> {
        let changes = |from, to| revisions::changes(&self.repo.root, from, to);
        let beneath = history::newest_of(&self.repo.root, beneath.clone());
        let mut theirs = changes(beneath.first(), Some(tip))?;
        // What one of the commits beneath already had is not their doing.
        for other in beneath.iter().skip(1) {
            let also = changes(Some(other), Some(tip))?;
            theirs.retain(|path, _| also.contains_key(path));
        }
        Ok(Incoming {
            from: beneath.first().cloned(),
            to: tip.clone(),
            is_on_own_work: *is_on_own_work,
            changes: theirs,
            later_changes: changes(Some(tip), self.head())?,
        })
    }

    /// What has been done to the tests since those files, other than by others.
    pub fn own_edits(
        &self,
        config: &Config,
        earlier: &EarlierFiles,
        tree_of: impl Fn(&EarlierFiles) -> Result<Tree>,
        now: &Tree,
    ) -> Result<Comparison> {
        let compare = |before: &Tree, after: &Tree| compare(&self.repo.root, config, before, after);
        let mut sides = Vec::new();
        for contested in &earlier.contested {
            let [before, after] = earlier.around(contested);
            let (before, after) = (tree_of(&before)?, tree_of(&after)?);
            let (their_change, since) = (compare(&before, &after)?, compare(&after, now)?);
            sides.push(TheirSide { their_change, since, is_on_own_work: contested.is_on_own_work });
        }
        let has_blocked = |id: &_| self.open_findings.iter().any(|open| open.id == *id);
        Ok(contested::without_others(compare(&tree_of(earlier)?, now)?, &sides, has_blocked))
    }

    /// Where HEAD's history meets a commit's.
    pub fn shared_with(&self, commit: &Commit) -> Option<Base> {
        Base::among(history::merge_bases(&self.repo.root, &self.heads, slice::from_ref(commit)))
    }
}
