//! Judges reports against what is remembered of them and of the worktree.

use std::path::Path;

use bstr::BString;
use foldhash::HashSet;
use jiff::Timestamp;

use super::batch::{Batch, FreshRange, ResultOrigin};
use crate::grade::freshness::{self, DatedFile, EarlierRun, FileTimes, Staleness};
use crate::model::case::{Case, Status};
use crate::model::error::Result;
use crate::model::ids::{ContentNo, Suite};
use crate::ops::context::RunContext;
use crate::report::{self, Report};
use crate::store::{FirstImport, ReportKey, Run, Tx};
use crate::worktree;

/// How the reports came to be.
#[derive(Clone, Copy)]
pub enum Provenance {
    /// The caller names them, so only their times say which code they are of.
    Imported { is_own_command: bool },
    /// Shipgate has just had them written.
    Run { is_own_command: bool, code_changed: bool },
}

pub struct Judge<'a> {
    pub tx: &'a Tx<'a>,
    pub context: &'a RunContext,
    /// None for a new one.
    pub run: Option<&'a Run>,
    pub suite: &'a Suite,
    pub exit_code: Option<i32>,
    pub provenance: Provenance,
}

/// The reports, as they are to be remembered.
pub struct JudgedReports(Vec<JudgedReport>);

struct JudgedReport {
    key: ReportKey,
    times: FileTimes,
    path_in_worktree: Option<BString>,
    first: Option<FirstImport>,
    /// The run has it already, and it counts once.
    is_repeat: bool,
    staleness: Option<Staleness>,
    exit_code: Option<i32>,
}

impl JudgedReport {
    fn red_exit_code(&self) -> Option<i32> {
        self.first.as_ref()?.exit_code.filter(|&code| code != 0)
    }
}

