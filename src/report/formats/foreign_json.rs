//! Takes the tests' names and any sign of failure from the JSON formats that are not read.

use foldhash::HashMap;
use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::report::error::{Problem, Result};
use crate::report::foreign::{ForeignFormat, ForeignReport};
use crate::report::head_and_tail::HeadAndTail;
use crate::report::input::Input;
use crate::report::results::ReportResults;
use crate::report::syntax::json::{JsonCursor, OpenObject};
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

static GOOGLETEST: ForeignFormat = ForeignFormat {
    name: "GoogleTest's JSON",
    remedy: "run the tests with `--gtest_output=xml:FILE`",
};

static DART: ForeignFormat = ForeignFormat {
    name: "the JSON of `dart test`",
    remedy: "convert it to JUnit XML with `tojunit`, from the junitreport package",
};

static LIBTEST: ForeignFormat = ForeignFormat {
    name: "the JSON of Rust's test harness",
    remedy: "save the output of `cargo test` without `--format json`, or nextest's JUnit XML",
};

static CUCUMBER_MESSAGES: ForeignFormat = ForeignFormat {
    name: "a stream of Cucumber messages",
    remedy: "run Cucumber with `--format json:FILE`",
};

pub(super) const GOOGLETEST_FORMAT: JsonFormat = JsonFormat {
    keys: &["testsuites"],
    recognises: |seen| seen.has_within("testsuites", "testsuite"),
    read: refuse_googletest,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct GoogleTestRow {
    name: Text,
    failures: Text,
}

fn refuse_googletest(document: OpenObject, _: &mut ReportResults) -> Result<()> {
    let mut report = ForeignReport::new(&GOOGLETEST);
    let mut suite = |json: &mut JsonCursor| {
        json.object(|json, key| match key {
            "testsuite" => json.rows(|row: GoogleTestRow| {
                report.add_test(&row.name, !row.failures.is_empty());
                Ok(())
            }),
            _ => json.skip(),
        })
    };
    document.members(|json, key| match key {
        "testsuites" => json.array(&mut suite),
        _ => json.skip(),
    })?;
    Err(Problem::Foreign(Box::new(report)))
}

/// The format of one event a line, if this is the line that opens it.
pub fn stream_opened_by(line: &str) -> Option<&'static ForeignFormat> {
    let has = |words: &[&str]| words.iter().all(|word| line.contains(word));
    [
        (&DART, ["\"protocolVersion\"", "\"runnerVersion\"", "\"start\""]),
        (&LIBTEST, ["\"test_count\"", "\"suite\"", "\"started\""]),
        (&CUCUMBER_MESSAGES, ["\"protocolVersion\"", "\"meta\"", "\"implementation\""]),
    ]
    .into_iter()
    .find_map(|(format, words)| has(&words).then_some(format))
}

/// A line of any of the streams. No two of them use a key in different senses.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StreamEvent {
    // Dart.
    test: OrEmpty<Named>,
    #[serde(rename = "testID")]
    test_id: Number,
    result: Text,
    hidden: Text,
    success: Text,
    // Rust.
    name: Text,
    event: Text,
    // Cucumber.
    pickle: OrEmpty<Named>,
    test_run_finished: Option<Box<StreamEvent>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    id: Number,
    name: Text,
}

/// Refuses the rest of the input.
pub fn refuse_stream(format: &'static ForeignFormat, input: &mut Input) -> Result<()> {
    let mut report = ForeignReport::new(format);
    let mut running = HashMap::<u32, String>::default();
    while input.next_visible().is_some() {
        if !matches!(input.peek(3).as_bytes(), [b'{', b'"', _] | [b'{', b' ', b'"']) {
            input.read_line(&mut HeadAndTail::default());
            continue;
        }
        let event: StreamEvent = match JsonCursor::new(input).parse() {
            // A test may print anything between the events.
            Err(Problem::Malformed(_)) => continue,
            event => event?,
        };
        let run = event.test_run_finished.as_deref().unwrap_or(&event);
        report.is_red |= &*run.success == "false";
        report.add_test(&event.pickle.name, false);
        report.add_test(&event.name, &*event.event == "failed");
        running.extend(event.test.id.whole().map(|id| (id, event.test.name.to_string())));
        let ended = event.test_id.whole().filter(|_| !event.result.is_empty());
        if let Some(name) = ended.and_then(|id| running.remove(&id)) {
            let name = if event.hidden.is_true() { "" } else { &name };
            report.add_test(name, &*event.result != "success");
        }
    }
    Err(Problem::Foreign(Box::new(report)))
}
