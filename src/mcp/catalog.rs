//! The tools: one table gives their descriptions, schemas, annotations and dispatch.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rmcp::model::{self, JsonObject, MetaObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{arguments, schema};
use crate::model::error::{Error, ErrorCode, Result};
use crate::ops::advisor;
use crate::ops::{self, Workspace};
use crate::reply::tool_names::{Tool, ToolNaming};

/// What follows the first line.
const INSTRUCTIONS: &str = "\
Shipgate grades test runs by fixed rules. Its tools never run tests: you do, in the shell.
1. That command runs the suites that are due and answers with the verdict; pdlc.verify gives it again. For some of \
the tests, add -- and your own command. If it prints a testrun.import call, make that call.
2. Or have the runner write a report, and call testrun.import with the report's path and exitCode.
3. On a fail, follow snapshot.nextStep (testrun.get has the whole message), fix and run again.
4. You are done only when readiness.ready is true. Otherwise each blocking concern says how to clear it. Any edit \
after the run needs a new run, and skipping or deleting a failing test does not clear its failure.
Waive, retire or accept a concern only with the user's agreement, and tell them of any non-blocking concern.
To track a feature: project.initialize, feature.implement, feature.verify, testrun.import, pdlc.verify with the \
sessionId, release.ship. Every reply's nextTools lists the usual next call first. regression.freeze makes passing \
cases required from then on.
To check a list of points against evidence: qa_plan first, then verify_plan with strict true.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    /// Can set aside what verdicts rest on. Headless Codex cancels these.
    Overrides,
}

pub struct Entry {
    tool: Tool,
    effect: Effect,
    description: &'static str,
    schema: Arc<JsonObject>,
    run: Box<Handler>,
}

type Handler = dyn Fn(&Workspace, Value, &JsonObject) -> Result<Value> + Send + Sync;

static CATALOG: LazyLock<[Entry; 18]> = LazyLock::new(|| {
    use Effect::{Adds, Overrides, Reads};
    [
        Entry::new(
            Tool::Import,
            Adds,
            ops::import,
            "Call after running tests. Reads the runner's reports (JUnit XML, pytest, Jest, Vitest, Playwright, \
             Mocha, Go, cargo, TAP, .NET, CTRF, Cucumber, RSpec) into a new run and replies as pdlc.verify does.",
        ),
        Entry::new(
            Tool::Verify,
            Adds,
            ops::verify,
            "Call before saying that work is done. Grades a run: the verdict, failures by cause, the next step, \
             and readiness, which says whether a pass is about the code as it is now. Done means readiness.ready.",
        ),
        Entry::new(
            Tool::GetRun,
            Reads,
            ops::get_run,
            "Lists a run's results, failures first. Call with caseId to read a failure's whole message and history.",
        ),
        Entry::new(Tool::ListRuns, Reads, ops::list_runs, "Lists runs, newest first."),
        Entry::new(
            Tool::Audit,
            Reads,
            ops::audit,
            "Call after editing tests. Reads their source and lists what the change did to them: tests \
             removed, disabled or emptied, and checks loosened, block; the rest are notes for the user.",
        ),
        Entry::new(
            Tool::Accept,
            Overrides,
            ops::accept,
            "Accepts findings of change.audit, so that they no longer block. Only with the user's agreement; the \
             reason is logged. Accepting a removed or disabled test retires its cases.",
        ),
        Entry::new(
            Tool::CreateRun,
            Adds,
            ops::create_run,
            "Opens an empty run, for results that have no report. With a report, testrun.import is enough.",
        ),
        Entry::new(
            Tool::Record,
            Adds,
            ops::record,
            "Records results in a run, all or nothing, replacing earlier ones. Only for checks that write no \
             report: the verdict marks them self-reported.",
        ),
        Entry::new(
            Tool::Initialize,
            Adds,
            ops::initialize,
            "Starts a session, which tracks one piece of work from plan to release. Optional.",
        ),
        Entry::new(
            Tool::ListSessions,
            Reads,
            ops::list_sessions,
            "Lists sessions and their states, newest first.",
        ),
        Entry::new(
            Tool::Implement,
            Adds,
            ops::implement,
            "Call before coding a feature. Stores its acceptance criteria and returns their ids.",
        ),
        Entry::new(
            Tool::TieCases,
            Adds,
            ops::tie_cases,
            "Ties test cases, run yet or not, to a feature's criteria, and shows which criteria have none.",
        ),
        Entry::new(
            Tool::UpdateCase,
            Overrides,
            ops::update_case,
            "Edits a case. Call with renameTo after renaming a test, or with retire after removing one with the \
             user's agreement. Both are logged. A test that moves with its checks intact needs no call.",
        ),
        Entry::new(
            Tool::Waive,
            Overrides,
            ops::waive,
            "Leaves a criterion or some cases out of every verdict, or revokes that. Only with the user's \
             agreement; the reason is logged.",
        ),
        Entry::new(
            Tool::Freeze,
            Overrides,
            ops::freeze,
            "Adds a run's passing cases to this branch's baseline. Later runs fail unless all of them pass.",
        ),
        Entry::new(
            Tool::Ship,
            Adds,
            ops::ship,
            "Call when the user wants to release. Grades the run afresh and records a release if it is a ready \
             pass. It tags, pushes and deploys nothing.",
        ),
        Entry::new(
            Tool::Plan,
            Adds,
            ops::create_plan,
            "Call before a task. Stores the critical points that will show it is done, and returns a plan_id \
             for verify_plan.",
        ),
        Entry::new(
            Tool::VerifyPlan,
            Reads,
            ops::verify_plan,
            "Call after a task. Checks each of a plan's points against evidence, a report or a stored run. A \
             mention of the hint satisfies a point, but not in the id of a failed or skipped test. With strict, \
             only a passed test does.",
        ),
    ]
});

