//! Decodes a file, and gives its readers a window on the text that moves through it once.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, Encoding, UTF_8};
use quick_xml::events::Event;
use xxhash_rust::xxh3::Xxh3;

use super::control_codes::Cleaner;
use super::error::{PlacedProblem, Problem, Result, TextPosition};
use super::head_and_tail::HeadAndTail;
use super::limits::MAX_REPORT_BYTES;
use crate::model::progress::Progress;

const CHUNK_BYTES: u64 = 64 << 10;

/// Reading never fails here: a read error, a cancellation or the size limit ends the text early,
/// and [`Input::conclude`] then reports it in place of whatever the reader made of that.
pub struct Input<'a> {
    file: Option<Box<ByteSource<'a>>>,
    window: String,
    /// How much of the window has been consumed.
    start: usize,
    window_place: TextPosition,
}

impl<'a> Input<'a> {
    pub fn new(reader: impl Read + 'a, size: Option<u64>, progress: &'a dyn Progress) -> Self {
        let file = ByteSource {
            reader: Box::new(reader),
            size,
            progress,
            done: 0,
            hasher: Xxh3::new(),
            bytes: Vec::new(),
            decoder: None,
            decoded: String::new(),
            cleaner: Cleaner::default(),
            undecodable: None,
            ended: false,
            failure: None,
        };
        Self { file: Some(Box::new(file)), ..Self::from_text(String::new()) }
    }

    /// For text that has been through an `Input` before.
    pub fn from_text(window: String) -> Self {
        Self { file: None, window, start: 0, window_place: TextPosition { line: 1, column: 1 } }
    }

    /// The text ahead: at least `bytes` of it, unless the file ends sooner.
    #[inline]
    pub fn ahead(&mut self, bytes: usize) -> &str {
        while self.window.len() - self.start < bytes && self.refill() {}
        &self.window[self.start..]
    }

    /// The text ahead, and no more than `bytes` of it.
    pub fn peek(&mut self, bytes: usize) -> &str {
        let text = self.ahead(bytes);
        &text[..text.floor_char_boundary(bytes)]
    }

    /// Consumes `bytes` of the text ahead, which must end between characters.
    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.start += bytes;
    }

    /// Consumes the rest of a character, after a reader of bytes has stopped inside one.
    pub fn finish_character(&mut self) {
        self.start = self.window.ceil_char_boundary(self.start);
    }

    /// Skips white space and returns the byte after it, without consuming that.
    #[inline]
    pub fn next_visible(&mut self) -> Option<u8> {
        loop {
            match self.ahead(1).bytes().next()? {
                b' ' | b'\n' | b'\t' => self.advance(1),
                byte => return Some(byte),
            }
        }
    }

    /// Consumes the rest of the line, of which `line` keeps the two ends.
    pub fn read_line(&mut self, line: &mut HeadAndTail) {
        loop {
            let text = self.ahead(1);
            let end = memchr::memchr(b'\n', text.as_bytes());
            line.push(&text[..end.unwrap_or(text.len())]);
            let used = end.map_or(text.len(), |end| end + 1);
            self.advance(used);
            if end.is_some() || used == 0 {
                return;
            }
        }
    }

    /// The digest of the bytes read so far.
    pub fn digest(&self) -> u128 {
        self.file.as_ref().map_or(0, |file| file.hasher.digest128())
    }

    /// What came of reading this input, given what its reader says.
    pub fn conclude<T>(&mut self, result: Result<T>) -> Result<T, PlacedProblem> {
        let failure = self.file.as_mut().and_then(|file| file.failure.take());
        failure
            .map_or(result, Err)
            .map_err(|problem| PlacedProblem { problem, place: Some(self.place()) })
    }

    /// Refuses a report that had bytes that are not text. Reading goes on past them, so that such
    /// a report is told from a screenshot beside it, and is not passed over.
    pub fn check_encoding(&self) -> Result<()> {
        let undecodable = self.file.as_ref().and_then(|file| {
            let (line, encoding) = (file.undecodable?, file.decoder.as_ref()?.encoding().name());
            Some(Problem::Undecodable { line, encoding })
        });
        undecodable.map_or(Ok(()), Err)
    }

    fn place(&self) -> TextPosition {
        let consumed = &self.window.as_bytes()[..self.start];
        let TextPosition { line, column } = self.window_place;
        match memchr::memrchr(b'\n', consumed) {
            Some(last) => TextPosition {
                line: line + memchr::memchr_iter(b'\n', consumed).count(),
                column: consumed.len() - last,
            },
            None => TextPosition { line, column: column + consumed.len() },
        }
    }

    /// Moves the window on. False at the end of the file.
    fn refill(&mut self) -> bool {
        let Some(mut file) = self.file.take_if(|file| !file.ended) else {
            return false;
        };
        self.window_place = self.place();
        self.window.drain(..self.start);
        self.start = 0;
        if let Err(problem) = file.append_chunk(&mut self.window, self.window_place.line) {
            file.failure = Some(problem);
            file.ended = true;
        }
        self.file = Some(file);
        true
    }
}

struct ByteSource<'a> {
    reader: Box<dyn Read + 'a>,
    size: Option<u64>,
    progress: &'a dyn Progress,
    done: u64,
    hasher: Xxh3,
    /// The latest chunk as it was read and as it was decoded, kept for their allocations.
    bytes: Vec<u8>,
    decoded: String,
    decoder: Option<Decoder>,
    cleaner: Cleaner,
    /// The first line with bytes that are not text.
    undecodable: Option<usize>,
    ended: bool,
    failure: Option<Problem>,
}

