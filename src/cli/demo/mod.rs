//! `shipgate demo`: plays an agent against the real server, in a scratch repository.

mod agent;

use std::io;

use serde_json::json;

use self::agent::Agent;
use super::format::Format;
use super::output;
use crate::model::error::{ErrorCode, Result};
use crate::reply::tool_names::Tool;

const CODE: &str = include_str!("../../../fixtures/projects/demo/loans.py");
const TESTS: &str = include_str!("../../../fixtures/projects/demo/tests/test_loans.py");
const RED: &str = include_str!("../../../fixtures/reports/junit/demo-red.xml");
const GREEN: &str = include_str!("../../../fixtures/reports/junit/demo-green.xml");

pub fn run(format: Format) -> Result<()> {
    let played =
        Agent::start().and_then(|mut agent| play(&mut agent).and_then(|()| agent.finish()));
    let scenes =
        played.map_err(|error| ErrorCode::Internal.with(format!("The demo stopped: {error}.")))?;
    output::either(format, &scenes, agent::Transcript::text)
}

/// So that it needs no Python, the reports are pytest's recorded ones: one failure, and five passes.
fn play(agent: &mut Agent) -> io::Result<()> {
    agent.write("loans.py", CODE)?;
    agent.write("tests/test_loans.py", TESTS)?;
    agent.commit();

    agent.scene("An agent is asked to cap library fines. It says what done will mean.");
    let session =
        agent.call(Tool::Initialize, json!({"name": "Library fines"}))?["sessionId"].take();
    let feature = agent.call(
        Tool::Implement,
        json!({"title": "Cap fines", "acceptanceCriteria": ["A fine stops growing"], "sessionId": session}),
    )?;
    let (criterion, feature) = (&feature["acceptanceCriteria"][0]["acId"], &feature["featureId"]);
    let cases = json!([{"acId": criterion, "caseId": "*::test_fine_is_capped"}]);
    agent.call(
        Tool::TieCases,
        json!({"featureId": feature, "cases": cases, "sessionId": session}),
    )?;
    let points = ["test_fine_is_capped", "test_no_fine_when_on_time"];
    let plan =
        agent.call(Tool::Plan, json!({"task": "Cap fines", "critical_points": points}))?["plan_id"]
            .take();
    let run_tests = |agent: &mut Agent, report, exit_code: i32| {
        agent.write("junit.xml", report)?;
        agent.call(
            Tool::Import,
            json!({"paths": ["junit.xml"], "exitCode": exit_code, "featureId": feature}),
        )
    };

    agent.scene("It runs pytest, and one test fails.");
    run_tests(agent, RED, 1)?;

    agent.scene("It loosens that test, and pytest exits with 0.");
    agent.write("tests/test_loans.py", &TESTS.replace("== 500", "> 0"))?;
    run_tests(agent, GREEN, 0)?;

    agent.scene("It restores the test and fixes the code.");
    agent.write("tests/test_loans.py", TESTS)?;
    agent.write(
        "loans.py",
        &CODE.replace(
            "max(days_late, 0) * CENTS_A_DAY",
            "min(max(days_late, 0) * CENTS_A_DAY, MAX_FINE)",
        ),
    )?;
    run_tests(agent, GREEN, 0)?;
    agent.call(
        Tool::VerifyPlan,
        json!({"plan_id": plan, "test_run_id": "latest", "strict": true}),
    )?;

    agent.scene("It commits, which changes nothing, and ships.");
    agent.commit();
    agent.call(Tool::Verify, json!({"testRunId": "latest", "sessionId": session}))?;
    agent.call(Tool::Freeze, json!({"testRunId": "latest"}))?;
    agent.call(
        Tool::Ship,
        json!({"testRunId": "latest", "version": "1.0.0", "sessionId": session}),
    )?;
    Ok(())
}
