//! How a JSON format says which documents are its own.

use crate::report::error::Result;
use crate::report::results::ReportResults;
use crate::report::syntax::json::OpenObject;

pub struct JsonFormat {
    /// The top-level keys that the format is known by, or that its reader needs.
    pub keys: &'static [&'static str],
    pub recognises: fn(&MembersSeen) -> bool,
    pub read: fn(OpenObject, &mut ReportResults) -> Result<()>,
}

/// The members of an object that have gone by, as far as any format cares for them.
#[derive(Default)]
pub struct MembersSeen(pub Vec<(String, String)>);

impl MembersSeen {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    /// Whether `inner` is a key anywhere within the value of `key`.
    pub fn has_within(&self, key: &str, inner: &str) -> bool {
        let mut values = self.0.iter().filter(|(name, _)| name == key);
        values.any(|(_, value)| value.contains(&format!("\"{inner}\":")))
    }

    pub fn is_object(&self, key: &str) -> bool {
        self.0.iter().any(|(name, value)| name == key && value.starts_with('{'))
    }

    pub fn set(&mut self, key: &str, value: String) {
        self.remove(key);
        self.0.push((key.to_owned(), value));
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| name != key);
    }
}
