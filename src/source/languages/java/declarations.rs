//! Which declarations are tests, with their skips and tables.

use super::parts::{catches_failures, function};
use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Function, Span, Titled};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

const TESTS: &str = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property";

/// Each with its name, without any package.
fn annotations(declaration: Syntax<'_>) -> Vec<(&str, Syntax<'_>)> {
    let modifiers = declaration.child("modifiers").into_iter().flat_map(Syntax::children);
    modifiers
        .map(|annotation| {
            (annotation.field_text("name").rsplit('.').next().unwrap_or_default(), annotation)
        })
        .collect()
}

fn has_modifier(declaration: Syntax, keyword: &str) -> bool {
    declaration.child("modifiers").is_some_and(|modifiers| modifiers.child(keyword).is_some())
}

/// An annotation's element, which if it is `value` may be given without its name.
fn element<'t>(annotation: Syntax<'t>, name: &str) -> Option<Syntax<'t>> {
    annotation.field("arguments")?.children().find_map(|given| match given.field("key") {
        Some(key) => given.field("value").filter(|_| key.text() == name),
        None => (name == "value").then_some(given),
    })
}

fn titled(declaration: Syntax, body: Code) -> Box<Titled> {
    let annotations = annotations(declaration);
    let mark = |&(name, annotation): &(&str, Syntax)| {
        let skip = Code::Skip(annotation.span());
        match name {
            "Disabled" | "Ignore" => Some(skip),
            "Test" => element(annotation, "enabled")
                .map(|is_on| Code::skip_if(code(is_on).negated(), annotation.span())),
            _ => (name.starts_with("Disabled") || name.starts_with("Enabled"))
                .then(|| skip.sometimes(annotation.span())),
        }
    };
    let display_name = annotations
        .iter()
        .find(|(name, _)| *name == "DisplayName")
        .and_then(|(_, annotation)| element(*annotation, "value"));
    let name = declaration.field("name").unwrap_or(declaration);
    Box::new(Titled {
        title: name.text().to_owned(),
        display_name: display_name.and_then(|text| Some(code(text).as_text()?.to_owned())),
        span: Span { end: declaration.span().end, ..name.span() },
        parents: parents(declaration),
        is_abstract: declaration.kind() == "interface_declaration"
            || has_modifier(declaration, "abstract"),
        marks: annotations.iter().filter_map(mark).collect(),
        body,
        ..Titled::default()
    })
}

/// What a class extends and implements, without packages and type arguments.
fn parents(class: Syntax) -> Vec<String> {
    let interfaces = class.field("interfaces").or(class.child("extends_interfaces"));
    let lists = class.field("superclass").into_iter().chain(interfaces.and_then(Syntax::first));
    let name = |parent: Syntax| {
        let path = parent.text().split('<').next()?;
        Some(path.rsplit('.').next()?.trim().to_owned())
    };
    lists.flat_map(Syntax::children).filter_map(name).collect()
}

pub fn class(node: Syntax, is_run: bool) -> Code {
    let is_junit3 = node.field_text("superclass").ends_with("TestCase");
    let member = |member: Syntax| match member.kind() {
        "method_declaration" => method(member, is_run, is_junit3),
        "class_declaration" => {
            let is_nested = annotations(member).iter().any(|(name, _)| *name == "Nested");
            class(member, is_run && (is_nested || has_modifier(member, "static")))
        }
        "field_declaration" => code(member),
        _ => Code::Nothing,
    };
    let members = node.field("body").into_iter().flat_map(Syntax::children);
    let members: Vec<_> = members.collect();
    let mut body: Vec<_> = members.iter().copied().map(member).collect();
    if let Some((pattern, rows)) = class_table(&members) {
        let tests = body.extract_if(.., |member| matches!(member, Code::Test(_))).collect();
        body.push(Code::each(pattern, rows, Code::Block(tests)));
    }
    Code::Suite(titled(node, Code::Block(body)))
}

/// JUnit 4's `@Parameters`: the fields that a row is given to, and the rows.
fn class_table(members: &[Syntax]) -> Option<(Code, Code)> {
    let marked = |mark| {
        members
            .iter()
            .filter(move |member| annotations(**member).iter().any(|(name, _)| *name == mark))
    };
    let source = marked("Parameters").next()?;
    let constructor = members.iter().find(|member| member.kind() == "constructor_declaration");
    let mut names: Vec<_> = match constructor {
        Some(constructor) => {
            function(*constructor).parameters.into_iter().map(|it| it.pattern).collect()
        }
        None => marked("Parameter")
            .filter_map(|field| Some(field.field("declarator")?.part("name")))
            .collect(),
    };
    let pattern = if names.len() == 1 { names.remove(0) } else { Code::list(names) };
    Some((pattern, source.part("name").call(Vec::new(), source.span())))
}

fn method(node: Syntax, is_run: bool, is_junit3: bool) -> Code {
    let annotations = annotations(node);
    let has = |names| annotations.iter().any(|(name, _)| is_listed(name, names));
    let is_test = has(TESTS) || (is_junit3 && node.field_text("name").starts_with("test"));
    let function = function(node);
    if has("Before BeforeEach BeforeAll BeforeClass") {
        return Function { name: None, ..function }.into();
    } else if !is_test || !is_run || has_modifier(node, "private") || has_modifier(node, "static") {
        return function.into();
    }
    let Function { parameters, mut body, .. } = function;
    let mut patterns: Vec<_> = parameters.into_iter().map(|parameter| parameter.pattern).collect();
    let pattern = if patterns.len() == 1 { patterns.remove(0) } else { Code::list(patterns) };
    for &(name, annotation) in &annotations {
        if let Some(class) = element(annotation, "expected").filter(|_| name == "Test") {
            body = body
                .cannot_fail_if(catches_failures(class.text()))
                .raises(Some(code(class)), None)
                .checked(annotation.span());
        }
    }
    if let Some(rows) =
        annotations.iter().find_map(|&(name, annotation)| rows(name, annotation, node))
    {
        body = Code::each(pattern, rows, body);
    }
    Code::Test(titled(node, body))
}

fn rows(source: &str, annotation: Syntax, method: Syntax) -> Option<Code> {
    let given = annotation
        .field("arguments")
        .and_then(Syntax::first)
        .map(|first| code(first.field("value").unwrap_or(first)));
    match source {
        "ValueSource" => given,
        "MethodSource" => {
            let name = given.as_ref().and_then(Code::as_text).unwrap_or(method.field_text("name"));
            Some(Code::name(name).call(Vec::new(), annotation.span()))
        }
        "CsvSource" => {
            let delimiter =
                element(annotation, "delimiter").or(element(annotation, "delimiterString"));
            let delimiter = delimiter.map_or(",", |written| literal::unquoted(written.text()));
            let texts =
                match code(element(annotation, "value").or(element(annotation, "textBlock"))?) {
                    Code::Compound(Form::List, texts) => texts,
                    text => vec![text],
                };
            let lines = texts.iter().filter_map(Code::as_text).flat_map(str::lines).map(str::trim);
            let row = |line: &str| match line.contains(delimiter) {
                true => Code::list(line.split(delimiter).map(literal::cell)),
                false => literal::cell(line),
            };
            Some(Code::list(
                lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(row),
            ))
        }
        _ => None,
    }
}
