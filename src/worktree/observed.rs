//! One look at a worktree.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::documentation::Mentions;
use super::files::{ByProducts, Files};
use super::git::{self, Basis, GitError, Repo, WorktreeScan};
use crate::config::Config;
use crate::grade::audit::Role;
use crate::grade::content::{Checkout, Content, FileChanges, Fingerprint, Version};
use crate::grade::file_kinds::{FileKind, Tracking};
use crate::grade::verdict::GitState;
use crate::model::ids::{Branch, Commit};

/// Beyond this many changed files, line endings are not the explanation.
const MAX_RECONVERTED_FILES: usize = 200;

/// What git can hash well within a hook's time.
const MAX_REREAD_BYTES: u64 = 1 << 30;

/// A worktree, or why git cannot say what it holds.
pub type Observation = Result<Worktree, NoGit>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum NoGit {
    #[error("this is not a git repository")]
    NoRepository,
    #[error(transparent)]
    Fails(GitError),
}

impl NoGit {
    /// For a directory that is no git worktree.
    pub fn at(dir: &Path) -> Self {
        git::require_no_jujutsu(dir).map_or_else(Self::Fails, |()| Self::NoRepository)
    }
}

pub struct Worktree {
    pub repo: Repo,
    files: Files,
    scan: WorktreeScan,
    fingerprint: Fingerprint,
    /// Searched for only when a documentation file has changed.
    mentions: OnceCell<Mentions>,
    audited_changes: OnceCell<FileChanges>,
}

impl Worktree {
    pub fn observe(repo: Repo, config: Config, by_products: ByProducts) -> Observation {
        let files = Files { root: repo.root.clone(), config, by_products };
        let scan = git::scan(&repo.root, &|path, tracking| files.kind_of(path, tracking));
        let scan = scan.map_err(NoGit::Fails)?;
        let fingerprint = scan.content.fingerprint(|_| true);
        let (mentions, audited_changes) = Default::default();
        Ok(Self { repo, files, scan, fingerprint, mentions, audited_changes })
    }

    pub fn root(&self) -> &Path {
        &self.repo.root
    }

    pub fn config(&self) -> &Config {
        &self.files.config
    }

    /// With its documentation, which counts only where [`Self::is_prose`] says no.
    pub fn content(&self) -> &Content {
        &self.scan.content
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The same for contents that differ only in documentation.
    pub fn code_fingerprint(&self, content: &Content) -> Fingerprint {
        content.fingerprint(|path| !self.files.is_documentation(path))
    }

    pub fn git_state(&self) -> GitState {
        GitState {
            git_sha: self.scan.commit.clone(),
            branch: self.scan.branch.clone(),
            working_tree_clean: Some(self.scan.is_clean),
        }
    }

    /// None before the first commit.
    pub fn head(&self) -> Option<Commit> {
        self.scan.commit.as_ref()?.parse().ok()
    }

    pub fn branch(&self) -> Option<Branch> {
        let named = self.scan.branch.as_ref().and_then(|name| name.parse().ok());
        named
            .or_else(|| git::operations::rebasing_branch(&self.repo))
            .or_else(|| self.scan.commit.as_ref()?.parse().ok())
    }

    /// The content files that differ from HEAD's.
    pub fn uncommitted(&self) -> &FileChanges {
        &self.scan.uncommitted
    }

    /// Those of them that the audit reads.
    pub fn audited_changes(&self) -> &FileChanges {
        self.audited_changes.get_or_init(|| {
            let (config, files) = (self.config(), self.uncommitted().par_iter());
            let audited =
                files.filter(|(path, _)| Role::of(&path.to_str_lossy(), config).is_some());
            audited.map(|(path, &change)| (path.clone(), change)).collect()
        })
    }

    pub fn checkout(&self) -> Checkout {
        Checkout { commit: self.head(), uncommitted: Arc::clone(&self.scan.uncommitted) }
    }

    /// HEAD's version of a content file.
    pub fn committed_version(&self, path: &BString) -> Version {
        let uncommitted = self.uncommitted().get(path);
        uncommitted.map_or_else(|| self.content().version_of(path), |change| change.before)
    }

    pub fn is_as_committed(&self) -> bool {
        self.uncommitted().keys().all(|path| self.is_prose(path))
    }

    /// The files that differ from HEAD's, and that the settings leave out of the content.
    pub fn ignored_changes(&self) -> impl Iterator<Item = &BString> {
        self.scan.ignored_changes.iter()
    }

    /// Whether a file of this name would be content.
    pub fn counts(&self, path: &[u8], tracking: Tracking) -> bool {
        self.files.kind_of(path.as_bstr(), tracking) == FileKind::Content
    }

    /// Documentation that no code or test names.
    pub fn is_prose(&self, path: &[u8]) -> bool {
        let mentions =
            || self.mentions.get_or_init(|| Mentions::find(&self.files, self.uncommitted()));
        self.files.is_documentation(path) && !mentions().name(path)
    }

    pub fn locate(&self, path: &[u8]) -> PathBuf {
        self.files.locate(path)
    }

    /// How it differs from an earlier content, but for prose, and for the differences that staging
    /// or committing alone can make.
    pub fn changes_since(&self, earlier: &Content) -> FileChanges {
        let mut changes = self.content().changes_since(earlier);
        self.drop_unchanged(&mut changes);
        let are_many = changes.len() > git::MAX_UNTRACKED_TO_READ;
        let untracked = if are_many { Tracking::Unopened } else { Tracking::Untracked };
        changes.retain(|path, change| {
            let tracking = match (change.before, change.after) {
                (None, _) => untracked,
                // As after `git rm --cached`.
                (_, None) if self.locate(path).exists() => untracked,
                _ => Tracking::Changed,
            };
            self.counts(path, tracking) && !self.is_prose(path)
        });
        changes
    }

    /// Drops the files whose version is another although they are the same.
    fn drop_unchanged(&self, changes: &mut FileChanges) {
        let (mut on_other_basis, mut committed_since) = (Vec::new(), Vec::new());
        for (path, change) in &*changes {
            let Some((from, now)) = change.before.zip(change.after) else { continue };
            let (file, basis) = ((path.as_bstr(), from), Basis::of(now));
            if basis != Basis::of(from) && self.scan.edited_from.get(path) != Some(&from) {
                on_other_basis.push(file);
            } else if basis == Basis::Object && !self.uncommitted().contains_key(path) {
                committed_since.push(file);
            }
        }
        let rereader = &self.scan.rereader;
        let mut unchanged = rereader.still_at(&on_other_basis, MAX_REREAD_BYTES);
        // Git keeps the CRLF of a file that was committed with it, although `hash-object` converts.
        if committed_since.len() <= MAX_RECONVERTED_FILES {
            unchanged.extend(rereader.still_at(&committed_since, git::MAX_OBJECT_BYTES));
        }
        let unchanged: Vec<_> = unchanged.into_iter().map(BString::from).collect();
        unchanged.iter().for_each(|path| _ = changes.remove(path));
    }
}
