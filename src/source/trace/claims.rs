//! Says what a condition claims, so that every spelling of a check comes out the same.

use super::values::{self, truth};
use crate::model::facts::{Claim, Demand};
use crate::model::term::{Form, Term};
use crate::source::code::{DEFAULT_PLACES, FOR_SOME};

/// Words that add nothing to an assertion's name: `toHaveLength` and `hasLength` are `length`.
const FILLERS: [&str; 21] = [
    "assert", "to", "be", "is", "has", "have", "been", "should", "does", "a", "an", "of", "with",
    "than", "or", "deep", "strict", "exactly", "debug", "async", "as",
];
/// Namespaces whose functions take the subject as their first argument.
const LIBRARIES: [&str; 14] = [
    "strings", "bytes", "slices", "maps", "errors", "reflect", "cmp", "math", "Math", "Objects",
    "Arrays", "Array", "Object", "f64",
];

/// All that must be so for the condition to be `holds`.
pub fn claims(condition: &Term, holds: bool) -> Vec<Claim> {
    match (condition.form(), condition.parts()) {
        (Form::Operator("!"), [operand]) => claims(operand, !holds),
        (Form::Operator(sign @ ("&&" | "||")), [left, right]) => {
            let both = [claims(left, holds), claims(right, holds)].concat();
            if (*sign == "&&") == holds { both } else { any_of(both) }
        }
        (form, [inner]) if *form == FOR_SOME => {
            let another = claim(&Term::leaf(Form::Name("Another".into())), Demand::Truthy, true);
            if holds {
                any_of([claims(inner, true), another].concat())
            } else {
                claims(inner, false)
            }
        }
        (Form::Operator("=="), [left, right]) => equality(left, right, holds),
        (Form::Operator(sign @ ("<" | "<=")), [left, right]) => {
            vec![if holds {
                order(left, right, *sign == "<=")
            } else {
                order(right, left, *sign == "<")
            }]
        }
        (Form::Matcher(name), [subject, arguments @ ..]) => {
            let (word, is_negated) = meaning(name);
            let holds = holds != is_negated;
            named(&word, subject, arguments, holds).unwrap_or_else(|| {
                let unknown = Term::new(Form::Matcher(word.into()), arguments.to_vec());
                claim(subject, Demand::Other(unknown), holds)
            })
        }
        _ => predicate(condition, holds).unwrap_or_else(|| claim(condition, Demand::Truthy, holds)),
    }
}

/// Whether no value could make it fail.
pub fn is_vacuous(Claim { subject, demand }: &Claim) -> bool {
    let is_length = subject.head() == Some("length");
    match demand {
        Demand::Equals(value) if *value.form() == Form::Wildcard => true,
        Demand::Equals(value) => subject.is_literal() && subject == value,
        Demand::AnyOf(claims) => claims.iter().any(is_vacuous),
        Demand::Truthy => truth(subject) == Some(true),
        Demand::Above { limit, or_equal } if is_length => {
            limit.as_number().is_some_and(|limit| limit < 0.0 || (limit == 0.0 && *or_equal))
        }
        Demand::Includes(part) => part.as_text().is_some_and(|text| matches!(text, "" | ".*")),
        Demand::Not(demand) => match &**demand {
            Demand::Truthy => truth(subject) == Some(false),
            Demand::Equals(value) => subject.is_literal() && value.is_literal() && subject != value,
            _ => false,
        },
        _ => false,
    }
}

fn claim(subject: &Term, demand: Demand, holds: bool) -> Vec<Claim> {
    let demand = if holds { demand } else { demand.negated() };
    vec![Claim { subject: measured(subject), demand }]
}

fn any_of(options: Vec<Claim>) -> Vec<Claim> {
    let subjects = options.iter().map(|option| &option.subject).rev();
    let subject = subjects.max_by_key(|subject| activity(subject)).cloned();
    Vec::from_iter(subject.map(|subject| Claim { subject, demand: Demand::AnyOf(options) }))
}

/// Of two sides, the more active is the subject and the other is what is expected of it.
fn activity(term: &Term) -> u8 {
    let of_one = |term: &Term| match term.form() {
        Form::Call if term.head().is_some_and(|name| name.starts_with(char::is_lowercase)) => 3,
        Form::Other(_) => 3,
        Form::Name(name) | Form::Member(name) if name.starts_with(char::is_lowercase) => 2,
        Form::Name(_) => 1,
        _ => 0,
    };
    term.walk().map(of_one).max().unwrap_or(0)
}

