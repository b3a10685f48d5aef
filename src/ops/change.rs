//! Gathers what git and the sources say of the change: all that is slow, so none of it under the lock.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::base::{BaseKind, FoundBase};
use super::changed_files::ChangeReader;
use super::checked_out::CheckedOut;
use super::compare::Tree;
use super::context::RunContext;
use super::history::History;
use super::inventory::{self, NewOutlines};
use super::proof_states::ProofStates;
use super::sources;
use crate::config::DeclaredSuite;
use crate::grade::audit::{Comparison, TestChange};
use crate::grade::base::earlier::EarlierFiles;
use crate::grade::base::stored::Base;
use crate::grade::content::{FileChange, FileChanges, Fingerprint};
use crate::grade::definitions::{CaseSources, Definitions, FileKey, Inventory};
use crate::grade::failures::failure::{FailureKind, PastFailure};
use crate::grade::failures::work::Work;
use crate::grade::file_kinds::Tracking;
use crate::grade::readiness::Declared;
use crate::grade::since_run::{EarlierRuns, SinceRun};
use crate::model::error::Result;
use crate::model::ids::{ContentNo, RunNo, Suite};
use crate::store::{Run, Tx};
use crate::worktree::Worktree;
use crate::worktree::git::{branches, history};

/// On how many other contents a declared suite's results are looked for.
const EQUIVALENT_CONTENTS: u32 = 8;
/// Of how many of the newest failures git is asked whether their work is here.
const RECENT_FAILURES: usize = 64;

#[derive(Default)]
pub struct ObservedChange {
    pub inventory: Inventory,
    pub new_outlines: NewOutlines,
    /// The base against the worktree.
    pub tests: Comparison,
    pub earlier: EarlierRuns,
    pub declared: BTreeMap<Suite, Declared>,
    /// The base's files, if they have ever been checked out and seen.
    pub base_content: Option<ContentNo>,
    /// Of those files, without their documentation.
    pub base_fingerprint: Option<Fingerprint>,
    pub proofs: ProofStates,
}

impl ObservedChange {
    pub fn test_changes(&self) -> impl Iterator<Item = &TestChange> {
        self.tests.tests.iter().chain(self.earlier.values().flat_map(|since| &since.tests.tests))
    }

    pub fn sources(&self, definitions: Definitions) -> CaseSources<'_> {
        CaseSources::new(&self.inventory, definitions, self.test_changes())
    }
}

pub struct Observer<'a> {
    pub tx: &'a Tx<'a>,
    pub context: &'a RunContext,
    pub worktree: &'a Worktree,
    pub history: &'a History<'a>,
    pub base: &'a FoundBase,
}

