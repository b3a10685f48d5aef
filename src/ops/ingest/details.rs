//! Saves what a run keeps of its cases beyond their status.

use std::path::Path;

use crate::grade::results::{self, FailedCase};
use crate::model::case::{Case, Outcome};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::ops::workspace::Workspace;
use crate::store::{Run, Tx};

const FAILURES_AT_ONCE: usize = 128;

/// `run` does not have these results yet. Returns the failures among them.
pub fn save(
    ws: &Workspace,
    tx: &Tx,
    run: &Run,
    root: &Path,
    cases: &[Case],
    numbers: &[CaseNo],
) -> Result<Vec<FailedCase>> {
    let incoming: CaseSet = numbers.iter().copied().collect();
    tx.delete_details(run.no, &((&run.results.failed | &run.results.skipped) & &incoming))?;
    let outcomes = || numbers.iter().copied().zip(cases.iter().map(|case| &case.outcome));
    for (no, outcome) in outcomes() {
        if let Outcome::Skip { reason: Some(reason) } = outcome {
            tx.insert_skip_reason(run.no, no, reason)?;
        }
    }
    let mut saved = Vec::new();
    let mut failures = results::diagnose_all(outcomes(), root)
        .map(|(failed, failure)| (failed, &*failure.message))
        .peekable();
    while failures.peek().is_some() {
        ws.progress.check()?;
        let batch: Vec<_> = failures.by_ref().take(FAILURES_AT_ONCE).collect();
        tx.insert_failures(run.no, &batch)?;
        saved.extend(batch.into_iter().map(|(failed, _)| failed));
    }
    save_measures(tx, run, cases, numbers, &incoming)?;
    Ok(saved)
}

fn save_measures(
    tx: &Tx,
    run: &Run,
    cases: &[Case],
    numbers: &[CaseNo],
    incoming: &CaseSet,
) -> Result<()> {
    let mut measures = tx.measures(run.no)?;
    let numbered = || numbers.iter().copied().zip(cases);
    let retries = |(no, case): (CaseNo, &Case)| {
        let replaced = u32::from(run.results.failed.contains(no));
        let earlier = measures.retries.get(no).unwrap_or(0).saturating_add(replaced);
        Some((no, case.outcome.retries().saturating_add(earlier)))
            .filter(|(_, retries)| *retries > 0)
    };
    let retries: Vec<_> = numbered().filter_map(retries).collect();
    measures.retries.replace(incoming, retries.into_iter());
    measures
        .millis
        .replace(incoming, numbered().filter_map(|(no, case)| Some((no, case.duration_ms?))));
    Ok(tx.save_measures(run.no, &measures)?)
}
