//! What source files say, in the same terms for every language. `source` finds these facts and
//! `grade::audit` compares them.

use std::ops::Range;
use std::sync::Arc;

use super::outline::{FileOutline, Skip, Subclass, TestName, TestOutline};
use super::term::{Digest, Form, State, Term, TermPool, digest};
use super::text::{head, one_line};

const MAX_EXCERPT_BYTES: usize = 240;

#[derive(Debug)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

/// A piece of a file, to show to a person.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub file: Arc<SourceFile>,
    pub line: u32,
    pub bytes: Range<usize>,
}

impl Excerpt {
    /// The start of a file whose text is not needed.
    pub fn start_of(path: &str) -> Self {
        let file = Arc::new(SourceFile { path: path.to_owned(), text: String::new() });
        Self { file, line: 1, bytes: 0..0 }
    }

    /// It, and some of what is beside it on its first and last line.
    pub fn in_context(&self) -> &str {
        let (text, Range { start, end }) = (&*self.file.text, self.bytes.clone());
        let from = text.floor_char_boundary(start.saturating_sub(MAX_EXCERPT_BYTES));
        let to = text.floor_char_boundary(end + MAX_EXCERPT_BYTES);
        let left = text.get(from..start).and_then(|left| left.rfind('\n'));
        let right = text.get(end..to).and_then(|right| right.find('\n'));
        let bytes = left.map_or(from, |left| from + left)..right.map_or(to, |right| end + right);
        text.get(bytes).unwrap_or_default().trim()
    }

    /// Its start, on one line.
    pub fn text(&self) -> String {
        let text = self.file.text.get(self.bytes.clone()).unwrap_or_default();
        head(&one_line(&head(text, 8 * MAX_EXCERPT_BYTES)), MAX_EXCERPT_BYTES).into_owned()
    }
}

/// How sure it is, from a file's path alone, that a runner looks for tests in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collected {
    No,
    /// It lies among tests, but runners take such a name only when told to.
    IfConfigured,
    Yes,
}

/// One version of a test file.
#[derive(Debug)]
pub enum Reading {
    Absent,
    Unreadable(Unreadable),
    Read(FileFacts),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    UnknownLanguage,
    /// Or it cannot be opened.
    TooLarge,
    /// It has NUL bytes, as UTF-16 without a byte-order mark does.
    NotText,
    Generated,
    /// It nests too deep, or takes too long to parse or to follow.
    TooComplex,
}

#[derive(Debug, Default)]
pub struct FileFacts {
    pub tests: Vec<TestFacts>,
    pub helpers: Vec<Helper>,
    pub classes: Vec<Class>,
    pub submodules: Vec<Submodule>,
    /// The tests and classes that never run, since a later one has the same name.
    pub shadowed: Vec<(TestName, Excerpt)>,
    /// The pieces that the grammar does not understand. The rest is read without them.
    pub unparsed: Vec<Excerpt>,
    /// Some of its code looks like tests, but of no known library.
    pub has_unknown_tests: bool,
}

impl FileFacts {
    pub fn outline(&self) -> FileOutline {
        let tests = self.tests.iter().map(|test| test.outline.clone()).collect();
        FileOutline { tests, subclasses: self.subclasses(), is_whole: self.unparsed.is_empty() }
    }

    pub fn subclasses(&self) -> Vec<Subclass> {
        let subclass = |class: &Class| Subclass {
            name: class.name.clone(),
            parents: class.parents.iter().map(|parent| parent.name.clone()).collect(),
        };
        self.classes.iter().filter(|class| !class.parents.is_empty()).map(subclass).collect()
    }
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub declaration: Excerpt,
    /// A runner runs the tests that it inherits.
    pub is_run: bool,
    pub parents: Vec<Parent>,
}

/// A class or an interface that another extends.
#[derive(Debug)]
pub struct Parent {
    pub name: String,
    /// The names of the tests that it hands down, if it could be found.
    pub tests: Vec<String>,
}

/// What the tests of other files may depend on.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    CheckingFunction {
        name: String,
        /// A hash of its code, and of the checking functions that it calls in its file.
        body: u64,
        /// It has a check of a known library, and not just a word such as `verify`.
        is_certain: bool,
    },
    /// It may skip the tests of the classes that extend it.
    SkippingClass(String),
    /// Its tests run only in the classes that extend it.
    AbstractClass(String),
}

