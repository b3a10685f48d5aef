//! What the hook remembers of an agent's conversations.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Row, params};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, Time, optional_time, time};
use crate::grade::content::Fingerprint;
use crate::grade::stop::Notice;
use crate::grade::turns::Turn;
use crate::model::ids::{Label, RunNo, WorktreeKey};

/// Among how many of the newest runs a conversation's are looked for.
const RECENT_RUNS: u32 = 200;

impl Tx<'_> {
    /// Each conversation's latest in each worktree.
    pub fn turns(&self) -> Result<Vec<Turn>> {
        self.all("SELECT * FROM turns", [], turn)
    }

    pub fn turns_of(&self, conversation: &Label) -> Result<Vec<Turn>> {
        self.all("SELECT * FROM turns WHERE conversation = ?1", [conversation], turn)
    }

    pub fn unfinished_turns(&self, worktree: &WorktreeKey) -> Result<Vec<Turn>> {
        self.all("SELECT * FROM turns WHERE worktree = ?1 AND ended_at IS NULL", [worktree], turn)
    }

    /// The worktrees in which the conversation has had a turn, each with its root then.
    pub fn worktrees_of(&self, conversation: &Label) -> Result<Vec<(WorktreeKey, PathBuf)>> {
        let sql = "SELECT worktree, worktree_path FROM turns WHERE conversation = ?1";
        self.all(sql, [conversation], |row| Ok((row.get(0)?, row.get::<_, String>(1)?.into())))
    }

    pub fn save_turn(&self, turn: &Turn, root: &Path) -> Result<()> {
        let values = params![
            turn.conversation,
            turn.worktree,
            root.to_string_lossy(),
            Time(turn.conversation_began_at),
            Time(turn.began_at),
            turn.ended_at.map(Time),
            turn.has_tried_to_stop,
            turn.content,
            turn.head
        ];
        self.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
            .map(drop)
    }

    pub fn end_turn(&self, turn: &Turn, now: Timestamp) -> Result<()> {
        let sql = "UPDATE turns SET ended_at = ?3 WHERE conversation = ?1 AND worktree = ?2";
        self.execute(sql, params![turn.conversation, turn.worktree, Time(now)]).map(drop)
    }

    pub fn forget_turn(&self, conversation: &Label, worktree: &WorktreeKey) -> Result<()> {
        let sql = "DELETE FROM turns WHERE conversation = ?1 AND worktree = ?2";
        self.execute(sql, params![conversation, worktree]).map(drop)
    }

    pub fn was_reminded(
        &self,
        conversation: &Label,
        content: Fingerprint,
        run: Option<RunNo>,
    ) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM reminders WHERE conversation = ?1 AND fingerprint = ?2 AND run = coalesce(?3, 0))";
        self.value(sql, params![conversation, content, run])
    }

    pub fn note_reminder(
        &self,
        conversation: &Label,
        content: Fingerprint,
        run: Option<RunNo>,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO reminders VALUES (?1, ?2, coalesce(?3, 0))";
        self.execute(sql, params![conversation, content, run]).map(drop)
    }

    pub fn blocks_in_a_row(&self, conversation: &Label) -> Result<u32> {
        let sql = "SELECT coalesce(max(in_a_row), 0) FROM blocks WHERE conversation = ?1";
        self.value(sql, [conversation])
    }

    pub fn set_blocks_in_a_row(&self, conversation: &Label, blocks: u32) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO blocks VALUES (?1, ?2)";
        self.execute(sql, params![conversation, blocks]).map(drop)
    }

    /// For the next stop in this worktree. One that has been told stays told.
    pub fn keep_notices(
        &self,
        notices: &[Notice],
        worktree: &WorktreeKey,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO notices VALUES (?1, ?2, ?3, ?4, FALSE, ?5)
                   ON CONFLICT DO UPDATE SET text = ?2, worktree = ?3, seen_at = ?4";
        notices.iter().try_for_each(|Notice { key, text, is_finding }| {
            self.execute(sql, params![key, text, worktree, Time(now), is_finding]).map(drop)
        })
    }

    pub fn mark_told(
        &self,
        notices: &[Notice],
        worktree: &WorktreeKey,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO notices VALUES (?1, '', ?2, ?3, TRUE, ?4)";
        notices.iter().try_for_each(|notice| {
            self.execute(sql, params![notice.key, worktree, Time(now), notice.is_finding]).map(drop)
        })
    }

    /// Forgets that findings were told, but for those that still stand.
    pub fn forget_told_findings(&self, worktree: &WorktreeKey, standing: &[Notice]) -> Result<()> {
        let sql = "DELETE FROM notices WHERE is_told AND is_finding AND worktree = ?1
            AND key NOT IN (SELECT value FROM json_each(?2))";
        let keys = Json(Vec::from_iter(standing.iter().map(|notice| &notice.key)));
        self.execute(sql, params![worktree, keys]).map(drop)
    }

    pub fn is_told(&self, key: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT * FROM notices WHERE key = ?1 AND is_told)", [key])
    }

    pub fn untold_notices(&self, worktree: &WorktreeKey, since: Timestamp) -> Result<Vec<Notice>> {
        let sql = "SELECT key, text, is_finding FROM notices WHERE NOT is_told AND worktree = ?1 AND seen_at >= ?2 ORDER BY rowid";
        self.all(sql, params![worktree, Time(since)], |row| {
            Ok(Notice { key: row.get(0)?, text: row.get(1)?, is_finding: row.get(2)? })
        })
    }

    pub fn self_reported_runs(
        &self,
        worktree: &WorktreeKey,
        since: Timestamp,
    ) -> Result<Vec<RunNo>> {
        let sql = "SELECT no FROM runs WHERE no > (SELECT max(no) FROM runs) - ?3
                   AND worktree = ?1 AND arrived_at >= ?2 AND self_reported ORDER BY no";
        self.all(sql, params![worktree, Time(since), RECENT_RUNS], |row| row.get(0))
    }
}

fn turn(row: &Row) -> rusqlite::Result<Turn> {
    Ok(Turn {
        conversation: row.get("conversation")?,
        worktree: row.get("worktree")?,
        conversation_began_at: time(row, "conversation_began_at")?,
        began_at: time(row, "began_at")?,
        ended_at: optional_time(row, "ended_at")?,
        has_tried_to_stop: row.get("has_tried_to_stop")?,
        content: row.get("content")?,
        head: row.get("head")?,
    })
}
