//! Where this program is, and whether a shell or a client that starts later will find it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const NAME: &str = env!("CARGO_PKG_NAME");

pub fn own_path() -> io::Result<String> {
    Ok(dunce::simplified(&env::current_exe()?).to_string_lossy().into_owned())
}

/// The bare name where a shell will find that, since settings are often committed and shared.
/// `npx` and `uvx` put a program on the PATH for one command only, so that does not count.
pub fn own_name() -> String {
    let is_installed = on_path().any(|path| !is_in_package_cache(&path));
    own_path().ok().filter(|_| !is_installed).unwrap_or(NAME.to_owned())
}

/// As [`own_name`], for the settings of a project. Under `npx` or `uvx` it names a copy that it
/// makes, since their caches get cleared. A project's own packages are as lasting as its settings.
pub fn lasting_name(project: &Path) -> io::Result<String> {
    let (name, own) = (own_name(), own_path()?);
    // Clients start a server without a shell, and so cannot start npm's `shipgate.cmd`.
    let is_batch_file =
        |path: PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("cmd"));
    // As `node_modules/.bin/shipgate` and `.venv/bin/shipgate` are.
    let is_projects_own = |path: &Path| path.ancestors().nth(3) == Some(project);
    if name == NAME {
        Ok(if on_path().next().is_some_and(is_batch_file) { own } else { name })
    } else if on_path().next().is_some_and(|path| !is_projects_own(&path)) {
        let copy = copy_path().ok_or(ErrorKind::NotFound)?;
        replace(&copy, Path::new(&own))?;
        Ok(copy.to_string_lossy().into_owned())
    } else {
        Ok(own)
    }
}

/// Whether it only stands in for an installed program.
pub fn is_stand_in(program: &Path) -> bool {
    is_in_package_cache(program) || copy_path().is_some_and(|copy| copy == program)
}

/// Node's package managers run programs from a `node_modules`; uv and pipx tag their caches.
pub fn is_in_package_cache(program: &Path) -> bool {
    let is_cache = |dir: &Path| dir.ends_with("node_modules") || dir.join("CACHEDIR.TAG").is_file();
    program.ancestors().any(is_cache)
}

fn on_path() -> impl Iterator<Item = PathBuf> {
    which::which_all(NAME).into_iter().flatten()
}

fn copy_path() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join(NAME).join(NAME).with_extension(env::consts::EXE_EXTENSION))
}

/// At once, since a server may be running from it.
fn replace(copy: &Path, program: &Path) -> io::Result<()> {
    let folder = copy.parent().ok_or(ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    if fs::read(copy).ok() == Some(fs::read(program)?) {
        return Ok(());
    }
    let new = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(program, &new)?;
    Ok(new.persist(copy)?)
}
