//! Walks an XML document element by element, on top of `quick-xml`'s events.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{Read, Take};

use memchr::memchr;
use quick_xml::Reader;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use crate::model::text;
use crate::report::error::{Problem, Result};
use crate::report::head_and_tail::{END_BYTES, HeadAndTail};
use crate::report::input::Input;
use crate::report::limits::{MAX_DEPTH, MAX_XML_PIECE_BYTES};

pub struct XmlCursor<'i, 'a> {
    reader: Reader<Take<&'i mut Input<'a>>>,
    buffer: Vec<u8>,
    /// How many elements are open.
    depth: usize,
    /// The last few short comments directly under the root.
    pub comments: VecDeque<String>,
}

pub struct Element {
    tag: BytesStart<'static>,
    /// 1 for the root.
    depth: usize,
    is_empty: bool,
}

impl<'i, 'a> XmlCursor<'i, 'a> {
    pub fn new(input: &'i mut Input<'a>) -> Self {
        let mut reader = Reader::from_reader(input.take(MAX_XML_PIECE_BYTES));
        reader.config_mut().allow_dangling_amp = true;
        Self { reader, buffer: Vec::new(), depth: 0, comments: VecDeque::new() }
    }

    /// `None` if there are only comments, as there may be after a document.
    pub fn root(&mut self) -> Result<Option<Element>> {
        let is_declared = self.input().ahead(8).starts_with("<?xml ");
        while is_declared || self.input().next_visible() == Some(b'<') {
            if let Some(root) = self.read_piece(None)? {
                return Ok(Some(root));
            }
        }
        Ok(None)
    }

    /// The parent's next child, passing over whatever of the previous one was not read.
    pub fn child(&mut self, parent: &Element) -> Result<Option<Element>> {
        while self.is_inside(parent) {
            let found = self.read_piece(None)?;
            if let Some(child) = found.filter(|found| found.depth == parent.depth + 1) {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// The head and the tail of the text in the element and below it.
    pub fn text(&mut self, element: &Element) -> Result<String> {
        let mut text = HeadAndTail::default();
        while self.is_inside(element) {
            self.read_piece(Some(&mut text))?;
        }
        Ok(text.as_str().to_owned())
    }

    /// The texts of the children with these names, in this order.
    pub fn child_texts<const N: usize>(
        &mut self,
        parent: &Element,
        names: [&str; N],
    ) -> Result<[String; N]> {
        let mut texts = [const { String::new() }; N];
        while let Some(child) = self.child(parent)? {
            if let Some(index) = names.iter().position(|&name| name == child.name()) {
                texts[index] = self.text(&child)?;
            }
        }
        Ok(texts)
    }

    fn is_inside(&self, element: &Element) -> bool {
        !element.is_empty && self.depth >= element.depth
    }

    fn input(&mut self) -> &mut Input<'a> {
        self.reader.get_mut().get_mut()
    }

    /// Reads one tag, comment or stretch of text, and returns the element if it opens one.
    fn read_piece(&mut self, kept: Option<&mut HeadAndTail>) -> Result<Option<Element>> {
        self.buffer.clear();
        self.reader.get_mut().set_limit(MAX_XML_PIECE_BYTES);
        self.reader.config_mut().trim_text_start = kept.is_none();
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().limit() == 0 {
            self.reader.get_mut().get_mut().finish_character();
            return Err(Problem::XmlPieceTooLarge);
        }
        match (event.map_err(problem)?, kept) {
            (Event::Start(tag), _) => {
                self.depth += 1;
                return Element::new(tag, self.depth, false).map(Some);
            }
            (Event::Empty(tag), _) => return Element::new(tag, self.depth + 1, true).map(Some),
            (Event::End(_), _) => self.depth -= 1,
            (Event::Text(text), Some(kept)) => kept.push(&text),
            (Event::CData(text), Some(kept)) => kept.push(&text),
            (Event::GeneralRef(name), Some(kept)) => match character(&name) {
                Some(character) => kept.push(character.encode_utf8(&mut [0; 4])),
                None => ["&", &name, ";"].into_iter().for_each(|part| kept.push(part)),
            },
            (Event::Comment(comment), _) if self.depth == 1 && comment.len() < 40 => {
                self.comments.push_front(comment.trim().to_owned());
                self.comments.truncate(16);
            }
            (Event::Eof, _) => return Err(Problem::CutOff),
            _ => {}
        }
        Ok(None)
    }
}

fn problem(error: Error) -> Problem {
    match error {
        // The other errors of syntax are all of markup that the file ends in.
        Error::Syntax(error) if error != SyntaxError::InvalidBangMarkup => Problem::CutOff,
        error => Problem::malformed(error),
    }
}

impl Element {
    fn new(tag: BytesStart, depth: usize, is_empty: bool) -> Result<Self> {
        // `quick-xml` would take `a < b <failure/>` for one tag, and so hide the failure.
        if !tag.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(Problem::malformed("a `<` in a text is not written as `&lt;`"));
        }
        if depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        Ok(Self { tag: tag.into_owned(), depth, is_empty })
    }

    /// Without its namespace prefix.
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    /// The values of the attributes with these names, in this order; empty for those it lacks.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Cow<'_, str>; N]> {
        let mut values = [const { Cow::Borrowed("") }; N];
        for attribute in self.tag.attributes().with_checks(false) {
            let attribute =
                attribute.map_err(|_| Problem::malformed("an attribute has no quoted value"))?;
            if let Some(index) = names.iter().position(|&name| name == attribute.key.0) {
                values[index] = attribute_text(attribute.value);
            }
        }
        Ok(values)
    }
}

