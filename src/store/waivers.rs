//! Waivers of cases. An id has at most one.

use jiff::Timestamp;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Time, optional_time, time};
use crate::grade::waivers::Waiver;
use crate::model::case_set::CaseSet;

pub struct Waived {
    pub waiver: Waiver,
    pub cases: CaseSet,
    pub since: Timestamp,
}

impl Tx<'_> {
    /// The expired ones too.
    pub fn case_waivers(&self) -> Result<Vec<Waived>> {
        self.all("SELECT reason, expires_at, cases, since FROM waivers ORDER BY no", [], |row| {
            let waiver = Waiver { reason: row.get(0)?, expires_at: optional_time(row, 1)? };
            Ok(Waived { waiver, cases: row.get(2)?, since: time(row, 3)? })
        })
    }

    pub fn waive_cases(&self, cases: &CaseSet, waiver: &Waiver, now: Timestamp) -> Result<()> {
        self.execute(
            "INSERT INTO waivers (reason, expires_at, since, cases) VALUES (?1, ?2, ?3, ?4)",
            params![waiver.reason, waiver.expires_at.map(Time), Time(now), cases],
        )?;
        Ok(())
    }

    pub fn revoke_case_waivers(&self, cases: &CaseSet) -> Result<()> {
        let all: Vec<(i64, CaseSet)> =
            self.all("SELECT no, cases FROM waivers", [], |row| row.try_into())?;
        for (no, covered) in all.into_iter().filter(|(_, covered)| !(covered & cases).is_empty()) {
            self.execute(
                "UPDATE waivers SET cases = ?2 WHERE no = ?1",
                params![no, covered - cases],
            )?;
        }
        self.execute("DELETE FROM waivers WHERE cases IS NULL", [])?;
        Ok(())
    }
}
