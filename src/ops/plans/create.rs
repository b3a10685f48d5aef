//! `qa_plan`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::argument::Checked;
use super::draft::{self, Draft};
use super::lookup;
use crate::grade::plans::{Kind, Plan};
use crate::model::error::{ErrorCode, Result};
use crate::model::text::MAX_MESSAGE_BYTES;
use crate::model::word::{self, Word};
use crate::ops::workspace::Workspace;
use crate::store::Access;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreatePlan {
    #[schemars(required)]
    task: Option<Checked<String>>,
    /// What must be true at the end. A string is its own hint.
    #[schemars(required)]
    critical_points: Option<Checked<Vec<Checked<Draft>>>>,
    kind: Option<Checked<Word<Kind>>>,
}

#[derive(Serialize)]
pub struct Created {
    #[serde(flatten)]
    plan: Plan,
    /// Always null: plans do not expire.
    expires_at: (),
    persisted_to: String,
}

pub fn create_plan(ws: &Workspace, args: CreatePlan) -> Result<Created> {
    let task = args.task.and_then(|task| task.0.ok()).unwrap_or_default().trim().to_owned();
    if task.is_empty() {
        return Err(ErrorCode::NoTask.with("Give `task`, the goal in a sentence."));
    }
    if task.len() > MAX_MESSAGE_BYTES {
        return Err(ErrorCode::TooLarge.with("`task` is over 16 KB. Shorten it."));
    }
    let critical_points =
        draft::points(args.critical_points.and_then(|drafts| drafts.0.ok()).unwrap_or_default())?;
    let bad_kind = |_| {
        ErrorCode::BadKind
            .with(format!("`kind` is one of {}, or left out.", word::choices::<Kind>()))
    };
    let kind = args.kind.map(|kind| kind.0).transpose().map_err(bad_kind)?.map(|word| word.0);

    let plan = ws.transact(Access::Create, |tx| {
        let plan = Plan {
            plan_id: tx.new_plan_id()?,
            task,
            kind,
            critical_points,
            created_at: Timestamp::now(),
        };
        tx.insert_plan(&plan)?;
        Ok(plan)
    })?;
    lookup::remember(ws, plan.clone());
    Ok(Created {
        plan,
        expires_at: (),
        persisted_to: ws.store.path().to_string_lossy().into_owned(),
    })
}
