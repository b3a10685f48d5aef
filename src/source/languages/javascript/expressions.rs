//! Statements and expressions.

use super::calls::{CHECK_WORDS, call, expectation};
use super::declarations::declaration;
use super::parts::{arguments, function, is_function};
use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Function, Handler, JOINED, SPREAD};
use crate::source::languages::language::mentions;
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

pub fn block(node: Syntax) -> Code {
    Code::Block(node.children().flat_map(|child| code(child).into_statements()).collect())
}

pub fn translate(node: Syntax) -> Code {
    let first = || node.first().map(code).unwrap_or_default();
    let span = node.span();
    match node.kind() {
        "identifier" | "this" => Code::name(node.text()),
        "number" => literal::number(node.text()),
        "string" => literal::string(node.text()),
        "regex" => literal::pattern(node.field_text("pattern")),
        "template_string" => Code::Compound(JOINED, node.parts()),
        "string_fragment" | "escape_sequence" => Code::text(&literal::unescaped(node.text())),
        "jsx_text" => Code::text(node.text().trim()),
        "true" | "false" => Code::leaf(Form::Bool(node.kind() == "true")),
        "null" | "undefined" => Code::leaf(Form::Null),
        "member_expression" => expectation(node)
            .unwrap_or_else(|| node.part("object").member(node.field_text("property"))),
        "subscript_expression" => {
            Code::Compound(Form::Index, vec![node.part("object"), node.part("index")])
        }
        "call_expression" => {
            declaration(node).or_else(|| expectation(node)).unwrap_or_else(|| call(node))
        }
        "new_expression" => node.part("constructor").call(arguments(node), span),
        "array" | "array_pattern" => Code::list(node.parts()),
        "object" | "object_pattern" => Code::Compound(Form::Record, node.parts()),
        "pair" | "pair_pattern" => {
            match node.field("key").filter(|key| key.kind() == "property_identifier") {
                Some(key) => Code::field(key.text(), node.part("value")),
                None => Code::entry(node.part("key"), node.part("value")),
            }
        }
        "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => {
            Code::field(node.text(), Code::name(node.text()))
        }
        "spread_element" | "rest_pattern" => Code::Compound(SPREAD, node.parts()),
        "parenthesized_expression"
        | "await_expression"
        | "non_null_expression"
        | "as_expression"
        | "satisfies_expression"
        | "template_substitution"
        | "else_clause"
        | "computed_property_name"
        | "object_assignment_pattern"
        | "assignment_pattern" => first(),
        "unary_expression" => match node.field_text("operator") {
            "typeof" => Code::name("typeof").call(node.parts(), span),
            "void" => Code::Unawaited(Box::new(first())),
            sign => Code::unary(sign, first()),
        },
        "binary_expression" => match node.field_text("operator") {
            word @ ("instanceof" | "in") => Code::matcher(word, node.parts()),
            sign => Code::binary(node.part("left"), sign, node.part("right")),
        },
        "ternary_expression" | "if_statement" => Code::branch(
            node.part("condition"),
            node.part("consequence"),
            node.part("alternative"),
            span,
        ),
        "arrow_function" | "function_expression" | "generator_function" | "method_definition" => {
            Function { name: None, ..function(node) }.into()
        }
        "function_declaration" | "generator_function_declaration" => function(node).into(),
        "class_declaration" => {
            let methods = node
                .field("body")
                .into_iter()
                .flat_map(Syntax::children)
                .filter(|member| member.kind() == "method_definition");
            Code::other([Code::Block(methods.map(|method| function(method).into()).collect())])
        }
        "export_statement" => exported(node),
        "statement_block" | "lexical_declaration" | "variable_declaration" => block(node),
        "variable_declarator" => declarator(node),
        "assignment_expression" => assignment(node),
        "augmented_assignment_expression" => {
            Code::assign(node.part("left"), Code::other(node.parts()))
        }
        "update_expression" => first().mutated(),
        "expression_statement" => node.first().map(statement).unwrap_or_default(),
        "return_statement" => Code::Return(Box::new(first()), span),
        "continue_statement" | "break_statement" => Code::NextRound(span),
        "throw_statement" => Code::Block(vec![first(), Code::Throw(span)]),
        "for_in_statement" if node.field_text("operator") == "of" => {
            Code::each(node.part("left"), node.part("right"), node.part("body"))
        }
        "for_in_statement" => {
            Code::each(node.part("left"), Code::other([node.part("right")]), node.part("body"))
        }
        "for_statement" | "while_statement" | "do_statement" => {
            let body = Code::Block(vec![node.part("increment"), node.part("body")]);
            Code::Block(vec![node.part("initializer"), Code::repeat(node.part("condition"), body)])
        }
        "switch_statement" => {
            Code::first_of(node.field("body").into_iter().flat_map(Syntax::children).map(|case| {
                let body = case
                    .fields("body")
                    .into_iter()
                    .filter(|statement| statement.kind() != "break_statement");
                let condition = case
                    .field("value")
                    .map(|value| Code::binary(node.part("value"), "==", code(value)));
                (condition, Code::Block(body.map(code).collect()), case.span())
            }))
        }
        "try_statement" => {
            let handler = node.field("handler").map(|clause| Handler {
                class: Code::leaf(Form::Wildcard),
                catches_failures: true,
                variable: clause.part("parameter"),
                body: clause.part("body"),
            });
            // Not as a block, which would part a `throw` from the error that it makes.
            let body = node.field("body").map(Syntax::parts).unwrap_or_default();
            let attempt = Code::attempt(body, Vec::from_iter(handler), span);
            Code::Block(vec![attempt, node.part("finalizer")])
        }
        "import_statement"
        | "type_alias_declaration"
        | "interface_declaration"
        | "type_arguments"
        | "empty_statement" => Code::Nothing,
        _ if node.first().is_none() => Code::name(node.text()),
        _ => Code::other(node.parts()),
    }
}

