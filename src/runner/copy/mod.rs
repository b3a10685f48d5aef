//! A private copy of the worktree, in which a suite runs on other versions of some files.
//!
//! It lies in a [`place`] of its own, and [`mirror`] brings it up to date. [`redirection`] makes
//! the tests load it in place of the worktree.

pub mod leads;
mod mirror;
pub mod place;
mod redirection;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use self::mirror::CopyError;
use self::place::Place;
use self::redirection::Redirection;
use super::job::{InCopy, Job};
use super::process::Limits;
use super::selection::Selection;

const ROOM_BYTES: usize = 1 << 20;

/// A file's bytes, or None where there is no such file.
type Bytes = Option<Vec<u8>>;

pub struct WorktreeCopy {
    place: Place,
    original: PathBuf,
    redirection: Redirection,
    /// The files that are not as the worktree has them, each as it was.
    replaced: BTreeMap<String, Bytes>,
}

impl WorktreeCopy {
    /// Waits for any other run that uses it. `others` are the repository's other worktrees.
    pub fn open(
        original: &Path,
        repository: &Path,
        others: &[PathBuf],
        on_wait: impl FnOnce(),
    ) -> Result<Self, CopyError> {
        let place = Place::take(repository, original, on_wait)?;
        mirror::update(original, &place.root, &place.file("stamps"), others)
            .inspect_err(|_| place.clear())?;
        // A worktree inside another one finds its packages there.
        let mut outer = original.ancestors().skip(1).map(|dir| dir.join("node_modules"));
        if let Some(packages) = outer.find(|dir| dir.is_dir()) {
            mirror::link(&packages, &place.file("node_modules"))?;
        }
        let redirection = Redirection::new(original, &place, others)?;
        Ok(Self { place, original: original.to_owned(), redirection, replaced: BTreeMap::new() })
    }

    pub fn root(&self) -> &Path {
        &self.place.root
    }

    /// Holds the output of the runs since it was opened.
    pub fn log(&self) -> PathBuf {
        self.place.log()
    }

    /// Makes it the worktree, but for these files.
    pub fn replace(&mut self, files: Vec<(String, Bytes)>) -> io::Result<()> {
        let mut wanted = self.replaced.clone();
        wanted.extend(files);
        for (path, bytes) in wanted {
            let file = self.root().join(&path);
            if !self.holds(&file) {
                continue;
            }
            let present = fs::read(&file).ok();
            if present != bytes {
                self.replaced.entry(path).or_insert(present);
                write(&file, bytes.as_deref(), self.root())?;
            }
        }
        Ok(())
    }

    /// Fails if the disk is full, or so nearly that a run here may have failed of it.
    pub fn require_room(&self) -> io::Result<()> {
        let probe = self.place.file("room");
        fs::write(&probe, vec![1; ROOM_BYTES]).and(fs::remove_file(probe))
    }

    /// Gives its room back, for the store and the user need it more.
    pub fn delete(&self) {
        self.place.clear();
    }

    /// False if a link leads from the file's path out of the copy, perhaps to the user's own file.
    fn holds(&self, file: &Path) -> bool {
        let existing = file.ancestors().find(|path| path.symlink_metadata().is_ok());
        let real = existing.and_then(|path| dunce::canonicalize(path).ok());
        real.is_some_and(|real| real.starts_with(self.root())) && !file.is_dir()
    }

    /// The job, as it is run here.
    pub fn job(&self, job: &Job, selection: Option<Selection>, limits: Limits) -> Job {
        let moved = |dir: &Path| self.root().join(dir.strip_prefix(&self.original).unwrap_or(dir));
        let variables = self.redirection.variables(&job.command.to_string());
        Job {
            command: job.command.map(|text| self.redirection.to_copy(text)),
            cwd: moved(&job.cwd),
            report: job.report.as_ref().map(|(dir, it)| (moved(dir), self.redirection.to_copy(it))),
            in_copy: Some(InCopy { variables, selection, limits }),
        }
    }

    /// The text as a run in the worktree would have printed it.
    pub fn as_in_worktree(&self, text: &str) -> String {
        text.replace(&*self.root().to_string_lossy(), &self.original.to_string_lossy())
    }

    /// The Python modules that runs here have loaded from other worktrees.
    pub fn loaded_elsewhere(&self) -> Vec<PathBuf> {
        self.redirection.loaded_elsewhere()
    }
}

fn write(file: &Path, bytes: Option<&[u8]>, root: &Path) -> io::Result<()> {
    mirror::forget_bytecode(file);
    let permissions = file.metadata().map(|it| it.permissions());
    fs::remove_file(file)
        .or_else(|it| if it.kind() == ErrorKind::NotFound { Ok(()) } else { Err(it) })?;
    let Some(bytes) = bytes else {
        // Python would take an empty folder for a package.
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        let _ = folders.try_for_each(|folder| {
            let _ = fs::remove_dir(folder.join("__pycache__"));
            fs::remove_dir(folder)
        });
        return Ok(());
    };
    file.parent().map(fs::create_dir_all).transpose()?;
    fs::write(file, bytes)?;
    // The file system's own clock is coarse, and a build tool must see that the file is newer.
    fs::File::options().write(true).open(file)?.set_modified(SystemTime::now())?;
    #[cfg(unix)]
    let permissions = permissions.or_else(|error| match bytes.starts_with(b"#!") {
        true => Ok(std::os::unix::fs::PermissionsExt::from_mode(0o755)),
        false => Err(error),
    });
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(file, permissions))
}
