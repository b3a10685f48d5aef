//! A settings file as lines, each under the nearest one that is indented less.

use std::sync::Arc;

use super::file_names;
use crate::grade::audit::{commands, files};
use crate::model::facts::{Excerpt, SourceFile};
use crate::model::names::is_listed;
use crate::model::runner::Runner;

/// What marks the part of a shared file that is about tests.
const TEST_SECTIONS: [&str; 10] = [
    "pytest", "jest", "mocha", "\"ava\"", "test:", "test {", "[test]", "Test>", "surefire",
    "failsafe",
];
/// What marks a part of those that is about something else.
const OTHER_SECTIONS: [&str; 6] =
    ["coverage", "Coverage", "deps", "typecheck", "<source", "<whitelist"];
/// Settings that list what to leave out, and those that list all that is to run.
pub const EXCLUDING: &str = "exclude excludes ignore norecursedirs collect_ignore collect_ignore_glob testIgnore \
    testPathIgnorePatterns modulePathIgnorePatterns grepInvert excludedGroups excludeTags excludeTestsMatching";
pub const SELECTING: &str = "include includes testpaths python_files python_classes python_functions testMatch testRegex \
    roots testDir spec files projects directory";
/// Those that narrow the run by being there at all.
pub const FILTERING: &str = "grep fgrep testNamePattern groups includeTags includeTestsMatching default-filter TestCaseFilter";
/// A block's other lines are looked for only this far.
const MAX_BLOCK_LINES: usize = 80;
const MAX_PARENTS: usize = 6;
const MAX_INLINE_MEMBERS: usize = 16;

fn is_key(word: &str) -> bool {
    [EXCLUDING, FILTERING, SELECTING].iter().any(|keys| is_listed(word, keys))
}

/// Without comments.
pub struct Lines<'t> {
    /// Those that may have settings here.
    pub runners: Vec<&'static Runner>,
    is_runners_own: bool,
    pub lines: Vec<Line<'t>>,
}

pub struct Line<'t> {
    pub text: &'t str,
    pub indent: usize,
    parent: Option<usize>,
    /// The `[heading]` above it.
    section: &'t str,
    pub place: Excerpt,
}

impl Line<'_> {
    /// The whole line, or in `test: { globals: true, exclude: [...] }` the part that matters.
    fn setting(&self) -> &str {
        let members = self.text.match_indices(['{', ',']).map(|(at, _)| &self.text[at + 1..]);
        let is_known = |member: &&str| {
            let key = member.trim_start().split([':', ' ', '(']).next().unwrap_or_default();
            is_key(key.trim_matches('"'))
        };
        let inline = members.take(MAX_INLINE_MEMBERS).find(is_known);
        inline.and_then(|member| member.split(']').next()).unwrap_or(self.text)
    }

    pub fn key(&self) -> &str {
        let mut words = self.setting().split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        words.find(|word| !word.is_empty()).unwrap_or_default()
    }

    pub fn values(&self) -> impl Iterator<Item = String> {
        let words = self.setting().split(|c: char| c.is_whitespace() || "\"'`[]()=<>:".contains(c));

        let values = words.map(|word| word.trim_matches([',', ';'])).filter(move |word| {
            word.contains(char::is_alphanumeric) && !is_key(word.trim_start_matches('/'))
        });
        values.map(|word| word.trim_start_matches("./").trim_end_matches('/').to_owned())
    }
}

impl<'t> Lines<'t> {
    pub fn new(file: &'t Arc<SourceFile>) -> Self {
        let (mut lines, mut open, mut section) = (Vec::<Line>::new(), Vec::<usize>::new(), "");
        for place in files::lines(file) {
            let text = file.text[place.bytes.clone()].trim_end();
            let indent = text.len() - text.trim_start().len();
            if text.is_empty()
                || ["#", "//", "<!--", ";"].iter().any(|mark| text[indent..].starts_with(mark))
            {
                continue;
            }
            while open.pop_if(|outer| lines[*outer].indent >= indent).is_some() {}
            section = if text.starts_with('[') { text } else { section };
            lines.push(Line { text, indent, parent: open.last().copied(), section, place });
            open.push(lines.len() - 1);
        }
        let runners = file_names::runners_set_by(&file.path);
        Self { runners, is_runners_own: file_names::is_runners_own(&file.path), lines }
    }

    /// Nearest first.
    pub fn parents(&self, line: &Line) -> impl Iterator<Item = &Line<'t>> {
        let positions = std::iter::successors(line.parent, |&position| self.lines[position].parent);
        positions.take(MAX_PARENTS).map(|position| &self.lines[position])
    }

    /// The line and those under it.
    fn block(&self, line: &Line) -> impl Iterator<Item = &'t str> {
        let start = self.lines.partition_point(|other| other.place.line < line.place.line);
        let (first, indent) = (line.place.line, line.indent);
        let inside = self.lines[start..]
            .iter()
            .take_while(move |other| other.place.line == first || other.indent > indent);
        inside.take(MAX_BLOCK_LINES).map(|line| line.text)
    }

    pub fn is_runner_setting(&self, line: &Line) -> bool {
        let is_for_tests = |text: &str| TEST_SECTIONS.iter().any(|mark| text.contains(mark));
        let is_for_other_things =
            |line: &Line| OTHER_SECTIONS.iter().any(|other| line.text.contains(other));
        let opens_test_settings = |parent: &Line| {
            is_for_tests(parent.text)
                || (parent.text.contains("<plugin>") && self.block(parent).any(is_for_tests))
        };
        let is_in_test_part = || {
            is_for_tests(line.section)
                || (line.setting() != line.text && is_for_tests(line.text))
                || self.parents(line).any(opens_test_settings)
        };
        (self.is_runners_own || (!self.runners.is_empty() && is_in_test_part()))
            && !is_for_other_things(line)
            && !self.parents(line).any(is_for_other_things)
    }

    pub fn is_in_test_step(&self, line: &Line) -> bool {
        self.parents(line).next().is_some_and(|step| self.block(step).any(commands::runs_tests))
    }

    /// In a package's manifest, a runner's name is a command only among its scripts.
    pub fn is_command(&self, line: &Line) -> bool {
        let is_for_tasks =
            |text: &str| ["scripts", "tasks", "commands"].iter().any(|word| text.contains(word));
        let headings = [line.section, line.key()].into_iter();
        self.runners.is_empty()
            || self.is_runners_own
            || headings.chain(self.parents(line).map(|parent| parent.text)).any(is_for_tasks)
    }
}
