//! What happens when an agent's conversation starts, and when it wants to stop.

use jiff::Timestamp;

use super::Workspace;
use super::verify::{self, Graded};
use super::worktree::Worktree;
use crate::error::Result;
use crate::grade::concern::{Concern, ConcernCode};
use crate::name::Label;
use crate::store::{Access, DecisionKind, Tx};
use crate::text::quote;
use crate::tool::Tool;

const NAMED: usize = 5;

pub enum Stop {
    /// With what the person should know, if anything.
    Allow(Option<String>),
    /// With the next step, for the agent.
    Block(String),
}

/// A resumed conversation starts afresh if it had left nothing to do: what the person has changed
/// in the meantime is not the agent's to answer for.
pub fn conversation_started(ws: &Workspace, conversation: &Label, is_resumed: bool) -> Result<()> {
    let reports = ws.read(|tx| Ok(tx.report_paths()?))?;
    let Ok(worktree) = Worktree::observe(ws, ws.root(), reports)? else {
        return Ok(());
    };
    ws.transact(Access::Create, |tx| {
        if is_resumed {
            tx.forget_start_if_settled(conversation, &ws.worktree_key())?;
        }
        let content = worktree.identify(tx, [])?;
        Ok(tx.note_start(conversation, &ws.worktree_key(), content, Timestamp::now())?)
    })
}

pub fn conversation_stopping(ws: &Workspace, conversation: &Label) -> Result<Stop> {
    let key = ws.worktree_key();
    let observation = Worktree::observe(ws, ws.root(), ws.read(|tx| Ok(tx.report_paths()?))?)?;
    let Ok(worktree) = &observation else {
        // Without git there is no telling whether the conversation changed anything.
        return Ok(Stop::Allow(None));
    };
    let (start, is_changed, graded, decisions) = ws.read(|tx| {
        let start = tx.start_of(conversation, &key)?;
        let is_changed = match &start {
            Some(start) => worktree.changed_since(tx, start.content)?.is_some(),
            None => !worktree.is_as_committed(),
        };
        let since = start.as_ref().map_or(Timestamp::MAX, |start| start.at);
        let decisions = lenient_decisions(tx, since)?;
        let latest = tx
            .latest_run(&key)?
            .filter(|run| is_changed || run.created_at >= since || !decisions.is_empty());
        Ok((
            start,
            is_changed,
            latest.map(|run| verify::grade_run(ws, tx, run, Some(&observation))).transpose()?,
            decisions,
        ))
    })?;

    let is_ready = graded.as_ref().is_some_and(|graded| graded.readiness.ready);
    let is_settled = is_ready || !is_changed;
    if start.is_some_and(|start| start.is_settled != is_settled) {
        ws.update(|tx| Ok(tx.set_settled(conversation, &key, is_settled)?))?;
    }
    if !is_settled {
        let run = graded.as_ref().map(|graded| graded.run.no);
        if ws.transact(Access::Create, |tx| {
            Ok(tx.note_reminder(conversation, worktree.fingerprint(), run)?)
        })? {
            return Ok(Stop::Block(next_step(ws, graded.as_ref())));
        }
    }
    let mut notes = match &graded {
        Some(graded) => notes(graded),
        None if is_changed => {
            vec!["The agent stopped with changes that no test run covers.".to_owned()]
        }
        None => Vec::new(),
    };
    notes.extend(decisions);
    Ok(Stop::Allow((!notes.is_empty()).then(|| format!("Shipgate: {}", notes.join(" ")))))
}

/// The decisions that can make the gate easier to pass, in words.
fn lenient_decisions(tx: &Tx, since: Timestamp) -> Result<Vec<String>> {
    use DecisionKind::{Accept, Rename, Replace, Retire, Waive};
    let decisions = tx.decisions_since(since)?.into_iter();
    let lenient = decisions
        .filter(|decision| matches!(decision.kind, Waive | Retire | Rename | Replace | Accept));
    let told = lenient.take(NAMED).map(|decision| {
        let why = quote(decision.reason.as_deref().unwrap_or(&decision.subject));
        format!("Logged in this conversation: {} ({why}).", decision.kind)
    });
    Ok(told.collect())
}

fn next_step(ws: &Workspace, graded: Option<&Graded>) -> String {
    let import = ws.voice.name(Tool::Import);
    let mut lines = match graded {
        None => vec!["Shipgate: the project has changed, and no test run covers it.".to_owned()],
        Some(graded) => {
            let mut lines =
                vec![format!("Shipgate's verdict on the latest run: {}", graded.headline())];
            let repair = graded.snapshot.next_step.repair.as_ref();
            lines
                .extend(repair.map(|repair| {
                    format!("{}: {}", graded.snapshot.next_step.action, repair.hint)
                }));
            lines.extend(graded.readiness.obstacles(&[]).map(told));
            lines
        }
    };
    lines.push(format!(
        "Run the tests so that they write a report, and call {import} with it and the exit code. If you cannot get \
         a ready pass, stop again and tell the user what is left."
    ));
    lines.join("\n")
}

fn notes(graded: &Graded) -> Vec<String> {
    let unready = (!graded.readiness.ready)
        .then(|| format!("The agent stopped on a run that is not ready. {}", graded.headline()));
    let concerns = graded.readiness.concerns.iter();
    let notable = concerns.filter(|concern| {
        matches!(concern.code, ConcernCode::WaivedFailures | ConcernCode::TestsChanged)
    });
    unready.into_iter().chain(notable.map(told)).collect()
}

fn told(concern: &Concern) -> String {
    let named: Vec<_> = concern.subjects().take(NAMED).map(quote).collect();
    let named = if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) };
    format!("{}{named}: {}", concern.code, concern.detail)
}
