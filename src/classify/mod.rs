//! Names the cause of a failure from its message.
//!
//! [`message_lines`] cuts the message down to the lines that say something. The table in [`rules`]
//! puts those in a bucket, [`signature`] hashes them and [`excerpt`] quotes them.

mod bucket;
mod excerpt;
mod line;
mod matcher;
mod message_lines;
mod quotes;
mod rules;
mod shape;
mod signature;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::Arc;

use foldhash::HashMap;

pub use bucket::Bucket;
pub use signature::Signature;

use crate::model::case::{Failure, FailureWord, Phase};
use message_lines::MessageLines;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub bucket: Bucket,
    pub signature: Signature,
    /// What went wrong, on one short line that is never empty.
    pub excerpt: Arc<str>,
}

/// The cause of each failure, in their order.
pub fn diagnose_each(failures: &[&Failure]) -> Vec<Cause> {
    // One broken fixture fails thousands of tests in the same words, so each wording is done once.
    let mut known = HashMap::default();
    let causes = failures.iter().map(|failure| {
        let key = (&*failure.message, failure.phase as u8, failure.called.map(|word| word as u8));
        known.entry(key).or_insert_with(|| diagnose(failure)).clone()
    });
    causes.collect()
}

fn diagnose(failure: &Failure) -> Cause {
    let lines = MessageLines::of(&failure.message);
    let bucket = bucket_of(failure, &lines);
    let summary = lines.summary();
    Cause { bucket, signature: Signature::of(bucket, &summary), excerpt: excerpt::of(&summary) }
}

/// The phase that the report gives outranks the wording, except that a test which timed out waiting
/// for an element goes in the element's bucket. `<failure>` or `<error>` outranks only a guess,
/// since many runners write one of them for everything.
fn bucket_of(failure: &Failure, lines: &MessageLines) -> Bucket {
    if failure.phase == Phase::Setup {
        return Bucket::Setup;
    }
    let rule = matcher::first_rule_met(lines);
    let rule = rule.filter(|rule| !(rule.is_guess && failure.called.is_some()));
    match rule.map(|rule| rule.bucket) {
        Some(element @ (Bucket::SelectorNotFound | Bucket::ElementNotInteractable)) => element,
        _ if failure.phase == Phase::TimedOut => Bucket::Timeout,
        _ if trace::passes_through_hook(&failure.message) => Bucket::Setup,
        Some(worded) => worded,
        None => match failure.called {
            Some(FailureWord::Failure) => Bucket::Assertion,
            Some(FailureWord::Error) => Bucket::Exception,
            None => Bucket::Other,
        },
    }
}
