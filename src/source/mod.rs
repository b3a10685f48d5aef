//! Reads source files: a parser gives a tree, a language translates it into a small common
//! [`code`], and [`trace`] follows that to the plain facts of [`crate::model::facts`].

mod code;
mod helpers;
mod languages;
mod literal;
mod module;
mod syntax;
mod threads;
mod trace;
mod under_test;

use std::sync::Arc;

pub use self::languages::{
    extensions_like, inline_tests, is_foreign, is_test_support, may_define_tests,
};
pub use self::module::{MAX_BYTES, Module};
pub use self::threads::{in_parallel, with_deep_stack};
pub use self::trace::follow;
pub use self::under_test::read_code;
use crate::model::facts::SourceFile;
use crate::model::outline::TestOutline;

/// The tests in one file, without looking at its helpers. None unless all of it can be read, since
/// a piece that does not parse may hold a test.
pub fn outline(path: &str, text: &str) -> Option<Vec<TestOutline>> {
    let file = Arc::new(SourceFile { path: path.to_owned(), text: text.to_owned() });
    let facts = with_deep_stack(|| follow(&Module::read(&file)?, &[]))?.ok()?;
    facts.unparsed.is_empty().then(|| facts.tests.into_iter().map(|test| test.outline).collect())
}
