//! Finds the reports in a file. A file is what a runner printed: documents, lines of a streamed
//! format and chatter, in any order and any number.

use super::error::{Problem, Result};
use super::formats::{
    self, cargo::CargoReader, foreign_json, go::GoReader, pytest, tap::TapReader,
};
use super::head_and_tail::HeadAndTail;
use super::input::Input;
use super::results::ReportResults;
use super::syntax::json::JsonCursor;
use super::syntax::xml::XmlCursor;

/// How much of a line is searched for the start of a document.
const LINE_BYTES: usize = 8192;
/// How much of a line shows whether it opens a stream of events.
const OPENING_EVENT_BYTES: usize = 256;

#[derive(Default)]
pub struct Scanner {
    results: ReportResults,
    go: GoReader,
    cargo: CargoReader,
    tap: TapReader,
    /// A reader has taken on a document, whether or not it then turned out sound.
    found_document: bool,
    /// Anything but white space has gone by.
    begun: bool,
    /// Something came before the first report, other than a `#` comment.
    has_preamble: bool,
    /// So far the file is `[]`.
    is_empty_list: bool,
    line: HeadAndTail,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Xml,
    Json,
}

/// Whether there is a report anywhere in the input, be it unfinished.
pub fn holds_report(input: &mut Input) -> bool {
    let mut scanner = Scanner::default();
    while !scanner.found() && matches!(scanner.step(input), Ok(true)) {}
    scanner.found()
}

/// Whether the input is a report, with at most a runner's own words before it.
pub fn opens_with_report(input: &mut Input) -> bool {
    let has_banner = opens_with_banner(input);
    let mut scanner = Scanner::default();
    while !scanner.found()
        && (has_banner || !scanner.has_preamble)
        && matches!(scanner.step(input), Ok(true))
    {}
    scanner.found() && (has_banner || !scanner.has_preamble)
}

/// Streams the rows of every pytest-json-report in the input, and says whether there was one.
pub fn pytest_rows(input: &mut Input, each: &mut dyn FnMut(&str)) -> Result<bool> {
    let mut found = false;
    let mut chatter = HeadAndTail::default();
    if input.next_visible().is_none() {
        return Err(Problem::Empty);
    }
    while input.next_visible().is_some() {
        let line = input.peek(LINE_BYTES);
        if line.starts_with('{') && is_json(line) {
            if !pytest::rows(&mut JsonCursor::new(input), each)? {
                continue;
            }
            found = true;
        } else if !found && (line.starts_with('<') || is_json(line)) {
            break;
        } else {
            input.read_line(&mut chatter);
        }
    }
    Ok(found)
}

impl Scanner {
    pub fn read(mut self, input: &mut Input) -> Result<ReportResults> {
        while self.step(input)? {}
        if !self.begun {
            return Err(Problem::Empty);
        }
        // Cucumber's report of no features is an empty list.
        if !self.found() && !self.is_empty_list {
            return Err(Problem::Unrecognised);
        }
        self.go.finish(&mut self.results)?;
        self.cargo.finish(&mut self.results)?;
        self.tap.finish(&mut self.results)?;
        Ok(self.results)
    }

    fn found(&self) -> bool {
        self.found_document || self.go.found() || self.cargo.found() || self.tap.found()
    }

    /// Reads one document or one line. False at the end of the input.
    fn step(&mut self, input: &mut Input) -> Result<bool> {
        // Files that were joined keep their byte-order marks.
        if input.ahead(3).starts_with('\u{feff}') {
            input.advance('\u{feff}'.len_utf8());
        }
        if input.ahead(1).is_empty() {
            return Ok(false);
        }
        let ahead = input.peek(LINE_BYTES);
        let line = first_line(ahead);
        let (is_blank, is_comment) = (line.trim().is_empty(), line.starts_with('#'));
        // What a test prints is not a report, whatever it looks like.
        let is_test_output =
            self.cargo.is_running() || self.tap.is_running() || TapReader::is_point(line);
        self.is_empty_list =
            if is_blank { self.is_empty_list } else { !self.begun && line.trim() == "[]" };
        match (!is_test_output && !is_comment).then(|| document_start(line, ahead)).flatten() {
            Some((offset, syntax)) => {
                let has_prefix = !line[..offset].trim().is_empty();
                self.has_preamble |= has_prefix && !self.found();
                self.begun |= has_prefix;
                input.advance(offset);
                self.document(input, syntax)?;
            }
            None => self.text_line(input)?,
        }
        self.begun |= !is_blank;
        self.has_preamble |= !is_blank && !is_comment && !self.found();
        Ok(true)
    }

