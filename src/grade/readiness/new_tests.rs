//! The tests that the change added or edited, and that have no pass or fail on this content.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::facts::ContentFacts;
use super::required::Places;
use super::suite::SuiteFacts;
use crate::grade::audit::TestChange;
use crate::grade::definitions::{FileKey, TestKey, tie};
use crate::grade::results::Results;
use crate::model::case_set::CaseSet;
use crate::model::ids::Suite;
use crate::model::outline::{Skip, TestOutline};

#[derive(Default)]
pub struct TestsWithoutResult {
    /// Those that a suite may have left out.
    pub required: Vec<TestOutline>,
    /// The suites whose own command could show that they are no part of it.
    pub unasked_suites: HashSet<Suite>,
    /// Those that skip themselves, or that no suite runs.
    pub noted: Vec<TestOutline>,
}

impl ContentFacts<'_> {
    /// The tests that the change added or edited, as they are now.
    pub fn touched_tests(&self) -> impl Iterator<Item = (&TestChange, &TestOutline)> {
        let touched = self.change.tests.iter().filter(|it| it.before.is_none() || it.is_edited);
        touched.filter_map(|test| Some((test, test.after.as_ref()?)))
    }

    /// `results` are those of every suite on this content.
    pub fn tests_without_result(&self, results: &Results) -> TestsWithoutResult {
        let (sources, mut found) = (self.sources, TestsWithoutResult::default());
        // An old test's own condition has a note of its own.
        let may_run = |(change, test): &(&TestChange, &TestOutline)| {
            tie::has_fixed_name(test)
                && (test.skip == Skip::None
                    || (test.skip == Skip::Conditional && change.before.is_none()))
        };
        let mut touched = self.touched_tests().filter(may_run).peekable();
        if touched.peek().is_none() {
            return found;
        }
        let graded = &results.passed | &results.failed;
        let retired = CaseSet::union(self.suites.iter().map(|suite| &suite.ledger.retired));
        let accounted_for = sources.by_test(&(retired | self.waived | &graded));
        let (files, skipped) = (sources.by_file(&graded), sources.by_test(&results.skipped));
        let skipped_files = sources.by_file(&(&results.skipped - &sources.with_known_test));
        let unclear = sources.files_with_untied(&graded);
        // A result that could not be tied may be that of a test whose name another has too.
        let has_untied = !(&graded - &sources.with_known_file).is_empty();
        let mut names = HashMap::<&str, u32>::new();
        for (_, test) in sources.inventory.tests().filter(|_| has_untied) {
            *names.entry(&test.name.name).or_default() += 1;
        }
        let unasked: Vec<_> = self.suites.iter().filter_map(|it| self.reach_of(it)).collect();

        for (change, test) in touched {
            let (key, file) = (TestKey::of(&test.name), FileKey::of(&test.name.file));
            let beside = files.get(&file);
            let may_have_run =
                names.get(test.name.name.as_str()) > Some(&1) || unclear.contains(&file);
            if accounted_for.contains_key(&key) || may_have_run {
                continue;
            }
            let is_skipped = test.skip == Skip::Conditional || skipped.contains_key(&key);
            let may_own = |(suite, places): &&(&SuiteFacts, Places)| match suite.declared {
                Some(_) => {
                    places.has_language_of(&test.name.file)
                        && self.is_under_dir(suite, &test.name.file)
                }
                None => places.has_folder_of(&test.name.file) && (beside.is_some() || !has_untied),
            };
            let owners: Vec<_> = unasked.iter().filter(|it| !is_skipped && may_own(it)).collect();
            // The edit itself may be what keeps an old test from running.
            let is_old_and_left_out = change.before.is_some() && beside.is_some();
            // The suite took up the file and got to none of its tests, and no skip in it says why.
            let is_cut_short = !is_skipped && beside.is_none() && skipped_files.contains_key(&file);
            if is_old_and_left_out || is_cut_short || !owners.is_empty() {
                found.required.push(test.clone());
                found.unasked_suites.extend(owners.iter().map(|(suite, _)| suite.name.clone()));
            } else if is_skipped || !has_untied {
                found.noted.push(test.clone());
            }
        }
        found.required.dedup();
        found
    }

    /// Where a suite's tests lie, unless its own command has run all that it would.
    fn reach_of<'s>(&self, suite: &'s SuiteFacts) -> Option<(&'s SuiteFacts, Places<'_>)> {
        let cases = match &suite.declared {
            _ if suite.ran_own_command() => return None,
            Some(declared) if !declared.is_changed => return None,
            Some(_) => suite.history.ran.clone(),
            None => suite.on_content.combined().all(),
        };
        Some((suite, self.places(&cases)))
    }
}
