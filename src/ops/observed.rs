//! All that git and the sources say of a worktree, gathered before the store is locked.

use super::base::{BaseKind, FoundBase};
use super::change::{ObservedChange, Observer};
use super::checked_out::CheckedOut;
use super::context::RunContext;
use super::history::History;
use super::workspace::Workspace;
use crate::grade::base::stored::Base;
use crate::grade::content::FileList;
use crate::grade::definitions::Definitions;
use crate::grade::failures::failure::PastFailure;
use crate::grade::failures::work::Work;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{RunId, RunNo};
use crate::store::{Run, Tx};
use crate::worktree::{NoGit, Worktree};

/// A worktree, and the change in it.
pub struct Observed {
    pub context: RunContext,
    pub branch: CheckedOut,
    pub base: FoundBase,
    pub work: Work,
    /// The files of the work. None where git cannot say.
    pub changed_files: Option<FileList>,
    pub change: ObservedChange,
    /// Why git could list the files but not read the history.
    history_error: Option<String>,
}

/// What a look is to take in, beyond the usual.
#[derive(Default)]
pub struct Scope<'a> {
    /// In place of the branch's own.
    pub base: Option<&'a Base>,
    /// One that is judged by the ledgers of its own branch.
    pub run: Option<&'a Run>,
    /// More runs to compare the tests with.
    pub earlier_runs: &'a [RunNo],
}

impl Observed {
    pub fn here(ws: &Workspace, base: Option<&Base>) -> Result<Self> {
        let context = RunContext::here(ws)?;
        ws.read(|tx| Self::new(tx, context, Scope { base, ..Scope::default() }))
    }

    /// Of the run's worktree. Also returns the run's own id, since another may soon be the latest.
    pub fn of_run(ws: &Workspace, tx: &Tx, id: &RunId) -> Result<(Self, RunId)> {
        let run = ws.run(tx, id)?;
        let context = RunContext::of_run(ws, tx, &run)?;
        // Compared now, so that it need not be under the lock.
        run.content.iter().try_for_each(|&content| context.changes(tx, content).map(drop))?;
        Ok((Self::new(tx, context, Scope { run: Some(&run), ..Scope::default() })?, run.id))
    }

    pub fn new(tx: &Tx, context: RunContext, scope: Scope) -> Result<Self> {
        let branch = CheckedOut::observe(tx, &context)?;
        let unknown = || {
            (
                FoundBase::default(),
                Work::unknown(context.key.clone(), branch.name.clone()),
                ObservedChange::default(),
            )
        };
        let seen =
            context.worktree().map(|worktree| observe(tx, &context, worktree, &branch, &scope));
        let ((base, work, change), history_error) = match seen {
            Some(Ok(seen)) => (seen, None),
            Some(Err(error)) if error.code == ErrorCode::BadArgument => {
                (unknown(), Some(error.hint))
            }
            Some(Err(error)) => return Err(error),
            None => (unknown(), None),
        };
        let changed_files = (base.kind != BaseKind::Unknown).then(|| work.files.keys().collect());
        Ok(Self { context, branch, base, work, changed_files, change, history_error })
    }

    /// None unless git could say all that was asked of it.
    pub fn worktree(&self) -> Option<&Worktree> {
        self.context.worktree().filter(|_| self.history_error.is_none())
    }

    /// Why git fails inside a repository, as a clause.
    pub fn git_error(&self) -> Option<String> {
        match &self.context.observation {
            Err(NoGit::Fails(error)) => Some(error.to_string()),
            _ => self.history_error.clone(),
        }
    }

    /// Why there is no [worktree](Self::worktree), as a clause.
    pub fn why_no_worktree(&self) -> String {
        self.git_error().unwrap_or_else(|| NoGit::NoRepository.to_string())
    }

    /// None where the sources cannot be seen, for then no test can be shown to be gone.
    pub fn definitions(&self, tx: &Tx) -> Result<Definitions> {
        Ok(if self.worktree().is_some() { tx.definitions()? } else { Definitions::default() })
    }

    /// Whether this look has moved the base to a ready commit, and the store does not know yet.
    pub fn has_unsaved_move(&self, tx: &Tx) -> Result<bool> {
        Ok(self.base.has_moved && self.branch.stored_base(tx)?.as_ref() != Some(&self.base.base))
    }

    /// The stored failures that this work answers for.
    pub fn failures(&self, tx: &Tx) -> Result<Vec<PastFailure>> {
        Ok(self.work.own_failures(tx.failures_near(&self.work)?, self.has_unsaved_move(tx)?))
    }
}

fn observe(
    tx: &Tx,
    context: &RunContext,
    worktree: &Worktree,
    branch: &CheckedOut,
    scope: &Scope,
) -> Result<(FoundBase, Work, ObservedChange)> {
    let mut history = History::of_worktree(&worktree.repo, worktree.head());
    let base = match scope.base {
        Some(base) => FoundBase::named(&history, base.clone())?,
        None => FoundBase::find(
            tx,
            &mut history,
            branch,
            Some((worktree, &tx.worktree_state(&context.key)?)),
        )?,
    };
    let mut runs = scope.earlier_runs.to_vec();
    let of_run = scope.run.filter(|run| run.arrived_at.is_some()).map(|run| &run.branch);
    for holder in of_run.or(branch.ledger_holder()).iter() {
        runs.extend(tx.last_whole_runs(holder)?);
    }
    let (work, change) = Observer { tx, context, worktree, history: &history, base: &base }
        .observe(branch, &runs)?;
    Ok((base, work, change))
}
