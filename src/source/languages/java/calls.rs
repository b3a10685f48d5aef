//! Calls, among which are the test libraries' assertions and skips.

use std::iter;

use super::parts::{arguments, catches_failures};
use crate::model::names::is_listed;
use crate::model::term::{Form, Term};
use crate::source::code::{Code, Mode, Span};
use crate::source::syntax::{Syntax, code};

const JUNIT_ASSERTIONS: &str = "assertEquals assertNotEquals assertArrayEquals assertIterableEquals assertSame assertNotSame assertInstanceOf";

const UNARY_ASSERTIONS: &str = "assertTrue assertFalse assertNull assertNotNull";

/// AssertJ's calls that only word a failure or tune a comparison.
const REMARKS: &str = "as describedAs withFailMessage overridingErrorMessage usingRecursiveComparison usingComparator";

pub fn call(node: Syntax) -> Code {
    let (owner, name, span) = (node.field_text("object"), node.field_text("name"), node.span());
    let mut nodes = node.arguments();
    // JUnit 4 puts a message first, and JUnit 5 last.
    let is_junit4 = || {
        ["org.junit.Assert", "org.junit.Assume", "junit.framework"]
            .iter()
            .any(|old| node.file_start().contains(old))
    };
    let mut drop_message = |needed: usize| {
        let has_delta = needed == 2
            && nodes.len() == 3
            && nodes[0].kind() != "string_literal"
            && is_delta(nodes[2]);
        if nodes.len() > needed && !has_delta && is_junit4() {
            nodes.remove(0);
        }
        nodes.clone()
    };
    let first = |nodes: &[Syntax]| nodes.first().copied().map(code).unwrap_or_default();
    match (owner, name) {
        _ if is_listed(name, UNARY_ASSERTIONS) => {
            Code::matcher(name, [first(&drop_message(1))]).checked(span)
        }
        _ if is_listed(name, JUNIT_ASSERTIONS) => match drop_message(2)[..] {
            [expected, actual, delta, ..] if is_delta(delta) => {
                Code::matcher("close", [actual, expected, delta].map(code))
                    .negated_if(name.contains("Not"))
                    .checked(span)
            }
            [expected, actual, ..] => {
                Code::matcher(name, [actual, expected].map(code)).checked(span)
            }
            _ => Code::name(name).call(arguments(node), span),
        },
        (_, "assertThrows" | "assertThrowsExactly") => match drop_message(2)[..] {
            [class, action, ..] => code(action)
                .cannot_fail_if(catches_failures(class.text()))
                .raises(Some(code(class)), None)
                .checked(span),
            _ => Code::name(name).call(arguments(node), span),
        },
        (_, "assertDoesNotThrow") => {
            first(&nodes).raises(None, None).negated().checked_as(Mode::Incidental, span)
        }
        (_, "assertAll" | "assertTimeout" | "assertTimeoutPreemptively" | "assertSoftly") => {
            Code::other(arguments(node))
        }
        (_, "assertThat") => match nodes[..] {
            [.., subject, matcher] if matcher.kind() == "method_invocation" => {
                hamcrest(&code(subject), matcher).checked(span)
            }
            [_, condition] => code(condition).checked(span),
            _ => first(&nodes).unasserted(span),
        },
        ("" | "Assert" | "Assertions", "fail") => Code::Fail(span),
        (_, "assumeTrue" | "assumeFalse") => {
            Code::skip_if(first(&drop_message(1)).negated_if(name == "assumeTrue"), span)
        }
        (_, "assumeThat" | "assumeNotNull" | "assumeNoException") => {
            Code::Skip(span).sometimes(span)
        }
        ("" | "Assumptions", "abort") => Code::Skip(span),
        (_, "asList") if matches!(nodes[..], [array] if array.kind() == "array_creation_expression") => {
            first(&nodes)
        }
        ("List" | "Set" | "Stream" | "Arguments", "of")
        | ("Arrays" | "", "asList")
        | ("Collections" | "", "emptyList" | "singletonList")
        | ("" | "Arguments", "arguments") => Code::list(arguments(node)),
        (
            "" | "Mockito" | "ArgumentMatchers",
            "any" | "anyString" | "anyInt" | "anyLong" | "anyList",
        ) => Code::leaf(Form::Wildcard),
        ("" | "Mockito" | "ArgumentMatchers", "eq") if nodes.len() == 1 => first(&nodes),
        // JUnit 4's `ExpectedException`
        (_, "expect") if nodes.first().is_some_and(|class| class.kind() == "class_literal") => {
            Code::Nothing.raises(Some(first(&nodes)), None).checked(span)
        }
        (_, "expectMessage") => Code::Nothing.raises(None, Some(first(&nodes))).checked(span),
        // Spring's MockMvc
        (_, "andExpect" | "andExpectAll") => {
            let checks = nodes.iter().map(|expected| response(*expected).checked(expected.span()));
            Code::Block(iter::once(node.part("object")).chain(checks).collect())
        }
        ("", _) => Code::name(name).call(arguments(node), span),
        _ => node.part("object").member(name).call(arguments(node), span),
    }
}

