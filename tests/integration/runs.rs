//! Recording, importing and reading runs.

use serde_json::{Value, json};

use crate::support::{ASSERTION, Project, Reply, junit, numbered};

/// The items of every page.
fn pages(p: &Project, tool: &str, mut arguments: Value, list: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let mut page = p.call(tool, arguments.clone());
        assert!(page.to_string().len() < 24_000);
        items.append(page[list].as_array_mut().unwrap());
        arguments["cursor"] = page["nextCursor"].take();
        if arguments["cursor"].is_null() {
            return items;
        }
    }
}

#[test]
fn a_verdict_has_the_git_state_of_its_first_results() {
    let p = Project::new();
    let (head, clean) = (p.git("rev-parse HEAD"), p.record("due"));
    p.edit_code();
    assert_eq!(p.test("due")["snapshot"]["workingTreeClean"], false);
    p.commit();
    let snapshot = p.call("pdlc.verify", json!({"testRunId": clean}))["snapshot"].take();
    assert_eq!(
        json!([snapshot["gitSha"], snapshot["branch"], snapshot["workingTreeClean"]]),
        json!([head, "main", true])
    );
}

#[test]
fn recording_is_all_or_nothing_and_keeps_attempts() {
    let p = Project::new();
    let run = p.record("fine:fail fine due");
    let spoilt =
        json!([{"caseId": "fine", "status": "pass"}, {"caseId": "hold", "status": "nearly"}]);
    let hint = p.refuses(
        "bad_argument",
        "testrun.record_results",
        json!({"testRunId": run, "results": spoilt}),
    );
    assert!(hint.starts_with("`results[1].status`"), "{hint}");
    assert_eq!(p.latest()["snapshot"]["failed"], 1);

    let again = json!([{"caseId": "fine", "status": "PASSED", "durationMs": 12.4}, {"caseId": "hold", "status": "Not run"}]);
    assert_eq!(
        p.call("testrun.record_results", json!({"testRunId": run, "results": again}))["recorded"],
        2
    );
    let snapshot = p.latest()["snapshot"].take();
    assert_eq!(
        json!([snapshot["flaky"], snapshot["pending"], snapshot["reliabilityKpi"]]),
        json!([1, 1, 0.5])
    );
    let row = &p.call("testrun.get", json!({"testRunId": run, "caseId": "fine"}))["results"][0];
    assert_eq!(*row, json!({"caseId": "fine", "status": "pass", "durationMs": 12, "attempts": 2}));
}

#[test]
fn shards_merge_and_a_file_counts_once() {
    let p = Project::new();
    p.write("out/shards/1.xml", junit("due"));
    p.write("out/shards/2.tap", "1..1\nok 1 - renew\n");
    p.write("out/shards/notes.txt", "Not a report.\n");
    let first = p.call("testrun.import", json!({"paths": ["out/shards", "out/*/1.xml"]}));
    assert!(first.concern("no_exit_code").is_object());
    p.write("out/shards/3.xml", junit("fine"));
    let more = p.call(
        "testrun.import",
        json!({"paths": ["out/shards"], "testRunId": "latest", "exitCode": 0}),
    );
    assert_eq!(
        (&more["snapshot"]["passed"], &more["readiness"]["concerns"]),
        (&json!(3), &json!([]))
    );
    for _ in 0..2 {
        let red = p.call(
            "testrun.import",
            json!({"paths": ["out/shards"], "testRunId": "latest", "exitCode": 1}),
        );
        assert_eq!(json!([red["snapshot"]["passed"], red["snapshot"]["failed"]]), json!([3, 1]));
    }
}

#[test]
fn a_result_from_a_report_is_locked() {
    let p = Project::new();
    p.test("due fine:fail");
    let lie = json!({"testRunId": "latest", "results": [{"caseId": "fine", "status": "pass"}]});
    p.refuses("result_locked", "testrun.record_results", lie);
    let rerun = p.write("out/junit.xml", junit("hold fine"));
    p.refuses("result_locked", "testrun.import", json!({"paths": [rerun], "testRunId": "latest"}));
    p.refuses(
        "bad_argument",
        "testrun.import",
        json!({"paths": [rerun], "testRunId": "latest", "suite": "other"}),
    );
    assert_eq!(
        p.call("testrun.get", json!({"testRunId": "latest"}))["results"].each("caseId"),
        ["fine", "due"]
    );
}

