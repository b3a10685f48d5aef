//! Case ids, each kept once and referred to by number everywhere else.

use std::cell::LazyCell;

use foldhash::HashMap;
use rusqlite::params;
use serde::Serialize;

use super::error::{Result, StoreError};
use super::transaction::Tx;
use super::values::{Json, json};
use crate::model::case::CaseId;
use crate::model::case_set::{CaseIds, CaseNo, CaseSet};
use crate::model::ids::{CasePattern, Label};
use crate::model::pattern::PatternSet;

/// About how many rows can be scanned in the time that it takes to look one up.
const SCAN_ADVANTAGE: usize = 8;

#[derive(Clone, Debug, Default, Serialize)]
pub struct CaseNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<Label>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Label>,
}

impl Tx<'_> {
    pub fn case_no(&self, id: &CaseId) -> Result<Option<CaseNo>> {
        self.first("SELECT no FROM cases WHERE id = ?1", [id], |row| row.get(0))
    }

    pub fn case_id(&self, no: CaseNo) -> Result<CaseId> {
        self.value("SELECT id FROM cases WHERE no = ?1", [no])
    }

    pub fn register(&self, id: &CaseId) -> Result<CaseNo> {
        self.case_no(id)?.map_or_else(|| self.insert_case(id), Ok)
    }

    /// The number of each of these distinct ids, in order. New ones are added.
    pub fn register_all(&self, ids: &[&CaseId]) -> Result<Vec<CaseNo>> {
        let known: u32 = self.value("SELECT coalesce(max(no), 0) FROM cases", [])?;
        if known as usize > ids.len() * SCAN_ADVANTAGE {
            return ids.iter().map(|id| self.register(id)).collect();
        }
        // A report mostly lists its cases in the order in which they were first seen.
        let positions = LazyCell::new(|| {
            ids.iter().map(|id| id.as_str().as_bytes()).zip(0..).collect::<HashMap<_, usize>>()
        });
        let mut numbers = vec![None; ids.len()];
        let mut next = 0;
        self.all::<_, ()>("SELECT no, id FROM cases NOT INDEXED", [], |row| {
            let id = row.get_ref(1)?.as_bytes()?;
            let is_next = ids.get(next).is_some_and(|next| next.as_str().as_bytes() == id);
            if let Some(position) = if is_next { Some(next) } else { positions.get(id).copied() } {
                numbers[position] = Some(row.get(0)?);
                next = position + 1;
            }
            Ok(())
        })?;
        let numbered = numbers.into_iter().zip(ids);
        numbered.map(|(no, id)| no.map_or_else(|| self.insert_case(id), Ok)).collect()
    }

    fn insert_case(&self, id: &CaseId) -> Result<CaseNo> {
        self.execute("INSERT INTO cases (id) VALUES (?1)", [id])?;
        Ok(CaseNo(self.0.last_insert_rowid() as u32))
    }

    pub fn names(&self, cases: &CaseSet) -> Result<CaseIds> {
        let (Some(first), Some(last)) = (cases.0.min(), cases.0.max()) else {
            return Ok(CaseIds::default());
        };
        if (last - first) as usize > cases.len() as usize * SCAN_ADVANTAGE {
            let sql = "SELECT no, cases.id FROM json_each(?1) CROSS JOIN cases ON no = value";
            let numbers = Json(&Vec::from_iter(&cases.0));
            return self.all(sql, [numbers], |row| row.try_into());
        }
        let mut names = Vec::new();
        self.all::<_, ()>(
            "SELECT no, id FROM cases WHERE no BETWEEN ?1 AND ?2",
            [first, last],
            |row| {
                let no = row.get(0)?;
                if cases.contains(no) {
                    names.push((no, row.get(1)?));
                }
                Ok(())
            },
        )?;
        Ok(names.into_iter().collect())
    }

    /// The case with this id or, if there is none, all that it matches as a pattern.
    pub fn find_cases(&self, pattern: &CasePattern) -> Result<CaseSet> {
        match self.case_no(&pattern.literal())? {
            None if pattern.has_wildcard() => {
                Ok(self.matching_cases(&[pattern])?.pop().unwrap_or_default())
            }
            known => Ok(known.into_iter().collect()),
        }
    }

    /// The known cases that each pattern matches.
    pub(super) fn matching_cases(&self, patterns: &[&str]) -> Result<Vec<CaseSet>> {
        let mut matches = vec![CaseSet::default(); patterns.len()];
        if !patterns.is_empty() {
            let set = PatternSet::new(patterns)
                .map_err(|error| StoreError::Unusable(error.to_string()))?;
            self.all::<_, ()>("SELECT no, id FROM cases NOT INDEXED", [], |row| {
                for position in set.matching(row.get_ref(1)?.as_str()?) {
                    matches[position].insert(row.get(0)?);
                }
                Ok(())
            })?;
        }
        Ok(matches)
    }

    pub fn case_notes(&self, case: CaseNo) -> Result<CaseNotes> {
        let sql = "SELECT title, steps FROM case_notes WHERE case_no = ?1";
        let notes = self
            .first(sql, [case], |row| Ok(CaseNotes { title: row.get(0)?, steps: json(row, 1)? }))?;
        Ok(notes.unwrap_or_default())
    }

    /// Sets what is given and keeps the rest.
    pub fn annotate_case(
        &self,
        case: CaseNo,
        title: Option<&Label>,
        steps: Option<&[Label]>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO case_notes VALUES (?1, ?2, coalesce(?3, '[]'))
             ON CONFLICT DO UPDATE SET title = coalesce(?2, title), steps = coalesce(?3, steps)",
            params![case, title, steps.map(Json)],
        )?;
        Ok(())
    }
}
