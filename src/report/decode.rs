//! Turns bytes as they were saved into UTF-8 with plain line feeds and no terminal codes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use memchr::memmem;

pub struct Decoder {
    charset: Charset,
    terminal: Terminal,
    /// Text that is decoded and not yet cleaned, kept for its allocation.
    decoded: String,
}

enum Charset {
    /// A byte that is not UTF-8 is read as Windows-1252, which is usually what it was.
    Utf8,
    Utf32(fn([u8; 4]) -> u32),
    Other(encoding_rs::Decoder),
}

impl Decoder {
    /// Chooses the encoding from the first bytes of a file, and says how long its mark is.
    pub fn for_head(head: &[u8]) -> (Self, usize) {
        let (charset, mark) = match head {
            [0xff, 0xfe, 0, 0, ..] => (Charset::Utf32(u32::from_le_bytes), 4),
            [0, 0, 0xfe, 0xff, ..] => (Charset::Utf32(u32::from_be_bytes), 4),
            _ => {
                let unmarked =
                    || (unmarked_utf16(head).or_else(|| declared(head)).unwrap_or(UTF_8), 0);
                match Encoding::for_bom(head).unwrap_or_else(unmarked) {
                    (encoding, mark) if encoding == UTF_8 => (Charset::Utf8, mark),
                    (other, mark) => {
                        (Charset::Other(other.new_decoder_without_bom_handling()), mark)
                    }
                }
            }
        };
        let decoder = Self { charset, terminal: Terminal::Text, decoded: String::new() };
        (decoder, mark)
    }

    /// Appends the text of `bytes` to `clean` and returns how many were used. What is left is the
    /// start of a character, to be offered again with more.
    pub fn decode(&mut self, bytes: &[u8], clean: &mut String) -> usize {
        self.decoded.clear();
        let used = match &mut self.charset {
            Charset::Utf8 => match str::from_utf8(bytes) {
                Ok(text) => {
                    self.terminal.clean(text, clean);
                    return bytes.len();
                }
                Err(_) => decode_mostly_utf8(bytes, &mut self.decoded),
            },
            Charset::Utf32(number) => {
                let (units, rest) = bytes.as_chunks();
                self.decoded.extend(units.iter().filter_map(|&unit| char::from_u32(number(unit))));
                bytes.len() - rest.len()
            }
            Charset::Other(decoder) => {
                let most = decoder.max_utf8_buffer_length(bytes.len());
                self.decoded.reserve(most.unwrap_or_default());
                decoder.decode_to_string(bytes, &mut self.decoded, false).1
            }
        };
        self.terminal.clean(&self.decoded, clean);
        used
    }
}

fn decode_mostly_utf8(bytes: &[u8], text: &mut String) -> usize {
    let mut used = 0;
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        used += chunk.valid().len();
        let stray = chunk.invalid();
        if used + stray.len() < bytes.len() {
            text.push_str(&WINDOWS_1252.decode_without_bom_handling(stray).0);
            used += stray.len();
        }
    }
    used
}

/// Every format opens with ASCII, which in UTF-16 has a zero for every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = head[..head.len().min(256)].as_chunks::<2>();
    let mostly_ascii = |high: usize| {
        let ascii = units.iter().filter(|unit| unit[high] == 0 && unit[1 - high] != 0);
        ascii.count() * 2 > units.len()
    };
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find_map(|(high, encoding)| mostly_ascii(high).then_some(encoding))
}

/// The legacy encoding that an XML declaration names.
fn declared(head: &[u8]) -> Option<&'static Encoding> {
    let head = &head[..head.len().min(4096)];
    let start = memmem::find(head, b"<?xml")?;
    let is_first_markup = !head[..start].iter().any(|byte| b"<{".contains(byte));
    let declaration = head[start..].split(|&byte| byte == b'>').next()?;
    let attribute = &declaration[memmem::find(declaration, b"encoding")?..];
    let label = attribute.split(|byte| b"\"'".contains(byte)).nth(1)?;
    // A label that could be read as ASCII is wrong about UTF-16, and one for Latin-1 is often
    // left on a file saved as UTF-8. Reading UTF-8 with its fallback is right in both cases.
    Encoding::for_label(label).filter(|&encoding| {
        is_first_markup && encoding.is_ascii_compatible() && encoding != WINDOWS_1252
    })
}

