//! What is kept of the tests' sources: where each case is defined, and the text of uncommitted files.

use foldhash::HashSet;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Changes, Json, changes, json};
use crate::grade::content::FileChanges;
use crate::grade::definitions::{Definition, Definitions};
use crate::model::case_set::CaseNo;
use crate::model::ids::RunNo;
use crate::model::outline::FileOutline;

/// One version of a file, as one build of the program reads it.
pub struct OutlineKey {
    pub build: u64,
    pub path: String,
    pub version: u64,
}

impl Tx<'_> {
    pub fn definitions(&self) -> Result<Definitions> {
        let sql = "SELECT case_no, file, test FROM definitions";
        self.all(sql, [], |row| {
            Ok((row.get(0)?, Definition { file: row.get(1)?, test: row.get(2)? }))
        })
    }

    pub fn set_definition(&self, case: CaseNo, definition: Option<Definition>) -> Result<()> {
        match definition {
            Some(Definition { file, test }) => self.execute(
                "INSERT OR REPLACE INTO definitions VALUES (?1, ?2, ?3)",
                params![case, file, test],
            )?,
            None => self.execute("DELETE FROM definitions WHERE case_no = ?1", [case])?,
        };
        Ok(())
    }

    pub fn outline(&self, key: &OutlineKey) -> Result<Option<FileOutline>> {
        let sql = "SELECT tests FROM outlines WHERE build = ?1 AND path = ?2 AND version = ?3";
        self.first(
            sql,
            params![key.build.cast_signed(), key.path, key.version.cast_signed()],
            |row| json(row, 0),
        )
    }

    pub fn save_outline(&self, key: &OutlineKey, tests: &FileOutline) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO outlines VALUES (?1, ?2, ?3, ?4)";
        self.execute(
            sql,
            params![key.build.cast_signed(), key.path, key.version.cast_signed(), Json(tests)],
        )?;
        Ok(())
    }

    /// The files that were uncommitted at a run.
    pub fn run_files(&self, run: RunNo) -> Result<FileChanges> {
        let sql = "SELECT uncommitted FROM run_files WHERE run = ?1";
        Ok(self.first(sql, [run], |row| changes(row, 0))?.unwrap_or_default())
    }

    pub fn save_run_files(&self, run: RunNo, uncommitted: &FileChanges) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO run_files VALUES (?1, ?2)",
            params![run, Changes(uncommitted)],
        )?;
        Ok(())
    }

    pub fn has_source(&self, version: u64) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT * FROM sources WHERE version = ?1)",
            [version.cast_signed()],
        )
    }

    pub fn source(&self, version: u64) -> Result<Option<Vec<u8>>> {
        self.first("SELECT bytes FROM sources WHERE version = ?1", [version.cast_signed()], |row| {
            row.get(0)
        })
    }

    pub(super) fn prune_sources(&self) -> Result<()> {
        let mut unused: HashSet<i64> =
            self.all("SELECT version FROM sources", [], |row| row.get(0))?;
        let sql = "SELECT uncommitted FROM run_files UNION ALL SELECT uncommitted FROM worktrees
            UNION ALL SELECT ready_files FROM branches";
        self.all::<_, ()>(sql, [], |row| {
            for version in changes(row, 0)?.values().filter_map(|change| change.after) {
                unused.remove(&version.cast_signed());
            }
            Ok(())
        })?;
        unused.into_iter().try_for_each(|version| {
            self.execute("DELETE FROM sources WHERE version = ?1", [version]).map(drop)
        })
    }

    pub fn save_source(&self, version: u64, bytes: &[u8]) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO sources VALUES (?1, ?2)",
            params![version.cast_signed(), bytes],
        )?;
        Ok(())
    }
}
