//! The folders outside a worktree from which its tests may load code.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Those that search paths name, and the packages that Node finds from `cwd`.
pub fn from(cwd: &Path) -> Vec<PathBuf> {
    let is_search_path =
        |name: &str| name != "PATH" && (name.ends_with("PATH") || name.ends_with("LIB"));
    let named = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_search_path));
    let named = named.flat_map(|(_, value)| Vec::from_iter(env::split_paths(&value)));
    let packages = cwd.ancestors().flat_map(|dir| entries(dir.join("node_modules")));
    let packages = packages.flat_map(|package| {
        let is_scope = package.file_name().is_some_and(|it| it.to_string_lossy().starts_with('@'));
        if is_scope { entries(package) } else { vec![package] }
    });
    let links = packages.filter(|package| package.is_symlink());
    named.chain(links).filter_map(|path| dunce::canonicalize(cwd.join(path)).ok()).collect()
}

fn entries(dir: PathBuf) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
