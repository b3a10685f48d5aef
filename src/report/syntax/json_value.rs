//! Copies one JSON value out of the input, doing what `serde_json` will not: it bounds the value's
//! size and depth, and mends the `NaN`s and lone surrogates that Python and JavaScript write.

use memchr::memchr3;

use crate::report::error::{Problem, Result};
use crate::report::head_and_tail::{END_BYTES, GAP};
use crate::report::input::Input;
use crate::report::limits::MAX_JSON_ROW_BYTES;

/// Keys under which runners keep captured output and attachments.
const BULK_KEYS: [&str; 9] = [
    "\"attachments\"",
    "\"embeddings\"",
    "\"failureDetails\"",
    "\"log\"",
    "\"output\"",
    "\"screenshot\"",
    "\"stderr\"",
    "\"stdout\"",
    "\"traceback\"",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Nothing,
    /// Without captured output, and with only the two ends of a long string.
    Abridged,
    Whole,
}

/// Appends the next value, which may nest `levels` deep, to `out`. Only strings and brackets are
/// checked; the rest of the grammar is left to whoever parses the copy.
pub fn copy(input: &mut Input, levels: usize, keep: Keep, out: &mut String) -> Result<()> {
    let mut closers = Vec::new();
    let mut last_string = 0;
    loop {
        let byte = input.next_visible().ok_or(Problem::CutOff)?;
        match byte {
            b'"' => {
                last_string = out.len();
                copy_string(input, keep, out)?;
            }
            b'[' | b'{' | b']' | b'}' | b',' | b':' => {
                match byte {
                    b'[' | b'{' if closers.len() == levels => return Err(Problem::TooDeep),
                    b'[' => closers.push(b']'),
                    b'{' => closers.push(b'}'),
                    b']' | b'}' if closers.pop() == Some(byte) => {}
                    b',' | b':' if !closers.is_empty() => {}
                    _ => {
                        return Err(Problem::Malformed(format!(
                            "unexpected `{}`",
                            char::from(byte)
                        )));
                    }
                }
                input.advance(1);
                if byte == b':'
                    && keep == Keep::Abridged
                    && BULK_KEYS.contains(&&out[last_string..])
                {
                    copy(input, levels - closers.len(), Keep::Nothing, out)?;
                    out.push_str(":null");
                } else if keep != Keep::Nothing {
                    out.push(char::from(byte));
                }
            }
            _ => copy_word(input, keep, out)?,
        }
        if closers.is_empty() {
            return Ok(());
        }
        if keep == Keep::Abridged && out.len() > MAX_JSON_ROW_BYTES {
            return Err(Problem::EntryTooLarge);
        }
    }
}

/// A number, `true`, `false` or `null`.
fn copy_word(input: &mut Input, keep: Keep, out: &mut String) -> Result<()> {
    const LONGEST: usize = 4096;
    let ahead = input.ahead(LONGEST);
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    let Some(length) = ahead.bytes().take(LONGEST).position(|byte| !is_part(byte)) else {
        return Err(if ahead.len() < LONGEST { Problem::CutOff } else { not_a_value() });
    };
    let word = match &ahead[..length] {
        "NaN" | "Infinity" | "-Infinity" => "null",
        word @ ("true" | "false" | "null") => word,
        number if number.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => number,
        _ => return Err(not_a_value()),
    };
    if keep != Keep::Nothing {
        out.push_str(word);
        // Two words that lack their comma must not become one.
        if ahead[length..].starts_with([' ', '\t', '\n']) {
            out.push(' ');
        }
    }
    input.advance(length);
    Ok(())
}

fn not_a_value() -> Problem {
    Problem::malformed("expected a JSON value")
}

