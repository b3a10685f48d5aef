//! What the person has yet to hear.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::grade::definitions::{CaseSources, Inventory};
use crate::grade::stop::Notice;
use crate::model::case_set::CaseSet;
use crate::model::decision::DecisionKind;
use crate::model::error::Result;
use crate::ops::context::RunContext;
use crate::ops::workspace::Workspace;
use crate::ops::{cases, inventory};
use crate::reply::hook as wording;
use crate::store::{Access, Decision, Tx};

/// Of the `standing` notices and of what has happened `since`, those that were not told before.
/// From now on they count as told.
pub fn tell(ws: &Workspace, since: Timestamp, mut standing: Vec<Notice>) -> Result<Vec<String>> {
    let (key, mut seen) = (ws.worktree_key(), HashSet::default());
    let untold = ws.read(|tx| {
        standing.extend(worded(ws, tx, untold_events(ws, tx, since)?)?);
        standing.extend(tx.untold_notices(&key, since)?);
        let mut untold = Vec::new();
        for notice in standing {
            if seen.insert(notice.key.clone()) && !tx.is_told(&notice.key)? {
                untold.push(notice);
            }
        }
        Ok(untold)
    })?;
    if !untold.is_empty() {
        let mark = |tx: &Tx| Ok(tx.mark_told(&untold, &key, Timestamp::now())?);
        // Better heard twice than never.
        if let Err(error) = ws.transact(Access::Create, mark) {
            tracing::debug!("the notices may be told again: {error}");
        }
    }
    Ok(untold.into_iter().map(|notice| notice.text).collect())
}

enum Event {
    /// One that can make the gate easier to pass.
    Decided(Decision),
    TypedIn(CaseSet),
}

/// Oldest first, each with its notice's key.
fn untold_events(ws: &Workspace, tx: &Tx, since: Timestamp) -> Result<Vec<(String, Event)>> {
    use DecisionKind::{Accept, Adopt, Rename, Replace, Retire, Waive};
    let mut events = Vec::new();
    for decision in tx.decisions_since(since)?.into_iter().rev() {
        let key = format!("{} {}", decision.at, decision.subject);
        if matches!(decision.kind, Waive | Retire | Rename | Replace | Accept | Adopt)
            && !tx.is_told(&key)?
        {
            events.push((key, Event::Decided(decision)));
        }
    }
    for no in tx.self_reported_runs(&ws.worktree_key(), since)? {
        let Some(run) = tx.run_numbered(no)? else { continue };
        let cases = run.results.all() - &run.locked;
        let key = format!("{} {}", run.id, cases.len());
        if !cases.is_empty() && !tx.is_told(&key)? {
            events.push((key, Event::TypedIn(cases)));
        }
    }
    Ok(events)
}

fn worded(ws: &Workspace, tx: &Tx, events: Vec<(String, Event)>) -> Result<Vec<Notice>> {
    if events.is_empty() {
        return Ok(Vec::new());
    }
    let inventory = match RunContext::here(ws)?.worktree() {
        Some(worktree) => inventory::read(tx, worktree, HashMap::default())?.0,
        None => Inventory::default(),
    };
    let sources = CaseSources::new(&inventory, tx.definitions()?, []);
    let some_of = |all: &CaseSet| -> Result<_> {
        Ok(cases::named(tx, &sources, &wording::first_cases(all))?.some_of(all))
    };
    let notice = |(key, event)| {
        let text = match event {
            Event::Decided(Decision { kind, subject, reason, cases, .. }) => {
                wording::decision(kind.into(), &subject, &some_of(&cases)?, reason.as_deref())
            }
            Event::TypedIn(cases) => wording::self_reported(&some_of(&cases)?),
        };
        Ok(Notice::new(key, text))
    };
    events.into_iter().map(notice).collect()
}
