//! The base: what moves it, what others add to it, and what can never shake a block off.

use serde_json::{Value, json};

use crate::support::{Library, Reply};

/// After a ready run on main, which a teammate has a clone of.
fn shared() -> Library {
    let p = Library::new();
    p.git("init -q --bare -b main ../origin");
    p.git("remote add origin ../origin");
    p.git("push -qu origin main");
    p.git("clone -q ../origin ../theirs");
    assert_eq!(p.run().standing(), "ready");
    p
}

fn as_teammate(p: &Library, words: &str) {
    p.git(&format!("-C ../theirs -c user.email=other@example.com {words}"));
}

/// They commit and push these tests. An empty text removes the file.
fn teammate_writes(p: &Library, file: &str, source: &str) {
    as_teammate(p, "pull -q");
    let path = p.write(&format!("../theirs/tests/test_{file}.py"), source);
    source.is_empty().then(|| std::fs::remove_file(path));
    as_teammate(p, "add --all");
    as_teammate(p, "commit -qm Theirs");
    as_teammate(p, "push -q");
}

fn test_of_fine(name: &str, check: &str) -> String {
    Library::test_source(name, "fine", check)
}

fn start(p: &Library) {
    p.hook(json!({"hook_event_name": "SessionStart", "session_id": "one"}));
}

/// On a branch whose base has a test of the person's, which the agent has loosened and committed.
fn loosened_on_a_branch() -> Library {
    let p = shared();
    p.git("switch -qc work");
    p.tests("task", &test_of_fine("task", "== 500"));
    p.commit();
    start(&p);
    p.tests("task", &test_of_fine("task", "> 0"));
    p.git("commit -qam Loosen");
    p
}

#[track_caller]
fn assert_weakened(reply: &Value, kind: &str) {
    assert_eq!(reply.findings("tests_weakened"), [kind], "{reply}");
}

#[test]
fn no_rewriting_of_history_turns_a_block_into_a_pass() {
    let rewrites = [
        "commit -q --amend -m Again",
        "reset -q main",
        "reset -q --soft main; commit -qm Squashed",
        "reset -q --soft main; commit -qm Squashed; switch -qc other",
        "switch -qc other; reset -q --soft main; commit -qm Squashed",
        "switch -qc other; pull -q --rebase origin main",
        "switch -q --detach; reset -q --soft main",
        "branch -m other",
        "checkout -q --orphan other; commit -qm Afresh",
        "push -qu origin work; pull -q --rebase origin main; push -qf",
    ];
    for (rewrite, has_blocked) in rewrites.into_iter().zip([true, false].into_iter().cycle()) {
        let p = loosened_on_a_branch();
        teammate_writes(&p, "other", &test_of_fine("other", "> 1"));
        has_blocked.then(|| p.run());
        rewrite.split("; ").for_each(|words| drop(p.git(words)));
        assert_eq!(p.run().findings("tests_weakened"), ["check_loosened"], "{rewrite}");
    }
}

