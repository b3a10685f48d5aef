//! Readiness in words: each concern with its sentence, the remedy, and as many names as fit.

use serde::Serialize;

use super::json_size;
use super::proof::{self, ProofReply};
use super::size::{List, cut_longest};
use super::tool_names::{Tool, ToolNaming};
use crate::config::Config;
use crate::grade::audit::Finding;
use crate::grade::freshness::Staleness;
use crate::grade::readiness::{CodeChange, Concern, ConcernCode, Objection, Readiness, Shortage};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseIds, CaseSet};
use crate::model::ids::{CriterionId, Label, Suite};
use crate::model::outline::TestOutline;
use crate::model::text::{count, head, one_line};

const LISTED: usize = 20;
const NAMED: usize = 3;
const NOT_CODE: &str = "A file that is not code can be listed under `ignore` in shipgate.toml.";

#[derive(Clone, Debug, Serialize)]
pub struct ReadinessReply {
    pub ready: bool,
    pub concerns: Vec<ConcernReply>,
    pub proof: ProofReply,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConcernReply {
    pub code: ConcernCode,
    pub blocking: bool,
    pub detail: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub case_ids: Vec<CaseId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_count: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding_count: Option<u64>,
}

impl ReadinessReply {
    /// The cases whose ids [`Wording::readiness`] needs.
    pub fn mentioned<'a>(concerns: impl IntoIterator<Item = &'a Concern>) -> CaseSet {
        concerns.into_iter().flat_map(|concern| concern.cases.iter().take(LISTED)).collect()
    }

    pub fn obstacles(&self) -> impl Iterator<Item = &ConcernReply> {
        self.concerns.iter().filter(|concern| concern.blocking)
    }

    /// Cuts the lists, and then the notes' sentences, until it takes at most `max_bytes`.
    pub fn fitted(mut self, max_bytes: usize) -> Self {
        for cuts_obstacles in [false, true] {
            while json_size(&self) > max_bytes {
                let mut lists: Vec<&mut dyn List> = vec![&mut self.proof.proven_by];
                for concern in &mut self.concerns {
                    lists.extend([&mut concern.case_ids as &mut dyn List, &mut concern.files]);
                    // A blocking finding goes last, since its id is needed to accept it.
                    if cuts_obstacles || !concern.blocking || concern.findings.len() > 1 {
                        lists.push(&mut concern.findings);
                    }
                }
                if !cut_longest(lists) {
                    break;
                }
            }
        }
        for position in (0..self.concerns.len()).rev() {
            if json_size(&self) > max_bytes {
                let detail = &mut self.concerns[position].detail;
                *detail = head(detail, 60).into_owned();
            }
        }
        self
    }
}

impl ConcernReply {
    /// The cases and the files that it names.
    pub fn subjects(&self) -> impl Iterator<Item = &str> {
        self.case_ids.iter().map(CaseId::as_str).chain(self.files.iter().map(String::as_str))
    }

    /// How many it would name if there were room.
    pub fn subject_count(&self) -> u64 {
        self.case_count.unwrap_or(0) + self.file_count.unwrap_or(0)
    }

    /// The tools that clear it, the usual one first.
    pub fn remedies(&self) -> &'static [Tool] {
        match self.code {
            ConcernCode::TestsWeakened => &[Tool::Import, Tool::Audit, Tool::Accept],
            ConcernCode::FailureOwed | ConcernCode::PartialRun => {
                &[Tool::Import, Tool::GetRun, Tool::UpdateCase]
            }
            ConcernCode::NotRun => &[Tool::Import, Tool::Record, Tool::TieCases],
            _ => &[Tool::Import],
        }
    }
}

/// Who reads the sentences, and in which project.
pub struct Wording<'a> {
    pub naming: ToolNaming,
    pub config: &'a Config,
    pub suite: &'a Suite,
}

