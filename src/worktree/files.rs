//! Tells a worktree's content from its reports, its litter and the files that Shipgate writes.

use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice, ByteVec};
use foldhash::HashSet;

use crate::config::Config;
use crate::grade::file_kinds::{self, FileKind, Tracking};
use crate::model::case::Phase;
use crate::model::progress::NoProgress;
use crate::report::{self, Report};

const MAX_READ_WHOLE_BYTES: u64 = 64 << 10;

/// Paths, from the worktree's root, that are no content whatever they hold.
pub type ByProducts = HashSet<BString>;

/// The path as git would spell it, if it is inside `root`.
pub fn path_in(root: &Path, path: &Path) -> Option<BString> {
    let parts = path.strip_prefix(root).ok()?.iter().map(Vec::from_os_str_lossy);
    Some(bstr::join("/", parts).into())
}

pub struct Files {
    pub root: PathBuf,
    pub config: Config,
    pub by_products: ByProducts,
}

impl Files {
    pub fn kind_of(&self, path: &BStr, tracking: Tracking) -> FileKind {
        if self.by_products.contains(path) {
            return FileKind::ByProduct;
        }
        let is_report = || is_report(&self.locate(path));
        file_kinds::kind_of(&path.to_path_lossy(), tracking, &self.config, is_report)
    }

    pub fn is_documentation(&self, path: &[u8]) -> bool {
        self.config.is_documentation(&path.to_path_lossy())
    }

    pub fn locate(&self, path: &[u8]) -> PathBuf {
        self.root.join(path.to_path_lossy())
    }
}

fn is_report(path: &Path) -> bool {
    // Ordinary data can open as a report does, so a small file must be one to its end.
    let is_whole = |fits: fn(&Report) -> bool| {
        let is_large = path.metadata().is_ok_and(|file| file.len() > MAX_READ_WHOLE_BYTES);
        is_large || report::read_file(path, &NoProgress).as_ref().is_ok_and(fits)
    };
    let ran_to_its_end = |report: &Report| {
        let mut failures = report.cases.iter().filter_map(|case| case.outcome.failure());
        report.claimed_failure.is_none() && failures.all(|failure| failure.phase != Phase::Setup)
    };
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("xml" | "trx" | "tap") => report::is_report(path),
        Some("json" | "jsonl" | "ndjson") => report::is_report(path) && is_whole(|_| true),
        Some("txt" | "out") => report::is_report(path) && is_whole(ran_to_its_end),
        _ => false,
    }
}
