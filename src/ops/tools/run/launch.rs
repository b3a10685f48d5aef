//! Runs one suite, records it, and goes on to its proof.

use std::{fs, io};

use super::answer::{ImportCall, SuiteRun};
use super::plan::Planned;
use crate::grade::base::stored::Base;
use crate::model::case::Case;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::RunId;
use crate::ops::assess::Assessor;
use crate::ops::context::RunContext;
use crate::ops::graded::Graded;
use crate::ops::observed::{Observed, Scope};
use crate::ops::proof::{Evidence, Prover, Subject};
use crate::ops::tools::import::{Executed, OWN_COMMAND_MARK, import_executed};
use crate::ops::workspace::Workspace;
use crate::report;
use crate::runner::{self, Echo, Ending, Execution, Finished, Interrupts};

pub struct RunOptions<'a> {
    pub echo: Echo,
    /// A revision whose merge base stands in place of the branch's own base.
    pub base: Option<&'a str>,
    /// Lifts the limit of `prove_seconds`, and tries again what was not tried.
    pub prove: bool,
    /// Gets a line for the person as each suite starts.
    pub tell: &'a dyn Fn(&str),
    /// Gets one for each step of a proof.
    pub tell_step: &'a dyn Fn(&str),
}

/// What the suites of one call share.
pub struct Launch<'a> {
    pub options: &'a RunOptions<'a>,
    pub base: Option<&'a Base>,
    pub interrupts: Interrupts,
    pub is_store_a_copy: bool,
}

/// A recorded run, and the look at the worktree by which it was judged.
type Judged = (Graded, Observed);

impl Launch<'_> {
    /// `None` if its command succeeded, and left nothing to grade.
    pub fn run_suite(
        &self,
        ws: &Workspace,
        planned: &Planned,
        before: &RunContext,
    ) -> Result<Option<(Graded, SuiteRun)>> {
        let (execution, echo) = (Execution::prepare().map_err(could_not_run)?, self.options.echo);
        let finished = execution.run(&planned.job, echo, &self.interrupts, &*ws.progress);
        let Finished { reports, exit_code, ending, output_tail, is_unfollowed, took, runners } =
            finished.map_err(could_not_run)?;
        if is_unfollowed {
            return Ok(None);
        }
        let is_own_command = planned.is_declared_command && ending == Ending::Exited;
        let log =
            (echo == Echo::Off).then(|| execution.keep_log()).transpose().map_err(could_not_run)?;
        let kept = self.is_store_a_copy.then(|| execution.keep_reports(&reports));
        let kept = kept.transpose().map_err(could_not_run)?;
        let may_prove = is_own_command && planned.is_proven && !runner::is_inside_a_run();
        let cases = may_prove.then(|| report::merge(reports.clone())).transpose()?;
        let (suite, base) = (|| planned.suite.clone(), self.base);
        let executed =
            Executed { before, reports, exit_code, suite: suite(), is_own_command, base };
        let (mut graded, mut observed) = import_executed(ws, executed)?;

        let (mut evidence, mut was_interrupted) = (Evidence::default(), ending != Ending::Exited);
        if let Some(cases) = cases {
            let config = observed.worktree().map(|worktree| worktree.config());
            let seconds = config.map(|it| it.prove_seconds_of(it.suites.get(&planned.suite)));
            let subject = Subject {
                job: &planned.job,
                took,
                runners,
                seconds: seconds.filter(|_| !self.options.prove),
                interrupts: &self.interrupts,
                tell: self.options.tell_step,
            };
            let proved = self.prove(ws, (&graded, &observed), subject, cases, &mut evidence)?;
            was_interrupted = proved.was_interrupted;
            if let Some((again, look)) = proved.judged {
                (graded, observed) = (Graded { remarks: graded.remarks, ..again }, look);
            }
        }
        // Only now, for a ready commit becomes the base, and would leave no change to prove.
        ws.update(|tx| observed.remember(tx, &graded.judgement, false))?;
        if let Some(folder) = kept.as_ref().filter(|_| is_own_command) {
            let json = serde_json::to_vec(&evidence).map_err(io::Error::from);
            json.and_then(|it| fs::write(folder.join(OWN_COMMAND_MARK), it))
                .map_err(could_not_run)?;
        }
        let import = |kept| ImportCall {
            paths: [kept],
            exit_code,
            suite: suite(),
            cwd: ws.root().to_owned(),
        };
        let run = SuiteRun {
            suite: suite(),
            command: planned.job.command.to_string(),
            verdict: graded.snapshot.verdict,
            exit_code,
            was_interrupted,
            remarks: graded.remarks.clone(),
            output_tail,
            log,
            import: kept.map(import),
        };
        Ok(Some((graded, run)))
    }

    /// Tries the failing tests on the base, and then, if nothing new fails, the three steps.
    fn prove(
        &self,
        ws: &Workspace,
        (graded, observed): (&Graded, &Observed),
        subject: Subject,
        cases: Vec<Case>,
        evidence: &mut Evidence,
    ) -> Result<Proved> {
        let (run, mut proved) = (&graded.run, Proved::default());
        let state = observed.change.proofs.of(&run.suite);
        let passes = |graded: &Graded| graded.judgement.standing.passing.contains(&run.suite);
        let is_wanted = state.is_wanted(self.options.prove);
        let may_be_old = !run.results.failed.is_empty() && state.is_changed;
        let has_work = if passes(graded) { is_wanted } else { may_be_old };
        let Some(worktree) = observed.worktree().filter(|_| has_work && run.flags.is_fresh())
        else {
            return Ok(proved);
        };
        let prover = Prover::new(ws, (observed, worktree), &run.suite, subject, cases)?;
        let save = |evidence: &Evidence| {
            evidence.save(ws, &observed.context, &run.suite)?;
            self.judge_again(ws, &run.id).map(Some)
        };
        if let Some(base) = observed.change.base_fingerprint.filter(|_| !passes(graded)) {
            let known = ws.read(|tx| Ok(tx.base_trial(base, &run.suite)?))?;
            let known = if self.options.prove { Default::default() } else { known };
            if let Some(trial) = prover.try_on_base(known) {
                evidence.at_base = Some((base.0, trial));
                proved.judged = save(evidence)?;
            }
        }
        if is_wanted && passes(proved.judged.as_ref().map_or(graded, |it| &it.0)) {
            evidence.proof = prover.prove();
            proved.judged = save(evidence)?;
        }
        Ok(Proved { was_interrupted: prover.was_interrupted(), ..proved })
    }

    fn judge_again(&self, ws: &Workspace, run: &RunId) -> Result<Judged> {
        let context = RunContext::here(ws)?;
        ws.read(|tx| {
            let observed =
                Observed::new(tx, context, Scope { base: self.base, ..Scope::default() })?;
            Ok((Assessor::grade_stored(ws, tx, &observed, run, None)?, observed))
        })
    }
}

#[derive(Default)]
struct Proved {
    /// None if nothing was stored.
    judged: Option<Judged>,
    was_interrupted: bool,
}

pub fn could_not_run(error: io::Error) -> Error {
    ErrorCode::Internal.with(format!(
        "The tests could not be run ({error}). It takes `sh`, and room in a temporary directory, \
         which TMPDIR can name."
    ))
}
