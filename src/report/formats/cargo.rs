//! What `cargo test` prints, with or without Cargo's own lines from standard error.

use std::mem;

use foldhash::HashMap;

use crate::model::case::{Outcome, Phase};
use crate::report::error::{Problem, Result};
use crate::report::failure::fail;
use crate::report::head_and_tail::HeadAndTail;
use crate::report::id;
use crate::report::limits::MAX_DEPTH;
use crate::report::results::{ReportResults, check_count, skip};

#[derive(Default)]
pub struct CargoReader {
    found: bool,
    /// The test binaries that have not given their result. There are several when one died
    /// without a word, or when a test runs another binary.
    running: Vec<TestBinary>,
    /// The binaries that failed, and for which Cargo's own `error: test failed` is yet to come.
    unannounced_failures: usize,
    /// The compiler's output from its first error on.
    errors: HeadAndTail,
    /// The last package that did not build. Cargo says so once for each of its targets.
    broken_package: Option<String>,
}

#[derive(Default)]
struct TestBinary {
    announced: usize,
    tests: HashMap<String, PrintedTest>,
    section: OutputSection,
    /// The test that the output is from.
    current: Option<String>,
    /// Output that was not captured, and so belongs to no one test.
    output: HeadAndTail,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum OutputSection {
    #[default]
    Tests,
    /// Under `successes:`, which `--show-output` adds.
    Successes,
    Failures,
}

#[derive(Default)]
struct PrintedTest {
    state: TestState,
    /// It is named under `failures:`, which no test's own printing can mislead.
    is_listed_failure: bool,
    /// Its captured output, or the reason why it is ignored.
    text: HeadAndTail,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum TestState {
    #[default]
    Started,
    Passed,
    Ignored,
    Failed,
}

#[derive(Clone, Copy)]
struct ResultLine {
    ok: bool,
    passed: usize,
    failed: usize,
    ignored: usize,
}

impl CargoReader {
    pub fn found(&self) -> bool {
        self.found
    }

    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn line(&mut self, line: &str, results: &mut ReportResults) -> Result<()> {
        let quoting = self.running.last().filter(|binary| binary.section != OutputSection::Tests);
        if let Some(summary) = summary(line)
            .filter(|summary| quoting.is_none_or(|binary| binary.is_summed_up_by(summary)))
        {
            self.found = true;
            self.unannounced_failures += usize::from(!summary.ok);
            return self.running.pop().unwrap_or_default().end(summary, results);
        }
        // Captured output may hold anything, even the output of another `cargo test`.
        if quoting.is_none() {
            if let Some(announced) = announced_count(line) {
                self.found = true;
                self.running.push(TestBinary { announced, ..TestBinary::default() });
                return if self.running.len() > MAX_DEPTH { Err(Problem::TooDeep) } else { Ok(()) };
            }
            if let Some((before, error)) = split_at_target_failure(line) {
                return self.target_failed(before, error, results);
            }
        }
        match self.running.last_mut() {
            Some(binary) => binary.line(line),
            None => self.build_line(line, results),
        }
    }

    pub fn finish(&mut self, results: &mut ReportResults) -> Result<()> {
        self.running.drain(..).try_for_each(|binary| binary.abandon(false, results))
    }

    fn target_failed(
        &mut self,
        before: &str,
        error: &str,
        results: &mut ReportResults,
    ) -> Result<()> {
        self.found = true;
        if let Some(mut binary) = self.running.pop() {
            binary.line(before)?;
            binary.output.push_line(error);
            binary.abandon(true, results)
        } else if self.unannounced_failures > 0 {
            self.unannounced_failures -= 1;
            Ok(())
        } else {
            // A target with a harness of its own, or one that crashed after its last test.
            let target = error
                .split('`')
                .nth(1)
                .map_or(id::RUN_ERROR.to_owned(), |flags| format!("(cargo test {flags})"));
            results.push_setup_failure(id::named(&target), error)
        }
    }

