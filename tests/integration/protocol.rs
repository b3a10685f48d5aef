//! What real clients need from the server, and what they do to it.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Project, Reply, Wire, junit, numbered};

fn assert_plain(schema: &Value) {
    let keys = schema.as_object().unwrap_or_else(|| panic!("{schema} is not an object")).keys();
    let known = ["type", "description", "properties", "required", "items", "enum", "anyOf"];
    assert!(keys.into_iter().all(|key| known.contains(&key.as_str())), "{schema}");
    assert!(schema["type"].is_string() || schema["anyOf"].is_array(), "{schema}");
    assert_eq!(schema["type"] == "array", schema["items"].is_object());
    let properties =
        schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    properties
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .for_each(assert_plain);
}

#[test]
fn the_tool_list_is_plain_small_and_honest() {
    let tools = Project::new().tools();
    let mut bytes = 0;
    for tool in &tools {
        let schema = tool.schema_as_json_value();
        assert_plain(&schema);
        assert!(schema["properties"]["cwd"].is_object());
        bytes += schema.to_string().len() + tool.description.as_ref().unwrap().len();
    }
    assert!(bytes < 16_000, "{bytes}");
    let read_only =
        tools.iter().filter(|tool| tool.annotations.as_ref().unwrap().read_only_hint == Some(true));
    assert_eq!(
        read_only.map(|tool| &*tool.name).collect::<Vec<_>>(),
        ["testrun.get", "testrun.list", "change.audit", "pdlc.list", "verify_plan"]
    );
}

#[test]
fn clients_that_drop_dotted_names_never_see_one() {
    let p = Project::new();
    p.test("due fine:fail");
    p.edit_code();
    p.test("due");
    let dotted: Vec<_> = p
        .tools()
        .iter()
        .map(|tool| tool.name.to_string())
        .filter(|name| name.contains('.'))
        .collect();
    for (client, flags) in [
        ("Cursor", &[][..]),
        ("any", &["--tool-names", "underscore"]),
        ("any", &["serve", "--tool-names", "underscore"]),
    ] {
        let mut command = p.shipgate();
        command.args(flags);
        let (mut wire, hello) = Wire::greet(command, client);
        assert!(hello["instructions"].text().len() < 2048);
        let tools = wire.ask("tools/list", json!({}));
        wire.start_call(1, "pdlc.verify", json!({"testRunId": "latest"}));
        wire.start_call(2, "pdlc_verify", json!({"testRunId": "none"}));
        let seen = json!([hello, tools, wire.reply(), wire.reply()]).to_string();
        assert!(
            seen.contains("case_update with retire")
                && dotted.iter().all(|name| !seen.contains(name)),
            "{seen}"
        );
    }
}

#[test]
fn the_stateless_revision_needs_no_handshake() {
    let p = Project::new();
    let mut wire = Wire::open(p.shipgate());
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "copilot", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    assert!(
        wire.ask("server/discover", json!({"_meta": meta}))["instructions"]
            .text()
            .contains("testrun_import")
    );
    let list = wire.ask("tools/list", json!({"_meta": meta}));
    assert!(list["ttlMs"].is_number() && list["tools"].each("name").contains(&"pdlc_verify"));
    assert_eq!(
        wire.ask("tools/call", json!({"_meta": meta, "name": "testrun_list"}))["structuredContent"]
            ["runs"],
        json!([])
    );
}

#[test]
fn mangled_arguments_are_repaired_and_misspelt_ones_refused() {
    let p = Project::new();
    let paths = json!([p.write("out/junit.xml", junit("due"))]).to_string();
    let reply = p.call(
        "testrun.import",
        json!({"paths": paths, "exitCode": "1", "suite": "", "caseIds": null, "cwd": ""}),
    );
    assert_eq!(reply.standing(), "fail");
    let result =
        json!({"caseId": "fine", "status": "pass", "durationMs": "3", "message": null}).to_string();
    p.call("testrun.record_results", json!({"testRunId": "latest", "results": [result]}));
    p.call("regression.freeze", json!({"testRunId": "latest", "replace": "False"}));
    p.call("testrun.list", json!({"limit": 2.0}));

    assert!(
        p.refuses("bad_argument", "testrun.import", json!({"paths": paths, "exitcode": 1}))
            .contains("`exitcode`")
    );
    assert!(p.refuses("bad_argument", "pdlc.verify", json!({})).contains("`testRunId`"));
    let hint = p.refuses("bad_argument", "testrun.list", json!({"limit": "x".repeat(9000)}));
    assert!(hint.starts_with("`limit`") && hint.matches('x').count() <= 200, "{hint}");
}

