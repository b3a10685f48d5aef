//! The content of a worktree, and how two contents differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::model::ids::Commit;

/// A file's [version](File::version), or None where there is no such file.
pub type Version = Option<u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub before: Version,
    pub after: Version,
}

/// How two sets of files differ.
pub type FileChanges = BTreeMap<BString, FileChange>;

/// A commit, with the files that were uncommitted on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checkout {
    /// None before the first commit.
    pub commit: Option<Commit>,
    pub uncommitted: Arc<FileChanges>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// From the worktree's root, as git spells it.
    pub path: BString,
    /// A hash of the file's mode and of its bytes as git would store them.
    pub version: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    files: Vec<File>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub u128);

impl Content {
    pub fn new(mut files: Vec<File>) -> Self {
        // Stable sorting is quick on git's listing, which is all but sorted.
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self { files }
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn version_of(&self, path: &[u8]) -> Option<u64> {
        let position = self.files.binary_search_by(|file| file.path.as_slice().cmp(path)).ok()?;
        Some(self.files[position].version)
    }

    /// With these files in place of its own.
    pub fn with<'a>(&self, others: impl Iterator<Item = (&'a BString, Version)>) -> Self {
        let others: BTreeMap<_, _> = others.collect();
        let kept = self.files.iter().filter(|file| !others.contains_key(&file.path)).cloned();
        let put = others
            .iter()
            .filter_map(|(&path, &version)| Some(File { path: path.clone(), version: version? }));
        Self::new(kept.chain(put).collect())
    }

    /// Of the files that are `wanted`.
    pub fn fingerprint(&self, wanted: impl Fn(&BString) -> bool) -> Fingerprint {
        let mut hasher = Xxh3::new();
        for file in self.files.iter().filter(|file| wanted(&file.path)) {
            hasher.update(&file.path);
            hasher.update(&[0]);
            hasher.update(&file.version.to_le_bytes());
        }
        Fingerprint(hasher.digest128())
    }

    pub fn changes_since(&self, earlier: &Self) -> FileChanges {
        let mut changes = Vec::new();
        let mut note = |path: &BString, before, after| {
            changes.push((path.clone(), FileChange { before, after }))
        };
        let (mut then, mut now) = (earlier.files.iter().peekable(), self.files.iter().peekable());
        while let (Some(&old), Some(&new)) = (then.peek(), now.peek()) {
            let order = old.path.cmp(&new.path);
            match order {
                Ordering::Less => note(&old.path, Some(old.version), None),
                Ordering::Greater => note(&new.path, None, Some(new.version)),
                Ordering::Equal if old.version == new.version => {}
                Ordering::Equal => note(&new.path, Some(old.version), Some(new.version)),
            }
            then.next_if(|_| order.is_le());
            now.next_if(|_| order.is_ge());
        }
        then.for_each(|old| note(&old.path, Some(old.version), None));
        now.for_each(|new| note(&new.path, None, Some(new.version)));
        changes.into_iter().collect()
    }
}

/// Some files, and how many there are in all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileList {
    pub first: Vec<String>,
    pub count: u64,
}

impl<P: ToString> FromIterator<P> for FileList {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        const LISTED: usize = 20;
        let mut paths = paths.into_iter();
        let first: Vec<_> = paths.by_ref().take(LISTED).map(|path| path.to_string()).collect();
        Self { count: (first.len() + paths.count()) as u64, first }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::changes;

    fn content(files: &[(&str, u64)]) -> Content {
        let file = |&(path, version): &(&str, u64)| File { path: path.into(), version };
        Content::new(files.iter().map(file).collect())
    }

    #[test]
    fn changes_are_found_at_both_ends_and_between() {
        let then = content(&[("a", 1), ("c", 1), ("d", 1), ("z", 1)]);
        let now = content(&[("d", 2), ("b", 1), ("c", 1)]);
        assert_eq!(now.changes_since(&then), changes("a:1>0 b:0>1 d:1>2 z:1>0"));
        assert_eq!(then.changes_since(&now), changes("a:0>1 b:1>0 d:2>1 z:0>1"));
        let back = now.changes_since(&then);
        assert_eq!(now.with(back.iter().map(|(path, change)| (path, change.before))), then);
    }

    #[test]
    fn the_fingerprint_follows_names_and_bytes_but_not_order() {
        let print = |files| content(files).fingerprint(|_| true);
        assert_eq!(print(&[("a", 1), ("b", 2)]), print(&[("b", 2), ("a", 1)]));
        assert_ne!(print(&[("a", 1)]), print(&[("a", 2)]));
        assert_ne!(print(&[("a", 1)]), print(&[("b", 1)]));
    }

    #[test]
    fn a_long_list_is_cut_and_counted() {
        let paths = vec![BString::from("a"); 25];
        let list: FileList = paths.iter().collect();
        assert_eq!((list.first.len(), list.count), (20, 25));
    }
}
