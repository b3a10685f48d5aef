//! Takes the versions of one repository's files from the disk.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;

use bstr::{BStr, ByteSlice};
use foldhash::HashSet;
use rayon::prelude::*;

use super::command;
use super::error::GitError;
use super::settings::Settings;
use super::version::{self, Basis, Mode, Stat, version};

/// Under the 32 K characters that Windows allows a command line.
const MAX_ARGUMENT_BYTES: usize = 24_000;

pub struct Disk {
    pub root: PathBuf,
    pub settings: Settings,
}

/// A file or link whose version is wanted.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub path: &'a BStr,
    pub stat: Stat,
    /// The mode that git would stage it with, if git has said.
    pub mode: Option<Mode>,
    pub basis: Basis,
}

impl Disk {
    pub fn locate(&self, path: &BStr) -> PathBuf {
        self.root.join(path.to_path_lossy())
    }

    /// A file that cannot be read on the wanted basis must not blind the gate, and gets the next.
    pub fn versions(&self, files: &[Wanted]) -> Vec<u64> {
        let is_for_git = |file: &Wanted| {
            file.basis == Basis::Object
                && file.stat.kind.is_file()
                && File::open(self.locate(file.path)).is_ok()
        };
        let for_git: Vec<_> = (0..files.len()).filter(|&at| is_for_git(&files[at])).collect();
        let longest = for_git.iter().map(|&at| files[at].path.len()).max().unwrap_or(0);
        let mut objects = vec![None; files.len()];
        for batch in for_git.chunks(MAX_ARGUMENT_BYTES.div_ceil(longest + 3)) {
            let Ok(ids) = self.hash(batch.iter().map(|&at| files[at].path)) else { continue };
            for (&at, id) in batch.iter().zip(ids.lines()) {
                let mode = files[at].mode.unwrap_or_else(|| self.mode(&files[at].stat));
                objects[at] = Some(version(mode, id));
            }
        }
        let or_else = |(file, object): (_, Option<_>)| object.unwrap_or_else(|| self.read(file));
        files.par_iter().zip(objects).map(or_else).collect()
    }

    /// Those of the paths that git would pass through a filter's program.
    pub fn filtered<'a>(&self, paths: &[&'a BStr]) -> Result<HashSet<&'a BStr>, GitError> {
        if paths.is_empty() || self.settings.filters.is_empty() {
            return Ok(HashSet::default());
        }
        let query = ["check-attr", "-z", "--stdin", "filter"];
        let answer = command::with_input(&self.root, query, &bstr::join("\0", paths))?;
        // Each path is answered in turn with itself, the attribute's name and its value.
        let names = paths.iter().zip(answer.split_str("\0").skip(2).step_by(3));
        let filtered = names.filter(|(_, name)| self.settings.filters.contains(name.as_bstr()));
        Ok(filtered.map(|(&path, _)| path).collect())
    }

    /// Git does this, so that line endings are treated as they will be when the file is staged.
    fn hash<'a>(&self, paths: impl Iterator<Item = &'a BStr>) -> Result<Vec<u8>, GitError> {
        let command = ["hash-object", "--"].map(|word| OsStr::new(word).into());
        let paths = paths.map(|path| path.to_os_str_lossy());
        command::filtering(&self.root, command.into_iter().chain(paths))
    }

    fn read(&self, file: &Wanted) -> u64 {
        let version = match file.basis {
            _ if file.stat.kind.is_symlink() => {
                version::of_link(&self.locate(file.path), self.settings.uses_sha256)
            }
            Basis::Stat => Ok(file.stat.version),
            _ => version::of_bytes(&self.locate(file.path), self.mode(&file.stat)),
        };
        version.unwrap_or(file.stat.version)
    }

    fn mode(&self, stat: &Stat) -> Mode {
        if stat.is_executable && !self.settings.ignores_modes {
            Mode::Executable
        } else {
            Mode::File
        }
    }
}
