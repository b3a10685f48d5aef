//! The small language that every source file is translated into: just enough to follow a test.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::model::facts::{Excerpt, SourceFile};
use crate::model::names::is_listed;
use crate::model::term::{CLASS_FIELD, Form, Term};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub line: u32,
    pub start: usize,
    pub end: usize,
}

/// Code has the same digest wherever it stands.
impl Hash for Span {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Span {
    /// A file's start.
    pub const FILE: Self = Self { line: 1, start: 0, end: 0 };

    pub fn in_file(self, file: &Arc<SourceFile>) -> Excerpt {
        Excerpt { file: Arc::clone(file), line: self.line, bytes: self.start..self.end }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub enum Code {
    #[default]
    Nothing,
    Literal(Term),
    Name(Arc<str>),
    /// A value made of its parts' values.
    Compound(Form, Vec<Code>),
    Call(Box<Call>),
    /// With a name, it is defined for the whole block that it stands in.
    Function(Box<Function>),
    /// Gives values to new variables.
    Declare(Box<Binding>),
    /// Gives values to variables that may exist.
    Assign(Box<Binding>),
    Block(Vec<Code>),
    If(Box<If>),
    Each(Box<Each>),
    Return(Box<Code>, Span),
    /// `continue` or `break`.
    NextRound(Span),
    Check(Box<Assertion>),
    /// Fails the test.
    Fail(Span),
    /// Raises an error, which a test may mean as a failure or as a stub's behaviour.
    Throw(Span),
    /// Skips the test, or expects it to fail. Outside a test it applies to the whole suite.
    Skip(Span),
    /// Code whose failures are caught or never seen.
    CannotFail(Box<Code>),
    /// A statement whose result is dropped, so that nothing waits for it if it is asynchronous.
    Unawaited(Box<Code>),
    Suite(Box<Titled>),
    /// Inside another test it is a subtest.
    Test(Box<Titled>),
    /// A test or a class of this name that a later one replaces.
    Shadowed(Arc<str>, Span),
    /// Brings a file into the build, at one of these paths.
    Submodule {
        paths: Vec<String>,
        is_for_tests: bool,
    },
}

#[derive(Clone, Debug, Hash)]
pub struct Call {
    pub callee: Code,
    pub arguments: Vec<Code>,
    pub span: Span,
    /// It is handed the means to fail the test, so it checks something even if it cannot be found.
    pub is_check: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Function {
    pub name: Option<Arc<str>>,
    /// Each a pattern, and its default if it has one. A method's receiver is not among them.
    pub parameters: Vec<Binding>,
    pub body: Code,
    pub is_async: bool,
    pub span: Span,
}

#[derive(Clone, Debug, Hash)]
pub struct Binding {
    /// A name, or a list or record of patterns.
    pub pattern: Code,
    pub value: Code,
}

#[derive(Clone, Debug, Hash)]
pub struct If {
    pub condition: Code,
    pub then: Code,
    pub otherwise: Code,
    pub span: Span,
}

#[derive(Clone, Debug, Hash)]
pub struct Each {
    pub pattern: Code,
    pub items: Code,
    pub body: Code,
}

#[derive(Clone, Debug, Hash)]
pub struct Assertion {
    pub condition: Code,
    pub span: Span,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Plain,
    /// It does nothing unless its result is awaited or used.
    Deferred,
    /// See [`crate::model::facts::Check::is_incidental`].
    Incidental,
    /// Nothing comes of it, as of an `if` or a `try` with no failure in it. It may once have been a check.
    Idle,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Titled {
    /// Empty for a subtest whose title is computed.
    pub title: String,
    pub display_name: Option<String>,
    pub span: Span,
    /// The classes that it extends, whose skips are its own too.
    pub parents: Vec<String>,
    /// See [`crate::model::facts::Helper::AbstractClass`].
    pub is_abstract: bool,
    /// It goes on with the earlier suites of its title, and so has their skips.
    pub is_continued: bool,
    /// It is marked `only`.
    pub is_focused: bool,
    /// Skips and conditions around them, which come before the body.
    pub marks: Vec<Code>,
    pub body: Code,
}

/// A `catch` or `except` clause.
pub struct Handler {
    pub class: Code,
    /// A failed assertion is of that class.
    pub catches_failures: bool,
    pub variable: Code,
    pub body: Code,
}

/// To how many decimal places two numbers must agree, if only rounding is allowed for.
pub const DEFAULT_PLACES: f64 = 7.0;

/// A row of a table with marks of its own: the marks, then the row.
pub const MARKED_ROW: Form = Form::Other("marked row");
/// A string with values put into it: its pieces.
pub const JOINED: Form = Form::Other("joined");
/// A condition that has to hold for just one of a collection's items.
pub const FOR_SOME: Form = Form::Other("for some");
/// The pattern that takes all the remaining arguments, or the list that supplies them.
pub const SPREAD: Form = Form::Other("spread");

impl Code {
    pub fn leaf(form: Form) -> Self {
        Self::Literal(Term::leaf(form))
    }

    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn text(text: &str) -> Self {
        Self::leaf(Form::Text(text.into()))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Compound(Form::List, items.into_iter().collect())
    }

    /// Code that matters only for what is inside it.
    pub fn other(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Compound(Form::Other("code"), parts.into_iter().collect())
    }

    pub fn member(self, name: &str) -> Self {
        Self::Compound(Form::Member(name.into()), vec![self])
    }

    pub fn field(name: &str, value: Self) -> Self {
        Self::Compound(Form::Field(name.into()), vec![value])
    }

    pub fn entry(key: Self, value: Self) -> Self {
        match key.as_text() {
            Some(name) => Self::field(name, value),
            None => Self::Compound(Form::Entry, vec![key, value]),
        }
    }

    pub fn call(self, arguments: Vec<Self>, span: Span) -> Self {
        Self::Call(Box::new(Call { callee: self, arguments, span, is_check: false }))
    }

    /// See [`Call::is_check`].
    pub fn known_to_check(mut self) -> Self {
        if let Self::Call(call) = &mut self {
            call.is_check = true;
        }
        self
    }

    /// A record or a list as a value of a named type, whose fields can still be read.
    pub fn of_class(mut self, class: Self) -> Self {
        if let Self::Compound(_, parts) = &mut self {
            parts.push(Self::field(CLASS_FIELD, class));
        }
        self
    }

    pub fn negated(self) -> Self {
        Self::Compound(Form::Operator("!"), vec![self])
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { self.negated() } else { self }
    }

    pub fn binary(left: Self, sign: &str, right: Self) -> Self {
        const SIGNS: [&str; 16] =
            ["==", "<", "<=", "&&", "||", "+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "^"];
        match sign {
            "!=" | "!==" => Self::binary(left, "==", right).negated(),
            "===" => Self::binary(left, "==", right),
            ">" => Self::binary(right, "<", left),
            ">=" => Self::binary(right, "<=", left),
            _ => match SIGNS.into_iter().find(|&known| known == sign) {
                Some(sign) => Self::Compound(Form::Operator(sign), vec![left, right]),
                None => Self::other([left, Self::name(sign), right]),
            },
        }
    }

    pub fn unary(sign: &str, operand: Self) -> Self {
        match sign {
            "!" => operand.negated(),
            "-" => Self::binary(Self::Literal(Term::number(0.0)), "-", operand),
            _ => Self::other([Self::name(sign), operand]),
        }
    }

    /// `operands` are the subject and then what is expected of it.
    pub fn matcher(name: &str, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::Compound(Form::Matcher(name.into()), operands.into_iter().collect())
    }

    /// The condition that running this code raises an error.
    pub fn raises(self, class: Option<Self>, message: Option<Self>) -> Self {
        let or_any = |code: Option<Self>| code.unwrap_or(Self::leaf(Form::Wildcard));
        Self::matcher("raises", [self, or_any(class), or_any(message)])
    }

    pub fn checked(self, span: Span) -> Self {
        self.checked_as(Mode::Plain, span)
    }

    pub fn checked_as(self, mode: Mode, span: Span) -> Self {
        Self::Check(Box::new(Assertion { condition: self, span, mode }))
    }

    /// `expect(value)`, with nothing that says what of it.
    pub fn unasserted(self, span: Span) -> Self {
        Self::matcher("exists", [self]).checked(span).cannot_fail_if(true)
    }

    pub fn cannot_fail_if(self, cannot_fail: bool) -> Self {
        if cannot_fail { Self::CannotFail(Box::new(self)) } else { self }
    }

    pub fn declare(pattern: Self, value: Self) -> Self {
        Self::Declare(Box::new(Binding { pattern, value }))
    }

    pub fn assign(pattern: Self, value: Self) -> Self {
        Self::Assign(Box::new(Binding { pattern, value }))
    }

    /// Makes a variable's value unknown, as when its address is taken.
    pub fn mutated(self) -> Self {
        Self::assign(self.clone(), Self::other([self]))
    }

    pub fn branch(condition: Self, then: Self, otherwise: Self, span: Span) -> Self {
        Self::If(Box::new(If { condition, then, otherwise, span }))
    }

    /// The first arm whose condition holds, or that has none.
    pub fn first_of(arms: impl DoubleEndedIterator<Item = (Option<Self>, Self, Span)>) -> Self {
        /// Past this many the arms are not nested, so that a long `switch` is not a deep one.
        const MAX_NESTED: usize = 32;
        let arms: Vec<_> = arms.collect();
        let is_long = arms.len() > MAX_NESTED;
        let arm = |rest, (condition, body, span)| match condition {
            Some(condition) => Self::branch(condition, body, rest, span),
            None if is_long => body.sometimes(span),
            None => body,
        };
        if is_long {
            return Self::Block(arms.into_iter().map(|one| arm(Self::Nothing, one)).collect());
        }
        arms.into_iter().rfold(Self::Nothing, arm)
    }

    pub fn skip_if(condition: Self, span: Span) -> Self {
        Self::branch(condition, Self::Skip(span), Self::Nothing, span)
    }

    /// Runs under a condition that the source does not spell out.
    pub fn sometimes(self, span: Span) -> Self {
        Self::branch(Self::other([]), self, Self::Nothing, span)
    }

    pub fn each(pattern: Self, items: Self, body: Self) -> Self {
        Self::Each(Box::new(Each { pattern, items, body }))
    }

    /// A loop that is not over a collection.
    pub fn repeat(condition: Self, body: Self) -> Self {
        let is_never = condition.is_never_true();
        Self::each(Self::Nothing, Self::other([condition]), body.cannot_fail_if(is_never))
    }

    /// A `try` statement. One whose body ends in a failure is a check that the rest raises.
    pub fn attempt(mut body: Vec<Self>, handlers: Vec<Handler>, span: Span) -> Self {
        let mut passable = handlers.iter().filter(|handler| !handler.body.ends_test());
        let is_caught = passable.clone().any(|handler| handler.catches_failures);
        let handler = passable.next();
        let expects_error = handler.is_some() && body.last().is_some_and(Self::ends_test);
        let mut statements = vec![match handler {
            Some(handler) if expects_error => {
                body.pop();
                body.extend(body.last().and_then(Self::variable_set).cloned());
                let raises = Self::Block(body).raises(Some(handler.class.clone()), None);
                Self::declare(handler.variable.clone(), raises.checked(span))
            }
            Some(handler) => {
                let raises = Self::Block(body)
                    .cannot_fail_if(is_caught)
                    .raises(Some(handler.class.clone()), None);
                Self::declare(handler.variable.clone(), raises.checked_as(Mode::Idle, span))
            }
            None => Self::Block(body),
        }];
        // To fail on an error is what a test does anyway.
        let handlers = handlers.into_iter().filter(|handler| !handler.body.ends_test());
        statements.extend(handlers.map(|handler| {
            if expects_error { handler.body } else { handler.body.sometimes(span) }
        }));
        Self::Block(statements)
    }

    /// The variable that holds its value, if it ends by setting one.
    fn variable_set(&self) -> Option<&Self> {
        match self {
            Self::Declare(binding) | Self::Assign(binding) => Some(&binding.pattern),
            Self::Block(statements) => statements.last()?.variable_set(),
            _ => None,
        }
    }

    /// Whether it can fail or throw by itself.
    pub fn ends_test(&self) -> bool {
        match self {
            Self::Fail(_) | Self::Throw(_) => true,
            Self::Check(check) => check.condition.is_never_true(),
            Self::Block(statements) => statements.iter().any(Self::ends_test),
            Self::If(branch) => branch.then.ends_test() || branch.otherwise.ends_test(),
            Self::Unawaited(inner) | Self::Return(inner, _) => inner.ends_test(),
            _ => false,
        }
    }

    /// `false`, or `expect(true).toBe(false)`.
    fn is_never_true(&self) -> bool {
        match self {
            Self::Literal(term) => *term.form() == Form::Bool(false),
            Self::Compound(Form::Matcher(name), operands) => {
                is_listed(name, "toBe toEqual equal strictEqual")
                    && matches!(&operands[..], [Self::Literal(a), Self::Literal(b)] if a != b)
            }
            _ => false,
        }
    }

    /// Whether it is itself an assertion or a failure, and meant as one.
    pub fn is_plain_check(&self) -> bool {
        match self {
            Self::Check(check) => matches!(check.mode, Mode::Plain | Mode::Deferred),
            other => matches!(other, Self::Fail(_)),
        }
    }

    /// The code directly inside it, without patterns and marks.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Compound(_, parts) | Self::Block(parts) => parts.iter().collect(),
            Self::Call(call) => [&call.callee].into_iter().chain(&call.arguments).collect(),
            Self::Function(function) => vec![&function.body],
            Self::Declare(binding) | Self::Assign(binding) => vec![&binding.value],
            Self::If(branch) => vec![&branch.condition, &branch.then, &branch.otherwise],
            Self::Each(each) => vec![&each.items, &each.body],
            Self::Check(check) => vec![&check.condition],
            Self::Return(inner, _) | Self::CannotFail(inner) | Self::Unawaited(inner) => {
                vec![inner]
            }
            Self::Suite(titled) | Self::Test(titled) => vec![&titled.body],
            _ => Vec::new(),
        }
    }

    /// This code and all inside it, in no order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|code| pending.extend(code.children())))
    }

    /// The call that a statement is.
    pub fn as_call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Unawaited(inner) | Self::Return(inner, _) => inner.as_call(),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Literal(term) = self { term.as_text() } else { None }
    }

    /// The last name in a path: `raises` in `pytest.raises`.
    pub fn last_name(&self) -> Option<&str> {
        match self {
            Self::Name(name) | Self::Compound(Form::Member(name), _) => Some(name),
            _ => None,
        }
    }

    /// What a member belongs to.
    pub fn object(&self) -> Option<&Self> {
        if let Self::Compound(Form::Member(_), parts) = self { parts.first() } else { None }
    }

    /// The value of a field or a named argument among `parts`.
    pub fn named<'c>(parts: &'c [Self], name: &str) -> Option<&'c Self> {
        parts.iter().find_map(|part| match part {
            Self::Compound(Form::Field(field), value) if **field == *name => value.first(),
            _ => None,
        })
    }

    pub fn into_statements(self) -> Vec<Self> {
        if let Self::Block(statements) = self { statements } else { vec![self] }
    }
}

impl From<Function> for Code {
    fn from(function: Function) -> Self {
        Self::Function(Box::new(function))
    }
}

impl From<Code> for Binding {
    /// A parameter with no default.
    fn from(pattern: Code) -> Self {
        Self { pattern, value: Code::Nothing }
    }
}
