//! Declares a project's suites in `shipgate.toml`, unless it has some.

use std::path::Path;

use indexmap::IndexMap;
use toml_edit::{Array, DocumentMut, Table, value};

use super::edit::Edit;
use crate::config::{self, Config, DeclaredSuite};
use crate::model::error::Result;
use crate::model::ids::Suite;
use crate::runner::{self, with_slashes};

const PURPOSE: &str = "the test suites";

/// The edit, if there are suites to declare or to keep, and what to tell the person of them.
pub fn declare(root: &Path) -> Result<(Option<Edit>, Vec<String>)> {
    if !Config::load(root)?.suites.is_empty() {
        return Ok((Some(Edit::kept(root, config::FILE_NAME, PURPOSE)), Vec::new()));
    }
    let survey = runner::survey(root);
    let mut lines: Vec<_> = survey.suites.iter().map(describe).collect();
    lines.extend(survey.caveats);
    if survey.suites.is_empty() {
        lines.push(format!(
            "No tests of a known runner were found. For `shipgate run`, declare a suite's command in {}.",
            config::FILE_NAME
        ));
        return Ok((None, lines));
    }
    let edit = Edit::toml(root, config::FILE_NAME, PURPOSE, |settings| {
        add(settings, &survey.suites);
        Ok(())
    });
    Ok((Some(edit?), lines))
}

/// Deletes the file if it is just as [`declare`] would write it.
pub fn withdraw(root: &Path) -> Result<Option<Edit>> {
    let mut declared = DocumentMut::new();
    add(&mut declared, &runner::survey(root).suites);
    let edit = Edit::text(root, config::FILE_NAME, PURPOSE, |text| {
        Ok(if text == declared.to_string() { "" } else { text }.to_owned())
    });
    Ok(Some(edit?.into_removal()).filter(Edit::changes_anything))
}

fn describe((name, suite): (&Suite, &DeclaredSuite)) -> String {
    let place = Some(with_slashes(&suite.dir)).filter(|dir| !dir.is_empty());
    let place = place.map(|dir| format!(" in {dir}")).unwrap_or_default();
    format!("Suite {name}: `{}`{place}.", suite.command)
}

fn add(settings: &mut DocumentMut, suites: &IndexMap<Suite, DeclaredSuite>) {
    let mut tables = Table::new();
    tables.set_implicit(true);
    for (name, suite) in suites {
        let mut table = Table::from_iter([("command", value(&suite.command))]);
        if !suite.dir.as_os_str().is_empty() {
            table.insert("dir", value(with_slashes(&suite.dir)));
        }
        if let Some(paths) = &suite.paths {
            table.insert("paths", value(Array::from_iter(paths.lines())));
        }
        if !suite.prove {
            table.insert("prove", value(false));
        }
        tables.insert(name, table.into());
    }
    settings.insert("suites", tables.into());
}
