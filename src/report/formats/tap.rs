//! The Test Anything Protocol, versions 12 to 14. The leaves of its subtests are the cases.

use std::mem;

use super::mocha::hook_title;
use super::node_test;
use super::tap_line::{Directive, Subtests, TestPoint, plan, split_status};
use crate::model::case::{Outcome, Phase};
use crate::report::error::{Problem, Result};
use crate::report::failure::{describe, fail};
use crate::report::head_and_tail::HeadAndTail;
use crate::report::id;
use crate::report::limits::MAX_DEPTH;
use crate::report::results::{Mark, ReportResults, skip};

const SEPARATOR: &str = " > ";

#[derive(Default)]
pub struct TapReader {
    /// A version, a plan or a numbered point was seen. A bare `ok` could be anyone's chatter.
    found: bool,
    /// The stream's cases, kept apart until it is known to be one.
    cases: ReportResults,
    /// The stream and the subtests that are open within it.
    levels: Vec<TapLevel>,
    /// The last point, which diagnostics may still follow.
    last: Option<TestPoint>,
    /// The comments since the last point.
    comments: HeadAndTail,
    /// The last comment, which from tape is the name of the test that is running.
    heading: Option<String>,
    /// tape writes a point for each check, under a comment for each test. Its first point shows it:
    /// after a version and a comment, before any plan, and with no dash.
    is_tape: bool,
    has_header: bool,
    /// What broke the stream off: `Bail out!`, or a stray line under `pragma +strict`.
    broken_by: Option<String>,
    is_strict: bool,
    /// Some producers count a failing todo in their closing `# fail`.
    has_failing_todo: bool,
}

#[derive(Default)]
struct TapLevel {
    indent: usize,
    start: Mark,
    plan: Option<usize>,
    /// The plan came after points, and so ends the level.
    is_closed: bool,
    points: usize,
    /// Of the points that have one. They may come in any order.
    numbers: Vec<usize>,
    /// A point such as `ok 1 - cart {`, which comes before its subtests.
    opener: Option<TestPoint>,
}

impl TapReader {
    pub fn found(&self) -> bool {
        self.found
    }

    /// Whether a stream has begun beyond doubt and has more to come.
    pub fn is_running(&self) -> bool {
        self.last.as_ref().is_some_and(|point| point.diagnostics.is_in_block())
            || (self.has_header && !self.levels.first().is_some_and(TapLevel::is_complete))
    }

    pub fn is_point(line: &str) -> bool {
        split_status(line.trim_start()).is_some()
    }

