use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn cause_in(phase: Phase, message: &str) -> Cause {
    diagnose(&Failure::new(phase, message))
}

fn cause(message: &str) -> Cause {
    cause_in(Phase::Test, message)
}

/// Pairs of a bucket's name and a message.
fn samples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let samples = include_str!("samples.txt").split("\n@@ ").skip(1);
    samples
        .map(|sample| sample.split_once('\n').unwrap())
        .map(|(bucket, message)| (bucket.trim(), message.trim()))
}

#[test]
fn samples_land_in_their_buckets() {
    let sorted = samples().map(|(bucket, message)| (bucket, cause(message).bucket, message));
    let wrong: Vec<_> = sorted.filter(|(bucket, given, _)| given.to_string() != *bucket).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_rule_decides_a_sample() {
    let deciding: Vec<_> = samples()
        .filter_map(|(_, message)| matcher::first_rule_met(&MessageLines::of(message)))
        .collect();
    let idle = rules::in_order().filter(|rule| !deciding.contains(rule));
    let idle: Vec<_> = idle.map(|rule| rule.needs).collect();
    assert!(idle.is_empty(), "{idle:#?}");
}

#[test]
fn rules_are_well_formed() {
    for rule in rules::in_order() {
        assert!(
            rule.needs.len() < 8 && (rule.shape.is_some() || !rule.needs.is_empty()),
            "{:?}",
            rule.needs
        );
        for list in rule.needs.iter().chain(rule.unless) {
            assert_eq!(*list, list.to_lowercase());
        }
    }
}

#[test]
fn the_phase_outranks_all_but_an_element() {
    let missing = "Test timeout of 9ms exceeded.\nCall log:\n  - waiting for locator('#a')";
    let covered =
        format!("{missing}\n  - locator resolved to <a/>\n  - <p/> intercepts pointer events");
    for (phase, message, bucket) in [
        (Phase::Setup, missing, Bucket::Setup),
        (Phase::TimedOut, missing, Bucket::SelectorNotFound),
        (Phase::TimedOut, &covered, Bucket::ElementNotInteractable),
        (Phase::TimedOut, "AssertionError: 1 != 2", Bucket::Timeout),
        (Phase::TimedOut, "", Bucket::Timeout),
        (Phase::Test, "", Bucket::Other),
    ] {
        assert_eq!(cause_in(phase, message).bucket, bucket, "{message}");
    }
}

#[test]
fn phrases_match_whole_words_unless_starred() {
    assert_eq!(cause("set_timeout, settimeout and timeouts").bucket, Bucket::Other);
    assert_eq!(cause("(timeout)").bucket, Bucket::Timeout);
    assert_eq!(cause("CartTimeoutError").bucket, Bucket::Timeout);
    assert_eq!(cause("net::ERR_FAILED").bucket, Bucket::Network);
}

#[test]
fn quoted_wording_does_not_count() {
    for template in [
        "saw \"@\"",
        "saw '@'",
        "saw b'@'",
        "saw `@`",
        "saw <@>",
        "saw “@”",
        "saw ‘@’",
        "saw «@»",
        "saw \"a\\\" @\"",
        "saw 'it isn't @'",
        "saw <a and \"@\"",
        "saw 'a' and '@'",
        "saw\n+ @",
        "saw\n- @",
        "Got : @",
        "locator resolved to <p>@</p>",
        "selector resolved to <p>@</p>",
    ] {
        let message = template.replace('@', "unable to locate element");
        assert_eq!(cause(&message).bucket, Bucket::Other, "{message}");
    }
    for template in
        ["it wasn't: @, it isn't", "saw \"@", "'a' @ 'b'", "Reason: @", "Got: 1\n@", "---> @"]
    {
        let message = template.replace('@', "unable to locate element");
        assert_eq!(cause(&message).bucket, Bucket::SelectorNotFound, "{message}");
    }
}

#[test]
fn frames_names_and_advice_are_dropped() {
    for noise in [
        "    at pay (cart.js:1:2)",
        "\tat a.B.c(B.java:1)",
        "at /a/b",
        "at <anonymous>",
        " ❯ pay a.ts:1:2",
        "# ./a_spec.rb:3",
        "from a.rb:3:in `pay'",
        "a.rb:3:in 'Cart#pay'",
        " --> src/a.rs:1:2",
        "#3 0x55aa <unknown>",
        "#0 /a/Cart.php(3): pay()",
        "/a/Cart.php:3",
        "... 9 more",
        "... 9 common frames omitted",
        "> 12 | pay();",
        "   |  ^",
        "  ~~^^",
        "=====",
        "})",
        "___ test_a ___",
        "=== RUN   TestA",
        "● cart › pays",
        "a.spec.ts:1:1 › pays",
        "pays ───",
        "[Mobile Safari] › a.spec.ts:1:1 › pays",
        "CartTest#test_a timed out:",
        "FAIL: test_a (a.B)",
        "ERROR: test_a (a.B)",
        "CartTest#test_a [a.rb:1]:",
        "CartTest::testA",
        "CartTest::testA with data set #1",
        "---- pays stdout ----",
        "1) test pays (CartTest)",
        "Timeout:  500ms",
        "Build info: version: '4'",
        "goroutine 1 [running]:\nmain.pay()",
        "--- Captured stdout call ---\nhello",
        "Aria snapshot:\n- button",
    ] {
        assert_eq!(&*cause(&format!("boom\n{noise}")).excerpt, "boom", "{noise}");
    }
}

#[test]
fn words_that_resemble_frames_are_kept() {
    for words in [
        "at least one (1) item",
        "at noon",
        "#1 is late",
        "#a 0x1",
        "from now on",
        "a.txt:3",
        "cart.py",
        "cart.py3",
        "... and so on",
        "no more",
        "FAIL: total (7)",
        "FAIL: test it",
        "see test (a)",
        "a#test_b is late",
        "see [a]:",
        "CartTest::testA is late",
        "---- inner",
        "see a ----",
        "1) test it",
        "1) see (CartTest)",
        "a test of (CartTest)",
        "Timeout: slow forms",
        "goroutine leak",
        "-- note",
        "a - Captured b",
        "File \"a\" is gone",
        "a.rb:3:in `pay': no",
    ] {
        assert_eq!(*cause(&format!("boom\n{words}")).excerpt, format!("boom {words}"));
    }
}

#[test]
fn excerpts_say_what_went_wrong() {
    for (message, excerpt) in [
        ("", "The report gave no message."),
        ("=== RUN   TestA\n--- FAIL: TestA (0.00s)", "The report gave no message."),
        ("at checkout: no total", "at checkout: no total"),
        ("Failure/Error: pay\n# ./a_spec.rb:1", "Failure/Error: pay"),
        ("=== RUN   TestA\n    a_test.go:9: got  1\n--- FAIL: TestA (0.00s)", "got 1"),
        ("FAILED a.py::test_a - KeyError: 1", "KeyError: 1"),
        ("FAILED to pay - twice", "FAILED to pay - twice"),
        ("thread 'a' (7) panicked at src/a.rs:1:2:\nno stock\nnote: run with `X=1`", "no stock"),
        ("thread 'a' panicked at 'no stock', src/a.rs:1:2", "no stock"),
        ("thread 'a' panicked at no stock", "no stock"),
        ("no stock\nError: no stock\n    at a (a.js:1:1)", "no stock"),
        ("Error: no stock\nno stock", "Error: no stock"),
        ("left: 1\n1", "left: 1 1"),
        ("a\nb\nc\nd\ne\nf\ng\nh\ni", "a b c d e f g h"),
        ("boom\nStacktrace:\nx\nError\nCaused by: y", "boom Caused by: y"),
        ("boom\nView Hierarchy:\nx y\nio.BadException: y", "boom io.BadException: y"),
        ("boom\nrunning tests:\nx\npanic: y", "boom panic: y"),
    ] {
        assert_eq!(&*cause(message).excerpt, excerpt, "{message}");
    }
}

#[test]
fn python_excerpts_give_the_last_error() {
    for (message, excerpt) in [
        (
            "n = 1\n\n    def test_a(n):\n>       assert n == 2\nE       assert 1 == 2\nE\nE        + one\n\na.py:3: AssertionError",
            "assert 1 == 2 + one",
        ),
        (">   a()\nE   KeyError: 1\n\nDuring handling\n>   b()\nE   OSError: 2", "OSError: 2"),
        ("  def test_a():\n  >   a()\n  E   KeyError: 1", "KeyError: 1"),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in a\n    b()\nKeyError: 1\n\nTraceback (most recent call last):\n  File \"a.py\", line 2, in a\n    c()\nOSError: 2",
            "OSError: 2",
        ),
        ("KeyError: 1\n  File \"a.py\", line 1, in a\n    b()", "KeyError: 1"),
        // Cut short before the `E` lines.
        ("KeyError: 1\nself = <Cart>\ntimeout = 3", "KeyError: 1"),
        ("KeyError: 1\n    def pay(self):\n        wait()", "KeyError: 1"),
        ("KeyError: 1\n    async def pay(\n        self", "KeyError: 1"),
        ("KeyError: 1\na.py:3: in pay\n    wait()", "KeyError: 1"),
        (
            "total = 3\n  a = <b>\ndef is (odd)\nnot in cart",
            "total = 3 a = <b> def is (odd) not in cart",
        ),
        (
            "def test_a():\n>   w.until(EC.title_is('a'))\n  def until(self):\n    EC.example()\nE   TimeoutException: Message:",
            "TimeoutException: Message: w.until(EC.title_is('a'))",
        ),
        (
            "a.py:1: in a\n    w.until(ready)\nE   TimeoutException: Message:",
            "TimeoutException: Message: w.until(ready)",
        ),
    ] {
        assert_eq!(&*cause(message).excerpt, excerpt, "{message}");
    }
}

