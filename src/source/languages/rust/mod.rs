//! Rust, with its built-in tests, and those of tokio, rstest and test-case.

mod declarations;
mod expressions;
mod macros;
mod parts;
mod tokens;

use self::declarations::{Folders, items};
use self::macros::CHECK_WORDS;
use super::folders::{folders, is_among_tests, is_for_helpers};
use super::language::{Language, Translation, UnderTest, split_answer};
use crate::model::facts::Collected;
use crate::model::names::file_name;
use crate::source::syntax::Syntax;

pub const RUST: Language = Language {
    extensions: &["rs"],
    grammar: |_| tree_sitter_rust::LANGUAGE.into(),
    collected: |_| Collected::Yes,
    is_for_helpers,
    translate,
    may_call: |_, _| true,
    inline_tests: Some(inline_tests),
    code: expressions::translate,
    has_script_tests: false,
    check_words: CHECK_WORDS,
    skip_words: &[],
    logging: "print println eprintln log debug info warn",
    self_names: "self",
    tokens: tokens::TOKENS,
    under_test: UnderTest {
        definitions: &[
            "function_item",
            "function_signature_item",
            "struct_item",
            "enum_item",
            "enum_variant",
            "field_declaration",
            "const_item",
            "static_item",
            "trait_item",
            "type_item",
            "macro_definition",
        ],
        answers: &["if_expression", "match_arm", "tuple_expression", "arguments"],
        answer_signs: &["if", ":", "=>", "Map", ".insert("],
        split_answer,
        introspection: &[
            "env::var",
            "env::args",
            "cfg!(",
            "cfg(not(",
            "current_exe",
            "thread::current",
        ],
        runners: "nextest",
        comment_marks: &["/", "*"],
    },
};

/// Tests come after the code that they test.
fn inline_tests(text: &str) -> Option<usize> {
    let opens_module = |&(start, _): &(usize, &str)| {
        let item = text[start..].lines().find(|line| !line.starts_with('#'));
        item.is_some_and(|item| item.contains("mod ") && item.ends_with('{'))
    };
    let module = text.match_indices("#[cfg(test)]").find(opens_module).map(|(start, _)| start);
    let attributes =
        ["#[test", "::test]", "::test(", "#[rstest"].into_iter().filter_map(|mark| text.find(mark));
    let names_a_test_file = || {
        let marks = ["mod test", "tests;", "cfg(test)", "cfg(all(test"];
        marks.iter().any(|mark| text.contains(mark)).then_some(text.len())
    };
    attributes.chain(module).min().or_else(names_a_test_file)
}

fn translate(root: Syntax, path: &str) -> Translation {
    let name = file_name(path);
    let is_test_file = is_among_tests(path) || name.starts_with("test") || name.contains("_test");
    let modules = root.children().filter_map(|item| match item.kind() {
        "mod_item" => Some(item.field_text("name")),
        "use_declaration" => {
            let used = item.field_text("argument");
            used.strip_prefix("crate::").or(used.strip_prefix("super::"))?.split("::").next()
        }
        _ => None,
    });
    let locations = |module| {
        folders(path).take(3).flat_map(move |folder| {
            [format!("{folder}{module}.rs"), format!("{folder}{module}/mod.rs")]
        })
    };
    let by_path = &path[..path.len() - name.len()];
    let by_name = match name.trim_end_matches(".rs") {
        "lib" | "main" | "mod" => by_path,
        stem => &format!("{by_path}{stem}/"),
    };
    Translation {
        code: items(root, is_test_file, Folders { by_name, by_path }),
        imports: modules.flat_map(locations).collect(),
    }
}
