//! Makes one folder hold what another holds, ignored files too, and copies only what has changed.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use crate::model::names::is_listed;

const MAX_FILES: usize = 300_000;
const MAX_BYTES: u64 = 4 << 30;

/// Each side has its own of these: git's files, and what names the folder that it was built in.
const OWN_NAMES: &str = ".git .jj __pycache__ .tox .nox";
/// A folder with one of these files is a cache or a build folder, and each side has its own too.
const OWN_MARKS: [&str; 2] = ["CACHEDIR.TAG", "CMakeCache.txt"];
/// A Python environment works only where it was made, so the copy has a link to it.
const LINKED_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

/// Each is a clause, and then a sentence with the remedy.
#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(
        "it holds over 300,000 files or 4 GB, with its ignored ones. Move those that tests do not \
         need, or put a file named CACHEDIR.TAG in their folder"
    )]
    TooLarge,
    #[error("{0}. Make room for it in the user's cache folder")]
    Io(#[from] io::Error),
}

enum Entry {
    Folder,
    File(Metadata),
    /// With its target in the copy.
    Link(PathBuf),
}

/// `stamps` is where it notes the files that it has copied. `left_out` are folders.
pub fn update(
    from: &Path,
    to: &Path,
    stamps: &Path,
    left_out: &[PathBuf],
) -> Result<(), CopyError> {
    let mut entries = list(from, to, left_out)?;
    // On Windows a link is made from what it leads to.
    entries.sort_by_key(|(_, entry)| matches!(entry, Entry::Link(_)));
    fs::create_dir_all(to)?;
    remove_others(to, &entries.iter().map(|(path, entry)| (path.as_path(), entry)).collect())?;
    let known = fs::read(stamps).unwrap_or_default();
    let known: HashSet<_> = known.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let mut copied = Vec::new();
    for (path, entry) in &entries {
        let target = to.join(path);
        match entry {
            Entry::Folder => fs::create_dir_all(&target)?,
            Entry::Link(destination) => link(destination, &target)?,
            Entry::File(source) => {
                let stamp = || Some(stamp(path, [source, &target.symlink_metadata().ok()?]));
                if !stamp().is_some_and(|stamp| known.contains(&stamp)) {
                    copy(&from.join(path), &target)?;
                }
                copied.extend(stamp().into_iter().flat_map(u64::to_le_bytes));
            }
        }
    }
    Ok(fs::write(stamps, copied)?)
}

fn has_any(dir: &Path, marks: [&str; 2]) -> bool {
    marks.iter().any(|mark| dir.join(mark).exists())
}

fn is_own(entry: &walkdir::DirEntry) -> bool {
    entry.file_name().to_str().is_some_and(|name| is_listed(name, OWN_NAMES))
        || (entry.file_type().is_dir()
            && has_any(entry.path(), OWN_MARKS)
            && !has_any(entry.path(), LINKED_MARKS))
}

/// Each folder comes before what it holds. What cannot be read is left out.
fn list(from: &Path, to: &Path, left_out: &[PathBuf]) -> Result<Vec<(PathBuf, Entry)>, CopyError> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let is_wanted =
        |it: &walkdir::DirEntry| !is_own(it) && !left_out.iter().any(|dir| dir == it.path());
    let mut walk = WalkDir::new(from).min_depth(1).into_iter().filter_entry(is_wanted);
    while let Some(found) = walk.next() {
        let Ok((metadata, found)) = found.and_then(|it| Ok((it.metadata()?, it))) else { continue };
        let Ok(path) = found.path().strip_prefix(from) else { continue };
        let entry = if metadata.is_dir() && has_any(found.path(), LINKED_MARKS) {
            walk.skip_current_dir();
            Entry::Link(found.path().to_owned())
        } else if metadata.is_dir() {
            Entry::Folder
        } else if metadata.is_file() {
            bytes += metadata.len();
            Entry::File(metadata)
        } else if let Ok(target) = fs::read_link(found.path()) {
            Entry::Link(moved_target(target, path, from, to))
        } else {
            continue;
        };
        entries.push((path.to_owned(), entry));
        if entries.len() > MAX_FILES || bytes > MAX_BYTES {
            return Err(CopyError::TooLarge);
        }
    }
    Ok(entries)
}

