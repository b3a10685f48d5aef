//! Go, with testing and testify.

mod calls;
mod expressions;

use self::expressions::function;
use super::folders::{self, folders};
use super::language::{Language, Tokens, Translation, UnderTest, split_answer};
use crate::model::facts::Collected;
use crate::model::names::{file_name, is_listed};
use crate::source::code::{Code, Function, Span, Titled};
use crate::source::syntax::{Syntax, code};

pub const GO: Language = Language {
    extensions: &["go"],
    grammar: |_| tree_sitter_go::LANGUAGE.into(),
    collected,
    is_for_helpers,
    translate,
    may_call,
    inline_tests: None,
    code: expressions::translate,
    has_script_tests: false,
    check_words: &[
        "assert", "require.", "expect", "should", "fail", "fatal", "t.error", "panic", "verify",
    ],
    skip_words: &[],
    logging: "print println Printf Println Log Logf log debug info warn",
    self_names: "self this",
    tokens: Tokens {
        has_no_effect: |_| false,
        is_import: |node| matches!(node.kind(), "import_declaration" | "package_clause"),
        marks: &[],
        test_items: None,
    },
    under_test: UnderTest {
        definitions: &[
            "function_declaration",
            "method_declaration",
            "type_spec",
            "field_declaration",
            "const_spec",
            "var_spec",
            "method_elem",
        ],
        answers: &["if_statement", "expression_case", "keyed_element"],
        answer_signs: &["if", "case", ":"],
        split_answer,
        introspection: &[
            "Getenv",
            "LookupEnv",
            "os.Args",
            "flag.Lookup",
            "runtime.Caller",
            "testing.Testing(",
        ],
        runners: "",
        comment_marks: &["/", "*"],
    },
};

/// Build tags that nobody ever sets.
const UNSET_TAGS: &str = "ignore never skip disabled broken none todo false exclude";

const SYSTEMS: &str =
    "windows linux darwin freebsd openbsd netbsd plan9 solaris js wasm arm arm64 386";

fn collected(path: &str) -> Collected {
    let name = file_name(path);
    if name.ends_with("_test.go") && !name.starts_with(['_', '.']) {
        Collected::Yes
    } else {
        Collected::No
    }
}

/// By custom, the helpers for the package `store` are in `storetest`.
fn is_for_helpers(folder: &str) -> bool {
    folders::is_for_helpers(folder)
        || (folder.ends_with("test") && !is_listed(folder, "latest contest attest backtest"))
}

/// All the test files of a folder see each other's helpers.
fn may_call(text: &str, helper: &str) -> bool {
    let declarations = helper.lines().filter_map(|line| line.strip_prefix("func "));
    let mut names = declarations.filter_map(|rest| {
        let after_receiver = if rest.starts_with('(') { rest.split_once(") ")?.1 } else { rest };
        after_receiver.split(['(', '[']).next()
    });
    names.any(|name| {
        !is_test(name) && !name.starts_with("Benchmark") && text.contains(&format!("{name}("))
    })
}

fn is_test(name: &str) -> bool {
    let rest = ["Test", "Fuzz", "Example"].into_iter().find_map(|start| name.strip_prefix(start));
    name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn translate(root: Syntax, path: &str) -> Translation {
    let constraint = root.file_start().lines().zip(1..).find_map(|(text, line)| {
        let tags = text.strip_prefix("//go:build ").or(text.strip_prefix("// +build "))?;
        let start = root.file_start().find(text)?;
        let span = Span { line, start, end: start + text.len() };
        let is_never = !tags.contains("||")
            && tags.split([' ', '&', ',']).any(|tag| is_listed(tag, UNSET_TAGS));
        Some(if is_never { Code::Skip(span) } else { Code::Skip(span).sometimes(span) })
    });
    let is_for_one_system = path.rsplit('_').nth(1).is_some_and(|word| is_listed(word, SYSTEMS));
    let system = is_for_one_system.then(|| Code::Skip(Span::FILE).sometimes(Span::FILE));
    let (set_up, others): (Vec<_>, Vec<_>) = root.children().partition(is_set_up);
    let declarations = set_up.into_iter().chain(others).map(declaration);
    let statements = constraint.into_iter().chain(system).chain(declarations);
    Translation {
        code: Code::Block(statements.collect()),
        imports: folders(path).take(1).map(str::to_owned).chain(helper_packages(root)).collect(),
    }
}

/// The folders that an imported package of helpers may be, whatever the module is called.
fn helper_packages(root: Syntax) -> impl Iterator<Item = String> {
    let imports = root.children().filter(|child| child.kind() == "import_declaration");
    let paths = imports.flat_map(|import| import.text().split('"').skip(1).step_by(2));
    let paths = paths.filter(|path| !path.starts_with("net/") && is_for_helpers(file_name(path)));
    paths.flat_map(|path| {
        path.match_indices('/').map(|(slash, _)| format!("{}/", &path[slash + 1..]))
    })
}

fn is_set_up(node: &Syntax) -> bool {
    is_listed(node.field_text("name"), "SetupTest SetupSuite")
}

fn declaration(node: Syntax) -> Code {
    let (name, span) = (node.field_text("name"), node.span());
    if node.field("body").is_none() {
        return code(node);
    }
    let printed =
        || node.text().split_once("// Output:").or(node.text().split_once("// Unordered output:"));
    let test = |body| {
        Code::Test(Box::new(Titled { title: name.to_owned(), span, body, ..Titled::default() }))
    };
    let member = match name.starts_with("Example").then(printed) {
        _ if is_set_up(&node) => Function { name: None, ..function(node) }.into(),
        Some(Some((_, printed))) => {
            let printed = Code::text(&printed.split_whitespace().collect::<String>());
            test(Code::binary(node.part("body"), "==", printed).checked(span))
        }
        None if is_test(name) => test(node.part("body")),
        _ => return function(node).into(),
    };
    let Some(receiver) = node.field("receiver").and_then(Syntax::first) else { return member };
    let title = receiver.field_text("type").trim_start_matches('*').to_owned();
    Code::Suite(Box::new(Titled {
        title,
        is_continued: true,
        span,
        body: member,
        ..Titled::default()
    }))
}
