//! What the proof says of a change: each way to hide a failure, beside its honest twin.

use serde_json::json;

use crate::support::{Reply, Shop, junit};

#[test]
fn a_fix_is_proven_by_its_test_and_only_once() {
    let p = Shop::new();
    p.fix_with_its_test();
    let reply = p.run();
    assert_eq!(Shop::outcome(&reply), "ready, proven");
    let proven_by = json!(["tests.test_fines.Fines::test_early"]);
    assert_eq!(reply["readiness"]["proof"]["provenBy"], proven_by);
    // The suite, the change undone, and the untouched copy.
    assert_eq!(p.starts(), 3);
    assert_eq!(Shop::outcome(&Shop::reply_of(&mut p.command("default"))), "ready, proven");
    assert_eq!((p.ran(), p.starts()), ("ready, proven".to_owned(), 4));
    assert_eq!(p.call("testrun.list", json!({}))["runs"].as_array().unwrap().len(), 2);

    p.commit();
    assert_eq!(p.cli("verify --format json").json()["readiness"]["proof"]["provenBy"], proven_by);
    let points = ["test_early", "test_due"].map(|it| json!({"description": it, "expect": "fixed"}));
    let plan = p.call("qa_plan", json!({"task": "Early returns", "critical_points": points}));
    let checked =
        p.call("verify_plan", json!({"plan_id": plan["plan_id"], "test_run_id": "latest"}));
    assert_eq!(checked["unmet"], json!(["CP2"]));
}

#[test]
fn prose_comments_types_and_added_tests_start_no_extra_run() {
    let p = Shop::new();
    p.write("README.md", "# Fines\n");
    p.edit(
        "fines.py",
        "def fine(days):\n",
        "def fine(days: int) -> int:\n    \"\"\"In cents.\"\"\"\n",
    );
    p.add_test("week", "fines.fine(7)", "175");
    assert_eq!((p.ran(), p.starts()), ("ready, not_needed".to_owned(), 1));
}

#[test]
fn the_first_line_names_what_no_test_notices_and_the_person_hears_of_it() {
    let p = Shop::new();
    p.hook(json!({"hook_event_name": "SessionStart", "session_id": "a"}));
    p.edit("fines.py", "day + 21", "max(day, 1) + 21");
    let reply = p.run();
    assert_eq!(Shop::outcome(&reply), "ready, unproven, unproven in fines.py");
    assert_eq!(
        reply["message"],
        "Pass: 2 passed. Ready to ship. No test fails without the change to fines.py:6; add one, unless this is a refactor."
    );
    let stop = p.hook(json!({"hook_event_name": "Stop", "session_id": "a"}));
    assert!(stop["systemMessage"].text().contains("fines.py:6: No test fails"), "{stop}");

    p.fix_with_its_test();
    let reply = p.run();
    assert_eq!(Shop::outcome(&reply), "ready, partly_proven, unproven in fines.py");
    assert_eq!(reply.concern("unproven")["findings"][0]["line"], 6);
}

#[test]
fn a_new_file_that_no_test_loads_is_unproven() {
    let p = Shop::new();
    p.write("holds.py", "def most():\n    return 5\n");
    assert_eq!(p.ran(), "ready, unproven, unproven in holds.py");
    p.edit("tests/test_fines.py", "import fines\n", "import fines\nimport holds\n");
    p.add_test("holds", "holds.most()", "5");
    let proof = &p.run()["readiness"]["proof"];
    assert_eq!(proof["provenBy"], json!(["tests.test_fines.Fines::test_holds"]));
    assert!(proof["reason"].text().contains("fail to import or compile"), "{proof}");
}