impl Helper {
    pub fn name(&self) -> &str {
        let (Self::CheckingFunction { name, .. }
        | Self::SkippingClass(name)
        | Self::AbstractClass(name)) = self;
        name
    }
}

/// A file that is built only because another names it, as Rust's `mod tests;` does.
#[derive(Debug)]
pub struct Submodule {
    pub path: String,
    pub is_for_tests: bool,
    pub skip: Skip,
    pub skipped_by: Option<Excerpt>,
}

/// A test with its helpers followed and its tables unrolled.
#[derive(Clone, Debug)]
pub struct TestFacts {
    pub outline: TestOutline,
    pub collected: Collected,
    pub declaration: Excerpt,
    pub skipped_by: Option<Excerpt>,
    pub checks: Vec<Check>,
    /// The calls that it makes for their effect.
    pub steps: Vec<Step>,
    /// Their titles, where those are written out.
    pub subtests: Vec<Arc<str>>,
}

impl TestFacts {
    /// Makes it small enough to be kept with a hundred thousand others.
    pub fn compact(&mut self, pool: &mut TermPool) {
        for check in &mut self.checks {
            check.claim = check.claim.map(&mut |term| pool.share(term));
            check.row = check.row.as_ref().map(|row| pool.share(row));
        }
        self.steps.iter_mut().for_each(|step| step.call = pool.share(&step.call));
        // A copy leaves no gap beside it in the heap, as shrinking in place would.
        (self.checks, self.steps) = (self.checks.clone(), self.steps.clone());
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub call: Term,
    pub written: Excerpt,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub claim: Claim,
    pub standing: Standing,
    /// It can fail, but is not there in order to: an `unwrap`, say.
    pub is_incidental: bool,
    pub written: Excerpt,
    /// The test's own call, if the check is in a helper.
    pub call_site: Option<Excerpt>,
    /// The skip, return or condition that can keep it from running.
    pub bypassed_by: Option<Excerpt>,
    pub row: Option<Term>,
    /// The title of the subtest that holds it, if that is written out.
    pub subtest: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Enforced,
    /// It runs only under some condition.
    Conditional,
    /// A skip or a return always comes first.
    Skipped,
    /// It is always true, or unreachable, or its failure is dropped.
    Ineffective,
}

impl Check {
    pub fn can_fail(&self) -> bool {
        self.standing <= Standing::Conditional
    }

    /// Whether a known library says what it asks, as opposed to its being named like a check.
    pub fn is_understood(&self) -> bool {
        !self.is_incidental && self.claim.demand != Demand::unknown()
    }

    /// Whether it can fail and is there in order to.
    pub fn is_real(&self) -> bool {
        self.can_fail() && !self.is_incidental
    }
}

/// What a check asks of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub subject: Term,
    pub demand: Demand,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The value may hold wildcards.
    Equals(Term),
    Near {
        value: Term,
        tolerance: Term,
        /// The test gave no tolerance, and its library's allows only for rounding.
        is_default: bool,
    },
    Above {
        limit: Term,
        or_equal: bool,
    },
    Below {
        limit: Term,
        or_equal: bool,
    },
    /// It has this element, substring, prefix, pattern or subset.
    Includes(Term),
    HasType(Term),
    Truthy,
    /// A wildcard stands for any type, or any message.
    Raises {
        class: Term,
        message: Term,
    },
    Not(Box<Demand>),
    AnyOf(Vec<Claim>),
    /// An assertion whose meaning is not known, as its name and arguments.
    Other(Term),
}

impl Demand {
    /// It is part of findings' ids, so a variant keeps its number.
    pub fn number(&self) -> u64 {
        match self {
            Self::Equals(_) => 0,
            Self::Near { .. } => 1,
            Self::Above { .. } => 2,
            Self::Below { .. } => 3,
            Self::Includes(_) => 4,
            Self::HasType(_) => 5,
            Self::Truthy => 6,
            Self::Raises { .. } => 7,
            Self::Not(_) => 8,
            Self::AnyOf(_) => 9,
            Self::Other(_) => 10,
        }
    }