fn named_function(name: &str, node: Syntax) -> Code {
    Function { name: Some(name.into()), ..function(node) }.into()
}

fn declarator(node: Syntax) -> Code {
    match node.field("value") {
        Some(value) if is_function(&value) => named_function(node.field_text("name"), value),
        // AVA's
        Some(value)
            if value.field_text("function") == "test.macro"
                && let Some(body) = value.arguments().into_iter().find(is_function) =>
        {
            named_function(node.field_text("name"), body)
        }
        Some(value) if value.text().starts_with("require(") => Code::Nothing,
        value => with_helpers(value, Code::declare(node.part("name"), node.part("value"))),
    }
}

fn assignment(node: Syntax) -> Code {
    let exported = node.field_text("left").rsplit_once("exports.").map(|(_, name)| name);
    match exported.zip(node.field("right").filter(is_function)) {
        Some((name, value)) => named_function(name, value),
        None => {
            with_helpers(node.field("right"), Code::assign(node.part("left"), node.part("right")))
        }
    }
}

/// The functions of an object can be called by their names, if they are there to check something.
fn with_helpers(value: Option<Syntax>, statement: Code) -> Code {
    let members =
        value.filter(|value| value.kind() == "object").into_iter().flat_map(Syntax::children);
    let helper = |member: Syntax| match member.field("value") {
        Some(value) if is_function(&value) => Some(named_function(member.field_text("key"), value)),
        _ => (member.kind() == "method_definition").then(|| function(member).into()),
    };
    let helpers: Vec<_> =
        members.filter(|member| mentions(member.text(), CHECK_WORDS)).filter_map(helper).collect();
    if helpers.is_empty() { statement } else { Code::Block([helpers, vec![statement]].concat()) }
}

/// Another file may call an exported function to declare the tests in it.
fn exported(node: Syntax) -> Code {
    let mut statements = node
        .field("declaration")
        .or(node.field("value"))
        .map(code)
        .unwrap_or_default()
        .into_statements();
    let name = |statement: &Code| {
        if let Code::Function(function) = statement { function.name.clone() } else { None }
    };
    let uses: Vec<_> = statements.iter().filter_map(name).map(Code::Name).collect();
    statements.extend(uses);
    with_helpers(node.field("value"), Code::Block(statements))
}

/// An expression whose value is dropped.
fn statement(node: Syntax) -> Code {
    if let sign @ ("&&" | "||") = node.field_text("operator") {
        let condition = node.part("left").negated_if(sign == "||");
        return Code::branch(condition, node.part("right"), Code::Nothing, node.span());
    } else if node.kind() != "call_expression" {
        return code(node);
    }
    let name = node
        .field("function")
        .map_or("", |callee| callee.field("property").unwrap_or(callee).text());
    let is_later = is_listed(name, "then catch finally setTimeout setImmediate nextTick waitFor")
        || (matches!(name, "forEach" | "map")
            && node.field_text("arguments").starts_with("(async"));
    // Unless the test goes on to wait for something, or tells the runner when it is over.
    let is_waited_for = || {
        node.ancestors().find(is_function).is_some_and(|test| {
            let rest = &test.text()[node.span().end - test.span().start..];
            let signs = ["done", "resolve", "end(", "plan(", "assertions(", "Timers"];
            rest.contains("await ") || signs.iter().any(|sign| test.text().contains(sign))
        })
    };
    Code::Unawaited(Box::new(code(node).cannot_fail_if(is_later && !is_waited_for())))
}
