//! What counts as a change to the code, on real git.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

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

fn with_submodule() -> Project {
    let (p, vendor) = (Project::new(), Project::new());
    p.git(&format!("submodule add {} vendor", vendor.root.display()));
    p.commit();
    p
}

#[test]
fn a_submodule_that_git_refuses_is_named() {
    for damaged in ["index", "config", "HEAD"] {
        let p = with_submodule();
        p.test("due");
        p.write(&format!(".git/modules/vendor/{damaged}"), "[damaged");
        let reply = p.latest();
        assert!(reply.concern("no_git")["detail"].text().contains("vendor"), "{reply}");
    }
}

#[test]
fn files_count_in_a_submodule_that_has_no_repository() {
    let p = with_submodule();
    fs::remove_file(p.root.join("vendor/.git")).unwrap();
    assert_eq!(p.test("due").standing(), "ready");
    p.write("vendor/out/ignored.py", "");
    p.write("vendor/src/loans.py", "CAP = 30\n");
    assert_eq!(changed(&p), json!(["vendor/src/loans.py"]));
}

#[test]
fn a_deleted_file_counts_unless_a_sparse_checkout_left_it_out() {
    let p = Project::new();
    p.edit_code();
    p.commit();
    p.test("due");
    p.git("sparse-checkout set tests");
    assert!(!p.root.join("src").exists());
    assert_eq!(changed(&p), Value::Null);
    p.git("reset --soft HEAD~");
    assert_eq!(changed(&p), Value::Null);
    p.git("reset --soft ORIG_HEAD");
    p.git("sparse-checkout disable");
    p.git("update-index --skip-worktree src/loans.py");
    fs::remove_file(p.root.join("src/loans.py")).unwrap();
    assert_eq!(changed(&p), json!(["src/loans.py"]));
}

/// Each would garble, break or empty one of git's answers.
const HABITS: &str = "
    [color]\n ui = always\n diff = always\n status = always\n branch = always
    [core]\n pager = false\n quotePath = true\n worktree = ../../elsewhere
    [diff]\n orderFile = missing\n ignoreSubmodules = all\n external = false
    [i18n]\n logOutputEncoding = UTF-16
    [log]\n showSignature = true\n decorate = full
    [status]\n showUntrackedFiles = no\n showStash = true\n short = true\n";

#[test]
fn a_users_settings_hide_no_edit() {
    let p = Project::new();
    fs::create_dir(p.outside.join("elsewhere")).unwrap();
    p.write(".git/config", p.read(".git/config") + HABITS);
    assert_eq!(p.test("due").standing(), "ready");
    p.edit_code();
    p.write("größe.py", "");
    assert_eq!(changed(&p), json!(["größe.py", "src/loans.py"]));
}

#[test]
fn a_signed_or_replaced_commit_hides_no_deletion() {
    let p = Project::new();
    let (report, before) =
        (p.write_aged("out/junit.xml", junit("due"), 60), p.git("rev-parse HEAD"));
    fs::remove_file(p.root.join("src/loans.py")).unwrap();
    p.commit();
    let signature = "\ngpgsig -----BEGIN SSH SIGNATURE-----\n -----END SSH SIGNATURE-----\n\n";
    p.write("out/commit", p.git("cat-file commit HEAD").replacen("\n\n", signature, 1));
    p.git(&format!("update-ref HEAD {}", p.git("hash-object -w -t commit out/commit")));
    p.git(&format!("replace HEAD {before}"));
    p.write(".git/info/grafts", p.git("rev-parse HEAD") + "\n");
    p.write(".git/config", p.read(".git/config") + HABITS);
    let reply = p.call("testrun.import", json!({"paths": [report]}));
    let files = reply.concern("stale_report")["files"].as_array();
    assert!(files.is_some_and(|files| files.contains(&json!("src/loans.py"))), "{reply}");
}

/// Too large to be read, and all a hole, so that it costs the disk nothing.
fn write_large(p: &Project, name: &str) {
    File::create(p.root.join(name)).unwrap().set_len(65 << 20).unwrap();
}