    fn build_line(&mut self, line: &str, results: &mut ReportResults) -> Result<()> {
        if line.starts_with("error") || !self.errors.as_str().is_empty() {
            self.errors.push_line(line);
        }
        let endings =
            ["error: could not compile `", "error: failed to run custom build command for `"];
        let Some(rest) = endings.iter().find_map(|ending| line.strip_prefix(ending)) else {
            return Ok(());
        };
        self.found = true;
        let package = rest.split(['`', ' ']).next().unwrap_or_default();
        let errors = mem::take(&mut self.errors);
        if self.broken_package.replace(package.to_owned()).is_some_and(|last| last == package) {
            return Ok(());
        }
        results.push_setup_failure(id::named(&format!("(build {package})")), errors.as_str())
    }
}

impl TestBinary {
    fn is_summed_up_by(&self, summary: &ResultLine) -> bool {
        let total = summary.passed.saturating_add(summary.failed).saturating_add(summary.ignored);
        // A summary follows the list of names, and so is not within any test's output.
        self.current.is_none() && (total == self.announced || !summary.ok)
    }

    fn line(&mut self, line: &str) -> Result<()> {
        match (self.section, line.trim_end()) {
            (_, "failures:") => (self.section, self.current) = (OutputSection::Failures, None),
            (OutputSection::Tests | OutputSection::Successes, "successes:") => {
                (self.section, self.current) = (OutputSection::Successes, None)
            }
            (OutputSection::Tests, _) => self.progress_line(line),
            (_, line) => self.captured_line(line),
        }
        check_count(self.tests.len())
    }

    fn progress_line(&mut self, line: &str) {
        // `--nocapture` puts output before a test's line, or between its name and its outcome.
        let named = line
            .split_once(" ... ")
            .or_else(|| Some((line.strip_suffix(" ...")?, "")))
            .and_then(|(start, outcome)| {
                let name =
                    start.strip_prefix("test ").or_else(|| Some(start.rsplit_once("test ")?.1))?;
                Some((test_name(name)?, outcome))
            });
        let quiet = || Some((test_name(line.strip_suffix(" --- FAILED")?)?, "FAILED"));
        let outcome = match named.or_else(quiet) {
            Some((name, outcome)) => {
                self.tests.entry(name.to_owned()).or_default();
                self.current = Some(name.to_owned());
                outcome
            }
            None => line,
        };
        let state = match outcome.split([' ', ',']).next() {
            Some("ok" | "bench:") => TestState::Passed,
            Some("FAILED") => TestState::Failed,
            Some("ignored") => TestState::Ignored,
            _ => return self.output.push_line(outcome),
        };
        // A test may print such a word itself, so the summary has the last say.
        if let Some(test) = self.current.take().and_then(|name| self.tests.get_mut(&name)) {
            test.state = state;
            test.text.push(outcome.strip_prefix("ignored, ").unwrap_or_default());
        }
    }

    fn captured_line(&mut self, line: &str) {
        let heading = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"));
        let listed = || line.strip_prefix("    ").filter(|_| self.current.is_none());
        if let Some(name) = heading.or_else(listed).and_then(test_name) {
            let test = self.tests.entry(name.to_owned()).or_default();
            test.is_listed_failure = self.section == OutputSection::Failures;
            test.state = if test.is_listed_failure { TestState::Failed } else { TestState::Passed };
            self.current = heading.map(|_| name.to_owned());
        } else if self.section == OutputSection::Failures
            && let Some(test) = self.current.as_ref().and_then(|name| self.tests.get_mut(name))
        {
            test.text.push_line(line);
        }
    }

    /// The summary gives the counts, and the lines before it as many names as they can.
    fn end(mut self, summary: ResultLine, results: &mut ReportResults) -> Result<()> {
        let ResultLine { mut passed, mut failed, mut ignored, ok } = summary;
        if !ok {
            results.claim_failure("a test binary's result is FAILED");
        }
        let has_list = self.tests.values().any(|test| test.is_listed_failure);
        for (name, mut test) in self.sorted_tests() {
            let is_cleared = ok || (has_list && !test.is_listed_failure);
            if test.state == TestState::Started || (is_cleared && test.state == TestState::Failed) {
                test.state = TestState::Passed;
            }
            let left = match test.state {
                TestState::Failed => &mut failed,
                TestState::Ignored => &mut ignored,
                _ => &mut passed,
            };
            if let Some(rest) = left.checked_sub(1) {
                *left = rest;
                results.push(id::named(&name), self.outcome(&name, &test), None)?;
            }
        }
        for (count, state) in [
            (passed, TestState::Passed),
            (failed, TestState::Failed),
            (ignored, TestState::Ignored),
        ] {
            let test = PrintedTest { state, ..PrintedTest::default() };
            check_count(count)?;
            (0..count)
                .try_for_each(|_| results.push(id::named(""), self.outcome("", &test), None))?;
        }
        Ok(())
    }

