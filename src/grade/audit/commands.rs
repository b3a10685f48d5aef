//! Command lines that run tests. They stand in YAML, JSON, Makefiles and the like, so they are
//! read as loose words, and not as a shell would read them.

use std::collections::BTreeSet;

use crate::model::names::is_listed;
use crate::model::runner::{Ecosystem, RUNNERS, Runner, TASK_RUNNERS};

const HIDES_FAILURE: &str = "ignores the exit status";

/// One command that runs tests.
struct TestCommand<'a> {
    /// The runner's name, or the task runner's.
    name: &'a str,
    /// As it is written.
    program: &'a str,
    /// Those that may get its arguments.
    runners: Vec<&'static Runner>,
    arguments: Vec<&'a str>,
}

/// The runners, or task runners, with which a line runs tests.
pub fn runners(line: &str) -> impl Iterator<Item = &str> {
    test_commands(line).map(|command| command.name)
}

pub fn runs_tests(line: &str) -> bool {
    test_commands(line).next().is_some()
}

/// What a suite's command does to run fewer tests or to hide their failure. A pipe hides nothing
/// there, since `run` notes the exit code of what is piped.
pub fn limits(line: &str) -> BTreeSet<String> {
    limits_with(line, &["||", "; "])
}

/// The same for a line of a script or of CI.
pub fn limits_in_script(line: &str) -> BTreeSet<String> {
    limits_with(line, &["||", "; ", " | "])
}

/// Those of options given outside a command line, as in pytest's `addopts`.
pub fn limits_of_options(options: &str, runners: &[&Runner]) -> BTreeSet<String> {
    argument_limits(&words(options), runners)
}

fn limits_with(line: &str, hiding_operators: &[&str]) -> BTreeSet<String> {
    let narrowing = |it: TestCommand| argument_limits(&it.arguments, &it.runners);
    let mut limits: BTreeSet<_> = test_commands(line).flat_map(narrowing).collect();
    limits.extend(hides_failure(line, hiding_operators).then(|| HIDES_FAILURE.to_owned()));
    limits
}

fn test_commands(line: &str) -> impl Iterator<Item = TestCommand<'_>> {
    let only_names_it = |word: &&str| is_listed(word, "install add echo name: uses:");
    let commands = line.split("&&").map(words).filter(move |it| !it.iter().any(only_names_it));
    commands.filter_map(|words| {
        let places = || (0..words.len()).map(|at| &words[at..]);
        places().find_map(runner_at).or_else(|| places().find_map(task_runner_at))
    })
}

fn words(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'[]".contains(c));
    words.map(|word| word.trim_matches(',')).filter(|word| !word.is_empty()).collect()
}

/// The name in `@./bin/pytest;`, or in `commands=pytest`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '=']).next().unwrap_or(word);
    name.trim_start_matches(['@', '(', '-']).trim_end_matches(';')
}

fn is_task(word: &str, tasks: &str) -> bool {
    is_listed(word.trim_end_matches(';'), tasks) || word.starts_with("test:")
}

fn runner_at<'a>(words: &[&'a str]) -> Option<TestCommand<'a>> {
    let (first, rest) = words.split_first()?;
    let program = program_name(first);
    let arguments_after = |spelling: &str| {
        let mut parts = spelling.split(' ');
        parts.next().filter(|name| *name == program)?;
        parts.try_fold(rest, |rest, part| {
            let at = rest.iter().position(|word| word.trim_end_matches(';') == part)?;
            // `bun run test` runs a script.
            (part != "test" || !rest[..at].contains(&"run")).then(|| &rest[at + 1..])
        })
    };
    RUNNERS.iter().find_map(|runner| {
        let arguments = runner.spellings.iter().find_map(|spelling| arguments_after(spelling))?;
        let has_task = arguments.iter().any(|word| is_task(word, runner.test_tasks));
        let runners = match runner.narrowing {
            // It passes its arguments on to another.
            "" => runners_of(&[runner.ecosystem]),
            _ => vec![runner],
        };
        let command =
            TestCommand { name: runner.name, program, runners, arguments: own(arguments) };
        (runner.test_tasks.is_empty() || has_task).then_some(command)
    })
}

fn task_runner_at<'a>(words: &[&'a str]) -> Option<TestCommand<'a>> {
    let program = program_name(words.first()?);
    let (_, ecosystems) = TASK_RUNNERS.iter().find(|(names, _)| is_listed(program, names))?;
    let task = words.iter().position(|word| is_task(word, "test verify"))?;
    let (runners, arguments) = (runners_of(ecosystems), own(&words[task + 1..]));
    Some(TestCommand { name: program, program, runners, arguments })
}

fn runners_of(ecosystems: &[Ecosystem]) -> Vec<&'static Runner> {
    RUNNERS.iter().filter(|runner| ecosystems.contains(&runner.ecosystem)).collect()
}