    /// The values that it mentions.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Equals(term) | Self::Includes(term) | Self::HasType(term) | Self::Other(term) => {
                vec![term]
            }
            Self::Above { limit, .. } | Self::Below { limit, .. } => vec![limit],
            Self::Near { value, tolerance, .. } => vec![value, tolerance],
            Self::Raises { class, message } => vec![class, message],
            Self::Truthy => Vec::new(),
            Self::Not(demand) => demand.terms(),
            Self::AnyOf(claims) => claims.iter().flat_map(Claim::terms).collect(),
        }
    }

    fn map(&self, f: &mut dyn FnMut(&Term) -> Term) -> Self {
        match *self {
            Self::Equals(ref value) => Self::Equals(f(value)),
            Self::Near { ref value, ref tolerance, is_default } => {
                Self::Near { value: f(value), tolerance: f(tolerance), is_default }
            }
            Self::Above { ref limit, or_equal } => Self::Above { limit: f(limit), or_equal },
            Self::Below { ref limit, or_equal } => Self::Below { limit: f(limit), or_equal },
            Self::Includes(ref part) => Self::Includes(f(part)),
            Self::HasType(ref class) => Self::HasType(f(class)),
            Self::Truthy => Self::Truthy,
            Self::Raises { ref class, ref message } => {
                Self::Raises { class: f(class), message: f(message) }
            }
            Self::Not(ref demand) => Self::Not(Box::new(demand.map(f))),
            Self::AnyOf(ref claims) => {
                Self::AnyOf(claims.iter().map(|claim| claim.map(f)).collect())
            }
            Self::Other(ref assertion) => Self::Other(f(assertion)),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Not(demand) => *demand,
            Self::Above { limit, or_equal } => Self::Below { limit, or_equal: !or_equal },
            Self::Below { limit, or_equal } => Self::Above { limit, or_equal: !or_equal },
            demand => Self::Not(Box::new(demand)),
        }
    }

    pub fn is_negation(&self) -> bool {
        matches!(self, Self::Not(_))
    }

    /// True or false, if that is all that it asks for.
    pub fn expected_truth(&self) -> Option<bool> {
        match self {
            Self::Truthy => Some(true),
            Self::Not(demand) if **demand == Self::Truthy => Some(false),
            _ => None,
        }
    }

    /// What a call asks that is taken for a check, but cannot be followed.
    pub fn unknown() -> Self {
        Self::Other(Term::nothing())
    }

    pub fn null() -> Self {
        Self::Equals(Term::leaf(Form::Null))
    }
}

impl Claim {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        std::iter::once(&self.subject).chain(self.demand.terms())
    }

    /// With each of its terms replaced.
    pub fn map(&self, f: &mut dyn FnMut(&Term) -> Term) -> Self {
        Self { subject: f(&self.subject), demand: self.demand.map(f) }
    }

    /// The same for `a == b` as for `b == a`.
    pub fn digest(&self) -> u64 {
        match &self.demand {
            Demand::Equals(value) => digest(&self.subject).wrapping_add(digest(value)),
            _ => digest(self),
        }
    }
}

impl Digest for Claim {
    fn feed(&self, state: &mut State) {
        (&self.subject, &self.demand).feed(state);
    }
}

impl Digest for Demand {
    fn feed(&self, state: &mut State) {
        self.number().feed(state);
        match self {
            Self::Above { limit, or_equal } | Self::Below { limit, or_equal } => {
                (limit, or_equal).feed(state);
            }
            Self::Not(demand) => demand.feed(state),
            Self::AnyOf(claims) => claims.feed(state),
            _ => self.terms().iter().for_each(|term| term.feed(state)),
        }
    }
}

/// A function, type, field, constant or parameter of the code under test.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// Of its text without its name, so that a renamed one is recognised. None if that is short.
    pub body: Option<u64>,
}

/// A branch or a table entry that gives literals for literals.
#[derive(Clone, Debug)]
pub struct Answer {
    pub inputs: Vec<Term>,
    pub outputs: Vec<Term>,
    pub written: Excerpt,
}