/// Where the text stands in a terminal's eyes. Stricter than a terminal about what an escape
/// sequence may hold, so that one cut short cannot swallow the quote or the tag after it.
#[derive(Clone, Copy, PartialEq)]
enum Terminal {
    Text,
    CarriageReturn,
    Escape,
    /// After `ESC [`: colours and cursor movements.
    Control,
    /// After `ESC ]`: titles and links.
    Command,
}

impl Terminal {
    fn clean(&mut self, text: &str, clean: &mut String) {
        // A fold, unlike `any`, is vectorised.
        let has_controls = text.bytes().fold(false, |seen, byte| seen | is_control(byte));
        if *self == Self::Text && !has_controls {
            return clean.push_str(text);
        }
        let mut rest = text.chars();
        loop {
            if *self == Self::Text {
                let text = rest.as_str();
                let (plain, after) =
                    text.split_at(text.bytes().position(is_control).unwrap_or(text.len()));
                clean.push_str(plain);
                rest = after.chars();
            }
            let Some(c) = rest.next() else { return };
            *self = match (*self, c) {
                (_, '\x1b') => Self::Escape,
                (Self::CarriageReturn, '\r') => Self::CarriageReturn,
                (Self::CarriageReturn, '\n') => Self::Text,
                (_, '\r') => {
                    clean.push('\n');
                    Self::CarriageReturn
                }
                (Self::Escape, '[' | '(') => Self::Control,
                (Self::Escape, ']') => Self::Command,
                (Self::Control, '0'..='9' | ';' | ':' | '?') => Self::Control,
                (Self::Escape, '\\') | (Self::Control, 'A'..='Z' | 'a'..='z') => Self::Text,
                (Self::Command, _) if !matches!(c, '\x07' | '\n' | '"' | '<' | ']') => {
                    Self::Command
                }
                _ => {
                    if !u8::try_from(c).is_ok_and(is_control) {
                        clean.push(c);
                    }
                    Self::Text
                }
            };
        }
    }
}

fn is_control(byte: u8) -> bool {
    (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f
}

#[cfg(test)]
mod tests {
    use crate::report::testing::rows;

    const REPORT: &str = "<testsuite>\n<testcase name=\"café\"/>\n</testsuite>\n";

    fn declared(label: &str, name: &[u8]) -> Vec<u8> {
        let start =
            format!(r#"<?xml version="1.0" encoding="{label}"?><testsuite><testcase name=""#);
        [start.as_bytes(), name, br#""/></testsuite>"#].concat()
    }

    #[test]
    fn every_unicode_encoding_gives_the_same_cases() {
        let marked = format!("\u{feff}{REPORT}");
        let mut files = vec![marked.clone().into_bytes()];
        for text in [REPORT, &marked] {
            files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        files.push(marked.chars().map(u32::from).flat_map(u32::to_le_bytes).collect());
        files.push(marked.chars().map(u32::from).flat_map(u32::to_be_bytes).collect());
        for file in files {
            assert_eq!(rows(file), ["pass café"]);
        }
    }

    #[test]
    fn a_declared_encoding_is_believed_only_where_it_can_be_true() {
        assert_eq!(rows(declared("windows-1251", b"\xe4\xe0")), ["pass да"]);
        for label in ["utf8", "UTF-16", "ISO-8859-1", "unheard-of"] {
            assert_eq!(rows(declared(label, "café".as_bytes())), ["pass café"]);
            assert_eq!(rows(declared(label, b"caf\xe9")), ["pass café"]);
        }
    }

    #[test]
    fn terminal_codes_go_and_never_take_markup_with_them() {
        let link = "\x1b]8;;https://example.com\x1b\\a\x1b]8;;\x07";
        assert_eq!(rows(format!("1..1\r\r\n\x1b[32mok\x1b(B\x1b[m 1 \0{link}\r")), ["pass a"]);
        assert_eq!(rows(declared("utf8", b"a\x1b[3")), ["pass a"]);
    }
}
