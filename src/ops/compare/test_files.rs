//! Reads the tests that a change may have affected, on both its sides.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::modules::{Modules, Side};
use super::tree::git_read_error;
use crate::grade::audit::{self, Change, ChangedFile, Role};
use crate::model::error::Result;
use crate::model::facts::{Reading, SourceFile, TestFacts};
use crate::source;
use crate::worktree::git::revisions;

/// Of the unchanged test files that mention a changed helper, only so many are read.
const MAX_CALLERS: usize = 200;
/// Of those that mention a literal in the changed code, only so many.
const MAX_OTHER_TEST_FILES: usize = 8;
const MAX_SEARCHED_TEXTS: usize = 100;

/// Reads the changed test files, and the unchanged ones whose helpers or `mod` lines changed.
/// `too_large` are changed test files that are not among the change's `files`.
pub fn read(modules: &mut Modules, change: &mut Change, too_large: Vec<String>) -> Result<()> {
    let mut changed = too_large;
    for file in change.files.iter_mut().filter(|file| may_hold_tests(file)) {
        changed.push(file.path.clone());
        if file.role == Role::Code {
            drop_inline_tests(file);
        }
    }
    let read = |modules: &mut Modules, change: &mut Change, paths: &[String]| {
        modules.read(paths, [Side::Before, Side::After], |path, sides| change.add(path, sides))
    };
    read(modules, change, &changed)?;
    let helpers = change.edited_helpers.clone();
    let callers = unchanged_with(modules, change, helpers, &changed, MAX_CALLERS)?;
    read(modules, change, &callers)?;
    // Each of these may name more.
    while let restricted @ [_, ..] = &change.restricted_files()[..] {
        read(modules, change, restricted)?;
    }
    change.finish(|path| modules.imported.contains(path));
    Ok(())
}

/// The unchanged tests that a new special case, a removed test or a snapshot may have to do with.
pub fn read_others(modules: &mut Modules, change: &Change) -> Result<Vec<TestFacts>> {
    let (like, texts): (Vec<_>, BTreeSet<_>) =
        audit::texts_to_search_for(change).into_iter().unzip();
    let mut paths = unchanged_with(modules, change, texts, &like, MAX_OTHER_TEST_FILES)?;
    let snapshots =
        change.files.iter().filter(|file| file.role == Role::Snapshot && file.before.is_some());
    let owners = snapshots.filter_map(|file| audit::tests_of_snapshot(&file.path));
    paths.extend(owners.filter(|path| !change.test_files.contains(path)));
    let mut tests = Vec::new();
    modules.read(&paths, [Side::Before], |_, [before]| {
        if let Reading::Read(facts) = before {
            tests.extend(facts.tests);
        }
    })?;
    Ok(tests)
}

/// The unchanged test files that hold any of the texts, in the languages of the files at `like`.
fn unchanged_with(
    modules: &Modules,
    change: &Change,
    texts: BTreeSet<String>,
    like: &[String],
    most: usize,
) -> Result<Vec<String>> {
    let Some(commit) = modules.before.commit().filter(|_| !texts.is_empty()) else {
        return Ok(Vec::new());
    };
    let texts: Vec<_> = texts.into_iter().take(MAX_SEARCHED_TEXTS).collect();
    let extensions: BTreeSet<_> =
        like.iter().flat_map(|path| source::extensions_like(path)).copied().collect();
    let found =
        revisions::mentioning(modules.reader.root, commit, &texts, &Vec::from_iter(extensions))
            .map_err(git_read_error)?;
    let changed = change.files.iter().map(|file| &file.path);
    let compared: BTreeSet<_> = changed.chain(&change.test_files).collect();
    let is_wanted = |path: &String| source::may_define_tests(path) && !compared.contains(path);
    Ok(found.into_iter().filter(is_wanted).take(most).collect())
}

pub fn may_hold_tests(file: &ChangedFile) -> bool {
    let mut sides = [&file.before, &file.after].into_iter().flatten();
    file.role == Role::Test
        || (file.role == Role::Code && sides.any(|side| source::inline_tests(side).is_some()))
}

/// Leaves just the code under test.
fn drop_inline_tests(file: &mut ChangedFile) {
    for side in [&mut file.before, &mut file.after].into_iter().flatten() {
        if let Some(start) = source::inline_tests(side) {
            let text = side.text[..start].to_owned();
            *side = Arc::new(SourceFile { path: side.path.clone(), text });
        }
    }
}
