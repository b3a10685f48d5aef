//! Frees old runs.

use jiff::Timestamp;
use roaring::RoaringBitmap;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Time, read_bitmap};
use crate::model::ids::Branch;

const UNNEEDED_RUNS: &str = "
    SELECT no FROM (SELECT *, row_number() OVER (PARTITION BY branch, suite ORDER BY no DESC) AS age FROM runs)
    WHERE (age > ?1 AND NOT pinned OR arrived_at IS NOT NULL AND branch NOT IN (SELECT branch FROM ledgers))
        AND no NOT IN (SELECT run FROM releases)
        AND no NOT IN (SELECT max(no) FROM runs GROUP BY worktree)
        AND no NOT IN (SELECT last_whole_run FROM ledgers WHERE last_whole_run IS NOT NULL)
        AND no NOT IN (SELECT run FROM failures)";

impl Tx<'_> {
    pub fn count_runs(&self) -> Result<u32> {
        self.value("SELECT count(*) FROM runs", [])
    }

    /// Drops the ledgers of a deleted branch, unless a worktree's latest run is of it, or it owes a
    /// failure since `recent`: its work may have been merged into a branch that has not run since.
    pub fn forget_branch(&self, branch: &Branch, recent: Timestamp) -> Result<()> {
        let sql = "SELECT EXISTS (SELECT * FROM failures WHERE branch = ?1 AND owed IS NOT NULL AND at >= ?2)
                   OR EXISTS (SELECT * FROM worktrees WHERE branch = ?1)
            OR EXISTS (SELECT * FROM runs WHERE branch = ?1 AND no IN (SELECT max(no) FROM runs GROUP BY worktree))";
        if !self.value(sql, params![branch, Time(recent)])? {
            for sql in [
                "DELETE FROM ledgers WHERE branch = ?1",
                "DELETE FROM failures WHERE branch = ?1",
                "DELETE FROM open_findings WHERE branch = ?1",
                "DELETE FROM branches WHERE name = ?1",
            ] {
                self.execute(sql, [branch])?;
            }
            // Its renames still hold elsewhere, and must not pass to a new branch of its name.
            self.execute(
                "UPDATE OR REPLACE renames SET branch = '(deleted)' WHERE branch = ?1",
                [branch],
            )?;
        }
        Ok(())
    }

    /// Deletes the runs beyond the newest `keep` of each ledger that no baseline, owed failure or
    /// release needs, and returns their number.
    pub fn prune_runs(&self, keep: u32) -> Result<u32> {
        Ok(self.execute(&format!("DELETE FROM runs WHERE no IN ({UNNEEDED_RUNS})"), [keep])? as u32)
    }

    /// Deletes the turns begun before `recent`, and all that no run refers to.
    pub fn prune_the_rest(&self, recent: Timestamp) -> Result<()> {
        self.execute(
            "DELETE FROM turns WHERE began_at < ?1 AND ended_at IS NOT NULL",
            [Time(recent)],
        )?;
        self.execute("DELETE FROM notices WHERE seen_at < ?1", [Time(recent)])?;
        self.0.execute_batch(
            "DELETE FROM reminders WHERE conversation NOT IN (SELECT conversation FROM turns);
             DELETE FROM blocks WHERE conversation NOT IN (SELECT conversation FROM turns);
             DELETE FROM contents WHERE no NOT IN (
                 SELECT content FROM runs WHERE content IS NOT NULL
                 UNION SELECT last_stop FROM worktrees WHERE last_stop IS NOT NULL
                 UNION SELECT content FROM turns);
             DELETE FROM content_results WHERE content <> 0 AND content NOT IN (SELECT no FROM contents);
             DELETE FROM proofs WHERE content NOT IN (SELECT no FROM contents);
             DELETE FROM base_trials WHERE rowid NOT IN (SELECT rowid FROM base_trials ORDER BY rowid DESC LIMIT 100);
             DELETE FROM reports WHERE digest NOT IN (SELECT digest FROM run_reports) OR content NOT IN (SELECT no FROM contents);
             DELETE FROM base_commits WHERE id NOT IN (SELECT base FROM branches WHERE base IS NOT NULL)
                 AND rowid NOT IN (SELECT rowid FROM base_commits ORDER BY rowid DESC LIMIT 2000);
             DELETE FROM outlines",
        )?;
        self.prune_sources()?;

        let mut unused: RoaringBitmap =
            self.all("SELECT no FROM chunks", [], |row| row.get::<_, u32>(0))?;
        self.all::<_, ()>("SELECT chunks FROM contents", [], |row| {
            unused -= read_bitmap(row.get_ref(0)?)?;
            Ok(())
        })?;
        unused.into_iter().try_for_each(|chunk| {
            self.execute("DELETE FROM chunks WHERE no = ?1", [chunk]).map(drop)
        })
    }

    /// Runs the work and takes it back.
    pub fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.execute_batch("SAVEPOINT rehearsal")?;
        let done = work()?;
        self.0.execute_batch("ROLLBACK TO rehearsal")?;
        Ok(done)
    }
}
