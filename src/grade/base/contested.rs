//! Whose doing a finding is, in files that both we and others have changed.

use foldhash::HashSet;

use crate::grade::audit::{Comparison, Finding, TestChange};
use crate::model::ids::FindingId;
use crate::model::outline::{TestName, TestOutline};

/// One stretch of others' commits, as the audit sees it.
pub struct TheirSide {
    /// Their files before their commits, against their files after them.
    pub their_change: Comparison,
    /// The latter against the worktree.
    pub since: Comparison,
    pub is_on_own_work: bool,
}

/// Takes others' doing out of a comparison, and adds what was lost of the tests that they added.
/// A finding that `has_blocked` stays ours.
pub fn without_others(
    mut ours: Comparison,
    sides: &[TheirSide],
    has_blocked: impl Fn(&FindingId) -> bool,
) -> Comparison {
    ours.findings.retain(|finding| has_blocked(&finding.id) || !is_theirs(finding, sides));
    for (position, side) in sides.iter().enumerate() {
        let added = side.their_change.tests.iter().filter(|test| test.before.is_none());
        let added: HashSet<_> = added.flat_map(names).collect();
        for finding in &side.since.findings {
            if finding.test_before.as_ref().is_some_and(|test| added.contains(test))
                && !is_theirs(finding, &sides[position + 1..])
                && !has_its_like(&ours, finding)
            {
                ours.findings.push(finding.clone());
            }
        }
        let (by_them, by_us) = (touched(&side.their_change), touched(&side.since));
        for test in &mut ours.tests {
            if let Some(after) = &test.after
                && by_them.contains(&after.name)
                && !by_us.contains(&after.name)
            {
                let name = test.before.as_ref().unwrap_or(after).name.clone();
                test.before = Some(TestOutline { name, ..after.clone() });
                test.is_edited = false;
            }
        }
    }
    ours.findings.sort_by_key(|finding| !finding.blocking);
    ours
}

/// It is theirs if their commits explain it, and it does not hold against their version as well.
fn is_theirs(finding: &Finding, sides: &[TheirSide]) -> bool {
    let explains = |side: &&TheirSide| {
        // On top of our own work, an edit of theirs may merely stand beside our weakening.
        let edits_its_test = || {
            let edited = touched(&side.their_change);
            !side.is_on_own_work && tests_of(finding).any(|test| edited.contains(test))
        };
        has_its_like(&side.their_change, finding) || edits_its_test()
    };
    sides.iter().rfind(explains).is_some_and(|side| !has_its_like(&side.since, finding))
}

/// One edit that is seen from two bases has one kind and one subject, but may have two ids.
fn has_its_like(comparison: &Comparison, finding: &Finding) -> bool {
    let is_about_the_same = |other: &Finding| match tests_of(finding).next() {
        Some(_) => tests_of(finding).any(|test| tests_of(other).any(|other| other == test)),
        None => other.file == finding.file,
    };
    comparison.findings.iter().any(|other| other.kind == finding.kind && is_about_the_same(other))
}

fn tests_of(finding: &Finding) -> impl Iterator<Item = &TestName> {
    finding.test_before.iter().chain(&finding.test_after)
}

fn names(test: &TestChange) -> impl Iterator<Item = &TestName> {
    test.before.iter().chain(&test.after).map(|test| &test.name)
}

