//! Runs, each one row whatever its size.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Params, Row, named_params, params};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, Time, json, optional_time, time};
use crate::grade::readiness::RunFlags;
use crate::grade::results::Results;
use crate::grade::verdict::GitState;
use crate::model::case_set::CaseSet;
use crate::model::ids::{
    Branch, ContentNo, FeatureId, Label, RunId, RunNo, SessionId, Suite, WorktreeKey,
};

#[derive(Clone, Debug)]
pub struct Run {
    pub no: RunNo,
    pub id: RunId,
    pub name: Option<Label>,
    pub branch: Branch,
    pub suite: Suite,
    pub worktree: WorktreeKey,
    pub worktree_path: PathBuf,
    pub feature: Option<FeatureId>,
    pub session: Option<SessionId>,
    pub created_at: Timestamp,
    /// When the first results came. The next three fields are as they were then.
    pub arrived_at: Option<Timestamp>,
    pub git: GitState,
    pub content: Option<ContentNo>,
    pub no_git: Option<String>,
    pub results: Results,
    /// The cases whose results were read from a report.
    pub locked: CaseSet,
    pub flags: RunFlags,
}

impl Run {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            no: row.get("no")?,
            id: row.get("id")?,
            name: row.get("name")?,
            branch: row.get("branch")?,
            suite: row.get("suite")?,
            worktree: row.get("worktree")?,
            worktree_path: row.get::<_, String>("worktree_path")?.into(),
            feature: row.get("feature")?,
            session: row.get("session")?,
            created_at: time(row, "created_at")?,
            arrived_at: optional_time(row, "arrived_at")?,
            git: GitState {
                git_sha: row.get("git_sha")?,
                branch: row.get("git_branch")?,
                working_tree_clean: row.get("git_clean")?,
            },
            content: row.get("content")?,
            no_git: row.get("no_git")?,
            results: Results {
                passed: row.get("passed")?,
                failed: row.get("failed")?,
                skipped: row.get("skipped")?,
                pending: row.get("pending")?,
                retried: row.get("retried")?,
                run_errors: row.get("run_errors")?,
            },
            locked: row.get("locked")?,
            flags: RunFlags {
                staleness: json(row, "staleness")?,
                mixed: row.get("mixed")?,
                self_reported: row.get("self_reported")?,
                stands_in_for_report: row.get("stands_in_for_report")?,
                lacks_exit_code: row.get("lacks_exit_code")?,
                is_first_of_own_command: row.get("is_first_of_own_command")?,
                recovered: row.get("recovered")?,
                dropped: row.get("dropped")?,
            },
        })
    }
}

