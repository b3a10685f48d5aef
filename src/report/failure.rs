//! Builds a failure from the pieces that a report gives.

use std::borrow::Cow;

use super::place::{first_own_frame, is_library, location};
use crate::model::case::{Failure, FailureWord, Outcome, Phase};
use crate::model::text;

/// A failure on its way to being an [`Outcome`].
pub struct FailureBuilder(Failure);

/// A failure located where its message or trace first names the project's own code.
pub fn fail(phase: Phase, message: &str) -> FailureBuilder {
    let mut failure = Failure::new(phase, message);
    failure.location = first_own_frame(&failure.message);
    FailureBuilder(failure)
}

/// A status that a reader does not know may be red, so it fails.
pub fn unknown_status(status: &str) -> Outcome {
    let message = match text::quote(status).as_str() {
        "" => "The report gives this test no status.".to_owned(),
        status => format!("The report gives this test the status \"{status}\"."),
    };
    fail(Phase::Test, &message).into()
}

impl FailureBuilder {
    /// Where the report says that it failed.
    pub fn at(mut self, file: &str, line: Option<u32>) -> Self {
        if !file.is_empty() && !is_library(file) {
            self.0.location = Some(location(file, line));
        }
        self
    }

    /// Where the test is declared, for want of a better place.
    pub fn or_at(self, file: &str, line: Option<u32>) -> Self {
        if self.0.location.is_some() { self } else { self.at(file, line) }
    }

    pub fn called(mut self, word: Option<FailureWord>) -> Self {
        self.0.called = word;
        self
    }

    pub fn after_retries(mut self, retries: u32) -> Self {
        self.0.retries = retries;
        self
    }
}

impl From<FailureBuilder> for Outcome {
    fn from(FailureBuilder(failure): FailureBuilder) -> Self {
        Self::Fail(Box::new(failure))
    }
}

/// The error's type, message and trace as one text, leaving out what the trace opens with anyway.
pub fn describe(kind: &str, message: &str, trace: &str) -> String {
    let (kind, message, trace) = (kind.trim(), message.trim(), trace.trim_end());
    // Only an error's type may come first: pytest's trace opens with source, which may quote it.
    let opening = || first_line(trace).split_once(first_line(message));
    let repeats = || opening().is_some_and(|(before, _)| !before.contains(['(', '=', '>']));
    let text = if trace.is_empty() {
        Cow::Borrowed(message)
    } else if trace.len() >= message.len() && repeats() && trace.contains(message) {
        Cow::Borrowed(trace)
    } else {
        [message, "\n", trace.trim_start_matches('\n')].concat().into()
    };
    let says_nothing =
        ["", "error", "failed", "failure"].iter().any(|word| kind.eq_ignore_ascii_case(word));
    match text.trim() {
        text if says_nothing || first_line(text).contains(kind) => text.to_owned(),
        "" => kind.to_owned(),
        text => format!("{kind}: {text}"),
    }
}

fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_that_quotes_the_message_does_not_replace_it() {
        assert_eq!(
            describe("", "assert 0", "def test(): assert 0"),
            "assert 0\ndef test(): assert 0"
        );
    }
}
