//! `go test -json`: one event a line, with the plain lines of the build in between.

use std::collections::BTreeMap;
use std::mem;

use memchr::memmem;
use serde::Deserialize;

use crate::model::case::{Outcome, Phase};
use crate::model::text;
use crate::report::error::Result;
use crate::report::failure::fail;
use crate::report::head_and_tail::HeadAndTail;
use crate::report::id;
use crate::report::results::{ReportResults, check_count, skip};
use crate::report::syntax::json::JsonCursor;
use crate::report::syntax::lenient::{Number, Text};

#[derive(Default)]
pub struct GoReader {
    found: bool,
    /// The packages that have not ended.
    packages: BTreeMap<String, Package>,
    builds: BTreeMap<String, Build>,
    /// The build that plain lines are about, named by the last `# package` line.
    building: Option<String>,
}

#[derive(Default)]
struct Package {
    /// The tests that have not ended.
    tests: BTreeMap<String, RunningTest>,
    output: HeadAndTail,
    /// An event other than output has come. Output alone may follow a package's end.
    has_started: bool,
    has_failed_test: bool,
}

#[derive(Default)]
struct RunningTest {
    output: HeadAndTail,
    paused: bool,
    /// Known without an event, which is lost when the test's last print has no line feed.
    ending: Option<Outcome>,
}

#[derive(Default)]
struct Build {
    output: HeadAndTail,
    failed: bool,
    /// A case already shows the failure.
    reported: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: Text,
    package: Text,
    test: Text,
    output: Text,
    elapsed: Number,
    import_path: Text,
    failed_build: Text,
}

impl GoReader {
    pub fn found(&self) -> bool {
        self.found
    }

    /// Whether the text opens with an event.
    pub fn is_event(text: &str) -> bool {
        const ACTIONS: [&str; 12] = [
            "output",
            "run",
            "pass",
            "fail",
            "skip",
            "start",
            "pause",
            "cont",
            "bench",
            "attr",
            "build-output",
            "build-fail",
        ];
        let object = &text[..memmem::find(text.as_bytes(), b"}\n").unwrap_or(text.len())];
        let key = memmem::find(object.as_bytes(), b"\"Action\"");
        let action = key.and_then(|key| object[key..].split('"').nth(3));
        text.starts_with('{') && action.is_some_and(|action| ACTIONS.contains(&action))
    }

    pub fn event(&mut self, json: &mut JsonCursor, results: &mut ReportResults) -> Result<()> {
        self.found = true;
        let event: Event = json.parse()?;
        match &*event.action {
            "build-output" => self.build(&event.import_path).output.push(&event.output),
            "build-fail" => self.build(&event.import_path).failed = true,
            "pass" | "fail" | "skip" if event.test.is_empty() => {
                self.end_package(&event, results)?
            }
            _ => entry(&mut self.packages, &event.package).event(&event, results)?,
        }
        Ok(())
    }

    /// Before Go 1.24, a build's errors and its failure are plain text.
    pub fn line(&mut self, line: &str, results: &mut ReportResults) -> Result<()> {
        if let Some(package) = failed_build(line) {
            self.found = true;
            let build = self.build(package);
            build.output.push_line(line);
            return build.report(package, results);
        }
        if let Some(package) = line.strip_prefix("# ") {
            // Any log has comments, so only so many are taken for the headings of builds.
            self.building = (self.builds.len() < 256).then(|| package.to_owned());
        } else if let Some(package) = &self.building {
            entry(&mut self.builds, package_of(package)).output.push_line(line);
        }
        Ok(())
    }

    pub fn finish(&mut self, results: &mut ReportResults) -> Result<()> {
        // A failed build is a failure of the run as a whole already.
        let has_failed_build = self.builds.values().any(|build| build.failed);
        for (name, mut package) in mem::take(&mut self.packages) {
            let is_unfinished = package.has_started || package.output.as_str().contains("FAIL");
            if !package.tests.is_empty() || (is_unfinished && !has_failed_build) {
                package.abandon(&name, results)?;
            }
        }
        let mut failed = self.builds.iter_mut().filter(|(_, build)| build.failed);
        failed.try_for_each(|(name, build)| build.report(name, results))
    }

    fn build(&mut self, import_path: &str) -> &mut Build {
        entry(&mut self.builds, package_of(import_path))
    }

    fn end_package(&mut self, event: &Event, results: &mut ReportResults) -> Result<()> {
        let name = &*event.package;
        let mut package = self.packages.remove(name).unwrap_or_default();
        package.end_tests(name, true, results)?;
        if &*event.action != "fail" || package.has_failed_test {
            return Ok(());
        }
        let mut message = String::new();
        if let Some(build) = self.builds.get_mut(package_of(event.failed_build.or(name))) {
            if mem::replace(&mut build.reported, true) && event.failed_build.is_empty() {
                return Ok(());
            }
            message.push_str(build.output.as_str());
        }
        message.push_str(package.output.as_str());
        if message.is_empty() {
            message.push_str("The package failed outside its tests.");
        }
        results.push_setup_failure(id::named(name), &message)
    }
}

