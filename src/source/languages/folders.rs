//! What the names of a path's folders say, in any language.

use crate::model::names::{is_in_folder, is_listed};

/// The folders that hold a path, innermost first, each with its `/`. The root is empty.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

/// `testutil`, `test-helpers` and the like.
pub fn is_for_helpers(folder: &str) -> bool {
    let kind = folder.strip_prefix("test").map(|kind| kind.trim_start_matches(['-', '_']));
    kind.is_some_and(|kind| is_listed(kind, "util utils helper helpers"))
}

pub fn is_among_tests(path: &str) -> bool {
    is_in_folder(path, "test tests testing __tests__ spec specs e2e")
}

/// Samples for tests to work on, and other people's code.
pub fn is_foreign(path: &str) -> bool {
    is_in_folder(path, "testdata __fixtures__ node_modules vendor site-packages")
}
