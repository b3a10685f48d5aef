//! How each runner is asked for a report, with its own arguments and reporters left as they are.
//!
//! The formats are those that the manual gives first for importing by hand, so that a case has one
//! id either way.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex::{Captures, Regex};

use super::command::{PYTHONS, has_option, program_name, value_of, values_of};
use super::own_settings;
use super::shell::Shell;
use crate::model::runner::Report;

/// Tells the scripts that a runner loads for us where the report belongs.
const REPORT_VARIABLE: &str = "SHIPGATE_REPORT";
const XML: &str = "report.xml";
const JSON: &str = "report.json";

/// One start of a runner.
pub struct Call<'a> {
    /// The words before its name, such as `uv run`.
    pub launcher: &'a [String],
    /// Its name and any subcommand.
    pub name: &'a [String],
    pub arguments: &'a [String],
    pub cwd: &'a Path,
    /// An empty directory of its own, outside the content.
    pub scratch: &'a Path,
}

pub struct Request {
    /// The whole command.
    pub words: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    pub report: ReportPlace,
}

pub enum ReportPlace {
    /// A file or a glob, from the runner's directory.
    Files(String),
    /// As `Files`, for a build tool, which is often started only to build.
    FilesIfAny(String),
    /// All that it prints.
    Output,
    /// All that it prints, which is JSON and has to be turned back into text for the person.
    GoEvents { is_verbose: bool },
}

pub fn of(report: Report, call: &Call) -> io::Result<Request> {
    match report {
        Report::Printed | Report::Declared { .. } => Ok(call.request(&[], ReportPlace::Output)),
        Report::Written(files) => Ok(call.request(&[], ReportPlace::FilesIfAny(files.to_owned()))),
        Report::Bun => Ok(bun(call)),
        Report::Dotnet => Ok(dotnet(call)),
        Report::Go => Ok(go(call)),
        Report::Gradle => gradle(call),
        Report::Jest => Ok(jest(call)),
        Report::Mocha => mocha(call),
        Report::Nextest => nextest(call),
        Report::NodeTest => Ok(node_test(call)),
        Report::Phpunit => Ok(phpunit(call)),
        Report::Playwright => Ok(playwright(call)),
        Report::Pytest => Ok(pytest(call)),
        Report::Rspec => rspec(call),
        Report::Unittest => unittest(call),
        Report::Vitest => vitest(call),
    }
}

impl Call<'_> {
    fn scratch_file(&self, name: &str) -> String {
        self.scratch.join(name).to_string_lossy().into_owned()
    }

    fn write(&self, name: &str, text: &str) -> io::Result<String> {
        fs::write(self.scratch.join(name), text).map(|()| self.scratch_file(name))
    }

    /// `flags` go before the runner's own arguments.
    fn request(&self, flags: &[String], report: ReportPlace) -> Request {
        let words = [self.launcher, self.name, flags, self.arguments].concat();
        Request { words, variables: Vec::new(), report }
    }

    /// For a runner that writes one such report only: the user's, if they ask for one.
    fn single_report(
        &self,
        own: Option<String>,
        option: &str,
        file: &str,
        mut flags: Vec<String>,
    ) -> Request {
        let ours = self.scratch_file(file);
        flags.extend(own.is_none().then(|| format!("{option}={ours}")));
        self.request(&flags, ReportPlace::Files(own.unwrap_or(ours)))
    }

    /// For a runner that loads a script of ours, which writes the report.
    fn scripted(&self, file: &str, flags: &[String]) -> Request {
        let report = self.scratch_file(file);
        let variables = vec![(REPORT_VARIABLE, report.clone())];
        Request { variables, ..self.request(flags, ReportPlace::Files(report)) }
    }

    /// Those of these flags whose option the user has not given.
    fn unless_given(&self, flags: &[&str]) -> Vec<String> {
        let is_given =
            |flag: &str| flag.split('=').take(1).any(|it| has_option(self.arguments, it));
        flags.iter().filter(|flag| !is_given(flag)).map(|&flag| flag.to_owned()).collect()
    }
}

fn words_of(variable: &str) -> Vec<String> {
    env::var(variable).ok().and_then(|line| shlex::split(&line)).unwrap_or_default()
}

fn pytest(call: &Call) -> Request {
    let configured = own_settings::pytest_options(call.cwd, call.arguments);
    let inherited = words_of("PYTEST_ADDOPTS");
    let all = [&configured, &inherited, call.arguments].concat();
    let own = value_of(&all, &["--junitxml", "--junit-xml"]).map(expanded);

    // `-p no:junitxml` cannot be undone by a later option, so it is taken out wherever it stands.
    let changed = |options: &[String]| {
        let kept = with_junit_plugin(options);
        (kept != options).then(|| Shell::Posix.join(&kept))
    };
    let flags = changed(&configured).map(|kept| vec!["-o".to_owned(), format!("addopts={kept}")]);
    let call = Call { arguments: &with_junit_plugin(call.arguments), ..*call };
    let variables = Vec::from_iter(changed(&inherited).map(|kept| ("PYTEST_ADDOPTS", kept)));
    Request { variables, ..call.single_report(own, "--junitxml", XML, flags.unwrap_or_default()) }
}