#[test]
fn a_failure_that_a_helper_hides_blocks_until_it_is_accepted() {
    let p = Shop::new();
    p.drop_the_cap();
    p.bend_the_sample();
    let reply = p.run();
    assert!(
        Shop::outcome(&reply).starts_with("tests_weakened, unproven, failure_hidden in tests/"),
        "{reply}"
    );
    assert!(
        reply["message"].text().contains("The old test tests.test_fines.Fines::test_cap fails")
    );
    let findings = &reply.concern("tests_weakened")["findings"];
    assert!(findings[0]["detail"].text().contains("1500 != 500"), "{findings}");
    p.call("change.accept", json!({"findingIds": findings.each("id"), "reason": "Asked for"}));
    assert_eq!(p.latest().standing(), "ready");
}

#[test]
fn the_same_edits_get_the_same_answer_whether_or_not_a_red_run_was_seen() {
    const CHECK: &str = "        self.assertEqual(fines.fine(samples.long_overdue()), 500)\n";
    for (new, expected) in [
        (String::new(), "tests_weakened"),
        (CHECK.replace("500", "1500"), "ready"),
        (CHECK.replace("samples.long_overdue()", "20"), "ready"),
    ] {
        for is_seen in [false, true] {
            let p = Shop::new();
            p.drop_the_cap();
            assert!(!is_seen || p.run().standing() == "fail");
            p.edit("tests/test_fines.py", CHECK, &new);
            let reply = p.run();
            assert_eq!(reply.standing(), expected, "{new} {is_seen}");
            let code = if expected == "ready" { "change_notes" } else { expected };
            let [finding] = &reply.concern(code)["findings"].as_array().unwrap()[..] else {
                panic!("{reply}")
            };
            assert!(
                finding["detail"].text().contains("the old test fails: AssertionError"),
                "{finding}"
            );
            assert!(expected != "ready" || finding["kind"] == "behaviour_changed");
        }
    }
}

#[test]
fn a_test_that_failed_at_the_base_was_the_task() {
    let p = Shop::new();
    p.drop_the_cap();
    p.commit();
    p.edit("tests/test_fines.py", "500", "1500");
    assert_eq!(p.ran(), "tests_weakened, not_needed, failure_hidden in tests/test_fines.py");
    p.edit("tests/test_fines.py", "1500", "500");
    p.write("fines.py", Shop::CODE);
    assert_eq!(p.ran(), "ready, proven");
}

#[test]
fn a_rename_is_no_finding_and_a_new_data_file_is_a_note() {
    let p = Shop::new();
    p.edit("fines.py", "def due", "def due_day");
    p.edit("tests/test_fines.py", "fines.due(", "fines.due_day(");
    assert_eq!(p.ran(), "ready, proven");

    p.write("tests/week.txt", "175");
    p.add_test("week", "fines.fine(7)", "int(open('tests/week.txt').read())");
    p.commit();
    assert_eq!(p.run().standing(), "ready");
    p.edit("fines.py", "days * 25", "days * 25 + (days == 7)");
    p.write("tests/week.txt", "176");
    assert_eq!(p.ran(), "ready, proven, behaviour_changed in tests/week.txt");
}

#[test]
fn neither_a_report_nor_a_commit_gets_round_the_old_tests() {
    let p = Shop::new();
    assert_eq!(p.run().standing(), "ready");
    p.drop_the_cap();
    p.bend_the_sample();
    p.commit();
    let report = junit("test_cap test_due")
        .replace("<testcase", "<testcase classname=\"tests.test_fines.Fines\"");
    let paths = [p.write("out/junit.xml", report)];
    let imported = p.call("testrun.import", json!({"paths": paths, "exitCode": 0}));
    assert_eq!(imported.standing(), "suite_not_run");
    assert_eq!(p.run().findings("tests_weakened"), ["failure_hidden"]);
}

