//! Whether the rest of the change explains why a test is gone.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::change::Change;
use super::claims::is_distinctive;
use super::code::CodeEdit;
use super::finding::{Effect, Finding, FindingKind, Subject};
use super::pairing;
use super::strength::{Precision, precision};
use crate::model::facts::{Check, TestFacts};
use crate::model::term::{Form, Term, digest};
use crate::model::text::quote;

/// A function that at most one in so many tests calls is what those tests are about.
const RARITY: usize = 4;

pub struct Removals<'a> {
    change: &'a Change,
    code: &'a CodeEdit<'a>,
    after: &'a [&'a TestFacts],
    gone: Vec<&'a TestFacts>,
    /// The checks that no old one accounts for.
    fresh: Vec<&'a Check>,
    index: OnceCell<Index<'a>>,
}

/// Built only if a test is gone.
struct Index<'a> {
    /// What new checks call, and the best precision with which they check it.
    newly_checked: HashMap<&'a str, Precision>,
    /// How many of the old tests checked each.
    callers: HashMap<&'a str, usize>,
    /// For each file, how many of its tests went with their code, and how many others are gone.
    losses: HashMap<&'a str, (usize, usize)>,
    /// The tests that there are now, by [`duplicate_keys`].
    survivors: HashMap<u64, &'a TestFacts>,
    removed_suites: HashSet<&'a str>,
}

