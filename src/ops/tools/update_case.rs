//! `case.update`.

use foldhash::HashSet;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{accept, log};
use crate::grade::ledger::rename;
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::decision::DecisionKind;
use crate::model::error::{Error, Result};
use crate::model::ids::{CasePattern, CriterionId, Label, Reason, Suite};
use crate::model::pattern;
use crate::model::text::{count, quote};
use crate::ops::assess::Assessor;
use crate::ops::branch::BranchLedgers;
use crate::ops::cases;
use crate::ops::observed::Observed;
use crate::ops::plans::features;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;
use crate::store::Tx;

/// How far back a rename looks for a run that had both ids.
const RECENT_RUNS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UpdateCase {
    /// A case's id, or a pattern with *.
    pub case_id: CasePattern,
    pub title: Option<Label>,
    #[serde(default, deserialize_with = "steps")]
    pub steps: Option<Vec<Label>>,
    /// Ties the case to this criterion.
    pub ac_id: Option<CriterionId>,
    /// The test's new id, with a * for each * of caseId. Its history, criteria, waiver and frozen place follow.
    pub rename_to: Option<CasePattern>,
    /// The test was removed on purpose. Needs a reason.
    pub retire: Option<bool>,
    pub reason: Option<Reason>,
    /// Renames or retires in this suite only.
    pub suite: Option<Suite>,
}

/// A list, or a text with a step on each line.
fn steps<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<Vec<Label>>, D::Error> {
    let steps = match Value::deserialize(deserializer)? {
        Value::String(text) => text.lines().filter(|line| !line.trim().is_empty()).collect(),
        list => list,
    };
    serde_json::from_value(steps).map_err(serde::de::Error::custom)
}

