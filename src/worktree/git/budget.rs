//! How much of what is uncommitted one look at a worktree reads.

use bstr::{BStr, ByteSlice};
use foldhash::HashMap;

use super::version::Basis;

/// Git hashes some 150 MB a second, and reading alone is about ten times as quick.
pub const MAX_OBJECT_BYTES: u64 = 16 << 20;
const MAX_READ_BYTES: u64 = 64 << 20;
/// Of more untracked files than this, only a few are read.
pub const MAX_UNTRACKED_TO_READ: usize = 5000;
const READ_AMONG_MANY: usize = 500;

/// The bytes read so far. Files come smallest first, so that source code is what it is spent on.
#[derive(Default)]
pub struct Budget(u64);

impl Budget {
    pub fn spend(&mut self, size: u64) -> Basis {
        self.0 = self.0.saturating_add(size);
        if self.0 <= MAX_OBJECT_BYTES {
            Basis::Object
        } else if self.0 <= MAX_READ_BYTES {
            Basis::Bytes
        } else {
            Basis::Stat
        }
    }
}

/// For a file that only git's id can show to be as it was committed.
pub fn unwatched(size: u64) -> Basis {
    if size <= MAX_READ_BYTES { Basis::Object } else { Basis::Stat }
}

/// The positions of the untracked files to open. Among very many these are the ones in the
/// smallest folders, since data and build output come by the folder and new source files do not.
pub fn opened(untracked: &[&BStr]) -> Vec<usize> {
    let mut positions: Vec<_> = (0..untracked.len()).collect();
    if untracked.len() > MAX_UNTRACKED_TO_READ {
        let in_top_folder = files_in_same_folder(untracked, |path| path.find_byte(b'/'));
        let in_own_folder = files_in_same_folder(untracked, |path| path.rfind_byte(b'/'));
        positions.sort_by_key(|&at| (in_top_folder[at], in_own_folder[at]));
        positions.truncate(READ_AMONG_MANY);
    }
    positions
}

/// For each path, how many share its folder.
fn files_in_same_folder(paths: &[&BStr], folder_end: fn(&BStr) -> Option<usize>) -> Vec<usize> {
    let folders = paths.iter().map(|&path| &path[..folder_end(path).unwrap_or(0)]);
    let mut counts = HashMap::default();
    folders.clone().for_each(|folder| *counts.entry(folder).or_insert(0) += 1);
    folders.map(|folder| counts[folder]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn among_very_many_files_those_in_small_folders_are_opened() {
        let mut paths: Vec<_> =
            (0..MAX_UNTRACKED_TO_READ).map(|n| format!("data/{n}/row")).collect();
        let opened = |paths: &[String]| opened(&Vec::from_iter(paths.iter().map(BStr::new)));
        assert_eq!(opened(&paths).len(), MAX_UNTRACKED_TO_READ);

        paths.extend((0..1000).map(|n| format!("src/generated/{n}.py")));
        paths.extend(["src/new.py", "new.py"].map(String::from));
        let opened = opened(&paths);
        assert_eq!(opened.len(), READ_AMONG_MANY);
        assert_eq!([&paths[opened[0]], &paths[opened[1]]], ["new.py", "src/new.py"]);
    }

    #[test]
    fn the_budget_is_for_all_files_together() {
        let mut budget = Budget::default();
        let bases = [10, 10, 40, 40].map(|mebibytes| budget.spend(mebibytes << 20));
        assert_eq!(bases, [Basis::Object, Basis::Bytes, Basis::Bytes, Basis::Stat]);
    }
}
