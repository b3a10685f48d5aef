//! Loads what the store knows of each suite.

use foldhash::HashSet;

use super::branch::BranchLedgers;
use super::observed::Observed;
use crate::classify::Signature;
use crate::grade::content_results::ContentResults;
use crate::grade::failures::failure::{PastFailure, Stage};
use crate::grade::readiness::SuiteFacts;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::ids::{ContentNo, RunNo, Suite};
use crate::store::Tx;

pub struct Suites<'a> {
    pub tx: &'a Tx<'a>,
    pub observed: &'a Observed,
    pub branch: &'a BranchLedgers,
    /// Those that the checked-out work answers for.
    pub failures: &'a [PastFailure],
}

impl Suites<'_> {
    /// All of them, with their old failures told from the new.
    pub fn with_causes(
        &self,
        content: Option<ContentNo>,
        also: Option<&Suite>,
    ) -> Result<Vec<SuiteFacts>> {
        let mut suites = self.all(content, also)?;
        suites.iter_mut().try_for_each(|suite| self.compare_causes(suite))?;
        Ok(suites)
    }

    /// Every suite that is declared or has run, in the order of the settings, with its results on a content.
    pub fn all(&self, content: Option<ContentNo>, also: Option<&Suite>) -> Result<Vec<SuiteFacts>> {
        let mut others = self.tx.suites_that_ran()?;
        others.extend(self.branch.ledgers.keys().chain(also).cloned());
        others.sort_unstable();
        let declared =
            self.observed.worktree().into_iter().flat_map(|it| it.config().suites.keys());
        let names: indexmap::IndexSet<_> = declared.chain(&others).collect();
        names.into_iter().map(|name| self.named(name, content)).collect()
    }

    pub fn named(&self, name: &Suite, content: Option<ContentNo>) -> Result<SuiteFacts> {
        let (tx, change) = (self.tx, &self.observed.change);
        // Results outside git are all stored as one content's, and are not this one's.
        let is_unknown = content.is_none() && self.observed.context.worktree().is_some();
        let at_base =
            change.base_content.map(|base| tx.content_results(Some(base), name)).transpose()?;
        Ok(SuiteFacts {
            name: name.clone(),
            ledger: self.branch.ledgers.get(name).cloned().unwrap_or_default(),
            history: tx.suite_history(name)?,
            on_content: if is_unknown {
                ContentResults::default()
            } else {
                tx.content_results(content, name)?
            },
            declared: change.declared.get(name).cloned(),
            failures: self
                .failures
                .iter()
                .filter(|failure| failure.suite == *name)
                .cloned()
                .collect(),
            failed_at_base: at_base.map(|results| results.lasting_failures()).unwrap_or_default(),
            failing_alike: CaseSet::default(),
            proof: change.proofs.of(name).clone(),
        })
    }

    /// Loads the causes of the failures that may be old ones: each case's latest, and those at the base.
    fn compare_causes(&self, suite: &mut SuiteFacts) -> Result<()> {
        let at_base = || suite.failures.iter().filter(|failure| failure.stage == Stage::AtBase);
        let failing = CaseSet::union(suite.all_results().map(|results| &results.failed));
        if failing.is_empty() || self.observed.work.files.is_empty() {
            return Ok(());
        }
        let mut then = self.tried_on_base(&suite.name)?;
        let before = CaseSet::union(at_base().map(|failure| &failure.owed)) | &suite.failed_at_base;
        let mut wanted = failing & &(before | &then.iter().map(|(case, _)| *case).collect());
        if wanted.is_empty() {
            return Ok(());
        }
        let mut old_runs: Vec<RunNo> = at_base().map(|failure| failure.run).collect();
        if let Some(base) = self.observed.change.base_content {
            old_runs.extend(self.tx.runs_on_content(base, &suite.name)?.iter().map(|run| run.no));
        }
        let mut now = Vec::new();
        for run in old_runs {
            then.extend(self.tx.failures(run)?.iter().map(|it| (it.case, it.cause.signature)));
        }
        for failure in suite.failures.iter().rev() {
            let latest = &failure.owed & &wanted;
            if !latest.is_empty() {
                now.extend(
                    self.tx
                        .failures(failure.run)?
                        .into_iter()
                        .filter(|it| latest.contains(it.case)),
                );
                wanted -= &latest;
            }
        }
        suite.compare_causes(&now, &then);
        Ok(())
    }

    /// The cases that failed on the base in a copy of the worktree.
    fn tried_on_base(&self, suite: &Suite) -> Result<HashSet<(CaseNo, Signature)>> {
        let base = self.observed.change.base_fingerprint;
        let trial = base.map(|base| self.tx.base_trial(base, suite)).transpose()?;
        let mut failed = HashSet::default();
        for (case, signature) in trial.unwrap_or_default().failed {
            failed.extend(self.tx.case_no(&case)?.map(|no| (no, Signature(signature))));
        }
        Ok(failed)
    }
}
