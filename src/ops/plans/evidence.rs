//! Shows a checker the evidence from each source: the caller, a report, a stored run.

use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::grade::plans::{Checker, Item, TestRow};
use crate::model::case::{CaseId, Status};
use crate::model::error::Result;
use crate::model::ids::RunId;
use crate::ops::workspace::Workspace;
use crate::report::{self, ReportError, Stdin};

/// An item from the caller, which may be any JSON value.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub struct Given {
    json: String,
    row: Option<TestRow>,
}

impl From<Value> for Given {
    fn from(item: Value) -> Self {
        Self { json: item.to_string(), row: test_row(&item) }
    }
}

impl JsonSchema for Given {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Given".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "object"}]})
    }
}

fn test_row(item: &Value) -> Option<TestRow> {
    let texts =
        |keys: [&'static str; 2]| keys.into_iter().filter_map(|key| item.get(key)?.as_str());
    let id = CaseId::new(texts(["nodeid", "caseId"]).next()?);
    // As in a report, a word that we do not know is a failure.
    let stated = texts(["outcome", "status"])
        .map(|word| Status::from_word(word).unwrap_or(Status::Fail))
        .max()?;
    let has_stages =
        ["setup", "call"].iter().any(|stage| item.get(stage).is_some_and(Value::is_object));
    let graded = has_stages.then(|| report::pytest_case(&item.to_string())).flatten();
    Some(TestRow { id, status: graded.map_or(stated, |case| case.outcome.status()) })
}

pub fn show_given(checker: &mut Checker, items: &[Given]) {
    for item in items {
        checker.observe(&Item { json: &item.json, test_row: &|| item.row.clone() });
    }
}

/// Returns the number of rows. If the report proves unusable, the checker is left as it was.
pub fn show_report(
    ws: &Workspace,
    checker: &mut Checker,
    path: &Path,
) -> std::result::Result<u64, ReportError> {
    let mut attempt = checker.clone();
    if path.is_file()
        && let Some(rows) = show_pytest_rows(ws, &mut attempt, path)?
    {
        *checker = attempt;
        return Ok(rows);
    }
    let paths = [path.to_string_lossy().into_owned()];
    let cases =
        report::merge(report::read_all(&paths, &ws.base, Stdin::Refused, &*ws.progress)?.reports)?;
    for case in &cases {
        let message = case.outcome.failure().map(|failure| &*failure.message);
        Row { case_id: &case.id, status: case.outcome.status(), message }.show(checker);
    }
    Ok(cases.len() as u64)
}

/// Returns the number of rows, or None if the file is no pytest-json-report.
fn show_pytest_rows(
    ws: &Workspace,
    checker: &mut Checker,
    path: &Path,
) -> std::result::Result<Option<u64>, ReportError> {
    let mut rows = 0;
    let is_pytest = report::pytest_rows(path, &*ws.progress, &mut |json| {
        rows += 1;
        checker.observe(&Item { json, test_row: &|| test_row(&serde_json::from_str(json).ok()?) });
    })?;
    Ok(is_pytest.then_some(rows))
}

/// Returns the number of rows.
pub fn show_run(ws: &Workspace, checker: &mut Checker, id: &RunId) -> Result<u64> {
    ws.read(|tx| {
        let run = ws.run(tx, id)?;
        let cases = run.results.all();
        let names = tx.names(&cases)?;
        for (case_id, case) in names.smallest(&cases, usize::MAX) {
            let status = run.results.status_of(case).unwrap_or(Status::Pending);
            let message = if status == Status::Fail { tx.message(run.no, case)? } else { None };
            Row { case_id, status, message: message.as_deref() }.show(checker);
        }
        Ok(cases.len())
    })
}

/// A result as evidence, in the shape that `testrun.get` gives.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    case_id: &'a CaseId,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

impl Row<'_> {
    fn show(&self, checker: &mut Checker) {
        let json = serde_json::to_string(self).unwrap_or_default();
        checker.observe(&Item {
            json: &json,
            test_row: &|| Some(TestRow { id: self.case_id.clone(), status: self.status }),
        });
    }
}
