//! What is remembered of report files, so that an old one cannot pass for new.

use bstr::BString;
use foldhash::HashSet;
use jiff::Timestamp;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, Time, json, time};
use crate::grade::freshness::Staleness;
use crate::model::ids::{ContentNo, RunNo};

pub struct ReportKey {
    pub path: String,
    pub digest: u128,
    pub modified: Timestamp,
}

pub struct FirstImport {
    pub at: Timestamp,
    pub content: Option<ContentNo>,
    pub staleness: Option<Staleness>,
    pub exit_code: Option<i32>,
    pub worktree_path: Option<String>,
}

impl Tx<'_> {
    /// Of a report with the same bytes and the same time, wherever it lay.
    pub fn first_import(&self, report: &ReportKey) -> Result<Option<FirstImport>> {
        let sql = "SELECT imported_at, content, staleness, exit_code, worktree_path FROM reports WHERE digest = ?1 AND modified = ?2";
        self.first(sql, params![report.digest.to_be_bytes(), Time(report.modified)], |row| {
            Ok(FirstImport {
                at: time(row, 0)?,
                content: row.get(1)?,
                staleness: json(row, 2)?,
                exit_code: row.get(3)?,
                worktree_path: row.get(4)?,
            })
        })
    }

    /// Of a report that is already known, only the exit code changes.
    pub fn remember_report(
        &self,
        run: RunNo,
        report: &ReportKey,
        import: &FirstImport,
    ) -> Result<()> {
        let (digest, staleness) =
            (report.digest.to_be_bytes(), import.staleness.as_ref().map(Json));
        self.execute(
            "INSERT INTO reports VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET exit_code = ?6",
            params![digest, Time(report.modified), Time(import.at), import.content, staleness, import.exit_code, import.worktree_path],
        )?;
        self.execute(
            "INSERT INTO run_reports VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET exit_code = coalesce(?4, exit_code)",
            params![run, report.path, digest, import.exit_code],
        )?;
        Ok(())
    }

    /// Whether this file, with these bytes, is already in the run.
    pub fn run_has_report(&self, run: RunNo, report: &ReportKey) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM run_reports WHERE run = ?1 AND path = ?2 AND digest = ?3)";
        self.value(sql, params![run, report.path, report.digest.to_be_bytes()])
    }

    pub fn run_lacks_exit_code(&self, run: RunNo) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT * FROM run_reports WHERE run = ?1 AND exit_code IS NULL)",
            [run],
        )
    }

    /// Where in a worktree reports have been imported from.
    pub fn report_paths(&self) -> Result<HashSet<BString>> {
        self.all("SELECT path FROM report_paths", [], |row| row.get(0).map(BString::new))
    }

    pub fn remember_report_path(&self, path: &[u8]) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO report_paths VALUES (?1)", [path])?;
        Ok(())
    }
}
