//! `shipgate status`: where the worktree stands. It writes nothing.

use serde::Serialize;

use crate::config::Config;
use crate::grade::readiness::ConcernCode;
use crate::model::error::Result;
use crate::model::ids::{Branch, Commit, Suite};
use crate::ops::assess::Assessor;
use crate::ops::observed::Observed;
use crate::ops::workspace::Workspace;
use crate::reply::hook as wording;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// As `shipgate verify` would say.
    pub ready: bool,
    pub branch: Option<Branch>,
    pub base: Option<Commit>,
    /// How many content files differ from the base.
    pub changed_files: u64,
    pub suites: Vec<SuiteStatus>,
    /// The headline of the run that speaks for this content.
    pub verdict: Option<String>,
    pub blocks: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct SuiteStatus {
    pub name: Suite,
    pub command: String,
    pub due: bool,
}

pub fn status(ws: &Workspace) -> Result<Status> {
    let observed = Observed::here(ws, None)?;
    let present = ws.read(|tx| Assessor::here(tx, &observed)?.judge_present(ws))?;
    let judgement = present.judgement();
    let declared = match observed.worktree() {
        Some(worktree) => worktree.config().suites.clone(),
        None => Config::load(ws.root())?.suites,
    };
    let suites = declared.into_iter().map(|(name, suite)| SuiteStatus {
        due: observed.worktree().is_none() || judgement.standing.due.contains(&name),
        name,
        command: suite.command,
    });
    let others = judgement.obstacles.iter().filter(|it| it.code != ConcernCode::TestsWeakened);
    let weakenings = judgement.blocking_findings().iter().map(wording::finding);
    let notes = match observed.worktree() {
        Some(worktree) => {
            judgement.notices(worktree, |_| true).into_iter().map(|it| it.text).collect()
        }
        None => vec![format!("The hook can check nothing: {}.", observed.why_no_worktree())],
    };
    Ok(Status {
        ready: judgement.standing.readiness.ready,
        branch: observed.worktree().map(|_| observed.branch.name.clone()),
        base: observed.base.base.commit.clone(),
        changed_files: observed.work.files.len() as u64,
        suites: suites.collect(),
        verdict: present.graded().map(|graded| graded.headline()),
        blocks: weakenings.chain(others.map(wording::concern)).collect(),
        notes,
    })
}
