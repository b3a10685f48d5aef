//! The two ways in which a base moves: to a commit that was ready, and to the person's files.

use bstr::BString;
use foldhash::HashSet;

use crate::grade::content::{FileChange, FileChanges};

/// A commit of files that left nothing open.
pub struct ReadyCommit<'a> {
    /// From the base to the commit.
    pub committed: &'a FileChanges,
    /// From the commit to those files.
    pub left_out: &'a FileChanges,
    /// The base's uncommitted part.
    pub of_the_base: &'a FileChanges,
    pub may_define_tests: &'a dyn Fn(&BString) -> bool,
    /// Tests, their helpers and data, and the runner's settings.
    pub is_test_side: &'a dyn Fn(&BString) -> bool,
}

impl ReadyCommit<'_> {
    /// The uncommitted part that the base has if this commit becomes it. None if it may not, since
    /// what was left out could be covering up what the commit did: it amends the commit's files, or
    /// both touch the tests.
    ///
    /// Code that was left out joins the base, as the commit was never tested without it. Tests that
    /// were left out do not: they may still be thrown away.
    pub fn uncommitted_part(&self) -> Option<FileChanges> {
        let is_new = |(path, change): &(&BString, &FileChange)| {
            self.of_the_base.get(*path).is_none_or(|known| known.after != change.after)
        };
        let edits_tests = |(path, change): (&BString, &FileChange)| {
            change.before.is_some() && (self.is_test_side)(path)
        };
        let has_edited_tests = self.committed.iter().any(edits_tests);
        let could_cover = |(path, _): (&BString, _)| {
            self.committed.contains_key(path) || (has_edited_tests && (self.may_define_tests)(path))
        };
        if self.left_out.iter().filter(is_new).any(could_cover) {
            return None;
        }
        let joins = |(path, &change): (&BString, &FileChange)| {
            let kept =
                if (self.may_define_tests)(path) { self.of_the_base.get(path)? } else { &change };
            Some((path.clone(), FileChange { after: kept.after, ..change }))
        };
        Some(self.left_out.iter().filter_map(joins).collect())
    }
}

/// What a later commit leaves out of `ready` files, which were uncommitted on an earlier one.
/// `later` leads from that to this. None if it holds anything that those files did not.
pub fn left_out_by(later: &FileChanges, ready: &FileChanges) -> Option<FileChanges> {
    let mut left_out = ready.clone();
    for (path, committed) in later {
        left_out.remove(path).filter(|ready| ready.after == committed.after)?;
    }
    Some(left_out)
}

/// The worktree at a start or a prompt, with no work open.
pub struct BetweenTurns<'a> {
    pub uncommitted: &'a FileChanges,
    /// The base's uncommitted part.
    pub of_the_base: &'a FileChanges,
    /// The files that differ from the last stop. None the first time.
    pub edited: Option<&'a HashSet<BString>>,
    /// From the base to HEAD.
    pub committed: &'a FileChanges,
}

