//! Statements and expressions.

use super::calls::{call, fluent, is_unfinished};
use super::parts::{arguments, catches_failures, function};
use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Function, Handler};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

pub fn translate(node: Syntax) -> Code {
    let first = || node.first().map(code).unwrap_or_default();
    let span = node.span();
    match node.kind() {
        "identifier" | "type_identifier" | "this" => Code::name(node.text()),
        "decimal_integer_literal"
        | "hex_integer_literal"
        | "binary_integer_literal"
        | "decimal_floating_point_literal" => literal::number(node.text()),
        "string_literal" if node.text().starts_with("\"\"\"") => {
            let lines: Vec<_> =
                literal::unquoted(node.text()).lines().skip(1).map(str::trim).collect();
            Code::text(&literal::unescaped(&lines.join("\n")))
        }
        "string_literal" | "character_literal" => literal::string(node.text()),
        "true" | "false" => Code::leaf(Form::Bool(node.kind() == "true")),
        "null_literal" => Code::leaf(Form::Null),
        "field_access" if is_listed(node.text(), "Boolean.TRUE Boolean.FALSE") => {
            Code::leaf(Form::Bool(node.text() == "Boolean.TRUE"))
        }
        "field_access" if node.field_text("object") == "this" => node.part("field"),
        "field_access" => node.part("object").member(node.field_text("field")),
        "array_access" => Code::Compound(Form::Index, node.parts()),
        "method_invocation" => fluent(node).unwrap_or_else(|| call(node)),
        "object_creation_expression" => {
            let methods = node
                .child("class_body")
                .into_iter()
                .flat_map(Syntax::children)
                .filter(|member| member.field("body").is_some());
            let callbacks =
                methods.map(|method| Function { name: None, ..function(method) }.into());
            node.part("type").call(arguments(node).into_iter().chain(callbacks).collect(), span)
        }
        "array_initializer" | "element_value_array_initializer" => Code::list(node.parts()),
        "array_creation_expression" | "cast_expression" if node.field("value").is_some() => {
            node.part("value")
        }
        "parenthesized_expression" | "class_literal" | "generic_type" | "switch_label" => first(),
        "expression_statement" => first().cannot_fail_if(node.first().is_some_and(is_unfinished)),
        "unary_expression" => Code::unary(node.field_text("operator"), first()),
        "binary_expression" => {
            Code::binary(node.part("left"), node.field_text("operator"), node.part("right"))
        }
        "instanceof_expression" => Code::matcher("type", node.parts()),
        "ternary_expression" | "if_statement" => Code::branch(
            node.part("condition"),
            node.part("consequence"),
            node.part("alternative"),
            span,
        ),
        "lambda_expression" => function(node).into(),
        "block" => Code::Block(node.parts()),
        "local_variable_declaration" | "field_declaration" => {
            Code::Block(node.fields("declarator").into_iter().map(code).collect())
        }
        "variable_declarator" | "resource" => Code::declare(node.part("name"), node.part("value")),
        "assignment_expression" if node.field_text("operator") == "=" => {
            Code::assign(node.part("left"), node.part("right"))
        }
        "assignment_expression" => Code::assign(node.part("left"), Code::other(node.parts())),
        "update_expression" => first().mutated(),
        "assert_statement" => first().checked(span),
        "return_statement" => Code::Return(Box::new(first()), span),
        "continue_statement" | "break_statement" => Code::NextRound(span),
        "throw_statement" if node.text().contains("new Assertion") => Code::Fail(span),
        "throw_statement" => Code::Block(vec![first(), Code::Throw(span)]),
        "enhanced_for_statement" => {
            Code::each(node.part("name"), node.part("value"), node.part("body"))
        }
        "for_statement" | "while_statement" | "do_statement" => {
            let body = Code::Block(vec![node.part("update"), node.part("body")]);
            Code::Block(vec![node.part("init"), Code::repeat(node.part("condition"), body)])
        }
        "switch_rule" | "switch_block_statement_group" => Code::Block(node.parts()).sometimes(span),
        "try_statement" | "try_with_resources_statement" => attempt(node),
        "class_declaration" | "type_arguments" => Code::Nothing,
        _ if node.first().is_none() => Code::name(node.text()),
        _ => Code::other(node.parts()),
    }
}

fn attempt(node: Syntax) -> Code {
    let handler = |clause: Syntax| {
        let parameter = clause.first().unwrap_or(clause);
        let classes = parameter.child("catch_type").unwrap_or(parameter);
        let mut options = classes.parts();
        Handler {
            class: if options.len() == 1 { options.remove(0) } else { Code::list(options) },
            catches_failures: catches_failures(classes.text()),
            variable: parameter.part("name"),
            body: clause.part("body"),
        }
    };
    let handlers = node.children().filter(|child| child.kind() == "catch_clause").map(handler);
    let attempt =
        Code::attempt(node.part("body").into_statements(), handlers.collect(), node.span());
    Code::Block(vec![
        node.part("resources"),
        attempt,
        node.child("finally_clause").map(code).unwrap_or_default(),
    ])
}
