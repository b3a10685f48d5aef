//! Where this program is, and whether a shell that starts later will find it.

use std::path::Path;
use std::{env, io};

pub fn own_path() -> io::Result<String> {
    Ok(dunce::simplified(&env::current_exe()?).to_string_lossy().into_owned())
}

/// The bare name where a shell will find that, since settings are often committed and shared.
/// `npx` and `uvx` put a program on the PATH for one command only, so that does not count.
pub fn own_name() -> String {
    const NAME: &str = env!("CARGO_PKG_NAME");
    let mut found = which::which_all(NAME).into_iter().flatten();
    let is_installed = found.any(|path| !is_in_package_cache(&path));
    own_path().ok().filter(|_| !is_installed).unwrap_or(NAME.to_owned())
}

/// Node's package managers run programs from a `node_modules`; uv and pipx tag their caches.
pub fn is_in_package_cache(program: &Path) -> bool {
    let is_cache = |dir: &Path| dir.ends_with("node_modules") || dir.join("CACHEDIR.TAG").is_file();
    program.ancestors().any(is_cache)
}
