//! Lists a worktree's content: the index for what is unchanged, the disk for the rest.

use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice, ByteVec};
use foldhash::HashMap;
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::budget::{self, Budget};
use super::disk::{Disk, Wanted};
use super::error::GitError;
use super::listing::{Index, Staged, Status};
use super::repo::Repo;
use super::reread::Rereader;
use super::settings::Settings;
use super::version::{Basis, Mode, Stat};
use crate::grade::content::{Content, File, FileChange, FileChanges};
use crate::grade::file_kinds::{FileKind, Tracking};
use crate::model::text::quote;

type KindOf<'a> = &'a (dyn Fn(&BStr, Tracking) -> FileKind + Sync);

#[derive(Default)]
pub struct WorktreeScan {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub content: Content,
    /// Git has nothing to report but by-products.
    pub is_clean: bool,
    /// The content files that differ from HEAD's.
    pub uncommitted: Arc<FileChanges>,
    /// The changed, deleted and untracked files that are [`FileKind::Ignored`].
    pub ignored_changes: Vec<BString>,
    /// For each file that git says has been edited since it was staged, the staged version.
    pub edited_from: HashMap<BString, u64>,
    pub rereader: Rereader,
}

pub fn scan(root: &Path, kind_of: KindOf) -> Result<WorktreeScan, GitError> {
    let scan = WorktreeScan { is_clean: true, ..WorktreeScan::default() };
    let mut scanner = Scanner { kind_of, scan, files: Vec::new(), uncommitted: Vec::new() };
    let status = scanner.repository(root, b"")?;

    Ok(WorktreeScan {
        commit: status.commit,
        branch: status.branch,
        content: Content::new(scanner.files),
        uncommitted: FileChanges::from_iter(scanner.uncommitted).into(),
        ..scanner.scan
    })
}

struct Scanner<'a> {
    kind_of: KindOf<'a>,
    scan: WorktreeScan,
    files: Vec<File>,
    uncommitted: Vec<(BString, FileChange)>,
}

/// A path that the index cannot answer for.
struct Candidate {
    /// From the outermost worktree.
    path: BString,
    tracking: Tracking,
    committed: Option<u64>,
    staged: Option<Staged>,
    mode: Option<Mode>,
    kind: FileKind,
    /// None if nothing is there.
    stat: Option<Stat>,
}

impl Candidate {
    fn untracked(path: BString) -> Self {
        Self {
            path,
            tracking: Tracking::Unopened,
            committed: None,
            staged: None,
            mode: None,
            kind: FileKind::Content,
            stat: None,
        }
    }
}

