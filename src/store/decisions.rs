//! What people and agents decided: what is in force, and the log, which is only ever added to.

use jiff::Timestamp;
use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Time, time};
use crate::grade::ledger::retirement::Retirement;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::ids::{Branch, FindingId, Label, Reason, ReleaseId, RunNo};

pub struct Decision {
    pub at: Timestamp,
    pub kind: DecisionKind,
    pub branch: Branch,
    /// What it was about, in words.
    pub subject: String,
    pub reason: Option<Reason>,
    pub cases: CaseSet,
}

pub struct Acceptance {
    pub finding: FindingId,
    /// The finding's kind and test, in words.
    pub subject: String,
    pub reason: Reason,
    /// The cases that it retired.
    pub cases: CaseSet,
}

impl Tx<'_> {
    pub fn accept(
        &self,
        Acceptance { finding, subject, reason, cases }: &Acceptance,
    ) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO acceptances VALUES (?1, ?2, ?3, ?4)",
            params![finding, subject, reason, cases],
        )?;
        Ok(())
    }

    pub fn acceptances(&self) -> Result<Vec<Acceptance>> {
        self.all("SELECT finding, subject, reason, cases FROM acceptances", [], |row| {
            Ok(Acceptance {
                finding: row.get(0)?,
                subject: row.get(1)?,
                reason: row.get(2)?,
                cases: row.get(3)?,
            })
        })
    }

    pub fn withdraw_acceptance(&self, finding: &FindingId) -> Result<()> {
        self.execute("DELETE FROM acceptances WHERE finding = ?1", [finding])?;
        Ok(())
    }

    /// Oldest first.
    pub fn retirements(&self) -> Result<Vec<Retirement>> {
        self.all(
            "SELECT at, branch, suite, cases, still_defined FROM retirements ORDER BY no",
            [],
            |row| {
                Ok(Retirement {
                    at: time(row, 0)?,
                    branch: row.get(1)?,
                    suite: row.get(2)?,
                    cases: row.get(3)?,
                    still_defined: row.get(4)?,
                })
            },
        )
    }

    pub fn add_retirement(
        &self,
        Retirement { at, branch, suite, cases, still_defined }: &Retirement,
    ) -> Result<()> {
        let sql = "INSERT INTO retirements (at, branch, suite, cases, still_defined) VALUES (?1, ?2, ?3, ?4, ?5)";
        self.execute(sql, params![Time(*at), branch, suite, cases, still_defined])?;
        Ok(())
    }

    pub fn replace_retirements(&self, retirements: &[Retirement]) -> Result<()> {
        self.execute("DELETE FROM retirements", [])?;
        retirements
            .iter()
            .filter(|retirement| !retirement.cases.is_empty())
            .try_for_each(|retirement| self.add_retirement(retirement))
    }

    pub fn record_decision(&self, decision: &Decision) -> Result<()> {
        let Decision { at, kind, branch, subject, reason, cases } = decision;
        self.execute(
            "INSERT INTO decisions (at, kind, branch, subject, reason, cases) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![Time(*at), kind, branch, subject, reason, cases],
        )?;
        Ok(())
    }

    /// Newest first.
    pub fn decisions_since(&self, since: Timestamp) -> Result<Vec<Decision>> {
        let sql = "SELECT at, kind, branch, subject, reason, cases FROM decisions WHERE at >= ?1 ORDER BY no DESC";
        self.all(sql, [Time(since)], |row| {
            Ok(Decision {
                at: time(row, 0)?,
                kind: row.get(1)?,
                branch: row.get(2)?,
                subject: row.get(3)?,
                reason: row.get(4)?,
                cases: row.get(5)?,
            })
        })
    }

    pub fn release_of(&self, version: &Label) -> Result<Option<ReleaseId>> {
        self.first("SELECT id FROM releases WHERE version = ?1", [version], |row| row.get(0))
    }

    pub fn insert_release(
        &self,
        run: RunNo,
        version: Option<&Label>,
        now: Timestamp,
    ) -> Result<ReleaseId> {
        let id = self.new_id("rel_")?;
        self.execute(
            "INSERT INTO releases VALUES (?1, ?2, ?3, ?4)",
            params![id, run, version, Time(now)],
        )?;
        Ok(id)
    }
}
