//! An agent wants to stop: it is sent back or let go, and the person hears what is new.

use std::path::{Path, PathBuf};
use std::slice;
use std::time::Duration;

use jiff::Timestamp;

use super::conversation::{Conversation, joined, with_project};
use super::notices;
use super::visit::{Seen, Visit};
use crate::config::Config;
use crate::grade::stop::{Notice, Ruling, Stopping};
use crate::grade::turns::Turn;
use crate::model::error::Result;
use crate::ops::tools::run::{how_to_run, is_own_name};
use crate::ops::workspace::Workspace;
use crate::reply::hook as wording;
use crate::runner;
use crate::store::{Access, Tx};

#[derive(Default)]
pub struct Stop {
    /// The next step, if the agent is sent back.
    pub for_the_agent: Option<String>,
    pub for_the_person: Option<String>,
}

impl Conversation {
    /// `background` are the shell lines that the agent has left running.
    pub fn stopping(&self, background: &[&str]) -> Result<Stop> {
        let (mut visits, mut steps, mut told) = (Vec::new(), Vec::new(), Vec::new());
        let projects = self.projects()?;
        let project_count = projects.len();
        for ws in projects {
            // One project that cannot be read does not excuse the others.
            match self.visit(ws) {
                Ok(visit) => visits.push(visit),
                Err(error) => told.push(wording::unchecked(&error)),
            }
        }
        let blocks_in_a_row = visits.iter().map(|visit| visit.blocks_in_a_row).max().unwrap_or(0);
        let rule = |visit: &Visit| {
            let left = visit.left.as_ref()?;
            let has_tests_running = background.iter().any(|line| self.is_test_run(line, &visit.ws));
            let (needs_an_edit, was_reminded) = (left.needs_an_edit, left.was_reminded);
            Some(
                Stopping { has_tests_running, needs_an_edit, was_reminded, blocks_in_a_row }
                    .ruling(),
            )
        };
        let rulings: Vec<_> = visits.iter().map(rule).collect();
        let is_sent_back = rulings.contains(&Some(Ruling::SendBack));
        let goes_on = is_sent_back || rulings.contains(&Some(Ruling::Wait));
        let blocks_in_a_row = if is_sent_back { blocks_in_a_row + 1 } else { 0 };

        for (mut visit, ruling) in visits.into_iter().zip(rulings) {
            match visit.left.as_ref().zip(ruling) {
                Some((left, Ruling::SendBack)) => {
                    let step = left.unfinished.for_the_agent(&how_to_run(visit.ws.root()));
                    steps.push(with_project(step, &visit.ws, project_count));
                }
                Some((left, Ruling::GiveUp)) if !is_sent_back => {
                    let key = format!("{} {:x} {}", self.id, left.content.0, left.unfinished.state);
                    let text =
                        with_project(left.unfinished.for_the_person(), &visit.ws, project_count);
                    visit.notices.insert(0, Notice::new(key, text));
                }
                _ => {}
            }
            self.remember(&visit, ruling, goes_on, blocks_in_a_row)?;
            if self.reaches_the_person && !is_sent_back {
                told.extend(notices::tell(&visit.ws, visit.since, visit.notices)?);
            }
        }
        Ok(Stop { for_the_agent: joined(&steps), for_the_person: wording::for_the_person(&told) })
    }

    /// In place of [`Self::stopping`], which has taken too long and may still be at work.
    pub fn out_of_time(&self, limit: Duration) -> Stop {
        let here = self.directories.first().map_or(Path::new("."), PathBuf::as_path);
        let notice = wording::stop_out_of_time(limit, &how_to_run(here));
        if self.reaches_the_person {
            return Stop { for_the_person: wording::for_the_person(&[notice]), ..Stop::default() };
        }
        let is_news = self.is_first_out_of_time().unwrap_or(false);
        Stop { for_the_agent: is_news.then(|| wording::pass_on(&notice)), ..Stop::default() }
    }

    /// The agent passes the notice on only once, since its next stop may run out of time as well.
    fn is_first_out_of_time(&self) -> Result<bool> {
        let Some(ws) = self.projects()?.into_iter().next() else { return Ok(false) };
        let notice = Notice::new(format!("{} out of time", self.id), String::new());
        ws.transact(Access::Create, |tx| {
            let is_first = !tx.is_told(&notice.key)?;
            tx.mark_told(slice::from_ref(&notice), &ws.worktree_key(), Timestamp::now())?;
            Ok(is_first)
        })
    }

    fn is_test_run(&self, line: &str, ws: &Workspace) -> bool {
        let config = Config::load(ws.root()).unwrap_or_default();
        let mut directories = self.directories.iter().map(PathBuf::as_path).chain([ws.root()]);
        directories.any(|cwd| runner::is_test_run(line, cwd, &config, is_own_name))
    }

    fn remember(
        &self,
        visit: &Visit,
        ruling: Option<Ruling>,
        goes_on: bool,
        blocks_in_a_row: u32,
    ) -> Result<()> {
        let is_unfinished = visit.turn.as_ref().is_some_and(|turn| turn.ended_at.is_none());
        let context = match &visit.seen {
            Seen::Judged(judged) => &judged.0.context,
            Seen::Idle(context) if is_unfinished || visit.blocks_in_a_row != blocks_in_a_row => {
                context
            }
            Seen::Idle(_) | Seen::Nothing => return Ok(()),
        };
        visit.ws.transact(Access::Create, |tx| {
            if let Seen::Judged(judged) = &visit.seen {
                judged.0.remember(tx, &judged.1, true)?;
            }
            if let Some(left) = visit.left.as_ref().filter(|_| ruling == Some(Ruling::SendBack)) {
                tx.note_reminder(&self.id, left.content, left.run)?;
            }
            tx.set_blocks_in_a_row(&self.id, blocks_in_a_row)?;
            let content = context.identify(tx, visit.turn.as_ref().map(|turn| turn.content))?;
            tx.note_stop(&context.key, content)?;
            match &visit.turn {
                Some(turn) if goes_on => {
                    let turn = Turn { ended_at: None, has_tried_to_stop: true, ..turn.clone() };
                    Ok(tx.save_turn(&turn, &context.root)?)
                }
                Some(turn) => end(tx, turn, matches!(visit.seen, Seen::Judged(_))),
                None => Ok(tx.forget_turn(&self.id, &context.key)?),
            }
        })
    }
}

fn end(tx: &Tx, turn: &Turn, has_worked: bool) -> Result<()> {
    let now = Timestamp::now();
    let unfinished = tx.unfinished_turns(&turn.worktree)?;
    let abandoned = unfinished.iter().filter(|other| turn.supersedes(other, has_worked, now));
    Ok(abandoned.chain([turn]).try_for_each(|turn| tx.end_turn(turn, now))?)
}
