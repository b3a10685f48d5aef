//! Functions, arguments and the like, which several kinds of code have.

use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Function};
use crate::source::syntax::{Syntax, code};

/// Conditions of `cfg` that nobody ever sets.
const UNSET_FLAGS: &str = "false FALSE never ignore disabled skip todo broken";

pub fn function(node: Syntax) -> Function {
    let parameters = node.field("parameters").into_iter().flat_map(Syntax::children);
    let parameters = parameters
        .filter(|parameter| !matches!(parameter.kind(), "self_parameter" | "attribute_item"));
    let mut body = node.part("body");
    let is_result = node.field("return_type").is_some();
    if let Code::Block(statements) = &mut body
        && let Some(last) = statements.pop_if(|_| is_result)
    {
        statements.push(Code::Return(Box::new(last), node.span()));
    }
    Function {
        name: node.field("name").map(|name| name.text().into()),
        parameters: parameters
            .map(|parameter| code(parameter.field("pattern").unwrap_or(parameter)).into())
            .collect(),
        body,
        is_async: node
            .child("function_modifiers")
            .is_some_and(|modifiers| modifiers.text().contains("async")),
        span: node.span(),
    }
}

/// The condition that a value fits a pattern.
pub fn fits(value: Code, written: Syntax) -> Code {
    let inner = if written.kind() == "match_pattern" {
        written.tokens().next().unwrap_or(written)
    } else {
        written
    };
    let condition = match inner.kind() {
        "or_pattern" => Code::matcher("in", [value, Code::list(alternatives(inner))]),
        _ => Code::binary(value, "==", pattern(inner)),
    };
    match written.field("condition") {
        Some(guard) => Code::binary(condition, "&&", code(guard)),
        None => condition,
    }
}

/// The grammar nests those of `A | B | C`, and in another way after a leading `|`.
fn alternatives(node: Syntax) -> Vec<Code> {
    match node.kind() {
        "or_pattern" => node.children().flat_map(alternatives).collect(),
        _ => vec![pattern(node)],
    }
}

/// A pattern as the value that it stands for, with a wildcard for each part that it leaves open.
fn pattern(node: Syntax) -> Code {
    let inner =
        || node.tokens().filter(|token| token.kind() == "_" || token.is_named()).map(pattern);
    match node.kind() {
        "_" | "remaining_field_pattern" => Code::leaf(Form::Wildcard),
        "identifier" | "shorthand_field_identifier"
            if !node.text().starts_with(char::is_uppercase) =>
        {
            Code::leaf(Form::Wildcard)
        }
        "tuple_struct_pattern" => node.part("type").call(inner().skip(1).collect(), node.span()),
        "struct_pattern" => {
            Code::Compound(Form::Record, inner().skip(1).collect()).of_class(node.part("type"))
        }
        "field_pattern" => {
            Code::field(node.field_text("name"), inner().next_back().unwrap_or_default())
        }
        "tuple_pattern" | "slice_pattern" => Code::list(inner()),
        "ref_pattern" | "reference_pattern" | "mut_pattern" | "captured_pattern" => {
            inner().next_back().unwrap_or_default()
        }
        _ => code(node),
    }
}

/// Each of the conditions in a `cfg` list. There is always at least one.
pub fn configuration(list: Syntax) -> Vec<Code> {
    let tokens: Vec<_> = list.tokens().filter(|token| !matches!(token.kind(), "(" | ")")).collect();
    let truth = |value| Code::leaf(Form::Bool(value));
    let condition = |tokens: &[Syntax]| match tokens {
        [flag] if flag.text() == "test" => truth(true),
        [flag] if is_listed(flag.text(), UNSET_FLAGS) => truth(false),
        [operator, inner] if inner.text() == "()" => truth(operator.text() == "all"),
        [operator, inner] if inner.kind() == "token_tree" => {
            let sign = if operator.text() == "any" { "||" } else { "&&" };
            let joined = configuration(*inner)
                .into_iter()
                .take(8)
                .reduce(|left, right| Code::binary(left, sign, right));
            joined.unwrap_or_default().negated_if(operator.text() == "not")
        }
        _ => Code::other([]),
    };
    tokens.split(|token| token.kind() == ",").map(condition).collect()
}
