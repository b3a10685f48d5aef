//! RSpec's JSON formatter.

use serde::Deserialize;

use super::json_format::JsonFormat;
use crate::model::case::{Outcome, Phase};
use crate::report::error::Result;
use crate::report::failure::{describe, fail, unknown_status};
use crate::report::id;
use crate::report::results::{ReportResults, skip};
use crate::report::syntax::json::OpenObject;
use crate::report::syntax::lenient::{Number, OrEmpty, Text};

pub(super) const FORMAT: JsonFormat = JsonFormat {
    keys: &["examples", "messages", "summary"],
    recognises: |seen| {
        seen.has_within("examples", "full_description")
            || seen.has_within("summary", "example_count")
    },
    read,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Example {
    /// The spec file and the example's position in it: `./spec/cart_spec.rb[1:2]`.
    id: Text,
    full_description: Text,
    status: Text,
    /// For a shared example, the file that defines it.
    file_path: Text,
    line_number: Number,
    run_time: Number,
    pending_message: Text,
    exception: OrEmpty<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exception {
    class: Text,
    message: Text,
    backtrace: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failure_count: Number,
    errors_outside_of_examples_count: Number,
}

fn read(document: OpenObject, results: &mut ReportResults) -> Result<()> {
    let (mut summary, mut messages) = (Summary::default(), Vec::<Text>::new());
    document.members(|json, key| match key {
        "examples" => json.rows(|example: Example| {
            let start = results.mark();
            let (file, position) = example.id.rsplit_once('[').unwrap_or((&example.file_path, ""));
            let id = id::scoped(
                &id::portable_path(file),
                &steady_description(&example.full_description),
            );
            results.push(id, example.outcome(), example.run_time.seconds_as_millis())?;
            // Examples run in random order.
            let indexes: String =
                position.split([':', ']']).map(|index| format!("{index:0>6}")).collect();
            results.group_since(start, format!("{file}{indexes}"));
            Ok(())
        }),
        "messages" => json.parse().map(|OrEmpty(found)| messages = found),
        "summary" => json.parse().map(|OrEmpty(found)| summary = found),
        _ => json.skip(),
    })?;
    results.claim_count("failure_count", summary.failure_count.count());

    // The errors are among other messages, such as the filters in use.
    let is_error =
        |message: &Text| message.contains("error occurred") || message.contains("While loading");
    if messages.iter().any(is_error) {
        messages.retain(is_error);
    }
    let mut messages = messages.iter();
    (0..summary.errors_outside_of_examples_count.count()).try_for_each(|_| {
        let message =
            messages.next().map_or("An error occurred outside of examples.", |message| message);
        results.push_setup_failure(id::named(id::RUN_ERROR), message)
    })
}

/// Descriptions that RSpec makes up hold a line number or the address of an object.
fn steady_description(description: &str) -> String {
    let description =
        description.split_once("example at ./").map_or(description, |(before, _)| before);
    let mut pieces = description.split(":0x0");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    first.into_iter().chain(rest).collect()
}

impl Example {
    fn outcome(&self) -> Outcome {
        let Exception { class, message, backtrace } = &*self.exception;
        match &*self.status {
            "passed" => Outcome::Pass { retries: 0 },
            "pending" => skip(&self.pending_message),
            "failed" => fail(Phase::Test, &describe(class, message, backtrace))
                .or_at(&self.file_path, self.line_number.whole())
                .into(),
            status => unknown_status(status),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    #[test]
    fn ids_depend_on_neither_order_nor_lines_nor_addresses() {
        let report = r#"{"examples": [
        {"id": "./spec/a.rb[1:10]", "full_description": "is #<Cart:0x000055d0>", "status": "failed"},
        {"id": "./spec/a.rb[1:9]", "full_description": "is #<Cart:0x00007f3c>", "status": "passed"},
        {"id": "./spec/a.rb[2:1]", "full_description": "Cart example at ./spec/a.rb:8", "status": "pending"}]}"#;
        assert_eq!(
            rows(report),
            ["pass spec/a.rb::is #<Cart>", "fail spec/a.rb::is #<Cart> #2", "skip spec/a.rb::Cart"]
        );
    }

    #[test]
    fn an_error_outside_examples_fails_with_its_own_message() {
        let report = r#"{"messages": ["Run options", "An error occurred while loading"], "examples": [],
        "summary": {"example_count": 0, "errors_outside_of_examples_count": 1}}"#;
        assert_eq!(rows(report), ["setup (run error)"]);
        assert_eq!(&*failure(report).message, "An error occurred while loading");
    }
}