#[test]
fn playwright_excerpts_give_the_locator_and_the_last_obstacle() {
    let log = "Call log:\n  - waiting for locator('#a')\n  - element is not stable\n  2 × element is not enabled\n  - waiting 20ms";
    for (message, excerpt) in [
        (format!("Late.\n{log}"), "Late. waiting for locator('#a') element is not enabled"),
        (format!("Late.\nLocator: a\n{log}"), "Late. Locator: a element is not enabled"),
        (
            "Late.\nCall log: - navigating to \"/\"\nError: gone".into(),
            "Late. Error: gone navigating to \"/\"",
        ),
        ("Call log:\n  - a × b".into(), "a × b"),
    ] {
        assert_eq!(&*cause(&message).excerpt, excerpt);
    }
}

#[test]
fn excerpts_are_cut_at_200_bytes() {
    let full = "é".repeat(100);
    assert_eq!(*cause(&full).excerpt, full);
    assert_eq!(*cause(&format!("{full}\nmore")).excerpt, format!("{}…", "é".repeat(98)));
}

/// The signatures of a message with each of two texts in place of its `{}`.
fn signatures((template, one, other): (&str, &str, &str)) -> [Signature; 2] {
    [one, other].map(|text| cause(&template.replace("{}", text)).signature)
}

