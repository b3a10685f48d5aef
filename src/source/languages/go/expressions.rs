//! Statements and expressions.

use super::calls::call;
use crate::model::names::is_listed;
use crate::model::term::{Form, Term};
use crate::source::code::{Code, Function, SPREAD};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

pub fn function(node: Syntax) -> Function {
    let patterns = |declaration: Syntax| {
        let names: Vec<_> = declaration.fields("name").into_iter().map(code).collect();
        match declaration.kind() {
            "variadic_parameter_declaration" => vec![Code::Compound(SPREAD, names)],
            _ if names.is_empty() => vec![Code::Nothing],
            _ => names,
        }
    };
    let declarations = node.field("parameters").into_iter().flat_map(Syntax::children);
    Function {
        name: node.field("name").map(|name| name.text().into()),
        parameters: declarations.flat_map(patterns).map(Into::into).collect(),
        body: node.part("body"),
        is_async: false,
        span: node.span(),
    }
}

/// A list of one is its item.
fn several(mut items: Vec<Code>) -> Code {
    if items.len() == 1 { items.remove(0) } else { Code::list(items) }
}

pub fn translate(node: Syntax) -> Code {
    let first = || node.first().map(code).unwrap_or_default();
    let span = node.span();
    match node.kind() {
        "int_literal" | "float_literal" => literal::number(node.text()),
        "interpreted_string_literal" | "rune_literal" => literal::string(node.text()),
        "raw_string_literal" => literal::raw_string(node.text()),
        "true" | "false" => Code::leaf(Form::Bool(node.kind() == "true")),
        "nil" => Code::leaf(Form::Null),
        "selector_expression" if node.text() == "mock.Anything" => Code::leaf(Form::Wildcard),
        "selector_expression" => node.part("operand").member(node.field_text("field")),
        "qualified_type" => node.part("package").member(node.field_text("name")),
        "index_expression" => Code::Compound(Form::Index, node.parts()),
        "call_expression" => call(node),
        "variadic_argument" => Code::Compound(SPREAD, node.parts()),
        "composite_literal" => {
            node.field("body").map(|body| composite(node.field("type"), body)).unwrap_or_default()
        }
        "literal_value" => composite(None, node),
        "expression_list" => several(node.parts()),
        "parenthesized_expression"
        | "literal_element"
        | "expression_statement"
        | "defer_statement"
        | "go_statement"
        | "type_assertion_expression" => first(),
        "type_conversion_expression" => node.part("operand"),
        "unary_expression" => match (node.field_text("operator"), first()) {
            ("&", variable @ Code::Name(_)) => variable.mutated(),
            // Whoever is handed the pointer may change the fields.
            ("&", record @ Code::Compound(Form::Record, _)) => Code::other([record]),
            ("&" | "*", operand) => operand,
            (sign, operand) => Code::unary(sign, operand),
        },
        "binary_expression" => {
            Code::binary(node.part("left"), node.field_text("operator"), node.part("right"))
        }
        "func_literal" => function(node).into(),
        "block" => first(),
        "statement_list" | "var_declaration" | "const_declaration" | "var_spec_list" => {
            Code::Block(node.parts().into_iter().flat_map(Code::into_statements).collect())
        }
        "var_spec" | "const_spec" => {
            let value = node.field("value").map_or_else(|| Code::other([node.part("type")]), code);
            Code::declare(several(node.fields("name").into_iter().map(code).collect()), value)
        }
        "short_var_declaration" => Code::declare(node.part("left"), node.part("right")),
        "assignment_statement" if node.field_text("left") == "_" => {
            let value = node.part("right");
            let is_never_called = matches!(value, Code::Function(_));
            value.cannot_fail_if(is_never_called)
        }
        "assignment_statement" if node.field_text("operator") == "=" => {
            Code::assign(node.part("left"), node.part("right"))
        }
        "assignment_statement" => Code::assign(node.part("left"), Code::other(node.parts())),
        "inc_statement" | "dec_statement" => first().mutated(),
        "return_statement" => Code::Return(Box::new(first()), span),
        "continue_statement" | "break_statement" => Code::NextRound(span),
        "if_statement" => {
            let branch = Code::branch(
                node.part("condition"),
                node.part("consequence"),
                node.part("alternative"),
                span,
            );
            Code::Block(vec![node.part("initializer"), branch])
        }
        "for_statement" => repetition(node),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
            switch(node)
        }
        "package_clause" | "import_declaration" | "type_declaration" => Code::Nothing,
        _ if node.first().is_none() => Code::name(node.text()),
        _ => Code::other(node.parts()),
    }
}