    pub fn line(&mut self, line: &str, results: &mut ReportResults) -> Result<()> {
        let text = line.trim();
        let indent = line
            .bytes()
            .map_while(|byte| match byte {
                b' ' => Some(1),
                b'\t' => Some(4),
                _ => None,
            })
            .sum();
        if let Some(point) = &mut self.last
            && point.diagnostics.take_block_line(line, indent, point.indent)
        {
            return Ok(());
        }
        if let Some(comment) = text.strip_prefix('#') {
            self.comment(comment, indent, results)
        } else if let Some(point) = TestPoint::parse(text, indent) {
            self.point(point, results)
        } else if let Some(count) = plan(text) {
            self.plan(count, indent, results)
        } else if indent == 0
            && text
                .strip_prefix("TAP version ")
                .is_some_and(|version| version.parse::<u8>().is_ok())
        {
            self.finish(results)?;
            (self.found, self.has_header) = (true, true);
            Ok(())
        } else if text.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("Bail out!")) {
            self.found |= indent == 0;
            self.broken_by.get_or_insert_with(|| text.to_owned());
            Ok(())
        } else {
            match text {
                "{" => self.last.iter_mut().for_each(|point| point.opens_braces = true),
                "}" if self.levels.iter().any(|level| level.opener.is_some()) => {
                    self.close_braces(indent)?
                }
                "pragma +strict" | "pragma -strict" if indent == 0 => {
                    self.is_strict = text.contains('+')
                }
                // `prove` ends with this.
                "Result: FAIL" if self.found => {
                    results.claim_failure("the harness's result is FAIL")
                }
                _ if self.is_strict
                    && indent == 0
                    && !text.is_empty()
                    && !text.starts_with("pragma ") =>
                {
                    self.broken_by.get_or_insert_with(|| {
                        format!("The stream is strict, and this is not TAP: {text}")
                    });
                }
                _ => {}
            }
            Ok(())
        }
    }

    /// Ends the stream. Another may follow it.
    pub fn finish(&mut self, results: &mut ReportResults) -> Result<()> {
        let is_inside_braces = self.last.as_ref().is_some_and(|point| point.opens_braces)
            || self.levels.iter().any(|level| level.opener.is_some());
        self.close_braces(0)?;
        let found = self.found;
        let mut stream = mem::replace(self, Self { found, ..Self::default() });
        if !found || (stream.levels.is_empty() && !stream.has_header && stream.broken_by.is_none())
        {
            return Ok(());
        }
        let plan_error = match (stream.broken_by, stream.levels.as_slice()) {
            (Some(reason), _) => Some(reason),
            (None, [level]) if level.indent == 0 && !is_inside_braces => level.plan_error(),
            (None, []) => TapLevel::default().plan_error(),
            (None, _) => Some("The output ends inside a subtest.".to_owned()),
        };
        if let Some(plan_error) = plan_error {
            let message = format!("{plan_error}\n{}", stream.comments.as_str());
            stream.cases.push_interruption(&message)?;
        }
        results.extend(stream.cases.into_parts().0)
    }

    fn comment(&mut self, comment: &str, indent: usize, results: &mut ReportResults) -> Result<()> {
        let comment = comment.strip_prefix(' ').unwrap_or(comment);
        self.heading = Some(comment.strip_prefix("TODO ").unwrap_or(comment).to_owned());
        if comment.starts_with("Subtest") {
            return self.settle_last();
        }
        if let Some((what @ ("fail" | "cancelled"), count)) = comment.split_once(' ')
            && let Ok(count) = count.trim().parse()
            && indent == 0
            && self.levels.first().is_some_and(TapLevel::is_complete)
        {
            self.settle_last()?;
            if self.found && !self.has_failing_todo {
                results.claim_count(what, count);
            }
        }
        self.comments.push_line(comment);
        if let Some(point) = self.last.as_mut().filter(|point| !point.ok && !self.is_tape) {
            point.diagnostics.add_comment(comment);
        }
        Ok(())
    }

    fn plan(&mut self, count: usize, indent: usize, results: &mut ReportResults) -> Result<()> {
        self.close_braces(indent)?;
        let is_next_stream =
            |stream: &TapLevel| stream.is_over() || (indent == 0 && stream.plan.is_some());
        if self.levels.first().is_some_and(is_next_stream) {
            self.finish(results)?;
        }
        if indent == 0 {
            (self.found, self.has_header) = (true, true);
        }
        let level = self.level_at(indent)?;
        level.plan = Some(count);
        level.is_closed = level.points > 0;
        Ok(())
    }

    fn point(&mut self, mut point: TestPoint, results: &mut ReportResults) -> Result<()> {
        self.close_braces(point.indent)?;
        if let Some(stream) = self.levels.first().filter(|stream| stream.is_over()) {
            // `prove -v` follows each file's stream with an `ok` of its own.
            if point.ok
                && point.number.is_none()
                && point.name.is_empty()
                && !stream.numbers.is_empty()
            {
                return Ok(());
            }
            if stream.is_closed || point.number == Some(1) {
                self.finish(results)?;
            }
        }
        self.found |= point.indent == 0 && point.number == Some(1);
        if self.levels.is_empty() {
            self.is_tape =
                self.has_header && self.heading.is_some() && point.indent == 0 && !point.has_dash;
        }
        if self.is_tape {
            point.test = self.heading.clone();
        }
        point.diagnostics.set_earlier_comments(mem::take(&mut self.comments));
        // Before the subtests close, so that a level that opens here starts where they did.
        self.level_at(point.indent)?;
        point.subtests = self.close_below(point.indent);
        let level = self.level_at(point.indent)?;
        level.points += 1;
        point.is_out_of_order = point.number.is_some_and(|number| number != level.points);
        // node:test numbers its row for a whole file among the files, and not among the points.
        level.numbers.extend(point.number.filter(|_| !id::is_source_file(&point.name)));
        self.last = Some(point);
        Ok(())
    }

    /// Makes the last point's case, now that nothing more can be said of it.
    fn settle_last(&mut self) -> Result<()> {
        match self.last.take() {
            Some(point) if point.opens_braces => {
                let level = self.level_at(point.indent)?;
                level.opener = Some(point);
                Ok(())
            }
            Some(point) => self.record(point),
            None => Ok(()),
        }
    }

    /// Settles the last point, and the one at this depth whose subtests followed it.
    fn close_braces(&mut self, indent: usize) -> Result<()> {
        self.settle_last()?;
        let level = self.levels.iter_mut().find(|level| level.indent == indent);
        let Some(mut opener) = level.and_then(|level| level.opener.take()) else {
            return Ok(());
        };
        opener.subtests = self.close_below(indent).or(opener.subtests);
        self.record(opener)
    }

    /// Ends the levels that are indented further, as the subtests of one point.
    fn close_below(&mut self, indent: usize) -> Option<Subtests> {
        let first = self.levels.iter().position(|level| level.indent > indent)?;
        let closed = self.levels.split_off(first);
        let plan_error = closed.iter().find_map(TapLevel::plan_error);
        Some(Subtests { start: closed.first()?.start, plan_error })
    }

    fn level_at(&mut self, indent: usize) -> Result<&mut TapLevel> {
        let index = self.levels.partition_point(|level| level.indent < indent);
        if self.levels.get(index).is_none_or(|level| level.indent != indent) {
            if self.levels.len() > MAX_DEPTH {
                return Err(Problem::TooDeep);
            }
            let start = self.levels.get(index).map_or(self.cases.mark(), |inner| inner.start);
            self.levels.insert(index, TapLevel { indent, start, ..TapLevel::default() });
        }
        Ok(&mut self.levels[index])
    }

    fn record(&mut self, mut point: TestPoint) -> Result<()> {
        let name = id::portable_name(&point.name);
        let details = point.diagnostics.read();
        // node:test excuses only a todo's own failure: not a skip's, and not its subtests'.
        if details.is_node_failure {
            point.directive.take_if(|(directive, _)| *directive == Directive::Skip);
        }
        self.has_failing_todo |= point.directive.is_some() && !point.ok;
        let failure = |phase| {
            let message = match point.test {
                Some(_) => &describe("", &name, details.message("")),
                None => details.message(&name),
            };
            fail(phase, message).or_at(&details.file, details.line).into()
        };

        let start = point.subtests.as_ref().map_or(self.cases.mark(), |subtests| subtests.start);
        let plan_error =
            point.subtests.as_ref().and_then(|subtests| subtests.plan_error.as_deref());
        self.cases.prefix_since(start, &name, SEPARATOR);
        let children = self.cases.since(start);
        let is_leaf = children.is_empty();
        for child in children {
            match (&child.outcome, &point.directive) {
                (Outcome::Fail(_), Some((Directive::Todo, reason))) if !details.is_node_failure => {
                    child.outcome = skip(reason)
                }
                // When a hook fails, node:test cancels the tests and gives the cause to their suite.
                (Outcome::Fail(cancelled), _)
                    if cancelled.phase == Phase::Setup && details.is_hook_failure =>
                {
                    child.outcome = failure(Phase::Setup);
                }
                _ => {}
            }
        }
        let outcome = match (&point.directive, plan_error) {
            _ if self.cases.failed_since(start) => return Ok(()),
            (None, _) if !point.ok => {
                failure(if is_leaf && !names_hook(&name) { details.phase } else { Phase::Setup })
            }
            (None, Some(plan_error)) => fail(Phase::Setup, plan_error).into(),
            _ if !is_leaf => return Ok(()),
            (Some((_, reason)), _) => skip(reason),
            // A suite with no tests has verified nothing.
            (None, None) if details.is_suite => return Ok(()),
            (None, None) if point.subtests.is_some() => skip("no subtests"),
            (None, None) if details.duration_ms.is_some() && point.is_node_file_row() => {
                node_test::file_without_tests()
            }
            (None, None) => Outcome::Pass { retries: 0 },
        };
        // A check's own words are often a default such as `should be equal`, and change freely.
        self.cases.push(
            id::named(point.test.as_deref().unwrap_or(&name)),
            outcome,
            details.duration_ms,
        )
    }
}

