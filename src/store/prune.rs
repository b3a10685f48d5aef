//! Frees old runs.

use jiff::Timestamp;
use roaring::RoaringBitmap;
use rusqlite::params;

use super::values::{Time, read_bitmap};
use super::{Access, Result, Store, Tx, open};

const UNNEEDED_RUNS: &str = "
    SELECT no FROM (SELECT no, pinned, row_number() OVER (PARTITION BY branch, suite ORDER BY no DESC) AS age FROM runs)
    WHERE age > ?1 AND NOT pinned
        AND no NOT IN (SELECT max(no) FROM runs GROUP BY worktree)
        AND no NOT IN (SELECT reference_run FROM lines WHERE reference_run IS NOT NULL)
        AND no NOT IN (SELECT run FROM debts)";

impl Tx<'_> {
    pub fn count_runs(&self) -> Result<u32> {
        self.value("SELECT count(*) FROM runs", [])
    }

    /// Those beyond the newest `keep` of each line that no baseline, debt or release needs.
    pub fn count_unneeded_runs(&self, keep: u32) -> Result<u32> {
        self.value(&format!("SELECT count(*) FROM ({UNNEEDED_RUNS})"), [keep])
    }

    /// Deletes the unneeded runs, the conversations begun before `forget_before`, and the contents
    /// that only those referred to.
    pub fn prune(&self, keep: u32, forget_before: Timestamp) -> Result<()> {
        self.execute(&format!("DELETE FROM runs WHERE no IN ({UNNEEDED_RUNS})"), [keep])?;
        let forgotten = "SELECT id FROM conversations WHERE started_at < ?1";
        self.execute(
            &format!("DELETE FROM reminders WHERE conversation IN ({forgotten})"),
            [Time(forget_before)],
        )?;
        self.execute("DELETE FROM conversations WHERE started_at < ?1", [Time(forget_before)])?;
        self.0.execute_batch(
            "DELETE FROM contents WHERE no NOT IN (
                 SELECT content FROM runs WHERE content IS NOT NULL
                 UNION SELECT content FROM debts WHERE content IS NOT NULL
                 UNION SELECT content FROM conversations);
             DELETE FROM trials WHERE content <> 0 AND content NOT IN (SELECT no FROM contents)",
        )?;

        let mut unused: RoaringBitmap =
            self.all("SELECT no FROM chunks", [], |row| row.get::<_, u32>(0))?;
        self.all::<_, ()>("SELECT chunks FROM contents", [], |row| {
            unused -= read_bitmap(row.get_ref(0)?)?;
            Ok(())
        })?;
        for chunk in unused {
            self.execute("DELETE FROM chunks WHERE no = ?1", params![chunk])?;
        }
        Ok(())
    }
}

impl Store {
    /// Gives the room that deleted rows took back to the disk.
    pub fn compact(&self) -> Result<()> {
        Ok(open::connect(&self.path, Access::Update)?.execute_batch("VACUUM")?)
    }
}
