//! Shipgate grades test runs by fixed rules, as an MCP server and as a command line.
//! `docs/ARCHITECTURE.md` maps the modules.

#[macro_use]
mod words;

mod advisor;
mod case;
mod cli;
mod error;
mod git;
mod grade;
mod mcp;
mod name;
mod ops;
mod report;
mod store;
mod text;
mod tool;
mod watch;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
