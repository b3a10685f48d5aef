//! Each branch's base, each worktree's part of it, and the findings that have blocked.

use indexmap::IndexSet;
use rusqlite::{Row, params};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Changes, Json, Time, changes, json, optional_time};
use crate::grade::base::history::ReflogEntry;
use crate::grade::base::stored::{Base, BranchState, WorktreeState};
use crate::grade::content::{Checkout, FileChanges};
use crate::model::ids::{Branch, Commit, ContentNo, FindingId, WorktreeKey};

pub struct KnownBranch {
    pub name: Branch,
    pub head: Option<Commit>,
    pub has_base: bool,
}

/// A finding that blocked when its branch was last judged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenFinding {
    pub id: FindingId,
    pub file: String,
}

impl Tx<'_> {
    /// The most recently used first.
    pub fn known_branches(&self) -> Result<Vec<KnownBranch>> {
        self.all(
            "SELECT name, head, base IS NOT NULL FROM branches ORDER BY used DESC",
            [],
            |row| Ok(KnownBranch { name: row.get(0)?, head: row.get(1)?, has_base: row.get(2)? }),
        )
    }

    /// Each commit that is or was a base, the most recently used first.
    pub fn base_commits(&self) -> Result<IndexSet<Commit>> {
        self.all("SELECT id FROM base_commits ORDER BY rowid DESC", [], |row| row.get(0))
    }

    pub fn branch_state(&self, branch: &Branch) -> Result<Option<BranchState>> {
        self.first("SELECT * FROM branches WHERE name = ?1", [branch], branch_state)
    }

    pub fn base_of(&self, branch: &Branch) -> Result<Option<Base>> {
        let sql = "SELECT base, merged_bases, own_tip FROM branches WHERE name = ?1";
        Ok(self.first(sql, [branch], base)?.flatten())
    }

    pub fn save_branch_state(&self, branch: &Branch, state: &BranchState) -> Result<()> {
        let BranchState { head, reflog_mark, base, ready, has_open_work } = state;
        let (mark, base, ready) = (reflog_mark.as_ref(), base.as_ref(), ready.as_ref());
        self.execute(
            "INSERT OR REPLACE INTO branches
             VALUES (?1, (SELECT coalesce(max(used), 0) + 1 FROM branches), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            params![
                branch,
                head,
                mark.map(|mark| &mark.commit),
                mark.map(|mark| mark.at),
                base.map(|base| &base.commit),
                base.map(|base| Json(&base.merged)),
                base.map(|base| &base.own_tip),
                ready.map(|ready| &ready.commit),
                ready.map(|ready| Changes(&*ready.uncommitted)),
                has_open_work,
            ],
        )?;
        let commit = base.and_then(|base| base.commit.as_ref());
        commit.iter().try_for_each(|it| {
            self.execute("REPLACE INTO base_commits VALUES (?1)", [it]).map(drop)
        })
    }

    /// Notes a branch that is not checked out, unless it is known. Without a base it inherits one.
    pub fn add_branch(&self, branch: &Branch, base: Option<&Commit>) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO branches (name, used, head, base, merged_bases)
            VALUES (?1, 0, ?2, ?2, iif(?2 IS NULL, NULL, '[]'))";
        if self.execute(sql, params![branch, base])? > 0
            && let Some(base) = base
        {
            // As the oldest, so that hundreds of old branches do not crowd out the bases in use.
            let sql = "INSERT OR IGNORE INTO base_commits (rowid, id)
                VALUES ((SELECT coalesce(min(rowid), 0) - 1 FROM base_commits), ?1)";
            self.execute(sql, [base])?;
        }
        Ok(())
    }

    pub fn worktree_state(&self, worktree: &WorktreeKey) -> Result<WorktreeState> {
        let state = self.first("SELECT * FROM worktrees WHERE key = ?1", [worktree], |row| {
            Ok(WorktreeState {
                branch: row.get("branch")?,
                uncommitted: changes(row, "uncommitted")?.into(),
                taken_in_at: optional_time(row, "taken_in_at")?,
                last_stop: row.get("last_stop")?,
                has_seen_a_prompt: row.get("has_seen_a_prompt")?,
            })
        })?;
        Ok(state.unwrap_or_default())
    }

    pub fn save_worktree_state(&self, worktree: &WorktreeKey, state: &WorktreeState) -> Result<()> {
        let WorktreeState { branch, uncommitted, taken_in_at, last_stop, has_seen_a_prompt } =
            state;
        self.execute(
            "INSERT OR REPLACE INTO worktrees VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![
                worktree,
                branch,
                Changes(&**uncommitted),
                taken_in_at.map(Time),
                last_stop,
                has_seen_a_prompt
            ],
        )?;
        Ok(())
    }

    /// Sets the state's `last_stop` alone.
    pub fn note_stop(&self, worktree: &WorktreeKey, content: Option<ContentNo>) -> Result<()> {
        let sql = "INSERT INTO worktrees (key, last_stop) VALUES (?1, ?2)
            ON CONFLICT DO UPDATE SET last_stop = ?2";
        self.execute(sql, params![worktree, content]).map(drop)
    }

    /// Of one branch, or of all. In order.
    pub fn open_findings(&self, branch: Option<&Branch>) -> Result<Vec<OpenFinding>> {
        let sql = "SELECT DISTINCT finding, file FROM open_findings WHERE ?1 IS NULL OR branch = ?1 ORDER BY 1, 2";
        self.all(sql, [branch], |row| Ok(OpenFinding { id: row.get(0)?, file: row.get(1)? }))
    }

    pub fn save_open_findings(&self, branch: &Branch, findings: &[OpenFinding]) -> Result<()> {
        self.execute("DELETE FROM open_findings WHERE branch = ?1", [branch])?;
        findings.iter().try_for_each(|OpenFinding { id, file }| {
            let sql = "INSERT OR IGNORE INTO open_findings VALUES (?1, ?2, ?3)";
            self.execute(sql, params![id, branch, file]).map(drop)
        })
    }

    /// On every branch.
    pub fn close_finding(&self, finding: &FindingId) -> Result<()> {
        self.execute("DELETE FROM open_findings WHERE finding = ?1", [finding]).map(drop)
    }
}

fn base(row: &Row) -> rusqlite::Result<Option<Base>> {
    let (commit, own_tip) = (row.get("base")?, row.get("own_tip")?);
    Ok(json::<Option<_>>(row, "merged_bases")?.map(|merged| Base { commit, merged, own_tip }))
}

fn branch_state(row: &Row) -> rusqlite::Result<BranchState> {
    let mark = row.get::<_, Option<_>>("reflog_commit")?.zip(row.get("reflog_at")?);
    let ready_commit = row.get("ready_commit")?;
    let ready_files = row.get::<_, Option<Changes<FileChanges>>>("ready_files")?;
    Ok(BranchState {
        head: row.get("head")?,
        reflog_mark: mark.map(|(commit, at)| ReflogEntry { commit, at }),
        base: base(row)?,
        ready: ready_files.map(|Changes(uncommitted)| Checkout {
            commit: ready_commit,
            uncommitted: uncommitted.into(),
        }),
        has_open_work: row.get("has_open_work")?,
    })
}
