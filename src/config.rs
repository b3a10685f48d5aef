//! `shipgate.toml`, and the built-in patterns that say which files are content and which are tests.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use indexmap::IndexMap;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::Suite;
use crate::model::runner;
use crate::model::text::quote;

pub const FILE_NAME: &str = "shipgate.toml";
/// Exporting the baseline under this name is no change to the code.
pub const USUAL_BASELINE: &str = "shipgate.baseline";
pub const MAX_BASELINE_BYTES: usize = 1 << 30;

const DEFAULT_PROVE_SECONDS: u64 = 20;

/// What coverage tools and editors leave behind; each runner adds its own. It counts only while
/// untracked. A name that source code could also have, such as `coverage/`, is never listed whole.
const LITTER: &str = "
    __pycache__/ *.pyc .mypy_cache/ .ruff_cache/ .venv/ *.egg-info/ .coverage .coverage.* htmlcov/
    node_modules/ .nyc_output/ .eslintcache *.tsbuildinfo .turbo/ allure-results/ allure-report/
    *.snap.new *.pending-snap
    coverage.xml coverage.json coverage.out coverage.txt coverage.html cover.out coverage.cobertura.xml
    coverage-final.json coverage-summary.json lcov.info *.lcov lcov-report/ *.profraw *.gcda jacoco.exec
    **/coverage/**/*.{html,css,png,xml} **/coverage/{prettify,sorter,block-navigation}.js
    **/coverage/.* **/coverage/tmp/ **/coverage/assets/
    *.log nohup.out .DS_Store Thumbs.db .*.sw? *~ .shipgate/ shipgate-report.*
    **/.claude/settings.local.json";

/// Tests and snapshots. Each runner adds its settings files.
const TESTS: &str = "
    test/ tests/ __tests__/ spec/ specs/ e2e/ cypress/ testdata/ fixtures/ __mocks__/ __fixtures__/
    __snapshots__/ snapshots/ *-snapshots/ androidTest/ step_definitions/ *.Tests/ *.Test/
    test_*.* *_test.* *_tests.* *_spec.* *.test.* *.spec.* *.cy.* test.* tests.*
    *Test.{java,kt,cs,php,scala,swift} *Tests.{java,kt,cs,swift} *IT.java *.feature *.bats *.t
    *.snap *.ambr *.golden *.approved.* *.verified.* shipgate.toml";

/// The names and folders of Markdown files that are written for people, or for their agents.
static DOCUMENTATION: LazyLock<Gitignore> = LazyLock::new(|| {
    built_in(
        "README* Readme* readme* CHANGE* Change* change* HISTORY* History* NEWS* RELEAS* UPGRAD*
        CONTRIBUT* CODE_OF_CONDUCT* SECURITY* AUTHORS* LICEN[CS]E* Licen[cs]e* licen[cs]e* NOTICE*
        ARCHITECTURE* DESIGN* TODO* AGENTS* CLAUDE* GEMINI*
        doc/ docs/ Docs/ documentation/ manual/ guide/ guides/ wiki/ adr/ rfcs/ changelog.d/
        .changeset/ .github/ .gitlab/ .claude/ .codex/ .cursor/ .gemini/",
        std::iter::empty(),
    )
});

/// Every path given to it is relative to the worktree's root.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub ignore: Patterns,
    pub tests: Patterns,
    /// For the suites that do not give their own.
    pub prove_seconds: Option<u64>,
    /// In the file's order.
    pub suites: IndexMap<Suite, DeclaredSuite>,
}

/// One `[suites.NAME]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [suites.NAME], with a `command`")]
pub struct DeclaredSuite {
    /// A line for the shell.
    #[serde(deserialize_with = "not_blank")]
    pub command: String,
    /// Where the command runs, from the worktree's root. Empty for the root itself.
    #[serde(default, deserialize_with = "inside_worktree")]
    pub dir: PathBuf,
    /// What its results depend on. `None` is everything.
    #[serde(default, deserialize_with = "suite_paths")]
    pub paths: Option<Patterns>,
    /// The file, directory or glob that the command writes its report to, from `dir`.
    pub report: Option<String>,
    /// Whether `partial_run` is only a note.
    #[serde(default)]
    pub allow_partial: bool,
    /// Whether it is also run in a copy of the worktree.
    #[serde(default = "is_on_by_default")]
    pub prove: bool,
    pub prove_seconds: Option<u64>,
}

fn is_on_by_default() -> bool {
    true
}

