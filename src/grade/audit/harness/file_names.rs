//! Which files say how tests are run, by their names.

use crate::grade::audit::files::has_extension;
use crate::model::names::file_name;
use crate::model::runner::{RUNNERS, Runner};

/// Files whose recipes start at the margin, each with its name and a colon.
const RECIPE_FILES: &str = "Makefile* makefile GNUmakefile justfile Justfile";
const SCRIPT_FILES: &str = "Taskfile.* noxfile.py Jenkinsfile* .gitlab-ci.* .travis.* \
                            azure-pipelines.* bitbucket-pipelines.*";
const CI_FOLDERS: [&str; 4] = [".github/workflows/", ".circleci/", ".buildkite/", ".ci/"];

pub fn is_setting(path: &str) -> bool {
    let is_script = has_extension(path, "sh")
        && ["test", "ci", "check"].iter().any(|word| file_name(path).contains(word));
    CI_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || is_script
        || has_recipes(path)
        || is_named(path, SCRIPT_FILES)
        || !runners_set_by(path).is_empty()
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

/// `names` have white space between them, and each may have one `*`.
fn is_named(path: &str, names: &str) -> bool {
    let own = file_name(path);
    names.split_ascii_whitespace().any(|name| match name.split_once('*') {
        Some((start, end)) => own.starts_with(start) && own.ends_with(end),
        None => own == name,
    })
}
