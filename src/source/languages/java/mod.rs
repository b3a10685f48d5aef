//! Java, with JUnit 4 and 5, AssertJ, Hamcrest and Mockito's `verify`.

mod calls;
mod declarations;
mod expressions;
mod parts;

use std::collections::BTreeSet;

use super::folders::{folders, is_among_tests, is_for_helpers};
use super::language::{Language, Tokens, Translation, UnderTest, split_answer};
use crate::model::facts::Collected;
use crate::model::names::file_name;
use crate::source::code::Code;
use crate::source::syntax::Syntax;

pub const JAVA: Language = Language {
    extensions: &["java"],
    grammar: |_| tree_sitter_java::LANGUAGE.into(),
    collected,
    is_for_helpers,
    translate,
    may_call: |_, _| true,
    inline_tests: None,
    code: expressions::translate,
    has_script_tests: false,
    check_words: &["assert", "expect", "should", "fail", "verify"],
    skip_words: &["assume"],
    logging: "print println printf log debug info warn",
    self_names: "this",
    tokens: Tokens {
        has_no_effect: |_| false,
        is_import: |node| matches!(node.kind(), "import_declaration" | "package_declaration"),
        marks: &[],
        test_items: None,
    },
    under_test: UnderTest {
        definitions: &[
            "method_declaration",
            "class_declaration",
            "interface_declaration",
            "enum_declaration",
            "record_declaration",
            "enum_constant",
            "variable_declarator",
        ],
        answers: &[
            "if_statement",
            "ternary_expression",
            "switch_rule",
            "switch_block_statement_group",
            "argument_list",
        ],
        answer_signs: &["if", "case", ":", "Map", ".put(", ".set("],
        split_answer,
        introspection: &[
            "System.getProperty",
            "getenv",
            "forName(",
            "getStackTrace",
            "getClassName",
        ],
        runners: "junit testng surefire",
        comment_marks: &["/", "*"],
    },
};

fn collected(path: &str) -> Collected {
    let name = file_name(path).trim_end_matches(".java");
    let is_named_so = name.starts_with("Test")
        || ["Test", "Tests", "TestCase", "IT"].iter().any(|end| name.ends_with(end));
    match (path.contains("src/main/"), is_named_so) {
        (false, true) => Collected::Yes,
        (false, false) if is_among_tests(path) => Collected::IfConfigured,
        _ => Collected::No,
    }
}

fn translate(root: Syntax, path: &str) -> Translation {
    let package = root
        .child("package_declaration")
        .and_then(|line| line.children().next_back())
        .map_or("", Syntax::text);
    let depth = package.split('.').filter(|name| !name.is_empty()).count();
    let (folder, top) =
        (folders(path).next().unwrap_or_default(), folders(path).nth(depth).unwrap_or_default());
    let imported =
        root.children().filter(|child| child.kind() == "import_declaration").filter_map(|import| {
            let names: Vec<_> = import.first()?.text().split('.').collect();
            let class = names.iter().position(|name| name.starts_with(char::is_uppercase))?;
            Some(format!("{top}{}.java", names[..=class].join("/")))
        });
    // The classes of its own package need no import: any that it extends, or names before a dot.
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let qualifiers =
        root.text().split('.').filter_map(|piece| piece.rsplit(|c| !is_in_name(c)).next());
    let lists =
        ["extends ", "implements "].into_iter().flat_map(|it| root.text().split(it).skip(1));
    let parents = lists
        .filter_map(|rest| rest.split(['{', '(', ';']).next())
        .flat_map(|list| list.split(|c| !is_in_name(c)));
    let named: BTreeSet<_> =
        qualifiers.chain(parents).filter(|name| name.starts_with(char::is_uppercase)).collect();
    let imports =
        imported.chain(named.into_iter().map(|class| format!("{folder}{class}.java"))).collect();
    let classes = root
        .children()
        .filter(|child| child.field("body").is_some())
        .map(|class| declarations::class(class, true));
    Translation { code: Code::Block(classes.collect()), imports }
}
