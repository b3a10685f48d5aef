//! What a fetch, or a merge or a rebase in progress, has left in the git directory.

use std::fs;

use super::repo::Repo;
use crate::model::ids::{Branch, Commit};

const REBASE_FOLDERS: [&str; 2] = ["rebase-merge", "rebase-apply"];

fn read(repo: &Repo, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(repo.git_dir.join(name)).unwrap_or_default()).into_owned()
}

fn commits(text: &str) -> impl DoubleEndedIterator<Item = Commit> {
    let is_hash = |word: &&str| {
        matches!(word.len(), 40 | 64) && word.bytes().all(|it| it.is_ascii_hexdigit())
    };
    text.lines().filter_map(move |line| line.split_whitespace().take(3).find(is_hash)?.parse().ok())
}

/// The commits that are being merged into HEAD.
pub fn merging(repo: &Repo) -> Vec<Commit> {
    commits(&read(repo, "MERGE_HEAD")).collect()
}

/// What the last fetch brought.
pub fn last_fetched(repo: &Repo) -> Vec<Commit> {
    commits(&read(repo, "FETCH_HEAD")).collect()
}

/// HEAD is detached during a rebase, but the work is still the branch's.
pub fn rebasing_branch(repo: &Repo) -> Option<Branch> {
    REBASE_FOLDERS.iter().find_map(|folder| {
        read(repo, &format!("{folder}/head-name"))
            .trim_end()
            .strip_prefix("refs/heads/")?
            .parse()
            .ok()
    })
}

/// The tip that is being rebased, and the newest of its commits that has been applied.
pub fn rebase_progress(repo: &Repo) -> Option<(Commit, Commit)> {
    REBASE_FOLDERS.iter().zip(["done", "original-commit"]).find_map(|(folder, applied)| {
        let last = |name| commits(&read(repo, &format!("{folder}/{name}"))).next_back();
        last("orig-head").zip(last(applied))
    })
}

pub fn is_in_progress(repo: &Repo) -> bool {
    REBASE_FOLDERS.iter().chain(&["MERGE_HEAD"]).any(|name| repo.git_dir.join(name).exists())
}

/// Jujutsu makes commits without a reflog entry, and under an address of its own settings.
pub fn uses_jujutsu(repo: &Repo) -> bool {
    repo.root.join(".jj").is_dir()
}
