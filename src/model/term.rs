//! A value in a test, in no particular language, with its variables replaced by what they hold.

mod digest;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use foldhash::HashSet;

pub use self::digest::{Digest, State, digest};

/// The field under which a record or a list holds the name of its type.
pub const CLASS_FIELD: &str = "";

/// The comments give each form's parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Text(Arc<str>),
    /// The shortest decimal spelling, so that `1_000` and `1e3` are one number.
    Number(Arc<str>),
    Bool(bool),
    Null,
    /// Matches anything: `_`, `mock.ANY`, `expect.anything()`.
    Wildcard,
    Name(Arc<str>),
    /// The object.
    Member(Arc<str>),
    /// The object and the key.
    Index,
    /// What is called, then the arguments.
    Call,
    List,
    /// Fields and entries.
    Record,
    /// The value of a record's field or of a named argument.
    Field(Arc<str>),
    /// A key that is no name, and its value.
    Entry,
    /// The operands of an operator, spelt as in C. `>`, `>=` and `!=` are written with the others.
    Operator(&'static str),
    /// The subject and the arguments of an assertion with this name, such as `toBeCloseTo`.
    Matcher(Arc<str>),
    /// Anything else, which is only ever compared.
    Other(&'static str),
}

/// It is part of findings' ids, so a variant keeps its number.
impl Digest for Form {
    fn feed(&self, state: &mut State) {
        let (number, text): (u64, Option<&str>) = match self {
            Self::Text(text) => (0, Some(text)),
            Self::Number(digits) => (1, Some(digits)),
            Self::Bool(value) => return (2_u64, value).feed(state),
            Self::Null => (3, None),
            Self::Wildcard => (4, None),
            Self::Name(name) => (5, Some(name)),
            Self::Member(name) => (6, Some(name)),
            Self::Index => (7, None),
            Self::Call => (8, None),
            Self::List => (9, None),
            Self::Record => (10, None),
            Self::Field(name) => (11, Some(name)),
            Self::Entry => (12, None),
            Self::Operator(sign) => (13, Some(sign)),
            Self::Matcher(name) => (14, Some(name)),
            Self::Other(kind) => (15, Some(kind)),
        };
        number.feed(state);
        text.inspect(|text| text.feed(state));
    }
}

/// Cheap to clone and to compare.
#[derive(Clone, Debug)]
pub struct Term(Arc<Node>);

#[derive(Debug)]
struct Node {
    form: Form,
    parts: Box<[Term]>,
    digest: u64,
    size: usize,
    depth: usize,
}

impl Term {
    pub fn new(form: Form, mut parts: Vec<Term>) -> Self {
        if matches!(form, Form::Record | Form::Call) {
            // The order of named parts means nothing.
            parts.sort_by(|a, b| a.field_name().cmp(&b.field_name()));
        }
        let size = parts.iter().fold(1, |size: usize, part| size.saturating_add(part.size()));
        let depth = parts.iter().map(|part| part.depth() + 1).max().unwrap_or(0);
        Self(Arc::new(Node {
            digest: digest((&form, &parts)),
            form,
            parts: parts.into(),
            size,
            depth,
        }))
    }

    pub fn leaf(form: Form) -> Self {
        Self::new(form, Vec::new())
    }

    /// The value of a statement.
    pub fn nothing() -> Self {
        static NOTHING: LazyLock<Term> = LazyLock::new(|| Term::leaf(Form::Other("nothing")));
        NOTHING.clone()
    }

    pub fn number(value: f64) -> Self {
        Self::leaf(Form::Number(value.to_string().into()))
    }

    pub fn form(&self) -> &Form {
        &self.0.form
    }

    pub fn parts(&self) -> &[Term] {
        &self.0.parts
    }

    /// How many terms `walk` visits.
    pub fn size(&self) -> usize {
        self.0.size
    }

    pub fn depth(&self) -> usize {
        self.0.depth
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Form::Number(digits) = self.form() { digits.parse().ok() } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Form::Text(text) = self.form() { Some(text) } else { None }
    }

    pub fn field_name(&self) -> Option<&str> {
        if let Form::Field(name) = self.form() { Some(name) } else { None }
    }

    /// The value of a record's field, or of a call's named argument.
    pub fn field(&self, name: &str) -> Option<&Term> {
        self.parts().iter().find(|part| part.field_name() == Some(name))?.parts().first()
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.form(), Form::Text(_) | Form::Number(_) | Form::Bool(_) | Form::Null)
    }

    /// The last name in a path or a call: `total` in `cart.total(2)`.
    pub fn head(&self) -> Option<&str> {
        match self.form() {
            Form::Name(name) | Form::Member(name) => Some(name),
            Form::Call | Form::Index => self.parts().first()?.head(),
            _ => None,
        }
    }

    /// This term and all those inside it, in the order written.
    pub fn walk(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            pending.extend(term.parts().iter().rev());
            Some(term)
        })
    }

    pub fn literals(&self) -> impl Iterator<Item = &Term> {
        self.walk().filter(|term| term.is_literal())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.walk().filter_map(|term| match term.form() {
            Form::Name(name) | Form::Member(name) | Form::Field(name) => Some(&**name),
            _ => None,
        })
    }

    /// The smallest parts of the two that hold their first difference.
    pub fn difference<'t>(&'t self, other: &'t Self) -> (&'t Self, &'t Self) {
        let is_alike = self.form() == other.form() && self.parts().len() == other.parts().len();
        let inner = self.parts().iter().zip(other.parts()).find(|(own, other)| own != other);
        inner.filter(|_| is_alike).map_or((self, other), |(own, other)| own.difference(other))
    }

    /// The same, but with each text of several lines moved to the left margin. Such a text moves
    /// with the code around it, as when a test leaves its module or class.
    pub fn unindented(&self) -> Self {
        let Some((first, rest)) = self.as_text().and_then(|text| text.split_once('\n')) else {
            return Self::new(
                self.form().clone(),
                self.parts().iter().map(Self::unindented).collect(),
            );
        };
        let indent = |line: &str| line.find(|c| c != ' ' && c != '\t');
        let margin = rest.lines().filter_map(indent).min().unwrap_or(0);
        let lines = rest.split('\n').map(|line| indent(line).map_or("", |_| &line[margin..]));
        let text = [first].into_iter().chain(lines).collect::<Vec<_>>().join("\n");
        Self::leaf(Form::Text(text.into()))
    }

    /// A digest in which all literals, and all lists of them, are alike.
    pub fn shape(&self) -> u64 {
        let shapes: Vec<_> = self.parts().iter().map(Self::shape).collect();
        let is_data = *self.form() == Form::List && shapes.iter().all(|&shape| shape == 0);
        if self.is_literal() || is_data { 0 } else { digest((self.form(), shapes)) }
    }
}

