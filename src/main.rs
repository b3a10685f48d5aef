//! Shipgate grades test runs by fixed rules, as an MCP server and as a command line.
//! `docs/ARCHITECTURE.md` maps the modules.

mod classify;
mod cli;
mod config;
mod grade;
mod mcp;
mod model;
mod ops;
mod reply;
mod report;
mod runner;
mod source;
mod store;
mod worktree;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
