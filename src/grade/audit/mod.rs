//! What a change did to the tests. `docs/audit.md` gives the rules in words.

mod change;
mod checks;
mod claims;
mod classes;
mod code;
mod commands;
mod fate;
mod files;
mod finding;
mod gate;
mod harness;
mod pairing;
mod removals;
mod roles;
mod showing;
mod snapshots;
mod strength;
mod submodules;
mod test_edits;
mod unreadable;

use foldhash::{HashMap, HashSet};

pub use self::change::{Change, CodeFacts};
pub use self::code::texts_to_search_for;
pub use self::files::{ChangedFile, Role, is_code, words};
pub use self::finding::{Effect, Finding, FindingKind};
pub use self::harness::{is_runners_own, is_setting};
pub use self::snapshots::tests_of_snapshot;
pub use self::test_edits::TestChange;
use crate::model::outline::FileOutline;

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The blocking ones first.
    pub findings: Vec<Finding>,
    /// The changed test files of which some or all could not be read.
    pub unread_files: Vec<String>,
    /// A split or a merge gives several.
    pub tests: Vec<TestChange>,
    /// Of the uncommitted files in which tests were read, so that they need not be parsed again.
    pub outlines: HashMap<String, FileOutline>,
}

pub fn compare(change: &Change) -> Comparison {
    let (mut findings, tests) = test_edits::judge(change);
    findings.extend(unreadable::findings(change));
    findings.extend(snapshots::findings(change));
    findings.extend(code::special_cases(change));
    for file in &change.files {
        match file.role {
            Role::Gate => findings.extend(gate::findings(file, change)),
            _ => findings.extend(harness::finding(file, change)),
        }
    }
    findings.sort_by(|a, b| a.rank().cmp(&b.rank()));
    let mut seen = HashSet::default();
    findings.retain(|finding| seen.insert(finding.id.clone()));
    let unread_files = change.unread_files.iter().cloned().collect();
    Comparison { findings, unread_files, tests, ..Comparison::default() }
}
