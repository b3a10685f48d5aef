//! Macros, whose arguments are mere tokens to the grammar.

use bstr::ByteSlice;

use super::parts::{configuration, fits};
use crate::source::code::{Code, Function, JOINED};
use crate::source::languages::language::mentions;
use crate::source::syntax::{Syntax, code};

pub const CHECK_WORDS: &[&str] = &["assert", "expect", "should", "fail", "panic", "verify"];

/// The text of a macro that this file defines.
pub fn macro_definition<'t>(node: Syntax<'t>, name: &str) -> Option<&'t str> {
    let (text, opening) = (node.file_text(), format!("macro_rules! {name} "));
    let start = text.as_bytes().find(&opening)?;
    let (above, rules) = (&text[..start], &text[start + opening.len()..]);
    let indent = above.rsplit('\n').next().unwrap_or_default();
    rules.split(&format!("\n{indent}}}")).next()
}

/// A macro of one plain rule is followed as a function is. Any other is known only by its text.
pub fn definition(node: Syntax) -> Code {
    let name = format!("{}!", node.field_text("name"));
    let as_function = || {
        let [rule] = node.children().skip(1).collect::<Vec<_>>()[..] else { return None };
        let body = rule
            .field("right")
            .filter(|body| !body.text().contains("$(") && !body.text().contains("#["))?;
        let read = |root: Syntax| root.first().filter(|_| !root.has_error()).map(code);
        let body = body.reparse(["{", &inside(body).replace('$', "_"), "\n};"], read)?;
        let parameters = rule.field("left")?.children().filter_map(|binding| binding.field("name"));
        let parameters =
            parameters.map(|name| Code::name(&name.text().replace('$', "_")).into()).collect();
        Some(
            Function {
                name: Some(name.as_str().into()),
                parameters,
                body,
                is_async: false,
                span: node.span(),
            }
            .into(),
        )
    };
    as_function()
        .unwrap_or_else(|| Code::declare(Code::name(&name), Code::text(&without_layout(node))))
}

/// Its text without comments, white space and trailing commas. Strings stay as they are.
fn without_layout(node: Syntax) -> String {
    let dense = |text: &str| {
        let text: String = text.split_whitespace().collect();
        text.replace(",)", ")").replace(",]", "]").replace(",}", "}")
    };
    let (mut text, mut tokens, mut read) = (String::new(), String::new(), 0);
    node.visit(|inner| {
        let is_string = inner.kind().ends_with("string_literal");
        if !is_string && !inner.kind().ends_with("comment") {
            return true;
        }
        let start = inner.span().start - node.span().start;
        tokens += node.text().get(read..start).unwrap_or_default();
        read = start + inner.text().len();
        if is_string {
            text += &dense(&std::mem::take(&mut tokens));
            text += inner.text();
        }
        false
    });
    text + &dense(&(tokens + node.text().get(read..).unwrap_or_default()))
}

/// The text between a macro's brackets.
pub fn inside(tokens: Syntax<'_>) -> &str {
    tokens.text().get(1..tokens.text().len().saturating_sub(1)).unwrap_or_default()
}

pub fn expressions(tokens: Syntax, text: &str) -> Vec<Code> {
    let read =
        |root: Syntax| root.first()?.first().filter(|_| !root.has_error()).map(Syntax::parts);
    tokens.reparse(["[", text, "\n];"], read).unwrap_or_else(|| vec![raw_tokens(tokens)])
}

fn raw_tokens(tokens: Syntax) -> Code {
    let token =
        |token: Syntax| if token.kind() == "token_tree" { raw_tokens(token) } else { code(token) };
    Code::other(tokens.children().map(token))
}

/// `value, pattern if guard`, and perhaps a message.
fn fits_in_macro(tokens: Syntax) -> Option<Code> {
    let mut commas = tokens
        .tokens()
        .filter(|token| token.kind() == ",")
        .map(|comma| comma.span().start - tokens.span().start - 1);
    let (text, middle) = (inside(tokens), commas.next()?);
    let arm = format!(
        "{})){{{}",
        &text[..middle],
        &text[middle + 1..commas.next().unwrap_or(text.len())]
    );
    tokens.reparse(["match((", &arm, "=>0};"], |root| {
        let matching = root.first()?.first()?;
        Some(fits(matching.part("value"), matching.field("body")?.first()?.field("pattern")?))
    })
}

/// `format!("{a} {}", b)` as its pieces.
fn formatted(mut arguments: Vec<Code>) -> Code {
    let Some(template) = arguments.first().and_then(Code::as_text).map(str::to_owned) else {
        return Code::other(arguments);
    };
    let values = arguments.split_off(1);
    let mut unnamed = values.iter().cloned();
    let assigned = |name: &str| {
        values.iter().find_map(|value| match value {
            Code::Assign(binding) if binding.pattern.last_name() == Some(name) => {
                Some(binding.value.clone())
            }
            _ => None,
        })
    };
    let piece = |(position, piece): (usize, &str)| match (
        position % 2,
        piece.split(':').next().unwrap_or(piece),
    ) {
        (0, _) => Code::text(piece),
        (_, "") => unnamed.next().unwrap_or_default(),
        (_, name) => assigned(name).unwrap_or_else(|| Code::name(name)),
    };
    let unbraced = template.replace("{{", "(").replace("}}", ")");
    Code::Compound(JOINED, unbraced.split(['{', '}']).enumerate().map(piece).collect())
}

pub fn invocation(node: Syntax) -> Code {
    let (Some(tokens), span) = (node.child("token_tree"), node.span()) else {
        return Code::Nothing;
    };
    let name = node.field_text("macro").rsplit("::").next().unwrap_or_default();
    let name = name.strip_prefix("debug_").or(name.strip_prefix("prop_")).unwrap_or(name);
    let arguments = || expressions(tokens, inside(tokens));
    match name {
        "assert" | "ensure" => arguments().into_iter().next().unwrap_or_default().checked(span),
        "assert_eq" | "assert_ne" => {
            Code::matcher(name, arguments().into_iter().take(2)).checked(span)
        }
        "matches" => fits_in_macro(tokens).unwrap_or_else(|| raw_tokens(tokens)),
        "assert_matches" => {
            fits_in_macro(tokens).unwrap_or_else(|| raw_tokens(tokens)).checked(span)
        }
        "panic" | "unreachable" | "bail" => Code::Fail(span),
        "todo" | "unimplemented" => Code::Throw(span),
        "vec" => Code::list(arguments()),
        "cfg" => configuration(tokens).remove(0),
        "format" => formatted(arguments()),
        "println" | "eprintln" | "write" | "writeln" | "concat" | "json" => {
            Code::name(name).call(arguments(), span)
        }
        // insta's `@"…"` becomes a second argument.
        _ if name.ends_with("_snapshot") && tokens.child("@").is_some() => {
            let operands = expressions(tokens, &inside(tokens).replacen('@', " ", 1));
            Code::matcher("equal", operands).checked(span)
        }
        _ => {
            let call = || Code::name(&format!("{name}!")).call(arguments(), span);
            match macro_definition(node, name) {
                Some(rules) if mentions(rules, CHECK_WORDS) => call().known_to_check(),
                Some(_) => Code::other(arguments()),
                None if name.contains("eq") => call().known_to_check(),
                None => call(),
            }
        }
    }
}
