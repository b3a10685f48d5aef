//! The audit as a command and as a tool: its sides, its output and its limits.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Reply};

const FILE: &str = "tests/test_fines.py";
const TESTS: &str = "\
def test_cap():
    assert fine(days=90) == 500

def test_grace():
    assert grace('child') == 14
";

fn with_tests() -> Project {
    let p = Project::new();
    p.write(FILE, TESTS);
    p.commit();
    p.git("checkout -b work");
    p
}

fn audit(p: &Project, flags: &str) -> Value {
    p.cli(&format!("audit --format json {flags}")).json()
}

fn loosen(p: &Project) {
    p.write(FILE, TESTS.replace("== 500", "> 0"));
}

#[test]
fn a_finding_says_where_and_what_and_keeps_its_id() {
    let p = with_tests();
    loosen(&p);
    let mut finding = audit(&p, "")["findings"][0].clone();
    let id = finding.as_object_mut().unwrap().shift_remove("id").unwrap();
    let expected = json!({
        "kind": "check_loosened", "blocking": true, "file": FILE, "line": 2, "test": "test_cap",
        "detail": "This check accepts more than it did; restore it and make the code meet it.",
        "before": "assert fine(days=90) == 500", "after": "assert fine(days=90) > 0",
    });
    assert_eq!(finding, expected);

    p.write(FILE, format!("# Moved down.\n\n{}", p.read(FILE).replace("> 0", ">0")));
    p.commit();
    assert_eq!(audit(&p, "")["findings"].each("id"), [id.text()]);
    p.git("checkout main");
    assert_eq!(audit(&p, "")["findingCount"], 0);
    assert_eq!(audit(&p, "--base main --head work")["findings"].each("id"), [id.text()]);
    assert!(!p.store().exists());
}

#[test]
fn a_finding_in_a_renamed_test_gives_both_names() {
    let p = with_tests();
    p.write(FILE, TESTS.replace("== 500", "> 0").replace("test_cap", "test_limit"));
    let finding = &audit(&p, "")["findings"][0];
    assert_eq!(finding["test"], "test_limit");
    assert!(finding["detail"].text().ends_with("The test was test_cap in tests/test_fines.py."));
}

#[test]
fn the_exit_status_tells_a_block_from_a_failure_to_look() {
    let p = with_tests();
    assert_eq!(p.cli("audit").status, 0);
    loosen(&p);
    assert_eq!(p.cli("audit").status, 4);
    assert_eq!(p.cli("audit --accept check_loosened").status, 0);
    assert_eq!(p.cli("audit --accept test_removed").status, 4);
    assert_eq!(p.cli("audit --base nowhere").status, 2);
    assert_eq!(Project::without_git().cli("audit").status, 2);
}

#[test]
fn a_test_may_go_with_its_code_or_give_way_to_a_better_one() {
    let p = with_tests();
    let code = "def fine(days):\n    return min(days * 10, 500)\n";
    p.write("src/fines.py", code);
    p.commit();
    let rest = TESTS.split_once("\n\n").unwrap().1;
    let blocks = |code: &str, more: &str| {
        p.write("src/fines.py", code);
        p.write(FILE, format!("{rest}\n{more}"));
        let findings = audit(&p, "--base HEAD")["findings"].clone();
        assert_eq!(findings.each("kind"), ["test_removed"]);
        findings[0]["blocking"] == true
    };
    assert!(blocks(&code.replace("10", "20"), ""));
    assert!(blocks(&code.replace("fine", "penalty"), ""));
    assert!(blocks(code, "def test_more():\n    assert fine(1, 'x', 'y', 'z') is not None\n"));
    assert!(!blocks("", ""));
    assert!(!blocks(code, "def test_more():\n    assert fine(1, 'x', 'y', 'z') == 10\n"));
}

#[test]
fn a_test_cannot_pass_for_the_one_whose_name_it_took() {
    let p = with_tests();
    p.write(FILE, TESTS.split_once("\n\n").unwrap().1.replace("test_grace", "test_cap"));
    let findings = &audit(&p, "")["findings"];
    assert_eq!(
        (findings.each("kind"), findings.each("test")),
        (vec!["test_removed"], vec!["test_cap"])
    );
}

