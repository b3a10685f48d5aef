//! Finds the cases that a caller names, and lists them for a reply.

use super::workspace::Workspace;
use crate::grade::definitions::CaseSources;
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::CasePattern;
use crate::model::text::quote;
use crate::reply::hook::NamedCases;
use crate::reply::json_size;
use crate::reply::tool_names::Tool;
use crate::store::Tx;

const LISTED_CASES: usize = 200;
const LISTED_BYTES: usize = 8_000;

/// The case with this id, or all that it matches as a pattern: at least one.
pub fn find(ws: &Workspace, tx: &Tx, pattern: &CasePattern) -> Result<CaseSet> {
    let cases = tx.find_cases(pattern)?;
    if cases.is_empty() {
        let list = ws.naming.name(Tool::GetRun);
        let hint = format!(
            "No case matches {}. Use an id as {list} gives it, or a pattern with *.",
            quote(pattern)
        );
        return Err(ErrorCode::CaseNotFound.with(hint));
    }
    Ok(cases)
}

/// A renamed case keeps its title and steps.
pub fn copy_notes(tx: &Tx, old: CaseNo, new: CaseNo) -> Result<()> {
    let notes = tx.case_notes(old)?;
    let steps = Some(&notes.steps[..]).filter(|steps| !steps.is_empty());
    if notes.title.is_some() || steps.is_some() {
        tx.annotate_case(new, notes.title.as_ref(), steps)?;
    }
    Ok(())
}

pub fn named(tx: &Tx, sources: &CaseSources, cases: &CaseSet) -> Result<NamedCases> {
    let places = cases.iter().filter_map(|case| Some((case, sources.place_of(case)?)));
    Ok(NamedCases { ids: tx.names(cases)?, places: places.collect() })
}

/// As many of the smallest ids as a reply has room for.
pub fn listed(tx: &Tx, cases: &CaseSet) -> Result<Vec<CaseId>> {
    let (mut ids, mut bytes) = (tx.names(cases)?.sorted(cases, LISTED_CASES), 0);
    ids.retain(|id| {
        bytes += json_size(id);
        bytes <= LISTED_BYTES
    });
    Ok(ids)
}
