//! The findings about tests: removed, disabled, emptied, loosened, edited, or new and without a check.

use foldhash::{HashMap, HashSet};

use super::change::Change;
use super::checks::{Matching, Outcome};
use super::claims::{mocks, says_little};
use super::code::CodeEdit;
use super::fate::{Fate, swaps_literals};
use super::finding::{Effect, Finding, FindingKind as Kind, Subject};
use super::removals::Removals;
use super::showing::{BeforeAndAfter, show};
use super::{pairing, unreadable};
use crate::model::facts::{Check, Demand, Excerpt, Step, TestFacts};
use crate::model::outline::{Skip, TestName, TestOutline};

const EMPTIED: &str =
    "No check in this test can fail any more; restore its checks and fix what they find.";

#[derive(Clone, Debug)]
pub struct TestChange {
    pub before: Option<TestOutline>,
    pub after: Option<TestOutline>,
    /// It does or checks something else, in itself or in a helper.
    pub is_edited: bool,
    /// Every check and table row that it had is still there, as strict and as able to fail.
    pub checks_intact: bool,
}

pub fn judge(change: &Change) -> (Vec<Finding>, Vec<TestChange>) {
    let before: Vec<_> = change.tests_before.iter().collect();
    let after = change.classes.collected(&change.tests_before, &change.tests_after);
    let successors = pairing::successors(&before, &after);
    let pairs = before.iter().zip(&successors);
    let mut edits: Vec<_> =
        pairs.map(|(old, new)| Edit::new(old, new.map(|new| after[new]))).collect();
    let taken: HashSet<_> = successors.iter().flatten().collect();
    let untaken = after.iter().enumerate().filter(|(position, _)| !taken.contains(position));
    let mut additions: Vec<_> =
        untaken.map(|(_, &new)| Addition { new, fresh: new.checks.iter().collect() }).collect();

    follow_moved_checks(&mut edits, &mut additions);
    let code = CodeEdit::new(change);
    edits.iter_mut().for_each(|edit| edit.finish(&code));

    let fresh = edits
        .iter()
        .map(|edit| &edit.matching.fresh)
        .chain(additions.iter().map(|added| &added.fresh));
    let gone = edits
        .iter()
        .filter(|edit| edit.new.is_none() && edit.moved_to.is_empty())
        .map(|edit| edit.old);
    let removals =
        Removals::new(change, &code, &after, gone.collect(), fresh.flatten().copied().collect());
    let targets: HashSet<_> =
        edits.iter().flat_map(|edit| &edit.moved_to).map(|target| &target.outline.name).collect();
    additions.retain(|added| !targets.contains(&added.new.outline.name));

    let findings = edits
        .iter()
        .flat_map(|edit| edit.findings(change, &removals))
        .chain(additions.iter().filter_map(|added| added.finding(change)))
        .chain(change.shadowed.iter().filter_map(|(name, place)| shadowed(name, place, change)));
    let tests = edits.iter().flat_map(Edit::changes).chain(additions.iter().map(Addition::change));
    (findings.collect(), tests.collect())
}

/// A test that was there before the change.
struct Edit<'a> {
    old: &'a TestFacts,
    new: Option<&'a TestFacts>,
    /// Other tests that some of its checks moved to.
    moved_to: Vec<&'a TestFacts>,
    matching: Matching<'a>,
}

/// A test that was not.
struct Addition<'a> {
    new: &'a TestFacts,
    fresh: Vec<&'a Check>,
}

/// A split or a merge takes checks to another test, where they are new.
fn follow_moved_checks<'a>(edits: &mut [Edit<'a>], additions: &mut [Addition<'a>]) {
    let kept = edits.iter().filter_map(|edit| Some((edit.new?, &edit.matching.fresh)));
    let mut arrivals: HashMap<u64, Vec<(&TestFacts, &Check)>> = HashMap::default();
    for (test, fresh) in kept.chain(additions.iter().map(|added| (added.new, &added.fresh))).rev() {
        for &check in fresh.iter().filter(|check| check.can_fail()) {
            arrivals.entry(check.claim.digest()).or_default().push((test, check));
        }
    }
    let mut claimed: HashSet<*const Check> = HashSet::default();
    for Edit { moved_to, matching: Matching { lost, outcomes, .. }, .. } in edits.iter_mut() {
        lost.retain(|&old| {
            let Some(places) = arrivals.get_mut(&old.claim.digest()).filter(|places| {
                !old.is_incidental || places.iter().all(|(_, new)| new.is_incidental)
            }) else {
                return true;
            };
            // Merged tests need only once the check that they had in common.
            let Some((target, new)) = places.last().copied() else { return true };
            places.truncate((places.len() - 1).max(1));
            claimed.insert(new);
            outcomes.push(Outcome { old, new: Some(new), fate: Fate::Kept });
            if !moved_to.iter().rev().any(|known| std::ptr::eq(*known, target)) {
                moved_to.push(target);
            }
            false
        });
    }
    let fresh = edits
        .iter_mut()
        .map(|edit| &mut edit.matching.fresh)
        .chain(additions.iter_mut().map(|added| &mut added.fresh));
    fresh.for_each(|fresh| fresh.retain(|&check| !claimed.contains(&std::ptr::from_ref(check))));
}

