//! Which declarations are tests, with their skips and tables.

use foldhash::{HashMap, HashSet};

use super::parts::{argument, arguments, branches, function, is_named};
use crate::source::code::{Code, Function, MARKED_ROW, Span, Titled};
use crate::source::syntax::{Syntax, code};

const SET_UP: [&str; 8] = [
    "setUp",
    "asyncSetUp",
    "setUpClass",
    "setUpModule",
    "setup_method",
    "setup_class",
    "setup_module",
    "setup_function",
];

pub fn module(root: Syntax) -> Code {
    let mut collector = Collector::default();
    for statement in root.children() {
        let definition = statement.field("definition").unwrap_or(statement);
        let bases = definition.field("superclasses").into_iter().flat_map(Syntax::children);
        collector.bases.extend(bases.map(Syntax::text));
        if statement.kind() == "decorated_definition"
            && let Some(skip) = unconditional_skip(definition)
        {
            collector.skipping_fixtures.insert(definition.field_text("name"), skip);
        }
        if let Some(assignment) = statement.child("assignment")
            && let Some(value) = assignment.field("right")
        {
            collector.constants.insert(assignment.field_text("left"), value);
        }
    }
    collector.suite_body(root, true)
}

fn unconditional_skip(function: Syntax) -> Option<Span> {
    let skips = |line: &Syntax| {
        ["pytest.skip(", "pytest.xfail("].iter().any(|call| line.text().starts_with(call))
    };
    function.field("body")?.children().find(skips).map(Syntax::span)
}

/// Finds the tests in a module or a class.
#[derive(Default)]
struct Collector<'t> {
    /// The classes that others in the file inherit from.
    bases: HashSet<&'t str>,
    /// A mark may be given a name.
    constants: HashMap<&'t str, Syntax<'t>>,
    skipping_fixtures: HashMap<&'t str, Span>,
}

/// What decorators ask of the runner.
#[derive(Default)]
struct Marks {
    skips: Vec<Code>,
    /// Patterns, and their rows.
    tables: Vec<(Code, Code)>,
    /// Rows for all the parameters.
    rows: Option<Code>,
    patches: Vec<Code>,
    is_fixture: bool,
    is_automatic: bool,
}

impl Marks {
    fn around(&mut self, body: Code) -> Code {
        self.tables.drain(..).rfold(body, |body, (pattern, rows)| Code::each(pattern, rows, body))
    }
}

impl<'t> Collector<'t> {
    fn suite_body(&self, body: Syntax<'t>, is_collected: bool) -> Code {
        let is_collected =
            is_collected && !body.children().any(|line| line.text() == "__test__ = False");
        // Of two definitions with one name, only the later exists.
        let mut later = HashSet::default();
        let statements = body.children().rev().map(|statement| {
            let definition = statement.field("definition").unwrap_or(statement);
            let name = definition.field_text("name");
            let is_seen = is_collected && later.insert(name);
            let mut statements = match definition.kind() {
                "function_definition" => {
                    self.function(definition, self.decorators(statement), is_seen)
                }
                "class_definition" => {
                    vec![self.class(definition, self.decorators(statement), is_seen)]
                }
                _ => vec![self.statement(statement, is_collected)],
            };
            if is_collected && !is_seen && (name.starts_with("test") || name.starts_with("Test")) {
                statements.push(Code::Shadowed(name.into(), definition.span()));
            }
            statements
        });
        let statements: Vec<_> = statements.collect();
        Code::Block(statements.into_iter().rev().flatten().collect())
    }

    fn statement(&self, statement: Syntax<'t>, is_collected: bool) -> Code {
        match statement.child("assignment") {
            Some(assignment) if assignment.field_text("left") == "pytestmark" => {
                Code::Block(self.marks(assignment.field("right")).skips)
            }
            _ if statement.kind() == "if_statement" => {
                branches(statement, &|body| self.suite_body(body, is_collected))
            }
            _ => code(statement),
        }
    }

    fn class(&self, class: Syntax<'t>, mut marks: Marks, is_seen: bool) -> Code {
        let name = class.field_text("name");
        let has_method = |is_wanted: fn(Syntax) -> bool| {
            class.field("body").into_iter().flat_map(Syntax::children).any(is_wanted)
        };
        let is_named_so = match class.field("superclasses") {
            Some(parents) => parents.text().contains("Test") || name.contains("Test"),
            // pytest passes over a class with a constructor.
            None => {
                name.starts_with("Test") && !has_method(|it| it.field_text("name") == "__init__")
            }
        };
        let is_collected = is_named_so || name.ends_with("Mixin") || self.bases.contains(name);
        let is_abstract = is_collected && (!is_named_so || has_method(is_abstract_method));
        let body = class.field("body").map(|body| self.suite_body(body, is_seen && is_collected));
        let body = marks.around(body.unwrap_or_default());
        Code::Suite(Box::new(Titled {
            title: name.to_owned(),
            span: class.span(),
            parents: class
                .field("superclasses")
                .map(Syntax::parts)
                .iter()
                .flatten()
                .filter_map(Code::last_name)
                .map(str::to_owned)
                .collect(),
            is_abstract,
            marks: marks.skips,
            body,
            ..Titled::default()
        }))
    }

