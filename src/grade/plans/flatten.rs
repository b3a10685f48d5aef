//! The flattened form of an evidence item: its keys and values in order, joined by one space.
//!
//! It is made from the item's JSON text, not from a parsed value, since numbers must stay as they
//! were written and a report may have a million rows.

/// Buffers that are reused from item to item.
#[derive(Clone, Default)]
pub struct Flat {
    pub text: String,
    pub lower: String,
}

impl Flat {
    /// `json` is one valid JSON value.
    pub fn fill(&mut self, json: &str) {
        self.text.clear();
        let mut rest = json;
        let mut is_value = false;
        while let Some(first) = rest.bytes().next() {
            let length = match first {
                b'"' => self.push_string(rest),
                b'{' | b'[' => {
                    let is_empty = rest[1..].trim_ascii_start().starts_with(['}', ']']);
                    if is_empty && !(first == b'[' && is_value) {
                        self.push("");
                    }
                    1
                }
                b'}' | b']' | b',' | b':' | ..=b' ' => 1,
                _ => self.push_scalar(rest),
            };
            is_value = first == b':' || (is_value && first.is_ascii_whitespace());
            rest = &rest[length..];
        }
        self.text.pop();

        if self.text.is_ascii() {
            self.lower.clone_from(&self.text);
            self.lower.make_ascii_lowercase();
        } else {
            self.lower = self.text.to_lowercase();
        }
    }

    fn push(&mut self, token: &str) {
        self.text.push_str(token);
        self.text.push(' ');
    }

    /// Returns how much of `json` the string took.
    fn push_string(&mut self, json: &str) -> usize {
        let stop = json.bytes().skip(1).position(|byte| matches!(byte, b'"' | b'\\'));
        if let Some(length) = stop
            && json.as_bytes()[length + 1] == b'"'
        {
            self.push(&json[1..=length]);
            return length + 2;
        }
        let mut strings = serde_json::Deserializer::from_str(json).into_iter::<String>();
        match strings.next() {
            Some(Ok(unescaped)) => {
                self.push(&unescaped);
                strings.byte_offset()
            }
            _ => json.len(),
        }
    }

    fn push_scalar(&mut self, json: &str) -> usize {
        let end = json.bytes().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' '));
        let scalar = &json[..end.unwrap_or(json.len())];
        self.push(if scalar == "null" { "None" } else { scalar });
        scalar.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_value() {
        for (json, expected) in [
            (r#""plain""#, "plain"),
            (r#""""#, ""),
            (r#"["say \"hi\"\n\u00e9", "x"]"#, "say \"hi\"\né x"),
            (r#"{"z": 1.50, "a": [true, null, -2e-7]}"#, "z 1.50 a true None -2e-7"),
            (r#"{"empty":  [ ], "next": 1}"#, "empty next 1"),
            (r#"{"empty": {}, "next": 1}"#, "empty  next 1"),
            (r#"{"a": [[], "b"]}"#, "a  b"),
            (r#"["a", [], "b"]"#, "a  b"),
            (r#"{"brackets": "[]{},:"}"#, "brackets []{},:"),
            ("7", "7"),
        ] {
            let mut flat = Flat::default();
            flat.fill(json);
            assert_eq!(flat.text, expected, "{json}");
        }
    }

    #[test]
    fn lower_casing_is_unicode() {
        let mut flat = Flat::default();
        flat.fill(r#"["ÉCOLE", null]"#);
        assert_eq!(flat.lower, "école none");
    }
}
