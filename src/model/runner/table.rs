//! The runners, one row each. `docs/runners.md` lists the same.

use super::row::Sign::{
    All, Dependency, File, FileAbove, Installed, Manifest, Not, ScriptTests, Text,
};
use super::row::{Ecosystem, Report, Runner, Sign, Usage};

/// Programs whose `test` subcommand or target passes the work on, each with the ecosystems whose
/// runners that may reach.
pub const TASK_RUNNERS: [(&str, &[Ecosystem]); 7] = [
    ("npm pnpm yarn bun turbo nx", &[Ecosystem::Node]),
    ("make just", &[Ecosystem::Python, Ecosystem::Go, Ecosystem::Cargo]),
    ("django-admin", &[Ecosystem::Python]),
    ("richgo", &[Ecosystem::Go]),
    ("cross", &[Ecosystem::Cargo]),
    ("rake rails", &[Ecosystem::Ruby]),
    ("composer artisan", &[Ecosystem::Php]),
];

/// What a row has where it says nothing.
const BLANK: Runner = Runner {
    name: "",
    ecosystem: Ecosystem::Node,
    spellings: &[],
    test_tasks: "",
    usages: &[],
    is_for_browsers: false,
    report: Report::Printed,
    runs_no_tests: "",
    dropped: "",
    narrowing: "",
    with_other_values: "",
    settings: "",
    shared_settings: "",
    support_files: "",
    litter: "",
};

const fn usage(signs: &'static [Sign], command: &'static str) -> Usage {
    Usage { signs, command }
}

const fn declared(arguments: &'static str, report: &'static str) -> Report {
    Report::Declared { arguments, report: Some(report) }
}

const NO_USE_OF_PYTEST: Sign =
    Not(&Text("**/*.py *.toml *.ini *.cfg *.txt", &["pytest", "\ndef test_"]));
/// pytest runs what was written for unittest and finds more of it, so it is preferred if it is there.
const ONLY_UNITTEST: Sign = All(&[
    Not(&Installed("pytest")),
    Not(&FileAbove(
        ".venv/bin/pytest venv/bin/pytest .venv/Scripts/pytest.exe venv/Scripts/pytest.exe",
    )),
    Text("**/test*.py", &["import unittest", "from unittest import"]),
    NO_USE_OF_PYTEST,
]);
const RUST_TESTS: Sign = Text("**/*.rs", &["#[test", "test]", "::test(", "#[cfg(test)]"]);
const SPECS: Sign = File("spec/**/*_spec.rb");
const SCRIPTS: &str = "**/*.js **/*.jsx **/*.mjs **/*.cjs **/*.ts **/*.tsx";
const PHPUNIT_NARROWING: &str = "--filter --group --exclude-group --testsuite --exclude-testsuite";