impl UpdateCase {
    pub fn of(case_id: CasePattern, reason: Option<Reason>, suite: Option<Suite>) -> Self {
        Self {
            case_id,
            title: None,
            steps: None,
            ac_id: None,
            rename_to: None,
            retire: None,
            reason,
            suite,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Updated {
    case_ids: Vec<CaseId>,
    updated: u64,
}

pub fn update_case(ws: &Workspace, args: UpdateCase) -> Result<Reply<Updated>> {
    let retires = args.retire == Some(true);
    if retires && args.reason.is_none() {
        return Err(Error::bad_argument("reason", "say why the case is retired"));
    }
    if retires && args.rename_to.is_some() {
        return Err(Error::bad_argument("renameTo", "a case is either renamed or retired"));
    }
    let observe = || Observed::here(ws, None);
    let here = (retires || args.rename_to.is_some()).then(observe).transpose()?;
    ws.update(|tx| {
        let mut cases = cases::find(ws, tx, &args.case_id)?;
        let mut verb = "Updated";
        if let Some(observed) = &here {
            let mut branch = observed.branch.enter(tx)?;
            if let Some(new) = &args.rename_to {
                (cases, verb) = (rename(tx, observed, &mut branch, &cases, new, &args)?, "Renamed");
            } else {
                retire(Assessor::new(tx, observed, branch)?, &cases, &args)?;
                verb = "Retired";
            }
        }
        if let Some(criterion) = &args.ac_id {
            features::require_criterion(ws, tx, criterion)?;
            if args.rename_to.is_none() && tx.case_no(&args.case_id.literal())?.is_none() {
                tx.tie_pattern(criterion, &args.case_id, Timestamp::now())?;
            } else {
                cases.iter().try_for_each(|case| tx.tie_case(criterion, case, Timestamp::now()))?;
            }
        }
        if args.title.is_some() || args.steps.is_some() {
            cases.iter().try_for_each(|case| {
                tx.annotate_case(case, args.title.as_ref(), args.steps.as_deref())
            })?;
        }
        let mut message = format!("{verb} {}.", count(cases.len(), "case"));
        let latest = tx.latest_run(&ws.worktree_key())?;
        if here
            .as_ref()
            .zip(latest)
            .is_some_and(|(observed, run)| observed.branch.name != run.branch)
        {
            message += " The latest run is of another branch, so run the tests on this one.";
        }
        let body = Updated { case_ids: cases::listed(tx, &cases)?, updated: cases.len() };
        Ok(Reply::new(ws.naming, message, body, &[Tool::Verify, Tool::Import]))
    })
}

/// Returns the cases under their new ids.
fn rename(
    tx: &Tx,
    observed: &Observed,
    branch: &mut BranchLedgers,
    cases: &CaseSet,
    new_id: &CasePattern,
    args: &UpdateCase,
) -> Result<CaseSet> {
    let pairs = new_ids(tx, cases, &args.case_id, new_id)?;
    observed.remember_move(tx)?;
    let stored = observed.failures(tx)?;
    let mut failures = stored.clone();
    for suite in suites(branch, args)? {
        let runs = tx.history(&branch.name, &suite, RECENT_RUNS)?;
        let graded: Vec<_> = runs.iter().map(|run| run.results.graded()).collect();
        for &(old, new) in &pairs {
            if rename::ran_side_by_side(old, new, &graded) {
                let (old, new) = (tx.case_id(old)?, tx.case_id(new)?);
                let problem = format!(
                    "{} has run beside {}, so they are two tests. If one was removed on purpose, retire it",
                    quote(new.as_str()),
                    quote(old.as_str())
                );
                return Err(Error::bad_argument("renameTo", problem));
            }
            branch.rename(&suite, old, new, &mut failures);
        }
        branch.save(tx, &suite)?;
    }
    tx.replace_failures(&stored, &failures)?;
    pairs.iter().try_for_each(|&(old, new)| cases::copy_notes(tx, old, new))?;
    let subject = format!("to {new_id}, in {}", scope(args));
    log::record(tx, &branch.name, DecisionKind::Rename, subject, args.reason.as_ref(), cases)?;
    Ok(pairs.into_iter().map(|(_, new)| new).collect())
}

/// Each `*` of the new id stands for what that of the old one matched.
fn new_ids(
    tx: &Tx,
    cases: &CaseSet,
    old: &CasePattern,
    new: &CasePattern,
) -> Result<Vec<(CaseNo, CaseNo)>> {
    let is_pattern = tx.case_no(&old.literal())?.is_none() && new.has_wildcard();
    if !is_pattern && cases.len() > 1 {
        let problem = format!(
            "it matches {} cases; give a new id with a * for each * of this one",
            cases.len()
        );
        return Err(Error::bad_argument("caseId", problem));
    }
    let mut pairs = Vec::new();
    for case in cases.iter() {
        let id = if is_pattern {
            pattern::rewrite(tx.case_id(case)?.as_str(), old, new)
        } else {
            Some(new.literal())
        };
        let id = id.ok_or_else(|| {
            Error::bad_argument("renameTo", "it needs as many * as the old id has")
        })?;
        pairs.push((case, tx.register(&id)?));
    }
    // A pattern may also match cases that already have their new ids.
    let renamed: CaseSet =
        pairs.iter().filter(|(old, new)| old != new).map(|&(_, new)| new).collect();
    pairs.retain(|&(old, new)| old != new && !renamed.contains(old));
    if pairs.is_empty() {
        return Err(Error::bad_argument("renameTo", "it is the id that the case already has"));
    }
    Ok(pairs)
}

fn retire(mut assessor: Assessor, cases: &CaseSet, args: &UpdateCase) -> Result<()> {
    let (tx, open) = (assessor.tx, assessor.present_findings()?);
    suites(&assessor.branch, args)?;
    assessor.retire(cases, args.suite.as_ref())?;
    // CI knows a decision only by the id of its finding.
    let still_open: HashSet<_> =
        assessor.present_findings()?.into_iter().map(|finding| finding.id).collect();
    for finding in open.iter().filter(|finding| !still_open.contains(&finding.id)) {
        args.reason.iter().try_for_each(|reason| {
            tx.accept(&accept::acceptance(finding, reason, cases.clone()))
        })?;
    }
    let subject = format!("in {}", scope(args));
    log::record(
        tx,
        &assessor.branch.name,
        DecisionKind::Retire,
        subject,
        args.reason.as_ref(),
        cases,
    )
}

fn suites(branch: &BranchLedgers, args: &UpdateCase) -> Result<Vec<Suite>> {
    match &args.suite {
        Some(suite) if branch.ledgers.contains_key(suite) => Ok(vec![suite.clone()]),
        Some(suite) => Err(Error::bad_argument(
            "suite",
            format!("{} has not run on this branch; leave it out for all", quote(suite)),
        )),
        None if branch.ledgers.is_empty() => Ok(vec![Suite::default()]),
        None => Ok(branch.ledgers.keys().cloned().collect()),
    }
}

fn scope(args: &UpdateCase) -> String {
    args.suite.as_ref().map_or("every suite".to_owned(), |suite| format!("suite {suite}"))
}
