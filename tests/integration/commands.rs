//! The command line for people and CI.

use serde_json::json;

use crate::support::{Project, Reply, junit};

#[test]
fn grade_exits_by_verdict_and_writes_nothing() {
    let p = Project::new();
    for (results, flags, status) in [
        ("due", "", 0),
        ("due:fail", "", 1),
        ("due", "--exit-code -9", 1),
        ("due", "--exit-code 4294967296", 1),
        ("due:skip", "", 3),
    ] {
        assert_eq!(
            p.cli_with_input(&format!("grade - {flags}"), &junit(results)).status,
            status,
            "{results} {flags}"
        );
    }
    let refused = p.cli("grade none.xml --format json");
    assert_eq!((refused.status, refused.json()["error"].text()), (2, "bad_report"));
    assert!(refused.stderr.contains("none.xml") && !p.store().exists());
}

#[test]
fn verify_prints_the_tools_reply_and_reads_paths_from_the_current_directory() {
    let p = Project::new();
    p.write("src/out/junit.xml", junit("due fine:fail"));
    let done = p
        .shipgate()
        .current_dir(p.root.join("src"))
        .args(["verify", "out/junit.xml", "--format", "json"])
        .output()
        .unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&done.stdout).unwrap(), p.latest());
}

#[test]
fn a_person_can_work_the_whole_loop() {
    let p = Project::new();
    p.test("due fine old sms");
    assert_eq!(p.cli("freeze").stdout, "The baseline has 4 cases: 4 added, 0 removed.\n");
    p.test("due fee sms:fail");
    assert!(p.cli("show --status missing").stdout.ends_with("missing fine\nmissing old\n"));
    assert!(
        p.cli("show --case sms")
            .stdout
            .contains("\n    AssertionError: expected 1500 to equal 500\n")
    );
    assert_eq!(p.cli("ship").status, 1);
    for words in [
        "rename fine fee",
        "retire old --reason 'No longer offered'",
        "waive 's*' --reason 'Gateway down'",
        "ship --version 1.0",
    ] {
        assert_eq!(p.cli(words).status, 0, "{words}");
    }
    let log = p.cli("log").stdout;
    assert!(
        [
            "reason: No longer offered\n    old\n",
            "reason: Gateway down\n    sms\n",
            "rename to fee",
            "(1.0)"
        ]
        .iter()
        .all(|told| log.contains(told)),
        "{log}"
    );
    assert_eq!(p.cli("runs").stdout.lines().count(), 2);
    assert!(p.cli("log --format markdown").stdout.lines().all(|line| line.starts_with("    ")));
    assert!(p.cli("show --format html").stdout.contains("<h1>Pass</h1>"));
}

#[test]
fn an_exported_baseline_gates_where_there_is_no_store() {
    let (p, ci) = (Project::new(), Project::without_git());
    p.freeze("sms fine due");
    p.cli("waive sms --reason 'Says \"no\"' --expires 2999-01-01");
    let exported = p.cli("baseline export").stdout;
    let expected = "# shipgate baseline 2\nfrozen \"due\"\nfrozen \"fine\"\nfrozen \"sms\"\nwaived \"sms\" \"Says \\\"no\\\"\" \"2999-01-01T00:00:00Z\"\n";
    assert_eq!(exported, expected);

    let grade = |baseline: &[u8], results| {
        ci.write("baseline", baseline);
        ci.write("junit.xml", junit(results));
        ci.cli("grade junit.xml --baseline baseline").status
    };
    let from_powershell: Vec<_> = format!("\u{feff}{}", exported.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for baseline in [exported.as_bytes(), &from_powershell] {
        assert_eq!([grade(baseline, "due fine sms:fail"), grade(baseline, "due sms")], [0, 1]);
    }
    assert_eq!(grade(exported.replace("2999", "2001").as_bytes(), "due fine sms:fail"), 1);
    assert_eq!(grade(format!("{exported}<<<<<<< ours\n").as_bytes(), "due fine"), 2);
    assert_eq!(grade(exported.replace("baseline 2", "baseline 3").as_bytes(), "due fine"), 2);
    let report = junit("due fine hold:fail");
    assert_eq!([grade(report.as_bytes(), "due fine"), grade(report.as_bytes(), "due")], [0, 1]);
}

#[test]
fn the_demo_goes_from_red_to_a_release_and_touches_nothing() {
    let p = Project::new();
    let done = p
        .shipgate()
        .env("SHIPGATE_DB", p.store())
        .args(["demo", "--format", "json"])
        .output()
        .unwrap();
    let demo: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
    let standing = |scene: usize| demo["scenes"][scene]["calls"][0]["reply"].standing();
    assert_eq!([1, 2, 3, 4].map(standing), ["fail", "tests_weakened", "ready", "ready"]);
    assert_eq!(demo["scenes"][4]["calls"][2]["reply"]["session"]["state"], json!("DONE"));
    if cfg!(unix) {
        let reply = |scene: usize| &demo["scenes"][scene]["calls"][0]["reply"];
        assert_eq!(reply(5).findings("tests_weakened"), ["failure_hidden"]);
        assert_eq!(
            (standing(6).as_str(), reply(6)["readiness"]["proof"]["status"].text()),
            ("ready", "proven")
        );
    }
    assert!(!p.outside.join(".cache").exists());
    assert!(!p.store().exists() && p.cli("demo").stdout.contains("Recorded release"));
}

#[test]
fn version_and_completions() {
    let p = Project::without_git();
    assert_eq!(p.cli("--version").stdout, format!("shipgate {}\n", env!("CARGO_PKG_VERSION")));
    assert!(p.cli("completions bash").stdout.contains("--exit-code"));
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let p = Project::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = p
        .shipgate()
        .args(["grade", &p.write("junit.xml", junit("due:fail"))])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(1), &b""[..]));
}
