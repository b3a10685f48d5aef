//! The command line's grammar and help.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::format::Format;
use super::init::{self, Client};
use super::review::ReviewBranch;
use super::run::RunTests;
use crate::classify::Bucket;
use crate::grade::audit::FindingKind;
use crate::grade::readiness::ConcernCode;
use crate::model::ids::{CasePattern, CriterionId, FindingId, Label, Reason, RunId, Suite};
use crate::model::word::{self, Spelt};
use crate::ops::Listing;
use crate::runner::step;

/// Grades test runs by fixed rules and says what to fix next.
///
/// With no command it is an MCP server on standard input and output.
#[derive(Default, Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  shipgate demo
  shipgate init claude --hook
  shipgate run
  pytest --junitxml=junit.xml; shipgate verify junit.xml --exit-code $?

Exit status: 0 pass (and ready), 1 fail, 2 could not grade, 3 in progress, 4 passed but not ready."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Start in this directory [env: SHIPGATE_ROOT]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub root: Option<PathBuf>,
    /// How to print the answer; json is the tool's reply
    #[arg(long, global = true, default_value = "text", help_heading = "Global options")]
    pub format: Format,
    #[command(flatten)]
    pub serve: Serve,
}

#[derive(Args, Default)]
pub struct Serve {
    /// How the server spells its tools' names [default: as the client needs]
    #[arg(long, value_name = "SPELLING")]
    pub tool_names: Option<Spelling>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Spelling {
    Dotted,
    Underscore,
}

#[derive(Subcommand)]
pub enum Command {
    /// Take a sample project from red to a release, through the real server
    Demo,
    /// Run the tests and say whether the code is ready
    Run(RunTests),
    #[command(name = step::COMMAND, hide = true)]
    RunStep {
        #[arg(last = true, required = true)]
        words: Vec<String>,
    },
    /// Inside `run`, package managers call this program as they would `sh -c`
    #[command(short_flag = 'c', hide = true)]
    RunScript {
        #[arg(allow_hyphen_values = true)]
        line: String,
    },
    /// Import reports and say whether the code is ready; with none, judge the files as they are
    #[command(after_help = "\
Examples:
  pytest --junitxml=junit.xml; shipgate verify junit.xml --exit-code $?
  shipgate verify 'results/*.xml' --suite browser
  shipgate verify --format html > shipgate-report.html")]
    Verify(Verify),
    /// Grade just these reports, with no store and no git
    #[command(after_help = "\
Examples:
  shipgate grade junit.xml --exit-code 1
  go test -json ./... | shipgate grade -
  shipgate grade junit.xml --baseline shipgate.baseline --format markdown")]
    Grade {
        /// Files, directories or globs; - is standard input
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<String>,
        /// The test runner's exit code
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        exit_code: Option<i64>,
        /// Cases that must pass: an exported baseline, or another report
        #[arg(long, value_name = "FILE")]
        baseline: Option<String>,
    },
    /// Say what a change did to the tests; it needs only git, and writes nothing
    #[command(after_help = "\
Examples:
  shipgate audit
  shipgate audit --base origin/main --format github

Exit status: 0 nothing blocks, 2 could not look, 4 a finding blocks.")]
    Audit(Audit),
    /// Show what a whole branch did and what was proven, for the person who must merge it
    Review(ReviewBranch),
    /// Accept findings of the audit, for the whole repository
    #[command(
        after_help = "Example:\n  shipgate accept 3f9a1c07be --reason 'Billing tests this now'"
    )]
    Accept {
        /// As `shipgate audit` or a verdict gives them
        #[arg(required = true, value_name = "ID")]
        findings: Vec<FindingId>,
        /// Why, for the log
        #[arg(long)]
        reason: Reason,
        /// The one that `shipgate audit` was given, if any
        #[arg(long, value_name = "REV")]
        base: Option<Label>,
    },
    /// Take the files as they are for the base, and close an abandoned session
    #[command(after_help = "Example:\n  shipgate adopt --reason 'I removed those tests myself'")]
    Adopt {
        /// Why, for the log
        #[arg(long)]
        reason: Reason,
    },
    /// List runs, newest first
    Runs {
        /// Only this suite's
        #[arg(long)]
        suite: Option<Suite>,
        #[command(flatten)]
        page: Page,
    },
    /// List a run's results, or one case's whole message and history
    #[command(after_help = "\
Examples:
  shipgate show --status fail
  shipgate show --case 'tests.test_loans::test_fine_is_capped'")]
    Show {
        #[command(flatten)]
        run: Run,
        /// Only these; missing lists the cases that the run should have had
        #[arg(long, value_parser = one_of::<Listing>())]
        status: Option<Listing>,
        /// Only failures of this kind
        #[arg(long, value_parser = one_of::<Bucket>())]
        bucket: Option<Bucket>,
        /// A case's id, or a pattern with *
        #[arg(long, value_name = "ID")]
        case: Option<CasePattern>,
        #[command(flatten)]
        page: Page,
    },
    /// Add a run's passing cases to the baseline, so that later runs must pass them
    Freeze {
        #[command(flatten)]
        run: Run,
        /// Make them the whole baseline
        #[arg(long, requires = "reason")]
        replace: bool,
        /// Why, for the log
        #[arg(long)]
        reason: Option<Reason>,
    },
    /// Leave cases, or a criterion, out of every verdict
    #[command(after_help = "\
