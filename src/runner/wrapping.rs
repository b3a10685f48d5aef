//! Puts a step in front of each runner that a command will start, however deep it lies.

use std::path::Path;
use std::process::Command;
use std::{env, io};

use super::command::{self, Recognised, program_name};
use super::installation::own_path;
use super::package_json::PackageJson;
use super::shell::{Shell, SimpleCommand};
use super::{own_settings, process, recipes};

/// The hidden command that runs a step.
pub const COMMAND: &str = "run-step";
/// As a step's first word: it only leads to runners, and its own exit code is the shell's business.
pub const UNRECORDED: &str = "--unrecorded";

/// The words that run these words as a step.
pub fn before(words: &[String]) -> io::Result<Vec<String>> {
    Ok([&[own_path()?, COMMAND.to_owned(), "--".to_owned()], words].concat())
}

/// The line with a step in front of each command that needs one.
pub fn in_line(shell: Shell, line: &str) -> io::Result<String> {
    with_steps(shell, line, true)
}

/// Builds pipe from programs such as `grep`, whose failure means nothing, so `records_pipes` is
/// off in a recipe.
fn with_steps(shell: Shell, line: &str, records_pipes: bool) -> io::Result<String> {
    let recorded = shell.join(&before(&[])?) + " ";
    let unrecorded = format!("{recorded}{UNRECORDED} ");
    Ok(shell.prefixed(line, |SimpleCommand { words, is_piped, .. }| {
        let program = program_name(&words[0]);
        if command::recognise(words).is_some()
            || shell_line(words).is_some()
            || program == "yarn"
            || (records_pipes && *is_piped && is_program(&words[0]))
        {
            Some(&recorded)
        } else {
            let runs_scripts = matches!(program, "make" | "gmake" | "just" | "bun" | "pnpm")
                || (program == "node" && command::has_option(words, "--run"));
            runs_scripts.then_some(&unrecorded)
        }
    }))
}

/// As opposed to a part of the shell, which no step could start, or which would differ if it did.
fn is_program(name: &str) -> bool {
    name.contains(std::path::is_separator)
        || (!matches!(name, "echo" | "printf") && which::which(name).is_ok())
}

/// As [`with_inner_steps`], for the command of an unrecorded step.
pub fn unrecorded(words: &[String], cwd: &Path, scratch: &Path) -> io::Result<Command> {
    let Some(at) = shell_line(words) else { return with_inner_steps(words, None, cwd, scratch) };
    let mut words = words.to_vec();
    words[at] = with_steps(Shell::Posix, &words[at], false)?;
    Ok(process::command(&words))
}

/// The command, changed where it would otherwise start a runner past the script shell. `found` is a
/// runner that it starts in several packages.
pub fn with_inner_steps(
    words: &[String],
    found: Option<Recognised>,
    cwd: &Path,
    scratch: &Path,
) -> io::Result<Command> {
    let mut words = words.to_vec();
    let emulates_shell = words.first().is_some_and(|first| program_name(first) == "pnpm")
        && own_settings::has_pnpm_shell_emulator(cwd);
    if let Some(at) = shell_line(&words) {
        words[at] = in_line(Shell::Posix, &words[at])?;
    } else if let Some(found) =
        found.filter(|found| words[0] == "pnpm" && words[found.start - 1] == "exec")
    {
        words.splice(found.start..found.start, before(&[])?);
    } else if emulates_shell {
        words.insert(1, "--config.shell-emulator=false".to_owned());
    } else if let Some(script) = modern_yarn_script(&words, cwd) {
        words.splice(1.., ["exec".to_owned(), in_line(Shell::Posix, &script)?]);
    } else if let Some(script) = node_script(&words, cwd).or_else(|| bun_script(&words, cwd)) {
        return Ok(script);
    } else if let Some(changed) =
        recipes::with_shell_prefix(&words, &before(&[UNRECORDED.to_owned()])?, cwd, scratch)
    {
        words = changed;
    }
    Ok(process::command(&words))
}

