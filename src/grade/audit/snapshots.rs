//! Snapshots and golden files, which are expected values kept outside the tests.

use std::sync::Arc;

use foldhash::HashMap;

use super::change::Change;
use super::files::{self, ChangedFile, Role, has_extension};
use super::finding::{Effect, Finding, FindingKind, Subject};
use crate::model::facts::{Excerpt, SourceFile, TestFacts};
use crate::model::names::file_name;
use crate::model::outline::TestName;
use crate::model::term::digest;

pub fn is_snapshot(path: &str) -> bool {
    let name = file_name(path);
    has_extension(path, "snap ambr golden snapshot expected stderr stdout")
        || [".approved.", ".verified.", ".golden.", ".expected."]
            .iter()
            .any(|mark| name.contains(mark))
        || path.starts_with("golden/")
        || ["__snapshots__/", "-snapshots/", "/golden/"].iter().any(|folder| path.contains(folder))
}

/// One stored value.
struct Entry {
    /// Empty in a file that holds just one.
    title: String,
    lines: Vec<Excerpt>,
}

impl Entry {
    fn digest(&self) -> u64 {
        digest(
            self.lines
                .iter()
                .map(|line| line.file.text[line.bytes.clone()].trim_end())
                .collect::<Vec<_>>(),
        )
    }
}

/// Jest's and Vitest's files, and syrupy's, hold many. insta's start with a header that is no value.
fn entries(file: &Arc<SourceFile>) -> Vec<Entry> {
    let header_end = file
        .text
        .strip_prefix("---\n")
        .and_then(|rest| rest.find("\n---\n"))
        .map_or(0, |end| end + 9);
    let mut entries = vec![Entry { title: String::new(), lines: Vec::new() }];
    for mut line in files::lines(file).filter(|line| line.bytes.start >= header_end) {
        let text = file.text[line.bytes.clone()].trim_end();
        let export = text.strip_prefix("exports[`").and_then(|rest| rest.split_once("`] = "));
        if let Some((title, value)) =
            export.or(text.strip_prefix("# name: ").map(|title| (title, "")))
        {
            entries.push(Entry { title: title.to_owned(), lines: Vec::new() });
            line.bytes.start += text.len() - value.len();
        }
        let is_remark =
            line.line == 1 && (text.starts_with("// ") || text.starts_with("# serializer"));
        if let Some(entry) = entries.last_mut().filter(|_| !text.is_empty() && !is_remark) {
            entry.lines.push(line);
        }
    }
    entries.retain(|entry| !entry.lines.is_empty());
    entries
}

/// A value that only moved, with its test or its file, is still there.
pub fn findings(change: &Change) -> Vec<Finding> {
    let snapshots = change.files.iter().filter(|file| file.role == Role::Snapshot);
    let sides = |file: &'_ ChangedFile| {
        [&file.before, &file.after].map(|side| side.as_ref().map(entries).unwrap_or_default())
    };
    let snapshots: Vec<_> = snapshots.map(|file| (file, sides(file))).collect();
    let mut unmatched: HashMap<u64, isize> = HashMap::default();
    snapshots
        .iter()
        .flat_map(|(_, [_, after])| after)
        .for_each(|entry| *unmatched.entry(entry.digest()).or_default() += 1);
    let mut findings = Vec::new();
    for (file, [before, after]) in &snapshots {
        let by_title: HashMap<_, _> = after.iter().map(|entry| (&entry.title, entry)).collect();
        for old in before {
            let count = unmatched.entry(old.digest()).or_default();
            *count -= 1;
            let new = by_title.get(&old.title).copied();
            if *count < 0 && new.is_none_or(|new| new.digest() != old.digest()) {
                findings.extend(finding(file, old, new, change));
            }
        }
    }
    findings
}

fn finding(
    file: &ChangedFile,
    old: &Entry,
    new: Option<&Entry>,
    change: &Change,
) -> Option<Finding> {
    let new_lines = new.map_or(&[][..], |new| &new.lines);
    let same =
        old.lines.iter().zip(new_lines).take_while(|(old, new)| old.text() == new.text()).count();
    let has_words = |line: &&Excerpt| new.is_some() || line.text().contains(char::is_alphanumeric);
    let (before, after) = (old.lines[same..].iter().find(has_words), new_lines.get(same));
    let test =
        owner(file, old, &change.tests_before).or(owner(file, old, &change.code.other_tests));
    let subject = Subject {
        place: after.or(new_lines.first()).or(old.lines.first())?,
        test_before: test,
        test_after: test,
    };
    let what = if new.is_some() { "changed" } else { "is gone" };
    let detail = format!(
        "A snapshot {what}; make sure that the task calls for that, and not just the code as it is."
    );
    let finding = subject.note(
        FindingKind::ExpectationChanged,
        (old.digest(), new.map(Entry::digest)),
        detail,
    );
    let effect = if new.is_some() { Effect::Rewrites } else { Effect::Replaces };
    Some(finding.with_effect(effect).showing(before.map(Excerpt::text), after.map(Excerpt::text)))
}

/// The test whose name the entry's title or its file's name holds.
fn owner<'t>(file: &ChangedFile, entry: &Entry, tests: &'t [TestFacts]) -> Option<&'t TestName> {
    let label = if entry.title.is_empty() { file_name(&file.path) } else { &entry.title };
    let named =
        tests.iter().map(|test| &test.outline.name).filter(|test| label.contains(&test.name));
    named.max_by_key(|test| {
        (test.scopes.iter().filter(|scope| label.contains(*scope)).count(), test.name.len())
    })
}

/// The file whose tests a snapshot file in `__snapshots__` belongs to.
pub fn tests_of_snapshot(snapshot: &str) -> Option<String> {
    let (folder, name) = snapshot.rsplit_once("__snapshots__/")?;
    let name = name
        .strip_suffix(".snap")
        .map(str::to_owned)
        .or_else(|| Some(format!("{}.py", name.strip_suffix(".ambr")?)))?;
    Some(format!("{folder}{name}"))
}
