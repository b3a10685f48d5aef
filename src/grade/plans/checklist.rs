//! Matches every hint against each evidence item in one pass, and decides each point.

use std::cell::LazyCell;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, BuildError};
use foldhash::HashSet;
use serde::Serialize;
use serde_json::value::RawValue;

use super::flatten::Flat;
use super::points::{Expect, Point};
use super::sample::{self, MAX_SAMPLES, Sample};
use crate::model::case::{CaseId, Status};

pub struct Item<'a> {
    pub json: &'a str,
    /// Asked only of items that match, as most do not.
    pub test_row: &'a dyn Fn() -> Option<TestRow>,
}

#[derive(Clone, Debug)]
pub struct TestRow {
    pub id: CaseId,
    pub status: Status,
}

#[derive(Clone)]
pub struct Checker<'a> {
    matcher: AhoCorasick,
    tallies: Vec<Tally<'a>>,
    items: u64,
    flat: Flat,
    /// The ids of the cases that have been fixed, in lower case.
    fixed: HashSet<String>,
    /// The items now being shown are results of other code than the present.
    pub is_stale: bool,
}

#[derive(Clone)]
struct Tally<'a> {
    point: &'a Point,
    /// None asks for a mention, other than in the id of a test that did not pass.
    expect: Option<Expect>,
    hint: String,
    /// The last item that mentioned the hint, counted from 1.
    last_item: u64,
    matched: u64,
    passed_rows: u64,
    stale_rows: u64,
    fixed_rows: u64,
    failed_rows: u64,
    other_rows: u64,
    /// Rows that did not pass, and whose ids hold the hint.
    unpassed_ids: u64,
    samples: Vec<Sample>,
}

impl<'a> Checker<'a> {
    pub fn new(points: &'a [Point], strict: bool) -> Result<Self, BuildError> {
        let default = strict.then_some(Expect::Passed);
        let tallies: Vec<_> = points.iter().map(|point| Tally::new(point, default)).collect();
        let matcher = AhoCorasick::new(tallies.iter().map(|tally| &tally.hint))?;
        Ok(Self {
            matcher,
            tallies,
            items: 0,
            flat: Flat::default(),
            fixed: HashSet::default(),
            is_stale: false,
        })
    }

    pub fn expects(&self, wanted: &[Expect]) -> bool {
        self.tallies.iter().filter_map(|tally| tally.expect).any(|expect| wanted.contains(&expect))
    }

    pub fn note_fixed<'i>(&mut self, ids: impl Iterator<Item = &'i CaseId>) {
        self.fixed.extend(ids.map(|id| id.as_str().to_lowercase()));
    }

    pub fn observe(&mut self, item: &Item) {
        self.items += 1;
        self.flat.fill(item.json);
        let row = LazyCell::new(|| {
            (item.test_row)().map(|row| (row.id.as_str().to_lowercase(), row.status))
        });
        let whole = LazyCell::new(|| {
            (item.json.len() < sample::MAX_WHOLE_BYTES).then(|| Arc::from(item.json))
        });
        for found in self.matcher.find_overlapping_iter(&self.flat.lower) {
            let tally = &mut self.tallies[found.pattern().as_usize()];
            let is_first_mention =
                std::mem::replace(&mut tally.last_item, self.items) != self.items;
            if is_first_mention
                && tally.count(row.as_ref(), self.is_stale, &self.fixed)
                && tally.samples.len() < MAX_SAMPLES
            {
                tally.samples.push(Sample::new(whole.clone(), &self.flat, found.start()));
            }
        }
    }

    pub fn finish(self) -> Checklist {
        let checklist: Vec<_> = self.tallies.iter().map(|tally| tally.entry(self.items)).collect();
        let unmet = checklist.iter().filter(|entry| !entry.satisfied);
        let unmet: Vec<_> = unmet.map(|entry| entry.point.id.clone()).collect();
        let (total, unsatisfied) = (checklist.len(), unmet.len());
        let status = match unsatisfied {
            0 => PlanStatus::Passed,
            _ if unsatisfied == total => PlanStatus::Failed,
            _ => PlanStatus::Incomplete,
        };
        Checklist {
            status,
            checklist,
            unmet,
            summary: Summary { total, satisfied: total - unsatisfied, unsatisfied },
            warnings: self.tallies.iter().filter_map(|tally| tally.warning(self.items)).collect(),
        }
    }
}

impl<'a> Tally<'a> {
    fn new(point: &'a Point, default: Option<Expect>) -> Self {
        Self {
            point,
            expect: point.expect.or(default),
            hint: point.verification_hint.to_lowercase(),
            last_item: 0,
            matched: 0,
            passed_rows: 0,
            stale_rows: 0,
            fixed_rows: 0,
            failed_rows: 0,
            other_rows: 0,
            unpassed_ids: 0,
            samples: Vec::new(),
        }
    }