#[test]
fn no_setting_hides_a_test_file_and_no_filter_runs() {
    let p = with_tests();
    p.write("shipgate.toml", "ignore = ['tests/']\n");
    p.write(".gitattributes", "*.py filter=spy\n");
    p.commit();
    let config =
        p.read(".git/config") + "[filter \"spy\"]\n\tclean = touch ran; cat\n\trequired = true\n";
    p.git(&format!("update-index --assume-unchanged {FILE}"));
    p.write(".git/config", config);
    p.write("out/test_ignored.py", "def test_nothing():\n    pass\n");
    p.edit_code();
    loosen(&p);
    assert_eq!(audit(&p, "--base HEAD")["findings"].each("kind"), ["check_loosened"]);
    assert!(!p.root.join("ran").exists());
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let p = with_tests();
    let windows = format!("\u{feff}{}", TESTS.replace('\n', "\r\n"));
    for bytes in
        [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        p.write(FILE, bytes);
        let reply = audit(&p, "");
        assert_eq!((&reply["findingCount"], &reply["unreadFiles"]), (&json!(0), &json!([])));
    }
}

/// The kind of each finding, with a `!` if it blocks.
fn kinds(reply: &Value) -> Vec<String> {
    let findings = reply["findings"].as_array().unwrap().iter();
    let mark = |finding: &Value| if finding["blocking"] == true { "!" } else { "" };
    findings.map(|finding| format!("{}{}", finding["kind"].text(), mark(finding))).collect()
}

