use proptest::prelude::*;
use serde_json::{Value, json};

use super::checklist::{PlanStatus, Summary};
use super::*;
use crate::grade::testing::seeded;
use crate::model::case::{CaseId, Status};

pub fn point(hint: &str, expect: Option<Expect>) -> Point {
    Point {
        id: hint.to_owned(),
        description: String::new(),
        verification_hint: hint.to_owned(),
        expect,
    }
}

/// An object with `id` and `status` is a test row.
pub fn check(points: &[Point], strict: bool, items: &[Value]) -> Checklist {
    let mut checker = Checker::new(points, strict).unwrap();
    for item in items {
        let test_row = || {
            Some(TestRow {
                id: CaseId::new(item["id"].as_str()?),
                status: Status::from_word(item["status"].as_str()?)?,
            })
        };
        checker.observe(&Item { json: &item.to_string(), test_row: &test_row });
    }
    checker.finish()
}

pub fn mentions(hints: &[&str], items: &[Value]) -> Checklist {
    check(&hints.iter().map(|hint| point(hint, None)).collect::<Vec<_>>(), false, items)
}

pub fn row(id: &str, status: &str) -> Value {
    json!({"id": id, "status": status})
}

#[test]
fn the_status_follows_the_number_of_satisfied_points() {
    let evidence = [json!("Loan renewed, loan returned")];
    assert_eq!(mentions(&["LOAN", "oan ren", "loan"], &evidence).status, PlanStatus::Passed);
    assert_eq!(mentions(&["fine"], &evidence).status, PlanStatus::Failed);
    let some = mentions(&["loan", "fine", "renewed"], &evidence);
    assert_eq!((some.status, &some.unmet), (PlanStatus::Incomplete, &vec!["fine".to_owned()]));
    assert_eq!(some.summary, Summary { total: 3, satisfied: 2, unsatisfied: 1 });
    assert_eq!(some.checklist[0].matched_count, 1);
}

#[test]
fn each_expectation_and_its_reason() {
    use Expect::{Absent, Failed, Mentioned, Passed};
    let evidence = [
        row("t::due[a]", "pass"),
        row("t::due[b]", "skip"),
        row("t::fine[a]", "pass"),
        row("t::fine[b]", "fail"),
        row("t::renew", "skip"),
        row("t::hold_label", "pass"),
        row("t::unhold", "pass"),
        json!("hold passed"),
    ];
    for (hint, expect, reason) in [
        ("DUE", Passed, ""),
        ("::due[", Passed, ""),
        ("fine", Passed, "failed"),
        ("renew", Passed, "did not run"),
        ("hold", Passed, "whole word"),
        ("status", Passed, "whole word"),
        ("fine", Failed, ""),
        ("due", Failed, "No test with the hint in its id failed"),
        ("crash", Failed, "whole word"),
        ("crash", Absent, ""),
        ("hold", Absent, "The evidence mentions"),
        ("crash", Mentioned, "No evidence mentions"),
    ] {
        let entry = &check(&[point(hint, Some(expect))], true, &evidence).checklist[0];
        assert_eq!(entry.satisfied, reason.is_empty(), "{hint} {expect:?}");
        assert!(entry.reason.unwrap_or_default().contains(reason), "{entry:?}");
    }
    assert_eq!(check(&[point("crash", Some(Absent))], false, &[]).status, PlanStatus::Failed);
    assert_eq!(check(&[point("fine", None)], true, &evidence).status, PlanStatus::Failed);
}

#[test]
fn the_id_of_a_test_that_did_not_pass_satisfies_only_a_point_that_asks_for_a_mention() {
    let evidence = [
        row("test_fine[a]", "fail"),
        row("test_fine[b]", "skip"),
        row("test_renew", "skip"),
        row("test_lend", "pending"),
        row("test_due_soon", "fail"),
        row("test_due", "pass"),
        row("test_hold", "fail"),
        json!("test_hold is known"),
    ];
    for (hint, reason) in [
        ("FINE", "failed"),
        ("st_ren", "skipped"),
        ("lend", "did not run"),
        ("due", ""),
        ("hold", ""),
        ("test_renew status skip", ""),
    ] {
        let entry = &mentions(&[hint], &evidence).checklist[0];
        assert_eq!(entry.satisfied, reason.is_empty(), "{hint}");
        assert!(entry.reason.unwrap_or_default().contains(reason), "{entry:?}");
        let asked = check(&[point(hint, Some(Expect::Mentioned))], true, &evidence);
        assert_eq!(asked.status, PlanStatus::Passed, "{hint}");
    }
}

#[test]
fn a_point_met_only_by_the_message_of_a_failure_is_flagged() {
    let evidence = [json!({"id": "fine", "status": "fail", "message": "rate is 7"}), json!("due")];
    let flagged = mentions(&["fine", "rate", "due", "none"], &evidence).warnings;
    let flagged: Vec<_> = flagged.iter().filter_map(|warning| warning.id.as_deref()).collect();
    assert_eq!(flagged, ["rate"]);
    assert!(check(&[point("fine", Some(Expect::Failed))], false, &evidence).warnings.is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn one_pass_finds_what_a_search_for_each_hint_would(
        hints in prop::collection::vec("[abÄä ]{1,3}", 1..6),
        items in prop::collection::vec("[abAÄä\" ]{0,8}", 0..5),
    ) {
        let evidence: Vec<_> = items.iter().map(|item| json!(item)).collect();
        let checklist = mentions(&hints.iter().map(String::as_str).collect::<Vec<_>>(), &evidence);
        for (hint, entry) in hints.iter().zip(&checklist.checklist) {
            let searched = items.iter().filter(|item| item.to_lowercase().contains(&hint.to_lowercase()));
            prop_assert_eq!(entry.matched_count, searched.count() as u64);
        }
    }
}
