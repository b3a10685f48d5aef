//! [`Incoming::observe`] asks git and reads the sources. [`Incoming::write`] then needs only the store.

use jiff::Timestamp;

use super::batch::{Batch, FreshRange, ResultOrigin};
use super::details;
use super::ledger::LedgerUpdate;
use crate::grade::arrival::{self, Arrival};
use crate::grade::base::stored::Base;
use crate::grade::content_results::{FreshResults, IncomingResults};
use crate::grade::definitions::tie::Index;
use crate::grade::definitions::{Definition, Definitions};
use crate::grade::failures::failure;
use crate::grade::results::{FailedCase, Results};
use crate::model::case::MAX_CASES;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::ContentNo;
use crate::model::text::quote;
use crate::ops::assess::Assessor;
use crate::ops::branch::BranchLedgers;
use crate::ops::context::RunContext;
use crate::ops::observed::{Observed, Scope};
use crate::ops::sources;
use crate::ops::workspace::Workspace;
use crate::store::{Run, Tx};
use crate::worktree::git::history;

/// A batch, with all that git and the sources say about it.
pub struct Incoming {
    pub observed: Observed,
    batch: Batch,
    /// Where each case is defined. Empty if there are no tests to tie them to.
    definitions: Vec<Option<Definition>>,
    is_work_stashed: bool,
}

impl Incoming {
    /// `run` is None for a new one.
    pub fn observe(
        tx: &Tx,
        context: RunContext,
        run: Option<&Run>,
        base: Option<&Base>,
        batch: Batch,
    ) -> Result<Self> {
        // Compared now, so that it need not be under the lock.
        context.recognise(tx, run.and_then(|run| run.content))?;
        let observed = Observed::new(tx, context, Scope { base, run, ..Scope::default() })?;
        let (inventory, mut definitions) = (&observed.change.inventory, Vec::new());
        if batch.origin != ResultOrigin::TypedIn && !inventory.is_empty() {
            let index = Index::new(inventory);
            definitions.extend(batch.cases.iter().map(|case| index.tie(&case.id)));
        }
        let is_work_stashed = !tx.retirements()?.is_empty()
            && observed.worktree().is_some_and(|worktree| {
                worktree.is_as_committed()
                    && history::commit_named(worktree.root(), "refs/stash").is_some()
            });
        Ok(Self { observed, batch, definitions, is_work_stashed })
    }

    /// A run that already has results stays on its branch.
    pub fn enter_branch(&self, tx: &Tx, run: Option<&Run>) -> Result<BranchLedgers> {
        match run.filter(|run| run.arrived_at.is_some()) {
            Some(run) => BranchLedgers::load(tx, &run.branch),
            None => self.observed.branch.enter(tx),
        }
    }

