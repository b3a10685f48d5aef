//! Where the plan tools look for files.

use std::path::{Path, PathBuf};

use crate::ops::workspace::{Workspace, variable};

/// An absolute path, with `~` standing for the home directory.
pub fn resolve(base: &Path, path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    let path = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    };
    dunce::canonicalize(&path).unwrap_or_else(|_| path.components().collect())
}

/// Where callers of mk-qa-master expect reports and plans to lie.
pub fn project_root(ws: &Workspace) -> PathBuf {
    let named = variable("QA_PROJECT_ROOT").filter(|_| !ws.is_named);
    named.map_or_else(|| ws.base.clone(), |root| resolve(Path::new("."), root))
}
