//! Whether a package shows a sign of the runner table.

use std::path::Path;

use super::manifest;
use super::package::Package;
use crate::model::runner::{Ecosystem, Sign};
use crate::runner::own_settings::read;
use crate::runner::package_json::PackageJson;

pub fn shows(package: &Package, sign: &Sign) -> bool {
    match *sign {
        Sign::File(globs) => {
            globs.split_whitespace().any(|name| package.has(name))
                || package.files_matching(globs).next().is_some()
        }
        Sign::FileAbove(names) => names.split_whitespace().any(|it| package.above(it).is_some()),
        Sign::Text(globs, texts) => {
            let mut sources =
                package.files_matching(globs).filter_map(|it| read(&package.path(it)));
            sources.any(|source| texts.iter().any(|text| source.contains(text)))
        }
        Sign::Manifest if package.ecosystem == Ecosystem::Cargo => package.manifest.name.is_some(),
        Sign::Manifest => {
            package.files_matching("*").any(|it| manifest::ecosystem(it) == Some(package.ecosystem))
        }
        Sign::Dependency(name) => depends_on(package, name),
        Sign::ScriptTests => package.files.iter().any(|file| is_script_test(file)),
        Sign::Installed(program) => is_installed(program),
        Sign::All(signs) => signs.iter().all(|sign| shows(package, sign)),
        Sign::Not(sign) => !shows(package, sign),
    }
}

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// A dependency of the workspace counts too, unless the package has its own way to run its tests.
fn depends_on(package: &Package, dependency: &str) -> bool {
    let has_script = package.package_json().is_some_and(|own| own.test_script().is_some());
    let dirs = package.dir.ancestors().take(if has_script { 1 } else { usize::MAX });
    let mut manifests = dirs.filter_map(|dir| PackageJson::read(&package.root.join(dir)));
    manifests.any(|manifest| manifest.dependencies().any(|name| name == dependency))
}

fn is_script_test(file: &Path) -> bool {
    let path = file.to_string_lossy();
    let mut words = path.split(['/', '\\', '.', '-', '_']);
    let is_script = matches!(
        words.next_back(),
        Some("js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts")
    );
    is_script && words.any(|word| matches!(word, "test" | "tests" | "spec" | "specs"))
}
