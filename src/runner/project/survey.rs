//! Walks a worktree for its packages, and makes suites of their commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use indexmap::IndexMap;

use super::commands::{self, Found};
use super::manifest::{self, Manifest, Unreadable};
use super::package::{Package, with_slashes};
use crate::config::{DeclaredSuite, FILE_NAME, Patterns};
use crate::model::ids::Suite;
use crate::model::names;
use crate::model::runner::RUNNERS;
use crate::model::text::quote;

/// Directories of other people's code and of build products, should git not ignore them.
const FOREIGN: [&str; 5] = ["node_modules", "site-packages", "target", "vendor", "venv"];
/// A manifest below one of these is a sample, unless a workspace lists it.
const SAMPLES: &str = "__fixtures__ benches demo demos doc docs example examples fixtures fuzz \
                       playground sample samples template templates test testdata tests third_party";
/// How deep a package is looked for that no workspace lists.
const UNLISTED_DEPTH: usize = 2;

pub struct Survey {
    pub suites: IndexMap<Suite, DeclaredSuite>,
    /// What was left out, as sentences for the person.
    pub caveats: Vec<String>,
}

pub fn survey(root: &Path) -> Survey {
    let files = files_under(root);
    let (mut packages, mut caveats) = packages(root, &files);
    // Each with its package's index.
    let mut found: Vec<(usize, Found)> = Vec::new();
    // From the inside out, so that a package is left with the tests that no other runs.
    for index in (0..packages.len()).rev() {
        let (outer, rest) = packages.split_at_mut(index);
        let package = &rest[0];
        let mut around: Vec<_> = outer.iter_mut().filter(|other| other.holds(package)).collect();
        if around.iter().any(|other| commands::runs_tests_of(other, package)) {
            continue;
        }
        let mut own = commands::of(package);
        own.retain(|found| {
            let runs =
                |script| around.iter().any(|it| commands::runs_script_of(it, package, script));
            !found.script.is_some_and(runs)
        });
        if own.iter().any(|found| found.runner.is_none()) && !commands::delegates(package) {
            let manifest = quote(&with_slashes(&package.dir.join("package.json")));
            caveats.push(format!(
                "The test script of {manifest} starts no known runner. Unless it prints a report, \
                 its suite needs a `report` in {FILE_NAME}."
            ));
        }
        if !own.is_empty() {
            around.retain(|other| !commands::delegates(other));
            around.iter_mut().for_each(|other| other.drop_files_under(package.dir));
        }
        found.splice(..0, own.into_iter().map(|found| (index, found)));
    }
    // One `make test` may serve several ecosystems.
    let mut seen = BTreeSet::new();
    found.retain(|(index, found)| seen.insert((packages[*index].dir, found.command.clone())));
    Survey { suites: declare(&found, &packages), caveats }
}

fn files_under(root: &Path) -> Vec<PathBuf> {
    let mut walk = WalkBuilder::new(root);
    walk.filter_entry(|entry| {
        let is_foreign = FOREIGN.iter().any(|name| entry.file_name() == *name);
        let is_directory = entry.file_type().is_some_and(|kind| kind.is_dir());
        !is_directory || !(is_foreign || entry.path().join(".git").exists())
    });
    let files =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let mut files: Vec<_> =
        files.filter_map(|file| Some(file.path().strip_prefix(root).ok()?.to_owned())).collect();
    files.sort_unstable();
    files
}

