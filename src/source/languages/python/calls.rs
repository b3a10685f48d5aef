//! Calls, among which are the test libraries' assertions and skips.

use super::declarations::row;
use super::parts::{aliased, argument, arguments, catches_failures, is_named};
use crate::model::term::Term;
use crate::source::code::{Code, DEFAULT_PLACES, Function, Mode, Span, Titled};
use crate::source::syntax::{Syntax, code};

/// One item of a `with` statement, around its body.
pub fn within(item: Syntax, body: Code, span: Span) -> Code {
    let (manager, variable) = aliased(item);
    let name = manager.field_text("function").rsplit('.').next().unwrap_or_default();
    let is_caught = catches_failures(manager.field_text("arguments"));
    match name {
        "suppress" => body.cannot_fail_if(is_caught),
        "subTest" => Code::Test(Box::new(Titled { span, body, ..Titled::default() })),
        _ if manager.field_text("function").contains("patch") => {
            Code::Block(vec![code(manager), body])
        }
        _ if expects_error(name) => {
            let check = raises(name, &arguments(manager), body.cannot_fail_if(is_caught));
            Code::assign(variable, check.checked(span))
        }
        _ => Code::Block(vec![Code::assign(variable, code(manager)), body]),
    }
}

fn expects_error(name: &str) -> bool {
    matches!(name, "raises" | "warns" | "deprecated_call")
        || name.starts_with("assertRaises")
        || name.starts_with("assertWarns")
}

fn raises(name: &str, arguments: &[Code], body: Code) -> Code {
    let has_pattern = name.contains("Regex") || name.ends_with("Message");
    let message = if has_pattern {
        argument(arguments, 1, "expected_regex")
    } else {
        Code::named(arguments, "match").cloned()
    };
    body.raises(argument(arguments, 0, "expected_exception"), message)
}

pub fn call(node: Syntax) -> Code {
    let (callee, arguments, span) = (node.part("function"), arguments(node), node.span());
    let owner = callee.object().and_then(Code::last_name).unwrap_or_default();
    match (owner, callee.last_name().unwrap_or_default()) {
        ("pytest", "skip" | "xfail" | "exit") | (_, "skipTest") => Code::Skip(span),
        ("pytest", "importorskip") => Code::Skip(span).sometimes(span),
        ("pytest" | "self", "fail") => Code::Fail(span),
        ("", name @ ("all" | "any")) if let Some(quantified) = quantified(name, node) => quantified,
        ("pytest", "param") => row(node, arguments),
        ("re", "escape") if arguments.len() == 1 => Code::Block(arguments),
        ("re", "search" | "match") => Code::matcher("matches", arguments.into_iter().take(2).rev()),
        ("pytest" | "self", name) if expects_error(name) => {
            let mut call = arguments.iter().skip(1 + usize::from(name.contains("Regex"))).cloned();
            match call.next().filter(|function| !is_named(function)) {
                Some(function @ Code::Function(_)) => {
                    raises(name, &arguments, function).checked(span)
                }
                Some(function) => {
                    raises(name, &arguments, function.call(call.collect(), span)).checked(span)
                }
                None => raises(name, &arguments, Code::Nothing).checked_as(Mode::Deferred, span),
            }
        }
        (caught, "match") if caught.starts_with("exc") || caught.ends_with("info") => {
            Code::matcher("matches", callee.object().cloned().into_iter().chain(arguments))
                .checked(span)
        }
        (_, "assert_array_equal") | ("testing" | "npt", "assert_equal") => {
            Code::matcher("equal", arguments).checked(span)
        }
        (
            _,
            name @ ("assertAlmostEqual"
            | "assertNotAlmostEqual"
            | "assert_almost_equal"
            | "assert_array_almost_equal"),
        ) => {
            let places = argument(&arguments, 2, "places")
                .or(argument(&arguments, 2, "decimal"))
                .unwrap_or(Code::Literal(Term::number(DEFAULT_PLACES)));
            let (word, tolerance) = Code::named(&arguments, "delta")
                .map_or(("decimalPlaces", places), |delta| ("close", delta.clone()));
            let operands = arguments.into_iter().take(2).chain([tolerance]);
            Code::matcher(word, operands).negated_if(name.contains("Not")).checked(span)
        }
        (_, name) if is_mock_assertion(name) => {
            Code::matcher(name, callee.object().cloned().into_iter().chain(arguments)).checked(span)
        }
        ("self", "assertTrue")
            if let Some(check) = node.arguments().first().and_then(|it| always_true(*it, span)) =>
        {
            check
        }
        ("self", name) if is_unittest_assertion(name) => {
            Code::matcher(name, arguments).checked(span)
        }
        (_, "assert_allclose") => {
            let settings = [("rtol", "rel"), ("atol", "abs")].into_iter();
            let settings = settings.filter_map(|(name, usual)| {
                Some(Code::field(usual, Code::named(&arguments, name)?.clone()))
            });
            let approximately = Code::name("approx")
                .call(arguments.get(1).cloned().into_iter().chain(settings).collect(), span);
            Code::binary(arguments.into_iter().next().unwrap_or_default(), "==", approximately)
                .checked(span)
        }
        _ => callee.call(arguments, span),
    }
}