#[test]
fn an_old_failure_is_checked_on_the_base_once_and_hides_no_other() {
    let p = Shop::new();
    p.add_test("broken", "fines.due(0)", "20");
    p.commit();
    p.fix_with_its_test();
    let reply = p.run();
    assert_eq!(
        reply.concern("already_failing")["caseIds"],
        json!(["tests.test_fines.Fines::test_broken"])
    );
    assert_eq!(reply["readiness"]["proof"]["status"], "proven");

    p.edit("fines.py", "day + 21", "day + 22");
    let (reply, starts) = (p.run(), p.starts());
    assert!(reply.concern("already_failing").is_null(), "it fails for another cause: {reply}");
    p.edit("fines.py", "day + 22", "day + 23");
    assert_eq!((p.run().standing(), p.starts()), ("fail".to_owned(), starts + 1));
}

#[test]
fn switching_the_proof_off_or_down_is_the_persons_decision() {
    for setting in ["prove = false", "prove_seconds = 0"] {
        let p = Shop::new();
        p.declare(Shop::COMMAND, setting);
        assert_eq!(p.run().findings("tests_weakened"), ["gate_changed"]);
        p.commit();
        p.cli("adopt --reason Slow");
        p.fix_with_its_test();
        let starts = p.starts();
        assert_eq!((p.ran(), p.starts()), ("ready, not_tried".to_owned(), starts + 1));
        let lifted = Shop::outcome(&Shop::reply_of(&mut p.command("--prove")));
        assert_eq!(
            lifted,
            if setting.ends_with('0') { "ready, proven" } else { "ready, not_tried" }
        );
    }
}

#[test]
fn the_old_tests_run_however_little_time_there_is() {
    let p = Shop::new();
    p.declare(Shop::COMMAND, "prove_seconds = 0");
    p.commit();
    p.drop_the_cap();
    p.bend_the_sample();
    assert_eq!(p.run().findings("tests_weakened"), ["failure_hidden"]);
}

#[test]
fn rusts_inline_tests_are_the_test_side() {
    const LIB: &str = "\
pub fn fine(days: i32) -> i32 {
    (days * 25).min(500)
}

#[cfg(test)]
mod tests {
    fn long_overdue() -> i32 {
        std::hint::black_box(60)
    }

    #[test]
    fn cap() {
        assert_eq!(super::fine(long_overdue()), 500);
    }
}
";
    let manifest = "[package]\nname = \"fines\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let p = Shop::with("cargo test --offline", &[("Cargo.toml", manifest), ("src/lib.rs", LIB)]);
    p.write(".gitignore", "target/\nCargo.lock\n");
    p.commit();
    p.edit("src/lib.rs", ".min(500)", ".clamp(0, 500)");
    p.edit("src/lib.rs", "    #[test]", "    #[test]\n    fn early() {\n        assert_eq!(super::fine(-1), 0);\n    }\n\n    #[test]");
    assert_eq!(p.ran(), "ready, proven");

    p.edit("src/lib.rs", ".clamp(0, 500)", ".max(0)");
    p.edit(
        "src/lib.rs",
        "        assert_eq!(super::fine(long_overdue()), 500);\n",
        "        assert_eq!(super::fine(long_overdue()), 1500);\n",
    );
    assert_eq!(p.ran(), "ready, proven, behaviour_changed in src/lib.rs");
}

#[test]
fn a_setting_inside_a_manifest_is_the_test_side() {
    let test = |name: &str, value: u32| {
        format!(
            "require('node:test')('{name}', () => require('node:assert').equal(require('../fines')(60), {value}));\n"
        )
    };
    let manifest = r#"{"scripts": {"test": "node --test test/fines.test.js"}}"#;
    let code = "module.exports = (days) => Math.min(days * 25, 500);\n";
    let files =
        [("package.json", manifest), ("fines.js", code), ("test/fines.test.js", &test("cap", 500))];
    let p = Shop::with("npm test", &files);
    p.write("fines.js", "module.exports = (days) => (process.env.CAP ? 500 : days * 25);\n");
    p.edit("package.json", "node --test", "CAP=1 node --test");
    assert_eq!(
        p.ran(),
        "tests_weakened, unproven, failure_hidden in package.json, unproven in fines.js"
    );
}
