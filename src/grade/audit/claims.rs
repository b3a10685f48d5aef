//! What can be said of one claim by itself.

use super::strength::{self, Precision, precision};
use crate::model::facts::{Claim, Demand};
use crate::model::names::is_listed;
use crate::model::term::{Form, Term, digest};

/// All of a claim but its names.
pub fn without_names(claim: &Claim) -> Vec<u64> {
    let blanked = |term: &Term| match term.form() {
        Form::Name(_) | Form::Member(_) | Form::Field(_) => term.parts().len() as u64,
        form => digest((form, term.parts().len())),
    };
    let kind = claim.demand.number();
    claim.terms().flat_map(Term::walk).map(blanked).chain([kind]).collect()
}

/// In no order. None if there are none.
pub fn literals(claim: &Claim) -> Option<u64> {
    claim.terms().flat_map(Term::literals).map(digest).reduce(u64::wrapping_add)
}

/// The demand, if it is unlikely to be made of two unrelated values.
pub fn distinctive(demand: &Demand) -> Option<u64> {
    let mut terms = demand.terms().into_iter().flat_map(Term::walk);
    terms.any(|term| is_distinctive(term) || term.head().is_some()).then(|| digest(demand))
}

pub fn is_distinctive(literal: &Term) -> bool {
    literal.as_text().is_some_and(|text| text.len() > 1)
        || literal.as_number().is_some_and(|number| ![0.0, 1.0, -1.0, 2.0].contains(&number))
}

/// Whether it says little more than that a value is there.
pub fn says_little(Claim { subject, demand }: &Claim) -> bool {
    let asks_nothing =
        *subject.form() == Form::Call && matches!(subject.head(), Some("callable" | "hasattr"));
    let is_bare = matches!(subject.form(), Form::Name(_)) || asks_nothing;
    precision(demand) == Precision::Vague || (*demand == Demand::Truthy && is_bare)
}

/// The claim that this one would be if it did not mix the expected value into its subject, as
/// `min(fine, 500) == 500` and `(count || 1) == 1` do.
pub fn before_fallback(Claim { subject, demand }: &Claim) -> Option<Claim> {
    let inner = match (subject.form(), subject.parts()) {
        (Form::Call, [_, value, _]) => value,
        (Form::Call, [method, _]) => method.parts().first()?,
        (_, parts) => parts.first()?,
    };
    let is_mixed_in = subject
        .parts()
        .last()
        .is_some_and(|last| last != inner && *demand == Demand::Equals(last.clone()));
    is_mixed_in.then(|| Claim { subject: inner.clone(), demand: demand.clone() })
}

/// The collection or text, and whether it must be empty or must not be, if that is all the claim.
pub fn emptiness(Claim { subject, demand }: &Claim) -> Option<(&Term, bool)> {
    let (demand, holds) = match demand {
        Demand::Not(inner) => (&**inner, false),
        demand => (demand, true),
    };
    let is = |term: &Term, number: u8| term.as_number() == Some(number.into());
    let (value, is_empty) = match (subject.form(), subject.parts()) {
        (Form::Member(name), [value]) if &**name == "length" => match demand {
            Demand::Equals(length) if is(length, 0) => (value, true),
            Demand::Below { limit, or_equal } if is(limit, u8::from(!or_equal)) => (value, true),
            Demand::Above { limit, or_equal } if is(limit, u8::from(*or_equal)) => (value, false),
            Demand::Truthy => (value, false),
            _ => return None,
        },
        _ if matches!(demand, Demand::Equals(value) if strength::is_empty(value)) => {
            (subject, true)
        }
        _ => return None,
    };
    Some((value, is_empty == holds))
}

/// Whether the step has the function that is checked give the value that is expected.
pub fn mocks(step: &Term, claim: &Claim) -> bool {
    let names = || {
        step.names().chain(
            step.literals().filter_map(Term::as_text).filter_map(|path| path.rsplit('.').next()),
        )
    };
    step.names().any(|name| is_listed(name, "patch setattr spyOn mocked stub when"))
        && *claim.subject.form() == Form::Call
        && names().any(|name| claim.subject.head() == Some(name))
        && matches!(&claim.demand, Demand::Equals(value) if step.walk().any(|part| part == value))
}

/// The value whose mere presence or type the claim asks for.
pub fn only_exists(claim: &Claim) -> Option<&Term> {
    let is_slight = says_little(claim) || claim.demand == Demand::Truthy;
    is_slight.then(|| strength::summarised(&claim.subject).unwrap_or(&claim.subject))
}

/// Whether the value is the name of another's type.
pub fn is_type_name(subject: &Term) -> bool {
    strength::owners(subject).any(|owner| {
        matches!(owner.head(), Some("getClass" | "constructor" | "__class__" | "type"))
    })
}
