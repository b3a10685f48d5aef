//! When a worktree's files were last written.

use std::fs::Metadata;

use bstr::BString;
use jiff::Timestamp;

use super::git::{self, GitError};
use super::observed::Worktree;
use crate::grade::content::FileChanges;
use crate::grade::file_kinds::Tracking;
use crate::grade::freshness::{DatedFile, FileTimes};

pub fn times_of(file: &Metadata) -> Option<FileTimes> {
    let modified = Timestamp::try_from(file.modified().ok()?).ok()?;
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        Timestamp::new(file.ctime(), file.ctime_nsec() as i32).ok()?
    };
    #[cfg(not(unix))]
    let changed = modified;
    Some(FileTimes { modified, changed })
}

/// The files that may have changed since a report was `written`: the `changes` since an earlier run
/// or, without those, all of them.
pub fn dated_files(
    worktree: &Worktree,
    changes: Option<&FileChanges>,
    written: Timestamp,
) -> Result<Vec<DatedFile>, GitError> {
    let paths: Vec<_> = match changes {
        Some(changes) => changes.keys().cloned().collect(),
        None => {
            let mut gone = git::deleted_since(worktree.root(), written)?;
            gone.retain(|path| worktree.counts(path, Tracking::Untracked));
            let present = worktree.content().files().iter().map(|file| &file.path);
            let deleted =
                worktree.uncommitted().iter().filter(|(_, change)| change.after.is_none());
            present.chain(deleted.map(|(path, _)| path)).cloned().chain(gone).collect()
        }
    };
    let dated = |path: BString| {
        let file = worktree.locate(&path);
        let times = file.ancestors().find_map(|path| times_of(&path.symlink_metadata().ok()?))?;
        let is_newer_prose =
            times.changed.max(times.modified) > written && worktree.is_prose(&path);
        (!is_newer_prose).then_some(DatedFile { path, times })
    };
    Ok(paths.into_iter().filter_map(dated).collect())
}

/// The files that have been written since some moment, although they may be as they were.
#[derive(Default)]
pub struct Rewrites {
    pub files: Vec<BString>,
    /// A checkout, a reset or a stash has happened. Only then are committed files looked at.
    pub git_has_moved: bool,
}

impl Rewrites {
    pub fn since(worktree: &Worktree, start: Timestamp) -> Self {
        let is_new = |file: &std::path::Path| {
            let times = file.symlink_metadata().ok().as_ref().and_then(times_of);
            times.is_some_and(|times| times.changed >= start)
        };
        let marks = ["HEAD", "ORIG_HEAD", "logs/HEAD", "reftable/tables.list"];
        let git_has_moved = marks.iter().any(|mark| is_new(&worktree.repo.git_dir.join(mark)));
        let mut files: Vec<_> = match git_has_moved {
            true => worktree.content().files().iter().map(|file| file.path.clone()).collect(),
            false => worktree.uncommitted().keys().cloned().collect(),
        };
        files.retain(|path| is_new(&worktree.locate(path)) && !worktree.is_prose(path));
        Self { files, git_has_moved }
    }
}
