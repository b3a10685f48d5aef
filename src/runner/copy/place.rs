//! Where the copies lie: in the user's cache, and outside any project, since runners look for
//! settings and packages in the folders above theirs.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::runner::temporary::Temporary;

const KEPT_UNUSED_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const LOCK: &str = "lock";
const LOG: &str = "proof.log";

/// One worktree's folder, which no other run uses while this lasts.
pub struct Place {
    dir: PathBuf,
    /// Of the copy. It has the worktree's own name, which some tools read.
    pub root: PathBuf,
    log: PathBuf,
    _lock: File,
    /// Where the cache cannot be written, as in a sandbox.
    _temporary: Option<TempDir>,
}

impl Place {
    pub fn take(repository: &Path, worktree: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        free(|_, lock| lock.metadata().and_then(|it| it.modified()).is_ok_and(is_long_ago));
        let (dir, lock, temporary) = match in_cache(repository, worktree) {
            Ok((dir, lock)) => (dir, lock, None),
            Err(_) => {
                let temporary = Temporary::Copy.directory()?;
                let lock = File::create(temporary.path().join(LOCK))?;
                (temporary.path().to_owned(), lock, Some(temporary))
            }
        };
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            on_wait();
            lock.lock()?;
        }
        let dir = dunce::canonicalize(dir)?;
        let log = match temporary {
            Some(_) => Temporary::Run.log()?.keep()?.1,
            None => File::create(dir.join(LOG)).map(|_| dir.join(LOG))?,
        };
        let root = dir.join("files").join(worktree.file_name().unwrap_or("root".as_ref()));
        Ok(Self { dir, root, log, _lock: lock, _temporary: temporary })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn log(&self) -> PathBuf {
        self.log.clone()
    }

    /// Deletes the copy. What is left of it is brought up to date like any other.
    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn all() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("shipgate").join("copies"))
}

fn name_of(path: &Path) -> String {
    format!("{:08x}", xxh3_64(path.as_os_str().as_encoded_bytes()) >> 32)
}

fn in_cache(repository: &Path, worktree: &Path) -> io::Result<(PathBuf, File)> {
    let all = all().ok_or(io::ErrorKind::NotFound)?;
    all.parent().map(fs::create_dir_all).transpose()?;
    let dir = all.join(format!("{}-{}", name_of(repository), name_of(worktree)));
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&dir)?;
    // For backup programs, and in case the cache is inside the worktree.
    fs::write(all.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
    fs::write(all.with_file_name(".gitignore"), "/copies\n/.gitignore\n")?;
    Ok((dir.clone(), File::create(dir.join(LOCK))?))
}

fn is_long_ago(time: std::time::SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age > KEPT_UNUSED_FOR)
}

/// Deletes the copies of a repository's worktrees, and returns their number.
pub fn free_copies_of(repository: &Path, is_dry_run: bool) -> u32 {
    let (prefix, mut found) = (name_of(repository), 0);
    free(|name, _| {
        found += u32::from(name.starts_with(&prefix));
        name.starts_with(&prefix) && !is_dry_run
    });
    found
}

/// Deletes those that are `unwanted`, by their names and their locks, and that no run is using.
fn free(mut unwanted: impl FnMut(&str, &File) -> bool) {
    for entry in all().and_then(|all| fs::read_dir(all).ok()).into_iter().flatten().flatten() {
        if let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
            && unwanted(&entry.file_name().to_string_lossy(), &lock)
        {
            // What is left of it is brought up to date like any other copy.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
