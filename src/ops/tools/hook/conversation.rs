//! A conversation, and the worktrees that it answers for, wherever its agent has wandered.

use std::iter;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::config::{self, Config};
use crate::model::error::{Error, Result};
use crate::model::ids::{Label, WorktreeKey};
use crate::model::progress::NoProgress;
use crate::ops::context::RunContext;
use crate::ops::workspace::Workspace;
use crate::reply::tool_names::ToolNaming;
use crate::worktree::git::Repo;

pub struct Conversation {
    pub id: Label,
    /// Where the agent is, and where the client says that its projects are.
    pub directories: Vec<PathBuf>,
    /// Repositories with neither settings nor a store are left alone.
    pub needs_opt_in: bool,
    /// The client can show the person a message.
    pub reaches_the_person: bool,
}

impl Conversation {
    /// The worktrees that the conversation answers for: of the repositories in which it started,
    /// those where it started and those around the agent now. Without a start, the nearest.
    pub(super) fn projects(&self) -> Result<Vec<Workspace>> {
        let (mut roots, mut nearest) = (Vec::new(), Vec::new());
        for directory in &self.directories {
            let (mut innermost, mut opted_in) = (None, None);
            for repo in repositories_around(directory) {
                let ws = open(&repo.root)?;
                let has_store = ws.store.path().exists();
                if has_store {
                    roots.extend(self.started_with(&ws, &repo)?);
                }
                if has_store || repo.root.join(config::FILE_NAME).exists() {
                    opted_in.get_or_insert_with(|| repo.root.clone());
                }
                innermost.get_or_insert(repo.root);
            }
            nearest.extend(opted_in.or(innermost.filter(|_| !self.needs_opt_in)));
        }
        let (roots, mut seen) =
            (if roots.is_empty() { nearest } else { roots }, HashSet::default());
        roots.iter().filter(|root| seen.insert(*root)).map(|root| open(root)).collect()
    }

    /// This worktree and its siblings where the conversation started, if it started in any of them.
    fn started_with(&self, ws: &Workspace, repo: &Repo) -> Result<Vec<PathBuf>> {
        let starts = ws.read(|tx| Ok(tx.worktrees_of(&self.id)?))?;
        let root_of = |(worktree, root): (WorktreeKey, PathBuf)| {
            if worktree == ws.worktree_key() {
                return Some(repo.root.clone());
            }
            let sibling = Repo::holding(&root)?;
            (sibling.common_dir == repo.common_dir).then_some(sibling.root)
        };
        let mut roots: Vec<_> = starts.into_iter().filter_map(root_of).collect();
        if !roots.is_empty() {
            roots.insert(0, repo.root.clone());
        }
        Ok(roots)
    }
}

/// From the innermost outwards. The directory itself may be gone, as a removed worktree is.
fn repositories_around(directory: &Path) -> impl Iterator<Item = Repo> {
    let existing = directory.ancestors().find_map(|it| dunce::canonicalize(it).ok());
    let innermost = existing.and_then(|directory| Repo::holding(&directory));
    iter::successors(innermost, |inner| Repo::holding(inner.root.parent()?))
}

fn open(root: &Path) -> Result<Workspace> {
    // Most clients show the agent this spelling, and the server answers to it in all.
    Workspace::open(root, ToolNaming::Underscore, Box::new(NoProgress))
}

/// Settings that cannot be read must not blind the hook, so the usual ones then stand in for them.
pub(super) fn look_at(ws: &Workspace) -> Result<(RunContext, Option<Error>)> {
    let (config, error) = match Config::load(ws.root()) {
        Ok(config) => (config, None),
        Err(error) => (Config::default(), Some(error)),
    };
    Ok((RunContext::with_config(ws, config)?, error))
}

/// Says where, if there is more than one place.
pub(super) fn with_project(text: String, ws: &Workspace, places: usize) -> String {
    if places > 1 { format!("In {}:\n{text}", ws.root().display()) } else { text }
}

pub(super) fn joined(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}
