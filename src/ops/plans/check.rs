//! `verify_plan`.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::argument::Checked;
use super::evidence::{self, Given};
use super::lookup::{self, PlanSource};
use super::paths::{project_root, resolve};
use super::present;
use crate::grade::plans::{Checker, Checklist, Kind, Warning, WarningCode};
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{BadName, PlanId, RunId};
use crate::model::text::quote;
use crate::ops::workspace::{Workspace, variable};
use crate::reply;

/// The longest path that any system opens.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifyPlan {
    #[schemars(required)]
    plan_id: Option<Checked<String>>,
    /// Log lines, test rows or other results, unedited.
    evidence: Option<Checked<Vec<Given>>>,
    /// Adds the rows of the test report at report_path.
    auto_discover: Option<bool>,
    /// A report in any format; report.json by default.
    report_path: Option<String>,
    /// Adds a stored run's results: its id, or "latest".
    test_run_id: Option<RunId>,
    /// A point needs a test that passed, with the hint in its id. Otherwise a mention is enough.
    strict: Option<bool>,
}

#[derive(Serialize)]
pub struct Verified {
    plan_id: PlanId,
    task: String,
    kind: Option<Kind>,
    #[serde(flatten)]
    checklist: Checklist,
    evidence_sources: Sources,
    plan_source: PlanSource,
    verified_at: Timestamp,
}

#[derive(Default, Serialize)]
struct Sources {
    explicit_count: usize,
    autodiscovered: bool,
    autodiscovered_count: u64,
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_run_count: Option<u64>,
}

pub fn verify_plan(ws: &Workspace, args: VerifyPlan) -> Result<Verified> {
    let id = PlanId::try_from(args.plan_id.and_then(|id| id.0.ok()).unwrap_or_default()).map_err(
        |bad| match bad {
            BadName::Blank => ErrorCode::NoPlanId.with("Give the `plan_id` that qa_plan returned."),
            BadName::TooLong => ErrorCode::TooLarge.with(format!("`plan_id`: {bad}.")),
        },
    )?;
    let (plan, plan_source) = lookup::find(ws, &id)?.ok_or_else(|| {
        ErrorCode::PlanNotFound
            .with(format!("There is no plan {}. Make one with qa_plan.", quote(&id)))
    })?;
    let discovers = args.auto_discover == Some(true);
    if args.evidence.is_none() && !discovers && args.test_run_id.is_none() {
        return Err(ErrorCode::NoEvidence
            .with("Give `evidence`, `test_run_id`, or `auto_discover: true` to read a report."));
    }
    let bad_evidence =
        |_| ErrorCode::BadEvidence.with("`evidence` must be a list, even of one item.");
    let given =
        args.evidence.map(|given| given.0).transpose().map_err(bad_evidence)?.unwrap_or_default();

    let mut checker =
        Checker::new(&plan.critical_points, args.strict == Some(true)).map_err(|error| {
            ErrorCode::TooLarge
                .with(format!("The plan's hints are too long to match ({error}). Shorten them."))
        })?;
    let mut sources = Sources { explicit_count: given.len(), ..Sources::default() };
    present::note_fixed(ws, &mut checker)?;
    evidence::show_given(&mut checker, &given);
    let mut unusable = None;
    if discovers {
        let path = report_path(ws, args.report_path)?;
        checker.is_stale = present::is_report_stale(ws, &checker, &path)?;
        match evidence::show_report(ws, &mut checker, &path) {
            Ok(0) => unusable = Some("The report holds no tests.".to_owned()),
            Ok(rows) => (sources.autodiscovered, sources.autodiscovered_count) = (true, rows),
            Err(error) => unusable = Some(error.to_string()),
        }
        sources.report_path = Some(path.to_string_lossy().into_owned());
    }
    if let Some(run) = &args.test_run_id {
        checker.is_stale = present::is_run_stale(ws, &checker, run)?;
        sources.test_run_count = Some(evidence::show_run(ws, &mut checker, run)?);
    }

    let mut checklist = reply::plan::with_evidence(checker.finish());
    checklist.warnings.extend(unusable.map(|detail| Warning {
        code: WarningCode::ReportUnusable,
        id: None,
        detail,
    }));
    let (task, kind, verified_at) = (plan.task.clone(), plan.kind, Timestamp::now());
    Ok(Verified {
        plan_id: id,
        task,
        kind,
        checklist,
        evidence_sources: sources,
        plan_source,
        verified_at,
    })
}

fn report_path(ws: &Workspace, named: Option<String>) -> Result<PathBuf> {
    if named.as_ref().is_some_and(|path| path.len() > MAX_PATH_BYTES) {
        return Err(ErrorCode::TooLarge
            .with("`report_path` is over 4 KB. Give the report's path, not its text."));
    }
    let named = named.filter(|path| !path.trim().is_empty()).map(PathBuf::from);
    let path = named.or_else(|| variable("MK_QA_REPORT_PATH").map(PathBuf::from));
    Ok(resolve(&ws.base, path.unwrap_or_else(|| project_root(ws).join("report.json"))))
}
