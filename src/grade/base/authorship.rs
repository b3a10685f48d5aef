//! Which commits are someone else's. That takes evidence: in doubt a commit is ours.

use foldhash::HashSet;

use super::history::{Ancestry, CommitFacts, ReflogLine};
use crate::model::ids::Commit;

pub struct Evidence<'a> {
    /// The commits that a remote has, or that a fetch has brought.
    pub fetched: &'a HashSet<Commit>,
    /// Those that commits are made under here. Empty if they are not known.
    pub own_addresses: &'a [String],
    pub reflog: &'a [ReflogLine],
    /// False where commits can be made without an entry, as under Jujutsu.
    pub logs_every_commit: bool,
}

impl Evidence<'_> {
    /// The fetched commits that have another's address, or that a reflog shows were not made here.
    pub fn others_commits(&self, ancestry: &Ancestry) -> HashSet<Commit> {
        let made_here = made_here(self.reflog);
        let pushed = logged(self.reflog, |line| line.message == "update by push");
        let logged_since = self.logged_since().filter(|_| self.logs_every_commit);
        let is_others = |(commit, facts): &(&Commit, &CommitFacts)| {
            let would_be_logged = logged_since.is_some_and(|since| since <= facts.committed_at);
            self.fetched.contains(*commit)
                && !made_here.contains(*commit)
                && (self.has_anothers_address(facts)
                    || (would_be_logged && !pushed.contains(*commit)))
        };
        ancestry.0.iter().filter(is_others).map(|(commit, _)| commit.clone()).collect()
    }

    /// Others' commits that have the author and the date of one of the `copies`. When a server has
    /// rebased our commit, ours looks like a copy too. So only an address is evidence here, and not
    /// one that new commits have been given here, as with `git commit --author`.
    pub fn originals<'c>(
        &self,
        among: &Ancestry,
        copies: impl Iterator<Item = &'c CommitFacts>,
    ) -> HashSet<Commit> {
        let new = self.reflog.iter().filter(|line| line.message.starts_with("commit: "));
        let own_authors: HashSet<_> = new.map(|line| &line.author).collect();
        let copies = copies.filter(|it| !own_authors.contains(&it.addresses[0]));
        let authored: HashSet<_> = copies.map(|it| (&it.addresses[0], it.authored_at)).collect();
        let mut found = Evidence { logs_every_commit: false, ..*self }.others_commits(among);
        found.retain(|commit| {
            let facts = &among.0[commit];
            authored.contains(&(&facts.addresses[0], facts.authored_at))
        });
        found
    }

    /// An amend keeps the author, so the committer must be another too.
    fn has_anothers_address(&self, commit: &CommitFacts) -> bool {
        let is_own =
            |it: &String| self.own_addresses.iter().any(|own| own.eq_ignore_ascii_case(it));
        !self.own_addresses.is_empty() && !commit.addresses.iter().any(is_own)
    }

    /// The time from which every commit that was made here has an entry.
    fn logged_since(&self) -> Option<i64> {
        let is_first = |line: &ReflogLine| {
            line.command() == "clone" || line.message.starts_with("commit (initial)")
        };
        let reaches = |line: &ReflogLine| if is_first(line) { i64::MIN } else { line.entry.at };
        self.reflog.iter().map(reaches).min()
    }
}

pub fn made_here(reflog: &[ReflogLine]) -> HashSet<Commit> {
    logged(reflog, ReflogLine::made_its_commit)
}

fn logged(reflog: &[ReflogLine], wanted: fn(&ReflogLine) -> bool) -> HashSet<Commit> {
    reflog.iter().filter(|line| wanted(line)).map(|line| line.entry.commit.clone()).collect()
}

/// The commits that the reflog shows to have been fetched, whether or not a remote's branch has them.
pub fn fetched_tips(reflog: &[ReflogLine], ancestry: &Ancestry) -> Vec<Commit> {
    let mut tips = Vec::new();
    for line in reflog.iter().filter(|line| matches!(line.command(), "fetch" | "pull" | "clone")) {
        if line.made_its_commit() {
            tips.extend(ancestry.parents(&line.entry.commit).iter().skip(1).cloned());
        } else if !line.message.contains("(finish)") {
            tips.push(line.entry.commit.clone());
        }
    }
    tips
}

/// Commits that are all someone else's, with none of ours between them.
#[derive(Debug, PartialEq)]
pub struct Stretch {
    pub tip: Commit,
    /// The commits that they stand on, ours first.
    pub beneath: Vec<Commit>,
    /// They stand on a commit of this change.
    pub is_on_own_work: bool,
}