/// A list of gitignore patterns.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns {
    lines: Vec<String>,
    matcher: Gitignore,
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        let file = root.join(FILE_NAME);
        match file.is_file().then(|| fs::read_to_string(file)) {
            Some(Ok(text)) => Self::parse(&text),
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(unusable(error)),
            _ => Ok(Self::default()),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        toml_edit::de::from_str(text).map_err(|error| {
            let line = error.span().and_then(|span| text.get(..span.start));
            let line = line.map_or(1, |before| before.matches('\n').count() + 1);
            unusable(format!("line {line}: {}", quote(error.message())))
        })
    }

    /// The file cannot ignore itself, or an edit to it could hide any other.
    pub fn ignores(&self, path: &Path) -> bool {
        let (name, listed) = (path.as_os_str(), self.ignore.matches(path));
        name == USUAL_BASELINE || (listed && name != FILE_NAME)
    }

    /// Documentation outside the tests, unless a pattern with `!` takes it back.
    pub fn is_documentation(&self, path: &Path) -> bool {
        is_prose(path)
            && !self.is_test(path)
            && !self.ignore.matcher.matched_path_or_any_parents(path, false).is_whitelist()
    }

    /// Whether a suite's results depend on this file. One under no suite's `paths` may matter to all.
    pub fn bears_on(&self, suite: &DeclaredSuite, path: &Path) -> bool {
        let claims = |other: &DeclaredSuite| other.paths.is_some() && other.covers(path);
        suite.covers(path) || !self.suites.values().any(claims)
    }

    /// How long a suite's proof may take, its old tests aside.
    pub fn prove_seconds_of(&self, suite: Option<&DeclaredSuite>) -> u64 {
        let own = suite.and_then(|suite| suite.prove_seconds);
        own.or(self.prove_seconds).unwrap_or(DEFAULT_PROVE_SECONDS)
    }

    pub fn is_test(&self, path: &Path) -> bool {
        static USUAL: LazyLock<Gitignore> =
            LazyLock::new(|| built_in(TESTS, runner::settings_files()));
        let own = self.tests.matcher.matched_path_or_any_parents(path, false);
        own.or(USUAL.matched_path_or_any_parents(path, false)).is_ignore()
    }
}

impl DeclaredSuite {
    /// Whether the suite's results depend on this file.
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths.matches(path))
    }
}

impl Patterns {
    /// The patterns as they were written.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    pub fn matches(&self, file: &Path) -> bool {
        self.matcher.matched_path_or_any_parents(file, false).is_ignore()
    }
}

impl Default for Patterns {
    fn default() -> Self {
        Self { lines: Vec::new(), matcher: Gitignore::empty() }
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = ignore::Error;

    fn try_from(lines: Vec<String>) -> std::result::Result<Self, ignore::Error> {
        Ok(Self { matcher: compile(lines.iter().map(String::as_str))?, lines })
    }
}

fn not_blank<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<String, D::Error> {
    let command = String::deserialize(input)?;
    if command.trim().is_empty() {
        return Err(D::Error::custom("`command` is blank; give the line that runs the tests"));
    }
    Ok(command)
}

fn inside_worktree<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<PathBuf, D::Error> {
    let dir = PathBuf::deserialize(input)?;
    let parts = dir.components().filter(|part| *part != Component::CurDir);
    if !parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Err(D::Error::custom("`dir` must lead down from the worktree's root"));
    }
    Ok(parts.collect())
}

/// A pattern that can match nothing would keep the suite from ever being due.
fn suite_paths<'de, D: Deserializer<'de>>(
    input: D,
) -> std::result::Result<Option<Patterns>, D::Error> {
    let paths = Patterns::deserialize(input)?;
    let has_dots = |line: &String| line.split('/').any(|part| matches!(part, "." | ".."));
    if paths.lines().is_empty() {
        Err(D::Error::custom("`paths` is empty; leave it out to depend on everything"))
    } else if paths.lines().iter().any(has_dots) {
        Err(D::Error::custom("`paths` start at the worktree's root, and hold no `.` or `..`"))
    } else {
        Ok(Some(paths))
    }
}

pub fn is_lock_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name == "go.sum"
        || [".lock", "-lock.json", "-lock.yaml", ".lock.json"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// Licences, reStructuredText, and Markdown that is documentation by its name or its folder.
pub fn is_prose(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_licence = || {
        ["LICENSE", "LICENCE", "COPYING", "UNLICENSE"]
            .iter()
            .any(|known| stem.to_uppercase().split(['-', '_', '.']).next() == Some(known))
    };
    match &*ending.to_lowercase() {
        "md" | "markdown" => {
            let is_shouted = stem == stem.to_uppercase() && path.components().count() == 1;
            is_shouted || DOCUMENTATION.matched_path_or_any_parents(path, false).is_ignore()
        }
        "rst" => true,
        // A script named `license` has no ending either.
        "" => is_licence() && stem == stem.to_uppercase(),
        ending => matches!(ending, "txt" | "0" | "mit" | "apache" | "lesser") && is_licence(),
    }
}

pub fn is_litter(path: &Path) -> bool {
    static USUAL: LazyLock<Gitignore> = LazyLock::new(|| built_in(LITTER, runner::litter()));
    USUAL.matched_path_or_any_parents(path, false).is_ignore()
}

fn built_in(patterns: &'static str, of_runners: impl Iterator<Item = &'static str>) -> Gitignore {
    compile(patterns.split_whitespace().chain(of_runners)).unwrap_or_else(|_| Gitignore::empty())
}

fn compile<'a>(
    patterns: impl Iterator<Item = &'a str>,
) -> std::result::Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in patterns {
        builder.add_line(None, pattern)?;
    }
    builder.build()
}

