//! What the runs in the copy leave to be stored.

use serde::{Deserialize, Serialize};

use crate::grade::content::Fingerprint;
use crate::grade::proof::at_base::BaseTrial;
use crate::grade::proof::record::Proof;
use crate::model::error::Result;
use crate::model::ids::Suite;
use crate::ops::context::RunContext;
use crate::ops::workspace::Workspace;
use crate::store::Access;

/// Where a sandbox keeps `run` from the store, this travels with the reports.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// With the fingerprint of the content that it is of.
    pub proof: Option<(u128, Proof)>,
    /// With that of the base.
    pub at_base: Option<(u128, BaseTrial)>,
}

impl Evidence {
    /// A proof of other files than the context's is dropped.
    pub fn save(&self, ws: &Workspace, context: &RunContext, suite: &Suite) -> Result<()> {
        let here = context.worktree().map(|worktree| worktree.fingerprint().0);
        ws.transact(Access::Create, |tx| {
            if let Some((base, trial)) = &self.at_base {
                tx.save_base_trial(Fingerprint(*base), suite, trial)?;
            }
            if let Some((_, proof)) = self.proof.as_ref().filter(|it| Some(it.0) == here)
                && let Some(content) = context.identify(tx, None)?
            {
                tx.save_proof(content, suite, proof)?;
            }
            Ok(())
        })
    }
}