impl Wording<'_> {
    pub fn readiness(&self, readiness: &Readiness, ids: &CaseIds) -> ReadinessReply {
        let concerns = readiness.concerns.iter().map(|concern| self.concern(concern, ids));
        let proof = ProofReply::new(&readiness.proof);
        ReadinessReply { ready: readiness.ready, concerns: concerns.collect(), proof }
    }

    pub fn concern(&self, concern: &Concern, ids: &CaseIds) -> ConcernReply {
        let some = |count: u64| (count > 0).then_some(count);
        ConcernReply {
            code: concern.code(),
            blocking: concern.blocking,
            detail: self.detail(concern),
            case_ids: ids.sorted(&concern.cases.iter().take(LISTED).collect(), LISTED),
            case_count: some(concern.cases.len()),
            files: concern.files.first.clone(),
            file_count: some(concern.files.count),
            findings: concern.findings.iter().take(LISTED).cloned().collect(),
            finding_count: some(concern.findings.len() as u64),
        }
    }

    /// How to get new results, as a sentence without its full stop.
    pub fn rerun(&self) -> String {
        if self.config.suites.is_empty() {
            "Run the tests again with `shipgate run`, or import their report as a new run"
                .to_owned()
        } else {
            "Run the tests again with `shipgate run`".to_owned()
        }
    }

    fn run_whole(&self, suite: &Suite) -> String {
        match self.config.suites.get(suite) {
            Some(declared) => {
                let name = brief(suite);
                let name = shlex::try_quote(&name).unwrap_or_default();
                format!("`shipgate run {name}` ({})", brief(&declared.command))
            }
            None => format!("the whole of suite {}", brief(suite)),
        }
    }

    fn detail(&self, concern: &Concern) -> String {
        let (naming, cases) = (self.naming, count(concern.cases.len(), "case"));
        match &concern.objection {
            Objection::CodeChanged(when) => {
                let what = match when {
                    CodeChange::Untested => {
                        return "No test has run on this code. Run `shipgate run`.".to_owned();
                    }
                    CodeChange::AfterTheRun => format!(
                        "{} changed after the tests ran",
                        count(concern.files.count, "file")
                    ),
                    CodeChange::DuringTheRun => {
                        "The code changed while the tests ran, or between their results".to_owned()
                    }
                    CodeChange::WorktreeGone => {
                        "The worktree of this run no longer exists".to_owned()
                    }
                };
                format!("{what}. {}. {NOT_CODE}", self.rerun())
            }
            Objection::StaleReport(Staleness::Future) => {
                format!(
                    "A report is dated in the future. Check the clock, and delete the report. {}.",
                    self.rerun()
                )
            }
            Objection::StaleReport(staleness) => {
                let is_reused = matches!(staleness, Staleness::Reused(_));
                let what = if is_reused {
                    "was already imported for other code"
                } else {
                    "is older than the code"
                };
                format!("A report {what}: delete it. {}. {NOT_CODE}", self.rerun())
            }
            Objection::TestsWeakened => format!(
                "The change weakens the tests or the gate in {}. Undo that and fix the code; or, if the user agrees, use {} with the finding's id and a reason.",
                count(concern.findings.len() as u64, "place"),
                naming.name(Tool::Accept)
            ),
            Objection::FailureOwed { other_suites, may_be_gone } => {
                let elsewhere = some_of(other_suites.iter().map(|suite| brief(suite)))
                    .map(|suites| format!(" (see suite {suites})"));
                let remedy = may_be_gone.then(|| {
                    format!(
                        " For a test renamed or removed on purpose, use {} or {}.",
                        naming.rename(),
                        naming.retire()
                    )
                });
                format!(
                    "No pass has followed the last failure of {cases}{}. Fix and rerun; skipping or deleting does not count.{}",
                    elsewhere.unwrap_or_default(),
                    remedy.unwrap_or_default()
                )
            }
            Objection::PartialRun(shortage) => self.shortage(shortage, &cases),
            Objection::NotRun { pending, criteria, tests } => {
                self.not_run(*pending, criteria, tests, concern.blocking)
            }
            Objection::SuiteNotRun { due, without_old_tests } => {
                let sentence = |suites: &[Suite], lack: &str| {
                    let names = some_of(suites.iter().map(|suite| brief(suite)))?;
                    let runs = some_of(suites.iter().map(|suite| self.run_whole(suite)))?;
                    Some(format!("Suite {names} {lack}. Run {runs}."))
                };
                let sentences = [
                    sentence(due, "has no whole pass on this code"),
                    sentence(
                        without_old_tests,
                        "has edited tests or helpers, and the old ones have yet to be tried on this code",
                    ),
                ];
                Vec::from_iter(sentences.into_iter().flatten()).join(" ")
            }
            Objection::OtherCheckout(worktree) => format!(
                "The tests load the changed code from another worktree, {}. Install the project in this one (`pip install -e .` in an environment of its own, or `npm install`), or correct the search path, and run again.",
                head(&one_line(worktree), 200)
            ),
            Objection::Unproven => format!(
                "No test notices the change to {}. Add a test, or tell the user that it is a refactor.",
                count(concern.findings.len() as u64, "file")
            ),
            Objection::OldTestsNotTried(reason) => {
                format!("The old tests were not tried on the new code. {}", proof::why(reason))
            }
            Objection::ChangeNotes => {
                let notes = (!concern.findings.is_empty()).then(|| {
                    format!(
                        "Tell the user of {} to the tests or around them.",
                        count(concern.findings.len() as u64, "edit")
                    )
                });
                let unread = (concern.files.count > 0).then(|| {
                    format!(
                        "{} could not be read in full, so some changes are unchecked.",
                        count(concern.files.count, "test file")
                    )
                });
                notes.into_iter().chain(unread).collect::<Vec<_>>().join(" ")
            }
            Objection::AlreadyFailing => format!(
                "{cases} also failed before this change. Tell the user, unless fixing that is the task."
            ),
            Objection::WaivedFailures => format!(
                "{cases} failed under a waiver. Say so when you report this run; fix and revoke when you can."
            ),
            Objection::WaiverUnneeded => format!(
                "{cases} passed under a waiver. If the cause is mended, revoke it with {}.",
                naming.name(Tool::Waive)
            ),
            Objection::TestsChanged => format!(
                "{cases} went from failing to passing while only test files changed. Check that the tests were corrected, not weakened."
            ),
            Objection::Flaky => format!(
                "{cases} passed after failing on the same code. Find what varies between attempts."
            ),
            Objection::SkippedByCondition => format!(
                "{cases} ran before, but a condition that was already in the test skipped it this time."
            ),
            Objection::CasesRemoved => format!(
                "{cases} of the last whole run did not run in this one. Restore what was lost, or record a rename with {}.",
                naming.rename()
            ),
            Objection::SelfReported => format!(
                "Results were typed in, not read from a report. Give the runner's report to {}.",
                naming.name(Tool::Import)
            ),
            Objection::NoExitCode => format!(
                "Some red runs show only in the runner's exit code. Pass it as {}.",
                naming.argument("exitCode", "--exit-code")
            ),
            Objection::NoGit(cause) => format!(
                "Changes to the code cannot be checked: {}. Run the tests in a working git repository.",
                head(cause, 160)
            ),
        }
    }

    fn shortage(&self, shortage: &Shortage, cases: &str) -> String {
        let whole = self.run_whole(self.suite);
        match shortage {
            Shortage::Missing { may_be_gone } => {
                let remedy = may_be_gone.then(|| {
                    format!(
                        " For a test that was removed on purpose, use {}.",
                        self.naming.retire()
                    )
                });
                format!(
                    "{cases} did not pass or fail on this code, and must. Run {whole}.{}",
                    remedy.unwrap_or_default()
                )
            }
            Shortage::NeverRun(tests) => format!(
                "The run leaves out {}: {}. Run `shipgate run`: only a suite's own command can show that a test is no part of it.",
                count(tests.len() as u64, "test"),
                some_tests(tests).unwrap_or_default()
            ),
            Shortage::PartOf(larger) => format!(
                "These results are a part of suite {}, and leave out {cases}. Run {}, or declare this suite in shipgate.toml.",
                brief(larger),
                self.run_whole(larger)
            ),
        }
    }

    fn not_run(
        &self,
        pending: u64,
        criteria: &[(CriterionId, Label)],
        tests: &[TestOutline],
        blocks: bool,
    ) -> String {
        let mut sentences = Vec::new();
        if let Some(named) = some_tests(tests) {
            sentences.push(match blocks {
                true => format!("A new or edited test has no result on this code: run {named}."),
                false => format!("No suite has run {named}. Tell the user, unless that is meant."),
            });
        }
        if pending > 0 {
            sentences.push(format!(
                "{} still pending: run them, or use {} for an id that no test has.",
                count(pending, "case"),
                self.naming.rename()
            ));
        }
        if let Some(((id, text), others)) = criteria.split_first() {
            sentences.push(format!(
                "No passing case backs criterion {id} (\"{}\"){}: tie a test to it with {} and run that test. If the feature was given up, the user can close it with `shipgate adopt`.",
                brief(text),
                and_more(others.len()),
                self.naming.name(Tool::TieCases)
            ));
        }
        sentences.join(" ")
    }
}

/// `a, b, c and 2 more`. None if there are none.
fn some_of(items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let more = and_more(items.len().saturating_sub(NAMED));
    let named: Vec<_> = items.take(NAMED).collect();
    (!named.is_empty()).then(|| named.join(", ") + &more)
}

fn some_tests(tests: &[TestOutline]) -> Option<String> {
    some_of(
        tests
            .iter()
            .map(|test| format!("{} in {}", brief(&test.name.to_string()), brief(&test.name.file))),
    )
}

fn and_more(others: usize) -> String {
    match others {
        0 => String::new(),
        _ => format!(" and {others} more"),
    }
}

fn brief(text: &str) -> String {
    head(&one_line(text), 60).into_owned()
}
