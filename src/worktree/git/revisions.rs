//! Lists and reads the files of commits, and finds those that differ.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Output, Stdio};
use std::thread::{self, JoinHandle};

use bstr::{BString, ByteSlice};

use super::error::GitError;
use super::listing::{Index, IndexEntry};
use super::settings::Settings;
use super::version::{Mode, version};
use super::{command, process};
use crate::grade::content::{FileChange, FileChanges};
use crate::model::ids::Commit;

fn paths(listing: &[u8]) -> Vec<String> {
    let paths = listing.split_str("\0").filter(|path| !path.is_empty());
    paths.map(|path| path.to_str_lossy().into_owned()).collect()
}

/// All its files, or the entries of one folder, which ends in `/` unless it is the root.
pub fn listed(root: &Path, commit: &Commit, folder: Option<&str>) -> Result<Vec<String>, GitError> {
    let mut args = vec!["--literal-pathspecs", "ls-tree", "-z", "--name-only"];
    args.extend(folder.is_none().then_some("-r"));
    args.extend([&**commit, "--"].into_iter().chain(folder.filter(|folder| !folder.is_empty())));
    Ok(paths(&command::output(root, args)?))
}

pub fn differing(root: &Path, a: &Commit, b: &Commit) -> Result<Vec<String>, GitError> {
    let args =
        ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", a, b];
    Ok(paths(&command::output(root, args)?))
}

/// With their versions. No commit stands for no files.
pub fn changes(
    root: &Path,
    from: Option<&Commit>,
    to: Option<&Commit>,
) -> Result<FileChanges, GitError> {
    if from == to {
        return Ok(FileChanges::new());
    }
    let tree = |commit: Option<&Commit>| match commit {
        Some(commit) => Ok(commit.to_string()),
        None => command::text(root, &["hash-object", "-t", "tree", "--stdin"]),
    };
    let args = ["diff-tree", "-r", "-z", "--no-renames", &tree(from)?, &tree(to)?, "--"];
    let listing = command::output(root, args)?;
    let change = |[fields, path]: &[&[u8]; 2]| {
        let [old_mode, new_mode, old, new, _] =
            fields.get(1..)?.split_str(" ").collect::<Vec<_>>().try_into().ok()?;
        let of = |mode, object| Some(version(Mode::parse(mode)?, object));
        Some((
            BString::from(*path),
            FileChange { before: of(old_mode, old), after: of(new_mode, new) },
        ))
    };
    Ok(listing
        .split_str("\0")
        .collect::<Vec<_>>()
        .as_chunks()
        .0
        .iter()
        .filter_map(change)
        .collect())
}

/// The lines on disk that hold any of these texts, each with its file.
pub fn tracked_lines_with(
    root: &Path,
    texts: &[&str],
) -> Result<Vec<(BString, BString)>, GitError> {
    let options = ["-I", "--no-line-number", "--no-column", "--full-name"];
    let found = grep(root, &options, texts.iter().copied(), [])?;
    let lines = found.split_str("\n").filter_map(|line| line.split_once_str("\0"));
    Ok(lines.map(|(path, line)| (path.into(), line.into())).collect())
}

fn grep<'a>(
    root: &Path,
    options: &[&str],
    texts: impl Iterator<Item = &'a str>,
    places: impl IntoIterator<Item = String>,
) -> Result<Vec<u8>, GitError> {
    let mut git = command::git(root);
    git.args(["grep", "-z", "-F"])
        .args(options)
        .args(texts.flat_map(|text| ["-e", text]))
        .args(places);
    // The status is 1 if nothing is found.
    let done =
        process::run(&mut git, &[]).ok().filter(|it| matches!(it.status.code(), Some(0 | 1)));
    Ok(done.ok_or_else(|| GitError("git could not search the files".to_owned()))?.stdout)
}

/// The files that hold any of these texts.
pub fn mentioning(
    root: &Path,
    commit: &Commit,
    texts: &[String],
    extensions: &[&str],
) -> Result<Vec<String>, GitError> {
    let endings = extensions.iter().map(|extension| format!("*.{extension}"));
    let places = [commit.to_string(), "--".to_owned()].into_iter().chain(endings);
    let found = paths(&grep(root, &["-l", "-a"], texts.iter().map(String::as_str), places)?);
    Ok(found.iter().filter_map(|entry| Some(entry.split_once(':')?.1.to_owned())).collect())
}

