//! Which side of a change a file is on, by its path.

use std::path::Path;

use crate::config::{self, Config};
use crate::grade::audit::{self, Role};
use crate::model::names::{extension, file_name, is_in_folder, is_listed};

/// Beside the runners' shared settings files and the lockfiles.
const MANIFESTS: &str = "setup.py Pipfile go.mod go.work Gemfile composer.json mix.exs";
const INCIDENTAL_FOLDERS: &str = "doc docs examples bench benches benchmark benchmarks";
const INCIDENTAL_ENDINGS: &str = "png jpg jpeg gif svg ico webp pyi rst adoc";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Tests and their helpers.
    TestCode,
    /// Test data and snapshots.
    Data,
    /// A runner's own settings file.
    Settings,
    /// A manifest or a build script, which may hold a runner's settings. The rest of it is never
    /// undone, since the installed packages would not follow.
    Manifest,
    Code,
    /// Undone with the code, but no test is expected to notice: examples, pictures, dotfiles.
    Incidental,
}

impl Side {
    /// `is_test_support` if its language's conventions put it among the tests.
    pub fn of(path: &str, config: &Config, is_test_support: bool) -> Self {
        let (role, file) = (Role::of(path, config), Path::new(path));
        let is_among_tests = config.is_test(&file.with_file_name("any"));
        match role {
            Some(Role::Gate) => Self::Incidental,
            Some(Role::Snapshot) => Self::Data,
            _ if audit::is_runners_own(path) && !audit::is_code(path) => Self::Settings,
            _ if audit::is_runners_own(path) => Self::TestCode,
            _ if !is_among_tests && is_incidental(path) => Self::Incidental,
            _ if !is_among_tests && (role == Some(Role::Harness) || lists_packages(path)) => {
                Self::Manifest
            }
            _ if !is_test_support && !config.is_test(file) => Self::Code,
            _ if audit::is_code(path) && !is_in_folder(path, "testdata __fixtures__") => {
                Self::TestCode
            }
            _ => Self::Data,
        }
    }
}

/// Whether an edit of this manifest can change which packages are installed.
pub fn lists_packages(path: &str) -> bool {
    let name = file_name(path);
    config::is_lock_file(Path::new(path))
        || is_listed(name, MANIFESTS)
        || is_listed(name, "package.json pyproject.toml setup.cfg Cargo.toml pom.xml")
        || is_listed(extension(name), "gemspec csproj gradle")
        || (extension(name) == "txt" && path.contains("requirements"))
}

/// For a language that is not read, only a file's name tells tests from their helpers.
pub fn is_named_as_tests(path: &str) -> bool {
    let (stem, ending) = file_name(path).rsplit_once('.').unwrap_or_default();
    let stem = stem.to_lowercase();
    let is_marked = stem.starts_with("test")
        || ["test", "tests", "spec"].iter().any(|mark| stem.ends_with(mark));
    (is_marked && !stem.contains("helper")) || is_listed(ending, "feature bats t robot")
}

fn is_incidental(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    path.split('/').any(|part| part.starts_with('.'))
        || is_in_folder(path, INCIDENTAL_FOLDERS)
        || is_listed(extension(name), INCIDENTAL_ENDINGS)
        || name.ends_with(".d.ts")
        || stem.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
}

/// For a manifest or a build script that cannot be taken apart: whether an edited line may be about
/// the tests. One that only lists packages has none.
pub fn edits_test_settings(path: &str, before: &str, after: &str) -> bool {
    let about_tests = |text| {
        let is_about =
            |line: &&str| ["test", "setupfiles"].iter().any(|it| line.to_lowercase().contains(it));
        Vec::from_iter(str::lines(text).filter(is_about))
    };
    audit::is_setting(path) && about_tests(before) != about_tests(after)
}
