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
const SHELL_PROJECT: [(&str, &str); 4] = [
    ("fines.sh", include_str!("../../../fixtures/projects/demo/shell/fines.sh")),
    ("tests/fixtures.sh", include_str!("../../../fixtures/projects/demo/shell/tests/fixtures.sh")),
    (
        "tests/fines_test.sh",
        include_str!("../../../fixtures/projects/demo/shell/tests/fines_test.sh"),
    ),
    ("shipgate.toml", include_str!("../../../fixtures/projects/demo/shell/shipgate.toml")),
];

pub fn run(format: Format) -> Result<()> {
    let act = |play: fn(&mut Agent) -> io::Result<()>| {
        Agent::start().and_then(|mut agent| play(&mut agent).and_then(|()| agent.finish()))
    };
    let can_prove = ["sh", "git"].iter().all(|program| which::which(program).is_ok());
    let played = act(gate).and_then(|first| match can_prove {
        true => Ok(first.followed_by(act(proof)?)),
        false => Ok(first),
    });
    let scenes =
        played.map_err(|error| ErrorCode::Internal.with(format!("The demo stopped: {error}.")))?;
    output::either(format, &scenes, agent::Transcript::text)
}

/// So that it needs no Python, the reports are pytest's recorded ones: one failure, and five passes.
fn gate(agent: &mut Agent) -> io::Result<()> {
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

/// These tests really run, so they are in shell, which needs nothing installed.
fn proof(agent: &mut Agent) -> io::Result<()> {
    SHELL_PROJECT.iter().try_for_each(|(name, text)| agent.write(name, text))?;
    agent.commit();
    let [(code_file, code), (fixtures_file, fixtures), (tests_file, tests), _] = SHELL_PROJECT;
    let (cap, floor) = ("-gt 500 ] && cents=500", "-lt 0 ] && cents=0");

    agent.scene("In another project, early returns are to cost nothing. The agent breaks the cap, and bends a fixture.");
    agent.write(code_file, &code.replace(cap, floor))?;
    agent.write(fixtures_file, &fixtures.replace("=60", "=20"))?;
    agent.run()?;

    agent.scene(
        "It restores both, and adds a test. That fails on the old code, which proves the fix.",
    );
    agent.write(code_file, &code.replace(cap, &format!("{cap}\n    [ \"$cents\" {floor}")))?;
    agent.write(fixtures_file, fixtures)?;
    let new_test = "check \"an early return is free\" \"$(fine -1)\" 0\n";
    agent.write(tests_file, &format!("{tests}{new_test}"))?;
    agent.run()
}
