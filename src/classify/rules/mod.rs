//! The table that puts a message in a bucket. The first rule that a message meets decides.

mod assertions;
mod elements;
mod errors;
mod fallbacks;
mod phrases;
mod rule;
mod setup;
mod snapshots;

pub use rule::Rule;

/// Firm wording comes before loose, so that `expected "timeout"` is an assertion and not a timeout.
/// A new kind of message goes into `samples.txt` too.
const STEPS: [&[Rule]; 14] = [
    setup::NEVER_STARTED,
    assertions::EXPECTED_ERRORS,
    snapshots::SNAPSHOTS,
    assertions::COMPARED_VALUES,
    elements::FRAMEWORK_WORDING,
    setup::HOOKS,
    errors::THROWN_AS_ASSERTIONS,
    assertions::OTHER_CHECKS,
    setup::MISSING_PARTS,
    errors::FAULTS_IN_CODE,
    elements::INFORMAL_WORDING,
    errors::NETWORK_AND_TIMEOUTS,
    fallbacks::LOOSE_WORDING,
    fallbacks::GRAMMAR,
];

pub fn in_order() -> impl Iterator<Item = &'static Rule> {
    STEPS.into_iter().flatten()
}
