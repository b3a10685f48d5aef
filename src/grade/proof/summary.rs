//! What the proofs of all suites say together.

use std::collections::BTreeSet;

use serde::Serialize;

use super::record::{Place, Proof, ProofState, Reason};
use crate::model::case::CaseId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Proven,
    PartlyProven,
    Unproven,
    NotNeeded,
    NotTried,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub proven_by: Vec<CaseId>,
    /// No test did more than fail to load or build.
    pub is_only_loading: bool,
    /// In order.
    pub unnoticed: Vec<Place>,
    /// The old tests' files or packages that could not load.
    pub unloaded: Vec<CaseId>,
    /// Why something was not tried.
    pub untried: Option<Reason>,
}

impl Summary {
    pub fn not_tried(reason: Reason) -> Self {
        Self { untried: Some(reason), ..Self::default() }
    }

    pub fn of(suites: &[&ProofState]) -> Self {
        // A suite that the change does not bear on may still have the proof of an earlier one.
        let is_any_changed = suites.iter().any(|state| state.is_changed);
        let suites = || suites.iter().filter(|state| state.is_changed || !is_any_changed);
        let mut proofs: Vec<_> = suites().filter_map(|state| state.stored.as_ref()).collect();
        proofs.sort_by_key(|proof| proof.undoing.is_only_loading);
        let proving = || proofs.iter().filter(|proof| !proof.undoing.proven_by.is_empty());
        let is_only_loading = proving().next().is_some_and(|it| it.undoing.is_only_loading);
        let proving = proving().filter(|it| it.undoing.is_only_loading == is_only_loading);
        let lacks_proof = |state: &&&ProofState| {
            state.stored.is_none() && (state.changes_code || state.owes_old_tests)
        };
        let missing = suites().filter(lacks_proof).map(|state| match state.is_switched_off {
            true => Reason::SwitchedOff,
            false => Reason::NotRun,
        });
        let of_old_tests = proofs.iter().filter_map(|proof| proof.old_tests.untried.clone());
        // Another suite may simply be for other code.
        let is_any_tried =
            proofs.iter().any(|it| !it.undoing.files.is_empty() && it.undoing.untried.is_none());
        let of_undoing = proofs.iter().filter_map(|proof| proof.undoing.untried.clone());
        let others = of_undoing
            .chain(missing)
            .filter(|it| !is_any_tried || matches!(it, Reason::OutOfTime { .. }));
        Self {
            proven_by: proving.flat_map(|proof| proof.undoing.proven_by.clone()).collect(),
            is_only_loading,
            unnoticed: unnoticed(&proofs),
            unloaded: proofs.iter().flat_map(|proof| proof.old_tests.unloaded.clone()).collect(),
            untried: of_old_tests.chain(others).next(),
        }
    }

    pub fn status(&self) -> Status {
        match (self.proven_by.is_empty(), self.unnoticed.is_empty()) {
            (false, true) => Status::Proven,
            (false, false) => Status::PartlyProven,
            (true, false) => Status::Unproven,
            (true, true) if self.untried.is_some() => Status::NotTried,
            (true, true) => Status::NotNeeded,
        }
    }
}

/// The parts that every suite which depends on their file has left unnoticed. One that loads no
/// code near the change has no say.
fn unnoticed(proofs: &[&Proof]) -> Vec<Place> {
    let mut places: BTreeSet<_> = proofs.iter().flat_map(|it| &it.undoing.unnoticed).collect();
    for undoing in proofs.iter().map(|proof| &proof.undoing) {
        if !matches!(undoing.untried, Some(Reason::NotLoaded(_))) {
            let (files, own): (BTreeSet<_>, BTreeSet<_>) =
                (undoing.files.iter().collect(), undoing.unnoticed.iter().collect());
            places.retain(|place| !files.contains(&place.file) || own.contains(place));
        }
    }
    places.into_iter().cloned().collect()
}
