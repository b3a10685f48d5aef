//! Calls, among which are the test libraries' assertions and skips.

use std::iter;

use super::parts::{arguments, function, is_function, is_test_context, links};
use crate::model::names::is_listed;
use crate::model::term::{Form, Term};
use crate::source::code::{Code, Function, Mode, Span};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

pub const CHECK_WORDS: &[&str] = &["assert", "expect", "should", "fail", "t.error", "verify"];

/// Chai's words that assert something without being called.
const CHAI_PROPERTIES: &str = "true false null undefined ok exist empty NaN finite called calledOnce calledTwice rejected fulfilled";

/// AVA's and tap's, on the test's context.
const CONTEXT_ASSERTIONS: &str = "is not true false truthy falsy assert deepEqual notDeepEqual like regex notRegex \
    throws throwsAsync notThrows notThrowsAsync snapshot fail pass equal notEqual strictEqual same strictSame ok notOk match rejects";

/// Those that tape adds.
const TAPE_ASSERTIONS: &str = "equals isEqual strictEquals notEquals isNotEqual doesNotEqual isNot notStrictEqual notStrictEquals deepEquals \
    notDeepEquals notSame isNotDeepEqual doesNotMatch doesNotThrow ifError";

/// tape's other names for those.
const SYNONYMS: [(&str, &str); 4] = [
    ("equal", "isEquivalent looseEqual looseEquals deepLooseEqual"),
    (
        "notEqual",
        "isInequal notEquivalent isNotEquivalent isInequivalent notDeeply isNotDeeply notLooseEqual notLooseEquals notDeepLooseEqual",
    ),
    ("notOk", "notok"),
    ("ifError", "error ifErr iferror"),
];

/// Sinon's methods that ask about a spy's calls. One that is not called is always true.
const SPY_METHODS: &str = "calledWith calledOnceWith calledWithExactly calledOnceWithExactly calledWithMatch \
    alwaysCalledWith neverCalledWith notCalledWith calledOn calledBefore calledAfter";

/// Those of node's that are often imported by themselves.
const BARE_ASSERTIONS: &str = "strictEqual notStrictEqual deepStrictEqual notDeepStrictEqual deepEqual equal ok throws rejects fail";

/// Playwright's that wait, and so do nothing unless awaited.
const WAITING_MATCHERS: &str = "toBeVisible toBeHidden toBeEnabled toBeDisabled toBeChecked toBeEditable toBeEmpty \
    toBeFocused toBeAttached toBeInViewport toHaveText toContainText toHaveValue toHaveCount toHaveAttribute toHaveClass \
    toHaveCSS toHaveId toHaveTitle toHaveURL toHaveScreenshot toBeOK toPass";

/// `expect(x).not.toBe(1)`, `expect(x).to.be.true` or `x.should.equal(1)`.
pub fn expectation(node: Syntax) -> Option<Code> {
    let text = node.text();
    let links = (text.contains("expect") || text.contains("should")).then(|| links(node))?;
    if links.last()?.name == "catch" {
        return None;
    }
    let is_expect = |position: usize| {
        let is_mode = is_listed(links[position].name, "soft poll element")
            && position > 0
            && links[position - 1].name == "expect";
        is_mode
            || (is_listed(links[position].name, "expect expectTypeOf should")
                && position <= 1
                && links[0].call.is_none() == (position == 1))
    };
    let start = (0..links.len()).find(|&position| match links[position].call {
        Some(_) => is_expect(position),
        None => links[position].name == "should" && position > 0,
    })?;
    let written =
        links[start].call.map_or(links[start].object, |call| call.arguments().first().copied());
    if is_listed(links.last()?.name, "toBeTruthy ok")
        && let Some(check) = written.and_then(|subject| always_true(subject, node.span()))
    {
        return Some(check);
    }
    let mut subject = written.map(code).unwrap_or_default();
    let is_browser = written.is_some_and(|subject| subject.text().contains("page"))
        || node.file_start().contains("playwright");
    let (mut is_negated, mut is_rejected, mut mode) = (false, false, Mode::Plain);
    let mut checks = Vec::new();
    for (position, link) in links.iter().enumerate().skip(start + 1) {
        if is_listed(link.name, "resolves rejects eventually rejected rejectedWith")
            || links[start].name == "poll"
            || (is_browser && is_listed(link.name, WAITING_MATCHERS))
        {
            mode = Mode::Deferred;
        }
        is_negated ^= link.name == "not";
        is_rejected |= link.name == "rejects";
        if link.call.is_some()
            || (position + 1 == links.len() && is_listed(link.name, CHAI_PROPERTIES))
        {
            let expected = link.call.map(Syntax::arguments).unwrap_or_default();
            let only_runs = is_negated && is_throw(link.name) && expected.is_empty();
            // Chai's `include.members` asks only for a part.
            let is_partial =
                link.name == "members" && is_listed(links[position - 1].name, "include contain");
            let name = if is_partial { "include" } else { link.name };
            let condition = match is_rejected {
                true => rejected(name, subject.clone(), &expected, node.span()),
                false => matched(name, subject.clone(), &expected),
            }
            .negated_if(is_negated);
            checks.push(
                condition.checked_as(if only_runs { Mode::Incidental } else { mode }, node.span()),
            );
            if let ("property", [key]) = (link.name, &expected[..]) {
                subject = subject.member(literal::unquoted(key.text()));
            }
        } else if is_listed(link.name, "length lengthOf") {
            subject = subject.member("length");
        }
    }
    Some(match checks.len() {
        0 => subject.unasserted(node.span()),
        1 => checks.remove(0),
        _ => Code::Block(checks),
    })
}

