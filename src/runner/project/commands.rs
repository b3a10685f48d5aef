//! The commands that run a package's tests.
//!
//! The project's own test command always comes before one that is put together from the runner
//! table, since it may check more. A package with no tests gets no command, since a suite that runs
//! nothing can never pass.

use super::package::Package;
use super::signs::{is_installed, shows};
use crate::model::runner::{Ecosystem, RUNNERS, Runner, Sign};
use crate::runner::own_settings::read;
use crate::runner::package_json::PackageJson;
use crate::runner::shell::Shell;
use crate::runner::{command, recipes};

pub struct Found {
    pub command: String,
    /// `None` for a test script that starts no runner that `run` can follow.
    pub runner: Option<&'static Runner>,
    /// The package's script that it runs.
    pub script: Option<&'static str>,
}

/// That of its unit tests, and that of its browser tests if the same command does not run both.
pub fn of(package: &Package) -> Vec<Found> {
    let (scripted, own) = node_script(package).unzip();
    let scripted = scripted.unwrap_or_default();
    let usual = own.or_else(|| {
        let guess = guessed(package, false)?;
        let own = composer_script(package).or_else(|| recipes::test_command(&package.path("")));
        Some(Found { command: own.unwrap_or(guess.command), ..guess })
    });
    let is_scripted = |found: &Found| found.runner.is_some_and(|it| scripted.contains(&it));
    usual.into_iter().chain(guessed(package, true).filter(|it| !is_scripted(it))).collect()
}

/// Whether the outer package's command takes in the tests of the inner one.
pub fn runs_tests_of(outer: &Package, inner: &Package) -> bool {
    let has_script = |it: PackageJson| it.test_script().is_some();
    match outer.ecosystem {
        Ecosystem::Maven | Ecosystem::Gradle | Ecosystem::Dotnet => !of(outer).is_empty(),
        Ecosystem::Node if !inner.package_json().is_some_and(has_script) => {
            node_script(outer).is_some_and(|(runners, _)| !runners.is_empty() || !delegates(outer))
                || shows(outer, &Sign::File("jest.config.* vitest.config.* vitest.workspace.*"))
        }
        _ => false,
    }
}

/// Whether the outer package's `test` script runs this script of the inner one.
pub fn runs_script_of(outer: &Package, inner: &Package, script: &str) -> bool {
    let is_member = inner.dir.strip_prefix(outer.dir).ok().and_then(|it| outer.manifest.lists(it));
    is_member == Some(true)
        && is_followed_into_members(outer)
        && outer.package_json().is_some_and(|manifest| manifest.delegates_to_all(script))
}

/// Whether its `test` script runs scripts of other packages.
pub fn delegates(package: &Package) -> bool {
    package.package_json().is_some_and(|manifest| !manifest.delegations().is_empty())
}

/// Yarn and Bun may start their members' scripts with a shell of their own.
fn is_followed_into_members(package: &Package) -> bool {
    let named = PackageJson::read(package.root).and_then(|manifest| manifest.package_manager);
    !named.is_some_and(|name| name.starts_with("yarn") || name.starts_with("bun"))
        && !shows(package, &Sign::FileAbove("yarn.lock bun.lock bun.lockb"))
}

/// The runners that the package's own script leads to, and the command that runs the script.
fn node_script(package: &Package) -> Option<(Vec<&'static Runner>, Found)> {
    let manifest = package.package_json().filter(|_| shows(package, &Sign::ScriptTests))?;
    let (script, command) = match (manifest.test_script(), package_manager(package)) {
        // `bun test` is Bun's own runner.
        (Some(_), "bun") => ("test", "bun run test".to_owned()),
        (Some(_), manager) => ("test", format!("{manager} test")),
        (None, manager) => ("test:unit", format!("{manager} run test:unit")),
    };
    let runners = manifest.runners_in(manifest.script(script)?);
    let found = Found { command, runner: runners.first().copied(), script: Some(script) };
    (!runners.is_empty() || !delegates(package) || is_followed_into_members(package))
        .then_some((runners, found))
}

