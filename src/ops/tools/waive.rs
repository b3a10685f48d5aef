//! `case.waive_ac`.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::log;
use crate::grade::ledger::rename;
use crate::grade::waivers::Waiver;
use crate::model::case::CaseId;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::{Error, Result};
use crate::model::ids::{CasePattern, CriterionId, Reason};
use crate::model::text::count;
use crate::ops::cases;
use crate::ops::checked_out::CheckedOut;
use crate::ops::plans::features;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Waive {
    /// Waives a criterion, and the cases that back only waived criteria.
    pub ac_id: Option<CriterionId>,
    /// Or just these cases: ids, or patterns with *.
    pub case_ids: Option<Vec<CasePattern>>,
    /// Required, except to revoke.
    pub reason: Option<Reason>,
    /// An RFC 3339 time, or a date.
    pub expires_at: Option<String>,
    pub revoke: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waived {
    /// Those of the cases concerned that are waived now.
    waived_case_ids: Vec<CaseId>,
    waived: u64,
}

pub fn waive(ws: &Workspace, args: Waive) -> Result<Reply<Waived>> {
    let now = Timestamp::now();
    let patterns = args.case_ids.as_deref().unwrap_or_default();
    if args.ac_id.is_some() != patterns.is_empty() {
        return Err(Error::bad_argument("caseIds", "give either it or `acId`"));
    }
    let waiver = waiver(&args, now)?;
    let checked_out = ws.read(|tx| CheckedOut::glance(ws, tx))?;
    ws.update(|tx| {
        let branch = checked_out.view(tx)?;
        let (concerned, mut subject) = match &args.ac_id {
            Some(id) => {
                let criterion = branch.criterion(features::require_criterion(ws, tx, id)?);
                tx.set_criterion_waiver(id, waiver.as_ref())?;
                (criterion.cases, format!("criterion {id} ({})", criterion.text))
            }
            None => {
                let found: Vec<_> = patterns
                    .iter()
                    .map(|pattern| cases::find(ws, tx, pattern))
                    .collect::<Result<_>>()?;
                let found = CaseSet::union(&found);
                let former = branch.all(|ledger| rename::with_former_ids(&found, &ledger.renames));
                tx.revoke_case_waivers(&(former | &found))?;
                waiver.iter().try_for_each(|waiver| tx.waive_cases(&found, waiver, now))?;
                let subject = count(found.len(), "case");
                (found, subject)
            }
        };
        if let Some(end) = waiver.as_ref().and_then(|waiver| waiver.expires_at) {
            subject += &format!(" until {end}");
        }
        let waived = branch.waivers(tx, now)?.cases() & &concerned;
        let what = if args.ac_id.is_some() { "the criterion and " } else { "" };
        let (kind, message) = match waiver {
            Some(_) => {
                (DecisionKind::Waive, format!("Waived {what}{}.", count(waived.len(), "case")))
            }
            None if waived.is_empty() => {
                (DecisionKind::Revoke, "The waiver is revoked.".to_owned())
            }
            None => (
                DecisionKind::Revoke,
                format!(
                    "Revoked, but another waiver still covers {}.",
                    count(waived.len(), "case")
                ),
            ),
        };
        log::record(tx, &branch.name, kind, subject, args.reason.as_ref(), &concerned)?;
        let body = Waived { waived_case_ids: cases::listed(tx, &waived)?, waived: waived.len() };
        Ok(Reply::new(ws.naming, message, body, &[Tool::Verify]))
    })
}

/// None for a revocation.
fn waiver(args: &Waive, now: Timestamp) -> Result<Option<Waiver>> {
    if args.revoke == Some(true) {
        return Ok(None);
    }
    let reason =
        args.reason.clone().ok_or_else(|| Error::bad_argument("reason", "say why it is waived"))?;
    let expires_at = args.expires_at.as_deref().map(|text| expiry(text, now)).transpose()?;
    Ok(Some(Waiver { reason, expires_at }))
}

/// A date, or a time without an offset, is in UTC.
fn expiry(text: &str, now: Timestamp) -> Result<Timestamp> {
    let in_utc = || Offset::UTC.to_timestamp(text.trim().parse::<DateTime>().ok()?).ok();
    match text.trim().parse().ok().or_else(in_utc) {
        Some(end) if end > now => Ok(end),
        Some(_) => Err(Error::bad_argument(
            "expiresAt",
            format!("it has already passed; it is now {now:.0}"),
        )),
        None => Err(Error::bad_argument(
            "expiresAt",
            "give a time such as 2030-01-31T17:00:00Z, or a date",
        )),
    }
}
