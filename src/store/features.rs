//! Features, their criteria, and the cases tied to those.

use rusqlite::{Params, params};

use super::values::{Time, optional_time};
use super::{Result, Tx};
use crate::grade::criteria::{Criterion, Waiver};
use crate::grade::set::{CaseNo, CaseSet};
use crate::name::{CasePattern, CriterionId, FeatureId, Label};

/// A criterion, and how its cases were tied to it.
pub struct Tied {
    pub criterion: Criterion,
    pub by_id: CaseSet,
    pub patterns: Vec<CasePattern>,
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

    pub fn criterion(&self, id: &CriterionId) -> Result<Option<Tied>> {
        Ok(self.criteria_where("id = ?1", [id])?.pop())
    }

    pub fn criteria_of(&self, feature: &FeatureId) -> Result<Vec<Tied>> {
        self.criteria_where("feature = ?1", [feature])
    }

    /// Every criterion, or none when none has a waiver, for then they waive nothing.
    pub fn criteria_bearing_on_waivers(&self) -> Result<Vec<Tied>> {
        self.criteria_where("EXISTS (SELECT * FROM criteria WHERE waiver_reason IS NOT NULL)", [])
    }

    fn criteria_where(&self, filter: &'static str, params: impl Params) -> Result<Vec<Tied>> {
        let sql = format!(
            "SELECT id, text, waiver_reason, waiver_expires_at FROM criteria WHERE {filter} ORDER BY no"
        );
        let criteria: Vec<_> = self.all(&sql, params, |row| {
            let expires_at = optional_time(row, 3)?;
            Ok(Criterion {
                id: row.get(0)?,
                text: row.get(1)?,
                cases: CaseSet::default(),
                waiver: row.get::<_, Option<_>>(2)?.map(|reason| Waiver { reason, expires_at }),
            })
        })?;
        criteria.into_iter().map(|criterion| self.with_ties(criterion)).collect()
    }

    fn with_ties(&self, mut criterion: Criterion) -> Result<Tied> {
        let sql = "SELECT case_no FROM ties WHERE criterion = ?1 AND case_no IS NOT NULL";
        let by_id: CaseSet = self.all(sql, [&criterion.id], |row| row.get(0))?;
        let sql = "SELECT pattern FROM ties WHERE criterion = ?1 AND pattern IS NOT NULL";
        let patterns: Vec<_> = self.all(sql, [&criterion.id], |row| row.get(0))?;
        criterion.cases = by_id.clone();
        for pattern in &patterns {
            criterion.cases |= &self.matching_cases(pattern)?;
        }
        Ok(Tied { criterion, by_id, patterns })
    }

    pub fn tie_case(&self, criterion: &CriterionId, case: CaseNo) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO ties VALUES (?1, ?2, NULL)", params![criterion, case])?;
        Ok(())
    }

    pub fn tie_pattern(&self, criterion: &CriterionId, pattern: &CasePattern) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO ties VALUES (?1, NULL, ?2)",
            params![criterion, pattern],
        )?;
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