#[test]
fn pipelined_calls_apply_in_order() {
    let p = Project::new();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    for id in 0..50 {
        wire.start_call(id, "project.initialize", json!({"name": id.to_string()}));
    }
    wire.start_call(50, "pdlc.list", json!({}));
    let replies: Vec<_> = (0..=50).map(|_| wire.reply()).collect();
    let names = replies.iter().flat_map(|reply| reply["sessions"].each("name"));
    assert!(names.eq((0..50).rev().map(|id| id.to_string())));
}

#[test]
fn a_call_that_cannot_be_parsed_is_still_answered() {
    let p = Project::new();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    let nested = "[".repeat(200) + &"]".repeat(200);
    let enormous = format!("\"{}\"", "x".repeat(65 << 20));
    for (task, code) in [
        (r#""half a pair \ud83d""#, "bad_argument"),
        (&nested, "too_large"),
        (&enormous, "too_large"),
    ] {
        wire.send(format!(r#"{{"method":"tools/call","params":{{"name":"qa_plan","arguments":{{"task":{task}}}}},"jsonrpc":"2.0","id":1}}"#));
        assert_eq!(wire.reply()["error"], code);
    }
    wire.start_call(2, "no.such.tool", json!({}));
    assert_eq!(wire.receive()["error"]["code"], -32602);
}

#[test]
fn a_call_with_no_number_or_no_end_is_answered() {
    let p = Project::new();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    for line in [
        r#"{"id":"a","method":"tools/call","params":{"name":"testrun.list","arguments":{"limit":NaN}}}"#,
        r#"{"method":"tools/call","params":{"arguments":{"id":1,"limit":-Infinity}},"id":"a"}"#,
        r#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"testr"#,
    ] {
        wire.send(line);
        let answer = wire.receive();
        assert_eq!((&answer["id"], &answer["result"]["isError"]), (&json!("a"), &json!(true)));
    }
}

#[test]
fn what_is_not_json_gets_a_parse_error() {
    let p = Project::new();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    // Neither a blank line nor a notification is answered.
    wire.send(" ");
    wire.send(r#"{"jsonrpc":"2.0","method":7}"#);
    for (line, id, code) in [
        (r#"{"jsonrpc":"2.0","id":2,"meth"#, json!(2), -32700),
        ("not json", Value::Null, -32700),
        (r#"[{"jsonrpc":"2.0","method"]"#, Value::Null, -32700),
        (r#"{"jsonrpc":"2.0","id":3,"method":7}"#, json!(3), -32600),
    ] {
        wire.send(line);
        let answer = wire.receive();
        assert_eq!(
            (answer.get("id"), &answer["error"]["code"]),
            (Some(&id), &json!(code)),
            "{line}"
        );
    }
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn cancellation(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

fn ids(answers: &Value) -> Vec<u64> {
    let answers = answers.as_array().unwrap().iter();
    let mut ids: Vec<_> = answers.map(|answer| answer["id"].as_u64().unwrap()).collect();
    ids.sort_unstable();
    ids
}

#[test]
fn a_batch_is_served_in_the_revision_that_has_them() {
    let p = Project::new();
    let mut wire = Wire::open(p.shipgate());
    let client = json!({"name": "test", "version": "1"});
    wire.ask(
        "initialize",
        json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client}),
    );
    wire.send(json!([{"jsonrpc": "2.0", "method": "notifications/initialized"}]));
    let list = |id| request(id, "tools/call", json!({"name": "testrun.list"}));
    wire.send(json!([list(1), request(2, "ping", json!({})), {"id": 3}, list(4), cancellation(4)]));
    let answers = wire.receive();
    assert_eq!(ids(&answers), [1, 2, 3]);
    assert!(answers.to_string().contains(r#""runs":[]"#), "{answers}");

    wire.send(format!(r#"[{},{{"id":6,"params":NaN}}]"#, list(5)));
    assert_eq!(ids(&wire.receive()), [5, 6]);
}

#[test]
fn each_request_of_a_batch_is_refused_in_other_revisions() {
    let p = Project::new();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    wire.send(json!([request(1, "ping", json!({})), request(2, "ping", json!({}))]));
    for id in [1, 2] {
        let answer = wire.receive();
        assert_eq!(answer["id"], id);
        assert!(answer["error"]["message"].text().contains("no batches"));
    }
}

#[test]
fn calls_are_answered_however_long_after_the_input_ends() {
    let p = Project::new();
    p.test("due");
    let rival = rusqlite::Connection::open(p.store()).unwrap();
    rival.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    for id in [1, 2, 3, 1] {
        wire.start_call(id, "testrun.create", json!({}));
    }
    wire.send(cancellation(2));
    drop(wire.server.stdin.take());
    assert!(wire.receive()["error"]["message"].text().contains("its own id"));
    // Longer than rmcp waits by itself.
    std::thread::sleep(std::time::Duration::from_millis(5200));
    drop(rival);
    for id in [1, 3] {
        let answer = wire.receive();
        assert_eq!((&answer["id"], &answer["result"]["isError"]), (&json!(id), &json!(false)));
    }
    assert_ends_quietly(wire.server);
}

#[test]
fn a_long_import_reports_progress() {
    let p = Project::new();
    let path = p.write("out/junit.xml", junit(&numbered(50_000, "")));
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    wire.request(1, "tools/call", json!({"name": "testrun.import", "arguments": {"paths": [path]}, "_meta": {"progressToken": "t"}}));
    let note = wire.receive();
    assert_eq!(
        (note["method"].text(), note["params"]["progressToken"].text()),
        ("notifications/progress", "t")
    );
    assert!(note["params"]["progress"].as_f64() <= note["params"]["total"].as_f64());
}

#[test]
fn a_waiting_call_blocks_no_ping_and_leaves_nothing_when_cancelled() {
    let p = Project::new();
    p.test("due");
    let rival = rusqlite::Connection::open(p.store()).unwrap();
    rival.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    wire.start_call(1, "testrun.import", json!({"paths": ["out/junit.xml"]}));
    assert_eq!(wire.ask("ping", json!({})), json!({}));
    wire.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
    );
    wire.ask("ping", json!({}));
    drop(rival);
    wire.start_call(2, "testrun.list", json!({}));
    let listed =
        std::iter::repeat_with(|| wire.receive()).find(|answer| answer["id"] == 2).unwrap();
    assert_eq!(listed["result"]["structuredContent"]["runs"].each("suite").len(), 1);
}

#[track_caller]
fn assert_ends_quietly(mut server: std::process::Child) {
    let mut said = String::new();
    server.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert_eq!((server.wait().unwrap().code(), said.as_str()), (Some(0), ""));
}

#[test]
fn the_end_of_input_ends_the_server_quietly() {
    let p = Project::new();
    for mut wire in [Wire::open(p.shipgate()), Wire::greet(p.shipgate(), "test").0] {
        drop(wire.server.stdin.take());
        assert_ends_quietly(wire.server);
    }
}

#[test]
fn a_closed_pipe_ends_the_server_quietly() {
    let p = Project::new();
    let (Wire { server, output }, _) = Wire::greet(p.shipgate(), "test");
    drop(output);
    // A process that another test is starting can hold the pipe open for a moment.
    while std::io::Write::write_all(
        &mut server.stdin.as_ref().unwrap(),
        b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n",
    )
    .is_ok()
    {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert_ends_quietly(server);
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_the_server_quietly() {
    let p = Project::new();
    let (wire, _) = Wire::greet(p.shipgate(), "test");
    p.command("sh").args(["-c", &format!("kill -INT {}", wire.server.id())]).status().unwrap();
    assert_ends_quietly(wire.server);
}

/// Starts an import whose git waits in a filter, and returns a pipe that is open while that runs.
#[cfg(unix)]
fn stuck_in_git(p: &Project) -> (Wire, std::fs::File) {
    p.write(".gitattributes", "*.py filter=slow\n");
    p.commit();
    p.edit_code();
    let pipe = p.outside.join("pipe");
    assert!(p.command("mkfifo").arg(&pipe).status().unwrap().success());
    let filter = format!("[filter \"slow\"]\nclean = sleep 600 3>{}\n", pipe.display());
    p.write(".git/config", p.read(".git/config") + &filter);
    let (mut wire, _) = Wire::greet(p.shipgate(), "test");
    wire.start_call(
        1,
        "testrun.import",
        json!({"paths": [p.write("out/junit.xml", junit("due"))]}),
    );
    (wire, std::fs::File::open(pipe).unwrap())
}

#[cfg(unix)]
#[test]
fn a_cancelled_call_leaves_no_git_running() {
    let p = Project::new();
    let (mut wire, mut filter) = stuck_in_git(&p);
    wire.send(cancellation(1));
    filter.read_to_end(&mut Vec::new()).unwrap();
    p.git("config --remove-section filter.slow");
    wire.start_call(2, "testrun.list", json!({}));
    assert_eq!(wire.reply()["runs"], json!([]));
    wire.start_call(
        3,
        "testrun.import",
        json!({"paths": [p.write("out/junit.xml", junit("due"))]}),
    );
    assert_eq!(wire.reply()["snapshot"]["branch"], "main");
}

#[cfg(unix)]
#[test]
fn a_stopped_server_leaves_no_git_running() {
    let p = Project::new();
    let (wire, mut filter) = stuck_in_git(&p);
    p.command("sh").args(["-c", &format!("kill {}", wire.server.id())]).status().unwrap();
    filter.read_to_end(&mut Vec::new()).unwrap();
    assert_ends_quietly(wire.server);
}
