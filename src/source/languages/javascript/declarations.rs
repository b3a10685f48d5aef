//! Which declarations are tests, with their skips and tables.

use std::iter;

use super::parts::{Link, arguments, function, is_function, is_test_context, links};
use crate::model::names::is_listed;
use crate::model::term::Form;
use crate::source::code::{Code, Function, SPREAD, Span, Titled};
use crate::source::literal;
use crate::source::syntax::{Syntax, code};

/// A call that declares a test or a suite: `it(…)`, `describe.skip(…)`, `test.each(…)(…)`.
pub fn declaration(node: Syntax) -> Option<Code> {
    let callee = node.field("function")?;
    let choice = callee.first().filter(|inner| {
        callee.kind() == "parenthesized_expression" && inner.kind() == "ternary_expression"
    });
    let links = links(choice.map_or(Some(callee), |choice| choice.field("consequence"))?);
    let root = links.first()?.name;
    let word = root
        .strip_prefix(['x', 'f'])
        .filter(|word| is_listed(word, "it test describe context"))
        .unwrap_or(root);
    let has = |names: &str| links.iter().any(|link| is_listed(link.name, names));
    let is_variant = |start| {
        word.strip_prefix(start).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    let is_suite =
        has("describe suite") || is_listed(word, "describe context") || is_variant("describe");
    let is_subtest = links.get(1).is_some_and(|link| link.name == "test")
        && (is_listed(word, "t st tap") || is_test_context(word, node));
    let is_standard = is_listed(word, "it test tape specify describe context suite");
    let modifiers = "skip only todo each for concurrent sequential serial parallel failing fails fail fixme skipIf runIf if describe test shuffle";
    let is_modified = links.iter().skip(1).all(|link| is_listed(link.name, modifiers));
    if !is_modified
        || !(is_standard || is_suite || is_subtest || is_variant("it") || is_variant("test"))
    {
        return None;
    }
    let (span, arguments) = (node.span(), node.arguments());
    let (&title, rest) = arguments.split_first()?;
    let is_text = matches!(title.kind(), "string" | "template_string");
    let position = rest
        .iter()
        .position(is_function)
        .or(rest.iter().position(|other| other.kind() != "object").filter(|_| is_standard));
    // Playwright's `test.skip(condition, "why")` declares nothing, nor does `it.each(rows)` yet.
    let is_whole = position
        .map_or(is_text && is_standard, |position| is_text || rest[position].kind() != "string");
    if !is_whole
        || links.last().is_some_and(|link| {
            link.call.is_none() && is_listed(link.name, "each for skipIf runIf if")
        })
    {
        return None;
    }

    let options = rest
        .iter()
        .find(|other| other.kind() == "object")
        .map(|options| options.parts())
        .unwrap_or_default();
    let option_marks =
        ["skip", "todo", "fails"].into_iter().filter_map(|name| Code::named(&options, name));
    let mut marks: Vec<_> =
        option_marks.map(|condition| Code::skip_if(condition.clone(), span)).collect();
    marks.extend(links.iter().filter_map(|link| mark(*link, span)));
    if root.starts_with('x') || position.is_none() {
        marks.push(Code::Skip(span));
    }
    if choice.is_some_and(|choice| choice.text().contains("skip")) {
        marks = vec![Code::Skip(span).sometimes(span)];
    }
    let table =
        links.iter().find(|link| is_listed(link.name, "each for")).and_then(|link| link.call);
    let body = position
        .map(|position| body(rest[position], &rest[position + 1..], table))
        .unwrap_or_default();
    let title = match is_text {
        true => literal::unescaped(literal::unquoted(title.text())),
        false => title.text().to_owned(),
    };
    let titled = Box::new(Titled {
        // tape reports a subtest without its parent.
        display_name: (is_subtest && is_text).then(|| title.clone()),
        title,
        span,
        is_focused: has("only") || root.starts_with('f') || Code::named(&options, "only").is_some(),
        marks,
        body,
        ..Titled::default()
    });
    Some(if is_suite { Code::Suite(titled) } else { Code::Test(titled) })
}

fn mark(link: Link, span: Span) -> Option<Code> {
    let condition = || arguments(link.call?).into_iter().next();
    match link.name {
        "skip" | "todo" | "failing" | "fails" | "fail" | "fixme" => Some(Code::Skip(span)),
        "skipIf" => Some(Code::skip_if(condition()?, span)),
        "runIf" | "if" => Some(Code::skip_if(condition()?.negated(), span)),
        _ => None,
    }
}

/// `extra` are the arguments after the function, which AVA hands to a macro.
fn body(callback: Syntax, extra: &[Syntax], table: Option<Syntax>) -> Code {
    let (mut patterns, body) = if is_function(&callback) {
        let Function { parameters, body, .. } = function(callback);
        (
            parameters.into_iter().map(|parameter| parameter.pattern).collect(),
            Code::Block(body.into_statements()),
        )
    } else {
        let first = if table.is_some() {
            Code::Compound(SPREAD, vec![Code::name("row")])
        } else {
            Code::name("t")
        };
        let arguments = iter::once(first).chain(extra.iter().copied().map(code)).collect();
        (vec![Code::name("row")], code(callback).call(arguments, callback.span()).known_to_check())
    };
    let Some(table) = table else { return body };
    let rows = match table.field("arguments") {
        Some(template) if template.kind() == "template_string" => template_rows(template),
        _ => arguments(table).into_iter().next().unwrap_or_default(),
    };
    let is_spread = patterns.len() > 1 && table.field_text("function").ends_with("each");
    patterns.truncate(if is_spread { patterns.len() } else { 1 });
    Code::each(
        if is_spread { Code::list(patterns) } else { patterns.pop().unwrap_or_default() },
        rows,
        body,
    )
}

/// A table with a heading of names, and a substitution in each cell.
fn template_rows(template: Syntax) -> Code {
    let heading =
        literal::unquoted(template.text()).trim_start().lines().next().unwrap_or_default();
    let names: Vec<_> = heading.split('|').map(str::trim).collect();
    let cells: Vec<_> =
        template.children().filter(|cell| cell.kind() == "template_substitution").collect();
    let row = |cells: &[Syntax]| {
        iter::zip(&names, cells).map(|(name, cell)| Code::field(name, code(*cell))).collect()
    };
    Code::list(cells.chunks(names.len()).map(|cells| Code::Compound(Form::Record, row(cells))))
}