fn is_delta(argument: Syntax) -> bool {
    let text = argument.text().to_ascii_lowercase();
    let is_named_so = argument.kind() == "identifier"
        && ["delta", "eps", "toler", "precis"].iter().any(|word| text.contains(word));
    is_named_so || text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}

/// `jsonPath("$.id").value(7)`, or `jsonPath("$.id", is(7))`.
fn response(expected: Syntax) -> Code {
    let name = expected.field_text("name");
    match (expected.field("object"), &expected.arguments()[..]) {
        (None, &[path, matcher]) => {
            hamcrest(&Code::name(name).call(vec![code(path)], expected.span()), matcher)
        }
        (Some(part), &[value]) if is_listed(name, "value string") => hamcrest(&code(part), value),
        (Some(part), []) if name == "exists" => Code::matcher(name, [code(part)]),
        (Some(part), []) if name.contains("xx") => {
            Code::matcher("includes", [code(part), Code::name(name)])
        }
        (Some(part), []) => Code::binary(code(part), "==", Code::text(name)),
        _ => code(expected),
    }
}

fn hamcrest(subject: &Code, matcher: Syntax) -> Code {
    if matcher.kind() != "method_invocation" {
        return Code::binary(subject.clone(), "==", code(matcher));
    }
    let inner = matcher.arguments();
    match (matcher.field_text("name"), &inner[..]) {
        ("is", [inner]) if inner.field("object").is_none() => hamcrest(subject, *inner),
        ("any" | "isA", [class]) => Code::matcher("type", [subject.clone(), code(*class)]),
        ("not", [inner]) => hamcrest(subject, *inner).negated(),
        (name @ ("allOf" | "anyOf"), _) => {
            let sign = if name == "allOf" { "&&" } else { "||" };
            let conditions = inner.iter().take(8).map(|inner| hamcrest(subject, *inner));
            conditions.reduce(|left, right| Code::binary(left, sign, right)).unwrap_or_default()
        }
        // Unlike everyone else's, it means these and no others.
        ("contains", _) => Code::binary(subject.clone(), "==", Code::list(arguments(matcher))),
        (name @ "containsInAnyOrder", _) => {
            Code::matcher(name, [subject.clone(), Code::list(arguments(matcher))])
        }
        (name, _) => Code::matcher(name, iter::once(subject.clone()).chain(arguments(matcher))),
    }
}

/// The calls in `a().b().c()`, the last first.
fn chain(node: Syntax) -> impl Iterator<Item = Syntax> {
    let is_call = |object: &Syntax| object.kind() == "method_invocation";
    iter::successors(Some(node).filter(is_call), move |call| call.field("object").filter(is_call))
}

/// Whether a statement prepares a check, but lacks the last call, which would make it.
pub fn is_unfinished(statement: Syntax) -> bool {
    let calls: Vec<_> = chain(statement).collect();
    let Some((start, rest)) = calls.split_last() else { return false };
    let has =
        |is_wanted: fn(&str) -> bool| rest.iter().any(|call| is_wanted(call.field_text("name")));
    let starts_steps = |call: &Syntax| {
        call.field_text("arguments") == "(StepVerifier::create)"
            || (call.field_text("object") == "StepVerifier"
                && is_listed(call.field_text("name"), "create withVirtualTime"))
    };
    let is_mockitos = || {
        let file = statement.file_text();
        file.contains("org.mockito") && !file.contains("void verify(")
    };
    match (start.field_text("object"), start.field_text("name")) {
        _ if calls.iter().any(starts_steps) => {
            !has(|name| name.starts_with("verify") && name != "verifyLater")
        }
        ("" | "Mockito", "verify") => rest.is_empty() && is_mockitos(),
        (_, "assertThatCode") => rest.is_empty(),
        (_, name) => {
            let names_a_class = name.starts_with("assertThat")
                && name.ends_with("Exception")
                && start.arguments().is_empty();
            (names_a_class || name == "assertThatExceptionOfType")
                && !has(|name| name == "isThrownBy")
        }
    }
}

