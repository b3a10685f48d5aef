//! What is known at a point of a file, and the step from one piece of code to the next. The other
//! files here give the tracer its methods for each kind of code.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::flow::{Bypass, Flow, Guard};
use super::scopes::{Closure, ScopeId, Scopes};
use super::values;
use crate::model::facts::{Excerpt, SourceFile, Submodule, TestFacts};
use crate::model::outline::TestName;
use crate::model::term::{Form, Term};
use crate::source::code::{Code, MARKED_ROW, Mode, Span};
use crate::source::module::Module;

/// Helpers and tables multiply each other, so the work is bounded by the size of the source.
const STEPS_PER_BYTE: usize = 40;
const LEAST_STEPS: usize = 400_000;
const MAX_NESTING: usize = 600;

pub struct Tracer<'c> {
    pub module: &'c Module,
    pub scopes: Scopes<'c>,
    /// Every function outside a test, by name, since a receiver's type is not known.
    pub methods: HashMap<&'c str, Vec<Closure<'c>>>,
    /// The functions being followed, outermost first.
    pub entered: Vec<Closure<'c>>,
    pub at: Context<'c>,
    pub flow: Flow,
    /// The latest call whose result nobody uses.
    pub statement: Option<Span>,
    pub suites: Vec<String>,
    /// By title, for the suites that extend these.
    pub suite_skips: HashMap<&'c str, Bypass>,
    pub tests: Vec<TestFacts>,
    pub shadowed: Vec<(TestName, Excerpt)>,
    pub submodules: Vec<Submodule>,
    /// A test that a loop declares many times is one test with many rows.
    pub declared: HashMap<(usize, Vec<String>), usize>,
    /// An `only`, and the tests that have one.
    pub focus: Option<Excerpt>,
    pub focused: HashSet<usize>,
    pub steps_left: usize,
    pub nesting: usize,
}

/// What holds for a piece of code and all inside it.
#[derive(Clone)]
pub struct Context<'c> {
    pub file: &'c Arc<SourceFile>,
    pub scope: ScopeId,
    pub function_scope: ScopeId,
    /// The test's position in `tests`, and its outermost scope.
    pub test: Option<(usize, ScopeId)>,
    pub subtest: Option<Arc<str>>,
    pub call_site: Option<Excerpt>,
    pub row: Option<Term>,
    /// The innermost branch, whose condition a failure here would be a check of.
    pub guard: Option<Guard>,
    /// The condition under which this runs.
    pub condition: Option<Excerpt>,
    /// The newest scope that was there when a branch, loop or callback began. Its variables may
    /// or may not get what is assigned here.
    pub uncertain_from: Option<ScopeId>,
    /// A row or an argument has chosen this branch.
    pub is_chosen_by_data: bool,
    pub is_callback: bool,
    pub cannot_fail: bool,
    pub is_focused: bool,
    pub is_helper_file: bool,
}

impl<'c> Context<'c> {
    pub(super) fn start(file: &'c Arc<SourceFile>) -> Self {
        Self {
            file,
            scope: ScopeId::default(),
            function_scope: ScopeId::default(),
            test: None,
            subtest: None,
            call_site: None,
            row: None,
            guard: None,
            condition: None,
            uncertain_from: None,
            is_chosen_by_data: false,
            is_callback: false,
            cannot_fail: false,
            is_focused: false,
            is_helper_file: false,
        }
    }
}

impl<'c> Tracer<'c> {
    pub(super) fn new(module: &'c Module) -> Self {
        Self {
            module,
            scopes: Scopes::new(),
            methods: HashMap::default(),
            entered: Vec::new(),
            at: Context::start(&module.file),
            flow: Flow::default(),
            statement: None,
            suites: Vec::new(),
            suite_skips: HashMap::default(),
            tests: Vec::new(),
            shadowed: Vec::new(),
            submodules: Vec::new(),
            declared: HashMap::default(),
            focus: None,
            focused: HashSet::default(),
            steps_left: LEAST_STEPS + STEPS_PER_BYTE * module.file.text.len(),
            nesting: 0,
        }
    }

