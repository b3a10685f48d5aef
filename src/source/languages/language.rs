//! All that the rest of the program needs to know of a language.

use std::ops::Range;

use crate::model::facts::Collected;
use crate::source::code::Code;
use crate::source::syntax::Syntax;

pub struct Language {
    pub extensions: &'static [&'static str],
    /// For the file at this path.
    pub grammar: fn(&str) -> tree_sitter::Language,
    pub collected: fn(&str) -> Collected,
    /// Whether a folder of this name holds helpers for the tests of others.
    pub is_for_helpers: fn(&str) -> bool,
    /// A whole file, given with its path.
    pub translate: fn(Syntax, &str) -> Translation,
    /// One statement or expression.
    pub code: fn(Syntax) -> Code,
    /// Whether the first text may call something in the second, which is among its imports.
    pub may_call: fn(&str, &str) -> bool,
    /// Where the tests start in a file of code under test, if the language allows them there.
    pub inline_tests: Option<fn(&str) -> Option<usize>>,
    /// Whether its runners take a file that only has checks at its top level for a test.
    pub has_script_tests: bool,
    /// Parts of the names of its checks, in lower case.
    pub check_words: &'static [&'static str],
    /// Parts of the names of the calls by which a class may skip the tests that it passes on.
    pub skip_words: &'static [&'static str],
    /// The calls that only tell a person something.
    pub logging: &'static str,
    /// What a method calls its own object or class.
    pub self_names: &'static str,
    pub under_test: UnderTest,
    pub tokens: Tokens,
}

/// What it takes to tell whether an edit changes what runs.
pub struct Tokens {
    /// Whether the node is only for readers and type checkers.
    pub has_no_effect: fn(Syntax) -> bool,
    pub is_import: fn(Syntax) -> bool,
    /// The kinds of node that belong to the one after them, as a decorator does.
    pub marks: &'static [&'static str],
    /// Finds the items of a file that are built only for tests.
    pub test_items: Option<FindSpans>,
}

type FindSpans = fn(Syntax) -> Vec<Range<usize>>;

/// What is looked for in the code under test.
pub struct UnderTest {
    /// The kinds of node that define a name which a test can refer to.
    pub definitions: &'static [&'static str],
    /// The kinds of node that give a result for a condition or a key.
    pub answers: &'static [&'static str],
    /// The first line of each of those has one of these, or starts with a bracket.
    pub answer_signs: &'static [&'static str],
    /// The question and the result of such a node.
    pub split_answer: for<'t> fn(Syntax<'t>) -> [Vec<Syntax<'t>>; 2],
    /// How code asks about the process that it runs in.
    pub introspection: &'static [&'static str],
    /// The names of its test runners, in lower case.
    pub runners: &'static str,
    /// What a line of a comment starts with.
    pub comment_marks: &'static [&'static str],
}

pub struct Translation {
    pub code: Code,
    /// The paths at which its helpers may be. One that ends in `/` stands for a folder's test files.
    pub imports: Vec<String>,
}

impl Language {
    pub fn seems_to_check(&self, text: &str) -> bool {
        mentions(text, self.check_words)
    }
}

/// Whether the text has any of these, in either case.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// A condition and its consequence, or else a node's first child and the others.
pub fn split_answer(node: Syntax<'_>) -> [Vec<Syntax<'_>>; 2] {
    match (node.field("condition"), node.field("consequence")) {
        (Some(condition), Some(consequence)) => [vec![condition], vec![consequence]],
        _ => [node.children().take(1).collect(), node.children().skip(1).collect()],
    }
}
