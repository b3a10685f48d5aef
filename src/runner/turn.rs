//! Has runs take turns if their reports go into the worktree, where each could read the other's.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

/// The turn lasts until this is dropped.
pub struct Turn {
    _locks: [File; 2],
}

/// Waits until no other run has the turn. `steps` is this run's own directory. `None` if another
/// part of this run has taken it, or if the file system has no locks.
pub fn take(steps: &Path, cwd: &Path) -> Option<Turn> {
    let within_run = File::open(steps).ok()?;
    within_run.try_lock().ok()?;
    let worktree = cwd.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(cwd);
    let among_runs = File::open(worktree).ok()?;
    if let Err(TryLockError::WouldBlock) = among_runs.try_lock() {
        let _ = writeln!(io::stderr(), "Waiting for another run, which may write the same report.");
        among_runs.lock().ok()?;
    }
    Some(Turn { _locks: [among_runs, within_run] })
}
