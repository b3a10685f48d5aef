//! Finds the documentation files that code or tests name.

use std::fs;

use bstr::{BString, ByteSlice};

use super::files::Files;
use super::git::revisions;
use crate::grade::content::FileChanges;
use crate::grade::file_kinds::reads_documentation;

/// Every documentation file's name holds one of these.
const NAME_PARTS: [&str; 5] = [".md", ".markdown", ".rst", "LICEN", "COPYING"];
const MAX_NEW_FILES: usize = 1000;
const MAX_NEW_FILE_BYTES: u64 = 1 << 20;

/// The lines of code that hold such a name. None if git cannot search.
pub struct Mentions(Option<BString>);

impl Mentions {
    pub fn find(files: &Files, uncommitted: &FileChanges) -> Self {
        let Ok(mut lines) = revisions::tracked_lines_with(&files.root, &NAME_PARTS) else {
            return Self(None);
        };
        let new = uncommitted.iter().filter(|(_, change)| change.before.is_none());
        let code = new.filter(|(path, _)| reads_documentation(&path.to_str_lossy(), ""));
        for (path, _) in code.take(MAX_NEW_FILES) {
            let file = files.locate(path);
            if file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_NEW_FILE_BYTES) {
                let text = fs::read(file).unwrap_or_default();
                let named =
                    text.lines().filter(|line| NAME_PARTS.iter().any(|it| line.contains_str(it)));
                lines.extend(named.map(|line| (path.clone(), line.into())));
            }
        }
        lines
            .retain(|(path, line)| reads_documentation(&path.to_str_lossy(), &line.to_str_lossy()));
        Self(Some(bstr::join("\n", lines.iter().map(|(_, line)| line)).into()))
    }

    pub fn name(&self, path: &[u8]) -> bool {
        let name = path.rsplit_str("/").next().unwrap_or(path);
        let is_in_a_word =
            |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
        self.0.as_ref().is_none_or(|text| {
            let mut found = text.find_iter(name);
            found.any(|at| {
                !is_in_a_word(text[..at].last()) && !is_in_a_word(text.get(at + name.len()))
            })
        })
    }
}
