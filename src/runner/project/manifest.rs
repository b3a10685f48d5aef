//! What a package's manifest says of its name, its dependencies and the members of its workspace.

use std::collections::BTreeSet;
use std::path::Path;

use glob::{MatchOptions, Pattern};
use toml_edit::{DocumentMut, Item};
use yaml_rust2::{Yaml, YamlLoader};

use crate::model::runner::Ecosystem;
use crate::runner::own_settings::{item, read, read_toml, strings};
use crate::runner::package_json::PackageJson;

/// `None` if the file is no manifest.
pub fn ecosystem(file: &Path) -> Option<Ecosystem> {
    let name = file.file_name()?.to_str()?;
    Some(match name.strip_suffix(".kts").unwrap_or(name) {
        "pyproject.toml" | "setup.py" | "pytest.ini" => Ecosystem::Python,
        "Cargo.toml" => Ecosystem::Cargo,
        "go.mod" => Ecosystem::Go,
        "pom.xml" => Ecosystem::Maven,
        "build.gradle" | "settings.gradle" => Ecosystem::Gradle,
        "Gemfile" => Ecosystem::Ruby,
        "composer.json" => Ecosystem::Php,
        "package.json" => Ecosystem::Node,
        _ => match file.extension()?.to_str()? {
            "sln" | "slnx" | "csproj" | "fsproj" | "vbproj" => Ecosystem::Dotnet,
            _ => return None,
        },
    })
}

#[derive(Default)]
pub struct Manifest {
    pub name: Option<String>,
    /// The names of the packages that it needs, for its tests too. `None` if they are not known.
    pub dependencies: Option<BTreeSet<String>>,
    /// Globs, each after `!` if it excludes. `None` if this is no workspace.
    members: Option<Vec<String>>,
}

/// A file that is there but does not parse.
pub struct Unreadable(pub &'static str);

impl Manifest {
    /// `sources` are searched for imports, where a manifest need not name every dependency.
    pub fn read(ecosystem: Ecosystem, dir: &Path, sources: &[&Path]) -> Result<Self, Unreadable> {
        match ecosystem {
            Ecosystem::Node => node(dir),
            Ecosystem::Cargo => Ok(cargo(dir, &parsed(dir, "Cargo.toml", read_toml)?)),
            Ecosystem::Python => Ok(python(dir, &parsed(dir, "pyproject.toml", read_toml)?)),
            Ecosystem::Go => Ok(go(dir, sources)),
            _ => Ok(Self::default()),
        }
    }

    /// Whether the directory, given from this one, is a member. `None` if this is no workspace.
    pub fn lists(&self, dir: &Path) -> Option<bool> {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let matches = |glob: &str| {
            let glob = Pattern::new(glob.trim_start_matches("./").trim_end_matches('/'));
            // `a/**` is taken to hold `a` too.
            glob.is_ok_and(|glob| {
                glob.matches_path_with(dir, options)
                    || glob.as_str().ends_with("/**")
                        && glob.matches_path_with(&dir.join("_"), options)
            })
        };
        let members = self.members.as_ref()?;
        let is_excluded = members.iter().filter_map(|glob| glob.strip_prefix('!')).any(matches);
        Some(!is_excluded && members.iter().any(|glob| matches(glob)))
    }
}

/// A file that is not there reads as an empty one.
fn parsed<T: Default>(
    dir: &Path,
    name: &'static str,
    parse: impl FnOnce(&Path) -> Option<T>,
) -> Result<T, Unreadable> {
    let file = dir.join(name);
    if file.is_file() { parse(&file).ok_or(Unreadable(name)) } else { Ok(T::default()) }
}

fn node(dir: &Path) -> Result<Manifest, Unreadable> {
    let package = parsed(dir, "package.json", |_| PackageJson::read(dir))?;
    let pnpm =
        parsed(dir, "pnpm-workspace.yaml", |file| YamlLoader::load_from_str(&read(file)?).ok())?;
    let pnpm_globs = pnpm.first().and_then(|settings| settings["packages"].as_vec());
    let pnpm_members =
        pnpm_globs.map(|globs| globs.iter().filter_map(Yaml::as_str).map(str::to_owned).collect());
    Ok(Manifest {
        dependencies: Some(package.dependencies().cloned().collect()),
        members: pnpm_members.or_else(|| package.workspaces().map(<[_]>::to_vec)),
        name: package.name,
    })
}

fn cargo(dir: &Path, document: &DocumentMut) -> Manifest {
    let mut manifests = dir.ancestors().filter_map(|dir| read_toml(&dir.join("Cargo.toml")));
    let workspace = manifests.find(|outer| outer.contains_key("workspace"));
    let inherited =
        workspace.as_ref().and_then(|outer| item(outer, &["workspace", "dependencies"]));

    let targets = entries(document.get("target")).map(|(_, target)| target);
    let tables = targets.chain([document.as_item()]).flat_map(|scope| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|kind| scope.get(kind))
    });
    let needed: Vec<_> = tables.flat_map(entries).collect();
    let real_name = |&(key, own): &(&str, &Item)| {
        let renamed = own.get("package").or_else(|| inherited?.get(key)?.get("package"));
        renamed.and_then(Item::as_str).unwrap_or(key).to_owned()
    };
    // What a workspace's root depends on by path is a member without being listed.
    let shared = entries(item(document, &["workspace", "dependencies"]));
    let by_path =
        shared.chain(needed.iter().copied()).filter_map(|(_, own)| own.get("path")?.as_str());
    let members = document.get("workspace").map(|workspace| {
        members_of(workspace).into_iter().chain(by_path.map(str::to_owned)).collect()
    });
    Manifest {
        name: item(document, &["package", "name"]).and_then(Item::as_str).map(str::to_owned),
        dependencies: Some(needed.iter().map(real_name).collect()),
        members,
    }
}

