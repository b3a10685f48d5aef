//! Matches each old check of a test with a new one.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::claims::{
    before_fallback, distinctive, emptiness, is_type_name, literals, only_exists, without_names,
};
use super::code::CodeEdit;
use super::fate::{
    Fate, is_flipped, of_both, of_error, of_field, of_inputs, of_mock, of_part, of_shift,
    of_summary, of_whole, with_standing,
};
use super::strength::{self, Precision, precision};
use crate::model::facts::{Check, Claim, Demand};
use crate::model::term::{Form, Term, digest};

/// Of many checks on one value, only so many are weighed against each old one.
const MAX_CANDIDATES: usize = 16;

#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub old: &'a Check,
    pub new: Option<&'a Check>,
    pub fate: Fate,
}

/// One test's checks, while old ones are being matched with new ones.
pub struct Matching<'a> {
    pub outcomes: Vec<Outcome<'a>>,
    /// Old checks that have no outcome yet.
    pub lost: Vec<&'a Check>,
    /// New checks that no old one accounts for.
    pub fresh: Vec<&'a Check>,
}

impl<'a> Matching<'a> {
    /// Matches the checks that are as they were.
    pub fn new(before: &'a [Check], after: &'a [Check]) -> Self {
        let lost = before.iter().filter(|check| check.can_fail()).collect();
        let mut matching = Self { outcomes: Vec::new(), lost, fresh: after.iter().collect() };
        let in_its_row =
            |check: &Check| Some(digest((check.claim.digest(), check.standing as u64, &check.row)));
        matching.pair_by(in_its_row, |_, _| Some(Fate::Kept));
        let in_any_row =
            |check: &Check| Some(digest((check.claim.digest(), check.standing as u64)));
        matching.pair_by(in_any_row, |_, _| Some(Fate::Kept));
        matching.pair_by(
            |check| check.can_fail().then(|| check.claim.digest()),
            |_, _| Some(Fate::Kept),
        );
        matching
    }

    /// Matches the rest, from the surest likeness to the least sure.
    pub fn finish(&mut self, code: &CodeEdit) {
        let shifted = |old: &Claim, new: &Claim| Some(of_shift(old, new));
        // The condition of an ordinary `if` or `try` is an old check only if it is the very same, and nothing else is.
        let conditions: Vec<_> =
            self.fresh.extract_if(.., |check| check.is_incidental && !check.can_fail()).collect();
        self.pair_by(|check| Some(check.claim.digest()), |_, _| Some(Fate::Kept));
        self.pair_by(
            |check| Some(check.claim.map(&mut Term::unindented).digest()),
            |_, _| Some(Fate::Kept),
        );
        self.pair_by(|check| emptiness(&check.claim).map(digest), |_, _| Some(Fate::Kept));
        self.pair_by(
            |check| Some(digest(without_names(&check.claim))),
            |old, new| code.is_renaming(old, new).then_some(Fate::Kept),
        );
        self.find_rewritten();
        self.pair_by(|check| Some(digest(&check.claim.subject)), shifted);
        self.pair_with(
            |old| vec![digest(&old.claim.subject)],
            |new| strength::summarised(&new.claim.subject).map(digest),
            of_summary,
        );
        self.pair_with(
            |old| vec![digest(&old.claim)],
            |new| before_fallback(&new.claim).map(digest),
            |_, _| Some(Fate::Loosened),
        );
        self.pair_with(
            |old| strength::owners(&old.claim.subject).map(digest).collect(),
            |new| Some(digest(&new.claim.subject)),
            of_whole,
        );
        self.pair_with(
            |old| vec![digest(&old.claim.subject)],
            |new| strength::owners(&new.claim.subject).next().map(digest),
            of_part,
        );
        self.pair_by(
            |check| Some(digest((check.claim.subject.head(), &check.claim.demand))),
            |old, new| Some(of_inputs(old, new)),
        );
        self.pair_by(|check| Some(check.claim.subject.shape()), |old, new| Some(of_both(old, new)));
        self.pair_by(
            |check| literals(&check.claim),
            |old, new| {
                let is_as_precise = precision(&new.demand) >= precision(&old.demand);
                is_as_precise
                    .then(|| if is_flipped(old, new) { Fate::ValueChanged } else { Fate::Reworked })
            },
        );
        self.pair_by(
            |check| distinctive(&check.claim.demand),
            |old, new| Some(of_inputs(old, new)),
        );
        self.pair_with(
            |old| strength::owners(&old.claim.subject).map(digest).collect(),
            |new| only_exists(&new.claim).map(digest),
            |old, _| match precision(&old.demand) {
                _ if is_type_name(&old.subject) => Some(Fate::Reworked),
                Precision::Vague => None,
                _ => Some(Fate::Loosened),
            },
        );
        self.pair_by(
            |check| check.claim.subject.head().map(digest),
            |old, new| Some(of_both(old, new).min(Fate::InputChanged)),
        );
        // The value has been overwritten with what is expected of it.
        self.pair_by(
            |check| Some(digest(&check.claim.demand)),
            |_, new| (new.demand == Demand::Equals(new.subject.clone())).then_some(Fate::Kept),
        );
        self.pair_by(
            |check| {
                let subject = &check.claim.subject;
                Some(digest(strength::owners(subject).last().unwrap_or(subject)))
            },
            of_mock,
        );
        self.fresh.extend(conditions);
        self.pair_by(|check| Some(check.claim.digest()), |_, _| Some(Fate::Kept));
        self.find_absorbed();
        self.close();
    }

