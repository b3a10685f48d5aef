//! Where this program is, and whether a shell that starts later will find it.

use std::path::Path;
use std::{env, io};

pub fn own_path() -> io::Result<String> {
    Ok(dunce::simplified(&env::current_exe()?).to_string_lossy().into_owned())
}

/// `npx` and `uvx` put a program on the PATH for one command only.
pub fn is_on_lasting_path(program: &str) -> bool {
    which::which_all(program).is_ok_and(|mut found| found.any(|path| !is_in_package_cache(&path)))
}

/// Node's package managers run programs from a `node_modules`; uv and pipx tag their caches.
pub fn is_in_package_cache(program: &Path) -> bool {
    let is_cache = |dir: &Path| dir.ends_with("node_modules") || dir.join("CACHEDIR.TAG").is_file();
    program.ancestors().any(is_cache)
}
