//! What particular runners mean by the JUnit XML that they write.

use foldhash::HashMap;

use super::node_test;
use crate::model::case::{Case, Outcome, Phase};
use crate::report::error::Result;
use crate::report::id;
use crate::report::results::add_retries;
use crate::report::syntax::xml::{Element, XmlCursor};

/// The skip that Catch2 puts beside the failure of a `[!mayfail]` or `[!shouldfail]` test.
pub const CATCH2_ALLOWED_FAILURE: &str = "TEST_CASE tagged with !mayfail";

/// The runners that name themselves in a report's root.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Plain,
    GoogleTest,
    /// From `--gtest_list_tests`.
    GoogleTestListing,
    Bun,
}

impl Dialect {
    pub fn of_suite(name: &str, failures: &str) -> Option<Self> {
        match name {
            "AllTests" if failures.is_empty() => Some(Self::GoogleTestListing),
            "AllTests" => Some(Self::GoogleTest),
            "bun test" => Some(Self::Bun),
            _ => None,
        }
    }

    /// Whether a failed row stands for its suite or file, and has no name of its own to go by.
    pub fn is_outside_tests(self, class: &str, name: &str) -> bool {
        match self {
            Self::GoogleTest | Self::GoogleTestListing => name.is_empty(),
            Self::Bun => name == "(unhandled error)" || (name == "(unnamed)" && class.is_empty()),
            Self::Plain => false,
        }
    }
}

/// What a failure outside any test is named after.
pub fn owner<'n>(suite: &'n str, file: &'n str) -> &'n str {
    match (suite, file) {
        // GoogleTest's suite for the failures of a global environment.
        ("NonTestSuiteFailure", _) => "",
        (suite, "") => suite,
        (_, file) => file,
    }
}

/// The rows that runners make up for a file, a class or a hook that failed around its tests.
pub fn names_setup_failure(dialect: Dialect, class: &str, name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 6] = [
        "initializationError", "classMethod", "executionError", "TestMain", "[build failed]",
        "[setup failed]",
    ];
    #[rustfmt::skip]
    const OPENINGS: [&str; 15] = [
        "Test execution failure:", "@Before", "@After", "[BeforeSuite]", "[AfterSuite]",
        "[SynchronizedBeforeSuite]", "[SynchronizedAfterSuite]", "setUpClass", "tearDownClass",
        "setUpModule", "tearDownModule", "setup_file failed", "teardown_file failed",
        "(unhandled error)", "(uncaught error)",
    ];
    let name = name.trim_ascii_start();
    NAMES.contains(&name)
        || OPENINGS.iter().any(|opening| name.starts_with(opening))
        || matches!(class, "Test suite failed to run" | "unittest.loader._FailedTest")
        || (name.is_empty() && !class.is_empty())
        || (dialect == Dialect::Bun && name == "(unnamed)")
        || (id::is_source_file(name) && (class == name || id::portable_name(name) != name))
}

/// node:test gives all its rows one class, and in later versions their file.
pub fn is_node_file_row(class: &str, name: &str, file: &str) -> bool {
    class == "test"
        && if file.is_empty() {
            node_test::is_test_file(name)
        } else {
            node_test::is_script(name) && file.ends_with(name)
        }
}

/// What a failure's type and message say of when it happened.
pub fn phase(kind: &str, message: &str) -> Phase {
    #[rustfmt::skip]
    const OPENINGS: [&str; 8] = [
        // pytest.
        "failed on setup", "failed on teardown", "collection failure", "internal error",
        // Robot Framework.
        "Setup failed:", "Teardown failed:", "Parent suite setup failed:",
        "Parent suite teardown failed:",
    ];
    const GOOGLETEST_ENDINGS: [&str; 3] = [
        "thrown in SetUp().",
        "thrown in TearDown().",
        "thrown in the test fixture's constructor.",
    ];
    match kind {
        "hookFailed" | "cancelledByParent" => Phase::Setup,
        "testTimeoutFailure" | "test timeout" => Phase::TimedOut,
        _ if OPENINGS.iter().any(|opening| message.starts_with(opening)) => Phase::Setup,
        _ if GOOGLETEST_ENDINGS.iter().any(|end| message.trim_end().ends_with(end)) => Phase::Setup,
        _ => Phase::Test,
    }
}

/// Playwright's `message` is the test's place and title, which say nothing of the fault.
pub fn is_playwright_title(kind: &str, message: &str) -> bool {
    let is_in_position = |c: char| c.is_ascii_digit() || c == ':';
    kind == "FAILURE"
        && message.split_once(' ').is_some_and(|(place, _)| {
            place.contains(':') && id::is_source_file(place.trim_end_matches(is_in_position))
        })
}