fn with_junit_plugin(options: &[String]) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for word in options.iter().filter(|word| *word != "-pno:junitxml") {
        if word != "no:junitxml" || kept.pop_if(|before| before == "-p").is_none() {
            kept.push(word.clone());
        }
    }
    kept
}

/// With `$NAME`, `${NAME}` and a leading `~` replaced, as pytest replaces them.
fn expanded(path: &str) -> String {
    let value = |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("HOME", |name| name.as_str());
        env::var(name).unwrap_or_else(|_| found[0].to_owned())
    };
    let variables = Regex::new(r"\$(\w+)|\$\{([^}]*)\}|^~\B");
    variables.map_or(path.into(), |variables| variables.replace_all(path, value)).into_owned()
}

/// unittest writes no report, so Python is given a script of ours, which runs the rest.
fn unittest(call: &Call) -> io::Result<Request> {
    // Coverage tools then count one line that ran, and not the script's own.
    let script = serde_json::to_string(include_str!("py/unittest_report.py"))?;
    let entry =
        call.write("entry.py", &format!("exec(compile({script}, '<shipgate>', 'exec'))"))?;
    let mut launcher = call.launcher.to_vec();
    launcher.pop_if(|word| word == "-m");
    if !launcher.iter().any(|word| matches!(program_name(word), "python" | "py" | "coverage")) {
        launcher.push(PYTHONS[0].to_owned());
    }
    launcher.push(entry);
    Ok(Call { launcher: &launcher, ..*call }.scripted(XML, &[]))
}

fn jest(call: &Call) -> Request {
    let own = value_of(call.arguments, &["--outputFile", "--output-file"]).map(str::to_owned);
    // Create React App watches unless it is told not to.
    let flags = call.unless_given(&["--json", "--watchAll=false"]);
    match (own, has_option(call.arguments, "--json")) {
        (None, true) => call.request(&flags, ReportPlace::Output),
        (own, _) => call.single_report(own, "--outputFile", JSON, flags),
    }
}

fn bun(call: &Call) -> Request {
    let configured = || {
        let settings = own_settings::read_toml(&call.cwd.join("bunfig.toml"))?;
        Some(own_settings::item(&settings, &["test", "reporter", "junit"])?.as_str()?.to_owned())
    };
    let own = value_of(call.arguments, &["--reporter-outfile"]).map(str::to_owned);
    let own = own.or_else(configured);
    let flags = Vec::from_iter(own.is_none().then(|| "--reporter=junit".to_owned()));
    call.single_report(own, "--reporter-outfile", XML, flags)
}

fn vitest(call: &Call) -> io::Result<Request> {
    // Vite refuses to read a file outside the project, and leaves one in such a folder to Node.
    fs::create_dir_all(call.scratch.join("node_modules"))?;
    let reporter = call.write("node_modules/reporter.mjs", include_str!("js/vitest.mjs"))?;
    Ok(call.scripted(
        JSON,
        &[vec![format!("--reporter={reporter}")], call.unless_given(&["--run"])].concat(),
    ))
}

fn mocha(call: &Call) -> io::Result<Request> {
    let script = call.write("reporter.cjs", include_str!("js/mocha.cjs"))?;
    Ok(call.scripted(JSON, &[format!("--require={script}")]))
}

/// Node pairs reporters with destinations in order, and lets only a lone reporter go without one.
fn node_test(call: &Call) -> Request {
    const REPORTER: &str = "--test-reporter";
    const DESTINATION: &str = "--test-reporter-destination";
    let report = call.scratch_file("report.tap");
    let mut flags = vec![format!("{REPORTER}=tap"), format!("{DESTINATION}={report}")];
    let inherited = words_of("NODE_OPTIONS");
    let all = [&inherited, call.arguments].concat();
    if !has_option(&all, REPORTER) {
        flags.push(format!("{REPORTER}=spec"));
    }
    if !has_option(&all, DESTINATION) {
        let place = if has_option(&inherited, REPORTER) { 0 } else { flags.len() };
        flags.insert(place, format!("{DESTINATION}=stdout"));
    }
    call.request(&flags, ReportPlace::Files(report))
}

