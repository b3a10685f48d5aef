//! What `shipgate run` answers, beyond the verdict.

use std::path::PathBuf;

use serde::Serialize;

use crate::grade::verdict::Verdict;
use crate::model::ids::Suite;
use crate::model::text::quote;
use crate::ops::graded::Graded;
use crate::ops::tools::baseline::outdated_baseline;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;

#[derive(Serialize)]
pub struct Ran {
    /// The suite that the answer is for.
    #[serde(flatten)]
    pub graded: Graded,
    /// Every suite that was run, in order.
    pub suites: Vec<SuiteRun>,
    /// What the verdict's own lines leave out.
    #[serde(skip)]
    pub remarks: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SuiteRun {
    pub(super) suite: Suite,
    pub(super) command: String,
    pub(super) verdict: Verdict,
    pub(super) exit_code: i32,
    #[serde(skip)]
    pub(super) was_interrupted: bool,
    /// Its [`Graded::remarks`].
    #[serde(skip)]
    pub(super) remarks: String,
    /// If it went wrong and no failed test says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) output_tail: Option<String>,
    /// The runner's output, if it was not shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) log: Option<PathBuf>,
    /// The arguments that record the run, if the store could not be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) import: Option<ImportCall>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportCall {
    pub(super) paths: [PathBuf; 1],
    pub(super) exit_code: i32,
    pub(super) suite: Suite,
    pub(super) cwd: PathBuf,
}

pub fn answer(ws: &Workspace, reply: Reply<Graded>, suites: Vec<SuiteRun>) -> Reply<Ran> {
    let Reply { message, body: mut graded, mut next_tools, session } = reply;
    let mut remarks = Vec::new();
    let verdict_of = |run: &SuiteRun| format!("{} {}", quote(&run.suite), run.verdict);
    match suites.len() {
        0 => remarks.push("No suite is due, so none was run.".to_owned()),
        1 => {}
        _ => remarks.push(format!(
            "Suites run: {}.",
            suites.iter().map(verdict_of).collect::<Vec<_>>().join(", ")
        )),
    }
    let others = suites.iter().filter(|it| it.suite != graded.run.suite && !it.remarks.is_empty());
    remarks.extend(others.map(|run| format!("Suite {}:{}", quote(&run.suite), run.remarks)));
    // A baseline that cannot be read is for `grade` and `audit` to refuse.
    remarks.extend(outdated_baseline(ws).ok().flatten());
    let own = suites.iter().find(|run| run.suite == graded.run.suite);
    if let Some(SuiteRun { log: Some(log), output_tail, .. }) = own {
        remarks.push(format!("The runner's output is in {}", log.display()));
        // Marked, so that no line of it is taken for ours, or for a command to a CI system.
        remarks.extend(
            output_tail.iter().flat_map(|tail| tail.lines()).map(|line| format!("| {line}")),
        );
    }

    let calls = suites.iter().filter_map(|run| serde_json::to_string(run.import.as_ref()?).ok());
    let calls: Vec<_> =
        calls.map(|arguments| format!("{} {arguments}", Tool::Import.dotted())).collect();
    if !calls.is_empty() {
        let store = ws.store.path().display();
        remarks.push(format!(
            "Nothing was recorded, because {store} cannot be written from here. To record it, call:"
        ));
        remarks.extend(calls);
        graded.snapshot.origin.test_run_id = None;
        next_tools = vec![Tool::Import.dotted().into()];
    }
    let message = [&[message][..], &remarks].concat().join("\n");
    Reply { message, body: Ran { graded, suites, remarks }, next_tools, session }
}
