//! Reads the index, the status and the log, in git's NUL-separated forms.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use jiff::Timestamp;

use super::command;
use super::error::GitError;
use super::version::{Mode, version};

/// The files that commits made since then have deleted.
pub fn deleted_since(root: &Path, since: Timestamp) -> Result<Vec<BString>, GitError> {
    let since = format!("--max-age={}", since.as_second());
    let names = ["-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D", "-m"];
    // Before the first commit HEAD is missing, which is no failure.
    let log = [&["log"], &names[..], &[&since, "--ignore-missing", "HEAD", "--"]].concat();
    let paths = command::output(root, log)?;
    Ok(paths.split_str("\0").filter(|path| !path.is_empty()).map(BString::from).collect())
}

pub struct Index(Vec<u8>);

pub struct IndexEntry<'a> {
    pub path: &'a BStr,
    pub mode: Mode,
    pub version: u64,
    /// Marked `assume-unchanged` or `skip-worktree`, so that the status leaves it out.
    pub is_unwatched: bool,
    pub may_be_absent: bool,
}

impl Index {
    pub fn read(root: &Path) -> Result<Self, GitError> {
        command::output(root, ["ls-files", "-z", "--stage", "-v"]).map(Self)
    }

    pub fn entries(&self) -> impl Iterator<Item = IndexEntry<'_>> {
        self.0.split_str("\0").filter_map(|record| {
            let (fields, path) = record.split_at(record.find_byte(b'\t')?);
            let mut fields = fields.split(|&byte| byte == b' ');
            let (tag, mode, object) =
                (fields.next()?, Mode::parse(fields.next()?)?, fields.next()?);
            Some(IndexEntry {
                path: path[1..].as_bstr(),
                mode,
                version: version(mode, object),
                is_unwatched: !matches!(tag, b"H" | b"M"),
                may_be_absent: matches!(tag, b"S" | b"s"),
            })
        })
    }
}

#[derive(Default)]
pub struct Status {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub changed: Vec<StatusEntry>,
    pub untracked: Vec<BString>,
}

/// A tracked path that differs between HEAD, the index and the worktree.
#[derive(Clone)]
pub struct StatusEntry {
    pub path: BString,
    pub committed: Option<u64>,
    /// The mode that git would stage it with, where the status gives one.
    pub mode: Option<Mode>,
    pub staged: Option<Staged>,
}

/// What the index has for a path.
#[derive(Clone, Copy)]
pub struct Staged {
    pub version: u64,
    /// The file on disk is another.
    pub is_edited: bool,
}

impl Status {
    pub fn read(root: &Path) -> Result<Self, GitError> {
        let options = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        ];
        let output = command::filtering(root, options)?;
        let unreadable = || GitError("git gave a status that could not be read".to_owned());
        if !output.starts_with(b"# branch.oid ") {
            return Err(unreadable());
        }
        let mut status = Self::default();
        for record in output.split_str("\0") {
            let header = |prefix: &str, unknown: &str| {
                let value = record.strip_prefix(prefix.as_bytes())?.to_str_lossy();
                (value != unknown).then(|| value.into_owned())
            };
            match record {
                [] => {}
                [b'#', ..] => {
                    status.commit = status.commit.or_else(|| header("# branch.oid ", "(initial)"));
                    status.branch =
                        status.branch.or_else(|| header("# branch.head ", "(detached)"));
                }
                // A nested repository is listed as a folder.
                [b'?', b' ', path @ .., b'/'] | [b'?', b' ', path @ ..] => {
                    status.untracked.push(path.into());
                }
                _ => status.changed.push(StatusEntry::parse(record).ok_or_else(unreadable)?),
            }
        }
        Ok(status)
    }
}

impl StatusEntry {
    fn parse(record: &[u8]) -> Option<Self> {
        let fields = |count| record.splitn_str(count, " ").collect::<Vec<_>>();
        let of = |mode, object| Some(version(Mode::parse(mode)?, object));
        let (path, committed, staged, mode) = match record.first()? {
            b'1' => match fields(9)[..] {
                [_, &[_, edit], _, head_mode, index_mode, mode, head, index, path] => {
                    let staged = |version| Staged { version, is_edited: edit != b'.' };
                    (path, of(head_mode, head), of(index_mode, index).map(staged), mode)
                }
                _ => return None,
            },
            b'u' => match fields(11)[..] {
                [_, _, _, _, our_mode, _, mode, _, ours, _, path] => {
                    (path, of(our_mode, ours), None, mode)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { path: path.into(), committed, staged, mode: Mode::parse(mode) })
    }
}