/// The two ends of a value, with its references resolved. `quick-xml`'s own `unescape` refuses
/// the bare `&` that runners write.
fn attribute_text(raw: Cow<'_, str>) -> Cow<'_, str> {
    if raw.len() <= 2 * END_BYTES && memchr(b'&', raw.as_bytes()).is_none() {
        return raw;
    }
    let ends = text::head_and_tail(&raw, 2 * END_BYTES);
    let mut pieces = ends.split('&');
    let mut text = String::with_capacity(ends.len());
    text.extend(pieces.next());
    for piece in pieces {
        let resolved =
            piece.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest)));
        let (character, rest) = resolved.unwrap_or(('&', piece));
        text.push(character);
        text.push_str(rest);
    }
    Cow::Owned(text)
}

/// What `&NAME;` stands for, even if XML forbids that character, as it does `&#0;`. Entities that
/// a document declares are never expanded.
fn character(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return resolve_xml_entity(name)?.chars().next();
    };
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => number.parse(),
    };
    char::from_u32(code.ok()?)
}

/// A count in an attribute; 0 if there is none.
pub fn count(attribute: &str) -> u32 {
    attribute.trim().parse::<f64>().map_or(0, |count| count as u32)
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn failing(body: &str) -> String {
        format!("<testsuite><testcase><failure>{body}</failure></testcase></testsuite>")
    }

    #[test]
    fn text_that_strict_parsers_refuse_is_read() {
        let body = "&#27;[31ma &lt; b&#x1B;[0m & c&#0; &nbsp;<![CDATA[ <!DOCTYPE html> &lt;]]>";
        assert_eq!(&*failure(failing(body)).message, "a < b & c &nbsp; <!DOCTYPE html> &lt;");
        let row = r#"<testcase name="a & b &lt; &#x63;&#0; &d;"/>"#;
        assert_eq!(rows(format!("<testsuite>{row}</testsuite>")), ["pass a & b < c &d;"]);
    }

    #[test]
    fn a_bare_bracket_hides_no_failure() {
        for text in ["a < b", "a <- b", "a <= 3", "a <3"] {
            let report = format!("<testsuite><testcase>{text}<failure/></testcase></testsuite>");
            assert!(refusal(report).contains("`&lt;`"), "{text}");
        }
    }

    #[test]
    fn declared_entities_stay_as_they_are() {
        let doctype =
            r#"<!DOCTYPE testsuite [<!ENTITY a "&b;&b;"><!ENTITY b SYSTEM "file:///b">]>"#;
        assert_eq!(&*failure(doctype.to_owned() + &failing("&a;")).message, "&a;");
    }

    #[test]
    fn comments_may_surround_the_root() {
        assert_eq!(rows(format!("<!-- a -->\n{}\n<!-- b -->\n", failing(""))).len(), 1);
    }

    #[test]
    fn the_edge_of_the_window_may_fall_anywhere() {
        let report = failing("é&lt;<![CDATA[é]]>&#233;");
        for before_edge in 0..report.len() {
            let padding = " ".repeat((64 << 10) - before_edge - "<testsuite>".len());
            assert_eq!(
                &*failure(format!("<testsuite>{padding}{report}</testsuite>")).message,
                "é<éé"
            );
        }
    }

    #[test]
    fn a_huge_failure_keeps_both_ends() {
        let message = failure(failing(&format!("first{}last", "é&amp;".repeat(200_000)))).message;
        assert!(message.starts_with("firsté&") && message.ends_with("é&last"));
    }

    #[test]
    fn a_huge_attribute_or_comment_is_read() {
        let huge = "é>".repeat(1_000_000);
        let row = format!("<testcase><!--{huge}--><failure message='first{huge}last'/></testcase>");
        let message = failure(format!("<testsuite>{row}</testsuite>")).message;
        assert!(message.starts_with("firsté>") && message.ends_with("é>last"));
    }

    #[test]
    fn a_text_past_the_limit_is_refused() {
        let output = "é".repeat(super::MAX_XML_PIECE_BYTES as usize / 2);
        assert!(refusal(failing(&format!("<![CDATA[{output}]]>"))).contains("128 MiB"));
    }
}
