//! The failures that are remembered.

use foldhash::HashMap;
use rusqlite::{Params, params};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Changes, Json, Time, changes, time};
use crate::grade::failures::failure::PastFailure;
use crate::grade::failures::work::Work;
use crate::model::ids::Branch;

impl Tx<'_> {
    /// Of every worktree and branch, oldest first.
    pub fn past_failures(&self) -> Result<Vec<PastFailure>> {
        self.failures_where("TRUE", [])
    }

    /// Those whose work was last seen on the branch.
    pub fn failures_on(&self, branch: &Branch) -> Result<Vec<PastFailure>> {
        self.failures_where("branch = ?1", [branch])
    }

    /// All that the work can answer for or end.
    pub fn failures_near(&self, work: &Work) -> Result<Vec<PastFailure>> {
        self.failures_where(
            "branch IN (?1, ?2) OR no IN (SELECT value FROM json_each(?3))",
            params![work.branch, work.parent, Json(&work.failure_numbers)],
        )
    }

    fn failures_where(&self, filter: &str, params: impl Params) -> Result<Vec<PastFailure>> {
        let sql = format!("SELECT * FROM failures WHERE {filter} ORDER BY run, no");
        self.all(&sql, params, |row| {
            Ok(PastFailure {
                no: row.get(0)?,
                run: row.get(1)?,
                at: time(row, 2)?,
                suite: row.get(3)?,
                kind: row.get(4)?,
                worktree: row.get(5)?,
                branch: row.get(6)?,
                commit: row.get(7)?,
                was_uncommitted: row.get(8)?,
                changed: changes(row, 9)?,
                stage: row.get(10)?,
                failed: row.get(11)?,
                owed: row.get(12)?,
                namesakes: row.get(13)?,
            })
        })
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
