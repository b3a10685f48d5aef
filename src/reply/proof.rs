//! A proof in words.

use serde::Serialize;

use super::names::some_of;
use crate::grade::proof::record::Reason;
use crate::grade::proof::summary::{Status, Summary};
use crate::model::case::CaseId;
use crate::model::text::{head, one_line, quote};

const LISTED: usize = 20;
const MAX_REASON_BYTES: usize = 700;
const SWITCH_OFF: &str = "If the suite cannot run in a copy, set `prove = false` for it";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProofReply {
    pub status: Status,
    pub proven_by: Vec<CaseId>,
    /// What was not tried, or how little was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip)]
    proven_by_count: usize,
    /// It says only that there was no proof to be had from these results.
    #[serde(skip)]
    is_no_news: bool,
    /// What to do about the parts that no test notices.
    #[serde(skip)]
    pub advice: Option<String>,
}

impl ProofReply {
    pub fn new(summary: &Summary) -> Self {
        let only_loading = summary.is_only_loading.then(|| {
            "Without the change the tests fail to import or compile, and that is all that was shown."
                .to_owned()
        });
        let unloaded = (!summary.unloaded.is_empty()).then(|| {
            let names = summary.unloaded.iter().map(CaseId::as_str);
            let names = some_of(names, summary.unloaded.len() as u64);
            format!(
                "Some old tests were not tried, as they do not load with the new code: {names}."
            )
        });
        let sentences = [summary.untried.as_ref().map(why), only_loading, unloaded];
        let reason = Vec::from_iter(sentences.into_iter().flatten()).join(" ");
        let advice = summary.unnoticed.split_first().map(|(first, others)| {
            let more = match others.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            format!(
                "No test fails without the change to {}:{}{more}; add one, unless this is a refactor.",
                one_line(&quote(&first.file)),
                first.line
            )
        });
        Self {
            status: summary.status(),
            proven_by: summary.proven_by.iter().take(LISTED).cloned().collect(),
            reason: (!reason.is_empty()).then(|| head(&reason, MAX_REASON_BYTES).into_owned()),
            proven_by_count: summary.proven_by.len(),
            is_no_news: matches!(
                summary.untried,
                Some(Reason::NotRun | Reason::NoGit | Reason::SwitchedOff)
            ),
            advice,
        }
    }

    /// What it shows, for a person. None if there is nothing to add to the status.
    pub fn sentence(&self) -> Option<String> {
        let names = self.proven_by.iter().map(CaseId::as_str);
        let proven = (self.proven_by_count > 0).then(|| {
            let verb = if self.proven_by_count == 1 { "fails" } else { "fail" };
            format!("{} {verb} without the change.", some_of(names, self.proven_by_count as u64))
        });
        let sentences = Vec::from_iter(
            proven.into_iter().chain(self.reason.clone().filter(|_| !self.is_no_news)),
        );
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

/// Why something was not tried, and what to do.
pub fn why(reason: &Reason) -> String {
    match reason {
        Reason::SwitchedOff => "The suite has `prove = false` in shipgate.toml.".to_owned(),
        Reason::NotRun => "`shipgate run --prove` tries it, once the tests pass.".to_owned(),
        Reason::NoGit => "It takes a working git repository.".to_owned(),
        Reason::Merged => {
            "A merge changed files that this work changed too, so there is no one base to run. Commit \
             once the work is ready."
                .to_owned()
        }
        Reason::OutOfTime { seconds } => format!(
            "The {seconds} s of `prove_seconds` were not enough to try everything; `shipgate run \
             --prove` has no limit."
        ),
        Reason::Interrupted => "It was interrupted; `shipgate run` starts it again.".to_owned(),
        Reason::Hung(log) => format!("A run in the copy hung, and was ended. See {log}"),
        Reason::Differs(log) => format!(
            "A copy of the worktree does not give the worktree's results, or a test is flaky. \
             {SWITCH_OFF}. See {log}"
        ),
        Reason::NotLoaded(log) => format!(
            "The tests pass even with broken code in a copy of the worktree, so they load it from \
             elsewhere, such as an installed package or a stale build. Make the suite's command \
             build the code, or set `prove = false` for it. See {log}"
        ),
        Reason::NoResults(log) => {
            format!("The old tests gave no results with the new code. See {log}")
        }
        Reason::NoCopy(cause) => format!(
            "The worktree could not be copied: {}. Then `shipgate run --prove` tries again.",
            one_line(cause)
        ),
    }
}
