//! What the steps of one suite's proof share.

use std::rc::Rc;

use bstr::ByteSlice;

use super::trials::{Subject, Time, Trials, Tried};
use crate::grade::definitions::Inventory;
use crate::grade::proof::cases::{self, Homes, Selection};
use crate::grade::proof::change::{Change, Mix};
use crate::grade::proof::old_tests::Results;
use crate::grade::proof::record::{OldTests, Proof, Reason, Undoing};
use crate::grade::proof::side::{self, Side};
use crate::grade::proof::trial::Trial;
use crate::grade::proof::undoing;
use crate::model::case::{Case, CaseId};
use crate::model::error::Result;
use crate::model::ids::Suite;
use crate::ops::base::BaseKind;
use crate::ops::changed_files::{ChangeReader, side_of};
use crate::ops::observed::Observed;
use crate::ops::proof_states;
use crate::ops::workspace::Workspace;
use crate::source;
use crate::worktree::Worktree;

pub struct Prover<'a> {
    pub(super) observed: &'a Observed,
    pub(super) trials: Trials<'a>,
    /// Why the change cannot be tried at all.
    pub(super) refusal: Option<Reason>,
    keys: Vec<u64>,
    pub(super) inventory: Inventory,
    /// The suite's results in the worktree.
    results: Trial,
}

impl<'a> Prover<'a> {
    pub fn new(
        ws: &'a Workspace,
        (observed, worktree): (&'a Observed, &'a Worktree),
        suite: &Suite,
        subject: Subject<'a>,
        cases: Vec<Case>,
    ) -> Result<Self> {
        let (config, audit) = (worktree.config(), &observed.change.tests);
        let files = proof_states::files_of(&observed.work.files, config, config.suites.get(suite));
        let base = &observed.base.files;
        let read = ws.read(|tx| ChangeReader { tx, worktree, base, audit }.read(&files))?;
        let (change, refusal) =
            read.map_or_else(|it| (Change::default(), Some(it)), |it| (it, None));
        let paths = worktree.content().files().iter().map(|file| &file.path);
        let unread = paths.filter(|path| {
            let name = path.to_str_lossy();
            source::extensions_like(&name).is_empty()
                && side::is_named_as_tests(&name)
                && side_of(path, config) == Side::TestCode
        });
        let inventory =
            cases::inventory_now(&observed.change.inventory, unread.map(ToString::to_string));
        let results = Trial::new(cases);
        Ok(Self {
            observed,
            trials: Trials::new(ws, worktree, subject, change, Homes::new(&results, &inventory)),
            refusal,
            keys: proof_states::keys(&files),
            inventory,
            results,
        })
    }

    pub fn was_interrupted(&self) -> bool {
        self.trials.was_interrupted.get()
    }

    /// With the steps' outcomes. None if the worktree was edited meanwhile.
    pub(super) fn proof_of(&self, old_tests: OldTests, undoing: Undoing) -> Option<(u128, Proof)> {
        let is_of_named_base = self.observed.base.kind == BaseKind::Named;
        let proof = Proof { change: self.keys.clone(), is_of_named_base, old_tests, undoing };
        (!self.trials.is_void.get()).then(|| (self.trials.worktree.fingerprint().0, proof))
    }

    pub(super) fn change(&self) -> &Change {
        &self.trials.change
    }

    pub(super) fn now(&self) -> Results<'_> {
        Results { trial: &self.results, homes: &self.trials.homes }
    }

    /// The files of these cases, where the suite can be limited to them.
    pub(super) fn files_of<'c>(&self, cases: impl IntoIterator<Item = &'c CaseId>) -> Selection {
        self.trials.possible(self.trials.homes.selection(cases))
    }

    pub(super) fn run(&self, mix: &Mix, selection: &Selection) -> Tried<Rc<Trial>> {
        self.trials.run(mix, selection, Time::Counted)
    }

    /// Whether any of the selected cases gets another result when these files are broken.
    pub(super) fn loads(&self, files: Vec<String>, selection: &Selection) -> Tried<bool> {
        if files.is_empty() {
            return Ok(false);
        }
        let broken = self.run(&Mix::Broken(files), selection)?;
        let mut selected =
            self.results.ids().filter(|it| self.trials.homes.is_selected(it, selection));
        Ok(selected.any(|case| !broken.agrees_on(&self.results, case)))
    }

    /// Unchanged source files near the change, under this folder.
    pub(super) fn other_code(&self, folder: &str) -> Vec<String> {
        let worktree = self.trials.worktree;
        let paths = worktree.content().files().iter().map(|file| &file.path);
        let paths = paths.filter(|path| path.starts_with_str(folder));
        let code = paths.filter(|path| side_of(path, worktree.config()) == Side::Code);
        let command = self.trials.subject.job.command.to_string();
        undoing::other_code(self.change(), code.map(ToString::to_string), &command)
    }
}