#[test]
fn results_can_be_filtered() {
    let p = Project::new();
    p.test("due fine:fail page:locator hold:skip");
    let get = |field: &str, value: &str| {
        p.call("testrun.get", json!({"testRunId": "latest", field: value}))["results"].take()
    };
    assert_eq!(get("status", "Failed").each("caseId"), ["fine", "page"]);
    assert_eq!(get("caseId", "*e").each("caseId"), ["fine", "page", "due"]);
    assert_eq!(
        get("bucket", "assertion"),
        json!([{"caseId": "fine", "status": "fail", "bucket": "assertion", "message": ASSERTION}])
    );
    assert_eq!(get("status", "pass")[0]["durationMs"], 250);
}

#[test]
fn lists_come_in_pages_newest_first() {
    let p = Project::new();
    let mut ids: Vec<_> = (0..5)
        .map(|_| p.call("testrun.create", json!({"name": "n".repeat(4000)}))["testRunId"].take())
        .collect();
    ids.reverse();
    p.call("testrun.create", json!({"suite": "other"}));
    let listed = pages(&p, "testrun.list", json!({"suite": "default", "limit": 2}), "runs");
    assert_eq!(listed.iter().map(|run| run["testRunId"].clone()).collect::<Vec<_>>(), ids);
    p.refuses("bad_argument", "testrun.list", json!({"cursor": "elsewhere"}));
}

#[test]
fn replies_stay_small_and_counts_exact_for_a_large_run() {
    let p = Project::new();
    let long = "x".repeat(300);
    p.freeze(&numbered(3000, &long));
    p.edit_code();
    let reply = p.test(&numbered(1000, &format!("{long}:fail")));
    assert_eq!(
        json!([reply["snapshot"]["failed"], reply["snapshot"]["frozenRegressionCount"]]),
        json!([1000, 3000])
    );
    assert!(reply.to_string().len() < 12_000);
    assert_eq!(
        pages(&p, "testrun.get", json!({"testRunId": "latest", "limit": 1000}), "results").len(),
        1000
    );
}

#[test]
fn long_texts_are_cut_or_refused() {
    let p = Project::new();
    let run = p.record("");
    let record = |id: &str| json!({"testRunId": run, "results": [{"caseId": id, "status": "fail", "message": format!("start{}end", "\"".repeat(99_000))}]});
    p.refuses("too_large", "testrun.record_results", record(&"x".repeat(4097)));
    let longest = "x".repeat(4096);
    p.call("testrun.record_results", record(&longest));
    assert!(p.latest().to_string().len() < 12_000);
    let case = pages(&p, "testrun.get", json!({"testRunId": run, "caseId": longest}), "results");
    assert!(
        case[0]["message"].text().starts_with("start")
            && case[0]["message"].text().ends_with("end")
    );

    let stem = "y".repeat(5000);
    assert_eq!(p.test(&format!("{stem}a {stem}b"))["snapshot"]["passed"], 2);
}

#[test]
fn the_start_directory_is_the_first_that_is_set() {
    let projects = [(); 4].map(|()| Project::without_git());
    let roots = projects.each_ref().map(|project| project.root.to_str().unwrap());
    let variables = [
        ("SHIPGATE_ROOT", roots[0]),
        ("QA_PROJECT_ROOT", roots[1]),
        ("CLAUDE_PROJECT_DIR", roots[2]),
    ];
    for (position, project) in projects.iter().enumerate() {
        projects[3].server_with(&variables[position..]).call("testrun.create", json!({}));
        assert_eq!(project.call("testrun.list", json!({}))["runs"].each("suite"), ["default"]);
    }
}
