//! Reads the files of a change on both its sides, and takes each apart into test side and code.

use std::fs;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use xxhash_rust::xxh3::xxh3_64;

use crate::config::Config;
use crate::grade::audit::{Comparison, FindingKind};
use crate::grade::base::earlier::{EarlierFile, EarlierFiles};
use crate::grade::content::FileChange;
use crate::grade::proof::change::{Bytes, Change, ChangedFile, CodeSide, TestSide};
use crate::grade::proof::edit::{self, Hunk, TestEdit, Text};
use crate::grade::proof::record::Reason;
use crate::grade::proof::side::{self, Side};
use crate::model::error::Result;
use crate::model::facts::SourceFile;
use crate::model::term::digest;
use crate::source::{self, Split};
use crate::store::Tx;
use crate::worktree::Worktree;
use crate::worktree::git::revisions::{Blob, BlobReader};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;
const TOO_LARGE: &str = "the change has over 10,000 files or 256 MB. Ignore the generated ones";

/// Some files of the work.
pub type Paths<'a> = [(&'a BString, &'a FileChange)];

pub struct ChangeReader<'a> {
    pub tx: &'a Tx<'a>,
    pub worktree: &'a Worktree,
    pub base: &'a EarlierFiles,
    /// The base against the worktree.
    pub audit: &'a Comparison,
}

/// One file, before and after.
struct Versions {
    path: String,
    side: Side,
    bytes: [Bytes; 2],
}

pub fn side_of(path: &BString, config: &Config) -> Side {
    let path = path.to_str_lossy();
    Side::of(&path, config, source::is_test_support(&path))
}

impl ChangeReader<'_> {
    /// The inner error says why nothing can be tried.
    pub fn read(&self, paths: &Paths) -> Result<std::result::Result<Change, Reason>> {
        let mut contested = self.base.contested.iter().map(|it| &it.changes);
        if contested.any(|theirs| paths.iter().any(|(path, _)| theirs.contains_key(*path))) {
            return Ok(Err(Reason::Merged));
        }
        let (mut blobs, mut files, mut size) = (None, Vec::new(), 0);
        for &(path, change) in paths {
            // What cannot be had on both sides stays as it is in every run.
            let Some((before, after)) = self.at_base(&mut blobs, path, change)?.zip(self.now(path))
            else {
                continue;
            };
            size += [&before, &after].into_iter().flatten().map(Vec::len).sum::<usize>();
            if size > MAX_BYTES || paths.len() > MAX_FILES {
                return Ok(Err(Reason::NoCopy(TOO_LARGE.to_owned())));
            }
            let side = side_of(path, self.worktree.config());
            files.push(Versions { path: path.to_string(), side, bytes: [before, after] });
        }
        let touches_dependencies = files.iter().any(Versions::touches_dependencies);
        let audit = self.audit;
        let files = source::in_parallel(&files, |file| file.take_apart(audit));
        Ok(Ok(Change { files: files.into_iter().flatten().collect(), touches_dependencies }))
    }

    fn at_base(
        &self,
        blobs: &mut Option<BlobReader>,
        path: &BString,
        change: &FileChange,
    ) -> Result<Option<Bytes>> {
        let Some(version) = change.before else { return Ok(Some(None)) };
        let commit = match self.base.files.get(path) {
            Some(EarlierFile { commit: Some(commit), .. }) => Some(commit.clone()),
            _ => self
                .worktree
                .head()
                .filter(|_| self.worktree.committed_version(path) == Some(version)),
        };
        let Some(commit) = commit else { return Ok(self.tx.source(version)?.map(Some)) };
        let blobs = match blobs {
            Some(blobs) => blobs,
            unstarted => unstarted.insert(BlobReader::start(self.worktree.root())?),
        };
        Ok(match blobs.read(&commit, &path.to_str_lossy(), MAX_BYTES)? {
            Blob::Bytes(bytes) => Some(Some(bytes)),
            Blob::Absent | Blob::Unreadable => None,
        })
    }

    fn now(&self, path: &BString) -> Option<Bytes> {
        let file = self.worktree.locate(path);
        match file.symlink_metadata() {
            Err(_) => Some(None),
            Ok(it) if it.is_file() && it.len() <= MAX_BYTES as u64 => fs::read(file).ok().map(Some),
            Ok(_) => None,
        }
    }
}

impl Versions {
    fn texts(&self) -> [String; 2] {
        let text = |bytes: &Bytes| {
            encoding_rs::UTF_8.decode(bytes.as_deref().unwrap_or_default()).0.replace("\r\n", "\n")
        };
        self.bytes.each_ref().map(text)
    }

    fn file(&self, text: &str) -> SourceFile {
        SourceFile { path: self.path.clone(), text: text.to_owned() }
    }

    fn touches_dependencies(&self) -> bool {
        self.side == Side::Manifest && side::lists_packages(&self.path) && {
            let [before, after] = self.texts();
            source::differ_in_dependencies(&self.path, &before, &after)
        }
    }

