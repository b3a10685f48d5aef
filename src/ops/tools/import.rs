//! `testrun.import`.

use std::fs;
use std::path::Path;

use bstr::BString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::runs::NewRun;
use crate::grade::base::stored::Base;
use crate::grade::content::FileList;
use crate::grade::freshness;
use crate::grade::plans::session::Event;
use crate::model::error::{Error, Result};
use crate::model::ids::{CasePattern, FeatureId, Label, RunId, SessionId, Suite};
use crate::model::text::quote;
use crate::ops::assess::Assessor;
use crate::ops::context::RunContext;
use crate::ops::graded::Graded;
use crate::ops::ingest::Incoming;
use crate::ops::ingest::reports::{Judge, Provenance};
use crate::ops::observed::Observed;
use crate::ops::plans::sessions;
use crate::ops::proof::Evidence;
use crate::ops::workspace::Workspace;
use crate::reply::{Reply, headline};
use crate::report::{self, FoundReports, Report, Stdin};
use crate::store::{Access, FirstImport, Run, Tx};
use crate::worktree::Rewrites;

/// `shipgate run` leaves this among the reports that it could not record, if a suite's own command
/// wrote them. It holds the [`Evidence`] of the proof.
pub const OWN_COMMAND_MARK: &str = ".own-command";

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
    if paths.is_empty() {
        return Err(Error::bad_argument("paths", "name at least one report"));
    }
    // Standard input has no time of its own, so it could never be found stale.
    let FoundReports { reports, passed_over } =
        report::read_all(&paths, &ws.base, Stdin::Refused, &*ws.progress)?;
    let context = RunContext::for_results(ws, test_run_id.as_ref(), &paths_of(&reports))?;
    paths_of(&reports).iter().try_for_each(|file| context.require_own(ws, file))?;
    let target = Target { run: test_run_id.as_ref(), new: &new, base: None, rewritten: None };
    let evidence = match &paths[..] {
        [folder] => fs::read(ws.base.join(folder).join(OWN_COMMAND_MARK)).ok(),
        _ => None,
    };
    let provenance = Provenance::Imported { is_own_command: evidence.is_some() };
    if let Some(evidence) = evidence.and_then(|it| serde_json::from_slice::<Evidence>(&it).ok()) {
        evidence.save(ws, &context, &new.suite.clone().unwrap_or_default())?;
    }
    let (mut graded, _) =
        add_reports(ws, context, target, reports, exit_code.map(narrow), provenance)?;
    graded.remarks += &passed_over.note();
    Ok(graded.into_reply(ws))
}

/// What a test command that Shipgate started has left.
pub struct Executed<'a> {
    /// The worktree as it was when the command started.
    pub before: &'a RunContext,
    pub reports: Vec<Report>,
    pub exit_code: i32,
    pub suite: Suite,
    pub is_own_command: bool,
    pub base: Option<&'a Base>,
}

/// The caller has yet to [remember](Observed::remember) the judgement.
pub fn import_executed(ws: &Workspace, executed: Executed) -> Result<(Graded, Observed)> {
    let Executed { before, reports, exit_code, suite, is_own_command, base } = executed;
    let context = RunContext::for_results(ws, None, &paths_of(&reports))?;
    let (mut changed, mut rewrites) = (Vec::new(), Rewrites::default());
    if let Some((then, now)) = before.worktree().zip(context.worktree()) {
        let changes = now.changes_since(then.content());
        rewrites = Rewrites::since(now, before.at);
        rewrites.files.retain(|path| {
            !changes.contains_key(path) && then.content().version_of(path).is_some()
        });
        let last_time = ws.read(|tx| Ok(tx.rewritten_files(&suite)?))?;
        changed = freshness::changed_during_run(
            &changes,
            &rewrites.files,
            rewrites.git_has_moved,
            &last_time,
        );
    }
    let new = &NewRun { suite: Some(suite.clone()), ..NewRun::default() };
    let provenance = Provenance::Run { is_own_command, code_changed: !changed.is_empty() };
    let target = Target { run: None, new, base, rewritten: Some(&rewrites.files) };
    let (mut graded, observed) =
        add_reports(ws, context, target, reports, Some(exit_code), provenance)?;
    if !changed.is_empty() {
        let files: FileList = changed.iter().collect();
        graded.remarks += &format!(" Changed during the run: {}.", quote(&files.first.join(", ")));
    }
    Ok((graded, observed))
}

