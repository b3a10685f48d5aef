//! The tests that a suite requires, and which of them its results on one content leave out.

use std::path::Path;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::facts::ContentFacts;
use super::suite::SuiteFacts;
use crate::grade::definitions::{CaseSources, Definition, FileKey, TestKey, tie};
use crate::grade::failures::passes::Present;
use crate::grade::results::Results;
use crate::grade::verdict::{Grading, Verdict};
use crate::model::case_set::CaseSet;
use crate::model::names::extension;
use crate::model::outline::{Skip, TestOutline};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gaps {
    /// Cases that ran before or that the change switched off, whose tests are still defined.
    pub missing: CaseSet,
    /// Cases that no source defines can only be counted. These are those of the last whole run that
    /// are absent, if fewer ran than it had.
    pub uncounted: CaseSet,
    /// Tests that have never run, while the suite's own command has not shown them to be no part of it.
    pub never_run: Vec<TestOutline>,
    /// Skipped by their own unchanged condition, which leaves the results whole.
    pub self_skipped: CaseSet,
}

impl Gaps {
    pub fn is_whole(&self) -> bool {
        self.missing.is_empty() && self.uncounted.is_empty() && self.never_run.is_empty()
    }
}

impl ContentFacts<'_> {
    pub fn gaps(&self, suite: &SuiteFacts, results: &Results) -> Gaps {
        let mut gaps = self.tests_left_out(suite, results);
        gaps.missing |= &self.rows_left_out(suite, results);
        gaps.uncounted = self.uncounted(suite, results);
        let is_shown = suite.ran_own_command() && !self.open.narrows_the_runner;
        if !suite.history.knows_its_tests && !is_shown {
            gaps.never_run = self.never_run(suite, results);
        }
        gaps
    }

    /// Whether the results are as whole as the suite has to be.
    pub fn is_enough(&self, suite: &SuiteFacts, results: &Results) -> bool {
        !results.graded().is_empty()
            && (suite.allows_partial() || self.gaps(suite, results).is_whole())
    }

    /// Whether they pass too, frozen cases and all. Waived failures may be all that there is.
    pub fn passes(&self, suite: &SuiteFacts, results: &Results) -> bool {
        Grading::new(results, true, &suite.ledger.baseline(), self.waived).verdict()
            != Verdict::Fail
            && self.is_enough(suite, results)
    }

    /// A declared suite is due until it has passed on all that it depends on, unless it has never
    /// run and the change leaves that alone. Any other is due only for its frozen cases.
    pub fn is_due(&self, suite: &SuiteFacts) -> bool {
        let is_asked_for = match &suite.declared {
            Some(declared) => declared.is_changed || !suite.history.ran.is_empty(),
            None => !(suite.ledger.baseline() - self.waived).is_empty(),
        };
        is_asked_for && !suite.all_results().any(|on| self.passes(suite, &on.combined()))
    }

    pub fn present<'a>(&'a self, suite: &'a SuiteFacts, results: &'a Results) -> Present<'a> {
        Present {
            results,
            is_whole: !suite.failures.is_empty() && self.is_enough(suite, results),
            retired: &suite.ledger.retired,
            sources: self.sources,
            earlier: self.earlier,
            weakened: &self.open.weakened,
        }
    }

    /// The suite's failures that these results leave standing. One that another branch saw on this
    /// very content counts too, if the case is known here.
    pub fn owed(&self, suite: &SuiteFacts, results: &Results) -> CaseSet {
        let (now, ledger) = (self.present(suite, results), &suite.ledger);
        let renamed: CaseSet = ledger.renames.iter().map(|rename| rename.old).collect();
        let on_content = (&results.failed & &ledger.seen) - &(renamed - &ledger.last_whole_cases);
        let owed = suite.failures.iter().fold(on_content, |all, it| all | &now.owed(it));
        self.required(suite, &owed)
    }

    /// The cases that any suite has run, or that need not run.
    pub fn accounted_for(&self) -> CaseSet {
        let sets = self.suites.iter().flat_map(|it| [&it.history.ran, &it.ledger.retired]);
        CaseSet::union(sets) | self.waived
    }

    /// Whether a test in this file may be the declared suite's: no other's directory is nearer to it.
    pub fn is_under_dir(&self, suite: &SuiteFacts, file: &str) -> bool {
        let depth = |suite: &SuiteFacts| {
            let dir = &suite.declared.as_ref()?.dir;
            Path::new(file).starts_with(dir).then(|| dir.components().count())
        };
        depth(suite).is_some() && depth(suite) >= self.suites.iter().filter_map(depth).max()
    }

    /// Where the tests of these cases lie.
    pub fn places(&self, cases: &CaseSet) -> Places<'_> {
        let path = |file: FileKey| Some(self.sources.inventory.file(file)?.path.as_str());
        Places(self.sources.by_file(cases).into_keys().filter_map(path).map(place).collect())
    }

    /// The enabled tests that are `wanted`, and that none of the cases is of. Where a result could
    /// not be tied to its test, no test that it may be of is among them.
    pub fn tests_without(
        &self,
        cases: &CaseSet,
        results: &Results,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<TestOutline> {
        let sources = self.sources;
        let known = sources.by_test(cases);
        let unclear = sources.files_with_untied(&results.all());
        let is_without = |(key, test): &(TestKey, &TestOutline)| {
            test.skip == Skip::None
                && !known.contains_key(key)
                && wanted(&test.name.file)
                && !unclear.contains(&FileKey::of(&test.name.file))
                && tie::has_fixed_name(test)
        };
        let without = sources.inventory.tests().filter(is_without);
        let mut tests: Vec<_> = without.map(|(_, test)| test.clone()).collect();
        if tests.len() as u64 <= (results.graded() - &sources.with_known_file).len() {
            tests.clear();
        }
        tests.sort_unstable_by(|a, b| (&a.name.file, a.line).cmp(&(&b.name.file, b.line)));
        tests
    }

    /// In the results' language: under a declared suite's directory, or else in the results' folders.
    pub fn never_run(&self, suite: &SuiteFacts, results: &Results) -> Vec<TestOutline> {
        let places = self.places(&results.all());
        let mut accounted_for = self.accounted_for() | &results.graded();
        if !self.open.narrows_the_runner {
            accounted_for |= &results.skipped;
        }
        self.tests_without(&accounted_for, results, |file| match suite.declared {
            Some(_) => places.has_language_of(file) && self.is_under_dir(suite, file),
            None => places.has_folder_of(file),
        })
    }

    fn required(&self, suite: &SuiteFacts, cases: &CaseSet) -> CaseSet {
        cases - self.waived - &suite.ledger.retired
    }

    fn tests_left_out(&self, suite: &SuiteFacts, results: &Results) -> Gaps {
        let (sources, graded, mut gaps) = (self.sources, results.graded(), Gaps::default());
        let mut expected = &suite.history.ran | &suite.ledger.last_whole_cases;
        let skipped = sources.by_test(&results.skipped);
        for test in &self.open.switched_off {
            expected |= &sources.now_among(*test, &skipped);
        }
        let absent = self.required(suite, &expected) - &graded;
        if (&absent & &sources.with_known_file).is_empty() {
            return gaps;
        }
        let ran = sources.by_test(&graded);
        for (test, cases) in sources.by_test(&absent) {
            if sources.follow(test).any(|(key, _)| ran.contains_key(&key)) {
                continue;
            }
            for (key, outline) in sources.follow(test) {
                match outline.skip {
                    _ if self.open.newly_disabled.contains(&key) => gaps.missing |= &cases,
                    Skip::Always => {}
                    Skip::Conditional if skipped.contains_key(&key) => gaps.self_skipped |= &cases,
                    Skip::Conditional | Skip::None => gaps.missing |= &cases,
                }
            }
        }
        let files_that_ran = sources.by_file(&results.all());
        let is_inherited = |case: &_| !sources.is_written_in_place(*case);
        let inherited: CaseSet = absent.iter().filter(is_inherited).collect();
        for (file, cases) in sources.by_file(&((absent - &sources.with_known_test) | &inherited)) {
            if sources.inventory.file(file).is_some() && !files_that_ran.contains_key(&file) {
                gaps.missing |= &cases;
            }
        }
        gaps
    }

    /// While the tests are as they were at the last whole run, each must have as many cases as then.
    fn rows_left_out(&self, suite: &SuiteFacts, results: &Results) -> CaseSet {
        let (listed, then) = (results.all(), self.required(suite, &suite.ledger.last_whole_cases));
        let since = suite.ledger.last_whole_run.and_then(|run| self.earlier.get(&run));
        let has_gaps = !((&then - &listed) & &self.sources.with_known_file).is_empty();
        let Some(since) = since.filter(|since| has_gaps && since.changed_test_files.count == 0)
        else {
            return CaseSet::default();
        };
        let rows_now = by_definition(&listed, self.sources);
        let mut missing = CaseSet::default();
        for (definition, rows) in by_definition(&then, self.sources) {
            let count_now = rows_now.get(&definition).map_or(0, CaseSet::len);
            // A test that did not run at all is another rule's.
            let ran = count_now > 0 || definition.test.is_none();
            if ran && count_now < rows.len() && !since.changed_files.contains(&definition.file) {
                missing |= &(rows - &listed);
            }
        }
        missing
    }

    fn uncounted(&self, suite: &SuiteFacts, results: &Results) -> CaseSet {
        let undefined =
            |cases: &CaseSet| self.required(suite, cases) - &self.sources.with_known_file;
        let (then, now) = (undefined(&suite.ledger.last_whole_cases), undefined(&results.graded()));
        let is_short = now.len() < then.len()
            && !self.is_older_code(suite)
            && !self.only_others_removed(suite);
        if is_short { then - &now } else { CaseSet::default() }
    }

    /// A commit whose results were whole before, which may have fewer tests than the last whole run.
    pub fn is_older_code(&self, suite: &SuiteFacts) -> bool {
        self.is_committed && suite.on_content.was_whole
    }

    /// Whether cases that the suite's own command no longer runs must have gone with someone else's
    /// edit of the tests. An edit by the change rules that out, unless the audit could read it.
    pub fn only_others_removed(&self, suite: &SuiteFacts) -> bool {
        let since = suite.ledger.last_whole_run.and_then(|run| self.earlier.get(&run));
        let is_read = |&file: &FileKey| {
            self.sources.inventory.file(file).is_some_and(|it| it.outline.is_whole)
        };
        suite.ran_own_command()
            && !self.open.narrows_the_runner
            && since.is_some_and(|since| {
                since.changed_test_files.count > since.own_test_files.len() as u64
                    && since.own_test_files.iter().all(is_read)
            })
    }
}

/// Folders, each with the ending of a file in it.
pub struct Places<'a>(HashSet<(&'a str, &'a str)>);

impl Places<'_> {
    pub fn has_folder_of(&self, file: &str) -> bool {
        self.0.contains(&place(file))
    }

    pub fn has_language_of(&self, file: &str) -> bool {
        self.0.iter().any(|(_, ending)| *ending == extension(file))
    }
}

fn place(file: &str) -> (&str, &str) {
    (file.rsplit_once('/').map_or("", |(folder, _)| folder), extension(file))
}

fn by_definition(cases: &CaseSet, sources: &CaseSources) -> HashMap<Definition, CaseSet> {
    let mut groups = HashMap::<_, CaseSet>::new();
    for case in (cases & &sources.with_known_file).iter() {
        if let Some(file) = sources.file_of(case) {
            let definition = Definition { file, test: sources.test_of(case) };
            groups.entry(definition).or_default().insert(case);
        }
    }
    groups
}
