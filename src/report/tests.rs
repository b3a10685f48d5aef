//! Tests of the module's entry points on real files and directories.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Mutex;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use tempfile::TempDir;

use super::limits::MAX_REPORT_BYTES;
use super::testing::{cases, row};
use super::*;
use crate::model::case::Status;
use crate::model::progress::{Cancelled, NoProgress, Progress};

fn tap(name: &str) -> String {
    format!("1..1\nok 1 {name}\n")
}

fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

fn rows_of(root: &TempDir, patterns: &[&str]) -> Result<Vec<String>, ReportError> {
    let patterns: Vec<_> = patterns.iter().map(|&pattern| pattern.to_owned()).collect();
    let found = read_all(&patterns, root.path(), Stdin::Refused, &NoProgress)?;
    Ok(merge(found.reports)?.iter().map(row).collect())
}

#[test]
fn each_file_is_read_once_and_in_order() {
    let root = tree(&[
        ("out/b.tap", &tap("b")),
        ("out/deep/a.log", &tap("a")),
        ("out/node_modules/c.tap", &tap("c")),
    ]);
    for patterns in [&["out"][..], &["**/*.log", "out/*.tap"], &["out/deep/../b.tap", "o?t", "."]] {
        assert_eq!(rows_of(&root, patterns).unwrap(), ["pass b", "pass a"], "{patterns:?}");
    }
}

#[test]
fn a_literal_path_wins_over_its_reading_as_a_glob() {
    let root = tree(&[("[id].tap", &tap("literal")), ("i.tap", &tap("glob"))]);
    assert_eq!(rows_of(&root, &["[id].tap"]).unwrap(), ["pass literal"]);
}

#[cfg(unix)]
#[test]
fn a_glob_goes_behind_a_link_or_into_node_modules_only_where_it_says_so() {
    let root = tree(&[
        ("apps/[id]/out/a.tap", &tap("a")),
        ("elsewhere/out/b.tap", &tap("b")),
        ("apps/node_modules/out/c.tap", &tap("c")),
    ]);
    std::os::unix::fs::symlink("../elsewhere", root.path().join("apps/linked")).unwrap();
    for (pattern, rows) in [
        ("apps/*/out/*.tap", &["pass a", "pass b"][..]),
        ("apps/*/**/*.tap", &["pass a", "pass b"]),
        ("apps/**/*.tap", &["pass a"]),
        ("apps/**", &["pass a"]),
        ("apps/[id]/*/?.tap", &["pass a"]),
        ("**/linked/out/*", &["pass b"]),
        ("*/node_modules/*", &["pass c"]),
    ] {
        assert_eq!(rows_of(&root, &[pattern]).unwrap(), rows, "{pattern}");
    }
}