impl Package {
    fn event(&mut self, event: &Event, results: &mut ReportResults) -> Result<()> {
        let name = &*event.test;
        self.has_started |= &*event.action != "output";
        let outcome = match &*event.action {
            "run" => {
                // A second start with no end in between is a run that was stopped, and then another.
                // Unless the first is paused: a package and its external tests may share a name.
                if self.tests.get(name).is_some_and(|test| !test.paused) {
                    self.abandon(&event.package, results)?;
                }
                self.tests.insert(name.to_owned(), RunningTest::default());
                return check_count(self.tests.len());
            }
            "pass" => {
                // Output can garble the line that ends a subtest, but its parent has waited for it.
                let subtests = self.tests.range_mut(format!("{name}/")..format!("{name}0"));
                for (_, subtest) in subtests {
                    subtest.ending.get_or_insert(Outcome::Pass { retries: 0 });
                }
                Outcome::Pass { retries: 0 }
            }
            "skip" => skip(self.output_of(name)),
            "fail" => {
                self.has_failed_test = true;
                let output = self.output_of(name);
                fail(
                    Phase::Test,
                    if output.is_empty() {
                        "The test, or one of its subtests, failed."
                    } else {
                        output
                    },
                )
                .into()
            }
            action => {
                match self.tests.get_mut(name) {
                    Some(test) if action == "output" => test.print(name, &event.output),
                    Some(test) => test.paused = action == "pause",
                    None => self.output.push(&event.output),
                }
                return Ok(());
            }
        };
        self.tests.remove(name);
        results.push(id::scoped(&event.package, name), outcome, event.elapsed.seconds_as_millis())
    }

    fn output_of(&self, test: &str) -> &str {
        self.tests.get(test).map_or("", |test| test.output.as_str())
    }

    /// Ends a package whose events stop short. A panic is a test's failure, and anything else is
    /// taken for the run being stopped.
    fn abandon(&mut self, package: &str, results: &mut ReportResults) -> Result<()> {
        let has_panic = |output: &HeadAndTail| {
            ["panic: ", "fatal error: "].iter().any(|start| output.as_str().contains(start))
        };
        let died =
            self.tests.values().any(|test| has_panic(&test.output) || has_panic(&self.output));
        let start = results.mark();
        self.end_tests(package, died, results)?;
        if results.failed_since(start) {
            return Ok(());
        }
        let package = text::quote(package);
        results.push_interruption(&format!("The Go package {package} started and never ended."))
    }

    /// Gives a result to the tests that started and have none. If the process is known to have
    /// `died`, it did so in one of them.
    fn end_tests(&mut self, package: &str, died: bool, results: &mut ReportResults) -> Result<()> {
        let mut tests = mem::take(&mut self.tests);
        // A benchmark has an event for its end only if it fails.
        tests.retain(|name, _| !name.starts_with("Benchmark"));
        let has_culprit = self.has_failed_test
            || tests.values().any(|test| !test.paused && test.ending.is_none());
        for (name, test) in tests {
            let outcome = if let Some(ending) = test.ending {
                ending
            } else if !died || (test.paused && has_culprit) {
                Outcome::Pending
            } else {
                self.has_failed_test = true;
                unfinished(&[test.output.as_str(), self.output.as_str()].concat())
            };
            results.push(id::scoped(package, &name), outcome, None)?;
        }
        Ok(())
    }
}

impl RunningTest {
    fn print(&mut self, name: &str, output: &str) {
        let ends_with = |mark| {
            let after_name = output.rsplit_once(mark).and_then(|(_, rest)| rest.strip_prefix(name));
            after_name.is_some_and(|rest| rest.starts_with(" ("))
        };
        if ends_with("--- PASS: ") {
            self.ending = Some(Outcome::Pass { retries: 0 });
        } else if ends_with("--- SKIP: ") {
            self.ending = Some(skip(self.output.as_str()));
        }
        let frames = ["=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- FAIL: ", "--- SKIP: "];
        if !frames.iter().any(|frame| output.trim_start().starts_with(frame)) {
            self.output.push(output);
        }
    }
}

impl Build {
    fn report(&mut self, package: &str, results: &mut ReportResults) -> Result<()> {
        if mem::replace(&mut self.reported, true) {
            return Ok(());
        }
        let output = self.output.as_str();
        results.push_setup_failure(
            id::named(package),
            if output.is_empty() { "The build failed." } else { output },
        )
    }
}

