//! Whether a report was written for the code as it is at its import.

use bstr::{BString, ByteSlice};
use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::content::{FileChange, FileChanges, FileList};
use crate::config;

/// File times are coarse, and reports that are copied together get theirs in any order.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Staleness {
    /// These files were written after the report.
    Outdated(FileList),
    /// The same report was first imported on other content; these files differ.
    Reused(FileList),
    /// Its time has not come yet, so it would seem newer than any edit.
    Future,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileTimes {
    pub modified: Timestamp,
    /// When it was last written, moved or given its time, which no program can set back.
    pub changed: Timestamp,
}

/// A content file whose bytes are not known to be as at the previous run.
pub struct DatedFile {
    pub path: BString,
    /// For a deleted file, its folder's.
    pub times: FileTimes,
}

/// An earlier run of the worktree.
pub struct EarlierRun {
    pub arrived_at: Timestamp,
    pub is_of_this_suite: bool,
    pub was_fresh: bool,
}

impl EarlierRun {
    /// Whether files that are as they were at this run need not be older than a report `written`
    /// then. A run that came later vouches only if it was itself fresh: otherwise importing one old
    /// report would launder the next.
    pub fn vouches(&self, written: Timestamp) -> bool {
        self.arrived_at <= written || (self.is_of_this_suite && self.was_fresh)
    }
}

/// A failure that passes on the very same content may be a fix that was undone after the run, as
/// by `git stash`. Then unchanged bytes excuse no file.
pub fn may_hide_a_fix(is_same_content: bool, passes_its_failure: impl FnOnce() -> bool) -> bool {
    is_same_content && passes_its_failure()
}

pub fn of_new_report(report: FileTimes, files: &[DatedFile], now: Timestamp) -> Option<Staleness> {
    let is_newer = |file: &&DatedFile| {
        file.times.modified > report.modified || file.times.changed > report.changed
    };
    let newer: FileList = files.iter().filter(is_newer).map(|file| &file.path).collect();
    if report.modified.duration_since(now) > SLACK {
        Some(Staleness::Future)
    } else {
        (newer.count > 0).then_some(Staleness::Outdated(newer))
    }
}

/// `changed` is None when the content is as at the report's first import.
pub fn of_known_report(then: Option<Staleness>, changed: Option<FileList>) -> Option<Staleness> {
    changed.map(Staleness::Reused).or(then)
}

/// The latest that a report's results can have been produced.
pub fn as_of(written: Timestamp, first_imported: Option<Timestamp>) -> Timestamp {
    let latest = written.checked_add(SLACK).unwrap_or(Timestamp::MAX);
    first_imported.map_or(latest, |imported| imported.min(latest))
}

/// The files that were not the same throughout a run. One that was `rewritten` and is as it was may
/// have been stashed for a while, unless the suite generates it, as it then did the `last_time` too.
pub fn changed_during_run(
    changes: &FileChanges,
    rewritten: &[BString],
    git_has_moved: bool,
    last_time: &[BString],
) -> Vec<BString> {
    // Many tools write their lock file when they first run.
    let is_new_lock = |path: &BString, change: &FileChange| {
        change.before.is_none() && config::is_lock_file(&path.to_path_lossy())
    };
    let changed = changes.iter().filter(|(path, change)| !is_new_lock(path, change));
    let generated: HashSet<_> = last_time.iter().filter(|_| !git_has_moved).collect();
    let swapped = rewritten.iter().filter(|path| !generated.contains(path));
    changed.map(|(path, _)| path).chain(swapped).cloned().collect()
}

/// A report keeps the red exit code that it first came with.
pub fn exit_code(first: Option<i32>, given: Option<i32>) -> Option<i32> {
    first.filter(|&code| code != 0).or(given).or(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{at, files};

    fn times(modified: i64, changed: i64) -> FileTimes {
        FileTimes { modified: at(modified), changed: at(changed) }
    }

    #[test]
    fn only_a_file_written_or_moved_in_after_the_report_makes_it_stale() {
        let dated = |path: &str, modified, changed| DatedFile {
            path: path.into(),
            times: times(modified, changed),
        };
        let dated =
            [dated("old", 4, 4), dated("same", 5, 5), dated("new", 6, 6), dated("moved", 1, 6)];
        assert_eq!(
            of_new_report(times(5, 5), &dated, at(9)),
            Some(Staleness::Outdated(files(&["new", "moved"])))
        );
        assert_eq!(of_new_report(times(6, 6), &dated, at(9)), None);
    }

    #[test]
    fn a_report_from_the_future_is_stale() {
        assert_eq!(
            [14, 15].map(|second| of_new_report(times(second, 9), &[], at(9))),
            [None, Some(Staleness::Future)]
        );
    }

    #[test]
    fn a_later_run_vouches_only_if_it_is_fresh_and_of_the_same_suite() {
        let vouches = |second, is_of_this_suite, was_fresh| {
            EarlierRun { arrived_at: at(second), is_of_this_suite, was_fresh }.vouches(at(5))
        };
        assert!(vouches(5, false, false) && vouches(6, true, true));
        assert!(!vouches(6, false, true) && !vouches(6, true, false));
    }

    #[test]
    fn a_report_is_no_newer_than_its_file_or_its_first_import() {
        assert_eq!(
            [None, Some(at(12)), Some(at(99))].map(|first| as_of(at(10), first)),
            [at(15), at(12), at(15)]
        );
    }

    #[test]
    fn a_known_report_is_as_fresh_as_it_was_only_on_the_same_content() {
        let stale = Some(Staleness::Outdated(files(&["a"])));
        assert_eq!(of_known_report(None, None), None);
        assert_eq!(of_known_report(stale.clone(), None), stale);
        assert_eq!(
            of_known_report(None, Some(files(&["b"]))),
            Some(Staleness::Reused(files(&["b"])))
        );
    }
}
