//! `testrun.import`.

use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::intake::{Intake, Site, Source, Witness};
use super::verify::{self, Graded};
use super::{NewRun, Reply, Workspace, sessions, worktree};
use crate::error::{Error, Result};
use crate::grade::freshness::{self, Suspect};
use crate::grade::message;
use crate::grade::session::Event;
use crate::name::{CasePattern, FeatureId, Label, RunId, SessionId, Suite};
use crate::report::{self, Report, Stdin};
use crate::store::{Access, FirstImport, ReportKey, Run, Tx};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Import {
    /// Report files, directories or globs.
    pub paths: Vec<String>,
    /// The test runner's exit code. Always give it: some red runs show only there.
    pub exit_code: Option<i64>,
    /// Adds another shard to this run. Leave it out after a rerun.
    pub test_run_id: Option<RunId>,
    pub name: Option<Label>,
    /// Tracks unit and browser tests apart. Keep one name for one set of tests.
    pub suite: Option<Suite>,
    pub feature_id: Option<FeatureId>,
    /// Cases that the run must have.
    pub case_ids: Option<Vec<CasePattern>>,
    pub session_id: Option<SessionId>,
}

pub fn import(ws: &Workspace, args: Import) -> Result<Reply<Graded>> {
    let Import { paths, exit_code, test_run_id, name, suite, feature_id, case_ids, session_id } =
        args;
    let new = NewRun { name, suite, feature_id, case_ids, session_id };
    let exit_code = exit_code.map(narrow);
    if paths.is_empty() {
        return Err(Error::bad_argument("paths", "name at least one report"));
    }
    // Standard input has no time of its own, so it could never be found stale.
    let reports = report::read_all(&paths, &ws.base, Stdin::Refused, &*ws.watch)?;
    let is_blank = reports.iter().all(|report| report.cases.is_empty());
    let files: Vec<_> = reports.iter().filter_map(|report| report.path.as_deref()).collect();
    let site = Site::observe(ws, test_run_id.as_ref(), &files)?;

    files.iter().try_for_each(|file| site.require_own(ws, file))?;

    let access = if test_run_id.is_some() { Access::Update } else { new.access() };
    let graded = ws.transact(access, |tx| {
        let run = match &test_run_id {
            Some(id) => continue_run(ws, tx, id, &new)?,
            None => new.open(ws, tx, site.enter_branch(tx)?)?.0,
        };
        let mut intake = Intake::begin(tx, &site, run)?;
        add_reports(ws, tx, &mut intake, reports, exit_code)?;
        tx.save_run(&intake.run)?;
        let seen = (ws.root_of(&intake.run) == site.root).then_some(&site.observation);
        verify::grade_run(ws, tx, intake.run, seen)
    })?;
    ws.watch.finish();
    let mut reply = verify::reply(ws, graded.advised());
    reply.message += &message::blank_report_note(is_blank, exit_code);
    Ok(reply)
}

/// Windows gives exit codes as unsigned 32-bit numbers. None that is red may become zero.
pub(super) fn narrow(exit_code: i64) -> i32 {
    let unsigned = || u32::try_from(exit_code).map(u32::cast_signed);
    i32::try_from(exit_code).or_else(|_| unsigned()).unwrap_or(i32::MAX)
}

fn continue_run(ws: &Workspace, tx: &Tx, id: &RunId, new: &NewRun) -> Result<Run> {
    let run = ws.run(tx, id)?;
    for (field, conflicts) in [
        ("name", new.name.is_some() && new.name != run.name),
        ("suite", new.suite.as_ref().is_some_and(|suite| *suite != run.suite)),
        ("featureId", new.feature_id.is_some() && new.feature_id != run.feature),
        ("caseIds", new.case_ids.as_ref().is_some_and(|cases| !cases.is_empty())),
    ] {
        if conflicts {
            return Err(Error::bad_argument(
                field,
                "it describes a new run; leave out either it or the run's id",
            ));
        }
    }
    sessions::advance(ws, tx, new.session_id.as_ref(), Event::RunOpened)?;
    Ok(run)
}

/// A report, and what the store knows of it.
struct Known {
    key: ReportKey,
    first: Option<FirstImport>,
    /// The run has it already, and it counts once.
    is_repeat: bool,
}

