//! Cuts a message down to the lines that say what went wrong.
//!
//! Frames and source listings quote neighbouring tests and names such as `_onTimeout`, and a dump
//! of the page holds whatever the page says, so rules never see them.

use super::line::{self, LineKind};
use super::quotes::LongValues;
use super::shape::Shape;
use super::trace::{self, first_word};

/// The lines of Playwright's log that say why an action could not go ahead.
const OBSTACLES: &[&str] = &[
    "element is not ",
    "element is outside",
    "element was detached",
    "intercepts pointer events",
    "resolved to hidden",
    "did not find some options",
    "option being selected is not",
    "← ",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineUse {
    Words,
    /// For rules only, unless the message has nothing else.
    Label,
    /// A step of Playwright's log, which differs with each run's timing.
    Log,
}

#[derive(Clone, Copy, Debug)]
pub struct MessageLine<'m> {
    pub usage: LineUse,
    /// Trimmed, and never empty.
    pub text: &'m str,
    /// It goes on with a compared value that began on an earlier line.
    pub is_value: bool,
}

#[derive(Debug, Default)]
pub struct MessageLines<'m> {
    lines: Vec<MessageLine<'m>>,
    /// Python prints a chain of errors from the first cause to the one that ended the test.
    last_error: usize,
    part: MessagePart,
    /// Of the line being read.
    is_value: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum MessagePart {
    #[default]
    Words,
    Log,
    Dump,
    /// The source that RSpec quotes on lines of its own, up to a blank one.
    Listing,
    /// Under a Python frame with this indentation, where its source follows.
    PythonSource(usize),
}

impl<'m> MessageLines<'m> {
    pub fn of(message: &'m str) -> Self {
        let mut kept = Self::default();
        let mut in_pytest_trace = false;
        let mut after_error_line = false;
        let has_error_lines = message.lines().any(|line| pytest_error_line(line).is_some());
        let mut values = LongValues::new(message);
        for line in message.lines() {
            let error_line = pytest_error_line(line);
            kept.is_value = values.is_continued_by(error_line.unwrap_or(line));
            if let Some(error_line) = error_line {
                if !after_error_line {
                    kept.start_error();
                }
                in_pytest_trace = true;
                kept.read(error_line);
            } else if !in_pytest_trace {
                in_pytest_trace = opens_pytest_trace(line, has_error_lines);
                if !in_pytest_trace {
                    kept.read(line);
                }
            }
            after_error_line = error_line.is_some();
        }
        kept.is_value = false;
        // A lone line is the message, however much it looks like a frame or a heading.
        if kept.lines.is_empty() && !message.contains('\n') {
            kept.keep(LineUse::Words, message);
        }
        let is_python_wait = |line: &MessageLine| line.text.contains("TimeoutException: Message:");
        if kept.lines.iter().any(is_python_wait) {
            kept.keep(LineUse::Words, trace::awaited_condition(message).unwrap_or_default());
        }
        kept
    }

    /// All that rules may match.
    pub fn lines(&self) -> &[MessageLine<'m>] {
        &self.lines
    }

    pub fn has(&self, shape: Shape) -> bool {
        let is_wording = |line: &&MessageLine| line.usage == LineUse::Words && !line.is_value;
        self.lines.iter().filter(is_wording).any(|line| shape.fits(line.text))
    }