fn is_throw(name: &str) -> bool {
    name.starts_with("toThrow") || is_listed(name, "throw throws rejected rejectedWith")
}

/// A matcher after `rejects` asks that there be an error, and is about that error.
fn rejected(name: &str, promise: Code, expected: &[Syntax], span: Span) -> Code {
    if is_throw(name) || name == "toBeInstanceOf" || expected.is_empty() {
        raises(promise, expected)
    } else {
        matched(name, promise.raises(None, None).checked(span), expected)
    }
}

fn matched(name: &str, subject: Code, expected: &[Syntax]) -> Code {
    let values = expected.iter().copied().map(code);
    let asymmetric = expected
        .first()
        .and_then(|first| Some((first.field_text("function").strip_prefix("expect.")?, *first)));
    match (name, asymmetric) {
        _ if is_throw(name) => raises(subject, expected),
        ("toEqual" | "toStrictEqual" | "toBe", Some((kind, inner))) => {
            let word = match kind {
                "any" => "type",
                "anything" => "defined",
                _ => "includes",
            };
            Code::matcher(word, iter::once(subject).chain(arguments(inner)))
        }
        ("toBeCloseTo", _) => {
            let usual = Code::Literal(Term::number(2.0));
            Code::matcher("decimalPlaces", iter::once(subject).chain(values).chain([usual]).take(3))
        }
        ("toHaveText" | "toHaveValue" | "toHaveURL" | "toHaveTitle", _)
            if expected.first().is_some_and(|first| first.kind() == "regex") =>
        {
            Code::matcher("match", iter::once(subject).chain(values))
        }
        ("a" | "an", _) => Code::matcher("type", iter::once(subject).chain(values)),
        _ => Code::matcher(name, iter::once(subject).chain(values)),
    }
}

/// What is expected of an error may be a class, a text, a pattern, an example, or options.
fn raises(action: Code, expected: &[Syntax]) -> Code {
    let (mut class, mut message) = (None, None);
    for &node in expected {
        match (node.kind(), code(node)) {
            ("object", Code::Compound(_, fields)) => {
                class =
                    Code::named(&fields, "instanceOf").or(Code::named(&fields, "name")).cloned();
                message = Code::named(&fields, "message")
                    .cloned()
                    .or(class.is_none().then(|| code(node)));
            }
            ("new_expression", _) => {
                (class, message) =
                    (node.field("constructor").map(code), arguments(node).into_iter().next())
            }
            (_, value)
                if value.last_name().is_some_and(|name| name.starts_with(char::is_uppercase)) =>
            {
                class = Some(value)
            }
            (_, value) => message = message.or(Some(value)),
        }
    }
    action.raises(class, message)
}