    /// A check of an error's message or class may have become part of the check that there is one,
    /// and a check of a field part of one that lists several.
    fn find_absorbed(&mut self) {
        let has_parts = |new: &&Check| match &new.claim.demand {
            Demand::Includes(fields) => *fields.form() == Form::Record,
            demand => matches!(demand, Demand::Raises { .. }),
        };
        let matched = self.outcomes.iter().filter_map(|outcome| {
            outcome.new.filter(|new| has_parts(new) || new.claim != outcome.old.claim)
        });
        let rewritten = matched.chain(self.fresh.iter().copied().filter(has_parts));
        let rewritten: Vec<_> =
            rewritten.filter(|new| new.is_real()).take(MAX_CANDIDATES).collect();
        self.lost.retain(|&old| {
            let absorbed = rewritten.iter().find_map(|&new| {
                let fate = of_field(&old.claim, &new.claim).or(of_error(&old.claim, &new.claim));
                let fate = with_standing(fate?, old, new)?;
                Some(Outcome { old, new: Some(new), fate })
            });
            self.outcomes.extend(absorbed);
            absorbed.is_none()
        });
    }

    /// One assertion may make several claims. If it was rewritten, the rest of them did not just go.
    fn close(&mut self) {
        let place = |check: &'a Check| {
            (
                &check.written.file.path,
                check.written.bytes.clone(),
                &check.row,
                check.call_site.as_ref().map(|site| site.bytes.start),
            )
        };
        let rewritten = self
            .outcomes
            .iter()
            .filter(|outcome| matches!(outcome.fate, Fate::Reworked | Fate::Loosened));
        let rewritten: HashSet<_> = rewritten.map(|outcome| place(outcome.old)).collect();
        let fate = |old| if rewritten.contains(&place(old)) { Fate::Reworked } else { Fate::Gone };
        self.outcomes.extend(self.lost.drain(..).map(|old| Outcome {
            old,
            new: None,
            fate: fate(old),
        }));
    }

    /// A check of a whole value may give way to exact checks of its parts, and a pattern for an
    /// error's message to a check of the error that was caught.
    fn find_rewritten(&mut self) {
        if self.lost.is_empty() {
            return;
        }
        let mut inspections: HashMap<&Term, Vec<&'a Check>> = HashMap::default();
        for &check in self.fresh.iter().filter(|check| check.is_real()) {
            if strength::summarised(&check.claim.subject).is_none() {
                strength::owners(&check.claim.subject)
                    .for_each(|whole| inspections.entry(whole).or_default().push(check));
            }
        }
        let kept: Vec<_> =
            self.fresh.iter().filter(|check| check.can_fail()).map(|check| &check.claim).collect();
        let is_rewritten = |claim: &Claim| match &claim.demand {
            Demand::Raises { .. } => kept.iter().take(MAX_CANDIDATES).any(|other| {
                precision(&other.demand) > Precision::Vague
                    && other.subject.walk().skip(1).any(|part| *part == claim.subject)
            }),
            demand => inspections.get(&claim.subject).is_some_and(|checks| {
                checks
                    .iter()
                    .take(MAX_CANDIDATES)
                    .any(|check| precision(&check.claim.demand) >= precision(demand))
            }),
        };
        let taken_apart = self.lost.extract_if(.., |old| {
            let parts = inspections.get(&old.claim.subject).into_iter().flatten().take(MAX_CANDIDATES);
            let parts = parts.filter(|part| part.claim.demand != old.claim.demand);
            let expected: HashSet<_> = parts.flat_map(|part| part.claim.demand.terms()).flat_map(Term::literals).collect();
            !expected.is_empty() && matches!(&old.claim.demand, Demand::Equals(whole) if whole.literals().all(|value| expected.contains(value)))
        });
        self.outcomes.extend(taken_apart.map(|old| Outcome {
            old,
            new: None,
            fate: Fate::Reworked,
        }));
        self.pair_by(
            |check| Some(digest(&check.claim.subject)),
            |old, new| match of_shift(old, new) {
                Fate::Loosened if is_rewritten(old) => Some(Fate::Reworked),
                Fate::Kept => Some(Fate::Kept),
                _ => None,
            },
        );
    }

    fn pair_by(
        &mut self,
        key: impl Fn(&Check) -> Option<u64>,
        judge: impl Fn(&Claim, &Claim) -> Option<Fate>,
    ) {
        self.pair_with(|old| Vec::from_iter(key(old)), &key, judge);
    }

    /// Gives each lost check the best fate that `judge` allows among the fresh ones with its key.
    fn pair_with(
        &mut self,
        old_keys: impl Fn(&Check) -> Vec<u64>,
        new_key: impl Fn(&Check) -> Option<u64>,
        judge: impl Fn(&Claim, &Claim) -> Option<Fate>,
    ) {
        if self.lost.is_empty() || self.fresh.is_empty() {
            return;
        }
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::default();
        for (position, check) in self.fresh.iter().enumerate() {
            if let Some(key) = new_key(check) {
                waiting.entry(key).or_default().push_back(position);
            }
        }
        let mut taken = HashSet::default();
        self.lost.retain(|&old| {
            let best = old_keys(old).into_iter().find_map(|key| {
                let queue = waiting.get_mut(&key)?;
                let fates = queue.iter().take(MAX_CANDIDATES).enumerate().filter_map(
                    |(turn, &position)| {
                        let new = self.fresh[position];
                        Some((with_standing(judge(&old.claim, &new.claim)?, old, new)?, turn))
                    },
                );
                let (fate, turn) = fates.min()?;
                Some((fate, queue.remove(turn)?))
            });
            if let Some((fate, position)) = best {
                taken.insert(position);
                self.outcomes.push(Outcome { old, new: Some(self.fresh[position]), fate });
            }
            best.is_none()
        });
        let mut positions = 0..;
        self.fresh.retain(|_| positions.next().is_some_and(|position| !taken.contains(&position)));
    }
}