fn equality(left: &Term, right: &Term, holds: bool) -> Vec<Claim> {
    let is_approximate = |term: &Term| *term.form() == Form::Call && term.head() == Some("approx");
    let is_reversed =
        is_approximate(left) || (activity(right) > activity(left) && !is_approximate(right));
    let (subject, value) = if is_reversed { (right, left) } else { (left, right) };
    match (value.form(), value.parts(), operation(subject)) {
        (Form::Bool(value), ..) => claims(subject, holds == *value),
        (Form::List, items, _)
            if holds
                && *subject.form() == Form::List
                && subject.parts().len() == items.len()
                && activity(subject) > 0 =>
        {
            subject
                .parts()
                .iter()
                .zip(items)
                .flat_map(|(part, item)| equality(part, item, true))
                .collect()
        }
        (_, [_, expected, ..], _) if is_approximate(value) => {
            let setting = |name| value.field(name).cloned();
            let relative =
                setting("rel").or(value.parts().get(2).filter(|t| t.is_literal()).cloned());
            claim(subject, near(expected, setting("abs"), relative, 1e-6), holds)
        }
        (Form::Text(text), _, Some(("Diff", operands)))
            if text.is_empty() && operands.len() > 1 =>
        {
            let ignores_some =
                operands[2..].iter().any(|option| option.head() == Some("IgnoreFields"));
            let claims = equality(&operands[1], &operands[0], holds);
            if ignores_some { of_summaries("ignoring", claims) } else { claims }
        }
        (.., Some(("type" | "typeof" | "getClass", operands))) if operands.len() == 1 => {
            claim(&operands[0], Demand::HasType(value.clone()), holds)
        }
        _ => claim(subject, Demand::Equals(measured(value)), holds),
    }
}

/// The same claims, but of what the function makes of their subjects.
fn of_summaries(function: &str, claims: Vec<Claim>) -> Vec<Claim> {
    claims
        .into_iter()
        .map(|claim| Claim { subject: applied(function, &claim.subject), ..claim })
        .collect()
}

fn applied(function: &str, to: &Term) -> Term {
    values::compound(Form::Call, vec![Term::leaf(Form::Name(function.into())), to.clone()])
}

/// `low` is less than `high`.
fn order(low: &Term, high: &Term, or_equal: bool) -> Claim {
    if let Some(("abs" | "Abs" | "fabs", operands)) = operation(low)
        && let [difference] = &operands[..]
        && let (Form::Operator("-"), [a, b]) = (difference.form(), difference.parts())
    {
        let (subject, value) = if activity(b) > activity(a) { (b, a) } else { (a, b) };
        let demand =
            Demand::Near { value: value.clone(), tolerance: high.clone(), is_default: false };
        return Claim { subject: subject.clone(), demand };
    }
    if activity(high) > activity(low) {
        Claim { subject: measured(high), demand: Demand::Above { limit: low.clone(), or_equal } }
    } else {
        Claim { subject: measured(low), demand: Demand::Below { limit: high.clone(), or_equal } }
    }
}

/// `usual` is the relative tolerance when neither is given.
fn near(value: &Term, absolute: Option<Term>, relative: Option<Term>, usual: f64) -> Demand {
    let is_default = absolute.is_none() && relative.is_none();
    let scale = Term::number(value.as_number().map_or(1.0, f64::abs));
    let relative = relative.or(absolute.is_none().then(|| Term::number(usual)));
    let scaled = relative.map(|share| values::compound(Form::Operator("*"), vec![share, scale]));
    let width = |term: &Term| term.as_number().unwrap_or(f64::INFINITY);
    let widest = absolute.into_iter().chain(scaled).max_by(|a, b| width(a).total_cmp(&width(b)));
    Demand::Near {
        value: value.clone(),
        tolerance: widest.unwrap_or(Term::number(0.0)),
        is_default,
    }
}

/// A call as its name and operands, whether it is written `f(a, b)` or `a.f(b)`.
fn operation(term: &Term) -> Option<(&str, Vec<Term>)> {
    let (Form::Call, [callee, arguments @ ..]) = (term.form(), term.parts()) else { return None };
    let is_library =
        |object: &&Term| matches!(object.form(), Form::Name(name) if LIBRARIES.contains(&&**name));
    let receiver = callee.parts().first().filter(|object| !is_library(object));
    Some((callee.head()?, receiver.into_iter().chain(arguments).cloned().collect()))
}

fn length(of: &Term) -> Term {
    Term::new(Form::Member("length".into()), vec![of.clone()])
}

