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

use foldhash::HashSet;

pub use self::change::{Change, CodeFacts};
pub use self::code::telling_texts;
pub use self::files::{ChangedFile, Role};
pub use self::finding::{Finding, FindingKind};
pub use self::snapshots::tests_of_snapshot;
pub use self::test_edits::TestChange;
use crate::model::outline::TestName;

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The blocking ones first.
    pub findings: Vec<Finding>,
    /// The changed test files of which some or all could not be read.
    pub unread_files: Vec<String>,
    /// A split or a merge gives several.
    pub tests: Vec<TestChange>,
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
    Comparison { findings, unread_files: change.unread_files.iter().cloned().collect(), tests }
}

impl TestChange {
    fn name(&self) -> Option<&TestName> {
        self.after.as_ref().or(self.before.as_ref()).map(|test| &test.name)
    }

    fn is_newly_skipped(&self) -> bool {
        self.before.as_ref().map(|test| test.skip) < self.after.as_ref().map(|test| test.skip)
    }
}

impl Comparison {
    /// What holds against every one of several bases, in the words of the first.
    pub fn common(comparisons: Vec<Self>) -> Self {
        let both = |mut first: Self, other: Self| {
            let matters: HashSet<_> = other.findings.iter().map(Finding::matter).collect();
            first.findings.retain(|finding| matters.contains(&finding.matter()));
            first.unread_files.retain(|path| other.unread_files.contains(path));
            let is_touched = |test: &TestChange| test.is_edited || test.is_newly_skipped();
            let touched: HashSet<_> =
                other.tests.iter().filter(|test| is_touched(test)).map(TestChange::name).collect();
            first.tests.retain(|test| test.after.is_some() || touched.contains(&test.name()));
            for test in first
                .tests
                .iter_mut()
                .filter(|test| is_touched(test) && !touched.contains(&test.name()))
            {
                (test.before, test.is_edited, test.checks_intact) =
                    (test.after.clone(), false, true);
            }
            first
        };
        comparisons.into_iter().reduce(both).unwrap_or_default()
    }
}
