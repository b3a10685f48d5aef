//! Questions about commits, their ancestry and the reflogs.

use std::path::Path;
use std::process::Command;

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::command::{text, with_input};
use super::error::GitError;
use super::repo::Repo;
use super::{operations, process};
use crate::grade::base::history::{Ancestry, CommitFacts, ReflogEntry, ReflogLine};
use crate::model::ids::Commit;

/// No change is longer, and git need not list all of a history that holds no base.
pub const MAX_COMMITS: usize = 20_000;

fn commits(listing: &str) -> Vec<Commit> {
    listing.lines().filter_map(|line| line.parse().ok()).collect()
}

/// None if the revision names no commit here.
pub fn commit_named(root: &Path, revision: &str) -> Option<Commit> {
    let peeled = format!("{revision}^{{commit}}");
    let found = text(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled]);
    // `^main` is answered with `^HASH`.
    found.ok().filter(|hash| !hash.starts_with('^'))?.parse().ok()
}

pub fn committed_at(root: &Path, commit: &Commit) -> Option<Timestamp> {
    let seconds = text(root, &["log", "-1", "--format=%ct", commit, "--"]).ok()?;
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

pub fn is_shallow(root: &Path) -> bool {
    text(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

/// The newest commits that any of the `heads` shares with any of the `others`.
pub fn merge_bases(root: &Path, heads: &[Commit], others: &[Commit]) -> Vec<Commit> {
    let shared = |head: &Commit| {
        let mut args = vec!["merge-base", "--all", head];
        args.extend(others.iter().map(|other| &**other));
        commits(&text(root, &args).unwrap_or_default())
    };
    newest_of(root, heads.iter().filter(|_| !others.is_empty()).flat_map(shared).collect())
}

/// Without those that another of them descends from. The others keep their order.
pub fn newest_of(root: &Path, mut found: Vec<Commit>) -> Vec<Commit> {
    if found.len() > 1 {
        let mut args = vec!["merge-base", "--independent"];
        args.extend(found.iter().map(|commit| &**commit));
        if let Ok(listing) = text(root, &args) {
            let mut newest: HashSet<_> = commits(&listing).into_iter().collect();
            found.retain(|commit| newest.remove(commit));
        }
    }
    found
}

/// Newest first.
pub fn newest(root: &Path, start: &Commit, most: usize) -> Vec<Commit> {
    let args = ["rev-list", &format!("--max-count={most}"), start, "--"];
    commits(&text(root, &args).unwrap_or_default())
}

/// `git rev-list` of the `wanted` commits but not the `unwanted`. Some may have been pruned.
fn listed(
    root: &Path,
    wanted: &[Commit],
    unwanted: &[Commit],
    args: &[&str],
) -> Result<String, GitError> {
    let lines = wanted.iter().map(|commit| format!("{commit}\n"));
    let input: String = lines.chain(unwanted.iter().map(|commit| format!("^{commit}\n"))).collect();
    let most = format!("--max-count={MAX_COMMITS}");
    let args = [&["rev-list", "--ignore-missing", "--stdin", &most], args, &["--"]].concat();
    Ok(with_input(root, args, input.as_bytes())?.to_str_lossy().into_owned())
}

/// Those of the commits that `head` is or descends from.
pub fn in_history(root: &Path, head: &Commit, asked: &[Commit]) -> HashSet<Commit> {
    if asked.iter().all(|commit| commit == head) {
        return asked.iter().cloned().collect();
    }
    let list = |unwanted: &[Commit], args: &[&str]| {
        listed(root, asked, unwanted, args)
            .map(|it| commits(&it).into_iter().collect::<HashSet<_>>())
    };
    match (list(&[], &["--no-walk"]), list(std::slice::from_ref(head), &[])) {
        (Ok(existing), Ok(unmerged)) => &existing - &unmerged,
        _ => HashSet::default(),
    }
}

/// The history of the `heads`, as far as it is not that of any of the `known` commits.
pub fn ancestry(root: &Path, heads: &[Commit], known: &[Commit]) -> Result<Ancestry, GitError> {
    if heads.iter().all(|head| known.contains(head)) {
        return Ok(Ancestry::default());
    }
    described(root, heads, known, &[])
}

/// What the remotes' branches and the other fetched `tips` have, and the `heads` do not.
pub fn fetched_apart(root: &Path, tips: &[Commit], heads: &[Commit]) -> Result<Ancestry, GitError> {
    described(root, tips, heads, &["--remotes"])
}

fn described(
    root: &Path,
    wanted: &[Commit],
    unwanted: &[Commit],
    args: &[&str],
) -> Result<Ancestry, GitError> {
    let commit = |line: &str| {
        let [commit, parents, author, committer, authored_at, committed_at] =
            line.split('\0').collect::<Vec<_>>().try_into().ok()?;
        let facts = CommitFacts {
            parents: parents.split(' ').filter_map(|parent| parent.parse().ok()).collect(),
            addresses: [author, committer].map(str::to_owned),
            authored_at: authored_at.parse().unwrap_or(0),
            committed_at: committed_at.parse().unwrap_or(0),
        };
        Some((commit.parse().ok()?, facts))
    };
    let format = "--format=%H%x00%P%x00%ae%x00%ce%x00%at%x00%ct";
    let listing = listed(root, wanted, unwanted, &[args, &["--topo-order", format]].concat())?;
    Ok(Ancestry(listing.lines().filter_map(commit).collect()))
}

/// Of that history, the commits that no remote's branch has.
pub fn unpublished(
    root: &Path,
    heads: &[Commit],
    known: &[Commit],
) -> Result<HashSet<Commit>, GitError> {
    Ok(commits(&listed(root, heads, known, &["--not", "--remotes"])?).into_iter().collect())
}

/// Two commits have the same id if they make the same edit, white space included. A merge has none,
/// and nor has any commit before git 2.39.
pub fn patch_ids<'a>(
    root: &Path,
    commits: impl IntoIterator<Item = &'a Commit>,
) -> HashMap<Commit, String> {
    let input: String = commits.into_iter().map(|commit| format!("{commit}\n")).collect();
    let diff = ["diff-tree", "--stdin", "--patch", "--full-index", "--no-renames"];
    let ids = with_input(root, diff, input.as_bytes())
        .and_then(|patches| with_input(root, ["patch-id", "--verbatim"], &patches));
    let pair = |line: &str| {
        let (id, commit) = line.split_once(' ')?;
        Some((commit.parse().ok()?, id.to_owned()))
    };
    ids.unwrap_or_default().to_str_lossy().lines().filter_map(pair).collect()
}

/// The newest entries of a ref's reflog, or of `--all`. Empty if there is none.
pub fn reflog(root: &Path, reference: &str, most: usize) -> Vec<ReflogLine> {
    let line = |line: &str| {
        let mut fields = line.splitn(4, '\0');
        let (commit, selector) = (fields.next()?.parse().ok()?, fields.next()?);
        let at = selector.rsplit_once("@{")?.1.strip_suffix('}')?.parse().ok()?;
        let (author, message) = (fields.next()?.to_owned(), fields.next()?.to_owned());
        Some(ReflogLine { entry: ReflogEntry { commit, at }, message, author })
    };
    let (most, format) = (format!("--max-count={most}"), "--format=%H%x00%gd%x00%ae%x00%gs");
    let log = text(root, &["log", "--walk-reflogs", "--date=unix", &most, format, reference, "--"]);
    log.unwrap_or_default().lines().filter_map(line).collect()
}

/// The addresses that commits are made under here. Empty if any of them cannot be told.
pub fn own_addresses(repo: &Repo) -> Vec<String> {
    let of_git = |role| {
        let identity = text(&repo.root, &["-c", "user.useConfigOnly=true", "var", role]).ok()?;
        Some(identity.split_once('<')?.1.split_once('>')?.0.to_owned())
    };
    let addresses = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].into_iter().filter_map(of_git);
    if !operations::uses_jujutsu(repo) {
        return addresses.collect();
    }
    let mut jj = Command::new("jj");
    jj.current_dir(&repo.root).args(["--ignore-working-copy", "config", "get", "user.email"]);
    match process::run(&mut jj, &[]) {
        Ok(done) if done.status.success() => {
            addresses.chain([done.stdout.trim_ascii().to_str_lossy().into_owned()]).collect()
        }
        _ => Vec::new(),
    }
}

/// The files that commits on other branches, and not in HEAD's history, have changed since then.
pub fn committed_elsewhere(root: &Path, since: Timestamp) -> HashSet<BString> {
    let since = format!("--max-age={}", since.as_second());
    let names = ["log", "-z", "--format=", "--name-only", "--no-renames", &since];
    let args = [&names[..], &["--branches", "--not", "HEAD", "--"]].concat();
    let paths = with_input(root, args, &[]).unwrap_or_default();
    paths.split_str("\0").filter(|path| !path.is_empty()).map(BString::from).collect()
}
