//! Which files results depend on.

use std::path::Path;

use crate::config::{self, Config};
use crate::model::names::{extension, file_name, is_listed};

/// What git says of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Committed,
    Changed,
    Untracked,
    /// Untracked, and to be judged by its name alone.
    Unopened,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Content,
    /// Not content, though changing it leaves the tree unclean.
    Ignored,
    /// Left behind by a test run.
    ByProduct,
}

/// `is_report` opens the file, and is asked only where that matters.
pub fn kind_of(
    path: &Path,
    tracking: Tracking,
    config: &Config,
    is_report: impl FnOnce() -> bool,
) -> FileKind {
    let is_by_product = match tracking {
        Tracking::Committed => false,
        // A tracked report among the tests is a fixture, and editing it is a change.
        Tracking::Changed => !config.is_test(path) && is_report(),
        Tracking::Untracked => config::is_litter(path) || is_report(),
        Tracking::Unopened => config::is_litter(path),
    };
    if is_by_product {
        FileKind::ByProduct
    } else if config.ignores(path) {
        FileKind::Ignored
    } else {
        FileKind::Content
    }
}

/// Whether a line that holds a documentation file's name shows that the tests may depend on that
/// file. One in a manifest or a comment does not.
pub fn reads_documentation(path: &str, line: &str) -> bool {
    const NOT_CODE: &str = "md markdown mdx rst txt adoc html json jsonc toml yml yaml xml cfg in lock gemspec podspec nuspec csproj cabal gradle kts sbt nix";
    const MANIFESTS: &str = "setup.py mix.exs Package.swift Dockerfile Makefile CODEOWNERS";
    let (name, line) = (file_name(path), line.trim_start());
    let is_directive = ["#[", "#![", "//go:embed"].iter().any(|mark| line.starts_with(mark));
    let is_comment = ["#", "//", "/*", "*", "--", ";"].iter().any(|mark| line.starts_with(mark));
    let is_code = !extension(name).is_empty()
        && !name.starts_with('.')
        && !is_listed(extension(name), NOT_CODE)
        && !is_listed(name, MANIFESTS);
    is_code && (is_directive || !is_comment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_tests_read_a_file_but_a_manifest_or_a_comment_only_mentions_it() {
        for (path, line, reads) in [
            ("src/lib.rs", r#"#![doc = include_str!("../README.md")]"#, true),
            ("help.go", "//go:embed README.md", true),
            ("tests/test_docs.py", r#"    text = open("README.md").read()"#, true),
            ("src/loans.py", "  # See README.md", false),
            ("Cargo.toml", r#"readme = "README.md""#, false),
            ("setup.py", r#"long_description=open("README.md").read()"#, false),
            ("docs/index.md", "[Start](../README.md)", false),
            (".prettierignore", "README.md", false),
        ] {
            assert_eq!(reads_documentation(path, line), reads, "{path}");
        }
    }
}
