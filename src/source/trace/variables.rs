//! Reads and writes variables.

use std::sync::Arc;

use super::scopes::{ScopeId, Value};
use super::tracer::Tracer;
use super::values;
use crate::model::term::{Form, Term};
use crate::source::code::{Binding, Code, SPREAD};

impl<'c> Tracer<'c> {
    pub(super) fn open_function_scope(&mut self, parent: ScopeId) {
        self.at.scope = self.scopes.open(parent);
        self.at.function_scope = self.at.scope;
    }

    /// For code that may run never, or many times.
    pub(super) fn open_uncertain_scope(&mut self) {
        self.at.scope = self.scopes.open(self.at.scope);
        self.at.uncertain_from = Some(self.at.scope);
    }

    pub(super) fn read(&mut self, name: &Arc<str>) -> Term {
        let as_written = || Term::leaf(Form::Name(Arc::clone(name)));
        match self.scopes.find(self.at.scope, name) {
            Some((_, Value::Term(term))) => term.clone(),
            // Whoever is handed a function is taken to call it.
            Some((scope, Value::Functions(overloads))) => {
                let is_local = self.at.test.is_some_and(|(_, test)| scope >= test);
                let value = self.callback(overloads[0]);
                if is_local { value } else { as_written() }
            }
            None => as_written(),
        }
    }

    /// `self.NAME`, if the class gives it a value.
    pub(super) fn class_constant(&self, object: &[Code], name: &str) -> Option<Term> {
        let is_own = matches!(object, [Code::Name(object)] if matches!(&**object, "self" | "cls"));
        match is_own.then(|| self.scopes.find(self.at.scope, name))?? {
            (scope, Value::Term(value)) if self.at.test.is_some_and(|(_, test)| scope < test) => {
                Some(value.clone())
            }
            _ => None,
        }
    }

    pub(super) fn declare(&mut self, binding: &'c Binding) {
        self.give(binding, true);
    }

    pub(super) fn assign(&mut self, binding: &'c Binding) -> Term {
        self.give(binding, false)
    }

    fn give(&mut self, Binding { pattern, value }: &'c Binding, is_new: bool) -> Term {
        if let (Code::Name(name), Code::Function(function)) = (pattern, value) {
            self.scopes.set(self.at.scope, name, Value::Functions(vec![self.closure(function)]));
            return Term::nothing();
        }
        let mut value = self.run(value);
        // An empty collection is there to be filled.
        if self.at.test.is_some()
            && matches!(value.form(), Form::List | Form::Record)
            && value.parts().is_empty()
        {
            value = values::unknown(vec![value]);
        }
        self.bind(pattern, value.clone(), is_new);
        value
    }

    pub(super) fn bind(&mut self, pattern: &'c Code, value: Term, is_new: bool) {
        match pattern {
            Code::Name(name) if is_new => self.scopes.set(self.at.scope, name, Value::Term(value)),
            Code::Name(name) => self.overwrite(name, value),
            Code::Compound(Form::List, patterns) => {
                for (index, pattern) in patterns.iter().enumerate() {
                    let parts = vec![value.clone(), Term::number(index as f64)];
                    self.bind(pattern, values::compound(Form::Index, parts), is_new);
                }
            }
            Code::Compound(Form::Record, fields) => {
                fields.iter().for_each(|field| self.bind(field, value.clone(), is_new));
            }
            Code::Compound(Form::Field(name), patterns) => {
                let member = values::compound(Form::Member(Arc::clone(name)), vec![value]);
                patterns.iter().for_each(|pattern| self.bind(pattern, member.clone(), is_new));
            }
            Code::Compound(form, patterns) if *form == SPREAD => {
                let rest = values::unknown(vec![value]);
                patterns.iter().for_each(|pattern| self.bind(pattern, rest.clone(), is_new));
            }
            Code::Compound(Form::Member(_) | Form::Index, parts) => {
                parts.iter().take(1).for_each(|object| self.mutate(object));
            }
            _ => {}
        }
    }

    fn overwrite(&mut self, name: &'c str, value: Term) {
        let test_scope = self.at.test.map(|(_, scope)| scope);
        let found = self.scopes.find(self.at.scope, name);
        let (scope, old) = match found {
            // One test must not change what the next one sees.
            Some((scope, _)) if test_scope.is_some_and(|test| scope < test) => {
                (self.at.function_scope, None)
            }
            Some((scope, Value::Term(old))) => (scope, Some(old.clone())),
            _ => (self.at.function_scope, None),
        };
        let is_uncertain = self.at.uncertain_from.is_some_and(|from| scope < from);
        let value = if is_uncertain
            && (value.is_literal() || old.as_ref().is_some_and(|old| *old != Term::nothing()))
        {
            values::unknown(old.into_iter().chain([value]).collect())
        } else {
            value
        };
        self.scopes.set(scope, name, Value::Term(value));
    }

    /// A list or record that is changed in place is no longer what was written.
    pub(super) fn mutate(&mut self, object: &'c Code) {
        match object {
            Code::Name(name) => {
                if let Some((_, Value::Term(old))) = self.scopes.find(self.at.scope, name)
                    && matches!(old.form(), Form::List | Form::Record)
                {
                    self.overwrite(name, values::unknown(vec![old.clone()]));
                }
            }
            Code::Compound(Form::Member(_) | Form::Index, parts) => {
                parts.iter().take(1).for_each(|object| self.mutate(object));
            }
            _ => {}
        }
    }
}
