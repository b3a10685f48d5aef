//! Statements and expressions.

use super::macros::{definition, invocation};
use super::parts::{fits, function};
use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Mode, Span};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

/// Methods that give the same value in another type.
const CONVERSIONS: &str = "into to_string to_owned to_vec clone iter into_iter copied cloned as_str as_ref as_slice as_deref";

pub fn translate(node: Syntax) -> Code {
    let first = || node.first().map(code).unwrap_or_default();
    let last = || node.children().next_back().map(code).unwrap_or_default();
    let span = node.span();
    match node.kind() {
        "identifier" if node.text() == "None" => Code::leaf(Form::Null),
        "integer_literal" | "float_literal" => literal::number(node.text()),
        "negative_literal" => Code::unary("-", first()),
        "string_literal" | "char_literal" => literal::string(&continued(node.text())),
        "raw_string_literal" => literal::raw_string(node.text()),
        "boolean_literal" => Code::leaf(Form::Bool(node.text() == "true")),
        "scoped_identifier" | "scoped_type_identifier" => {
            node.part("path").member(node.field_text("name"))
        }
        "field_expression" => {
            match node.field("field").filter(|field| field.kind() == "integer_literal") {
                Some(index) => Code::Compound(Form::Index, vec![first(), code(index)]),
                None => first().member(node.field_text("field")),
            }
        }
        "index_expression" => Code::Compound(Form::Index, node.parts()),
        "call_expression" => call(node),
        "macro_invocation" => invocation(node),
        "macro_definition" => definition(node),
        "array_expression" | "tuple_expression" | "tuple_pattern" | "slice_pattern" => {
            Code::list(node.parts())
        }
        "struct_expression" => {
            Code::Compound(Form::Record, node.field("body").map(Syntax::parts).unwrap_or_default())
                .of_class(first())
        }
        "struct_pattern" => Code::Compound(Form::Record, node.parts().split_off(1)),
        "field_initializer" => Code::field(node.field_text("field"), node.part("value")),
        "shorthand_field_initializer" => Code::field(node.text(), Code::name(node.text())),
        "field_pattern" => Code::field(node.field_text("name"), last()),
        "tuple_struct_pattern" => Code::list(node.parts().split_off(1)),
        "reference_expression"
            if node.child("mutable_specifier").is_some() && last_is_name(node) =>
        {
            last().mutated()
        }
        "reference_expression"
        | "reference_pattern"
        | "mut_pattern"
        | "ref_pattern"
        | "async_block"
        | "unsafe_block" => last(),
        "parenthesized_expression"
        | "await_expression"
        | "type_cast_expression"
        | "generic_function"
        | "generic_type"
        | "else_clause" => first(),
        "try_expression" => unwrapped(first(), span),
        "unary_expression" if node.text().starts_with('*') => first(),
        "unary_expression" => Code::unary(&node.text()[..1], first()),
        "binary_expression" => {
            Code::binary(node.part("left"), node.field_text("operator"), node.part("right"))
        }
        "closure_expression" | "function_item" => function(node).into(),
        "block" => Code::Block(node.parts()),
        "expression_statement" => node.first().map(dropped).unwrap_or_default(),
        "let_declaration" => binding(node),
        "const_item" | "static_item" => Code::declare(node.part("name"), node.part("value")),
        "assignment_expression" => Code::assign(node.part("left"), node.part("right")),
        "compound_assignment_expr" => Code::assign(node.part("left"), Code::other(node.parts())),
        "return_expression" if node.text().starts_with("return Err(") => Code::Throw(span),
        "return_expression" => Code::Return(Box::new(first()), span),
        "continue_expression" | "break_expression" => Code::NextRound(span),
        "if_expression" => Code::branch(
            node.part("condition"),
            node.part("consequence"),
            node.part("alternative"),
            span,
        ),
        "let_condition" => node
            .field("pattern")
            .map(|written| fits(node.part("value"), written))
            .unwrap_or_default(),
        "match_expression" => matching(node),
        "for_expression" => Code::each(node.part("pattern"), node.part("value"), node.part("body")),
        "while_expression" | "loop_expression" => {
            Code::repeat(node.part("condition"), node.part("body"))
        }
        "attribute_item" | "use_declaration" | "struct_item" | "enum_item" | "impl_item"
        | "type_arguments" | "empty_statement" => Code::Nothing,
        "unit_expression" => Code::name("()"),
        _ if node.first().is_none() => Code::name(node.text()),
        _ => Code::other(node.parts()),
    }
}

