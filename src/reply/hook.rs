//! What the hook says: to the agent at a start and at a stop, and to the person.

use std::time::Duration;

use foldhash::HashMap;

use super::concerns::{ConcernReply, ReadinessReply};
use super::names::NAMED;
pub use super::names::some_of;
use super::proof;
use crate::grade::audit::Finding;
use crate::grade::content::{FileList, Fingerprint};
use crate::grade::readiness::{Concern, ConcernCode, Objection, Readiness};
use crate::grade::stop::Notice;
use crate::model::case::Location;
use crate::model::case_set::{CaseIds, CaseNo, CaseSet};
use crate::model::error::Error;
use crate::model::outline::TestOutline;
use crate::model::text::{count, one_line, quote};

const MAX_NOTICES: usize = 20;

/// The cases that [`NamedCases::some_of`] names.
pub fn first_cases(cases: &CaseSet) -> CaseSet {
    cases.iter().take(NAMED).collect()
}

/// Some cases' ids, with the places of the tests that define them.
#[derive(Default)]
pub struct NamedCases {
    pub ids: CaseIds,
    pub places: HashMap<CaseNo, Location>,
}

/// What a notice is about.
struct Subject {
    name: String,
    place: Option<String>,
}

impl NamedCases {
    pub fn some_of(&self, cases: &CaseSet) -> String {
        let named: Vec<_> = self.subjects(&first_cases(cases)).iter().map(Subject::text).collect();
        some_of(named.iter().map(String::as_str), cases.len())
    }

    fn subjects(&self, cases: &CaseSet) -> Vec<Subject> {
        let subject = |(id, case): (&_, CaseNo)| Subject {
            name: ToString::to_string(id),
            place: self.places.get(&case).map(ToString::to_string),
        };
        self.ids.smallest(cases, cases.len() as usize).into_iter().map(subject).collect()
    }
}

impl Subject {
    fn without_place(name: String) -> Self {
        Self { name, place: None }
    }

    fn text(&self) -> String {
        self.place.iter().chain([&self.name]).map(|part| quote(part)).collect::<Vec<_>>().join(" ")
    }

    /// Its place is no part of the key, since a line that shifts is no news.
    fn notice(&self, code: ConcernCode, edit: &str, what: &str) -> Notice {
        Notice::new(
            format!("{code} {}{edit}", self.name),
            format!("{}: {what} ({code})", self.text()),
        )
    }
}

/// `inherited` is a sentence, and `failing` names cases.
pub fn briefing(how_to_run: &str, inherited: Option<String>, failing: Option<String>) -> String {
    let usual = format!(
        "Shipgate checks this project's tests. After changing code, run {how_to_run} in the shell \
         before you stop.\nDo not skip, delete or loosen a test to get a pass."
    );
    let failing = failing.map(|cases| format!("Left failing on this branch: {cases}."));
    Vec::from_iter([usual].into_iter().chain(inherited).chain(failing)).join("\n")
}

pub fn inherited(files: &FileList) -> String {
    format!(
        "An earlier turn left work that is not ready ({}). If you edit or commit anything, Shipgate \
         holds you to that work too; `shipgate status` says what is open.",
        some_files(files)
    )
}

fn some_files(files: &FileList) -> String {
    some_of(files.first.iter().map(String::as_str), files.count)
}

pub fn finding(finding: &Finding) -> String {
    let Finding { id, kind, file, line, test, detail, .. } = finding;
    let test = test.as_deref().map(|test| format!(" {}", quote(test))).unwrap_or_default();
    format!("{}:{line}{test}: {} ({kind}, id {id})", quote(file), one_line(detail))
}

pub fn concern(concern: &ConcernReply) -> String {
    let named = concern
        .subjects()
        .next()
        .map(|_| format!(" ({})", some_of(concern.subjects(), concern.subject_count())));
    format!("{}{}: {}", concern.code, named.unwrap_or_default(), concern.detail)
}

/// What is left of an agent's work.
pub struct Unfinished {
    /// How things stand, for the agent and the person alike.
    pub state: String,
    /// What to do about it, besides running the tests.
    pub step: Option<String>,
}

impl Unfinished {
    pub fn untested(files: &FileList) -> Self {
        let state =
            format!("The code has changed ({}), and no test run covers it.", some_files(files));
        Self { state, step: None }
    }

    pub fn weakened(findings: &[Finding]) -> Self {
        let places = count(findings.len() as u64, "place");
        let listed: String =
            findings.iter().take(NAMED).map(|it| format!("\n- {}", finding(it))).collect();
        let state = format!(
            "The change weakens the tests or the gate in {places} (tests_weakened):{listed}"
        );
        Self {
            state,
            step: Some("Undo that and fix the code. Only the user may accept it.".to_owned()),
        }
    }

    pub fn with_unreadable_settings(self, error: &Error) -> Self {
        Self { state: format!("{}\n{error}", self.state), ..self }
    }

    pub fn for_the_agent(&self, how_to_run: &str) -> String {
        let step = self.step.as_ref().map_or("Run".to_owned(), |step| format!("{step}\nThen run"));
        format!(
            "Shipgate: {}\n{step} {how_to_run} in the shell, and make the tool call if it prints \
             one.\nIf a test contradicts the task, report that to the user: do not bend the code or \
             the test to it. If you cannot get a ready pass, stop again and say what is left.",
            self.state
        )
    }

