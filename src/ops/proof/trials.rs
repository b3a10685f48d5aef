//! Makes runs in the copy, within the time that is allowed, and none of them twice.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::grade::proof::cases::{Homes, Selection};
use crate::grade::proof::change::{Change, Mix};
use crate::grade::proof::record::Reason;
use crate::grade::proof::trial::Trial;
use crate::model::case::{Case, Outcome};
use crate::model::progress::NoProgress;
use crate::model::runner::{Ecosystem, Runner};
use crate::ops::context::RunContext;
use crate::ops::workspace::Workspace;
use crate::report;
use crate::runner::copy::{CopyError, WorktreeCopy};
use crate::runner::{self, Echo, Ending, Execution, Interrupts, Job, Limits};
use crate::worktree::Worktree;
use crate::worktree::git::copies;

/// A run hangs if it is silent for so many times the suite's own time, and the allowance.
const HANG_FACTOR: u32 = 5;
const SILENCE_ALLOWANCE: Duration = Duration::from_secs(10);
/// A compiler says nothing while it works, and the copy's first build starts cold.
const COMPILER_ALLOWANCE: Duration = Duration::from_secs(180);
/// For a run that prints without end.
const TOTAL_ALLOWANCE: Duration = Duration::from_secs(900);

pub type Tried<T> = Result<T, Reason>;

/// A suite that has just run in the worktree.
pub struct Subject<'a> {
    pub job: &'a Job,
    pub took: Duration,
    pub runners: Vec<&'static Runner>,
    /// `prove_seconds`. None if there is no limit.
    pub seconds: Option<u64>,
    pub interrupts: &'a Interrupts,
    /// Gets a line for each step.
    pub tell: &'a dyn Fn(&str),
}

/// Whether a run's time comes out of `prove_seconds`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    Free,
    Counted,
}

pub struct Trials<'a> {
    pub ws: &'a Workspace,
    pub worktree: &'a Worktree,
    pub subject: Subject<'a>,
    pub change: Change,
    /// Of the cases that the suite ran in the worktree.
    pub homes: Homes,
    /// Made when it is first needed.
    copy: RefCell<Option<Tried<WorktreeCopy>>>,
    done: RefCell<Vec<(Mix, Selection, Rc<Trial>)>>,
    spent: Cell<Duration>,
    pub was_interrupted: Cell<bool>,
    /// The worktree was edited before it was copied, so nothing here is about the run's content.
    pub is_void: Cell<bool>,
}

impl<'a> Trials<'a> {
    pub fn new(
        ws: &'a Workspace,
        worktree: &'a Worktree,
        subject: Subject<'a>,
        change: Change,
        homes: Homes,
    ) -> Self {
        let (copy, done, spent, was_interrupted, is_void) = Default::default();
        Self { ws, worktree, subject, change, homes, copy, done, spent, was_interrupted, is_void }
    }

    /// The selection, or all if the suite's runners cannot be limited. A file that the suite does not
    /// run must not be named, since a runner would then run it.
    pub fn possible(&self, selection: Selection) -> Selection {
        let (runners, own) = (&self.subject.runners, self.homes.files());
        let can_select = !runners.is_empty() && runners.iter().all(|it| runner::can_select(it));
        selection.filter(|it| {
            can_select && it.len() < own.len() && it.iter().all(|file| own.contains(&**file))
        })
    }

    pub fn run(&self, mix: &Mix, selection: &Selection, time: Time) -> Tried<Rc<Trial>> {
        let covers = |done: &Selection| match (done, selection) {
            (Some(done), Some(wanted)) => done.is_superset(wanted),
            (done, _) => done.is_none(),
        };
        let known = self.done.borrow().iter().find(|it| it.0 == *mix && covers(&it.1)).cloned();
        let trial = known.map_or_else(|| self.run_again(mix, selection, time), |it| Ok(it.2))?;
        self.done.borrow_mut().push((mix.clone(), selection.clone(), Rc::clone(&trial)));
        Ok(trial)
    }

    pub fn run_again(&self, mix: &Mix, selection: &Selection, time: Time) -> Tried<Rc<Trial>> {
        let Subject { took, seconds, .. } = self.subject;
        let budget = seconds.filter(|_| time == Time::Counted).map(Duration::from_secs);
        let left = budget.map(|budget| budget.saturating_sub(self.spent.get()));
        let out_of_time = || Reason::OutOfTime { seconds: seconds.unwrap_or_default() };
        let is_whole = selection.is_none() && !matches!(mix, Mix::Broken(_));
        if self.was_interrupted.get() {
            return Err(Reason::Interrupted);
        } else if left.is_some_and(|left| left.is_zero() || (is_whole && left < took)) {
            return Err(out_of_time());
        }
        let mut opened = self.copy.borrow_mut();
        let copy = opened.get_or_insert_with(|| self.open()).as_mut().map_err(|it| it.clone())?;
        let total = left.unwrap_or(2 * HANG_FACTOR * took + TOTAL_ALLOWANCE);
        let limits = Limits { total, silence: HANG_FACTOR * took + self.silence_allowance() };
        let job = copy.job(self.subject.job, self.for_runners(selection, copy), limits);
        let started = Instant::now();
        let ran = self.execute(copy, mix, &job);
        self.spent.set(self.spent.get() + budget.map_or(Duration::ZERO, |_| started.elapsed()));
        match ran {
            Ok((Ending::Exited, cases)) => Ok(Rc::new(Trial::new(cases))),
            Ok((Ending::Interrupted, _)) => {
                self.was_interrupted.set(true);
                Err(Reason::Interrupted)
            }
            Ok((Ending::Late, _)) if left.is_some() => Err(out_of_time()),
            Ok((Ending::Late | Ending::Silent, _)) => Err(Reason::Hung(log_of(copy))),
            Err(error) => {
                copy.delete();
                let reason = no_copy(&error.into());
                *opened = Some(Err(reason.clone()));
                Err(reason)
            }
        }
    }

