//! Sessions.

use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::Serialize;

use crate::grade::plans::session::{Progress, State};
use crate::model::ids::{Branch, Label, SessionId, WorktreeKey};
use crate::store::error::Result;
use crate::store::transaction::Tx;
use crate::store::values::{Time, time};

const COUNT_CRITERIA: &str = "SELECT count(*) FROM criteria JOIN session_features USING (feature) WHERE session = sessions.id";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    #[serde(skip)]
    pub no: i64,
    pub session_id: SessionId,
    pub name: Option<Label>,
    pub state: State,
    pub created_at: Timestamp,
}

impl Tx<'_> {
    pub fn insert_session(
        &self,
        name: Option<&Label>,
        state: State,
        now: Timestamp,
    ) -> Result<Session> {
        let id: SessionId = self.new_id("ses_")?;
        let sql = "INSERT INTO sessions (id, name, state, created_at) VALUES (?1, ?2, ?3, ?4) RETURNING *";
        Ok(self.0.query_row(sql, params![id, name, state, Time(now)], session)?)
    }

    pub fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        self.first("SELECT * FROM sessions WHERE id = ?1", [id], session)
    }

    pub fn sessions_before(&self, before: Option<i64>, most: usize) -> Result<Vec<Session>> {
        let sql = "SELECT * FROM sessions WHERE no < ?1 ORDER BY no DESC LIMIT ?2";
        self.all(sql, [before.unwrap_or(i64::MAX), most as i64], session)
    }

    /// Notes that a call in this worktree has named the session.
    pub fn use_session(
        &self,
        id: &SessionId,
        worktree: &WorktreeKey,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE sessions SET worktree = ?2, used_at = ?3 WHERE id = ?1";
        self.execute(sql, params![id, worktree, Time(now)]).map(drop)
    }

    /// Of the worktree's sessions that have criteria, the one that was last used, if it is open.
    pub fn open_session(
        &self,
        worktree: &WorktreeKey,
        branch: &Branch,
    ) -> Result<Option<SessionId>> {
        let sql = format!(
            "SELECT id, state, ({COUNT_CRITERIA}) AS criteria, closed_criteria, met_on FROM sessions
             WHERE worktree = ?1 AND criteria > 0 ORDER BY used_at DESC"
        );
        let latest = self.first(&sql, [worktree], |row| {
            let (state, criteria, closed_criteria, met_on) =
                (row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?);
            Ok((row.get(0)?, Progress { state, criteria, closed_criteria, met_on }))
        })?;
        Ok(latest.filter(|(_, progress)| progress.is_open(branch)).map(|(id, _)| id))
    }

    /// Its present criteria bind only on the branch where they were met, or else nowhere.
    pub fn close_criteria(&self, id: &SessionId, met_on: Option<&Branch>) -> Result<()> {
        let sql = format!(
            "UPDATE sessions SET closed_criteria = ({COUNT_CRITERIA}), met_on = ?2 WHERE id = ?1"
        );
        self.execute(&sql, params![id, met_on]).map(drop)
    }

    /// The work that met them has become the base.
    pub fn release_criteria_met_on(&self, branch: &Branch) -> Result<()> {
        self.execute("UPDATE sessions SET met_on = NULL WHERE met_on = ?1", [branch]).map(drop)
    }

    pub fn set_session_state(&self, id: &SessionId, state: State) -> Result<()> {
        self.execute("UPDATE sessions SET state = ?2 WHERE id = ?1", params![id, state])?;
        Ok(())
    }
}

fn session(row: &Row) -> rusqlite::Result<Session> {
    Ok(Session {
        no: row.get("no")?,
        session_id: row.get("id")?,
        name: row.get("name")?,
        state: row.get("state")?,
        created_at: time(row, "created_at")?,
    })
}