    fn function(&self, definition: Syntax, mut marks: Marks, is_seen: bool) -> Vec<Code> {
        let (name, function) = (definition.field_text("name"), function(definition));
        if is_seen && name.starts_with("test") && !marks.is_fixture {
            let fixtures =
                function.parameters.iter().filter_map(|parameter| parameter.pattern.last_name());
            marks.skips.extend(
                fixtures.filter_map(|name| Some(Code::Skip(*self.skipping_fixtures.get(name)?))),
            );
            let mut patterns: Vec<_> =
                function.parameters.into_iter().map(|it| it.pattern).collect();
            let pattern =
                if patterns.len() == 1 { patterns.remove(0) } else { Code::list(patterns) };
            marks.tables.extend(marks.rows.take().map(|rows| (pattern, rows)));
            let statements =
                marks.patches.drain(..).chain(function.body.into_statements()).collect();
            let body = marks.around(Code::Block(statements));
            let test = Titled {
                title: name.to_owned(),
                span: definition.span(),
                marks: marks.skips,
                body,
                ..Titled::default()
            };
            return vec![Code::Test(Box::new(test))];
        }
        let runs_first = marks.is_automatic || SET_UP.contains(&name);
        match (runs_first, marks.is_fixture) {
            (true, _) => vec![Function { name: None, ..function }.into()],
            // A test is given a fixture's result, not the function.
            (_, true) => Vec::new(),
            _ => vec![function.into()],
        }
    }

    fn decorators(&self, definition: Syntax<'t>) -> Marks {
        let decorators = definition.children().filter(|child| child.kind() == "decorator");
        self.marks(decorators.filter_map(Syntax::first))
    }

    fn marks(&self, written: impl IntoIterator<Item = Syntax<'t>>) -> Marks {
        let mut marks = Marks::default();
        for mark in written {
            add_mark(
                &mut marks,
                self.constants.get(mark.text()).copied().unwrap_or(mark),
                mark.span(),
            );
        }
        marks
    }
}

fn is_abstract_method(member: Syntax) -> bool {
    member
        .children()
        .any(|part| part.kind() == "decorator" && part.text().ends_with("abstractmethod"))
}

fn add_mark(marks: &mut Marks, mark: Syntax, span: Span) {
    if matches!(mark.kind(), "list" | "tuple") {
        return mark.children().for_each(|mark| add_mark(marks, mark, mark.span()));
    }
    let path = mark.field("function").unwrap_or(mark).text();
    let arguments = arguments(mark);
    let given = |index: usize, name| argument(&arguments, index, name);
    // A condition in a string is evaluated, so it is not true merely for being there.
    let condition = given(0, "condition")
        .map(|code| if code.as_text().is_some() { Code::other([code]) } else { code });
    match (path.rsplit('.').next().unwrap_or(path), condition) {
        ("skip" | "expectedFailure", _) | ("xfail" | "skipif", None) => {
            marks.skips.push(Code::Skip(span))
        }
        ("skipif" | "skipIf" | "xfail", Some(condition)) => {
            marks.skips.push(Code::skip_if(condition, span))
        }
        ("skipUnless", Some(condition)) => {
            marks.skips.push(Code::skip_if(condition.negated(), span))
        }
        ("parametrize", _) => marks
            .tables
            .extend(given(0, "argnames").map(parameter_names).zip(given(1, "argvalues"))),
        ("expand", _) => marks.rows = given(0, "input"),
        _ if path.contains("patch") => marks.patches.push(code(mark)),
        ("fixture", _) => {
            marks.is_fixture = true;
            marks.is_automatic = Code::named(&arguments, "autouse").is_some();
        }
        (name, _) if name.starts_with("skip") => marks.skips.push(Code::Skip(span).sometimes(span)),
        _ => {}
    }
}

/// From `"a, b"` or `("a", "b")`.
fn parameter_names(names: Code) -> Code {
    match (&names, names.as_text()) {
        (_, Some(text)) if text.contains(',') => {
            Code::list(text.split(',').map(|name| Code::name(name.trim())))
        }
        (_, Some(text)) => Code::name(text.trim()),
        (Code::Compound(_, names), _) => {
            Code::list(names.iter().filter_map(Code::as_text).map(Code::name))
        }
        _ => Code::Nothing,
    }
}

/// `pytest.param(…)`
pub fn row(node: Syntax, mut values: Vec<Code>) -> Code {
    values.retain(|value| !is_named(value));
    let row = if values.len() == 1 { values.remove(0) } else { Code::list(values) };
    let mut marks = Marks::default();
    let mut arguments = node.field("arguments").into_iter().flat_map(Syntax::children);
    if let Some(mark) = arguments
        .find(|argument| argument.field_text("name") == "marks")
        .and_then(|marks| marks.field("value"))
    {
        add_mark(&mut marks, mark, mark.span());
    }
    Code::Compound(MARKED_ROW, marks.skips.into_iter().chain([row]).collect())
}
