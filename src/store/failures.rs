//! The failures that are remembered.

use foldhash::HashMap;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Changes, Time, changes, time};
use crate::grade::failures::failure::PastFailure;
use crate::model::ids::Branch;

impl Tx<'_> {
    /// Of every worktree, oldest first.
    pub fn past_failures(&self) -> Result<Vec<PastFailure>> {
        self.all("SELECT * FROM failures ORDER BY run, no", [], |row| {
            Ok(PastFailure {
                no: row.get("no")?,
                run: row.get("run")?,
                at: time(row, "at")?,
                suite: row.get("suite")?,
                kind: row.get("kind")?,
                worktree: row.get("worktree")?,
                branch: row.get("branch")?,
                commit: row.get("git_sha")?,
                was_uncommitted: row.get("was_uncommitted")?,
                changed: changes(row, "changed")?,
                stage: row.get("stage")?,
                failed: row.get("failed")?,
                owed: row.get("owed")?,
                namesakes: row.get("namesakes")?,
            })
        })
    }

    /// Those whose work was last seen on the branch.
    pub fn failures_on(&self, branch: &Branch) -> Result<Vec<PastFailure>> {
        Ok(self.past_failures()?.into_iter().filter(|failure| failure.branch == *branch).collect())
    }

    /// Puts the `new` failures in place of the `old`, which are as they were loaded.
    pub fn replace_failures(&self, old: &[PastFailure], new: &[PastFailure]) -> Result<()> {
        let mut left: HashMap<_, _> = old.iter().map(|failure| (failure.no, failure)).collect();
        let changed: Vec<_> = new.iter().filter(|it| left.remove(&it.no) != Some(it)).collect();
        for no in left.keys() {
            self.execute("DELETE FROM failures WHERE no = ?1", [no])?;
        }
        changed.into_iter().try_for_each(|it| {
            let values = params![
                it.no,
                it.run,
                Time(it.at),
                it.suite,
                it.kind,
                it.worktree,
                it.branch,
                it.commit,
                it.was_uncommitted,
                Changes(&it.changed),
                it.stage,
                it.failed,
                it.owed,
                it.namesakes
            ];
            let sql =
                "INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
            self.execute(sql, values).map(drop)
        })
    }
}
