//! Changes a settings file and keeps all else in it, comments and layout included.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::model::error::{ErrorCode, Result};
use crate::model::text::quote;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    Allowed,
    Refused,
}

#[derive(Debug, thiserror::Error)]
pub enum Misshapen {
    #[error("`{0}` is not of the kind that the client expects")]
    Kind(&'static str),
    #[error("it has `{0}` twice, and a client reads only one of them")]
    Repeated(&'static str),
}

pub struct Edit {
    pub name: &'static str,
    pub path: PathBuf,
    pub purpose: String,
    before: Option<String>,
    /// None if there is to be no such file.
    after: Option<String>,
}

pub type Merged = std::result::Result<(), Misshapen>;

impl Edit {
    pub fn json(
        root: &Path,
        name: &'static str,
        purpose: &str,
        comments: Comments,
        merge: impl FnOnce(&CstObject) -> Merged,
    ) -> Result<Self> {
        let options = ParseOptions {
            allow_comments: comments == Comments::Allowed,
            allow_trailing_commas: comments == Comments::Allowed,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        Self::text(root, name, purpose, |text| {
            let document = CstRootNode::parse(text, &options)?;
            merge(&document.object_value_or_create().ok_or("it is not a JSON object")?)?;
            Ok(document.to_string())
        })
    }

    pub fn toml(
        root: &Path,
        name: &'static str,
        purpose: &str,
        merge: impl FnOnce(&mut toml_edit::DocumentMut) -> Merged,
    ) -> Result<Self> {
        Self::text(root, name, purpose, |text| {
            let mut document: toml_edit::DocumentMut = text.parse()?;
            merge(&mut document)?;
            let merged = document.to_string();
            Ok(if text.contains("\r\n") {
                merged.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                merged
            })
        })
    }

    /// For a file that is already as it should be.
    pub fn kept(root: &Path, name: &'static str, purpose: &str) -> Self {
        let (path, text) = (root.join(name), Some(String::new()));
        Self { name, path, purpose: purpose.to_owned(), before: text.clone(), after: text }
    }

    pub fn text(
        root: &Path,
        name: &'static str,
        purpose: &str,
        merge: impl FnOnce(&str) -> std::result::Result<String, Box<dyn std::error::Error>>,
    ) -> Result<Self> {
        let path = root.join(name);
        let refuse = |problem: &dyn Display| {
            let problem = quote(&problem.to_string());
            ErrorCode::BadArgument.with(format!(
                "{} cannot be read ({problem}). Mend it and try again; nothing was written.",
                path.display()
            ))
        };
        let before = match fs::read_to_string(&path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(refuse(&error)),
        };
        let text = before.as_deref().unwrap_or_default();
        let (mark, text) = text.split_at(if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        });
        let after = mark.to_owned() + &merge(text).map_err(|error| refuse(&error))?;
        Ok(Self { name, path, purpose: purpose.to_owned(), before, after: Some(after) })
    }

    /// It makes no file, and deletes one that it leaves with nothing.
    pub fn into_removal(mut self) -> Self {
        let is_blank = |text: &String| text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        if self.changes_anything() && !self.path.is_symlink() {
            self.after.take_if(|text| is_blank(text));
        }
        self
    }

    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    pub fn write(&self) -> Result<()> {
        self.replace().map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                    "Make room on its disk"
                }
                ErrorKind::PermissionDenied => "Check its permissions",
                ErrorKind::ReadOnlyFilesystem => "Leave the sandbox, or make its disk writable",
                _ => "Check its folder",
            };
            let path = self.path.display();
            ErrorCode::BadArgument
                .with(format!("{path} could not be written ({error}). {remedy}, and try again."))
        })
    }

    /// In one step, so that a crash cannot leave half of the person's settings.
    fn replace(&self) -> io::Result<()> {
        let folder = |file: &Path| file.parent().unwrap_or(file).to_owned();
        let Some(after) = &self.after else {
            fs::remove_file(&self.path)?;
            // Only an empty folder can be removed.
            let folders = self.path.ancestors().skip(1).take(self.name.matches('/').count());
            folders.for_each(|folder| drop(fs::remove_dir(folder)));
            return Ok(());
        };
        if self.before.is_none() {
            fs::create_dir_all(folder(&self.path))?;
            // Half a file would be refused at the next try. A link to it is the person's, and stays.
            let remove_half = |_: &_| drop(fs::canonicalize(&self.path).and_then(fs::remove_file));
            return fs::write(&self.path, after).inspect_err(remove_half);
        }
        let target = fs::canonicalize(&self.path)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder(&target))?;
        draft.write_all(after.as_bytes())?;
        draft.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
        draft.persist(target)?;
        Ok(())
    }
}

pub fn object(parent: &CstObject, key: &'static str) -> std::result::Result<CstObject, Misshapen> {
    parent.object_value_or_create(key).ok_or(Misshapen::Kind(key))
}

pub fn array(parent: &CstObject, key: &'static str) -> std::result::Result<CstArray, Misshapen> {
    parent.array_value_or_create(key).ok_or(Misshapen::Kind(key))
}

/// What the person has already set stays.
pub fn insert(parent: &CstObject, key: &str, value: &Value) {
    if parent.get(key).is_none() {
        parent.append(key, input(value));
    }
}

/// A value that is already right keeps its layout.
pub fn set(parent: &CstObject, key: &str, value: &Value) {
    match parent.get(key) {
        Some(old) if old.value().and_then(|it| it.to_serde_value()).as_ref() == Some(value) => {}
        Some(old) => old.set_value(input(value)),
        None => insert(parent, key, value),
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => (*switch).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
