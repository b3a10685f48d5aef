//! All that Shipgate knows of each test runner. Detection, `run`, the audit and content read it.

mod row;
mod table;

pub use self::row::{Ecosystem, Report, Runner, Sign};
pub use self::table::{RUNNERS, TASK_RUNNERS};

/// What runners leave behind, as gitignore patterns.
pub fn litter() -> impl Iterator<Item = &'static str> {
    RUNNERS.iter().flat_map(|runner| runner.litter.split_whitespace())
}

/// The runners' files that count as part of the tests, as gitignore patterns.
pub fn settings_files() -> impl Iterator<Item = &'static str> {
    let lists = RUNNERS.iter().flat_map(|runner| [runner.settings, runner.support_files]);
    lists.flat_map(str::split_whitespace)
}
