//! Which branch is checked out, and where the others are.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;

use super::command::{text, with_input};
use super::error::GitError;
use super::operations::rebasing_branch;
use super::repo::Repo;
use crate::model::ids::{Branch, Commit};

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];

pub fn current_branch(repo: &Repo) -> Result<Branch, GitError> {
    let named = text(&repo.root, &["branch", "--show-current"])?.parse().ok();
    match named.or_else(|| rebasing_branch(repo)) {
        Some(branch) => Ok(branch),
        None => text(&repo.root, &["rev-parse", "HEAD"])?
            .try_into()
            .map_err(|_| GitError("git named no branch".to_owned())),
    }
}

pub struct Tip {
    pub commit: Commit,
    /// In seconds.
    pub committed_at: i64,
}

/// Of every local branch.
pub fn all_tips(root: &Path) -> BTreeMap<Branch, Tip> {
    let format = "--format=%(refname:strip=2) %(objectname) %(committerdate:unix)";
    let tip = |line: &str| {
        let mut fields = line.split(' ');
        let (branch, commit) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some((branch, Tip { commit, committed_at: fields.next()?.parse().ok()? }))
    };
    let listing = text(root, &["for-each-ref", format, "refs/heads"]).unwrap_or_default();
    listing.lines().filter_map(tip).collect()
}

/// Of those of the branches that exist. `git for-each-ref` would read every branch to find them.
pub fn tips<'a>(
    root: &Path,
    branches: impl Iterator<Item = &'a Branch>,
) -> BTreeMap<Branch, Commit> {
    let branches: Vec<_> = branches.collect();
    if branches.is_empty() {
        return BTreeMap::new();
    }
    let refs: String = branches.iter().map(|branch| format!("refs/heads/{branch}\n")).collect();
    let answers = with_input(root, ["cat-file", "--batch-check"], refs.as_bytes());
    let tip = |(branch, answer): (&Branch, &str)| {
        let commit = answer.rsplit_once(' ')?.0.strip_suffix(" commit")?;
        Some((branch.clone(), commit.parse().ok()?))
    };
    let answers = answers.unwrap_or_default();
    branches.into_iter().zip(answers.to_str_lossy().lines()).filter_map(tip).collect()
}

pub fn tip(root: &Path, branch: &Branch) -> Option<Commit> {
    tips(root, [branch].into_iter()).remove(branch)
}

/// Its tip on each remote that has it.
pub fn remote_tips(root: &Path, branch: &Branch) -> Vec<Commit> {
    let pattern = format!("refs/remotes/*/{branch}");
    let listing = text(root, &["for-each-ref", "--format=%(objectname)", &pattern]);
    listing.unwrap_or_default().lines().filter_map(|tip| tip.parse().ok()).collect()
}

/// The one that origin names, else the configured one, else one with a usual name.
pub fn default_branch(root: &Path) -> Option<Branch> {
    let named = text(root, &["symbolic-ref", "refs/remotes/origin/HEAD"]).ok();
    let named = named.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
    let configured = text(root, &["config", "init.defaultBranch"]).ok();
    let names = named.into_iter().chain(configured.as_deref()).chain(USUAL_DEFAULTS);
    let exists = |name: &Branch| tip(root, name).is_some() || !remote_tips(root, name).is_empty();
    names.filter_map(|name| name.parse().ok()).find(exists)
}
