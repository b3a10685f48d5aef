//! `shipgate run`, with shell scripts that stand in for runners, and the real `cargo` and Python.

use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, Reply, Wire, fixture};

/// Prints its arguments, and replays the recorded run that the last of them names.
const PYTEST: &str = r#"
for word; do case $word in --junitxml=*) report=${word#*=} ;; esac; last=$word; done
printf '<%s>' "$@"; echo
case $last in
    red|coverage) cp "$REPORTS/junit/pytest-$last.xml" "$report"; exit 1 ;;
    dies) seq 500; echo 'no disk left' >&2 ;;
    *) cp "$REPORTS/junit/pytest-green.xml" "$report" ;;
esac"#;

struct Bench(Project);

impl Deref for Bench {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

struct Ran {
    status: i32,
    reply: Value,
    stderr: String,
}

impl Bench {
    fn new() -> Self {
        let bench = Self(Project::new());
        fs::create_dir(bench.outside.join("tmp")).unwrap();
        bench.install("pytest", PYTEST);
        bench
    }

    fn install(&self, name: &str, script: &str) {
        // Written by another process: one that holds a file open for writing keeps it from running.
        let source = self.write("../script", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&source, PermissionsExt::from_mode(0o755)).unwrap();
        fs::create_dir_all(self.outside.join("bin")).unwrap();
        let copied =
            Command::new("cp").arg(source).arg(self.outside.join("bin").join(name)).status();
        assert!(copied.unwrap().success());
    }

    fn declare(&self, command: &str, more: &str) {
        self.write(
            "shipgate.toml",
            format!("[suites.default]\ncommand = {}\n{more}", json!(command)),
        );
    }

    fn command(&self, words: &str) -> Command {
        let path = format!("{}/bin:{}", self.outside.display(), std::env::var("PATH").unwrap());
        let mut command = self.shipgate();
        command
            .env("PATH", path)
            .env("REPORTS", fixture("reports"))
            .env("TMPDIR", self.outside.join("tmp"));
        command.args(["run", "--format=json"]).args(shlex::split(words).unwrap());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &str) -> Ran {
        Ran::of(self.command(words).spawn().unwrap())
    }

    fn run_line(&self, command: &str) -> Ran {
        self.declare(command, "");
        self.run("default")
    }

    /// Returns once the command has printed `started`.
    fn start(&self, command: &str) -> Child {
        self.declare(command, "");
        let mut child = self.command("").spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "started"));
        child
    }
}

impl Ran {
    fn of(child: Child) -> Self {
        let done = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(done.stderr).unwrap();
        let reply = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{stderr}"));
        Self { status: done.status.code().unwrap(), reply, stderr }
    }

    fn first_failure(&self) -> &str {
        assert_eq!(self.status, 1, "{}", self.reply);
        self.reply["snapshot"]["nextStep"]["caseId"].text()
    }

