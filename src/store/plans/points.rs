//! Plans, with their critical points.

use rusqlite::params;

use crate::grade::plans::Plan;
use crate::model::ids::PlanId;
use crate::store::error::Result;
use crate::store::transaction::Tx;
use crate::store::values::{Json, Time, json, time};

impl Tx<'_> {
    pub fn new_plan_id(&self) -> Result<PlanId> {
        self.new_id("")
    }

    pub fn insert_plan(&self, plan: &Plan) -> Result<()> {
        self.execute(
            "INSERT INTO plans VALUES (?1, ?2, ?3, ?4, ?5)",
            params![
                plan.plan_id,
                plan.task,
                plan.kind,
                Json(&plan.critical_points),
                Time(plan.created_at)
            ],
        )?;
        Ok(())
    }

    pub fn plan(&self, id: &PlanId) -> Result<Option<Plan>> {
        self.first("SELECT task, kind, points, created_at FROM plans WHERE id = ?1", [id], |row| {
            Ok(Plan {
                plan_id: id.clone(),
                task: row.get(0)?,
                kind: row.get(1)?,
                critical_points: json(row, 2)?,
                created_at: time(row, 3)?,
            })
        })
    }
}
