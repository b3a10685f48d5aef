//! Turns the paths, directories and globs that a caller gave into files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use super::error::{Problem, ReportError};
use super::id;
use crate::model::progress::Progress;

/// Whether the path `-` means standard input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stdin {
    Allowed,
    Refused,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum ReportSource {
    Stdin,
    /// A canonical path.
    File(PathBuf),
    /// What a search turned up and is not opened: a pipe, or a link to a directory or to nothing.
    NoFile(PathBuf),
}

impl ReportSource {
    /// What a message calls it.
    pub fn path(&self) -> &Path {
        match self {
            Self::Stdin => Path::new("standard input"),
            Self::File(path) | Self::NoFile(path) => path,
        }
    }

    /// Unknown for a stream.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Stdin => None,
            Self::File(path) => Some(path.metadata().ok()?.len()),
            Self::NoFile(_) => Some(0),
        }
    }
}

/// Who asked for a source.
#[derive(Default)]
pub struct RequestedBy {
    /// Named outright, so it has to be a report.
    pub by_name: bool,
    /// Indexes of the patterns that led to it.
    pub by_patterns: Vec<usize>,
}

pub fn expand(
    patterns: &[String],
    base: &Path,
    stdin: Stdin,
    progress: &dyn Progress,
) -> Result<BTreeMap<ReportSource, RequestedBy>, ReportError> {
    let mut sources = BTreeMap::<_, RequestedBy>::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let mut add = |source, by_name| {
            let requested = sources.entry(source).or_default();
            requested.by_name |= by_name;
            requested.by_patterns.push(index);
        };
        let path = base.join(pattern);
        if pattern == "-" && stdin == Stdin::Allowed {
            add(ReportSource::Stdin, true);
        } else if pattern.is_empty() {
            return Err(Problem::NoMatch.in_file(Path::new("\"\"")));
        } else if path.is_file() {
            add(file(&path)?, true);
        } else {
            for path in search(pattern, base, progress)? {
                if path.is_file() {
                    add(file(&path)?, false);
                } else if !path.exists() && may_be_report(&path) {
                    return Err(Problem::DanglingLink.in_file(&path));
                } else {
                    add(ReportSource::NoFile(path), false);
                }
            }
        }
    }
    Ok(sources)
}

pub fn has_report_extension(path: &Path) -> bool {
    const EXTENSIONS: [&str; 6] = ["xml", "json", "jsonl", "ndjson", "tap", "trx"];
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// By its name alone. The streamed formats are saved as logs.
fn may_be_report(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    has_report_extension(path) || ["log", "out", "txt"].iter().any(|known| extension == *known)
}

/// Source code and documents, in which a report is an example or a test's input.
pub fn may_quote_reports(path: &Path) -> bool {
    let name = path.to_string_lossy();
    id::is_source_file(&name)
        || [".md", ".rst", ".html"].iter().any(|extension| name.ends_with(extension))
}

fn file(path: &Path) -> Result<ReportSource, ReportError> {
    let canonical = dunce::canonicalize(path).map_err(|error| Problem::Io(error).in_file(path))?;
    Ok(ReportSource::File(canonical))
}

/// All but the directories under a directory, or under whatever a glob matches.
fn search(
    pattern: &str,
    base: &Path,
    progress: &dyn Progress,
) -> Result<Vec<PathBuf>, ReportError> {
    let path = base.join(pattern);
    let matches = if path.is_dir() {
        vec![path]
    } else if path.exists() {
        return Err(Problem::NotAFile.in_file(Path::new(pattern)));
    } else {
        Glob::new(pattern, base).map_or(Ok(Vec::new()), |glob| glob.matches(progress))?
    };
    if matches.is_empty() {
        return Err(Problem::NoMatch.in_file(Path::new(pattern)));
    }
    let mut files = Vec::new();
    for root in matches {
        if !root.is_dir() {
            files.push(root);
            continue;
        }
        let walk = WalkDir::new(&root).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_left_out(entry)) {
            progress.check()?;
            let entry = entry.map_err(unreadable)?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// A glob, split where it stops being a path that exists. The `glob` crate's own walk would follow
/// links in circles and descend into `node_modules`.
struct Glob<'p> {
    root: PathBuf,
    components: Vec<&'p str>,
    /// For the first component, the first two, and so on up to all of them.
    prefixes: Vec<Pattern>,
}

impl<'p> Glob<'p> {
    fn new(pattern: &'p str, base: &Path) -> Option<Self> {
        let existing = Path::new(pattern).ancestors().find(|start| base.join(start).is_dir());
        let rest = Path::new(pattern).strip_prefix(existing.unwrap_or(Path::new(""))).ok()?;
        let components: Vec<_> = rest.iter().filter_map(OsStr::to_str).collect();
        let prefixes = (1..=components.len()).map(|end| Pattern::new(&components[..end].join("/")));
        Some(Self {
            root: existing.map_or(".".into(), |start| base.join(start)),
            prefixes: prefixes.collect::<Result<_, _>>().ok()?,
            components,
        })
    }

    fn matches(&self, progress: &dyn Progress) -> Result<Vec<PathBuf>, ReportError> {
        let mut found = Vec::new();
        let walk = WalkDir::new(&self.root).min_depth(1).follow_links(true).into_iter();
        let mut walk = walk.filter_entry(|entry| self.may_lead_to_match(entry));
        while let Some(entry) = walk.next() {
            progress.check()?;
            match entry {
                Ok(entry) if self.is_match(entry.path()) => {
                    if entry.file_type().is_dir() {
                        walk.skip_current_dir();
                    }
                    found.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(ref error) if let Some(link) = error.path().filter(|path| !path.exists()) => {
                    found.extend(self.is_match(link).then(|| link.to_owned()));
                }
                Err(error) => return Err(unreadable(error)),
            }
        }
        Ok(found)
    }

    /// `**` follows no link to a directory, and only its own name leads into one that is left out.
    fn may_lead_to_match(&self, entry: &DirEntry) -> bool {
        let is_named = self.components.iter().any(|name| entry.file_name() == *name);
        let is_recursing = self.components.iter().take(entry.depth()).any(|name| *name == "**");
        let is_linked_directory = entry.path_is_symlink() && entry.file_type().is_dir();
        (is_named || !(is_left_out(entry) || (is_recursing && is_linked_directory)))
            && self.prefixes.iter().any(|prefix| self.fits(prefix, entry.path()))
    }

    fn is_match(&self, path: &Path) -> bool {
        self.prefixes.last().is_some_and(|whole| self.fits(whole, path))
    }

    fn fits(&self, pattern: &Pattern, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        pattern.matches_with(&relative.to_string_lossy(), options)
    }
}

fn is_left_out(entry: &DirEntry) -> bool {
    matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
}

/// A directory that cannot be listed is an error, since it may hold the one red report.
fn unreadable(error: walkdir::Error) -> ReportError {
    let path = error.path().map(Path::to_owned).unwrap_or_default();
    let cause = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
    Problem::Io(cause).in_file(&path)
}