#[test]
fn one_fault_keeps_its_signature() {
    for case in [
        ("<Cart at {}>", "0x7f3a1", "0x55e0c2b18f40"),
        ("Cart@{} is locked", "1b6d3", "4554617"),
        ("Cart@{} is locked", "abcdef", "fedcba"),
        (
            "no order {}",
            "123e4567-e89b-12d3-a456-426614174000",
            "abcdefab-0000-4000-8000-00000000000a",
        ),
        ("no commit {}", "deadbee1", "0a1b2c3d4e"),
        ("no token {}", "x7k2m9qz", "p4w8r1tt"),
        ("late at {}", "1700000000", "1700000000123"),
        ("late at {}", "2031-01-02T03:04:05.678Z", "2032-11-12T13:14:15+01:00"),
        ("late at {}", "2031/01/02 9:04:05", "2032/11/12 13:14:15"),
        ("late by {}.", "5000ms", "1.5s"),
        ("late by {} seconds", "5", "0.25"),
        ("gave up after {} attempts", "3", "4"),
        ("attempt {} failed", "1/3", "2/5"),
        ("refused {}", "127.0.0.1:4000", "10.0.0.2:51234"),
        ("refused http://api:{}/cart", "4000", "51234"),
        ("refused db.test:{}", "4000", "51234"),
        ("refused [::1]:{}", "4000", "51234"),
        ("Pool(host='a', port={})", "4000", "51234"),
        ("no file {}", "/tmp/a/x.json", "/var/folders/b/y.json"),
        ("no file {}", "/home/ann/shop/x.json", "C:\\shop\\x.json"),
        ("no module 'tax' from '{}'", "a.test.js", "test/b.spec.ts"),
        ("did not panic at {}", "src/a.rs:1:2", "src/b.rs:30:4"),
        ("Failure: CartTest::{}\nno stock", "testA", "testB"),
        ("TimeoutException: {}() timed out", "pays", "ships"),
        ("thread '{}' panicked at a.rs:1:1:\nno stock", "pays", "ships"),
        ("got{}1", " ", "   "),
        ("Late.\nCall log:\n- waiting for a\n{}", "3 × retrying", "9 × retrying\n- waiting 500ms"),
    ] {
        let [one, other] = signatures(case);
        assert_eq!(one, other, "{case:?}");
    }
}

