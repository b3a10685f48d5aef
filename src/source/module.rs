//! One file that may hold tests or their helpers, parsed and translated.

use std::sync::Arc;

use super::code::{Code, Span};
use super::languages::{self, Language, Translation};
use super::syntax::Parsed;
use crate::model::facts::{Collected, Excerpt, SourceFile, Unreadable};

/// A larger file is not parsed: its tree would take some fifty times as much memory.
pub const MAX_BYTES: usize = 1 << 20;

pub struct Module {
    pub(super) file: Arc<SourceFile>,
    pub(super) language: &'static Language,
    pub(super) code: Code,
    /// See [`Translation::imports`].
    pub imports: Vec<String>,
    /// The pieces that the grammar does not understand.
    pub(super) unparsed: Vec<Excerpt>,
}

impl Module {
    pub fn read(file: &Arc<SourceFile>) -> Result<Self, Unreadable> {
        parse(file).map(|(language, parsed)| Self::new(file, language, &parsed))
    }

    pub(super) fn new(
        file: &Arc<SourceFile>,
        language: &'static Language,
        parsed: &Parsed,
    ) -> Self {
        let Translation { code, imports } = (language.translate)(parsed.root(), &file.path);
        let unparsed = parsed.errors().into_iter().map(|span| span.in_file(file)).collect();
        Self { file: Arc::clone(file), language, code, imports, unparsed }
    }

    /// Whether a file among its imports is worth parsing.
    pub fn may_need(&self, helper: &SourceFile) -> bool {
        (self.language.may_call)(&self.file.text, &helper.text)
    }

    /// Whether its top level checks something, or hands a title and a function to a call, as the
    /// tests of a library that is not known would.
    pub(super) fn has_unknown_tests(&self) -> bool {
        let mut pending = vec![&self.code];
        while let Some(code) = pending.pop() {
            match code {
                Code::Function(_) | Code::Suite(_) | Code::Test(_) => {}
                Code::Call(call) if let [title, .., Code::Function(body)] = &call.arguments[..] => {
                    if title.as_text().is_some()
                        && (languages::collected(&self.file.path) == Collected::Yes
                            || call.callee.last_name() == Some("test")
                            || self.language.seems_to_check(self.text(body.span)))
                    {
                        return true;
                    }
                }
                _ if self.language.has_script_tests && code.is_plain_check() => return true,
                _ => pending.extend(code.children()),
            }
        }
        false
    }

    pub(super) fn text(&self, span: Span) -> &str {
        self.file.text.get(span.start..span.end).unwrap_or_default()
    }
}

pub fn parse(file: &SourceFile) -> Result<(&'static Language, Parsed<'_>), Unreadable> {
    let language = languages::of(&file.path).ok_or(Unreadable::UnknownLanguage)?;
    if file.text.len() > MAX_BYTES {
        Err(Unreadable::TooLarge)
    } else if file.text.contains('\0') {
        Err(Unreadable::NotText)
    } else if is_generated(&file.text) {
        Err(Unreadable::Generated)
    } else {
        let parsed = Parsed::new(&(language.grammar)(&file.path), language.code, &file.text);
        Ok((language, parsed.ok_or(Unreadable::TooComplex)?))
    }
}

fn is_generated(text: &str) -> bool {
    let says_so = |line: &str| {
        line.contains("@generated") || (line.contains("enerated") && line.contains("DO NOT EDIT"))
    };
    text.lines().take(5).any(says_so)
}
