//! Blocks, branches, loops, and the ways of leaving them early.

use super::flow::{Bypass, Flow, Guard};
use super::tracer::Tracer;
use super::values::{self, truth};
use crate::model::facts::{Claim, Demand};
use crate::model::outline::Skip;
use crate::model::term::{Form, Term};
use crate::source::code::{Code, Each, If, MARKED_ROW, Mode, Span};

impl<'c> Tracer<'c> {
    pub(super) fn block(&mut self, statements: &'c [Code]) -> Term {
        self.define_functions(statements);
        // A suite's constants, hooks and skips apply to its tests wherever they are written.
        let is_deferred = |code: &&Code| self.at.test.is_none() && holds_tests_or_returns(code);
        let (deferred, first): (Vec<_>, Vec<_>) = statements.iter().partition(is_deferred);
        let mut values = Vec::new();
        let mut statements = first.into_iter().chain(deferred).peekable();
        while let Some(statement) = statements.next().filter(|_| !self.flow.is_finished) {
            if let Some(branch) = as_early_exit(statement)
                && let Some(failure) = statements.next_if(|next| matches!(next, Code::Fail(_)))
            {
                self.branch(branch, failure);
                continue;
            }
            self.statement = statement.as_call().map(|call| call.span);
            let value = self.run(statement);
            self.note_step(statement, &value);
            if value != Term::nothing() && !matches!(statement, Code::Assign(_)) {
                values.push(value);
            }
        }
        match values.len() {
            0 | 1 => values.pop().unwrap_or_else(Term::nothing),
            _ => values::compound(Form::Other("block"), values),
        }
    }

    /// `otherwise` stands for the branch's own second arm.
    pub(super) fn branch(&mut self, branch: &'c If, otherwise: &'c Code) -> Term {
        let condition = values::bounded(self.run(&branch.condition));
        let arm = |holds| if holds { &branch.then } else { otherwise };
        if let Some(holds) = truth(&condition) {
            let is_varied = self.at.row.is_some() || self.at.call_site.is_some();
            let is_chosen_by_data = is_varied && depends_on_variables(&branch.condition);
            if !is_chosen_by_data {
                let before = self.flow.clone();
                self.ignoring_failures(|tracer| {
                    tracer.arm(arm(!holds), &condition, !holds, branch.span)
                });
                self.flow = before;
            }
            return self.within(|tracer| {
                tracer.at.is_chosen_by_data |= is_chosen_by_data;
                tracer.run(arm(holds))
            });
        }
        let before = self.flow.clone();
        let then = self.arm(&branch.then, &condition, true, branch.span);
        let after_then = std::mem::replace(&mut self.flow, before.clone());
        if after_then.has_failed {
            // A test that goes on has taken the other way.
            return self.run(otherwise);
        }
        let otherwise = self.arm(otherwise, &condition, false, branch.span);
        let after_otherwise = std::mem::take(&mut self.flow);
        if !after_otherwise.has_failed {
            for holds in [true, false] {
                self.record(&condition, holds, self.excerpt(branch.span), Mode::Idle);
            }
        }
        self.flow = if after_otherwise.has_failed {
            after_then
        } else {
            after_then.either(after_otherwise)
        };
        self.flow.has_failed = before.has_failed;
        values::compound(Form::Other("if"), vec![condition, then, otherwise])
    }

    fn arm(&mut self, code: &'c Code, condition: &Term, holds: bool, span: Span) -> Term {
        self.flow.has_failed = false;
        self.flow.assume(condition, holds);
        self.within(|tracer| {
            let written = tracer.excerpt(span);
            let outer_condition = tracer.at.condition.replace(written.clone());
            tracer.at.guard =
                Some(Guard { condition: condition.clone(), holds, written, outer_condition });
            tracer.at.is_chosen_by_data = false;
            tracer.open_uncertain_scope();
            tracer.run(code)
        })
    }

    /// `if got != want { fail() }` is a check that `got == want`.
    pub(super) fn fail(&mut self, span: Span, is_throw: bool) {
        // A stub may throw so that the code under test has an error to handle.
        let mode = if is_throw && self.at.is_callback { Mode::Incidental } else { Mode::Plain };
        match self.at.guard.clone() {
            Some(_) if self.flow.has_failed => {}
            Some(guard) => {
                self.flow.has_failed = true;
                self.flow.forget_assumptions();
                self.within(|tracer| {
                    tracer.at.condition = guard.outer_condition;
                    tracer.record(&guard.condition, !guard.holds, guard.written, mode);
                });
            }
            None if is_throw => {}
            None => {
                let unreached = Term::leaf(Form::Other("unreached"));
                let claim = Claim { subject: unreached.clone(), demand: Demand::Other(unreached) };
                self.record_claim(claim, false, self.excerpt(span), mode);
            }
        }
    }

