//! Gives a copy of a worktree a repository of its own, for tests that ask git for a version or a root.

use std::fs;
use std::path::Path;

use super::command;
use super::error::GitError;
use crate::model::ids::Commit;

/// It borrows the original's objects and has no remote, so nothing done in it reaches the original.
pub fn give_repository(copy: &Path, original: &Path, head: &Commit) -> Result<(), GitError> {
    let (git_dir, clone) = (copy.join(".git"), copy.with_file_name(".clone"));
    let noted = git_dir.join("shipgate-head");
    if fs::read_to_string(&noted).is_ok_and(|noted| noted == **head) {
        return Ok(());
    }
    let failed = |error| GitError(format!("git's files could not be copied ({error})"));
    for old in [&git_dir, &clone] {
        let _ = fs::remove_dir_all(old);
    }
    let options = ["clone", "--shared", "--no-checkout", "--template=", "--origin=origin", "--"];
    let places = [original, &clone].map(Path::as_os_str);
    command::output(copy, options.map(AsRef::as_ref).into_iter().chain(places))?;
    fs::rename(clone.join(".git"), &git_dir)
        .and_then(|()| fs::remove_dir(clone))
        .map_err(failed)?;
    command::output(copy, ["config", "--remove-section", "remote.origin"])?;
    command::output(copy, ["read-tree", head])?;
    fs::write(noted, &**head).map_err(failed)
}
