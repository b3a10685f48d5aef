//! The changed files, and the mixes of their versions that can be run.

use super::edit::{Hunk, TestEdit};
use crate::model::outline::TestName;
use crate::model::tokens::TestLayout;

/// No language takes this for source, or for data.
const BROKEN: &str = ")(\" broken on purpose by shipgate, in its own copy\n";

/// A file's bytes, or None where there is no such file.
pub type Bytes = Option<Vec<u8>>;

#[derive(Default)]
pub struct Change {
    pub files: Vec<ChangedFile>,
    /// The installed packages may not be those of the base.
    pub touches_dependencies: bool,
}

pub struct ChangedFile {
    pub path: String,
    pub is_there: bool,
    /// With its test side and its code both as they were.
    pub base: Bytes,
    pub tests: Option<TestSide>,
    pub code: Option<CodeSide>,
}

pub struct TestSide {
    /// The file with its old test side, and with its new code if it has any.
    pub old: Bytes,
    pub edit: TestEdit,
    /// Before and after. None for a file that cannot be read.
    pub layouts: Option<[TestLayout; 2]>,
    /// The first that differs.
    pub line: u32,
    /// The same for the same edit.
    pub digest: u64,
}

#[derive(Default)]
pub struct CodeSide {
    /// The file with its old code, and with its new tests if it has any.
    pub undone: Bytes,
    pub hunks: Vec<Hunk>,
    /// The code alone, before and after.
    pub texts: [String; 2],
    pub inline_tests: String,
}

/// How the copy is to differ from the worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mix {
    Untouched,
    OldTests,
    OldTestsWithNewData,
    Base,
    Undone,
    FileUndone(String),
    /// A file, and the position of one of its hunks.
    HunkUndone(String, usize),
    Broken(Vec<String>),
}

impl Change {
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The files whose edits an old test can feel.
    pub fn test_edits(&self) -> impl Iterator<Item = (&str, &TestSide)> {
        let edits = self.files.iter().filter_map(|file| Some((&*file.path, file.tests.as_ref()?)));
        edits.filter(|(_, tests)| tests.edit != TestEdit::OnlyAdded)
    }

    /// Those of the changed files.
    pub fn old_tests(&self) -> impl Iterator<Item = &TestName> {
        let layouts = self.files.iter().filter_map(|file| file.tests.as_ref()?.layouts.as_ref());
        layouts.flat_map(|[before, _]| &before.tests).map(|(test, _)| &test.name)
    }

    /// The files whose code does something else now.
    pub fn code_edits(&self) -> impl Iterator<Item = (&str, &CodeSide)> {
        let edits = self.files.iter().filter_map(|file| Some((&*file.path, file.code.as_ref()?)));
        edits.filter(|(_, code)| !code.hunks.is_empty())
    }

    /// The files in which the mix differs from the worktree.
    pub fn files_of(&self, mix: &Mix) -> Vec<(String, Bytes)> {
        if let Mix::Broken(paths) = mix {
            return paths.iter().map(|path| (path.clone(), Some(BROKEN.into()))).collect();
        }
        self.files.iter().filter_map(|file| Some((file.path.clone(), file.in_mix(mix)?))).collect()
    }
}

impl ChangedFile {
    fn in_mix(&self, mix: &Mix) -> Option<Bytes> {
        let (tests, code) = (self.tests.as_ref(), self.code.as_ref());
        match mix {
            Mix::Base => Some(self.base.clone()),
            Mix::OldTests => Some(tests?.old.clone()),
            Mix::OldTestsWithNewData => {
                Some(tests.filter(|tests| tests.edit != TestEdit::Data)?.old.clone())
            }
            Mix::Undone => Some(code?.undone.clone()),
            Mix::FileUndone(path) if *path == self.path => Some(code?.undone.clone()),
            Mix::HunkUndone(path, position) if *path == self.path => {
                let CodeSide { hunks, texts: [before, after], inline_tests, .. } = code?;
                Some(Some((hunks.get(*position)?.undone(before, after) + inline_tests).into()))
            }
            _ => None,
        }
    }
}

impl CodeSide {
    /// The hunks that a test could notice, with their positions.
    pub fn parts(&self) -> impl Iterator<Item = (usize, &Hunk)> {
        self.hunks.iter().enumerate().filter(|(_, hunk)| !hunk.is_only_imports)
    }
}
