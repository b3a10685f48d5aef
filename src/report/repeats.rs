//! Counts a test once where a runner has written it to several files. Only the files' places show
//! which are earlier attempts and which are copies.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::mem;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::file::Report;
use super::results::{add_retries, has_failed};
use crate::model::case::{Case, CaseId, Outcome, Status};

/// Takes out the cases that another report stands for, and the reports that this leaves empty.
/// Returns how many reports went.
pub fn remove(reports: &mut Vec<Report>) -> usize {
    let had_cases: Vec<_> = reports.iter().map(|report| !report.cases.is_empty()).collect();
    remove_bazel_attempts(reports);
    remove_testing_platform_attempts(reports);
    remove_testng_copies(reports);
    let mut had_cases = had_cases.into_iter();
    let before = reports.len();
    reports.retain(|report| {
        had_cases.next() != Some(true)
            || !report.cases.is_empty()
            || report.claimed_failure.is_some()
    });
    before - reports.len()
}

/// Bazel reruns a whole target, so its `test.xml` stands for all in `test_attempts` beside it.
fn remove_bazel_attempts(reports: &mut [Report]) {
    let targets = grouped(reports, |path| match folder_name(path, 1)? {
        name if name == "test_attempts" => Some((folder(path, 2)?.to_owned(), false)),
        _ if path.ends_with("test.xml") => Some((folder(path, 1)?.to_owned(), true)),
        _ => None,
    });
    for files in targets {
        let [attempts @ .., (true, last)] = &files[..] else { continue };
        // A `test.xml` with no cases has overruled nothing.
        if reports[*last].cases.is_empty() {
            continue;
        }
        for &(_, attempt) in attempts {
            let cases = mem::take(&mut reports[attempt].cases);
            reports[attempt].claimed_failure = None;
            count_as_retries(&cases, &mut reports[*last].cases);
        }
    }
}

/// Microsoft.Testing.Platform reruns the failed tests into `Retries/RUN/2`, `3` and so on, and
/// copies the last attempt's files to the folder that holds `Retries`.
fn remove_testing_platform_attempts(reports: &mut [Report]) {
    let runs = grouped(reports, |path| {
        let number: u32 = folder_name(path, 1)?.to_str()?.parse().ok()?;
        let run = (folder(path, 2)?.to_owned(), path.extension()?.to_owned());
        (folder_name(path, 3)? == "Retries").then_some((run, number))
    });
    for attempts in runs {
        if let Some(&(_, last)) = attempts.last()
            && let Some(copy) = reports.iter().position(|other| is_top_copy(other, &reports[last]))
        {
            reports[copy].cases.clear();
        }
        for pair in attempts.windows(2) {
            let [(earlier_number, earlier), (later_number, later)] = *pair else { continue };
            if earlier_number < later_number {
                let rerun: HashSet<_> =
                    reports[later].cases.iter().map(|case| case.id.clone()).collect();
                let attempts = take_cases(&mut reports[earlier], |case| rerun.contains(&case.id));
                count_as_retries(&attempts, &mut reports[later].cases);
            }
        }
    }
}

fn is_top_copy(report: &Report, attempt: &Report) -> bool {
    fn results(report: &Report) -> impl Iterator<Item = (&CaseId, Status)> {
        report.cases.iter().map(|case| (&case.id, case.outcome.status()))
    }
    let (Some(path), Some(attempt_path)) = (&report.path, &attempt.path) else { return false };
    folder(path, 1) == folder(attempt_path, 4) && results(report).eq(results(attempt))
}

/// Where the JUnit reports of one TestNG run lie, from the most to the least faithful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TestngCopy {
    /// Surefire's, beside `testng-results.xml`.
    BuildTool,
    /// `SUITE/TEST.xml`.
    Suite,
    /// `junitreports/`, where a test that was skipped after an error or for a retry has failed.
    Classes,
}

fn remove_testng_copies(reports: &mut [Report]) {
    let runs = grouped(reports, |path| {
        let holds_run = |folder: &&Path| folder.join("testng-results.xml").is_file();
        if let Some(run) = folder(path, 1).filter(holds_run) {
            return Some((run.to_owned(), TestngCopy::BuildTool));
        }
        let is_classes = folder_name(path, 1)? == "junitreports";
        let copy = if is_classes { TestngCopy::Classes } else { TestngCopy::Suite };
        Some((folder(path, 2).filter(holds_run)?.to_owned(), copy))
    });
    for files in runs {
        let mut counted = HashMap::<CaseId, Status>::default();
        for alike in files.chunk_by(|(one, _), (other, _)| one == other) {
            for &(copy, index) in alike {
                let stands_for = |worst: Status, case: &Case| match case.outcome {
                    Outcome::Fail(_) if copy == TestngCopy::Classes => worst != Status::Pass,
                    Outcome::Fail(_) => worst == Status::Fail,
                    _ => true,
                };
                take_cases(&mut reports[index], |case| {
                    counted.get(&case.id).is_some_and(|&worst| stands_for(worst, case))
                });
            }
            for case in alike.iter().flat_map(|&(_, index)| &reports[index].cases) {
                let worst = counted.entry(case.id.clone()).or_insert(Status::Pass);
                *worst = case.outcome.status().max(*worst);
            }
        }
    }
}

/// The indexes of the reports that `place` gives a group and a rank, each group in rank order.
fn grouped<G: Ord, R: Ord>(
    reports: &[Report],
    place: impl Fn(&Path) -> Option<(G, R)>,
) -> Vec<Vec<(R, usize)>> {
    let mut groups = BTreeMap::<G, Vec<_>>::new();
    for (index, report) in reports.iter().enumerate() {
        if let Some((group, rank)) = report.path.as_deref().and_then(&place) {
            groups.entry(group).or_default().push((rank, index));
        }
    }
    groups.values_mut().for_each(|group| group.sort());
    groups.into_values().collect()
}

/// A summary's claim of failure goes with the last of the failures that it counted.
fn take_cases(report: &mut Report, is_taken: impl Fn(&Case) -> bool) -> Vec<Case> {
    let taken: Vec<_> = report.cases.extract_if(.., |case| is_taken(case)).collect();
    if taken.iter().any(has_failed) && !report.cases.iter().any(has_failed) {
        report.claimed_failure = None;
    }
    taken
}

fn count_as_retries(attempts: &[Case], later: &mut [Case]) {
    let failed: HashMap<_, _> = attempts
        .iter()
        .filter_map(|case| Some((&case.id, case.outcome.failure()?.retries.saturating_add(1))))
        .collect();
    for case in later {
        add_retries(&mut case.outcome, failed.get(&case.id).copied().unwrap_or(0));
    }
}

fn folder(path: &Path, levels_up: usize) -> Option<&Path> {
    path.ancestors().nth(levels_up)
}

fn folder_name(path: &Path, levels_up: usize) -> Option<&OsStr> {
    folder(path, levels_up)?.file_name()
}
