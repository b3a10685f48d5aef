//! Finds a repository without running git.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::GitError;

/// One worktree of a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// Found without running git, so that the store stays where it is when git is missing.
    pub fn holding(dir: &Path) -> Option<Self> {
        dir.ancestors().find_map(Self::at)
    }

    pub(super) fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = follow(&dot_git, "gitdir:", root).unwrap_or(dot_git);
        if !git_dir.join("HEAD").is_file() {
            return None;
        }
        let git_dir = dunce::canonicalize(git_dir).ok()?;
        let common_dir = follow(&git_dir.join("commondir"), "", &git_dir);
        Some(Self {
            root: root.to_owned(),
            common_dir: common_dir.unwrap_or_else(|| git_dir.clone()),
            git_dir,
        })
    }

    /// The roots of the repository's other worktrees.
    pub fn other_worktrees(&self) -> Vec<PathBuf> {
        let linked =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let dot_gits = linked.filter_map(|it| follow(&it.path().join("gitdir"), "", &it.path()));
        let main = Some(self.common_dir.clone()).filter(|dir| dir.ends_with(".git"));
        let roots = dot_gits.chain(main).filter_map(|dot_git| Some(dot_git.parent()?.to_owned()));
        roots.filter(|root| *root != self.root).collect()
    }

    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }
}

/// Jujutsu can keep its history where git does not see it. That is a repository whose change cannot
/// be read, which is worse than a folder that has none.
pub fn require_no_jujutsu(dir: &Path) -> Result<(), GitError> {
    match dir.ancestors().any(|it| it.join(".jj").is_dir()) {
        true => Err(GitError(
            "this Jujutsu workspace has no .git; `jj git colocation enable` gives the main one its own".to_owned(),
        )),
        false => Ok(()),
    }
}

/// The directory that one of git's pointer files names.
fn follow(pointer: &Path, prefix: &str, base: &Path) -> Option<PathBuf> {
    let text = pointer.is_file().then(|| fs::read_to_string(pointer))?.ok()?;
    dunce::canonicalize(base.join(text.strip_prefix(prefix)?.trim())).ok()
}
