//! A test as its source names it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::term::{Digest, State};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestName {
    /// From the worktree's root.
    pub file: String,
    /// The classes, `describe` blocks or modules around it, outermost first.
    pub scopes: Vec<String>,
    /// A function's name, or a title with its placeholders as written.
    pub name: String,
}

impl Digest for TestName {
    fn feed(&self, state: &mut State) {
        (&self.file, &self.scopes, &self.name).feed(state);
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scopes.iter().try_for_each(|scope| write!(f, "{scope} > "))?;
        f.write_str(&self.name)
    }
}

/// Whether a test is skipped, expected to fail or shut out by an `only`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    #[default]
    None,
    Conditional,
    Always,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestOutline {
    pub name: TestName,
    /// What reports may call it instead: JUnit's `@DisplayName`, or under tape a subtest's title.
    pub display_names: Vec<String>,
    pub line: u32,
    pub skip: Skip,
}

/// A class that extends others, and so may inherit tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subclass {
    pub name: String,
    pub parents: Vec<String>,
}

/// The tests that can be read in one file. The default is that of a file that cannot be read at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileOutline {
    pub tests: Vec<TestOutline>,
    pub subclasses: Vec<Subclass>,
    /// All of the file parsed, so that a test which is not listed is not there.
    pub is_whole: bool,
}
