//! Reads test files with the helpers that they import.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::tree::{Content, Reader, Source, Tree};
use crate::config::Config;
use crate::model::error::Result;
use crate::model::facts::{Reading, Unreadable};
use crate::model::outline::FileOutline;
use crate::source::{self, Module};

/// How far helpers that import other helpers are followed.
const IMPORT_DEPTH: usize = 3;
/// A module is many times the size of its source, so only this many files' are held at once.
const FILES_PER_BATCH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

const SIDES: [Side; 2] = [Side::Before, Side::After];

/// A changed file's version on one side, or an unchanged file.
type Version = (Side, String);

pub struct Modules<'a> {
    pub reader: Reader<'a>,
    config: &'a Config,
    pub before: &'a Tree,
    after: &'a Tree,
    differing: &'a BTreeSet<String>,
    contents: HashMap<Version, Content>,
    /// Of the current batch and its helpers.
    parsed: HashMap<Version, std::result::Result<Module, Unreadable>>,
    /// The test files directly in each folder, on either side.
    folders: HashMap<String, Vec<String>>,
    /// The files that were read as another's helpers.
    pub imported: HashSet<String>,
    /// See [`crate::grade::audit::Comparison::outlines`].
    pub outlines: HashMap<String, FileOutline>,
}

impl<'a> Modules<'a> {
    pub fn new(
        reader: Reader<'a>,
        config: &'a Config,
        [before, after]: [&'a Tree; 2],
        differing: &'a BTreeSet<String>,
    ) -> Self {
        let (contents, parsed, folders, imported, outlines) = Default::default();
        Self {
            reader,
            config,
            before,
            after,
            differing,
            contents,
            parsed,
            folders,
            imported,
            outlines,
        }
    }

    pub fn content(&mut self, side: Side, path: &str) -> Result<Content> {
        let version = self.version(side, path);
        if let Some(known) = self.contents.get(&version) {
            return Ok(known.clone());
        }
        let tree = if version.0 == Side::Before { self.before } else { self.after };
        let content = self.reader.read(tree, path)?;
        self.contents.insert(version, content.clone());
        Ok(content)
    }

    /// Gives `take` each file's path, and what it says on these sides.
    pub fn read<const N: usize>(
        &mut self,
        paths: &[String],
        sides: [Side; N],
        mut take: impl FnMut(&str, [Reading; N]) + Send,
    ) -> Result<()> {
        // Only one thread can take a batch, so the others read the next one meanwhile.
        let mut waiting = Vec::new();
        for batch in paths.chunks(FILES_PER_BATCH).chain([&[][..]]) {
            let take_waiting = || waiting.into_iter().for_each(|(path, sides)| take(path, sides));
            waiting = rayon::join(|| self.read_batch(batch, sides), take_waiting).0?;
        }
        Ok(())
    }

    fn read_batch<'p, const N: usize>(
        &mut self,
        paths: &'p [String],
        sides: [Side; N],
    ) -> Result<Vec<(&'p str, [Reading; N])>> {
        self.parse(paths)?;
        let mut jobs = Vec::new();
        for path in paths {
            for side in sides {
                jobs.push((side, path, self.helpers(side, path)?));
            }
        }
        let follow = |(side, path, helpers): &(Side, &String, Vec<String>)| {
            let reading = self.follow(*side, path, helpers);
            let outline = self.outline(*side, path, helpers, &reading);
            (reading, outline.map(|outline| (path.to_string(), outline)))
        };
        let (readings, outlines): (Vec<_>, Vec<_>) =
            source::in_parallel(&jobs, follow).into_iter().unzip();
        self.outlines.extend(outlines.into_iter().flatten());
        self.parsed.par_drain().for_each(drop);
        let mut readings = readings.into_iter();
        let mut next = |_| readings.next().unwrap_or(Reading::Absent);
        Ok(paths.iter().map(|path| (path.as_str(), sides.map(&mut next))).collect())
    }

    /// What [`source::outline`] would say of an uncommitted file with tests.
    fn outline(
        &self,
        side: Side,
        path: &str,
        helpers: &[String],
        reading: &Reading,
    ) -> Option<FileOutline> {
        let is_on_disk = side == Side::After && self.after.files.get(path) == Some(&Source::Disk);
        match reading {
            Reading::Read(facts) if is_on_disk && !facts.tests.is_empty() => Some(match helpers {
                [] => facts.outline(),
                _ => source::follow(self.module(side, path)?, &[]).ok()?.outline(),
            }),
            _ => None,
        }
    }