/// Each comes after those that hold it. Beside them, a caveat for each manifest that was not read.
fn packages<'a>(root: &'a Path, files: &'a [PathBuf]) -> (Vec<Package<'a>>, Vec<String>) {
    let with_manifest =
        files.iter().filter_map(|file| Some((file.parent()?, manifest::ecosystem(file)?)));
    let at_root = RUNNERS.iter().map(|runner| (Path::new(""), runner.ecosystem));
    let (mut packages, mut caveats) = (Vec::<Package>::new(), Vec::new());
    for (dir, ecosystem) in with_manifest.chain(at_root).collect::<BTreeSet<_>>() {
        let mut around = packages.iter().rev().filter(|outer| outer.ecosystem == ecosystem);
        let listed =
            around.find_map(|outer| outer.manifest.lists(dir.strip_prefix(outer.dir).ok()?));
        let is_sample = dir.iter().any(|part| SAMPLES.split(' ').any(|name| part == name));
        if listed.unwrap_or(dir.iter().count() <= UNLISTED_DEPTH && !is_sample) {
            let first = files.partition_point(|file| file.as_path() < dir);
            let mut files: Vec<_> =
                files[first..].iter().map_while(|file| file.strip_prefix(dir).ok()).collect();
            // The root has the most sources, and depends on everything whatever they import.
            let sources = if dir.as_os_str().is_empty() { &[] } else { &files[..] };
            let manifest = Manifest::read(ecosystem, &root.join(dir), sources).unwrap_or_else(
                |Unreadable(name)| {
                    let file = quote(&with_slashes(&dir.join(name)));
                    caveats.push(format!(
                        "{file} cannot be parsed, so its tests may be missed. Mend it."
                    ));
                    Manifest::default()
                },
            );
            files.retain(|file| !names::is_sample(&with_slashes(file)));
            packages.push(Package { root, dir, ecosystem, manifest, files });
        }
    }
    (packages, caveats)
}

fn declare(found: &[(usize, Found)], packages: &[Package]) -> IndexMap<Suite, DeclaredSuite> {
    let mut suites = IndexMap::new();
    for (package, Found { command, runner, .. }) in found {
        let (package, is_alone) = (&packages[*package], found.len() == 1);
        let dir = with_slashes(package.dir);
        let folder = dir.rsplit('/').next().unwrap_or_default();
        let tool = runner.map_or(command.as_str(), |runner| runner.name);
        let tool = tool.split([' ', ':']).next().unwrap_or_default().to_lowercase();
        // `default` is also where reports that are imported by hand go.
        let names = match folder {
            _ if is_alone => vec![Suite::default().to_string()],
            "" => vec![Suite::default().to_string(), tool],
            _ if found.iter().any(|(other, _)| packages[*other].has_same_folder_name(package)) => {
                vec![dir.clone(), format!("{dir}-{tool}")]
            }
            _ => vec![folder.to_owned(), format!("{folder}-{tool}")],
        };
        let numbered = (2..).map(|number| format!("suite-{number}"));
        let mut names =
            names.into_iter().chain(numbered).filter_map(|name| name.parse::<Suite>().ok());
        let Some(name) = names.find(|name| !suites.contains_key(name)) else { continue };
        // A browser test reaches code that no manifest names.
        let is_for_browsers = runner.is_some_and(|runner| runner.is_for_browsers);
        let paths = (!is_alone && !is_for_browsers).then(|| paths_of(package, packages)).flatten();
        suites.insert(
            name,
            DeclaredSuite {
                command: command.clone(),
                dir: package.dir.to_owned(),
                paths,
                report: None,
                allow_partial: false,
                prove: !is_for_browsers,
                prove_seconds: None,
            },
        );
    }
    suites
}

/// The package's directory and those of all it depends on. `None` if that may be anything.
fn paths_of(package: &Package, packages: &[Package]) -> Option<Patterns> {
    let mut reached = BTreeMap::from([(package.dir, package)]);
    let mut unread = vec![package];
    while let Some(next) = unread.pop() {
        if next.dir.as_os_str().is_empty() {
            return None;
        }
        let needs = next.manifest.dependencies.as_ref()?;
        let siblings = packages.iter().filter(|other| other.ecosystem == package.ecosystem);
        let needed = siblings
            .filter(|other| other.manifest.name.as_ref().is_some_and(|name| needs.contains(name)));
        unread.extend(needed.filter(|other| reached.insert(other.dir, other).is_none()));
    }
    let pattern = |dir: &Path| {
        // With a slash at its end only, it would match at any depth.
        let anchor = if dir.iter().count() == 1 { "/" } else { "" };
        format!("{anchor}{}/", glob::Pattern::escape(&with_slashes(dir)))
    };
    reached.remove(package.dir);
    [package.dir]
        .into_iter()
        .chain(reached.into_keys())
        .map(pattern)
        .collect::<Vec<_>>()
        .try_into()
        .ok()
}
