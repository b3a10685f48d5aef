//! The languages. Each is one module, which translates its syntax and its test libraries' calls
//! into [`Code`](super::code::Code), and an entry in [`LANGUAGES`].

mod folders;
mod go;
mod java;
mod javascript;
mod language;
mod python;
mod rust;

pub use self::folders::is_foreign;
pub use self::language::{Language, Tokens, Translation, UnderTest};
use crate::model::facts::{Collected, SourceFile};
use crate::model::names::extension;

const LANGUAGES: [&Language; 5] =
    [&python::PYTHON, &javascript::JAVASCRIPT, &go::GO, &rust::RUST, &java::JAVA];

pub fn of(path: &str) -> Option<&'static Language> {
    let extension = extension(path);
    LANGUAGES.into_iter().find(|language| language.extensions.contains(&extension))
}

pub fn collected(path: &str) -> Collected {
    let language = of(path).filter(|_| !is_foreign(path));
    language.map_or(Collected::No, |language| (language.collected)(path))
}

pub fn may_define_tests(path: &str) -> bool {
    collected(path) != Collected::No
}

/// Whether its language's conventions say that it holds nothing but tests and their helpers.
pub fn is_test_support(path: &str) -> bool {
    of(path).is_some_and(|language| {
        path.rsplit('/').skip(1).any(language.is_for_helpers)
            || (language.inline_tests.is_none() && may_define_tests(path))
    })
}

/// Where the tests start in a file of code under test, if it has any.
pub fn inline_tests(file: &SourceFile) -> Option<usize> {
    of(&file.path)?.inline_tests?(&file.text)
}

/// Those of the file's language.
pub fn extensions_like(path: &str) -> &'static [&'static str] {
    of(path).map_or(&[], |language| language.extensions)
}
