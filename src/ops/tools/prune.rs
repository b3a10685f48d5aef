//! `shipgate prune`.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::model::error::Result;
use crate::model::text::count;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::runner::copy::place;
use crate::worktree::git::branches;

/// How long a conversation, or the failure of a deleted branch, is remembered.
const RECENT: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruned {
    pruned: u32,
    kept: u32,
    dry_run: bool,
}

/// Keeps the newest `keep` runs of each suite on each branch that still exists.
pub fn prune(ws: &Workspace, keep: u32, dry_run: bool) -> Result<Reply<Pruned>> {
    // Where git names no branch, it may be failing, and none is taken for deleted.
    let live = branches::all_tips(ws.root());
    let recent = Timestamp::now() - RECENT;
    let (pruned, all) = ws.update(|tx| {
        let prune_runs = || {
            let names = tx.known_branches()?.into_iter().map(|known| known.name);
            for deleted in names.filter(|branch| !live.is_empty() && !live.contains_key(branch)) {
                tx.forget_branch(&deleted, recent)?;
            }
            tx.prune_runs(keep)
        };
        let all = tx.count_runs()?;
        if dry_run {
            return Ok((tx.rehearse(prune_runs)?, all));
        }
        let pruned = prune_runs()?;
        tx.prune_the_rest(recent)?;
        Ok((pruned, all))
    })?;
    if !dry_run && let Err(error) = ws.store.compact() {
        // The runs are gone all the same, and SQLite reuses their room.
        tracing::warn!("the store's file was not shrunk: {error}");
    }
    let (verb, kept) = (if dry_run { "Would free" } else { "Freed" }, all - pruned);
    let copies =
        ws.repo.as_ref().map_or(0, |repo| place::free_copies_of(&repo.common_dir, dry_run));
    let also =
        (copies > 0).then(|| format!(" {verb} the copy of {}.", count(copies.into(), "worktree")));
    let message = format!(
        "{verb} {}, leaving {kept}.{}",
        count(pruned.into(), "run"),
        also.unwrap_or_default()
    );
    Ok(Reply::new(ws.naming, message, Pruned { pruned, kept, dry_run }, &[]))
}
