//! Which declarations are tests, with their skips and tables.

use super::macros::{definition, expressions, inside, macro_definition};
use super::parts::{configuration, function};
use crate::model::names::is_listed;
use crate::source::code::{Code, Function, Span, Titled};
use crate::source::syntax::{Syntax, code};

/// Where the files of modules are looked for, each with its `/`.
#[derive(Clone, Copy, Default)]
pub struct Folders<'a> {
    pub by_name: &'a str,
    /// For a module with a `#[path]`.
    pub by_path: &'a str,
}

/// Only items that exist for tests are kept: the code under test is not followed.
pub fn items(list: Syntax, is_for_tests: bool, folders: Folders) -> Code {
    let (mut statements, mut attributes) = (Vec::new(), Attributes::default());
    for item in list.children() {
        match item.kind() {
            "attribute_item" => attributes.add(item),
            "inner_attribute_item" => {
                attributes.add(item);
                statements.append(&mut attributes.skips);
            }
            _ => {
                let attributes = std::mem::take(&mut attributes);
                let is_for_tests = is_for_tests || attributes.is_for_tests;
                statements.extend(
                    translate_item(item, attributes, is_for_tests, folders).into_statements(),
                );
            }
        }
    }
    Code::Block(statements)
}

fn translate_item(
    item: Syntax,
    attributes: Attributes,
    is_for_tests: bool,
    folders: Folders,
) -> Code {
    let (title, span) = (item.field_text("name").to_owned(), item.span());
    match (item.kind(), item.field("body")) {
        ("function_item", _) if attributes.is_test => test(item, attributes),
        ("mod_item", body) => {
            let stem = format!("{}{title}", folders.by_name);
            let body = match body {
                Some(body) => {
                    let inner = &format!("{stem}/");
                    items(body, is_for_tests, Folders { by_name: inner, by_path: inner })
                }
                None => Code::Submodule {
                    paths: match &attributes.path {
                        // Only a path inside the worktree can be read.
                        Some(path) if path.starts_with('/') || path.contains("..") => Vec::new(),
                        Some(path) => {
                            vec![format!("{}{}", folders.by_path, path.trim_start_matches("./"))]
                        }
                        None => vec![format!("{stem}.rs"), format!("{stem}/mod.rs")],
                    },
                    is_for_tests: is_for_tests || title.contains("test"),
                },
            };
            Code::Suite(Box::new(Titled {
                title,
                span,
                marks: attributes.skips,
                body,
                ..Titled::default()
            }))
        }
        ("macro_invocation", _) => declared_by_macro(item, attributes),
        ("expression_statement", _) => {
            item.first().map(|inner| declared_by_macro(inner, attributes)).unwrap_or_default()
        }
        ("macro_definition", _) => definition(item),
        ("impl_item", Some(body)) => items(body, is_for_tests, folders),
        ("function_item" | "const_item" | "static_item", _) if is_for_tests => code(item),
        _ => Code::Nothing,
    }
}

#[derive(Default)]
struct Attributes {
    is_test: bool,
    is_for_tests: bool,
    skips: Vec<Code>,
    /// With the message that is expected, if one is.
    panic: Option<(Option<Code>, Span)>,
    rows: Vec<Code>,
    path: Option<String>,
}

impl Attributes {
    fn add(&mut self, item: Syntax) {
        let (Some(attribute), span) = (item.first(), item.span()) else { return };
        let path = attribute.first().map_or("", Syntax::text);
        let tokens = attribute.field("arguments");
        let message = || tokens.unwrap_or(attribute).child("string_literal").map(code);
        match path
            .strip_prefix("case::")
            .map_or(path.rsplit("::").next().unwrap_or(path), |_| "case")
        {
            "ignore" => self.skips.push(Code::Skip(span)),
            "path" => self.path = message().and_then(|path| Some(path.as_text()?.to_owned())),
            "should_panic" => self.panic = Some((message(), span)),
            "cfg" => {
                self.is_for_tests |= attribute.text().contains("test");
                self.skips.extend(
                    tokens.map(|tokens| {
                        Code::skip_if(configuration(tokens).remove(0).negated(), span)
                    }),
                );
            }
            "cfg_attr" if attribute.text().contains("ignore") => {
                self.skips.extend(
                    tokens.map(|tokens| Code::skip_if(configuration(tokens).remove(0), span)),
                );
            }
            name @ ("case" | "test_case") => {
                self.is_test |= name == "test_case";
                self.rows.extend(tokens.map(|tokens| Code::list(case_arguments(tokens))));
            }
            name => {
                self.is_test |=
                    is_listed(name, "test rstest quickcheck proptest") || name.ends_with("_test")
            }
        }
    }
}

/// `(1, 2 => 3 ; "title")`, as 1, 2 and 3.
fn case_arguments(tokens: Syntax) -> Vec<Code> {
    let end = tokens
        .child(";")
        .map_or(inside(tokens).len(), |title| title.span().start - tokens.span().start - 1);
    expressions(tokens, &inside(tokens)[..end].replace("=>", ", "))
}

fn test(item: Syntax, attributes: Attributes) -> Code {
    let Function { parameters, mut body, span, .. } = function(item);
    if let Some((message, span)) = attributes.panic {
        // Any failure is then a pass, so its own checks prove nothing.
        let is_caught = message.is_none();
        body = body.cannot_fail_if(is_caught).raises(None, message).checked(span);
    }
    if !attributes.rows.is_empty() {
        let mut patterns: Vec<_> =
            parameters.into_iter().map(|parameter| parameter.pattern).collect();
        if attributes
            .rows
            .iter()
            .all(|row| matches!(row, Code::Compound(_, cells) if cells.len() > patterns.len()))
        {
            patterns.push(Code::name("result"));
            body = Code::binary(body, "==", Code::name("result")).checked(span);
        }
        body = Code::each(Code::list(patterns), Code::list(attributes.rows), body);
    }
    let title = item.field_text("name").to_owned();
    Code::Test(Box::new(Titled { title, span, marks: attributes.skips, body, ..Titled::default() }))
}

/// `proptest! { #[test] fn … }`, or a project's own `my_test!(name, …)`.
fn declared_by_macro(node: Syntax, attributes: Attributes) -> Code {
    let (Some(tokens), name) = (node.child("token_tree"), node.field_text("macro")) else {
        return Code::Nothing;
    };
    if tokens.text().contains("#[test]") {
        // `x in 0..9` becomes a parameter of the same length.
        let as_items = inside(tokens).replace(" in ", " :  ");
        return tokens
            .reparse(["", &as_items, ""], |root| Some(items(root, true, Folders::default())))
            .unwrap_or_default();
    }
    let declares_test = name.contains("test")
        || macro_definition(node, name).is_some_and(|rules| rules.contains("#[test]"));
    let mut arguments = expressions(tokens, inside(tokens)).into_iter();
    let Some(Code::Name(title)) = arguments.next().filter(|_| declares_test) else {
        return Code::Nothing;
    };
    let (closures, values): (Vec<_>, Vec<_>) =
        arguments.partition(|argument| matches!(argument, Code::Function(_)));
    let check =
        closures.is_empty().then(|| Code::name(name).call(values, node.span()).known_to_check());
    let body = Code::Block(closures.into_iter().chain(check).collect());
    Code::Test(Box::new(Titled {
        title: title.to_string(),
        span: node.span(),
        marks: attributes.skips,
        body,
        ..Titled::default()
    }))
}
