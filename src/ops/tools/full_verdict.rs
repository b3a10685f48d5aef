//! A verdict with the detail that people want and a 12 KB reply has no room for.

use foldhash::HashMap;
use serde::Serialize;

use super::runs::RunSummary;
use crate::classify::Bucket;
use crate::grade::content_results;
use crate::grade::proof::summary::Status;
use crate::grade::readiness::ConcernCode;
use crate::grade::verdict::{NamedFailure, Snapshot};
use crate::grade::waivers::Waiver;
use crate::model::case::{CaseId, Location};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::text;
use crate::ops::graded::{Graded, GradingInputs};
use crate::ops::workspace::Workspace;
use crate::reply::concerns::{ConcernReply, ReadinessReply};
use crate::reply::headline;

const CAUSES: usize = 100;
const CASES_PER_LIST: usize = 25;
const MESSAGES_PER_CAUSE: usize = 5;
const MESSAGE_BYTES: usize = 3000;
const RECENT_RUNS: usize = 30;
const FLAKIEST: usize = 10;

#[derive(Serialize)]
pub struct FullVerdict<'a> {
    pub headline: String,
    pub snapshot: &'a Snapshot,
    pub ready: Option<bool>,
    pub concerns: Vec<&'a ConcernReply>,
    /// Its status and what it shows, where there is something to say.
    pub proof: Option<(Status, String)>,
    /// The largest first.
    pub causes: Vec<CauseGroup<'a>>,
    pub cause_count: usize,
    pub waivers: Vec<WaivedCases<'a>>,
    /// The suite's recent runs, oldest first.
    pub recent: Vec<RunSummary>,
    pub flakiest: Vec<(CaseId, u32)>,
}

#[derive(Serialize)]
pub struct CauseGroup<'a> {
    pub bucket: Bucket,
    pub count: u64,
    pub excerpt: &'a str,
    pub cases: Vec<FailureView<'a>>,
}

#[derive(Serialize)]
pub struct FailureView<'a> {
    pub id: &'a CaseId,
    pub location: Option<&'a Location>,
    pub message: Option<String>,
}

#[derive(Serialize)]
pub struct WaivedCases<'a> {
    #[serde(flatten)]
    pub waiver: &'a Waiver,
    pub count: u64,
    pub cases: Vec<CaseId>,
}

pub fn full_verdict<'a>(ws: &Workspace, graded: &'a Graded) -> Result<FullVerdict<'a>> {
    let run = &graded.run;
    ws.read(|tx| {
        let mut full =
            FullVerdict::new(&graded.snapshot, Some(&graded.readiness), &graded.inputs, |case| {
                Ok(tx.message(run.no, case)?)
            })?;
        full.headline += &graded.remarks;
        // A run's own failures are owed too, which is no news to someone who is reading them.
        let owed = graded.assessed().concern(ConcernCode::FailureOwed);
        if owed.is_some_and(|owed| (&owed.cases - &graded.inputs.grading.counted.failed).is_empty())
        {
            full.concerns.retain(|concern| concern.code != ConcernCode::FailureOwed);
        }
        let recent = tx.history(&run.branch, &run.suite, RECENT_RUNS)?;
        let flaky: Vec<_> =
            recent.iter().map(|run| run.results.flaky() | &run.flags.recovered).collect();
        for (case, runs) in content_results::flakiest(&flaky, FLAKIEST) {
            full.flakiest.push((tx.case_id(case)?, runs));
        }
        full.recent = recent.into_iter().rev().map(RunSummary::from).collect();
        Ok(full)
    })
}

impl<'a> FullVerdict<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        readiness: Option<&'a ReadinessReply>,
        inputs: &'a GradingInputs,
        message_of: impl Fn(CaseNo) -> Result<Option<String>>,
    ) -> Result<Self> {
        let (causes, cause_count) = causes(inputs, message_of)?;
        let waived = |(waiver, cases): &'a (Waiver, CaseSet)| {
            let cases = cases & &inputs.grading.waived;
            (!cases.is_empty()).then(|| WaivedCases {
                waiver,
                count: cases.len(),
                cases: inputs.ids.sorted(&cases, CASES_PER_LIST),
            })
        };
        let concerns = readiness.iter().flat_map(|readiness| &readiness.concerns);
        Ok(Self {
            headline: headline::headline(snapshot, readiness, inputs.grading.waived_failures),
            snapshot,
            ready: readiness.map(|readiness| readiness.ready),
            concerns: concerns.collect(),
            proof: readiness.and_then(|it| Some((it.proof.status, it.proof.sentence()?))),
            causes,
            cause_count,
            waivers: inputs.waivers.0.iter().filter_map(waived).take(CAUSES).collect(),
            recent: Vec::new(),
            flakiest: Vec::new(),
        })
    }
}

fn causes(
    inputs: &GradingInputs,
    message_of: impl Fn(CaseNo) -> Result<Option<String>>,
) -> Result<(Vec<CauseGroup<'_>>, usize)> {
    let GradingInputs { grading, failures, ids, .. } = inputs;
    let groups = grading.groups(failures, ids);
    let shown = &groups[..groups.len().min(CAUSES)];
    let mut members: HashMap<_, _> =
        shown.iter().map(|group| (group.first.kind(), Vec::new())).collect();
    for named in grading.named(failures, ids) {
        members.entry(named.kind()).and_modify(|members| members.push(named));
    }
    let mut causes = Vec::new();
    for group in shown {
        let mut members = members.remove(&group.first.kind()).unwrap_or_default();
        members.sort_unstable_by_key(|member| member.id);
        let mut cases = Vec::new();
        for NamedFailure { id, failure } in members.into_iter().take(CASES_PER_LIST) {
            let message =
                if cases.len() < MESSAGES_PER_CAUSE { message_of(failure.case)? } else { None };
            let message =
                message.map(|message| text::head_and_tail(&message, MESSAGE_BYTES).into_owned());
            cases.push(FailureView { id, location: failure.location.as_ref(), message });
        }
        let cause = &group.first.failure.cause;
        causes.push(CauseGroup {
            bucket: cause.bucket,
            count: group.count,
            excerpt: &cause.excerpt,
            cases,
        });
    }
    Ok((causes, groups.len()))
}
