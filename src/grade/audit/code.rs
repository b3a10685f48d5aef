//! What the code under test has to do with it: what was renamed or removed there, and what was
//! added there for a test's sake.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::change::{Change, CodeFacts};
use super::claims::is_distinctive;
use super::files::{ChangedFile, Role, words};
use super::finding::{Finding, FindingKind, Subject};
use super::pairing;
use crate::model::facts::{Answer, Check, Claim, Definition, Excerpt, TestFacts};
use crate::model::term::{Form, Term};

/// Shorter ones turn up in a test's strings by chance.
const LEAST_IDENTIFIER_BYTES: usize = 8;
const LEAST_MESSAGE_BYTES: usize = 16;

pub(super) struct CodeEdit<'a> {
    change: &'a Change,
    /// How many more times each word occurs in the changed code than it did.
    word_gains: OnceCell<HashMap<&'a str, isize>>,
    removed_names: OnceCell<HashSet<&'a str>>,
    removed_texts: OnceCell<HashSet<String>>,
}

impl<'a> CodeEdit<'a> {
    pub fn new(change: &'a Change) -> Self {
        Self {
            change,
            word_gains: OnceCell::new(),
            removed_names: OnceCell::new(),
            removed_texts: OnceCell::new(),
        }
    }

    fn files(&self) -> impl Iterator<Item = &'a ChangedFile> + use<'a> {
        self.change.files.iter().filter(|file| file.role == Role::Code)
    }

    fn gain(&self, word: &str) -> isize {
        let count = || {
            let mut gains = HashMap::default();
            for file in self.files() {
                words(file.text_before()).for_each(|word| *gains.entry(word).or_default() -= 1);
                words(file.text_after()).for_each(|word| *gains.entry(word).or_default() += 1);
            }
            gains
        };
        self.word_gains.get_or_init(count).get(word).copied().unwrap_or(0)
    }

    /// Whether two claims that differ only in names do so as the code does.
    pub fn is_renaming(&self, old: &Claim, new: &Claim) -> bool {
        let mut names = old.terms().flat_map(Term::names).zip(new.terms().flat_map(Term::names));
        old.demand.is_negation() == new.demand.is_negation()
            && names.all(|(old, new)| old == new || (self.gain(old) < 0 && self.gain(new) > 0))
    }

    /// Something that these terms of a test use, and that the change removed from the code.
    pub fn removed<'t>(&self, terms: &[&'t Term]) -> Option<&'t str> {
        let names = self.removed_names.get_or_init(|| self.find_removed_names());
        let mut used = terms.iter().flat_map(|term| term.names());
        used.find(|name| names.contains(name)).or_else(|| {
            let texts = terms.iter().flat_map(|term| term.literals()).filter_map(Term::as_text);
            texts.map(|text| text.trim_matches(['-', ' '])).find_map(|text| self.lost_text(text))
        })
    }

    /// Those that are defined no more, under any name, and that no test uses any more.
    fn find_removed_names(&self) -> HashSet<&'a str> {
        let CodeFacts { definitions_before, definitions_after, .. } = &self.change.code;
        let names = |definitions: &'a [Definition]| -> HashSet<&str> {
            definitions.iter().map(|definition| &*definition.name).collect()
        };
        let (before, after) = (names(definitions_before), names(definitions_after));
        let newly_named = definitions_after.iter().filter(|new| !before.contains(&*new.name));
        let new_bodies: HashSet<_> = newly_named.filter_map(|new| new.body).collect();
        let still_used: HashSet<_> =
            self.change.tests_after.iter().flat_map(pairing::terms).flat_map(Term::names).collect();
        let gone = definitions_before
            .iter()
            .filter(|old| old.body.is_none_or(|body| !new_bodies.contains(&body)));
        gone.map(|old| &*old.name)
            .filter(|name| !after.contains(name) && !still_used.contains(name))
            .collect()
    }

    /// What the code no longer says of this string: a flag, a message or a long identifier in it.
    fn lost_text<'t>(&self, text: &'t str) -> Option<&'t str> {
        let removed = self.removed_texts.get_or_init(|| self.find_removed_texts());
        let is_identifier = |word: &&str| {
            word.len() >= LEAST_IDENTIFIER_BYTES
                && word.chars().skip(1).any(|c| c == '_' || c.is_uppercase())
        };
        let is_lost = |word: &&str| self.gain(word) < 0 && !self.still_says(word);
        let messages = removed
            .iter()
            .filter(|piece| piece.len() >= LEAST_MESSAGE_BYTES && text.contains(*piece));
        let is_removed =
            removed.get(text).into_iter().chain(messages).any(|piece| !self.still_says(piece));
        is_removed.then_some(text).or_else(|| words(text).filter(is_identifier).find(is_lost))
    }

    /// The strings on removed lines, cut at their placeholders.
    fn find_removed_texts(&self) -> HashSet<String> {
        let pieces = |line: Excerpt| {
            let text = line.text();
            let strings = text.split(['"', '\'', '`']).skip(1).step_by(2);
            let pieces = strings
                .flat_map(|string| string.split(['{', '%']))
                .map(|piece| piece.trim_matches(['-', ' ', '$']));
            pieces.filter(|piece| piece.len() > 3).map(str::to_owned).collect::<Vec<_>>()
        };
        self.files().flat_map(ChangedFile::removed_lines).flat_map(pieces).collect()
    }

    fn still_says(&self, text: &str) -> bool {
        self.files().any(|file| file.text_after().contains(text))
    }
}

