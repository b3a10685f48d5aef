//! Short ways to write the rules' inputs.

use std::collections::BTreeMap;

use crate::grade::definitions::{Definition, Definitions, FileKey, Inventory, TestFile, TestKey};
use crate::model::outline::{FileOutline, Skip, TestName, TestOutline};
use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};

use crate::classify::{Bucket, Cause, Signature};
use crate::grade::audit::{Finding, FindingKind, TestChange};
use crate::grade::base::history::{Ancestry, CommitFacts, ReflogEntry, ReflogLine};
use crate::grade::content::{FileChange, FileChanges, FileList};
use crate::grade::failures::failure::{FailureKind, PastFailure, Stage};
use crate::grade::failures::work::Work;
use crate::grade::ledger::rename::Rename;
use crate::grade::results::{FailedCase, Results};
use crate::grade::verdict::{Grading, Origin, Snapshot};
use crate::grade::waivers::{Criterion, Waiver};
use crate::model::case::{CaseId, Failure, Outcome, Phase};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::{Commit, FindingId, RunNo, Suite, WorktreeKey};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

pub fn set(cases: &[u32]) -> CaseSet {
    cases.iter().copied().map(CaseNo).collect()
}

pub fn rename(second: i64, old: u32, new: u32) -> Rename {
    Rename { at: at(second), old: CaseNo(old), new: CaseNo(new) }
}

pub fn files(paths: &[&str]) -> FileList {
    FileList { first: paths.iter().map(ToString::to_string).collect(), count: paths.len() as u64 }
}

/// `PATH:BEFORE>AFTER` for each file, with 0 for one that is not there.
pub fn changes(spec: &str) -> FileChanges {
    let version = |number: &str| Some(number.parse().unwrap()).filter(|&number| number != 0);
    let change = |spec: &str| {
        let (path, versions) = spec.split_once(':').unwrap();
        let (before, after) = versions.split_once('>').unwrap();
        (path.into(), FileChange { before: version(before), after: version(after) })
    };
    spec.split_whitespace().map(change).collect()
}

/// In run 1, on `main` at the commit `failed`, with the file `a` changed.
pub fn past_failure(cases: &[u32]) -> PastFailure {
    let Work { worktree, branch, files, .. } = work("a:1>2");
    PastFailure {
        no: None,
        run: RunNo(1),
        at: at(1),
        suite: Suite::default(),
        kind: FailureKind::OldTests,
        worktree,
        branch,
        commit: Some(commit("failed")),
        was_uncommitted: false,
        changed: files,
        stage: Stage::InProgress,
        failed: set(cases),
        owed: set(cases),
        namesakes: set(&[]),
    }
}

/// On `main`, with these [`changes`].
pub fn work(files: &str) -> Work {
    let unknown = Work::unknown(WorktreeKey(String::new()), "main".parse().unwrap());
    Work { files: changes(files), is_base_unknown: false, ..unknown }
}

pub fn commit(name: &str) -> Commit {
    name.parse().unwrap()
}

/// `COMMIT:PARENT,PARENT` for each commit, newest first.
pub fn ancestry(spec: &str) -> Ancestry {
    let with_parents = |spec: &str| {
        let (name, parents) = spec.split_once(':').unwrap();
        let parents = parents.split(',').map(commit).collect();
        (commit(name), CommitFacts { parents, ..CommitFacts::default() })
    };
    Ancestry(spec.split_whitespace().map(with_parents).collect())
}

pub fn reflog_line(name: &str, at: i64, message: &str) -> ReflogLine {
    ReflogLine {
        entry: ReflogEntry { commit: commit(name), at },
        message: message.to_owned(),
        author: String::new(),
    }
}

/// `FILE|SCOPE|…|NAME`, with `!` after it for a test that is always skipped and `?` for one that may be.
pub fn outline(spec: &str) -> TestOutline {
    let skip = match spec.chars().last() {
        Some('!') => Skip::Always,
        Some('?') => Skip::Conditional,
        _ => Skip::None,
    };
    let mut parts: Vec<_> =
        spec.trim_end_matches(['!', '?']).split('|').map(str::to_owned).collect();
    let (name, file) = (parts.pop().unwrap(), parts.remove(0));
    TestOutline {
        name: TestName { file, scopes: parts, name },
        display_names: Vec::new(),
        line: 1,
        skip,
    }
}

pub fn test_key(spec: &str) -> TestKey {
    TestKey::of(&outline(spec).name)
}

/// An edit of a test, or its addition.
pub fn test_change(before: Option<&str>, after: &str) -> TestChange {
    let (before, after) = (before.map(outline), Some(outline(after)));
    TestChange { before, after, is_edited: true, checks_intact: true }
}

