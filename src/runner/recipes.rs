//! make and just: whether a project has a `test` recipe, and how their lines come to pass a step.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::{program_name, value_of};
use super::own_settings::read;
use super::shell::Shell;

/// In the order in which make looks for them.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];

/// `make test` or `just test`, if this directory has that recipe and the program is installed.
pub fn test_command(dir: &Path) -> Option<String> {
    let has_recipe = |&(program, files): &(&str, [&str; 3])| {
        let text = files.iter().find_map(|name| read(&dir.join(name)));
        text.is_some_and(|text| text.lines().any(opens_test_recipe))
            && which::which(program).is_ok()
    };
    let (program, _) = [("make", MAKEFILES), ("just", JUSTFILES)].into_iter().find(has_recipe)?;
    Some(format!("{program} test"))
}

/// `test: build`, `check test:` or just's `test *flags:`, but not `test := 1`.
fn opens_test_recipe(line: &str) -> bool {
    line.split_once(':').is_some_and(|(names, rest)| {
        !names.starts_with([' ', '\t', '#'])
            && !rest.starts_with('=')
            && names
                .trim_start_matches('@')
                .split(' ')
                .take_while(|it| !it.contains('='))
                .any(|it| it == "test")
    })
}

/// The command, changed so that `prefix` comes before the shell of each recipe's line. `None` if it
/// is neither make nor just, or cannot be changed safely.
pub fn with_shell_prefix(
    words: &[String],
    prefix: &[String],
    cwd: &Path,
    scratch: &Path,
) -> Option<Vec<String>> {
    let (program, arguments) = words.split_first()?;
    let arguments = match program_name(program) {
        "make" | "gmake" => make_arguments(arguments, prefix, cwd, scratch)?,
        "just" => just_arguments(arguments, prefix, cwd)?,
        _ => return None,
    };
    Some([&words[..1], &arguments].concat())
}

/// A makefile of ours is read after the project's, so that the project's shell and its flags stay.
fn make_arguments(
    arguments: &[String],
    prefix: &[String],
    cwd: &Path,
    scratch: &Path,
) -> Option<Vec<String>> {
    // `-Csub` and `-sf other.mk` hide which file make reads.
    let is_unclear = |word: &String| match word.strip_prefix('-') {
        Some(letters) if !letters.starts_with('-') => {
            letters.len() > 1 && letters.contains(['C', 'f'])
        }
        _ => word == "--",
    };
    let prefix = Shell::Posix.join(prefix);
    // make takes no quotes in the name of its shell.
    if arguments.iter().any(is_unclear) || prefix.contains(['\'', '"']) {
        return None;
    }
    let mut files = Vec::new();
    if value_of(arguments, &["-f", "--file", "--makefile"]).is_none() {
        let dir = cwd.join(value_of(arguments, &["-C", "--directory"]).unwrap_or("."));
        files.push(MAKEFILES.iter().find(|name| dir.join(name).is_file())?.into());
    }
    let ours = scratch.join(format!("shell-{}.mk", std::process::id()));
    fs::write(&ours, format!("SHELL := {prefix} $(SHELL)\n")).ok()?;
    files.push(ours);
    let flags = files.iter().map(|file: &PathBuf| format!("-f{}", file.display()));
    Some(arguments.iter().cloned().chain(flags).collect())
}

/// `--shell` replaces the justfile's own, so this is only for one that sets none.
fn just_arguments(arguments: &[String], prefix: &[String], cwd: &Path) -> Option<Vec<String>> {
    let mut files = cwd.ancestors().flat_map(|dir| JUSTFILES.map(|name| dir.join(name)));
    let text = files.find_map(|file| read(&file))?;
    let has_options = arguments.first().is_some_and(|first| first.starts_with('-'));
    if has_options || text.lines().any(|line| line.starts_with("set shell")) {
        return None;
    }
    let (program, rest) = prefix.split_first()?;
    let rest = rest.iter().map(String::as_str).chain(["sh", "-cu"]);
    let flags = rest.map(|word| format!("--shell-arg={word}"));
    Some(
        [format!("--shell={program}")].into_iter().chain(flags).chain(arguments.to_vec()).collect(),
    )
}
