//! `change.accept`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::log;
use crate::grade::audit::Finding;
use crate::grade::readiness::findings;
use crate::model::case::CaseId;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::{Error, Result};
use crate::model::ids::{FindingId, Label, Reason};
use crate::model::text::{count, quote};
use crate::ops::assess::Assessor;
use crate::ops::observed::Observed;
use crate::ops::workspace::Workspace;
use crate::ops::{base, cases};
use crate::reply::Reply;
use crate::reply::tool_names::Tool;
use crate::store::{Acceptance, Access};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Accept {
    pub finding_ids: Vec<FindingId>,
    pub reason: Reason,
    /// The one that the audit was given, if any.
    pub base: Option<Label>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    accepted: usize,
    retired_case_ids: Vec<CaseId>,
    retired: u64,
}

pub fn accept(ws: &Workspace, args: Accept) -> Result<Reply<Accepted>> {
    let field = ws.naming.argument("findingIds", "ID");
    if args.finding_ids.is_empty() {
        return Err(Error::bad_argument(field, "give at least one"));
    }
    let base = args.base.as_ref().map(|named| base::named_here(ws, named)).transpose()?;
    let observed = Observed::here(ws, base.as_ref())?;
    let chosen = |assessor: &Assessor| {
        let (mut open, known) = (assessor.present_findings()?, assessor.tx.acceptances()?);
        let is_known = |id: &FindingId| {
            open.iter().any(|finding| finding.id == *id)
                || known.iter().any(|known| known.finding == *id)
        };
        if let Some(unknown) = args.finding_ids.iter().find(|id| !is_known(id)) {
            let problem = format!(
                "the change has no finding {}. An id lasts as long as its edit, and {} lists them",
                quote(unknown),
                ws.naming.name(Tool::Audit)
            );
            return Err(Error::bad_argument(field, problem));
        }
        open.retain(|finding| args.finding_ids.contains(&finding.id));
        Ok(open)
    };
    // Asked first, so that a refusal makes no store.
    ws.read(|tx| chosen(&Assessor::here(tx, &observed)?))?;
    ws.transact(Access::Create, |tx| {
        let mut assessor = Assessor::new(tx, &observed, observed.branch.enter(tx)?)?;
        let (findings, (known, graded)) = (chosen(&assessor)?, known_and_graded(&assessor)?);
        let mut retired = CaseSet::default();
        for finding in &findings {
            let acceptance = acceptance(
                finding,
                &args.reason,
                findings::retired_by(finding, &known, &graded, &assessor.sources),
            );
            tx.accept(&acceptance)?;
            retired |= &acceptance.cases;
            let subject = format!("{} [{}]", acceptance.subject, finding.id);
            log::record(
                tx,
                &assessor.branch.name,
                DecisionKind::Accept,
                subject,
                Some(&args.reason),
                &acceptance.cases,
            )?;
        }
        let mut message = format!("Accepted {}", count(findings.len() as u64, "finding"));
        if !retired.is_empty() {
            assessor.retire(&retired, None)?;
            message += &format!(", and retired {}", count(retired.len(), "case"));
        }
        let body = Accepted {
            accepted: findings.len(),
            retired_case_ids: cases::listed(tx, &retired)?,
            retired: retired.len(),
        };
        Ok(Reply::new(ws.naming, message + ".", body, &[Tool::Verify]))
    })
}

/// The cases that any suite has had, and those that have passed or failed on the present content.
fn known_and_graded(assessor: &Assessor) -> Result<(CaseSet, CaseSet)> {
    let (mut known, mut graded) = (CaseSet::default(), CaseSet::default());
    for suite in
        assessor.suites().all(assessor.observed.context.recognise(assessor.tx, None)?, None)?
    {
        known |= &(suite.counted_on() | &suite.history.ran);
        graded |= &suite.on_content.combined().graded();
    }
    Ok((known, graded))
}

pub(super) fn acceptance(finding: &Finding, reason: &Reason, cases: CaseSet) -> Acceptance {
    let test = finding.test.as_ref().map(|test| format!(" of {test}")).unwrap_or_default();
    let subject = format!("{}{test} in {}:{}", finding.kind, finding.file, finding.line);
    Acceptance { finding: finding.id.clone(), subject, reason: reason.clone(), cases }
}