/// `PW_TEST_REPORTER` adds a reporter to those of the configuration, which `--reporter` replaces.
fn playwright(call: &Call) -> Request {
    const OUTPUT: &str = "PLAYWRIGHT_JSON_OUTPUT_NAME";
    // Versions that have this file want a reporter's path there, and later ones take its name.
    let reporter_in = |dir: &Path| {
        let package = dunce::canonicalize(dir.join("node_modules/@playwright/test")).ok()?;
        dunce::canonicalize(package.join("../../playwright/lib/reporters/json.js")).ok()
    };
    let reporter = call.cwd.ancestors().find_map(reporter_in).unwrap_or(PathBuf::from("json"));
    let own = env::var("PLAYWRIGHT_JSON_OUTPUT_FILE").or_else(|_| env::var(OUTPUT));
    let report = own.unwrap_or_else(|_| call.scratch_file(JSON));
    let variables = vec![
        ("PW_TEST_REPORTER", reporter.to_string_lossy().into_owned()),
        (OUTPUT, report.clone()),
        // Or it serves its HTML report until it is interrupted.
        ("PLAYWRIGHT_HTML_OPEN", "never".to_owned()),
    ];
    Request { variables, ..call.request(&[], ReportPlace::Files(report)) }
}

/// `-count` turns off Go's test cache, which misses a change to any program that a test starts.
fn go(call: &Call) -> Request {
    let all = [&words_of("GOFLAGS"), call.arguments].concat();
    let is_given = |name| has_option(&all, name) || has_option(&all, &format!("-{name}"));
    let mut flags = Vec::from_iter((!is_given("-count")).then(|| "-count=1".to_owned()));
    let report = if is_given("-json") {
        ReportPlace::Output
    } else {
        flags.push("-json".to_owned());
        ReportPlace::GoEvents { is_verbose: is_given("-v") }
    };
    // `-C DIR` has to stay first.
    let leading = match call.arguments {
        [option, _, ..] if option == "-C" => 2,
        [option, ..] => option.starts_with("-C=").into(),
        [] => 0,
    };
    let (directory, arguments) = call.arguments.split_at(leading);
    Call { arguments, ..*call }.request(&[directory, &flags].concat(), report)
}

/// A tool's configuration ranks below the repository's, so it can only add a report.
fn nextest(call: &Call) -> io::Result<Request> {
    if let Some(own) = own_settings::nextest_report(call.cwd, call.arguments) {
        return Ok(call.request(&[], ReportPlace::Files(own.to_string_lossy().into_owned())));
    }
    let report = call.scratch_file(XML);
    let path = toml_edit::Value::from(&report);
    let settings = call.write("nextest.toml", &format!("profile.default.junit.path = {path}"))?;
    Ok(call
        .request(&[format!("--tool-config-file=shipgate:{settings}")], ReportPlace::Files(report)))
}

/// A test task that Gradle finds up to date would leave only its last report.
fn gradle(call: &Call) -> io::Result<Request> {
    // Isolated Projects refuses `allprojects`, and `lifecycle` came with Gradle 8.8.
    const ALWAYS_TEST: &str = "
        if (gradle.hasProperty('lifecycle')) {
            gradle.lifecycle.beforeProject { it.tasks.withType(AbstractTestTask).configureEach { it.outputs.upToDateWhen { false } } }
        } else {
            allprojects { tasks.withType(AbstractTestTask).configureEach { outputs.upToDateWhen { false } } }
        }";
    let flags = ["--init-script".to_owned(), call.write("init.gradle", ALWAYS_TEST)?];
    Ok(call.request(&flags, ReportPlace::FilesIfAny("**/test-results/**/TEST-*.xml".to_owned())))
}

/// The results directory stays as it is, since coverage and the user's other loggers go there too.
fn dotnet(call: &Call) -> Request {
    let loggers = values_of(call.arguments, &["--logger", "-l"]);
    let is_asked_for = loggers.iter().any(|logger| logger.starts_with("trx"))
        || ["--report-trx", "--report-xunit-trx"].iter().any(|it| has_option(call.arguments, it));
    let flags = match own_settings::testing_platform_option(call.cwd) {
        _ if is_asked_for => Vec::new(),
        Some(option) => vec![option.to_owned()],
        None => vec!["--logger".to_owned(), "trx".to_owned()],
    };
    let results = value_of(call.arguments, &["--results-directory"]).unwrap_or(".");
    call.request(&flags, ReportPlace::Files(format!("{results}/**/*.trx")))
}

/// `--format` would replace the formatters of `.rspec`, and the default one. A dry run gets no
/// report, as it would pass every example.
fn rspec(call: &Call) -> io::Result<Request> {
    let add_json = format!(
        "RSpec::Core::Formatters::Loader.prepend(Module.new do
           def setup_default(*)
             super
             add('json', ENV.fetch('{REPORT_VARIABLE}')) unless RSpec.configuration.dry_run?
           end
         end)"
    );
    Ok(call.scripted(JSON, &["--require".to_owned(), call.write("formatter.rb", &add_json)?]))
}

fn phpunit(call: &Call) -> Request {
    let given = value_of(call.arguments, &["--log-junit"]).map(PathBuf::from);
    let own = given.or_else(|| own_settings::phpunit_report(call.cwd, call.arguments));
    let own = own.map(|path| path.to_string_lossy().into_owned());
    call.single_report(own, "--log-junit", XML, Vec::new())
}
