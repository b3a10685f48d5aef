//! The MCP server, over stdio.

mod arguments;
mod catalog;
mod line;
mod schema;
mod server;
mod stdio;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rmcp::ServiceExt;

use crate::reply::tool_names::ToolNaming;
use crate::worktree::git;

/// Serves until the client leaves. `naming` overrides the spelling that the client's name suggests.
pub fn serve(start: PathBuf, naming: Option<ToolNaming>) -> io::Result<()> {
    if io::stdin().is_terminal() {
        eprintln!(
            "Shipgate is waiting for an MCP client on standard input; Ctrl-C ends it.\n\
             To see it work, run `shipgate demo`. For the commands, run `shipgate --help`."
        );
    }
    exit_on_signal()?;
    git::use_process_groups();
    // One thread, so that calls reach the server's queue in the order in which they came.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        match server::Server::new(start, naming).serve(stdio::Stdio::open()).await {
            Ok(running) => {
                let reason = running.waiting().await;
                tracing::debug!("stopped: {reason:?}");
            }
            Err(error) => tracing::debug!("no client came: {error}"),
        }
    });
    runtime.shutdown_background();
    Ok(())
}

/// Clients stop a server with a signal. A transaction that it cuts short is rolled back.
#[cfg(unix)]
fn exit_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        git::stop_and_exit()
    });
    Ok(())
}

#[cfg(windows)]
fn exit_on_signal() -> io::Result<()> {
    ctrlc::set_handler(|| git::stop_and_exit()).map_err(io::Error::other)
}