    fn version(&self, side: Side, path: &str) -> Version {
        (if self.differing.contains(path) { side } else { Side::Before }, path.to_owned())
    }

    fn module(&self, side: Side, path: &str) -> Option<&Module> {
        self.parsed.get(&self.version(side, path))?.as_ref().ok()
    }

    /// Parses both sides of these files.
    fn parse(&mut self, paths: &[String]) -> Result<()> {
        let mut files = HashMap::default();
        for path in paths {
            for side in SIDES {
                let version = self.version(side, path);
                match self.content(side, path)? {
                    Content::Text(file) if !self.parsed.contains_key(&version) => {
                        files.insert(version, file);
                    }
                    Content::Unreadable => {
                        self.parsed.insert(version, Err(Unreadable::TooLarge));
                    }
                    Content::Text(_) | Content::Absent => {}
                }
            }
        }
        let (versions, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        self.parsed.extend(versions.into_iter().zip(source::in_parallel(&files, Module::read)));
        Ok(())
    }

    fn follow(&self, side: Side, path: &str, helpers: &[String]) -> Reading {
        let helpers: Vec<_> = helpers.iter().filter_map(|path| self.module(side, path)).collect();
        match self.parsed.get(&self.version(side, path)) {
            None => Reading::Absent,
            Some(Err(cause)) => Reading::Unreadable(*cause),
            Some(Ok(module)) => {
                source::follow(module, &helpers).map_or_else(Reading::Unreadable, Reading::Read)
            }
        }
    }

    /// Nearest first. One that is unreadable on either side is left out of both, or its checks
    /// would seem to have come or gone.
    fn helpers(&mut self, side: Side, path: &str) -> Result<Vec<String>> {
        let mut found = vec![path.to_owned()];
        let mut newest = 0;
        for _ in 0..IMPORT_DEPTH {
            let mut imported = Vec::new();
            for importer in &found[newest..] {
                for helper in self.imports(side, importer)? {
                    if !found.contains(&helper) && !imported.contains(&helper) {
                        imported.push(helper);
                    }
                }
            }
            self.parse(&imported)?;
            newest = found.len();
            found.extend(imported.into_iter().filter(|helper| !self.is_unreadable(helper)));
        }
        self.imported.extend(found[1..].iter().cloned());
        Ok(found.split_off(1))
    }

    fn is_unreadable(&self, path: &str) -> bool {
        SIDES
            .into_iter()
            .any(|side| matches!(self.parsed.get(&self.version(side, path)), Some(Err(_))))
    }

    /// The test files that define something which this one calls.
    fn imports(&mut self, side: Side, path: &str) -> Result<Vec<String>> {
        let imports = self.module(side, path).map(|module| module.imports.clone());
        let mut candidates = Vec::new();
        for import in imports.unwrap_or_default() {
            if import.is_empty() || import.ends_with('/') {
                candidates.extend_from_slice(self.folder(&import)?);
            } else if self.is_test_support(&import) {
                candidates.push(import);
            }
        }
        candidates.retain(|other| {
            other != path && source::extensions_like(other) == source::extensions_like(path)
        });
        let mut needed = Vec::new();
        for candidate in candidates {
            if let Some(file) = self.content(side, &candidate)?.text()
                && self.module(side, path).is_some_and(|module| module.may_need(&file))
            {
                needed.push(candidate);
            }
        }
        Ok(needed)
    }

    fn folder(&mut self, folder: &str) -> Result<&[String]> {
        if !self.folders.contains_key(folder) {
            let mut paths = self.reader.paths(self.before, Some(folder))?;
            let is_inside =
                |path: &&String| path.strip_prefix(folder).is_some_and(|name| !name.contains('/'));
            paths.extend(self.differing.iter().filter(is_inside).cloned());
            let paths = paths.into_iter().filter(|path| self.is_test_support(path)).collect();
            self.folders.insert(folder.to_owned(), paths);
        }
        Ok(&self.folders[folder])
    }

    fn is_test_support(&self, path: &str) -> bool {
        // An import may name anything, and only a path inside the worktree can be asked about.
        path.split('/').all(|name| !matches!(name, "" | "." | ".."))
            && (source::is_test_support(path) || self.config.is_test(Path::new(path)))
    }
}
