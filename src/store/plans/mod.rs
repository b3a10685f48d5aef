//! Plans, sessions and acceptance criteria.

mod features;
mod points;
mod sessions;

pub use features::StoredCriterion;
pub use sessions::Session;
