//! The rules. Plain values in, plain values out: nothing here reads a file, a clock or the
//! environment.

pub mod cause;
pub mod concern;
pub mod content;
pub mod criteria;
pub mod freshness;
mod hint;
pub mod history;
pub mod line;
pub mod message;
pub mod next_step;
pub mod plan;
pub mod readiness;
pub mod rename;
pub mod results;
pub mod session;
pub mod set;
pub mod snapshot;

/// The size of a value as a reply would carry it.
pub fn json_size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

#[cfg(test)]
mod testing;
