//! The branch that a new branch starts from.

use super::suite::Ledgers;
use crate::grade::base::history::{ReflogEntry, ReflogLine};
use crate::model::case_set::CaseSet;
use crate::model::ids::Branch;

/// The newest entries of a branch's reflog, which goes when the branch is deleted.
#[derive(Default)]
pub struct BranchLog {
    /// Newest first.
    pub lines: Vec<ReflogLine>,
    /// There are no older ones.
    pub is_whole: bool,
}

impl BranchLog {
    pub fn creation(&self) -> Option<&ReflogEntry> {
        self.lines.last().filter(|_| self.is_whole).map(|line| &line.entry)
    }

    /// Whether the branch that had this entry has been deleted, and this is another of its name. An
    /// entry that has merely expired took the branch's first one with it.
    pub fn replaces(&self, known: &ReflogEntry) -> bool {
        let begins = |line: &ReflogLine| matches!(line.command(), "branch" | "fetch");
        self.is_whole
            && self.lines.last().is_some_and(begins)
            && self.lines.iter().all(|line| line.entry != *known)
    }
}

/// A branch that the gate has seen, or the default branch.
pub struct Candidate {
    pub branch: Branch,
    /// How many commits lie between its tip and the new branch. None if the tip is not in its history.
    pub distance: Option<usize>,
    pub is_deleted: bool,
}

pub struct Lineage {
    pub branch: Branch,
    /// The name that this very branch had before `git branch -m`.
    pub former_name: Option<Branch>,
    pub default: Option<Branch>,
    /// The branch that the gate last saw in this worktree.
    pub last: Option<Branch>,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parent {
    pub branch: Branch,
    pub kinship: Kinship,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    /// Another name for the same branch: everything carries over.
    FormerName,
    /// The branch whose files `git checkout --orphan` began a new history with.
    SourceOfFiles,
    Ancestor,
    /// What was frozen on a feature branch must never be missing on the default one.
    AncestorOfDefault,
}

impl Parent {
    /// The ledgers that a new branch starts from.
    pub fn pass_on(&self, mut ledgers: Ledgers) -> Ledgers {
        if self.kinship == Kinship::AncestorOfDefault {
            ledgers.values_mut().for_each(|ledger| ledger.frozen = CaseSet::default());
        }
        ledgers
    }
}

impl Lineage {
    /// Of the branches that have what is `wanted`: the former name, else the nearest in the history.
    pub fn nearest(&self, wanted: impl Fn(&Branch) -> bool) -> Option<Parent> {
        if let Some(branch) = self.former_name.clone().filter(&wanted) {
            return Some(Parent { branch, kinship: Kinship::FormerName });
        }
        let is = |named: &Option<Branch>, branch: &Branch| named.as_ref() == Some(branch);
        let in_history =
            self.candidates.iter().filter(|it| it.distance.is_some() && wanted(&it.branch));
        let nearest = in_history.min_by_key(|Candidate { branch, distance, is_deleted }| {
            (*distance, *is_deleted, !is(&self.last, branch), !is(&self.default, branch))
        });
        Some(self.ancestor(&nearest?.branch))
    }

    /// The nearest branch that has ledgers or is the default one, or else the latter.
    pub fn parent(&self, has_ledgers: impl Fn(&Branch) -> bool) -> Option<Parent> {
        let default = self.default.as_ref();
        let nearest = self.nearest(|branch| has_ledgers(branch) || default == Some(branch));
        nearest.or_else(|| Some(self.ancestor(default?)))
    }

    fn ancestor(&self, branch: &Branch) -> Parent {
        let is_default = self.default.as_ref() == Some(&self.branch);
        let kinship = if is_default { Kinship::AncestorOfDefault } else { Kinship::Ancestor };
        Parent { branch: branch.clone(), kinship }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::reflog_line;

    /// A name that ends in `!` is deleted.
    fn parent_among(candidates: &[(&str, Option<usize>)]) -> String {
        let name = |name: &str| name.parse::<Branch>().unwrap();
        let candidate = |&(branch, distance): &(&str, _)| Candidate {
            branch: name(branch.trim_end_matches('!')),
            distance,
            is_deleted: branch.ends_with('!'),
        };
        let lineage = Lineage {
            branch: name("new"),
            former_name: None,
            default: Some(name("main")),
            last: Some(name("last")),
            candidates: candidates.iter().map(candidate).collect(),
        };
        lineage.parent(|_| true).unwrap().branch.to_string()
    }

    #[test]
    fn the_nearest_wins_then_one_that_exists_then_the_last_used_then_the_default() {
        let nearest = [("main", Some(2)), ("last", Some(3)), ("near!", Some(1))];
        assert_eq!(parent_among(&nearest), "near");
        assert_eq!(parent_among(&[("last!", Some(0)), ("other", Some(0))]), "other");
        assert_eq!(parent_among(&[("main", Some(0)), ("last", Some(0))]), "last");
        assert_eq!(parent_among(&[("other", Some(0)), ("main", Some(0))]), "main");
        assert_eq!(parent_among(&[("last", None)]), "main");
    }

    #[test]
    fn a_branch_is_new_if_its_reflog_begins_afresh_without_a_known_entry() {
        let known = reflog_line("a", 5, "commit: Fix");
        let replaces = |lines| BranchLog { lines, is_whole: true }.replaces(&known.entry);
        let created = || reflog_line("b", 1, "branch: Created from main");
        assert!(replaces(vec![created()]));
        assert!(!replaces(vec![known.clone(), created()]));
        assert!(!replaces(vec![reflog_line("c", 9, "commit: Later")]) && !replaces(Vec::new()));
    }
}
