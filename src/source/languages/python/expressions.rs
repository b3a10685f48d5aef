//! Statements and expressions.

use super::calls::{always_true, call, within};
use super::parts::{aliased, branches, catches_failures, function};
use crate::model::term::Form;
use crate::source::code::{Code, Function, Handler, JOINED, SPREAD};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

pub fn translate(node: Syntax) -> Code {
    let first = || node.first().map(code).unwrap_or_default();
    let span = node.span();
    match node.kind() {
        "identifier" if node.text() == "ANY" => Code::leaf(Form::Wildcard),
        "identifier" => Code::name(node.text()),
        "integer" | "float" => literal::number(node.text()),
        "string" => string(node),
        "concatenated_string" => node
            .children()
            .map(code)
            .reduce(|left, right| Code::binary(left, "+", right))
            .unwrap_or_default(),
        "true" | "false" => Code::leaf(Form::Bool(node.kind() == "true")),
        "none" => Code::leaf(Form::Null),
        "attribute" if node.field_text("attribute") == "ANY" => Code::leaf(Form::Wildcard),
        "attribute" => node.part("object").member(node.field_text("attribute")),
        "subscript" => Code::Compound(Form::Index, node.parts()),
        "call" => call(node),
        "keyword_argument" => Code::field(node.field_text("name"), node.part("value")),
        "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern"
        | "list_pattern" => Code::list(node.parts()),
        "dictionary" => Code::Compound(Form::Record, node.parts()),
        "pair" => Code::entry(node.part("key"), node.part("value")),
        "list_splat" | "list_splat_pattern" => Code::Compound(SPREAD, node.parts()),
        "parenthesized_expression" | "await" | "as_pattern_target" => first(),
        "not_operator" => first().negated(),
        "unary_operator" => Code::unary(node.field_text("operator"), first()),
        "binary_operator" | "boolean_operator" => {
            comparison(node.part("left"), node.field_text("operator"), node.part("right"))
        }
        "comparison_operator" => {
            let tokens: Vec<_> = node.tokens().collect();
            let links = tokens
                .windows(3)
                .step_by(2)
                .map(|link| comparison(code(link[0]), link[1].kind(), code(link[2])));
            links.take(8).reduce(|left, right| Code::binary(left, "&&", right)).unwrap_or_default()
        }
        "conditional_expression" => match <[Code; 3]>::try_from(node.parts()) {
            Ok([then, condition, otherwise]) => Code::branch(condition, then, otherwise, span),
            Err(parts) => Code::other(parts),
        },
        "lambda" | "function_definition" => function(node).into(),
        "decorated_definition" => decorated(node),
        "class_definition" => Code::Nothing,
        "block" => Code::Block(node.parts()),
        "expression_statement" => match node.first().map(Syntax::kind) {
            Some("string") => Code::Nothing,
            Some("call") => Code::Unawaited(Box::new(first())),
            _ => first(),
        },
        "assignment" => Code::assign(node.part("left"), node.part("right")),
        "named_expression" => Code::assign(node.part("name"), node.part("value")),
        "augmented_assignment" => Code::assign(node.part("left"), Code::other(node.parts())),
        "assert_statement" => {
            let made_up = node.first().and_then(|condition| always_true(condition, span));
            made_up.unwrap_or_else(|| first().checked(span))
        }
        "return_statement" => Code::Return(Box::new(first()), span),
        "continue_statement" | "break_statement" => Code::NextRound(span),
        "raise_statement" if node.text().contains("SkipTest") => Code::Skip(span),
        "raise_statement" if node.text().contains("AssertionError") => Code::Fail(span),
        "raise_statement" => Code::Block(vec![first(), Code::Throw(span)]),
        "if_statement" => branches(node, &code),
        "for_statement" => Code::each(node.part("left"), node.part("right"), node.part("body")),
        "while_statement" => Code::repeat(node.part("condition"), node.part("body")),
        "case_clause" => Code::other(node.parts()).sometimes(span),
        "try_statement" => attempt(node),
        "with_statement" => {
            let items = node.child("with_clause").into_iter().flat_map(Syntax::children);
            items
                .filter_map(Syntax::first)
                .rfold(node.part("body"), |body, item| within(item, body, span))
        }
        "pass_statement" | "ellipsis" | "import_statement" | "import_from_statement" | "type" => {
            Code::Nothing
        }
        _ => Code::other(node.parts()),
    }
}

fn string(node: Syntax) -> Code {
    let prefix = node.first().map_or("", Syntax::text);
    if node.child("interpolation").is_none() {
        let read = if prefix.contains(['r', 'R']) { literal::raw_string } else { literal::string };
        return read(node.text());
    }
    let pieces = node.children().filter_map(|piece| match piece.kind() {
        "string_content" => Some(Code::text(&literal::unescaped(piece.text()))),
        _ if piece.children().nth(1).is_some() => Some(Code::other(piece.parts())),
        _ => piece.field("expression").map(code),
    });
    Code::Compound(JOINED, pieces.collect())
}

fn comparison(left: Code, sign: &str, right: Code) -> Code {
    match sign {
        "and" => Code::binary(left, "&&", right),
        "or" => Code::binary(left, "||", right),
        "is" | "is not" => Code::binary(left, "==", right).negated_if(sign != "is"),
        "in" | "not in" => Code::matcher("in", [left, right]).negated_if(sign != "in"),
        _ => Code::binary(left, sign, right),
    }
}

/// A decorator may register the function to be called, as a route's or a command's does.
fn decorated(node: Syntax) -> Code {
    let Some(definition) =
        node.field("definition").filter(|node| node.kind() == "function_definition")
    else {
        return Code::Nothing;
    };
    let decorators =
        node.children().filter(|child| child.kind() == "decorator").filter_map(Syntax::first);
    let function = Function { name: None, ..function(definition) };
    Code::assign(
        definition.part("name"),
        Code::other(decorators.map(code).chain([function.into()])),
    )
}

fn attempt(node: Syntax) -> Code {
    let handler = |clause: Syntax| {
        let caught = clause.first().filter(|child| child.kind() != "block").map(aliased);
        Handler {
            catches_failures: caught
                .as_ref()
                .is_none_or(|(class, _)| catches_failures(class.text())),
            class: caught.as_ref().map_or(Code::leaf(Form::Wildcard), |(class, _)| code(*class)),
            variable: caught.map(|(_, variable)| variable).unwrap_or_default(),
            body: clause.child("block").map(code).unwrap_or_default(),
        }
    };
    let handlers = node.children().filter(|child| child.kind() == "except_clause").map(handler);
    let clause = |kind| {
        node.child(kind).and_then(|clause| clause.child("block")).map(code).unwrap_or_default()
    };
    let (mut body, mut otherwise) = (node.part("body").into_statements(), clause("else_clause"));
    if otherwise.ends_test() {
        body.push(std::mem::take(&mut otherwise));
    }
    Code::Block(vec![
        Code::attempt(body, handlers.collect(), node.span()),
        otherwise,
        clause("finally_clause"),
    ])
}
