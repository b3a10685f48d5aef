//! Which failures have been fixed, as opposed to edited away.

use foldhash::HashSet;

use crate::classify::Bucket;
use crate::grade::audit::TestChange;
use crate::grade::definitions::{CaseSources, TestKey};
use crate::grade::results::FailedCase;
use crate::grade::since_run::SinceRun;
use crate::model::case_set::CaseSet;

/// Of an earlier run's failures, those that the code has been changed under: not of setup, and
/// with their checks as they were. Where no source defines the test, no test file may have changed.
pub fn with_same_checks(
    failures: &[FailedCase],
    since: &SinceRun,
    sources: &CaseSources,
) -> CaseSet {
    let is_altered = |change: &&TestChange| !change.checks_intact;
    let altered = since
        .tests
        .tests
        .iter()
        .filter(is_altered)
        .flat_map(|change| change.before.iter().chain(&change.after));
    let altered: HashSet<_> = altered.map(|test| TestKey::of(&test.name)).collect();
    let is_unedited = |failed: &&FailedCase| match sources.test_of(failed.case) {
        Some(test) => !altered.contains(&test),
        None => since.changed_test_files.count == 0,
    };
    let of_tests = failures
        .iter()
        .filter(|failed| since.has_changed_code && failed.cause.bucket != Bucket::Setup);
    of_tests.filter(is_unedited).map(|failed| failed.case).collect()
}