impl Observer<'_> {
    /// `runs` are those that the tests are to be compared with, beside those of the failures.
    pub fn observe(&self, branch: &CheckedOut, runs: &[RunNo]) -> Result<(Work, ObservedChange)> {
        let (changes, base_fingerprint, base_content) = self.changes()?;
        let failures = self.tx.past_failures()?;
        let work = self.work(branch, changes, &failures);
        let failures = work.own_failures(failures, self.base.has_moved);

        let now = sources::tree_now(self.worktree);
        let mut tests = self.own_edits(&self.base.files, &now)?;
        let parsed = std::mem::take(&mut tests.outlines);
        let (inventory, new_outlines) = inventory::read(self.tx, self.worktree, parsed)?;
        let mut earlier = EarlierRuns::new();
        for no in failures.iter().map(|failure| failure.run).chain(runs.iter().copied()) {
            if !earlier.contains_key(&no)
                && let Some(run) = self.tx.run_numbered(no)?
            {
                let has_failed = failures.iter().any(|failure| failure.run == no);
                earlier.insert(no, self.since_run(&run, has_failed, &work, &tests, &now)?);
            }
        }
        let equivalent = self.equivalent_contents()?;
        let declared = self.declared_suites(&work, &equivalent)?;
        let (tx, worktree) = (self.tx, self.worktree);
        let reader = ChangeReader { tx, worktree, base: &self.base.files, audit: &tests };
        let proofs = ProofStates::load(
            &reader,
            &work.files,
            self.context.recognise(tx, None)?,
            &equivalent,
        )?;
        let base_fingerprint = Some(base_fingerprint);
        Ok((
            work,
            ObservedChange {
                inventory,
                new_outlines,
                tests,
                earlier,
                declared,
                base_content,
                base_fingerprint,
                proofs,
            },
        ))
    }

    /// The files that differ from the base, and the fingerprint and the number of the base's content.
    fn changes(&self) -> Result<(FileChanges, Fingerprint, Option<ContentNo>)> {
        let worktree = self.worktree;
        let committed = worktree.uncommitted().iter().map(|(path, change)| (path, change.before));
        let of_base = self.base.files.files.iter().map(|(path, file)| (path, file.version));
        let of_base = of_base.filter(|(path, _)| worktree.counts(path, Tracking::Committed));
        let content = worktree.content().with(committed.chain(of_base));
        let mut changes = worktree.changes_since(&content);
        let (fingerprint, mut base_content) = (worktree.code_fingerprint(&content), None);
        for known in self.tx.contents_with_code(fingerprint)? {
            if base_content.is_none()
                && self.context.changes(self.tx, known)?.as_deref() == Some(&changes)
            {
                base_content = Some(known);
            }
        }
        // To keep our side of a file that both sides changed is work too.
        for (path, theirs) in self.base.files.contested.iter().flat_map(|it| &it.changes) {
            let after = worktree.content().version_of(path);
            if theirs.after != after
                && worktree.counts(path, Tracking::Committed)
                && !worktree.is_prose(path)
            {
                changes.entry(path.clone()).or_insert(FileChange { before: theirs.after, after });
            }
        }
        Ok((changes, fingerprint, base_content))
    }

    fn work(&self, branch: &CheckedOut, files: FileChanges, failures: &[PastFailure]) -> Work {
        let (root, head) = (self.worktree.root(), self.worktree.head());
        let mut work = Work {
            parent: self.base.parent.clone(),
            is_base_unknown: self.base.kind != BaseKind::Own,
            uncommitted: self.worktree.checkout().uncommitted,
            commits: self.base.later.ours().cloned().collect(),
            head,
            files,
            last_run_of_namesake: failures
                .last()
                .map(|it| it.run)
                .filter(|_| branch.is_made_again()),
            ..Work::unknown(self.context.key.clone(), branch.name.clone())
        };
        let recent = || failures.iter().rev().take(RECENT_FAILURES);
        let of_others = || recent().filter(|failure| !work.is_branch_of(failure));
        let at_base = of_others().filter(|failure| failure.changed.is_empty());
        let commits: Vec<_> = at_base.filter_map(|failure| failure.commit.clone()).collect();
        let in_history = work.head.as_ref().map(|head| history::in_history(root, head, &commits));
        let tips = branches::tips(
            root,
            of_others().filter(|_| !work.files.is_empty()).map(|it| &it.branch),
        );
        let may_have_left = |failure: &&PastFailure| {
            (failure.kind, failure.was_uncommitted) == (FailureKind::AddedTests, true)
                && work.answers_for(failure)
                && !work.has_files_of(failure)
        };
        let has_left = |failure: &&PastFailure| {
            let elsewhere = history::committed_elsewhere(root, failure.at);
            failure.changed.keys().all(|path| elsewhere.contains(path))
        };
        let left =
            recent().filter(may_have_left).filter(has_left).map(|failure| failure.run).collect();
        (work.in_history, work.tips, work.committed_elsewhere) =
            (in_history.unwrap_or_default(), tips, left);
        let own = failures.iter().filter(|failure| work.answers_for(failure));
        work.failure_numbers = own.filter_map(|failure| failure.no).collect();
        work
    }

    fn own_edits(&self, earlier: &EarlierFiles, now: &Tree) -> Result<Comparison> {
        let (config, head) = (self.worktree.config(), self.history.head());
        let tree_of =
            |files: &_| sources::tree_of(Some((self.tx, self.worktree)), config, head, files);
        self.history.own_edits(config, earlier, tree_of, now)
    }

    /// `since_base` is what the change has done to the tests.
    fn since_run(
        &self,
        run: &Run,
        has_failed: bool,
        work: &Work,
        since_base: &Comparison,
        now: &Tree,
    ) -> Result<SinceRun> {
        let config = self.worktree.config();
        let changes = run
            .content
            .map(|content| self.context.changes(self.tx, content))
            .transpose()?
            .flatten();
        let paths = || changes.iter().flat_map(|changes| changes.keys());
        let is_test = |path: &&BString| config.is_test(&path.to_path_lossy());
        let key = |path: &BString| FileKey::of(&path.to_str_lossy());
        let own = paths().filter(|path| work.files.contains_key(*path));
        let mut since = SinceRun {
            graded: run.results.graded(),
            changed_files: paths().map(key).collect(),
            own_test_files: own.filter(is_test).map(key).collect(),
            changed_test_files: paths().filter(is_test).collect(),
            has_changed_code: !paths().all(|path| is_test(&path)),
            ..SinceRun::default()
        };
        if !paths().any(|path| sources::is_test_side(config, path)) {
            return Ok(since);
        }
        let then = Base::at(run.git.git_sha.as_ref().and_then(|commit| commit.parse().ok()));
        let Ok(mut files) = self.history.files_of(then.commit.as_ref()) else {
            // A commit that was amended away may have been pruned since.
            since.tests.unread_files = since.changed_test_files.first.clone();
            return Ok(since);
        };
        files.put_uncommitted(&self.tx.run_files(run.no)?);
        let is_the_base =
            files.files == self.base.files.files && self.base.files.contested.is_empty();
        since.tests = if is_the_base { since_base.clone() } else { self.own_edits(&files, now)? };
        if has_failed
            && self.history.add_others(&mut files, &then, &self.history.later_than(&then)?)?
        {
            since.tests_without_others = Some(self.own_edits(&files, now)?);
        }
        Ok(since)
    }

    /// For each declared suite, the other contents where all that it depends on was as it is now.
    fn equivalent_contents(&self) -> Result<BTreeMap<Suite, Vec<ContentNo>>> {
        let mut all = BTreeMap::new();
        for (name, suite) in &self.worktree.config().suites {
            let mut equivalent = Vec::new();
            let most = if suite.paths.is_some() { EQUIVALENT_CONTENTS } else { 0 };
            for content in self.tx.contents_of_suite(name, most)? {
                let changes = self.context.changes(self.tx, content)?;
                if changes.is_some_and(|it| !it.is_empty() && !self.bear_on(suite, &it)) {
                    equivalent.push(content);
                }
            }
            all.insert(name.clone(), equivalent);
        }
        Ok(all)
    }

    fn bear_on(&self, suite: &DeclaredSuite, files: &FileChanges) -> bool {
        files.keys().any(|path| self.worktree.config().bears_on(suite, &path.to_path_lossy()))
    }

    fn declared_suites(
        &self,
        work: &Work,
        equivalent: &BTreeMap<Suite, Vec<ContentNo>>,
    ) -> Result<BTreeMap<Suite, Declared>> {
        let mut declared = BTreeMap::new();
        for (name, suite) in &self.worktree.config().suites {
            let mut results = Vec::new();
            for &content in equivalent.get(name).into_iter().flatten() {
                results.push(self.tx.content_results(Some(content), name)?);
            }
            let (dir, allows_partial) = (suite.dir.clone(), suite.allow_partial);
            let is_changed = self.bear_on(suite, &work.files);
            declared.insert(
                name.clone(),
                Declared { dir, allows_partial, is_changed, equivalent: results },
            );
        }
        Ok(declared)
    }
}
