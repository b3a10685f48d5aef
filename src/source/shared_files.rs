//! Takes apart the files that hold both code and a part of the test side.

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use super::module::parse;
use crate::model::facts::SourceFile;
use crate::model::names::{extension, file_name, is_listed};

/// Where a TOML manifest has the runner's settings.
const TOML_KEYS: &str = "tool.pytest tool.tox test lib.test lib.doctest package.autotests";
const JSON_KEYS: &str = "scripts jest mocha ava tap vitest";
const INI_SECTIONS: &str = "[pytest] [tool:pytest] [testenv]";

/// A file of code, and the tests that were inside it.
#[derive(Default)]
pub struct Split {
    /// With empty lines where the tests were.
    pub code: String,
    pub tests: String,
}

pub fn split_inline_tests(file: &SourceFile) -> Split {
    let mut split = Split::default();
    let spans = super::inline_tests(file).and_then(|_| {
        let (language, parsed) = parse(file).ok()?;
        Some(language.tokens.test_items?(parsed.root()))
    });
    let mut end = 0;
    for span in spans.unwrap_or_default() {
        let item = &file.text[span.clone()];
        split.code += &file.text[end..span.start];
        split.code.extend(item.matches('\n'));
        split.tests += &format!("\n{item}\n");
        end = span.end;
    }
    split.code += &file.text[end..];
    split
}

/// The manifest `now`, with the runner's settings that `old` has. None if its format is not read.
pub fn with_old_settings(path: &str, old: &str, now: &str) -> Option<String> {
    match file_name(path) {
        "pyproject.toml" | "Cargo.toml" | "bunfig.toml" => toml_with(&old.parse().ok()?, now),
        "package.json" | "composer.json" => json_with(&serde_json::from_str(old).ok()?, now),
        "setup.cfg" | "tox.ini" => Some(ini_with(old, now)),
        _ => None,
    }
}

fn toml_with(old: &DocumentMut, text: &str) -> Option<String> {
    let mut now: DocumentMut = text.parse().ok()?;
    let read = |document: &DocumentMut| toml_edit::de::from_document(document.clone()).ok();
    let (old_values, values): (Value, Value) = (read(old)?, read(&now)?);
    let mut is_changed = false;
    for key in TOML_KEYS.split(' ') {
        let pointer = format!("/{}", key.replace('.', "/"));
        if old_values.pointer(&pointer) != values.pointer(&pointer) {
            let kept = key.split('.').try_fold(old.as_item(), Item::get);
            let place = key.split('.').try_fold(now.as_item_mut(), Item::get_mut)?;
            (*place, is_changed) = (kept.cloned().unwrap_or_default(), true);
        }
    }
    Some(if is_changed { now.to_string() } else { text.to_owned() })
}

fn json_with(old: &Map<String, Value>, text: &str) -> Option<String> {
    let mut now: Map<String, Value> = serde_json::from_str(text).ok()?;
    if JSON_KEYS.split(' ').all(|key| old.get(key) == now.get(key)) {
        return Some(text.to_owned());
    }
    now.retain(|key, _| !is_listed(key, JSON_KEYS));
    now.extend(old.clone().into_iter().filter(|(key, _)| is_listed(key, JSON_KEYS)));
    serde_json::to_string_pretty(&now).ok()
}

fn ini_with(old: &str, now: &str) -> String {
    let part = |text: &str, wants_settings: bool| {
        let mut is_setting = false;
        let lines = text.lines().filter(|line| {
            if line.starts_with('[') {
                is_setting = is_listed(line.trim(), INI_SECTIONS);
            }
            is_setting == wants_settings
        });
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    match part(old, true) {
        settings if settings.trim() == part(now, true).trim() => now.to_owned(),
        settings => part(now, false) + &settings,
    }
}

/// Whether two versions of a manifest may ask for different packages.
pub fn differ_in_dependencies(path: &str, before: &str, after: &str) -> bool {
    let read = |text: &str| match extension(path) {
        "toml" => toml_edit::de::from_str::<Value>(text).ok(),
        _ => serde_json::from_str(text).ok(),
    };
    match read(before).zip(read(after)) {
        Some((before, after)) => dependencies(&before) != dependencies(&after),
        None => before != after,
    }
}

fn dependencies(manifest: &Value) -> Vec<&Value> {
    let entries = manifest.as_object().into_iter().flatten();
    let of_entry = entries.flat_map(|(key, value)| {
        let is_list = key.to_lowercase().contains("dependenc") || key.starts_with("require");
        if is_list { vec![value] } else { dependencies(value) }
    });
    of_entry.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runners_settings_go_back() {
        let old = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        let now = "[project]\nversion = '2'\n[tool.pytest.ini_options]\naddopts = '-k a'\n";
        let joined = with_old_settings("pyproject.toml", old, now).unwrap();
        assert_eq!(joined, old.replace('1', "2"));
        let bumped = old.replace('1', "2");
        assert_eq!(with_old_settings("pyproject.toml", old, &bumped).unwrap(), bumped);
        assert!(!with_old_settings("pyproject.toml", "", now).unwrap().contains("addopts"));

        let now = r#"{"version": "2", "jest": {"setupFiles": ["x"]}}"#;
        let joined = with_old_settings("web/package.json", r#"{"version": "1"}"#, now).unwrap();
        assert_eq!(joined.replace([' ', '\n'], ""), r#"{"version":"2"}"#);

        let joined = with_old_settings("setup.cfg", "[a]\nb=1\n", "[tool:pytest]\nx=1\n[a]\nb=2\n");
        assert_eq!(joined.unwrap(), "[a]\nb=2\n");
    }

    #[test]
    fn a_new_version_number_is_no_new_dependency() {
        let manifest = |version, wanted| {
            format!("[project]\nversion = '{version}'\ndependencies = ['{wanted}']\n")
        };
        let differs = |after: &str| differ_in_dependencies("a.toml", &manifest(1, "six"), after);
        assert!(!differs(&manifest(2, "six")) && differs(&manifest(1, "six>1")));
    }

    #[test]
    fn inline_tests_leave_the_lines_of_the_code_where_they_were() {
        let text = "#[cfg(test)]\nuse a::b;\nfn f() {}\n#[cfg(test)]\nmod tests {\n}\n#[cfg(not(test))]\nfn g() {}\n";
        let split = split_inline_tests(&SourceFile { path: "a.rs".into(), text: text.into() });
        assert_eq!(split.code, "\n\nfn f() {}\n\n\n\n#[cfg(not(test))]\nfn g() {}\n");
        assert_eq!(split.tests, "\n#[cfg(test)]\nuse a::b;\n\n#[cfg(test)]\nmod tests {\n}\n");
    }
}
