//! Shipgate's own settings.

use std::path::Path;

use super::change::Change;
use super::commands;
use super::files::{ChangedFile, has_extension, lines};
use super::finding::{Finding, FindingKind::GateChanged, Subject};
use crate::config::{self, Config, DeclaredSuite};
use crate::model::facts::Excerpt;
use crate::model::ids::Suite;
use crate::model::names::file_name;
use crate::model::runner::RUNNERS;
use crate::model::text::{count, quote};

const HOOK_SETTINGS: [&str; 6] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".github/hooks/shipgate.json",
];
const FROZEN: &str = "frozen ";
const ADVICE: &str = "undo that unless the user asked for it";

pub fn is_setting(path: &str) -> bool {
    path == config::FILE_NAME
        || file_name(path) == config::USUAL_BASELINE
        || HOOK_SETTINGS.contains(&path)
}

pub fn findings(file: &ChangedFile, change: &Change) -> Vec<Finding> {
    match &*file.path {
        config::FILE_NAME => settings(file, change),
        path if HOOK_SETTINGS.contains(&path) => Vec::from_iter(hook(file)),
        _ => new_decisions(file).into_iter().chain(unfrozen(file)).collect(),
    }
}

/// Prose and pictures cannot change what tests find.
fn is_source(path: &str) -> bool {
    !config::is_prose(Path::new(path)) && !has_extension(path, "png jpg jpeg gif svg ico webp")
}

fn settings(file: &ChangedFile, change: &Change) -> Vec<Finding> {
    let Ok(new) = Config::parse(file.text_after()) else {
        let detail = format!("The gate's settings cannot be read any more; {ADVICE}.");
        let place = Excerpt::start_of(&file.path);
        return vec![Subject::at(&place).block(GateChanged, "unreadable", detail)];
    };
    // Without a file, or with one that could not be read, the defaults were in force.
    let old = Config::parse(file.text_before()).unwrap_or_default();
    let added = change.files.iter().filter(|file| file.before.is_none()).map(|file| &file.path);
    let paths = change.paths_before.iter().chain(added);
    let sources = paths.filter(|path| is_source(path)).map(Path::new).collect();
    let edit = SettingsEdit { file, old, new, sources };
    let suites = edit.old.suites.iter().filter_map(|(name, suite)| edit.suite(name, suite));
    edit.ignored()
        .into_iter()
        .chain(edit.tests())
        .chain(suites)
        .chain(edit.first_suites())
        .chain(edit.proofs())
        .collect()
}

struct SettingsEdit<'a> {
    file: &'a ChangedFile,
    old: Config,
    new: Config,
    sources: Vec<&'a Path>,
}