    fn document(&mut self, input: &mut Input, syntax: Syntax) -> Result<()> {
        let mut recognised = false;
        let outcome = match syntax {
            Syntax::Json if GoReader::is_event(input.peek(LINE_BYTES)) => {
                return self.go.event(&mut JsonCursor::new(input), &mut self.results);
            }
            Syntax::Json
                if let Some(format) =
                    foreign_json::stream_opened_by(first_line(input.peek(OPENING_EVENT_BYTES))) =>
            {
                recognised = true;
                foreign_json::refuse_stream(format, input)
            }
            Syntax::Json => {
                formats::read_json(&mut JsonCursor::new(input), &mut self.results, &mut recognised)
            }
            Syntax::Xml => {
                formats::read_xml(&mut XmlCursor::new(input), &mut self.results, &mut recognised)
            }
        };
        self.found_document |= recognised;
        match outcome {
            outcome if recognised => outcome,
            // An XML file of another kind may well hold a `<testsuite>`, as PHPUnit's settings do.
            Ok(()) | Err(Problem::Malformed(_)) if syntax == Syntax::Xml && !self.begun => {
                Err(Problem::Unrecognised)
            }
            Err(Problem::Malformed(_)) => Ok(()),
            outcome => outcome,
        }
    }

    fn text_line(&mut self, input: &mut Input) -> Result<()> {
        self.line.clear();
        input.read_line(&mut self.line);
        let line = self.line.as_str();
        if !self.tap.is_running() {
            self.cargo.line(line, &mut self.results)?;
        }
        if !self.cargo.is_running() {
            self.tap.line(line, &mut self.results)?;
        }
        if !self.cargo.is_running() && !self.tap.is_running() {
            self.go.line(line, &mut self.results)?;
        }
        Ok(())
    }
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// Where a document may start in the line. It need not be first: progress dots end in no line feed.
fn document_start(line: &str, ahead: &str) -> Option<(usize, Syntax)> {
    let indent = line.len() - line.trim_start().len();
    memchr::memchr3_iter(b'<', b'{', b'[', line.as_bytes()).find_map(|offset| {
        let rest = &ahead[offset..];
        let is_first = offset == indent;
        if let Some(tag) = rest.strip_prefix('<') {
            let opens_tag =
                tag.chars().next().is_none_or(|c| c.is_ascii_alphabetic() || c == '?' || c == '!');
            let roots = ["?xml ", "testsuite", "TestRun ", "test-run ", "assemblies"];
            let is_xml = (is_first && opens_tag) || roots.iter().any(|root| tag.starts_with(root));
            is_xml.then_some((offset, Syntax::Xml))
        } else {
            is_json(rest).then_some((offset, Syntax::Json))
        }
    })
}

/// Whether the text opens like an object or a list of objects, unlike `[INFO]` or `{ a: 1 }`.
fn is_json(text: &str) -> bool {
    let mut visible = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (visible.next(), visible.next()),
        (Some(b'{'), None | Some(b'"')) | (Some(b'['), None | Some(b'{'))
    )
}