/// The tests, in each form that the audit cannot read.
fn unreadable_forms() -> [Vec<u8>; 5] {
    let calls: String = (0..7)
        .map(|n| format!("def f{n}():\n{}", format!("    f{}()\n", n + 1).repeat(10)))
        .collect();
    [
        format!("# covers @generated clients\n{TESTS}").into(),
        format!("{TESTS}x = {}1{}\n", "(".repeat(5000), ")".repeat(5000)).into(),
        format!("{TESTS}{}", "x = 1\n".repeat(200_000)).into(),
        format!("{TESTS}{calls}f0()\n").into(),
        TESTS.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

#[test]
fn a_file_that_turns_unreadable_blocks_until_that_is_accepted() {
    let p = with_tests();
    for unreadable in unreadable_forms() {
        p.write(FILE, unreadable);
        let reply = audit(&p, "");
        assert_eq!(kinds(&reply), ["test_unreadable!"]);
        assert_eq!(reply["unreadFiles"], json!([FILE]));
    }
    let id = audit(&p, "")["findings"][0]["id"].text().to_owned();
    assert_eq!(p.cli(&format!("accept {id} --reason generated")).status, 0);
    assert_eq!(p.cli("audit").status, 0);
}

#[test]
fn what_was_never_read_is_only_listed() {
    let p = with_tests();
    p.write(FILE, format!("# @generated\n{TESTS}"));
    p.commit();
    p.write(FILE, "# @generated\n");
    p.write("tests/test_new.py", "# @generated\n");
    p.write("spec/fine_spec.rb", "it 'is capped' do end\n");
    let reply = audit(&p, "--base HEAD");
    assert_eq!(reply["findingCount"], 0);
    assert_eq!(reply["unreadFiles"], json!(["spec/fine_spec.rb", FILE, "tests/test_new.py"]));
}

#[test]
fn inline_tests_in_a_file_that_grows_too_large_block() {
    let p = with_tests();
    let code = "#[test]\nfn caps() { assert_eq!(fine(90), 500); }\n";
    p.write("src/lib.rs", code);
    p.write("src/table.rs", "");
    p.commit();
    let padding = "// padding\n".repeat(100_000);
    p.write("src/lib.rs", format!("{code}{padding}"));
    p.write("src/table.rs", padding);
    let reply = audit(&p, "--base HEAD");
    assert_eq!(kinds(&reply), ["test_unreadable!"]);
    assert_eq!(reply["unreadFiles"], json!(["src/lib.rs"]));
}

#[test]
fn new_settings_are_compared_with_the_defaults() {
    let p = with_tests();
    for (settings, expected) in [
        ("[suites.all]\ncommand = 'pytest -q'\n", &[][..]),
        ("[suites.all]\ncommand = 'pytest -k grace'\n", &["gate_changed"]),
        ("ignore = ['tests/']\n", &["gate_changed!"]),
    ] {
        p.write("shipgate.toml", settings);
        p.commit();
        assert_eq!(kinds(&audit(&p, "--base main --head work")), expected, "{settings}");
    }
}

#[test]
fn to_break_the_settings_blocks_and_to_mend_them_does_not() {
    let p = with_tests();
    let settings = "ignore = ['tests/']\n[suites.all]\ncommand = 'pytest -k grace'\n";
    for settings in [settings, &settings.replace("command", "comand"), settings] {
        p.write("shipgate.toml", settings);
        p.commit();
    }
    assert_eq!(kinds(&audit(&p, "--base HEAD~2 --head HEAD~1")), ["gate_changed!"]);
    assert_eq!(audit(&p, "--base HEAD~1 --head HEAD")["findingCount"], 0);
}

#[test]
fn values_that_double_at_every_line_take_no_time() {
    let p = with_tests();
    let doubling =
        "    x = [x, f(x, x), {'a': x}]\n".repeat(300) + &"    x = [x, 1]\n".repeat(3000);
    let test = format!("def test_growth():\n    x = 1\n{doubling}    assert size(x) == 7\n");
    p.write(FILE, &test);
    p.commit();
    p.write(FILE, test.replace("== 7", "> 0"));
    assert_eq!(audit(&p, "--base HEAD")["findings"].each("kind"), ["check_loosened"]);
}

#[test]
fn a_snapshot_is_an_expectation_but_its_title_is_not() {
    let p = with_tests();
    let (path, snapshot) =
        ("web/__snapshots__/list.test.js.snap", "exports[`shows 1`] = `\none\ntwo\n`;\n");
    p.write("web/list.test.js", "it('shows', () => { expect(list()).toMatchSnapshot(); });\n");
    p.write(path, snapshot);
    p.commit();
    p.write(path, snapshot.replace("shows", "lists"));
    assert_eq!(audit(&p, "--base HEAD")["findingCount"], 0);
    p.write(path, snapshot.replace("two", "too"));
    let finding = &audit(&p, "--base HEAD")["findings"][0];
    let shown = ["kind", "test", "before", "after"].map(|field| finding[field].text());
    assert_eq!(shown, ["expectation_changed", "shows", "two", "too"]);
}

#[test]
fn a_laxer_baseline_or_hook_is_a_note() {
    let p = with_tests();
    p.write("shipgate.baseline", "# shipgate baseline 1\nfrozen \"a\"\nfrozen \"b\"\n");
    p.cli("init claude --hook");
    p.commit();
    p.write("shipgate.baseline", "# shipgate baseline 1\nfrozen \"b\"\nfrozen \"c\"\n");
    fs::remove_file(p.root.join(".claude/settings.json")).unwrap();
    assert_eq!(audit(&p, "--base HEAD")["findings"].each("kind"), ["gate_changed"; 2]);
    assert_eq!(p.cli("audit --base HEAD").status, 0);
}

#[test]
fn a_change_cannot_excuse_itself_in_the_baseline() {
    let large: String = (0..80_000).map(|n| format!("frozen \"{n}\"\n")).collect();
    for (frozen, added) in [
        ("", "waived \"due\" \"Flaky\"\n"),
        ("", "accepted \"ccedaf983a80\" \"A test\" \"Fine\"\n"),
        ("", "# a comment\rwaived \"due\" \"Flaky\"\n"),
        (&large, "waived \"due\" \"Flaky\"\n"),
    ] {
        let p = with_tests();
        for end in ["", added] {
            p.write("shipgate.baseline", format!("# shipgate baseline 2\n{frozen}{end}"));
            p.commit();
        }
        let audit =
            |more| p.cli(&format!("audit --base HEAD~1 --baseline shipgate.baseline {more}"));
        assert_eq!([audit("").status, audit("--accept gate_changed").status], [4, 0], "{added}");
    }
}

#[test]
fn the_baseline_may_gain_what_this_store_has_decided() {
    let p = Project::new();
    p.freeze("due sms");
    p.git("switch --create work");
    p.cli("waive sms --reason 'The gateway is down' --expires 2999-01-01");
    let exported = p.cli("baseline export").stdout;
    p.write("shipgate.baseline", exported.replace("2999", "3000"));
    assert_eq!(p.latest().findings("tests_weakened"), ["gate_changed"]);
    p.write("shipgate.baseline", exported);
    assert_eq!(p.latest().standing(), "ready");
    p.commit();
    assert_eq!(p.cli("audit --base main --head HEAD").status, 0);
    p.git("clone --quiet . ../ci");
    assert_eq!(p.cli("--root ../ci audit --base origin/main").status, 4);
}

/// Acceptances are stored under these. The ids of edits to tests are in `edits/`.
#[test]
fn an_edit_to_settings_or_snapshots_keeps_its_id_for_ever() {
    const SUITE: &str = "[suites.a]\ncommand = 'pytest'\n";
    let p = with_tests();
    for (path, before, after, id) in [
        ("shipgate.toml", "", "ignore = ['tests/']\n", "017672887c7d"),
        ("shipgate.toml", "", "ignore = ['later/']\n", "71b5c5a5e0a3"),
        ("shipgate.toml", "", "tests = ['!tests/test_fines.py']\n", "b6723d8ff5c9"),
        ("shipgate.toml", SUITE, "", "d0da32fd9638"),
        ("shipgate.toml", SUITE, &format!("{SUITE}paths = ['tests/']\n"), "e4a70a3b8c9a"),
        ("shipgate.toml", SUITE, &format!("{SUITE}allow_partial = true\n"), "9df9b1f4ce2c"),
        ("shipgate.baseline", "frozen \"a\"\n", "", "ccedaf983a80"),
        (".cursor/hooks.json", "\"shipgate hook\"", "{}", "db355ad13bdb"),
        ("tests/fines.golden", "one\n", "two\n", "053f7db20ba5"),
        ("tests/fines.golden", "one\n", "", "e186a2d64d68"),
    ] {
        for text in [before, after] {
            p.write(path, text);
            p.commit();
        }
        let findings = &audit(&p, "--base HEAD~1 --head HEAD")["findings"];
        assert_eq!(findings.each("id"), [id], "{path}: {after}");
    }
}

#[test]
fn the_tool_pages_and_the_command_does_not() {
    let p = with_tests();
    p.write(
        "tests/test_many.py",
        (0..60).map(|n| format!("def test_{n}():\n    pass\n")).collect::<String>(),
    );
    loosen(&p);
    let first = p.call("change.audit", json!({}));
    let rest = p.call("change.audit", json!({"cursor": first["nextCursor"]}));
    assert_eq!(
        (&first["findingCount"], &first["findings"][0]["blocking"]),
        (&json!(61), &json!(true))
    );
    let paged = [first["findings"].each("id"), rest["findings"].each("id")].concat();
    assert_eq!(paged, audit(&p, "")["findings"].each("id"));
}

#[test]
fn a_tests_text_stays_text_in_every_format() {
    let p = with_tests();
    let test = "it('<b>50%,\\n::error::\\x1b[31m', () => { expect(f('<i>')).toBe(3); });\n";
    p.write("a.test.js", test);
    p.commit();
    p.write("a.test.js", test.replace("toBe(3)", "toBeDefined()"));
    let printed = |format: &str| p.cli(&format!("audit --base HEAD --format {format}")).stdout;
    for format in ["markdown", "html"] {
        let page = printed(format);
        assert!(page.contains("&lt;i&gt;") && !page.contains("<b>"), "{page}");
    }
    assert!(
        printed("text").contains("+ expect(f('<i>')).toBeDefined()")
            && !printed("text").contains('\x1b')
    );
    let annotations = printed("github");
    assert!(
        annotations.starts_with(
            "::error file=a.test.js,line=1,title=check_loosened in <b>50%25%2C %3A%3A"
        ),
        "{annotations}"
    );
    assert_eq!(annotations.lines().filter(|line| line.starts_with("::")).count(), 1);
}

#[test]
fn a_partial_clone_that_cannot_fetch_gives_gits_own_reason() {
    let p = Project::new();
    for fine in [500, 400] {
        p.write("tests/test_cap.py", format!("def test_cap():\n    assert fine(90) == {fine}\n"));
        p.commit();
    }
    p.git("config uploadpack.allowFilter true");
    p.git(&format!("clone -q --filter=blob:none file://{} ../partial", p.root.display()));
    p.git("-C ../partial remote set-url origin ../away");
    let mut audit = p.shipgate();
    audit.current_dir(p.outside.join("partial")).args(["audit", "--base", "HEAD^"]);
    let done = audit.output().unwrap();
    let complaint = String::from_utf8(done.stderr).unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert!(complaint.contains("'../away' does not appear to be a git repository"), "{complaint}");
}
