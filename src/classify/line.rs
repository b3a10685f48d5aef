//! Tells what one line of a message is, by how it begins.

use super::shape::Shape;
use super::trace::{self, first_word, is_location};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Says something about the fault.
    Words,
    /// Helps to name the bucket, but would clutter an excerpt.
    Label,
    /// A frame, a test's name, the runner's advice or a fact about the machine.
    Noise,
    /// Opens Playwright's account of what it waited for.
    LogHeading,
    /// Opens a page, a view tree, a backtrace or captured output, where any words may occur.
    DumpHeading,
}

#[rustfmt::skip]
const OPENINGS: &[(LineKind, &[&str])] = &[
    (LineKind::LogHeading, &["Call log:", "Call Log:", "=========================== logs"]),
    (LineKind::DumpHeading, &[
        "Ignored nodes:", "Here are the accessible roles", "Here are the available roles",
        "Here are the matching elements", "There are no accessible roles", "Here is the DOM",
        "Aria snapshot:", "View Hierarchy:", "View hierarchy:", "Element subtree:", "Stacktrace:",
        "Backtrace:", "stack backtrace:", "running tests:", "Require stack:", "Capabilities {",
        "Captured stdout", "Captured stderr", "Captured log", "Browser logs:", "attachment #",
        "Error Context:", "Failed to take screenshot", "Response text:",
    ]),
    (LineKind::Label, &[
        "Failure/Error:", "Because this error occurred during", "Snapshot name:",
        "code: 'ERR_", "failureType:", "generatedMessage:", "operator:", "collection failure",
        "● Test suite failed to run", "Error Trace:", "[signal SIG", "expect.to", "FAIL\t",
        "Test method ",
    ]),
    (LineKind::Noise, &[
        // The test's own name.
        "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL:", "--- PASS:", "--- SKIP:", "● ",
        "Test:  ", "Test:\t", "Retry #", "# ------", "exit status ",
        // GoogleTest's progress.
        "[==========]", "[----------]", "[ RUN      ]", "[       OK ]", "[  FAILED  ]",
        "[  PASSED  ]", "Running main() from", "Note: Google Test filter",
        // Frames.
        "Traceback (most recent", "Traceback:", "--- End of ", "During handling of the above",
        "The above exception was", "From previous event", "[…]", "Stack Trace:", "Stack trace:",
        // Advice.
        "note: run with", "Use -v", "Hint: make sure", "HINT: ", "Add a timeout value",
        "If this is a long-running", "For documentation on this", "For more information about",
        "Fix this problem", "https://on.cypress.io", "When Cypress detects", "Compiling ",
        "This is likely because this test",
        // The machine.
        "(Session info:", "(Driver info:", "Build info:", "System info:", "Driver info:",
        "Host info:", "Session ID:", "Command: [", "Command duration", "Element: [[",
        "[Screenshot", "Screenshot: ", "Page source: ", "... Removed ",
    ]),
];

/// The kind of a trimmed line.
pub fn kind(line: &str) -> LineKind {
    let opens = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening));
    if let Some((kind, _)) = OPENINGS.iter().find(|(_, openings)| opens(openings)) {
        *kind
    } else if is_time_limit(line) {
        LineKind::Label
    } else if is_dump_heading(line) {
        LineKind::DumpHeading
    } else if trace::is_frame(line) || is_title(line) || is_ruled(line) {
        LineKind::Noise
    } else {
        LineKind::Words
    }
}

/// Playwright's `Timeout: 5000ms`.
fn is_time_limit(line: &str) -> bool {
    let limit = line.strip_prefix("Timeout:").and_then(|limit| limit.strip_suffix("ms"));
    limit.is_some_and(|limit| trace::is_number(limit.trim_start()))
}

fn is_dump_heading(line: &str) -> bool {
    (line.starts_with("goroutine ") && line.ends_with("]:"))
        || (line.starts_with("--") && line.contains("- Captured "))
}

/// The heading under which a runner prints a test's failure.
fn is_title(line: &str) -> bool {
    let (word, rest) = first_word(line);
    let is_unittest =
        matches!(word, "FAIL:" | "ERROR:") && rest.starts_with("test") && rest.ends_with(')');
    let is_minitest = line.ends_with(':') && word.contains("#test_");
    let is_phpunit =
        (rest.is_empty() || rest.starts_with("with data")) && word.contains("Test::test");
    let is_playwright = rest.starts_with('›')
        || line.ends_with('─')
        || (line.starts_with('[') && line.contains("] › "));
    let is_cargo = word == "----" && rest.ends_with(" ----");
    let is_exunit = word.ends_with(')') && rest.starts_with("test ") && rest.ends_with("Test)");
    is_unittest || is_minitest || is_phpunit || is_playwright || is_cargo || is_exunit
}

/// `=====`, a lone bracket, or pytest's `____ test_total ____`.
fn is_ruled(line: &str) -> bool {
    line.starts_with("___") || line.bytes().all(|byte| b"=-_ {}[](),".contains(&byte))
}

/// Parts a line into a label that says where or in which test, and the words that follow it.
pub fn split_label(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = first_word(line);
    if word.ends_with(':') && is_location(word) && !Shape::CompilerError.fits(line) {
        // Only the ending: `_test.go:` tells the runner, while a file's name could say anything.
        let label = word.rfind("_test.go:").map_or("", |start| &word[start..]);
        return Some((label, rest));
    }
    if word == "FAILED" && rest.contains("::") {
        return Some(("", rest.split_once(" - ")?.1));
    }
    if let Some(fields) = line.find("{ code: 'ERR_TEST_FAILURE'") {
        return Some((&line[fields..], line[..fields].trim_end()));
    }
    const PANICKED: &str = "panicked at ";
    let (_, after) = line[line.find("thread '")?..].split_once(PANICKED)?;
    let (place, words) = first_word(after);
    // Before Rust 1.73 the message came first, in quotes, and the place last.
    let words = match after.strip_prefix('\'') {
        Some(quoted) => quoted.rsplit_once("', ").map_or(quoted, |(words, _)| words),
        None if is_location(place) => words,
        None => after,
    };
    Some((PANICKED, words))
}

/// A line less an `AssertionError` that only passes another error on, as Robot Framework's does.
pub fn without_wrapper(line: &str) -> &str {
    let (word, rest) = first_word(line);
    let wraps = word.ends_with("AssertionError:") && first_word(rest).0.ends_with(':');
    if wraps && opens_error(rest) { rest } else { line }
}

/// A line less the advice that its framework always appends.
pub fn without_advice(line: &str) -> &str {
    const ADVICE: &[&str] = &[
        "; For documentation on this",
        " This could be because the text",
        " For async tests and hooks",
        " The update flag must be",
        " Command duration or timeout: ",
        " Build info: version: ",
        " (Session info: ",
    ];
    let start = ADVICE.iter().find_map(|advice| line.find(advice));
    &line[..start.unwrap_or(line.len())]
}

/// Whether a trimmed line opens with the type of an error, as in `java.io.IOException: closed`.
pub fn opens_error(line: &str) -> bool {
    let name = first_word(line).0.trim_end_matches(':');
    line.starts_with("Caused by")
        || name == "panic"
        || (name.len() < line.len() && (name.ends_with("Error") || name.ends_with("Exception")))
}
