//! Tells a failure that only misses a name which the change removed or renamed.

use foldhash::{HashMap, HashSet};

use super::change::Change;
use super::trial::Failed;
use crate::classify::Bucket;
use crate::grade::audit::words;

/// How languages say that there is no such name, in lower case.
const PHRASES: [&str; 24] = [
    "has no attribute",
    "does not have the attribute",
    "cannot import name",
    "no module named",
    "unexpected keyword",
    "unknown keyword",
    "is not defined",
    "is not a function",
    "is not a constructor",
    "does not provide an export",
    "does not exist",
    "has no exported member",
    "named export",
    "failed to resolve",
    "failed to load",
    "cannot find",
    "cannot load such file",
    "undefined",
    "uninitialized constant",
    "unknown field",
    "unresolved",
    "no method named",
    "no field",
    "not found",
];
/// With these the name is there, and the value that should have it is not.
const OF_NO_VALUE: [&str; 3] = ["'nonetype'", "for nil", "properties of"];

/// The words that the code has lost somewhere, with those of its deleted files' paths.
pub struct RemovedNames<'a>(HashSet<&'a str>);

impl<'a> RemovedNames<'a> {
    pub fn of(change: &'a Change) -> Self {
        let mut removed = HashSet::default();
        for (path, code) in change.code_edits() {
            let mut balance = HashMap::<_, i64>::default();
            for (text, step) in code.texts.iter().zip([-1, 1]) {
                words(text).for_each(|word| *balance.entry(word).or_default() += step);
            }
            removed.extend(balance.into_iter().filter(|&(_, left)| left < 0).map(|it| it.0));
            if change.file(path).is_some_and(|file| !file.is_there) {
                removed.extend(words(path.rsplit_once('.').map_or(path, |(stem, _)| stem)));
            }
        }
        Self(removed)
    }

    pub fn explain(&self, failed: &Failed) -> bool {
        let misses_one = |line: &str| {
            let lower = line.to_lowercase();
            let is_wording = |phrase: &str, word: &str| phrase.split(' ').any(|own| own == word);
            let names_one = |phrase: &&str| {
                lower.contains(phrase)
                    && words(line).any(|word| self.0.contains(word) && !is_wording(phrase, word))
            };
            PHRASES.iter().any(names_one) && !OF_NO_VALUE.iter().any(|it| lower.contains(it))
        };
        // A check can say "not found" of a value. A compiler may give the name a line of its own.
        match failed.cause.bucket {
            Bucket::Assertion | Bucket::Snapshot => false,
            Bucket::Setup => failed.failure.message.lines().any(misses_one),
            _ => failed
                .failure
                .message
                .lines()
                .take(3)
                .chain([&*failed.cause.excerpt])
                .any(misses_one),
        }
    }
}
