//! What became of a check, given the new one that it is matched with.

use std::slice;

use foldhash::HashSet;

use super::claims::{is_distinctive, says_little};
use super::strength::{self, Precision, Shift, precision};
use crate::model::facts::{Check, Claim, Demand, Standing};
use crate::model::term::{CLASS_FIELD, Form, Term, digest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It is there, as strict or stricter, perhaps with the code's new names.
    Kept,
    /// It expects the same of a value that is now reached in another way.
    Reworked,
    /// It now runs only under a condition.
    MadeConditional,
    ValueChanged,
    InputChanged,
    Loosened,
    /// It is there but cannot fail.
    Neutralised,
    Skipped,
    Gone,
}

/// None if the two are too unlike for the new one's standing to be the old one's fate.
pub fn with_standing(fate: Fate, old: &Check, new: &Check) -> Option<Fate> {
    if old.is_incidental && !new.is_incidental {
        return None;
    }
    let is_same_value = fate <= Fate::Reworked || old.claim.subject == new.claim.subject;
    // `x.unwrap()` is as good as `assert!(x.is_ok())`.
    let is_as_good = new.is_incidental && precision(&old.claim.demand) == Precision::Vague;
    let fate = if is_as_good && old.claim.subject == new.claim.subject { Fate::Kept } else { fate };
    match new.standing {
        Standing::Ineffective => is_same_value.then_some(Fate::Neutralised),
        Standing::Skipped => Some(Fate::Skipped),
        Standing::Conditional if old.standing == Standing::Enforced => {
            Some(fate.max(Fate::MadeConditional))
        }
        _ => Some(fate),
    }
}

/// The two have the same subject.
pub fn of_shift(old: &Claim, new: &Claim) -> Fate {
    if matches!(&new.demand, Demand::Equals(value) | Demand::Near { value, .. } if *value == new.subject)
    {
        return Fate::Neutralised;
    }
    match strength::shift(&old.demand, &new.demand) {
        Shift::Kept => Fate::Kept,
        Shift::Changed if is_recomputed(&old.demand, &new.demand) => Fate::Reworked,
        Shift::Changed => Fate::ValueChanged,
        Shift::Loosened => Fate::Loosened,
    }
}

/// The new one is on a summary of the old one's subject, such as its length.
pub fn of_summary(old: &Claim, new: &Claim) -> Option<Fate> {
    match precision(&old.demand) {
        _ if strength::is_about_emptiness(&new.demand, &old.demand) => Some(Fate::Kept),
        Precision::Vague => None,
        // Only one value is empty.
        _ if new.demand == Demand::Equals(Term::number(0.0)) => {
            Some(if expected(old).into_iter().any(is_distinctive) {
                Fate::ValueChanged
            } else {
                Fate::Reworked
            })
        }
        _ => Some(Fate::Loosened),
    }
}

/// The new one is on the whole of which the old one's subject is a part.
pub fn of_whole(old: &Claim, new: &Claim) -> Option<Fate> {
    let is_length = old.subject.head() == Some("length");
    let is_exact = matches!(new.demand, Demand::Equals(_)) && !says_little(new);
    if is_length
        && strength::is_about_emptiness(&old.demand, &new.demand)
        && (new.demand != Demand::Truthy || says_little(old))
    {
        return Some(Fate::Kept);
    }
    if let Demand::Includes(part) = &new.demand
        && !is_length
    {
        let is_summary = strength::summarised(&old.subject) == Some(&new.subject);
        let is_key = old.subject.parts().last() == Some(part)
            || old.subject.head().is_some_and(|name| part.as_text() == Some(name));
        if (is_summary && expected(new).is_subset(&expected(old)))
            || (is_key && precision(&old.demand) > Precision::Vague)
        {
            return Some(Fate::Loosened);
        }
    }
    is_exact.then(|| {
        if is_length || expected(old).is_subset(&expected(new)) {
            Fate::Reworked
        } else {
            Fate::ValueChanged
        }
    })
}

/// The new one is on a part of the old one's subject.
pub fn of_part(old: &Claim, new: &Claim) -> Option<Fate> {
    let is_compound = matches!(&old.demand, Demand::Equals(whole) if matches!(whole.form(), Form::List | Form::Record));
    let (all, some) = (expected(old), expected(new));
    (is_compound && !some.is_empty() && some.len() < all.len() && some.is_subset(&all))
        .then_some(Fate::Loosened)
}

/// The old one says how often or with what a mock was called, and the new one only that something
/// of the mock is true, as `send.called` or `send.mock.calls` is.
pub fn of_mock(old: &Claim, new: &Claim) -> Option<Fate> {
    let Demand::Equals(calls) = &old.demand else { return None };
    let is_any = |part: &Term| *part.form() == Form::Wildcard;
    // Calls are a count and arguments, and one claim gives just one of the two.
    let is_about_calls = matches!((calls.form(), calls.parts()), (Form::List, [count, with]) if is_any(count) != is_any(with));
    let Form::Member(name) = new.subject.form() else { return None };
    let gives_a_count = name.strip_prefix("called").is_some_and(|times| !times.is_empty());
    (is_about_calls
        && new.demand == Demand::Truthy
        && !gives_a_count
        && strength::owners(&new.subject).any(|owner| *owner == old.subject))
    .then_some(Fate::Loosened)
}

