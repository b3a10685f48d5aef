//! Runs git, so that its answer depends on the repository and not on its user's habits.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output};

use bstr::ByteSlice;

use super::error::GitError;
use super::process;
use crate::model::text::quote;

/// `safe.directory` is not among these: a stranger's repository can name programs for git to run,
/// so a refusal stands, and is reported.
const SETTINGS: [&str; 22] = [
    // Shortcuts through which an edit can go unseen.
    "core.fsmonitor=",
    "core.untrackedCache=false",
    "core.trustctime=true",
    "core.checkStat=default",
    // What is listed.
    "diff.ignoreSubmodules=none",
    "diff.orderFile=/dev/null",
    "diff.relative=false",
    "diff.renames=true",
    "log.diffMerges=separate",
    "log.follow=false",
    "log.showRoot=true",
    "submodule.recurse=false",
    // How it is printed.
    "color.ui=false",
    "color.branch=false",
    "color.diff=false",
    "color.grep=false",
    "column.ui=never",
    "core.quotePath=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.date=default",
    "log.decorate=false",
    "log.showSignature=false",
];

const VARIABLES: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // Replacements and grafts make a commit seem to have other files or parents than it has.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", ""),
];

const UNSET_VARIABLES: [&str; 12] = [
    // Set inside git's own hooks, where they would point us at another repository or index.
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

pub fn output<A: AsRef<OsStr>>(
    root: &Path,
    args: impl IntoIterator<Item = A>,
) -> Result<Vec<u8>, GitError> {
    with_input(root, args, &[])
}

pub fn with_input<A: AsRef<OsStr>>(
    root: &Path,
    args: impl IntoIterator<Item = A>,
    input: &[u8],
) -> Result<Vec<u8>, GitError> {
    let done = process::run(git(root).args(args), input)
        .map_err(|error| GitError(format!("git could not be run ({error})")))?;
    if done.status.success() { Ok(done.stdout) } else { Err(failure(&done)) }
}

/// For a command that may filter files. Git LFS keeps a copy of all that it filters, so it is given
/// a folder that is then thrown away.
pub fn filtering<A: AsRef<OsStr>>(
    root: &Path,
    args: impl IntoIterator<Item = A>,
) -> Result<Vec<u8>, GitError> {
    let scratch = tempfile::tempdir().ok();
    let storage = scratch.iter().flat_map(|scratch| {
        ["-c".into(), OsString::from_iter([OsStr::new("lfs.storage="), scratch.path().as_ref()])]
    });
    output(root, storage.chain(args.into_iter().map(|arg| arg.as_ref().to_owned())))
}

pub fn text(root: &Path, args: &[&str]) -> Result<String, GitError> {
    Ok(output(root, args)?.to_str_lossy().trim_ascii().to_owned())
}

/// For a caller that keeps one git running, and talks to it.
pub fn git(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(root).arg("--no-pager").envs(VARIABLES);
    for setting in SETTINGS {
        git.args(["-c", setting]);
    }
    for variable in UNSET_VARIABLES {
        git.env_remove(variable);
    }
    if root.join(".git").exists() {
        // These very files, whatever `core.worktree` says, and never the repository around them,
        // which git would turn to if this one were damaged.
        git.env("GIT_WORK_TREE", root);
        git.envs(root.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
    }
    git
}

/// Warnings and traces can come before the line that says why git stopped.
pub fn failure(done: &Output) -> GitError {
    let is_cause = |line: &&[u8]| line.starts_with(b"fatal: ") || line.starts_with(b"error: ");
    let line = done.stderr.lines().find(is_cause).or_else(|| done.stderr.lines().next());
    let reason = line.map_or_else(|| done.status.to_string(), |line| quote(&line.to_str_lossy()));
    GitError(format!("git failed ({reason})"))
}