impl Entry {
    fn new<Arguments, Reply>(
        tool: Tool,
        effect: Effect,
        op: fn(&Workspace, Arguments) -> Result<Reply>,
        description: &'static str,
    ) -> Self
    where
        Arguments: DeserializeOwned + JsonSchema + 'static,
        Reply: Serialize + 'static,
    {
        let run = move |ws: &Workspace, arguments, schema: &JsonObject| {
            let reply = op(ws, arguments::decode(arguments, schema)?)?;
            serde_json::to_value(reply).map_err(|error| {
                ErrorCode::Internal.with(format!("The reply could not be written: {error}."))
            })
        };
        Self {
            tool,
            effect,
            description,
            schema: Arc::new(schema::of::<Arguments>()),
            run: Box::new(run),
        }
    }

    pub fn call(&self, ws: Workspace, mut arguments: JsonObject) -> Result<Value> {
        arguments::repair(&mut arguments, &self.schema);
        let ws = match arguments.shift_remove("cwd") {
            None => ws,
            Some(Value::String(cwd)) => ws.moved_to(&PathBuf::from(cwd))?,
            Some(_) => {
                return Err(Error::bad_argument("cwd", "give a directory's path as a string"));
            }
        };
        (self.run)(&ws, arguments.into(), &self.schema)
    }

    fn listed(&self, naming: ToolNaming) -> model::Tool {
        let gives_verdict = matches!(self.tool, Tool::Import | Tool::Verify);
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Overrides)
            .open_world(gives_verdict && advisor::is_configured());
        let mut tool = model::Tool::new(
            naming.name(self.tool),
            spelt(self.description, naming),
            Arc::clone(&self.schema),
        );
        if gives_verdict {
            // Claude Code otherwise shows the model only a tool's name until it searches for it.
            tool = tool.with_meta(MetaObject(JsonObject::from_iter([(
                "anthropic/alwaysLoad".to_owned(),
                true.into(),
            )])));
        }
        tool.with_annotations(annotations)
    }
}

/// By either spelling.
pub fn find(name: &str) -> Option<&'static Entry> {
    let spellings = [ToolNaming::Dotted, ToolNaming::Underscore];
    CATALOG.iter().find(|entry| spellings.iter().any(|naming| naming.name(entry.tool) == name))
}

pub fn listing(naming: ToolNaming) -> Vec<model::Tool> {
    CATALOG.iter().map(|entry| entry.listed(naming)).collect()
}

/// The first line stands alone, because some clients show no more.
pub fn instructions(naming: ToolNaming, start: &Path) -> String {
    format!(
        "Before you say that tests pass or that work is done, run {} in the shell, until it says \
         \"Ready to ship\".\n{}",
        ops::how_to_run(start),
        spelt(INSTRUCTIONS, naming)
    )
}

fn spelt(text: &str, naming: ToolNaming) -> String {
    CATALOG.iter().fold(text.to_owned(), |text, entry| {
        text.replace(entry.tool.dotted(), &naming.name(entry.tool))
    })
}