/// A backslash at the end of a string's line takes the next line's indent with it.
fn continued(written: &str) -> String {
    let mut text = String::new();
    let mut is_continued = false;
    for line in written.split_inclusive('\n') {
        text += if is_continued { line.trim_start() } else { line };
        let backslashes = line.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        is_continued = backslashes % 2 == 1;
    }
    text
}

fn last_is_name(node: Syntax) -> bool {
    node.children().next_back().is_some_and(|last| last.kind() == "identifier")
}

fn binding(node: Syntax) -> Code {
    match (node.field("pattern"), node.field("alternative")) {
        (Some(written), Some(otherwise)) => {
            let value = Code::name("let");
            let test = Code::branch(
                fits(value.clone(), written),
                Code::Nothing,
                code(otherwise),
                node.span(),
            );
            Code::Block(vec![
                Code::declare(value.clone(), node.part("value")),
                test,
                Code::declare(code(written), value),
            ])
        }
        _ if node.field_text("pattern") == "_" => {
            node.field("value").map(dropped).unwrap_or_default()
        }
        _ => Code::declare(node.part("pattern"), node.part("value")),
    }
}

fn matching(node: Syntax) -> Code {
    let arms: Vec<_> = node.field("body").into_iter().flat_map(Syntax::children).collect();
    let arm = |(position, arm): (usize, &Syntax)| {
        // The last arm takes all that is left.
        let written = arm.field("pattern").filter(|_| position + 1 < arms.len());
        (written.map(|written| fits(Code::name("match"), written)), arm.part("value"), arm.span())
    };
    let branches = Code::first_of(arms.iter().enumerate().map(arm));
    Code::Block(vec![Code::declare(Code::name("match"), node.part("value")), branches])
}

fn unwrapped(value: Code, span: Span) -> Code {
    Code::matcher("exists", [value]).checked_as(Mode::Incidental, span)
}

fn call(node: Syntax) -> Code {
    let (span, callee) = (node.span(), node.part("function"));
    let mut arguments = node.field("arguments").map(Syntax::parts).unwrap_or_default();
    let is_method =
        node.field("function").is_some_and(|callee| callee.kind() == "field_expression");
    match callee {
        Code::Compound(Form::Member(name), mut receiver)
            if is_method && is_listed(&name, CONVERSIONS) && arguments.is_empty() =>
        {
            receiver.remove(0)
        }
        Code::Compound(Form::Member(name), mut receiver)
            if is_method && is_listed(&name, "unwrap expect") =>
        {
            unwrapped(receiver.remove(0), span)
        }
        Code::Compound(Form::Member(name), receiver)
            if is_method && is_listed(&name, "unwrap_err expect_err") =>
        {
            let is_error = Code::name("Err").call(vec![Code::leaf(Form::Wildcard)], span);
            // Where the error is used, the check is on that.
            let is_alone = node
                .ancestors()
                .next()
                .is_some_and(|parent| parent.kind() == "expression_statement");
            Code::matcher("equal", receiver.into_iter().chain([is_error]))
                .checked_as(if is_alone { Mode::Plain } else { Mode::Incidental }, span)
        }
        _ if let Some(condition) = in_range(node, &arguments) => condition,
        // assert_cmd's and the like.
        _ if is_method && node.field_text("function").contains(".assert()") => {
            callee.call(arguments, span).known_to_check()
        }
        _ if callee.last_name() == Some("catch_unwind") => {
            callee.call(vec![Code::other(arguments).cannot_fail_if(true)], span)
        }
        _ if node.field_text("function") == "String::from" && arguments.len() == 1 => {
            arguments.remove(0)
        }
        _ => callee.call(arguments, span),
    }
}

/// `(low..high).contains(&value)`
fn in_range(call: Syntax, arguments: &[Code]) -> Option<Code> {
    let callee =
        call.field("function").filter(|callee| callee.field_text("field") == "contains")?;
    let range =
        callee.field("value")?.first().filter(|inner| inner.kind() == "range_expression")?;
    Some(Code::matcher("between", arguments.iter().cloned().chain(range.parts())))
}

/// An expression whose value is not used.
fn dropped(node: Syntax) -> Code {
    if node.kind() != "call_expression" {
        return code(node);
    }
    // A panic in a thread that nobody joins fails no test.
    let is_detached = node.field_text("function").ends_with("::spawn");
    Code::Unawaited(Box::new(code(node).cannot_fail_if(is_detached)))
}
