//! Follows calls into helpers and callbacks.

use std::ptr;

use super::flow::Flow;
use super::scopes::{Closure, Value};
use super::tracer::Tracer;
use super::values;
use crate::model::facts::{Claim, Demand, Step};
use crate::model::names::is_listed;
use crate::model::term::{CLASS_FIELD, Form, Term};
use crate::source::code::{Call, Code, FOR_SOME, Function, Mode, SPREAD};

const MAX_CALL_DEPTH: usize = 8;
/// A function that cannot be found is taken for a check if its name starts so.
const CHECKING_VERBS: [&str; 6] = ["assert", "expect", "verify", "check", "should", "ensure"];

impl<'c> Tracer<'c> {
    pub(super) fn closure(&self, function: &'c Function) -> Closure<'c> {
        Closure { function, file: self.at.file, scope: self.at.scope }
    }

    pub(super) fn define_functions(&mut self, statements: &'c [Code]) {
        for statement in statements {
            if let Code::Function(function) = statement
                && let Some(name) = &function.name
            {
                let closure = self.closure(function);
                self.scopes.define(self.at.scope, name, closure);
                if self.at.test.is_none() {
                    self.methods.entry(name).or_default().push(closure);
                }
            }
        }
    }

    pub(super) fn call(&mut self, call: &'c Call, is_awaited: bool) -> Term {
        if let Some(condition) = self.quantified(call) {
            return condition;
        }
        let is_statement = self.statement == Some(call.span);
        let helper = self.helper_for(call);
        let callee = match (&call.callee, helper) {
            (Code::Name(name), Some(_)) => Term::leaf(Form::Name(name.clone())),
            (Code::Function(_), _) => Term::nothing(),
            (callee, _) => self.run(callee),
        };
        if let Some(receiver @ Code::Name(name)) = call.callee.object()
            && let Some((_, Value::Term(object))) = self.scopes.find(self.at.scope, name)
            && object.field(CLASS_FIELD).is_some()
        {
            self.mutate(receiver);
        }
        let mut arguments = Vec::new();
        for argument in self.run_all(&call.arguments) {
            match argument.parts() {
                [list] if *argument.form() == SPREAD && *list.form() == Form::List => {
                    arguments.extend_from_slice(list.parts());
                }
                _ => arguments.push(argument),
            }
        }
        let as_written = values::compound(Form::Call, [&[callee], &arguments[..]].concat());
        let Some(helper) = helper else {
            if call.is_check || call.callee.last_name().is_some_and(sounds_like_a_check) {
                self.record_unknown_check(call, &as_written, is_statement);
            }
            return as_written;
        };
        let result = self.within(|tracer| {
            let site = tracer.excerpt(call.span);
            tracer.at.call_site.get_or_insert(site);
            tracer.at.cannot_fail |= helper.function.is_async && !is_awaited;
            tracer.enter(helper, Some(&arguments))
        });
        // A method's result depends on its receiver, which is not followed.
        let is_plain = call.callee.object().is_none();
        if is_plain && is_formula(&helper.function.body) && result != Term::nothing() {
            result
        } else {
            as_written
        }
    }

    /// `items.all(condition)` is the condition on an item, as a loop of checks would have it.
    fn quantified(&mut self, call: &'c Call) -> Option<Term> {
        let ([Code::Function(function)], Some(items)) = (&call.arguments[..], call.callee.object())
        else {
            return None;
        };
        let is_for_all = match call.callee.last_name()? {
            "all" | "every" | "allMatch" => true,
            "any" | "some" | "anyMatch" => false,
            _ => return None,
        };
        let (item, closure) = (values::item(self.run(items)), self.closure(function));
        let condition = self.within(|tracer| tracer.enter(closure, Some(&[item])));
        Some(if is_for_all { condition } else { values::compound(FOR_SOME, vec![condition]) })
    }

    fn helper_for(&self, call: &'c Call) -> Option<Closure<'c>> {
        let in_scope = |name| match self.scopes.find(self.at.scope, name) {
            Some((_, Value::Functions(overloads))) => Some(overloads),
            _ => None,
        };
        let overloads = match &call.callee {
            Code::Function(function) => return Some(self.closure(function)),
            Code::Name(name) => in_scope(name)?,
            Code::Compound(Form::Member(name), object) => {
                let is_own = is_listed(
                    object.first()?.last_name().unwrap_or_default(),
                    self.module.language.self_names,
                );
                in_scope(name).filter(|_| is_own).or(self.methods.get(&**name))?
            }
            _ => return None,
        };
        let mut unentered = overloads.iter().filter(|closure| !self.is_entered(closure));
        let fits = |closure: &&Closure| closure.function.parameters.len() == call.arguments.len();
        unentered.clone().rfind(fits).or(unentered.next_back()).copied()
    }

    fn is_entered(&self, closure: &Closure) -> bool {
        self.entered.iter().any(|outer| ptr::eq(outer.function, closure.function))
    }

    /// Follows a function that someone else will call, and gives what it does as its value.
    pub(super) fn callback(&mut self, closure: Closure<'c>) -> Term {
        if self.is_entered(&closure) {
            return Term::nothing();
        }
        self.within(|tracer| {
            tracer.at.is_callback = true;
            tracer.at.guard = None;
            tracer.enter(closure, None)
        })
    }

    fn enter(&mut self, closure: Closure<'c>, arguments: Option<&[Term]>) -> Term {
        let named_depth = self.entered.iter().filter(|outer| outer.function.name.is_some()).count();
        if named_depth >= MAX_CALL_DEPTH {
            return Term::nothing();
        }
        self.at.file = closure.file;
        self.at.is_chosen_by_data = false;
        self.open_function_scope(closure.scope);
        if arguments.is_none() {
            self.at.uncertain_from = Some(self.at.scope);
        }
        self.bind_parameters(closure.function, arguments);
        let Flow { returned, round_left, .. } = self.flow.clone();
        self.entered.push(closure);
        let result = self.run(&closure.function.body);
        self.entered.pop();
        (self.flow.returned, self.flow.round_left, self.flow.is_finished) =
            (returned, round_left, false);
        result
    }

    fn bind_parameters(&mut self, function: &'c Function, arguments: Option<&[Term]>) {
        let (named, positional): (Vec<_>, Vec<_>) =
            arguments.unwrap_or_default().iter().partition(|term| term.field_name().is_some());
        for (index, parameter) in function.parameters.iter().enumerate() {
            if let (Code::Compound(form, patterns), Some(_)) = (&parameter.pattern, arguments)
                && *form == SPREAD
            {
                let rest = Term::new(
                    Form::List,
                    positional.iter().skip(index).copied().cloned().collect(),
                );
                patterns.iter().for_each(|pattern| self.bind(pattern, rest.clone(), true));
                continue;
            }
            let by_name =
                named.iter().find(|term| term.field_name() == parameter.pattern.last_name());
            let given =
                positional.get(index).copied().or(by_name.and_then(|term| term.parts().first()));
            let value = match (given, arguments) {
                (Some(value), _) => value.clone(),
                (None, Some(_)) => self.run(&parameter.value),
                (None, None) => Term::leaf(Form::Other("parameter")),
            };
            self.bind(&parameter.pattern, value, true);
        }
    }

    fn record_unknown_check(&mut self, call: &Call, as_written: &Term, is_statement: bool) {
        let subject = values::bounded(as_written.clone());
        let claim = Claim { subject, demand: Demand::unknown() };
        let is_assertion = call.callee.last_name().is_some_and(|name| name.starts_with("assert"));
        let mode = if is_assertion || is_statement { Mode::Plain } else { Mode::Incidental };
        self.record_claim(claim, false, self.excerpt(call.span), mode);
    }

    /// Notes a statement that is a call, whose arguments are the test's inputs.
    pub(super) fn note_step(&mut self, statement: &'c Code, value: &Term) {
        let Some(call) = statement.as_call() else { return };
        if call.callee.last_name().is_some_and(|name| is_listed(name, self.module.language.logging))
        {
            return;
        }
        self.flow.forget_assumptions();
        if let Some(receiver @ Code::Name(_)) = call.callee.object() {
            self.mutate(receiver);
        }
        if let (Some((position, _)), None) = (self.at.test, &self.at.call_site) {
            let step =
                Step { call: values::bounded(value.clone()), written: self.excerpt(call.span) };
            self.tests[position].steps.push(step);
        }
    }
}

fn sounds_like_a_check(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    CHECKING_VERBS.iter().any(|verb| {
        name.split_at_checked(verb.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(verb) && !rest.starts_with(char::is_lowercase)
        })
    })
}

/// Whether a function only computes its result, so that the result can stand for the call.
fn is_formula(body: &Code) -> bool {
    match body {
        Code::Block(statements) => statements.split_last().is_some_and(|(last, others)| {
            let is_binding =
                |code: &Code| matches!(code, Code::Declare(_) | Code::Assign(_) | Code::Nothing);
            matches!(last, Code::Return(..)) && others.iter().all(is_binding)
        }),
        _ => true,
    }
}
