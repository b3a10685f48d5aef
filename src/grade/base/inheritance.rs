//! Where the base of a branch that has none comes from.

use foldhash::HashSet;

use super::history::Ancestry;
use crate::model::ids::Commit;

/// The work at a commit that is no longer in HEAD's history, beside the work that is here now.
pub struct Divergence<'a> {
    /// The commits that only it has.
    pub left_behind: &'a Ancestry,
    /// The commits that only HEAD has.
    pub new: &'a Ancestry,
    /// Every file that those left behind had changed is changed here too.
    pub has_the_same_files: bool,
}

impl Divergence<'_> {
    /// Whether that work was amended, rebased, squashed or reset into this, and not just left.
    pub fn is_the_same_work(&self) -> bool {
        let times: HashSet<_> = self.new.0.values().map(|commit| commit.authored_at).collect();
        let mut left_behind = self.left_behind.0.values();
        self.has_the_same_files || left_behind.all(|commit| times.contains(&commit.authored_at))
    }
}

#[derive(Debug, PartialEq)]
pub enum Inheritance {
    /// The parent branch's base, with all that is open on it.
    FromParent,
    /// The newest commits in the history that are a base, or an ancestor of one.
    FromHistory(Vec<Commit>),
}

/// `open` is the history of `start`, as far as it is not that of a base.
pub fn inheritance(
    start: &Commit,
    open: &Ancestry,
    is_base: impl Fn(&Commit) -> bool,
    parent_tip: Option<&Commit>,
) -> Inheritance {
    let newest = open.ends(start, is_base);
    if parent_tip.is_some_and(|tip| open.contains(tip) || newest.contains(tip)) {
        Inheritance::FromParent
    } else {
        Inheritance::FromHistory(newest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{ancestry, commit};

    #[test]
    fn a_parent_passes_its_base_on_unless_the_history_holds_a_newer_one() {
        let open = ancestry("new:work work:ready");
        let from = |tip| inheritance(&commit("new"), &open, |_| false, Some(&commit(tip)));
        assert_eq!([from("work"), from("ready")], [const { Inheritance::FromParent }; 2]);
        assert_eq!(from("older"), Inheritance::FromHistory(vec![commit("ready")]));
    }

    #[test]
    fn work_is_the_same_if_all_its_commits_were_rewritten_or_its_files_came_along() {
        let authored = |times: &[i64]| {
            let mut commits = ancestry(&["a:b", "b:c"][..times.len()].join(" "));
            commits.0.values_mut().zip(times).for_each(|(it, &at)| it.authored_at = at);
            commits
        };
        let is_same = |new, has_the_same_files| {
            let (left_behind, new) = (&authored(&[2, 1]), &authored(new));
            Divergence { left_behind, new, has_the_same_files }.is_the_same_work()
        };
        assert!(is_same(&[2, 1], false) && is_same(&[], true));
        assert!(!is_same(&[2], false) && !is_same(&[], false));
    }
}
