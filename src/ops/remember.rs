//! Saves what a judgement means for the next one: where the base is, and what is open.

use bstr::BString;
use foldhash::HashSet;
use jiff::Timestamp;

use super::base::BaseKind;
use super::graded::Judgement;
use super::observed::Observed;
use super::sources;
use super::workspace::Workspace;
use crate::grade::base::moving::BetweenTurns;
use crate::grade::base::stored::{Base, BranchState, WorktreeState};
use crate::grade::content::FileChange;
use crate::grade::failures::failure::PastFailure;
use crate::grade::stop;
use crate::model::error::Result;
use crate::store::{OpenFinding, Tx};
use crate::worktree::Worktree;

/// All that a judgement can change.
#[derive(Clone, PartialEq)]
struct Memory {
    branch: Option<BranchState>,
    worktree: WorktreeState,
    failures: Vec<PastFailure>,
    open_findings: Vec<OpenFinding>,
}

/// Which of the worktree's files become the base's.
pub enum Taken<'a> {
    All,
    /// The commit, and of the uncommitted files those that the person has edited.
    Edited(&'a HashSet<BString>),
}

impl Observed {
    /// `is_agents` if an agent is known to have done the work, whether or not its turn was noted.
    pub fn remember(&self, tx: &Tx, judgement: &Judgement, is_agents: bool) -> Result<()> {
        let standing = &judgement.standing;
        let notices =
            self.context.worktree().map(|it| judgement.notices(it, stop::outlasts_its_run));
        let notices = notices.unwrap_or_default();
        tx.keep_notices(&notices, &self.context.key, Timestamp::now())?;
        let Some(worktree) = self.with_own_base(tx)? else { return Ok(()) };
        tx.forget_told_findings(&self.context.key, &notices)?;
        self.branch.set_deleted_namesake_aside(tx)?;
        self.change.new_outlines.save(tx)?;
        if let Some(session) = judgement.open_session.as_ref().filter(|_| standing.readiness.ready)
        {
            tx.close_criteria(session, Some(&self.branch.name))?;
        }
        let before = self.load(tx)?;
        let after = self.after_judgement(tx, worktree, &before, judgement, is_agents)?;
        self.save(tx, worktree, &before, &after)
    }

    /// For a caller that only reads. A verdict is given even where the store cannot be written.
    pub fn remember_if_possible(&self, ws: &Workspace, judgement: &Judgement) {
        let is_news = |tx: &Tx| {
            let Some(worktree) = self.with_own_base(tx)? else { return Ok(false) };
            let before = self.load(tx)?;
            Ok(self.after_judgement(tx, worktree, &before, judgement, false)? != before)
        };
        let save = |is_news| {
            if is_news { ws.update(|tx| self.remember(tx, judgement, false)) } else { Ok(()) }
        };
        if let Err(error) = ws.read(is_news).and_then(save) {
            tracing::debug!("the judgement was not remembered: {error}");
        }
    }

    /// Must come before new failures are added, which are not the ready commit's.
    pub fn remember_move(&self, tx: &Tx) -> Result<()> {
        match self.with_own_base(tx)?.filter(|_| self.base.has_moved) {
            Some(worktree) => {
                let before = self.load(tx)?;
                self.save(tx, worktree, &before, &self.as_found(tx, &before)?)
            }
            None => Ok(()),
        }
    }

    /// Makes the person's files the base.
    pub fn take_in(&self, tx: &Tx, taken: Taken) -> Result<()> {
        let Some(worktree) = self.worktree() else { return Ok(()) };
        self.branch.set_deleted_namesake_aside(tx)?;
        let before = self.load(tx)?;
        let mut after = self.as_found(tx, &before)?;
        let between = BetweenTurns {
            uncommitted: worktree.uncommitted(),
            of_the_base: &self.base.uncommitted,
            edited: if let Taken::Edited(files) = taken { Some(files) } else { None },
            committed: &self.base.committed(worktree),
        };
        // An agent's commit may be ready only with the files that it left out, which can go astray.
        let [committed, left_out] =
            [between.committed, between.uncommitted].map(|it| between.agents(it));
        let (base, uncommitted) =
            if self.base.part_left_by(worktree, &committed, &left_out).is_some() {
                after.worktree.taken_in_at = Some(self.context.at);
                (Base::at(worktree.head()), between.uncommitted_part())
            } else {
                let part = between.part_beside_head();
                let is_on_disk = |(path, change): &(&BString, &FileChange)| {
                    worktree.content().version_of(path) == change.after
                };
                sources::keep_files(tx, worktree, part.iter().filter(is_on_disk).collect())?;
                (self.base.base.clone(), part)
            };
        let mut state = after.branch.take().unwrap_or_default();
        if (&base.commit, &uncommitted) != (&self.base.base.commit, &*self.base.uncommitted) {
            self.work.end(&mut after.failures);
            state.ready = None;
        }
        after.branch = Some(BranchState { base: Some(base), has_open_work: false, ..state });
        after.worktree.uncommitted = uncommitted.into();
        after.open_findings.clear();
        self.save(tx, worktree, &before, &after)
    }

