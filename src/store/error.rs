//! Why the store could not be used.

use rusqlite::ErrorCode;

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("Another process is holding the store. Try again.")]
    Busy,
    #[error("The store is in format {0}, from a newer Shipgate. Upgrade Shipgate to use it.")]
    Newer(u32),
    #[error("The store is another program's database. Point SHIPGATE_DB at a file of its own.")]
    Foreign,
    #[error("The store is damaged ({0}). Restore it, or move it away to start afresh.")]
    Damaged(String),
    #[error(
        "The store cannot be used ({0}). Check that its folder is writable and its disk has room, or set SHIPGATE_DB."
    )]
    Unusable(String),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(
                ErrorCode::CannotOpen
                | ErrorCode::DiskFull
                | ErrorCode::PermissionDenied
                | ErrorCode::ReadOnly
                | ErrorCode::SystemIoFailure
                | ErrorCode::OutOfMemory
                | ErrorCode::FileLockingProtocolFailed,
            ) => Self::Unusable(error.to_string()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}
