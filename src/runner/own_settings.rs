//! What a project's own settings say, where asking for a report would otherwise override them.
//!
//! A file that cannot be read says nothing here: its runner will have more to say of it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use quick_xml::events::Event;
use toml_edit::{DocumentMut, Item};

use super::command::value_of;

const MAX_INHERITED_PROFILES: usize = 32;

pub fn read(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path))?.ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn read_toml(path: &Path) -> Option<DocumentMut> {
    read(path)?.parse().ok()
}

/// The item at a path of keys.
pub fn item<'a>(document: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(document.as_item(), |item, key| item.get(key))
}

/// The strings of a list.
pub fn strings(list: &Item) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(toml_edit::Value::as_str)
}

/// The `addopts` of the configuration that pytest will use.
pub fn pytest_options(cwd: &Path, arguments: &[String]) -> Vec<String> {
    const FILES: [&str; 7] = [
        "pytest.toml",
        ".pytest.toml",
        "pytest.ini",
        ".pytest.ini",
        "pyproject.toml",
        "tox.ini",
        "setup.cfg",
    ];
    if let Some(file) = value_of(arguments, &["-c", "--config-file"]) {
        return addopts(&cwd.join(file)).unwrap_or_default();
    }
    // It looks upwards from the directory that holds all the paths it is given.
    let given = arguments.iter().filter_map(|word| word.split("::").next());
    let paths: Vec<_> = given.map(|path| cwd.join(path)).filter(|path| path.exists()).collect();
    let above = paths.first().map_or(cwd, PathBuf::as_path).ancestors();
    let shared = above.filter(|dir| paths.iter().all(|path| path.starts_with(dir)));
    let mut files = shared.flat_map(|dir| FILES.map(|name| dir.join(name)));
    files.find_map(|file| addopts(&file)).unwrap_or_default()
}

/// `None` if the file does not configure pytest.
fn addopts(file: &Path) -> Option<Vec<String>> {
    if file.extension()? == "toml" {
        let document = read_toml(file)?;
        let tables = [&["tool", "pytest", "ini_options"][..], &["tool", "pytest"], &["pytest"]];
        let options = tables.iter().find_map(|keys| item(&document, keys))?.get("addopts");
        return Some(match options.and_then(Item::as_str) {
            Some(line) => shlex::split(line)?,
            None => options.into_iter().flat_map(strings).map(str::to_owned).collect(),
        });
    }
    let text = read(file)?;
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    lines.find(|line| matches!(line.trim_end(), "[pytest]" | "[tool:pytest]"))?;
    let mut section = lines.take_while(|line| !line.starts_with('['));
    let first = section.find_map(|line| line.strip_prefix("addopts")).unwrap_or_default();
    let continued = section.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let value = [first.trim_start_matches([' ', '=', ':'])].into_iter().chain(continued);
    shlex::split(&value.collect::<Vec<_>>().join("\n"))
}

/// Where `.config/nextest.toml` has the JUnit report written.
pub fn nextest_report(cwd: &Path, arguments: &[String]) -> Option<PathBuf> {
    let root = cwd.ancestors().find(|dir| dir.join(".config/nextest.toml").is_file())?;
    let settings = read_toml(&root.join(".config/nextest.toml"))?;
    let text = |keys: &[&str]| item(&settings, keys)?.as_str();
    let inherited = env::var("NEXTEST_PROFILE").ok();
    let given = value_of(arguments, &["--profile", "-P"]);
    let profile = given.or(inherited.as_deref()).unwrap_or("default");
    let path_in = |profile| text(&["profile", profile, "junit", "path"]);
    let parent = |profile: &&str| text(&["profile", profile, "inherits"]);
    // nextest refuses profiles that inherit in a circle.
    let line = std::iter::successors(Some(profile), parent).take(MAX_INHERITED_PROFILES);
    let path = line.chain(["default"]).find_map(path_in)?;
    Some(root.join(text(&["store", "dir"]).unwrap_or("target/nextest")).join(profile).join(path))
}

const PHPUNIT_FILES: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];

/// Where PHPUnit's configuration has the JUnit report written.
pub fn phpunit_report(cwd: &Path, arguments: &[String]) -> Option<PathBuf> {
    if arguments.iter().any(|word| word == "--no-logging" || word == "--no-configuration") {
        return None;
    }
    let given = cwd.join(value_of(arguments, &["--configuration", "-c"]).unwrap_or_default());
    let mut files = PHPUNIT_FILES.iter().map(|name| given.join(name)).chain([given.clone()]);
    let file = files.find(|file| file.is_file())?;
    let text = read(&file)?;
    let mut reader = quick_xml::Reader::from_str(&text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) if element.name().as_ref() == "junit" => {
                let path = element.try_get_attribute("outputFile").ok()??.value;
                return Some(file.parent()?.join(&*quick_xml::escape::unescape(&path).ok()?));
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// The option that has Microsoft.Testing.Platform write a TRX report, if `dotnet test` runs on that.
pub fn testing_platform_option(cwd: &Path) -> Option<&'static str> {
    let (root, settings) =
        cwd.ancestors().find_map(|dir| Some((dir, read(&dir.join("global.json"))?)))?;
    if !settings.contains("\"Microsoft.Testing.Platform\"") {
        return None;
    }
    let is_project = |file: &Path| {
        file.extension().is_some_and(|it| it == "props" || it.to_string_lossy().ends_with("proj"))
    };
    let files = ignore::Walk::new(root).flatten().filter(|entry| is_project(entry.path()));
    let is_xunit = files.filter_map(|it| read(it.path())).any(|text| text.contains("xunit.v3"));
    Some(if is_xunit { "--report-xunit-trx" } else { "--report-trx" })
}

/// Set in this file, it outranks the environment, and the script shell is then not used.
pub fn has_pnpm_shell_emulator(cwd: &Path) -> bool {
    let settings = cwd.ancestors().find_map(|dir| read(&dir.join("pnpm-workspace.yaml")));
    settings.is_some_and(|text| text.contains("shellEmulator"))
}

/// The shell that the user has npm, pnpm and Yarn run scripts with.
pub fn script_shell(cwd: &Path) -> Option<String> {
    let set_in = |dir: &Path| {
        read(&dir.join(".npmrc"))?.lines().find_map(|line| {
            let value = line.trim().strip_prefix("script-shell")?.trim_start().strip_prefix('=')?;
            Some(value.trim().trim_matches(['"', '\'']).to_owned())
        })
    };
    cwd.ancestors().find_map(set_in).or_else(|| set_in(&env::home_dir()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addopts_is_read_from_each_kind_of_file_and_nothing_else_is() {
        for (name, text) in [
            ("pytest.ini", "\u{feff}[pytest]\r\naddopts = -q\r\n# no\r\n  --x=a\r\nother = -v\r\n"),
            ("setup.cfg", "[tool:pytest]\naddopts:\n\t-q --x='a'\n[other]\n  -v"),
            ("tox.ini", "[testenv]\ncommands = pytest -v\n[pytest]\naddopts=-q --x=a"),
            ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '''\n-q\n--x=a'''"),
            ("pytest.toml", "[pytest]\naddopts = ['-q', '--x=a']"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let package = root.path().join("package");
            fs::create_dir(&package).unwrap();
            fs::write(package.join("pyproject.toml"), "[project]").unwrap();
            fs::write(root.path().join(name), text).unwrap();
            assert_eq!(pytest_options(&package, &[]), ["-q", "--x=a"], "{name}");
        }
    }
}
