//! Python, with pytest and unittest.

mod calls;
mod declarations;
mod expressions;
mod parts;
mod tokens;

use super::folders::{folders, is_among_tests, is_for_helpers};
use super::language::{self, Language, Translation, UnderTest};
use crate::model::facts::Collected;
use crate::model::names::file_name;
use crate::source::syntax::Syntax;

pub const PYTHON: Language = Language {
    extensions: &["py"],
    grammar: |_| tree_sitter_python::LANGUAGE.into(),
    collected,
    is_for_helpers,
    translate,
    may_call: |_, _| true,
    inline_tests: None,
    code: expressions::translate,
    has_script_tests: false,
    check_words: &["assert", "expect", "should", "fail", "verify"],
    skip_words: &["skipTest", "SkipTest", "pytest.skip", "assume"],
    logging: "print log debug info warn",
    self_names: "self cls",
    tokens: tokens::TOKENS,
    under_test: UnderTest {
        definitions: &[
            "function_definition",
            "class_definition",
            "default_parameter",
            "typed_default_parameter",
            "assignment",
        ],
        answers: &["if_statement", "elif_clause", "conditional_expression", "case_clause", "pair"],
        answer_signs: &["if", "case", ":"],
        split_answer,
        introspection: &["environ", "getenv", "sys.", "inspect.", "traceback."],
        runners: "pytest unittest",
        comment_marks: &["#"],
    },
};

fn collected(path: &str) -> Collected {
    let name = file_name(path);
    if name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py" {
        Collected::Yes
    } else if is_among_tests(path) || name.ends_with("_tests.py") {
        Collected::IfConfigured
    } else {
        Collected::No
    }
}

fn translate(root: Syntax, path: &str) -> Translation {
    let modules = root.children().flat_map(imported);
    let imports = modules.flat_map(|module| locations(&module, path)).collect();
    Translation { code: declarations::module(root), imports }
}

/// The dotted names that may be modules.
fn imported(statement: Syntax) -> Vec<String> {
    let names =
        statement.fields("name").into_iter().map(|name| name.field("name").unwrap_or(name).text());
    match (statement.kind(), statement.field_text("module_name")) {
        ("import_statement", _) => names.map(str::to_owned).collect(),
        ("import_from_statement", module) => {
            let dot = if module.ends_with('.') { "" } else { "." };
            names.map(|name| format!("{module}{dot}{name}")).chain([module.to_owned()]).collect()
        }
        _ => Vec::new(),
    }
}

/// An absolute import may start from any folder above the file.
fn locations(module: &str, path: &str) -> Vec<String> {
    let name = module.trim_start_matches('.');
    let (skipped, taken) = match module.len() - name.len() {
        0 => (0, usize::MAX),
        dots => (dots - 1, 1),
    };
    let stems = folders(path)
        .skip(skipped)
        .take(taken)
        .map(|folder| format!("{folder}{}", name.replace('.', "/")));
    stems
        .flat_map(|stem| {
            [format!("{stem}.py"), format!("{}/__init__.py", stem.trim_end_matches('/'))]
        })
        .collect()
}

fn split_answer(node: Syntax<'_>) -> [Vec<Syntax<'_>>; 2] {
    match node.children().collect::<Vec<_>>()[..] {
        [result, condition, _] if node.kind() == "conditional_expression" => {
            [vec![condition], vec![result]]
        }
        _ => language::split_answer(node),
    }
}
