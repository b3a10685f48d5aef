//! `testrun.get`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::classify::Bucket;
use crate::grade::ledger::SuiteLedger;
use crate::grade::ledger::rename;
use crate::model::case::{CaseId, Location, Status};
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::error::Result;
use crate::model::ids::{CasePattern, RunId};
use crate::model::text::{self, count};
use crate::model::word::{self, Word};
use crate::ops::branch::BranchLedgers;
use crate::ops::cases;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::json_size;
use crate::reply::page::{self, Page};
use crate::reply::tool_names::Tool;
use crate::store::{CaseNotes, Measures, Run, Tx};

const LISTED_MESSAGE_BYTES: usize = 600;
const HISTORY_RUNS: usize = 50;
const HISTORY_ENTRIES: usize = 10;

/// A case's status in a run, or its absence. In the order listed.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Listing {
    Fail,
    Pending,
    Skip,
    Pass,
    Missing,
}

impl From<Status> for Listing {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Pass,
            Status::Skip => Self::Skip,
            Status::Pending => Self::Pending,
            Status::Fail => Self::Fail,
        }
    }
}

/// Also takes the synonyms of a status.
fn listing<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<Listing>, D::Error> {
    let word = String::deserialize(deserializer)?;
    let listing =
        Status::from_word(&word).map_or_else(|| word::parse(&word), |status| Ok(status.into()));
    listing.map(Some).map_err(serde::de::Error::custom)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetRun {
    /// A run's id, or "latest".
    pub test_run_id: RunId,
    /// missing: the cases that the run should have had.
    #[serde(default, deserialize_with = "listing")]
    #[schemars(with = "Option<Word<Listing>>")]
    pub status: Option<Listing>,
    pub bucket: Option<Word<Bucket>>,
    /// One case, with its whole message and history; or a pattern with *.
    pub case_id: Option<CasePattern>,
    pub limit: Option<u32>,
    /// The last page's nextCursor.
    pub cursor: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunPage {
    pub test_run_id: RunId,
    pub total: u64,
    pub results: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// For one case, newest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<Past>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub case_id: CaseId,
    pub status: Listing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bucket: Option<Bucket>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
    #[serde(flatten)]
    pub notes: CaseNotes,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Past {
    pub test_run_id: RunId,
    pub status: Listing,
    pub created_at: Timestamp,
    pub git_sha: Option<String>,
}

pub fn get_run(ws: &Workspace, args: GetRun) -> Result<Reply<RunPage>> {
    let page = Page::new(args.limit, args.cursor.as_deref())?;
    let body = ws.read(|tx| {
        let run = ws.run(tx, &args.test_run_id)?;
        let mut branch = BranchLedgers::load(tx, &run.branch)?;
        let waived = branch.waivers(tx, Timestamp::now())?.cases();
        let ledger = branch.ledger(&run.suite);
        let one_case =
            args.case_id.as_ref().map(|id| tx.case_no(&id.literal())).transpose()?.flatten();

        let selected = select(ws, tx, &run, ledger, &args)?;
        let skipped = page.after.unwrap_or(0) as usize;
        let listed =
            selected.iter().flat_map(|(status, cases)| cases.iter().map(|case| (*status, case)));
        let reader = RowReader {
            tx,
            run: &run,
            measures: tx.measures(run.no)?,
            waived,
            is_whole: one_case.is_some(),
        };
        let rows = listed
            .zip(1..)
            .skip(skipped)
            .map(|((status, case), key)| Ok((key, reader.row(case, status)?)));
        let (results, next_cursor) = page.fill(rows)?;
        Ok(RunPage {
            total: selected.iter().map(|(_, cases)| cases.len()).sum(),
            results,
            next_cursor,
            history: one_case.map(|case| history(tx, &run, ledger, case)).transpose()?,
            test_run_id: run.id,
        })
    })?;
    let message = format!("{} of {}.", body.results.len(), count(body.total, "result"));
    Ok(Reply::new(ws.naming, message, body, &[Tool::Import, Tool::Verify]))
}

fn select(
    ws: &Workspace,
    tx: &Tx,
    run: &Run,
    ledger: &SuiteLedger,
    args: &GetRun,
) -> Result<Vec<(Listing, CaseSet)>> {
    let with_status = |status| (Listing::from(status), run.results.with_status(status).clone());
    let mut selected = Status::WORST_FIRST.map(with_status).to_vec();
    if args.status == Some(Listing::Missing) || args.case_id.is_some() {
        let failures = tx.failures_on(&run.branch)?;
        selected.push((
            Listing::Missing,
            ledger.counted_on(failures.iter().filter(|it| it.suite == run.suite))
                - &run.results.all(),
        ));
    }
    selected.retain(|(status, _)| args.status.is_none_or(|wanted| wanted == *status));

    let mut keep_only =
        |kept: CaseSet| selected.iter_mut().for_each(|(_, cases)| *cases = &*cases & &kept);
    if let Some(Word(bucket)) = args.bucket {
        let failures = tx.failures(run.no)?.into_iter();
        keep_only(
            failures
                .filter(|failure| failure.cause.bucket == bucket)
                .map(|failure| failure.case)
                .collect(),
        );
    }
    if let Some(pattern) = &args.case_id {
        keep_only(cases::find(ws, tx, pattern)?);
    }
    Ok(selected)
}

struct RowReader<'a> {
    tx: &'a Tx<'a>,
    run: &'a Run,
    measures: Measures,
    waived: CaseSet,
    is_whole: bool,
}

impl RowReader<'_> {
    fn row(&self, case: CaseNo, status: Listing) -> Result<Row> {
        let failure = self.tx.failure(self.run.no, case)?;
        let mut row = Row {
            case_id: self.tx.case_id(case)?,
            status,
            bucket: failure.as_ref().map(|failure| failure.cause.bucket),
            message: None,
            location: failure.and_then(|failure| failure.location),
            duration_ms: self.measures.millis.get(case),
            attempts: self.measures.retries.get(case).map(|retries| retries.saturating_add(1)),
            waived: self.waived.contains(case),
            notes: if self.is_whole { self.tx.case_notes(case)? } else { CaseNotes::default() },
        };
        let message = self.tx.message(self.run.no, case)?;
        let mut most = if self.is_whole { text::MAX_MESSAGE_BYTES } else { LISTED_MESSAGE_BYTES };
        loop {
            row.message =
                message.as_ref().map(|message| text::head_and_tail(message, most).into_owned());
            // Escaping can double a message, and steps can be many.
            if json_size(&row) <= page::MAX_BYTES {
                return Ok(row);
            } else if row.notes.steps.pop().is_none() {
                most = most * 3 / 4;
            }
        }
    }
}

fn history(tx: &Tx, run: &Run, ledger: &SuiteLedger, case: CaseNo) -> Result<Vec<Past>> {
    let ids = rename::with_former_ids(&[case].into_iter().collect(), &ledger.renames);
    let past = |run: Run| {
        let status = std::iter::once(case)
            .chain(ids.iter())
            .find_map(|id| run.results.status_of(id))?
            .into();
        Some(Past {
            test_run_id: run.id,
            status,
            created_at: run.created_at,
            git_sha: run.git.git_sha,
        })
    };
    let runs = tx.history(&run.branch, &run.suite, HISTORY_RUNS)?;
    Ok(runs.into_iter().filter_map(past).take(HISTORY_ENTRIES).collect())
}
