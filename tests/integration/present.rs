//! Answers that are about the files that are checked out: `verify`, `ship`, and a plain `run`.

use serde_json::json;

use crate::support::{Library, Project, Reply};

/// Its one test passes. `during` is a shell line that runs with it.
fn with_suite(during: &str) -> Project {
    let p = Project::new();
    p.write(
        "shipgate.toml",
        format!("suites.default.command = '''{during}; echo 1..1; echo ok 1 due'''"),
    );
    p.commit();
    p
}

#[test]
fn verify_speaks_of_these_files_and_never_of_another_branchs_failure() {
    let p = Library::new();
    p.git("switch -qc work");
    p.code("fine", 1500);
    p.commit();
    p.run();
    p.git("switch -q main");
    assert!(p.cli("verify").stderr.contains("No test has run on these files"));
    p.run();
    p.git("switch -q work");
    assert_eq!(p.cli("verify").status, 1);
    p.git("switch -q main");
    assert_eq!([p.cli("verify").status, p.cli("ship").status], [0, 0]);
}

#[test]
fn frozen_tests_that_pass_in_two_halves_are_ready() {
    let p = Library::new();
    p.run();
    p.cli("freeze");
    p.edit_code();
    p.run_only("due fine");
    assert_eq!(p.run_only("hold renew").standing(), "fail");
    let reply = p.cli("verify --format json").json();
    assert_eq!((&*reply.standing(), &reply["snapshot"]["passed"]), ("ready", &json!(4)));
}

#[test]
fn a_release_names_a_commit_only_if_that_holds_its_files_and_a_version_only_once() {
    let p = Library::new();
    p.edit_code();
    p.run();
    let ship = |version| json!({"testRunId": "latest", "version": version});
    let uncommitted = p.call("release.ship", ship("1.0"));
    assert!(
        uncommitted["gitSha"].is_null() && uncommitted["message"].text().contains("uncommitted")
    );
    p.commit();
    assert!(p.refuses("bad_argument", "release.ship", ship("1.0")).contains("already"));
    assert_eq!(p.call("release.ship", ship("1.1"))["gitSha"], p.git("rev-parse HEAD"));
}

#[test]
fn markdown_counts_unless_it_is_documentation_that_no_code_names() {
    for (file, code, standing) in [
        ("docs/fines.md", "# See fines.md", "ready"),
        ("docs/fines.md", "TEXT = open('docs/fines.md').read()", "code_changed"),
        ("prompt.md", "", "code_changed"),
    ] {
        for commits in [true, false] {
            let p = Project::new();
            p.write("src/help.py", code);
            p.write(file, "Hello");
            commits.then(|| p.commit());
            p.test("due");
            p.write(file, "Goodbye");
            commits.then(|| p.commit());
            assert_eq!(p.latest().standing(), standing, "{file} {code}");
        }
    }
}

#[test]
fn cases_that_can_only_be_counted_may_go_with_the_persons_edit_but_not_the_agents() {
    for (agent_too, standing) in [(false, "ready"), (true, "partial_run")] {
        let p = Project::new();
        p.write(
            "shipgate.toml",
            "suites.default.command = 'cat spec/*; echo 1..$(cat spec/* | wc -l)'",
        );
        for name in ["due", "fine", "hold"] {
            p.write(&format!("spec/{name}_spec.rb"), format!("ok - {name}\n"));
        }
        p.commit();
        assert_eq!(p.cli("run").status, 0);
        p.git("rm -q spec/due_spec.rb");
        p.hook(json!({"hook_event_name": "UserPromptSubmit", "session_id": "one"}));
        p.edit_code();
        agent_too.then(|| p.write("spec/fine_spec.rb", ""));
        assert_eq!(p.cli("run --format json").json().standing(), standing);
        p.write("spec/fine_spec.rb", "ok - fine\n");
        assert_eq!(p.cli("run").status, 0);
        // The smaller number is the one to keep up from now on.
        p.write("spec/fine_spec.rb", "ok - fine is capped\n");
        assert_eq!(p.cli("run").status, 0);
    }
}

#[test]
fn a_jujutsu_workspace_without_git_is_never_ready() {
    let p = Project::without_git();
    assert_eq!(p.test("due").standing(), "ready");
    p.write(".jj/repo/store/type", "git");
    assert!(p.test("due").concern("no_git")["detail"].text().contains("jj git colocation enable"));
    assert_eq!(p.latest().standing(), "no_git");
}

#[test]
fn a_plain_run_runs_a_suite_until_its_own_command_has() {
    let p = with_suite("true");
    p.test("due");
    let suites_run = || p.cli("run --format json").json()["suites"].each("suite").len();
    assert_eq!([suites_run(), suites_run()], [1, 0]);
}

#[cfg(unix)]
#[test]
fn files_that_were_swapped_and_put_back_during_a_run_have_changed() {
    let git = "git -c user.name=dev -c user.email=dev@example.com";
    let stash = format!("sleep 0.02; {git} stash -q; {git} stash pop -q");
    let p = with_suite(&stash);
    p.edit_code();
    for _ in 0..2 {
        assert_eq!(p.cli("run --format json").json().standing(), "code_changed");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_the_suite_always_rewrites_as_it_was_is_no_change() {
    let p = with_suite("sleep 0.02; cp src/loans.py ../copy; cp ../copy src/loans.py");
    let run = || p.cli("run default --format json").json().standing();
    assert_eq!(run(), "ready");
    p.edit_code();
    assert_eq!([run(), run()], ["code_changed", "ready"]);
}

#[cfg(unix)]
#[test]
fn the_store_is_private_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;
    let p = Project::new();
    p.test("due");
    assert_eq!(p.store().metadata().unwrap().permissions().mode() & 0o077, 0);
}