impl Judge<'_> {
    pub fn judge(&self, reports: Vec<Report>) -> Result<(JudgedReports, Batch)> {
        let mut judged =
            reports.iter().map(|report| self.look_up(report)).collect::<Result<Vec<_>>>()?;
        let run_error = self.unexplained_failure(&reports, &judged)?;
        let unjudged = judged
            .iter()
            .filter(|judged| judged.first.as_ref().is_none_or(|first| first.content.is_none()));
        let files = self.dated_files(&reports, unjudged.map(|judged| judged.key.modified).min())?;
        let (mut added, mut fresh, mut position) = (Vec::new(), Vec::new(), 0);
        for (report, judged) in reports.into_iter().zip(&mut judged) {
            judged.staleness = self.staleness(judged, &files)?;
            if judged.is_repeat {
                continue;
            }
            let cases = position..position + report.cases.len();
            position = cases.end;
            if judged.staleness.is_none()
                && !matches!(self.provenance, Provenance::Run { code_changed: true, .. })
            {
                let as_of = freshness::as_of(
                    judged.key.modified,
                    judged.first.as_ref().map(|first| first.at),
                );
                fresh.push(FreshRange { cases, as_of });
            }
            added.push(report);
        }
        let mut cases = report::merge(added)?;
        cases.extend(run_error.filter(|error| cases.iter().all(|case| case.id != error.id)));
        let origin = ResultOrigin::Reports {
            written: judged
                .iter()
                .map(|judged| judged.key.modified)
                .max()
                .unwrap_or(self.context.at),
            is_own_command: matches!(
                self.provenance,
                Provenance::Run { is_own_command: true, .. }
                    | Provenance::Imported { is_own_command: true }
            ),
        };
        Ok((JudgedReports(judged), Batch { cases, fresh, origin }))
    }

    /// For reports that are only read, and not added to a run.
    pub fn is_stale(&self, report: &Path) -> Result<bool> {
        let Some(times) = report.metadata().ok().as_ref().and_then(worktree::times_of) else {
            return Ok(false);
        };
        let files = self.dated_files(&[], Some(times.modified))?;
        Ok(freshness::of_new_report(times, &files, self.context.at).is_some())
    }

    fn look_up(&self, report: &Report) -> Result<JudgedReport> {
        let path = report.path.as_deref().unwrap_or(Path::new("-"));
        let modified = Timestamp::try_from(report.modified).unwrap_or(Timestamp::UNIX_EPOCH);
        let changed = path
            .metadata()
            .ok()
            .and_then(|file| worktree::times_of(&file))
            .map_or(modified, |times| times.changed);
        let key = ReportKey {
            path: path.to_string_lossy().into_owned(),
            digest: report.digest,
            modified,
        };
        let first = self.tx.first_import(&key)?;
        Ok(JudgedReport {
            times: FileTimes { modified, changed },
            path_in_worktree: worktree::path_in(&self.context.root, path),
            is_repeat: self.run.map(|run| self.tx.run_has_report(run.no, &key)).transpose()?
                == Some(true),
            staleness: None,
            exit_code: freshness::exit_code(
                first.as_ref().and_then(|first| first.exit_code),
                self.exit_code,
            ),
            first,
            key,
        })
    }

    /// A report keeps the red exit code that it first came with, but one run counts it once.
    fn unexplained_failure(
        &self,
        reports: &[Report],
        judged: &[JudgedReport],
    ) -> Result<Option<Case>> {
        let given = self.exit_code.filter(|&code| code != 0);
        let is_news = |judged: &JudgedReport| {
            !judged.is_repeat || (given.is_some() && judged.red_exit_code().is_none())
        };
        let remembered = || {
            judged.iter().filter(|judged| !judged.is_repeat).find_map(JudgedReport::red_exit_code)
        };
        let Some(Some(case)) = judged
            .iter()
            .any(is_news)
            .then(|| report::unexplained_failure(reports, given.or_else(remembered)))
        else {
            return Ok(None);
        };
        let is_counted = self
            .tx
            .case_no(&case.id)?
            .zip(self.run)
            .is_some_and(|(no, run)| run.locked.contains(no));
        Ok((!is_counted).then_some(case))
    }

    fn dated_files(&self, reports: &[Report], oldest: Option<Timestamp>) -> Result<Vec<DatedFile>> {
        let (Some(worktree), Some(oldest), Provenance::Imported { .. }) =
            (self.context.worktree(), oldest, self.provenance)
        else {
            return Ok(Vec::new());
        };
        let vouches = |run: &Run| {
            let (is_of_this_suite, was_fresh) =
                (run.suite == *self.suite, run.flags.staleness.is_none());
            run.arrived_at.is_some_and(|arrived_at| {
                EarlierRun { arrived_at, is_of_this_suite, was_fresh }.vouches(oldest)
            })
        };
        let mut as_before = None;
        if let Some(Run { content: Some(content), results, .. }) =
            self.tx.newest_run_where(&self.context.key, vouches)?
        {
            let is_same = self.context.changed_since(self.tx, content)?.is_none();
            let cases = reports.iter().flat_map(|report| &report.cases);
            let mut passes = cases.filter(|case| case.outcome.status() == Status::Pass).peekable();
            let has_passes = passes.peek().is_some();
            let ids = (is_same && has_passes)
                .then(|| self.tx.names(&results.failed))
                .transpose()?
                .unwrap_or_default();
            let failed: HashSet<_> =
                results.failed.iter().filter_map(|case| ids.get(case)).collect();
            let is_suspect = freshness::may_hide_a_fix(is_same, || {
                !failed.is_empty() && passes.any(|case| failed.contains(&case.id))
            });
            as_before = self.context.changes(self.tx, content)?.filter(|_| !is_suspect);
        }
        Ok(worktree::dated_files(worktree, as_before.as_deref(), oldest)?)
    }

    fn staleness(&self, judged: &JudgedReport, files: &[DatedFile]) -> Result<Option<Staleness>> {
        Ok(match (self.context.worktree(), &judged.first) {
            _ if matches!(self.provenance, Provenance::Run { .. }) => None,
            (Some(_), Some(FirstImport { content: Some(content), staleness, .. })) => {
                freshness::of_known_report(
                    staleness.clone(),
                    self.context.changed_since(self.tx, *content)?,
                )
            }
            _ => freshness::of_new_report(judged.times, files, self.context.at),
        })
    }
}

impl JudgedReports {
    pub fn save(
        &self,
        tx: &Tx,
        context: &RunContext,
        run: &mut Run,
        content: Option<ContentNo>,
    ) -> Result<()> {
        for JudgedReport { key, path_in_worktree, is_repeat, staleness, exit_code, .. } in &self.0 {
            let worktree_path = Some(context.root.to_string_lossy().into_owned());
            let import = FirstImport {
                at: context.at,
                content,
                staleness: staleness.clone(),
                exit_code: *exit_code,
                worktree_path,
            };
            tx.remember_report(run.no, key, &import)?;
            path_in_worktree.iter().try_for_each(|path| tx.remember_report_path(path))?;
            if staleness.is_some() && !is_repeat {
                run.flags.staleness = staleness.clone();
            }
        }
        run.flags.lacks_exit_code = tx.run_lacks_exit_code(run.no)?;
        Ok(())
    }

    /// The first import of one that has been imported before.
    pub fn seen_before(&self) -> Option<&FirstImport> {
        self.0.iter().find_map(|judged| judged.first.as_ref())
    }
}
