//! Walks the outer levels of a JSON document, so that `serde_json` is given one row at a time.

use std::mem;

use serde::de::DeserializeOwned;
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::json_value::{self, Keep};
use crate::report::error::{Problem, Result};
use crate::report::input::Input;
use crate::report::limits::MAX_DEPTH;

pub struct JsonCursor<'i, 'a> {
    input: &'i mut Input<'a>,
    /// How many arrays and objects are open.
    depth: usize,
    /// The last value that was copied.
    buffer: String,
}

impl<'i, 'a> JsonCursor<'i, 'a> {
    pub fn new(input: &'i mut Input<'a>) -> Self {
        Self { input, depth: 0, buffer: String::new() }
    }

    /// The first byte of what comes next.
    pub fn peek(&mut self) -> Result<u8> {
        self.input.next_visible().ok_or(Problem::CutOff)
    }

    /// Calls `member` with each key of an object. It has to consume the value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        let mut key = self.first_key()?;
        while let Some(name) = key {
            member(self, &name)?;
            key = self.next_key()?;
        }
        Ok(())
    }

    /// Calls `element` to consume each element of an array. `null` is an array without any.
    pub fn array(&mut self, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? == b'n' {
            return self.skip();
        }
        let mut more = self.open(b'[', b']')?;
        while more {
            element(self)?;
            more = self.goes_on(b']')?;
        }
        Ok(())
    }

    /// Parses each element of an array in turn.
    pub fn rows<T: DeserializeOwned>(
        &mut self,
        mut each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.array(|json| each(json.parse()?))
    }

    /// Parses the next value, less its captured output and the middle of its long strings.
    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(self.abridged()?).map_err(malformed)
    }

    pub fn skip(&mut self) -> Result<()> {
        self.copy(Keep::Nothing).map(drop)
    }

    /// The text that [`JsonCursor::parse`] would parse.
    pub fn abridged(&mut self) -> Result<&str> {
        self.copy(Keep::Abridged)
    }

    /// The start of the next value, which stays unread.
    pub fn preview(&mut self) -> Result<String> {
        const BYTES: usize = 2048;
        self.peek()?;
        let mut start = Input::from_text(self.input.peek(BYTES).to_owned());
        let mut text = String::new();
        // It is expected to stop short.
        let _ = json_value::copy(&mut start, MAX_DEPTH, Keep::Abridged, &mut text);
        Ok(text)
    }

    /// Gives `take` the whole next value as valid JSON.
    pub fn whole<T>(&mut self, take: impl FnOnce(&str) -> T) -> Result<T> {
        let value: &RawValue = serde_json::from_str(self.copy(Keep::Whole)?).map_err(malformed)?;
        Ok(take(value.get()))
    }

    /// Enters an object and reads up to its first value.
    pub fn first_key(&mut self) -> Result<Option<String>> {
        self.open(b'{', b'}')?.then(|| self.key()).transpose()
    }

    /// Reads from the end of one value of an object up to the next.
    pub fn next_key(&mut self) -> Result<Option<String>> {
        self.goes_on(b'}')?.then(|| self.key()).transpose()
    }

    fn key(&mut self) -> Result<String> {
        self.expect(b'"')?;
        let key = self.parse()?;
        self.expect(b':')?;
        self.input.advance(1);
        Ok(key)
    }

    /// Enters an array or an object, and says whether it holds anything.
    fn open(&mut self, opening: u8, closing: u8) -> Result<bool> {
        self.expect(opening)?;
        if self.depth == MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.input.advance(1);
        self.depth += 1;
        Ok(!self.close(closing)?)
    }

    fn goes_on(&mut self, closing: u8) -> Result<bool> {
        if self.close(closing)? {
            return Ok(false);
        }
        self.expect(b',')?;
        self.input.advance(1);
        Ok(true)
    }

    fn close(&mut self, closing: u8) -> Result<bool> {
        let closes = self.peek()? == closing;
        if closes {
            self.input.advance(1);
            self.depth -= 1;
        }
        Ok(closes)
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek()? == byte {
            Ok(())
        } else {
            Err(Problem::Malformed(format!("expected `{}`", char::from(byte))))
        }
    }

    fn copy(&mut self, keep: Keep) -> Result<&str> {
        self.buffer.clear();
        json_value::copy(self.input, MAX_DEPTH - self.depth, keep, &mut self.buffer)?;
        Ok(&self.buffer)
    }
}

/// In words of our own, since the parser's give a position within the row and not within the file.
fn malformed(error: serde_json::Error) -> Problem {
    Problem::malformed(match error.classify() {
        Category::Data => "the entry that ends here has a field of the wrong type, or one twice",
        Category::Syntax | Category::Eof | Category::Io => "the entry that ends here is not JSON",
    })
}

/// An object whose first members were read to learn its format, and are now read again.
pub struct OpenObject<'j, 'i, 'a> {
    pub json: &'j mut JsonCursor<'i, 'a>,
    /// Keys with their values, as JSON text.
    pub early: Vec<(String, String)>,
    /// The key of the value that the cursor is at; `None` if the object has ended.
    pub key: Option<String>,
}

impl OpenObject<'_, '_, '_> {
    /// Calls `member` with each key. It has to consume the value.
    pub fn members(
        mut self,
        mut member: impl FnMut(&mut JsonCursor, &str) -> Result<()>,
    ) -> Result<()> {
        for (key, value) in mem::take(&mut self.early) {
            // A bare number has no end of its own.
            member(&mut JsonCursor::new(&mut Input::from_text(value + "\n")), &key)?;
        }
        while let Some(key) = self.key {
            member(self.json, &key)?;
            self.key = self.json.next_key()?;
        }
        Ok(())
    }
}
