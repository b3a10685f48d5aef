//! Reads one line of TAP: a test point or a plan.

use super::node_test;
use super::tap_diagnostics::Diagnostics;
use crate::report::results::Mark;

pub struct TestPoint {
    pub indent: usize,
    pub ok: bool,
    pub number: Option<usize>,
    /// Its number is not its place among the points of its level.
    pub is_out_of_order: bool,
    pub name: String,
    /// A ` - ` parts the number from the name.
    pub has_dash: bool,
    /// From tape, the test that this point is one check of.
    pub test: Option<String>,
    pub directive: Option<(Directive, String)>,
    /// Its subtests follow it, in braces, and do not precede it.
    pub opens_braces: bool,
    pub subtests: Option<Subtests>,
    pub diagnostics: Diagnostics,
}

pub struct Subtests {
    pub start: Mark,
    /// What is wrong with their plan.
    pub plan_error: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Directive {
    Skip,
    Todo,
}

impl TestPoint {
    pub fn is_node_file_row(&self) -> bool {
        let is_numbered_as_file = self.is_out_of_order && node_test::is_script(&self.name);
        self.indent == 0 && (is_numbered_as_file || node_test::is_test_file(&self.name))
    }

    /// Reads `not ok 2 - applies tax # TODO rates are changing`.
    pub fn parse(text: &str, indent: usize) -> Option<Self> {
        let (ok, rest) = split_status(text)?;
        let (first_word, after) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        let number = first_word.parse().ok();
        // Subtests are indented by four, but a point with its number is one wherever it stands.
        if number.is_none() && !indent.is_multiple_of(4) {
            return None;
        }
        let rest = if number.is_some() { after.trim_start() } else { rest };
        let after_dash = rest.strip_prefix("- ").or((rest == "-").then_some(""));
        let rest = after_dash.unwrap_or(rest);
        let (name, directive) = split_directive(rest.trim_end_matches('{'));
        Some(Self {
            indent,
            ok,
            number,
            is_out_of_order: false,
            name: name.trim_end().trim_end_matches('{').replace("\\#", "#").replace("\\\\", "\\"),
            has_dash: after_dash.is_some(),
            test: None,
            directive,
            opens_braces: rest.ends_with('{') || name.trim_end().ends_with('{'),
            subtests: None,
            diagnostics: Diagnostics::default(),
        })
    }
}

pub fn split_status(text: &str) -> Option<(bool, &str)> {
    let (ok, rest) = text.strip_prefix("not ").map_or((true, text), |rest| (false, rest));
    let rest = rest.strip_prefix("ok")?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| (ok, rest.trim_start()))
}

/// Takes a directive, or a time, off a description. Any other `#` is part of the name.
fn split_directive(text: &str) -> (&str, Option<(Directive, String)>) {
    let mut name = text;
    for (at, _) in text.match_indices('#') {
        let before = text[..at].trim_end_matches("\\\\");
        if !(before.is_empty()
            || before.ends_with([' ', '\t'])
            || (before.len() < at && !before.ends_with('\\')))
        {
            continue;
        }
        let comment = text[at + 1..].trim_start();
        let (word, reason) = comment.split_at(
            comment.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(comment.len()),
        );
        let directive = match word.to_ascii_lowercase().as_str() {
            "skip" | "skipped" | "skipping" => Directive::Skip,
            "todo" => Directive::Todo,
            "time" | "in"
                if reason
                    .trim_start_matches(['=', ' '])
                    .starts_with(|c: char| c.is_ascii_digit()) =>
            {
                name = &name[..at.min(name.len())];
                continue;
            }
            _ => continue,
        };
        return (
            &name[..at.min(name.len())],
            Some((directive, reason.trim_start_matches(':').trim().to_owned())),
        );
    }
    (name, None)
}

/// The count in `1..5`, which a comment may follow.
pub fn plan(text: &str) -> Option<usize> {
    let (first, rest) = text.split_once("..")?;
    let last = rest.split('#').next()?.trim_end();
    last.parse().ok().filter(|_| first == "1")
}
