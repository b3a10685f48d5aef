//! One side of a comparison, and reading files from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::config;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::facts::SourceFile;
use crate::model::ids::Commit;
use crate::model::names::file_name;
use crate::source;
use crate::worktree::git::GitError;
use crate::worktree::git::revisions::{self, Blob, BlobReader};

/// A commit, or the empty tree, and the files in which it differs from that.
pub struct Tree {
    pub commit: Option<Commit>,
    pub files: BTreeMap<String, Source>,
}

/// Where a file's text is.
#[derive(PartialEq)]
pub enum Source {
    Absent,
    Disk,
    Commit(Commit),
    Kept(Vec<u8>),
    /// It was uncommitted, and too large to keep.
    Lost,
}

impl Tree {
    pub fn of_commit(commit: Option<Commit>) -> Self {
        Self { commit, files: BTreeMap::new() }
    }

    /// `uncommitted` may include unchanged files, and leave out those that have no role in an audit.
    pub fn on_disk(head: Option<Commit>, uncommitted: impl Iterator<Item = String>) -> Self {
        Self { commit: head, files: uncommitted.map(|path| (path, Source::Disk)).collect() }
    }

    /// Unlike a look at the worktree's content, this runs none of the repository's filters.
    pub fn worktree(root: &Path, head: Option<Commit>) -> Result<Self> {
        let found = revisions::uncommitted(root, head.as_ref()).map_err(git_read_error)?;
        let untracked =
            found.untracked.into_iter().filter(|path| !config::is_litter(Path::new(path)));
        Ok(Self::on_disk(head, untracked.chain(found.tracked)))
    }

    pub(super) fn commit(&self) -> Option<&Commit> {
        self.commit.as_ref()
    }
}

pub fn git_read_error(error: GitError) -> Error {
    ErrorCode::BadArgument
        .with(format!("The change cannot be read, as {error}. Check that `git log -p` works here."))
}

/// A file on one side.
#[derive(Clone)]
pub enum Content {
    Absent,
    Unreadable,
    Text(Arc<SourceFile>),
}

impl Content {
    pub fn text(self) -> Option<Arc<SourceFile>> {
        if let Self::Text(file) = self { Some(file) } else { None }
    }
}

pub struct Reader<'r> {
    pub root: &'r Path,
    /// Started when it is first needed.
    blobs: Option<BlobReader>,
}

impl<'r> Reader<'r> {
    pub fn new(root: &'r Path) -> Self {
        Self { root, blobs: None }
    }

    /// The paths at which the two may differ.
    pub fn differing(&self, before: &Tree, after: &Tree) -> Result<BTreeSet<String>> {
        let committed = match (before.commit(), after.commit()) {
            (Some(a), Some(b)) if a != b => revisions::differing(self.root, a, b),
            (Some(only), None) | (None, Some(only)) => revisions::listed(self.root, only, None),
            _ => Ok(Vec::new()),
        };
        let mut paths = BTreeSet::from_iter(committed.map_err(git_read_error)?);
        let own = before.files.keys().chain(after.files.keys());
        paths.extend(own.filter(|&path| before.files.get(path) != after.files.get(path)).cloned());
        Ok(paths)
    }

    /// All the paths that the tree may have, or those directly in a folder.
    pub fn paths(&self, tree: &Tree, folder: Option<&str>) -> Result<BTreeSet<String>> {
        let committed = tree.commit().map(|commit| revisions::listed(self.root, commit, folder));
        let is_inside = |path: &&String| {
            folder.is_none_or(|folder| {
                path.strip_prefix(folder).is_some_and(|name| !name.contains('/'))
            })
        };
        let own = tree.files.keys().filter(is_inside).cloned();
        Ok(own
            .chain(committed.transpose().map_err(git_read_error)?.into_iter().flatten())
            .collect())
    }

    pub fn read(&mut self, tree: &Tree, path: &str) -> Result<Content> {
        let blob = match tree.files.get(path) {
            Some(Source::Absent) => Blob::Absent,
            Some(Source::Disk) => on_disk(&self.root.join(path), max_bytes(path)),
            Some(Source::Commit(commit)) => {
                self.committed(Some(commit), path).map_err(git_read_error)?
            }
            Some(Source::Kept(bytes)) => Blob::Bytes(bytes.clone()),
            Some(Source::Lost) => Blob::Unreadable,
            None => self.committed(tree.commit(), path).map_err(git_read_error)?,
        };
        Ok(match blob {
            Blob::Absent => Content::Absent,
            Blob::Unreadable => Content::Unreadable,
            Blob::Bytes(bytes) => {
                let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
                Content::Text(Arc::new(SourceFile { path: path.to_owned(), text }))
            }
        })
    }

    fn committed(
        &mut self,
        commit: Option<&Commit>,
        path: &str,
    ) -> std::result::Result<Blob, GitError> {
        let Some(commit) = commit else { return Ok(Blob::Absent) };
        let blobs = match &mut self.blobs {
            Some(blobs) => blobs,
            unstarted => unstarted.insert(BlobReader::start(self.root)?),
        };
        blobs.read(commit, path, max_bytes(path))
    }
}

/// A baseline that was too large to audit could gain any waiver.
fn max_bytes(path: &str) -> usize {
    let is_baseline = file_name(path) == config::USUAL_BASELINE;
    if is_baseline { config::MAX_BASELINE_BYTES } else { source::MAX_BYTES }
}

/// As git would store it: a link is its target's path.
fn on_disk(file: &Path, max_bytes: usize) -> Blob {
    let bytes = match fs::symlink_metadata(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Blob::Absent;
        }
        Ok(found) if found.is_dir() => return Blob::Absent,
        Ok(found) if found.is_symlink() => {
            fs::read_link(file).ok().map(|target| target.into_os_string().into_encoded_bytes())
        }
        Ok(found) if found.is_file() && found.len() <= max_bytes as u64 => fs::read(file).ok(),
        _ => None,
    };
    bytes.map_or(Blob::Unreadable, Blob::Bytes)
}