    fn take_apart(&self, audit: &Comparison) -> Option<ChangedFile> {
        let ([before, after], texts) = (&self.bytes, self.texts());
        let mut file = ChangedFile {
            path: self.path.clone(),
            is_there: after.is_some(),
            base: before.clone(),
            tests: None,
            code: None,
        };
        match self.side {
            Side::TestCode | Side::Data | Side::Settings => {
                file.tests = Some(self.test_side(before.clone(), &texts));
            }
            Side::Manifest => {
                file.base = self.with_old_settings(&texts, audit)?;
                file.tests = Some(self.test_side(file.base.clone(), &texts));
            }
            Side::Incidental => {
                file.code = Some(CodeSide { undone: before.clone(), ..CodeSide::default() });
            }
            Side::Code => (file.tests, file.code) = self.with_inline_tests(&texts),
        }
        Some(file)
    }

    /// None if the runner's settings in it are as they were.
    fn with_old_settings(
        &self,
        [before, after]: &[String; 2],
        audit: &Comparison,
    ) -> Option<Bytes> {
        if self.bytes.iter().all(Option::is_some)
            && let Some(joined) = source::with_old_settings(&self.path, before, after)
        {
            return (joined != *after).then(|| Some(joined.into()));
        }
        let mut findings = audit.findings.iter().filter(|it| it.file == self.path);
        let is_narrowed = findings.any(|it| it.kind == FindingKind::HarnessChanged);
        (is_narrowed || side::edits_test_settings(&self.path, before, after))
            .then(|| self.bytes[0].clone())
    }

    fn with_inline_tests(&self, texts: &[String; 2]) -> (Option<TestSide>, Option<CodeSide>) {
        let [old, new] = texts.each_ref().map(|it| source::split_inline_tests(&self.file(it)));
        let has_tests = !old.tests.is_empty() || !new.tests.is_empty();
        let joined = |side: usize, code: &Split, tests: &Split| {
            let bytes = self.bytes[side].as_ref()?;
            Some(if has_tests { (code.code.clone() + &tests.tests).into() } else { bytes.clone() })
        };
        // Tests that came or went with their file have no other code to run on.
        let tests = (old.tests != new.tests && self.bytes.iter().all(Option::is_some)).then(|| {
            let tests =
                self.test_side(joined(1, &new, &old), &[&old, &new].map(|it| it.tests.clone()));
            let start = new.tests.trim_start().lines().next().and_then(|it| texts[1].find(it));
            TestSide { line: texts[1][..start.unwrap_or(0)].lines().count() as u32 + 1, ..tests }
        });
        let code = (old.code != new.code || !has_tests).then(|| {
            let undone = joined(0, &old, &new);
            let texts = [old.code, new.code];
            CodeSide { undone, hunks: self.hunks(&texts), texts, inline_tests: new.tests }
        });
        (tests, code)
    }

    fn hunks(&self, texts: &[String; 2]) -> Vec<Hunk> {
        let tokens = texts.each_ref().map(|text| source::tokens(&self.file(text)));
        let [before, after] = [0, 1].map(|it| Text { text: &texts[it], tokens: &tokens[it] });
        edit::hunks(before, after)
    }

    fn test_side(&self, old: Bytes, texts: &[String; 2]) -> TestSide {
        let layout = |text: &String| source::test_layout(&Arc::new(self.file(text)));
        let is_source = matches!(self.side, Side::TestCode | Side::Code);
        let layouts = is_source.then(|| Some([layout(&texts[0])?, layout(&texts[1])?])).flatten();
        let by_layout = layouts.as_ref().map(|[before, after]| TestEdit::between(before, after));
        let needs_hunks = self.side != Side::Data && by_layout != Some(TestEdit::OnlyAdded);
        let hunks = if needs_hunks { self.hunks(texts) } else { Vec::new() };
        let edit = match (self.side, by_layout) {
            (_, Some(edit)) => edit,
            (Side::Data, _) if old.is_none() => TestEdit::OnlyAdded,
            (Side::Data, _) => TestEdit::Data,
            _ if hunks.is_empty() => TestEdit::OnlyAdded,
            (Side::TestCode, _) if side::is_named_as_tests(&self.path) => TestEdit::Tests,
            _ => TestEdit::Support,
        };
        let same =
            texts[0].lines().zip(texts[1].lines()).take_while(|(old, new)| old == new).count();
        let line =
            hunks.iter().find(|it| !it.is_only_imports).map_or(same as u32 + 1, |it| it.line);
        let digest = match &hunks[..] {
            [] => xxh3_64(self.bytes[1].as_deref().unwrap_or_default()),
            hunks => digest(Vec::from_iter(hunks.iter().map(|hunk| hunk.digest))),
        };
        TestSide { old, edit, layouts, line, digest }
    }
}