/// Whether the first line is one that a package manager or a build tool prints before tests.
pub fn opens_with_banner(input: &mut Input) -> bool {
    let line = first_line(input.peek(LINE_BYTES).trim_start());
    let words: Vec<_> = line.split_whitespace().take(5).collect();
    match words[..] {
        [">", "test"] | ["yarn", "run", _] => true,
        [">", package, _] | [">", package, _, _] => package.contains('@'),
        ["Compiling", _, version, ..] => version.starts_with('v'),
        ["Finished", _, "profile" | "[unoptimized", ..] | ["Running", "unittests", ..] => true,
        ["Updating", _, "index"]
        | ["Blocking", "waiting", "for", ..]
        | ["go:", "downloading", ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::report::ReportError;
    use crate::report::testing::*;

    const GREEN: [&str; 5] = [
        "<?xml version=\"1.0\"?>\n<testsuite><testcase name=\"a\"/></testsuite>",
        r#"{"tests": [{"nodeid": "a", "outcome": "passed"}]}"#,
        "TAP version 13\n1..1\nok 1 a\n",
        "running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored\n",
        "{\"Action\":\"pass\",\"Test\":\"a\"}\n{\"Action\":\"pass\"}\n",
    ];

    #[test]
    fn chatter_around_a_report_changes_nothing() {
        let chatter = "\n> shop@1.0.0 test\n> jest\n[INFO] { a: 1 }\n{\"level\": \"info\", \"errors\": 3}\n<div>\nfn main() {\n";
        for report in GREEN {
            assert_eq!(rows(format!("{chatter}{report}\n{chatter}Done.")), ["pass a"], "{report}");
        }
        for document in &GREEN[..2] {
            assert_eq!(rows(format!("ok\n..F{document}Coverage: 80%")), ["pass a"]);
        }
    }

    #[test]
    fn of_joined_reports_none_is_lost() {
        for first in GREEN {
            for second in GREEN {
                assert_eq!(
                    rows(format!("{first}\n\u{feff}{second}")),
                    ["pass a", "pass a #2"],
                    "{first}{second}"
                );
            }
            for cut in [&GREEN[0][..30], &GREEN[1][..5]] {
                assert!(refusal([first, cut].concat()).contains("cut off"));
            }
        }
        assert_eq!(rows(GREEN[1].repeat(2)).len(), 2);
    }

    #[test]
    fn the_format_may_show_only_after_large_values() {
        let large = "x".repeat(300_000);
        let report = format!(
            r#"{{"coverage": "{large}", "tests": [{{"a": "{large}", "outcome": "failed", "nodeid": "a"}}]}}"#
        );
        assert_eq!(rows(report), ["fail a"]);
    }

    #[test]
    fn other_files_are_refused_without_being_quoted() {
        let others = [
            "TOKEN=secret\n",
            r#"{"name": "secret", "tests": ["a"], "config": {}}"#,
            r#"{"secret": secret}"#,
            "<phpunit>\n<testsuites>\n<testsuite name=\"secret\"/>\n</testsuites>\n</phpunit>",
            "ok  \texample.com/secret\t0.1s\n",
        ];
        for other in others {
            let message = refusal(other);
            assert!(
                message.contains("not a test report") && !message.contains("secret"),
                "{other}"
            );
        }
    }

    #[test]
    fn a_refusal_names_the_place() {
        assert!(
            refusal("<testsuite>\n  <testcase>")
                .starts_with("report, line 2, column 13: the report is cut off")
        );
        assert!(refusal(" \n").contains("empty"));
    }

    #[test]
    fn nesting_is_limited() {
        let xml = |depth| "<testsuite>".repeat(depth) + &"</testsuite>".repeat(depth);
        let json = |depth: usize| {
            format!(
                r#"{{"exitcode": 0, "tests": [], "a": {}{}}}"#,
                "[".repeat(depth - 1),
                "]".repeat(depth - 1)
            )
        };
        assert!(report(xml(128)).is_ok() && report(json(128)).is_ok());
        let tap = (0..200).map(|depth| format!("{}1..1\n", "    ".repeat(depth))).collect();
        for deep in [xml(129), json(129), tap] {
            assert!(matches!(report(deep), Err(ReportError::TooLarge(_))));
        }
    }
}
