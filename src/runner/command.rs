//! Recognises a known runner in a command's words, behind whatever launches it.

use super::shell::is_assignment;
use crate::model::runner::{RUNNERS, Runner};

/// Programs that start the command which follows their own options, here and with our files.
const LAUNCHERS: &str = "\
    env, cross-env, dotenv, nice, time, timeout, xvfb-run, \
    npx, npm exec, npm x, pnpm exec, pnpm dlx, pnpm, yarn exec, yarn dlx, yarn run, yarn, \
    bunx, bun x, \
    node, c8, nyc, \
    uv run, uvx, poetry run, pdm run, pipenv run, hatch run, python, py, coverage run, \
    bundle exec, php";

/// Options of launchers whose value may be a runner's name, as in `uv run --with pytest tox`.
const PACKAGE_OPTIONS: [&str; 8] =
    ["--extra", "--filter", "--from", "--group", "--package", "--with", "-F", "-p"];

/// The better name first. On Windows `python3` is often only a link to the Microsoft Store.
pub const PYTHONS: [&str; 2] =
    if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };

/// A runner, and where it stands among a command's words.
#[derive(Clone, Copy)]
pub struct Recognised {
    pub runner: &'static Runner,
    /// The index of its name.
    pub start: usize,
    /// The index of its first argument, after any subcommand.
    pub arguments: usize,
}

/// A runner that `run` can follow.
pub fn recognise(words: &[String]) -> Option<Recognised> {
    recognise_any(words).filter(|found| found.runner.is_followed())
}

pub fn recognise_any(words: &[String]) -> Option<Recognised> {
    let mut start = 0;
    loop {
        if let Some(found) = runner_at(words, start) {
            return Some(found);
        }
        let options = launcher_end(words, start)?;
        start = next_operand(words, options, |at| {
            runner_at(words, at).is_some() || launcher_end(words, at).is_some()
        })?;
    }
}

/// A program's name without its directory, version or extension: `python` for `bin/python3.12`.
pub fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = file.split('@').next().unwrap_or(file);
    match name.rsplit_once('.') {
        _ if name.starts_with("python") => "python",
        Some((stem, "bat" | "cmd" | "exe" | "phar")) => stem,
        // Elsewhere it is a script of the project's own.
        Some((stem, "js" | "cjs" | "mjs")) if word.contains("node_modules") => stem,
        _ => name,
    }
}

/// The last value that one of these options is given, as `--name=value` or `--name value`.
pub fn value_of<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    values_of(arguments, names).pop()
}

pub fn values_of<'a>(arguments: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let value = |(at, word): (usize, &'a String)| match word.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => arguments.get(at + 1).filter(|_| names.contains(&&**word)).map(String::as_str),
    };
    arguments.iter().enumerate().filter_map(value).collect()
}

/// Whether the option is given, with or without a value.
pub fn has_option(arguments: &[String], name: &str) -> bool {
    arguments.iter().any(|word| word.split('=').next() == Some(name))
}

fn runner_at(words: &[String], start: usize) -> Option<Recognised> {
    RUNNERS.iter().find_map(|runner| {
        let arguments = runner.spellings.iter().find_map(|known| end_of(known, words, start))?;
        Some(Recognised { runner, start, arguments })
    })
}

fn launcher_end(words: &[String], start: usize) -> Option<usize> {
    LAUNCHERS.split(", ").find_map(|launcher| end_of(launcher, words, start))
}

/// The index after a program and its subcommands, if the words at `start` spell them. A part of
/// the spelling that is an option may come anywhere among the program's own.
fn end_of(spelling: &str, words: &[String], start: usize) -> Option<usize> {
    let mut parts = spelling.split(' ');
    if parts.next()? != program_name(words.get(start)?) {
        return None;
    }
    parts.try_fold(start + 1, |at, part| {
        if part.starts_with('-') {
            let end = next_operand(words, at, |_| false).unwrap_or(words.len());
            return words[at..end].iter().any(|word| word == part).then_some(at);
        }
        let operand = next_operand(words, at, |at| words[at] == part)?;
        (words[operand] == part).then_some(operand + 1)
    })
}

/// The first word from `start` on that is no option, setting or number. The word after an option
/// is taken for its value unless it `is_expected`.
fn next_operand(
    words: &[String],
    start: usize,
    is_expected: impl Fn(usize) -> bool,
) -> Option<usize> {
    (start..words.len()).find(|&at| {
        let (before, word) = (words[at - 1].as_str(), words[at].as_str());
        let may_be_value = before.starts_with('-') && before != "--" && !before.contains('=');
        let is_value = may_be_value && (PACKAGE_OPTIONS.contains(&before) || !is_expected(at));
        let is_setting = word.starts_with(|c: char| matches!(c, '-' | '+' | '0'..='9'));
        !is_value && !is_setting && !is_assignment(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The runner's name, and its arguments.
    fn seen_in(line: &str) -> Option<String> {
        let words = shlex::split(line).unwrap();
        let found = recognise(&words)?;
        Some(format!("{}: {}", found.runner.name, words[found.arguments..].join(" ")))
    }

    #[test]
    fn a_runner_is_seen_behind_its_launchers() {
        for (line, seen) in [
            (".venv/bin/python3.12 -X dev -m pytest -x", "pytest: -x"),
            ("uv run --with pytest --frozen pytest a", "pytest: a"),
            ("timeout -k 5 10m poetry run coverage run -m pytest", "pytest: "),
            ("npx --yes vitest@3 run", "Vitest: run"),
            ("cross-env CI=1 c8 --reporter lcov mocha a", "Mocha: a"),
            ("pnpm --filter web exec playwright test", "Playwright: "),
            ("yarn jest -i", "Jest: -i"),
            ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "Jest: "),
            ("node --import tsx --test a", "node:test: --import tsx --test a"),
            ("cargo +nightly --locked test --lib", "cargo test: --lib"),
            ("cargo nextest run", "nextest: "),
            ("go -C api test ./...", "go test: ./..."),
            ("python -m unittest discover", "unittest: discover"),
            ("uv run python manage.py test a", "Django: a"),
            ("bun test a", "bun test: a"),
            ("./gradlew check", "Gradle: check"),
            ("bundle exec rspec", "RSpec: "),
            ("php -d memory_limit=1G vendor/bin/phpunit", "PHPUnit: "),
        ] {
            assert_eq!(seen_in(line).as_deref(), Some(seen), "{line}");
        }
    }

    #[test]
    fn a_mention_of_a_runner_is_not_one() {
        for line in [
            "echo pytest",
            "python -m pip install pytest",
            "uv run --with pytest tox",
            "yarn add jest",
            "npm run jest",
            "bun run test",
            "npx playwright install",
            "node scripts/jest.js",
            "node build.js --test",
            "go vet test",
            "docker run app pytest",
            "env",
        ] {
            assert_eq!(seen_in(line), None, "{line}");
        }
    }
}
