//! Short phrases that every format words alike.

use crate::grade::verdict::{GitState, Origin};

/// `main at 1a2b3c4, with uncommitted changes`
pub fn place_in_git(git: &GitState) -> Option<String> {
    let commit = git.git_sha.as_deref().map(|sha| sha.get(..7).unwrap_or(sha));
    let place: Vec<_> = git.branch.as_deref().into_iter().chain(commit).collect();
    let state =
        if git.working_tree_clean == Some(false) { ", with uncommitted changes" } else { "" };
    (!place.is_empty()).then(|| place.join(" at ") + state)
}

/// Which run a verdict is about. None for files graded alone.
pub fn provenance(origin: &Origin) -> Option<String> {
    let place = place_in_git(&origin.git).map(|place| format!(", on {place}"));
    Some(format!(
        "{} of suite {}{}",
        origin.test_run_id.as_ref()?,
        origin.suite,
        place.unwrap_or_default()
    ))
}

/// The line that ends a list which shows only some of its items.
pub fn remainder(total: u64, shown: usize) -> Option<String> {
    let hidden = total.saturating_sub(shown as u64);
    (hidden > 0).then(|| format!("and {hidden} more"))
}