    /// Ends a binary that gave no summary. If Cargo saw it die, a test that was running killed it.
    fn abandon(mut self, died: bool, results: &mut ReportResults) -> Result<()> {
        let message =
            format!("The test binary ended before it gave its result.\n{}", self.output.as_str());
        let mut has_culprit = false;
        for (name, test) in self.sorted_tests() {
            let outcome = match test.state {
                TestState::Started if died => {
                    has_culprit = true;
                    fail(Phase::Test, &message).into()
                }
                TestState::Started => Outcome::Pending,
                _ => self.outcome(&name, &test),
            };
            results.push(id::named(&name), outcome, None)?;
        }
        if has_culprit { Ok(()) } else { results.push_interruption(&message) }
    }

    /// Without line numbers, and in the order of the source and not of finishing.
    fn sorted_tests(&mut self) -> Vec<(String, PrintedTest)> {
        let mut tests: Vec<_> =
            self.tests.drain().map(|(name, test)| (without_line(&name), test)).collect();
        tests.sort_by(|(a, _), (b, _)| a.cmp(b));
        tests.into_iter().map(|((name, _), test)| (name, test)).collect()
    }

    fn outcome(&self, name: &str, test: &PrintedTest) -> Outcome {
        let text = test.text.as_str();
        match test.state {
            TestState::Started | TestState::Passed => Outcome::Pass { retries: 0 },
            TestState::Ignored => skip(text),
            TestState::Failed if text.trim().is_empty() => {
                fail(Phase::Test, self.uncaptured_panic(name)).into()
            }
            TestState::Failed => fail(Phase::Test, text).into(),
        }
    }