fn repetition(node: Syntax) -> Code {
    let body = node.part("body");
    if let Some(range) = node.child("range_clause") {
        let (pattern, way) = match range.part("left") {
            Code::Compound(_, mut names)
                if names.first().and_then(Code::last_name) == Some("_") =>
            {
                (names.pop().unwrap_or_default(), "values")
            }
            both @ Code::Compound(..) => (both, "enumerate"),
            key => (Code::list([key]), "enumerate"),
        };
        return Code::each(
            pattern,
            Code::name(way).call(vec![range.part("right")], range.span()),
            body,
        );
    }
    match node.child("for_clause") {
        Some(clause) => {
            let body = Code::Block(vec![clause.part("update"), body]);
            Code::Block(vec![
                clause.part("initializer"),
                Code::repeat(clause.part("condition"), body),
            ])
        }
        None => Code::repeat(
            node.first().filter(|first| first.kind() != "block").map(code).unwrap_or_default(),
            body,
        ),
    }
}

fn switch(node: Syntax) -> Code {
    let (defaults, cases): (Vec<_>, Vec<_>) = node
        .children()
        .filter(|child| child.kind().ends_with("_case"))
        .partition(|case| case.kind() == "default_case");
    let arm = |case: Syntax| {
        let label = case.first().filter(|_| case.kind() != "default_case").map(code);
        let condition = label.map(|label| match node.field("value") {
            Some(value) => Code::binary(code(value), "==", label),
            None => label,
        });
        (condition, case.child("statement_list").map(code).unwrap_or_default(), case.span())
    };
    Code::Block(vec![
        node.part("initializer"),
        Code::first_of(cases.into_iter().chain(defaults).map(arm)),
    ])
}

/// A slice, a map or a struct. The rows of a table get the names of its type's fields, and the zero
/// values of those that they leave out.
fn composite(class: Option<Syntax>, body: Syntax) -> Code {
    let inner = class.and_then(|class| class.field("element").or(class.field("value")));
    let is_map = class.is_some_and(|class| class.kind() == "map_type");
    let row_fields = inner.map(struct_fields).unwrap_or_default();
    let value =
        |element: Syntax| match element.first().filter(|value| value.kind() == "literal_value") {
            Some(row) if !row_fields.is_empty() => record(&row_fields, row),
            Some(nested) => composite(inner, nested),
            None => code(element),
        };
    let item = |item: Syntax| match &item.children().collect::<Vec<_>>()[..] {
        [key, element] if is_map || code(*key).last_name().is_none() => {
            Code::entry(code(*key), value(*element))
        }
        [key, element] => Code::field(key.text(), value(*element)),
        _ => value(item),
    };
    let is_keyed = is_map || body.child("keyed_element").is_some();
    let items = Code::Compound(
        if is_keyed { Form::Record } else { Form::List },
        body.children().map(item).collect(),
    );
    match class.filter(|class| inner.is_none() && class.kind() != "struct_type") {
        Some(class) => items.of_class(code(class)),
        None => items,
    }
}

/// The name and type of each, if the struct is declared in this file.
fn struct_fields(class: Syntax<'_>) -> Vec<(&str, &str)> {
    let name = class.text().trim_start_matches('*');
    let declared = || {
        let declarations = class
            .ancestors()
            .flat_map(Syntax::children)
            .filter(|node| node.kind() == "type_declaration");
        declarations
            .flat_map(Syntax::children)
            .find(|spec| spec.field_text("name") == name)?
            .field("type")
    };
    let definition = match class.kind() {
        "struct_type" => Some(class),
        _ if is_listed(name, "string int byte bool float64 any") => None,
        _ => declared(),
    };
    let fields = definition
        .and_then(|found| found.child("field_declaration_list"))
        .into_iter()
        .flat_map(Syntax::children);
    fields
        .flat_map(|field| {
            field
                .fields("name")
                .into_iter()
                .map(move |name| (name.text(), field.field_text("type")))
        })
        .collect()
}

fn record(fields: &[(&str, &str)], row: Syntax) -> Code {
    let items: Vec<_> = row.children().collect();
    let field = |(position, &(name, class)): (usize, &(&str, &str))| {
        let keyed = items.iter().find(|item| {
            item.kind() == "keyed_element" && item.first().is_some_and(|key| key.text() == name)
        });
        let given = keyed
            .and_then(|item| item.children().next_back())
            .or(items.get(position).copied().filter(|item| item.kind() != "keyed_element"));
        Code::field(name, given.map_or_else(|| zero(class), code))
    };
    Code::Compound(Form::Record, fields.iter().enumerate().map(field).collect())
}

fn zero(class: &str) -> Code {
    match class.trim_end_matches(char::is_numeric) {
        "bool" => Code::leaf(Form::Bool(false)),
        "string" => Code::text(""),
        "int" | "uint" | "float" | "byte" => Code::Literal(Term::number(0.0)),
        _ => Code::leaf(Form::Null),
    }
}
