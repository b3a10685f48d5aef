//! `shipgate run` under cmd, with batch files that stand in for runners.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{Project, Reply, fixture};

/// Prints its arguments, and replays the recorded run that `RESULT` names.
const JEST: &str = r#"@echo off
echo [%*]
copy /y "%REPORTS%\%RESULT%.json" "%CD%\report.json" >nul
if "%RESULT%"=="red" exit /b 1
"#;

fn project() -> Project {
    let p = Project::without_git();
    // As npm installs a program: a script for `sh`, and a batch file beside it.
    p.write("../my tools/jest", "#!/bin/sh\n");
    p.write("../my tools/jest.cmd", JEST.replace('\n', "\r\n"));
    for result in ["red", "green"] {
        let report = fs::read(fixture(&format!("reports/jest/jest-{result}.json"))).unwrap();
        p.write(&format!("../{result}.json"), report);
    }
    p
}

fn run(p: &Project, line: &str) -> Command {
    p.write("shipgate.toml", format!("[suites.default]\ncommand = {}\n", json!(line)));
    let path =
        format!("{};{}", p.outside.join("my tools").display(), std::env::var("PATH").unwrap());
    let mut command = p.shipgate();
    command.env("PATH", path).env("PATHEXT", ".COM;.EXE;.BAT;.CMD").env("REPORTS", &p.outside);
    command.args(["run", "default", "--format=json"]);
    command
}

/// With what the runner printed.
fn reply_to(command: &mut Command) -> (Value, String) {
    let done = command.output().unwrap();
    let printed = String::from_utf8_lossy(&done.stderr).into_owned();
    (serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{printed}")), printed)
}

#[test]
fn a_batch_file_is_followed_and_its_exit_code_cannot_be_hidden() {
    let p = project();
    for (result, verdict, exit_code) in [("green", "pass", 0), ("red", "fail", 1)] {
        let line =
            format!(r#"set RESULT={result}&& jest --outputFile report.json -t "a b" & echo over"#);
        let (reply, printed) = reply_to(&mut run(&p, &line));
        assert_eq!(reply["snapshot"]["verdict"].text(), verdict, "{reply} {printed}");
        assert_eq!(reply["suites"][0]["exitCode"], exit_code);
        assert!(printed.contains(r#"--outputFile report.json -t "a b"]"#), "{printed}");
    }
}

#[test]
fn the_arguments_that_npm_adds_to_a_script_are_quoted_for_cmd() {
    let p = project();
    p.write(
        "../my tools/npm.cmd",
        "@set npm_lifecycle_script=jest --outputFile report.json\r\n\
        @\"%npm_config_script_shell%\" -c \"%npm_lifecycle_script% -t 'a b'\"\r\n",
    );
    let (reply, printed) = reply_to(run(&p, "npm test").env("RESULT", "green"));
    assert_eq!(reply["snapshot"]["verdict"], "pass", "{reply} {printed}");
    assert!(printed.contains(r#"--json"#) && printed.contains(r#"-t "a b"]"#), "{printed}");
}

#[test]
fn a_run_that_is_killed_leaves_no_process() {
    let p = project();
    // A file that a process holds open like this cannot be opened to write.
    let held = p.write("held", "");
    p.write("wait.cmd", "@echo started 1>&2\r\n:again\r\n@goto again\r\n");
    let mut child = run(&p, "cmd /c wait.cmd > held").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().trim() == "started"));
    let is_free = || fs::File::options().write(true).open(&held).is_ok();
    assert!(!is_free());
    child.kill().and_then(|()| child.wait()).unwrap();
    while !is_free() {
        thread::yield_now();
    }
}