    /// The lines that state the fault, and that a second run of it would print again.
    pub fn summary(&self) -> Vec<&'m str> {
        let last_error = &self.lines[self.last_error..];
        let mut summary: Vec<_> = used_as(last_error, LineUse::Words).collect();
        let log = || used_as(last_error, LineUse::Log);
        if !summary.iter().any(|line| line.starts_with("Locator:")) {
            let is_aim = |step: &&str| {
                ["waiting for", "navigating to", "→ "].iter().any(|aim| step.starts_with(aim))
            };
            let element = log().find(|step| awaits_element(step));
            summary.extend(element.or_else(|| log().find(is_aim)));
        }
        summary.extend(log().rfind(|step| OBSTACLES.iter().any(|words| step.contains(words))));
        for usage in [LineUse::Words, LineUse::Label, LineUse::Log] {
            if summary.is_empty() {
                summary.extend(used_as(&self.lines, usage));
            }
        }
        summary
    }

    fn start_error(&mut self) {
        self.last_error = self.lines.len();
        self.part = MessagePart::Words;
    }

    fn read(&mut self, line: &'m str) {
        let indent = line.len() - line.trim_start().len();
        let text = line.trim();
        if text.is_empty() {
            if self.part == MessagePart::Listing {
                self.part = MessagePart::Words;
            }
            return;
        }
        if text.starts_with("File \"") && text.contains("\", line ") {
            self.part = MessagePart::PythonSource(indent);
            return;
        }
        match self.part {
            MessagePart::PythonSource(frame) if indent > frame => return,
            MessagePart::PythonSource(_) => self.start_error(),
            MessagePart::Log | MessagePart::Dump if line::opens_error(text) => {
                self.part = MessagePart::Words
            }
            MessagePart::Listing => return,
            MessagePart::Dump if line::kind(text) == LineKind::LogHeading => {}
            MessagePart::Dump => return,
            MessagePart::Log | MessagePart::Words => {}
        }
        match line::kind(text) {
            LineKind::Noise => {}
            LineKind::Label => {
                self.keep(LineUse::Label, text);
                if text == "Failure/Error:" {
                    self.part = MessagePart::Listing;
                }
            }
            LineKind::DumpHeading => {
                self.keep(LineUse::Label, text);
                self.part = MessagePart::Dump;
            }
            LineKind::LogHeading => {
                self.part = MessagePart::Log;
                self.keep(LineUse::Log, log_step(text.split_once(':').unwrap_or_default().1));
            }
            LineKind::Words if self.part == MessagePart::Log => self.keep_step(log_step(text)),
            LineKind::Words => {
                let text = self.unwrap_cause(text);
                let (label, words) = line::split_label(text).unwrap_or(("", text));
                let words = line::without_wrapper(line::without_advice(words));
                self.keep(LineUse::Label, label);
                self.keep(LineUse::Words, words);
            }
        }
    }

    /// A drag waits for two elements in turn, and what became of the first no longer matters.
    fn keep_step(&mut self, step: &'m str) {
        if awaits_element(step) {
            let log = self.lines.iter().rev();
            let mut log = log.take_while(|line| line.usage == LineUse::Log);
            if let Some(back) = log.position(|line| awaits_element(line.text)) {
                let earlier = self.lines.len() - 1 - back;
                if !step.starts_with(self.lines[earlier].text) {
                    self.lines.truncate(earlier);
                }
            }
        }
        self.keep(LineUse::Log, step);
    }

    /// Node's runner wraps the test's error in one of its own.
    fn unwrap_cause(&mut self, text: &'m str) -> &'m str {
        let is_wrapper = |line: &MessageLine| line.text.contains("[ERR_TEST_FAILURE]");
        match text.strip_prefix("cause: ") {
            Some(cause) if self.last_error == 0 && self.lines.first().is_some_and(is_wrapper) => {
                self.start_error();
                cause
            }
            _ => text,
        }
    }

    fn keep(&mut self, usage: LineUse, text: &'m str) {
        let text = text.trim();
        if !text.is_empty() {
            self.lines.push(MessageLine { usage, text, is_value: self.is_value });
        }
    }
}

fn used_as<'m>(
    lines: &[MessageLine<'m>],
    usage: LineUse,
) -> impl DoubleEndedIterator<Item = &'m str> {
    lines.iter().filter(move |line| line.usage == usage).map(|line| line.text)
}

fn awaits_element(step: &str) -> bool {
    step.strip_prefix("waiting for ").is_some_and(|aim| {
        ["locator(", "getBy", "get_by_"].iter().any(|call| aim.starts_with(call))
    })
}

/// A step without its bullet or its count: `- waiting`, `12 × waiting`.
fn log_step(line: &str) -> &str {
    let step = line.trim_start_matches(['-', ' ']);
    match step.split_once(" × ") {
        Some((count, step)) if trace::is_number(count) => step,
        _ => step,
    }
}

/// What follows the `E` with which pytest marks the error among the source.
fn pytest_error_line(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix('E')?;
    (rest.starts_with("  ")
        || (line.starts_with('E') && (rest.is_empty() || rest.starts_with(' '))))
    .then_some(rest)
}

/// Whether pytest's arguments, source and frames begin here. A message that was cut short has no
/// `E` lines, and then only the surest signs count.
fn opens_pytest_trace(line: &str, has_error_lines: bool) -> bool {
    let (word, rest) = first_word(line.trim_ascii_start());
    let is_function = (word == "def" || rest.starts_with("def "))
        && rest.contains('(')
        && line.ends_with([':', '(']);
    let is_frame = rest.starts_with("in ") && word.contains(".py:");
    let is_argument = rest.starts_with("= ");
    is_function
        || is_frame
        || (is_argument && rest.starts_with("= <") && !line.starts_with(' '))
        || (has_error_lines && (is_argument || line.starts_with(['>', '@', ' '])))
}
