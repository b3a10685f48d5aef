//! `shipgate status`: what is set up, and where the worktree stands.

use std::path::Path;

use serde::Serialize;
use strum::VariantArray;

use super::format::Format;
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
#[serde(rename_all = "camelCase")]
struct SetUp {
    client: &'static str,
    server: Option<Program>,
    hook: Option<Program>,
    /// `init` would change the hook.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hook_outdated: bool,
    /// The file that keeps the client from running the hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_switched_off_by: Option<String>,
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
    let root = ws.root();
    let of_project =
        |&client: &Client| SetUp::new(client.into(), client, init::set_up(client, root), root);
    let of_user = SetUp::new("claude --user", Client::Claude, init::set_up_for_user(), root);
    let clients = Client::VARIANTS.iter().filter_map(of_project).chain(of_user).collect();
    output::either(format, &Overview { clients, status: ops::status(ws)? }, Overview::text)
}

impl SetUp {
    /// None for a client that is not set up.
    fn new(name: &'static str, client: Client, found: Result<Found>, root: &Path) -> Option<Self> {
        let problem = found.as_ref().err().map(ToString::to_string);
        let found =
            Some(found.unwrap_or_default()).filter(|it| problem.is_some() || !it.is_nothing())?;
        let program = |command: String| Program { found: init::can_start(&command, root), command };
        let switch = found.hook.as_ref().and_then(|_| init::switched_off_by(client, root));
        Some(Self {
            client: name,
            hook_outdated: found.hook.is_some() && found.lacks_current_hook,
            hook_switched_off_by: switch.map(|file| file.display().to_string()),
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
        let mut hook = match &self.hook_switched_off_by {
            Some(file) => format!("hook switched off by {}", quote(file)),
            None => part("hook", &self.hook),
        };
        if self.hook_outdated {
            hook += &format!(" (out of date: run `shipgate init {}`)", self.client);
        }
        let both = || format!("{}, {hook}", part("server", &self.server));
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