/// The tests that are added, edited, switched off or gone.
fn touched(comparison: &Comparison) -> HashSet<&TestName> {
    let skip = |side: &Option<TestOutline>| side.as_ref().map(|test| test.skip);
    let is_touched = |test: &&TestChange| test.is_edited || skip(&test.before) != skip(&test.after);
    comparison.tests.iter().filter(is_touched).flat_map(names).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::audit::FindingKind::{self, CheckLoosened, TestRemoved};
    use crate::grade::testing::{finding, test_change};

    const FINE: &str = "a.py|fine";

    fn found(kinds: &[FindingKind]) -> Comparison {
        let findings = kinds.iter().map(|&kind| finding(kind, FINE)).collect();
        Comparison { findings, ..Comparison::default() }
    }

    fn left(ours: &[FindingKind], side: TheirSide, has_blocked: bool) -> Vec<FindingKind> {
        let left = without_others(found(ours), &[side], |_| has_blocked);
        left.findings.iter().map(|finding| finding.kind).collect()
    }

    fn side(their_change: Comparison, since: &[FindingKind]) -> TheirSide {
        TheirSide { their_change, since: found(since), is_on_own_work: false }
    }

    #[test]
    fn their_finding_is_ours_only_if_it_holds_against_them_too_or_has_blocked() {
        let loosened = &[CheckLoosened][..];
        assert_eq!(left(loosened, side(found(loosened), &[]), false), []);
        assert_eq!(left(loosened, side(found(loosened), loosened), false), loosened);
        assert_eq!(left(loosened, side(found(loosened), &[]), true), loosened);
        assert_eq!(left(loosened, side(found(&[]), &[]), false), loosened);
    }

    #[test]
    fn their_edit_of_a_test_excuses_nothing_that_we_committed_beneath_it() {
        let edited = || Comparison { tests: vec![test_change(Some(FINE), FINE)], ..found(&[]) };
        assert_eq!(left(&[CheckLoosened], side(edited(), &[]), false), []);
        let on_top = TheirSide { is_on_own_work: true, ..side(edited(), &[]) };
        assert_eq!(left(&[CheckLoosened], on_top, false), [CheckLoosened]);
    }

    #[test]
    fn a_test_that_only_they_edited_is_not_edited_by_the_change() {
        let edited = || Comparison { tests: vec![test_change(Some(FINE), FINE)], ..found(&[]) };
        let is_edited = |their_change, since| {
            let side = TheirSide { their_change, since, is_on_own_work: false };
            without_others(edited(), &[side], |_| false).tests[0].is_edited
        };
        assert!(!is_edited(edited(), found(&[])));
        assert!(is_edited(edited(), edited()) && is_edited(found(&[]), found(&[])));
    }

    #[test]
    fn a_test_that_they_switched_off_is_as_they_left_it_under_its_old_name() {
        let off =
            |before| TestChange { is_edited: false, ..test_change(Some(before), "a.py|fine!") };
        let with = |test| Comparison { tests: vec![test], ..found(&[]) };
        let left = without_others(with(off("a.py|old")), &[side(with(off(FINE)), &[])], |_| false);
        assert_eq!(left.tests[0].before, test_change(Some("a.py|old!"), FINE).before);
    }

    #[test]
    fn their_finding_of_another_kind_or_in_another_file_excuses_nothing() {
        assert_eq!(
            left(&[CheckLoosened], side(found(&[TestRemoved]), &[]), false),
            [CheckLoosened]
        );
        let of_file = |file| {
            let finding =
                Finding { test_before: None, test_after: None, ..finding(TestRemoved, file) };
            Comparison { findings: vec![finding], ..found(&[]) }
        };
        let count = |theirs| {
            without_others(of_file("a|"), &[side(of_file(theirs), &[])], |_| false).findings.len()
        };
        assert_eq!([count("a|"), count("b|")], [0, 1]);
    }

    #[test]
    fn a_test_that_they_added_is_protected_and_one_that_we_removed_is_not() {
        let added = Comparison { tests: vec![test_change(None, FINE)], ..found(&[]) };
        assert_eq!(left(&[], side(added, &[TestRemoved]), false), [TestRemoved]);
        assert_eq!(left(&[], side(found(&[]), &[TestRemoved]), false), []);
    }

    #[test]
    fn what_blocks_comes_first() {
        let mut ours = found(&[TestRemoved]);
        ours.findings.push(finding(CheckLoosened, FINE).escalated(""));
        assert_eq!(without_others(ours, &[], |_| false).findings[0].kind, CheckLoosened);
    }
}