    pub fn for_the_person(&self) -> String {
        format!("The agent stopped on work that is not ready. {}", self.state)
    }
}

/// None if there is nothing to tell.
pub fn for_the_person(notices: &[String]) -> Option<String> {
    match notices {
        [] => None,
        [only] => Some(format!("Shipgate: {only}")),
        _ => {
            let listed: String =
                notices.iter().take(MAX_NOTICES).map(|text| format!("\n- {text}")).collect();
            let more = match notices.len().saturating_sub(MAX_NOTICES) {
                0 => String::new(),
                more => format!("\nand {more} more: see `shipgate status` and `shipgate log`."),
            };
            Some(format!("Shipgate:{listed}{more}"))
        }
    }
}

/// A notice for each finding, file and case of a run's `wanted` notes. `named` has the cases that
/// [`ReadinessReply::mentioned`] gives.
pub fn notices(
    readiness: &Readiness,
    named: &NamedCases,
    content: impl Fn() -> Fingerprint,
    wanted: impl Fn(ConcernCode) -> bool,
) -> Vec<Notice> {
    let mentioned = ReadinessReply::mentioned(&readiness.concerns);
    let mut notices = Vec::new();
    for note in readiness.concerns.iter().filter(|it| !it.blocking && wanted(it.code())) {
        let of_finding =
            |it: &Finding| Notice { key: it.id.to_string(), text: finding(it), is_finding: true };
        notices.extend(note.findings.iter().map(of_finding));
        if let Objection::OldTestsNotTried(reason) = &note.objection {
            let text = format!(
                "The old tests were not tried on the new code. {} ({})",
                proof::why(reason),
                note.code()
            );
            notices.push(Notice::new(format!("{} {:x}", note.code(), content().0), text));
        }
        let Some(what) = what_happened(note) else { continue };
        let cases = &note.cases & &mentioned;
        let of_test = |TestOutline { name, line, .. }: &TestOutline| Subject {
            name: name.to_string(),
            place: Some(format!("{}:{line}", name.file)),
        };
        let mut subjects: Vec<_> = match &note.objection {
            Objection::ChangeNotes => {
                note.files.first.iter().cloned().map(Subject::without_place).collect()
            }
            Objection::NotRun { tests, .. } => tests.iter().map(of_test).collect(),
            Objection::NoGit(cause) => vec![Subject::without_place(cause.clone())],
            _ => named.subjects(&cases),
        };
        let unnamed = note.cases.len() - cases.len();
        subjects
            .extend((unnamed > 0).then(|| Subject::without_place(count(unnamed, "other case"))));
        // Such a note is about one edit, and another edit to the same test is news.
        let is_of_an_edit =
            matches!(note.code(), ConcernCode::TestsChanged | ConcernCode::CasesRemoved);
        let edit = if is_of_an_edit { format!(" {:x}", content().0) } else { String::new() };
        notices.extend(subjects.iter().map(|subject| subject.notice(note.code(), &edit, &what)));
    }
    notices
}

/// None for a note that is only advice to the agent, or that has a notice of its own.
fn what_happened(note: &Concern) -> Option<String> {
    let what = match note.code() {
        ConcernCode::ChangeNotes => "could not be read, so its changes are unchecked.",
        ConcernCode::AlreadyFailing => "fails, as it did before this work.",
        ConcernCode::WaivedFailures => "failed under a waiver.",
        ConcernCode::WaiverUnneeded => "passes, and may no longer need its waiver.",
        ConcernCode::Flaky => "passed after failing on the same code.",
        ConcernCode::SkippedByCondition => "ran before, and was skipped by its own condition.",
        ConcernCode::CasesRemoved => "no longer runs.",
        ConcernCode::NotRun => "has not run: no suite runs it, or it skips itself.",
        ConcernCode::NoGit => "so changes to the tests cannot be checked.",
        ConcernCode::TestsChanged => {
            let files = some_files(&note.files);
            return Some(format!("went from failing to passing by an edit of {files} alone."));
        }
        _ => return None,
    };
    Some(what.to_owned())
}

pub fn self_reported(cases: &str) -> String {
    format!("{cases}: typed in by the agent, not read from a report. (self_reported)")
}

pub fn unchecked(error: &Error) -> String {
    format!("The hook checked nothing. {error}")
}

pub fn stop_out_of_time(limit: Duration, how_to_run: &str) -> String {
    format!(
        "The agent's work was not checked, because the hook ran out of time ({limit:.0?}). Run \
         {how_to_run}, which has no time limit."
    )
}

pub fn opening_out_of_time(limit: Duration) -> String {
    format!(
        "The hook ran out of time ({limit:.0?}), so your own edits since the last stop may count \
         as the agent's."
    )
}

/// For a client whose hook can speak only to the agent.
pub fn pass_on(notice: &str) -> String {
    format!("Shipgate: Tell the user this, and then stop. {notice}")
}

pub fn failing_git(cause: &str) -> String {
    format!("The agent's work could not be checked, because git fails: {}. (no_git)", quote(cause))
}

pub fn decision(kind: &str, subject: &str, cases: &str, reason: Option<&str>) -> String {
    let cases = (!subject.contains(cases)).then(|| format!(" ({cases})"));
    let reason = reason.map(|reason| format!(", because: {}", quote(reason)));
    let (cases, reason) = (cases.unwrap_or_default(), reason.unwrap_or_default());
    format!("Logged: {kind} {}{cases}{reason}", quote(subject))
}