impl ByteSource<'_> {
    /// Adds the next chunk's text to a window that starts at `first_line`.
    fn append_chunk(&mut self, window: &mut String, first_line: usize) -> Result<()> {
        let is_first = self.done == 0;
        self.read_chunk()?;
        let decoder = self.decoder.get_or_insert_with(|| {
            // A byte-order mark overrules the encoding that the decoder is made for.
            xml_encoding(&self.bytes).unwrap_or(UTF_8).new_decoder()
        });
        self.decoded.clear();
        self.decoded.reserve(decoder.max_utf8_buffer_length(self.bytes.len()).unwrap_or_default());
        let (_, _, has_errors) =
            decoder.decode_to_string(&self.bytes, &mut self.decoded, self.ended);
        self.cleaner.clean(&self.decoded, self.ended, window);

        // UTF-16 without its mark can pass for UTF-8, but no text opens with a NUL.
        if is_first && self.decoded.bytes().take(2).any(|byte| byte == 0) {
            self.undecodable = Some(1);
        } else if has_errors && self.undecodable.is_none() {
            let before = window.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            self.undecodable = Some(first_line + before.matches('\n').count());
        }
        Ok(())
    }

    fn read_chunk(&mut self) -> Result<()> {
        self.progress.check().map_err(Problem::Cancelled)?;
        self.bytes.clear();
        self.bytes.reserve(CHUNK_BYTES as usize);
        let mut chunk = self.reader.by_ref().take(CHUNK_BYTES);
        let count = chunk.read_to_end(&mut self.bytes).map_err(Problem::Io)? as u64;
        self.ended = count < CHUNK_BYTES;
        self.done += count;
        if self.done > MAX_REPORT_BYTES {
            return Err(Problem::TooManyBytes);
        }
        self.hasher.update(&self.bytes);
        self.progress.progress(self.done, self.size);
        Ok(())
    }
}

/// The encoding that the file declares, if it opens as XML.
fn xml_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match quick_xml::Reader::from_reader(head).read_event() {
        // .NET declares UTF-16 for XML that it then saves as UTF-8, as `output_encoding` has it.
        Ok(Event::Decl(declaration)) => declaration.encoder().map(Encoding::output_encoding),
        _ => None,
    }
}

/// For the XML parser, which consumes whole pieces of markup and so stops between characters.
impl BufRead for Input<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.start == self.window.len() && self.refill() {}
        Ok(&self.window.as_bytes()[self.start..])
    }

    #[inline]
    fn consume(&mut self, bytes: usize) {
        self.advance(bytes);
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.peek(buffer.len()).as_bytes().read(buffer)?;
        self.advance(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::{refusal, rows};

    const REPORTS: [&str; 3] = [
        "<testsuite>\n<testcase name=\"café\"/>\n</testsuite>\n",
        "{\"tests\": [\n{\"nodeid\": \"café\", \"outcome\": \"passed\"}]}",
        "1..1\nok 1 café\n",
    ];

    fn utf16(text: &str) -> [Vec<u8>; 2] {
        [u16::to_le_bytes, u16::to_be_bytes]
            .map(|bytes| text.encode_utf16().flat_map(bytes).collect())
    }

    fn declared(label: &str, name: &[u8]) -> Vec<u8> {
        let start =
            format!(r#"<?xml version="1.0" encoding="{label}"?><testsuite><testcase name=""#);
        [start.as_bytes(), name, br#""/></testsuite>"#].concat()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let mislabelled = String::from_utf8(declared("ISO-8859-1", "café".as_bytes())).unwrap();
        for report in REPORTS.into_iter().chain([&*mislabelled]) {
            let marked = format!("\u{feff}{report}");
            for file in utf16(&marked).into_iter().chain([marked.into_bytes()]) {
                assert_eq!(rows(file), ["pass café"]);
            }
        }
    }

    #[test]
    fn xml_may_declare_its_encoding() {
        assert_eq!(rows(declared("windows-1251", b"\xe4\xe0")), ["pass да"]);
        assert_eq!(rows(declared("ISO-8859-1", b"caf\xe9")), ["pass café"]);
        for label in ["utf8", "UTF-16", "unheard-of"] {
            assert_eq!(rows(declared(label, "café".as_bytes())), ["pass café"]);
            assert!(refusal(declared(label, b"caf\xe9")).contains("line 1 is not UTF-8"));
        }
    }

    #[test]
    fn what_cannot_be_decoded_is_refused_with_its_line() {
        for report in REPORTS {
            for blank_lines in [0, 100_000] {
                let text = "\n".repeat(blank_lines) + report;
                let legacy = encoding_rs::WINDOWS_1252.encode(&text).0;
                assert!(
                    refusal(legacy).contains(&format!("line {} is not UTF-8", blank_lines + 2))
                );
            }
            for unmarked in utf16(&report.replace('é', "д")) {
                assert!(refusal(unmarked).contains("line 1 is not UTF-8"));
            }
        }
    }

    #[test]
    fn a_chunk_may_end_inside_a_character() {
        for before_edge in 0..REPORTS[2].len() {
            assert_eq!(rows("\n".repeat((64 << 10) - before_edge) + REPORTS[2]), ["pass café"]);
        }
    }
}
