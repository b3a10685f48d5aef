//! Lets tests be graded where the store cannot be written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::ops::workspace::Workspace;
use crate::runner::Temporary;

/// Where a sandbox keeps the store from being written, runs are graded on a copy of it, which
/// lasts as long as the directory that this returns.
pub fn copy_store_if_read_only(ws: &mut Workspace) -> io::Result<Option<TempDir>> {
    let store = ws.store.path().to_owned();
    let folder = store.parent().unwrap_or(Path::new("."));
    let can_add = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
    if can_add && (!store.is_file() || fs::File::options().append(true).open(&store).is_ok()) {
        return Ok(None);
    }
    let copies = Temporary::StoreCopy.directory()?;
    let copy = copies.path().join("store.db");
    for suffix in ["", "-wal"] {
        let with_suffix = |path: &Path| PathBuf::from(format!("{}{suffix}", path.display()));
        if with_suffix(&store).is_file() {
            // Not `fs::copy`, which would copy the permissions too.
            io::copy(
                &mut fs::File::open(with_suffix(&store))?,
                &mut fs::File::create(with_suffix(&copy))?,
            )?;
        }
    }
    ws.use_store_copy(copy);
    Ok(Some(copies))
}
