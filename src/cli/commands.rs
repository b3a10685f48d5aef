//! Turns each command into an operation's arguments, and prints its answer.

use std::path::PathBuf;

use clap::CommandFactory;

use super::args::{self, Baseline, Cli, Command, Spelling};
use super::exit::Exit;
use super::format::Format;
use super::progress::TerminalProgress;
use super::{audit, demo, hook, init, output, render};
use crate::mcp;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::RunId;
use crate::model::word::Word;
use crate::ops::{self, Graded, Workspace, variable};
use crate::reply::Reply;
use crate::reply::tool_names::ToolNaming;
use crate::runner::step;

pub fn run(cli: Cli) -> Result<Exit> {
    let Cli { command, root, format, serve } = cli;
    let command = command.unwrap_or(Command::Serve(args::Serve::default()));
    let root = root.filter(|root| !hook::is_unexpanded(root));
    let root = root.or_else(|| variable("SHIPGATE_ROOT").map(PathBuf::from));
    let workspace = || open(root.clone(), format);
    match command {
        Command::Serve(own) => serve_stdio(root, own.tool_names.or(serve.tool_names))?,
        Command::Demo => demo::run(format)?,
        Command::Hook { user } => hook::run(user),
        Command::Status => super::status::run(&workspace()?, format)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Cli::command(),
                env!("CARGO_PKG_NAME"),
                &mut script,
            );
            output::exact(&String::from_utf8_lossy(&script))?;
        }
        Command::Grade { reports, exit_code, baseline } => {
            let args = ops::GradeFiles {
                paths: &reports,
                exit_code,
                baseline: baseline.as_deref(),
                base: &current_dir()?,
            };
            let graded = ops::grade_files(&args, &TerminalProgress::new())?;
            output::verdict(format, &graded, || graded.full_verdict())?;
            let exit = graded.snapshot.verdict.into();
            // The process is about to end, and freeing a million ids one by one takes a while.
            std::mem::forget(graded);
            return Ok(exit);
        }
        Command::Run(args) => return super::run::run(&mut workspace()?, args, format),
        Command::RunStep { words } => super::run::end_step(step::run(&words)),
        Command::RunScript { line } => super::run::end_step(step::run_script(&line)),
        Command::Verify(args) => return verify(&workspace()?, args, format),
        Command::Audit(args) => return audit::run(&workspace()?, &args, format),
        Command::Review(args) => return super::review::run(&workspace()?, &args, format),
        Command::Accept { findings, reason, base } => {
            let args = ops::Accept { finding_ids: findings, reason, base };
            output::reply(format, &ops::accept(&workspace()?, args)?)?;
        }
        Command::Adopt { reason } => output::reply(format, &ops::adopt(&workspace()?, &reason)?)?,
        Command::Runs { suite, page } => {
            let reply = ops::list_runs(
                &workspace()?,
                ops::ListRuns { suite, limit: page.limit, cursor: page.cursor },
            )?;
            output::either(format, &reply, |reply| render::runs(&reply.body))?;
        }
        Command::Show { run, status, bucket, case, page } => {
            if format == Format::Html && status.is_none() && bucket.is_none() && case.is_none() {
                let args = args::Verify { run: Some(run.id), ..args::Verify::default() };
                return verify(&workspace()?, args, format).map(|_| Exit::Success);
            }
            let args = ops::GetRun {
                test_run_id: run.id,
                status,
                bucket: bucket.map(Word),
                case_id: case,
                limit: page.limit,
                cursor: page.cursor,
            };
            output::either(format, &ops::get_run(&workspace()?, args)?, |reply| {
                render::results(&reply.body)
            })?;
        }
        Command::Freeze { run, replace, reason } => {
            let args = ops::Freeze { test_run_id: run.id, replace: Some(replace), reason };
            output::reply(format, &ops::freeze(&workspace()?, args)?)?;
        }
        Command::Waive { cases, criterion, reason, expires, revoke } => {
            let args = ops::Waive {
                ac_id: criterion,
                case_ids: Some(cases),
                reason,
                expires_at: expires,
                revoke: Some(revoke),
            };
            output::reply(format, &ops::waive(&workspace()?, args)?)?;
        }
        Command::Retire { case, reason, suite } => {
            let args = ops::UpdateCase {
                retire: Some(true),
                ..ops::UpdateCase::of(case, Some(reason), suite)
            };
            output::reply(format, &ops::update_case(&workspace()?, args)?)?;
        }
        Command::Rename { old, new, reason, suite } => {
            let args =
                ops::UpdateCase { rename_to: Some(new), ..ops::UpdateCase::of(old, reason, suite) };
            output::reply(format, &ops::update_case(&workspace()?, args)?)?;
        }
        Command::Ship { run, version, accept, reason } => {
            let args = ops::Ship {
                test_run_id: run.clone().unwrap_or_else(RunId::latest),
                version,
                session_id: None,
                accept: Some(accept.into_iter().map(Word).collect()),
                reason,
            };
            return ship(&workspace()?, args, run, format);
        }
        Command::Log => output::either(format, &ops::log(&workspace()?)?, render::log)?,
        Command::Prune { keep, dry_run } => {
            output::reply(format, &ops::prune(&workspace()?, keep, dry_run)?)?
        }
        Command::Baseline(Baseline::Export { suite }) => {
            output::exact(&ops::export_baseline(&workspace()?, suite)?)?
        }
        Command::Init { client, options } => {
            output::reply(format, &init::init(&workspace()?, client, &options)?)?
        }
    }
    Ok(Exit::Success)
}

