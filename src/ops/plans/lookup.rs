//! Finds a plan: in this process's cache, in the store, or in a file.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Deserialize;

use super::argument::Checked;
use super::draft::{self, Draft};
use super::paths::{project_root, resolve};
use crate::grade::plans::{Kind, Plan};
use crate::model::error::Result;
use crate::model::ids::PlanId;
use crate::model::word::Word;
use crate::ops::workspace::{Workspace, variable};

const CACHED_PLANS: usize = 50;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanSource {
    Memory,
    Disk,
}

/// Each plan with its store's path, the most recently used first.
type Cache = VecDeque<(PathBuf, Arc<Plan>)>;

fn cache() -> MutexGuard<'static, Cache> {
    static CACHE: Mutex<Cache> = Mutex::new(VecDeque::new());
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn remember(ws: &Workspace, plan: impl Into<Arc<Plan>>) -> Arc<Plan> {
    let (plan, mut cache) = (plan.into(), cache());
    cache.push_front((ws.store.path().to_owned(), Arc::clone(&plan)));
    cache.truncate(CACHED_PLANS);
    plan
}

pub fn find(ws: &Workspace, id: &PlanId) -> Result<Option<(Arc<Plan>, PlanSource)>> {
    if let Some(plan) = take_cached(ws, id) {
        return Ok(Some((remember(ws, plan), PlanSource::Memory)));
    }
    let plan = ws.read(|tx| Ok(tx.plan(id)?))?.or_else(|| from_file(ws, id));
    Ok(plan.map(|plan| (remember(ws, plan), PlanSource::Disk)))
}

fn take_cached(ws: &Workspace, id: &PlanId) -> Option<Arc<Plan>> {
    let mut cache = cache();
    let position =
        cache.iter().position(|(store, plan)| store == ws.store.path() && plan.plan_id == *id)?;
    cache.remove(position).map(|(_, plan)| plan)
}

#[derive(Deserialize)]
struct Filed {
    task: String,
    kind: Option<Word<Kind>>,
    critical_points: Vec<Checked<Draft>>,
}

fn from_file(ws: &Workspace, id: &PlanId) -> Option<Plan> {
    // No separator, dot or colon, so that the id cannot leave the folder on any system.
    if !id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
        return None;
    }
    let usual = || project_root(ws).join("test-results").join("plans");
    let folder = variable("MK_QA_PLANS_DIR").map_or_else(usual, |folder| resolve(&ws.base, folder));
    let path = folder.join(format!("{id}.json"));
    let metadata =
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
    let filed: Filed =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&fs::read(path).ok()?).0).ok()?;
    Some(Plan {
        plan_id: id.clone(),
        task: filed.task,
        kind: filed.kind.map(|word| word.0),
        critical_points: draft::points(filed.critical_points).ok()?,
        created_at: Timestamp::try_from(metadata.modified().ok()?).ok()?,
    })
}