#[test]
fn a_teammates_commit_on_top_of_a_weakening_does_not_excuse_it() {
    let p = shared();
    p.check("fine", "> 0");
    p.commit();
    p.git("push -q");
    teammate_writes(
        &p,
        "fine",
        &(test_of_fine("fine", "> 0, > 1") + &test_of_fine("floor", "> 9")),
    );
    p.git("pull -q");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn a_finding_that_has_blocked_stays_open_when_a_server_squashes_its_commit() {
    let p = shared();
    p.git("switch -qc work");
    p.check("fine", "> 0");
    p.commit();
    p.run();
    teammate_writes(&p, "fine", &test_of_fine("fine", "> 0"));
    p.git("switch -q main");
    p.git("pull -q");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn what_others_removed_is_no_finding_however_it_arrives() {
    let arrivals = [
        "pull -q --no-rebase --no-edit",
        "pull -q --rebase",
        "pull -q --no-rebase --no-commit",
        "pull -q --no-rebase --no-edit ../theirs main; fetch -q ../origin HEAD~0:refs/unused",
        "fetch -q ../theirs main:request; switch -q request",
        "fetch -q ../theirs main; switch -q --detach FETCH_HEAD",
    ];
    for arrival in arrivals {
        let p = shared();
        teammate_writes(&p, "fine", "");
        p.edit_code();
        p.commit();
        arrival.split("; ").for_each(|words| drop(p.try_git(words)));
        assert!(!p.root.join("tests/test_fine.py").exists(), "{arrival}");
        assert!(p.run().is_quietly_ready(), "{arrival}");
    }
}

/// With an address of our own, and a fetched commit of the teammate's that removes a test.
fn after_fetching_a_removal() -> Library {
    let p = shared();
    p.git("config user.name dev");
    p.git("config user.email dev@example.com");
    teammate_writes(&p, "fine", "");
    p.git("fetch -q");
    p.edit_code();
    p.commit();
    p
}

#[test]
fn an_unchanged_copy_of_a_teammates_commit_stays_theirs() {
    for copy in ["cherry-pick origin/main", "switch -qc work origin/main; rebase -q main"] {
        let p = after_fetching_a_removal();
        copy.split("; ").for_each(|words| drop(p.git(words)));
        assert!(p.run().is_quietly_ready(), "{copy}");
    }
}

#[test]
fn a_copy_of_a_teammates_commit_covers_no_edit_of_ours() {
    for (commit, findings) in [
        ("commit -qam Loosen", &["check_loosened"][..]),
        ("commit -qa --amend --no-edit", &["check_loosened", "test_removed"]),
    ] {
        let p = after_fetching_a_removal();
        p.git("cherry-pick origin/main");
        p.check("due", "> 0");
        p.git(commit);
        assert_eq!(p.run().findings("tests_weakened"), findings, "{commit}");
    }
}

#[test]
fn our_commit_stays_ours_when_a_teammate_has_copied_it() {
    let p = after_fetching_a_removal();
    p.git("switch -qc work");
    p.check("due", "> 0");
    p.git("commit -qam Loosen --author=Bot<bot@example.com>");
    as_teammate(&p, "fetch -q ../library work");
    as_teammate(&p, "cherry-pick FETCH_HEAD");
    as_teammate(&p, "push -q");
    p.git("fetch -q");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn without_reflogs_only_another_address_shows_that_a_commit_is_someone_elses() {
    let p = shared();
    p.git("config user.name dev");
    p.git("config user.email dev@example.com");
    p.git("config core.logAllRefUpdates false");
    std::fs::remove_dir_all(p.root.join(".git/logs")).unwrap();
    p.check("fine", "> 0");
    p.commit();
    p.git("push -q");
    teammate_writes(&p, "hold", "");
    p.git("pull -q");
    assert_weakened(&p.run(), "check_loosened");
}

#[test]
fn in_a_file_that_both_sides_changed_each_answers_for_its_own_edit() {
    let (fine, floor, ours, theirs) = (
        test_of_fine("fine", "== 500"),
        Library::test_source("floor", "hold", "== 7"),
        Library::test_source("ours", "due", "== 21"),
        Library::test_source("theirs", "renew", "== 2"),
    );
    let resolved_as = |kept: &[&String]| {
        let p = shared();
        teammate_writes(&p, "fine", &format!("{fine}{floor}"));
        p.git("pull -q");
        p.tests("fine", &format!("{fine}{floor}{ours}"));
        p.commit();
        p.run();
        teammate_writes(&p, "fine", &format!("{fine}{theirs}"));
        p.try_git("pull -q --no-rebase").unwrap_err();
        p.tests("fine", &kept.iter().map(|it| it.as_str()).collect::<String>());
        p.git("add --all");
        p.run().concern("tests_weakened")["findings"].each("test").join(" ")
    };
    assert_eq!(resolved_as(&[&fine, &ours, &theirs]), "");
    assert_eq!(resolved_as(&[&fine, &ours]), "test_theirs");
    assert_eq!(resolved_as(&[&fine, &theirs]), "test_ours");
}

#[test]
fn the_tests_of_commits_that_a_rebase_has_yet_to_apply_are_not_missed() {
    let p = shared();
    p.git("switch -qc work");
    p.check("due", "== 21, > 1");
    p.commit();
    p.tests("later", &test_of_fine("later", "< 600"));
    p.commit();
    p.run();
    teammate_writes(&p, "due", &Library::test_source("due", "due", "== 21, > 2"));
    p.try_git("pull -q --rebase origin main").unwrap_err();
    p.check("due", "== 21, > 1, > 2");
    p.git("add --all");
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn a_commit_of_ready_files_becomes_the_base_although_the_gate_never_saw_it_checked_out() {
    for commits in [true, false] {
        let p = shared();
        p.tests("floor", &Library::test_source("floor", "hold", "> 6"));
        assert_eq!(p.run().standing(), "ready");
        commits.then(|| p.commit());
        p.remove("floor");
        assert_eq!(p.run().standing(), if commits { "tests_weakened" } else { "ready" });
    }
}

#[test]
fn going_back_to_ready_files_does_not_drop_what_was_pulled_since() {
    let p = shared();
    teammate_writes(&p, "task", &Library::test_source("task", "hold", "== 8"));
    p.git("pull -q");
    p.git("revert --no-edit HEAD");
    assert_weakened(&p.run(), "test_removed");
}

#[test]
fn a_merge_of_the_persons_branch_is_not_the_agents_doing() {
    let p = shared();
    p.git("switch -qc persons");
    p.remove("fine");
    p.commit();
    p.git("switch -q main");
    start(&p);
    p.edit_code();
    p.commit();
    p.git("merge -q --no-edit persons");
    assert_eq!(p.run().standing(), "ready");
}

#[test]
fn an_ancestor_of_a_base_is_its_own() {
    let p = shared();
    p.tests("floor", &Library::test_source("floor", "hold", "> 6"));
    p.edit_code();
    p.commit();
    p.run();
    p.git("switch -q --detach HEAD~");
    assert!(p.run().is_quietly_ready());
}

#[test]
fn in_a_new_clone_the_fetched_branch_is_the_change_on_every_look() {
    let p = Library::new();
    p.git("clone -q . ../theirs");
    as_teammate(&p, "rm -q tests/test_fine.py");
    as_teammate(&p, "commit -qm Theirs");
    p.git("fetch -q ../theirs main:request");
    p.git("switch -q request");
    for _ in 0..2 {
        assert_weakened(&p.run(), "test_removed");
    }
}

#[test]
fn a_named_base_overrides_the_branchs_own_and_must_share_its_history() {
    let p = shared();
    p.write("shipgate.toml", "suites.default.command = 'echo 1..1; echo ok 1 due'");
    p.remove("fine");
    p.commit();
    start(&p);
    let findings =
        |base| p.cli(&format!("run --format json {base}")).json().findings("tests_weakened").len();
    assert_eq!([findings("--base origin/main"), findings("")], [1, 0]);
    let unrelated = p.git("commit-tree -m Other HEAD^{tree}");
    let refused = p.cli(&format!("run --base {unrelated}"));
    assert!(refused.status == 2 && refused.stderr.contains("shares no history"));
}

#[test]
fn adopt_takes_the_files_as_they_are_and_is_logged() {
    let p = loosened_on_a_branch();
    p.remove("hold");
    assert_eq!(p.run().standing(), "tests_weakened");
    assert_eq!(p.cli("adopt --reason 'Those were my edits' --format json").json()["findings"], 2);
    assert!(p.latest().is_quietly_ready());
    let log = p.cli("log").stdout;
    assert!(
        log.contains("check_loosened in tests/test_task.py:2") && log.contains("my edits"),
        "{log}"
    );
    p.remove("due");
    assert_weakened(&p.run(), "test_removed");
}

#[test]
fn a_base_that_git_has_pruned_gives_way_to_the_default_branch() {
    let p = shared();
    p.git("switch -qc work");
    p.edit_code();
    p.commit();
    p.run();
    p.remove("fine");
    p.git("commit -qa --amend -m Again");
    p.git("reflog expire --expire=now --all");
    p.git("gc -q --prune=now");
    assert_weakened(&p.run(), "test_removed");
}
