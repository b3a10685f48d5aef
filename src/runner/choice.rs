//! Which suite a command belongs to, when the caller does not say.

use std::path::Path;

use indexmap::IndexMap;

use super::package_json::PackageJson;
use super::shell::Shell;
use crate::config::DeclaredSuite;
use crate::model::ids::Suite;
use crate::model::runner::Runner;

impl DeclaredSuite {
    /// Whether these words, run in `cwd`, are this suite's very command.
    pub fn is_run_by(&self, words: &[String], cwd: &Path, root: &Path) -> bool {
        root.join(&self.dir) == cwd && shlex::split(&self.command).is_some_and(|own| own == words)
    }
}

/// The one suite that these words, run in `cwd`, can be a run of: of those with the same runner,
/// the one that they name, or else the nearest to the files that they name or to `cwd`.
pub fn suite_for<'a>(
    words: &[String],
    cwd: &Path,
    root: &Path,
    suites: &'a IndexMap<Suite, DeclaredSuite>,
) -> Option<&'a Suite> {
    if let Some((name, _)) = suites.iter().find(|(_, suite)| suite.is_run_by(words, cwd, root)) {
        return Some(name);
    }
    let runners = runners_in(&Shell::NATIVE.join(words), cwd);
    let mut candidates: Vec<_> = suites.iter().collect();
    candidates.retain(|(_, suite)| {
        let own = runners_in(&suite.command, &root.join(&suite.dir));
        runners.is_empty() || own.is_empty() || own.iter().any(|runner| runners.contains(runner))
    });

    let arguments = || words.iter().skip(1).filter_map(|word| word.split("::").next());
    let paths = arguments().filter_map(|word| dunce::canonicalize(cwd.join(word)).ok());
    let paths: Vec<_> = paths.filter(|path| path.starts_with(root)).collect();
    let closeness = |(name, suite): &(&Suite, &DeclaredSuite)| {
        let dir = root.join(&suite.dir);
        let holds_paths = !paths.is_empty() && paths.iter().all(|path| path.starts_with(&dir));
        let depth = (holds_paths || cwd.starts_with(&dir)).then(|| dir.components().count());
        (arguments().any(|word| word.rsplit(['/', '=']).next() == Some(name)), depth)
    };
    let closest = candidates.iter().map(closeness).max()?;
    candidates.retain(|candidate| closeness(candidate) == closest);
    match candidates[..] {
        [(name, _)] => Some(name),
        _ => None,
    }
}

fn runners_in(line: &str, cwd: &Path) -> Vec<&'static Runner> {
    PackageJson::nearest(cwd).unwrap_or_default().runners_in(line)
}