fn python(dir: &Path, document: &DocumentMut) -> Manifest {
    let named = [&["project", "name"][..], &["tool", "poetry", "name"]];
    let name = named.iter().find_map(|keys| item(document, keys)?.as_str());
    let mut dynamic = item(document, &["project", "dynamic"]).into_iter().flat_map(strings);
    let is_listed = name.is_some() && !dynamic.any(|field| field.ends_with("dependencies"));
    Manifest {
        name: name.or_else(|| dir.file_name()?.to_str()).map(python_name),
        dependencies: is_listed.then(|| python_requirements(document).map(python_name).collect()),
        members: item(document, &["tool", "uv", "workspace"]).map(members_of),
    }
}

fn python_requirements(document: &DocumentMut) -> impl Iterator<Item = &str> {
    let at = |keys: &[&str]| item(document, keys);
    let groups = [at(&["project", "optional-dependencies"]), at(&["dependency-groups"])];
    let lists = groups.into_iter().flat_map(entries).map(|(_, list)| list);
    let poetry_groups =
        entries(at(&["tool", "poetry", "group"])).map(|(_, group)| group.get("dependencies"));
    let keyed = [
        at(&["tool", "uv", "sources"]),
        at(&["tool", "poetry", "dependencies"]),
        at(&["tool", "poetry", "dev-dependencies"]),
    ];
    let keys = poetry_groups.chain(keyed).flat_map(entries).map(|(name, _)| name);
    lists.chain(at(&["project", "dependencies"])).flat_map(strings).chain(keys)
}

/// The name at the start of a requirement, in the one spelling that PEP 503 gives it.
fn python_name(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let name: String = requirement.trim_start().chars().take_while(is_in_name).collect();
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

/// In a workspace a module need not require the others that it imports, so the sources are read.
fn go(dir: &Path, sources: &[&Path]) -> Manifest {
    let words_of = |name| -> Option<Vec<_>> {
        let text = read(&dir.join(name))?;
        let words =
            text.lines().filter_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
        Some(words.map(|word| word.trim_matches('"').to_owned()).collect())
    };
    let mut imported = BTreeSet::new();
    let sources =
        sources.iter().filter(|file| file.extension().is_some_and(|ending| ending == "go"));
    for text in sources.filter_map(|file| read(&dir.join(file))) {
        let header = text.lines().take_while(|line| !line.starts_with("func "));
        for path in header.filter_map(|line| line.split('"').nth(1)) {
            // Any part of an import's path may be the module.
            let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            imported.extend(ends.map(|end| path[..end].to_owned()));
        }
    }
    let module =
        words_of("go.mod").into_iter().flatten().skip_while(|word| word != "module").nth(1);
    // The directives and versions of `go.work` are no directories, and so match none.
    Manifest { name: module, dependencies: Some(imported), members: words_of("go.work") }
}

/// Cargo and uv list them alike.
fn members_of(workspace: &Item) -> Vec<String> {
    let globs = |key| workspace.get(key).into_iter().flat_map(strings);
    globs("members")
        .map(str::to_owned)
        .chain(globs("exclude").map(|glob| format!("!{glob}")))
        .collect()
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}
