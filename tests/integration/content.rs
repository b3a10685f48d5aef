//! What counts as a change to the code, on real git.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Reply, junit};

fn changed(p: &Project) -> Value {
    p.latest().concern("code_changed")["files"].clone()
}

/// Runs the tests, then stages and commits whatever is there.
#[track_caller]
fn assert_survives_commit(p: &Project) {
    assert_eq!(p.test("due").standing(), "ready");
    p.git("add --all");
    assert_eq!(changed(p), Value::Null);
    p.commit();
    assert_eq!(changed(p), Value::Null);
}

#[test]
fn additions_deletions_and_renames() {
    let p = Project::new();
    p.edit_code();
    p.write("src/new.py", "");
    p.git("mv tests/test_loans.py tests/test_all.py");
    assert_survives_commit(&p);
    fs::rename(p.root.join("src/new.py"), p.root.join("src/newer.py")).unwrap();
    assert_eq!(changed(&p), json!(["src/new.py", "src/newer.py"]));
}

#[test]
fn reports_and_litter_are_not_content_even_once_committed() {
    let p = Project::new();
    p.write("src/__pycache__/loans.pyc", "1");
    p.write("never-imported.xml", junit("due"));
    p.write("junit.xml", junit("due"));
    let reply = p.call("testrun.import", json!({"paths": ["junit.xml"]}));
    assert_eq!(reply["snapshot"]["workingTreeClean"], true);
    p.write("debug.log", "later");
    p.commit();
    p.write("junit.xml", junit("due fine"));
    p.write("never-imported.xml", junit("due fine"));
    assert_eq!(changed(&p), Value::Null);
    p.write("src/tariffs.json", "{}");
    assert_eq!(changed(&p), json!(["src/tariffs.json"]));
}

#[test]
fn tracked_fixtures_are_content_whatever_they_look_like() {
    let p = Project::new();
    p.write("tests/sample.log", "a");
    p.write("tests/sample.xml", junit("a"));
    p.commit();
    p.test("due");
    p.write("tests/sample.log", "ab");
    p.write("tests/sample.xml", junit("a b"));
    assert_eq!(changed(&p), json!(["tests/sample.log", "tests/sample.xml"]));
}

#[test]
fn committed_litter_counts_from_the_next_run_until_it_is_untracked_again() {
    let p = Project::new();
    p.test("due");
    p.write("tests/expected.log", "a");
    p.commit();
    p.test("due");
    p.write("tests/expected.log", "ab");
    assert_eq!(changed(&p), json!(["tests/expected.log"]));
    p.git("rm --cached tests/expected.log");
    assert_eq!(changed(&p), Value::Null);
}

#[test]
fn a_tracked_report_or_baseline_can_be_rewritten_and_committed() {
    let p = Project::new();
    p.write("reports/browser.xml", junit("page"));
    p.commit();
    p.freeze("due");
    p.write("reports/browser.xml", junit("page form"));
    p.write("shipgate.baseline", p.cli("baseline export").stdout);
    p.commit();
    assert_eq!(changed(&p), Value::Null);
}

#[test]
fn data_that_only_opens_as_a_report_does_is_content() {
    let p = Project::new();
    p.test("due");
    p.write("notes.txt", "ok 1 go\n");
    assert_eq!(changed(&p), json!(["notes.txt"]));
}

#[test]
fn settings_can_ignore_files_and_name_tests_but_not_hide_themselves() {
    let p = Project::new();
    p.write("shipgate.toml", "ignore = ['*.md', '*.toml']\ntests = ['checks/']\n");
    p.test("due:fail");
    p.write("checks/due.py", "");
    assert!(p.test("due").concern("tests_changed").is_object());
    p.write("docs/guide.md", "");
    assert_eq!(changed(&p), Value::Null);
    p.write("shipgate.toml", "ignore = ['*.md', '*.toml']\n");
    assert_eq!(changed(&p), json!(["shipgate.toml"]));

    p.write("shipgate.toml", "\nignored = []\n");
    let hint = p.refuses("bad_argument", "pdlc.verify", json!({"testRunId": "latest"}));
    assert!(hint.starts_with("shipgate.toml: line 2: unknown field `ignored`"), "{hint}");
}

#[test]
fn line_ending_conversion() {
    let p = Project::new();
    p.write("src/committed_with_crlf.py", "a\r\n");
    p.commit();
    p.git("config core.autocrlf true");
    p.write("src/committed_with_crlf.py", "a\r\nb\r\n");
    p.write("src/new.py", "a\r\n");
    assert_survives_commit(&p);
    p.write("src/new.py", "b\r\n");
    assert_eq!(changed(&p), json!(["src/new.py"]));
}