impl Known {
    fn look_up(tx: &Tx, run: &Run, report: &Report) -> Result<Self> {
        let key = ReportKey {
            path: report.path.as_deref().unwrap_or(Path::new("-")).to_string_lossy().into_owned(),
            digest: report.digest,
            modified: Timestamp::try_from(report.modified).unwrap_or(Timestamp::UNIX_EPOCH),
        };
        Ok(Self { first: tx.first_import(&key)?, is_repeat: tx.run_has_report(run.no, &key)?, key })
    }

    fn red_exit_code(&self) -> Option<i32> {
        self.first.as_ref()?.exit_code.filter(|&code| code != 0)
    }
}

fn add_reports(
    ws: &Workspace,
    tx: &Tx,
    intake: &mut Intake,
    reports: Vec<Report>,
    exit_code: Option<i32>,
) -> Result<()> {
    let known: Vec<_> = reports
        .iter()
        .map(|report| Known::look_up(tx, &intake.run, report))
        .collect::<Result<_>>()?;
    let mut fault = unexplained_failure(&reports, &known, exit_code);
    if let Some(case) = &fault
        && tx.case_no(&case.id)?.is_some_and(|no| intake.run.locked.contains(no))
    {
        fault = None;
    }

    let written = known.iter().map(|known| known.key.modified).max().unwrap_or(intake.site.at);
    let suspects = suspects(tx, intake, &known)?;
    let (mut added, mut witnesses, mut position) = (Vec::new(), Vec::new(), 0);
    for (report, known) in reports.into_iter().zip(known) {
        let import = judge(tx, intake, &known, &suspects, exit_code)?;
        tx.remember_report(intake.run.no, &known.key, &import)?;
        if let Some(path) =
            report.path.as_ref().and_then(|path| worktree::path_in(&intake.site.root, path))
        {
            tx.remember_report_path(&path)?;
        }
        if known.is_repeat {
            continue;
        }
        let cases = position..position + report.cases.len();
        position = cases.end;
        match import.staleness {
            None => witnesses.push(Witness {
                cases,
                as_of: freshness::as_of(known.key.modified, known.first.map(|first| first.at)),
            }),
            stale => intake.run.marks.staleness = stale,
        }
        added.push(report);
    }
    intake.run.marks.lacks_exit_code = tx.run_lacks_exit_code(intake.run.no)?;

    if added.is_empty() && fault.is_none() {
        return Ok(());
    }
    let mut cases = report::merge(added)?;
    cases.extend(fault.filter(|fault| cases.iter().all(|case| case.id != fault.id)));
    intake.add(ws, &cases, &witnesses, Source::Reports(written))
}

/// A report keeps the red exit code that it first came with, but one run counts it once.
fn unexplained_failure(
    reports: &[Report],
    known: &[Known],
    exit_code: Option<i32>,
) -> Option<crate::case::Case> {
    let given = exit_code.filter(|&code| code != 0);
    let is_news =
        |known: &Known| !known.is_repeat || (given.is_some() && known.red_exit_code().is_none());
    let remembered =
        || known.iter().filter(|known| !known.is_repeat).find_map(Known::red_exit_code);
    known
        .iter()
        .any(is_news)
        .then(|| report::unexplained_failure(reports, given.or_else(remembered)))?
}

fn suspects(tx: &Tx, intake: &Intake, known: &[Known]) -> Result<Vec<Suspect>> {
    let unjudged = known
        .iter()
        .filter(|known| known.first.as_ref().is_none_or(|first| first.content.is_none()));
    let (Ok(worktree), Some(oldest)) =
        (&intake.site.observation, unjudged.map(|known| known.key.modified).min())
    else {
        return Ok(Vec::new());
    };
    let previous = tx.previous_run(intake.worktree_key(), &intake.run.suite, oldest)?;
    worktree.suspects(tx, previous.and_then(|run| run.content), oldest)
}

/// This import of the report, as it is to be remembered if it is the first.
fn judge(
    tx: &Tx,
    intake: &Intake,
    known: &Known,
    suspects: &[Suspect],
    exit_code: Option<i32>,
) -> Result<FirstImport> {
    let staleness = match (&intake.site.observation, &known.first) {
        (Ok(worktree), Some(FirstImport { content: Some(content), staleness, .. })) => {
            freshness::of_known_report(staleness.clone(), worktree.changed_since(tx, *content)?)
        }
        _ => freshness::of_new_report(known.key.modified, suspects),
    };
    let earlier = known.first.as_ref().and_then(|first| first.exit_code);
    let exit_code = known.red_exit_code().or(exit_code).or(earlier);
    Ok(FirstImport { at: intake.site.at, content: intake.content, staleness, exit_code })
}