/// Holds each distinct term once. Most of a test is in its other version too, and in its neighbours.
#[derive(Default)]
pub struct TermPool(HashSet<Term>);

impl TermPool {
    /// An equal term, which takes no memory that another from this pool has taken.
    pub fn share(&mut self, term: &Term) -> Term {
        if let Some(known) = self.0.get(term) {
            return known.clone();
        }
        let parts = term.parts().iter().map(|part| self.share(part)).collect();
        let shared = Term(Arc::new(Node { form: term.form().clone(), parts, ..*term.0 }));
        self.0.insert(shared.clone());
        shared
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.digest);
    }
}

impl Digest for Term {
    fn feed(&self, state: &mut State) {
        self.0.digest.feed(state);
    }
}

/// Close enough to any of the languages for a person to recognise a table's row.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |parts: &[Term]| parts.iter().map(Term::to_string).collect::<Vec<_>>().join(", ");
        match (self.form(), self.parts()) {
            (Form::Text(text), _) => write!(f, "{text:?}"),
            (Form::Number(text) | Form::Name(text), _) => f.write_str(text),
            (Form::Bool(value), _) => value.fmt(f),
            (Form::Null, _) => f.write_str("null"),
            (Form::Member(name), [object]) => write!(f, "{object}.{name}"),
            (Form::Index, [object, key]) => write!(f, "{object}[{key}]"),
            (Form::Call, [callee, arguments @ ..]) => write!(f, "{callee}({})", list(arguments)),
            (Form::List, items) => write!(f, "[{}]", list(items)),
            (Form::Record, fields) => write!(f, "{{{}}}", list(fields)),
            (Form::Field(name), [class]) if **name == *CLASS_FIELD => class.fmt(f),
            (Form::Field(name), [value]) => write!(f, "{name}: {value}"),
            (Form::Entry, [key, value]) => write!(f, "{key}: {value}"),
            (Form::Operator(sign), [left, right]) => write!(f, "{left} {sign} {right}"),
            (Form::Other("unknown"), [inner]) => inner.fmt(f),
            _ => f.write_str("…"),
        }
    }
}