/// A note about a test.
pub fn finding(kind: FindingKind, test: &str) -> Finding {
    let name = outline(test).name;
    Finding {
        id: FindingId::of(test_key(test).0 ^ ((kind as u64) << 32)),
        test_before: Some(name.clone()),
        test_after: Some(name.clone()),
        ..Finding::note(kind, (&name.file, 1), 0, (), String::new())
    }
}

pub fn inventory(specs: &[&str]) -> Inventory {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for test in specs.iter().map(|spec| outline(spec)) {
        files.entry(test.name.file.clone()).or_default().push(test);
    }
    let file = |(path, tests)| TestFile {
        path,
        outline: FileOutline { tests, subclasses: Vec::new(), is_whole: true },
    };
    files.into_iter().map(file).collect()
}

/// Case `n` belongs to the `n`th test, or to none for an empty text.
pub fn definitions(specs: &[&str]) -> Definitions {
    let defined = |spec| Definition {
        file: FileKey::of(&outline(spec).name.file),
        test: Some(test_key(spec)),
    };
    let cases = (0..).map(CaseNo).zip(specs).filter(|(_, spec)| !spec.is_empty());
    cases.map(|(case, spec)| (case, defined(spec))).collect()
}

pub fn waiver(expires_at: Option<i64>) -> Waiver {
    Waiver { reason: "Known".parse().unwrap(), expires_at: expires_at.map(at) }
}

pub fn criterion(cases: &[u32]) -> Criterion {
    Criterion {
        id: "ac_1".parse().unwrap(),
        text: "Fines are capped".parse().unwrap(),
        cases: set(cases),
        waiver: None,
    }
}

/// A letter for each case from 0: `p`ass, fla`k`y, `s`kip, pe`n`ding, `-` for absent, and for a
/// failure `f` or `g` (two assertions), `l` or `m` (two locators), `t`imeout or `u` for set-up.
fn outcome(letter: char) -> Option<Outcome> {
    Some(match letter {
        '-' => return None,
        'p' => Outcome::Pass { retries: 0 },
        'k' => Outcome::Pass { retries: 1 },
        's' => Outcome::Skip { reason: None },
        'n' => Outcome::Pending,
        _ => Outcome::Fail(Box::new(Failure::new(Phase::Test, ""))),
    })
}

fn cause(letter: char) -> Option<Cause> {
    let bucket = match letter {
        'f' | 'g' => Bucket::Assertion,
        'l' | 'm' => Bucket::SelectorNotFound,
        't' => Bucket::Timeout,
        'u' => Bucket::Setup,
        _ => return None,
    };
    Some(Cause {
        bucket,
        signature: Signature(letter.into()),
        excerpt: format!("fault {letter}").into(),
    })
}

pub fn results(letters: &str) -> Results {
    Run::of(letters).results()
}

#[derive(Clone, Debug)]
pub struct Run {
    /// A case's number is its position.
    pub cases: Vec<(CaseId, char)>,
    pub frozen: CaseSet,
    pub waived: CaseSet,
}

impl Run {
    pub fn of(letters: &str) -> Self {
        let letters = letters.chars().chain(['-'; 10]).zip(0..);
        let cases =
            letters.map(|(letter, no)| (CaseId::new(format!("case{no}")), letter)).collect();
        Self { cases, frozen: set(&[]), waived: set(&[]) }
    }

    pub fn frozen(self, cases: &[u32]) -> Self {
        Self { frozen: set(cases), ..self }
    }

    pub fn waived(self, cases: &[u32]) -> Self {
        Self { waived: set(cases), ..self }
    }

    fn numbered(&self) -> impl Iterator<Item = (CaseNo, &(CaseId, char))> {
        (0..).map(CaseNo).zip(&self.cases)
    }

    fn results(&self) -> Results {
        let mut results = Results::default();
        for (no, &(_, letter)) in self.numbered() {
            outcome(letter).iter().for_each(|outcome| results.add(no, outcome));
            if letter == 'u' {
                results.run_errors.insert(no);
            }
        }
        results
    }

    pub fn grading(&self) -> Grading {
        Grading::new(&self.results(), true, &self.frozen, &self.waived)
    }

    pub fn snapshot(&self) -> Snapshot {
        let grading = self.grading();
        let failed =
            |(case, &(_, letter))| Some(FailedCase { case, cause: cause(letter)?, location: None });
        let failures: Vec<_> = self.numbered().filter_map(failed).collect();
        let mentioned = grading.mentioned();
        let named = self.numbered().filter(|(no, _)| mentioned.contains(*no));
        Snapshot::new(
            &grading,
            Origin::default(),
            &failures,
            &named.map(|(no, (id, _))| (no, id.clone())).collect(),
        )
    }
}
