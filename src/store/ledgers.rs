//! Each branch's ledgers, and each suite's history.

use bstr::BString;
use rusqlite::{Row, params};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, Time, json, time};
use crate::grade::ledger::rename::Rename;
use crate::grade::ledger::{Ledgers, SuiteLedger};
use crate::grade::readiness::SuiteHistory;
use crate::model::ids::{Branch, RunNo, Suite};

impl Tx<'_> {
    pub fn ledgers(&self, branch: &Branch) -> Result<Ledgers> {
        let mut ledgers: Ledgers =
            self.all("SELECT * FROM ledgers WHERE branch = ?1", [branch], |row| {
                let ledger = SuiteLedger {
                    last_whole_run: row.get("last_whole_run")?,
                    last_whole_cases: row.get("last_whole_cases")?,
                    frozen: row.get("frozen")?,
                    retired: row.get("retired")?,
                    seen: row.get("seen")?,
                    tests: row.get("tests")?,
                    reported: row.get("reported")?,
                    renames: Vec::new(),
                };
                Ok((row.get("suite")?, ledger))
            })?;
        for (suite, ledger) in &mut ledgers {
            let sql =
                "SELECT at, old, new FROM renames WHERE branch = ?1 AND suite = ?2 ORDER BY at";
            ledger.renames = self.all(sql, params![branch, suite], rename)?;
        }
        Ok(ledgers)
    }

    pub fn save_ledger(&self, branch: &Branch, suite: &Suite, ledger: &SuiteLedger) -> Result<()> {
        let SuiteLedger {
            frozen,
            retired,
            seen,
            tests,
            reported,
            last_whole_run,
            last_whole_cases,
            renames,
        } = ledger;
        self.execute(
            "INSERT INTO ledgers (branch, suite, last_whole_run, last_whole_cases, frozen, retired, seen, tests, reported)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
             ON CONFLICT DO UPDATE SET last_whole_run = ?3, last_whole_cases = ?4, frozen = ?5, retired = ?6,
                 seen = ?7, tests = ?8, reported = ?9",
            params![branch, suite, last_whole_run, last_whole_cases, frozen, retired, seen, tests, reported],
        )?;
        // Renames are only ever added, at the end.
        let sql = "SELECT count(*) FROM renames WHERE branch = ?1 AND suite = ?2";
        let stored: u32 = self.value(sql, params![branch, suite])?;
        for Rename { at, old, new } in renames.iter().skip(stored as usize) {
            let sql = "INSERT OR IGNORE INTO renames VALUES (?1, ?2, ?3, ?4, ?5)";
            self.execute(sql, params![branch, suite, Time(*at), old, new])?;
        }
        Ok(())
    }

    /// The renames that other branches have made in this suite, in order of time.
    pub fn renames_elsewhere(&self, branch: &Branch, suite: &Suite) -> Result<Vec<Rename>> {
        let sql = "SELECT min(at) AS first, old, new FROM renames WHERE branch <> ?1 AND suite = ?2
            GROUP BY old, new ORDER BY first";
        self.all(sql, params![branch, suite], rename)
    }

    pub fn last_whole_runs(&self, branch: &Branch) -> Result<Vec<RunNo>> {
        let sql =
            "SELECT last_whole_run FROM ledgers WHERE branch = ?1 AND last_whole_run IS NOT NULL";
        self.all(sql, [branch], |row| row.get(0))
    }

    pub fn suite_history(&self, suite: &Suite) -> Result<SuiteHistory> {
        let sql = "SELECT ran, knows_its_tests FROM suites WHERE name = ?1";
        let history =
            |row: &Row| Ok(SuiteHistory { ran: row.get(0)?, knows_its_tests: row.get(1)? });
        Ok(self.first(sql, [suite], history)?.unwrap_or_default())
    }

    pub fn save_suite_history(&self, suite: &Suite, history: &SuiteHistory) -> Result<()> {
        let sql = "INSERT INTO suites (name, ran, knows_its_tests) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET ran = ?2, knows_its_tests = ?3";
        self.execute(sql, params![suite, history.ran, history.knows_its_tests]).map(drop)
    }

    /// The files that were rewritten, and left as they were, during the suite's last run.
    pub fn rewritten_files(&self, suite: &Suite) -> Result<Vec<BString>> {
        let sql = "SELECT rewritten_files FROM suites WHERE name = ?1";
        let paths = self.first(sql, [suite], |row| json::<Vec<String>>(row, 0))?;
        Ok(paths.into_iter().flatten().map(BString::from).collect())
    }

    pub fn save_rewritten_files(&self, suite: &Suite, paths: &[BString]) -> Result<()> {
        let paths = Json(Vec::from_iter(paths.iter().map(ToString::to_string)));
        self.execute(
            "UPDATE suites SET rewritten_files = ?2 WHERE name = ?1",
            params![suite, paths],
        )
        .map(drop)
    }

    /// On any branch.
    pub fn suites_that_ran(&self) -> Result<Vec<Suite>> {
        self.all("SELECT name FROM suites", [], |row| row.get(0))
    }
}

fn rename(row: &Row) -> rusqlite::Result<Rename> {
    Ok(Rename { at: time(row, 0)?, old: row.get(1)?, new: row.get(2)? })
}
