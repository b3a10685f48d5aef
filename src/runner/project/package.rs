//! A package, and the questions that can be asked of its files.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::manifest::Manifest;
use crate::model::runner::Ecosystem;
use crate::runner::package_json::PackageJson;

/// A directory with a manifest, or the worktree's root.
pub struct Package<'a> {
    pub root: &'a Path,
    /// From the root.
    pub dir: &'a Path,
    pub ecosystem: Ecosystem,
    pub manifest: Manifest,
    /// From `dir`. Those of a package inside it are left out once that has a suite.
    pub files: Vec<&'a Path>,
}

impl Package<'_> {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(self.dir).join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// The nearest file of this name, here or above, as a path from here.
    pub fn above(&self, name: &str) -> Option<String> {
        let levels =
            self.dir.ancestors().position(|dir| self.root.join(dir).join(name).exists())?;
        Some("../".repeat(levels) + name)
    }

    /// `globs` have white space between them.
    pub fn files_matching(&self, globs: &str) -> impl Iterator<Item = &Path> {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let globs: Vec<_> = globs.split_whitespace().flat_map(Pattern::new).collect();
        let matches =
            move |file: &&Path| globs.iter().any(|it| it.matches_path_with(file, options));
        self.files.iter().copied().filter(matches)
    }

    pub fn package_json(&self) -> Option<PackageJson> {
        (self.ecosystem == Ecosystem::Node).then(|| PackageJson::read(&self.path("")))?
    }

    pub fn holds(&self, other: &Package) -> bool {
        self.ecosystem == other.ecosystem && other.dir.starts_with(self.dir)
    }

    pub fn has_same_folder_name(&self, other: &Package) -> bool {
        self.dir != other.dir && self.dir.file_name() == other.dir.file_name()
    }

    pub fn drop_files_under(&mut self, inner: &Path) {
        self.files.retain(|file| !self.dir.join(file).starts_with(inner));
    }
}

pub fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
