//! A conversation's start, or a prompt: the person's work is taken in, and a turn begins.

use foldhash::HashSet;

use super::conversation::{Conversation, joined, look_at, with_project};
use crate::grade::readiness::ConcernCode;
use crate::grade::turns::{Handover, OpenWork, Opening, Turn};
use crate::model::error::Result;
use crate::ops::assess::Assessor;
use crate::ops::graded::Judgement;
use crate::ops::observed::{Observed, Scope};
use crate::ops::remember::Taken;
use crate::ops::tools::run::how_to_run;
use crate::ops::workspace::Workspace;
use crate::reply::hook as wording;
use crate::store::{Access, Tx};
use crate::worktree::git::branches;

impl Conversation {
    /// Returns what the agent should know.
    pub fn opened(&self, opening: Opening) -> Result<Option<String>> {
        let (projects, mut briefings) = (self.projects()?, Vec::new());
        for ws in &projects {
            let briefing = self.open_in(ws, opening)?;
            briefings.extend(briefing.map(|text| with_project(text, ws, projects.len())));
        }
        Ok(joined(&briefings))
    }

    fn open_in(&self, ws: &Workspace, opening: Opening) -> Result<Option<String>> {
        let (context, _) = look_at(ws)?;
        let observed = ws.read(|tx| Observed::new(tx, context, Scope::default()))?;
        let Some(worktree) = observed.context.worktree() else { return Ok(None) };
        let tips = branches::all_tips(worktree.root());
        let (judgement, inherits) = ws.transact(Access::Create, |tx| {
            let (context, turns) = (&observed.context, tx.turns()?);
            let judgement = Assessor::here(tx, &observed)?.judge_present(ws)?.into_judgement();
            let handover = Handover {
                opening,
                conversation: &self.id,
                worktree: &context.key,
                turns: &turns,
                has_open_work: has_open_work(tx, &observed, &judgement, &turns)?,
            };
            let takes_in = handover.takes_in_the_persons_files();
            if takes_in {
                take_in(tx, &observed)?;
            } else {
                observed.remember(tx, &judgement, true)?;
            }
            for (branch, tip) in &tips {
                // An agent's commit is no base, although the gate has not seen its branch.
                let is_agents = turns.iter().any(|turn| turn.spans(tip.committed_at));
                if takes_in || is_agents {
                    tx.add_branch(branch, Some(&tip.commit).filter(|_| !is_agents))?;
                }
            }
            let is_new_turn = self.begin_turn(tx, &observed, opening, &turns, takes_in)?;
            Ok((judgement, !takes_in && (is_new_turn || !opening.is_prompt())))
        })?;

        let is_left = inherits && !judgement.standing.leaves_nothing_open;
        let left = observed.changed_files.as_ref().filter(|_| is_left).map(wording::inherited);
        if opening.is_prompt() {
            return Ok(left);
        }
        let owed = judgement.standing.readiness.concern(ConcernCode::FailureOwed);
        let failing = owed.map(|owed| judgement.mentioned.some_of(&owed.cases));
        Ok(Some(wording::briefing(&how_to_run(ws.root()), left, failing)))
    }

    /// False if the conversation's turn goes on.
    fn begin_turn(
        &self,
        tx: &Tx,
        observed: &Observed,
        opening: Opening,
        turns: &[Turn],
        took_in: bool,
    ) -> Result<bool> {
        let (context, now) = (&observed.context, observed.context.at);
        let Some(content) = context.identify(tx, None)? else { return Ok(false) };
        let mut state = tx.worktree_state(&context.key)?;
        let is_opened = opening.opens_a_turn(state.has_seen_a_prompt);
        state.has_seen_a_prompt |= opening.is_prompt();
        state.last_stop = if took_in { Some(content) } else { state.last_stop };
        tx.save_worktree_state(&context.key, &state)?;

        let here = || turns.iter().filter(|turn| turn.worktree == context.key);
        let own = here().find(|turn| turn.conversation == self.id);
        if own.is_some_and(|own| opening.continues(own)) {
            return Ok(false);
        }
        if opening == Opening::Clear {
            let cleared =
                here().filter(|turn| turn.ended_at.is_none()).max_by_key(|turn| turn.began_at);
            cleared.iter().try_for_each(|turn| tx.end_turn(turn, now))?;
        }
        let turn = Turn {
            conversation: self.id.clone(),
            worktree: context.key.clone(),
            conversation_began_at: own.map_or(now, |own| own.conversation_began_at),
            began_at: now,
            ended_at: (!is_opened).then_some(now),
            has_tried_to_stop: false,
            content,
            head: observed.branch.head.clone(),
        };
        tx.save_turn(&turn, &context.root)?;
        Ok(true)
    }
}

fn has_open_work(
    tx: &Tx,
    observed: &Observed,
    judgement: &Judgement,
    turns: &[Turn],
) -> Result<bool> {
    let Observed { context, base, branch, .. } = observed;
    let state = tx.worktree_state(&context.key)?;
    let last = state.branch.as_ref().map(|last| tx.branch_state(last)).transpose()?.flatten();
    let commit_times = base
        .later
        .ours()
        .filter_map(|commit| Some(base.later.ancestry.0.get(commit)?.committed_at));
    let blocked = tx.open_findings(None)?;
    let open = OpenWork {
        last_seen: last.as_ref(),
        checked_out: &base.state,
        has_blocked_finding: judgement
            .blocking_findings()
            .iter()
            .any(|it| blocked.iter().any(|open| open.id == it.id)),
        is_first_sight: state.last_stop.is_none()
            && branch.state().is_none_or(|it| it.base.is_none()),
        commit_times: &commit_times.collect::<Vec<_>>(),
        turns,
    };
    Ok(observed.worktree().is_none() || open.is_open())
}

fn take_in(tx: &Tx, observed: &Observed) -> Result<()> {
    let context = &observed.context;
    let last_stop = tx.worktree_state(&context.key)?.last_stop;
    match last_stop.map(|content| context.changes(tx, content)).transpose()?.flatten() {
        Some(edited) => {
            observed.take_in(tx, Taken::Edited(&edited.keys().cloned().collect::<HashSet<_>>()))
        }
        None => observed.take_in(tx, Taken::All),
    }
}