impl TapLevel {
    fn is_complete(&self) -> bool {
        self.indent == 0 && self.plan.is_some_and(|plan| self.points >= plan)
    }

    /// Complete, and with no subtests in braces to come.
    fn is_over(&self) -> bool {
        self.is_complete() && self.opener.is_none()
    }

    fn plan_error(&self) -> Option<String> {
        match self.plan {
            None => Some("The output ends without a plan, so the run did not finish.".to_owned()),
            Some(plan) if plan != self.points => {
                Some(format!("The plan is 1..{plan}, but {} ran.", self.points))
            }
            Some(plan) => {
                let mut is_taken = vec![false; plan];
                let stray = self.numbers.iter().find(|&&number| {
                    !(1..=plan).contains(&number) || mem::replace(&mut is_taken[number - 1], true)
                })?;
                Some(format!(
                    "The plan is 1..{plan}, but the number {stray} is outside it or repeated."
                ))
            }
        }
    }
}

/// Mocha and Bats give a hook that failed a point of its own.
fn names_hook(name: &str) -> bool {
    let bats = ["setup_file", "teardown_file", "setup_suite", "teardown_suite"];
    hook_title(name).is_some() || bats.contains(&name.trim_end_matches(" failed"))
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    const INTERRUPTED: &str = "setup (interrupted run)";

    #[test]
    fn directives_need_an_unescaped_hash_and_a_whole_word() {
        let stream = "1..5\nnot ok 1 - a # TODO later\nok 2 b # skip\nnot ok 3 c \\# TODO\nnot ok 4 d # todos\nok 5 e # time=3ms\n";
        assert_eq!(rows(stream), ["skip a", "skip b", "fail c # TODO", "fail d # todos", "pass e"]);
    }

    #[test]
    fn a_stream_has_to_meet_its_plan() {
        for stream in [
            "ok 1 a\n",
            "1..2\nok 1 a\n",
            "1..1\nok 2 a\n",
            "1..1\nok 1 a\nBail out! no database\n",
        ] {
            assert_eq!(rows(stream), ["pass a", INTERRUPTED], "{stream}");
        }
        assert_eq!(rows("TAP version 14\n"), [INTERRUPTED]);
        assert!(rows("1..0 # SKIP no database\n").is_empty());
    }

    #[test]
    fn leaves_are_cases_and_a_parent_only_when_it_alone_is_red() {
        let with = |child, plan, parent| {
            format!("    {child} 1 - adds\n    1..{plan}\n{parent} 1 - cart\n1..1\n")
        };
        assert_eq!(rows(with("ok", 1, "ok")), ["pass cart > adds"]);
        assert_eq!(rows(with("not ok", 1, "ok")), ["fail cart > adds"]);
        assert_eq!(rows(with("ok", 1, "not ok")), ["pass cart > adds", "setup cart"]);
        assert_eq!(rows(with("ok", 2, "ok")), ["pass cart > adds", "setup cart"]);
    }

    #[test]
    fn subtests_may_follow_their_parent_in_braces() {
        let stream = "1..2\nok 1 - a {\n    ok 1 - b {\n        ok 1 - c\n        1..1\n    }\n    1..1\n}\nok 2 - d\n";
        assert_eq!(rows(stream), ["pass a > b > c", "pass d"]);
        assert_eq!(rows("1..1\nok 1 - a {\n"), ["pass a", INTERRUPTED]);
    }

    #[test]
    fn a_block_holds_no_points_and_gives_the_message() {
        let stream = "1..2\nnot ok 1 a\n  ---\n  name: 'TypeError'\n  error: |-\n    ok 7\n  stack: |-\n    total (cart.js:4:2)\n  ...\nok 2 b\n";
        assert_eq!(rows(stream), ["fail a", "pass b"]);
        assert_eq!(&*failure(stream).message, "TypeError: ok 7\n    at total (cart.js:4:2)");
        assert_eq!(
            rows("1..2\nok 1 a\n  ---\n  never: closed\nnot ok 2 b\n"),
            ["pass a", "fail b"]
        );
    }

    #[test]
    fn comments_after_a_failure_are_its_message() {
        assert_eq!(place("1..1\nnot ok 1 a\n#   Failed test at t/cart.t line 9.\n"), "t/cart.t:9");
    }

    #[test]
    fn each_of_several_streams_has_its_own_plan() {
        assert_eq!(
            rows("1..1\nok 1 a\nok\nok 1 b\n1..1\nok\n1..1\nok 1 c\n"),
            ["pass a", "pass b", "pass c"]
        );
        assert_eq!(rows("1..2\nok 1 a\n1..1\nok 1 b\n"), ["pass a", INTERRUPTED, "pass b"]);
    }

    #[test]
    fn a_stream_that_ends_before_a_subtests_parent_is_unfinished() {
        let subtest = "    ok 1 a\n    1..1\n";
        assert_eq!(rows(format!("TAP version 13\n{subtest}")), ["pass a", INTERRUPTED]);
        assert_eq!(rows(format!("1..1\nok 1 b {{\n{subtest}")), ["pass b > a", INTERRUPTED]);
    }

    #[test]
    fn numbers_come_in_any_order_but_only_once() {
        assert_eq!(rows("1..2\nok 2 a\nok 1 b\n"), ["pass a", "pass b"]);
        assert_eq!(rows("1..2\nok 2 a\nok 2 b\n"), ["pass a", "pass b", INTERRUPTED]);
        assert_eq!(rows("1..1\nok 0 a\n"), ["pass a", INTERRUPTED]);
        assert_eq!(rows("ok 1 a\nok 1 - b.test.js\n1..2\n"), ["pass a", "pass b.test.js"]);
    }

    #[test]
    fn a_stray_line_fails_only_a_strict_stream() {
        let with = |pragmas| format!("1..1\n{pragmas}\nconnecting\nok 1 a\n");
        assert_eq!(rows(with("pragma +strict")), ["pass a", INTERRUPTED]);
        assert_eq!(rows(with("pragma +strict\n\npragma -strict")), ["pass a"]);
    }

    #[test]
    fn node_excuses_only_a_todos_own_failure() {
        let block = "  ---\n  failureType: 'testCodeFailure'\n  ...\n";
        let point = |directive, block| format!("not ok 1 a # {directive}\n{block}1..1\n");
        assert_eq!(rows(point("TODO", block)), ["skip a"]);
        assert_eq!(rows(point("SKIP", block)), ["fail a"]);
        assert_eq!(rows(point("SKIP", "")), ["skip a"]);
        let parent = |block| format!("    not ok 1 b\n    1..1\n{}", point("TODO", block));
        assert_eq!(rows(parent(block)), ["fail a > b"]);
        assert_eq!(rows(parent("")), ["skip a > b"]);
    }

    #[test]
    fn a_first_subtest_that_has_its_own_keeps_every_parent() {
        let stream = "        not ok 1 c\n        1..1\n    not ok 1 b\n    ok 2 d\n    1..2\nnot ok 1 a\n1..1\n";
        assert_eq!(rows(stream), ["fail a > b > c", "pass a > d"]);
    }

    #[test]
    fn tapes_checks_go_by_their_tests_name_whatever_they_say() {
        let with = |words| {
            format!(
                "TAP version 13\n# grows\nok 1 a\nnot ok 2 {words}\n# TODO caps\nok 3 a\n1..3\n"
            )
        };
        for words in ["should be equal", "- stops at 500"] {
            assert_eq!(rows(with(words)), ["pass grows", "fail grows #2", "pass caps"]);
        }
        assert_eq!(&*failure(with("stops at 500")).message, "stops at 500");
    }

    #[test]
    fn other_producers_comments_name_nothing() {
        for stream in [
            "TAP version 14\n# ./a_test.js\nok 1 - a\n1..1\n",
            "TAP version 13\n1..1\n# seed 7\nok 1 a\n",
            "# seed 7\nok 1 a\n1..1\n",
        ] {
            assert_eq!(rows(stream), ["pass a"], "{stream}");
        }
    }

    #[test]
    fn a_stream_that_stops_says_so_beside_a_failure() {
        assert_eq!(rows("1..3\nnot ok 1 a\n"), ["fail a", INTERRUPTED]);
    }
}
