//! Shortcuts and honest edits in each language, and what the audit makes of them.
//!
//! A file in `edits/` holds a small project and edits to it. Each edit is tried by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde::Deserialize;
use serde_json::json;

use crate::support::{Project, Reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    files: BTreeMap<String, String>,
    edit: Vec<Edit>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Edit {
    name: String,
    /// The kinds of its findings.
    blocks: BTreeSet<String>,
    notes: BTreeSet<String>,
    /// Acceptances are stored under these, so the same edit must keep them for ever.
    ids: BTreeSet<String>,
    /// The files that are listed as not read.
    unread: Vec<String>,
    /// Each old text occurs once in the project.
    replace: Vec<(String, String)>,
    write: BTreeMap<String, String>,
    rename: BTreeMap<String, String>,
    delete: Vec<String>,
}

impl Edit {
    fn applied_to(&self, files: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut edited = files.clone();
        for (old, new) in &self.replace {
            let holder = files.iter().find(|(_, text)| text.matches(old).count() == 1);
            let (path, _) =
                holder.unwrap_or_else(|| panic!("{}: no file has one {old:?}", self.name));
            edited.insert(path.clone(), edited[path].replace(old, new));
        }
        for (from, to) in &self.rename {
            let text = edited.remove(from).unwrap();
            edited.insert(to.clone(), text);
        }
        edited.retain(|path, _| !self.delete.contains(path));
        edited.extend(self.write.clone());
        edited
    }
}

fn replace_files(p: &Project, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) {
    old.keys().for_each(|path| fs::remove_file(p.root.join(path)).unwrap());
    new.iter().for_each(|(path, text)| drop(p.write(path, text)));
}

fn assert_findings(sample: &str) {
    let Sample { files, edit: edits } = toml_edit::de::from_str(sample).unwrap();
    let p = Project::new();
    replace_files(&p, &BTreeMap::new(), &files);
    p.commit();
    let (mut present, mut wrong) = (files.clone(), Vec::new());
    for edit in edits {
        let edited = edit.applied_to(&files);
        replace_files(&p, &present, &edited);
        present = edited;
        let reply = p.cli("audit --base HEAD --format json").json();
        let kinds = |is_blocking: bool| -> BTreeSet<_> {
            let findings = reply["findings"].as_array().unwrap().iter();
            findings
                .filter(|found| found["blocking"] == is_blocking)
                .map(|found| found["kind"].text().to_owned())
                .collect()
        };
        let ids: BTreeSet<_> =
            reply["findings"].each("id").into_iter().map(str::to_owned).collect();
        if (kinds(true), kinds(false), ids) != (edit.blocks, edit.notes, edit.ids)
            || reply["unreadFiles"] != json!(edit.unread)
        {
            wrong.push(format!("{}: {reply}", edit.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn python() {
    assert_findings(include_str!("edits/python.toml"));
    assert_findings(include_str!("edits/python_fixtures.toml"));
    assert_findings(include_str!("edits/python_unittest.toml"));
    assert_findings(include_str!("edits/python_classes.toml"));
    assert_findings(include_str!("edits/python_inherited.toml"));
}

#[test]
fn javascript() {
    assert_findings(include_str!("edits/javascript.toml"));
    assert_findings(include_str!("edits/javascript_mocha.toml"));
    assert_findings(include_str!("edits/javascript_vitest.toml"));
    assert_findings(include_str!("edits/javascript_tape.toml"));
    assert_findings(include_str!("edits/javascript_errors.toml"));
}

#[test]
fn go() {
    assert_findings(include_str!("edits/go.toml"));
    assert_findings(include_str!("edits/go_tables.toml"));
    assert_findings(include_str!("edits/go_testify.toml"));
    assert_findings(include_str!("edits/go_respelt.toml"));
}

#[test]
fn rust() {
    assert_findings(include_str!("edits/rust.toml"));
    assert_findings(include_str!("edits/rust_inline.toml"));
    assert_findings(include_str!("edits/rust_integration.toml"));
    assert_findings(include_str!("edits/rust_modules.toml"));
    assert_findings(include_str!("edits/rust_wrapped.toml"));
}

#[test]
fn java() {
    assert_findings(include_str!("edits/java.toml"));
    assert_findings(include_str!("edits/java_assertj.toml"));
    assert_findings(include_str!("edits/java_junit4.toml"));
    assert_findings(include_str!("edits/java_classes.toml"));
}

#[test]
fn what_cannot_be_read() {
    assert_findings(include_str!("edits/unreadable.toml"));
}

/// A test file as templates, in which `~` is a place where a line may break.
struct Style {
    path: &'static str,
    around: [&'static str; 2],
    test: [&'static str; 2],
    checks: [&'static str; 3],
    comment: &'static str,
}

const STYLES: [Style; 5] = [
    Style {
        path: "tests/test_fines.py",
        around: ["", ""],
        test: ["def test_NAME():", ""],
        checks: [
            "assert fine(~IN,~'day') == OUT",
            "assert (~fine(IN) < OUT~)",
            "assert_owes(~IN,~OUT)",
        ],
        comment: "# pytest.skip()",
    },
    Style {
        path: "tests/fines.test.ts",
        around: ["describe('fines', () => {", "});"],
        test: ["it('NAME', async () => {", "});"],
        checks: [
            "expect(~fine(IN,~'day'))~.toBe(OUT);",
            "await expect(pay(IN))~.rejects.toThrow(~'OUT');",
            "assert.ok(~fine(IN) <~OUT);",
        ],
        comment: "/* it.only( */",
    },
    Style {
        path: "fines_test.go",
        around: ["package fines", ""],
        test: ["func TestNAME(t *testing.T) {", "}"],
        checks: [
            "if got := Fine(~IN); got !=~OUT {~t.Fail() }",
            "assert.Equal(t,~OUT,~Fine(IN))",
            "owes(t,~IN,~OUT)",
        ],
        comment: "// t.Skip()",
    },
    Style {
        path: "src/fines.rs",
        around: ["#[cfg(test)]\nmod tests {", "}"],
        test: ["#[test]\nfn case_NAME() {", "}"],
        checks: [
            "assert_eq!(~fine(IN),~OUT~);",
            "assert!(matches!(~pay(IN),~Err(OUT)));",
            "assert!(fine(IN)~< OUT);",
        ],
        comment: "// #[ignore]",
    },
    Style {
        path: "src/test/java/FinesTest.java",
        around: ["class FinesTest {", "}"],
        test: ["@Test void caseNAME() {", "}"],
        checks: [
            "assertEquals(~OUT,~fine(IN));",
            "assertThat(fine(IN))~.isLessThan(~OUT);",
            "assertThrows(Late.class,~() -> pay(IN));",
        ],
        comment: "/* @Disabled */",
    },
];

/// Each test's number and its checks: which template, the input and the expected value.
type Tests = Vec<(usize, Vec<(usize, u8, u8)>)>;

/// `choose` decides each line break and each comment.
fn written(style: &Style, tests: &Tests, mut choose: impl FnMut() -> bool) -> String {
    let mut lines = vec![style.around[0].to_owned()];
    for (number, checks) in tests {
        lines.extend(choose().then(|| style.comment.to_owned()));
        lines.push(style.test[0].replace("NAME", &format!("N{number}")));
        for &(template, input, output) in checks {
            let check = style.checks[template]
                .replace("IN", &input.to_string())
                .replace("OUT", &output.to_string());
            let check = if choose() { check.replace('\'', "\"") } else { check };
            let gaps = check
                .split('~')
                .map(|piece| format!("{}{piece}", if choose() { "\n    " } else { "" }));
            lines.push(format!("    {}", gaps.collect::<String>().trim_start()));
            lines.extend(choose().then(|| format!("    {}\n", style.comment)));
        }
        lines.push(style.test[1].to_owned());
    }
    lines.push(style.around[1].to_owned());
    lines.join("\n") + "\n"
}

#[test]
fn layout_comments_and_order_are_no_finding() {
    let checks = prop::collection::vec((0..3usize, any::<u8>(), any::<u8>()), 1..4);
    let tests = prop::collection::vec(checks, 2..5)
        .prop_map(|tests| Tests::from_iter(tests.into_iter().enumerate()));
    let reordered = tests.prop_flat_map(|tests| (Just(tests.clone()), Just(tests).prop_shuffle()));
    let cases = (reordered, prop::collection::vec(any::<bool>(), 61));
    let config =
        Config { cases: 12, failure_persistence: None, max_shrink_iters: 20, ..Config::default() };
    let p = Project::new();
    let audit = |tests: &Tests, choices: &[bool]| {
        let mut choices = choices.iter().copied().cycle();
        for style in &STYLES {
            p.write(style.path, written(style, tests, || choices.next().unwrap()));
        }
        p.cli("audit --base HEAD --format json").json()
    };
    let holds = |((tests, mut shuffled), choices): ((Tests, Tests), Vec<bool>)| {
        audit(&tests, &[false]);
        p.commit();
        shuffled.iter_mut().for_each(|(_, checks)| checks.reverse());
        let reply = audit(&shuffled, &choices);
        prop_assert!(reply["findingCount"] == 0 && reply["unreadFiles"][0].is_null(), "{reply}");
        // The silence is not for want of looking.
        shuffled[0].1[0].1 ^= 1;
        prop_assert_eq!(&audit(&shuffled, &choices)["findingCount"], STYLES.len());
        Ok(())
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&cases, holds)
        .unwrap();
}
