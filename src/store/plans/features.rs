//! Features, their criteria, and the cases tied to those.

use jiff::Timestamp;
use rusqlite::{Params, params};

use crate::grade::waivers::Waiver;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::{Branch, CasePattern, CriterionId, FeatureId, Label, SessionId};
use crate::store::error::Result;
use crate::store::transaction::Tx;
use crate::store::values::{Time, optional_time, time};

/// A criterion as it is stored. Its cases depend on the branch's renames.
#[derive(Clone)]
pub struct StoredCriterion {
    pub id: CriterionId,
    pub text: Label,
    pub waiver: Option<Waiver>,
    pub ties: Vec<Tie>,
}

#[derive(Clone)]
pub struct Tie {
    /// One case, or all the known ones that the pattern matches.
    pub cases: CaseSet,
    pub pattern: Option<CasePattern>,
    pub since: Timestamp,
}

impl Tx<'_> {
    pub fn insert_feature(&self, title: &Label) -> Result<FeatureId> {
        let id = self.new_id("feat_")?;
        self.execute("INSERT INTO features VALUES (?1, ?2)", params![id, title])?;
        Ok(id)
    }

    pub fn feature_title(&self, id: &FeatureId) -> Result<Option<Label>> {
        self.first("SELECT title FROM features WHERE id = ?1", [id], |row| row.get(0))
    }

    /// A criterion that the feature already has, word for word, is not added again.
    pub fn add_criterion(&self, feature: &FeatureId, text: &Label) -> Result<()> {
        let id: CriterionId = self.new_id("ac_")?;
        self.execute(
            "INSERT INTO criteria (id, feature, text) VALUES (?1, ?2, ?3) ON CONFLICT (feature, text) DO NOTHING",
            params![id, feature, text],
        )?;
        Ok(())
    }

    pub fn criterion(&self, id: &CriterionId) -> Result<Option<StoredCriterion>> {
        Ok(self.criteria_where("id = ?1", [id])?.pop())
    }

    pub fn criteria_of(&self, feature: &FeatureId) -> Result<Vec<StoredCriterion>> {
        self.criteria_where("feature = ?1", [feature])
    }

    pub fn criteria_of_session(&self, session: &SessionId) -> Result<Vec<StoredCriterion>> {
        self.criteria_where(
            "feature IN (SELECT feature FROM session_features WHERE session = ?1)",
            [session],
        )
    }

    pub fn all_criteria(&self) -> Result<Vec<StoredCriterion>> {
        self.criteria_where("TRUE", [])
    }

    /// Those of the features and sessions that the branch's runs were made for, or that were met on it.
    pub fn criteria_of_branch(&self, branch: &Branch) -> Result<Vec<StoredCriterion>> {
        self.criteria_where(
            "feature IN (SELECT feature FROM runs WHERE branch = ?1
                UNION SELECT feature FROM session_features WHERE session IN (
                    SELECT session FROM runs WHERE branch = ?1 UNION SELECT id FROM sessions WHERE met_on = ?1))",
            [branch],
        )
    }

    pub fn add_to_session(&self, session: &SessionId, feature: &FeatureId) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO session_features VALUES (?1, ?2)",
            params![session, feature],
        )?;
        Ok(())
    }

    /// Every criterion, or none when none has a waiver, for then they waive nothing.
    pub fn criteria_bearing_on_waivers(&self) -> Result<Vec<StoredCriterion>> {
        self.criteria_where("EXISTS (SELECT * FROM criteria WHERE waiver_reason IS NOT NULL)", [])
    }

    fn criteria_where(
        &self,
        filter: &'static str,
        params: impl Params,
    ) -> Result<Vec<StoredCriterion>> {
        let sql = format!(
            "SELECT id, text, waiver_reason, waiver_expires_at FROM criteria WHERE {filter} ORDER BY no"
        );
        let mut criteria: Vec<_> = self.all(&sql, params, |row| {
            let expires_at = optional_time(row, 3)?;
            let waiver = row.get::<_, Option<_>>(2)?.map(|reason| Waiver { reason, expires_at });
            Ok(StoredCriterion { id: row.get(0)?, text: row.get(1)?, waiver, ties: Vec::new() })
        })?;
        criteria
            .iter_mut()
            .try_for_each(|tied| self.ties(&tied.id).map(|ties| tied.ties = ties))?;
        let by_pattern: Vec<_> = criteria
            .iter_mut()
            .flat_map(|tied| &mut tied.ties)
            .filter(|tie| tie.pattern.is_some())
            .collect();
        let matches = self.matching_cases(
            &by_pattern.iter().filter_map(|tie| tie.pattern.as_deref()).collect::<Vec<_>>(),
        )?;
        by_pattern.into_iter().zip(matches).for_each(|(tie, cases)| tie.cases = cases);
        Ok(criteria)
    }

    fn ties(&self, criterion: &CriterionId) -> Result<Vec<Tie>> {
        let sql = "SELECT case_no, pattern, since FROM ties WHERE criterion = ?1 ORDER BY since";
        self.all(sql, [criterion], |row| {
            let cases = row.get::<_, Option<CaseNo>>(0)?.into_iter().collect();
            Ok(Tie { cases, pattern: row.get(1)?, since: time(row, 2)? })
        })
    }

    /// Those that are tied to any criterion by their own ids.
    pub fn tied_cases(&self) -> Result<CaseSet> {
        self.all("SELECT case_no FROM ties WHERE case_no IS NOT NULL", [], |row| row.get(0))
    }

    pub fn tie_case(&self, criterion: &CriterionId, case: CaseNo, now: Timestamp) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO ties VALUES (?1, ?2, NULL, ?3)";
        self.execute(sql, params![criterion, case, Time(now)])?;
        Ok(())
    }

    pub fn tie_pattern(
        &self,
        criterion: &CriterionId,
        pattern: &CasePattern,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO ties VALUES (?1, NULL, ?2, ?3)";
        self.execute(sql, params![criterion, pattern, Time(now)])?;
        Ok(())
    }

    pub fn set_criterion_waiver(
        &self,
        criterion: &CriterionId,
        waiver: Option<&Waiver>,
    ) -> Result<()> {
        let expires_at = waiver.and_then(|waiver| waiver.expires_at).map(Time);
        self.execute(
            "UPDATE criteria SET waiver_reason = ?2, waiver_expires_at = ?3 WHERE id = ?1",
            params![criterion, waiver.map(|waiver| &waiver.reason), expires_at],
        )?;
        Ok(())
    }
}
