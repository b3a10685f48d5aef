//! How the program's types are kept in columns.

use bstr::ByteSlice;
use jiff::Timestamp;
use roaring::RoaringBitmap;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Error, Result, Row, RowIndex};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::classify::Bucket;
use crate::grade::content::{FileChange, FileChanges, Fingerprint};
use crate::grade::definitions::{FileKey, TestKey};
use crate::grade::failures::failure::{FailureKind, Stage};
use crate::grade::plans::Kind;
use crate::grade::plans::session::State;
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::decision::DecisionKind;
use crate::model::ids::{
    Branch, CasePattern, Commit, ContentNo, CriterionId, FeatureId, FindingId, Label, PlanId,
    Reason, ReleaseId, RunId, RunNo, SessionId, Suite, WorktreeKey,
};
use crate::model::word;

/// Keeps each of the types as the SQL value that `$to` makes of it and `$from` reads back.
macro_rules! columns {
    ($($kept:ty),+ => |$value:ident| $to:expr, |$column:ident| $from:expr) => {$(
        impl ToSql for $kept {
            fn to_sql(&self, assign: Assign) -> Result<()> {
                let $value = self;
                $to.to_sql(assign)
            }
        }

        impl FromSql for $kept {
            fn column_result($column: ValueRef<'_>) -> FromSqlResult<Self> {
                $from
            }
        }
    )+};
}

columns!(
    Branch, CasePattern, Commit, CriterionId, FeatureId, FindingId, Label, PlanId, Reason, ReleaseId, RunId, SessionId, Suite
        => |name| name.to_string(), |column| column.as_str()?.parse().map_err(FromSqlError::other)
);
columns!(
    Bucket, DecisionKind, FailureKind, Kind, Stage, State
    => |word| <&str>::from(*word), |column| word::parse(column.as_str()?).or(Err(FromSqlError::InvalidType))
);
columns!(CaseNo, ContentNo, RunNo => |no| no.0, |column| FromSql::column_result(column).map(Self));
columns!(
    FileKey, TestKey => |key| key.0.cast_signed(), |column| column.as_i64().map(|key| Self(key.cast_unsigned()))
);
columns!(WorktreeKey => |key| key.0.as_str(), |column| FromSql::column_result(column).map(Self));
columns!(CaseId => |id| id.as_str(), |column| column.as_str().map(CaseId::new));
columns!(
    Fingerprint => |print| print.0.to_be_bytes(),
    |column| FromSql::column_result(column).map(|bytes| Self(u128::from_be_bytes(bytes)))
);
columns!(CaseSet => |cases| bitmap(&cases.0)?, |column| read_bitmap(column).map(Self));

/// Null when empty, as most of a run's sets are.
pub fn bitmap(numbers: &RoaringBitmap) -> Result<Option<Vec<u8>>> {
    if numbers.is_empty() {
        return Ok(None);
    }
    let mut compact = numbers.clone();
    compact.optimize();
    let mut bytes = Vec::with_capacity(compact.serialized_size());
    compact
        .serialize_into(&mut bytes)
        .map_err(|error| Error::ToSqlConversionFailure(error.into()))?;
    Ok(Some(bytes))
}

pub fn read_bitmap(column: ValueRef) -> FromSqlResult<RoaringBitmap> {
    let Some(bytes) = column.as_blob_or_null()? else { return Ok(RoaringBitmap::new()) };
    let mut numbers = RoaringBitmap::deserialize_from(bytes).map_err(FromSqlError::other)?;
    // Runs are small to store, but slow to combine with scattered numbers.
    numbers.remove_run_compression();
    Ok(numbers)
}

pub struct Time(pub Timestamp);

columns!(
    Time => |time| time.0.as_microsecond(),
    |column| Timestamp::from_microsecond(column.as_i64()?).map(Self).map_err(FromSqlError::other)
);

pub fn time(row: &Row, column: impl RowIndex) -> Result<Timestamp> {
    row.get(column).map(|Time(time)| time)
}

pub fn optional_time(row: &Row, column: impl RowIndex) -> Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<Time>>(column)?.map(|Time(time)| time))
}

/// Each file as its path, a NUL, and its versions before and after. A version is a 0, or a 1 and a
/// little-endian u64.
pub struct Changes<T>(pub T);

impl ToSql for Changes<&FileChanges> {
    fn to_sql(&self, assign: Assign) -> Result<()> {
        let mut bytes = Vec::new();
        for (path, FileChange { before, after }) in self.0 {
            bytes.extend(path.iter().chain(&[0]));
            for version in [before, after] {
                bytes.push(version.is_some().into());
                bytes.extend(version.iter().flat_map(|version| version.to_le_bytes()));
            }
        }
        bytes.to_sql(assign)
    }
}

impl FromSql for Changes<FileChanges> {
    fn column_result(column: ValueRef<'_>) -> FromSqlResult<Self> {
        fn version(bytes: &mut &[u8]) -> Option<Option<u64>> {
            let is_there = *bytes.split_off_first()? == 1;
            let number = bytes.split_off(..if is_there { 8 } else { 0 })?;
            Some(number.try_into().ok().map(u64::from_le_bytes))
        }
        let (mut rest, mut changes) = (column.as_blob_or_null()?.unwrap_or_default(), Vec::new());
        while let Some((path, versions)) = rest.split_once_str("\0") {
            rest = versions;
            let (before, after) =
                version(&mut rest).zip(version(&mut rest)).ok_or(FromSqlError::InvalidType)?;
            changes.push((path.into(), FileChange { before, after }));
        }
        Ok(Self(FileChanges::from_iter(changes)))
    }
}

pub fn changes(row: &Row, column: impl RowIndex) -> Result<FileChanges> {
    row.get(column).map(|Changes(changes)| changes)
}

pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign) -> Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| Error::ToSqlConversionFailure(error.into()))?.to_sql(assign)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(column: ValueRef<'_>) -> FromSqlResult<Self> {
        let json = column.as_str_or_null()?.unwrap_or("null");
        serde_json::from_str(json).map(Self).map_err(FromSqlError::other)
    }
}

pub fn json<T: DeserializeOwned>(row: &Row, column: impl RowIndex) -> Result<T> {
    row.get(column).map(|Json(value)| value)
}
