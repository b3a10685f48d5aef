use super::moves::{self, Ids};
use super::retirement::{self, Retirement};
use super::*;
use crate::grade::audit::TestChange;
use crate::grade::definitions::CaseSources;
use crate::grade::testing::{at, definitions, inventory, outline, rename, results, set};
use crate::model::case::CaseId;
use crate::model::case_set::CaseNo;
use crate::model::ids::RunNo;

/// Cases 1 to 4 are rows of one test.
const TESTS: [&str; 5] = ["a.py|due", "b.py|fine", "b.py|fine", "b.py|fine", "b.py|fine"];

#[test]
fn a_rename_carries_the_frozen_place_and_a_freeze_follows_it() {
    let mut ledger =
        SuiteLedger { frozen: set(&[0]), retired: set(&[3]), ..SuiteLedger::default() };
    ledger.rename(rename(5, 0, 3));
    assert_eq!(ledger.baseline(), set(&[3]));
    assert!(ledger.next_rename_time(at(2)) > at(5));
    ledger.freeze(RunNo(2), at(4), &results("-p"), false);
    assert_eq!(ledger.baseline(), set(&[1, 3]));
    ledger.freeze(RunNo(3), at(4), &results("pf"), true);
    assert_eq!((ledger.baseline(), &ledger.last_whole_cases), (set(&[3]), &set(&[1, 3])));
}

#[test]
fn only_a_test_with_its_checks_intact_moves_and_its_rows_pair_by_parameter() {
    let tests = ["a.py|fine", "a.py|fine", "b.py|cap", "b.py|cap"];
    let names = ["a::fine[1]", "a::fine[60]", "b::cap[60]", "b::cap[1]"].map(CaseId::new);
    let pairs = |checks_intact, appeared, frozen| {
        let change = TestChange {
            before: Some(outline(tests[0])),
            after: Some(outline(tests[2])),
            is_edited: false,
            checks_intact,
        };
        let inventory = inventory(&tests[2..]);
        let sources = CaseSources::new(&inventory, definitions(&tests), [&change]);
        let ids = Ids {
            vanished: &set(&[0, 1]),
            appeared: &set(appeared),
            listed: &set(&[2, 3]),
            frozen: &set(frozen),
        };
        let names = (0..).map(CaseNo).zip(names.clone()).collect();
        let found = moves::find(&ids, &sources, [&change]);
        Vec::from_iter(
            found.iter().flat_map(|it| it.pairs(&names)).map(|(old, new)| (old.0, new.0)),
        )
    };
    assert_eq!(pairs(true, &[2, 3], &[]), [(0, 3), (1, 2)]);
    assert_eq!(pairs(true, &[2], &[]), [(1, 2)]);
    assert_eq!(pairs(true, &[], &[0]), [(0, 3), (1, 2)]);
    assert_eq!([pairs(true, &[], &[]), pairs(false, &[2, 3], &[0])], [[], []]);
}

#[test]
fn a_retirement_excuses_a_test_only_where_it_is_absent() {
    let retirement = Retirement {
        at: at(1),
        branch: "work".parse().unwrap(),
        suite: None,
        cases: set(&[1]),
        still_defined: set(&[]),
    };
    let retired = |defined: &[&str], graded| {
        let (mut ledger, inventory) = (SuiteLedger::default(), inventory(defined));
        retirement.apply(
            &mut ledger,
            &set(graded),
            &[],
            &CaseSources::new(&inventory, definitions(&TESTS), []),
        );
        ledger.retired
    };
    assert_eq!(retired(&TESTS[..1], &[0]), set(&[1]));
    assert_eq!([retired(&TESTS, &[0]), retired(&TESTS[..1], &[1])], [set(&[]), set(&[])]);

    let after_running_on = |branch: &str, before: Option<&str>| {
        let change = TestChange {
            before: before.map(outline),
            after: Some(outline(TESTS[1])),
            is_edited: true,
            checks_intact: true,
        };
        let (mut retirement, inventory) = (retirement.clone(), inventory(&TESTS));
        let sources = CaseSources::new(&inventory, definitions(&TESTS), []);
        retirement.end_for(
            &set(&[1]),
            &branch.parse().unwrap(),
            &retirement::restored(&set(&[1]), &sources, &[change]),
        );
        retirement.cases.len()
    };
    assert_eq!(after_running_on("main", Some(TESTS[1])), 1);
    assert_eq!(
        [("work", Some(TESTS[1])), ("main", None), ("main", Some("b.py|fine!"))]
            .map(|(branch, before)| after_running_on(branch, before)),
        [0; 3]
    );
}
