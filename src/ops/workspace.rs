//! Where a call works, and for whom.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{RunId, WorktreeKey};
use crate::model::progress::Progress;
use crate::model::text::quote;
use crate::reply::tool_names::{Tool, ToolNaming};
use crate::store::{Access, Run, Store, Tx};
use crate::worktree::git::Repo;

pub struct Workspace {
    /// What relative paths resolve against.
    pub base: PathBuf,
    pub naming: ToolNaming,
    pub(super) repo: Option<Repo>,
    pub(super) store: Store,
    pub(super) progress: Box<dyn Progress>,
    /// The caller named this worktree for this call.
    pub(super) is_named: bool,
    store_copy: Option<Store>,
    start: PathBuf,
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

impl Workspace {
    pub fn open(start: &Path, naming: ToolNaming, progress: Box<dyn Progress>) -> Result<Self> {
        Ok(Self::at(directory("root", start)?, naming, progress))
    }

    /// The workspace of a call that names its own `cwd`.
    pub fn moved_to(self, cwd: &Path) -> Result<Self> {
        let moved = Self::at(directory("cwd", &self.start.join(cwd))?, self.naming, self.progress);
        match (&self.repo, &moved.repo) {
            (Some(home), away)
                if away.as_ref().is_none_or(|away| away.common_dir != home.common_dir) =>
            {
                let home = quote(&home.root.to_string_lossy());
                Err(Error::bad_argument(
                    "cwd",
                    format!("it must be in a worktree of this server's repository, {home}"),
                ))
            }
            _ => Ok(Self { is_named: true, ..moved }),
        }
    }

    fn at(start: PathBuf, naming: ToolNaming, progress: Box<dyn Progress>) -> Self {
        let repo = Repo::holding(&start);
        let store = match (variable("SHIPGATE_DB"), &repo) {
            (Some(path), _) => std::path::absolute(&path).unwrap_or_else(|_| path.into()),
            (None, Some(repo)) => repo.common_dir.join("shipgate").join("store.db"),
            (None, None) => start.join(".shipgate").join("store.db"),
        };
        Self {
            base: start.clone(),
            naming,
            repo,
            store: Store::new(store),
            progress,
            is_named: false,
            store_copy: None,
            start,
        }
    }

    /// Works on a copy of the store from now on, for when the store itself cannot be written.
    pub(super) fn use_store_copy(&mut self, file: PathBuf) {
        self.store_copy = Some(Store::new(file));
    }

    pub fn root(&self) -> &Path {
        self.repo.as_ref().map_or(&self.start, |repo| &repo.root)
    }

    /// A store that lies with its repository names worktrees as git does, so that both can move.
    pub(super) fn worktree_key(&self) -> WorktreeKey {
        let (home, own) = match &self.repo {
            Some(repo) => (&repo.common_dir, &repo.git_dir),
            None => (&self.start, &self.start),
        };
        let relative = own.strip_prefix(home).ok().filter(|_| self.store.path().starts_with(home));
        WorktreeKey(relative.unwrap_or(own).to_string_lossy().into_owned())
    }

    /// Where the run's worktree is now.
    pub(super) fn root_of<'a>(&'a self, run: &'a Run) -> &'a Path {
        if run.worktree == self.worktree_key() { self.root() } else { &run.worktree_path }
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.transact(Access::Read, work)
    }

    pub(super) fn update<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.transact(Access::Update, work)
    }

    pub(super) fn transact<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Tx) -> Result<T>,
    ) -> Result<T> {
        let done = self.store_copy.as_ref().unwrap_or(&self.store).transact(access, |tx| {
            let done = work(tx)?;
            self.progress.check()?;
            Ok(done)
        });
        done.map_err(|error: Error| match error.code {
            ErrorCode::StoreError => {
                error.code.with(format!("{}: {error}", self.store.path().display()))
            }
            _ => error,
        })
    }

    pub(super) fn run(&self, tx: &Tx, id: &RunId) -> Result<Run> {
        let (run, hint) = if &**id == RunId::LATEST {
            let import = self.naming.name(Tool::Import);
            let hint = format!(
                "This worktree has no run yet. Run the tests and give their report to {import}."
            );
            (tx.latest_run(&self.worktree_key())?, hint)
        } else {
            let list = self.naming.name(Tool::ListRuns);
            (
                tx.run(id)?,
                format!(
                    "There is no run {} here. Use \"latest\", or an id from {list}.",
                    quote(id)
                ),
            )
        };
        run.ok_or_else(|| ErrorCode::RunNotFound.with(hint))
    }
}

fn directory(field: &str, path: &Path) -> Result<PathBuf> {
    let found = dunce::canonicalize(path).ok().filter(|path| path.is_dir());
    found.ok_or_else(|| {
        let path = quote(&path.to_string_lossy());
        Error::bad_argument(field, format!("{path} is not a directory; name the project's folder"))
    })
}
