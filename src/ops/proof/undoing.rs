//! The second and third steps: the new test side without the change, and without each of its parts.

use std::path::Path;

use super::prover::Prover;
use super::trials::{Time, Tried};
use crate::grade::proof::cases::Selection;
use crate::grade::proof::change::Mix;
use crate::grade::proof::record::{OtherCheckout, Proof, Reason, Undoing};
use crate::grade::proof::undoing::{self, Noticed};
use crate::runner::copy::leads;
use crate::runner::with_slashes;

/// The cases that notice the whole change undone.
struct Witnesses {
    noticed: Noticed,
    /// The whole suite has run, so there are no others.
    are_all: bool,
}

impl Prover<'_> {
    /// All three steps. None if the worktree was edited meanwhile.
    pub fn prove(&self) -> Option<(u128, Proof)> {
        let old_tests = self.try_old_tests();
        let mut found = Undoing::new(self.change());
        if !found.files.is_empty() {
            found.untried = self.undo(&mut found).err();
        }
        found.unnoticed.sort_unstable();
        self.proof_of(old_tests, found)
    }

    fn undo(&self, found: &mut Undoing) -> Tried<()> {
        let likeliest = self.trials.possible(undoing::likeliest(self.change(), &self.trials.homes));
        let mut witnesses = self.witnesses(&likeliest)?;
        if witnesses.noticed.is_empty() && !witnesses.are_all {
            witnesses = self.witnesses(&None)?;
        }
        if witnesses.noticed.is_empty() {
            return self.note_all_unnoticed(found, &likeliest);
        }
        found.note_proof(&witnesses.noticed, &self.trials.homes, &self.observed.change.tests.tests);
        self.undo_parts(found, witnesses)
    }

    fn witnesses(&self, selection: &Selection) -> Tried<Witnesses> {
        let (now, are_all) = (self.now(), selection.is_none());
        let trial = self.run(&Mix::Undone, selection)?;
        let noticed = Noticed::by(&trial, now.passes_in(selection), now.trial);
        if noticed.is_empty() {
            return Ok(Witnesses { noticed, are_all });
        }
        let control = self.run(&Mix::Untouched, &self.files_of(noticed.cases()))?;
        let mut noticed = noticed.confirmed_by(&control);
        if noticed.may_be_chance(self.change(), now.homes) {
            let files = self.files_of(noticed.cases());
            let again = self.trials.run_again(&Mix::Undone, &files, Time::Counted)?;
            noticed = Noticed::by(&again, noticed.cases(), now.trial);
        }
        if noticed.is_empty() && are_all {
            return Err(Reason::Differs(self.trials.log()));
        }
        Ok(Witnesses { noticed, are_all })
    }

    /// A pass in the copy counts only if the tests load the copy.
    fn note_all_unnoticed(&self, found: &mut Undoing, likeliest: &Selection) -> Tried<()> {
        let change = self.change();
        if change.code_edits().all(|(_, code)| code.parts().next().is_none()) {
            return Ok(());
        }
        let is_loaded_by = |selection| self.loads(undoing::changed_code(change), selection);
        if !is_loaded_by(likeliest)? && !is_loaded_by(&None)? {
            found.other_checkout = self.other_checkout()?;
            if found.other_checkout.is_some() || !self.loads(self.other_code(""), &None)? {
                return Err(Reason::NotLoaded(self.trials.log()));
            }
        }
        change.code_edits().for_each(|(path, code)| found.note_unnoticed_file(path, code));
        Ok(())
    }

    /// For changed files that the tests do not load from the copy.
    fn other_checkout(&self) -> Tried<Option<OtherCheckout>> {
        let repo = &self.trials.worktree.repo;
        let mut leads = self.trials.with_copy(|copy| copy.loaded_elsewhere());
        leads.extend(leads::from(&self.trials.subject.job.cwd));
        let (others, changed) = (repo.other_worktrees(), undoing::changed_code(self.change()));
        for lead in leads {
            let holders = others.iter().chain([&repo.root]).filter(|root| lead.starts_with(root));
            let holder = holders.max_by_key(|root| root.as_os_str().len());
            let Some(other) = holder.filter(|root| **root != repo.root) else { continue };
            let inside = lead.strip_prefix(other).unwrap_or(&lead);
            let is_there =
                |file: &&String| Path::new(file).starts_with(inside) && other.join(file).exists();
            let files: Vec<_> = changed.iter().filter(is_there).cloned().collect();
            // If its neighbours come from the copy, no test loads the file from anywhere.
            if !files.is_empty() && !self.loads(self.other_code(&with_slashes(inside)), &None)? {
                let worktree = other.to_string_lossy().into_owned();
                return Ok(Some(OtherCheckout { worktree, files }));
            }
        }
        Ok(None)
    }

    /// Each file, and then each hunk of the files that were noticed.
    fn undo_parts(&self, found: &mut Undoing, mut witnesses: Witnesses) -> Tried<()> {
        let edits = self.change().code_edits().filter(|(_, code)| code.parts().next().is_some());
        let files: Vec<_> = edits.collect();
        let mut noticed = Vec::new();
        for (position, &(path, code)) in files.iter().enumerate() {
            // If no other is noticed, the last one must be.
            let is_the_cause = noticed.is_empty() && position + 1 == files.len();
            if is_the_cause || self.is_noticed(&Mix::FileUndone(path.to_owned()), &mut witnesses)? {
                noticed.push((path, code));
            } else {
                found.note_unnoticed_file(path, code);
            }
        }
        for (path, code) in noticed {
            let (parts, mut is_any_noticed) = (Vec::from_iter(code.parts()), false);
            for (position, &(at, hunk)) in parts.iter().enumerate() {
                let is_the_cause = !is_any_noticed && position + 1 == parts.len();
                let mix = Mix::HunkUndone(path.to_owned(), at);
                if is_the_cause || self.is_noticed(&mix, &mut witnesses)? {
                    is_any_noticed = true;
                } else {
                    found.note_unnoticed(path, hunk);
                }
            }
        }
        Ok(())
    }

    /// Only a test that notices the whole change is asked about a part of it.
    fn is_noticed(&self, mix: &Mix, witnesses: &mut Witnesses) -> Tried<bool> {
        let trial = match self.run(mix, &self.files_of(witnesses.noticed.cases())) {
            Err(Reason::Hung(_)) => return Ok(true),
            trial => trial?,
        };
        if !Noticed::by(&trial, witnesses.noticed.cases(), self.now().trial).is_empty() {
            return Ok(true);
        } else if witnesses.are_all {
            return Ok(false);
        }
        *witnesses = self.witnesses(&None)?;
        self.is_noticed(mix, witnesses)
    }
}
