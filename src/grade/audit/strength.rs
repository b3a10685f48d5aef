//! Whether one demand on a value accepts more than another.

use std::cmp::Ordering;

use regex::RegexBuilder;

use crate::model::facts::Demand;
use crate::model::names::is_listed;
use crate::model::term::{Form, Term};

/// A tolerance this small, as a share of the value, only allows for rounding.
const ROUNDING: f64 = 1.000_001e-6;
/// A limit that moves by no more than this share is a budget being revised, not given up.
const REVISION: f64 = 0.25;
const MAX_PATTERN_BYTES: usize = 1 << 16;
/// Classes that most errors belong to, the widest first.
const BROAD_ERRORS: [&str; 9] = [
    "BaseException",
    "Throwable",
    "Exception",
    "Error",
    "RuntimeException",
    "Warning",
    "LookupError",
    "ArithmeticError",
    "OSError",
];
/// What keeps only a part of a value.
const SUMMARIES: &str = "length size count keys first ignoring round Round toFixed floor Floor int abs Abs lower upper \
    casefold toLowerCase toUpperCase ToLower ToUpper to_lowercase set sorted slice substring";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    /// As strict as before, or stricter.
    Kept,
    /// Neither includes the other.
    Changed,
    Loosened,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Nearly any result meets it: not null, not empty, some type.
    Vague,
    Partial,
    Exact,
}

pub fn precision(demand: &Demand) -> Precision {
    match demand {
        Demand::Equals(value) if has_wildcard(value) && value.literals().next().is_none() => {
            Precision::Vague
        }
        Demand::Equals(_) | Demand::Near { .. } | Demand::Truthy | Demand::Other(_) => {
            Precision::Exact
        }
        Demand::Includes(_) | Demand::Raises { .. } | Demand::AnyOf(_) => Precision::Partial,
        Demand::Above { limit, .. }
            if limit.as_number().is_some_and(|limit| limit.abs() <= 1.0) =>
        {
            Precision::Vague
        }
        Demand::Above { .. } | Demand::Below { .. } => Precision::Partial,
        Demand::HasType(_) => Precision::Vague,
        Demand::Not(demand) => match **demand {
            Demand::Equals(_) | Demand::HasType(_) | Demand::Near { .. } => Precision::Vague,
            Demand::Truthy | Demand::Other(_) => Precision::Exact,
            _ => Precision::Partial,
        },
    }
}

/// Both are demands on the same value.
pub fn shift(old: &Demand, new: &Demand) -> Shift {
    if implies(new, old) {
        Shift::Kept
    } else if is_revised_limit(old, new) {
        Shift::Changed
    } else if implies(old, new) || is_of_a_looser_kind(old, new) {
        Shift::Loosened
    } else {
        Shift::Changed
    }
}

fn is_revised_limit(old: &Demand, new: &Demand) -> bool {
    let ((Demand::Above { limit: old, .. }, Demand::Above { limit: new, .. })
    | (Demand::Below { limit: old, .. }, Demand::Below { limit: new, .. })) = (old, new)
    else {
        return false;
    };
    old != new
        && distance(old, new)
            .zip(old.as_number())
            .is_some_and(|(step, old)| step <= REVISION * old.abs())
}

/// Whether the new demand is looser whatever values the two mention.
fn is_of_a_looser_kind(old: &Demand, new: &Demand) -> bool {
    match (old, new) {
        (Demand::Other(old), _) if !old.parts().is_empty() && *new == Demand::null().negated() => {
            true
        }
        (Demand::Other(_), _) | (_, Demand::Other(_)) => false,
        (Demand::Near { is_default: true, .. }, Demand::Near { is_default: true, .. }) => false,
        (
            Demand::Near { value, tolerance: old, .. },
            Demand::Near { value: other, tolerance: new, .. },
        ) => {
            // A relative tolerance grows with the value.
            let share = |part: &Term, of: &Term| Some((part.as_number()? / of.as_number()?).abs());
            let shares = share(old, value).zip(share(new, other));
            let is_same_share = shares.is_some_and(|(old, new)| (new / old - 1.0).abs() < ROUNDING);
            compare(old, new) == Some(Ordering::Less) && !is_same_share
        }
        // A part of some other text is another expectation.
        (Demand::Equals(old), Demand::Includes(part))
            if old.as_text().is_some() && is_data(part) =>
        {
            false
        }
        (_, Demand::Not(flipped)) if **flipped == *old => false,
        (Demand::Raises { .. }, _) | (_, Demand::Raises { .. }) => false,
        (Demand::Equals(value), _) if *value.form() == Form::Null => false,
        (Demand::Equals(_) | Demand::Near { .. } | Demand::Includes(_), Demand::Truthy) => true,
        (Demand::Truthy | Demand::Not(_), _) => false,
        _ => precision(new) < precision(old),
    }
}