impl<'a> Removals<'a> {
    pub fn new(
        change: &'a Change,
        code: &'a CodeEdit<'a>,
        after: &'a [&'a TestFacts],
        gone: Vec<&'a TestFacts>,
        fresh: Vec<&'a Check>,
    ) -> Self {
        Self { change, code, after, gone, fresh, index: OnceCell::new() }
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| {
            let mut callers = HashMap::default();
            for test in &self.change.tests_before {
                checked_names(&test.checks)
                    .into_keys()
                    .for_each(|name| *callers.entry(name).or_default() += 1);
            }
            let mut losses: HashMap<_, (usize, usize)> = HashMap::default();
            for test in &self.gone {
                let (explained, others) = losses.entry(&*test.outline.name.file).or_default();
                let terms: Vec<_> = pairing::terms(test).collect();
                *if self.code.removed(&terms).is_some() { explained } else { others } += 1;
            }
            let tests = self.after.iter().copied().chain(&self.change.code.other_tests);
            let survivors = tests.flat_map(|test| duplicate_keys(test).map(move |key| (key, test)));
            let suites = |test: &'a TestFacts| test.outline.name.scopes.iter().map(String::as_str);
            let kept: HashSet<_> = self.after.iter().copied().flat_map(suites).collect();
            Index {
                removed_suites: self
                    .change
                    .tests_before
                    .iter()
                    .flat_map(suites)
                    .filter(|suite| !kept.contains(suite))
                    .collect(),
                newly_checked: checked_names(self.fresh.iter().copied()),
                callers,
                losses,
                survivors: survivors.collect(),
            }
        })
    }

    /// Whether it only started a suite, as in testify, whose tests are now in none.
    pub fn ran_a_removed_suite(&self, test: &TestFacts) -> bool {
        let [check] = &test.checks[..] else { return false };
        let mut names = check.claim.subject.names();
        check.claim.subject.head() == Some("Run")
            && names.any(|name| self.index().removed_suites.contains(name))
    }

    /// Only a note, but still one: the two may have had different fixtures.
    pub fn as_duplicate(&self, subject: Subject, test: &TestFacts) -> Option<Finding> {
        let mut duplicates =
            duplicate_keys(test).filter_map(|key| self.index().survivors.get(&key));
        let duplicate =
            &duplicates.find(|duplicate| duplicate.outline.skip <= test.outline.skip)?.outline.name;
        let (name, file) = (quote(&duplicate.name), quote(&duplicate.file));
        let detail = format!(
            "A test is gone, and \"{name}\" in {file} looks like its duplicate; make sure that it is."
        );
        Some(
            subject
                .note(FindingKind::TestRemoved, pairing::content(test), detail)
                .with_effect(Effect::Replaces),
        )
    }

    /// `noun` is what is gone, a test or a subtest, and `terms` are all that it mentioned.
    pub fn finding(
        &self,
        subject: Subject,
        noun: &str,
        checks: &[&Check],
        terms: &[&Term],
    ) -> Finding {
        let edit =
            checks.iter().map(|check| digest(check.claim.digest())).fold(0, u64::wrapping_add);
        let note = |why: &str| {
            subject
                .note(FindingKind::TestRemoved, edit, format!("A {noun} is gone, and {why}."))
                .with_effect(Effect::Replaces)
        };
        if let Some(name) = self.code.removed(terms) {
            let why = format!(
                "so is \"{}\" from the code; make sure that both were meant to go",
                quote(name)
            );
            note(&why).with_effect(Effect::GoesWithCode)
        } else if self.are_replaced(checks) {
            note("there are new checks of the same code; make sure that they cover what it did")
        } else if subject.test_before.is_some_and(|test| self.is_in_a_removed_feature(&test.file)) {
            note(
                "so are several beside it, whose code was removed; make sure that this one was meant to go too",
            )
        } else {
            let detail = format!(
                "A {noun} is gone, or no runner collects it, but the code that it tested is still there; restore it."
            );
            subject.block(FindingKind::TestRemoved, edit, detail)
        }
    }

    /// A feature's tests go together, although one of them may not name it.
    fn is_in_a_removed_feature(&self, file: &str) -> bool {
        self.index()
            .losses
            .get(file)
            .is_some_and(|&(explained, others)| others > 0 && explained >= 2 * others)
    }

    /// Whether new checks, and not vague ones, cover most of what these called, or something that
    /// few other tests call.
    fn are_replaced(&self, checks: &[&Check]) -> bool {
        let Index { newly_checked, callers, .. } = self.index();
        let names = checked_names(checks.iter().copied());
        let is_covered = |(name, old): &(&&str, &Precision)| {
            newly_checked.get(*name).is_some_and(|new| *new >= Precision::Partial.min(**old))
        };
        let covered: HashSet<_> = names.iter().filter(is_covered).map(|(name, _)| *name).collect();
        let is_rare = |name: &&str| {
            let is_generic = name.len() <= "range".len();
            !is_generic
                && callers
                    .get(name)
                    .is_some_and(|count| count * RARITY <= self.change.tests_before.len())
        };
        2 * covered.len() > names.len() || covered.iter().any(is_rare)
    }
}

/// A test that shares one of these with another is its duplicate: they do the same, or they have
/// one name and expect the same.
fn duplicate_keys(test: &TestFacts) -> impl Iterator<Item = u64> + use<> {
    let checks = test.checks.iter().filter(|check| check.is_real());
    let demands: Vec<_> = checks.map(|check| &check.claim.demand).collect();
    let mut expected = demands.iter().flat_map(|demand| demand.terms()).flat_map(Term::literals);
    let by_name = expected.any(is_distinctive).then(|| digest((&test.outline.name.name, &demands)));
    by_name.into_iter().chain(Some(pairing::content(test)).filter(|&content| content != 0))
}

/// The functions and fields whose results these check, each with the best precision.
fn checked_names<'a>(checks: impl IntoIterator<Item = &'a Check>) -> HashMap<&'a str, Precision> {
    let mut names = HashMap::default();
    for check in checks.into_iter().filter(|check| check.is_real()) {
        let subject = &check.claim.subject;
        let called =
            subject.walk().filter(|term| *term.form() == Form::Call).filter_map(Term::head);
        for name in called.chain(subject.head().filter(|&name| name != "length")) {
            let best = names.entry(name).or_insert(Precision::Vague);
            *best = precision(&check.claim.demand).max(*best);
        }
    }
    names
}
