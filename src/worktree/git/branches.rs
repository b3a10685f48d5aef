//! Which branch is checked out, and where the others are.

use std::collections::BTreeMap;
use std::path::Path;

use super::command::text;
use super::error::GitError;
use super::operations::rebasing_branch;
use super::repo::Repo;
use crate::grade::base::inheritance::DefaultBranch;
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
    tips_under(root, &["refs/heads".to_owned()])
}

/// Of those of the branches that exist.
pub fn tips<'a>(
    root: &Path,
    branches: impl Iterator<Item = &'a Branch>,
) -> BTreeMap<Branch, Commit> {
    let refs: Vec<_> = branches.map(|branch| format!("refs/heads/{branch}")).collect();
    let tips = if refs.is_empty() { BTreeMap::new() } else { tips_under(root, &refs) };
    tips.into_iter().map(|(branch, tip)| (branch, tip.commit)).collect()
}

fn tips_under(root: &Path, refs: &[String]) -> BTreeMap<Branch, Tip> {
    let mut args =
        vec!["for-each-ref", "--format=%(refname:strip=2) %(objectname) %(committerdate:unix)"];
    args.extend(refs.iter().map(String::as_str));
    let tip = |line: &str| {
        let mut fields = line.split(' ');
        let (branch, commit) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some((branch, Tip { commit, committed_at: fields.next()?.parse().ok()? }))
    };
    text(root, &args).unwrap_or_default().lines().filter_map(tip).collect()
}

/// The one that origin names, else the configured one, else one with a usual name.
pub fn default_branch(root: &Path) -> Option<DefaultBranch> {
    let named = text(root, &["symbolic-ref", "refs/remotes/origin/HEAD"]).ok();
    let named = named.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
    let configured = text(root, &["config", "init.defaultBranch"]).ok();
    named.into_iter().chain(configured.as_deref()).chain(USUAL_DEFAULTS).find_map(|name| {
        let (local, remote) = (format!("refs/heads/{name}"), format!("refs/remotes/*/{name}"));
        let format = "--format=%(objectname) %(refname)";
        let listing = text(root, &["for-each-ref", format, &local, &remote]).ok()?;
        let mut found =
            DefaultBranch { name: name.to_owned(), local_tip: None, remote_tips: Vec::new() };
        for (tip, reference) in listing.lines().filter_map(|line| line.split_once(' ')) {
            if reference == local {
                found.local_tip = tip.parse().ok();
            } else if reference.starts_with("refs/remotes/") {
                found.remote_tips.extend(tip.parse());
            }
        }
        (found.local_tip.is_some() || !found.remote_tips.is_empty()).then_some(found)
    })
}
