//! The variables through which a run reaches the runners inside its command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::installation::own_path;

/// The directory in which each step makes a numbered one of its own.
const STEPS: &str = "SHIPGATE_STEPS";
/// Holds the script shell that the user had set in the environment.
const OWN_SHELL: &str = "SHIPGATE_SCRIPT_SHELL";
/// Package managers use this program as their script shell.
const SCRIPT_SHELLS: [&str; 2] = ["npm_config_script_shell", "pnpm_config_script_shell"];
/// These have task runners start the script shell, pass the others on, and replay no old result.
const FOR_TASK_RUNNERS: [(&str, &str); 5] = [
    ("npm_config_shell_emulator", "false"),
    ("pnpm_config_shell_emulator", "false"),
    ("TURBO_ENV_MODE", "loose"),
    ("TURBO_FORCE", "true"),
    ("NX_SKIP_NX_CACHE", "true"),
];

/// Makes the steps inside this command leave their records in `steps`.
pub fn enable(command: &mut Command, steps: &Path) -> io::Result<()> {
    let program = own_path()?;
    if let Some(own) = env::var_os(SCRIPT_SHELLS[0]).filter(|own| *own != *program) {
        command.env(OWN_SHELL, own);
    }
    let go_flags = command.get_current_dir().and_then(go_flags_without_cache);
    command.env(STEPS, steps).envs(SCRIPT_SHELLS.map(|name| (name, &program)));
    command.envs(FOR_TASK_RUNNERS).envs(go_flags.map(|flags| ("GOFLAGS", flags)));
    Ok(())
}

/// What tests themselves start is no part of the run.
pub fn disable(command: &mut Command) {
    let names = [STEPS, OWN_SHELL].into_iter().chain(SCRIPT_SHELLS);
    for name in names.chain(FOR_TASK_RUNNERS.map(|(name, _)| name)) {
        command.env_remove(name);
    }
    command.envs(own_shell().map(|own| (SCRIPT_SHELLS[0], own)));
}

/// `None` outside a run, and where a tool in between has filtered the environment.
pub fn steps() -> Option<PathBuf> {
    env::var_os(STEPS).map(PathBuf::from)
}

pub fn is_inside_a_run() -> bool {
    steps().is_some()
}

pub fn own_shell() -> Option<OsString> {
    env::var_os(OWN_SHELL)
}

/// For a `go test` that no step sees, as in a shell script. Go is asked for its flags, since the
/// variable replaces those of `go env -w`.
fn go_flags_without_cache(cwd: &Path) -> Option<String> {
    cwd.ancestors().find(|dir| dir.join("go.mod").is_file() || dir.join("go.work").is_file())?;
    let asked = Command::new("go").args(["env", "GOFLAGS"]).current_dir(cwd).output().ok()?;
    let own = String::from_utf8(asked.stdout).ok().filter(|_| asked.status.success())?;
    (!own.contains("-count=")).then(|| format!("{} -count=1", own.trim()))
}
