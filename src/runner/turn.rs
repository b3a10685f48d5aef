//! Has runs take turns if their reports go into the worktree, where each could read the other's.

use std::env;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

/// The turn lasts until this is dropped.
pub struct Turn {
    _locks: [File; 2],
}

/// Waits until no other run has the turn. `steps` is this run's own directory. `None` if another
/// part of this run has taken it, or if the file system has no locks.
pub fn take(steps: &Path, cwd: &Path) -> Option<Turn> {
    let within_run = lock_file(&steps.join("turn")).ok()?;
    within_run.try_lock().ok()?;
    let worktree = cwd.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(cwd);
    let among_runs = lock_of(worktree).ok()?;
    if let Err(TryLockError::WouldBlock) = among_runs.try_lock() {
        let _ = writeln!(io::stderr(), "Waiting for another run, which may write the same report.");
        among_runs.lock().ok()?;
    }
    Some(Turn { _locks: [among_runs, within_run] })
}

/// The folder itself, which every run can open, in a sandbox too. Windows locks only files.
fn lock_of(worktree: &Path) -> io::Result<File> {
    if cfg!(unix) {
        return File::open(worktree);
    }
    let name = xxh3_64(dunce::canonicalize(worktree)?.as_os_str().as_encoded_bytes());
    lock_file(&env::temp_dir().join(format!("shipgate-turn-{name:016x}")))
}

fn lock_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}
