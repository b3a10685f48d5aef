//! A branch's lines, and the criteria and waivers as they stand on it.

use std::path::Path;

use jiff::Timestamp;

use super::Workspace;
use crate::error::Result;
use crate::git;
use crate::grade::criteria::{Criterion, Waivers};
use crate::grade::line::{self, Line};
use crate::grade::set::CaseSet;
use crate::name::{Branch, Suite};
use crate::store::{Lines, Run, Tied, Tx, WorktreeKey};

pub struct BranchLines {
    pub name: Branch,
    pub lines: Lines,
}

/// The branch that is checked out. When git cannot say, it is the one that the worktree last
/// recorded on: breaking git must not be a way to lose a baseline.
pub fn checked_out(ws: &Workspace, tx: &Tx) -> Result<Branch> {
    let current = ws.repo.as_ref().and_then(|repo| git::current_branch(&repo.root).ok());
    current.map_or_else(|| last_recorded(tx, &ws.worktree_key()), Ok)
}

pub fn last_recorded(tx: &Tx, worktree: &WorktreeKey) -> Result<Branch> {
    Ok(tx.latest_run_with_results(worktree)?.map_or_else(Branch::outside_git, |run| run.branch))
}

impl BranchLines {
    pub fn of_run(tx: &Tx, run: &Run) -> Result<Self> {
        Ok(Self { name: run.branch.clone(), lines: tx.lines(&run.branch)? })
    }

    /// For writing: a branch that has no lines yet gets its copy now.
    pub fn enter(tx: &Tx, name: Branch, root: &Path, worktree: &WorktreeKey) -> Result<Self> {
        Self::load(tx, name, root, worktree, |parent, name| Ok(tx.copy_lines(parent, name)?))
    }

    pub fn enter_current(ws: &Workspace, tx: &Tx) -> Result<Self> {
        Self::enter(tx, checked_out(ws, tx)?, ws.root(), &ws.worktree_key())
    }

    /// For reading: a branch that has no lines yet shows those that it would copy.
    pub fn view_current(ws: &Workspace, tx: &Tx) -> Result<Self> {
        Self::load(tx, checked_out(ws, tx)?, ws.root(), &ws.worktree_key(), |parent, _| {
            Ok(tx.lines(parent)?)
        })
    }

    fn load(
        tx: &Tx,
        name: Branch,
        root: &Path,
        worktree: &WorktreeKey,
        inherit: impl FnOnce(&Branch, &Branch) -> Result<Lines>,
    ) -> Result<Self> {
        let mut lines = tx.lines(&name)?;
        if lines.is_empty()
            && let known @ [_, ..] = &tx.branches()?[..]
        {
            let last = last_recorded(tx, worktree)?;
            // Results that arrived while git was failing are not forgotten once it works.
            let orphaned = || {
                known
                    .iter()
                    .all(|branch| *branch == Branch::outside_git())
                    .then(Branch::outside_git)
            };
            if let Some(parent) =
                orphaned().or_else(|| git::parent_branch(root, &name, known, Some(&last)))
            {
                lines = inherit(&parent, &name)?;
            }
        }
        Ok(Self { name, lines })
    }

    pub fn line(&mut self, suite: &Suite) -> &mut Line {
        self.lines.entry(suite.clone()).or_default()
    }

    pub fn save(&mut self, tx: &Tx, suite: &Suite) -> Result<()> {
        let name = self.name.clone();
        Ok(tx.save_line(&name, suite, self.line(suite))?)
    }

    /// One of each line's sets, joined.
    pub fn all(&self, set: impl Fn(&Line) -> CaseSet) -> CaseSet {
        self.lines.values().fold(CaseSet::default(), |all, line| all | &set(line))
    }

    pub fn renamed(&self, cases: &CaseSet) -> CaseSet {
        line::follow_renames(cases, self.lines.values())
    }

    pub fn criterion(&self, tied: Tied) -> Criterion {
        Criterion { cases: self.renamed(&tied.criterion.cases), ..tied.criterion }
    }

    pub fn waivers(&self, tx: &Tx, now: Timestamp) -> Result<Waivers> {
        let criteria =
            tx.criteria_bearing_on_waivers()?.into_iter().map(|tied| self.criterion(tied));
        Ok(Waivers::in_force(tx.case_waivers()?, &criteria.collect::<Vec<_>>(), now))
    }
}
