//! Git's failure to answer.

/// Why, as a clause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct GitError(pub(super) String);
