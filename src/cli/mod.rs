//! The command line: decode, call an operation, print.

mod args;
mod audit;
mod commands;
mod demo;
mod exit;
mod format;
mod hook;
mod inert;
mod init;
mod output;
mod progress;
mod render;
mod review;
mod run;
mod status;

use std::io;

use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use self::args::Cli;
use self::exit::Exit;

pub fn run() -> Exit {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // Nothing can be done about help that cannot be printed.
            let _ = error.print();
            // To Claude Code, a hook's status 2 means "do not stop".
            let is_hook = std::env::args_os().nth(1).is_some_and(|command| command == "hook");
            return if error.use_stderr() && !is_hook {
                Exit::CouldNotGrade
            } else {
                Exit::Success
            };
        }
    };
    start_logging();
    survive_file_size_limit();
    let format = cli.format;
    commands::run(cli).unwrap_or_else(|error| {
        output::error(format, &error);
        Exit::CouldNotGrade
    })
}

fn start_logging() {
    let wanted = std::env::var("SHIPGATE_LOG").ok().filter(|filter| !filter.is_empty());
    let usual = || Targets::new().with_target(env!("CARGO_PKG_NAME"), LevelFilter::WARN);
    let filter = wanted.and_then(|filter| filter.parse().ok()).unwrap_or_else(usual);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false))
        .with(filter)
        .init();
}

/// A write beyond `ulimit -f` then fails as on a full disk, and does not kill the process.
fn survive_file_size_limit() {
    #[cfg(unix)]
    if let Err(error) =
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())
    {
        tracing::debug!("SIGXFSZ keeps its default action: {error}");
    }
}
