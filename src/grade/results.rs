//! What a run holds: each case's status, and the cause of each failure.

use std::path::Path;

use super::cause::{self, Cause};
use super::set::{CaseNo, CaseSet};
use crate::case::{Failure, Location, Outcome, Status};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    pub passed: CaseSet,
    pub failed: CaseSet,
    pub skipped: CaseSet,
    pub pending: CaseSet,
    /// Cases with a failed attempt before their present result.
    pub retried: CaseSet,
    /// Failures of the run as a whole, such as a file that would not import, not of a test.
    pub faults: CaseSet,
}

impl Results {
    /// Adds a case that is not yet among the results.
    pub fn add(&mut self, case: CaseNo, outcome: &Outcome) {
        let (set, retries) = match outcome {
            Outcome::Pass { retries } => (&mut self.passed, *retries),
            Outcome::Fail(failure) => (&mut self.failed, failure.retries),
            Outcome::Skip { .. } => (&mut self.skipped, 0),
            Outcome::Pending => (&mut self.pending, 0),
        };
        set.insert(case);
        if retries > 0 {
            self.retried.insert(case);
        }
    }

    /// Later results replace earlier ones; a replaced failure is kept as an attempt.
    pub fn absorb(&mut self, later: &Self) {
        let replaced = later.all();
        self.retried |= &((&self.failed & &replaced) | &later.retried);
        for (set, newer) in [
            (&mut self.passed, &later.passed),
            (&mut self.failed, &later.failed),
            (&mut self.skipped, &later.skipped),
            (&mut self.pending, &later.pending),
            (&mut self.faults, &later.faults),
        ] {
            *set -= &replaced;
            *set |= newer;
        }
    }

    pub fn without(&self, cases: &CaseSet) -> Self {
        Self {
            passed: &self.passed - cases,
            failed: &self.failed - cases,
            skipped: &self.skipped - cases,
            pending: &self.pending - cases,
            retried: &self.retried - cases,
            faults: &self.faults - cases,
        }
    }

    pub fn with_status(&self, status: Status) -> &CaseSet {
        match status {
            Status::Pass => &self.passed,
            Status::Fail => &self.failed,
            Status::Skip => &self.skipped,
            Status::Pending => &self.pending,
        }
    }

    pub fn status_of(&self, case: CaseNo) -> Option<Status> {
        let mut statuses = Status::WORST_FIRST.into_iter();
        statuses.find(|&status| self.with_status(status).contains(case))
    }

    pub fn all(&self) -> CaseSet {
        CaseSet::union(Status::WORST_FIRST.map(|status| self.with_status(status)))
    }

    /// The tests that passed or failed.
    pub fn graded(&self) -> CaseSet {
        (&self.passed | &self.failed) - &self.faults
    }

    pub fn flaky(&self) -> CaseSet {
        &self.passed & &self.retried
    }
}

/// As much of a failure as a verdict needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCase {
    pub case: CaseNo,
    pub cause: Cause,
    pub location: Option<Location>,
}

impl FailedCase {
    /// A file inside `root` is named from there.
    pub fn new(case: CaseNo, failure: &Failure, root: &Path) -> Self {
        const MAX_FILE_BYTES: usize = 300;
        let shortened = |place: &Location| {
            let inside = Path::new(&*place.file).strip_prefix(root).ok();
            let file = inside.and_then(Path::to_str).unwrap_or(&place.file);
            Location {
                file: text::head(&text::plain(file), MAX_FILE_BYTES).into(),
                line: place.line,
            }
        };
        Self {
            case,
            cause: cause::diagnose(failure),
            location: failure.location.as_ref().map(shortened),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Phase;
    use crate::grade::testing::{results, set};

    #[test]
    fn a_later_result_replaces_an_earlier_one_and_keeps_the_attempt() {
        let mut run = results("fpnuf");
        run.absorb(&results("psfp-k"));
        assert_eq!((&run.passed, &run.failed), (&set(&[0, 3, 5]), &set(&[2, 4])));
        assert_eq!((&run.skipped, &run.pending, &run.faults), (&set(&[1]), &set(&[]), &set(&[])));
        assert_eq!(run.retried, set(&[0, 3, 5]));
    }

    #[test]
    fn only_tests_that_passed_or_failed_are_graded() {
        assert_eq!(results("pfsnuk").graded(), set(&[0, 1, 5]));
    }

    #[test]
    fn a_file_inside_the_root_is_named_from_there() {
        let named = |file: &str| {
            let location = Some(Location { file: file.into(), line: Some(3) });
            let failure = Failure { location, ..Failure::new(Phase::Test, "") };
            FailedCase::new(CaseNo(0), &failure, Path::new("/library"))
                .location
                .unwrap()
                .to_string()
        };
        assert_eq!(named("/library/loans.py"), "loans.py:3");
        assert_eq!(named("/elsewhere/loans.py"), "/elsewhere/loans.py:3");
    }
}