fn paths_of(reports: &[Report]) -> Vec<&Path> {
    reports.iter().filter_map(|report| report.path.as_deref()).collect()
}

/// The run to add to, or else the one to open.
struct Target<'a> {
    run: Option<&'a RunId>,
    new: &'a NewRun,
    /// In place of the branch's own.
    base: Option<&'a Base>,
    /// The files that were rewritten during a run that Shipgate started, and are as they were.
    rewritten: Option<&'a [BString]>,
}

fn add_reports(
    ws: &Workspace,
    context: RunContext,
    target: Target,
    reports: Vec<Report>,
    exit_code: Option<i32>,
    provenance: Provenance,
) -> Result<(Graded, Observed)> {
    let is_blank = reports.iter().all(|report| report.cases.is_empty());
    let (id, judged, incoming) = ws.read(|tx| {
        let run = target.run.map(|id| ws.run(tx, id)).transpose()?;
        let suite = &run
            .as_ref()
            .map(|run| run.suite.clone())
            .or_else(|| target.new.suite.clone())
            .unwrap_or_default();
        let (judged, batch) =
            Judge { tx, context: &context, run: run.as_ref(), suite, exit_code, provenance }
                .judge(reports)?;
        let incoming = Incoming::observe(tx, context, run.as_ref(), target.base, batch)?;
        Ok((run.map(|run| run.id), judged, incoming))
    })?;

    let (observed, context) = (&incoming.observed, &incoming.observed.context);
    let access = if id.is_some() { Access::Update } else { target.new.access() };
    let (id, graded) = ws.transact(access, |tx| {
        let run = id.as_ref().map(|id| continue_run(ws, tx, id, target.new)).transpose()?;
        let branch = incoming.enter_branch(tx, run.as_ref())?;
        let mut run =
            run.map_or_else(|| target.new.open(ws, tx, &branch).map(|(run, _)| run), Ok)?;
        let content = context.identify(tx, run.content)?;
        run.flags.mixed |= matches!(provenance, Provenance::Run { code_changed: true, .. });
        judged.save(tx, context, &mut run, content)?;
        let (assessor, failures) = incoming.write(ws, tx, &mut run, branch, content)?;
        target.rewritten.iter().try_for_each(|files| tx.save_rewritten_files(&run.suite, files))?;
        if ws.root_of(&run) != context.root {
            return Ok((run.id, None));
        }
        let graded = assessor.grade(ws, run, target.new.session_id.as_ref(), failures)?;
        if matches!(provenance, Provenance::Imported { .. }) {
            observed.remember(tx, &graded.judgement, false)?;
        }
        Ok((graded.run.id.clone(), Some(graded)))
    })?;
    ws.progress.finish();
    // A shard from another worktree says nothing of what has happened in the run's own.
    let in_own_worktree = || {
        ws.read(|tx| {
            let (observed, id) = Observed::of_run(ws, tx, &id)?;
            Assessor::grade_stored(ws, tx, &observed, &id, target.new.session_id.as_ref())
        })
    };
    let mut graded = graded.map_or_else(in_own_worktree, Ok)?;
    graded.remarks = headline::blank_report_note(is_blank, exit_code)
        + &judged.seen_before().map(imported_before).unwrap_or_default();
    Ok((graded, incoming.observed))
}

fn imported_before(first: &FirstImport) -> String {
    let place =
        first.worktree_path.as_ref().map(|path| format!(", in the worktree {}", quote(path)));
    format!(" A report was imported before, at {:.0}{}.", first.at, place.unwrap_or_default())
}

/// Windows gives exit codes as unsigned 32-bit numbers. None that is red may become zero.
pub(super) fn narrow(exit_code: i64) -> i32 {
    let unsigned = || u32::try_from(exit_code).map(u32::cast_signed);
    i32::try_from(exit_code).or_else(|_| unsigned()).unwrap_or(i32::MAX)
}

fn continue_run(ws: &Workspace, tx: &Tx, id: &RunId, new: &NewRun) -> Result<Run> {
    let mut run = ws.run(tx, id)?;
    run.session = run.session.or_else(|| new.session_id.clone());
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