/// A chain that starts with `assertThat(…)`, `assertThatThrownBy(…)` or `verify(…)`.
pub fn fluent(node: Syntax) -> Option<Code> {
    let mut calls: Vec<_> = chain(node).collect();
    let (start, span) = (calls.pop()?, node.span());
    calls.reverse();
    let name = start.field_text("name");
    // The spellings of BDD.
    let name = match (name, &calls[..]) {
        ("then", [should, call]) if should.field_text("name") == "should" => {
            let mock = arguments(start).into_iter().next()?;
            return Some(verified(mock, should.arguments().first().copied(), *call).checked(span));
        }
        ("then", [none]) if let Some(what) = none.field_text("name").strip_prefix("shouldHave") => {
            return Some(Code::name(&format!("verify{what}")).call(arguments(start), span));
        }
        ("then", _) if start.field("object").is_none() => "assertThat",
        _ => name,
    };
    if calls.is_empty() || !(name.starts_with("assertThat") || name == "verify") {
        return None;
    }
    let mut subject = arguments(start).into_iter().next().unwrap_or_default();
    if name == "verify" {
        return Some(verified(subject, start.arguments().get(1).copied(), calls[0]).checked(span));
    } else if name != "assertThat" {
        return Some(thrown(name, subject, &calls, span));
    }
    let mut checks = Vec::new();
    for call in calls {
        let (name, mut expected) = (call.field_text("name"), arguments(call));
        let offset = call.arguments().get(1).and_then(|offset| arguments(*offset).pop());
        let condition = match (name, offset) {
            _ if is_listed(name, REMARKS) => continue,
            (
                "extracting" | "first" | "last" | "element" | "filteredOn" | "asString" | "get",
                _,
            ) => {
                subject = subject.member(name).call(expected, span);
                continue;
            }
            ("isCloseTo" | "isEqualTo", Some(offset)) => {
                Code::matcher("close", [subject.clone(), expected.remove(0), offset])
            }
            ("containsExactly", _) => Code::binary(subject.clone(), "==", Code::list(expected)),
            _ if name.ends_with("InAnyOrder") || (name == "contains" && expected.len() > 1) => {
                Code::matcher(name, [subject.clone(), Code::list(expected)])
            }
            _ => Code::matcher(name, iter::once(subject.clone()).chain(expected)),
        };
        checks.push(condition.checked(span));
    }
    if checks.is_empty() {
        return Some(subject.unasserted(span));
    }
    Some(Code::Block(checks).cannot_fail_if(is_never_reported(start)))
}

/// Mockito's `verify(mock, how_often).call(…)`.
fn verified(mock: Code, how_often: Option<Syntax>, call: Syntax) -> Code {
    let method = mock.member(call.field_text("name"));
    let called = Code::matcher("called", iter::once(method.clone()).chain(arguments(call)));
    let count = match how_often.map(|mode| (mode.field_text("name"), mode)) {
        Some(("never", _)) => return called.negated(),
        Some((_, mode)) if mode.text().ends_with("times(0)") => return called.negated(),
        Some((_, mode)) if mode.text().ends_with("atLeast(0)") => {
            return Code::leaf(Form::Bool(true));
        }
        Some(("atLeastOnce", _)) => Code::leaf(Form::Wildcard),
        Some(("times", mode)) => Code::Block(arguments(mode)),
        Some((_, mode)) => code(mode),
        None => Code::Literal(Term::number(1.0)),
    };
    Code::binary(Code::matcher("calledTimes", [method, count]), "&&", called)
}

/// Soft assertions fail only once they are asked to.
fn is_never_reported(start: Syntax) -> bool {
    let method = || start.ancestors().find(|outer| outer.kind() == "method_declaration");
    start.field_text("object").starts_with(char::is_lowercase)
        && method().is_some_and(|method| {
            method.text().contains("SoftAssertions()") && !method.text().contains("assertAll")
        })
}

/// `assertThatThrownBy(action).isInstanceOf(class)`, or `assertThatExceptionOfType(class).isThrownBy(action)`.
fn thrown(start: &str, given: Code, calls: &[Syntax], span: Span) -> Code {
    let argument_of = |is_wanted: fn(&str) -> bool| {
        calls
            .iter()
            .find(|call| is_wanted(call.field_text("name")))
            .and_then(|call| arguments(*call).into_iter().next())
    };
    let message = argument_of(|name| name.contains("Message"));
    let named_class = start
        .strip_prefix("assertThat")
        .filter(|class| class.ends_with("Exception"))
        .map(Code::name);
    if start == "assertThatNoException"
        || calls.iter().any(|call| call.field_text("name") == "doesNotThrowAnyException")
    {
        let action = argument_of(|name| name == "isThrownBy").unwrap_or(given);
        return action.raises(None, None).negated().checked_as(Mode::Incidental, span);
    }
    match argument_of(|name| name == "isThrownBy") {
        Some(action) => action.raises(named_class.or(Some(given)), message),
        None => given.raises(argument_of(|name| name.ends_with("InstanceOf")), message),
    }
    .checked(span)
}
