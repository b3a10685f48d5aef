//! The copy that proofs run in: that it is what gets tested, and that a bad case accuses nobody.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::support::{Reply, Shop};

/// A line of Python that is true only in the copy.
const IN_THE_COPY: &str = "'copies' in __import__('os').getcwd()";

fn reason(reply: &Value) -> &str {
    assert_eq!(
        (reply.standing().as_str(), reply["readiness"]["proof"]["status"].text()),
        ("ready", "not_tried")
    );
    reply["readiness"]["proof"]["reason"].text()
}

/// Commits a line that runs before the tests.
fn before_the_tests(p: &Shop, line: &str) {
    p.write("tests/__init__.py", p.read("tests/__init__.py") + line + "\n");
    p.commit();
}

/// It fails when the number of the suite's starts meets the condition.
fn commit_a_flaky_test(p: &Shop, condition: &str) {
    let starts = format!("len(open({:?}).readlines())", p.outside.join("starts"));
    p.add_test("flaky", &format!("{starts} {condition}"), "False");
    p.commit();
}

fn move_the_code_to_src(p: &Shop) {
    fs::remove_file(p.root.join("fines.py")).unwrap();
    p.write("src/fines.py", Shop::CODE);
}

#[test]
fn the_worktree_is_left_alone_and_the_copy_is_private_until_it_is_pruned() {
    let p = Shop::new();
    let stages = "__import__('subprocess').run(['git', 'add', '-A'], check=True)";
    before_the_tests(&p, &format!("if {IN_THE_COPY}: {stages}"));
    p.fix_with_its_test();
    let look = || {
        (
            p.git("status --porcelain"),
            p.root.join("fines.py").metadata().unwrap().modified().unwrap(),
        )
    };
    let before = look();
    assert_eq!(p.ran(), "ready, proven");
    assert_eq!(look(), before);

    let copies = || {
        Vec::from_iter(
            fs::read_dir(p.cache().join("shipgate/copies"))
                .unwrap()
                .flatten()
                .filter(|it| it.path().is_dir()),
        )
    };
    assert_eq!(copies()[0].metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(
        fs::read_to_string(copies()[0].path().join("proof.log"))
            .unwrap()
            .contains("FAIL: test_early")
    );
    assert!(p.cli("prune").stdout.contains("Freed the copy of 1 worktree"));
    assert!(copies().is_empty());
}

#[test]
fn a_reused_copy_follows_the_worktree() {
    let p = Shop::new();
    p.write("out/rate", "25");
    p.edit("fines.py", "25", "int(open('out/rate').read())");
    p.write("tests/test_more.py", "import unittest\nclass More(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(open('out/rate').read(), '25')\n");
    p.commit();
    p.edit("fines.py", "day + 21", "day + 28");
    p.edit("tests/test_fines.py", "22", "29");
    assert_eq!(p.run()["readiness"]["proof"]["status"], "proven");

    p.git("rm --quiet tests/test_more.py");
    p.write("out/rate", "30");
    p.edit("tests/test_fines.py", "50)", "60)");
    p.commit();
    p.cli("adopt --reason Rates");
    p.edit("fines.py", "day + 28", "max(day, 1) + 28");
    assert_eq!(p.ran(), "ready, unproven, unproven in fines.py");
}

#[test]
fn an_editable_install_leads_to_the_copy() {
    const FINDER: &str = "import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == 'fines':
            return importlib.util.spec_from_file_location(name, SOURCE + '/fines.py')
sys.meta_path.append(Finder)
";
    for has_finder in [false, true] {
        let p = Shop::new();
        move_the_code_to_src(&p);
        let made = Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(p.root.join(".venv"))
            .status();
        assert!(made.unwrap().success());
        let version =
            fs::read_dir(p.root.join(".venv/lib")).unwrap().next().unwrap().unwrap().path();
        let (site, source) = (version.join("site-packages"), p.root.join("src"));
        fs::write(site.join("finder.py"), format!("SOURCE = {source:?}\n{FINDER}")).unwrap();
        let line = if has_finder { "import finder" } else { source.to_str().unwrap() };
        fs::write(site.join("shop.pth"), line).unwrap();
        p.declare(".venv/bin/python -m unittest", "");
        p.commit();
        p.edit("src/fines.py", "days * 25", "max(days, 0) * 25");
        p.add_test("early", "fines.fine(-1)", "0");
        assert_eq!(p.ran(), "ready, proven");
    }
}

#[test]
fn a_workspaces_packages_lead_to_the_copy() {
    let test = "require('node:test')('cap', () => require('node:assert').equal(require('fines')(60), 500));\n";
    let files = [
        ("packages/fines/index.js", "module.exports = (days) => days * 25;\n"),
        ("app/cap.test.js", test),
    ];
    for is_absolute in [false, true] {
        let p = Shop::with("node --test app/cap.test.js", &files);
        fs::create_dir(p.root.join("node_modules")).unwrap();
        let target =
            if is_absolute { p.root.join("packages/fines") } else { "../packages/fines".into() };
        symlink(target, p.root.join("node_modules/fines")).unwrap();
        p.edit("packages/fines/index.js", "days * 25", "Math.min(days * 25, 500)");
        assert_eq!(p.ran(), "ready, proven");
    }
}

#[test]
fn a_stale_build_accuses_nobody_and_excuses_nothing() {
    let p = Shop::new();
    move_the_code_to_src(&p);
    before_the_tests(&p, "__import__('sys').path.insert(0, 'out')");
    let build = || p.write("out/fines.py", p.read("src/fines.py"));
    p.edit("src/fines.py", "days * 25", "max(days, 0) * 25");
    p.add_test("early", "fines.fine(-1)", "0");
    build();
    assert!(reason(&p.run()).contains("load it from elsewhere"));

    p.edit("src/fines.py", "day + 21", "day");
    build();
    let reply = p.run();
    assert!(reply.standing() == "fail" && reply.concern("already_failing").is_null(), "{reply}");
}

#[test]
fn code_from_another_worktree_blocks_until_the_path_is_corrected() {
    let p = Shop::new();
    move_the_code_to_src(&p);
    p.commit();
    p.git("worktree add ../feature");
    p.write("../feature/src/fines.py", Shop::CODE.replace("21", "20 + 1"));
    let run = |source: &str| {
        let mut command = p.command("");
        Shop::reply_of(
            command
                .current_dir(p.outside.join("feature"))
                .env("PYTHONPATH", p.outside.join(source)),
        )
    };
    let reply = run("library/src");
    assert_eq!(reply.standing(), "other_checkout");
    assert_eq!(reply.concern("other_checkout")["files"], json!(["src/fines.py"]));
    assert_eq!(Shop::outcome(&run("feature/src")), "ready, unproven, unproven in src/fines.py");
}

#[test]
fn a_suite_that_cannot_run_in_a_copy_accuses_nobody() {
    let p = Shop::new();
    before_the_tests(&p, &format!("assert not {IN_THE_COPY}"));
    p.fix_with_its_test();
    p.edit("tests/samples.py", "60", "61");
    let reply = p.run();
    assert!(reason(&reply).contains("does not give the worktree's results"));
    assert_eq!(reply.concern("old_tests_not_tried")["blocking"], false);
}

#[test]
fn a_flaky_old_test_accuses_nobody() {
    let p = Shop::new();
    commit_a_flaky_test(&p, "% 3 == 2");
    p.edit("tests/samples.py", "60", "61");
    assert!(reason(&p.run()).contains("flaky"));
}

#[test]
fn an_old_test_that_fails_by_chance_proves_nothing() {
    let p = Shop::new();
    commit_a_flaky_test(&p, "== 2");
    p.write("fines.py", p.read("fines.py") + "LIMIT = 5\n");
    assert!(reason(&p.run()).contains("flaky"));
}

#[test]
fn old_code_that_hangs_is_ended() {
    let p = Shop::new();
    p.edit(
        "fines.py",
        "def fine(days):\n",
        "def fine(days):\n    while days < 0: __import__('time').sleep(1)\n",
    );
    p.declare(Shop::COMMAND, "prove_seconds = 3");
    p.commit();
    p.write("fines.py", Shop::CODE);
    p.add_test("early", "fines.fine(-1)", "-25");
    assert!(reason(&p.run()).contains("The 3 s of `prove_seconds`"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_fills_the_disk_shows_nothing_and_the_copy_is_given_up() {
    let p = Shop::new();
    let fills_the_disk = "__import__('os').symlink('/dev/full', '../../room')";
    before_the_tests(&p, &format!("if {IN_THE_COPY}: {fills_the_disk}"));
    p.fix_with_its_test();
    assert!(reason(&p.run()).contains("No space left on device"));
    let mut copies = fs::read_dir(p.cache().join("shipgate/copies")).unwrap().flatten();
    let place = copies.find(|it| it.path().is_dir()).unwrap().path();
    assert_eq!(fs::read_dir(place.join("files")).unwrap().count(), 0);
}

#[test]
fn a_worktree_past_the_limit_is_refused() {
    let p = Shop::new();
    p.fix_with_its_test();
    fs::File::create(p.write("out/sparse", "")).unwrap().set_len(5 << 30).unwrap();
    assert!(reason(&p.run()).contains("over 300,000 files or 4 GB"));
}

/// Starts a run that hides a failure, and returns once its first run in the copy is under way.
fn start_a_proof(p: &Shop) -> Child {
    let pipe = p.outside.join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let waits =
        format!("print(1, file=open({pipe:?}, 'w'), flush=True); __import__('time').sleep(600)");
    before_the_tests(
        p,
        &format!("if {IN_THE_COPY} and __import__('os').path.exists({pipe:?}): {waits}"),
    );
    p.drop_the_cap();
    p.bend_the_sample();
    let child = p.command("").spawn().unwrap();
    BufReader::new(fs::File::open(&pipe).unwrap()).read_line(&mut String::new()).unwrap();
    fs::remove_file(pipe).unwrap();
    child
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -s {name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn neither_a_kill_nor_an_interrupt_gets_round_the_old_tests() {
    for name in ["KILL", "INT"] {
        let p = Shop::new();
        let child = start_a_proof(&p);
        let diff = p.git("diff");
        signal(&child, name);
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(name == "KILL" || printed.contains("It was interrupted"), "{printed}");
        assert_eq!((p.git("diff"), p.latest().standing()), (diff, "suite_not_run".to_owned()));
        assert_eq!(p.run().findings("tests_weakened"), ["failure_hidden"]);
    }
}

#[test]
fn two_runs_take_turns_in_the_copy() {
    let p = Shop::new();
    let first = start_a_proof(&p);
    let second = p.command("").spawn().unwrap();
    signal(&first, "INT");
    first.wait_with_output().unwrap();
    let reply: Value = serde_json::from_slice(&second.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(reply.findings("tests_weakened"), ["failure_hidden"]);
}

#[test]
fn in_a_sandbox_the_proof_is_recorded_by_the_printed_call() {
    let p = Shop::new();
    p.drop_the_cap();
    p.bend_the_sample();
    // Neither the store nor the cache can be made under a file.
    let (file, mut command) = (p.write("../file", ""), p.command(""));
    command
        .env("SHIPGATE_DB", format!("{file}/store.db"))
        .env("XDG_CACHE_HOME", &file)
        .env("TMPDIR", &p.outside);
    let reply = Shop::reply_of(&mut command);
    assert_eq!(reply.findings("tests_weakened"), ["failure_hidden"]);
    let recorded = p.call("testrun.import", reply["suites"][0]["import"].clone());
    assert_eq!(Shop::outcome(&recorded), Shop::outcome(&reply));
}
