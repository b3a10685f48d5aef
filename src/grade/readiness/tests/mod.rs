//! The rules, fed run by run as an import feeds them.

mod findings;
mod required;
mod standing;

use super::concern::{Objection, Shortage};
use super::findings::{FindingFacts, retired_by};
use super::*;
use crate::grade::arrival::{self, Arrival};
use crate::grade::audit::{Comparison, Effect, Finding, FindingKind};
use crate::grade::content::FileList;
use crate::grade::content_results::{ContentResults, FreshResults, IncomingResults};
use crate::grade::definitions::{CaseSources, Definitions, FileKey, Inventory};
use crate::grade::freshness::Staleness;
use crate::grade::proof::record::{Escape, OldFailure, OtherCheckout, Place, Proof, Reason};
use crate::grade::since_run::{EarlierRuns, SinceRun};
use crate::grade::testing::{
    at, definitions, files, finding, inventory, results, seeded, set, test_change, work,
};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseNo, CaseSet};
use crate::model::ids::{CriterionId, FindingId, Label, RunNo};

const TESTS: [&str; 4] = ["t/a.py|due", "t/a.py|fine", "t/a.py|hold", "t/b.py|sms"];

#[derive(Default)]
struct Branch {
    inventory: Inventory,
    definitions: Definitions,
    suites: Vec<SuiteFacts>,
    runs: Vec<RunOnContent>,
    run_count: i64,
    earlier: EarlierRuns,
    change: Comparison,
    is_committed: bool,
    has_no_work: bool,
    waived: CaseSet,
    accepted: Vec<FindingId>,
    criteria: Vec<(CriterionId, Label, CaseSet)>,
    /// For the next run only.
    flags: RunFlags,
    changes: Option<ChangesSinceRun>,
    is_own_command: bool,
    /// After the last run.
    leaves_nothing_open: bool,
    standing: Option<Standing>,
    due: String,
    speaking_run: Option<usize>,
}

impl Branch {
    /// Case `n` belongs to the `n`th test.
    fn with_tests(tests: &[&str]) -> Self {
        Self { inventory: inventory(tests), definitions: definitions(tests), ..Self::default() }
    }

    /// With the usual tests, after a whole green run and an edit.
    fn edited() -> Self {
        let mut branch = Self::with_tests(&TESTS);
        assert_eq!(branch.run("pppp"), "");
        branch.edit();
        branch
    }

    fn edit(&mut self) -> &mut Self {
        self.suites.iter_mut().for_each(|suite| suite.on_content = ContentResults::default());
        self.runs.clear();
        self
    }

    fn suite(&mut self, name: &str) -> &mut SuiteFacts {
        if self.suites.iter().all(|suite| &*suite.name != name) {
            self.suites.push(SuiteFacts { name: name.parse().unwrap(), ..SuiteFacts::default() });
        }
        self.suites.iter_mut().find(|suite| &*suite.name == name).unwrap()
    }

    fn declare(&mut self, name: &str) -> &mut Declared {
        self.suite(name).declared.insert(Declared { is_changed: true, ..Declared::default() })
    }

    fn run_own_command(&mut self, letters: &str) -> String {
        self.is_own_command = true;
        self.run(letters)
    }

    fn since(&mut self, run: i64) -> &mut SinceRun {
        self.earlier.entry(RunNo(run)).or_default()
    }

    fn run(&mut self, letters: &str) -> String {
        self.run_in("default", letters)
    }

    fn with_content<T>(&self, ask: impl FnOnce(ContentFacts) -> T) -> T {
        let sources =
            &CaseSources::new(&self.inventory, self.definitions.clone(), &self.change.tests);
        let (suites, earlier, change, waived) =
            (&self.suites, &self.earlier, &self.change, &self.waived);
        let accepted = &self.accepted.iter().cloned().collect();
        let open = &FindingFacts { suites, earlier, sources, accepted, waived }.judge(change);
        let work: Option<&FileList> = Some(&files(if self.has_no_work { &[] } else { &["a"] }));
        ask(ContentFacts {
            is_known: true,
            is_committed: self.is_committed,
            work,
            sources,
            earlier,
            change,
            open,
            waived,
            suites,
        })
    }

    /// The concerns, a note in brackets, each with its cases and its findings' kinds.
    fn run_in(&mut self, name: &str, letters: &str) -> String {
        let (results, mut flags) = (&results(letters), std::mem::take(&mut self.flags));
        self.run_count += 1;
        let (at, is_reported) = (at(self.run_count), !flags.self_reported);
        let fresh = flags.is_fresh().then(|| FreshResults { cases: results.all(), as_of: at });
        let arrival = Arrival {
            run: RunNo(self.run_count),
            incoming: IncomingResults { results, at, fresh: fresh.as_slice() },
            of_run: results,
            namesakes: set(&[]),
            is_reported,
            is_own_command: std::mem::take(&mut self.is_own_command),
            git_failed: false,
            work: &work("a:1>2"),
        };
        self.suite(name).ledger.note(results, is_reported);
        let mut suite = self.suite(name).clone();
        self.with_content(|content| arrival::receive(&mut suite, &content, &arrival, &mut flags));
        *self.suite(name) = suite.clone();
        self.runs.insert(
            0,
            RunOnContent {
                suite: suite.name.clone(),
                results: results.clone(),
                is_fresh: flags.is_fresh(),
            },
        );

        let changes = &self.changes.take().unwrap_or(ChangesSinceRun::None);
        let run =
            Some(RunFacts { suite: &suite, results, has_started: true, flags: &flags, changes });
        let (standing, speaking) = self.with_content(|content| {
            let facts = Facts { content, run, criteria: &self.criteria, missing_base: None };
            (judge(&facts), speaking_run(&content, &self.runs))
        });
        (self.leaves_nothing_open, self.speaking_run) =
            (standing.leaves_nothing_open, speaking.map(|it| it.0));
        self.due = Vec::from_iter(standing.due.iter().map(ToString::to_string)).join(" ");
        let concerns = &self.standing.insert(standing).readiness.concerns;
        Vec::from_iter(concerns.iter().map(told)).join(", ")
    }

    fn objection(&self, code: ConcernCode) -> Objection {
        self.standing().readiness.concern(code).unwrap().objection.clone()
    }

    fn standing(&self) -> &Standing {
        self.standing.as_ref().unwrap()
    }

    /// The default suite's, for the present change.
    fn proof(&mut self) -> &mut Proof {
        let state = &mut self.suite("default").proof;
        state.is_changed = true;
        state.stored.get_or_insert_default()
    }

    /// Declared, after its own command has passed.
    fn declared() -> Self {
        let mut branch = Self::with_tests(&TESTS);
        branch.declare("default");
        assert_eq!((&*branch.run_own_command("pppp"), &*branch.due), ("", ""));
        branch
    }
}

fn told(concern: &Concern) -> String {
    let cases = concern.cases.iter().map(|case| format!(" {}", case.0));
    let kinds = concern.findings.iter().map(|finding| format!(" {}", finding.kind));
    let text = format!("{}{}", concern.code(), cases.chain(kinds).collect::<String>());
    if concern.blocking { text } else { format!("({text})") }
}
