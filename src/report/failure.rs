//! Builds a failure from the pieces that a report gives.

use super::id;
use crate::case::{Failure, Location, Outcome, Phase};
use crate::text;

/// A failure on its way to being an [`Outcome`].
pub struct Fail(Failure);

/// A failure located where its message or trace first names the project's own code.
pub fn fail(phase: Phase, message: &str) -> Fail {
    let mut failure = Failure::new(phase, message);
    failure.location = failure.message.lines().find_map(frame);
    Fail(failure)
}

/// A status that a reader does not know may be red, so it fails.
pub fn unknown_status(status: &str) -> Outcome {
    let message = match text::quote(status).as_str() {
        "" => "The report gives this test no status.".to_owned(),
        status => format!("The report gives this test the status \"{status}\"."),
    };
    fail(Phase::Test, &message).into()
}

impl Fail {
    /// Where the report says that it failed.
    pub fn at(mut self, file: &str, line: Option<u32>) -> Self {
        if !file.is_empty() && !is_library(file) {
            self.0.location = Some(location(file, line));
        }
        self
    }

    /// Where the test is declared, for want of a better place.
    pub fn or_at(self, file: &str, line: Option<u32>) -> Self {
        if self.0.location.is_some() {
            self
        } else {
            self.at(file, line)
        }
    }

    pub fn after_retries(mut self, retries: u32) -> Self {
        self.0.retries = retries;
        self
    }
}

impl From<Fail> for Outcome {
    fn from(Fail(failure): Fail) -> Self {
        Self::Fail(Box::new(failure))
    }
}

/// The error's type, message and trace as one text, leaving out what the trace opens with anyway.
pub fn describe(kind: &str, message: &str, trace: &str) -> String {
    let (kind, message, trace) = (kind.trim(), message.trim(), trace.trim_end());
    let opens = |text: &str, part: &str| first_line(text).contains(first_line(part));
    let text = if opens(trace, message) && trace.contains(message) {
        trace.trim_start().to_owned()
    } else {
        [message, "\n", trace.trim_start_matches('\n')].concat()
    };
    let says_nothing = ["", "error", "failed", "failure"]
        .iter()
        .any(|word| kind.eq_ignore_ascii_case(word));
    match text.trim_end() {
        _ if says_nothing || opens(&text, kind) => text,
        "" => kind.to_owned(),
        text => format!("{kind}: {text}"),
    }
}

fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default()
}

fn location(file: &str, line: Option<u32>) -> Location {
    let file = file.strip_prefix("file://").unwrap_or(file);
    Location {
        file: text::head(&text::plain(file), 1024).into(),
        line: line.filter(|&line| line > 0),
    }
}

/// Finds `cart.js:12`, `Cart.cs:line 12`, `"cart.py", line 12` or `cart.t line 12`.
fn frame(line: &str) -> Option<Location> {
    let bytes = line.as_bytes();
    let mut numbers =
        (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b": ".contains(&bytes[at - 1]));
    numbers.find_map(|at| {
        let leads = [":", ":line ", "\", line ", ", line ", " line "];
        let before = leads
            .iter()
            .find_map(|lead| line[..at].strip_suffix(lead))?;
        let file = before
            .rsplit([' ', '\t', '(', '"', '\'', '[', '@'])
            .next()?;
        let number = line[at..].split(|c: char| !c.is_ascii_digit()).next()?;
        let is_own_code = id::is_source_file(file) && !is_library(before);
        is_own_code.then(|| location(file, number.parse().ok()))
    })
}

fn is_library(frame: &str) -> bool {
    const DIRECTORIES: [&str; 9] = [
        ".cargo",
        "dist-packages",
        "gems",
        "java.base",
        "node_modules",
        "rustc",
        "site-packages",
        "vendor",
        "__cypress",
    ];
    const PREFIXES: [&str; 14] = [
        "/lib/python",
        "/pkg/mod/",
        "/src/runtime/",
        "/src/testing/",
        "at java.",
        "at jdk.",
        "at sun.",
        "junit.framework.",
        "org.assertj.",
        "org.hamcrest.",
        "org.junit.",
        "org.mockito.",
        "org.openqa.",
        "org.testng.",
    ];
    frame
        .split(['/', '\\', ' ', '('])
        .any(|part| DIRECTORIES.contains(&part))
        || PREFIXES.iter().any(|prefix| frame.contains(prefix))
}