fn copy_string(input: &mut Input, keep: Keep, out: &mut String) -> Result<()> {
    const LONGEST_ESCAPE: usize = r"\ud83d\ude00".len();
    let mut string = KeptString::open(keep, out);
    input.advance(1);
    loop {
        let ahead = input.ahead(LONGEST_ESCAPE);
        let length = match ahead.as_bytes() {
            [] | [b'\\'] => return Err(Problem::CutOff),
            [b'\n', ..] => return Err(Problem::malformed("a line ends inside a string")),
            [b'"', ..] => break,
            [b'\\', ..] => {
                let (length, escape) = mended_escape(ahead);
                string.push(escape);
                length
            }
            bytes => {
                let length = memchr3(b'"', b'\\', b'\n', bytes).unwrap_or(bytes.len());
                string.push_plain(&ahead[..length]);
                length
            }
        };
        input.advance(length);
    }
    input.advance(1);
    string.close();
    Ok(())
}

/// The length of the escape that the text opens with, and what to write for it.
fn mended_escape(text: &str) -> (usize, &str) {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        digits.chars().try_fold(0, |unit, digit| Some(unit * 16 + digit.to_digit(16)?))
    };
    match unit(0) {
        Some(0xd800..0xdc00) if matches!(unit(6), Some(0xdc00..0xe000)) => (12, &text[..12]),
        Some(0xd800..0xe000) => (6, "\u{fffd}"),
        Some(_) => (6, &text[..6]),
        None if text[1..].starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) => (2, &text[..2]),
        None => (1, r"\\"),
    }
}

/// A string being written to `out`. Its middle is dropped between pieces, never within an escape.
struct KeptString<'o> {
    keep: Keep,
    out: &'o mut String,
    /// Where the latest stretch of `END_BYTES` or more began.
    stretch: usize,
    /// Where the head ends, once it is full.
    head_end: Option<usize>,
}

impl<'o> KeptString<'o> {
    fn open(keep: Keep, out: &'o mut String) -> Self {
        let mut string = Self { keep, stretch: out.len(), out, head_end: None };
        string.push("\"");
        string
    }

    fn push_plain(&mut self, text: &str) {
        if self.keep != Keep::Nothing && text.contains('\t') {
            self.push(&text.replace('\t', r"\t"));
        } else {
            self.push(text);
        }
    }

    #[inline]
    fn push(&mut self, piece: &str) {
        if self.keep == Keep::Nothing {
            return;
        }
        self.out.push_str(piece);
        if self.keep == Keep::Abridged && self.out.len() - self.stretch >= END_BYTES {
            match self.head_end {
                None => self.head_end = Some(self.out.len()),
                Some(end) if end < self.stretch => self.out.replace_range(end..self.stretch, GAP),
                Some(_) => {}
            }
            self.stretch = self.out.len();
        }
    }

    fn close(mut self) {
        self.push("\"");
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn failing(fields: &str) -> String {
        format!(r#"{{"tests": [{{"call": {{"outcome": "failed", {fields}}}, "nodeid": "a"}}]}}"#)
    }

    #[test]
    fn what_python_and_javascript_write_is_mended() {
        let report = failing("\"duration\": NaN, \"longrepr\": \"\\ud83d\\ude00 \\ud83d \\d\t.\"");
        assert_eq!(&*failure(report).message, "😀 \u{fffd} \\d\t.");
    }

    #[test]
    fn a_huge_string_keeps_both_ends() {
        let report =
            failing(&format!(r#""longrepr": "first{}last""#, r"é\ud83d\ude00\\".repeat(50_000)));
        let message = failure(report).message;
        assert!(message.starts_with(r"firsté😀\") && message.ends_with(r"é😀\last"));
    }

    #[test]
    fn broken_grammar_is_refused() {
        for fields in [r#""duration": 1 2"#, r#""a": [}"#, r#""a": yes"#, "\"a\": \"\n\""] {
            let report = format!(r#"{{"exitcode": 0, {}"#, &failing(fields)[1..]);
            assert!(refusal(report).contains("malformed"), "{fields}");
        }
    }
}
