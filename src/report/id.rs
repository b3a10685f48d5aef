//! Builds case ids that are the same on every machine and in every run.

use std::borrow::Cow;

use super::volatile;
use crate::model::case::CaseId;
use crate::model::text;

/// Redness that no case explains.
pub const TEST_RUN: &str = "(test run)";
/// A run that stopped before its end.
pub const INTERRUPTED: &str = "(interrupted run)";
/// An error outside any test, where the report names nothing that it belongs to.
pub const RUN_ERROR: &str = "(run error)";
const UNNAMED: &str = "(unnamed)";

/// Directories that projects keep their tests in, and that are seldom above a project.
const TEST_DIRECTORIES: [&str; 9] =
    ["__tests__", "cypress", "e2e", "features", "spec", "specs", "src", "test", "tests"];
/// Directories that hold the packages of a monorepo.
const PACKAGE_DIRECTORIES: [&str; 2] = ["apps", "packages"];

pub fn named(name: &str) -> CaseId {
    scoped("", name)
}

/// For a failure outside any test, in the suite or the file of this name, if it has one.
pub fn outside_tests(owner: &str) -> CaseId {
    if owner.is_empty() { named(RUN_ERROR) } else { named(&portable_name(owner)) }
}

/// `SCOPE::NAME`, or the name alone without a scope.
pub fn scoped(scope: &str, name: &str) -> CaseId {
    joined(scope, "::", name)
}

pub fn joined(scope: &str, separator: &str, name: &str) -> CaseId {
    let id = concatenated(scope.trim_ascii(), separator, name.trim_ascii());
    // A fold, unlike `all`, is vectorised.
    let is_tidy = id.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    let id = if is_tidy { id } else { concatenated(&tidy(scope), separator, &tidy(name)) };
    CaseId::new(volatile::masked(id))
}

fn concatenated(scope: &str, separator: &str, name: &str) -> String {
    let name = if name.is_empty() { UNNAMED } else { name };
    if scope.is_empty() { name.to_owned() } else { [scope, separator, name].concat() }
}

fn tidy(name: &str) -> Cow<'_, str> {
    if !name.contains(['\n', '\t']) && text::plain(name) == name {
        Cow::Borrowed(name.trim())
    } else {
        Cow::Owned(text::one_line(name))
    }
}

/// A test file's path with nothing of the machine in it.
///
/// Of an absolute path this keeps what follows the last conventional directory. It looks at that
/// one path alone: a root that was guessed from all of a run's files would move in a subset run.
pub fn portable_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = path.strip_prefix("file:").unwrap_or(&path);
    let Some(rooted) = below_root(path) else {
        return path.trim_start_matches("./").to_owned();
    };
    let parts: Vec<_> = rooted.split('/').filter(|part| !part.is_empty()).collect();
    let file = parts.len().saturating_sub(1);
    // Whatever their names, these are the checkout or lie above it: `~/src`, `/usr/src`, `/test`.
    let outside = match parts[..] {
        ["home" | "Users", ..] => 3,
        ["go" | "root" | "tmp" | "usr", ..] => 2,
        _ => 1,
    };
    let last = |names: &[&str], end| (outside..end).rfind(|&index| names.contains(&parts[index]));
    let tests = last(&TEST_DIRECTORIES, file).unwrap_or(file);
    let start = last(&PACKAGE_DIRECTORIES, tests).unwrap_or(tests);
    parts[start..].join("/")
}

/// For a name that may be a test's title or the path of a file that failed to load.
pub fn portable_name(name: &str) -> Cow<'_, str> {
    let path = name.strip_prefix("file:").unwrap_or(name);
    if is_absolute(path) && is_source_file(path) {
        Cow::Owned(portable_path(path))
    } else {
        Cow::Borrowed(name)
    }
}

pub fn is_absolute(path: &str) -> bool {
    below_root(path).is_some()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn is_source_file(path: &str) -> bool {
    const EXTENSIONS: [&str; 45] = [
        "bash", "bats", "c", "cc", "cjs", "clj", "coffee", "cpp", "cs", "cts", "cxx", "dart",
        "erl", "ex", "exs", "feature", "fs", "go", "groovy", "h", "hpp", "hs", "java", "js", "jsx",
        "kt", "lua", "m", "mjs", "mm", "mts", "php", "pl", "pm", "ps1", "py", "rb", "rs", "scala",
        "sh", "swift", "t", "ts", "tsx", "vue",
    ];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// What follows the root or the drive of an absolute path.
fn below_root(path: &str) -> Option<&str> {
    let slashes = path.bytes().take_while(|byte| matches!(byte, b'/' | b'\\')).count();
    let relative = &path[slashes..];
    match relative.as_bytes() {
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => Some(&relative[3..]),
        _ => (slashes > 0).then_some(relative),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_the_same_wherever_the_checkout_is() {
        let checkouts = [
            "/home/ann/shop",
            "/Users/bo/src/shop",
            "/usr/src/app",
            "/app",
            "/test",
            r"C:\Users\cy\src\shop",
            "file:///D:/a/shop/shop",
        ];
        for checkout in checkouts {
            for file in ["test/unit/cart.js", "packages/pay/src/tax.test.ts", "sum.test.js"] {
                assert_eq!(portable_path(&format!("{checkout}/{file}")), file, "{checkout}");
            }
        }
        assert_eq!(portable_path(r".\lib\cart.test.js"), "lib/cart.test.js");
    }

    #[test]
    fn names_lose_colours_and_line_breaks_only() {
        assert_eq!(scoped("a  é", " \x1b[1mb\x1b[0m\nc").as_str(), "a  é::b c");
    }
}
