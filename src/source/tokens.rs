//! Reads a file as the tokens that decide what it does.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::languages::Tokens;
use super::module::{Module, parse};
use super::syntax::Syntax;
use super::trace::follow;
use crate::model::facts::SourceFile;
use crate::model::names::{extension, is_listed};
use crate::model::term::digest;
use crate::model::tokens::{Surrounding, TestLayout, Token};

/// For the languages that have no grammar here: extensions, and what starts a comment in them.
const COMMENT_MARKS: [(&str, &[&str]); 3] = [
    ("rb sh bash ex exs pl t r jl cr nim ps1 py toml yml yaml", &["#"]),
    (
        "c cc cpp cxx h hpp cs fs kt kts scala groovy swift m mm php dart zig vue svelte js ts go rs java",
        &["//", "/*", "* ", "*/"],
    ),
    ("lua sql hs elm", &["--"]),
];
/// Where indentation is part of the meaning.
const INDENTED: &str = "py yml yaml hs elm nim fs md txt";

/// A file that cannot be parsed gives a token for each line.
pub fn tokens(file: &SourceFile) -> Vec<Token> {
    let mut tokens = Vec::new();
    match parse(file) {
        Ok((language, parsed)) if !parsed.root().has_error() => {
            let statements = parsed.root().tokens();
            statements.for_each(|node| collect(&language.tokens, node, 0, false, &mut tokens));
        }
        _ => tokens.extend(lines(file)),
    }
    tokens
}

fn lines(file: &SourceFile) -> impl Iterator<Item = Token> {
    let extension = extension(&file.path);
    let marks = COMMENT_MARKS.iter().find(|(extensions, _)| is_listed(extension, extensions));
    let marks = marks.map_or(&[][..], |(_, marks)| marks);
    let is_indented = is_listed(extension, INDENTED);
    file.text.lines().enumerate().filter_map(move |(number, line)| {
        let is_comment = marks.iter().any(|mark| format!("{} ", line.trim()).starts_with(mark));
        let remark = marks.first().and_then(|mark| line.split_once(&format!(" {mark} ")));
        // With a quote after it, the mark may be inside a string.
        let code = remark.filter(|(_, rest)| !rest.contains(['"', '\''])).map_or(line, |it| it.0);
        let code = if is_indented { code.trim_end() } else { code.trim() };
        let token = Token { digest: digest(code), lines: number..number + 1, is_import: false };
        (!is_comment && !code.is_empty()).then_some(token)
    })
}

/// `depth` stands in for the indentation and the parentheses, which formatters change.
fn collect(language: &Tokens, node: Syntax, depth: usize, is_import: bool, out: &mut Vec<Token>) {
    if (language.has_no_effect)(node) {
        return;
    }
    let (kind, is_import) = (node.kind(), is_import || (language.is_import)(node));
    let children: Vec<_> = node.tokens().collect();
    if children.is_empty() || kind.ends_with("string_content") {
        let is_punctuation = !node.is_named() || matches!(kind, "string_start" | "string_end");
        let marks: &[char] = if is_punctuation { &['"', '\'', ',', ';'] } else { &[] };
        let text = node.text().trim_matches(marks);
        let lines = node.span().line as usize - 1..node.last_line() as usize;
        out.extend((!text.is_empty()).then(|| Token {
            digest: digest((text, depth)),
            lines,
            is_import,
        }));
        return;
    }
    let nests = matches!(kind, "block" | "binary_expression" | "unary_expression")
        || kind.ends_with("_operator");
    for (position, &child) in children.iter().enumerate() {
        let is_parenthesis = kind == "parenthesized_expression" && !child.is_named();
        let introduces_a_type = matches!(child.kind(), ":" | "->")
            && children.get(position + 1).is_some_and(|&next| (language.has_no_effect)(next));
        if !is_parenthesis && !introduces_a_type {
            collect(language, child, depth + usize::from(nests), is_import, out);
        }
    }
}

