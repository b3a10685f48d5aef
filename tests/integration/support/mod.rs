//! A scratch project with a server in it, and short ways to write reports and read replies.

mod client;
mod library;
mod project;
#[cfg(unix)]
mod shop;
mod wire;

pub use client::Client;
pub use library::Library;
pub use project::Project;
use serde_json::Value;
#[cfg(unix)]
pub use shop::Shop;
pub use wire::Wire;

pub const BINARY: &str = env!("CARGO_BIN_EXE_shipgate");
pub const ASSERTION: &str = "AssertionError: expected 1500 to equal 500";
pub const LOCATOR: &str = "NoSuchElementException: Unable to locate element: #renew";
pub const IMPORT: &str = "ModuleNotFoundError: No module named 'fines'";

/// Results written as `due fine:fail renew:skip`; `locator` and `import` are other ways to fail.
pub fn cases(results: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    results.split_whitespace().map(|case| match case.split_once(':') {
        None => (case, "pass", ""),
        Some((name, "skip")) => (name, "skip", ""),
        Some((name, "fail")) => (name, "fail", ASSERTION),
        Some((name, "locator")) => (name, "fail", LOCATOR),
        Some((name, "import")) => (name, "fail", IMPORT),
        Some(_) => panic!("no such result as {case}"),
    })
}

pub fn junit(results: &str) -> String {
    let row = |(name, status, message)| match status {
        "pass" => format!("<testcase name=\"{name}\" time=\"0.25\"/>\n"),
        "skip" => format!("<testcase name=\"{name}\"><skipped/></testcase>\n"),
        _ => format!("<testcase name=\"{name}\"><failure message=\"{message}\"/></testcase>\n"),
    };
    format!("<testsuite>\n{}</testsuite>\n", cases(results).map(row).collect::<String>())
}

/// `case0 case1 …`, each with `ending`.
pub fn numbered(count: usize, ending: &str) -> String {
    (0..count).map(|n| format!("case{n}{ending} ")).collect()
}

pub fn fixture(path: &str) -> String {
    format!("{}/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub trait Reply {
    fn text(&self) -> &str;
    /// One field of each item of a list.
    fn each(&self, field: &str) -> Vec<&str>;
    /// `ready`, or the verdict, or for a pass the codes that block it.
    fn standing(&self) -> String;
    /// Ready, with no note.
    fn is_quietly_ready(&self) -> bool;
    /// The kinds of the findings under this concern.
    fn findings(&self, code: &str) -> Vec<&str> {
        self.concern(code)["findings"].each("kind")
    }
    /// Null if there is none with this code.
    fn concern(&self, code: &str) -> &Value;
}

impl Reply for Value {
    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("{self} is not a string"))
    }

    fn each(&self, field: &str) -> Vec<&str> {
        self.as_array().into_iter().flatten().map(|item| item[field].text()).collect()
    }

    fn standing(&self) -> String {
        let concerns = self["readiness"]["concerns"].as_array().unwrap().iter();
        let blocking: Vec<_> = concerns
            .filter(|concern| concern["blocking"] == true)
            .map(|concern| concern["code"].text())
            .collect();
        let standing = match self["snapshot"]["verdict"].text() {
            "pass" if blocking.is_empty() => "ready".to_owned(),
            "pass" => blocking.join(" "),
            other => other.to_owned(),
        };
        assert_eq!(self["readiness"]["ready"], standing == "ready");
        assert_eq!(self["nextTools"][0] == "release.ship", standing == "ready");
        standing
    }

    fn is_quietly_ready(&self) -> bool {
        self.standing() == "ready" && self["readiness"]["concerns"].each("code").is_empty()
    }

    fn concern(&self, code: &str) -> &Value {
        let mut concerns = self["readiness"]["concerns"].as_array().unwrap().iter();
        concerns.find(|concern| concern["code"] == code).unwrap_or(&Value::Null)
    }
}
