//! Field types that take whatever JSON type a reporter, or a test that throws odd things, wrote.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use crate::report::results::millis;

/// A string; a list of strings as lines; `null` as nothing; anything else as its JSON.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn is_true(&self) -> bool {
        self.0 == "true"
    }

    /// This, unless it is empty.
    pub fn or<'t>(&'t self, other: &'t str) -> &'t str {
        if self.trim().is_empty() { other } else { self }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(match json.as_bytes() {
            b"null" => String::new(),
            [b'"', ..] => serde_json::from_str(json).map_err(de::Error::custom)?,
            [b'[', ..] => serde_json::from_str::<Vec<String>>(json)
                .map_or_else(|_| json.to_owned(), |lines| lines.join("\n")),
            _ => json.to_owned(),
        }))
    }
}

/// A number, quoted or not; anything else is no number.
#[derive(Clone, Copy, Default)]
pub struct Number(pub Option<f64>);

impl Number {
    pub fn whole(self) -> Option<u32> {
        self.0.map(|number| number as u32)
    }

    pub fn count(self) -> u32 {
        self.whole().unwrap_or(0)
    }

    pub fn millis(self) -> Option<u32> {
        millis(self.0?)
    }

    pub fn seconds_as_millis(self) -> Option<u32> {
        millis(self.0? * 1000.0)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(json.trim_matches('"').parse().ok()))
    }
}

/// A list or a struct, for which `null` stands for the empty one.
#[derive(Default)]
pub struct OrEmpty<T>(pub T);

impl<T> Deref for OrEmpty<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Default + Deserialize<'de>> Deserialize<'de> for OrEmpty<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}