/// Stores hold signatures, and compare them with those of new runs.
#[test]
fn signatures_keep_their_released_values() {
    for (message, signature) in [
        ("AssertionError: expected 41 to equal 42", 0x0cb2820ced8d5e38),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", 0xf277e98b87dec4b9),
        ("thread 'a' panicked at src/a.rs:1:2:\nno stock", 0xfe87b13bdc6c04f0),
    ] {
        assert_eq!(cause(message).signature, Signature(signature), "{message}");
    }
}

#[test]
fn different_faults_stay_apart() {
    for case in [
        ("expected {}", "41", "7"),
        ("expected {}", "1.5", "1.25"),
        ("expected {}", "123456789", "123456780"),
        ("expected {}", "0xffff", "0xfffe"),
        ("expected {} items", "3", "4"),
        ("expected:{}", "3", "4"),
        ("expected version {}", "1.2.3", "1.2.4"),
        ("expected {}", "a < b", "a > b"),
        ("no codec {}", "sha256sum", "sha512sum"),
        ("no colour {}", "ff00aa1", "ff00aa2"),
        ("no word {}-1", "deadbeef", "feedface"),
        ("no user ann@{}", "shop1.test", "shop2.test"),
        ("no user ann@{}", "abc.test", "def.test"),
        ("No module named '{}'", "tax", "vat"),
        ("no module {}", "./tax.js", "./vat.js"),
        ("no file /home/ann/{}", "a.json", "b.json"),
        ("no file test_{}.json", "a", "b"),
        ("404 for {}", "/home/a/list", "/home/b/list"),
        ("404 for {}", "/a/x.json", "/b/x.json"),
        ("Late.\nCall log:\n- waiting for locator('{}')", "#pay", "#ship"),
        ("first\n{}", "one", "other"),
    ] {
        let [one, other] = signatures(case);
        assert_ne!(one, other, "{case:?}");
    }
    assert_ne!(cause_in(Phase::Setup, "boom").signature, cause("boom").signature);
}

/// Pieces that steer the reading of a message, for random text to be strung from.
fn piece() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n",
        "\nE   ",
        " ",
        "'",
        "\"",
        "“",
        "”",
        "<",
        "\\",
        "é",
        "×",
        " × ",
        "1",
        ".",
        ":",
        "@",
        "0x",
        "/tmp/",
        "a.py:1",
        "Call log:",
        "File \"a\", line ",
        "thread 'a' panicked at ",
        "2031-01-02",
        "TimeoutException: Message:",
        "Stacktrace:",
        "at ",
        "+",
        "port=",
    ];
    prop_oneof![4 => prop::sample::select(PIECES).prop_map(String::from), 1 => any::<char>().prop_map(String::from)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gets_a_short_excerpt_on_one_line(pieces in prop::collection::vec(piece(), 0..60)) {
        let excerpt = cause(&pieces.concat()).excerpt;
        prop_assert!((1..=200).contains(&excerpt.len()));
        prop_assert!(!excerpt.contains('\n'));
    }
}