    /// Counts an item that mentions the hint, if it bears on the point.
    fn count(
        &mut self,
        row: Option<&(String, Status)>,
        is_stale: bool,
        fixed: &HashSet<String>,
    ) -> bool {
        let needs_a_test =
            matches!(self.expect, Some(Expect::Passed | Expect::Failed | Expect::Fixed));
        if needs_a_test && !row.is_some_and(|(id, _)| contains_whole(id, &self.hint)) {
            return false;
        }
        self.matched += 1;
        self.unpassed_ids += u64::from(
            row.is_some_and(|(id, status)| *status != Status::Pass && id.contains(&self.hint)),
        );
        match row {
            Some((_, Status::Pass)) if is_stale => self.stale_rows += 1,
            Some((id, Status::Pass)) => {
                self.passed_rows += 1;
                self.fixed_rows += u64::from(fixed.contains(id));
            }
            Some((_, Status::Fail)) => self.failed_rows += 1,
            Some((_, Status::Skip | Status::Pending)) => self.other_rows += 1,
            None => {}
        }
        true
    }

    /// Why the point is not satisfied.
    fn objection(&self, items: u64) -> Option<&'static str> {
        if items == 0 {
            return Some("There is no evidence.");
        }
        if self.expect.is_none() && self.matched > 0 && self.matched == self.unpassed_ids {
            return Some(if self.failed_rows > 0 {
                "Only tests with the hint in their id mention it: none passed, and at least one failed."
            } else {
                "Only tests with the hint in their id mention it, and they were skipped or did not run."
            });
        }
        match self.expect.unwrap_or(Expect::Mentioned) {
            Expect::Mentioned if self.matched == 0 => Some("No evidence mentions the hint."),
            Expect::Absent if self.matched > 0 => Some("The evidence mentions the hint."),
            Expect::Passed | Expect::Failed | Expect::Fixed if self.matched == 0 => {
                Some("No test has the hint, as a whole word, in its id.")
            }
            Expect::Passed | Expect::Fixed if self.failed_rows > 0 => {
                Some("A test with the hint in its id failed.")
            }
            Expect::Passed | Expect::Fixed if self.passed_rows == 0 && self.stale_rows > 0 => {
                Some("The test passed, but the code has changed since. Run it again.")
            }
            Expect::Passed | Expect::Fixed if self.passed_rows == 0 => {
                Some("The tests with the hint in their id did not run.")
            }
            Expect::Failed if self.failed_rows == 0 => {
                Some("No test with the hint in its id failed.")
            }
            Expect::Fixed if self.fixed_rows == 0 => Some(
                "No recorded run shows the test failing on other code, with the checks that it now passes.",
            ),
            Expect::Mentioned
            | Expect::Absent
            | Expect::Passed
            | Expect::Failed
            | Expect::Fixed => None,
        }
    }

    fn entry(&self, items: u64) -> Entry {
        let reason = self.objection(items);
        Entry {
            point: self.point.clone(),
            satisfied: reason.is_none(),
            reason,
            matched_count: self.matched,
            samples: self.samples.clone(),
            matched_evidence: Vec::new(),
        }
    }

    /// For a point that a mention satisfies, such as one in a failure's message.
    fn warning(&self, items: u64) -> Option<Warning> {
        let is_met_by_mention = matches!(self.expect, None | Some(Expect::Mentioned))
            && self.objection(items).is_none();
        let only_unpassed = self.matched == self.failed_rows + self.other_rows;
        (is_met_by_mention && only_unpassed).then(|| Warning {
            code: WarningCode::OnlyUnpassedTests,
            id: Some(self.point.id.clone()),
            detail: "Only tests that did not pass mention the hint. Use strict to require a pass."
                .to_owned(),
        })
    }
}

/// Whether `hint` occurs other than as part of a longer word.
fn contains_whole(id: &str, hint: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let joins = |before: &str, after: &str| before.ends_with(is_word) && after.starts_with(is_word);
    id.char_indices().any(|(start, _)| {
        let (before, rest) = id.split_at(start);
        rest.strip_prefix(hint).is_some_and(|after| !joins(before, hint) && !joins(hint, after))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Passed,
    Incomplete,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Checklist {
    pub status: PlanStatus,
    pub checklist: Vec<Entry>,
    pub unmet: Vec<String>,
    pub summary: Summary,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub point: Point,
    pub satisfied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    pub matched_count: u64,
    #[serde(skip)]
    pub samples: Vec<Sample>,
    /// As many of the samples as the reply has room for.
    pub matched_evidence: Vec<Box<RawValue>>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub total: usize,
    pub satisfied: usize,
    pub unsatisfied: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    OnlyUnpassedTests,
    ReportUnusable,
}

#[derive(Debug, Serialize)]
pub struct Warning {
    pub code: WarningCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub detail: String,
}
