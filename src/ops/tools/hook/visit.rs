//! Judges one worktree at a stop.

use jiff::{SignedDuration, Timestamp};

use super::conversation::{Conversation, look_at};
use crate::grade::content::Fingerprint;
use crate::grade::stop::Notice;
use crate::grade::turns::Turn;
use crate::model::error::{Error, Result};
use crate::model::ids::RunNo;
use crate::ops::assess::Assessor;
use crate::ops::context::RunContext;
use crate::ops::graded::{Judgement, Present};
use crate::ops::observed::{Observed, Scope};
use crate::ops::workspace::Workspace;
use crate::reply::hook::{self as wording, Unfinished};
use crate::store::{Access, Tx};
use crate::worktree::NoGit;

/// How far back the person is told of things, when the conversation's start was not noted.
const ASSUMED_LENGTH: SignedDuration = SignedDuration::from_hours(1);

pub struct Visit {
    pub ws: Workspace,
    /// When the conversation began.
    pub since: Timestamp,
    /// None if no start or prompt was noted here.
    pub turn: Option<Turn>,
    pub blocks_in_a_row: u32,
    pub seen: Seen,
    pub left: Option<Left>,
    pub notices: Vec<Notice>,
}

pub enum Seen {
    /// Git cannot say, so the turn counts as unfinished.
    Nothing,
    /// The turn has neither edited nor committed.
    Idle(Box<RunContext>),
    Judged(Box<(Observed, Judgement)>),
}

/// Work that is not ready, and the state that it is in.
pub struct Left {
    pub unfinished: Unfinished,
    pub needs_an_edit: bool,
    pub content: Fingerprint,
    pub run: Option<RunNo>,
    pub was_reminded: bool,
}

impl Conversation {
    pub(super) fn visit(&self, ws: Workspace) -> Result<Visit> {
        let (context, settings_error) = look_at(&ws)?;
        let (turns, blocks_in_a_row, is_idle) = ws.read(|tx| {
            let turns = tx.turns_of(&self.id)?;
            let is_idle = is_idle(tx, &context, &turns)?;
            Ok((turns, tx.blocks_in_a_row(&self.id)?, is_idle))
        })?;
        let since = turns.iter().map(|turn| turn.conversation_began_at).min();
        let mut visit = Visit {
            since: since.unwrap_or(context.at - ASSUMED_LENGTH),
            turn: turns.into_iter().find(|turn| turn.worktree == context.key),
            blocks_in_a_row,
            seen: Seen::Nothing,
            left: None,
            notices: Vec::new(),
            ws,
        };
        match &context.observation {
            Err(NoGit::NoRepository) => {}
            Err(NoGit::Fails(error)) => visit.notices.push(self.failing_git(&error.to_string())),
            Ok(_) if is_idle => visit.seen = Seen::Idle(Box::new(context)),
            Ok(_) => {
                self.leave_turn_unfinished(&visit, &context)?;
                self.judge(&mut visit, context, settings_error)?;
            }
        }
        Ok(visit)
    }

    /// Judging may not end in time, and the next prompt must not then take the work for the
    /// person's. An unfinished turn sees to that, but there is none if its prompt was missed.
    fn leave_turn_unfinished(&self, visit: &Visit, context: &RunContext) -> Result<()> {
        if visit.turn.as_ref().is_some_and(|turn| turn.ended_at.is_none()) {
            return Ok(());
        }
        visit.ws.transact(Access::Create, |tx| {
            let Some(content) = context.identify(tx, None)? else { return Ok(()) };
            // With no commit to have begun on, it does not count as idle.
            let unseen = Turn {
                conversation: self.id.clone(),
                worktree: context.key.clone(),
                conversation_began_at: visit.since,
                began_at: context.at,
                ended_at: None,
                has_tried_to_stop: false,
                content,
                head: None,
            };
            let turn = Turn { ended_at: None, ..visit.turn.clone().unwrap_or(unseen) };
            Ok(tx.save_turn(&turn, &context.root)?)
        })
    }

    fn judge(
        &self,
        visit: &mut Visit,
        context: RunContext,
        settings_error: Option<Error>,
    ) -> Result<()> {
        let ws = &visit.ws;
        let (observed, present) = ws.read(|tx| {
            let observed = Observed::new(tx, context, Scope::default())?;
            let present = Assessor::here(tx, &observed)?.judge_present(ws)?;
            Ok((observed, present))
        })?;
        let Some(worktree) = observed.worktree() else {
            visit.notices.extend(observed.git_error().map(|cause| self.failing_git(&cause)));
            return Ok(());
        };
        let (content, run) = (worktree.fingerprint(), present.graded().map(|graded| graded.run.no));
        let needs_an_edit = !present.judgement().blocking_findings().is_empty();
        let unfinished = match &settings_error {
            None => unfinished(&observed, &present),
            Some(error) if needs_an_edit => {
                unfinished(&observed, &present).map(|it| it.with_unreadable_settings(error))
            }
            // No test can run until the person has mended the file.
            Some(error) => {
                let text = wording::unchecked(error);
                visit.notices.push(Notice::new(format!("{} {text}", self.id), text));
                None
            }
        };
        if let Some(unfinished) = unfinished {
            let was_reminded = ws.read(|tx| Ok(tx.was_reminded(&self.id, content, run)?))?;
            visit.left = Some(Left { unfinished, needs_an_edit, content, run, was_reminded });
        }
        let judgement = present.into_judgement();
        if !observed.work.files.is_empty() {
            visit.notices.extend(judgement.notices(worktree, |_| true));
        }
        visit.seen = Seen::Judged(Box::new((observed, judgement)));
        Ok(())
    }

    fn failing_git(&self, cause: &str) -> Notice {
        Notice::new(format!("{} {cause}", self.id), wording::failing_git(cause))
    }
}

/// Where no turn of the conversation was noted at all, only what is uncommitted can be its work.
fn is_idle(tx: &Tx, context: &RunContext, turns: &[Turn]) -> Result<bool> {
    let Some(worktree) = context.worktree() else { return Ok(false) };
    Ok(match turns.iter().find(|turn| turn.worktree == context.key) {
        Some(turn) => {
            turn.head == worktree.head() && context.changed_since(tx, turn.content)?.is_none()
        }
        None => turns.is_empty() && worktree.is_as_committed(),
    })
}

/// The one step that helps most, if anything is open.
fn unfinished(observed: &Observed, present: &Present) -> Option<Unfinished> {
    let judgement = present.judgement();
    let standing = &judgement.standing;
    if standing.leaves_nothing_open {
        return None;
    }
    if let findings @ [_, ..] = judgement.blocking_findings() {
        return Some(Unfinished::weakened(findings));
    }
    let Some(graded) = present.graded() else {
        return Some(Unfinished::untested(observed.changed_files.as_ref()?));
    };
    let repair = graded.snapshot.next_step.repair.as_ref();
    let is_of_new_failure = repair
        .and_then(|it| it.failure.as_ref())
        .is_some_and(|it| !standing.old_failures.contains(it.case));
    let obstacle = judgement.obstacles.first().filter(|_| !is_of_new_failure).map(wording::concern);
    let step = obstacle.or_else(|| Some(repair?.hint.clone()));
    Some(Unfinished { state: graded.headline(), step })
}
