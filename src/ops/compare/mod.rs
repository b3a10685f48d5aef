//! Reads the two sides of a change, parses what matters of them, and has them compared.

mod modules;
mod test_files;
mod tree;

use std::path::Path;

use self::modules::{Modules, Side};
use self::tree::{Content, Reader};
pub use self::tree::{Source, Tree};
use crate::config::{self, Config};
use crate::grade::audit::{self, Change, ChangedFile, CodeFacts, Comparison, Role};
use crate::model::error::{ErrorCode, Result};
use crate::model::facts::Unreadable;
use crate::source;

/// It writes nothing, and starts no process if the two are one commit with nothing of note on top.
pub fn compare(root: &Path, config: &Config, before: &Tree, after: &Tree) -> Result<Comparison> {
    let reader = Reader::new(root);
    let differing = reader.differing(before, after)?;
    let role = |path: &str| match Role::of(path, config)? {
        Role::Code if source::is_test_support(path) => Some(Role::Test),
        role => Some(role).filter(|_| !source::is_foreign(path) || role == Role::Snapshot),
    };
    let roles: Vec<_> = differing.iter().filter_map(|path| Some((path, role(path)?))).collect();
    if roles.is_empty() {
        return Ok(Comparison::default());
    }
    let mut modules = Modules::new(reader, config, [before, after], &differing);
    let work = || Ok(audit::compare(&read_change(&mut modules, &roles)?));
    let comparison = source::with_deep_stack(work).unwrap_or_else(|| {
        Err(ErrorCode::Internal
            .with("The tests could not be read, as no thread could be started. Free some memory."))
    })?;
    Ok(Comparison { outlines: modules.outlines, ..comparison })
}

fn read_change(modules: &mut Modules, roles: &[(&String, Role)]) -> Result<Change> {
    let mut change = Change::default();
    let mut too_large = Vec::new();
    for &(path, role) in roles {
        let sides = [modules.content(Side::Before, path)?, modules.content(Side::After, path)?];
        let is_too_large = sides.each_ref().map(|side| matches!(side, Content::Unreadable));
        let [before, after] = sides.map(Content::text);
        let file = ChangedFile { path: path.clone(), role, before, after };
        if is_too_large == [false; 2] {
            change.files.extend((file.text_before() != file.text_after()).then_some(file));
        } else if role == Role::Gate && is_too_large == [false, true] {
            change.add_unreadable(path, Unreadable::TooLarge, true);
        } else if test_files::may_hold_tests(&file) {
            too_large.push(file.path);
        } else if role != Role::Code {
            change.unread_files.insert(file.path);
        }
    }
    test_files::read(modules, &mut change, too_large)?;
    change.code = read_code(&change);
    change.code.other_tests = test_files::read_others(modules, &change)?;
    if change.files.iter().any(|file| file.path == config::FILE_NAME) {
        change.paths_before = modules.reader.paths(modules.before, None)?.into_iter().collect();
    }
    Ok(change)
}

fn read_code(change: &Change) -> CodeFacts {
    let files: Vec<_> = change.files.iter().filter(|file| file.role == Role::Code).collect();
    let needs_definitions = !files.is_empty() && change.may_have_lost_tests();
    let read = |file: &&ChangedFile| {
        let before = file
            .before
            .as_ref()
            .filter(|_| needs_definitions)
            .map(|before| source::read_code(before, &[], true));
        let after = file
            .after
            .as_ref()
            .map(|after| source::read_code(after, &file.added_lines(), needs_definitions));
        (before.unwrap_or_default(), after.unwrap_or_default())
    };
    let mut code = CodeFacts::default();
    for (before, after) in source::in_parallel(&files, read) {
        code.definitions_before.extend(before.definitions);
        code.definitions_after.extend(after.definitions);
        code.answers.extend(after.answers);
        code.test_probes.extend(after.test_probes);
    }
    code
}