    /// None if the base is not the branch's own, or another process has moved it since the look.
    fn with_own_base(&self, tx: &Tx) -> Result<Option<&Worktree>> {
        let (stored, loaded) =
            (self.branch.stored_base(tx)?, self.branch.state().and_then(|it| it.base.as_ref()));
        let is_own = self.base.kind == BaseKind::Own
            && [loaded, Some(&self.base.base)].contains(&stored.as_ref());
        Ok(self.worktree().filter(|_| is_own))
    }

    fn load(&self, tx: &Tx) -> Result<Memory> {
        Ok(Memory {
            branch: tx.branch_state(&self.branch.name)?,
            worktree: tx.worktree_state(&self.context.key)?,
            failures: tx.failures_near(&self.work)?,
            open_findings: tx.open_findings(Some(&self.branch.name))?,
        })
    }

    /// With the base that this look has found.
    fn as_found(&self, tx: &Tx, before: &Memory) -> Result<Memory> {
        let (found, mut after) = (&self.base, before.clone());
        let state = BranchState { base: Some(found.base.clone()), ..found.state.clone() };
        after.branch = Some(self.branch.as_seen_now(state));
        after.worktree.branch = Some(self.branch.name.clone());
        if self.has_unsaved_move(tx)? {
            self.work.end(&mut after.failures);
            after.worktree.uncommitted = found.with_other_branches((*found.uncommitted).clone());
        }
        Ok(after)
    }

    fn after_judgement(
        &self,
        tx: &Tx,
        worktree: &Worktree,
        before: &Memory,
        judgement: &Judgement,
        is_agents: bool,
    ) -> Result<Memory> {
        let mut after = self.as_found(tx, before)?;
        let mut state = after.branch.take().unwrap_or_default();
        self.work.follow(&mut after.failures);
        let blocking = judgement.blocking_findings().iter();
        after.open_findings =
            blocking.map(|it| OpenFinding { id: it.id.clone(), file: it.file.clone() }).collect();
        after.open_findings.sort_unstable();
        if judgement.is_of_these_files && judgement.standing.leaves_nothing_open {
            (state.ready, state.has_open_work) = (Some(worktree.checkout()), false);
            self.work.strike_off(&mut after.failures, &judgement.standing.passed);
            if let Some(uncommitted) = self.base.part_left_by_head(worktree) {
                state.base = Some(Base::at(worktree.head()));
                after.worktree.uncommitted = self.base.with_other_branches(uncommitted);
                self.work.end(&mut after.failures);
            }
        } else if judgement.is_of_these_files {
            // Files that are merely untested say nothing against those that were ready before them.
            state.ready.take_if(|_| judgement.is_tested);
            state.has_open_work |= is_agents || !tx.unfinished_turns(&self.context.key)?.is_empty();
        }
        Ok(Memory { branch: Some(state), ..after })
    }

    fn save(&self, tx: &Tx, worktree: &Worktree, before: &Memory, after: &Memory) -> Result<()> {
        let name = &self.branch.name;
        if let Some(state) = after.branch.as_ref().filter(|_| before != after) {
            tx.save_branch_state(name, state)?;
            tx.save_worktree_state(&self.context.key, &after.worktree)?;
            tx.replace_failures(&before.failures, &after.failures)?;
            tx.save_open_findings(name, &after.open_findings)?;
            if state.ready.is_some() || before.worktree.uncommitted != after.worktree.uncommitted {
                sources::keep(tx, worktree)?;
            }
            if before.branch.as_ref().is_some_and(|it| it.base.is_some() && it.base != state.base) {
                tx.release_criteria_met_on(name)?;
            }
        }
        Ok(())
    }
}