/// Oldest first. `heads` are HEAD and what is being merged into it.
pub fn stretches(ancestry: &Ancestry, heads: &[Commit], theirs: &HashSet<Commit>) -> Vec<Stretch> {
    let is_ours = |commit: &Commit| ancestry.contains(commit) && !theirs.contains(commit);
    let ours = ancestry.0.keys().filter(|commit| is_ours(commit));
    let tips: HashSet<_> = ours.flat_map(|commit| ancestry.parents(commit)).chain(heads).collect();
    let stretch = |tip: &Commit| {
        let mut beneath = ancestry.ends(tip, is_ours);
        beneath.sort_by_key(|commit| !is_ours(commit));
        Stretch { tip: tip.clone(), is_on_own_work: beneath.iter().any(is_ours), beneath }
    };
    let oldest_first = ancestry.0.keys().rev();
    oldest_first.filter(|it| theirs.contains(*it) && tips.contains(it)).map(stretch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::{ancestry, commit, reflog_line};

    const OWN: &str = "dev@example.com";

    /// Whether a fetched commit, made at second 50 under these addresses, is someone else's.
    fn is_others(addresses: [&str; 2], own: &[&str], reflog: &[(&str, i64, &str)]) -> bool {
        let mut history = ancestry("a:base");
        history.0[0].addresses = addresses.map(str::to_owned);
        history.0[0].committed_at = 50;
        let reflog = reflog.iter().map(|&(commit, at, message)| reflog_line(commit, at, message));
        let evidence = Evidence {
            fetched: &[commit("a")].into_iter().collect(),
            own_addresses: &Vec::from_iter(own.iter().map(ToString::to_string)),
            reflog: &Vec::from_iter(reflog),
            logs_every_commit: true,
        };
        let unfetched = Evidence { fetched: &HashSet::default(), ..evidence };
        assert!(unfetched.others_commits(&history).is_empty());
        !evidence.others_commits(&history).is_empty()
    }

    #[test]
    fn another_address_is_evidence_only_if_ours_is_known_and_did_not_commit() {
        let other = "other@example.com";
        assert!(is_others([other, other], &[OWN], &[]));
        assert!(!is_others([other, other], &[], &[]));
        assert!(!is_others([other, "DEV@example.com"], &[OWN], &[]));
        assert!(!is_others([other, other], &[OWN], &[("a", 50, "commit: Fix")]));
    }

    #[test]
    fn a_reflog_is_evidence_only_for_the_time_that_it_covers() {
        let under_own_address = |reflog| is_others([OWN, OWN], &[OWN], reflog);
        assert!(under_own_address(&[("base", 40, "commit: Fix")]));
        assert!(under_own_address(&[("base", 60, "clone: from x")]));
        assert!(!under_own_address(&[("a", 60, "pull: Fast-forward")]));
        assert!(!under_own_address(&[("base", 40, "clone: from x"), ("a", 60, "update by push")]));
        assert!(!under_own_address(&[]));
    }

    #[test]
    fn a_copy_has_an_original_only_under_an_address_that_is_not_used_here() {
        let count = |author: &str, committed_as: &str| {
            let mut history = ancestry("a:base");
            history.0[0].addresses = [author, author].map(str::to_owned);
            let copy = CommitFacts {
                addresses: [author, "x"].map(str::to_owned),
                ..CommitFacts::default()
            };
            assert!(copy.has_two_addresses() && !history.0[0].has_two_addresses());
            let made = ReflogLine {
                author: committed_as.to_owned(),
                ..reflog_line("b", 0, "commit: Fix")
            };
            let evidence = Evidence {
                fetched: &[commit("a")].into_iter().collect(),
                own_addresses: &[OWN.to_owned()],
                reflog: &[made],
                logs_every_commit: true,
            };
            evidence.originals(&history, [&copy].into_iter()).len()
        };
        assert_eq!([count("other", OWN), count("other", "other"), count(OWN, "other")], [1, 0, 0]);
    }

    #[test]
    fn a_pull_shows_what_it_fetched_and_not_what_it_made() {
        let reflog = [
            reflog_line("merge", 3, "pull ../theirs: Merge made by the 'ort' strategy."),
            reflog_line("mine", 2, "pull --rebase (finish): returning to refs/heads/main"),
            reflog_line("request", 1, "fetch origin pull/1/head:pr1: storing head"),
        ];
        let tips = fetched_tips(&reflog, &ancestry("merge:mine,theirs"));
        assert_eq!(tips, [commit("theirs"), commit("request")]);
    }

    #[test]
    fn our_own_commit_cuts_theirs_into_stretches() {
        let history = ancestry("c:b,mine mine:a b:a a:base");
        let found = |theirs: &[&str]| {
            let theirs = theirs.iter().copied().map(commit).collect();
            let told = |it: Stretch| format!("{}>{} {}", it.beneath[0], it.tip, it.is_on_own_work);
            Vec::from_iter(stretches(&history, &[commit("c")], &theirs).into_iter().map(told))
        };
        assert_eq!(found(&["a", "b", "c"]), ["base>a false", "mine>c true"]);
        assert_eq!(found(&["a", "b"]), ["base>a false", "base>b false"]);
        assert_eq!(found(&[]), [""; 0]);
    }
}
