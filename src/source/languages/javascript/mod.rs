//! JavaScript and TypeScript, with Jest, Vitest, Mocha and Chai, node:test, Playwright, AVA and tape.

mod calls;
mod declarations;
mod expressions;
mod parts;
mod tokens;

use self::calls::CHECK_WORDS;
use self::expressions::block;
use super::folders::{folders, is_among_tests, is_for_helpers};
use super::language::{Language, Translation, UnderTest, split_answer};
use crate::model::facts::Collected;
use crate::model::names::{file_name, is_in_folder};
use crate::source::literal;
use crate::source::syntax::Syntax;

pub const JAVASCRIPT: Language = Language {
    extensions: &["ts", "js", "tsx", "jsx", "mts", "mjs", "cts", "cjs"],
    grammar,
    collected,
    is_for_helpers,
    translate,
    may_call: |_, _| true,
    inline_tests: None,
    code: expressions::translate,
    has_script_tests: true,
    check_words: CHECK_WORDS,
    skip_words: &[],
    logging: "print log debug info warn",
    self_names: "this self",
    tokens: tokens::TOKENS,
    under_test: UnderTest {
        definitions: &[
            "function_declaration",
            "generator_function_declaration",
            "class_declaration",
            "method_definition",
            "variable_declarator",
            "public_field_definition",
            "property_signature",
            "method_signature",
            "enum_declaration",
            "export_specifier",
            "assignment_expression",
            "pair",
        ],
        answers: &[
            "if_statement",
            "ternary_expression",
            "switch_case",
            "pair",
            "array",
            "arguments",
        ],
        answer_signs: &["if", "case", ":", "=>", "Map", ".set("],
        split_answer,
        introspection: &[".env", "process.argv", "typeof", "global", "navigator."],
        runners: "jest vitest mocha webdriver",
        comment_marks: &["/", "*"],
    },
};

fn grammar(path: &str) -> tree_sitter::Language {
    match path.rsplit('.').next() {
        Some("ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ => tree_sitter_javascript::LANGUAGE.into(),
    }
}

fn collected(path: &str) -> Collected {
    let stem = file_name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
    let last_word = stem.rsplit(['.', '-', '_']).next().unwrap_or(stem);
    let is_named_so =
        matches!(last_word, "test" | "spec" | "cy" | "e2e") || stem.starts_with("test-");
    if (is_named_so && stem != "spec") || is_in_folder(path, "__tests__") {
        Collected::Yes
    } else if is_among_tests(path) {
        Collected::IfConfigured
    } else {
        Collected::No
    }
}

fn translate(root: Syntax, path: &str) -> Translation {
    let specifier = |statement: Syntax| {
        let required = || {
            statement
                .first()?
                .field("value")
                .filter(|value| value.field_text("function") == "require")
        };
        let written =
            statement.field("source").or_else(|| required()?.field("arguments")?.first())?;
        locations(literal::unquoted(written.text()), path)
    };
    Translation {
        code: block(root),
        imports: root.children().filter_map(specifier).flatten().collect(),
    }
}

/// What is not a relative path may be an alias for one from the root, as `@/test/carts` is.
fn locations(specifier: &str, path: &str) -> Option<Vec<String>> {
    let name = specifier.trim_start_matches(['.', '/', '@', '~', '#']);
    let is_relative = specifier.starts_with('.');
    let folder = if is_relative {
        folders(path).nth(specifier.matches("../").count())?
    } else if path.starts_with("src/") {
        "src/"
    } else {
        ""
    };
    if !is_relative && !name.contains("test") {
        return None;
    }
    // TypeScript is imported under the name that it is compiled to.
    let stem = JAVASCRIPT
        .extensions
        .iter()
        .find_map(|ending| name.strip_suffix(ending)?.strip_suffix('.'))
        .unwrap_or(name);
    let files = JAVASCRIPT.extensions.iter().map(|ending| format!("{folder}{stem}.{ending}"));
    Some(
        files
            .chain(
                ["ts", "js", "tsx", "jsx"].map(|ending| format!("{folder}{stem}/index.{ending}")),
            )
            .collect(),
    )
}
