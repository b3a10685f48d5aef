//! A refusal, as a tool or a command reports it.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::report::ReportError;
use crate::store::StoreError;
use crate::watch::Cancelled;

pub type Result<T> = std::result::Result<T, Error>;

words! {
    pub enum ErrorCode {
        BadArgument = "bad_argument",
        RunNotFound = "run_not_found",
        SessionNotFound = "session_not_found",
        FeatureNotFound = "feature_not_found",
        CriterionNotFound = "criterion_not_found",
        CaseNotFound = "case_not_found",
        BadReport = "bad_report",
        ResultLocked = "result_locked",
        NotShippable = "not_shippable",
        TooLarge = "too_large",
        StoreBusy = "store_busy",
        StoreError = "store_error",
        Internal = "internal",
        NoTask = "no_task",
        NoCriticalPoints = "no_critical_points",
        BadCriticalPoints = "bad_critical_points",
        BadKind = "bad_kind",
        NoPlanId = "no_plan_id",
        PlanNotFound = "plan_not_found",
        NoEvidence = "no_evidence",
        BadEvidence = "bad_evidence",
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{hint}")]
pub struct Error {
    pub code: ErrorCode,
    /// The cause and the remedy.
    pub hint: String,
}

impl ErrorCode {
    pub fn with(self, hint: impl Into<String>) -> Error {
        Error { code: self, hint: hint.into() }
    }
}

impl Error {
    pub fn bad_argument(field: &str, problem: impl std::fmt::Display) -> Self {
        ErrorCode::BadArgument.with(format!("`{field}`: {problem}."))
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut error = serializer.serialize_struct("Error", 3)?;
        error.serialize_field("error", &self.code)?;
        error.serialize_field("hint", &self.hint)?;
        error.serialize_field("retryable", &(self.code == ErrorCode::StoreBusy))?;
        error.end()
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        ErrorCode::Internal.with("The call was cancelled, and changed nothing.")
    }
}

impl From<ReportError> for Error {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Bad(..) => ErrorCode::BadReport.with(error.to_string()),
            ReportError::TooLarge(..) => ErrorCode::TooLarge.with(error.to_string()),
            ReportError::Cancelled(..) => Cancelled.into(),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let code = match error {
            StoreError::Busy => ErrorCode::StoreBusy,
            _ => ErrorCode::StoreError,
        };
        code.with(error.to_string())
    }
}
