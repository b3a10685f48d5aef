//! Which files say how tests are run, by their names.

use std::sync::LazyLock;

use crate::grade::audit::files::has_extension;
use crate::model::names::file_name;
use crate::model::runner::{RUNNERS, Runner};

/// Files whose recipes start at the margin, each with its name and a colon.
const RECIPE_FILES: &str = "Makefile* makefile GNUmakefile justfile Justfile";
const SCRIPT_FILES: &str = "Taskfile.* noxfile.py Jenkinsfile* .gitlab-ci.* .travis.* \
                            azure-pipelines.* bitbucket-pipelines.*";
const CI_FOLDERS: [&str; 4] = [".github/workflows/", ".circleci/", ".buildkite/", ".ci/"];

pub fn is_setting(path: &str) -> bool {
    // Asked of every uncommitted file, so the lists are split only once.
    static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
        let of_runners = RUNNERS.iter().flat_map(|it| [it.settings, it.shared_settings]);
        of_runners.chain([RECIPE_FILES, SCRIPT_FILES]).flat_map(Name::all_in).collect()
    });
    let own = file_name(path);
    let is_script =
        has_extension(path, "sh") && ["test", "ci", "check"].iter().any(|word| own.contains(word));
    CI_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || is_script
        || NAMES.iter().any(|name| name.matches(own))
}

pub fn has_recipes(path: &str) -> bool {
    is_named(path, RECIPE_FILES)
}

/// Whether the file holds nothing but a runner's settings.
pub fn is_runners_own(path: &str) -> bool {
    RUNNERS.iter().any(|runner| is_named(path, runner.settings))
}

/// The runners that may have settings in this file.
pub fn runners_set_by(path: &str) -> Vec<&'static Runner> {
    let is_set = |it: &&Runner| is_named(path, it.settings) || is_named(path, it.shared_settings);
    RUNNERS.iter().filter(is_set).collect()
}

fn is_named(path: &str, names: &'static str) -> bool {
    Name::all_in(names).any(|name| name.matches(file_name(path)))
}

enum Name {
    Whole(&'static str),
    /// What stands before and after a `*`.
    Ends(&'static str, &'static str),
}

impl Name {
    /// `names` have white space between them, and each may have one `*`.
    fn all_in(names: &'static str) -> impl Iterator<Item = Self> {
        let parse = |name: &'static str| {
            name.split_once('*').map_or(Self::Whole(name), |(start, end)| Self::Ends(start, end))
        };
        names.split_ascii_whitespace().map(parse)
    }

    fn matches(&self, file: &str) -> bool {
        match *self {
            Self::Whole(name) => file == name,
            Self::Ends(start, end) => file.starts_with(start) && file.ends_with(end),
        }
    }
}
