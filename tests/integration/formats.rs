//! Verdicts as text, Markdown and HTML.

use serde_json::json;

use crate::support::{Project, fixture, numbered};

const MARKUP: &str = "<script>x</script> `a` ![i](https://example.com) @desk \u{1b}]0;title\u{7}\u{1b}[2J\u{9b}\n# heading";

/// Markup in every text that a user controls.
fn hostile() -> Project {
    let p = Project::new();
    p.call("testrun.create", json!({"suite": MARKUP, "name": MARKUP}));
    let failed = |id: String| json!({"caseId": id, "status": "fail", "message": MARKUP});
    p.call("testrun.record_results", json!({"testRunId": "latest", "results": [failed(MARKUP.into()), failed(format!("waived {MARKUP}"))]}));
    p.call("case.waive_ac", json!({"caseIds": ["waived*"], "reason": MARKUP}));
    p
}

#[test]
fn the_terminal_gets_the_answer_first_and_then_the_place() {
    let p = Project::new();
    p.write("junit.xml", std::fs::read(fixture("reports/junit/demo-red.xml")).unwrap());
    let text = p.cli("verify junit.xml").stdout;
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "Fail: 1 failed, 4 passed.");
    assert!(lines[1].starts_with("Next, repair_code: Start with tests.test_loans::test_fine_is_capped at tests/test_loans.py:23."));
    assert!(
        text.contains("\nassertion (1 case) assert 1500 == 500")
            && text.contains("--exit-code")
            && !text.contains("failure_owed")
    );
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let p = Project::new();
    p.test("due");
    let is_coloured = |variables: &[(&str, &str)]| {
        p.shipgate()
            .envs(variables.iter().copied())
            .arg("verify")
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(!is_coloured(&[]) && is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_tests_text_never_drives_the_terminal() {
    let p = hostile();
    for words in [
        &["verify"][..],
        &["runs"],
        &["show"],
        &["show", "--case", MARKUP],
        &["log"],
        &["show", MARKUP],
        &["baseline", "export"],
        &["verify", "--format", "json"],
    ] {
        let done = p.shipgate().env("CLICOLOR_FORCE", "1").args(words).output().unwrap();
        let text = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        assert!(
            text.contains("<script>")
                && !["\u{1b}]", "\u{1b}[2J", "\u{7}", "\u{9b}"]
                    .iter()
                    .any(|code| text.contains(code)),
            "{words:?}"
        );
    }
}

#[test]
fn markup_stays_text_in_markdown() {
    let text = hostile().cli("verify --format markdown").stdout;
    assert!(
        text.starts_with("## Fail: 1 failed")
            && text.contains(r"&lt;script&gt;x&lt;/script&gt; \`a\` !\[i\](")
    );
    assert!(
        !["<", "![i]", "https://", "@desk", "\n# heading"]
            .iter()
            .any(|markup| text.contains(markup)),
        "{text}"
    );
}

#[test]
fn markup_stays_text_in_the_page() {
    let page = hostile().cli("verify --format html").stdout;
    assert!(!hostile().cli("log --format html").stdout.contains("<script"));
    assert!(page.contains("&lt;script&gt;") && page.contains("<h2>Waivers</h2>"));
    assert!(
        !["<script", "src=", "href=", "url(", "\u{1b}"].iter().any(|markup| page.contains(markup))
    );
}

#[test]
fn the_page_charts_recent_runs_and_stays_small() {
    let p = Project::new();
    p.test(&numbered(5000, ":fail"));
    let red = p.cli("grade out/junit.xml --format html").stdout;
    assert!(
        red.len() < 30_000
            && red.contains("and 4975 more with this cause")
            && !red.contains("Recent runs")
    );
    p.test(&numbered(5000, ""));
    let green = p.cli("verify --format html").stdout;
    assert!(green.contains("<h1>Pass</h1>") && green.contains("<code>case0</code></td><td>1 of 2"));
    assert_eq!(green.matches("role=\"img\"").count(), 2);
}

#[test]
fn an_annotation_gives_its_place_in_its_message_too() {
    let p = Project::new();
    let test = "\nit('caps', () => { expect(fine(60)).toBe(500); });\n";
    p.write("a.test.js", test);
    p.commit();
    p.write("a.test.js", test.replace("toBe(500)", "toBeDefined()"));
    let printed = p.cli("audit --base HEAD --format github").stdout;
    let opening = "::error file=a.test.js,line=2,title=check_loosened in caps::a.test.js:2: ";
    assert!(printed.starts_with(opening), "{printed}");
}
