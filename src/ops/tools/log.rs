//! The log of decisions: adding to it, and `shipgate log`.

use jiff::Timestamp;
use serde::Serialize;

use crate::model::case::CaseId;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::Result;
use crate::model::ids::{Branch, Reason};
use crate::ops::cases;
use crate::ops::workspace::Workspace;
use crate::store::{Decision, Tx};

#[derive(Serialize)]
pub struct Log {
    /// Newest first.
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub at: Timestamp,
    pub kind: DecisionKind,
    pub branch: Branch,
    pub subject: String,
    pub reason: Option<Reason>,
    pub case_ids: Vec<CaseId>,
    pub case_count: u64,
}

pub(super) fn record(
    tx: &Tx,
    branch: &Branch,
    kind: DecisionKind,
    subject: String,
    reason: Option<&Reason>,
    cases: &CaseSet,
) -> Result<()> {
    let (branch, reason, cases) = (branch.clone(), reason.cloned(), cases.clone());
    Ok(tx.record_decision(&Decision {
        at: Timestamp::now(),
        kind,
        branch,
        subject,
        reason,
        cases,
    })?)
}

pub fn log(ws: &Workspace) -> Result<Log> {
    ws.read(|tx| {
        let entry = |Decision { at, kind, branch, subject, reason, cases }| {
            Ok(Entry {
                at,
                kind,
                branch,
                subject,
                reason,
                case_ids: cases::listed(tx, &cases)?,
                case_count: cases.len(),
            })
        };
        Ok(Log {
            entries: tx
                .decisions_since(Timestamp::MIN)?
                .into_iter()
                .map(entry)
                .collect::<Result<_>>()?,
        })
    })
}