#[test]
fn an_edit_that_git_is_told_to_overlook_still_counts() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let p = Project::new();
        p.test("due");
        p.git(&format!("update-index {flag} src/loans.py"));
        assert_eq!(changed(&p), Value::Null);
        p.edit_code();
        assert_eq!(changed(&p), json!(["src/loans.py"]));
    }
}

#[test]
fn a_submodule_counts_by_its_files() {
    let (p, vendor) = (Project::new(), Project::new());
    p.git(&format!("submodule add {} vendor", vendor.root.display()));
    p.commit();
    p.write("vendor/src/loans.py", "CAP = 2\n");
    p.test("due");
    p.git("-C vendor commit --all --message=Work");
    p.commit();
    assert_eq!(changed(&p), Value::Null);
    p.write("vendor/src/loans.py", "CAP = 30\n");
    assert_eq!(changed(&p), json!(["vendor/src/loans.py"]));
}

#[test]
fn a_nested_worktree_and_a_store_in_the_tree_are_not_content() {
    let p = Project::new();
    let server = p.server_with(&[("SHIPGATE_DB", "state/runs.db")]);
    server.call("testrun.import", json!({"paths": [p.write("out/junit.xml", junit("due"))]}));
    p.git("worktree add -b side trees/side");
    p.write("trees/side/src/loans.py", "");
    assert_eq!(server.call("pdlc.verify", json!({"testRunId": "latest"})).standing(), "ready");
}

#[test]
fn nothing_in_the_repository_is_written_or_locked() {
    let p = Project::new();
    p.write("src/loans.py", p.read("src/loans.py"));
    p.write("src/new.py", "never staged");
    p.write(".git/index.lock", "");
    let state = || (fs::read(p.root.join(".git/index")).unwrap(), p.git("count-objects"));
    let before = state();
    assert_eq!(p.test("due")["readiness"], json!({"ready": true, "concerns": []}));
    assert_eq!(state(), before);
}

#[test]
fn a_repository_with_no_commit() {
    let p = Project::without_git();
    p.git("init --initial-branch=main");
    let snapshot = p.test("due")["snapshot"].take();
    assert_eq!((&snapshot["gitSha"], &snapshot["branch"]), (&Value::Null, &json!("main")));
    assert_survives_commit(&p);
}

#[test]
fn no_git_at_all() {
    let p = Project::without_git();
    p.test("due fine:fail");
    let reply = p.test("due");
    assert_eq!(reply.standing(), "failure_owed partial_run");
    assert!(reply.concern("no_git")["detail"].text().contains("not a git repository"));
    assert_eq!(reply["snapshot"]["workingTreeClean"], Value::Null);
    assert!(p.root.join(".shipgate/store.db").exists());
}

#[test]
fn a_missing_or_failing_git_is_named_and_loses_no_baseline() {
    let p = Project::new();
    p.freeze("due fine");
    let import = json!({"paths": [p.write("out/less.xml", junit("due"))]});
    let missing = p
        .server_with(&[("PATH", p.outside.to_str().unwrap())])
        .call("testrun.import", import.clone());
    p.write(".git/index", "damaged");
    for (reply, cause) in
        [(missing, "git could not be run"), (p.call("testrun.import", import), "git failed")]
    {
        assert!(reply.concern("no_git")["detail"].text().contains(cause), "{reply}");
        assert_eq!(reply["snapshot"]["frozenRegressions"].each("caseId"), ["fine"]);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn symlinks_count_by_their_target() {
        let p = Project::new();
        symlink("src/loans.py", p.root.join("link")).unwrap();
        symlink("src", p.root.join("folder")).unwrap();
        symlink("nowhere", p.root.join("broken")).unwrap();
        assert_survives_commit(&p);
        fs::remove_file(p.root.join("link")).unwrap();
        symlink("./src/loans.py", p.root.join("link")).unwrap();
        assert_eq!(changed(&p), json!(["link"]));
    }

    #[test]
    fn the_executable_bit_counts_where_git_keeps_it() {
        for (file_mode, expected) in [("true", json!(["run.sh"])), ("false", Value::Null)] {
            let p = Project::new();
            p.git(&format!("config core.fileMode {file_mode}"));
            let script = p.write("run.sh", "true\n");
            fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
            assert_survives_commit(&p);
            fs::set_permissions(&script, fs::Permissions::from_mode(0o644)).unwrap();
            assert_eq!(changed(&p), expected);
        }
    }

    #[test]
    fn odd_file_names() {
        let p = Project::new();
        let names =
            ["--stdin", " two  words ", "line\nbreak", "tab\t\"quoted\"", "*", "größe", ":(top)"];
        for name in names {
            p.write(name, name);
        }
        assert_survives_commit(&p);
        for name in names {
            p.write(name, "");
            assert_eq!(changed(&p), json!([name]));
            p.write(name, name);
        }
    }
}