/// The index of the line in `sh -c LINE`.
fn shell_line(words: &[String]) -> Option<usize> {
    let start = usize::from(program_name(words.first()?) == "env");
    let is_shell = matches!(program_name(words.get(start)?), "sh" | "bash" | "dash" | "zsh");
    let takes_line =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let at = words.iter().position(takes_line)? + 1;
    let is_option = |at: usize| words[at].starts_with('-') || words[at - 1].ends_with(['o', 'O']);
    (is_shell && at < words.len() && (start + 1..at).all(is_option)).then_some(at)
}

/// A script's line, with the arguments that its caller adds.
fn script_line(
    shell: Shell,
    package: &PackageJson,
    name: &str,
    arguments: &[String],
) -> Option<String> {
    Some(format!("{} {}", package.script(name)?, shell.join(arguments)))
}

fn without_separator(arguments: &[String]) -> &[String] {
    arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments)
}

/// Yarn 2 and later have a shell of their own, and `yarn exec` runs a line as they run a script.
fn modern_yarn_script(words: &[String], cwd: &Path) -> Option<String> {
    let (yarn, rest) = words.split_first()?;
    let (name, arguments) = rest.strip_prefix(&["run".to_owned()]).unwrap_or(rest).split_first()?;
    let is_modern = |dir: &Path| {
        own_settings::read(&dir.join("yarn.lock"))
            .is_some_and(|lock| lock.contains("\n__metadata:"))
    };
    if program_name(yarn) != "yarn" || !cwd.ancestors().any(is_modern) {
        return None;
    }
    script_line(Shell::Posix, &PackageJson::nearest(cwd)?, name, arguments)
}

/// `node --run NAME` always uses the system's shell. This is all that it does besides.
fn node_script(words: &[String], cwd: &Path) -> Option<Command> {
    let (name, arguments) = match words {
        [node, ..] if program_name(node) != "node" => return None,
        [_, option, name, arguments @ ..] if option == "--run" => (name.as_str(), arguments),
        [_, option, arguments @ ..] => (option.strip_prefix("--run=")?, arguments),
        _ => return None,
    };
    let (dir, package) = PackageJson::nearest_with_dir(cwd)?;
    let line = script_line(Shell::NATIVE, &package, name, without_separator(arguments))?;
    let programs = cwd.ancestors().map(|dir| dir.join("node_modules/.bin"));
    let path = env::join_paths(programs.chain(env::split_paths(&env::var_os("PATH")?))).ok()?;
    let mut command = Shell::NATIVE.command(&in_line(Shell::NATIVE, &line).ok()?);
    command.current_dir(dir).env("PATH", path);
    command.env("NODE_RUN_SCRIPT_NAME", name);
    command.env("NODE_RUN_PACKAGE_JSON_PATH", dir.join("package.json"));
    Some(command)
}

/// Bun picks its own shell, but `bun run` starts any program with a script's environment.
fn bun_script(words: &[String], cwd: &Path) -> Option<Command> {
    let is_bun_word = |word: &&String| matches!(&***word, "run" | "--bun" | "-b" | "--silent");
    let (bun, rest) = words.split_at(1 + words.iter().skip(1).take_while(is_bun_word).count());
    if program_name(&bun[0]) != "bun" || !bun.contains(&"run".to_owned()) {
        return None;
    }
    let ((name, arguments), (dir, package)) =
        (rest.split_first()?, PackageJson::nearest_with_dir(cwd)?);
    let stage = |name: &str, arguments| {
        let event = Shell::Posix.join(&[name]);
        let line = script_line(Shell::Posix, &package, name, arguments)?;
        Some(format!("(export npm_lifecycle_event={event}; {line}\n)"))
    };
    let own = Some(stage(name, without_separator(arguments))?);
    let stages = [stage(&format!("pre{name}"), &[]), own, stage(&format!("post{name}"), &[])];
    let line =
        in_line(Shell::Posix, &Vec::from_iter(stages.into_iter().flatten()).join(" && ")).ok()?;
    // On Windows `bash` may be the way into a Linux.
    let shells = if cfg!(windows) { &["sh"][..] } else { &["bash", "sh"] };
    let shell = *shells.iter().find(|shell| which::which(shell).is_ok())?;
    let mut command = process::command(bun);
    command.args([shell, "-c", &line]).current_dir(dir);
    Some(command)
}