    /// What the test's own thread said, or failing that all of the output.
    fn uncaptured_panic(&self, name: &str) -> &str {
        let output = self.output.as_str();
        let own = &output[output.find(&format!("thread '{name}'")).unwrap_or(0)..];
        own.split_once("\nthread '")
            .filter(|_| own.starts_with("thread '"))
            .map_or(own, |(panic, _)| panic)
    }
}

/// The number in `running 3 tests`.
fn announced_count(line: &str) -> Option<usize> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    let noun = noun.split(" (").next()?.trim_end();
    count.parse().ok().filter(|_| matches!(noun, "test" | "tests"))
}

/// Reads `test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; …`.
fn summary(line: &str) -> Option<ResultLine> {
    let (result, counts) = line.strip_prefix("test result: ")?.split_once(". ")?;
    let count = |what| {
        counts.split(';').find_map(|part| part.strip_suffix(what)?.trim().parse::<usize>().ok())
    };
    let failed = count("failed")?;
    Some(ResultLine {
        ok: result == "ok" && failed == 0,
        passed: count("passed")?.saturating_add(count("measured").unwrap_or(0)),
        failed,
        ignored: count("ignored")?,
    })
}

/// Cargo's word on a failed target follows whatever line the binary left unfinished.
fn split_at_target_failure(line: &str) -> Option<(&str, &str)> {
    let start = line.rfind("error: ")?;
    let words = line[start..].split(", to rerun pass").next()?.trim_end();
    matches!(words, "error: test failed" | "error: doctest failed" | "error: bench failed")
        .then(|| line.split_at(start))
}

/// The name without its mode, if it is a path of identifiers or a documentation test's.
fn test_name(text: &str) -> Option<&str> {
    let modes = [" - should panic", " - compile fail", " - compile"];
    let name = modes.iter().find_map(|mode| text.strip_suffix(mode)).unwrap_or(text).trim_end();
    (!name.is_empty() && !name.starts_with(' ')).then_some(name)
}

/// Splits `src/lib.rs - total (line 12)`.
fn without_line(name: &str) -> (String, u32) {
    let doctest = || {
        let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
        let (file, item) = item.split_once(" - ")?;
        let name = format!("{} - {item}", id::portable_path(file));
        Some((name.trim_end_matches([' ', '-']).to_owned(), line.parse().ok()?))
    };
    doctest().unwrap_or_else(|| (name.to_owned(), 0))
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn result(passed: u8, failed: u8) -> String {
        let word = if failed == 0 { "ok" } else { "FAILED" };
        format!("\ntest result: {word}. {passed} passed; {failed} failed; 0 ignored; 0 measured\n")
    }

    #[test]
    fn the_summary_counts_the_tests_that_have_no_line() {
        let quiet = format!("running 3 tests\n.F.\nfailures:\n    b\n{}", result(2, 1));
        assert_eq!(rows(quiet), ["fail b", "pass (unnamed)", "pass (unnamed) #2"]);
    }

    #[test]
    fn what_a_test_prints_changes_no_outcome() {
        let uncaptured = "running 2 tests\ntest a ... FAILED to connect\nok 1\n<testsuite/>\ntest b ... ok\nFAILED\nfailures:\n    b\n";
        assert_eq!(rows(uncaptured.to_owned() + &result(1, 1)), ["pass a", "fail b"]);

        let inner = format!("running 1 test\ntest inner ... ok{}", result(1, 0));
        let captured = format!(
            "running 1 test\ntest a - should panic ... FAILED\nfailures:\n---- a stdout ----\n{inner}failures:\n    a\n"
        );
        assert_eq!(rows(captured + &result(0, 1)), ["fail a"]);
    }

    #[test]
    fn an_uncaptured_panic_goes_to_the_test_of_its_thread() {
        let output = "running 2 tests\nthread 'b' panicked\nthread 'a' panicked\nleft: 1\nfailures:\n    a\n    b\n";
        assert_eq!(
            &*failure(output.to_owned() + &result(0, 2)).message,
            "thread 'a' panicked\nleft: 1"
        );
    }

    #[test]
    fn a_binary_without_a_result_is_red_whatever_follows() {
        let after = format!("\nrunning 0 tests{}", result(0, 0));
        assert_eq!(
            rows(format!("running 2 tests\ntest a ... ok\ntest b ... {after}")),
            ["pass a", "pending b", "setup (interrupted run)"]
        );
        assert_eq!(
            rows("running 2 tests\ntest b ... \nerror: test failed, to rerun pass `--lib`"),
            ["fail b"]
        );
        assert_eq!(
            rows(format!("running 2 tests\ntest a ... ok{after}")),
            ["pass a", "setup (interrupted run)"]
        );
    }

    #[test]
    fn cargos_own_errors_fail_unless_a_test_already_shows_them() {
        let error = "error: test failed, to rerun pass `--test ui`\n";
        let green = format!("running 1 test\ntest a ... ok{}", result(1, 0));
        let red = format!("running 1 test\ntest a ... FAILED{}", result(0, 1));
        assert_eq!(rows(green + error), ["pass a", "setup (cargo test --test ui)"]);
        assert_eq!(rows(red + error), ["fail a"]);

        let build = "error[E0425]: no `tax`\n --> src/lib.rs:4:5\n3 | fn total() {\nerror: could not compile `shop` (lib)\n";
        assert_eq!(rows(build.repeat(2)), ["setup (build shop)"]);
        assert_eq!(place(build), "src/lib.rs:4");
    }

    #[test]
    fn doctests_are_numbered_in_the_order_of_the_source() {
        let lines = "running 2 tests\ntest src\\lib.rs - total (line 12) ... FAILED\ntest src\\lib.rs - total (line 3) ... ok";
        assert_eq!(
            rows(lines.to_owned() + &result(1, 1)),
            ["pass src/lib.rs - total", "fail src/lib.rs - total #2"]
        );
    }

    #[test]
    fn a_binary_that_was_stopped_says_so_beside_a_failure() {
        let stopped = "running 3 tests\ntest a ... FAILED\ntest b ... ";
        assert_eq!(rows(stopped), ["fail a", "pending b", "setup (interrupted run)"]);
    }
}
