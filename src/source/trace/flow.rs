//! What skips, returns and conditions mean for the code after them.

use super::claims;
use crate::model::facts::{Claim, Excerpt};
use crate::model::outline::Skip;
use crate::model::term::Term;

/// Only the latest are kept, so that a long test does not take quadratic time.
const MAX_ASSUMPTIONS: usize = 16;

/// Whether what follows is passed by, and what does that.
#[derive(Clone, Default)]
pub struct Bypass {
    pub extent: Skip,
    pub cause: Option<Excerpt>,
}

impl Bypass {
    pub fn always(cause: Excerpt) -> Self {
        Self { extent: Skip::Always, cause: Some(cause) }
    }

    pub fn sometimes(cause: Option<Excerpt>) -> Self {
        Self { extent: if cause.is_some() { Skip::Conditional } else { Skip::None }, cause }
    }

    /// The further-reaching of the two.
    pub fn or(self, other: Self) -> Self {
        if other.extent > self.extent { other } else { self }
    }

    /// After a branch that ended in one of the two.
    fn either(self, other: Self) -> Self {
        if self.extent == other.extent { self } else { Self::sometimes(self.or(other).cause) }
    }
}

/// What the code so far means for the code that follows.
#[derive(Clone, Default)]
pub struct Flow {
    pub skip: Bypass,
    pub returned: Bypass,
    pub round_left: Bypass,
    /// What follows is not meant for this row or these arguments.
    pub is_finished: bool,
    /// The innermost branch has failed the test.
    pub has_failed: bool,
    /// Digests of the claims that follow from the conditions on the way here.
    pub assumptions: Vec<u64>,
}

impl Flow {
    pub fn bypass(&self) -> Bypass {
        self.skip.clone().or(self.returned.clone()).or(self.round_left.clone())
    }

    pub fn assumes(&self, claim: &Claim) -> bool {
        !self.assumptions.is_empty() && self.assumptions.contains(&claim.digest())
    }

    /// A step may change what was so.
    pub fn forget_assumptions(&mut self) {
        self.assumptions.clear();
    }

    pub fn assume(&mut self, condition: &Term, holds: bool) {
        self.assumptions.extend(claims::claims(condition, holds).iter().map(Claim::digest));
        self.assumptions.drain(..self.assumptions.len().saturating_sub(MAX_ASSUMPTIONS));
    }

    /// After a branch that ended in one of the two.
    pub fn either(self, other: Self) -> Self {
        let has_left = |flow: &Self| flow.bypass().extent == Skip::Always;
        Self {
            assumptions: match (has_left(&self), has_left(&other)) {
                (true, false) => other.assumptions,
                (false, true) => self.assumptions,
                _ => Vec::new(),
            },
            skip: self.skip.either(other.skip),
            returned: self.returned.either(other.returned),
            round_left: self.round_left.either(other.round_left),
            is_finished: self.is_finished && other.is_finished,
            has_failed: false,
        }
    }
}

/// A branch, as a failure inside it sees it.
#[derive(Clone)]
pub struct Guard {
    pub condition: Term,
    pub holds: bool,
    pub written: Excerpt,
    /// The condition under which the branch itself is reached.
    pub outer_condition: Option<Excerpt>,
}
