//! The stored proofs of a branch: one of the whole of it, or else those of its commits.

use bstr::ByteSlice;
use indexmap::IndexMap;

use crate::grade::audit::Finding;
use crate::grade::content::FileChanges;
use crate::grade::file_kinds::Tracking;
use crate::grade::proof::findings;
use crate::grade::proof::record::{OldFailure, Proof, ProofState, Reason};
use crate::grade::proof::summary::Summary;
use crate::model::error::Result;
use crate::model::ids::Suite;
use crate::ops::observed::Observed;
use crate::store::Tx;
use crate::worktree::Worktree;
use crate::worktree::git::revisions;

/// Of a longer branch, only the newest commits' proofs are looked for.
const MAX_COMMITS: usize = 100;

#[derive(Default)]
pub struct BranchProofs {
    pub summary: Summary,
    pub missing: Option<String>,
    /// From the commits' proofs. Those of the whole branch are among its findings already.
    old_failures: Vec<OldFailure>,
    unproven: Vec<Finding>,
}

impl BranchProofs {
    pub fn load(tx: &Tx, branch: &Observed) -> Result<Self> {
        let Some(worktree) = branch.worktree() else { return Ok(Self::default()) };
        let mut suites = tx.suites_that_ran()?;
        suites.extend(worktree.config().suites.keys().cloned());
        suites.sort_unstable();
        suites.dedup();
        let states = Vec::from_iter(suites.iter().map(|suite| branch.change.proofs.of(suite)));
        let mut found = Self { summary: Summary::of(&states), ..Self::default() };
        if found.summary.untried == Some(Reason::NotRun) {
            found.add_commits(tx, branch, worktree)?;
        }
        Ok(found)
    }

    fn add_commits(&mut self, tx: &Tx, branch: &Observed, worktree: &Worktree) -> Result<()> {
        let (mut steps, mut without) = (Vec::new(), 0);
        if !worktree.is_as_committed() {
            steps.push(FileChanges::new());
        }
        for commit in branch.base.later.ancestry.0.keys().take(MAX_COMMITS) {
            let mut since =
                revisions::changes(worktree.root(), Some(commit), worktree.head().as_ref())?;
            since.retain(|path, _| worktree.counts(path, Tracking::Committed));
            let uncommitted = worktree.uncommitted().iter();
            uncommitted.for_each(|(path, &change)| _ = since.entry(path.clone()).or_insert(change));
            steps.push(since);
        }
        for since in &steps {
            let proofs = proofs_before(tx, worktree, since)?;
            without += u64::from(proofs.is_empty());
            self.add_step(proofs, since);
        }
        let base = branch.base.base.commit.as_ref().map_or("", |commit| commit.short());
        let some = match steps.len() as u64 - without {
            0 => "No proof is stored.".to_owned(),
            with => {
                self.summary.untried = None;
                format!("Only single commits were tried, {with} of {}.", steps.len())
            }
        };
        self.missing =
            Some(format!("{some} `shipgate run --prove --base {base}` tries the whole branch."));
        Ok(())
    }

    /// `since` are the files that have changed since that step.
    fn add_step(&mut self, proofs: Vec<Proof>, since: &FileChanges) {
        let state = |proof| ProofState { stored: Some(proof), ..ProofState::default() };
        let states = Vec::from_iter(proofs.into_iter().map(state));
        let mut step = Summary::of(&Vec::from_iter(&states));
        step.unnoticed.retain(|place| !since.contains_key(place.file.as_bytes().as_bstr()));
        self.unproven.extend(findings::unproven(&step.unnoticed));
        self.summary.unnoticed.extend(step.unnoticed);
        self.summary.proven_by.extend(step.proven_by);
        let proofs = states.into_iter().flat_map(|state| state.stored);
        self.old_failures.extend(proofs.flat_map(|proof| proof.old_tests.failures));
    }

    /// The branch's findings, with the proofs' and with those of the gate's own change.
    pub fn added_to(&self, mut of_branch: Vec<Finding>, of_gate: &[Finding]) -> Vec<Finding> {
        let is_told = |failure: &&OldFailure| {
            !of_gate.iter().flat_map(|it| &it.old_cases).any(|(case, _)| *case == failure.case)
        };
        findings::add_old_failures(&mut of_branch, self.old_failures.iter().filter(is_told));
        for finding in self.unproven.iter().chain(of_gate) {
            match of_branch.iter_mut().find(|known| known.id == finding.id) {
                Some(known) if known.old_cases.is_empty() => *known = finding.clone(),
                Some(_) => {}
                None => of_branch.push(finding.clone()),
            }
        }
        of_branch
    }
}

/// Each suite's newest proof of the worktree as it was before these changes.
fn proofs_before(tx: &Tx, worktree: &Worktree, since: &FileChanges) -> Result<Vec<Proof>> {
    let files = worktree.content().with(since.iter().map(|(path, change)| (path, change.before)));
    let mut newest = IndexMap::<Suite, Proof>::new();
    for content in tx.contents_with_code(worktree.code_fingerprint(&files))? {
        for (suite, proof) in tx.proofs(content)? {
            newest.entry(suite).or_insert(proof);
        }
    }
    Ok(newest.into_values().collect())
}