/// A link that leads into the worktree leads into the copy. Any other leads where it did.
fn moved_target(target: PathBuf, link: &Path, from: &Path, to: &Path) -> PathBuf {
    let ups = target.components().take_while(|part| *part == Component::ParentDir).count();
    if target.is_relative() && ups < link.components().count() {
        return target;
    }
    let target = from.join(link).with_file_name(target);
    let real = dunce::canonicalize(&target).unwrap_or(target);
    real.strip_prefix(from).map_or_else(|_| real.clone(), |inside| to.join(inside))
}

fn remove_others(to: &Path, wanted: &HashMap<&Path, &Entry>) -> io::Result<()> {
    let mut walk = WalkDir::new(to).min_depth(1).into_iter().filter_entry(|it| !is_own(it));
    while let Some(found) = walk.next() {
        let found = found?;
        let kind = found.file_type();
        let fits = match found.path().strip_prefix(to).ok().and_then(|path| wanted.get(path)) {
            Some(Entry::Folder) => kind.is_dir(),
            Some(Entry::File(_)) => kind.is_file(),
            Some(Entry::Link(_)) => kind.is_symlink(),
            None => false,
        };
        if !fits {
            kind.is_dir().then(|| walk.skip_current_dir());
            remove(found.path())?;
        }
    }
    Ok(())
}

/// It follows no link.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        done => done,
    }
}

/// The same for as long as neither the file nor its copy is touched.
fn stamp(path: &Path, files: [&Metadata; 2]) -> u64 {
    let mut hasher = Xxh3::new();
    hasher.update(path.as_os_str().as_encoded_bytes());
    for file in files {
        let modified =
            file.modified().ok().and_then(|it| it.duration_since(std::time::UNIX_EPOCH).ok());
        hasher.update(&modified.unwrap_or_default().as_nanos().to_le_bytes());
        hasher.update(&file.len().to_le_bytes());
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let changed = [file.ctime(), file.ctime_nsec(), file.ino().cast_signed()];
            hasher.update(changed.map(i64::to_le_bytes).as_flattened());
        }
    }
    hasher.digest()
}

/// The copy is dated now, or a build tool could take its older output for up to date.
fn copy(source: &Path, target: &Path) -> io::Result<()> {
    remove(target)?;
    forget_bytecode(target);
    match reflink_copy::reflink_or_copy(source, target) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            Ok(())
        }
        Err(error) => Err(error),
        Ok(_) => {
            // A file that cannot be written is none that gets edited.
            let file = fs::File::options().write(true).open(target);
            let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
            Ok(())
        }
    }
}

/// Python takes its bytecode for current if the source has the same size and the same second.
pub fn forget_bytecode(source: &Path) {
    let Some(stem) = source.file_name().and_then(|it| it.to_str()?.strip_suffix(".py")) else {
        return;
    };
    for cached in fs::read_dir(source.with_file_name("__pycache__")).into_iter().flatten().flatten()
    {
        if cached.file_name().to_string_lossy().split('.').next() == Some(stem) {
            let _ = fs::remove_file(cached.path());
        }
    }
}

pub fn link(destination: &Path, path: &Path) -> io::Result<()> {
    if fs::read_link(path).is_ok_and(|present| present == destination) {
        return Ok(());
    }
    remove(path)?;
    make_link(destination, path)
}

#[cfg(unix)]
fn make_link(destination: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(destination, path)
}

/// Only some users of Windows may make links, but all may make junctions to folders.
#[cfg(windows)]
fn make_link(destination: &Path, path: &Path) -> io::Result<()> {
    match std::path::absolute(path.with_file_name(destination))? {
        file if file.is_file() => fs::copy(file, path).map(drop),
        folder => junction::create(folder, path),
    }
}
