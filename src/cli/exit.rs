//! The exit statuses, which scripts depend on.

use std::process::ExitCode;

use crate::grade::readiness::ConcernCode;
use crate::grade::verdict::Verdict;
use crate::ops::Graded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Fail = 1,
    CouldNotGrade = 2,
    InProgress = 3,
    NotReady = 4,
}

impl Exit {
    pub fn of_run(graded: &Graded, accepted: &[ConcernCode]) -> Self {
        match graded.snapshot.verdict {
            Verdict::Pass if graded.assessed().obstacles(accepted).next().is_some() => {
                Self::NotReady
            }
            verdict => verdict.into(),
        }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Success,
            Verdict::Fail => Self::Fail,
            Verdict::InProgress => Self::InProgress,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
