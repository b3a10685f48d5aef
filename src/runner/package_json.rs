//! A Node package's manifest, and the runners that its scripts lead to.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::command::{self, program_name};
use super::own_settings;
use super::shell::{Shell, SimpleCommand};
use crate::model::runner::Runner;

type Dependencies = BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PackageJson {
    pub name: Option<String>,
    pub package_manager: Option<String>,
    /// Some hold comments, as lists.
    scripts: BTreeMap<String, serde_json::Value>,
    workspaces: Option<Workspaces>,
    dependencies: Dependencies,
    dev_dependencies: Dependencies,
    peer_dependencies: Dependencies,
    optional_dependencies: Dependencies,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Workspaces {
    List(Vec<String>),
    Table {
        #[serde(default)]
        packages: Vec<String>,
    },
}

impl PackageJson {
    pub fn read(dir: &Path) -> Option<Self> {
        serde_json::from_str(&own_settings::read(&dir.join("package.json"))?).ok()
    }

    /// The one whose scripts a package manager in this directory would run.
    pub fn nearest(dir: &Path) -> Option<Self> {
        Some(Self::nearest_with_dir(dir)?.1)
    }

    pub fn nearest_with_dir(dir: &Path) -> Option<(&Path, Self)> {
        dir.ancestors().find_map(|dir| Some((dir, Self::read(dir)?)))
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.scripts.get(name)?.as_str()
    }

    /// Other than the one that `npm init` writes.
    pub fn test_script(&self) -> Option<&str> {
        self.script("test").filter(|script| !script.contains("no test specified"))
    }

    /// The commands through which its `test` script runs scripts of other packages.
    pub fn delegations(&self) -> Vec<Vec<String>> {
        let delegates = |words: &Vec<String>| {
            words.iter().any(|word| match program_name(word) {
                "turbo" | "nx" | "lerna" => true,
                "npm" | "pnpm" | "yarn" | "bun" => spans_packages(words),
                _ => false,
            })
        };
        let commands = self.commands_in(self.test_script().unwrap_or_default());
        commands.into_iter().filter(delegates).collect()
    }

    /// Whether its `test` script runs the script of this name in every member of its workspace.
    pub fn delegates_to_all(&self, script: &str) -> bool {
        const NARROWING: &str = "--affected --exclude --filter --ignore --include --projects \
                                 --scope --since --workspace -F -p -w affected";
        self.delegations().iter().any(|words| {
            words.iter().any(|word| word == script)
                && !NARROWING.split(' ').any(|option| command::has_option(words, option))
        })
    }

    pub fn workspaces(&self) -> Option<&[String]> {
        self.workspaces
            .as_ref()
            .map(|(Workspaces::List(packages) | Workspaces::Table { packages })| &packages[..])
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &String> {
        [
            &self.dependencies,
            &self.dev_dependencies,
            &self.peer_dependencies,
            &self.optional_dependencies,
        ]
        .into_iter()
        .flat_map(BTreeMap::keys)
    }

    /// The runners that a shell line starts, itself or through these scripts.
    pub fn runners_in(&self, line: &str) -> Vec<&'static Runner> {
        let commands = self.commands_in(line);
        commands.iter().filter_map(|words| Some(command::recognise(words)?.runner)).collect()
    }

    /// The words of each command in a shell line, and in those of these scripts that it leads to.
    pub fn commands_in(&self, line: &str) -> Vec<Vec<String>> {
        let (mut commands, mut unread) = (Vec::new(), vec![line]);
        let mut scripts: BTreeMap<_, _> = self
            .scripts
            .keys()
            .filter_map(|name| Some((name.as_str(), self.script(name)?)))
            .collect();
        while let Some(line) = unread.pop() {
            for SimpleCommand { words, .. } in Shell::NATIVE.commands(line) {
                // Taken out as they are met, since scripts can call each other in a circle.
                let called = scripts.extract_if(.., |name, _| calls_script(&words, name));
                unread.extend(called.map(|(_, script)| script));
                commands.push(words);
            }
        }
        commands
    }
}

/// Whether the command runs this package's own script of that name.
fn calls_script(words: &[String], script: &str) -> bool {
    const CALLERS: [&str; 8] =
        ["npm", "pnpm", "yarn", "bun", "--run", "npm-run-all", "run-s", "run-p"];
    let names_it = |word: &String| match word.as_str() {
        "t" => script == "test",
        word => glob::Pattern::new(word).is_ok_and(|pattern| pattern.matches(script)),
    };
    let mut own = words.iter().take_while(|word| *word != "--");
    own.any(|word| CALLERS.contains(&program_name(word)))
        && own.any(names_it)
        && !spans_packages(words)
        && command::recognise(words).is_none()
}

/// Whether a package manager with these arguments works in other packages than the one it is in.
pub fn spans_packages(words: &[String]) -> bool {
    const SELECTORS: [&str; 9] = [
        "--filter",
        "--recursive",
        "--workspace",
        "--workspaces",
        "-F",
        "-r",
        "-w",
        "-ws",
        "workspaces",
    ];
    SELECTORS.iter().any(|selector| command::has_option(words, selector))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_followed_to_their_runners() {
        let scripts = r#"{"scripts": {"//": ["a note"], "test": "npm run lint && run-s test:*",
            "lint": "eslint . && npm test", "test:unit": "jest", "e2e": "playwright test"}}"#;
        let package: PackageJson = serde_json::from_str(scripts).unwrap();
        let names = |line| package.runners_in(line).iter().map(|r| r.name).collect::<Vec<_>>();
        assert_eq!(names("npm t -- e2e"), ["Jest"]);
        assert_eq!(names("yarn e2e"), ["Playwright"]);
        assert!(names("pnpm -r test").is_empty());
    }
}
