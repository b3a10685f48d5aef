//! The row that node:test writes, in TAP and in JUnit XML, for a file that reported no test.
//!
//! It is named after the file, and passes if the process ended with 0: also when the code under
//! test called `process.exit(0)` before the first test had a result.

use crate::model::case::Outcome;
use crate::report::id;
use crate::report::results::skip;

pub fn file_without_tests() -> Outcome {
    skip("The file ended without reporting a test.")
}

pub fn is_script(name: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// For where the report has no surer sign. A test's own title may name a script too, as do
/// `loads cart.js`, `lib/cart.js` and `test/fixtures/empty.js`.
pub fn is_test_file(name: &str) -> bool {
    let path = id::portable_name(name);
    let words = || path.split(|c: char| !c.is_alphanumeric());
    let opens_with_prose = path.split(['/', '\\']).next().is_some_and(|first| first.contains(' '));
    is_script(name)
        && !opens_with_prose
        && words().any(|word| matches!(word, "test" | "tests" | "spec" | "specs"))
        && !words().any(|word| word.starts_with("fixture"))
}

#[cfg(test)]
mod tests {
    use crate::report::testing::*;

    fn tap(number: u32, name: &str) -> Vec<String> {
        let block = "  ---\n  duration_ms: 1\n  ...";
        rows(format!("TAP version 13\nok 1 - a\nok {number} - {name}\n{block}\n1..2\n"))
    }

    fn junit(attributes: &str) -> String {
        rows(format!(r#"<testsuites><testcase classname="test" {attributes}/></testsuites>"#))
            .concat()
    }

    #[test]
    fn a_file_that_reported_no_test_has_not_passed() {
        for name in ["/home/ann/My Shop/test/cli.js", "cli.test.mjs", r"test\unit\my cli.ts"] {
            assert!(tap(2, name)[1].starts_with("skip "), "{name}");
            assert!(junit(&format!(r#"name="{name}""#)).starts_with("skip "), "{name}");
        }
        assert_eq!(tap(1, "checks/cli.js"), ["pass a", "skip checks/cli.js"]);
        assert_eq!(junit(r#"name="cli.js" file="/shop/cli.js""#), "skip test::cli.js");
    }

    #[test]
    fn a_test_that_is_named_after_a_script_has() {
        for name in ["loads test/cart.js", "lib/cart.js", "test/fixtures/empty.js"] {
            assert!(tap(2, name)[1].starts_with("pass "), "{name}");
            assert!(junit(&format!(r#"name="{name}""#)).starts_with("pass "), "{name}");
        }
        assert_eq!(junit(r#"name="a.test.js" file="/shop/lint.js""#), "pass test::a.test.js");
        assert_eq!(rows("1..1\nok 1 - a.test.js\n"), ["pass a.test.js"]);
    }
}
