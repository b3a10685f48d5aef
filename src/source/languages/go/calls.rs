//! Calls, among which are the test libraries' assertions and skips.

use std::iter;

use crate::model::names::is_listed;
use crate::source::code::{Code, Mode, Span, Titled};
use crate::source::syntax::{Syntax, code};

/// testify's assertions that take the expected value first.
const EXPECTED_FIRST: &str = "Equal NotEqual EqualValues NotEqualValues Exactly Same NotSame InDelta InEpsilon IsType Regexp NotRegexp JSONEq YAMLEq";

const SUITE_ASSERTIONS: &str = "True False Nil NotNil Error NoError ErrorIs ErrorAs EqualError ErrorContains Contains NotContains \
    Len Empty NotEmpty Zero NotZero Greater GreaterOrEqual Less LessOrEqual Positive ElementsMatch Panics NotPanics Fail FailNow";

/// Whether this is what the testing package hands to a test.
fn is_handle(text: &str) -> bool {
    is_listed(text, "t tb f t1 t2") || text.ends_with(".T()") || text.ends_with(".t")
}

/// Whether this is a testify suite, or what `assert.New` gave, in the function around the node.
fn has_assertions(owner: &str, node: Syntax) -> bool {
    let declares = |function: Syntax| {
        let receiver = function.field("receiver").and_then(Syntax::first);
        let is_suite = receiver
            .is_some_and(|it| it.field_text("name") == owner && it.text().contains("Suite"));
        is_suite
            || ["assert", "require"]
                .iter()
                .any(|package| function.text().contains(&format!("{owner} := {package}.New(")))
    };
    is_listed(owner, "s suite is r")
        || (!is_handle(owner)
            && node.ancestors().filter(|outer| outer.field("name").is_some()).any(declares))
}

pub fn call(node: Syntax) -> Code {
    let (span, callee) = (node.span(), node.field("function"));
    let owner = callee.map_or("", |callee| callee.field_text("operand"));
    let name = callee.map_or("", |callee| callee.field("field").unwrap_or(callee).text());
    let nodes = node.arguments();
    // A handle that the test makes for itself reports to nobody.
    let has_own_handle =
        nodes.first().is_some_and(|first| is_listed(first.text(), "new(testing.T) &testing.T{}"));
    let has_handle = has_own_handle || nodes.first().is_some_and(|first| is_handle(first.text()));
    let assertion_name = name.strip_suffix('f').unwrap_or(name);
    let is_testify = is_listed(owner, "assert require")
        || owner.ends_with("Require()")
        || owner.ends_with("Assert()")
        || ((is_listed(assertion_name, EXPECTED_FIRST)
            || is_listed(assertion_name, SUITE_ASSERTIONS))
            && !nodes.is_empty()
            && has_assertions(owner, node));
    match (name, &nodes[..]) {
        ("ObjectsAreEqual", _) => Code::matcher("equal", nodes.iter().copied().map(code)),
        _ if is_testify && name != "New" => assertion(
            assertion_name,
            nodes[usize::from(has_handle)..].iter().copied().map(code).collect(),
            span,
        )
        .cannot_fail_if(has_own_handle),
        ("Fatal" | "Fatalf" | "FailNow", _) => Code::Fail(span),
        ("Error" | "Errorf" | "Fail", _) if is_handle(owner) => Code::Fail(span),
        ("Skip" | "Skipf" | "SkipNow", _) if is_handle(owner) => Code::Skip(span),
        ("Helper" | "Parallel", []) => Code::Nothing,
        ("panic", _) => Code::Throw(span),
        ("Run", [title, callback]) if is_handle(owner) || callback.kind() == "func_literal" => {
            let title = code(*title).as_text().unwrap_or_default().to_owned();
            let body = if callback.kind() == "func_literal" {
                callback.part("body")
            } else {
                code(*callback).call(Vec::new(), span).known_to_check()
            };
            Code::Test(Box::new(Titled { title, span, body, ..Titled::default() }))
        }
        (
            "int" | "int32" | "int64" | "uint" | "uint32" | "uint64" | "float64" | "string",
            [operand],
        ) if owner.is_empty() => code(*operand),
        _ => {
            let call = node.part("function").call(nodes.iter().copied().map(code).collect(), span);
            if has_handle { call.known_to_check() } else { call }
        }
    }
}

fn assertion(name: &str, mut operands: Vec<Code>, span: Span) -> Code {
    if is_listed(name, EXPECTED_FIRST) && operands.len() > 1 {
        operands.swap(0, 1);
    }
    let mut rest = operands.iter().cloned();
    let mut next = || rest.next().unwrap_or_default();
    let condition = match name {
        "Fail" | "FailNow" => return Code::Fail(span),
        "NotPanics" => {
            return next().raises(None, None).negated().checked_as(Mode::Incidental, span);
        }
        "Panics" => next().raises(None, None),
        "PanicsWithValue" | "PanicsWithError" => {
            let message = next();
            next().raises(None, Some(message))
        }
        "Assert" | "Check" => next(),
        "NilError" => Code::matcher("nil", iter::once(next())),
        "ErrorIs" | "EqualError" | "JSONEq" | "YAMLEq" => Code::matcher("equal", operands),
        "ErrorAs" => Code::matcher("type", operands),
        _ => Code::matcher(name, operands),
    };
    condition.checked(span)
}