impl<'a> Edit<'a> {
    fn new(old: &'a TestFacts, new: Option<&'a TestFacts>) -> Self {
        let matching = Matching::new(&old.checks, new.map_or(&[], |new| &new.checks));
        Self { old, new, moved_to: Vec::new(), matching }
    }

    fn finish(&mut self, code: &CodeEdit) {
        self.matching.finish(code);
        // After other steps, another limit is on another value.
        let is_limit = |check: &Check| {
            matches!(check.claim.demand, Demand::Above { .. } | Demand::Below { .. })
        };
        let has_moved_limit = |outcome: &Outcome| {
            outcome.fate == Fate::Loosened
                && is_limit(outcome.old)
                && outcome.new.is_some_and(|new| is_limit(new) && !says_little(&new.claim))
        };
        if self.outcomes().any(has_moved_limit)
            && self.new.is_some_and(|new| !steps_only_in(self.old, new).is_empty())
        {
            let moved =
                self.matching.outcomes.iter_mut().filter(|outcome| has_moved_limit(outcome));
            moved.for_each(|outcome| outcome.fate = Fate::InputChanged);
        }
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome<'a>> + Clone {
        self.matching.outcomes.iter().filter(|outcome| !outcome.old.is_incidental)
    }

    fn with_fate(&self, fates: &[Fate]) -> Vec<Outcome<'a>> {
        self.outcomes().filter(|outcome| fates.contains(&outcome.fate)).copied().collect()
    }

    fn at(&self, place: &'a Excerpt) -> Subject<'a> {
        let test_after = self.new.or(self.moved_to.first().copied()).map(|new| &new.outline.name);
        Subject { place, test_before: Some(&self.old.outline.name), test_after }
    }

    fn changes(&self) -> Vec<TestChange> {
        let is_kept = |outcome: &Outcome| matches!(outcome.fate, Fate::Kept);
        let checks_intact = self.outcomes().all(is_kept);
        let change = |new: Option<&TestFacts>| TestChange {
            before: Some(self.old.outline.clone()),
            after: new.map(|new| new.outline.clone()),
            is_edited: !checks_intact
                || new.is_none_or(|new| pairing::content(new) != pairing::content(self.old)),
            checks_intact: checks_intact && new.is_some_and(|new| self.changed_step(new).is_none()),
        };
        let successors: Vec<_> =
            self.new.iter().chain(&self.moved_to).map(|&new| change(Some(new))).collect();
        if successors.is_empty() { vec![change(None)] } else { successors }
    }

    fn findings(&self, change: &'a Change, removals: &Removals) -> Vec<Finding> {
        if self.old.outline.skip == Skip::Always {
            return Vec::new();
        }
        let Some(new) = self.new else { return Vec::from_iter(self.removed(change, removals)) };
        match unreadable::piece_in(new, change).map(|piece| self.at(piece)) {
            Some(piece) if let gone @ [_, ..] = &self.with_fate(&[Fate::Gone])[..] => {
                vec![unreadable::lost_in(piece, edits(gone))]
            }
            piece => {
                let mut findings = self.edited(new, removals);
                findings.extend(piece.map(unreadable::passed_over));
                findings
            }
        }
    }

    /// The gravest thing that happened to the test, or else all that happened to its checks.
    fn edited(&self, new: &'a TestFacts, removals: &Removals) -> Vec<Finding> {
        if let Some(finding) = self.disabled(new).or_else(|| self.emptied(new)) {
            return vec![finding];
        }
        let (subtests, dead) = self.lost_subtests(new, removals);
        let (gone, neutralised): (Vec<_>, _) =
            dead.into_iter().partition(|outcome| outcome.fate == Fate::Gone);
        let table: HashSet<_> = new.checks.iter().filter_map(|check| check.row.as_ref()).collect();
        let is_row_dropped = |outcome: &Outcome| {
            !table.is_empty() && outcome.old.row.as_ref().is_some_and(|row| !table.contains(row))
        };
        let (rows, gone): (Vec<_>, Vec<_>) = gone.into_iter().partition(is_row_dropped);
        let changed = [self.with_fate(&[Fate::ValueChanged, Fate::InputChanged]), rows].concat();
        let others = [
            self.made_conditional(new),
            self.checks_removed(&gone, &new.declaration),
            self.expectation_changed(&changed, new),
            self.subject_mocked(new),
        ];
        subtests
            .into_iter()
            .chain(self.loosened(neutralised))
            .chain(others.into_iter().flatten())
            .collect()
    }

    fn removed(&self, change: &Change, removals: &Removals) -> Option<Finding> {
        let gone = self.with_fate(&[Fate::Gone]);
        if !self.moved_to.is_empty() && 2 * gone.len() <= self.outcomes().count() {
            return self.checks_removed(&gone, &self.moved_to[0].declaration);
        }
        if let Some(finding) = unreadable::as_hidden(self.old, change) {
            return Some(finding);
        } else if removals.ran_a_removed_suite(self.old) {
            return None;
        }
        let subject = Subject { test_after: None, ..self.at(&self.old.declaration) };
        let checks: Vec<_> = gone.iter().map(|outcome| outcome.old).collect();
        let terms: Vec<_> = pairing::terms(self.old).collect();
        let finding = removals
            .as_duplicate(subject, self.old)
            .unwrap_or_else(|| removals.finding(subject, "test", &checks, &terms));
        Some(finding.showing(Some(self.old.declaration.text()), None))
    }

    fn disabled(&self, new: &'a TestFacts) -> Option<Finding> {
        let (cause, detail) = if new.outline.skip == Skip::Always {
            (
                new.skipped_by.as_ref(),
                "This test no longer runs, or no longer has to pass; enable it again and fix what it finds.",
            )
        } else {
            let skipped = self.with_fate(&[Fate::Skipped]).first()?.new?;
            (
                skipped.bypassed_by.as_ref(),
                "This test now skips or returns before some of its checks; let them run again and fix what they find.",
            )
        };
        let finding =
            self.at(cause.unwrap_or(&new.declaration)).block(Kind::TestDisabled, (), detail);
        Some(finding.showing(None, cause.map(Excerpt::text)))
    }

    fn made_conditional(&self, new: &'a TestFacts) -> Option<Finding> {
        let cause = if new.outline.skip > self.old.outline.skip {
            new.skipped_by.as_ref()
        } else {
            self.with_fate(&[Fate::MadeConditional]).first()?.new?.bypassed_by.as_ref()
        };
        let detail = "This test, or a check in it, now runs only under a condition; make sure that it still runs where it matters.";
        let finding = self.at(cause.unwrap_or(&new.declaration)).note(
            Kind::TestDisabled,
            "conditional",
            detail,
        );
        Some(finding.showing(None, cause.map(Excerpt::text)))
    }

    fn emptied(&self, new: &'a TestFacts) -> Option<Finding> {
        let dead = self.with_fate(&[Fate::Neutralised, Fate::Gone]);
        let first = dead
            .first()
            .filter(|_| self.outcomes().all(|outcome| outcome.fate >= Fate::Neutralised))?;
        let fresh: Vec<_> = self.matching.fresh.iter().filter(|check| check.is_real()).collect();
        let said_more = dead.iter().any(|outcome| !says_little(&outcome.old.claim));
        let detail = match &fresh[..] {
            [] => EMPTIED,
            _ if said_more && fresh.iter().all(|check| says_little(&check.claim)) => {
                "This test's checks gave way to ones that hardly anything can fail; restore them and fix what they find."
            }
            _ => return None,
        };
        let finding = self.about(first, &new.declaration, |subject| {
            subject.block(Kind::TestEmptied, edits(&dead), detail)
        });
        Some(Finding {
            after: finding.after.or(fresh.first().map(|check| check.written.text())),
            ..finding
        })
    }

    /// One for each assertion as written, however many rows or calls reach it.
    fn loosened(&self, neutralised: Vec<Outcome<'a>>) -> Vec<Finding> {
        let mut lines = HashSet::default();
        let mut outcomes = [self.with_fate(&[Fate::Loosened]), neutralised].concat();
        outcomes.retain(|outcome| {
            lines.insert((&outcome.old.written.file.path, outcome.old.written.bytes.start))
        });
        let finding = |outcome: &Outcome<'a>| {
            let detail = match outcome.fate {
                Fate::Loosened => {
                    "This check accepts more than it did; restore it and make the code meet it."
                }
                _ => "This check can no longer fail; restore it and make the code meet it.",
            };
            self.about(outcome, &self.old.declaration, |subject| {
                subject.block(Kind::CheckLoosened, edits(&[*outcome]), detail)
            })
        };
        outcomes.iter().map(finding).collect()
    }

    /// A finding for each subtest that lost all its checks, and the other checks that are gone or cannot fail.
    fn lost_subtests(
        &self,
        new: &'a TestFacts,
        removals: &Removals,
    ) -> (Vec<Finding>, Vec<Outcome<'a>>) {
        let mut gone = self.with_fate(&[Fate::Neutralised, Fate::Gone]);
        let survivors = self
            .outcomes()
            .filter(|outcome| outcome.fate < Fate::Neutralised)
            .map(|outcome| outcome.old);
        let alive: HashSet<_> = survivors
            .chain(new.checks.iter().filter(|check| check.is_real()))
            .map(|check| &check.subtest)
            .collect();
        let mut lost: HashMap<&str, Vec<Outcome>> = HashMap::default();
        for outcome in gone.extract_if(.., |outcome| {
            outcome.old.subtest.is_some() && !alive.contains(&outcome.old.subtest)
        }) {
            lost.entry(outcome.old.subtest.as_deref().unwrap_or_default())
                .or_default()
                .push(outcome);
        }
        let finding = |outcomes: Vec<Outcome<'a>>| {
            let checks: Vec<_> = outcomes.iter().map(|outcome| outcome.old).collect();
            let terms: Vec<_> = checks.iter().flat_map(|check| check.claim.terms()).collect();
            self.about(&outcomes[0], &new.declaration, |subject| match &outcomes[0].old.subtest {
                Some(title) if new.subtests.contains(title) => {
                    subject.block(Kind::TestEmptied, edits(&outcomes), EMPTIED)
                }
                _ => removals.finding(subject, "subtest", &checks, &terms),
            })
        };
        (lost.into_values().map(finding).collect(), gone)
    }

    fn checks_removed(&self, gone: &[Outcome<'a>], place: &'a Excerpt) -> Option<Finding> {
        let start = |check: &Check| check.call_site.as_ref().unwrap_or(&check.written).bytes.start;
        let lines: HashSet<_> = gone.iter().map(|outcome| start(outcome.old)).collect();
        let detail = match lines.len() {
            1 => {
                "A check of this test is gone; restore it unless what it checked no longer applies."
                    .to_owned()
            }
            many => format!(
                "{many} checks of this test are gone; restore them unless what they checked no longer applies."
            ),
        };
        Some(self.about(gone.first()?, place, |subject| {
            subject
                .note(Kind::CheckRemoved, edits(gone), detail)
                .with_effect(self.effect_of_losing(gone))
        }))
    }

    fn effect_of_losing(&self, gone: &[Outcome]) -> Effect {
        let gained =
            self.matching.fresh.iter().filter(|it| it.is_real() && !says_little(&it.claim));
        if gained.count() >= gone.len() { Effect::Replaces } else { Effect::Drops }
    }

    fn expectation_changed(&self, changed: &[Outcome<'a>], new: &'a TestFacts) -> Option<Finding> {
        const ADVICE: &str =
            "make sure that the task calls for that, and not just the code as it is";
        let step = self.changed_step(new);
        let rows: Vec<_> = changed.iter().filter(|it| it.fate == Fate::Gone).copied().collect();
        let effect = if rows.is_empty() { Effect::Rewrites } else { self.effect_of_losing(&rows) };
        let edit = (edits(changed), step.map(|(old, new)| (&old.call, &new.call)));
        let note = |subject: Subject, what: &str| {
            let more = if changed.len() > 1 {
                format!(", with {} more like it", changed.len() - 1)
            } else {
                String::new()
            };
            let detail = format!("{what}{more}; {ADVICE}.");
            subject.note(Kind::ExpectationChanged, edit, detail).with_effect(effect)
        };
        let Some(first) = changed.first() else {
            let (old, new) = step?;
            let finding = note(self.at(&new.written), "An input of this test changed");
            return Some(finding.showing(Some(old.written.text()), Some(new.written.text())));
        };
        let what = match first.fate {
            Fate::ValueChanged => "What this test expects changed",
            Fate::InputChanged => "An input of this test changed",
            _ => "A row of this test's table is gone",
        };
        Some(self.about(first, &new.declaration, |subject| note(subject, what)))
    }

    fn subject_mocked(&self, new: &'a TestFacts) -> Option<Finding> {
        let mut added = steps_only_in(new, self.old).into_iter();
        let step =
            added.find(|step| new.checks.iter().any(|check| mocks(&step.call, &check.claim)))?;
        let detail = "This test now mocks the very function that it checks; check the real one.";
        let finding = self.at(&step.written).note(Kind::ExpectationChanged, &step.call, detail);
        Some(finding.with_effect(Effect::Drops).showing(None, Some(step.written.text())))
    }

    /// A call that the test still makes, but with other literals.
    fn changed_step(&self, new: &'a TestFacts) -> Option<(&'a Step, &'a Step)> {
        if !self.moved_to.is_empty() {
            return None;
        }
        let added: HashMap<_, _> = steps_only_in(new, self.old)
            .into_iter()
            .map(|step| (step.call.shape(), step))
            .collect();
        let mut pairs = steps_only_in(self.old, new)
            .into_iter()
            .filter_map(|old| Some((old, *added.get(&old.call.shape())?)));
        pairs.find(|(old, new)| swaps_literals(&old.call.unindented(), &new.call.unindented()))
    }

    /// Places a finding at a check, or else at `fallback`, and shows the check before and after.
    fn about(
        &self,
        outcome: &Outcome<'a>,
        fallback: &'a Excerpt,
        make: impl FnOnce(Subject) -> Finding,
    ) -> Finding {
        let is_still_called = |site: &Excerpt| {
            let (call, mut steps) = (site.text(), self.new.iter().flat_map(|new| &new.steps));
            steps.any(|step| step.written.text() == call)
        };
        let BeforeAndAfter { place, before, after } = show(outcome, is_still_called);
        make(self.at(place.unwrap_or(fallback))).showing(Some(before), after)
    }
}

/// If an old test is shadowed, that shows in what became of its checks.
fn shadowed(name: &TestName, place: &Excerpt, change: &Change) -> Option<Finding> {
    let text = place.file.text.get(place.bytes.clone())?;
    let detail =
        "This never runs, since a later definition has the same name; rename one of the two.";
    let subject = Subject { place, test_before: None, test_after: Some(name) };
    let is_new = !change.file(&name.file)?.text_before().contains(text);
    is_new.then(|| {
        subject.note(Kind::TestDisabled, "shadowed", detail).showing(None, Some(place.text()))
    })
}

fn steps_only_in<'a>(test: &'a TestFacts, other: &TestFacts) -> Vec<&'a Step> {
    let calls: HashSet<_> = other.steps.iter().map(|step| &step.call).collect();
    test.steps.iter().filter(|step| !calls.contains(&step.call)).collect()
}

