//! What a run keeps of a case beyond its status: message, cause, duration and attempts.

use rusqlite::{Row, ToSql, params};

use super::error::Result;
use super::transaction::Tx;
use crate::classify::{Cause, Signature};
use crate::grade::results::FailedCase;
use crate::model::case::Location;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::RunNo;

/// A number for each of some cases, in four bytes a case.
#[derive(Default)]
pub struct Column {
    cases: CaseSet,
    bytes: Vec<u8>,
}

impl Column {
    pub fn get(&self, case: CaseNo) -> Option<u32> {
        let position = self.cases.contains(case).then(|| self.cases.0.rank(case.0) - 1)?;
        self.numbers().nth(position as usize)
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
    }

    /// Forgets the numbers of the `replaced` cases, and takes in the `new` ones.
    pub fn replace(&mut self, replaced: &CaseSet, new: impl Iterator<Item = (CaseNo, u32)>) {
        let kept =
            self.cases.iter().zip(self.numbers()).filter(|(case, _)| !replaced.contains(*case));
        let mut pairs: Vec<_> = kept.chain(new).collect();
        pairs.sort_unstable();
        self.cases = pairs.iter().map(|(case, _)| *case).collect();
        self.bytes = pairs.iter().flat_map(|(_, number)| number.to_le_bytes()).collect();
    }
}

#[derive(Default)]
pub struct Measures {
    pub millis: Column,
    /// Failed attempts before the present result.
    pub retries: Column,
}

impl Tx<'_> {
    /// From one to a few hundred, each with its whole message. They share the cost of a statement.
    pub fn insert_failures(&self, run: RunNo, failures: &[(FailedCase, &str)]) -> Result<()> {
        const COLUMNS: usize = 8;
        let rows = vec!["(?, ?, ?, ?, ?, ?, ?, ?)"; failures.len()].join(", ");
        let mut insert = self.0.prepare_cached(&format!("INSERT INTO details VALUES {rows}"))?;
        for (row, (FailedCase { case, cause, location }, message)) in failures.iter().enumerate() {
            let values: [&dyn ToSql; COLUMNS] = [
                &run,
                case,
                &cause.bucket,
                &cause.signature.0.cast_signed(),
                &cause.excerpt,
                &location.as_ref().map(|place| &place.file),
                &location.as_ref().and_then(|place| place.line),
                message,
            ];
            for (parameter, value) in (row * COLUMNS + 1..).zip(values) {
                insert.raw_bind_parameter(parameter, value)?;
            }
        }
        insert.raw_execute()?;
        Ok(())
    }

    pub fn insert_skip_reason(&self, run: RunNo, case: CaseNo, reason: &str) -> Result<()> {
        self.execute(
            "INSERT INTO details (run, case_no, message) VALUES (?1, ?2, ?3)",
            params![run, case, reason],
        )?;
        Ok(())
    }

    pub fn delete_details(&self, run: RunNo, cases: &CaseSet) -> Result<()> {
        for case in cases.iter() {
            self.execute(
                "DELETE FROM details WHERE run = ?1 AND case_no = ?2",
                params![run, case],
            )?;
        }
        Ok(())
    }

    /// In order of case number.
    pub fn failures(&self, run: RunNo) -> Result<Vec<FailedCase>> {
        let sql = "SELECT case_no, bucket, signature, excerpt, file, line FROM details
                   WHERE run = ?1 AND bucket IS NOT NULL ORDER BY case_no";
        self.all(sql, [run], failed_case)
    }

    pub fn failure(&self, run: RunNo, case: CaseNo) -> Result<Option<FailedCase>> {
        let sql = "SELECT case_no, bucket, signature, excerpt, file, line FROM details
                   WHERE run = ?1 AND case_no = ?2 AND bucket IS NOT NULL";
        self.first(sql, params![run, case], failed_case)
    }

    pub fn message(&self, run: RunNo, case: CaseNo) -> Result<Option<String>> {
        let sql = "SELECT message FROM details WHERE run = ?1 AND case_no = ?2 AND message <> ''";
        self.first(sql, params![run, case], |row| row.get(0))
    }

    pub fn measures(&self, run: RunNo) -> Result<Measures> {
        let sql = "SELECT timed, millis, retried, retries FROM measures WHERE run = ?1";
        let measures = self.first(sql, [run], |row| {
            Ok(Measures {
                millis: Column { cases: row.get(0)?, bytes: row.get(1)? },
                retries: Column { cases: row.get(2)?, bytes: row.get(3)? },
            })
        })?;
        Ok(measures.unwrap_or_default())
    }

    pub fn save_measures(&self, run: RunNo, Measures { millis, retries }: &Measures) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO measures VALUES (?1, ?2, ?3, ?4, ?5)",
            params![run, millis.cases, millis.bytes, retries.cases, retries.bytes],
        )?;
        Ok(())
    }
}

fn failed_case(row: &Row) -> rusqlite::Result<FailedCase> {
    let line = row.get(5)?;
    Ok(FailedCase {
        case: row.get(0)?,
        cause: Cause {
            bucket: row.get(1)?,
            signature: Signature(row.get::<_, i64>(2)?.cast_unsigned()),
            excerpt: row.get(3)?,
        },
        location: row.get::<_, Option<_>>(4)?.map(|file| Location { file, line }),
    })
}