/// The term, with every way to ask for a length written alike.
fn measured(term: &Term) -> Term {
    match operation(term) {
        Some(("len" | "size" | "length", operands)) if operands.len() == 1 => length(&operands[0]),
        _ => term.clone(),
    }
}

/// A call that is itself a comparison, such as `a.equals(b)` or `strings.Contains(a, b)`.
fn predicate(condition: &Term, holds: bool) -> Option<Vec<Claim>> {
    let (name, operands) = operation(condition)?;
    let (subject, arguments) = operands.split_first()?;
    let variant = |name: &str| {
        let parts = vec![Term::leaf(Form::Name(name.into())), Term::leaf(Form::Wildcard)];
        Some(claim(subject, Demand::Equals(Term::new(Form::Call, parts)), holds))
    };
    match (name, arguments) {
        ("is_ok", []) => variant("Ok"),
        ("is_err", []) => variant("Err"),
        ("is_some", []) => variant("Some"),
        ("isArray", []) => {
            Some(claim(subject, Demand::HasType(Term::leaf(Form::Name("Array".into()))), holds))
        }
        ("bool" | "Boolean", []) => Some(claims(subject, holds)),
        ("isclose", [value, ..]) => {
            let setting = |name| condition.field(name).cloned();
            Some(claim(subject, near(value, setting("abs_tol"), setting("rel_tol"), 1e-9), holds))
        }
        _ => match &*meaning(name).0 {
            word @ ("" | "equal" | "equals" | "contains" | "includes" | "startswith" | "starts"
            | "ends" | "endswith" | "prefix" | "suffix" | "matches" | "isinstance"
            | "empty" | "none" | "equalfold" | "equalsignorecase") => {
                named(word, subject, arguments, holds != meaning(name).1)
            }
            _ => None,
        },
    }
}

/// An assertion's name as one lower-case word without its fillers, and whether it says "not".
fn meaning(name: &str) -> (String, bool) {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()))
        .collect();
    let words = spaced.split('_').filter(|word| !FILLERS.contains(word));
    let (negations, words): (Vec<_>, Vec<_>) =
        words.partition(|word| matches!(*word, "not" | "no"));
    let is_negated = negations.len() % 2 == 1;
    match &*words.concat() {
        "disabled" => ("enabled".to_owned(), !is_negated),
        "hidden" => ("visible".to_owned(), !is_negated),
        word => (word.to_owned(), is_negated),
    }
}

