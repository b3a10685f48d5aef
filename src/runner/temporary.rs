//! A run's files in the temporary directory. Tests print secrets, so only their owner may read them.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, io};

use strum::VariantArray;
use tempfile::{Builder, NamedTempFile, TempDir};

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, VariantArray)]
pub enum Temporary {
    /// The directory of a run that is under way, or the log of one that has ended.
    Run,
    Reports,
    StoreCopy,
    /// Of the worktree, where the cache cannot be written.
    Copy,
}

impl Temporary {
    pub fn directory(self) -> io::Result<TempDir> {
        let mut builder = Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix(self.prefix()).tempdir()
    }

    pub fn log(self) -> io::Result<NamedTempFile> {
        Builder::new().prefix(self.prefix()).suffix(".log").tempfile()
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Run => "shipgate-run-",
            Self::Reports => "shipgate-reports-",
            Self::StoreCopy => "shipgate-store-",
            Self::Copy => "shipgate-copy-",
        }
    }
}

/// Deletes what earlier runs left more than a day ago. What cannot be deleted is someone else's.
pub fn clear_old() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if Temporary::VARIANTS.iter().any(|kind| is_made_by(*kind, &name)) && is_old(&path) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

/// Its prefix, and the six random letters and digits that `tempfile` adds.
fn is_made_by(kind: Temporary, name: &str) -> bool {
    let random = name.trim_end_matches(".log").strip_prefix(kind.prefix());
    random.is_some_and(|it| it.len() == 6 && it.chars().all(|c| c.is_ascii_alphanumeric()))
}

fn is_old(path: &Path) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
}
