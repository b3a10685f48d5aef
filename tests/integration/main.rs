//! Drives the real binary, over real stdio, SQLite and git.

mod advisor;
mod audit;
mod audit_edits;
mod base;
mod branches;
mod change;
mod ci_commands;
mod commands;
mod content;
mod days;
mod delivery;
mod docs;
mod formats;
mod gate;
mod hook;
mod init;
mod plans;
mod present;
#[cfg(unix)]
mod proof;
#[cfg(unix)]
mod proof_copy;
mod protocol;
mod replies;
mod reports;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod run;
mod runs;
mod store;
mod support;
mod turns;
#[cfg(windows)]
mod windows;