    /// The path of the runs' log.
    pub fn log(&self) -> String {
        self.with_copy(log_of)
    }

    pub fn with_copy<T: Default>(&self, ask: impl FnOnce(&WorktreeCopy) -> T) -> T {
        self.copy.borrow().iter().flatten().next().map(ask).unwrap_or_default()
    }

    fn for_runners(&self, selection: &Selection, copy: &WorktreeCopy) -> Option<runner::Selection> {
        let files = selection.as_ref()?;
        let left_out = self.homes.files().into_iter().filter(|file| !files.contains(*file));
        let tests =
            self.homes.tests().chain(self.change.old_tests()).filter(|it| files.contains(&it.file));
        Some(runner::Selection {
            files: files.iter().map(|file| copy.root().join(file)).collect(),
            left_out: left_out.map(|file| copy.root().join(file)).collect(),
            names: tests.map(|test| test.name.clone()).collect(),
        })
    }

    fn silence_allowance(&self) -> Duration {
        use Ecosystem::{Node, Php, Python, Ruby};
        let compiles = |it: &&Runner| !matches!(it.ecosystem, Node | Php | Python | Ruby);
        if self.subject.runners.iter().any(compiles) {
            COMPILER_ALLOWANCE
        } else {
            SILENCE_ALLOWANCE
        }
    }

    fn open(&self) -> Tried<WorktreeCopy> {
        let (repo, tell) = (&self.worktree.repo, self.subject.tell);
        let wait = || tell("Waiting for another run, which is using the copy of the worktree");
        let copy = WorktreeCopy::open(&repo.root, &repo.common_dir, &repo.other_worktrees(), wait)
            .map_err(|error| no_copy(&error))?;
        let now = RunContext::here(self.ws).ok();
        let now = now.as_ref().and_then(RunContext::worktree);
        if now.is_none_or(|now| !now.changes_since(self.worktree.content()).is_empty()) {
            self.is_void.set(true);
            return Err(Reason::NotRun);
        }
        let given =
            self.worktree.head().map(|it| copies::give_repository(copy.root(), &repo.root, &it));
        if let Some(Err(error)) = given {
            // Few suites need it, and those then fail in the untouched copy too.
            tracing::debug!("the copy has no repository: {error}");
        }
        Ok(copy)
    }

    fn execute(
        &self,
        copy: &mut WorktreeCopy,
        mix: &Mix,
        job: &Job,
    ) -> io::Result<(Ending, Vec<Case>)> {
        let step = describe(mix);
        (self.subject.tell)(&format!("Proof: {step}"));
        copy.replace(self.change.files_of(mix))?;
        let execution = Execution::prepare()?;
        let finished = execution.run(job, Echo::Off, self.subject.interrupts, &NoProgress)?;
        let mut log = File::options().append(true).open(copy.log())?;
        writeln!(log, "\n==== {step}")?;
        execution.copy_log(&mut log)?;
        let mut cases = report::merge(finished.reports).map_err(io::Error::other)?;
        for case in &mut cases {
            if let Outcome::Fail(failure) = &mut case.outcome {
                failure.message = copy.as_in_worktree(&failure.message).into();
            }
        }
        copy.require_room()?;
        Ok((finished.ending, cases))
    }
}

fn log_of(copy: &WorktreeCopy) -> String {
    copy.log().to_string_lossy().into_owned()
}

fn no_copy(error: &CopyError) -> Reason {
    Reason::NoCopy(error.to_string())
}

fn describe(mix: &Mix) -> String {
    match mix {
        Mix::Untouched => "the untouched copy".to_owned(),
        Mix::OldTests => "the old tests on the new code".to_owned(),
        Mix::OldTestsWithNewData => "the old tests on the new code and data".to_owned(),
        Mix::Base => "the failing tests on the base".to_owned(),
        Mix::Undone => "the new tests on the old code".to_owned(),
        Mix::FileUndone(path) => format!("without the change to {path}"),
        Mix::HunkUndone(path, at) => format!("without part {} of the change to {path}", at + 1),
        Mix::Broken(_) => "with broken code, to see that the copy is what is tested".to_owned(),
    }
}
