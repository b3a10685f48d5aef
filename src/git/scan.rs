//! Lists a worktree's content: the index for what is unchanged, the disk for the rest.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashSet;

use super::listing::{Index, Status};
use super::version::{self, Mode};
use super::{GitError, Repo};
use crate::grade::content::{Content, File};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Committed,
    Changed,
    Untracked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Content,
    /// Not content, though changing it leaves the tree unclean.
    Ignored,
    /// Left behind by a test run.
    ByProduct,
}

#[derive(Default)]
pub struct Scan {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub content: Content,
    /// Git has nothing to report but by-products.
    pub is_clean: bool,
    /// Content files that differ from HEAD's, the deleted ones included.
    pub uncommitted: HashSet<BString>,
    pub deleted: Vec<BString>,
}

pub fn scan(root: &Path, role: &dyn Fn(&BStr, Standing) -> Role) -> Result<Scan, GitError> {
    let scan = Scan { is_clean: true, ..Scan::default() };
    let mut scanner = Scanner { role, scan, files: Vec::new() };
    let status = scanner.repository(root, b"")?;
    Ok(Scan {
        commit: status.commit,
        branch: status.branch,
        content: Content::new(scanner.files),
        ..scanner.scan
    })
}

struct Scanner<'a> {
    role: &'a dyn Fn(&BStr, Standing) -> Role,
    scan: Scan,
    files: Vec<File>,
}

/// A path whose version the index cannot give.
#[derive(Clone, Copy)]
struct Doubt {
    standing: Standing,
    committed: Option<u64>,
    mode: Option<Mode>,
}

impl Scanner<'_> {
    /// `prefix` leads from the outermost worktree to this repository.
    fn repository(&mut self, root: &Path, prefix: &[u8]) -> Result<Status, GitError> {
        let (status, index) = thread::scope(|scope| {
            let index = scope.spawn(|| Index::read(root));
            (
                Status::read(root),
                index.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (status, index) = (status?, index?);
        let full = |path: &BStr| BString::from([prefix, path].concat());

        let mut doubts = BTreeMap::new();
        for entry in &status.entries {
            let standing = if entry.is_tracked { Standing::Changed } else { Standing::Untracked };
            let doubt = Doubt { standing, committed: entry.committed, mode: entry.mode };
            // After `git rm --cached` a path is listed twice, as deleted and then as untracked.
            doubts.entry(entry.path.as_bstr()).or_insert(doubt).standing = standing;
        }
        for entry in index.entries() {
            if doubts.contains_key(entry.path) {
                continue;
            }
            let on_disk = || root.join(entry.path.to_path_lossy());
            if entry.is_unwatched && (!entry.may_be_absent || on_disk().exists()) {
                let (committed, mode) = (Some(entry.version), Some(entry.mode));
                doubts.insert(entry.path, Doubt { standing: Standing::Committed, committed, mode });
                continue;
            }
            let path = full(entry.path);
            if (self.role)(path.as_bstr(), Standing::Committed) == Role::Content
                && !(entry.mode == Mode::Submodule && self.nested(&on_disk(), &path))
            {
                self.files.push(File { path, version: entry.version });
            }
        }

        doubts.retain(|&path, doubt| {
            let on_disk = root.join(path.to_path_lossy());
            if nested_repo(&on_disk).is_some_and(|repo| repo.is_linked_worktree()) {
                return false;
            }
            let path = full(path);
            let role = (self.role)(path.as_bstr(), doubt.standing);
            self.scan.is_clean &= role == Role::ByProduct || doubt.standing == Standing::Committed;
            role == Role::Content && !self.nested(&on_disk, &path)
        });
        let paths: Vec<_> = doubts.iter().map(|(&path, doubt)| (path, doubt.mode)).collect();
        for ((path, doubt), version) in doubts.into_iter().zip(version::on_disk(root, &paths)) {
            self.settle(full(path), doubt.committed, version);
        }
        Ok(status)
    }

    fn settle(&mut self, path: BString, committed: Option<u64>, now: Option<u64>) {
        if now != committed {
            self.scan.is_clean = false;
            self.scan.uncommitted.insert(path.clone());
        }
        match now {
            Some(version) => self.files.push(File { path, version }),
            None => self.scan.deleted.push(path),
        }
    }

    /// A submodule counts by its files, not its commit, so that committing inside it changes
    /// nothing. Another worktree does not count. False if `dir` is no repository that git can read.
    fn nested(&mut self, dir: &Path, path: &[u8]) -> bool {
        nested_repo(dir).is_some_and(|repo| {
            repo.is_linked_worktree() || self.repository(dir, &[path, b"/"].concat()).is_ok()
        })
    }
}

fn nested_repo(dir: &Path) -> Option<Repo> {
    dir.symlink_metadata().ok()?.is_dir().then(|| Repo::at(dir))?
}