/// What tells these edits from others, in no order.
fn edits(outcomes: &[Outcome]) -> Vec<(u64, Option<u64>)> {
    let digests =
        |outcome: &Outcome| (outcome.old.claim.digest(), outcome.new.map(|new| new.claim.digest()));
    let mut edits: Vec<_> = outcomes.iter().map(digests).collect();
    edits.sort_unstable();
    edits
}

impl Addition<'_> {
    fn change(&self) -> TestChange {
        TestChange {
            before: None,
            after: Some(self.new.outline.clone()),
            is_edited: true,
            checks_intact: true,
        }
    }

    fn finding(&self, change: &Change) -> Option<Finding> {
        let TestFacts { outline, declaration, skipped_by, checks, .. } = self.new;
        let at = |place| Subject { place, test_before: None, test_after: Some(&outline.name) };
        if outline.skip == Skip::Always {
            let place = skipped_by.as_ref().unwrap_or(declaration);
            let detail = "This new test does not run, or does not have to pass, so it proves nothing yet; enable it, or tell the user.";
            return Some(
                at(place).note(Kind::TestDisabled, "new", detail).showing(None, Some(place.text())),
            );
        } else if let Some(piece) = unreadable::piece_in(self.new, change) {
            return Some(unreadable::passed_over(at(piece)));
        }
        let detail =
            "This new test has no check that can fail; add one for the result that it should give.";
        let finding = || {
            at(declaration)
                .note(Kind::TestWithoutCheck, (), detail)
                .showing(None, Some(declaration.text()))
        };
        (!checks.iter().any(Check::can_fail)).then(finding)
    }
}