/// `run` cannot follow Composer into a script, so a script that only starts a runner is run itself.
fn composer_script(package: &Package) -> Option<String> {
    let text = read(&package.path("composer.json")).filter(|_| package.ecosystem == Ecosystem::Php);
    let manifest: serde_json::Value = serde_json::from_str(&text?).ok()?;
    let script = manifest.get("scripts")?.get("test")?;
    let line = script.as_str().unwrap_or_default().trim_start_matches("@php ");
    match &Shell::NATIVE.commands(line)[..] {
        [only] if command::recognise(&only.words).is_some() => Some(launched(package, line)),
        _ => is_installed("composer").then(|| "composer test".to_owned()),
    }
}

fn guessed(package: &Package, for_browsers: bool) -> Option<Found> {
    let fits =
        |it: &&Runner| it.ecosystem == package.ecosystem && it.is_for_browsers == for_browsers;
    RUNNERS.iter().filter(fits).find_map(|runner| {
        let usage = runner.usages.iter().find(|usage| shows(package, &Sign::All(usage.signs)))?;
        Some(Found {
            command: launched(package, usage.command),
            runner: Some(runner),
            script: None,
        })
    })
}

/// The command, behind whatever starts its program in this package.
fn launched(package: &Package, command: &str) -> String {
    let program = command.split(' ').next().unwrap_or_default();
    match package.ecosystem {
        Ecosystem::Python => python(package, command),
        Ecosystem::Node if !matches!(program, "node" | "bun") => match package_manager(package) {
            "npm" => format!("npx {command}"),
            "bun" => format!("bunx {command}"),
            "pnpm" => format!("pnpm exec {command}"),
            other => format!("{other} {command}"),
        },
        Ecosystem::Php if !program.contains('/') => {
            let is_global = !package.has(&format!("vendor/bin/{program}")) && is_installed(program);
            format!("{}{command}", if is_global { "" } else { "vendor/bin/" })
        }
        _ => command.to_owned(),
    }
}

/// With the project's own Python, or else the one that has pytest.
fn python(package: &Package, arguments: &str) -> String {
    let is_used = |name: &&str| package.above(&format!("{name}.lock")).is_some();
    if let Some(manager) =
        ["uv", "poetry", "pdm"].into_iter().filter(is_used).find(|it| is_installed(it))
    {
        return format!("{manager} run python {arguments}");
    }
    let needed = if arguments == "-m pytest" { "pytest" } else { "python" };
    let programs = if cfg!(windows) { "Scripts" } else { "bin" };
    let file = format!("{needed}{}", std::env::consts::EXE_SUFFIX);
    let in_environment = |dir| package.above(&format!("{dir}/{programs}/{file}"));
    if let Some(program) = [".venv", "venv"].into_iter().find_map(in_environment) {
        return format!("{}python {arguments}", program.trim_end_matches(&file));
    }
    let folder_of = |program| Some(which::which(program).ok()?.parent()?.to_owned());
    let folder = folder_of(needed);
    let python =
        command::PYTHONS.into_iter().find(|it| folder.is_none() || folder_of(it) == folder);
    python.map_or(needed.to_owned(), |python| format!("{python} {arguments}"))
}

/// npm can run the scripts of a project whose own manager is not installed.
fn package_manager(package: &Package) -> &'static str {
    const LOCKS: [(&str, &str); 3] =
        [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock bun.lockb")];
    let named = PackageJson::read(package.root).and_then(|manifest| manifest.package_manager);
    let is_used = |&(name, lock): &(&str, &'static str)| {
        let is_named = named.as_ref().is_some_and(|named| named.starts_with(name));
        (is_named || shows(package, &Sign::FileAbove(lock))) && is_installed(name)
    };
    LOCKS.into_iter().find(is_used).map_or("npm", |(name, _)| name)
}