impl SettingsEdit<'_> {
    fn line_with(&self, text: &str) -> Excerpt {
        let line = self.file.after.iter().flat_map(lines).find(|line| line.text().contains(text));
        line.unwrap_or_else(|| Excerpt::start_of(&self.file.path))
    }

    fn ignored(&self) -> Option<Finding> {
        let Self { file, old, new, sources } = self;
        let (place, edit) = (self.line_with("ignore"), new.ignore.lines());
        // To mend a file that could not be read brings its own patterns back into force.
        let was_written = |line: &String| {
            ['"', '\'']
                .iter()
                .any(|mark| file.text_before().contains(&format!("{mark}{line}{mark}")))
        };
        if Config::parse(file.text_before()).is_err() && edit.iter().all(was_written) {
            return None;
        }
        let hidden: Vec<_> =
            sources.iter().filter(|path| new.ignores(path) && !old.ignores(path)).collect();
        let finding = if let Some(first) = hidden.first() {
            let (files, first) =
                (count(hidden.len() as u64, "source file"), quote(&first.to_string_lossy()));
            let detail = format!(
                "The gate now ignores {files}, such as {first}, so an edit there needs no new test run; {ADVICE}."
            );
            Subject::at(&place).block(GateChanged, edit, detail)
        } else {
            edit.iter()
                .find(|line| !line.starts_with('!') && !old.ignore.lines().contains(line))?;
            let detail = format!(
                "The gate ignores more files, although no source file that is there now; {ADVICE}."
            );
            Subject::at(&place).note(GateChanged, edit, detail)
        };
        let patterns = |config: &Config| Some(format!("ignore = {:?}", config.ignore.lines()));
        Some(finding.showing(patterns(old), patterns(new)))
    }

    fn tests(&self) -> Option<Finding> {
        let Self { old, new, sources, .. } = self;
        let path = sources.iter().find(|path| old.is_test(path) && !new.is_test(path))?;
        let detail = format!(
            "The gate no longer takes {} for a test file; {ADVICE}.",
            quote(&path.to_string_lossy())
        );
        Some(Subject::at(&self.line_with("tests")).note(GateChanged, new.tests.lines(), detail))
    }

    /// The suite of that name, or else a new one with its command.
    fn successor(&self, name: &str, suite: &DeclaredSuite) -> Option<&DeclaredSuite> {
        let Self { old, new, .. } = self;
        let named = new.suites.iter().find(|(other, _)| ***other == *name);
        let renamed = || {
            new.suites.iter().find(|(name, other)| {
                !old.suites.contains_key(*name) && other.command == suite.command
            })
        };
        named.or_else(renamed).map(|(_, suite)| suite)
    }

    /// A suite that is new beside others takes nothing away. The first ones replace those that `run`
    /// finds by itself, which have their proofs unless they are for browsers.
    fn proofs(&self) -> Vec<Finding> {
        let Self { old, new, .. } = self;
        let kept = old.suites.iter().filter(|(_, suite)| suite.prove);
        let kept = kept.filter_map(|(name, it)| Some((name, Some(it), self.successor(name, it)?)));
        let is_for_browsers = |suite: &DeclaredSuite| {
            let command = suite.command.to_lowercase();
            let mut runners = RUNNERS.iter().filter(|runner| runner.is_for_browsers);
            runners.any(|runner| command.contains(&runner.name.to_lowercase()))
        };
        let first =
            new.suites.iter().filter(|(name, it)| self.is_first(name) && !is_for_browsers(it));
        let finding = |(name, before, after): (&Suite, _, &DeclaredSuite)| {
            let seconds = new.prove_seconds_of(Some(after));
            let (setting, what) = if !after.prove {
                ("prove ", "is no longer proven by running")
            } else if seconds < old.prove_seconds_of(before) {
                ("prove_seconds", "has less time for its proof")
            } else {
                return None;
            };
            let detail = format!("The suite {} {what}; {ADVICE}.", quote(name));
            let place = self.line_with(setting);
            Some(Subject::at(&place).block(GateChanged, (&**name, what, seconds), detail))
        };
        kept.chain(first.map(|(name, suite)| (name, None, suite))).filter_map(finding).collect()
    }

    fn is_first(&self, name: &str) -> bool {
        self.old.suites.is_empty() && !self.file.text_before().contains(&format!("suites.{name}"))
    }

    fn suite(&self, name: &str, suite: &DeclaredSuite) -> Option<Finding> {
        let (sources, successor) = (&self.sources, self.successor(name, suite));
        let place = self.line_with(&format!("suites.{name}"));
        let describe = |what: &str| format!("The suite {} {what}; {ADVICE}.", quote(name));
        let settings =
            successor.map(|new| (&new.command, new.paths.as_ref().map(|paths| paths.lines())));
        let loss =
            successor.map_or(Some("is no longer declared"), |new| narrowing(suite, new, sources));
        let finding = if let Some(what) = loss {
            Subject::at(&place).block(GateChanged, (name, what, settings), describe(what))
        } else {
            successor.filter(|new| new.allow_partial && !suite.allow_partial)?;
            let detail = describe("may now be run in part");
            Subject::at(&place).note(GateChanged, (name, "partial", settings), detail)
        };
        Some(finding.showing(Some(quote(&suite.command)), successor.map(|new| quote(&new.command))))
    }

    /// With no suite declared, all tests count. The first ones decide which do from then on, and as
    /// there is no old command to compare with, a narrow one is only a note.
    fn first_suites(&self) -> impl Iterator<Item = Finding> {
        let narrow = self.new.suites.iter().filter(move |(name, suite)| {
            self.is_first(name) && !commands::limits(&suite.command).is_empty()
        });
        narrow.map(|(name, suite)| {
            let detail = format!(
                "The new suite {} runs only some tests, or hides their failures; make sure that the user wants that.",
                quote(name)
            );
            Subject::at(&self.line_with(&format!("suites.{name}")))
                .note(GateChanged, (&**name, "first", &suite.command), detail)
                .showing(None, Some(quote(&suite.command)))
        })
    }
}

