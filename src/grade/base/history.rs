//! Commits and reflog entries, as plain values.

use foldhash::HashSet;
use indexmap::IndexMap;

use crate::model::ids::Commit;

#[derive(Clone, Debug, Default)]
pub struct CommitFacts {
    pub parents: Vec<Commit>,
    /// The author's address and the committer's.
    pub addresses: [String; 2],
    /// In seconds. An amend or a rebase keeps it.
    pub authored_at: i64,
    pub committed_at: i64,
}

impl CommitFacts {
    /// As a copy of someone else's commit has.
    pub fn has_two_addresses(&self) -> bool {
        self.addresses[0] != self.addresses[1]
    }
}

/// A part of the history, each commit before its parents.
#[derive(Debug, Default)]
pub struct Ancestry(pub IndexMap<Commit, CommitFacts>);

impl Ancestry {
    pub fn contains(&self, commit: &Commit) -> bool {
        self.0.contains_key(commit)
    }

    pub fn parents(&self, commit: &Commit) -> &[Commit] {
        self.0.get(commit).map_or(&[], |facts| &facts.parents)
    }

    /// The first commit on each path back from `start` that is outside, or that `is_end`.
    pub fn ends(&self, start: &Commit, is_end: impl Fn(&Commit) -> bool) -> Vec<Commit> {
        let (mut found, mut seen, mut queue) = (Vec::new(), HashSet::default(), vec![start]);
        while let Some(commit) = queue.pop() {
            if self.contains(commit) && !is_end(commit) {
                queue.extend(self.parents(commit).iter().rev().filter(|&it| seen.insert(it)));
            } else {
                found.push(commit.clone());
            }
        }
        found
    }

    /// The commits that are `is_tip`, and all those beneath them.
    pub fn beneath(&self, is_tip: impl Fn(&Commit) -> bool) -> HashSet<Commit> {
        let mut found = HashSet::default();
        for (commit, facts) in &self.0 {
            if found.contains(commit) || is_tip(commit) {
                found.extend([commit].into_iter().chain(&facts.parents).cloned());
            }
        }
        found
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReflogEntry {
    pub commit: Commit,
    /// In seconds.
    pub at: i64,
}

/// An entry with its message, such as `commit (amend): Fix the cap`.
#[derive(Clone, Debug)]
pub struct ReflogLine {
    pub entry: ReflogEntry,
    pub message: String,
    /// The address of its commit's author.
    pub author: String,
}

impl ReflogLine {
    /// The command that wrote it.
    pub fn command(&self) -> &str {
        self.message.split([' ', ':']).next().unwrap_or_default()
    }

    /// Whether its commit was made here, and not only moved to.
    pub fn made_its_commit(&self) -> bool {
        let (action, detail) = self.message.split_once(": ").unwrap_or((&self.message, ""));
        match self.command() {
            "commit" | "cherry-pick" | "revert" | "am" => detail != "fast-forward",
            "merge" | "pull" | "rebase" => {
                let steps = "(pick) (reword) (edit) (squash) (fixup) (continue) (merge)";
                detail.starts_with("Merge made by")
                    || steps.split(' ').any(|step| action.ends_with(step))
            }
            _ => false,
        }
    }

    /// The name that the branch had before this entry.
    pub fn renamed_from(&self) -> Option<&str> {
        self.message.strip_prefix("Branch: renamed refs/heads/")?.split(' ').next()
    }
}

#[cfg(test)]
mod tests {
    use crate::grade::testing::{ancestry, commit, reflog_line};

    #[test]
    fn each_side_of_a_merge_has_its_own_end() {
        let history = ancestry("merge:mine,theirs mine:ready theirs:older older:root");
        let ends = |start, end: &str| history.ends(&commit(start), |it| &**it == end);
        assert_eq!(ends("merge", "theirs"), [commit("ready"), commit("theirs")]);
        assert_eq!(ends("merge", "merge"), [commit("merge")]);
        assert_eq!(ends("ready", ""), [commit("ready")]);
        let beneath = history.beneath(|it| &**it == "theirs");
        assert_eq!(beneath, ["theirs", "older", "root"].map(commit).into_iter().collect());
    }

    #[test]
    fn a_rename_gives_the_branchs_former_name() {
        let renamed = reflog_line("a", 0, "Branch: renamed refs/heads/old to refs/heads/new");
        assert_eq!(renamed.renamed_from(), Some("old"));
    }

    #[test]
    fn moving_to_a_commit_is_not_making_it() {
        let is_made = |message| reflog_line("a", 0, message).made_its_commit();
        let made = [
            "commit: Fix",
            "commit (amend): a: b",
            "pull --rebase (pick): Fix",
            "merge work: Merge made by the 'ort' strategy.",
            "revert: Revert",
        ];
        let moved_to = [
            "pull: Fast-forward",
            "rebase (start): checkout main",
            "rebase (finish): returning to x",
            "clone: from x",
            "cherry-pick: fast-forward",
            "reset: moving to HEAD~",
        ];
        assert_eq!((made.map(is_made), moved_to.map(is_made)), ([true; 5], [false; 6]));
    }
}
