//! Gathers what the rules need to know from the store, and asks them.

use std::sync::LazyLock;

use foldhash::HashSet;
use jiff::Timestamp;

use super::base::{BaseKind, CUT_OFF};
use super::branch::BranchLedgers;
use super::graded::{Graded, GradingInputs, Judgement, Present};
use super::observed::Observed;
use super::suites::Suites;
use super::workspace::Workspace;
use super::{baseline_lines, cases};
use crate::config::Config;
use crate::grade::audit::Finding;
use crate::grade::definitions::CaseSources;
use crate::grade::failures::failure::PastFailure;
use crate::grade::ledger::retirement::Retirement;
use crate::grade::readiness::findings::{FindingFacts, OpenFindings};
use crate::grade::readiness::{
    self, ChangesSinceRun, ContentFacts, Facts, RunFacts, RunOnContent, SuiteFacts,
};
use crate::grade::results::FailedCase;
use crate::grade::verdict::{Grading, Origin, Snapshot};
use crate::grade::waivers::Waivers;
use crate::model::case_set::CaseSet;
use crate::model::error::Result;
use crate::model::ids::{ContentNo, CriterionId, FindingId, Label, RunId, SessionId, Suite};
use crate::reply::concerns::{ReadinessReply, Wording};
use crate::reply::size;
use crate::store::{Run, StoredCriterion, Tx};
use crate::worktree::{NoGit, Worktree};

/// A worktree and a branch, with what the store adds to them.
pub struct Assessor<'a> {
    pub tx: &'a Tx<'a>,
    pub observed: &'a Observed,
    pub branch: BranchLedgers,
    /// Those that the checked-out work answers for.
    pub failures: Vec<PastFailure>,
    pub sources: CaseSources<'a>,
    waivers: Waivers,
    pub waived: CaseSet,
    accepted: HashSet<FindingId>,
}

impl<'a> Assessor<'a> {
    /// With the ledgers of the branch that is checked out, for a caller that does not change them.
    pub fn here(tx: &'a Tx, observed: &'a Observed) -> Result<Self> {
        Self::new(tx, observed, observed.branch.view(tx)?)
    }

    pub fn new(tx: &'a Tx, observed: &'a Observed, branch: BranchLedgers) -> Result<Self> {
        let sources = observed.change.sources(observed.definitions(tx)?);
        Self::with_parts(tx, observed, branch, observed.failures(tx)?, sources)
    }

    pub fn with_parts(
        tx: &'a Tx,
        observed: &'a Observed,
        branch: BranchLedgers,
        failures: Vec<PastFailure>,
        sources: CaseSources<'a>,
    ) -> Result<Self> {
        let waivers = branch.waivers(tx, Timestamp::now())?;
        let accepted = baseline_lines::accepted(tx, &branch, &observed.change.tests.findings)?;
        Ok(Self {
            tx,
            observed,
            branch,
            failures,
            sources,
            waived: waivers.cases(),
            waivers,
            accepted,
        })
    }

    /// For this judgement alone.
    pub fn accept_once(&mut self, findings: impl Iterator<Item = FindingId>) {
        self.accepted.extend(findings);
    }

