//! Decodes one line of input, and finds whom to answer when it cannot be decoded.

use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::model::error::ErrorCode;

const MAX_LINE_BYTES: u64 = 64 << 20;
/// Longer members of a message are neither its id nor its method.
const MAX_MEMBER_BYTES: usize = 4096;

pub struct Line {
    pub is_batch: bool,
    pub messages: Vec<ClientJsonRpcMessage>,
    pub unreadable: Vec<Unreadable>,
}

/// A message of which no more than the id and the method could be read.
pub struct Unreadable {
    /// None only for a line that is not JSON.
    pub id: Option<RequestId>,
    pub is_tool_call: bool,
    pub fault: Fault,
}

#[derive(Clone)]
pub struct Fault {
    pub is_json: bool,
    pub code: ErrorCode,
    pub hint: String,
}

impl Line {
    /// None at the end of the input.
    pub fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut bytes = Vec::new();
        if input.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        let mut line =
            Self { is_batch: text.starts_with('['), messages: Vec::new(), unreadable: Vec::new() };
        if bytes.len() as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            let rest = input.bytes().map_while(Result::ok).take_while(|&byte| byte != b'\n');
            let hint =
                "The call is over 64 MiB. Send the results in several calls, or import a report.";
            line.decline(bytes.iter().copied().chain(rest), Fault::too_large(hint));
        } else if line.is_batch {
            match serde_json::from_str::<Vec<&RawValue>>(text) {
                Ok(batch) => batch.iter().for_each(|message| line.decode(message.get())),
                Err(error) => line.decline(text.bytes(), Fault::of(text, &error)),
            }
        } else if !text.is_empty() {
            line.decode(text);
        }
        Ok(Some(line))
    }

    fn decode(&mut self, text: &str) {
        match serde_json::from_str(text) {
            Ok(message) => self.messages.push(message),
            Err(error) => self.decline(text.bytes(), Fault::of(text, &error)),
        }
    }

    /// JSON without an id is a notification, which is never answered.
    fn decline(&mut self, text: impl Iterator<Item = u8>, fault: Fault) {
        tracing::debug!("declined a message: {}", fault.hint);
        let mut requests = envelopes(text);
        if requests.is_empty() && !fault.is_json {
            requests.push(Envelope::default());
        }
        self.unreadable.extend(requests.into_iter().map(|Envelope { id, is_tool_call }| {
            Unreadable { id, is_tool_call, fault: fault.clone() }
        }));
    }
}

impl Fault {
    fn of(text: &str, error: &serde_json::Error) -> Self {
        // Skipping over JSON has no limit of depth, while reading it gives up at a deep bracket.
        let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
        let stopped_at = text.as_bytes().get(error.column().saturating_sub(1));
        if is_json && error.is_syntax() && matches!(stopped_at, Some(b'[' | b'{')) {
            return Self::too_large("The call is nested over 128 levels deep. Flatten it.");
        }
        let hint = format!(
            "The call could not be read ({error}). Send it again as valid JSON, on one line."
        );
        Self { is_json, code: ErrorCode::BadArgument, hint }
    }

    fn too_large(hint: &str) -> Self {
        Self { is_json: true, code: ErrorCode::TooLarge, hint: hint.to_owned() }
    }
}

#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    is_tool_call: bool,
}

impl Envelope {
    /// `member` is a key, a colon and a value, or else is passed over.
    fn note(&mut self, member: &[u8]) {
        #[derive(Deserialize)]
        #[serde(rename_all = "lowercase")]
        enum Member {
            Id(RequestId),
            Method(String),
        }
        match serde_json::from_slice(&[b"{", member, b"}"].concat()) {
            Ok(Member::Id(id)) => self.id = Some(id),
            Ok(Member::Method(method)) => self.is_tool_call = method == "tools/call",
            Err(_) => {}
        }
    }
}

/// The outermost objects in text that no JSON parser accepts. An id may come after the fault, so
/// the members are cut apart by quotes and brackets alone, and each is parsed by itself.
fn envelopes(text: impl Iterator<Item = u8>) -> Vec<Envelope> {
    let (mut found, mut envelope, mut member) = (Vec::new(), Envelope::default(), Vec::new());
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for byte in text {
        match byte {
            _ if depth == 0 => {
                depth = usize::from(byte == b'{');
                continue;
            }
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b',' | b'}' if depth == 1 => {
                envelope.note(&std::mem::take(&mut member));
                if byte == b'}' {
                    depth = 0;
                    found.extend(Some(std::mem::take(&mut envelope)).filter(|it| it.id.is_some()));
                }
                continue;
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 1 => depth -= 1,
            _ => {}
        }
        if member.len() < MAX_MEMBER_BYTES {
            member.push(byte);
        }
    }
    envelope.note(&member);
    found.extend(envelope.id.is_some().then_some(envelope));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Vec<String> {
        envelopes(text.bytes()).into_iter().filter_map(|it| Some(it.id?.to_string())).collect()
    }

    #[test]
    fn an_id_is_found_on_either_side_of_a_fault() {
        assert_eq!(ids(r#"{"params":{"id":1,"a":[NaN,],"b":"\",}"}, "id" : "NaN,}"}"#), ["NaN,}"]);
        assert_eq!(ids(r#"[{"id":1,"a":undefined},{"a":1},{"id":2,"params":{"id":3"#), ["1", "2"]);
        assert_eq!(ids(r#"{"id":1}{"id":2}"#), ["1", "2"]);
        assert!(ids(r#"]} {"id":null} {"params":{"id":1}} {"id":"cut of"#).is_empty());
    }

    #[test]
    fn a_request_cut_anywhere_after_its_id_keeps_it() {
        let request = r#"{"id":7,"method":"tools/call","params":{"id":8,"a":["\\",{"id":9}]}}"#;
        for end in r#"{"id":7"#.len()..=request.len() {
            assert_eq!(ids(&request[..end]), ["7"]);
        }
    }
}
