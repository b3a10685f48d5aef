//! What the worktree and the stored runs say about a plan's evidence.

use std::path::Path;

use crate::grade::plans::{Checker, Expect, fixed};
use crate::model::case_set::CaseSet;
use crate::model::error::Result;
use crate::model::ids::{RunId, Suite};
use crate::ops::assess::Assessor;
use crate::ops::checked_out::CheckedOut;
use crate::ops::context::RunContext;
use crate::ops::ingest::reports::{Judge, Provenance};
use crate::ops::observed::{Observed, Scope};
use crate::ops::workspace::Workspace;

/// How far back a failure is looked for in each suite, and how many failing runs are compared.
const RECENT_RUNS: usize = 100;
const FAILING_RUNS: usize = 12;

/// Git is asked only for a plan that needs a pass.
fn needs_a_pass(checker: &Checker) -> bool {
    checker.expects(&[Expect::Passed, Expect::Fixed])
}

pub fn is_run_stale(ws: &Workspace, checker: &Checker, id: &RunId) -> Result<bool> {
    if !needs_a_pass(checker) {
        return Ok(false);
    }
    let run = ws.read(|tx| ws.run(tx, id))?;
    let context = ws.read(|tx| RunContext::of_run(ws, tx, &run))?;
    let has_changed = match (run.content, context.worktree()) {
        (Some(content), Some(_)) => ws.read(|tx| context.changed_since(tx, content))?.is_some(),
        (content, _) => content.is_some(),
    };
    Ok(has_changed || !run.flags.is_fresh())
}

pub fn is_report_stale(ws: &Workspace, checker: &Checker, path: &Path) -> Result<bool> {
    if !needs_a_pass(checker) {
        return Ok(false);
    }
    let context = &RunContext::for_results(ws, None, &[path])?;
    let files = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    let newest = files
        .filter_map(|file| {
            Some((
                file.metadata().ok().filter(|file| file.is_file())?.modified().ok()?,
                file.into_path(),
            ))
        })
        .max();
    ws.read(|tx| {
        let judge = Judge {
            tx,
            context,
            run: None,
            suite: &Suite::default(),
            exit_code: None,
            provenance: Provenance::Imported { is_own_command: false },
        };
        newest.map_or(Ok(false), |(_, report)| judge.is_stale(&report))
    })
}

/// Tells the checker of the cases that failed on this branch or without the change, and pass on its present content.
pub fn note_fixed(ws: &Workspace, checker: &mut Checker) -> Result<()> {
    if !checker.expects(&[Expect::Fixed]) {
        return Ok(());
    }
    let context = RunContext::here(ws)?;
    ws.read(|tx| {
        let branch = CheckedOut::observe(tx, &context)?.view(tx)?;
        let mut failing = Vec::new();
        for suite in branch.ledgers.keys() {
            let runs = tx.history(&branch.name, suite, RECENT_RUNS)?.into_iter();
            failing.extend(
                runs.filter(|run| !run.results.failed.is_empty() && !run.flags.self_reported)
                    .take(FAILING_RUNS),
            );
        }
        let runs: Vec<_> = failing.iter().map(|run| run.no).collect();
        let observed =
            Observed::new(tx, context, Scope { earlier_runs: &runs, ..Scope::default() })?;
        let assessor = Assessor::new(tx, &observed, branch)?;
        let (content, mut fixed) = (observed.context.recognise(tx, None)?, CaseSet::default());
        for (run, since) in
            failing.iter().filter_map(|run| Some((run, observed.change.earlier.get(&run.no)?)))
        {
            let cases = fixed::with_same_checks(&tx.failures(run.no)?, since, &assessor.sources);
            fixed |= &(assessor.branch.follow(&cases, run.created_at)
                & &assessor.suites().named(&run.suite, content)?.on_content.passed);
        }
        let ids = tx.names(&fixed)?;
        checker.note_fixed(fixed.iter().filter_map(|case| ids.get(case)));
        let suites = assessor.suites().all(content, None)?;
        let proofs = suites.iter().flat_map(|suite| &suite.proof.stored);
        checker.note_fixed(proofs.flat_map(|proof| &proof.undoing.proven_by));
        Ok(())
    })
}