/// Of two that a package shows signs of, the earlier is taken.
pub static RUNNERS: &[Runner] = &[
    Runner {
        name: "Django",
        ecosystem: Ecosystem::Python,
        spellings: &["manage.py test"],
        usages: &[usage(
            &[File("manage.py"), Text("**/test*.py", &["django"]), NO_USE_OF_PYTEST],
            "manage.py test",
        )],
        report: Report::Unittest,
        narrowing: "-k --tag --exclude-tag -p --pattern",
        ..BLANK
    },
    Runner {
        name: "unittest",
        ecosystem: Ecosystem::Python,
        spellings: &["unittest"],
        usages: &[
            // It looks for tests only in folders that are packages.
            usage(
                &[File("tests/test*.py"), Not(&File("tests/__init__.py")), ONLY_UNITTEST],
                "-m unittest discover -s tests",
            ),
            usage(
                &[File("test/test*.py"), Not(&File("test/__init__.py")), ONLY_UNITTEST],
                "-m unittest discover -s test",
            ),
            usage(&[ONLY_UNITTEST], "-m unittest"),
        ],
        report: Report::Unittest,
        narrowing: "-k -p --pattern",
        with_other_values: "-t --top-level-directory",
        ..BLANK
    },
    Runner {
        name: "pytest",
        ecosystem: Ecosystem::Python,
        spellings: &["pytest", "py.test", "pytest-3"],
        // As a module it also finds code that lies in the current directory.
        usages: &[usage(&[File("**/test_*.py **/*_test.py pytest.ini")], "-m pytest")],
        report: Report::Pytest,
        runs_no_tests: "--collect-only --co --fixtures --setup-only --setup-plan",
        dropped: "--looponfail",
        narrowing: "-k -m --ignore --ignore-glob --deselect --lf --last-failed --snapshot-update",
        with_other_values: "-c -o -p -W --basetemp --cov --cov-config --cov-report --junitxml \
                            --junit-xml --rootdir",
        settings: "pytest.ini .pytest.ini pytest.toml .pytest.toml conftest.py",
        shared_settings: "pyproject.toml setup.cfg tox.ini",
        support_files: "pyproject.toml setup.cfg tox.ini .coveragerc",
        litter: ".pytest_cache/ .hypothesis/ .benchmarks/ .testmondata*",
        ..BLANK
    },
    Runner {
        name: "tox",
        ecosystem: Ecosystem::Python,
        spellings: &["tox"],
        report: declared("-- --junitxml=test-results/junit.xml", "test-results/junit.xml"),
        shared_settings: "tox.ini",
        litter: ".tox/",
        ..BLANK
    },
    Runner {
        name: "nox",
        ecosystem: Ecosystem::Python,
        spellings: &["nox"],
        report: declared("-- --junitxml=test-results/junit.xml", "test-results/junit.xml"),
        litter: ".nox/",
        ..BLANK
    },
    Runner {
        name: "Vitest",
        spellings: &["vitest"],
        usages: &[usage(&[Dependency("vitest"), ScriptTests], "vitest run")],
        report: Report::Vitest,
        runs_no_tests: "bench init list --clearCache",
        dropped: "watch dev --watch -w --ui",
        narrowing: "-t --testNamePattern --exclude --changed --project --shard -u --update \
                    --passWithNoTests",
        with_other_values: "-c --config --reporter --outputFile",
        settings: "vitest.config.* vitest.workspace.*",
        shared_settings: "vite.config.*",
        support_files: "vitest.setup.*",
        litter: ".vitest-reports/ .vitest/",
        ..BLANK
    },
    Runner {
        name: "Jest",
        spellings: &["jest", "react-scripts test", "craco test"],
        usages: &[usage(&[Dependency("jest"), ScriptTests], "jest")],
        report: Report::Jest,
        runs_no_tests: "--clearCache --listTests --showConfig",
        dropped: "--watch --watchAll",
        narrowing: "-t --testNamePattern --testPathPattern --testPathPatterns --onlyChanged \
                    --testPathIgnorePatterns --selectProjects --shard -u --updateSnapshot \
                    --passWithNoTests",
        with_other_values: "-c --config --outputFile --coverageDirectory",
        settings: "jest.config.*",
        shared_settings: "package.json",
        support_files: "jest.setup.*",
        ..BLANK
    },
    Runner {
        name: "Mocha",
        spellings: &["mocha", "_mocha", "ts-mocha"],
        usages: &[usage(&[Dependency("mocha"), ScriptTests], "mocha")],
        report: Report::Mocha,
        dropped: "--watch -w",
        narrowing: "-g --grep -f --fgrep --ignore --exclude --dry-run --pass-on-failing-test-suite",
        with_other_values: "--config -r --require --import --loader --reporter --file -p",
        settings: ".mocharc*",
        shared_settings: "package.json",
        litter: "mochawesome-report/",
        ..BLANK
    },
    Runner {
        name: "tape",
        spellings: &["tape"],
        usages: &[
            usage(&[Dependency("tape"), File("test/**/*.js")], "tape 'test/**/*.js'"),
            usage(&[Dependency("tape"), File("tests/**/*.js")], "tape 'tests/**/*.js'"),
            usage(&[Dependency("tape"), File("test.js")], "tape test.js"),
        ],
        narrowing: "-i --ignore --ignore-pattern",
        with_other_values: "-r --require --import",
        ..BLANK
    },
    Runner {
        name: "node:test",
        spellings: &["node --test", "tsx --test"],
        usages: &[usage(
            &[ScriptTests, Text("**/*.js **/*.mjs **/*.cjs", &["'node:test'", "\"node:test\""])],
            "node --test",
        )],
        report: Report::NodeTest,
        dropped: "--watch",
        narrowing: "--test-name-pattern --test-skip-pattern --test-only --test-shard \
                    --test-update-snapshots",
        with_other_values: "-r --require --import --loader",
        ..BLANK
    },
    Runner {
        name: "bun test",
        spellings: &["bun test"],
        usages: &[usage(
            &[ScriptTests, Text(SCRIPTS, &["'bun:test'", "\"bun:test\""])],
            "bun test",
        )],
        report: Report::Bun,
        dropped: "--watch",
        narrowing: "-t --test-name-pattern --only -u --update-snapshots --pass-with-no-tests",
        with_other_values: "--preload --reporter-outfile",
        shared_settings: "bunfig.toml",
        ..BLANK
    },
    Runner {
        name: "Playwright",
        spellings: &["playwright test"],
        usages: &[usage(
            &[File("playwright.config.*"), Dependency("@playwright/test"), ScriptTests],
            "playwright test",
        )],
        is_for_browsers: true,
        report: Report::Playwright,
        runs_no_tests: "--list",
        dropped: "--ui",
        narrowing: "-g --grep --grep-invert --last-failed --only-changed --shard -u \
                    --update-snapshots --pass-with-no-tests",
        with_other_values: "-c --config --reporter --output",
        settings: "playwright.config.*",
        litter: "test-results/ playwright-report/ blob-report/",
        ..BLANK
    },
    Runner {
        name: "AVA",
        spellings: &["ava"],
        report: Report::Declared { arguments: "--tap", report: None },
        narrowing: "-m --match -u --update-snapshots",
        with_other_values: "--config",
        settings: "ava.config.*",
        shared_settings: "package.json",
        ..BLANK
    },
    Runner {
        name: "node-tap",
        spellings: &["tap"],
        report: Report::Declared { arguments: "--reporter=tap", report: None },
        narrowing: "-g --grep --only --exclude",
        litter: ".tap/",
        ..BLANK
    },
    Runner {
        name: "deno test",
        spellings: &["deno test"],
        report: declared("--junit-path=test-results/junit.xml", "test-results/junit.xml"),
        narrowing: "--filter --ignore --no-run --permit-no-files",
        with_other_values: "-c --config",
        shared_settings: "deno.json*",
        ..BLANK
    },
    Runner {
        name: "Cypress",
        spellings: &["cypress run"],
        report: declared(
            "--reporter junit --reporter-options 'mochaFile=test-results/[hash].xml'",
            "test-results",
        ),
        narrowing: "--spec",
        settings: "cypress.config.*",
        litter: "**/cypress/videos/ **/cypress/screenshots/",
        ..BLANK
    },
    Runner {
        name: "cucumber-js",
        spellings: &["cucumber-js"],
        report: declared("--format json:test-results/report.json", "test-results/report.json"),
        narrowing: "-t --tags --name --dry-run",
        with_other_values: "-f --format -r --require -i --import",
        support_files: "cucumber.{js,cjs,mjs,json,yml,yaml}",
        ..BLANK
    },
    Runner {
        name: "Karma",
        spellings: &["karma start"],
        report: declared("--single-run --reporters progress,junit", "**/TESTS-*.xml"),
        settings: "karma.conf.*",
        ..BLANK
    },
    Runner {
        name: "WebdriverIO",
        spellings: &["wdio run"],
        report: declared("", "test-results"),
        narrowing: "--spec --suite --exclude",
        settings: "wdio.conf.*",
        ..BLANK
    },
    Runner {
        name: "go test",
        ecosystem: Ecosystem::Go,
        spellings: &["go test"],
        usages: &[usage(&[File("go.mod"), File("**/*_test.go")], "go test ./...")],
        report: Report::Go,
        runs_no_tests: "-c -list",
        narrowing: "-run -skip -short",
        with_other_values: "-o -coverprofile -coverpkg",
        ..BLANK
    },
    Runner {
        name: "gotestsum",
        ecosystem: Ecosystem::Go,
        spellings: &["gotestsum"],
        report: declared("--jsonfile test-results/go.json", "test-results/go.json"),
        ..BLANK
    },
    Runner {
        name: "nextest",
        ecosystem: Ecosystem::Cargo,
        spellings: &["cargo nextest run", "cargo nextest r", "cargo-nextest nextest run"],
        usages: &[usage(
            &[FileAbove(".config/nextest.toml"), Installed("cargo-nextest"), Manifest, RUST_TESTS],
            "cargo nextest run --no-fail-fast",
        )],
        report: Report::Nextest,
        runs_no_tests: "--no-run",
        narrowing: "-E --skip --lib --bins --test --tests --exclude --partition",
        with_other_values: "-p --manifest-path --target --features --profile",
        settings: "nextest.toml",
        litter: "**/target/nextest/",
        ..BLANK
    },
    Runner {
        name: "cargo test",
        ecosystem: Ecosystem::Cargo,
        spellings: &["cargo test", "cargo t"],
        usages: &[
            usage(&[Manifest, RUST_TESTS], "cargo test --no-fail-fast"),
            usage(
                &[Manifest, Text("**/*.rs", &["/// ```", "//! ```"])],
                "cargo test --no-fail-fast",
            ),
        ],
        runs_no_tests: "--no-run --list",
        dropped: "--quiet -q",
        narrowing: "--skip --lib --doc --bins --test --tests --exclude",
        with_other_values: "-p --config --manifest-path --target --features --profile",
        shared_settings: "Cargo.toml",
        litter: "**/target/debug/ **/target/CACHEDIR.TAG **/target/.rustc_info.json",
        ..BLANK
    },
    Runner {
        name: "Maven",
        ecosystem: Ecosystem::Maven,
        spellings: &["mvn", "mvnw"],
        test_tasks: "test verify package",
        usages: &[usage(&[Manifest, File("mvnw")], "./mvnw test"), usage(&[Manifest], "mvn test")],
        report: Report::Written("**/*-reports/TEST-*.xml"),
        narrowing: "-Dtest -DskipTests -DskipITs -Dmaven.test.skip -Dmaven.test.failure.ignore \
                    -DtestFailureIgnore -Dgroups -DexcludedGroups -fn --fail-never",
        with_other_values: "-f --file -s --settings",
        settings: "junit-platform.properties",
        shared_settings: "pom.xml maven.config",
        litter: "surefire-reports/ failsafe-reports/",
        ..BLANK
    },
    Runner {
        name: "Gradle",
        ecosystem: Ecosystem::Gradle,
        spellings: &["gradle", "gradlew"],
        test_tasks: "test check build",
        usages: &[
            usage(&[Manifest, File("gradlew")], "./gradlew test --continue"),
            usage(&[Manifest], "gradle test --continue"),
        ],
        report: Report::Gradle,
        dropped: "--continuous -t",
        narrowing: "--tests -x --exclude-task",
        with_other_values: "-p",
        shared_settings: "build.gradle*",
        litter: ".gradle/",
        ..BLANK
    },
    Runner {
        name: "dotnet test",
        ecosystem: Ecosystem::Dotnet,
        spellings: &["dotnet test"],
        usages: &[usage(
            &[
                Manifest,
                Text(
                    "**/*.csproj **/*.fsproj **/*.vbproj **/*.props",
                    &["Microsoft.NET.Test.Sdk", "MSTest", "xunit", "NUnit"],
                ),
            ],
            "dotnet test",
        )],
        report: Report::Dotnet,
        runs_no_tests: "--list-tests -t",
        narrowing: "--filter --ignore-exit-code",
        with_other_values: "-l --logger --collect --results-directory -s --settings -o --output",
        settings: "*.runsettings",
        litter: "TestResults/",
        ..BLANK
    },
    Runner {
        name: "RSpec",
        ecosystem: Ecosystem::Ruby,
        spellings: &["rspec"],
        usages: &[usage(&[SPECS, File("Gemfile")], "bundle exec rspec"), usage(&[SPECS], "rspec")],
        report: Report::Rspec,
        runs_no_tests: "--init",
        narrowing: "-e --example -t --tag -P --pattern --exclude-pattern --only-failures --dry-run \
                    --failure-exit-code",
        with_other_values: "-r --require -f --format -o --out -I",
        settings: ".rspec",
        litter: ".rspec_status",
        ..BLANK
    },
    Runner {
        name: "Pest",
        ecosystem: Ecosystem::Php,
        spellings: &["pest"],
        usages: &[usage(&[Text("composer.json", &["\"pestphp/pest\""]), File("tests")], "pest")],
        report: Report::Phpunit,
        runs_no_tests: "--init --list-tests --list-groups --list-suites",
        dropped: "--watch",
        narrowing: PHPUNIT_NARROWING,
        with_other_values: "-c --configuration --bootstrap --log-junit",
        ..BLANK
    },
    Runner {
        name: "PHPUnit",
        ecosystem: Ecosystem::Php,
        spellings: &["phpunit", "simple-phpunit"],
        usages: &[
            usage(&[File("phpunit.xml phpunit.dist.xml phpunit.xml.dist")], "phpunit"),
            usage(&[File("tests"), File("**/*Test.php")], "phpunit tests"),
        ],
        report: Report::Phpunit,
        runs_no_tests: "--list-tests --list-groups --list-suites",
        narrowing: PHPUNIT_NARROWING,
        with_other_values: "-c --configuration --bootstrap --log-junit --coverage-html",
        settings: "phpunit.xml* phpunit.dist.xml",
        litter: ".phpunit.cache/ .phpunit.result.cache",
        ..BLANK
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_each_runner() {
        let page = include_str!("../../../docs/runners.md");
        let cell = |words: &[&str]| match words {
            [] => "–".to_owned(),
            _ => format!("`{}`", words.join("`, `")),
        };
        for runner in RUNNERS {
            let dropped = cell(&Vec::from_iter(runner.dropped.split_whitespace()));
            let row = format!("\n| {} | {} | {dropped} |", runner.name, cell(runner.spellings));
            let item = format!("\n- {}: {}\n", runner.name, cell(runner.spellings));
            let wanted = if runner.is_followed() { row } else { item };
            assert!(
                page.replace("\r\n", "\n").contains(&wanted),
                "docs/runners.md should have: {wanted}"
            );
        }
    }

    #[test]
    fn watching_is_dropped_and_a_filter_of_that_name_is_not() {
        let kept = |name, line| {
            let runner = RUNNERS.iter().find(|runner| runner.name == name).unwrap();
            runner.kept(&shlex::split(line).unwrap()).join(" ")
        };
        assert_eq!(kept("Vitest", "watch a --ui"), "a");
        assert_eq!(kept("Vitest", "run watch"), "run watch");
        assert_eq!(kept("Jest", "--watch=true --watchAll false"), "--watchAll false");
    }
}