#[test]
fn excerpts_leave_out_wrappers_advice_and_finished_steps() {
    for (message, excerpt) in [
        (
            "[Error [ERR_TEST_FAILURE]: no cart] {\n  code: 'ERR_TEST_FAILURE',\n  cause: TypeError: no cart\n}",
            "TypeError: no cart",
        ),
        (
            "Error: Timeout of 9ms exceeded. For async tests and hooks, call done.",
            "Error: Timeout of 9ms exceeded.",
        ),
        (
            "Timeout\nCall log:\n- waiting for locator('#a')\n- element is not stable\n- waiting for locator('#b')",
            "Timeout waiting for locator('#b')",
        ),
        (
            "Error: not OK\nCall log:\n- → GET /cart\n- accept: */*\n- ← 500 Oops\nResponse text:\n<p>",
            "Error: not OK → GET /cart ← 500 Oops",
        ),
        (
            "Failure/Error:\n  pay(\n    cart)\n\nShop::Closed:\n  too late",
            "Shop::Closed: too late",
        ),
    ] {
        assert_eq!(&*cause(message).excerpt, excerpt);
    }
}

#[test]
fn each_section_of_a_message_ends_where_it_should() {
    for (message, excerpt) in [
        ("Error: no loan\ncause: no member", "Error: no loan cause: no member"),
        ("Traceback:\n  File \"a.py\", line 1, in a\n    b()\n  KeyError: 1", "KeyError: 1"),
        ("KeyError: 1\nmember = 'x'\nE   KeyError: 2", "KeyError: 2"),
        (
            "Error: no\nIgnored nodes: a\n<p>\nCall log:\n - waiting for x",
            "Error: no waiting for x",
        ),
    ] {
        assert_eq!(&*cause(message).excerpt, excerpt);
    }
}

#[test]
fn pytests_arguments_are_not_its_error() {
    let message = "fault = ConnectionRefusedError: [Errno 111] Connection refused\nE   KeyError: 1";
    assert_eq!(cause(message).bucket, Bucket::Exception);
}

#[test]
fn a_compared_value_is_quoted_on_each_of_its_lines() {
    for template in [
        "Received string: \"a\n@\nb\"",
        "Received: \"say \\\"a\n\"b\" @\n@\"",
        "saw:<a> but saw:<b\n@\nc>",
        "saw:<a\nb> but saw:<c\n@\n<p>d</p>>",
        "Got:\n  a\n  @",
    ] {
        let message = template.replace('@', "Test suite failed to run");
        assert_ne!(cause(&message).bucket, Bucket::Setup, "{message}");
    }
    for template in ["Received: \"a\nb\"\n@", "Received: \"never closed\n@", "Got:\n  a\n@"] {
        let message = template.replace('@', "Test suite failed to run");
        assert_eq!(cause(&message).bucket, Bucket::Setup, "{message}");
    }
}

#[test]
fn the_reports_word_outranks_only_a_guess() {
    let called = |word, message| {
        diagnose(&Failure { called: Some(word), ..Failure::new(Phase::Test, message) }).bucket
    };
    assert_eq!(called(FailureWord::Failure, "the shelf is empty"), Bucket::Assertion);
    assert_eq!(called(FailureWord::Error, "the shelf is empty"), Bucket::Exception);
    assert_eq!(called(FailureWord::Error, "the shelf is not open"), Bucket::Exception);
    assert_eq!(called(FailureWord::Failure, "could not see the loan"), Bucket::Assertion);
    assert_eq!(called(FailureWord::Failure, "KeyError: 1"), Bucket::Exception);
}

#[test]
fn many_failures_get_the_causes_that_each_would_alone() {
    let phases = [Phase::Test, Phase::Setup].into_iter().cycle();
    let messages = (0..1500).map(|number| format!("expected {}", number % 1201));
    let failures: Vec<_> =
        phases.zip(messages).map(|(phase, text)| Failure::new(phase, &text)).collect();
    let alone: Vec<_> = failures.iter().map(diagnose).collect();
    assert_eq!(diagnose_each(&failures.iter().collect::<Vec<_>>()), alone);
    assert_eq!(diagnose_each(&[]), []);
}
