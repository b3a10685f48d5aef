//! `shipgate status`: what is set up, and where the worktree stands.

use std::path::Path;

use serde::Serialize;
use strum::VariantArray;

use super::args::Format;
use super::init::{self, Client, Found};
use super::output;
use crate::model::error::Result;
use crate::model::text::{count, plain, quote};
use crate::ops::{self, Workspace};

/// The most lines under one heading.
const LISTED: usize = 8;

#[derive(Serialize)]
struct Overview {
    clients: Vec<SetUp>,
    #[serde(flatten)]
    status: ops::Status,
}

#[derive(Serialize)]
struct SetUp {
    client: &'static str,
    server: Option<Program>,
    hook: Option<Program>,
    /// Why its settings cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

#[derive(Serialize)]
struct Program {
    command: String,
    found: bool,
}

pub fn run(ws: &Workspace, format: Format) -> Result<()> {
    let of_project = Client::VARIANTS.iter().map(|&it| (it.into(), init::set_up(it, ws.root())));
    let found = of_project.chain([("claude --user", init::set_up_for_user())]);
    let clients =
        found.filter_map(|(client, found)| SetUp::new(client, found, ws.root())).collect();
    output::either(format, &Overview { clients, status: ops::status(ws)? }, Overview::text)
}

impl SetUp {
    /// None for a client that is not set up.
    fn new(client: &'static str, found: Result<Found>, root: &Path) -> Option<Self> {
        let problem = found.as_ref().err().map(ToString::to_string);
        let found =
            Some(found.unwrap_or_default()).filter(|it| problem.is_some() || !it.is_nothing())?;
        let program = |command: String| Program { found: init::can_start(&command, root), command };
        Some(Self {
            client,
            server: found.server.map(program),
            hook: found.hook.map(program),
            problem,
        })
    }

    fn text(&self) -> String {
        let part = |what, program: &Option<Program>| match program {
            None => format!("no {what}"),
            Some(Program { found: true, .. }) => format!("{what} set"),
            Some(Program { command, .. }) => format!("{what} cannot find {}", quote(command)),
        };
        let both = || format!("{}, {}", part("server", &self.server), part("hook", &self.hook));
        format!("{}: {}", self.client, self.problem.clone().unwrap_or_else(both))
    }
}

impl Overview {
    fn text(&self) -> String {
        let ops::Status { ready, branch, base, changed_files, suites, verdict, blocks, notes } =
            &self.status;
        let suites = suites.iter().map(|suite| {
            let due = if suite.due { "due" } else { "not due" };
            format!("{}: {due} ({})", suite.name, quote(&suite.command))
        });
        let base = base.iter().zip(branch).map(|(base, branch)| {
            format!("{}, with {} changed on {branch}", base.short(), count(*changed_files, "file"))
        });
        let clients = self.clients.iter().map(SetUp::text);
        let sections = [
            section("Clients", clients.collect(), "none; see `shipgate init --help`"),
            section("Suites", suites.collect(), "none declared in shipgate.toml"),
            section("Base", base.collect(), "none"),
            section("Last run", Vec::from_iter(verdict.clone()), "none on this code"),
            section("Ready", Vec::new(), if *ready { "yes" } else { "no" }),
            section("Blocks", blocks.clone(), "nothing"),
            section("Notes", notes.clone(), "none"),
        ];
        plain(&sections.concat()).into_owned()
    }
}

fn section(heading: &str, mut lines: Vec<String>, if_empty: &str) -> String {
    let more = lines.len().saturating_sub(LISTED);
    lines.truncate(LISTED);
    lines.extend((more > 0).then(|| format!("and {more} more; --format json has them all")));
    lines.extend(lines.is_empty().then(|| if_empty.to_owned()));
    format!("{heading:10}{}\n", lines.join(&format!("\n{:10}", "")))
}