    pub fn suites(&self) -> Suites<'_> {
        Suites {
            tx: self.tx,
            observed: self.observed,
            branch: &self.branch,
            failures: &self.failures,
        }
    }

    pub fn open_findings(&self, suites: &[SuiteFacts]) -> OpenFindings {
        let (sources, accepted, waived) = (&self.sources, &self.accepted, &self.waived);
        let change = &self.observed.change;
        FindingFacts { suites, earlier: &change.earlier, sources, accepted, waived }
            .judge(&change.tests)
    }

    /// Those that are open on the checked-out files.
    pub fn present_findings(&self) -> Result<Vec<Finding>> {
        Ok(self.open_findings(&self.suites().all(None, None)?).findings)
    }

    pub fn content_facts<'s>(
        &'s self,
        content: Option<ContentNo>,
        suites: &'s [SuiteFacts],
        open: &'s OpenFindings,
    ) -> ContentFacts<'s> {
        let Observed { context, change, changed_files, base, .. } = self.observed;
        ContentFacts {
            is_known: content.is_some(),
            is_committed: context.worktree().is_some_and(Worktree::is_as_committed),
            work: changed_files.as_ref().filter(|_| base.kind != BaseKind::CutOff),
            sources: &self.sources,
            earlier: &change.earlier,
            change: &change.tests,
            open,
            waived: &self.waived,
            suites,
        }
    }

    /// At once on this branch, and on any other when its tests are absent there.
    pub fn retire(&mut self, cases: &CaseSet, suite: Option<&Suite>) -> Result<()> {
        let retirement = Retirement {
            at: Timestamp::now(),
            branch: self.branch.name.clone(),
            suite: suite.cloned(),
            still_defined: cases.iter().filter(|&case| self.sources.can_run(case)).collect(),
            cases: cases.clone(),
        };
        let ledgers = self.branch.ledgers.iter_mut().filter(|(suite, _)| retirement.covers(suite));
        ledgers.for_each(|(_, ledger)| ledger.retired |= cases);
        self.branch.save_all(self.tx)?;
        Ok(self.tx.add_retirement(&retirement)?)
    }

    /// Judges the checked-out files, whichever run was the latest.
    pub fn judge_present(self, ws: &Workspace) -> Result<Present> {
        let content = self.observed.context.recognise(self.tx, None)?;
        let suites = self.suites().with_causes(content, None)?;
        let open = self.open_findings(&suites);
        let mut runs = Vec::new();
        for (content, suite) in
            content.iter().flat_map(|&it| suites.iter().map(move |suite| (it, suite)))
        {
            runs.extend(self.tx.runs_on_content(content, &suite.name)?);
        }
        runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.no));
        let facts = self.content_facts(content, &suites, &open);
        let on_content = |run: &'_ Run| RunOnContent {
            suite: run.suite.clone(),
            results: run.results.clone(),
            is_fresh: run.flags.is_fresh(),
        };
        let Some((position, together)) =
            readiness::speaking_run(&facts, &Vec::from_iter(runs.iter().map(on_content)))
        else {
            return Ok(Present::Untested(Box::new(self.judge(ws, facts, None, &[], &[])?)));
        };
        let mut run = runs.swap_remove(position);
        run.results = together.unwrap_or(run.results);
        let failures = self.tx.failures(run.no)?;
        Ok(Present::Tested(Box::new(self.grade_with(ws, run, None, failures, &suites, &open)?)))
    }

    /// By the ledgers of the run's own branch.
    pub fn grade_stored(
        ws: &Workspace,
        tx: &'a Tx,
        observed: &'a Observed,
        run: &RunId,
        session: Option<&SessionId>,
    ) -> Result<Graded> {
        let run = ws.run(tx, run)?;
        Self::new(tx, observed, BranchLedgers::load(tx, &run.branch)?)?
            .grade(ws, run, session, None)
    }

    /// `session` is one that the call names. `failures` are the run's, if they need not be loaded.
    pub fn grade(
        self,
        ws: &Workspace,
        run: Run,
        session: Option<&SessionId>,
        failures: Option<Vec<FailedCase>>,
    ) -> Result<Graded> {
        let suites = self.suites().with_causes(run.content, Some(&run.suite))?;
        let open = self.open_findings(&suites);
        let failures = failures.map_or_else(|| self.tx.failures(run.no), Ok)?;
        self.grade_with(ws, run, session, failures, &suites, &open)
    }

    fn grade_with(
        self,
        ws: &Workspace,
        run: Run,
        session: Option<&SessionId>,
        failures: Vec<FailedCase>,
        suites: &[SuiteFacts],
        open: &OpenFindings,
    ) -> Result<Graded> {
        let unknown = SuiteFacts::default();
        let suite = suites.iter().find(|suite| suite.name == run.suite).unwrap_or(&unknown);
        let has_started = run.arrived_at.is_some();
        let grading =
            Grading::new(&run.results, has_started, &suite.ledger.baseline(), &self.waived);
        let ids = self.tx.names(&grading.mentioned())?;
        let origin = Origin {
            test_run_id: Some(run.id.clone()),
            suite: run.suite.clone(),
            git: run.git.clone(),
        };
        let snapshot = size::fit_snapshot(Snapshot::new(&grading, origin, &failures, &ids));

        let changes = &self.changes_since(&run)?;
        let facts =
            RunFacts { suite, results: &run.results, has_started, flags: &run.flags, changes };
        let of_feature =
            run.feature.as_ref().map(|feature| self.tx.criteria_of(feature)).transpose()?;
        let sessions: Vec<_> = run.session.iter().chain(session).collect();
        let content = self.content_facts(run.content, suites, open);
        let judgement =
            self.judge(ws, content, Some(facts), &of_feature.unwrap_or_default(), &sessions)?;
        let readiness = self
            .wording(ws, &run.suite)
            .readiness(&judgement.standing.readiness, &judgement.mentioned.ids);
        Ok(Graded {
            readiness: readiness.fitted(size::room_beside(&snapshot)),
            base: self.observed.base.base.commit.clone(),
            snapshot,
            judgement,
            remarks: String::new(),
            run,
            inputs: GradingInputs { grading, failures, ids, waivers: self.waivers },
        })
    }

    /// The criteria of the worktree's open session bind, and so do those that the caller brings.
    fn judge(
        &self,
        ws: &Workspace,
        content: ContentFacts,
        run: Option<RunFacts>,
        of_feature: &[StoredCriterion],
        sessions: &[&SessionId],
    ) -> Result<Judgement> {
        let (tx, Observed { context, branch, base, .. }) = (self.tx, self.observed);
        let open_session = tx.open_session(&context.key, &branch.name)?;
        let mut stored = of_feature.to_vec();
        for session in sessions.iter().copied().chain(&open_session) {
            stored.extend(tx.criteria_of_session(session)?);
        }
        let criteria = &self.unwaived(stored);
        let missing_base = (base.kind == BaseKind::CutOff).then_some(CUT_OFF);
        let standing = readiness::judge(&Facts { content, run, criteria, missing_base });
        let concerns = standing.readiness.concerns.iter().chain(&standing.obstacles);
        let mentioned = cases::named(tx, &self.sources, &ReadinessReply::mentioned(concerns))?;
        let is_of_these_files =
            run.is_none_or(|run| run.has_started && *run.changes == ChangesSinceRun::None);
        let suite = run.map(|run| run.suite.name.clone()).unwrap_or_default();
        let worded = |concern| self.wording(ws, &suite).concern(concern, &mentioned.ids);
        let obstacles = standing.obstacles.iter().map(worded).collect();
        Ok(Judgement {
            standing,
            mentioned,
            obstacles,
            is_of_these_files,
            is_tested: run.is_some(),
            open_session,
        })
    }

    fn unwaived(&self, stored: Vec<StoredCriterion>) -> Vec<(CriterionId, Label, CaseSet)> {
        let (now, mut seen) = (Timestamp::now(), HashSet::default());
        let distinct = stored.into_iter().filter(|it| seen.insert(it.id.clone()));
        let criteria = distinct.map(|it| self.branch.criterion(it));
        criteria
            .filter(|it| it.waiver_in_force(now).is_none())
            .map(|it| (it.id, it.text, it.cases))
            .collect()
    }

    fn wording<'s>(&'s self, ws: &Workspace, suite: &'s Suite) -> Wording<'s> {
        static NO_SETTINGS: LazyLock<Config> = LazyLock::new(Config::default);
        let config = self.observed.context.worktree().map_or(&*NO_SETTINGS, Worktree::config);
        Wording { naming: ws.naming, config, suite }
    }

    fn changes_since(&self, run: &Run) -> Result<ChangesSinceRun> {
        let context = &self.observed.context;
        Ok(match (&context.observation, run.content) {
            _ if run.arrived_at.is_none() => ChangesSinceRun::None,
            (Err(NoGit::NoRepository), None) => ChangesSinceRun::NoRepository,
            (Err(NoGit::NoRepository), Some(_)) => ChangesSinceRun::WorktreeGone,
            (Err(NoGit::Fails(error)), _) => ChangesSinceRun::GitFails(error.to_string()),
            (Ok(_), None) => {
                let cause = run.no_git.as_deref().unwrap_or_default();
                ChangesSinceRun::GitFails(format!("when the tests ran, {cause}"))
            }
            (Ok(_), Some(content)) => match context.changed_since(self.tx, content)? {
                Some(files) => ChangesSinceRun::Changed(files),
                None => self
                    .observed
                    .git_error()
                    .map_or(ChangesSinceRun::None, ChangesSinceRun::GitFails),
            },
        })
    }
}
