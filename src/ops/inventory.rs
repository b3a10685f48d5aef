//! Reads which tests a worktree defines. Each version of a file is parsed once.

use std::fs;

use bstr::ByteSlice;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::grade::definitions::{Inventory, TestFile};
use crate::model::error::Result;
use crate::model::outline::FileOutline;
use crate::source;
use crate::store::{OutlineKey, Tx};
use crate::worktree::Worktree;

/// What was parsed just now, to be saved with the next write.
#[derive(Default)]
pub struct NewOutlines(Vec<(OutlineKey, FileOutline)>);

impl NewOutlines {
    pub fn save(&self, tx: &Tx) -> Result<()> {
        Ok(self.0.iter().try_for_each(|(key, tests)| tx.save_outline(key, tests))?)
    }
}

/// `parsed` are the files that the caller has just read from the disk, by their paths.
pub fn read(
    tx: &Tx,
    worktree: &Worktree,
    mut parsed: HashMap<String, FileOutline>,
) -> Result<(Inventory, NewOutlines)> {
    let (build, mut files, mut new, mut unknown) = (build(), Vec::new(), Vec::new(), Vec::new());
    for file in worktree.content().files() {
        if let Some(path) = file.path.to_str().ok().filter(|path| source::may_define_tests(path)) {
            let key = OutlineKey { build, path: path.to_owned(), version: file.version };
            match (tx.outline(&key)?, parsed.remove(path)) {
                (Some(outline), _) => files.push(TestFile { path: key.path, outline }),
                (None, Some(outline)) => new.push((key, outline)),
                (None, None) => unknown.push(key),
            }
        }
    }
    let root = &worktree.repo.root;
    let parse = |key: &OutlineKey| {
        let path = root.join(&key.path);
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let bytes = (size <= source::MAX_BYTES as u64).then(|| fs::read(path))?.ok()?;
        Some(source::outline(&key.path, &encoding_rs::UTF_8.decode(&bytes).0))
    };
    let outlines = source::in_parallel(&unknown, |key| parse(key).unwrap_or_default());
    new.extend(unknown.into_iter().zip(outlines));
    files.extend(
        new.iter().map(|(key, it)| TestFile { path: key.path.clone(), outline: it.clone() }),
    );
    Ok((files.into_iter().collect(), NewOutlines(new)))
}

/// Tells this program from any other build of it, which may read a file differently.
fn build() -> u64 {
    let program = std::env::current_exe().and_then(fs::metadata);
    xxh3_64(format!("{:?}", program.map(|file| (file.len(), file.modified().ok())).ok()).as_bytes())
}
