//! `testrun.record_results`.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::case::{Case, Failure, Outcome, Phase, Status};
use crate::model::error::{Error, Result};
use crate::model::ids::{CasePattern, RunId};
use crate::model::text::{self, MAX_MESSAGE_BYTES, count, quote};
use crate::ops::context::RunContext;
use crate::ops::ingest::Incoming;
use crate::ops::ingest::batch::{Batch, FreshRange, ResultOrigin};
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Record {
    test_run_id: RunId,
    results: Vec<Reported>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Reported {
    case_id: CasePattern,
    /// pass, fail, skip or pending.
    #[schemars(with = "String")]
    status: StatusWord,
    /// The failure's text, unedited.
    message: Option<String>,
    duration_ms: Option<f64>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct StatusWord(Status);

impl TryFrom<String> for StatusWord {
    type Error = String;

    fn try_from(word: String) -> std::result::Result<Self, String> {
        let status = Status::from_word(&word).map(Self);
        status.ok_or_else(|| format!("use pass, fail, skip or pending, not \"{}\"", quote(&word)))
    }
}

impl Reported {
    fn into_case(self, position: usize) -> Result<Case> {
        if self.duration_ms.is_some_and(|millis| millis < 0.0) {
            return Err(Error::bad_argument(
                &format!("results[{position}].durationMs"),
                "it cannot be negative",
            ));
        }
        let kept =
            |message: String| text::head_and_tail(&text::plain(&message), MAX_MESSAGE_BYTES).into();
        let outcome = match self.status.0 {
            Status::Pass => Outcome::Pass { retries: 0 },
            Status::Fail => Outcome::Fail(Box::new(Failure::new(
                Phase::Test,
                &self.message.unwrap_or_default(),
            ))),
            Status::Skip => Outcome::Skip { reason: self.message.map(kept) },
            Status::Pending => Outcome::Pending,
        };
        Ok(Case {
            id: self.case_id.literal(),
            outcome,
            duration_ms: self.duration_ms.map(|millis| millis.round() as u32),
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    test_run_id: RunId,
    recorded: usize,
}

pub fn record(ws: &Workspace, args: Record) -> Result<Reply<Recorded>> {
    let cases = worst_of_each(args.results)?;
    let recorded = cases.len();
    let context = RunContext::for_results(ws, Some(&args.test_run_id), &[])?;
    let fresh = vec![FreshRange { cases: 0..recorded, as_of: Timestamp::MAX }];
    let batch = Batch { cases, fresh, origin: ResultOrigin::TypedIn };
    let (test_run_id, incoming) = ws.read(|tx| {
        let run = ws.run(tx, &args.test_run_id)?;
        Ok((run.id.clone(), Incoming::observe(tx, context, Some(&run), None, batch)?))
    })?;
    if recorded > 0 {
        ws.update(|tx| {
            let mut run = ws.run(tx, &test_run_id)?;
            let branch = incoming.enter_branch(tx, Some(&run))?;
            let content = incoming.observed.context.identify(tx, run.content)?;
            let (assessor, failures) = incoming.write(ws, tx, &mut run, branch, content)?;
            incoming.observed.remember(
                tx,
                &assessor.grade(ws, run, None, failures)?.judgement,
                false,
            )
        })?;
    }
    let message = format!("Recorded {}.", count(recorded as u64, "result"));
    Ok(Reply::new(ws.naming, message, Recorded { test_run_id, recorded }, &[Tool::Verify]))
}

fn worst_of_each(results: Vec<Reported>) -> Result<Vec<Case>> {
    // Between two failures the message decides, so that their order does not.
    fn rank(case: &Case) -> (Status, Option<&str>) {
        (case.outcome.status(), case.outcome.failure().map(|failure| &*failure.message))
    }
    let (mut cases, mut positions) = (Vec::<Case>::new(), HashMap::new());
    for (position, reported) in results.into_iter().enumerate() {
        let case = reported.into_case(position)?;
        match positions.entry(case.id.clone()) {
            Entry::Vacant(vacant) => {
                vacant.insert(cases.len());
                cases.push(case);
            }
            Entry::Occupied(earlier) if rank(&case) > rank(&cases[*earlier.get()]) => {
                cases[*earlier.get()] = case
            }
            Entry::Occupied(_) => {}
        }
    }
    Ok(cases)
}
