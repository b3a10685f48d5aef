//! Opens the store's file and brings its format up to date.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::error::{Result, StoreError};
use super::migrations::MIGRATIONS;
use super::transaction::Tx;

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"Ship");
const CACHE_KIBIBYTES: i32 = 32 << 10;
const PATIENCE: Duration = Duration::from_secs(15);

/// A store that does not exist yet reads as an empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// For work on something already stored, which can only be refused if there is no store.
    Update,
    Create,
}

/// Opened for each call, so that no process holds on to a file that has been moved or replaced.
#[derive(Clone, Debug)]
pub struct Store {
    path: PathBuf,
}

impl Store {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its own, and those that SQLite keeps beside it.
    pub fn files(&self) -> [PathBuf; 4] {
        ["", "-wal", "-shm", "-journal"].map(|suffix| {
            let mut name = self.path.clone().into_os_string();
            name.push(suffix);
            name.into()
        })
    }

    /// Gives the room that deleted rows took back to the disk.
    pub fn compact(&self) -> Result<()> {
        Ok(connect(&self.path, Access::Update)?.execute_batch("VACUUM")?)
    }

    /// Returns once the work is durable. If it fails, nothing has changed.
    pub fn transact<T, E: From<StoreError>>(
        &self,
        access: Access,
        work: impl FnOnce(&Tx) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let mut connection = connect(&self.path, access)?;
        let behavior = match access {
            Access::Read => TransactionBehavior::Deferred,
            Access::Update | Access::Create => TransactionBehavior::Immediate,
        };
        let transaction =
            connection.transaction_with_behavior(behavior).map_err(StoreError::from)?;
        let done = work(&Tx(&transaction))?;
        transaction.commit().map_err(StoreError::from)?;
        Ok(done)
    }
}

fn connect(path: &Path, access: Access) -> Result<Connection> {
    let unusable = |error: std::io::Error| StoreError::Unusable(error.to_string());
    if !path.try_exists().map_err(unusable)? {
        if access != Access::Create {
            let mut empty = Connection::open_in_memory()?;
            migrate(&mut empty)?;
            return Ok(empty);
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(unusable)?;
        }
        create_private(path).map_err(unusable)?;
    } else if !path.is_file() {
        return Err(StoreError::Unusable("it is not a regular file".to_owned()));
    }

    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(96);
    // Asked before anything is written, so that a file we refuse is left as it was.
    let version = version(&connection)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    connection.pragma_update(None, "cache_size", -CACHE_KIBIBYTES)?;
    if version < MIGRATIONS.len() {
        #[cfg(unix)]
        make_private(path);
        enable_wal(&connection)?;
        migrate(&mut connection)?;
    }
    Ok(connection)
}

/// The store holds test output and uncommitted code. SQLite gives its other files the same mode.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut file = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.append(true).create(true).open(path).map(drop)
}

/// For a store that an older Shipgate made readable to all.
#[cfg(unix)]
fn make_private(path: &Path) {
    if let Err(error) =
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
    {
        tracing::debug!("the store keeps its permissions: {error}");
    }
}

fn version(connection: &Connection) -> Result<usize> {
    let sql = "SELECT user_version, application_id, EXISTS (SELECT * FROM sqlite_schema)
               FROM pragma_user_version, pragma_application_id";
    match connection.query_row(sql, [], |row| <(u32, i32, bool)>::try_from(row))? {
        (0, 0, false) => Ok(0),
        (version, APPLICATION_ID, _) if version as usize > MIGRATIONS.len() => {
            Err(StoreError::Newer(version))
        }
        (version, APPLICATION_ID, _) => Ok(version as usize),
        _ => Err(StoreError::Foreign),
    }
}

/// SQLite does not wait for rivals while it changes the journal mode.
fn enable_wal(connection: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL").map_err(StoreError::from) {
            Err(StoreError::Busy) if started.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(5))
            }
            done => return done,
        }
    }
}

fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Asked again under the lock: a rival may have done the work.
    for migration in &MIGRATIONS[version(&transaction)?..] {
        migration(&Tx(&transaction))?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}