impl BetweenTurns<'_> {
    /// The uncommitted part that the base has once HEAD is its commit. An agent's ready work stays
    /// out of it, so that it may be thrown away.
    pub fn uncommitted_part(&self) -> FileChanges {
        let taken = |(path, &change): (&BString, &FileChange)| {
            let kept = if self.is_persons(path) { &change } else { self.of_the_base.get(path)? };
            Some((path.clone(), FileChange { after: kept.after, ..change }))
        };
        self.uncommitted.iter().filter_map(taken).collect()
    }

    /// Those of these changes that an agent made before the last stop.
    pub fn agents(&self, changes: &FileChanges) -> FileChanges {
        let agents = changes.iter().filter(|(path, _)| !self.is_persons(path));
        agents.map(|(path, &change)| (path.clone(), change)).collect()
    }

    /// The uncommitted part that the base has if it keeps its commit. The person's files are in it,
    /// even those that they have committed.
    pub fn part_beside_head(&self) -> FileChanges {
        let mut part = self.agents(self.of_the_base);
        for path in self.edited.into_iter().flatten() {
            let (committed, uncommitted) = (self.committed.get(path), self.uncommitted.get(path));
            if let Some((first, last)) = committed.or(uncommitted).zip(uncommitted.or(committed))
                && first.before != last.after
            {
                part.insert(path.clone(), FileChange { before: first.before, after: last.after });
            }
        }
        part
    }

    fn is_persons(&self, path: &BString) -> bool {
        self.edited.is_none_or(|edited| edited.contains(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::changes;

    fn after_commit(committed: &str, left_out: &str, of_the_base: &str) -> Option<FileChanges> {
        let is_test = &|path: &BString| path.starts_with(b"test");
        let [committed, left_out, of_the_base] = &[committed, left_out, of_the_base].map(changes);
        ReadyCommit {
            committed,
            left_out,
            of_the_base,
            may_define_tests: is_test,
            is_test_side: is_test,
        }
        .uncommitted_part()
    }

    #[test]
    fn code_that_a_commit_left_out_joins_the_base_and_a_test_does_not() {
        assert_eq!(after_commit("a:1>2", "b:1>2 test:0>1", ""), Some(changes("b:1>2")));
        assert_eq!(after_commit("a:1>2", "test:0>2", "test:0>1"), Some(changes("test:0>1")));
        assert_eq!(after_commit("test:0>1", "", "test:0>1"), Some(changes("")));
    }

    #[test]
    fn a_commit_needs_its_amendments_committed_too_and_if_it_edits_a_test_the_other_tests() {
        assert_eq!(after_commit("a:1>2", "a:2>1", ""), None);
        assert_eq!(after_commit("test:1>2", "test:2>1", ""), None);
        assert_eq!(after_commit("test:1>0", "test_moved:0>1", ""), None);
        assert_eq!(
            after_commit("test:1>2", "test_2:0>1", "test_2:0>1"),
            Some(changes("test_2:0>1"))
        );
    }

    #[test]
    fn a_later_commit_counts_only_if_it_holds_nothing_but_the_ready_files() {
        let left_out = |later| left_out_by(&changes(later), &changes("a:1>2 b:1>0"));
        assert_eq!(left_out("b:1>0"), Some(changes("a:1>2")));
        assert_eq!([left_out("a:1>3"), left_out("a:1>2 c:0>1")], [None, None]);
    }

    #[test]
    fn only_the_files_that_the_person_edited_are_taken_in() {
        let taken = |edited: Option<&HashSet<BString>>| {
            let uncommitted = &changes("agents:1>2 both:1>3 persons:0>1");
            let (of_the_base, committed) = (&changes("both:1>2 undone:1>2"), &changes(""));
            BetweenTurns { uncommitted, of_the_base, edited, committed }.uncommitted_part()
        };
        let edited = ["persons", "undone"].map(BString::from).into_iter().collect();
        assert_eq!(taken(Some(&edited)), changes("both:1>2 persons:0>1"));
        assert_eq!(taken(None).len(), 3);
    }

    #[test]
    fn a_base_that_keeps_its_commit_takes_the_persons_files_as_they_differ_from_it() {
        let edited = ["both", "committed", "loose", "undone"].map(BString::from);
        let between = BetweenTurns {
            uncommitted: &changes("agents:2>1 both:2>3 loose:0>1 undone:2>1"),
            of_the_base: &changes("earlier:0>1 undone:1>3"),
            edited: Some(&edited.into_iter().collect()),
            committed: &changes("agents:1>2 both:1>2 committed:1>0 undone:1>2"),
        };
        assert_eq!(between.agents(between.committed), changes("agents:1>2"));
        let expected = changes("both:1>3 committed:1>0 earlier:0>1 loose:0>1");
        assert_eq!(between.part_beside_head(), expected);
    }
}