fn unusable(problem: impl std::fmt::Display) -> Error {
    ErrorCode::BadArgument.with(format!(
        "{FILE_NAME}: {problem}. It holds `ignore` and `tests`, each a list of gitignore patterns, \
         and [suites.NAME] tables with `command`, `dir`, `paths`, `report`, `allow_partial`, `prove` \
         and `prove_seconds`."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn litter_is_never_source() {
        for path in [
            "a/__pycache__/a.pyc",
            ".coverage",
            "web/coverage/a/b.js.html",
            "x/test-results/a.png",
            "run.log",
        ] {
            assert!(is_litter(Path::new(path)), "{path}");
        }
        for path in [
            "src/coverage/rules.py",
            "coverage/plan.js",
            "src/log.rs",
            ".coveragerc",
            "build/main.c",
        ] {
            assert!(!is_litter(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn markdown_is_documentation_only_by_its_name_or_folder() {
        let config = Config::parse("ignore = ['!docs/doctest.md']").unwrap();
        let is_documentation = |path| config.is_documentation(Path::new(path));
        let prose = ["NOTES.md", "web/readme.md", "docs/a/b.md", "a.rst", "LICENSE-MIT"];
        let input =
            ["prompt.md", "skills/a/SKILL.md", "tests/README.md", "docs/doctest.md", "docs/a.py"];
        assert_eq!(
            (prose.map(is_documentation), input.map(is_documentation)),
            ([true; 5], [false; 5])
        );
    }

    #[test]
    fn the_tests_setting_adds_to_the_usual_patterns() {
        let config = Config::parse("tests = ['checks/', '!tests/lib.py']").unwrap();
        for path in [
            "tests/a.py",
            "src/a.test.ts",
            "a_test.go",
            "src/LoanTest.java",
            "pytest.ini",
            "checks/a.py",
        ] {
            assert!(config.is_test(Path::new(path)), "{path}");
        }
        for path in ["src/contest.py", "src/Latest.java", "tests/lib.py"] {
            assert!(!config.is_test(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn suites_keep_the_order_of_the_file() {
        let text = "[suites.web]\ncommand = 'npm test'\ndir = './web/'\npaths = ['web/', '!*.css']\n\
                    [suites.all]\ncommand = 'make'\nreport = 'out/*.xml'\nallow_partial = true\n";
        let config = Config::parse(text).unwrap();
        let suites: Vec<_> = config.suites.iter().collect();
        let [(first, web), (_, all)] = suites[..] else { panic!("{suites:?}") };
        assert_eq!((&**first, &*web.command, web.dir.to_str()), ("web", "npm test", Some("web")));
        assert!(web.covers(Path::new("web/src/a.js")));
        assert!(!web.covers(Path::new("web/a.css")) && !web.covers(Path::new("core/a.js")));
        assert!(all.covers(Path::new("core/a.js")) && all.allow_partial && !web.allow_partial);
        assert_eq!(all.report.as_deref(), Some("out/*.xml"));
    }

    #[test]
    fn a_faulty_suite_is_refused_with_its_line() {
        for (table, problem) in [
            ("dir = 'a'", "line 1: missing field `command`"),
            ("command = ' '", "line 2: `command` is blank"),
            ("command = 'a'\npath = []", "line 3: unknown field `path`"),
            ("command = 'a'\ndir = '../b'", "line 3: `dir` must lead down"),
            ("command = 'a'\ndir = '/b'", "line 3: `dir` must lead down"),
            ("command = 'a'\npaths = []", "line 3: `paths` is empty"),
            ("command = 'a'\npaths = ['./b/']", "line 3: `paths` start at"),
            ("command = 'a'\npaths = ['{b']", "line 3: error parsing glob"),
        ] {
            let hint = Config::parse(&format!("[suites.a]\n{table}")).unwrap_err().hint;
            assert!(hint.contains(problem), "{hint}");
        }
    }
}