/// Whether every value that meets `strict` is known to meet `lax`.
fn implies(strict: &Demand, lax: &Demand) -> bool {
    use Demand::{
        Above, AnyOf, Below, Equals, HasType, Includes, Near, Not, Other, Raises, Truthy,
    };
    match (strict, lax) {
        _ if strict == lax => true,
        (Not(excluded), Equals(value)) if **excluded == Truthy => is_empty(value),
        (AnyOf(options), _) => options.iter().all(|option| implies(&option.demand, lax)),
        (_, AnyOf(options)) => options.iter().any(|option| implies(strict, &option.demand)),
        (Equals(value), Equals(pattern)) => fits(value, pattern),
        (Equals(exact), Near { value, .. }) => exact == value,
        (Near { value, tolerance, .. }, Equals(exact)) => {
            exact == value && is_rounding(tolerance, value)
        }
        // Libraries differ in what they take for rounding.
        (Near { value, is_default: true, .. }, Near { value: other, is_default: true, .. }) => {
            value == other
        }
        (Near { value, tolerance, .. }, Near { value: other, tolerance: allowed, .. }) => {
            let gap = if value == other { Some(0.0) } else { distance(value, other) };
            let numbers = gap.zip(tolerance.as_number()).zip(allowed.as_number());
            numbers.is_some_and(|((gap, tolerance), allowed)| gap + tolerance <= allowed)
        }
        (Equals(value), Above { .. }) => {
            implies(&Above { limit: value.clone(), or_equal: true }, lax)
        }
        (Equals(value), Below { .. }) => {
            implies(&Below { limit: value.clone(), or_equal: true }, lax)
        }
        (Above { limit: high, or_equal }, Above { limit: low, or_equal: allowed })
        | (Below { limit: low, or_equal }, Below { limit: high, or_equal: allowed }) => {
            match compare(low, high) {
                Some(Ordering::Equal) => or_equal <= allowed,
                // For whole numbers, `> 0` is `>= 1`.
                Some(Ordering::Greater) => !or_equal && *allowed && are_neighbours(low, high),
                order => order == Some(Ordering::Less),
            }
        }
        (Equals(whole) | Includes(whole), Includes(part)) => includes(whole, part),
        (Raises { class, message }, Raises { class: classes, message: part }) => {
            is_within(class, classes) && (is_wildcard(part) || includes(message, part))
        }
        (Other(all), Other(some)) => {
            all.form() == some.form() && all.parts().starts_with(some.parts())
        }
        (HasType(class), HasType(classes)) => is_within(class, classes),
        (Not(strict), Not(lax)) if implies(lax, strict) => true,
        (Equals(value), Not(excluded)) if **excluded == Truthy => {
            *value.form() == Form::Null || is_empty(value)
        }
        (
            Equals(_) | Near { .. } | Includes(_) | HasType(_) | Above { .. } | Truthy,
            Not(excluded),
        ) => **excluded == Demand::null() && *strict != Demand::null(),
        _ => false,
    }
}

fn is_data(term: &Term) -> bool {
    term.is_literal() || matches!(term.form(), Form::List | Form::Record)
}

fn is_wildcard(term: &Term) -> bool {
    *term.form() == Form::Wildcard
}

fn has_wildcard(term: &Term) -> bool {
    term.walk().any(is_wildcard)
}

/// Whether the pattern is the value with wildcards for some of its parts.
pub fn fits(value: &Term, pattern: &Term) -> bool {
    let (parts, patterns) = (value.parts(), pattern.parts());
    let is_open = patterns.iter().any(is_wildcard) && *pattern.form() == Form::Record;
    value == pattern
        || is_wildcard(pattern)
        || matches!((pattern.form(), patterns), (Form::Matcher(_), [part]) if includes(value, part))
        || (is_open && includes(value, pattern))
        || (value.form() == pattern.form()
            && parts.len() == patterns.len()
            && parts.iter().zip(patterns).all(|(part, pattern)| fits(part, pattern)))
}

