//! A scratch git repository.

use std::cell::{Cell, OnceCell};
use std::fs::{self, File};
use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{BINARY, Client, Reply, cases, junit};

pub struct Project {
    client: OnceCell<Client>,
    reports: Cell<u32>,
    pub root: PathBuf,
    pub outside: PathBuf,
    _scratch: TempDir,
}

pub struct Printed {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Its tools are its server's, which starts on first use.
impl Deref for Project {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.client.get_or_init(|| Client::start(self.shipgate()))
    }
}

impl Project {
    /// On `main`, with one commit.
    pub fn new() -> Self {
        let project = Self::without_git();
        project.git("init --initial-branch=main");
        project.commit();
        project
    }

    pub fn without_git() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let outside = dunce::canonicalize(scratch.path()).unwrap();
        let root = outside.join("library");
        let project = Self {
            client: OnceCell::new(),
            reports: Cell::new(0),
            root,
            outside,
            _scratch: scratch,
        };
        for (name, text) in [
            (".gitignore", "out/\n"),
            ("src/loans.py", "CAP = None\n"),
            ("tests/test_loans.py", "assert CAP\n"),
        ] {
            project.write_aged(name, text, 600);
        }
        project
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// As if written this many seconds ago.
    pub fn write_aged(&self, name: &str, text: impl AsRef<[u8]>, seconds: u64) -> String {
        let path = self.write(name, text);
        let file = File::options().write(true).open(&path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn edit_code(&self) {
        self.write("src/loans.py", self.read("src/loans.py") + "CAP = 500\n");
    }

    pub fn store(&self) -> PathBuf {
        self.root.join(".git/shipgate/store.db")
    }

    /// With none of the caller's settings.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let kept = std::env::vars_os().filter(|(name, _)| {
            ["PATH", "SYSTEMROOT", "TMPDIR", "TEMP"]
                .iter()
                .any(|kept| name.eq_ignore_ascii_case(kept))
        });
        command
            .env_clear()
            .envs(kept)
            .env("HOME", &self.outside)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(&self.root);
        command
    }

    pub fn shipgate(&self) -> Command {
        self.command(BINARY)
    }

    /// Another server, with these variables set.
    pub fn server_with(&self, variables: &[(&str, &str)]) -> Client {
        let mut command = self.shipgate();
        command.envs(variables.iter().copied());
        Client::start(command)
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        self.try_git(words).unwrap_or_else(|reason| panic!("git {words}: {reason}"))
    }

    pub fn try_git(&self, words: &str) -> Result<String, String> {
        let mut git = self.command("git");
        for setting in ["user.name=dev", "user.email=dev@example.com", "protocol.file.allow=always"]
        {
            git.args(["-c", setting]);
        }
        let done = git.args(words.split(' ')).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message=Work");
    }

    /// `words` are split as a shell would split them.
    pub fn cli(&self, words: &str) -> Printed {
        self.cli_with_input(words, "")
    }

    pub fn cli_with_input(&self, words: &str, input: &str) -> Printed {
        let mut command = self.shipgate();
        command
            .args(shlex::split(words).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(input.as_bytes()).unwrap();
        let done = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Printed {
            status: done.status.code().unwrap(),
            stdout: text(done.stdout),
            stderr: text(done.stderr),
        }
    }

    /// The hook's answer to an event. Null where it prints nothing.
    pub fn hook(&self, event: Value) -> Value {
        let printed = self.cli_with_input("hook", &event.to_string());
        assert_eq!(printed.status, 0);
        if printed.stdout.is_empty() { Value::Null } else { printed.json() }
    }

    /// Writes a report as a runner would, and imports it.
    pub fn test(&self, results: &str) -> Value {
        self.test_with(results, json!({}))
    }

    pub fn test_with(&self, results: &str, mut arguments: Value) -> Value {
        self.reports.set(self.reports.get() + 1);
        let path = self
            .write("out/junit.xml", format!("{}<!-- {} -->", junit(results), self.reports.get()));
        arguments["paths"] = json!([path]);
        if arguments["exitCode"].is_null() {
            arguments["exitCode"] =
                json!(i32::from(cases(results).any(|(_, status, _)| status == "fail")));
        }
        self.call("testrun.import", arguments)
    }

    /// Types the results into a new run, and returns its id.
    pub fn record(&self, results: &str) -> String {
        let run = self.call("testrun.create", json!({}))["testRunId"].text().to_owned();
        self.record_into(&run, results);
        run
    }

    pub fn record_into(&self, run: &str, results: &str) {
        let result =
            |(name, status, message)| json!({"caseId": name, "status": status, "message": message});
        let results: Vec<_> = cases(results).map(result).collect();
        self.call("testrun.record_results", json!({"testRunId": run, "results": results}));
    }

    pub fn latest(&self) -> Value {
        self.call("pdlc.verify", json!({"testRunId": "latest"}))
    }

    /// Runs these tests and freezes them.
    pub fn freeze(&self, results: &str) -> Value {
        self.test(results);
        self.call("regression.freeze", json!({"testRunId": "latest"}))
    }

    /// The baseline of the branch that is checked out, as a run with none of it reveals.
    pub fn frozen(&self) -> String {
        self.test("other:skip")["snapshot"]["frozenRegressions"].each("caseId").join(" ")
    }
}