/// The files on disk that may differ from `head`'s.
pub struct Uncommitted {
    pub tracked: Vec<String>,
    pub untracked: Vec<String>,
}

/// Unlike `git status`, this runs none of the repository's filters, which are arbitrary commands.
pub fn uncommitted(root: &Path, head: Option<&Commit>) -> Result<Uncommitted, GitError> {
    let untracked =
        paths(&command::output(root, ["ls-files", "-z", "--others", "--exclude-standard"])?);
    let (index, settings) = (Index::read(root)?, Settings::read(root)?);
    let is_doubted = |entry: &IndexEntry| {
        let is_left_out = || {
            settings.is_sparse
                && entry.may_be_absent
                && !root.join(entry.path.to_path_lossy()).exists()
        };
        head.is_none() || (entry.is_unwatched && !is_left_out())
    };
    let mut tracked: Vec<_> =
        index.entries().filter(is_doubted).map(|entry| entry.path.to_string()).collect();
    if let Some(head) = head {
        let unset =
            |name| ["clean", "process", "required"].map(|key| format!("filter.{name}.{key}="));
        let settings =
            settings.filters.iter().flat_map(unset).flat_map(|setting| ["-c".to_owned(), setting]);
        let diff =
            ["diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules", head, "--"];
        tracked.extend(paths(&command::output(root, settings.chain(diff.map(str::to_owned)))?));
    }
    Ok(Uncommitted { tracked, untracked })
}

pub enum Blob {
    Absent,
    /// Over the limit, or under a name that cannot be asked for.
    Unreadable,
    Bytes(Vec<u8>),
}

/// One git process that reads any number of files.
pub struct BlobReader {
    git: Child,
    answers: BufReader<ChildStdout>,
    /// Read apart, since a partial clone fetches as it goes, and could fill the pipe.
    complaints: Option<JoinHandle<Vec<u8>>>,
}

impl BlobReader {
    pub fn start(root: &Path) -> Result<Self, GitError> {
        let mut git = command::git(root);
        git.args(["cat-file", "--batch"]);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut git =
            git.spawn().map_err(|error| GitError(format!("git could not be run ({error})")))?;
        let answers = git.stdout.take().ok_or_else(|| GitError("git has no output".to_owned()))?;
        let complaints = git.stderr.take().and_then(|stderr| {
            let read = || BufReader::new(stderr).bytes().map_while(Result::ok).collect();
            thread::Builder::new().spawn(read).ok()
        });
        Ok(Self { git, answers: BufReader::new(answers), complaints })
    }

    pub fn read(
        &mut self,
        commit: &Commit,
        path: &str,
        max_bytes: usize,
    ) -> Result<Blob, GitError> {
        if path.contains(['\n', '\r', char::REPLACEMENT_CHARACTER]) {
            return Ok(Blob::Unreadable);
        }
        let blob = self.ask(&format!("{commit}:{path}\n"), max_bytes as u64);
        blob.map_err(|error| {
            self.why_it_ended()
                .unwrap_or_else(|| GitError(format!("git could not read a file ({error})")))
        })
    }

    fn why_it_ended(&mut self) -> Option<GitError> {
        let status = self.git.wait().ok()?;
        let stderr = self.complaints.take()?.join().ok()?;
        Some(command::failure(&Output { status, stdout: Vec::new(), stderr }))
    }

    fn ask(&mut self, request: &str, max_bytes: u64) -> io::Result<Blob> {
        self.git.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(request.as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // `OBJECT KIND SIZE`, or else `REQUEST missing`.
        let mut fields = header.trim_end().rsplit(' ');
        let Some(size) = fields.next().and_then(|size| size.parse::<u64>().ok()) else {
            return Ok(Blob::Absent);
        };
        let is_file = fields.next() == Some("blob");
        let mut content = self.answers.by_ref().take(size + 1);
        if !is_file || size > max_bytes {
            io::copy(&mut content, &mut io::sink())?;
            return Ok(if is_file { Blob::Unreadable } else { Blob::Absent });
        }
        let mut bytes = vec![0; size as usize + 1];
        content.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Blob::Bytes(bytes))
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.git.wait();
    }
}
