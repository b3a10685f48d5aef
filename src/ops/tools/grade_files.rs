//! `shipgate grade`: a verdict on files alone, with no store and no git.

use std::path::Path;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use super::baseline::Baseline;
use super::full_verdict::FullVerdict;
use super::import::narrow;
use crate::grade::results::{self, Results};
use crate::grade::verdict::{Grading, Origin, Snapshot};
use crate::grade::waivers::Waivers;
use crate::model::case::{Case, CaseId};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::progress::Progress;
use crate::ops::graded::GradingInputs;
use crate::reply::{headline, size};
use crate::report::{self, FoundReports, PassedOver, Stdin};

pub struct GradeFiles<'a> {
    pub paths: &'a [String],
    pub exit_code: Option<i64>,
    pub baseline: Option<&'a str>,
    pub base: &'a Path,
}

#[derive(Serialize)]
pub struct GradedFiles {
    pub message: String,
    pub snapshot: Snapshot,
    #[serde(skip)]
    inputs: GradingInputs,
    /// A case's number is its position here.
    #[serde(skip)]
    cases: Vec<Case>,
    #[serde(skip)]
    passed_over: PassedOver,
}

pub fn grade_files(args: &GradeFiles, progress: &dyn Progress) -> Result<GradedFiles> {
    let baseline = args.baseline.map(|path| Baseline::read(path, args.base)).transpose()?;
    let FoundReports { reports, passed_over } =
        report::read_all(args.paths, args.base, Stdin::Allowed, progress)?;
    let exit_code = args.exit_code.map(narrow);
    let unexplained = report::unexplained_failure(&reports, exit_code);
    let mut cases = report::merge(reports)?;
    cases.extend(unexplained);

    let outcomes = || (0..).map(CaseNo).zip(cases.iter().map(|case| &case.outcome));
    let mut results = Results::default();
    outcomes().for_each(|(no, outcome)| results.add(no, outcome));
    let failures: Vec<_> =
        results::diagnose_all(outcomes(), args.base).map(|(failed, _)| failed).collect();
    let NumberedBaseline { frozen, waivers, absent } = baseline
        .as_ref()
        .map(|baseline| NumberedBaseline::new(baseline, &cases))
        .unwrap_or_default();

    let grading = Grading::new(&results, true, &frozen, &waivers.cases());
    let id_of = |position: usize| match position.checked_sub(cases.len()) {
        Some(beyond) => absent[beyond],
        None => &cases[position].id,
    };
    let names = grading.mentioned().iter().map(|no| (no, id_of(no.0 as usize).clone())).collect();
    let snapshot =
        size::fit_snapshot(Snapshot::new(&grading, Origin::default(), &failures, &names));
    let message = headline::message(&snapshot, None, grading.waived_failures)
        + &headline::blank_report_note(cases.is_empty(), exit_code)
        + &passed_over.note();
    Ok(GradedFiles {
        message,
        snapshot,
        inputs: GradingInputs { grading, failures, ids: names, waivers },
        cases,
        passed_over,
    })
}

/// A baseline in case numbers.
#[derive(Default)]
struct NumberedBaseline<'a> {
    frozen: CaseSet,
    waivers: Waivers,
    /// Its ids that the reports lack, numbered on from the reports' last.
    absent: Vec<&'a CaseId>,
}

impl<'a> NumberedBaseline<'a> {
    fn new(baseline: &'a Baseline, cases: &'a [Case]) -> Self {
        let ids = cases.iter().map(|case| &case.id);
        let mut numbers: HashMap<_, _> = ids.zip((0..).map(CaseNo)).collect();
        let mut absent = Vec::new();
        let mut number = |id: &'a CaseId| {
            *numbers.entry(id).or_insert_with(|| {
                absent.push(id);
                CaseNo((cases.len() + absent.len() - 1) as u32)
            })
        };
        let frozen = baseline.frozen.iter().map(&mut number).collect();
        let alike = baseline.waived.chunk_by(|(_, one), (_, other)| one == other);
        let waivers = alike
            .map(|lines| (lines[0].1.clone(), lines.iter().map(|(id, _)| number(id)).collect()));
        let waivers = Waivers::in_force(waivers.collect(), &[], Timestamp::now());
        Self { frozen, waivers, absent }
    }
}

impl GradedFiles {
    pub fn full_verdict(&self) -> Result<FullVerdict<'_>> {
        let failure_of = |case: CaseNo| self.cases.get(case.0 as usize)?.outcome.failure();
        let message_of = |case| Ok(failure_of(case).map(|failure| failure.message.to_string()));
        let mut full = FullVerdict::new(&self.snapshot, None, &self.inputs, message_of)?;
        full.headline += &self.passed_over.note();
        Ok(full)
    }
}
