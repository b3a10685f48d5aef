//! Finds how each suite stands to the proof of the present change.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::changed_files::{ChangeReader, side_of};
use crate::config::{Config, DeclaredSuite};
use crate::grade::content::{FileChange, FileChanges};
use crate::grade::proof::old_tests;
use crate::grade::proof::record::{self, Proof, ProofState};
use crate::grade::proof::side::Side;
use crate::model::error::Result;
use crate::model::ids::{ContentNo, Suite};
use crate::source;

/// With more changed files of tests than this, the old tests are due without a look at them.
const MAX_READ_FILES: usize = 200;

#[derive(Default)]
pub struct ProofStates {
    /// The declared suites, and those that have a proof.
    known: BTreeMap<Suite, ProofState>,
    others: ProofState,
}

/// The files of the work that a suite depends on.
pub fn files_of<'a>(
    work: &'a FileChanges,
    config: &Config,
    suite: Option<&DeclaredSuite>,
) -> Vec<(&'a BString, &'a FileChange)> {
    let bears = |path: &BString| suite.is_none_or(|it| config.bears_on(it, &path.to_path_lossy()));
    work.iter().filter(|(path, _)| bears(path)).collect()
}

pub fn keys(files: &[(&BString, &FileChange)]) -> Vec<u64> {
    files.iter().map(|(path, change)| record::file_key(&path.to_str_lossy(), change)).collect()
}

impl ProofStates {
    /// `equivalent` gives the other contents that are the same to a suite.
    pub fn load(
        reader: &ChangeReader,
        work: &FileChanges,
        content: Option<ContentNo>,
        equivalent: &BTreeMap<Suite, Vec<ContentNo>>,
    ) -> Result<Self> {
        let mut stored = BTreeMap::<_, Vec<_>>::new();
        for (suite, proof) in
            content.map(|it| reader.tx.proofs(it)).transpose()?.unwrap_or_default()
        {
            stored.entry(suite).or_default().push(proof);
        }
        for (suite, contents) in equivalent {
            let proofs = stored.entry(suite.clone()).or_default();
            for &content in contents {
                let of_suite = reader.tx.proofs(content)?.into_iter().filter(|it| it.0 == *suite);
                proofs.extend(of_suite.map(|(_, proof)| proof));
            }
        }
        let mut known = BTreeMap::new();
        for (suite, proofs) in stored {
            let declared = reader.worktree.config().suites.get(&suite);
            known.insert(suite, state(reader, work, declared, proofs)?);
        }
        Ok(Self { known, others: state(reader, work, None, Vec::new())? })
    }

    pub fn of(&self, suite: &Suite) -> &ProofState {
        self.known.get(suite).unwrap_or(&self.others)
    }
}

fn state(
    reader: &ChangeReader,
    work: &FileChanges,
    declared: Option<&DeclaredSuite>,
    proofs: Vec<Proof>,
) -> Result<ProofState> {
    let config = reader.worktree.config();
    let mut files = files_of(work, config, declared);
    let mut state = ProofState {
        stored: (!proofs.is_empty()).then(|| Proof::choose(proofs, &keys(&files))).flatten(),
        is_switched_off: declared.is_some_and(|suite| !suite.prove),
        is_changed: !files.is_empty(),
        changes_code: files.iter().any(|(path, _)| side_of(path, config) == Side::Code),
        owes_old_tests: false,
    };
    if declared.is_some() && !state.is_switched_off && !state.has_attempted_old_tests() {
        files.retain(|(path, _)| match side_of(path, config) {
            Side::Code => source::may_define_tests(&path.to_str_lossy()),
            side => side != Side::Incidental,
        });
        state.owes_old_tests = files.len() > MAX_READ_FILES
            || reader.read(&files)?.is_ok_and(|change| old_tests::are_due(&change));
    }
    Ok(state)
}
