//! What runs in the copy have shown.

use rusqlite::params;

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, json};
use crate::grade::content::Fingerprint;
use crate::grade::proof::at_base::BaseTrial;
use crate::grade::proof::record::Proof;
use crate::model::ids::{ContentNo, Suite};
use crate::model::term::digest;

impl Tx<'_> {
    /// Those of every suite, newest first.
    pub fn proofs(&self, content: ContentNo) -> Result<Vec<(Suite, Proof)>> {
        let sql = "SELECT suite, proof FROM proofs WHERE content = ?1 ORDER BY rowid DESC";
        let mut proofs: Vec<(Suite, Proof)> =
            self.all(sql, [content], |row| Ok((row.get(0)?, json(row, 1)?)))?;
        for failure in proofs.iter_mut().flat_map(|(_, proof)| &mut proof.old_tests.failures) {
            failure.no = self.case_no(&failure.case)?;
        }
        Ok(proofs)
    }

    pub fn save_proof(&self, content: ContentNo, suite: &Suite, proof: &Proof) -> Result<()> {
        let change = digest(&proof.change).cast_signed();
        let sql = "INSERT OR REPLACE INTO proofs VALUES (?1, ?2, ?3, ?4)";
        self.execute(sql, params![content, suite, change, Json(proof)]).map(drop)
    }

    pub fn base_trial(&self, base: Fingerprint, suite: &Suite) -> Result<BaseTrial> {
        let sql = "SELECT trial FROM base_trials WHERE base = ?1 AND suite = ?2";
        Ok(self.first(sql, params![base, suite], |row| json(row, 0))?.unwrap_or_default())
    }

    pub fn save_base_trial(&self, base: Fingerprint, suite: &Suite, it: &BaseTrial) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO base_trials VALUES (?1, ?2, ?3)";
        self.execute(sql, params![base, suite, Json(it)]).map(drop)
    }
}
