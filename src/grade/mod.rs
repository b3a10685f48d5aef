//! Every rule that decides. Plain values in, plain values out: nothing here reads a file, a clock or
//! the environment.

pub mod arrival;
pub mod audit;
pub mod bare_name;
pub mod base;
pub mod content;
pub mod content_results;
pub mod definitions;
pub mod failures;
pub mod file_kinds;
pub mod freshness;
pub mod ledger;
pub mod plans;
pub mod proof;
pub mod readiness;
pub mod results;
pub mod since_run;
pub mod stop;
pub mod turns;
pub mod verdict;
pub mod waivers;

#[cfg(test)]
pub mod testing;