    /// Follows the file itself, once its helpers are loaded.
    pub(super) fn run_module(&mut self) {
        self.at = Context::start(&self.module.file);
        self.open_function_scope(ScopeId::default());
        self.run(&self.module.code);
        self.skip_unfocused();
    }

    /// Takes in a helper file's functions and constants.
    pub(super) fn load(&mut self, helper: &'c Module) {
        let scope = self.scopes.open(ScopeId::default());
        self.at = Context {
            scope,
            function_scope: scope,
            is_helper_file: true,
            ..Context::start(&helper.file)
        };
        self.run(&helper.code);
        self.scopes.export(scope);
        self.flow = Flow::default();
    }

    /// Records the checks in the code, and gives its value.
    pub(super) fn run(&mut self, code: &'c Code) -> Term {
        if self.nesting >= MAX_NESTING {
            self.steps_left = 0;
        }
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return Term::nothing() };
        self.steps_left = steps_left;
        self.nesting += 1;
        let value = self.value_of(code);
        self.nesting -= 1;
        value
    }

    fn value_of(&mut self, code: &'c Code) -> Term {
        match code {
            Code::Literal(term) => return term.clone(),
            Code::Name(name) => return self.read(name),
            Code::Compound(Form::Member(name), object)
                if let Some(value) = self.class_constant(object, name) =>
            {
                return value;
            }
            Code::Compound(form, parts) if *form == MARKED_ROW => return self.marked_row(parts),
            Code::Compound(form, parts) => {
                return values::compound(form.clone(), self.run_all(parts));
            }
            Code::Call(call) => return self.call(call, true),
            Code::Function(function) if function.name.is_none() => {
                return self.callback(self.closure(function));
            }
            Code::Block(statements) => return self.block(statements),
            Code::If(branch) => return self.branch(branch, &branch.otherwise),
            Code::Return(value, span) => return self.leave_function(value, *span),
            Code::Check(assertion) => return self.assertion(assertion),
            Code::CannotFail(inner) => return self.ignoring_failures(|tracer| tracer.run(inner)),
            Code::Unawaited(inner) => return self.unawaited(inner),
            Code::Assign(binding) => return self.assign(binding),
            Code::Declare(binding) => self.declare(binding),
            Code::Each(each) => self.each(each),
            Code::NextRound(span) => self.leave_round(*span),
            Code::Fail(span) => self.fail(*span, false),
            Code::Throw(span) => self.fail(*span, true),
            Code::Skip(span) => self.skip(*span),
            Code::Suite(suite) => self.suite(suite),
            Code::Test(test) if self.at.test.is_some() => self.subtest(test),
            Code::Test(test) => self.test(test),
            Code::Shadowed(..) | Code::Submodule { .. } if self.at.is_helper_file => {}
            Code::Shadowed(title, span) => {
                self.shadowed.push((self.test_name(title), self.excerpt(*span)));
            }
            Code::Submodule { paths, is_for_tests } => self.submodule(paths, *is_for_tests),
            Code::Function(_) | Code::Nothing => {}
        }
        Term::nothing()
    }

    pub(super) fn run_all(&mut self, parts: &'c [Code]) -> Vec<Term> {
        parts.iter().map(|part| self.run(part)).collect()
    }

    /// Does `work`, which may change the context, and puts the context back.
    pub(super) fn within<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.at.clone();
        let result = work(self);
        self.at = outer;
        result
    }

    pub(super) fn ignoring_failures<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|tracer| {
            tracer.at.cannot_fail = true;
            work(tracer)
        })
    }

    fn unawaited(&mut self, code: &'c Code) -> Term {
        match code {
            Code::Check(check) if check.mode == Mode::Deferred => {
                self.ignoring_failures(|tracer| tracer.run(code))
            }
            Code::Call(call) => self.call(call, false),
            _ => self.run(code),
        }
    }

    pub(super) fn excerpt(&self, span: Span) -> Excerpt {
        span.in_file(self.at.file)
    }
}