/// The assertions of all the libraries. Arguments beyond those that one needs are messages.
fn named(word: &str, subject: &Term, arguments: &[Term], holds: bool) -> Option<Vec<Claim>> {
    let operator = |sign, left: &Term, right: &Term| {
        Some(claims(&Term::new(Form::Operator(sign), vec![left.clone(), right.clone()]), holds))
    };
    let any = Term::leaf(Form::Wildcard);
    let calls = |count: Term, arguments: Term| {
        Demand::Equals(Term::new(Form::List, vec![count, arguments]))
    };
    let listed = || Term::new(Form::List, arguments.to_vec());
    let listed_or_any = || if arguments.is_empty() { any.clone() } else { listed() };
    let demand = match (word, arguments) {
        ("true" | "truthy" | "ok", _) => return Some(claims(subject, holds)),
        ("false" | "falsy", _) => return Some(claims(subject, !holds)),
        (
            ""
            | "eq"
            | "eql"
            | "equal"
            | "equals"
            | "same"
            | "sameinstance"
            | "equalvalues"
            | "arrayequals"
            | "iterableequals"
            | "listequal"
            | "dictequal"
            | "setequal"
            | "tupleequal"
            | "sequenceequal"
            | "multilineequal"
            | "matchinlinesnapshot"
            | "text"
            | "value"
            | "url"
            | "title",
            [value, ..],
        ) => return Some(equality(subject, value, holds)),
        ("countequal" | "elementsmatch" | "members" | "containsinanyorder", [items, ..]) => {
            return Some(equality(&applied("sorted", subject), &applied("sorted", items), holds));
        }
        ("equalfold" | "equalignoringcase" | "equalsignorecase", [value, ..]) => {
            return Some(of_summaries("lower", equality(subject, value, holds)));
        }
        ("keys", _) => return Some(equality(&applied("keys", subject), &listed(), holds)),
        ("ne", [value, ..]) => return Some(equality(subject, value, !holds)),
        ("greater" | "above" | "gt", [limit, ..]) => return operator("<", limit, subject),
        ("greaterequal" | "least" | "atleast" | "gte", [limit, ..]) => {
            return operator("<=", limit, subject);
        }
        ("less" | "below" | "lt", [limit, ..]) => return operator("<", subject, limit),
        ("lessequal" | "most" | "atmost" | "lte", [limit, ..]) => {
            return operator("<=", subject, limit);
        }
        ("positive", _) => return operator("<", &Term::number(0.0), subject),
        ("negative", _) => return operator("<", subject, &Term::number(0.0)),
        ("zero", _) => return operator("==", subject, &Term::number(0.0)),
        ("between" | "within", [low, high, ..]) if holds => {
            return Some(vec![order(low, subject, true), order(subject, high, true)]);
        }
        ("length" | "len" | "size" | "count", [count, ..]) => {
            return operator("==", &length(subject), count);
        }
        ("empty", _) => return operator("==", &length(subject), &Term::number(0.0)),
        ("in" | "one", [options, ..])
            if *options.form() == Form::List && holds && !subject.is_literal() =>
        {
            return Some(any_of(
                options.parts().iter().flat_map(|option| equality(subject, option, true)).collect(),
            ));
        }
        ("in", [whole, ..]) => return Some(claim(whole, Demand::Includes(subject.clone()), holds)),
        ("contain" | "contains" | "include" | "includes", [part, ..])
            if *subject.form() == Form::List && !part.is_literal() =>
        {
            return named("in", part, std::slice::from_ref(subject), holds);
        }
        ("null" | "nil" | "none" | "undefined" | "nullvalue", _) => Demand::null(),
        (
            "defined" | "exist" | "exists" | "error" | "anything" | "visible" | "attached"
            | "present" | "inthedocument",
            _,
        ) => Demand::null().negated(),
        (
            "matchsnapshot"
            | "snapshot"
            | "matchinlinesnapshot"
            | "matchfilesnapshot"
            | "screenshot",
            _,
        ) => {
            let value = Term::leaf(Form::Other("snapshot"));
            let allowance = |name| arguments.last()?.field(name).cloned();
            match ["maxDiffPixels", "maxDiffPixelRatio", "threshold"]
                .into_iter()
                .find_map(allowance)
            {
                Some(tolerance) => Demand::Near { value, tolerance, is_default: false },
                None => Demand::Equals(value),
            }
        }
        ("close" | "indelta" | "approximately", [value, tolerance, ..]) => {
            near(value, Some(tolerance.clone()), None, 0.0)
        }
        ("inepsilon", [value, share, ..]) => near(value, None, Some(share.clone()), 0.0),
        ("decimalplaces", [value, places]) => {
            let tolerance =
                places.as_number().map(|places| Term::number(10f64.powf(-places) / 2.0));
            Demand::Near {
                value: value.clone(),
                tolerance: tolerance.unwrap_or_else(|| places.clone()),
                is_default: places.as_number() == Some(DEFAULT_PLACES),
            }
        }
        (
            "contain" | "contains" | "include" | "includes" | "containequal" | "containsstring"
            | "containtext" | "textcontent" | "item" | "match" | "matches" | "regex" | "regexp"
            | "matchobject" | "like" | "subset" | "starts" | "startswith" | "prefix" | "ends"
            | "endswith" | "suffix" | "errorcontains" | "containskey" | "key",
            [part, ..],
        ) => Demand::Includes(part.clone()),
        ("property", [key]) => Demand::Includes(key.clone()),
        ("property", [key, value, ..]) => {
            return operator(
                "==",
                &Term::new(Form::Member(key.as_text()?.into()), vec![subject.clone()]),
                value,
            );
        }
        ("instance" | "isinstance" | "instanceof" | "type", [class, ..]) => {
            Demand::HasType(class.clone())
        }
        ("raises", [class, message]) => {
            Demand::Raises { class: class.clone(), message: message.clone() }
        }
        ("called" | "awaited" | "lastcalled", _) => calls(any.clone(), listed_or_any()),
        ("calledonce" | "awaitedonce", [_, ..]) if holds => {
            let once = claim(subject, calls(Term::number(1.0), any.clone()), true);
            return Some([once, claim(subject, calls(any, listed()), true)].concat());
        }
        ("calledonce" | "awaitedonce", _) => calls(Term::number(1.0), listed_or_any()),
        ("calledtimes" | "callcount", [count]) if count.as_number() == Some(0.0) => {
            calls(any.clone(), any).negated()
        }
        ("calledtimes" | "callcount", [count]) => calls(count.clone(), any.clone()),
        _ => return None,
    };
    Some(claim(subject, demand, holds))
}
