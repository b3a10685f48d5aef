//! The branches that have ledgers.

use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use crate::model::ids::Branch;

impl Tx<'_> {
    /// Oldest first.
    pub fn branches_with_ledgers(&self) -> Result<Vec<Branch>> {
        self.all("SELECT branch FROM ledgers GROUP BY branch ORDER BY min(rowid)", [], |row| {
            row.get(0)
        })
    }

    pub fn has_ledgers(&self, branch: &Branch) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT * FROM ledgers WHERE branch = ?1)", [branch])
    }

    /// Frees the name of a deleted branch, and returns the one that all its rows now have.
    pub fn rename_deleted(&self, branch: &Branch) -> Result<Branch> {
        let name: Branch =
            self.value("SELECT ?1 || ' (deleted, ' || lower(hex(randomblob(3))) || ')'", [branch])?;
        let tables =
            ["ledgers", "failures", "open_findings", "renames", "runs", "retirements", "worktrees"];
        let columns = tables.map(|table| (table, "branch"));
        for (table, column) in
            columns.into_iter().chain([("ledgers", "parent"), ("branches", "name")])
        {
            self.execute(
                &format!("UPDATE {table} SET {column} = ?2 WHERE {column} = ?1"),
                [branch, &name],
            )?;
        }
        Ok(name)
    }

    /// Lets the history of a new branch go on into its parent's.
    pub fn note_parent(&self, branch: &Branch, parent: &Branch) -> Result<()> {
        self.execute(
            "UPDATE ledgers SET parent = ?2, forked_after = (SELECT coalesce(max(no), 0) FROM runs) WHERE branch = ?1",
            params![branch, parent],
        )?;
        Ok(())
    }
}