fn serve_stdio(root: Option<PathBuf>, spelling: Option<Spelling>) -> Result<()> {
    let from_client = || {
        ["QA_PROJECT_ROOT", "CLAUDE_PROJECT_DIR"].into_iter().find_map(variable).map(PathBuf::from)
    };
    let naming = spelling.map(|spelling| match spelling {
        Spelling::Dotted => ToolNaming::Dotted,
        Spelling::Underscore => ToolNaming::Underscore,
    });
    let served = mcp::serve(root.or_else(from_client).unwrap_or_else(|| ".".into()), naming);
    served
        .map_err(|error| ErrorCode::Internal.with(format!("The server could not start: {error}.")))
}

fn current_dir() -> Result<PathBuf> {
    dunce::canonicalize(".").map_err(|error| {
        ErrorCode::BadArgument
            .with(format!("The current directory cannot be used ({error}). Change to another."))
    })
}

fn open(root: Option<PathBuf>, format: Format) -> Result<Workspace> {
    // JSON is the tool's own reply, so it names tools and not commands.
    let naming = if format == Format::Json { ToolNaming::Dotted } else { ToolNaming::CommandLine };
    let here = current_dir()?;
    let mut workspace =
        Workspace::open(root.as_ref().unwrap_or(&here), naming, Box::new(TerminalProgress::new()))?;
    workspace.base = here;
    Ok(workspace)
}

fn verify(ws: &Workspace, args: args::Verify, format: Format) -> Result<Exit> {
    let args::Verify { reports, run, suite, exit_code, accept } = args;
    let reply = if reports.is_empty() {
        match (run, suite) {
            (None, Some(suite)) => graded(ws, Some(ops::latest_of_suite(ws, &suite)?))?,
            (run, _) => graded(ws, run)?,
        }
    } else {
        let args = ops::Import {
            paths: reports,
            exit_code,
            test_run_id: run,
            suite,
            ..ops::Import::default()
        };
        ops::import(ws, args)?
    };
    output::verdict(format, &reply, || ops::full_verdict(ws, &reply.body))?;
    Ok(Exit::of_run(&reply.body, &accept))
}

/// Of a run, or else of the files that are checked out.
fn graded(ws: &Workspace, run: Option<RunId>) -> Result<Reply<Graded>> {
    match run {
        Some(test_run_id) => ops::verify(ws, ops::Verify { test_run_id, session_id: None }),
        None => ops::verify_present(ws),
    }
}

/// A refusal exits with the status that `verify` would give.
fn ship(ws: &Workspace, args: ops::Ship, run: Option<RunId>, format: Format) -> Result<Exit> {
    match if run.is_some() { ops::ship(ws, args) } else { ops::ship_present(ws, args) } {
        Ok(reply) => output::reply(format, &reply).map(|()| Exit::Success),
        Err(error) if error.code == ErrorCode::NotShippable => {
            output::error(format, &error);
            Ok(match graded(ws, run)?.body.snapshot.verdict.into() {
                Exit::Success => Exit::NotReady,
                unpassed => unpassed,
            })
        }
        Err(error) => Err(error),
    }
}