pub fn call(node: Syntax) -> Code {
    let (span, callee) = (node.span(), node.field("function"));
    let owner = callee.map_or("", |callee| callee.field_text("object"));
    let name = callee.map_or("", |callee| match callee.field("index") {
        // `t['throws']`, in code for old browsers.
        Some(key) if key.kind() == "string" => literal::unquoted(key.text()),
        _ => callee.field("property").unwrap_or(callee).text(),
    });
    // The context is called `t` here, whatever the test calls it.
    let context_method = context_method(owner, name, node);
    let is_on_context = context_method.is_some();
    let (owner, name) = context_method.map_or((owner, name), |name| ("t", name));
    let nodes = node.arguments();
    let object = || callee.map(|callee| callee.part("object")).unwrap_or_default();
    match (owner, name, &nodes[..]) {
        ("expect", "objectContaining", [fields]) if fields.kind() == "object" => Code::Compound(
            Form::Record,
            fields.parts().into_iter().chain([Code::leaf(Form::Wildcard)]).collect(),
        ),
        ("expect", "fail" | "unreachable", _) | ("done", "fail", _) => Code::Fail(span),
        ("expect", "assertions" | "hasAssertions", _) | ("t", "plan", _) => {
            Code::other([]).checked_as(Mode::Incidental, span)
        }
        ("expect", "any" | "anything", _) => Code::leaf(Form::Wildcard),
        ("expect", "stringContaining" | "stringMatching" | "arrayContaining", _) => {
            Code::matcher("includes", arguments(node))
        }
        ("test" | "testInfo", "skip" | "fixme" | "fail", given)
        | ("this" | "t" | "ctx" | "context" | "", "skip" | "todo" | "pending", given) => given
            .first()
            .map_or(Code::Skip(span), |condition| Code::skip_if(code(*condition), span)),
        ("t", "comment", _) if is_on_context => Code::Nothing,
        ("test.step", "skip", _) => Code::other(arguments(node)).cannot_fail_if(true),
        ("should.not", ..) => Code::matcher(name, arguments(node)).negated().checked(span),
        ("", "done" | "reject", [error]) if error.kind() != "null" => {
            Code::Block(vec![code(*error), Code::Throw(span)])
        }
        ("console", "assert", _) => assertion("ok", &nodes, span).cannot_fail_if(true),
        ("", "assert", _) => assertion("ok", &nodes, span),
        _ if owner.ends_with(".assert")
            || is_listed(owner, "assert assert.strict strict should") =>
        {
            assertion(name, &nodes, span)
        }
        ("t", ..) if is_on_context || is_listed(name, CONTEXT_ASSERTIONS) => {
            match skip_option(&nodes) {
                Some(skip) => {
                    Code::branch(skip, Code::Nothing, assertion(name, &nodes, span), span)
                }
                None => assertion(name, &nodes, span),
            }
        }
        ("", ..) if is_listed(name, BARE_ASSERTIONS) => assertion(name, &nodes, span),
        // supertest
        (_, "expect", [_, ..]) => {
            let expected =
                nodes.iter().filter(|argument| argument.text() != "done").copied().map(code);
            Code::binary(object(), "==", Code::list(expected)).checked_as(request_mode(node), span)
        }
        (_, "forEach", [callback]) if is_function(callback) => {
            let Function { parameters, body, .. } = function(*callback);
            let pattern = parameters.into_iter().next().map(|parameter| parameter.pattern);
            Code::each(pattern.unwrap_or_default(), object(), Code::Block(body.into_statements()))
        }
        (_, "test", [text]) if owner.starts_with('/') => {
            Code::matcher("matches", [code(*text), object()])
        }
        (_, "catch", [handler]) if is_function(handler) && !function(*handler).body.ends_test() => {
            let error = object().cannot_fail_if(true).raises(None, None);
            let handler = Function { name: None, is_async: false, ..function(*handler) };
            Code::from(handler).call(vec![error.checked_as(Mode::Idle, span)], span)
        }
        _ => node.part("function").call(arguments(node), span),
    }
}

/// The usual name of what is called, if it is a method of the test's context.
fn context_method<'t>(owner: &str, name: &'t str, call: Syntax) -> Option<&'t str> {
    let synonym = SYNONYMS.iter().find(|(_, others)| is_listed(name, others));
    let name = synonym.map_or(name, |(usual, _)| usual);
    let methods = [CONTEXT_ASSERTIONS, TAPE_ASSERTIONS, "plan skip comment"];
    // A helper is handed the context under its usual names.
    let is_handed_on = || is_listed(owner, "t st") && call.file_start().contains("tape");
    let is_method = methods.iter().any(|methods| is_listed(name, methods));
    (is_method && (is_handed_on() || is_test_context(owner, call))).then_some(name)
}

/// The condition in tape's `t.ok(value, 'message', { skip: true })`.
fn skip_option(arguments: &[Syntax]) -> Option<Code> {
    let [_, _, .., options] = arguments else { return None };
    let fields = (options.kind() == "object").then(|| options.parts())?;
    Code::named(&fields, "skip").or(Code::named(&fields, "todo")).cloned()
}

/// A request is sent only when it is awaited, or is given a function to call back.
fn request_mode(expectation: Syntax) -> Mode {
    let is_request =
        links(expectation).iter().any(|link| is_listed(link.name, "get post put patch delete"));
    let may_call_back = expectation.arguments().last().is_some_and(|last| {
        is_function(last)
            || matches!(last.kind(), "identifier" | "member_expression" | "call_expression")
    });
    if is_request && !may_call_back { Mode::Deferred } else { Mode::Plain }
}

/// `assert.ok(spy.calledWith)`
fn always_true(condition: Syntax, span: Span) -> Option<Code> {
    let name = condition.field_text("property");
    let is_sinons = is_listed(name, SPY_METHODS) && condition.file_start().contains("sinon");
    is_sinons
        .then(|| Code::matcher(name, [condition.part("object")]).checked(span).cannot_fail_if(true))
}

fn assertion(name: &str, arguments: &[Syntax], span: Span) -> Code {
    let Some((&subject, expected)) =
        arguments.split_first().filter(|_| !is_listed(name, "fail pass"))
    else {
        return if name == "fail" { Code::Fail(span) } else { Code::Nothing };
    };
    match name {
        "ok" | "assert" | "truthy" | "isOk" if let Some(check) = always_true(subject, span) => {
            check
        }
        "throws" => raises(code(subject), &expected[..expected.len().min(1)]).checked(span),
        "rejects" | "throwsAsync" => raises(code(subject), &expected[..expected.len().min(1)])
            .checked_as(Mode::Deferred, span),
        "doesNotThrow" | "doesNotReject" | "notThrows" | "notThrowsAsync" | "ifError" => {
            code(subject).raises(None, None).negated().checked_as(Mode::Incidental, span)
        }
        "assert" => code(subject).checked(span),
        _ => Code::matcher(name, arguments.iter().copied().map(code)).checked(span),
    }
}