    /// Returns what a verdict on the run needs: with the run's failures, if these are all of them.
    pub fn write<'s>(
        &'s self,
        ws: &Workspace,
        tx: &'s Tx,
        run: &mut Run,
        mut branch: BranchLedgers,
        content: Option<ContentNo>,
    ) -> Result<(Assessor<'s>, Option<Vec<FailedCase>>)> {
        let (Batch { cases, origin, .. }, observed) = (&self.batch, &self.observed);
        self.bind_to_worktree(tx, run, &branch, content)?;
        let numbers = self.register(tx, run)?;
        ws.progress.check()?;
        let sources = observed.change.sources(self.save_definitions(tx, &numbers)?);

        let mut results = Results::default();
        cases.iter().zip(&numbers).for_each(|(case, &no)| results.add(no, &case.outcome));
        let known_tests = branch.all(|ledger| ledger.tests.clone()) | &sources.with_known_test;
        let failed = details::save(ws, tx, run, &observed.context.root, cases, &numbers)?;
        let run_errors = failed.iter().filter(|failed| arrival::is_run_error(failed, &known_tests));
        results.run_errors = run_errors.map(|failed| failed.case).collect();
        run.results.absorb(&results);
        check_size(run)?;

        let reported = branch.all(|ledger| ledger.reported.clone());
        let at = self.note_origin(run, &results, &reported);
        let is_reported = *origin != ResultOrigin::TypedIn;
        let fresh = |range: &FreshRange| {
            let cases = numbers[range.cases.clone()].iter().copied().collect();
            let cases =
                if is_reported { cases } else { arrival::typed_in_counts(&cases, &reported) };
            FreshResults { cases, as_of: range.as_of }
        };
        let fresh: Vec<_> = self.batch.fresh.iter().map(fresh).collect();

        observed.remember_move(tx)?;
        let stored = observed.failures(tx)?;
        let (mut failures, numbered) = (stored.clone(), || numbers.iter().copied().zip(cases));
        let update = LedgerUpdate {
            tx,
            suite: &run.suite,
            results: &run.results,
            sources: &sources,
            change: &observed.change,
        };
        update.follow_moves(&mut branch, &mut failures)?;
        update.follow_bare_names(&mut branch, numbered())?;
        update.follow_retirements(
            &mut branch,
            &failures,
            is_reported,
            content,
            self.is_work_stashed,
        )?;

        let mut assessor = Assessor::with_parts(tx, observed, branch, failures, sources)?;
        let arrival = Arrival {
            run: run.no,
            incoming: IncomingResults { results: &results, at, fresh: &fresh },
            of_run: &run.results,
            namesakes: failure::namesakes(
                numbered().map(|(no, case)| (no, &case.id)),
                &results.failed,
            ),
            is_reported,
            is_own_command: matches!(origin, ResultOrigin::Reports { is_own_command: true, .. }),
            git_failed: observed.git_error().is_some(),
            work: &observed.work,
        };
        let suites = assessor.suites().all(content, Some(&run.suite))?;
        let open = assessor.open_findings(&suites);
        let mut suite = suites.iter().find(|it| it.name == run.suite).cloned().unwrap_or_default();
        arrival::receive(
            &mut suite,
            &assessor.content_facts(content, &suites, &open),
            &arrival,
            &mut run.flags,
        );

        tx.save_content_results(content, &run.suite, &suite.on_content)?;
        tx.save_suite_history(&run.suite, &suite.history)?;
        assessor.failures.retain(|failure| failure.suite != run.suite);
        assessor.failures.extend(suite.failures);
        tx.replace_failures(&stored, &assessor.failures)?;
        *assessor.branch.ledger(&run.suite) = suite.ledger;
        assessor.branch.save(tx, &run.suite)?;
        tx.save_run(run)?;
        Ok((assessor, (results.failed == run.results.failed).then_some(failed)))
    }

    /// The cases' numbers, in order.
    fn register(&self, tx: &Tx, run: &Run) -> Result<Vec<CaseNo>> {
        let cases = &self.batch.cases;
        let numbers = tx.register_all(&cases.iter().map(|case| &case.id).collect::<Vec<_>>())?;
        if let Some(position) = numbers.iter().position(|&no| run.locked.contains(no)) {
            return Err(ErrorCode::ResultLocked.with(format!(
                "{} already has a result from a report in this run. Run the tests again and import the report \
                 as a new run, without a testRunId.",
                quote(cases[position].id.as_str())
            )));
        }
        Ok(numbers)
    }

    /// Returns when the results were produced, as far as is known.
    fn note_origin(&self, run: &mut Run, results: &Results, reported: &CaseSet) -> Timestamp {
        let now = self.observed.context.at;
        match self.batch.origin {
            ResultOrigin::Reports { written, .. } => {
                run.locked |= &results.all();
                now.min(written)
            }
            ResultOrigin::TypedIn => {
                (run.flags.self_reported, run.flags.stands_in_for_report) =
                    (true, !reported.is_empty());
                now
            }
        }
    }

    /// First results fix the run's worktree, branch and content.
    fn bind_to_worktree(
        &self,
        tx: &Tx,
        run: &mut Run,
        branch: &BranchLedgers,
        content: Option<ContentNo>,
    ) -> Result<()> {
        let context = &self.observed.context;
        self.observed.change.new_outlines.save(tx)?;
        if run.arrived_at.is_some() {
            run.flags.mixed |= run.content.zip(content).is_some_and(|(first, now)| first != now);
            return Ok(());
        }
        run.branch = branch.name.clone();
        run.worktree = context.key.clone();
        run.worktree_path = context.root.clone();
        run.arrived_at = Some(context.at);
        run.content = content;
        match &context.observation {
            Ok(worktree) => {
                run.git = worktree.git_state();
                sources::keep_for_run(tx, worktree, run.no)?;
            }
            Err(cause) => run.no_git = Some(cause.to_string()),
        }
        Ok(())
    }

    /// Returns those of every case, with these among them.
    fn save_definitions(&self, tx: &Tx, numbers: &[CaseNo]) -> Result<Definitions> {
        let mut known = self.observed.definitions(tx)?;
        if self.batch.origin == ResultOrigin::TypedIn
            || (known.is_empty() && self.definitions.is_empty())
        {
            return Ok(known);
        }
        for (position, &case) in numbers.iter().enumerate() {
            let now = self.definitions.get(position).copied().flatten();
            let before = match now {
                Some(now) => known.insert(case, now),
                None => known.remove(&case),
            };
            if before != now {
                tx.set_definition(case, now)?;
            }
        }
        Ok(known)
    }
}

pub fn check_size(run: &Run) -> Result<()> {
    if run.results.all().len() > MAX_CASES as u64 {
        return Err(ErrorCode::TooLarge
            .with(format!("A run holds at most {MAX_CASES} cases. Split the tests into suites.")));
    }
    Ok(())
}
