//! What an edit did to one file: to its tests, and to its code.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag};

use crate::model::term::digest;
use crate::model::tokens::{Surrounding, TestLayout, Token};

/// How far an edit to the test side can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestEdit {
    /// New tests, new data files, comments or layout: no old test can tell.
    OnlyAdded,
    /// Tests in the file itself were edited or removed.
    Tests,
    /// A data file or a snapshot.
    Data,
    /// A fixture, a helper, a mock or a setting, which any test may depend on.
    Support,
}

impl TestEdit {
    pub fn between(before: &TestLayout, after: &TestLayout) -> Self {
        let old: HashSet<_> = before.tests.iter().map(|(test, _)| &test.name).collect();
        // A new class or `describe` block may bring its own fixtures.
        let reaches_old_tests = |piece: &&Surrounding| {
            let tests = piece.among.clone().and_then(|among| after.tests.get(among));
            tests.is_none_or(|tests| tests.iter().any(|(test, _)| old.contains(&test.name)))
        };
        let around = after.surroundings.iter().filter(reaches_old_tests).map(|it| it.digest);
        let imports: HashSet<_> = after.imports.iter().collect();
        let keeps_imports = before.imports.iter().all(|token| imports.contains(token))
            && (!after.tests.is_empty() || before.imports.len() == after.imports.len());
        if !keeps_imports || !around.eq(before.surroundings.iter().map(|it| it.digest)) {
            return Self::Support;
        }
        // Of two tests with one name, the later may be the one that runs.
        let now: HashMap<_, _> =
            after.tests.iter().map(|(test, text)| (&test.name, text)).collect();
        let then: HashMap<_, _> = before.tests.iter().map(|(it, text)| (&it.name, text)).collect();
        let is_as_it_was = then.iter().all(|(name, text)| now.get(name) == Some(text));
        if is_as_it_was { Self::OnlyAdded } else { Self::Tests }
    }
}

/// Lines that were replaced, and that do something else now. Lines are counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// The first line that matters, counted from 1.
    pub line: u32,
    /// The same for the same edit, wherever its lines are.
    pub digest: u64,
    /// Undoing imports alone shows nothing.
    pub is_only_imports: bool,
}

/// One version of a file.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
}

pub fn hunks(before: Text, after: Text) -> Vec<Hunk> {
    if digests(before.tokens, |_| true) == digests(after.tokens, |_| true) {
        return Vec::new();
    }
    let [old_lines, new_lines] = [before, after].map(|side| Vec::from_iter(side.text.lines()));
    let is_code = |token: &Token| !token.is_import;
    let is_code_same = digests(before.tokens, is_code) == digests(after.tokens, is_code);
    let edits = similar::capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines);
    let hunk = |(tag, old, new): (DiffTag, Range<usize>, Range<usize>)| {
        let (gone, come) = (on_lines(before.tokens, &old), on_lines(after.tokens, &new));
        if tag == DiffTag::Equal || digests(gone, |_| true) == digests(come, |_| true) {
            return None;
        }
        let code = (digests(gone, is_code), digests(come, is_code));
        let first = come.iter().find(|it| is_code(it)).map_or(0, |token| token.lines.start);
        Some(Hunk {
            line: first.max(new.start).min(new_lines.len().saturating_sub(1)) as u32 + 1,
            is_only_imports: is_code_same || code.0 == code.1,
            digest: digest(code),
            old,
            new,
        })
    };
    edits.iter().filter_map(|edit| hunk(edit.as_tag_tuple())).collect()
}

impl Hunk {
    /// The new text with these lines as they were.
    pub fn undone(&self, before: &str, after: &str) -> String {
        let old = before.lines().skip(self.old.start).take(self.old.len());
        let lines = after.lines().take(self.new.start).chain(old);
        lines.chain(after.lines().skip(self.new.end)).flat_map(|line| [line, "\n"]).collect()
    }
}

fn on_lines<'a>(tokens: &'a [Token], lines: &Range<usize>) -> &'a [Token] {
    let first = tokens.partition_point(|token| token.lines.end <= lines.start);
    let end = tokens.partition_point(|token| token.lines.start < lines.end);
    tokens.get(first..end).filter(|_| !lines.is_empty()).unwrap_or_default()
}

fn digests(tokens: &[Token], wanted: impl Fn(&Token) -> bool) -> Vec<u64> {
    tokens.iter().filter(|token| wanted(token)).map(|token| token.digest).collect()
}
