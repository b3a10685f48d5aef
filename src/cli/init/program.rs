//! How a client's settings name this program.

use std::path::Path;

use crate::ops::{self, variable};
use crate::runner;

pub const NAME: &str = "shipgate";

/// Whether this word of a command is this program, or a package of it.
pub fn is_own(word: &str) -> bool {
    let file = Path::new(word);
    file.file_name().is_some_and(|name| name.to_string_lossy().contains(NAME))
        || file.file_stem().is_some_and(|stem| ops::is_own_name(&stem.to_string_lossy()))
}

/// The name that settings already have, unless it is a path that is gone or that a package manager
/// may clear.
pub fn kept_or<'a>(earlier: &'a str, current: &'a str) -> &'a str {
    let path = Path::new(earlier);
    let is_stale = path.is_absolute()
        && (!path.is_file() || (current == NAME && runner::is_in_package_cache(path)));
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
