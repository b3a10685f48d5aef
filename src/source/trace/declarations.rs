//! Suites, tests and subtests.

use std::sync::Arc;

use super::flow::Bypass;
use super::tracer::{Context, Tracer};
use crate::model::facts::{Collected, Standing, Submodule, TestFacts};
use crate::model::outline::{Skip, TestName, TestOutline};
use crate::source::code::Titled;
use crate::source::languages;

impl<'c> Tracer<'c> {
    pub(super) fn suite(&mut self, suite: &'c Titled) {
        let outer_flow = self.flow.clone();
        self.suites.push(suite.title.clone());
        let earlier = suite.parents.iter().chain(suite.is_continued.then_some(&suite.title));
        for inherited in earlier.filter_map(|parent| self.suite_skips.get(&**parent)) {
            self.flow.skip = self.flow.skip.clone().or(inherited.clone());
        }
        self.within(|tracer| {
            tracer.open_function_scope(tracer.at.scope);
            tracer.apply_marks(suite);
            tracer.run(&suite.body);
            if tracer.at.is_helper_file {
                // A base class's helpers are called without its name.
                tracer.scopes.export(tracer.at.scope);
            }
        });
        self.suites.pop();
        self.suite_skips.insert(&suite.title, std::mem::replace(&mut self.flow, outer_flow).skip);
    }

    fn apply_marks(&mut self, titled: &'c Titled) {
        if titled.is_focused && !self.at.is_helper_file {
            self.at.is_focused = true;
            self.focus = Some(self.excerpt(titled.span));
        }
        self.run_all(&titled.marks);
    }

    pub(super) fn test(&mut self, test: &'c Titled) {
        // A helper file's tests are that file's, whoever calls the function that declares them.
        if self.at.is_helper_file || !Arc::ptr_eq(self.at.file, &self.module.file) {
            return;
        }
        let outer_flow = self.flow.clone();
        // What keeps a test from being declared keeps it from running.
        let undeclared = if self.at.cannot_fail {
            Bypass::always(self.excerpt(test.span))
        } else {
            Bypass::sometimes(self.at.condition.clone())
        };
        self.flow.skip = self.flow.bypass().or(undeclared);
        let known = self.tests.len();
        let position =
            *self.declared.entry((test.span.start, self.suites.clone())).or_insert(known);
        if position == known {
            self.tests.push(self.declared_test(test));
        }
        self.within(|tracer| {
            tracer.open_function_scope(tracer.at.scope);
            let scope = tracer.at.scope;
            tracer.at = Context {
                scope,
                function_scope: scope,
                test: Some((position, scope)),
                row: tracer.at.row.take(),
                is_focused: tracer.at.is_focused,
                ..Context::start(tracer.at.file)
            };
            tracer.apply_marks(test);
            tracer.run(&test.body);
            if tracer.at.is_focused {
                tracer.focused.insert(position);
            }
            tracer.scopes.close(scope);
        });
        let Bypass { extent, cause } = std::mem::replace(&mut self.flow, outer_flow).skip;
        let facts = &mut self.tests[position];
        if position == known || extent < facts.outline.skip {
            (facts.outline.skip, facts.skipped_by) = (extent, cause);
        }
    }

    pub(super) fn submodule(&mut self, paths: &[String], is_for_tests: bool) {
        let Bypass { extent, cause } = &self.flow.skip;
        self.submodules.extend(paths.iter().map(|path| Submodule {
            path: path.clone(),
            is_for_tests,
            skip: *extent,
            skipped_by: cause.clone(),
        }));
    }

    pub(super) fn test_name(&self, title: &str) -> TestName {
        let file = self.module.file.path.clone();
        TestName { file, scopes: self.suites.clone(), name: title.to_owned() }
    }

    fn declared_test(&self, test: &Titled) -> TestFacts {
        let (name, display_names) =
            (self.test_name(&test.title), Vec::from_iter(test.display_name.clone()));
        TestFacts {
            outline: TestOutline { name, display_names, line: test.span.line, skip: Skip::None },
            collected: languages::collected(&self.module.file.path).max(Collected::IfConfigured),
            declaration: self.excerpt(test.span),
            skipped_by: None,
            checks: Vec::new(),
            steps: Vec::new(),
            subtests: Vec::new(),
        }
    }

    pub(super) fn subtest(&mut self, test: &'c Titled) {
        let outer_flow = self.flow.clone();
        self.within(|tracer| {
            tracer.open_function_scope(tracer.at.scope);
            if let Some((position, _)) = tracer.at.test.filter(|_| !test.title.is_empty()) {
                let title = tracer.at.subtest.insert(test.title.as_str().into());
                let facts = &mut tracer.tests[position];
                facts.subtests.push(Arc::clone(title));
                facts.outline.display_names.extend(test.display_name.clone());
            }
            tracer.run_all(&test.marks);
            tracer.run(&test.body);
        });
        self.flow = outer_flow;
    }

    pub(super) fn skip_unfocused(&mut self) {
        let Some(focus) = &self.focus else { return };
        for (position, test) in self.tests.iter_mut().enumerate() {
            if !self.focused.contains(&position) && test.outline.skip != Skip::Always {
                (test.outline.skip, test.skipped_by) = (Skip::Always, Some(focus.clone()));
                for check in &mut test.checks {
                    check.standing = check.standing.max(Standing::Skipped);
                }
            }
        }
    }
}