/// Whether a failure tells only how a process ended, as CTest's and Bazel's do.
pub fn gives_no_cause(failure: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 13] = [
        "", "failed", "failure", "error", "test failed", "test failure", "timeout", "segfault",
        "illegal", "numerical", "other_fault", "subprocess aborted", "subprocess killed",
    ];
    let failure = failure.trim();
    ENDINGS.iter().any(|ending| failure.eq_ignore_ascii_case(ending))
        || (["exited with error code", "Error regular expression", "Required regular expression"]
            .iter()
            .any(|opening| failure.starts_with(opening) && !failure.contains('\n')))
}

/// Ginkgo, and TestNG under Surefire, pass every test in a dry run, and say so in the properties.
pub fn names_dry_run(xml: &mut XmlCursor, properties: &Element) -> Result<bool> {
    let mut is_dry_run = false;
    while let Some(property) = xml.child(properties)? {
        // No verdict rests on the other properties, so one that is malformed is let be.
        is_dry_run |= property.attributes(["name", "value"]).is_ok_and(|[name, value]| {
            matches!(&*name, "DryRun" | "testng.mode.dryrun") && value == "true"
        });
    }
    Ok(is_dry_run)
}

/// pytest-rerunfailures leaves a bare row for each failed attempt, ahead of the test's last one.
pub fn without_pytest_reruns(mut cases: Vec<Case>) -> Vec<Case> {
    let mut next_row = HashMap::default();
    let mut is_attempt = vec![false; cases.len()];
    let mut attempts = vec![0; cases.len()];
    for (index, case) in cases.iter().enumerate().rev() {
        match next_row.get(&case.id) {
            Some(&last) if case.outcome == (Outcome::Pass { retries: 0 }) => {
                is_attempt[index] = true;
                attempts[last] += 1;
            }
            _ => drop(next_row.insert(&case.id, index)),
        }
    }
    for (case, attempts) in cases.iter_mut().zip(attempts) {
        add_retries(&mut case.outcome, attempts);
    }
    let mut is_attempt = is_attempt.into_iter();
    cases.retain(|_| is_attempt.next() == Some(false));
    cases
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    #[test]
    fn pytests_repeated_rows_are_attempts_only_if_its_header_counts_fewer() {
        let with = |tests| {
            format!(
                r#"<testsuite name="pytest" tests="{tests}" failures="1"><testcase name="a"/>
                <testcase name="b"/><testcase name="a"><failure/></testcase><testcase name="b"/>
                </testsuite>"#
            )
        };
        assert_eq!(rows(with(2)), ["fail a", "flaky b"]);
        assert_eq!(failure(with(2)).retries, 1);
        assert_eq!(rows(with(4)), ["pass a", "pass b", "fail a #2", "pass b #2"]);
    }

    #[test]
    fn a_row_marked_flaky_passed_only_if_the_header_agrees() {
        let under = |header| {
            let row = r#"<testcase name="a" flaky="true"><failure/></testcase>"#;
            rows(format!("<testsuite {header}>{row}</testsuite>"))
        };
        assert_eq!(under(r#"failures="0" flakes="1""#), ["flaky a"]);
        assert_eq!(under(r#"failures="1" flakes="1""#), ["flaky a", "setup (test run)"]);
        assert_eq!(under(r#"failures="1" flakes="0""#), ["fail a"]);
        assert_eq!(under(""), ["fail a"]);
    }

    #[test]
    fn a_dry_run_that_the_properties_show_adds_nothing() {
        let with = |value| {
            let property = format!(r#"<property name="DryRun" value="{value}"/>"#);
            rows(format!(
                r#"<testsuite><properties>{property}</properties><testcase name="a"/></testsuite>"#
            ))
        };
        assert_eq!((with("true").len(), with("false").len()), (0, 1));
    }

    #[test]
    fn bazels_one_row_takes_its_cause_from_the_suites_log() {
        let report = r#"<testsuite><testcase name="a"><error message="exited with error code 1"/>
            </testcase><system-out>KeyError: 'ada'</system-out></testsuite>"#;
        assert_eq!(&*failure(report).message, "exited with error code 1\nKeyError: 'ada'");
    }

    #[test]
    fn playwrights_title_is_no_part_of_the_message() {
        let report = r#"<testsuite><testcase name="a"><failure type="FAILURE"
            message="a.spec.ts:3:1 shows the timeout">Error: no loan</failure></testcase></testsuite>"#;
        assert_eq!(&*failure(report).message, "Error: no loan");
    }

    #[test]
    fn a_row_that_stands_for_a_hook_is_outside_its_test() {
        for row in [
            r#"classname="A" name="""#,
            r#"name="@BeforeClass open""#,
            r#"name="setUpClass (a.A)""#,
        ] {
            let report = format!("<testsuite><testcase {row}><error/></testcase></testsuite>");
            assert!(rows(report)[0].starts_with("setup "), "{row}");
        }
    }
}
