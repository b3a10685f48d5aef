//! How a client's settings name this program.

use std::path::Path;

use crate::model::error::{ErrorCode, Result};
use crate::ops::{self, variable};
use crate::runner;

pub const NAME: &str = "shipgate";

/// Whether this word of a command is this program, or a package of it.
pub fn is_own(word: &str) -> bool {
    let file = Path::new(word);
    file.file_name().is_some_and(|name| name.to_string_lossy().contains(NAME))
        || file.file_stem().is_some_and(|stem| ops::is_own_name(&stem.to_string_lossy()))
}

/// What new settings in this folder are to start.
pub fn current(root: &Path) -> Result<String> {
    runner::lasting_name(root).map_err(|error| {
        ErrorCode::Internal.with(format!(
            "This program could not be copied out of its package manager's cache ({error}). Close \
             the clients that use it and try again, or install it on your PATH."
        ))
    })
}

/// The name that settings already have, unless it is a path that is gone, or one that stood in for
/// a better one.
pub fn kept_or<'a>(earlier: &'a str, current: &'a str) -> &'a str {
    let path = Path::new(earlier);
    let has_better = runner::is_stand_in(path) && !runner::is_in_package_cache(Path::new(current));
    let is_stale = path.is_absolute() && (!path.is_file() || has_better);
    if is_stale { current } else { earlier }
}

pub fn can_start(program: &str, cwd: &Path) -> bool {
    which::which_in(program, variable("PATH"), cwd).is_ok()
}

/// The names by which an agent may call it.
pub fn spellings(program: &str) -> Vec<&str> {
    if program == NAME { vec![NAME] } else { vec![NAME, program] }
}

pub fn quoted(program: &str) -> String {
    shlex::try_quote(program).unwrap_or(NAME.into()).into_owned()
}