#[test]
fn a_directory_may_hold_other_files_but_no_broken_report() {
    let report = tap("a");
    let quoting = format!("For example:\n\n{report}");
    let others = [
        ("a.tap", &*report),
        (".last-run.json", r#"{"status": "failed", "failedTests": []}"#),
        ("coverage.xml", "<?xml version=\"1.0\"?>\n<coverage/>"),
        ("empty.log", ""),
        ("list.json", "[]"),
        ("notes.md", &quoting),
        ("notes.txt", "ok then\n"),
        ("trace.zip", &format!("PK\x03\x04\n{report}")),
    ];
    assert_eq!(rows_of(&tree(&others), &["."]).unwrap(), ["pass a"]);
    assert!(
        rows_of(&tree(&others[1..]), &["."]).unwrap_err().to_string().contains("no test report")
    );

    for broken in [
        ("b.xml", ""),
        ("b.json", r#"{"created": 1"#),
        ("b.json", "> shop@1.0.0 test\nKilled\n"),
        ("b.txt", "<testsuite><testcase"),
    ] {
        let error = rows_of(&tree(&[others[0], broken]), &["."]).unwrap_err();
        assert!(error.to_string().contains(broken.0), "{error}");
    }
}

#[test]
fn a_report_that_cannot_be_decoded_is_never_passed_over() {
    let red = "caf\u{e9}\n1..1\nnot ok 1 b\n";
    let beside_green = |name, bytes: &[u8]| {
        let root = tree(&[("a.tap", &tap("a"))]);
        fs::write(root.path().join(name), bytes).unwrap();
        rows_of(&root, &["."])
    };
    let unmarked: Vec<_> = red.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&encoding_rs::WINDOWS_1252.encode(red).0[..], &unmarked] {
        for name in ["b.tap", "b.log"] {
            assert!(beside_green(name, bytes).unwrap_err().to_string().contains("not UTF-8"));
        }
    }
    assert_eq!(beside_green("page.png", b"\x89PNG\r\n\x1a\n\0\xff").unwrap(), ["pass a"]);
    assert_eq!(beside_green("pom.xml", b"<project>caf\xe9</project>").unwrap(), ["pass a"]);
}

#[test]
fn only_a_real_archive_is_passed_over_as_one() {
    let tar = format!("{:\0<257}ustar\0\n{}", "a.tap", tap("packed"));
    let root = tree(&[
        ("a.log", &tap("mustard")),
        ("b.log", &format!("PKG\n{}", tap("b"))),
        ("c.tar", &tar),
    ]);
    assert_eq!(rows_of(&root, &["."]).unwrap(), ["pass mustard", "pass b"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_missing_report_is_refused() {
    let root = tree(&[("out/a.tap", &tap("a"))]);
    std::os::unix::fs::symlink("gone", root.path().join("out/lock")).unwrap();
    assert_eq!(rows_of(&root, &["out", "out/*"]).unwrap(), ["pass a"]);
    std::os::unix::fs::symlink("gone", root.path().join("out/b.tap")).unwrap();
    for pattern in ["out", "out/*.tap", "**/*.tap"] {
        assert!(rows_of(&root, &[pattern]).unwrap_err().to_string().contains("b.tap: a link"));
    }
}

/// A JUnit report of rows such as `a`, or `a!` for a failure.
fn junit(rows: &str) -> String {
    let row = |row: &str| match row.strip_suffix('!') {
        Some(name) => format!(r#"<testcase name="{name}"><failure/></testcase>"#),
        None => format!(r#"<testcase name="{row}"/>"#),
    };
    let failures = rows.matches('!').count();
    let rows: String = rows.split_whitespace().map(row).collect();
    format!(r#"<testsuite failures="{failures}">{rows}</testsuite>"#)
}

/// The cases of a directory of such reports, with any failure that they claim.
fn rows_of_layout(files: &[(&str, &str)]) -> Vec<String> {
    let reports: Vec<_> = files.iter().map(|(_, rows)| junit(rows)).collect();
    let files: Vec<_> =
        files.iter().zip(&reports).map(|((name, _), xml)| (*name, &**xml)).collect();
    let found = read_all(&[".".into()], tree(&files).path(), Stdin::Refused, &NoProgress).unwrap();
    let unexplained = unexplained_failure(&found.reports, None);
    merge(found.reports).unwrap().iter().chain(&unexplained).map(row).collect()
}

#[test]
fn bazels_last_attempt_decides() {
    let attempt = ("t/test_attempts/attempt_1.xml", "a b!");
    assert_eq!(rows_of_layout(&[attempt, ("t/test.xml", "a b")]), ["pass a", "flaky b"]);
    assert_eq!(rows_of_layout(&[attempt, ("t/test.xml", "a! b")]), ["fail a", "flaky b"]);
    assert_eq!(rows_of_layout(&[attempt, ("t/test.xml", "")]), ["pass a", "fail b"]);
    assert_eq!(rows_of_layout(&[attempt, ("u/test.xml", "c")]), ["pass a", "fail b", "pass c"]);
}

#[test]
fn the_testing_platforms_retries_replace_only_the_tests_that_they_reran() {
    let first = ("Retries/k/9/a.xml", "a b! c!");
    let with =
        |second, top| rows_of_layout(&[first, ("Retries/k/10/a.xml", second), ("a.xml", top)]);
    assert_eq!(with("b c", "b c"), ["flaky b", "flaky c", "pass a"]);
    assert_eq!(with("b", "b"), ["flaky b", "pass a", "fail c"]);
    // A later run with no retries has written over the copy.
    assert_eq!(with("b c", "d!"), ["flaky b", "flaky c", "pass a", "fail d"]);
}

#[test]
fn testngs_copies_count_once_and_hide_no_failure() {
    let with = |classes| {
        let copies = [("Suite/Unit.xml", "a b"), ("junitreports/TEST-A.xml", classes)];
        rows_of_layout(&[
            ("TEST-Suite.xml", "a b"),
            copies[0],
            copies[1],
            ("testng-results.xml", ""),
        ])
    };
    assert_eq!(with("a b"), ["pass a", "pass b"]);
    assert_eq!(with("a b! c"), ["pass a", "pass b", "fail b #2", "pass c"]);
}

#[test]
fn a_format_that_is_not_read_is_refused_unless_its_twin_is_there() {
    let dart = r#"{"protocolVersion":"0.1.1","runnerVersion":"1.25.0","type":"start"}
        {"test":{"id":3,"name":"lends"},"type":"testStart"}
        {"testID":3,"result":"failure","hidden":false,"type":"testDone"}
        {"success":false,"type":"done"}"#;
    let rust = r#"{ "type": "suite", "event": "started", "test_count": 1 }
        { "type": "test", "name": "desk::lends", "event": "failed" }"#;
    let cucumber = r#"{"meta":{"protocolVersion":"32.2.0","implementation":{}}}
        {"pickle":{"id":"a-1","name":"lends"}}
        {"testRunFinished":{"success":false}}"#;
    let nunit = r#"<test-results><test-case name="Desk.lends" result="Error"/></test-results>"#;
    let doctest = r#"<doctest><TestCase name="lends">
        <OverallResultsAsserts test_case_success="false"/></TestCase></doctest>"#;
    let qt =
        r#"<TestCase><TestFunction name="lends"><Incident type="fail"/></TestFunction></TestCase>"#;
    for foreign in [dart, rust, cucumber, nunit, doctest, qt] {
        let beside = |rows| rows_of(&tree(&[("a.txt", foreign), ("b.xml", &junit(rows))]), &["."]);
        assert_eq!(beside("lends!").unwrap(), ["fail lends"]);
        for stranger in ["lends", "other", "other!"] {
            let refusal = beside(stranger).unwrap_err().to_string();
            assert!(
                refusal.contains("a.txt: this is") && refusal.contains("not read"),
                "{refusal}"
            );
        }
    }
}

#[test]
fn a_file_that_only_shares_a_reports_root_is_passed_over() {
    let arm = r#"<robot name="arm"><link name="base"/></robot>"#;
    let root =
        tree(&[("a.tap", &tap("a")), ("arm.xml", arm), ("build.xml", "<Site><Build/></Site>")]);
    assert_eq!(rows_of(&root, &["."]).unwrap(), ["pass a"]);
    assert!(!is_report(&root.path().join("arm.xml")));
}

#[test]
fn every_pattern_has_to_find_a_report() {
    let root = tree(&[("a.tap", &tap("a")), ("notes.txt", "milk")]);
    for pattern in ["none.xml", "*.xml", "*.txt", "notes.txt", "-", "", "[", "a\0"] {
        assert!(
            matches!(rows_of(&root, &["a.tap", pattern]), Err(ReportError::Bad(_))),
            "{pattern}"
        );
    }
}

#[cfg(unix)]
#[test]
fn links_in_circles_and_named_pipes_do_not_hang() {
    let root = tree(&[("out/a.tap", &tap("a"))]);
    std::os::unix::fs::symlink("..", root.path().join("out/up")).unwrap();
    let pipe = root.path().join("out/pipe.xml");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert_eq!(rows_of(&root, &["out", "**/*.tap"]).unwrap(), ["pass a"]);
    assert!(rows_of(&root, &["out/pipe.xml"]).is_err() && read_file(&pipe, &NoProgress).is_err());
    assert!(!is_report(&pipe));
}

#[test]
fn limits_are_refused_as_too_large() {
    let many = "running 1 test\ntest result: ok. 99999999999 passed; 0 failed; 0 ignored\n";
    let root = tree(&[("a.tap", &tap("a")), ("many.txt", many)]);
    File::create(root.path().join("video.webm")).unwrap().set_len(MAX_REPORT_BYTES + 1).unwrap();
    for pattern in ["video.webm", "many.txt"] {
        assert!(matches!(rows_of(&root, &[pattern]), Err(ReportError::TooLarge(_))));
    }
    assert_eq!(rows_of(&root, &["[av]*"]).unwrap(), ["pass a"]);
}

#[test]
fn progress_runs_across_files_and_a_cancellation_ends_the_read() {
    #[derive(Default)]
    struct Impatient(Mutex<Vec<(u64, Option<u64>)>>);
    impl Progress for Impatient {
        fn progress(&self, done: u64, total: Option<u64>) {
            self.0.lock().unwrap().push((done, total));
        }

        fn check(&self) -> Result<(), Cancelled> {
            if self.0.lock().unwrap().len() < 2 { Ok(()) } else { Err(Cancelled) }
        }
    }
    let root = tree(&[("a", &tap("a")), ("b", &tap("b")), ("c", &tap("c"))]);
    let progress = Impatient::default();
    let read = read_all(&["a", "b", "c"].map(String::from), root.path(), Stdin::Refused, &progress);
    assert!(matches!(read, Err(ReportError::Cancelled(_))));
    assert_eq!(*progress.0.lock().unwrap(), [(12, Some(36)), (24, Some(36))]);
}

#[test]
fn the_digest_is_of_the_bytes_as_saved() {
    let content = format!("\u{feff}{}{}", tap("a"), "é\r\n".repeat(50_000));
    let report = read_file(&tree(&[("a", &content)]).path().join("a"), &NoProgress).unwrap();
    assert_eq!(report.digest, xxhash_rust::xxh3::xxh3_128(content.as_bytes()));
}

#[test]
fn a_file_that_only_quotes_a_report_is_not_one() {
    let is = |content: &str| is_report(&tree(&[("file", content)]).path().join("file"));
    for report in ["<testsuite>\n", "1..1\nok 1\n", "{\"exitcode\": 0, \"tests\": []}\n"] {
        assert!(is(report) && is(&format!("\n> shop@1.0.0 test\n> runner\n\n{report}")));
        assert!(!is(&format!("# Reports\n\n```\n{report}```\n")));
        assert!(!is(&format!("REPORT = '''{report}'''\n")));
    }
    assert!(!is("") && !is("[]") && !is(r#"{"name": "shop", "scripts": {"test": "jest"}}"#));
}

fn raw_rows(content: &str) -> Result<(bool, Vec<String>), ReportError> {
    let mut rows = Vec::new();
    let root = tree(&[("report.json", content)]);
    let found = pytest_rows(&root.path().join("report.json"), &NoProgress, &mut |row| {
        rows.push(row.to_owned())
    })?;
    Ok((found, rows))
}

#[test]
fn pytest_rows_come_whole_and_as_valid_json() {
    let long = format!(r#"{{"stdout":"{}"}}"#, "x".repeat(200_000));
    let rows = [r#"{"z":1.50,"a":[1e3]}"#, "7", &long, r#"["\ud800",NaN]"#];
    let (found, read) = raw_rows(&format!("banner\n{{\"tests\": [{}]}}", rows.join(", "))).unwrap();
    assert!(found);
    assert_eq!(read, [rows[0], rows[1], rows[2], "[\"\u{fffd}\",null]"]);
}

#[test]
fn pytest_rows_leave_other_files_alone_and_refuse_broken_ones() {
    let mocha = [r#"{"tests": [{"fullTitle": "a"}]}"#, r#"{"tests": [], "passes": []}"#];
    for other in ["[]", r#"{"tests": 3}"#, "<testsuite/>", "1..0\n", mocha[0], mocha[1]] {
        assert_eq!(raw_rows(other).unwrap(), (false, vec![]), "{other}");
    }
    for broken in ["", r#"{"tests": [1, 2"#, r#"{"tests": [{"a" 1}]}"#] {
        assert!(raw_rows(broken).is_err(), "{broken}");
    }
}

/// The reports that real runners wrote, with their paths.
fn fixtures() -> Vec<(String, Vec<u8>)> {
    #[derive(Deserialize)]
    struct Entry {
        file: String,
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/reports");
    let index = fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    let files = index.lines().map(|line| serde_json::from_str::<Entry>(line).unwrap().file);
    files.map(|file| (file.clone(), fs::read(folder.join(file)).unwrap())).collect()
}

fn passes(report: &[u8]) -> bool {
    let statuses = cases(report).unwrap_or_default().into_iter().map(|case| case.outcome.status());
    let statuses: Vec<_> = statuses.collect();
    statuses.contains(&Status::Pass) && !statuses.contains(&Status::Fail)
}

/// Whether a stream that ends here could be a whole run: between Go's packages, between Cargo's
/// binaries, or after the last point of TAP's plan. A document is whole only when it closes.
fn may_be_whole(file: &str, kept: &str, lost: &str) -> bool {
    let lines = |test: fn(&str) -> bool| kept.lines().filter(|line| test(line)).count();
    match file.split('/').next() {
        Some("go") => {
            let ended = lines(|line| line.contains(r#""Elapsed""#) && !line.contains(r#""Test""#));
            ended >= lines(|line| line.contains(r#""Action":"start""#))
        }
        Some("cargo") => {
            let ended = lines(|line| line.starts_with("test result: "));
            ended >= lines(|line| line.starts_with("running ") && line.contains(" test"))
        }
        Some("tap") => {
            let points = lines(|line| line.starts_with("ok") || line.starts_with("not ok"));
            kept.lines().any(|line| line == format!("1..{points}"))
        }
        _ => !lost.contains(['>', '}', ']']),
    }
}

#[test]
fn a_report_that_is_cut_off_never_passes() {
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    for (file, bytes) in fixtures().into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        // Half of the cuts are near the end, where the least is missing.
        let cuts = prop_oneof![0..bytes.len(), bytes.len().saturating_sub(64)..bytes.len()];
        proptest!(config.clone(), |(cut in cuts)| {
            let [kept, lost] = [&bytes[..cut], &bytes[cut..]].map(String::from_utf8_lossy);
            prop_assert!(!passes(&bytes[..cut]) || may_be_whole(&file, &kept, &lost), "{file}");
        });
    }
}
