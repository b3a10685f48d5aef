//! Makes one run of several reports.

use std::hash::BuildHasher;
use std::path::Path;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use super::error::ReportError;
use super::file::Report;
use super::{id, results};
use crate::model::case::{Case, CaseId, Failure, Outcome, Phase, Status};

/// All cases, with the second and later ones of a name numbered: `NAME #2`.
pub fn merge(reports: Vec<Report>) -> Result<Vec<Case>, ReportError> {
    check_run_size(reports.iter().map(|report| report.cases.len()).sum())?;
    let mut lists = reports.into_iter().map(|report| report.cases);
    let mut cases = lists.next().unwrap_or_default();
    cases.extend(lists.flatten());
    for (index, id) in numbered_repeats(&cases) {
        cases[index].id = id;
    }
    Ok(cases)
}

pub fn check_run_size(cases: usize) -> Result<(), ReportError> {
    results::check_count(cases).map_err(|problem| problem.in_file(Path::new("these reports")))
}

fn numbered_repeats(cases: &[Case]) -> Vec<(usize, CaseId)> {
    // Most runs have none, which sorted hashes show sooner than a set of all names would.
    let hasher = RandomState::default();
    let mut hashes: Vec<_> = cases.iter().map(|case| hasher.hash_one(&case.id)).collect();
    hashes.sort_unstable();
    if hashes.is_sorted_by(|one, next| one < next) {
        return Vec::new();
    }
    let mut names = HashSet::with_capacity_and_hasher(cases.len(), Default::default());
    let repeats = cases.iter().enumerate().filter(|(_, case)| !names.insert(case.id.as_str()));
    let repeats: Vec<_> = repeats.collect();

    let mut last_numbers = HashMap::<&str, usize>::default();
    let mut free_id = |name| {
        let number = last_numbers.entry(name).or_insert(1);
        loop {
            *number += 1;
            let id = CaseId::new(format!("{name} #{number}"));
            if !names.contains(id.as_str()) {
                return id;
            }
        }
    };
    repeats.into_iter().map(|(index, case)| (index, free_id(case.id.as_str()))).collect()
}

/// The failed case for a run that is red although none of its cases is.
///
/// An exit code counts only if there are cases, since runners also use it for "no tests found".
/// What a report itself claims always counts.
pub fn unexplained_failure(reports: &[Report], exit_code: Option<i32>) -> Option<Case> {
    let cases = || reports.iter().flat_map(|report| &report.cases);
    let claim = reports.iter().find_map(|report| report.claimed_failure.as_deref());
    let cause = match (claim, exit_code) {
        (Some(claim), _) => claim.to_owned(),
        (None, Some(code)) if code != 0 && cases().next().is_some() => {
            format!("the runner exited with code {code}")
        }
        _ => return None,
    };
    if cases().any(|case| case.outcome.status() == Status::Fail) {
        return None;
    }
    let message = format!(
        "No test failed, but {cause}.\nRead the runner's own output. The usual causes are a \
         coverage threshold, an error outside any test, a test file that did not load, and a run \
         that crashed or was stopped."
    );
    Some(Case {
        id: CaseId::new(id::TEST_RUN),
        outcome: Outcome::Fail(Box::new(Failure::new(Phase::Setup, &message))),
        duration_ms: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::{report, rows};

    #[test]
    fn a_number_never_takes_a_real_name() {
        let names =
            ["a", "a", "a #2", "a", "a #2"].map(|name| format!(r#"<testcase name="{name}"/>"#));
        let numbered = rows(format!("<testsuite>{}</testsuite>", names.concat()));
        assert_eq!(numbered, ["pass a", "pass a #3", "pass a #2", "pass a #4", "pass a #2 #2"]);
    }

    #[test]
    fn an_exit_code_fails_a_run_that_has_cases_and_no_failure() {
        let fails = |stream, code| unexplained_failure(&[report(stream).unwrap()], code).is_some();
        assert!(fails("1..1\nok 1\n", Some(1)));
        assert!(!fails("1..1\nok 1\n", Some(0)));
        assert!(!fails("1..1\nnot ok 1\n", Some(1)));
        assert!(!fails("1..0\n", Some(1)));
    }
}
