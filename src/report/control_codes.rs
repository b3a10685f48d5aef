//! Drops control characters and escape sequences, and turns every line end into a line feed.

use std::mem;

use anstream::adapter::strip_str;

/// Takes a file's text in pieces.
#[derive(Default)]
pub struct Cleaner {
    /// A sequence or a line end that the next text may go on with.
    unfinished: String,
}

impl Cleaner {
    pub fn clean(&mut self, text: &str, is_last: bool, clean: &mut String) {
        const LONGEST_SEQUENCE: usize = 4096;
        // A fold, unlike `any`, is vectorised.
        let has_controls = text.bytes().fold(false, |seen, byte| seen | is_control(byte));
        if !has_controls && self.unfinished.is_empty() {
            return clean.push_str(text);
        }
        let text = mem::take(&mut self.unfinished) + text;
        let mut rest = text.as_str();
        while let Some(start) = rest.bytes().position(is_control) {
            clean.push_str(&rest[..start]);
            let (piece, after) = rest[start..].split_at(control_length(&rest.as_bytes()[start..]));
            if after.is_empty() && !is_last && piece.len() < LONGEST_SEQUENCE {
                return self.unfinished.push_str(piece);
            } else if piece.starts_with('\r') {
                clean.push('\n');
            } else if piece.starts_with('\x1b') {
                clean.extend(strip_str(piece));
            }
            rest = after;
        }
        clean.push_str(rest);
    }
}

/// How far the control character that opens the text may reach. An escape sequence ends at markup,
/// so that one cut short cannot swallow the quote or the tag after it.
fn control_length(text: &[u8]) -> usize {
    let run = |from: usize, goes_on: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| goes_on(byte)).count()
    };
    let is_in_sequence =
        |byte: &u8| *byte == 0x07 || !(is_control(*byte) || b"\n\"'<]".contains(byte));
    match text {
        [0x1b, b']', ..] => run(2, is_in_sequence),
        [0x1b, ..] => run(1, is_in_sequence),
        [b'\r', ..] => {
            let returns = run(1, |byte| *byte == b'\r');
            returns + usize::from(text.get(returns) == Some(&b'\n'))
        }
        _ => 1,
    }
}

fn is_control(byte: u8) -> bool {
    (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f
}

#[cfg(test)]
mod tests {
    use crate::report::testing::rows;

    #[test]
    fn terminal_codes_go_and_never_take_markup_with_them() {
        let link = "\x1b]8;;https://example.com\x1b\\a\x1b]8;;\x07";
        assert_eq!(rows(format!("1..1\r\r\n\x1b[32mok\x1b(B\x1b[m 1 \0{link}\r")), ["pass a"]);
        for cut in ["\x1b[", "\x1b[3", "\x1b]8;;"] {
            let output = format!("<system-out><![CDATA[{cut}]]>{cut}</system-out>");
            let report = format!("<testsuite>{output}<testcase name='a{cut}'/></testsuite>");
            assert_eq!(rows(report), ["pass a"]);
        }
    }

    #[test]
    fn a_chunk_may_end_inside_a_code_or_a_line_end() {
        let stream = "\r\n1..1\r\n\x1b[32mok\x1b[0m 1 a\x1b[0m";
        for before_edge in 0..stream.len() {
            assert_eq!(rows(" ".repeat((64 << 10) - before_edge) + stream), ["pass a"]);
        }
    }
}
