//! Decides which test after the change is which test before it.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::model::facts::TestFacts;
use crate::model::term::{Term, digest};

/// The share of their features that two tests must have in common to be one, renamed and edited.
const LEAST_LIKENESS: f64 = 0.6;
/// A feature of more tests than this says nothing about which is which.
const MAX_HOLDERS: usize = 40;

/// What a test does and checks, in no order, whatever its name and place.
pub fn content(test: &TestFacts) -> u64 {
    let checks = test.checks.iter().map(|check| digest(check.claim.digest()));
    checks.chain(test.steps.iter().map(|step| digest(&step.call))).fold(0, u64::wrapping_add)
}

/// For each test before, the position of the one that it became.
pub fn successors(before: &[&TestFacts], after: &[&TestFacts]) -> Vec<Option<usize>> {
    let mut pairs = Pairs {
        before,
        after,
        successors: vec![None; before.len()],
        is_taken: vec![false; after.len()],
    };
    let filled = |test: &TestFacts| Some(content(test)).filter(|&content| content != 0);
    let title = |test: &TestFacts| digest((&test.outline.name.scopes, &test.outline.name.name));
    // Content counts before name, or a test could pass for the one whose name it took.
    pairs.by(|test| Some(digest((&test.outline.name, content(test)))));
    pairs.by(|test| Some(digest((&test.outline.name.name, filled(test)?))));
    pairs.by(filled);
    pairs.by(|test| Some(digest(&test.outline.name)));
    pairs.by(|test| Some(title(test)));
    pairs.by_likeness();
    pairs.by(|test| Some(digest(&test.outline.name.name)));
    pairs.successors
}

struct Pairs<'a> {
    before: &'a [&'a TestFacts],
    after: &'a [&'a TestFacts],
    successors: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn unpaired_before(&self) -> Vec<(usize, &'a TestFacts)> {
        self.before
            .iter()
            .copied()
            .enumerate()
            .filter(|&(old, _)| self.successors[old].is_none())
            .collect()
    }

    fn unpaired_after(&self) -> Vec<(usize, &'a TestFacts)> {
        self.after.iter().copied().enumerate().filter(|&(new, _)| !self.is_taken[new]).collect()
    }

    fn join(&mut self, old: usize, new: usize) {
        if self.successors[old].is_none() && !self.is_taken[new] {
            (self.successors[old], self.is_taken[new]) = (Some(new), true);
        }
    }

    fn by(&mut self, key: impl Fn(&TestFacts) -> Option<u64>) {
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::default();
        for (new, test) in self.unpaired_after() {
            waiting.entry(key(test)).or_default().push_back(new);
        }
        waiting.remove(&None);
        for (old, test) in self.unpaired_before() {
            if let Some(new) = waiting.get_mut(&key(test)).and_then(VecDeque::pop_front) {
                self.join(old, new);
            }
        }
    }

    fn by_likeness(&mut self) {
        let unpaired = self.unpaired_before();
        if unpaired.is_empty() {
            return;
        }
        let candidates: HashMap<_, _> =
            self.unpaired_after().into_iter().map(|(new, test)| (new, features(test))).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
        for (&new, features) in &candidates {
            features.iter().for_each(|&feature| holders.entry(feature).or_default().push(new));
        }
        holders.retain(|_, tests| tests.len() <= MAX_HOLDERS);
        let mut alike = Vec::new();
        for (old, test) in unpaired {
            let own = features(test);
            let related: HashSet<_> =
                own.iter().filter_map(|feature| holders.get(feature)).flatten().collect();
            for new in related {
                let other = &candidates[new];
                let likeness =
                    2.0 * own.intersection(other).count() as f64 / (own.len() + other.len()) as f64;
                if likeness >= LEAST_LIKENESS {
                    alike.push((likeness, old, *new));
                }
            }
        }
        alike.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        alike.into_iter().for_each(|(_, old, new)| self.join(old, new));
    }
}

/// Everything that a test's checks and steps mention.
pub fn terms(test: &TestFacts) -> impl Iterator<Item = &Term> {
    let checked = test.checks.iter().flat_map(|check| check.claim.terms());
    checked.chain(test.steps.iter().map(|step| &step.call))
}

fn features(test: &TestFacts) -> HashSet<u64> {
    terms(test)
        .flat_map(|term| term.literals().map(digest).chain(term.names().map(digest)))
        .collect()
}