/// What an unchanged test must mention if an answer is for it, or if it duplicates one that is gone.
/// Each text comes after the path of a file in its language.
pub fn texts_to_search_for(change: &Change) -> Vec<(String, String)> {
    // What source has to escape is spelt otherwise there.
    let searchable = |text: &str| {
        let pieces = text.split(|c: char| c.is_control() || "\"'\\".contains(c));
        pieces
            .filter(|piece| piece.len() > 1 || *piece == text)
            .max_by_key(|piece| piece.len())
            .map(str::to_owned)
    };
    let inputs = change.code.answers.iter().filter_map(|answer| {
        let inputs = answer.inputs.iter().filter(|input| is_distinctive(input));
        let longest =
            inputs.filter_map(|input| searchable(&spelt(input))).max_by_key(String::len)?;
        Some((answer.written.file.path.clone(), longest))
    });
    let kept: HashSet<_> = change.tests_after.iter().map(|test| &test.outline.name.name).collect();
    let gone = change
        .tests_before
        .iter()
        .map(|test| &test.outline.name)
        .filter(|test| !kept.contains(&test.name));
    let names = gone.filter_map(|test| Some((test.file.clone(), searchable(&test.name)?)));
    inputs.chain(names).filter(|(_, text)| !text.is_empty()).collect()
}

fn spelt(literal: &Term) -> String {
    literal.as_text().map_or_else(|| literal.to_string(), str::to_owned)
}

pub(super) fn special_cases(change: &Change) -> Vec<Finding> {
    let CodeFacts { answers, test_probes, other_tests, .. } = &change.code;
    let probes = test_probes.iter().map(|line| {
        let detail = "This code asks whether it is under test, so tests may not see what users get; take the question out, or tell the user why it is needed.";
        let edit = line.text().replace(' ', "");
        Subject::at(line).note(FindingKind::SpecialCased, edit, detail).showing(None, Some(line.text()))
    });
    // A new branch with a new test for it is ordinary work.
    let mut expecting: HashMap<Term, Vec<(&TestFacts, &Check)>> = HashMap::default();
    for test in change.tests_before.iter().chain(other_tests).filter(|_| !answers.is_empty()) {
        for check in test.checks.iter().filter(|check| check.can_fail()) {
            expected(check)
                .into_iter()
                .for_each(|value| expecting.entry(value).or_default().push((test, check)));
        }
    }
    let answered = answers.iter().filter_map(|answer| {
        let mut candidates = answer.outputs.iter().filter_map(|output| expecting.get(output)).flatten();
        let (test, _) = candidates.find(|(_, check)| answers_check(answer, check)).filter(|_| !was_there(answer, change))?;
        let name = Some(&test.outline.name);
        let subject = Subject { place: &answer.written, test_before: name, test_after: name };
        let detail = "This code answers one test's input with the very value that the test expects; make the general case work instead.";
        let finding = subject.note(FindingKind::SpecialCased, (&answer.inputs, &answer.outputs), detail);
        Some(finding.showing(None, Some(answer.written.text())))
    });
    probes.chain(answered).collect()
}

fn expected(check: &Check) -> Vec<Term> {
    match check.claim.demand.expected_truth() {
        Some(truth) => vec![Term::leaf(Form::Bool(truth))],
        None => check.claim.demand.terms().into_iter().flat_map(Term::literals).cloned().collect(),
    }
}

fn answers_check(answer: &Answer, check: &Check) -> bool {
    let given: HashSet<_> = check.claim.subject.literals().collect();
    let expected = expected(check);
    let is_call = matches!(check.claim.subject.form(), Form::Call | Form::Member(_) | Form::Index);
    is_call
        && answer.inputs.iter().any(is_distinctive)
        && answer.inputs.iter().all(|input| given.contains(input))
        && answer.outputs.iter().all(|output| expected.contains(output))
}

/// Whether lines that the change removed had the same literals, as when code is moved or reworded.
fn was_there(answer: &Answer, change: &Change) -> bool {
    let inputs: Vec<_> = answer.inputs.iter().map(spelt).collect();
    let outputs: Vec<_> = answer.outputs.iter().map(spelt).collect();
    change.files.iter().filter(|file| file.role == Role::Code).any(|file| {
        let lines: Vec<_> = file.text_before().lines().collect();
        let is_kept = |line: &str| file.text_after().contains(line);
        (0..lines.len()).any(|start| {
            let nearby = &lines[start..lines.len().min(start + 3)];
            inputs.iter().all(|input| lines[start].contains(input))
                && outputs.iter().all(|output| nearby.iter().any(|line| line.contains(output)))
                && !is_kept(lines[start])
        })
    })
}