fn unfinished(output: &str) -> Outcome {
    let phase =
        if output.contains("panic: test timed out") { Phase::TimedOut } else { Phase::Test };
    fail(phase, &format!("{output}\nThe test started and never ended.")).into()
}

/// The package in `FAIL example.com/cart [build failed]`.
fn failed_build(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("FAIL")?.trim_end();
    let package =
        rest.strip_suffix("[build failed]").or_else(|| rest.strip_suffix("[setup failed]"))?;
    Some(package.trim())
}

/// `cart [cart.test]`, `cart_test [cart.test]` and `cart.test` are all builds of `cart`.
fn package_of(import_path: &str) -> &str {
    let built =
        import_path.split_once('[').map_or(import_path, |(_, binary)| binary.trim_end_matches(']'));
    built.strip_suffix(".test").unwrap_or(built)
}

fn entry<'m, T: Default>(map: &'m mut BTreeMap<String, T>, key: &str) -> &'m mut T {
    map.entry(key.to_owned()).or_default()
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    /// Events of the package `p`, each written as `ACTION`, `ACTION TEST` or `output TEST TEXT`.
    fn stream(events: &[&str]) -> String {
        let line = |event: &&str| {
            let mut parts = event.splitn(3, ' ');
            let [action, test, output] = [(); 3].map(|()| parts.next().unwrap_or_default());
            format!(r#"{{"Action":"{action}","Package":"p","Test":"{test}","Output":"{output}"}}"#)
                + "\n"
        };
        events.iter().map(line).collect()
    }

    #[test]
    fn a_package_fails_on_its_own_only_if_no_test_did() {
        assert_eq!(rows(stream(&["run A", "pass A", "fail"])), ["pass p::A", "setup p"]);
        assert_eq!(
            rows(stream(&["run A", "run A/x", "fail A/x", "fail A", "fail"])),
            ["fail p::A/x", "fail p::A"]
        );
    }

    #[test]
    fn what_starts_and_never_ends_is_red() {
        assert_eq!(rows(stream(&["run A", "pass A"])), ["pass p::A", "setup (interrupted run)"]);
        assert_eq!(rows(stream(&["run A", "pass"])), ["fail p::A"]);
        assert_eq!(rows(stream(&["run A", "output A panic: no"])), ["fail p::A"]);
        assert_eq!(
            rows(stream(&["run A", "fail A", "run B"])),
            ["fail p::A", "pending p::B", "setup (interrupted run)"]
        );
        assert_eq!(
            rows(stream(&["run A", "run A", "pass A", "pass"])),
            ["pending p::A", "setup (interrupted run)", "pass p::A #2"]
        );
        let timeout = ["run A", "pause A", "run B", "output B panic: test timed out", "fail"];
        assert_eq!(rows(stream(&timeout)), ["pending p::A", "timeout p::B"]);
    }

    #[test]
    fn a_benchmark_and_a_pass_that_was_only_printed_are_not_unfinished() {
        let events =
            ["run BenchmarkA", "run B", "output B text--- PASS: B (0.00s)", "pass", "output"];
        assert_eq!(rows(stream(&events)), ["pass p::B"]);
        let events = ["run A", "pause A", "run A", "pass A", "cont A", "pass A", "pass"];
        assert_eq!(rows(stream(&events)), ["pass p::A", "pass p::A #2"]);
        let events = ["run A", "run A/x", "run AB", "pass A", "pass"];
        assert_eq!(rows(stream(&events)), ["pass p::A", "pass p::A/x", "fail p::AB"]);
    }

    #[test]
    fn a_failed_build_is_one_case_with_the_compilers_words() {
        let plain = "# p [p.test]\n./a.go:3:1: undefined: tax\nFAIL\tp [build failed]\n";
        let events = r#"{"ImportPath":"p [p.test]","Action":"build-output","Output":"./a.go:3:1: undefined: tax"}
        {"ImportPath":"p [p.test]","Action":"build-fail"}
        "#;
        for report in [
            plain.to_owned(),
            events.to_owned(),
            [plain, &stream(&["fail"])].concat(),
            [events, &stream(&["fail"])].concat(),
        ] {
            assert_eq!(rows(&report), ["setup p"]);
            assert_eq!(place(&report), "./a.go:3");
        }
    }

    #[test]
    fn a_skip_that_was_only_printed_is_neither_a_pass_nor_unfinished() {
        let events = ["run A", "run A/x", "output A/x text--- SKIP: A/x (0.00s)", "pass A", "pass"];
        assert_eq!(rows(stream(&events)), ["pass p::A", "skip p::A/x"]);
    }
}
