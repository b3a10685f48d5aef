//! The worktree of a call as git shows it, and how it stands to the contents that the store knows.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::workspace::Workspace;
use crate::config::Config;
use crate::grade::content::{FileChanges, FileList};
use crate::model::error::{Error, Result};
use crate::model::ids::{ContentNo, RunId, WorktreeKey};
use crate::model::text::quote;
use crate::store::{Run, Tx};
use crate::worktree::git::Repo;
use crate::worktree::{self, NoGit, Observation, Worktree};

/// Git is asked before the store is locked.
pub struct RunContext {
    pub key: WorktreeKey,
    pub root: PathBuf,
    pub observation: Observation,
    pub at: Timestamp,
    compared: RefCell<HashMap<ContentNo, Option<Rc<FileChanges>>>>,
}

impl RunContext {
    /// The caller's own worktree.
    pub fn here(ws: &Workspace) -> Result<Self> {
        ws.read(|tx| Self::for_run(ws, tx, None, &[]))
    }

    /// The same under other settings than the worktree's own.
    pub fn with_config(ws: &Workspace, config: Config) -> Result<Self> {
        ws.read(|tx| Self::observe(ws, tx, ws.worktree_key(), ws.root(), &[], || Ok(config)))
    }

    /// Where new results were produced: in the worktree of their run, unless the caller names another.
    pub fn for_results(ws: &Workspace, run: Option<&RunId>, reports: &[&Path]) -> Result<Self> {
        ws.read(|tx| {
            let run = run.map(|id| ws.run(tx, id)).transpose()?;
            Self::for_run(ws, tx, run.as_ref().filter(|_| !ws.is_named), reports)
        })
    }

    pub fn of_run(ws: &Workspace, tx: &Tx, run: &Run) -> Result<Self> {
        Self::for_run(ws, tx, Some(run), &[])
    }

    fn for_run(ws: &Workspace, tx: &Tx, run: Option<&Run>, reports: &[&Path]) -> Result<Self> {
        let (key, root) = match run {
            Some(run) => (run.worktree.clone(), ws.root_of(run)),
            None => (ws.worktree_key(), ws.root()),
        };
        Self::observe(ws, tx, key, root, reports, || Config::load(root))
    }

    fn observe(
        ws: &Workspace,
        tx: &Tx,
        key: WorktreeKey,
        root: &Path,
        reports: &[&Path],
        config: impl FnOnce() -> Result<Config>,
    ) -> Result<Self> {
        let (at, store) = (Timestamp::now(), ws.store.files());
        let written = reports.iter().copied().chain(store.iter().map(PathBuf::as_path));
        let mut by_products = tx.report_paths()?;
        by_products.extend(written.filter_map(|file| worktree::path_in(root, file)));
        let observation = match Repo::holding(root).filter(|repo| repo.root == root) {
            Some(repo) => Worktree::observe(repo, config()?, by_products),
            None => Err(NoGit::at(root)),
        };
        Ok(Self { key, root: root.to_owned(), observation, at, compared: RefCell::default() })
    }

    pub fn worktree(&self) -> Option<&Worktree> {
        self.observation.as_ref().ok()
    }

    /// How the worktree differs from an earlier content. None if that has been pruned, or git fails.
    pub fn changes(&self, tx: &Tx, earlier: ContentNo) -> Result<Option<Rc<FileChanges>>> {
        let Some(worktree) = self.worktree() else { return Ok(None) };
        if let Some(known) = self.compared.borrow().get(&earlier) {
            return Ok(known.clone());
        }
        let changes = if tx.content_no(worktree.fingerprint())? == Some(earlier) {
            Some(Rc::default())
        } else {
            tx.content(earlier)?.map(|earlier| Rc::new(worktree.changes_since(&earlier)))
        };
        self.compared.borrow_mut().insert(earlier, changes.clone());
        Ok(changes)
    }

    /// None if the content is as it was. The list is empty if that cannot be told.
    pub fn changed_since(&self, tx: &Tx, earlier: ContentNo) -> Result<Option<FileList>> {
        Ok(match self.changes(tx, earlier)? {
            Some(changes) if changes.is_empty() => None,
            changes => Some(changes.iter().flat_map(|changes| changes.keys()).collect()),
        })
    }

    /// This content's number, if the store has it or one that is equal to it. The `likely` ones
    /// are tried first, and then that of the worktree's latest run.
    pub fn recognise(&self, tx: &Tx, likely: Option<ContentNo>) -> Result<Option<ContentNo>> {
        let Some(worktree) = self.worktree() else { return Ok(None) };
        let latest = tx.latest_run_with_results(&self.key)?.and_then(|run| run.content);
        let exact = tx.content_no(worktree.fingerprint())?;
        let first_equal = |contents: Vec<ContentNo>| -> Result<_> {
            for content in contents {
                if self.changed_since(tx, content)?.is_none() {
                    return Ok(Some(content));
                }
            }
            Ok(None)
        };
        match first_equal([likely, latest, exact].into_iter().flatten().collect())? {
            None => {
                first_equal(tx.contents_with_code(worktree.code_fingerprint(worktree.content()))?)
            }
            found => Ok(found),
        }
    }

    /// This content's number, which it is given if it has none. None where git cannot say.
    pub fn identify(&self, tx: &Tx, likely: Option<ContentNo>) -> Result<Option<ContentNo>> {
        let Some(worktree) = self.worktree() else { return Ok(None) };
        let files = worktree.content();
        let fingerprints = || [worktree.fingerprint(), worktree.code_fingerprint(files)];
        let Some(content) = self.recognise(tx, likely)? else {
            return Ok(Some(tx.insert_content(fingerprints(), files)?));
        };
        if tx.content_no(worktree.fingerprint())?.is_none() {
            // Litter has been committed, say, and from now on an edit to it counts.
            tx.relist_content(content, fingerprints(), files)?;
        }
        Ok(Some(content))
    }

    /// An agent that has moved to a linked worktree and does not say so would have its report
    /// credited to code that it never tested.
    pub fn require_own(&self, ws: &Workspace, report: &Path) -> Result<()> {
        let is_sibling = |home: &Repo| {
            let shares_store =
                ws.repo.as_ref().is_some_and(|own| own.common_dir == home.common_dir);
            shares_store && home.is_linked_worktree() && home.root != self.root
        };
        match Repo::holding(report).filter(|home| !ws.is_named && is_sibling(home)) {
            Some(home) => Err(Error::bad_argument(
                ws.naming.argument("cwd", "--root"),
                format!(
                    "the report is in another worktree; name it, {}",
                    quote(&home.root.to_string_lossy())
                ),
            )),
            None => Ok(()),
        }
    }
}