impl Tx<'_> {
    pub fn insert_run(
        &self,
        branch: &Branch,
        suite: &Suite,
        worktree: &WorktreeKey,
        path: &Path,
        now: Timestamp,
    ) -> Result<Run> {
        let id: RunId = self.new_id("run_")?;
        let sql = "INSERT INTO runs (id, branch, suite, worktree, worktree_path, created_at)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6) RETURNING *";
        let values = params![id, branch, suite, worktree, path.to_string_lossy(), Time(now)];
        Ok(self.0.query_row(sql, values, Run::from_row)?)
    }

    pub fn save_run(&self, run: &Run) -> Result<()> {
        self.execute(
            "UPDATE runs SET name = :name, branch = :branch, worktree = :worktree,
                worktree_path = :worktree_path, feature = :feature, arrived_at = :arrived_at,
                git_sha = :git_sha, git_branch = :git_branch, git_clean = :git_clean,
                content = :content, no_git = :no_git, staleness = :staleness, mixed = :mixed,
                self_reported = :self_reported, lacks_exit_code = :lacks_exit_code,
                passed = :passed, failed = :failed, skipped = :skipped, pending = :pending,
                retried = :retried, run_errors = :run_errors, locked = :locked, recovered = :recovered,
                dropped = :dropped, session = :session, stands_in_for_report = :stands_in_for_report,
                is_first_of_own_command = :is_first_of_own_command
             WHERE no = :no",
            named_params! {
                ":no": run.no,
                ":name": run.name,
                ":branch": run.branch,
                ":worktree": run.worktree,
                ":worktree_path": run.worktree_path.to_string_lossy(),
                ":feature": run.feature,
                ":arrived_at": run.arrived_at.map(Time),
                ":git_sha": run.git.git_sha,
                ":git_branch": run.git.branch,
                ":git_clean": run.git.working_tree_clean,
                ":content": run.content,
                ":no_git": run.no_git,
                ":staleness": run.flags.staleness.as_ref().map(Json),
                ":mixed": run.flags.mixed,
                ":self_reported": run.flags.self_reported,
                ":lacks_exit_code": run.flags.lacks_exit_code,
                ":passed": run.results.passed,
                ":failed": run.results.failed,
                ":skipped": run.results.skipped,
                ":pending": run.results.pending,
                ":retried": run.results.retried,
                ":run_errors": run.results.run_errors,
                ":locked": run.locked,
                ":recovered": run.flags.recovered,
                ":session": run.session,
                ":stands_in_for_report": run.flags.stands_in_for_report,
                ":is_first_of_own_command": run.flags.is_first_of_own_command,
":dropped": run.flags.dropped,
            },
        )?;
        Ok(())
    }

    /// Keeps the run from being pruned.
    pub fn pin_run(&self, run: RunNo) -> Result<()> {
        self.execute("UPDATE runs SET pinned = 1 WHERE no = ?1", [run])?;
        Ok(())
    }

    pub fn run(&self, id: &RunId) -> Result<Option<Run>> {
        Ok(self.newest("id = ?1", [id], 1)?.pop())
    }

    pub fn run_numbered(&self, no: RunNo) -> Result<Option<Run>> {
        Ok(self.newest("no = ?1", [no], 1)?.pop())
    }

    pub fn latest_run(&self, worktree: &WorktreeKey) -> Result<Option<Run>> {
        Ok(self.newest("worktree = ?1", [worktree], 1)?.pop())
    }

    pub fn latest_run_of_suite(
        &self,
        worktree: &WorktreeKey,
        suite: &Suite,
    ) -> Result<Option<Run>> {
        Ok(self.newest("worktree = ?1 AND suite = ?2", params![worktree, suite], 1)?.pop())
    }

    pub fn latest_run_with_results(&self, worktree: &WorktreeKey) -> Result<Option<Run>> {
        Ok(self.newest("worktree = ?1 AND arrived_at IS NOT NULL", [worktree], 1)?.pop())
    }

    /// The worktree's newest run on a known content that is `wanted`.
    pub fn newest_run_where(
        &self,
        worktree: &WorktreeKey,
        wanted: impl Fn(&Run) -> bool,
    ) -> Result<Option<Run>> {
        let sql =
            "SELECT * FROM runs WHERE worktree = ?1 AND +content IS NOT NULL ORDER BY no DESC";
        let mut statement = self.0.prepare_cached(sql)?;
        let mut runs = statement.query_map([worktree], Run::from_row)?;
        Ok(runs.find(|run| run.as_ref().map_or(true, &wanted)).transpose()?)
    }

    /// The newest few of a suite, in any worktree and on any branch.
    pub fn runs_on_content(&self, content: ContentNo, suite: &Suite) -> Result<Vec<Run>> {
        const MOST: usize = 8;
        self.newest("content = ?1 AND suite = ?2", params![content, suite], MOST)
    }

    pub fn latest_run_on_branch(
        &self,
        worktree: &WorktreeKey,
        branch: &Branch,
    ) -> Result<Option<Run>> {
        Ok(self.newest("worktree = ?1 AND branch = ?2", params![worktree, branch], 1)?.pop())
    }

    pub fn runs_before(
        &self,
        before: Option<RunNo>,
        suite: Option<&Suite>,
        most: usize,
    ) -> Result<Vec<Run>> {
        let before = before.unwrap_or(RunNo(i64::MAX));
        self.newest("no < ?1 AND (?2 IS NULL OR suite = ?2)", params![before, suite], most)
    }

    /// A ledger's runs with results, newest first, going on into the one that it was copied from.
    pub fn history(&self, branch: &Branch, suite: &Suite, most: usize) -> Result<Vec<Run>> {
        let (mut runs, mut visited) = (Vec::new(), Vec::new());
        let mut source = Some((branch.clone(), RunNo(i64::MAX)));
        while let Some((branch, until)) =
            source.filter(|(branch, _)| runs.len() < most && !visited.contains(branch))
        {
            let filter = "branch = ?1 AND suite = ?2 AND no <= ?3 AND arrived_at IS NOT NULL";
            runs.extend(self.newest(filter, params![branch, suite, until], most - runs.len())?);
            let sql = "SELECT parent, forked_after FROM ledgers WHERE branch = ?1 AND suite = ?2 AND parent IS NOT NULL";
            source = self.first(sql, params![branch, suite], |row| {
                Ok((row.get(0)?, until.min(row.get(1)?)))
            })?;
            visited.push(branch);
        }
        Ok(runs)
    }

    fn newest(&self, filter: &'static str, params: impl Params, most: usize) -> Result<Vec<Run>> {
        let sql = format!("SELECT * FROM runs WHERE {filter} ORDER BY no DESC LIMIT {most}");
        self.all(&sql, params, Run::from_row)
    }
}
