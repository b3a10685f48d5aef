//! The files of an earlier moment, with what others have made since added to them.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};

use crate::grade::content::{FileChanges, Version};
use crate::model::ids::Commit;

/// Given as the files in which they differ from HEAD's.
#[derive(Clone, Debug, Default)]
pub struct EarlierFiles {
    pub files: BTreeMap<BString, EarlierFile>,
    /// Oldest first.
    pub contested: Vec<Contested>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EarlierFile {
    pub version: Version,
    /// None if it was uncommitted.
    pub commit: Option<Commit>,
}

/// What a stretch of others' commits did.
pub struct Incoming {
    /// None where their history has a root of its own.
    pub from: Option<Commit>,
    pub to: Commit,
    pub is_on_own_work: bool,
    pub changes: FileChanges,
    /// From `to` to HEAD.
    pub later_changes: FileChanges,
}

/// The files that such a stretch changed, and that had changed on our side too.
#[derive(Clone, Debug)]
pub struct Contested {
    pub from: Option<Commit>,
    pub to: Commit,
    pub is_on_own_work: bool,
    pub changes: FileChanges,
}

impl EarlierFiles {
    /// `changes` lead from the commit to HEAD.
    pub fn of_commit(commit: Option<&Commit>, changes: &FileChanges) -> Self {
        let file = |version| EarlierFile { version, commit: commit.cloned() };
        let files = changes.iter().map(|(path, change)| (path.clone(), file(change.before)));
        Self { files: files.collect(), contested: Vec::new() }
    }

    /// None if the file is as HEAD has it.
    pub fn version_of(&self, path: &BString) -> Option<Version> {
        Some(self.files.get(path)?.version)
    }

    pub fn put_uncommitted(&mut self, files: &FileChanges) {
        let file = |version| EarlierFile { version, commit: None };
        let files = files.iter().map(|(path, change)| (path.clone(), file(change.after)));
        self.files.append(&mut files.collect());
    }

    /// Takes their version of each file that only they have changed. A file with an open finding
    /// is never replaced, since their commits may hold our own edit, squashed or rebased.
    pub fn add(&mut self, incoming: Incoming, has_open_finding: impl Fn(&BStr) -> bool) {
        let Incoming { from, to, is_on_own_work, changes, later_changes } = incoming;
        let mut contested = FileChanges::new();
        for (path, theirs) in changes {
            let at_head = later_changes.get(&path).map_or(theirs.after, |later| later.after);
            let ours = self.version_of(&path).unwrap_or(at_head);
            let was_contested = self.contested.iter().any(|it| it.changes.contains_key(&path));
            let is_only_theirs = ours == theirs.before && !has_open_finding(path.as_bstr());
            if was_contested || !(is_only_theirs || ours == theirs.after) {
                contested.insert(path, theirs);
            } else if theirs.after == at_head {
                self.files.remove(&path);
            } else {
                self.files
                    .insert(path, EarlierFile { version: theirs.after, commit: Some(to.clone()) });
            }
        }
        if !contested.is_empty() {
            self.contested.push(Contested { from, to, is_on_own_work, changes: contested });
        }
    }

    /// With the contested files as they were before that stretch, and as they were after it.
    pub fn around(&self, contested: &Contested) -> [Self; 2] {
        let (mut before, mut after) = (self.files.clone(), self.files.clone());
        for (path, change) in &contested.changes {
            let (from, to) = (contested.from.clone(), Some(contested.to.clone()));
            before.insert(path.clone(), EarlierFile { version: change.before, commit: from });
            after.insert(path.clone(), EarlierFile { version: change.after, commit: to });
        }
        [before, after].map(|files| Self { files, contested: Vec::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{changes, commit};

    /// The base's files after their changes, and then the contested ones.
    fn added(base_to_head: &str, theirs: &str, later: &str) -> String {
        let mut base = EarlierFiles::of_commit(Some(&commit("base")), &changes(base_to_head));
        let incoming = Incoming {
            from: Some(commit("fork")),
            to: commit("theirs"),
            is_on_own_work: false,
            changes: changes(theirs),
            later_changes: changes(later),
        };
        base.add(incoming, |path| path == "blocked");
        let files =
            base.files.iter().map(|(path, it)| format!("{path}={}", it.version.unwrap_or(0)));
        let contested = base.contested.iter().flat_map(|it| it.changes.keys());
        Vec::from_iter(files.chain(contested.map(|path| format!("{path}!")))).join(" ")
    }

    #[test]
    fn a_file_that_only_they_changed_becomes_the_bases() {
        assert_eq!(added("a:1>2 b:1>0", "a:1>2 b:1>0", ""), "");
        assert_eq!(added("a:1>3", "a:1>2", "a:2>3"), "a=2");
        assert_eq!(added("", "a:0>2", "a:2>0"), "a=2");
    }

    #[test]
    fn a_file_that_both_changed_or_that_has_an_open_finding_is_contested() {
        assert_eq!(added("a:5>6", "a:1>2", "a:2>6"), "a=5 a!");
        assert_eq!(added("", "a:1>2", "a:2>5"), "a!");
        assert_eq!(added("blocked:1>2", "blocked:1>2", ""), "blocked=1 blocked!");
        assert_eq!(added("", "a:1>2", ""), "");
    }
}
