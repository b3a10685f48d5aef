//! Whether the work is ready: every required test has passed on these very files, and the change
//! has weakened no test. [`judge`] is the one function that says so.

mod concern;
mod facts;
pub mod findings;
mod new_tests;
pub mod required;
mod rules;
mod standing;
mod suite;
#[cfg(test)]
mod tests;

pub use self::concern::{CodeChange, Concern, ConcernCode, Objection, Readiness, Shortage};
pub use self::facts::{ChangesSinceRun, ContentFacts, Facts, RunFacts, RunFlags};
pub use self::standing::{RunOnContent, Standing, judge, speaking_run};
pub use self::suite::{Declared, SuiteFacts, SuiteHistory};