/// The words before the next command or a redirection.
fn own<'a>(words: &[&'a str]) -> Vec<&'a str> {
    words.iter().copied().take_while(|word| !matches!(*word, "||" | "|" | ">")).collect()
}

/// By going on to another command, or by the `-` of make, just and tox.
fn hides_failure(line: &str, operators: &[&str]) -> bool {
    let Some((_, rest)) = test_commands(line).next().and_then(|it| line.split_once(it.program))
    else {
        return false;
    };
    let passes_it_on =
        ["exit 1", "$?", "pipefail", "then", "done", "\\"].iter().any(|sign| line.contains(sign));
    let recipe = line.trim_start().trim_start_matches('@').strip_prefix('-');
    (operators.iter().any(|operator| rest.contains(operator)) && !passes_it_on)
        || recipe.is_some_and(|recipe| !recipe.starts_with([' ', '-']))
        || line.contains("= - ")
}

/// The narrowing options with their values, and the paths, among a runner's arguments.
fn argument_limits(arguments: &[&str], runners: &[&Runner]) -> BTreeSet<String> {
    let is_in =
        |option, list: fn(&Runner) -> &str| runners.iter().any(|it| is_listed(option, list(it)));
    // Where runners disagree about an option, nothing is said of it.
    let narrows = |option| {
        (is_in(option, |it| it.narrowing) || is_in(option, |it| it.runs_no_tests))
            && !is_in(option, |it| it.with_other_values)
    };
    let mut limits = BTreeSet::new();
    // Quotes are gone, so a narrowing option's value lasts until the next option.
    let (mut narrowing, mut is_other_value) = (None, false);
    for &word in arguments {
        let mut value = word;
        if word.starts_with('-') {
            let option;
            (option, value) = word.split_once('=').unwrap_or((word, ""));
            narrowing = Some(option).filter(|option| narrows(option));
            limits.extend(narrowing.map(str::to_owned));
            is_other_value = word.contains('=') || is_in(option, |it| it.with_other_values);
        }
        let parts = value.split(['=', ',']).filter(|part| !part.is_empty());
        match narrowing {
            Some(option) => limits.extend(parts.map(|part| format!("{option} {part}"))),
            None if is_other_value => is_other_value = value.is_empty(),
            None => limits.extend(
                parts
                    .filter(|part| is_selection(part))
                    .map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned()),
            ),
        }
    }
    limits
}

/// A path below the top of the tests, or a test's id.
fn is_selection(word: &str) -> bool {
    let path = word.trim_start_matches("./").trim_end_matches(['/', '.']);
    let is_report = [".xml", ".json", ".out", ".txt", ".toml", ".ini", ".log"]
        .iter()
        .any(|ending| path.ends_with(ending));
    (path.contains(['/', ':'])
        || (word.ends_with("/...") && !path.is_empty())
        || [".test.", ".spec.", ".test_"].iter().any(|mark| path.contains(mark))
        || path.ends_with(".py"))
        && !path.contains(['$', '{', '*', '>'])
        && !is_report
        && !path.ends_with(':')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_is_narrowed_by_its_own_options_and_by_paths() {
        for (line, expected) in [
            ("pytest --junitxml=out/a.html tests/test_a.py", &["tests/test_a.py"][..]),
            ("pytest --cov src/a -p no:cacheprovider tests/unit", &["tests/unit"]),
            ("pytest -x tests/unit", &["tests/unit"]),
            ("pytest -k 'not slow' -q", &["-k", "-k not", "-k slow"]),
            ("pytest --html='out/a.html' -W error::Warning 2>/dev/null", &[]),
            ("python -m unittest -t src/a tests.test_a", &["tests.test_a"]),
            ("go test -coverpkg=./a/...,./b/... ./a/...", &["a/..."]),
            ("bun run test -t adds", &["-t", "-t adds"]),
            ("npm test -- -i -c test/jest.js", &[]),
            ("./gradlew build -x test", &["-x", "-x test"]),
            ("mvn verify -Dtest=A,B", &["-Dtest", "-Dtest A", "-Dtest B"]),
            ("bundle exec rspec --tag fast", &["--tag", "--tag fast"]),
            ("vendor/bin/phpunit -c ci/phpunit.dist --filter Loan", &["--filter", "--filter Loan"]),
            ("dotnet test --filter Unit", &["--filter", "--filter Unit"]),
            ("tox -e py -- -m fast", &["-m", "-m fast"]),
        ] {
            assert_eq!(Vec::from_iter(limits(line)), expected, "{line}");
        }
    }

    #[test]
    fn a_pipe_hides_a_failure_in_a_script_but_not_in_a_suite() {
        let line = "pytest 2>&1 | tee test.log";
        assert!(limits(line).is_empty() && limits_in_script(line).contains(HIDES_FAILURE));
    }
}
