//! `shipgate review`.

use serde_json::json;

use crate::replies::steady;
use crate::support::{Reply, Shop};

/// Three commits, each of which was ready in its turn.
fn branch() -> Shop {
    let p = Shop::new();
    p.git("switch --quiet --create work");
    let commit = || {
        assert_eq!(p.run().standing(), "ready");
        p.commit();
    };
    p.fix_with_its_test();
    commit();
    p.edit("fines.py", "day + 21", "day + 28");
    p.edit("tests/test_fines.py", "22", "29");
    commit();
    p.write("holds.py", "def most():\n    return 5\n");
    commit();
    p
}

#[test]
fn it_covers_the_whole_branch_and_runs_nothing() {
    let p = branch();
    let feature = p.call(
        "feature.implement",
        json!({"title": "Early", "acceptanceCriteria": ["Early is <free>"]}),
    );
    let cases =
        json!([{"acId": feature["acceptanceCriteria"][0]["acId"], "caseId": "*test_early"}]);
    p.call("feature.verify", json!({"featureId": feature["featureId"], "cases": cases}));
    p.cli("waive *test_cap --reason 'Under discussion'");
    let (starts, base) = (p.starts(), p.git("rev-parse --short=7 main"));
    let printed = p.cli("review");
    steady(|| insta::assert_snapshot!("review", printed.stdout.replace(&base, "BASE")));
    assert_eq!((printed.status, p.starts()), (0, starts));
    for (format, text) in [
        ("markdown", "Early is &lt;free&gt;"),
        ("html", "Early is &lt;free&gt;"),
        ("github", "::notice file=holds.py"),
    ] {
        assert!(p.cli(&format!("review --format {format}")).stdout.contains(text), "{format}");
    }

    Shop::reply_of(&mut p.command("--prove --base main"));
    let review = p.cli("review --format json").json();
    assert_eq!(
        (&review["proof"]["status"], &review["missingProofs"]),
        (&json!("partly_proven"), &json!(null))
    );
    assert_eq!(review["findings"].each("kind"), ["behaviour_changed", "unproven"]);
}

#[test]
fn it_exits_as_verify_does() {
    let p = branch();
    p.edit("fines.py", "500", "5000");
    assert_eq!(p.cli("review").status, 4);
    p.run();
    assert_eq!(p.cli("review").status, 1);
    assert_eq!(p.cli("review --base nowhere").status, 2);
}

#[test]
fn run_and_review_gate_a_pull_request_with_no_store_and_no_baseline() {
    let p = Shop::new();
    p.git("switch --quiet --create work");
    p.drop_the_cap();
    p.bend_the_sample();
    p.edit(
        "tests/test_fines.py",
        "    def test_due",
        "    @unittest.skip('later')\n    def test_due",
    );
    p.commit();
    p.git("switch --quiet --detach");
    Shop::reply_of(&mut p.command("--base main"));
    let printed = p.cli("review --base main --format github");
    assert_eq!(printed.status, 4);
    assert!(
        printed.stdout.contains("::error file=tests/samples.py,line=2,title=failure_hidden"),
        "{}",
        printed.stdout
    );
    let accepting = |kinds| p.cli(&format!("review --base main --accept {kinds}")).status;
    assert_eq!(["failure_hidden", "failure_hidden,test_disabled", "all"].map(accepting), [4, 0, 0]);
    assert_eq!(p.cli("review --base main").status, 4);
}
