//! `shipgate init`: registers the server and the hook in a client's settings, and declares the suites.

mod client;
mod codex;
mod edit;
mod files;
mod hook;
mod program;
mod setting;
mod suites;
mod switches;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde::Serialize;
use strum::VariantArray;

pub use self::client::{COMMANDS_FOR_THE_PERSON, Client};
use self::edit::Edit;
use self::files::SettingsFile;
pub use self::hook::{CURSORS_MARK, TIMEOUT};
use self::program::NAME;
pub use self::program::can_start;
pub use self::setting::Found;
pub use self::switches::switched_off_by;
use crate::model::error::{Error, Result};
use crate::ops::Workspace;
use crate::reply::Reply;

#[derive(Args)]
pub struct Options {
    /// Also send the agent back when it stops on untested or failing code
    #[arg(long)]
    hook: bool,
    /// Set Claude Code's hook in your own settings, for every repository that uses Shipgate
    #[arg(long)]
    user: bool,
    /// Take out what init wrote; with no client, for all of them
    #[arg(long)]
    remove: bool,
}

#[derive(Serialize)]
pub struct Registered {
    written: Vec<&'static str>,
    unchanged: Vec<&'static str>,
}

/// Every file is read and merged before any is written.
pub fn init(
    ws: &Workspace,
    client: Option<Client>,
    options: &Options,
) -> Result<Reply<Registered>> {
    let clients = match client {
        None if options.remove => Client::VARIANTS,
        None if options.hook || options.user => {
            return Err(Error::bad_argument(
                "CLIENT",
                "a hook needs one, as in `init claude --hook`",
            ));
        }
        _ => client.as_slice(),
    };
    let (root, files) = match options.user {
        true if clients.contains(&Client::Claude) => (claude_folder()?, vec![claude_user_file()]),
        true => return Err(Error::bad_argument("--user", "it is only for claude; leave it out")),
        false => (ws.root().to_owned(), clients.iter().copied().flat_map(files::of).collect()),
    };
    let (edits, remarks) = if options.remove {
        removals(&root, &files, clients, options)?
    } else {
        additions(&root, files, options)?
    };
    let (changed, same): (Vec<_>, Vec<_>) = edits.into_iter().partition(Edit::changes_anything);
    changed.iter().try_for_each(Edit::write)?;

    let told = |verb, edit: &Edit| format!("{verb} {}: {}.", edit.path.display(), edit.purpose);
    let verb = if options.remove { "Took out of" } else { "Wrote" };
    let mut lines: Vec<_> = changed.iter().map(|edit| told(verb, edit)).collect();
    lines.extend(same.iter().map(|edit| told("Already in", edit)));
    lines.extend(remarks);
    let names = |edits: &[Edit]| edits.iter().map(|edit| edit.name).collect();
    let registered = Registered { written: names(&changed), unchanged: names(&same) };
    Ok(Reply::new(ws.naming, lines.join("\n"), registered, &[]))
}

/// With what to tell the person.
fn additions(
    root: &Path,
    mut files: Vec<SettingsFile>,
    options: &Options,
) -> Result<(Vec<Edit>, Vec<String>)> {
    // A hook that is already there is brought up to date, asked for or not.
    let is_hooked = found_in(&files, root).is_ok_and(|found| found.hook.is_some());
    if !options.hook && !options.user && !is_hooked {
        files = files.into_iter().filter_map(SettingsFile::without_hook).collect();
    }
    let program = if files.is_empty() { NAME.into() } else { program::current(root)? };
    let mut edits = files.iter().map(|it| it.add(root, &program)).collect::<Result<Vec<_>>>()?;
    let is_news_to_client = edits.iter().any(Edit::changes_anything);
    let (suites, mut remarks) = if options.user {
        (None, vec!["It acts in repositories that have a shipgate.toml or a store.".to_owned()])
    } else {
        suites::declare(root)?
    };
    edits.extend(suites);
    if is_news_to_client && program != NAME {
        remarks.push(format!(
            "{NAME} is not installed on PATH, so new settings name {program}, which only this \
             machine has."
        ));
    }
    if is_news_to_client {
        remarks.push(
            "Restart the client, and trust this folder, the server and any hook when it asks."
                .to_owned(),
        );
    }
    Ok((edits, remarks))
}

/// With what to tell the person.
fn removals(
    root: &Path,
    files: &[SettingsFile],
    clients: &[Client],
    options: &Options,
) -> Result<(Vec<Edit>, Vec<String>)> {
    let mut edits = files.iter().map(|file| file.remove(root)).collect::<Result<Vec<_>>>()?;
    edits.retain(Edit::changes_anything);
    let spared = |file: &SettingsFile| {
        let remark = format!("Left in {}: an entry that init did not write.", file.name);
        let found = found_in([file], root).ok()?;
        (found.has_hand_written_server || found.has_hand_written_hook).then_some(remark)
    };
    let mut remarks: Vec<_> = files.iter().filter_map(spared).collect();
    let stays = |other: &Client| {
        !clients.contains(other) && !set_up(*other, root).is_ok_and(|it| it.is_nothing())
    };
    let is_for_the_last =
        clients == Client::VARIANTS || !(edits.is_empty() || Client::VARIANTS.iter().any(stays));
    if is_for_the_last && !options.user && remarks.is_empty() {
        edits.extend(suites::withdraw(root)?);
    }
    if edits.is_empty() {
        remarks.insert(0, "There is nothing to take out.".to_owned());
    }
    Ok((edits, remarks))
}

fn claude_folder() -> Result<PathBuf> {
    switches::own_folder(Client::Claude).ok_or_else(|| {
        Error::bad_argument("--user", "there is no home directory; set CLAUDE_CONFIG_DIR")
    })
}

fn claude_user_file() -> SettingsFile {
    files::claude_settings("settings.json", true)
}

fn found_in<'a>(files: impl IntoIterator<Item = &'a SettingsFile>, root: &Path) -> Result<Found> {
    let mut found = Found::default();
    files.into_iter().try_for_each(|file| file.find(root, &mut found))?;
    Ok(found)
}

/// What this client's settings in the project start.
pub fn set_up(client: Client, root: &Path) -> Result<Found> {
    found_in(&files::of(client), root)
}

pub fn set_up_for_user() -> Result<Found> {
    found_in([&claude_user_file()], &claude_folder()?)
}

/// The shortest timeout that any client's settings give the stop hook, in the nearest folder that
/// has such settings. An event does not say for sure which client sent it.
pub fn stop_timeout(directories: &[PathBuf]) -> Option<Duration> {
    let in_folder = |folder: &Path| {
        Client::VARIANTS.iter().filter_map(|&client| set_up(client, folder).ok()?.timeout).min()
    };
    let mut folders = directories.iter().flat_map(|directory| directory.ancestors());
    folders.find_map(in_folder).or_else(|| set_up_for_user().ok()?.timeout)
}

/// Whether Claude Code, started in this directory, runs a hook of the project's own.
pub fn has_claude_project_hook(start: &Path) -> bool {
    let is_users = claude_folder().is_ok_and(|folder| folder == start.join(".claude"));
    let has_hook = |name| {
        let found = found_in([&files::claude_settings(name, false)], start);
        found.is_ok_and(|found| found.hook.is_some_and(|program| can_start(&program, start)))
    };
    (!is_users && has_hook(".claude/settings.json")) || has_hook(".claude/settings.local.json")
}
