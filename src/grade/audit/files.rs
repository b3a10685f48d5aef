//! The changed files as text, and the part that each plays.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::facts::{Excerpt, SourceFile};
use crate::model::names::{extension, is_listed};

const CODE_EXTENSIONS: &str = "py js jsx mjs cjs ts tsx mts cts go rs java kt kts scala groovy cs fs vb \
    rb php swift m mm c cc cpp cxx h hpp ex exs erl hs ml clj cljs lua dart r jl pl t sh bash bats ps1 \
    zig nim cr elm vue svelte coffee feature robot";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Shipgate's own settings.
    Gate,
    /// Runner settings, build scripts and CI.
    Harness,
    Snapshot,
    /// Tests or their helpers.
    Test,
    /// Code under test, which in Rust may hold tests too.
    Code,
}

pub(super) fn has_extension(path: &str, extensions: &str) -> bool {
    is_listed(&extension(path).to_ascii_lowercase(), extensions)
}

pub fn is_code(path: &str) -> bool {
    has_extension(path, CODE_EXTENSIONS)
}

pub struct ChangedFile {
    pub path: String,
    pub role: Role,
    pub before: Option<Arc<SourceFile>>,
    pub after: Option<Arc<SourceFile>>,
}

impl ChangedFile {
    pub fn text_before(&self) -> &str {
        self.before.as_ref().map_or("", |file| &file.text)
    }

    pub fn text_after(&self) -> &str {
        self.after.as_ref().map_or("", |file| &file.text)
    }

    /// A line that only moved, or was indented, is neither added nor removed.
    pub fn added_lines(&self) -> Vec<Excerpt> {
        lines_beyond(self.after.as_ref(), self.text_before())
    }

    pub fn removed_lines(&self) -> Vec<Excerpt> {
        lines_beyond(self.before.as_ref(), self.text_after())
    }

    /// Its first line, on whichever side it exists.
    pub(super) fn start(&self) -> Option<Excerpt> {
        let file = self.after.as_ref().or(self.before.as_ref())?;
        Some(Excerpt { file: Arc::clone(file), line: 1, bytes: 0..0 })
    }
}

pub(super) fn lines(file: &Arc<SourceFile>) -> impl Iterator<Item = Excerpt> {
    let mut end = 0;
    file.text.split_inclusive('\n').zip(1..).map(move |(text, line)| {
        end += text.len();
        Excerpt { file: Arc::clone(file), line, bytes: end - text.len()..end }
    })
}

fn lines_beyond(file: Option<&Arc<SourceFile>>, other: &str) -> Vec<Excerpt> {
    let mut unmatched: HashMap<&str, isize> = HashMap::default();
    other.lines().for_each(|line| *unmatched.entry(line.trim()).or_default() += 1);
    let Some(file) = file else { return Vec::new() };
    let is_beyond = |line: &Excerpt| {
        let text = file.text[line.bytes.clone()].trim();
        let count = unmatched.entry(text).or_default();
        *count -= 1;
        *count < 0 && !text.is_empty()
    };
    lines(file).filter(is_beyond).collect()
}

/// Identifiers and numbers.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