    pub(super) fn each(&mut self, each: &'c Each) {
        let items = self.run(&each.items);
        let Some(rows) = values::rows(&items) else {
            return self.round(each, values::item(items), false);
        };
        if rows.is_empty() && self.at.test.is_none() {
            // The tests in it are still declared, with nothing to check.
            self.ignoring_failures(|tracer| tracer.round(each, Term::nothing(), false));
        }
        let before = self.flow.skip.clone();
        let mut least: Option<Bypass> = None;
        for row in rows {
            self.round(each, row, true);
            // Rows are skipped one by one, and the test only if they all are.
            let skip = std::mem::replace(&mut self.flow.skip, before.clone());
            least = least.filter(|least| least.extent <= skip.extent).or(Some(skip));
        }
        self.flow.skip = least.unwrap_or(before);
    }

    fn round(&mut self, each: &'c Each, mut item: Term, is_row: bool) {
        let before = self.flow.clone();
        self.within(|tracer| {
            if *item.form() == MARKED_ROW
                && let [is_certain, row] = item.parts()
            {
                let extent =
                    if truth(is_certain) == Some(true) { Skip::Always } else { Skip::Conditional };
                tracer.flow.skip = before.skip.clone().or(Bypass { extent, cause: None });
                item = row.clone();
            }
            if is_row {
                tracer.at.row = Some(item.clone());
                tracer.at.scope = tracer.scopes.open(tracer.at.scope);
            } else {
                tracer.open_uncertain_scope();
            }
            tracer.bind(&each.pattern, item, true);
            tracer.run(&each.body);
        });
        self.flow =
            Flow { skip: self.flow.skip.clone(), has_failed: self.flow.has_failed, ..before };
    }

    /// The row, wrapped if its marks skip it.
    pub(super) fn marked_row(&mut self, parts: &'c [Code]) -> Term {
        let Some((row, marks)) = parts.split_last() else { return Term::nothing() };
        let before = std::mem::take(&mut self.flow);
        self.run_all(marks);
        let extent = std::mem::replace(&mut self.flow, before).skip.extent;
        let row = self.run(row);
        match extent {
            Skip::None => row,
            _ => Term::new(MARKED_ROW, vec![Term::leaf(Form::Bool(extent == Skip::Always)), row]),
        }
    }

    pub(super) fn skip(&mut self, span: Span) {
        self.flow.skip = self.flow.skip.clone().or(Bypass::always(self.excerpt(span)));
    }

    pub(super) fn leave_function(&mut self, value: &'c Code, span: Span) -> Term {
        let value = self.run(value);
        self.flow.returned = Bypass::always(self.excerpt(span));
        self.flow.is_finished = self.at.is_chosen_by_data;
        value
    }

    pub(super) fn leave_round(&mut self, span: Span) {
        self.flow.round_left = Bypass::always(self.excerpt(span));
        self.flow.is_finished = self.at.is_chosen_by_data;
    }
}

/// `if passed { return }`, after which a failure is as good as its `else`.
fn as_early_exit(statement: &Code) -> Option<&If> {
    fn last(code: &Code) -> &Code {
        match code {
            Code::Block(statements) => statements.last().map_or(code, last),
            _ => code,
        }
    }
    let Code::If(branch) = statement else { return None };
    let leaves = matches!(last(&branch.then), Code::Return(..) | Code::NextRound(_));
    (leaves && matches!(branch.otherwise, Code::Nothing)).then_some(branch)
}

fn holds_tests_or_returns(code: &Code) -> bool {
    match code {
        Code::Suite(_) | Code::Test(_) | Code::Return(..) => true,
        Code::Block(statements) => statements.iter().any(holds_tests_or_returns),
        Code::Each(each) => holds_tests_or_returns(&each.body),
        Code::If(branch) => {
            [&branch.then, &branch.otherwise].into_iter().any(holds_tests_or_returns)
        }
        Code::Unawaited(inner) => holds_tests_or_returns(inner),
        _ => false,
    }
}

/// False for `false`, and for `false && anything`.
fn depends_on_variables(condition: &Code) -> bool {
    match condition {
        Code::Literal(_) => false,
        Code::Compound(Form::Operator("&&" | "||" | "!"), parts) => {
            parts.iter().all(depends_on_variables)
        }
        _ => true,
    }
}