/// `all(condition for item in items)`, as other languages write it.
fn quantified(name: &str, call: Syntax) -> Option<Code> {
    let given = call.field("arguments")?;
    let generator = if given.field("body").is_some() { given } else { given.first()? };
    let [body, clause] = generator.children().collect::<Vec<_>>()[..] else { return None };
    let (items, parameters) = (code(clause.field("right")?), vec![clause.part("left").into()]);
    let condition =
        Function { parameters, body: code(body), span: body.span(), ..Function::default() };
    (clause.kind() == "for_in_clause")
        .then(|| items.member(name).call(vec![condition.into()], call.span()))
}

/// `assert send.called_once_with(3)`. A mock makes up any attribute, and that is always true.
pub fn always_true(condition: Syntax, span: Span) -> Option<Code> {
    let attribute = condition.field("function").unwrap_or(condition);
    let (name, file) = (attribute.field("attribute")?.text(), condition.file_text());
    let is_called = condition.kind() == "call";
    let is_made_up = match name.trim_start_matches("was_").trim_start_matches("has_been_") {
        // The one such attribute that is real.
        "called" if name == "called" => false,
        rest => {
            is_mock_assertion(&format!("assert_{rest}")) || (is_mock_assertion(rest) && !is_called)
        }
    };
    let is_on_a_mock = || {
        (file.contains("mock") || file.contains("Mock"))
            && ![format!("def {name}("), format!("{name} = ")].iter().any(|own| file.contains(own))
    };
    (is_made_up && is_on_a_mock()).then(|| {
        let operands = [attribute.part("object")].into_iter().chain(arguments(condition));
        Code::matcher(name, operands).checked(span).cannot_fail_if(true)
    })
}

fn is_mock_assertion(name: &str) -> bool {
    let kinds = ["called", "awaited", "not_called", "not_awaited", "any_call", "has_calls"];
    name.strip_prefix("assert_").is_some_and(|rest| kinds.iter().any(|kind| rest.starts_with(kind)))
}

/// As opposed to a project's own `assertSomething`, which is followed as a helper.
fn is_unittest_assertion(name: &str) -> bool {
    const KINDS: &str = "Equal Equals True False Is IsNone In IsInstance Greater GreaterEqual Less \
        LessEqual Regex CountEqual ListEqual DictEqual SetEqual TupleEqual SequenceEqual MultiLineEqual";
    name.strip_prefix("assert")
        .is_some_and(|rest| KINDS.split_whitespace().any(|kind| kind == rest.replace("Not", "")))
}