fn touch(p: &Project, name: &str) {
    let file = File::options().write(true).open(p.root.join(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(5)).unwrap();
}

/// Leaves the file's size and modification time as they were.
fn edit_in_secret(p: &Project, name: &str) {
    let mut file = File::options().write(true).open(p.root.join(name)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(b"#").unwrap();
    file.set_modified(modified).unwrap();
}

#[test]
fn a_file_that_is_read_counts_by_its_bytes_alone() {
    for size in [10, 17 << 20] {
        let p = Project::new();
        p.write("data.bin", vec![0; size]);
        p.test("due");
        touch(&p, "data.bin");
        assert_eq!(changed(&p), Value::Null);
        edit_in_secret(&p, "data.bin");
        assert_eq!(changed(&p), json!(["data.bin"]));
    }
}

#[test]
fn a_large_file_can_be_committed_and_untracked_again() {
    let p = Project::new();
    write_large(&p, "model.bin");
    touch(&p, "model.bin");
    assert_survives_commit(&p);
    p.test("due");
    p.git("rm --cached model.bin");
    assert_eq!(changed(&p), Value::Null);
    edit_in_secret(&p, "model.bin");
    assert_eq!(changed(&p), json!(["model.bin"]));
}

#[test]
fn a_crowd_of_untracked_files_is_content_too() {
    let p = Project::new();
    for number in 0..5001 {
        p.write(&format!("data/{number}.txt"), "row");
    }
    p.write("src/new.py", "a");
    p.test("due");
    touch(&p, "src/new.py");
    p.write("data/999.txt", "edited");
    assert_eq!(changed(&p), json!(["data/999.txt"]));
    assert_survives_commit(&p);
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
    assert!(p.test("due").is_quietly_ready());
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
    fn symlinks_in_a_repository_of_sha256() {
        let p = Project::without_git();
        p.git("init --object-format=sha256");
        symlink("src/loans.py", p.root.join("link")).unwrap();
        assert_survives_commit(&p);
    }

    #[test]
    fn a_large_file_gives_away_an_edit_by_its_change_time() {
        let p = Project::new();
        write_large(&p, "model.bin");
        p.test("due");
        edit_in_secret(&p, "model.bin");
        assert_eq!(changed(&p), json!(["model.bin"]));
    }

    #[test]
    fn a_file_monitor_that_sees_nothing_hides_nothing() {
        let p = Project::new();
        let monitor = p.write("out/monitor", "#!/bin/sh\nprintf 'token\\0'\n");
        fs::set_permissions(&monitor, fs::Permissions::from_mode(0o755)).unwrap();
        p.git(&format!("config core.fsmonitor {monitor}"));
        p.git("status");
        p.git("status");
        p.test("due");
        p.edit_code();
        assert_eq!(changed(&p), json!(["src/loans.py"]));
    }

    /// As Git LFS does, the filter keeps what it is given: in `lfs.storage`, or else in `.git`.
    fn with_filter(name: &str) -> Project {
        let p = Project::new();
        p.write(".gitattributes", format!("*.bin filter={name}\n"));
        p.commit();
        let clean = "tee $(git config lfs.storage || echo .git)/kept | cksum";
        p.write(
            ".git/config",
            p.read(".git/config") + &format!("[filter \"{name}\"]\nclean = {clean}\n"),
        );
        p
    }

    #[test]
    fn no_filter_is_given_an_untracked_file() {
        let p = with_filter("keep");
        p.write("model.bin", "one");
        p.test("due");
        touch(&p, "model.bin");
        assert_eq!(changed(&p), Value::Null);
        edit_in_secret(&p, "model.bin");
        assert_eq!(changed(&p), json!(["model.bin"]));
        assert!(!p.root.join(".git/kept").exists());

        assert_survives_commit(&p);
        p.test("due");
        p.git("reset HEAD~");
        assert_eq!(changed(&p), Value::Null);
    }

    #[test]
    fn git_lfs_keeps_no_copy_of_an_edited_file() {
        let p = with_filter("lfs");
        p.write("model.bin", "one");
        p.commit();
        fs::remove_file(p.root.join(".git/kept")).unwrap();
        p.test("due");
        p.write("model.bin", "two");
        assert_eq!(changed(&p), json!(["model.bin"]));
        assert!(!p.root.join(".git/kept").exists());
        assert_survives_commit(&p);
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
