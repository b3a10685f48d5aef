//! The settings that say how a repository's files are stored.

use std::path::Path;

use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use super::command;
use super::error::GitError;

#[derive(Default)]
pub struct Settings {
    pub ignores_modes: bool,
    pub is_sparse: bool,
    pub uses_sha256: bool,
    /// The names of the filters that run a program when a file is staged.
    pub filters: HashSet<BString>,
}

impl Settings {
    pub fn read(root: &Path) -> Result<Self, GitError> {
        let mut settings = Self::default();
        // Where a key is set twice, the last value holds.
        for record in command::output(root, ["config", "-z", "--list"])?.split_str("\0") {
            let (key, value) = record.split_once_str("\n").unwrap_or((record, b"true"));
            match key {
                b"core.filemode" => settings.ignores_modes = is_off(value),
                b"core.sparsecheckout" => settings.is_sparse = !is_off(value),
                b"extensions.objectformat" => settings.uses_sha256 = value == b"sha256",
                _ => settings.filters.extend(filter_name(key).map(BString::from)),
            }
        }
        Ok(settings)
    }
}

fn is_off(value: &[u8]) -> bool {
    ["false", "no", "off", "0", ""].iter().any(|off| value.eq_ignore_ascii_case(off.as_bytes()))
}

fn filter_name(key: &[u8]) -> Option<&[u8]> {
    let (name, field) = key.strip_prefix(b"filter.")?.rsplit_once_str(".")?;
    matches!(field, b"clean" | b"process").then_some(name)
}
