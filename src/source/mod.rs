//! Reads source files: a parser gives a tree, a language translates it into a small common
//! [`code`], and [`trace`] follows that to the plain facts of [`crate::model::facts`].

mod code;
mod helpers;
mod languages;
mod literal;
mod module;
mod shared_files;
mod syntax;
mod threads;
mod tokens;
mod trace;
mod under_test;

use std::sync::Arc;

pub use self::languages::{
    extensions_like, inline_tests, is_foreign, is_test_support, may_define_tests,
};
pub use self::module::{MAX_BYTES, Module};
pub use self::shared_files::{
    Split, differ_in_dependencies, split_inline_tests, with_old_settings,
};
pub use self::threads::{in_parallel, with_deep_stack};
pub use self::tokens::{test_layout, tokens};
pub use self::trace::follow;
pub use self::under_test::read_code;
use crate::model::facts::SourceFile;
use crate::model::outline::FileOutline;

/// The tests in one file, without looking at its helpers.
pub fn outline(path: &str, text: &str) -> FileOutline {
    let file = Arc::new(SourceFile { path: path.to_owned(), text: text.replace("\r\n", "\n") });
    let read = || Some(follow(&Module::read(&file).ok()?, &[]).ok()?.outline());
    with_deep_stack(read).flatten().unwrap_or_default()
}
