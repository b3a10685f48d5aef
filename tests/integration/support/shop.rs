//! A project that really runs, under Python's unittest, for the proof.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use super::{Project, Reply};

pub struct Shop(pub Project);

impl Deref for Shop {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Shop {
    pub const CODE: &str =
        "def fine(days):\n    return min(days * 25, 500)\n\n\ndef due(day):\n    return day + 21\n";
    pub const TESTS: &str = "\
import unittest

import fines
from tests import samples


class Fines(unittest.TestCase):
    def test_cap(self):
        self.assertEqual(fines.fine(2), 50)
        self.assertEqual(fines.fine(samples.long_overdue()), 500)

    def test_due(self):
        self.assertEqual(fines.due(1), 22)
";
    pub const COMMAND: &str = "python3 -m unittest";

    /// Committed and green. Each start of its tests leaves a line in `starts`, outside it.
    pub fn new() -> Self {
        let shop = Self::with(
            Self::COMMAND,
            &[("fines.py", Self::CODE), ("tests/test_fines.py", Self::TESTS)],
        );
        let starts = shop.outside.join("starts");
        shop.write(
            "tests/__init__.py",
            format!("print(1, file=open({starts:?}, 'a'), flush=True)\n"),
        );
        shop.write("tests/samples.py", "def long_overdue():\n    return 60\n");
        shop.commit();
        shop
    }

    /// Committed, with only these files.
    pub fn with(command: &str, files: &[(&str, &str)]) -> Self {
        let shop = Self(Project::without_git());
        ["src", "tests"].iter().for_each(|it| fs::remove_dir_all(shop.root.join(it)).unwrap());
        shop.write(".gitignore", "out/\n__pycache__/\nnode_modules/\ntarget/\n.venv/\n");
        files.iter().for_each(|(name, text)| _ = shop.write(name, text));
        shop.declare(command, "");
        shop.git("init --initial-branch=main");
        shop.commit();
        shop
    }

    pub fn declare(&self, command: &str, more: &str) {
        self.write(
            "shipgate.toml",
            format!("[suites.default]\ncommand = {}\n{more}", json!(command)),
        );
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replacen(old, new, 1));
        // Python would miss an edit of the same size within the same second.
        let _ = fs::remove_dir_all(self.root.join(name).with_file_name("__pycache__"));
    }

    pub fn drop_the_cap(&self) {
        self.edit("fines.py", "min(days * 25, 500)", "days * 25");
    }

    pub fn bend_the_sample(&self) {
        self.edit("tests/samples.py", "60", "20");
    }

    pub fn add_test(&self, name: &str, subject: &str, value: &str) {
        let test =
            format!("\n    def test_{name}(self):\n        self.assertEqual({subject}, {value})\n");
        self.write("tests/test_fines.py", self.read("tests/test_fines.py") + &test);
    }

    /// A book that is returned early costs nothing.
    pub fn fix_with_its_test(&self) {
        self.edit("fines.py", "days * 25", "max(days, 0) * 25");
        self.add_test("early", "fines.fine(-1)", "0");
    }

    pub fn starts(&self) -> usize {
        fs::read_to_string(self.outside.join("starts")).unwrap_or_default().lines().count()
    }

    pub fn cache(&self) -> PathBuf {
        self.outside.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" })
    }

    /// `shipgate run`, with what the launchers of Python and Cargo would look for in the real home.
    pub fn command(&self, words: &str) -> Command {
        let home = PathBuf::from(env::var_os("HOME").unwrap_or_default());
        let mut command = self.shipgate();
        for (name, usual) in [("PYENV_ROOT", ".pyenv"), ("RUSTUP_HOME", ".rustup")] {
            command.env(name, env::var_os(name).unwrap_or_else(|| home.join(usual).into()));
        }
        command.args(["run", "--format=json"]).args(words.split_whitespace());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self) -> Value {
        Self::reply_of(&mut self.command(""))
    }

    pub fn reply_of(command: &mut Command) -> Value {
        let done = command.output().unwrap();
        let stderr = String::from_utf8_lossy(&done.stderr);
        serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{stderr}"))
    }

    /// The standing, the proof's status, and each finding's kind and file.
    pub fn outcome(reply: &Value) -> String {
        let concerns = reply["readiness"]["concerns"].as_array().unwrap().iter();
        let findings = concerns.filter_map(|it| it["findings"].as_array()).flatten();
        let findings =
            findings.map(|it| format!(", {} in {}", it["kind"].text(), it["file"].text()));
        let status = reply["readiness"]["proof"]["status"].text();
        format!("{}, {status}{}", reply.standing(), String::from_iter(findings))
    }

    pub fn ran(&self) -> String {
        Self::outcome(&self.run())
    }
}
