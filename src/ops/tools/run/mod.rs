//! `shipgate run`: from a project to a verdict. It is a command for a shell, and never a tool.

mod answer;
mod launch;
mod plan;
mod sandbox;

use std::env;
use std::path::Path;

use indexmap::IndexSet;

use self::answer::{Ran, SuiteRun, answer};
pub use self::launch::RunOptions;
use self::launch::{Launch, could_not_run};
use self::plan::{Suites, found_suites, plan_command, plan_suites};
use self::sandbox::copy_store_if_read_only;
use crate::config::Config;
use crate::grade::base::stored::Base;
use crate::grade::verdict::Verdict;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::Suite;
use crate::model::text::quote;
use crate::ops::assess::Assessor;
use crate::ops::base;
use crate::ops::context::RunContext;
use crate::ops::graded::Present;
use crate::ops::observed::{Observed, Scope};
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::runner::{Interrupts, TestCommand, own_name};
use crate::worktree::git::Repo;

pub enum WhatToRun {
    /// The due ones, if none is named.
    Suites(Vec<Suite>),
    Command {
        words: Vec<String>,
        suite: Option<Suite>,
    },
}

/// Whether a program of this name, without its folder, is this one.
pub fn is_own_name(program: &str) -> bool {
    program == env!("CARGO_PKG_NAME")
        || env::current_exe().is_ok_and(|own| own.file_stem() == Some(program.as_ref()))
}

/// `` `shipgate run` (it runs `pytest`) ``. It reads only the settings, as a server's start must
/// not wait for a search of the project.
pub fn how_to_run(start: &Path) -> String {
    let start = dunce::canonicalize(start).unwrap_or_else(|_| start.to_owned());
    let root = Repo::holding(&start).map_or(start, |repo| repo.root);
    let suites = Config::load(&root).unwrap_or_default().suites;
    let commands: IndexSet<_> =
        suites.values().map(|suite| format!("`{}`", suite.command)).collect();
    let run = format!("`{}`", TestCommand::Words(vec![own_name(), "run".to_owned()]));
    match Vec::from_iter(commands).join(", ") {
        commands if commands.is_empty() => run,
        commands => format!("{run} (it runs {})", quote(&commands)),
    }
}

pub fn run(ws: &mut Workspace, what: WhatToRun, options: &RunOptions) -> Result<Reply<Ran>> {
    let store_copy = copy_store_if_read_only(ws).map_err(could_not_run)?;
    let base = options.base.map(|revision| base::named_here(ws, revision)).transpose()?;
    let declared = Config::load(ws.root())?.suites;
    let mut seen = None;
    let plan = match what {
        WhatToRun::Command { words, suite } => vec![plan_command(ws, words, suite, declared)?],
        WhatToRun::Suites(names) if declared.is_empty() => {
            plan_suites(ws, &names, &found_suites(ws, options.tell)?)?
        }
        WhatToRun::Suites(names) if !names.is_empty() => plan_suites(ws, &names, &declared)?,
        WhatToRun::Suites(_) => {
            let context = RunContext::here(ws)?;
            let depend_on_all = declared.values().all(|suite| suite.paths.is_none());
            // On new content all are due, and the tests need not wait for the change to be read.
            if depend_on_all && ws.read(|tx| context.recognise(tx, None))?.is_none() {
                seen = Some(context);
                plan_suites(ws, &[], &declared)?
            } else {
                let (observed, present) = judge_present(ws, context, base.as_ref())?;
                let due = due_suites(&observed, &present, &declared, options);
                if let Present::Tested(graded) = present
                    && due.is_empty()
                {
                    observed.remember_if_possible(ws, &graded.judgement);
                    return Ok(answer(ws, graded.into_reply(ws), Vec::new()));
                }
                seen = Some(observed.context);
                plan_suites(ws, &due, &declared)?
            }
        }
    };

    let interrupts = Interrupts::catch().map_err(could_not_run)?;
    let launch =
        Launch { options, base: base.as_ref(), interrupts, is_store_a_copy: store_copy.is_some() };
    let (mut last, mut unfollowed, mut suites) = (None, None, Vec::<SuiteRun>::new());
    for planned in &plan {
        (options.tell)(&format!("Running {}: {}", planned.suite, planned.job.command));
        let before = seen.take().map_or_else(|| RunContext::here(ws), Ok)?;
        let Some((graded, run)) = launch.run_suite(ws, planned, &before)? else {
            unfollowed.get_or_insert(planned);
            continue;
        };
        last = Some(graded);
        suites.push(run);
        if suites.iter().any(|run| run.was_interrupted) {
            break;
        }
    }
    // Another suite's failure comes first.
    if let Some(planned) =
        unfollowed.filter(|_| suites.iter().all(|it| it.verdict != Verdict::Fail))
    {
        return Err(planned.cannot_follow(ws.root()));
    }
    let last = last.ok_or_else(|| ErrorCode::Internal.with("No suite was run."))?;
    // The last answer is the judgement of these files, unless an earlier suite has a failure to show.
    let is_another_red =
        suites.iter().any(|run| run.verdict == Verdict::Fail && run.suite != last.run.suite);
    let judge = || judge_present(ws, RunContext::here(ws)?, base.as_ref());
    let graded = match is_another_red.then(judge).transpose()? {
        Some((_, Present::Tested(graded))) => *graded,
        _ => last,
    };
    Ok(answer(ws, graded.into_reply(ws), suites))
}

fn due_suites(
    observed: &Observed,
    present: &Present,
    declared: &Suites,
    options: &RunOptions,
) -> Vec<Suite> {
    let last_run = present.graded().map(|graded| &graded.run.suite);
    let names = Vec::from_iter(declared.keys().cloned());
    let mut due = present.judgement().standing.suites_to_run(&names, last_run);
    let lacks_proof =
        |name: &Suite| options.prove && observed.change.proofs.of(name).is_wanted(true);
    due.extend(names.into_iter().filter(lacks_proof));
    due
}

fn judge_present(
    ws: &Workspace,
    context: RunContext,
    base: Option<&Base>,
) -> Result<(Observed, Present)> {
    ws.read(|tx| {
        let observed = Observed::new(tx, context, Scope { base, ..Scope::default() })?;
        let present = Assessor::here(tx, &observed)?.judge_present(ws)?;
        Ok((observed, present))
    })
}