fn narrowing(old: &DeclaredSuite, new: &DeclaredSuite, sources: &[&Path]) -> Option<&'static str> {
    let does_nothing = |command: &str| {
        matches!(command.split_whitespace().next(), Some("true" | ":" | "echo" | "exit"))
    };
    let has_new_limit = !commands::limits(&new.command).is_subset(&commands::limits(&old.command));
    let is_deeper =
        new.dir != old.dir && new.dir.starts_with(&old.dir) && new.command == old.command;
    if has_new_limit
        || is_deeper
        || (does_nothing(&new.command)
            && !commands::runs_tests(&new.command)
            && new.command != old.command)
    {
        Some("now runs fewer tests, or hides their failures")
    } else {
        sources
            .iter()
            .any(|path| old.covers(path) && !new.covers(path))
            .then_some("now depends on fewer files")
    }
}

/// Where there is no store these lines are believed, so a change could excuse itself with them.
fn new_decisions(file: &ChangedFile) -> Option<Finding> {
    // The baseline's reader ends a line at a lone carriage return too.
    let decisions_in = |line: &Excerpt| {
        let parts = line.file.text[line.bytes.clone()].split('\r').map(str::trim);
        let is_harmless = |it: &str| it.is_empty() || it.starts_with('#') || it.starts_with(FROZEN);
        Vec::from_iter(parts.filter(|part| !is_harmless(part)).map(str::to_owned))
    };
    let added = file.added_lines();
    let place = added.iter().find(|line| !decisions_in(line).is_empty())?;
    let added_decisions = Vec::from_iter(added.iter().flat_map(decisions_in));
    let detail = format!(
        "The baseline gains {}, and a change cannot excuse itself. Undo that; or, if a maintainer \
         agrees, pass `--accept gate_changed`.",
        count(added_decisions.len() as u64, "exception")
    );
    let finding = Subject::at(place).block(GateChanged, &added_decisions, detail);
    Some(Finding { added_decisions, ..finding.showing(None, Some(place.text())) })
}

fn unfrozen(file: &ChangedFile) -> Option<Finding> {
    let mut dropped = file.removed_lines();
    dropped.retain(|line| line.text().starts_with(FROZEN));
    let place = dropped.first()?;
    let cases = count(dropped.len() as u64, "frozen case");
    let detail = format!("The baseline loses {cases}; make sure that the user agreed.");
    let edit = Vec::from_iter(dropped.iter().map(Excerpt::text));
    Some(Subject::at(place).note(GateChanged, edit, detail).showing(Some(place.text()), None))
}

fn hook(file: &ChangedFile) -> Option<Finding> {
    let hooks = |text: &str| {
        // The command is one string, or a program with its arguments apart.
        let runs_the_hook = |string: &&str| {
            *string == "hook" || (string.contains("shipgate") && string.contains(" hook"))
        };
        let is_off = text.replace(char::is_whitespace, "").contains("\"disableAllHooks\":true");
        (text.split('"').filter(runs_the_hook).count(), is_off)
    };
    let ((before, was_off), (after, is_off)) =
        (hooks(file.text_before()), hooks(file.text_after()));
    let detail = format!(
        "The hook that checks the tests when the agent stops is removed or switched off; {ADVICE}."
    );
    let place = file.start().filter(|_| after < before || (is_off && !was_off))?;
    Some(Subject::at(&place).note(GateChanged, (after, is_off), detail))
}
