//! Records a test's checks.

use super::flow::Bypass;
use super::scopes::{Closure, Value};
use super::tracer::Tracer;
use super::{claims, values};
use crate::model::facts::{Check, Claim, Excerpt, Standing};
use crate::model::outline::Skip;
use crate::model::term::Term;
use crate::source::code::{Assertion, Mode, Span};

impl<'c> Tracer<'c> {
    /// Its value stands for what it caught, or for what it found to be there.
    pub(super) fn assertion(&mut self, assertion: &'c Assertion) -> Term {
        let condition = self.run(&assertion.condition);
        if self.is_stubbed(assertion.span) {
            self.ignoring_failures(|tracer| {
                tracer.record(&condition, true, tracer.excerpt(assertion.span), assertion.mode)
            });
        } else if values::truth(&condition) == Some(false) && self.at.guard.is_some() {
            self.fail(assertion.span, false);
        } else {
            self.record(&condition, true, self.excerpt(assertion.span), assertion.mode);
        }
        values::unknown(condition.parts().iter().take(1).cloned().collect())
    }

    /// Whether the assertion's name is that of a function of the tests' own, which checks nothing.
    fn is_stubbed(&self, assertion: Span) -> bool {
        let written = self.at.file.text.get(assertion.start..assertion.end).unwrap_or_default();
        let name = written.trim_start_matches("self.").split('(').next().unwrap_or_default();
        let is_stub = |Closure { function, file, .. }: &Closure| {
            let text = file.text.get(function.span.start..function.span.end).unwrap_or_default();
            !function.body.ends_test()
                && !self
                    .module
                    .language
                    .seems_to_check(text.split_once('(').map_or(text, |(_, rest)| rest))
        };
        matches!(self.scopes.find(self.at.scope, name), Some((_, Value::Functions(found))) if found.iter().all(is_stub))
    }

    /// Records that the test fails unless the condition is as `holds` says.
    pub(super) fn record(&mut self, condition: &Term, holds: bool, written: Excerpt, mode: Mode) {
        let is_certain = values::truth(condition) == Some(holds);
        for claim in claims::claims(&values::bounded(condition.clone()), holds) {
            let is_vacuous = is_certain || claims::is_vacuous(&claim) || self.flow.assumes(&claim);
            self.record_claim(claim, is_vacuous, written.clone(), mode);
        }
    }

    pub(super) fn record_claim(
        &mut self,
        claim: Claim,
        is_vacuous: bool,
        written: Excerpt,
        mode: Mode,
    ) {
        let Some((position, _)) = self.at.test else { return };
        let bypass = self.flow.bypass().or(Bypass::sometimes(self.at.condition.clone()));
        let standing = match bypass.extent {
            _ if is_vacuous || self.at.cannot_fail || mode == Mode::Idle => Standing::Ineffective,
            Skip::Always => Standing::Skipped,
            Skip::Conditional => Standing::Conditional,
            Skip::None => Standing::Enforced,
        };
        self.steps_left = self.steps_left.saturating_sub(claim.subject.size() / 16);
        self.tests[position].checks.push(Check {
            claim,
            standing,
            is_incidental: matches!(mode, Mode::Incidental | Mode::Idle),
            written,
            call_site: self.at.call_site.clone(),
            bypassed_by: bypass.cause,
            row: self.at.row.clone(),
            subtest: self.at.subtest.clone(),
        });
    }
}