impl Scanner<'_> {
    /// `prefix` leads from the outermost worktree to this repository.
    fn repository(&mut self, root: &Path, prefix: &[u8]) -> Result<Status, GitError> {
        let quick = || (Settings::read(root), Index::read(root));
        let (status, (settings, index)) = rayon::join(|| Status::read(root), quick);
        let (settings, mut status, index) = (settings?, status?, index?);
        let disk = Disk { root: root.to_owned(), settings };
        let mut candidates = self.candidates(&disk, prefix, &mut status, &index)?;
        self.classify(&disk, prefix, &mut candidates);

        let mut present = Vec::new();
        for file in candidates {
            let dir = file.stat.filter(|stat| stat.kind.is_dir());
            let dir = dir.map(|_| disk.locate(file.path[prefix.len()..].as_bstr()));
            if file.kind == FileKind::ByProduct || dir.as_deref().is_some_and(is_linked_worktree) {
                continue;
            }
            let is_listed = file.tracking != Tracking::Committed;
            self.scan.is_clean &= !is_listed;
            match (file.kind, dir) {
                (FileKind::Ignored, _) if is_listed => self.scan.ignored_changes.push(file.path),
                (FileKind::Content, Some(dir)) if holds_repository(&dir) => {
                    self.nested(&dir, &file.path)?;
                }
                _ if file.stat.as_ref().is_some_and(Stat::is_content) => present.push(file),
                _ => {
                    // Git misses nothing that a sparse checkout has left out.
                    let staged = file.staged.filter(|staged| !staged.is_edited);
                    self.add(file, staged.map(|staged| staged.version));
                }
            }
        }
        let versions = versions(&disk, prefix, &mut present)?;
        present.into_iter().zip(versions).for_each(|(file, now)| self.add(file, Some(now)));
        self.scan.rereader.add(prefix, disk);
        Ok(status)
    }

    /// Adds the files that are as the index has them, and returns the other paths.
    fn candidates(
        &mut self,
        disk: &Disk,
        prefix: &[u8],
        status: &mut Status,
        index: &Index,
    ) -> Result<Vec<Candidate>, GitError> {
        let full = |path: &[u8]| BString::from([prefix, path].concat());
        let mut changed: HashMap<_, _> =
            status.changed.iter().map(|entry| (entry.path.as_bstr(), entry.clone())).collect();
        let mut candidates = Vec::with_capacity(status.untracked.len());
        for path in status.untracked.drain(..) {
            // After `git rm --cached` a path is listed twice, as deleted and as untracked.
            let committed = changed.remove(path.as_bstr()).and_then(|entry| entry.committed);
            candidates.push(Candidate { committed, ..Candidate::untracked(full(&path)) });
        }
        for entry in index.entries() {
            let on_disk = || disk.locate(entry.path);
            let is_left_out =
                || entry.may_be_absent && disk.settings.is_sparse && Stat::of(&on_disk()).is_err();
            let is_unwatched = entry.is_unwatched && !is_left_out();
            if entry.mode == Mode::Submodule && !holds_repository(&on_disk()) {
                let strays = files_under(&disk.root, &on_disk());
                candidates.extend(strays.iter().map(|path| Candidate::untracked(full(path))));
            }
            if let Some(listed) = changed.get_mut(entry.path) {
                listed.staged = listed.staged.filter(|_| !is_unwatched);
                continue;
            }
            let (path, version) = (full(entry.path), entry.version);
            if is_unwatched && entry.mode != Mode::Submodule {
                candidates.push(Candidate {
                    tracking: Tracking::Committed,
                    committed: Some(version),
                    mode: Some(entry.mode),
                    ..Candidate::untracked(path)
                });
            } else if (self.kind_of)(path.as_bstr(), Tracking::Committed) == FileKind::Content {
                if entry.mode == Mode::Submodule && holds_repository(&on_disk()) {
                    self.nested(&on_disk(), &path)?;
                } else {
                    self.files.push(File { path, version });
                }
            }
        }
        let changed =
            status.changed.iter().filter_map(|entry| changed.remove(entry.path.as_bstr()));
        candidates.extend(changed.map(|entry| Candidate {
            tracking: Tracking::Changed,
            committed: entry.committed,
            staged: entry.staged,
            mode: entry.mode,
            ..Candidate::untracked(full(&entry.path))
        }));
        Ok(candidates)
    }

    /// Settles each one's kind, and what is at its path.
    fn classify(&self, disk: &Disk, prefix: &[u8], candidates: &mut [Candidate]) {
        let kind_of = self.kind_of;
        candidates.par_iter_mut().for_each(|file| {
            file.kind = kind_of(file.path.as_bstr(), file.tracking);
            if file.kind != FileKind::ByProduct {
                file.stat = Stat::of(&disk.locate(file.path[prefix.len()..].as_bstr())).ok();
            }
        });
        let is_unopened =
            |file: &&mut Candidate| file.tracking == Tracking::Unopened && file.stat.is_some();
        let mut untracked: Vec<_> = candidates.iter_mut().filter(is_unopened).collect();
        let paths: Vec<_> = untracked.iter().map(|file| file.path.as_bstr()).collect();
        for position in budget::opened(&paths) {
            let file = &mut *untracked[position];
            file.tracking = Tracking::Untracked;
            file.kind = kind_of(file.path.as_bstr(), file.tracking);
        }
    }

    fn add(&mut self, file: Candidate, now: Option<u64>) {
        let Candidate { path, committed, .. } = file;
        self.scan.is_clean &= now == committed;
        if file.kind == FileKind::Ignored {
            return self.scan.ignored_changes.extend((now != committed).then_some(path));
        }
        if now != committed {
            self.uncommitted.push((path.clone(), FileChange { before: committed, after: now }));
        }
        if let Some(Staged { version, is_edited: true }) = file.staged {
            self.scan.edited_from.insert(path.clone(), version);
        }
        self.files.extend(now.map(|version| File { path, version }));
    }

    /// A submodule counts by its files, not its commit, so that committing inside it changes
    /// nothing. Another worktree does not count.
    fn nested(&mut self, dir: &Path, path: &[u8]) -> Result<(), GitError> {
        if !is_linked_worktree(dir) {
            self.repository(dir, &[path, b"/"].concat())
                .map_err(|error| GitError(format!("{error} in {}", quote(&path.to_str_lossy()))))?;
        }
        Ok(())
    }
}

/// Sorts the files by size, and gives each a version on the best basis that is affordable.
fn versions(disk: &Disk, prefix: &[u8], files: &mut [Candidate]) -> Result<Vec<u64>, GitError> {
    // Files that are not opened stay in git's order, which is the content's too.
    files.sort_by_key(|file| {
        file.stat.filter(|_| file.tracking != Tracking::Unopened).map(|stat| stat.size)
    });
    let mut budget = Budget::default();
    let mut wanted = Vec::with_capacity(files.len());
    let mut untracked = Vec::new();
    for (file, stat) in files.iter().filter_map(|file| Some((file, file.stat?))) {
        let path = file.path[prefix.len()..].as_bstr();
        let basis = match file.tracking {
            Tracking::Unopened => Basis::Stat,
            Tracking::Committed => budget::unwatched(stat.size),
            Tracking::Changed | Tracking::Untracked => budget.spend(stat.size),
        };
        if (file.tracking, basis) == (Tracking::Untracked, Basis::Object) && stat.kind.is_file() {
            untracked.push(path);
        }
        wanted.push(Wanted { path, stat, mode: file.mode, basis });
    }
    // A filter may keep or send what it is given, and nobody has offered it these files.
    let filtered = disk.filtered(&untracked)?;
    for file in wanted.iter_mut().filter(|file| filtered.contains(file.path)) {
        file.basis = Basis::Bytes;
    }
    let or_staged = |(file, version): (&Candidate, u64)| match file.staged {
        Some(staged) if !staged.is_edited && Basis::of(version) == Basis::Stat => staged.version,
        _ => version,
    };
    Ok(files.iter().zip(disk.versions(&wanted)).map(or_staged).collect())
}

fn holds_repository(dir: &Path) -> bool {
    !dir.is_symlink() && dir.join(".git").symlink_metadata().is_ok()
}

fn is_linked_worktree(dir: &Path) -> bool {
    Repo::at(dir).is_some_and(|repo| repo.is_linked_worktree())
}

/// Git never looks into the folder of a submodule that has no repository, whatever is put there.
fn files_under(root: &Path, dir: &Path) -> Vec<BString> {
    let mut walk = WalkBuilder::new(dir);
    walk.standard_filters(false).git_ignore(true).require_git(false);
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let paths = files.filter(|file| file.depth() > 0).filter_map(|file| {
        let parts = file.path().strip_prefix(root).ok()?.iter().map(Vec::from_os_str_lossy);
        Some(bstr::join("/", parts).into())
    });
    paths.collect()
}