Examples:
  shipgate waive '*test_sms*' --reason 'The gateway is down' --expires 2030-01-31
  shipgate waive '*test_sms*' --revoke")]
    Waive {
        /// Ids, or patterns with *
        #[arg(
            value_name = "CASE",
            required_unless_present = "criterion",
            conflicts_with = "criterion"
        )]
        cases: Vec<CasePattern>,
        /// Waive this acceptance criterion instead
        #[arg(long, value_name = "ID")]
        criterion: Option<CriterionId>,
        /// Why, for the log
        #[arg(long, required_unless_present = "revoke")]
        reason: Option<Reason>,
        /// An RFC 3339 time, or a date
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
        /// End the waiver
        #[arg(long)]
        revoke: bool,
    },
    /// Record that a test was removed on purpose
    Retire {
        /// An id, or a pattern with *
        case: CasePattern,
        /// Why, for the log
        #[arg(long)]
        reason: Reason,
        /// In this suite only
        #[arg(long)]
        suite: Option<Suite>,
    },
    /// Record that a test has a new id
    Rename {
        /// The id that it had, or a pattern with *
        old: CasePattern,
        /// The id that it has now, with a * for each of the pattern
        new: CasePattern,
        /// Why, for the log
        #[arg(long)]
        reason: Option<Reason>,
        /// In this suite only
        #[arg(long)]
        suite: Option<Suite>,
    },
    /// Record a release of a ready run; it tags, pushes and deploys nothing
    Ship {
        /// A run's id [default: the one that speaks for the files as they are]
        run: Option<RunId>,
        /// The release's name
        #[arg(long)]
        version: Option<Label>,
        /// Ship despite this blocking concern
        #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = one_of::<ConcernCode>(), requires = "reason")]
        accept: Vec<ConcernCode>,
        /// Why, for the log
        #[arg(long)]
        reason: Option<Reason>,
    },
    /// Show acceptances, waivers, retirements, renames, baselines and releases, with their reasons
    Log,
    /// Free old runs, keeping those that a baseline, an owed failure or a release needs
    Prune {
        /// How many of each suite's newest runs to keep on each branch
        #[arg(long, value_name = "N", default_value_t = 20)]
        keep: u32,
        /// Only say what would be freed
        #[arg(long)]
        dry_run: bool,
    },
    /// The baseline as a file, for CI
    #[command(subcommand)]
    Baseline(Baseline),
    /// Declare this project's suites, and register the server in its settings for a client
    Init {
        #[arg(value_parser = one_of::<Client>())]
        client: Option<Client>,
        #[command(flatten)]
        options: init::Options,
    },
    /// Say which clients and hooks are set up, which suites are due, and what blocks now
    Status,
    /// Answer a client's hook event on standard input
    Hook {
        /// Act only in repositories that use Shipgate and have no hook of their own
        #[arg(long)]
        user: bool,
    },
    /// Be an MCP server on standard input and output (the default)
    Serve(Serve),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Default)]
pub struct Verify {
    /// Files, directories or globs
    #[arg(value_name = "REPORT")]
    pub reports: Vec<String>,
    /// Add the reports to this run, or grade it
    #[arg(long, value_name = "ID")]
    pub run: Option<RunId>,
    /// Track these tests apart from others [default: default]
    #[arg(long)]
    pub suite: Option<Suite>,
    /// The test runner's exit code
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "reports")]
    pub exit_code: Option<i64>,
    /// Exit with 0 despite this blocking concern; nothing is recorded
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = one_of::<ConcernCode>())]
    pub accept: Vec<ConcernCode>,
}

#[derive(Args)]
pub struct Audit {
    /// Where the change begins [default: where this work began]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Where it ends [default: the worktree]
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Leave out the findings that this exported baseline lists as accepted
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<String>,
    /// Take findings of this kind for notes; nothing is recorded
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = one_of::<FindingKind>())]
    pub accept: Vec<FindingKind>,
}

#[derive(Subcommand)]
pub enum Baseline {
    /// Print this branch's baseline with the waivers and acceptances, for CI
    #[command(after_help = "Example:\n  shipgate baseline export > shipgate.baseline")]
    Export {
        /// Whose baseline [default: default]
        #[arg(long)]
        suite: Option<Suite>,
    },
}

#[derive(Args)]
pub struct Run {
    /// A run's id
    #[arg(value_name = "RUN", default_value = RunId::LATEST)]
    pub id: RunId,
}

#[derive(Args)]
pub struct Page {
    /// At most this many [default: 50]
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
    /// Go on from an earlier page
    #[arg(long)]
    pub cursor: Option<String>,
}

fn one_of<W: Spelt + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(word::all::<W>()).try_map(|given| word::parse(&given))
}