/// None for a file that cannot be read whole.
pub fn test_layout(file: &Arc<SourceFile>) -> Option<TestLayout> {
    let (language, parsed) = parse(file).ok().filter(|(_, parsed)| !parsed.root().has_error())?;
    let facts = follow(&Module::new(file, language, &parsed), &[]).ok()?;
    let (subclasses, mut tests) = (facts.subclasses(), facts.tests);
    tests.sort_by_key(|test| test.declaration.bytes.start);
    let mut sorter = Sorter {
        language: &language.tokens,
        spans: tests.iter().map(|test| test.declaration.bytes.clone()).collect(),
        layout: TestLayout {
            tests: tests.into_iter().map(|test| (test.outline, 0)).collect(),
            subclasses,
            ..TestLayout::default()
        },
        marks: Vec::new(),
    };
    parsed.root().tokens().for_each(|node| sorter.sort(node, None));
    Some(sorter.layout)
}

/// Puts each piece of a file in its part of the layout.
struct Sorter<'a> {
    language: &'a Tokens,
    /// Those of the layout's tests.
    spans: Vec<Range<usize>>,
    layout: TestLayout,
    /// The decorators or attributes that belong to the next piece.
    marks: Vec<Token>,
}

impl Sorter<'_> {
    fn sort(&mut self, node: Syntax, among: Option<Range<usize>>) {
        let span = node.span();
        let from = |byte| self.spans.partition_point(|test| test.start < byte);
        let mut inside = from(span.start)..from(span.end);
        // A script is one test, which its first statement does not hold.
        while inside.start < inside.end && self.spans[inside.start].end > span.end {
            inside.start += 1;
        }
        let is_test = self.spans[inside.clone()].contains(&(span.start..span.end));
        if !inside.is_empty() && !is_test && node.tokens().next().is_some() {
            return node.tokens().for_each(|child| self.sort(child, Some(inside.clone())));
        }
        collect(self.language, node, 0, false, &mut self.marks);
        if self.language.marks.contains(&node.kind()) {
            return;
        }
        let tokens = mem::take(&mut self.marks);
        let digests: Vec<_> = tokens.iter().map(|token| token.digest).collect();
        if is_test {
            self.layout.tests[inside].iter_mut().for_each(|test| test.1 = digest(&digests));
        } else if (self.language.is_import)(node) {
            self.layout.imports.extend(digests);
        } else if !digests.is_empty() {
            self.layout.surroundings.push(Surrounding { digest: digest(&digests), among });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(path: &str, before: &str, after: &str) -> bool {
        let digests = |text: &str| {
            let file = SourceFile { path: path.to_owned(), text: text.to_owned() };
            Vec::from_iter(tokens(&file).iter().map(|token| token.digest))
        };
        digests(before) == digests(after)
    }

    #[test]
    fn comments_layout_and_types_are_left_out() {
        for (path, before, after) in [
            (
                "a.py",
                "def f(a, b=1):\n    return g('x', a)\n",
                "from typing import Any\ndef f(a: Any, b: int = 1) -> str:\n    \"\"\"Doc.\"\"\"\n    return (\n        g(\"x\", a,)  # why\n    )\n",
            ),
            (
                "a.ts",
                "function f(a) { return 'x' }",
                "interface A { b: 1 }\n/** Doc. */\nfunction f<T>(a: A): string {\n  return \"x\";\n}",
            ),
            ("a.rs", "fn f() -> u8 { 1 }", "/// Doc.\n#[inline]\nfn f() -> u8 {\n    1\n}"),
            (
                "a.go",
                "package a\nfunc f() int { return 1 }\n",
                "package a\n\n// f.\nfunc f() int {\n\treturn 1\n}\n",
            ),
            ("a.rb", "def f\n1\nend\n", "# Doc.\ndef f\n  1 # why\n\nend\n"),
        ] {
            assert!(is_same(path, before, after), "{path}");
        }
    }

    #[test]
    fn what_only_looks_like_layout_is_kept() {
        for (path, before, after) in [
            ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
            ("a.py", "x = a[1:]\n", "x = a[:1]\n"),
            ("a.py", "x = (a,)\n", "x = (a)\n"),
            ("a.py", "x = 'a\\n,'\n", "x = 'a\\n;'\n"),
            ("a.js", "x = a - (32 * 5) / 9", "x = ((a - 32) * 5) / 9"),
            ("a.js", "x = ','", "x = ';'"),
            ("a.rb", "x = 'a # b'\n", "x = 'a # c'\n"),
            ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
        ] {
            assert!(!is_same(path, before, after), "{before}");
        }
    }
}
