//! Brings older stores to the present format. A released migration never changes.

use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Changes, json};
use crate::grade::content::{FileChange, FileChanges};
use crate::model::case_set::CaseSet;

/// A store's `user_version` is the number of these that it has had.
pub const MIGRATIONS: [fn(&Tx) -> Result<()>; 3] = [
    |tx| Ok(tx.0.execute_batch(include_str!("1.sql"))?),
    |tx| Ok(tx.0.execute_batch(include_str!("2.sql"))?),
    to_format_3,
];

fn to_format_3(tx: &Tx) -> Result<()> {
    tx.0.execute_batch(include_str!("3.sql"))?;

    // Format 1 kept no list of the cases that fail on a content.
    let sql = "SELECT rowid, ever_failed, passed FROM content_results WHERE failed_at IS NULL AND ever_failed IS NOT NULL";
    let results: Vec<(i64, CaseSet, CaseSet)> = tx.all(sql, [], |row| row.try_into())?;
    for (row, ever_failed, passed) in results {
        let sql = "UPDATE content_results SET failed = ?2 WHERE rowid = ?1";
        tx.execute(sql, params![row, ever_failed - &passed])?;
    }

    let sql = "SELECT run, files FROM run_work WHERE is_uncommitted";
    for (run, files) in
        tx.all::<(i64, _), Vec<_>>(sql, [], |row| Ok((row.get(0)?, json(row, 1)?)))?
    {
        tx.execute(
            "INSERT INTO run_files VALUES (?1, ?2)",
            params![run, Changes(&changes(files))],
        )?;
    }

    // A case that has never passed is taken for one that its change added, which is missed the longest.
    let passed: Vec<CaseSet> =
        tx.all("SELECT passed FROM content_results", [], |row| row.get(0))?;
    let passed = CaseSet::union(&passed);
    let sql = "SELECT debts.rowid, is_fault, failed, cases, namesakes, files FROM debts LEFT JOIN run_work USING (run)";
    let debts: Vec<(i64, bool, [CaseSet; 3], Option<_>)> = tx.all(sql, [], |row| {
        Ok((row.get(0)?, row.get(1)?, [row.get(2)?, row.get(3)?, row.get(4)?], json(row, 5)?))
    })?;
    for (row, is_run_error, [failed, owed, namesakes], files) in debts {
        let changed = changes(files.unwrap_or_default());
        let kinds = match is_run_error {
            true => vec![("run_error", failed)],
            false => vec![("old_tests", &failed & &passed), ("added_tests", &failed - &passed)],
        };
        for (kind, failed) in kinds.into_iter().filter(|(_, failed)| !failed.is_empty()) {
            tx.execute(
                "INSERT INTO failures
                 SELECT NULL, run, since, debts.suite, ?2, worktree, debts.branch, git_sha,
                     EXISTS (SELECT * FROM run_files WHERE run = debts.run), ?3, 'in_progress', ?4, ?5, ?6
                 FROM debts JOIN runs ON no = run WHERE debts.rowid = ?1",
                params![row, kind, Changes(&changed), failed, &owed & &failed, namesakes],
            )?;
        }
    }
    Ok(tx.0.execute_batch("DROP TABLE debts; DROP TABLE run_work")?)
}

/// Format 2 kept each file's path with the version that it then had.
fn changes(files: Vec<(String, Option<u64>)>) -> FileChanges {
    let change = |(path, after): (String, _)| (path.into(), FileChange { before: None, after });
    files.into_iter().map(change).collect()
}
