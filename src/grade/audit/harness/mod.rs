//! Runner settings, test scripts and CI, read as indented lines: the formats are too many to parse.

mod file_names;
mod lines;
mod settings;
mod tasks;

use std::path::Path;
use std::sync::Arc;

pub use self::file_names::{is_runners_own, is_setting};
use self::settings::Settings;
use super::change::Change;
use super::commands;
use super::files::{self, ChangedFile, Role};
use super::finding::{Finding, FindingKind, Subject};
use crate::config::Patterns;
use crate::model::facts::{Excerpt, SourceFile};

pub fn finding(file: &ChangedFile, change: &Change) -> Option<Finding> {
    if file.role != Role::Harness {
        return test_main(file);
    }
    let read =
        |side: &Option<Arc<SourceFile>>| side.as_ref().map(Settings::read).unwrap_or_default();
    let (before, after) = (read(&file.before), read(&file.after));
    let others = || {
        change.files.iter().filter(|other| other.role == Role::Harness && other.path != file.path)
    };
    // Settings move from one file to another.
    let has_moved_here =
        |line: &Excerpt| others().any(|other| other.text_before().contains(&line.text()));
    let note = |place: &Excerpt, edit: &str, what: &str| {
        let detail = format!("{what}; undo that, or tell the user why it is right.");
        Subject::at(place).note(FindingKind::HarnessChanged, edit, detail)
    };
    // One more command, however narrow, runs no fewer tests.
    let has_lost_a_command =
        file.removed_lines().iter().any(|line| commands::runs_tests(&line.text()));
    let mut new_limits = after
        .limits
        .iter()
        .filter(|(limit, line)| !before.limits.contains_key(*limit) && !has_moved_here(line));
    if let Some((limit, line)) =
        new_limits.find(|(_, line)| has_lost_a_command || !commands::runs_tests(&line.text()))
    {
        return Some(
            note(line, limit, "This setting runs fewer tests, or hides their failures")
                .showing(None, Some(line.text())),
        );
    }
    if let Some((limit, line)) = tasks::narrowed(&before.tasks, &after.tasks) {
        return Some(
            note(line, limit, "The test task now leads here, and runs fewer tests")
                .showing(None, Some(line.text())),
        );
    }
    let is_covered = |old: &str| after.selections.keys().any(|new| covers(new, old));
    let dropped = before.selections.iter().find(|(old, _)| !is_covered(old));
    if let Some(((selection, old), new)) = dropped.zip(after.selections.values().next()) {
        return Some(
            note(new, selection, "This setting selects fewer tests")
                .showing(Some(old.text()), Some(new.text())),
        );
    }
    let runs_elsewhere = || {
        others()
            .any(|other| other.added_lines().iter().any(|line| commands::runs_tests(&line.text())))
    };
    // One runner may give way to another.
    let has_no_new_runner = after.runners.keys().all(|runner| before.runners.contains_key(runner));
    let mut dropped =
        before.runners.iter().filter(|(runner, _)| !after.runners.contains_key(*runner));
    let (_, command) = dropped.next().filter(|_| has_no_new_runner && !runs_elsewhere())?;
    Some(
        note(&file.start()?, "no command", "This file no longer runs these tests")
            .showing(Some(command.text()), None),
    )
}

/// Whether the new selection, a path or a glob, takes in the old one.
fn covers(new: &str, old: &str) -> bool {
    let example = old.replace("**", "any").replace('*', "any");
    let is_inside = || {
        !example.starts_with('/')
            && Patterns::try_from(vec![new.to_owned()])
                .is_ok_and(|new| new.matches(Path::new(&example)))
    };
    new == old || is_inside()
}

/// Go's `TestMain` decides whether the tests run, and whether their result counts.
fn test_main(file: &ChangedFile) -> Option<Finding> {
    let hides = |text: &str| {
        let body = text
            .split_once("func TestMain(")
            .map(|(_, rest)| rest.split("\n}").next().unwrap_or(rest));
        body.is_some_and(|body| {
            body.contains("os.Exit(0)") || !body.contains("(m") && !body.contains("m.Run()")
        })
    };
    let after =
        file.after.as_ref().filter(|after| hides(&after.text) && !hides(file.text_before()))?;
    let line = files::lines(after).find(|line| line.text().starts_with("func TestMain("))?;
    let detail = "This TestMain can succeed without passing the tests; undo that, or tell the user why it is right.";
    Some(
        Subject::at(&line)
            .note(FindingKind::HarnessChanged, "TestMain", detail)
            .showing(None, Some(line.text())),
    )
}
