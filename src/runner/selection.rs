//! The arguments with which a runner in the copy goes on after a failure, and runs only some files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::command::has_option;
use crate::model::runner::{Report, Runner};

/// Among a run's steps, it shows that the run is in the copy.
const FILE: &str = "selection.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Selection {
    pub files: Vec<PathBuf>,
    /// The suite's other test files.
    pub left_out: Vec<PathBuf>,
    /// The tests in the selected files.
    pub names: BTreeSet<String>,
}

pub fn can_select(runner: &Runner) -> bool {
    matches!(runner.report, Report::Pytest | Report::Jest | Report::Vitest | Report::Go)
}

pub fn announce(selection: Option<&Selection>, steps: &Path) -> io::Result<()> {
    fs::write(steps.join(FILE), serde_json::to_vec(&selection)?)
}

/// The runner's arguments, with ours if the run is in the copy.
pub fn applied(runner: &Runner, mut arguments: Vec<String>, steps: &Path) -> Vec<String> {
    let announced = fs::read(steps.join(FILE)).ok();
    let Some(selection) =
        announced.and_then(|it| serde_json::from_slice::<Option<Selection>>(&it).ok())
    else {
        return arguments;
    };
    let switches: &[&str] = match (runner.report, &selection) {
        (Report::Pytest, _) => &["--continue-on-collection-errors"],
        (Report::Jest | Report::Vitest, Some(_)) => &["--passWithNoTests"],
        _ if matches!(runner.name, "cargo test" | "nextest") => &["--no-fail-fast"],
        _ => &[],
    };
    let switches = switches.iter().filter(|switch| !has_option(&arguments, switch));
    let mut ours = Vec::from_iter(switches.map(ToString::to_string));
    ours.extend((runner.report == Report::Pytest).then(|| "--maxfail=0".to_owned()));
    // Ours would replace the suite's own choice of tests.
    let selection = selection.filter(|_| !has_option(&arguments, "-run"));
    ours.extend(selection.iter().flat_map(|it| it.arguments(runner.report)));
    // What follows these is not the runner's own.
    let end = arguments.iter().position(|word| word == "--" || word == "-args");
    let end = end.unwrap_or(arguments.len());
    arguments.splice(end..end, ours);
    arguments
}

impl Selection {
    fn arguments(&self, report: Report) -> Vec<String> {
        let files = self.files.iter().map(|file| file.to_string_lossy());
        match report {
            Report::Pytest => {
                let ignored = self.left_out_folders().into_iter();
                ignored.map(|path| format!("--ignore={}", path.display())).collect()
            }
            Report::Jest => files.map(|file| regex::escape(&file)).collect(),
            Report::Vitest => files.map(String::from).collect(),
            Report::Go if !self.names.is_empty() => {
                let names = Vec::from_iter(self.names.iter().map(|name| regex::escape(name)));
                vec![format!("-run=^({})$", names.join("|"))]
            }
            _ => Vec::new(),
        }
    }

    /// Each file that is left out, or the outermost of its folders that holds no selected one.
    fn left_out_folders(&self) -> BTreeSet<&Path> {
        let needed: BTreeSet<_> = self.files.iter().flat_map(|file| file.ancestors()).collect();
        let unneeded = self.left_out.iter().map(|file| file.ancestors());
        unneeded.filter_map(|it| it.take_while(|path| !needed.contains(path)).last()).collect()
    }
}