pub fn includes(whole: &Term, part: &Term) -> bool {
    /// Beyond this, looking for each part among the others would take too long.
    const MAX_PARTS: usize = 200;
    let has = |part: &Term| whole.parts().iter().any(|own| fits(own, part));
    match (whole.form(), part.form()) {
        (Form::Text(whole), Form::Text(part)) => {
            // Whether the part is a text or a pattern is not known.
            let pattern = || RegexBuilder::new(part).size_limit(MAX_PATTERN_BYTES).build();
            whole.contains(&**part)
                || pattern().is_ok_and(|pattern| {
                    pattern.is_match(whole.trim_matches(['^', '$'])) || pattern.is_match(whole)
                })
        }
        (Form::List, Form::List) | (Form::Record, Form::Record) => {
            part.parts().len() <= MAX_PARTS
                && part.parts().iter().all(|part| is_wildcard(part) || has(part))
        }
        (Form::List, _) => has(part),
        _ => whole == part,
    }
}

/// Either may be a list of classes.
fn is_within(class: &Term, classes: &Term) -> bool {
    let breadth =
        |class: &Term| BROAD_ERRORS.iter().rev().position(|&broad| class.head() == Some(broad));
    match (class.form(), classes.form()) {
        (_, Form::Wildcard) => true,
        (Form::List, _) => class.parts().iter().all(|class| is_within(class, classes)),
        (_, Form::List) => classes.parts().iter().any(|option| is_within(class, option)),
        // To ask for any error and for the root of all errors is the same.
        (Form::Wildcard, _) => BROAD_ERRORS[..4].iter().any(|&root| classes.head() == Some(root)),
        _ => class.head() == classes.head() || breadth(class) < breadth(classes),
    }
}

fn compare(a: &Term, b: &Term) -> Option<Ordering> {
    if a == b { Some(Ordering::Equal) } else { a.as_number()?.partial_cmp(&b.as_number()?) }
}

fn distance(a: &Term, b: &Term) -> Option<f64> {
    Some((a.as_number()? - b.as_number()?).abs())
}

fn are_neighbours(a: &Term, b: &Term) -> bool {
    distance(a, b) == Some(1.0) && a.as_number().is_some_and(|number| number.fract() == 0.0)
}

pub fn is_empty(value: &Term) -> bool {
    value.as_text() == Some("")
        || (matches!(value.form(), Form::List | Form::Record) && value.parts().is_empty())
}

/// Whether a demand on a value's length says just what the other, on the value itself, does.
pub fn is_about_emptiness(on_length: &Demand, on_value: &Demand) -> bool {
    let none = Demand::Equals(Term::number(0.0));
    match on_value {
        Demand::Truthy => {
            implies(on_length, &Demand::Above { limit: Term::number(0.0), or_equal: false })
                || *on_length == none.negated()
        }
        _ => *on_length == none && implies(on_value, &Demand::Truthy.negated()),
    }
}

fn is_rounding(tolerance: &Term, value: &Term) -> bool {
    let scale = value.as_number().map_or(1.0, f64::abs).max(1.0);
    tolerance.as_number().is_some_and(|tolerance| tolerance <= ROUNDING * scale)
}

/// The value that this one is a summary of: `x` for `len(x)` or `x.lower()`.
pub fn summarised(subject: &Term) -> Option<&Term> {
    if !is_listed(subject.head()?, SUMMARIES) {
        return None;
    }
    match (subject.form(), subject.parts()) {
        (Form::Member(_), [object]) => Some(object),
        (Form::Call, [callee, arguments @ ..]) => {
            let is_computed = |term: &&Term| !term.is_literal();
            arguments.iter().find(is_computed).or(callee.parts().first())
        }
        _ => None,
    }
}

/// The values that this one is taken from, nearest first: `a.b` and `a` for `a.b.c()`.
pub fn owners(subject: &Term) -> impl Iterator<Item = &Term> {
    fn owner<'t>(term: &&'t Term) -> Option<&'t Term> {
        match term.form() {
            Form::Member(_) | Form::Index | Form::Other("unknown") => term.parts().first(),
            Form::Call => summarised(term).or_else(|| term.parts().first()?.parts().first()),
            _ => None,
        }
    }
    std::iter::successors(Some(subject), owner).skip(1)
}
