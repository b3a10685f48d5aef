//! Keeps the text of uncommitted files, so that later versions can be compared with them.

use std::collections::BTreeMap;
use std::fs;

use bstr::{BString, ByteSlice};

use super::compare::{Source, Tree};
use crate::config::Config;
use crate::grade::audit::Role;
use crate::grade::base::earlier::{EarlierFile, EarlierFiles};
use crate::grade::content::FileChange;
use crate::model::error::Result;
use crate::model::ids::{Commit, RunNo};
use crate::source;
use crate::store::Tx;
use crate::worktree::Worktree;

/// Of one worktree's files at a time. Tests come first.
const MAX_KEPT_BYTES: u64 = 32 << 20;

/// Tests, their helpers and data, and the runner's settings.
pub fn is_test_side(config: &Config, path: &BString) -> bool {
    source::may_define_tests(&path.to_str_lossy()) || config.is_test(&path.to_path_lossy())
}

fn is_audited(config: &Config, path: &BString) -> bool {
    Role::of(&path.to_str_lossy(), config).is_some()
}

/// Saves the uncommitted files that the audit reads.
pub fn keep(tx: &Tx, worktree: &Worktree) -> Result<()> {
    keep_files(tx, worktree, worktree.audited_changes().iter().collect())
}

/// Saves the versions that these changes lead to, which must be the ones on the disk.
pub fn keep_files(
    tx: &Tx,
    worktree: &Worktree,
    mut files: Vec<(&BString, &FileChange)>,
) -> Result<()> {
    let config = worktree.config();
    files.sort_by_cached_key(|(path, _)| !is_test_side(config, path));
    let mut room = MAX_KEPT_BYTES;
    for (path, change) in files {
        let Some(version) = change.after else { continue };
        let file = worktree.locate(path);
        let size = file.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let Some(size) = size.filter(|&size| size <= room.min(source::MAX_BYTES as u64)) else {
            continue;
        };
        room -= size;
        if !tx.has_source(version)?
            && let Ok(bytes) = fs::read(file)
        {
            tx.save_source(version, &bytes)?;
        }
    }
    Ok(())
}

/// Notes which of the files that the audit reads were uncommitted at a run, and saves them.
pub fn keep_for_run(tx: &Tx, worktree: &Worktree, run: RunNo) -> Result<()> {
    tx.save_run_files(run, worktree.audited_changes())?;
    keep(tx, worktree)
}

/// The worktree for the audit, with the files that `ignore` hides.
pub fn tree_now(worktree: &Worktree) -> Tree {
    let ignored = worktree.ignored_changes().filter(|path| is_audited(worktree.config(), path));
    let audited = worktree.audited_changes().keys().chain(ignored);
    Tree::on_disk(worktree.head(), audited.map(ToString::to_string))
}

/// Earlier files for the audit. Any that were uncommitted are looked for `here`.
pub fn tree_of(
    here: Option<(&Tx, &Worktree)>,
    config: &Config,
    head: Option<&Commit>,
    earlier: &EarlierFiles,
) -> Result<Tree> {
    let (mut files, worktree) = (BTreeMap::new(), here.map(|(_, worktree)| worktree));
    for (path, EarlierFile { version, commit }) in &earlier.files {
        let on_disk = worktree.and_then(|worktree| worktree.audited_changes().get(path));
        let is_uncommitted = || worktree.is_some_and(|it| it.uncommitted().contains_key(path));
        if on_disk.is_none() && (is_uncommitted() || !is_audited(config, path)) {
            continue;
        }
        let source = match (*version, commit) {
            (version, _) if on_disk.is_some_and(|now| now.after == version) => Source::Disk,
            (None, _) => Source::Absent,
            (_, Some(commit)) => Source::Commit(commit.clone()),
            (version, None) if worktree.is_some_and(|it| it.committed_version(path) == version) => {
                continue;
            }
            (Some(version), None) => here
                .map(|(tx, _)| tx.source(version))
                .transpose()?
                .flatten()
                .map_or(Source::Lost, Source::Kept),
        };
        files.insert(path.to_string(), source);
    }
    Ok(Tree { commit: head.cloned(), files })
}
