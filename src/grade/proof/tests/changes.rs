//! Short ways to write a change and its runs.

use super::trial;
use crate::grade::proof::cases::Homes;
use crate::grade::proof::change::{Change, ChangedFile, CodeSide, TestSide};
use crate::grade::proof::edit::{self, Hunk, TestEdit, Text};
use crate::grade::proof::old_tests::Results;
use crate::grade::proof::trial::Trial;
use crate::grade::testing::{inventory, outline};
use crate::model::term::digest;
use crate::model::tokens::{TestLayout, Token};

/// Each line is a token, but for a `#` comment. One that starts with `use` is an import.
pub fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let tokens = |text: &str| {
        let token = |(at, line): (usize, &str)| Token {
            digest: digest(line),
            lines: at..at + 1,
            is_import: line.starts_with("use"),
        };
        Vec::from_iter(text.lines().enumerate().filter(|it| !it.1.starts_with('#')).map(token))
    };
    let (old, new) = (tokens(before), tokens(after));
    edit::hunks(Text { text: before, tokens: &old }, Text { text: after, tokens: &new })
}

fn file(path: &str) -> ChangedFile {
    let (path, base) = (path.to_owned(), Some("base".into()));
    ChangedFile { path, is_there: true, base, tests: None, code: None }
}

pub fn code(path: &str, before: &str, after: &str) -> ChangedFile {
    let code = CodeSide {
        undone: Some(before.into()),
        hunks: hunks(before, after),
        texts: [before, after].map(str::to_owned),
        inline_tests: String::new(),
    };
    ChangedFile { is_there: !after.is_empty(), code: Some(code), ..file(path) }
}

/// A file of the test side that cannot be read.
pub fn unread(path: &str, edit: TestEdit) -> ChangedFile {
    let tests = TestSide { old: Some("old".into()), edit, layouts: None, line: 1, digest: 0 };
    ChangedFile { tests: Some(tests), ..file(path) }
}

/// Its tests before and after, as `NAME=DIGEST`.
pub fn read(path: &str, edit: TestEdit, sides: [&str; 2]) -> ChangedFile {
    let test = |spec: &str| {
        let (name, source) = spec.split_once('=').unwrap();
        (outline(&format!("{path}|{name}")), source.parse().unwrap())
    };
    let layout = |tests: &str| TestLayout {
        tests: tests.split_whitespace().map(test).collect(),
        ..TestLayout::default()
    };
    let mut file = unread(path, edit);
    file.tests.as_mut().unwrap().layouts = Some(sides.map(layout));
    file
}

pub fn change(files: impl IntoIterator<Item = ChangedFile>) -> Change {
    Change { files: files.into_iter().collect(), touches_dependencies: false }
}

/// A [`trial`] in which an id such as `a.cap` is of the test `cap` in `t/a.py`.
pub struct Run(pub Trial, pub Homes);

impl Run {
    pub fn of(results: &str) -> Self {
        Self::from(trial(results))
    }

    pub fn results(&self) -> Results<'_> {
        Results { trial: &self.0, homes: &self.1 }
    }
}

impl From<Trial> for Run {
    fn from(trial: Trial) -> Self {
        let tests = inventory(&["t/a.py|cap", "t/a.py|limit", "t/a.py|due", "t/b.py|sms"]);
        let homes = Homes::new(&trial, &tests);
        Self(trial, homes)
    }
}