/// The old one is on an error or a part of it, and the new one on the call that gives the error.
pub fn of_error(old: &Claim, new: &Claim) -> Option<Fate> {
    if !old.subject.walk().skip(1).any(|part| *part == new.subject) {
        return None;
    }
    match (&old.demand, &new.demand) {
        (Demand::Includes(part), Demand::Raises { message, .. } | Demand::Includes(message)) => {
            (message.as_text().is_some() && strength::includes(message, part)).then_some(Fate::Kept)
        }
        (Demand::Equals(whole), Demand::Raises { message, .. }) => {
            let text = message.as_text()?.trim_start_matches('^').trim_end_matches('$');
            // `new Error("late")` stands for its message.
            let whole = if let [_, message] = whole.parts() { message } else { whole };
            (whole.as_text()? == text.replace('\\', "")).then_some(Fate::Reworked)
        }
        (Demand::Equals(whole), Demand::Equals(message)) => {
            (whole.as_text()? == message.as_text()?).then_some(Fate::Kept)
        }
        (Demand::HasType(old), Demand::Raises { class, .. }) => {
            (old == class).then_some(Fate::Kept)
        }
        // There is an error.
        (demand, Demand::Raises { .. }) if old.subject.parts() == slice::from_ref(&new.subject) => {
            (*demand == Demand::Truthy || *demand == Demand::null().negated()).then_some(Fate::Kept)
        }
        _ => None,
    }
}

/// The old one is on a field, and the new one on some fields of its object.
pub fn of_field(old: &Claim, new: &Claim) -> Option<Fate> {
    let (Form::Member(name), Demand::Equals(value), Demand::Includes(fields)) =
        (old.subject.form(), &old.demand, &new.demand)
    else {
        return None;
    };
    (old.subject.parts().first() == Some(&new.subject) && fields.field(name) == Some(value))
        .then_some(Fate::Kept)
}

fn expected(claim: &Claim) -> HashSet<&Term> {
    claim.demand.terms().into_iter().flat_map(Term::literals).collect()
}

/// Whether the expected value is worked out in another way from the same literals.
fn is_recomputed(old: &Demand, new: &Demand) -> bool {
    let (Demand::Equals(old), Demand::Equals(new)) = (old, new) else { return false };
    // A struct's fields may be given by position or by name.
    if let (Form::List, Form::Record) | (Form::Record, Form::List) = (old.form(), new.form()) {
        let values = |term: &Term| term.literals().map(digest).fold(0, u64::wrapping_add);
        return old.field(CLASS_FIELD).is_some() && values(old) == values(new);
    }
    let is_computed = |term: &Term| term.walk().any(|part| *part.form() == Form::Call);
    let is_variant =
        |term: &Term| term.head().is_some_and(|name| name.starts_with(char::is_uppercase));
    let is_other_variant = matches!(old.difference(new), (old, new) if is_variant(old) && is_variant(new) && old.head() != new.head());
    (is_computed(old) || is_computed(new))
        && !is_other_variant
        && old.literals().next().is_some()
        && old.literals().eq(new.literals())
}

/// The two make the same demand.
pub fn of_inputs(old: &Claim, new: &Claim) -> Fate {
    if matches!(old.demand, Demand::Other(_))
        && old.subject != new.subject
        && strength::fits(&old.subject, &new.subject)
    {
        return Fate::Loosened;
    }
    let is_wrapped_in_literals = new.subject.walk().any(|part| *part == old.subject)
        && new.subject.literals().count() > old.subject.literals().count() + 1;
    if is_wrapped_in_literals || swaps_literals(&old.subject, &new.subject) {
        Fate::InputChanged
    } else {
        Fate::Reworked
    }
}

/// The two differ in their subjects, and perhaps in their demands.
pub fn of_both(old: &Claim, new: &Claim) -> Fate {
    let is_vague = precision(&new.demand) == Precision::Vague;
    match strength::shift(&old.demand, &new.demand) {
        Shift::Kept => of_inputs(old, new),
        Shift::Loosened if is_vague => Fate::Loosened,
        _ if is_recomputed(&old.demand, &new.demand) => of_inputs(old, new),
        _ => of_inputs(old, new).max(Fate::ValueChanged),
    }
}

/// Whether a literal gave way to another, as opposed to being only added or only dropped.
pub fn swaps_literals(old: &Term, new: &Term) -> bool {
    let (before, after): (HashSet<_>, HashSet<_>) =
        (old.literals().collect(), new.literals().collect());
    let is_cut = || old.shape() == new.shape() && old != new;
    (!before.is_subset(&after) && !after.is_subset(&before)) || is_cut()
}

pub fn is_flipped(old: &Claim, new: &Claim) -> bool {
    old.demand.is_negation() != new.demand.is_negation()
}