    fn count(&self, status: &str) -> u64 {
        self.reply["snapshot"][status].as_u64().unwrap()
    }
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -s {name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// A shell command that makes a pipe which every process started after it holds open.
const HOLD_PIPE: &str = "exec 3> ../held";

/// Reads that pipe, and so ends only when all those processes have.
fn watch_for_survivors(p: &Bench) -> Child {
    let pipe = p.outside.join("held");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    Command::new("cat").arg(pipe).spawn().unwrap()
}

#[test]
fn a_project_with_no_settings_gets_a_verdict_and_no_new_file() {
    let p = Bench::new();
    let green = p.run("");
    assert_eq!((green.status, green.reply.standing()), (0, "ready".to_owned()));
    assert!(green.stderr.contains("<--junitxml="), "{}", green.stderr);
    assert_eq!(p.latest()["snapshot"], green.reply["snapshot"]);
    assert!(p.run("-- pytest red").first_failure().contains("test_faults"));
    assert_eq!(p.git("status --porcelain --ignored"), "");
    assert_eq!(fs::read_dir(p.outside.join("tmp")).unwrap().count(), 0);
}

#[test]
fn arguments_reach_the_runner_as_they_were_given() {
    let p = Bench::new();
    let ran = p.run(r#"-- env A=1 pytest -k 'a or b' '$(touch x); "*"' -- ''"#);
    assert!(ran.stderr.contains(r#".xml><-k><a or b><$(touch x); "*"><--><>"#), "{}", ran.stderr);
    assert_eq!(ran.status, 0);
}

#[test]
fn the_shell_cannot_hide_what_a_runner_found() {
    for (line, failure) in [
        ("pytest coverage | tail -n 1", "(test run)"),
        ("pytest coverage || true", "(test run)"),
        ("sh -ec 'pytest coverage; true' || sh -c true", "(test run)"),
        ("pytest && false", "(test run)"),
        ("false && pytest; true", "(test run)"),
        ("pytest dies; pytest", "(test run)"),
        ("for run in red green; do pytest --junitxml=../one.xml $run; done", "test_faults"),
    ] {
        assert!(Bench::new().run_line(line).first_failure().contains(failure), "{line}");
    }
    for line in ["rm nothing || true; pytest | tail -n 1", "pytest --version && A=1 pytest 2>&1"] {
        let p = Bench::new();
        p.install("pytest", &format!("[ \"$1\" = --version ] && exit\n{PYTEST}"));
        assert_eq!(p.run_line(line).status, 0, "{line}");
    }
}

#[test]
fn a_package_script_is_followed_to_each_runner_in_it() {
    let p = Bench::new();
    p.install("npm", r#"exec "$npm_config_script_shell" -c "$(cat "../$1.script")""#);
    let jest = r#"[ -z "$npm_config_script_shell" ] || exit 9
        for word; do case $word in --outputFile=*) report=${word#*=} ;; --watch) exit 9 ;; esac; last=$word; done
        cp "$REPORTS/jest/jest-$last.json" "$report""#;
    p.install("jest", jest);
    p.write("../test.script", "echo linting && npm unit && pytest && echo done");
    p.write("../unit.script", "NODE_OPTIONS=--no-warnings jest --watch green");
    let (both, one) = (p.run_line("npm test"), p.run("--suite py -- pytest"));
    assert_eq!(both.status, 0, "{}", both.stderr);
    assert!(both.count("passed") > one.count("passed") && both.stderr.ends_with("done\n"));
}

#[test]
fn a_report_that_the_project_asks_for_is_written_and_an_old_one_is_never_read() {
    let p = Bench::new();
    p.write("pytest.ini", "[pytest]\naddopts = --junitxml=out/own.xml\n");
    p.write("out/own.xml", "");
    p.install("pytest", &format!("report=out/own.xml\n{PYTEST}"));
    assert_eq!(p.run("-- pytest").status, 0);
    let written = p.read("out/own.xml");
    assert!(written.contains("<testcase"));

    let dead = p.run("-- pytest dies");
    assert_eq!((dead.first_failure(), dead.count("passed")), ("(test run)", 0));
    assert!(dead.reply["suites"][0]["outputTail"].text().ends_with("500\nno disk left"));
    assert_eq!(p.read("out/own.xml"), written);
}

#[test]
fn any_command_works_with_a_declared_report() {
    for place in ["out/new.xml", "out", "out/*.xml", "**/n*.xml"] {
        let p = Bench::new();
        p.write("out/never-again.xml", crate::support::junit("old:fail"));
        let report = format!("report = '{place}'");
        p.declare("cp $REPORTS/junit/pytest-green.xml out/new.xml", &report);
        assert_eq!(p.run("default").status, 0, "{place}");
        p.declare("true", &report);
        assert_eq!(p.run("default").first_failure(), "(test run)", "{place}");
        p.declare("head -c 400 $REPORTS/junit/pytest-green.xml > out/new.xml", &report);
        assert_eq!(p.run("default").first_failure(), "(test run)", "{place}");
    }
}

#[test]
fn any_command_works_if_it_prints_a_report() {
    let p = Bench::new();
    p.install("bats", "cat $REPORTS/tap/bats-green.tap; exit $1");
    assert_eq!(p.run_line("bats 0 | cat").status, 0);
    assert_eq!(p.run_line("bats 3 | cat").reply["suites"][0]["exitCode"], 3);
    assert_eq!(p.run_line("echo some tests failed; false").first_failure(), "(test run)");
}

#[test]
fn a_command_that_cannot_be_followed_gets_the_lines_that_make_it_work() {
    let p = Bench::new();
    let unknown = p.run("-- echo all tests passed");
    assert!(unknown.status == 2 && unknown.reply["hint"].text().contains("\nreport = "));
    assert_eq!(p.call("testrun.list", json!({}))["runs"], json!([]));

    p.git("rm -rq tests");
    p.write("web/package.json", r#"{"scripts": {"test": "ava"}}"#);
    p.write("web/test.js", "");
    p.install("npm", r#"[ "$*" != "test -- --tap" ] || cat $REPORTS/tap/bats-green.tap"#);
    let refused = p.run("");
    p.write("shipgate.toml", refused.reply["hint"].text().split_once("\n\n").unwrap().1);
    assert_eq!(p.run("").reply["snapshot"]["verdict"], "pass");
}

#[test]
fn go_prints_text_and_is_graded_on_its_events() {
    let p = Bench::new();
    p.install(
        "go",
        r#"[ "$*" = "test -C api -count=1 -json ./..." ] && cat $REPORTS/go/go-red.jsonl; exit 1"#,
    );
    let ran = p.run("-- go test -C api ./...");
    assert!(ran.first_failure().contains("::TestFine"));
    assert!(ran.stderr.contains("\n--- FAIL: TestFine") && !ran.stderr.contains("Action"));
}

#[test]
fn go_has_no_cache_in_a_script_either() {
    let p = Bench::new();
    p.write("go.mod", "module loans");
    let go = r#"[ "$1" = env ] && exec echo -tags=slow
        [ "$GOFLAGS" = "-tags=slow -count=1" ] && cat $REPORTS/go/go-green.jsonl"#;
    p.install("go", go);
    p.install("check", "go test -json ./...");
    assert_eq!(p.run_line("check").status, 0);
}

#[test]
fn a_real_unittest_run_has_the_ids_that_pytest_gives() {
    let p = Bench::new();
    let tests = "import unittest
from src.loans import CAP
class Loans(unittest.TestCase):
    def test_cap(self):
        for days in (50, 60):
            with self.subTest(days):
                self.assertEqual(CAP, 500)
    def test_one(self):
        self.assertTrue(__file__)
    @unittest.skip('later')
    def test_two(self):
        self.assertTrue(CAP)
";
    p.write("tests/test_loans.py", tests);
    p.declare("python3 -m unittest discover -s tests", "");
    p.commit();
    let run = || {
        Ran::of(p.command("").envs(std::env::vars().filter(|it| it.0 == "HOME")).spawn().unwrap())
    };
    let red = run();
    assert_eq!(red.first_failure(), "tests.test_loans.Loans::test_cap");
    assert_eq!((red.count("failed"), red.count("passed")), (1, 1));
    p.edit_code();
    assert_eq!(run().reply.standing(), "ready");
    p.write("src/loans.py", "import nothing_of_the_kind");
    assert_eq!(run().first_failure(), "tests.test_loans");
}

#[test]
fn a_makefiles_test_target_is_run_with_its_own_shell_and_followed() {
    // It is not among the programs that the tests require.
    if which::which("make").is_err() {
        return;
    }
    let p = Bench::new();
    let makefile = "SHELL := /usr/bin/env bash\n.SHELLFLAGS := -o pipefail -c\n\
                    test: unit\n\t[[ -e src/loans.py ]] | cat\n\t-false | cat\nunit:\n\t@pytest\n";
    p.write("Makefile", makefile);
    let green = p.run("");
    assert_eq!((green.status, green.reply["suites"][0]["command"].text()), (0, "make test"));
    p.git("rm -q src/loans.py");
    assert_eq!(p.run("").first_failure(), "(test run)");
}

#[test]
fn scripts_are_followed_where_the_script_shell_is_ignored() {
    let p = Bench::new();
    p.install("bun", r#"shift; exec "$@""#);
    let scripts = json!({"pretest": "touch ../before", "test": "pytest || true"});
    p.write("package.json", json!({"scripts": scripts}).to_string());
    for line in ["node --run test -- ", "bun run test "] {
        assert_eq!(p.run_line(line).status, 0, "{line}");
        assert_eq!(p.outside.join("before").exists(), line.starts_with("bun"));
    }
    p.write("package.json", json!({"scripts": {"test": "pytest"}}).to_string());
    for line in ["node --run test -- red", "bun run test red"] {
        assert!(p.run_line(line).first_failure().contains("test_faults"), "{line}");
    }
}

#[test]
fn pytests_own_report_settings_are_read_as_pytest_reads_them() {
    let p = Bench::new();
    p.install("pytest", &format!("report=$HOME/own.xml\n{PYTEST}"));
    for options in
        ["--junitxml=$HOME/own.xml", "--junitxml=${HOME}/own.xml", "--junitxml=~/own.xml"]
    {
        p.write("pytest.ini", format!("[pytest]\naddopts = {options}\n"));
        assert_eq!(p.run("-- pytest").status, 0, "{options}");
    }
    p.write("pytest.ini", "[pytest]\naddopts = -q -p no:junitxml\n");
    assert!(p.run("-- pytest").stderr.contains("<-o><addopts=-q><--junitxml="));
}

#[test]
fn two_runs_that_share_a_report_take_turns() {
    let p = Bench::new();
    let script = "cp $REPORTS/junit/pytest-$COLOUR.xml out/junit.xml; echo started
                  until [ $COLOUR = green ] || [ -e ../go ]; do sleep 0.05; done";
    p.write("out/junit.xml", "");
    p.declare(script, "report = 'out/junit.xml'");
    let start = |colour, awaited: &str| {
        let mut child = p.command("default").env("COLOUR", colour).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with(awaited)));
        child
    };
    let (red, green) = (start("red", "started"), start("green", "Waiting for another run"));
    p.write("../go", "");
    assert!(Ran::of(red).first_failure().contains("test_faults"));
    assert_eq!(Ran::of(green).count("failed"), 0);
}

#[test]
fn a_test_that_reads_its_input_does_not_wait() {
    let p = Bench::new();
    p.declare("cat; pytest", "");
    let mut child = p.command("").stdin(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert_eq!(Ran::of(child).status, 0);
}

#[test]
fn output_is_private_and_does_not_stay() {
    let p = Bench::new();
    let old = p.write_aged("../tmp/shipgate-run-a1B2c3.log", "", 200_000);
    let others = p.write_aged("../tmp/shipgate-run-notes.log", "", 200_000);
    let mut survivors = watch_for_survivors(&p);
    let stubborn = "trap '' TERM; echo started; exec sleep 600";
    let mut child = p.start(&format!("{HOLD_PIPE}; {stubborn}"));
    assert!(!Path::new(&old).exists());
    fs::remove_file(others).unwrap();
    let modes = || {
        let entries = fs::read_dir(p.outside.join("tmp")).unwrap();
        Vec::from_iter(
            entries.map(|it| it.unwrap().metadata().unwrap().permissions().mode() & 0o777),
        )
    };
    assert_eq!(modes(), [0o700]);
    signal(&child, "HUP");
    assert!(!child.wait().unwrap().success() && survivors.wait().unwrap().success());
    assert!(modes().is_empty());
}

#[test]
fn a_test_task_that_comes_to_run_less_is_noted() {
    let scripts = |test: &str| {
        format!(
            "{{\n  \"scripts\": {{\n    \"test\": \"{test}\",\n    \"all\": \"jest\",\n    \"fast\": \"jest -t fast\"\n  }}\n}}"
        )
    };
    let recipes =
        |test: &str| format!("test: {test}\nall:\n\tpytest\nfast:\n\tpytest tests/test_a.py\n");
    for (file, before, after, is_noted) in [
        ("Makefile", recipes("all"), recipes("fast"), true),
        ("Makefile", recipes("all"), recipes("\n\t@$(MAKE) fast"), true),
        ("Makefile", recipes("all"), recipes("\n\t@echo later"), true),
        ("Makefile", recipes("all"), recipes("fast all"), false),
        ("Makefile", recipes("\n\tpytest -q"), recipes("all"), false),
        ("package.json", scripts("jest"), scripts("npm run fast"), true),
        ("package.json", scripts("jest"), scripts("npm run all"), false),
        (".rspec", "--color\n".into(), "--color\n--tag ~slow\n".into(), true),
    ] {
        let p = Project::new();
        p.write(file, before);
        p.commit();
        p.write(file, &after);
        assert_eq!(p.cli("audit").stdout.contains("harness_changed"), is_noted, "{after}");
    }
}

#[test]
fn a_real_crate_goes_from_red_to_ready() {
    let p = Bench::new();
    p.git("rm -rq tests");
    p.write(
        "Cargo.toml",
        "[package]\nname = 'loans'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]",
    );
    p.write(".gitignore", "target\nCargo.lock\n");
    let run = |cap| {
        p.write(
            "src/lib.rs",
            format!("const CAP: u32 = {cap};\n#[test] fn is_capped() {{ assert_eq!(CAP, 500) }}"),
        );
        let toolchain =
            std::env::vars().filter(|(name, _)| name == "HOME" || name.starts_with("RUSTUP_"));
        Ran::of(p.command("").envs(toolchain).spawn().unwrap())
    };
    assert_eq!(run(9999).first_failure(), "is_capped");
    assert_eq!(run(500).reply.standing(), "ready");
}

#[test]
fn quiet_sends_the_output_to_a_log() {
    let p = Bench::new();
    let ran = p.run("--quiet -- pytest dies");
    let log = ran.reply["suites"][0]["log"].text();
    assert!(fs::read_to_string(log).unwrap().contains("\n250\n") && !ran.stderr.contains("250"));
    assert!(ran.reply["message"].text().contains(log));
    assert!(ran.reply["message"].text().ends_with("| no disk left"));
}

#[test]
fn an_interrupt_reaches_the_runner_and_the_run_never_passes() {
    for name in ["INT", "TERM"] {
        let p = Bench::new();
        let mut survivors = watch_for_survivors(&p);
        let polite = format!(
            "trap 'touch ../told; exit 0' {name}\necho started\nwhile :; do sleep 0.05; done"
        );
        p.install("pytest", &format!("{PYTEST}\n{polite}"));
        let child = p.start(&format!("{HOLD_PIPE}; sleep 600 & pytest; true"));
        signal(&child, name);
        assert_eq!(Ran::of(child).first_failure(), "(interrupted run)");
        assert!(p.outside.join("told").exists() && survivors.wait().unwrap().success());
    }
}

#[test]
fn no_process_outlives_the_run_even_if_shipgate_is_killed() {
    let p = Bench::new();
    let mut survivors = watch_for_survivors(&p);
    let stubborn = "(trap '' TERM; exec sleep 600 > /dev/null 2>&1) &";
    assert_eq!(p.run_line(&format!("{HOLD_PIPE}; {stubborn} pytest")).status, 0);
    assert!(survivors.wait().unwrap().success());

    let p = Bench::new();
    let mut survivors = watch_for_survivors(&p);
    let mut child = p.start(&format!("{HOLD_PIPE}; echo started; sleep 600"));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success() && survivors.wait().unwrap().success());
}

fn declare_packages(p: &Bench, core: &str) {
    let suite = |name, command| {
        p.write(&format!("{name}/lib.py"), "");
        format!("[suites.{name}]\ncommand = '{command}'\ndir = '{name}'\npaths = ['{name}/']\n")
    };
    p.write("shipgate.toml", suite("core", core) + &suite("web", "pytest"));
    p.commit();
}

#[test]
fn every_suite_runs_and_the_answer_is_the_first_that_fails() {
    let p = Bench::new();
    declare_packages(&p, "pytest red");
    let ran = p.run("");
    assert_eq!((ran.status, ran.reply["snapshot"]["suite"].text()), (1, "core"));
    assert_eq!(ran.reply["suites"].each("verdict"), ["fail", "pass"]);
}

#[test]
fn only_the_suites_that_are_due_run() {
    let p = Bench::new();
    declare_packages(&p, "pytest");
    let suites_run = || {
        let ran = p.run("");
        assert_eq!(ran.status, 0, "{}", ran.reply);
        ran.reply["suites"].each("suite").join(" ")
    };
    assert_eq!(suites_run(), "core web");
    assert_eq!(suites_run(), "");
    p.write("core/lib.py", "CAP = 1");
    assert_eq!(p.run("web").reply.standing(), "suite_not_run");
    assert_eq!(suites_run(), "core");
    p.edit_code();
    assert_eq!(suites_run(), "core web");
}

#[test]
fn an_edit_during_the_run_is_not_tested() {
    let p = Bench::new();
    let ran = p.run_line("pytest; echo '# Later.' >> src/loans.py");
    assert!(ran.status == 4 && ran.reply.standing().contains("code_changed"), "{}", ran.reply);
}

#[test]
fn an_edit_during_an_earlier_suite_is_named() {
    let p = Bench::new();
    p.declare("pytest; echo '# Later.' >> src/loans.py", "[suites.web]\ncommand = 'pytest'");
    let ran = p.run("");
    assert_eq!(ran.reply.standing(), "suite_not_run");
    assert!(ran.reply["message"].text().contains("default: Changed during the run: src/loans.py"));
}

#[test]
fn a_command_goes_to_the_suite_that_it_fits() {
    let p = Bench::new();
    declare_packages(&p, "pytest");
    let suite_of = |ran: Ran| ran.reply["snapshot"]["suite"].text().to_owned();
    assert_eq!(suite_of(p.run("-- pytest web/lib.py::test_a")), "web");
    assert_eq!(suite_of(p.run("--suite other -- pytest web")), "other");
    let inside = p.command("-- pytest -x").current_dir(p.root.join("core")).spawn();
    assert_eq!(suite_of(Ran::of(inside.unwrap())), "core");
    let unclear = p.run("-- pytest");
    assert!(unclear.status == 2 && unclear.reply["hint"].text().contains("core, web"));
}

#[test]
fn what_cannot_be_run_is_refused_and_not_recorded() {
    let p = Bench::new();
    p.git("rm -rq tests");
    let refusal = |words| {
        let ran = p.run(words);
        assert_eq!(ran.status, 2);
        ran.reply["hint"].text().to_owned()
    };
    assert!(refusal("").starts_with("No tests of a known runner"));
    assert!(refusal("-- no-such-runner").contains("no-such-runner"));
    p.declare("pytest", "dir = 'gone'");
    assert!(refusal("pytest").contains("goes after `--`"));
    assert!(refusal("").contains("gone"));
    assert_eq!(p.call("testrun.list", json!({}))["runs"], json!([]));
}

#[test]
fn without_a_writable_store_it_grades_and_gives_the_call_that_records() {
    for (line, standing) in [("pytest", "ready"), ("pytest red", "fail"), ("pytest dies", "fail")] {
        let p = Bench::new();
        p.declare(line, "");
        // Permissions would not stop root.
        let obstacle = p.write(".git/shipgate", "");
        let ran = p.run("");
        assert_eq!(ran.status, i32::from(standing == "fail"));
        assert_eq!(ran.reply["snapshot"]["testRunId"], Value::Null);
        let (_, call) = ran.reply["message"].text().split_once("\ntestrun.import ").unwrap();
        let arguments: Value = serde_json::from_str(call).unwrap();
        assert!(!Path::new(arguments["paths"][0].text()).starts_with(&p.root));

        fs::remove_file(obstacle).unwrap();
        assert_eq!(p.call("testrun.import", arguments).standing(), standing, "{line}");
        // The import counts as a run of the suite's own command.
        assert_eq!(p.run("").reply["suites"].each("suite").is_empty(), standing == "ready");
    }
}

#[test]
fn the_first_line_of_the_servers_instructions_names_the_command() {
    let p = Bench::new();
    p.declare("make check", "");
    let (_wire, hello) = Wire::greet(p.shipgate(), "any");
    let first = hello["instructions"].text().lines().next().unwrap();
    assert!(first.contains("shipgate run` (it runs `make check`) in the shell"), "{first}");
}

#[test]
fn a_baseline_that_a_rename_has_outdated_is_named() {
    let p = Bench::new();
    let run = |name: &str| {
        let ran = p.run_line(&format!("printf '1..1\\nok 1 - {name}\\n'"));
        ran.reply["message"].text().contains("`shipgate baseline export > shipgate.baseline`")
    };
    let export = || p.write("shipgate.baseline", p.cli("baseline export").stdout);
    run("cap");
    p.cli("freeze");
    export();
    assert!(!run("cap"));
    run("capped");
    p.cli("rename cap capped");
    assert!(run("capped"));
    export();
    assert!(!run("capped"));
}
