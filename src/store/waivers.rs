//! Waivers of cases. A case has at most one.

use rusqlite::params;

use super::values::{Time, optional_time};
use super::{Result, Tx};
use crate::grade::criteria::Waiver;
use crate::grade::set::CaseSet;

impl Tx<'_> {
    /// The expired ones too.
    pub fn case_waivers(&self) -> Result<Vec<(Waiver, CaseSet)>> {
        self.all("SELECT reason, expires_at, cases FROM waivers ORDER BY no", [], |row| {
            Ok((Waiver { reason: row.get(0)?, expires_at: optional_time(row, 1)? }, row.get(2)?))
        })
    }

    /// Replaces or removes whatever waiver the cases had.
    pub fn set_case_waiver(&self, cases: &CaseSet, waiver: Option<&Waiver>) -> Result<()> {
        let earlier: Vec<(i64, CaseSet)> =
            self.all("SELECT no, cases FROM waivers", [], |row| row.try_into())?;
        for (no, covered) in
            earlier.into_iter().filter(|(_, covered)| !(covered & cases).is_empty())
        {
            self.execute(
                "UPDATE waivers SET cases = ?2 WHERE no = ?1",
                params![no, covered - cases],
            )?;
        }
        self.execute("DELETE FROM waivers WHERE cases IS NULL", [])?;
        if let Some(Waiver { reason, expires_at }) = waiver {
            let sql = "INSERT INTO waivers (reason, expires_at, cases) VALUES (?1, ?2, ?3)";
            self.execute(sql, params![reason, expires_at.map(Time), cases])?;
        }
        Ok(())
    }
}
