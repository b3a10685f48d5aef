//! The findings about what can no longer be read, where a weakened test would otherwise go unseen.

use super::change::{Change, UnreadableFile};
use super::finding::{Finding, FindingKind::TestUnreadable, Subject};
use super::pairing;
use crate::model::facts::{Excerpt, TestFacts, Unreadable};
use crate::model::term::Digest;
use crate::model::text::quote;

/// One for each file that was audited, and now cannot be read at all.
pub fn findings(change: &Change) -> Vec<Finding> {
    let files = change.unreadable.iter().filter(|file| file.was_audited);
    files.map(|file| about_file(file, "This file can no longer be audited")).collect()
}

/// For a test that is gone, if its name has turned up where nothing can be read.
pub fn as_hidden(test: &TestFacts, change: &Change) -> Option<Finding> {
    let name = &test.outline.name;
    let mut pieces = change.unparsed.get(&name.file).into_iter().flatten();
    if let Some(piece) = pieces.find(|piece| piece.in_context().contains(&name.name)) {
        let subject = Subject { place: piece, test_before: Some(name), test_after: None };
        return Some(lost_in(subject, pairing::content(test)));
    }
    let has_gained_it = |unreadable: &&UnreadableFile| {
        change.file(&unreadable.path).is_some_and(|file| {
            file.text_after().contains(&name.name) && !file.text_before().contains(&name.name)
        })
    };
    let file = change.unreadable.iter().find(has_gained_it)?;
    Some(about_file(file, "Tests have moved to this file, which cannot be audited"))
}

/// The first new piece of the test that does not parse.
pub fn piece_in<'c>(test: &TestFacts, change: &'c Change) -> Option<&'c Excerpt> {
    let (pieces, bytes) = (change.unparsed.get(&test.outline.name.file)?, &test.declaration.bytes);
    let first = pieces.get(pieces.partition_point(|piece| piece.bytes.end <= bytes.start))?;
    (first.bytes.start < bytes.end).then_some(first)
}

/// For a test that has lost checks, and has a piece that does not parse at the subject's place.
pub fn lost_in(subject: Subject, lost: impl Digest) -> Finding {
    let detail = "This test no longer parses, and not all of its checks can be found; fix the syntax, or move what the audit cannot parse out of the test.";
    subject.block(TestUnreadable, lost, detail).showing(None, first_line(subject.place))
}

/// For any other test that has such a piece.
pub fn passed_over(subject: Subject) -> Finding {
    let detail = "A piece of this test does not parse, so the test was judged without it; look at that piece yourself.";
    subject.note(TestUnreadable, "passed over", detail).showing(None, first_line(subject.place))
}

fn first_line(piece: &Excerpt) -> Option<String> {
    piece.in_context().lines().next().map(|line| quote(line.trim()))
}

fn about_file(file: &UnreadableFile, what: &str) -> Finding {
    let (why, remedy) = match file.cause {
        Unreadable::UnknownLanguage => ("is in a language that is not read", "move them back"),
        Unreadable::TooLarge => ("is over 1 MiB, or cannot be opened", "split it"),
        Unreadable::NotText => ("has NUL bytes", "save it as UTF-8"),
        Unreadable::Generated => {
            ("is marked as generated in its first five lines", "take the mark out")
        }
        Unreadable::TooComplex => ("nests too deep, or takes too long to read", "simplify it"),
    };
    let detail = format!("{what}, as it {why}; {remedy}, or ask the user to accept that.");
    Subject::at(&Excerpt::start_of(&file.path)).block(TestUnreadable, (), detail)
}
