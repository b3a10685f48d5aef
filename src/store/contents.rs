//! Contents, and what each suite has shown on them.
//!
//! A content's files are cut into chunks at points that depend only on their paths. Contents share
//! their equal chunks, so an edit in a repository of 50,000 files adds a few kilobytes.

use bstr::ByteSlice;
use roaring::RoaringBitmap;
use rusqlite::{Row, params};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::error::Result;
use super::transaction::Tx;
use super::values::{Json, Time, bitmap, json, optional_time, read_bitmap};
use crate::grade::content::{Content, File, Fingerprint};
use crate::grade::content_results::ContentResults;
use crate::model::ids::{ContentNo, Suite};

const FILES_PER_CHUNK: u64 = 64;

impl Tx<'_> {
    pub fn content_no(&self, fingerprint: Fingerprint) -> Result<Option<ContentNo>> {
        self.first("SELECT no FROM contents WHERE fingerprint = ?1", [fingerprint], |row| {
            row.get(0)
        })
    }

    /// The newest that may differ from each other only in documentation.
    pub fn contents_with_code(&self, code: Fingerprint) -> Result<Vec<ContentNo>> {
        let sql = "SELECT no FROM contents WHERE code_fingerprint = ?1 ORDER BY no DESC LIMIT 4";
        self.all(sql, [code], |row| row.get(0))
    }

    /// `fingerprints` are those of all its files, and of all but its documentation.
    pub fn insert_content(
        &self,
        fingerprints: [Fingerprint; 2],
        content: &Content,
    ) -> Result<ContentNo> {
        let sql = "INSERT INTO contents (fingerprint, code_fingerprint, chunks) VALUES (?1, ?2, ?3) RETURNING no";
        self.value(sql, params![fingerprints[0], fingerprints[1], bitmap(&self.chunks(content)?)?])
    }

    /// Gives a known content a listing of its files that is equal but more recent.
    pub fn relist_content(
        &self,
        no: ContentNo,
        fingerprints: [Fingerprint; 2],
        content: &Content,
    ) -> Result<()> {
        let sql = "UPDATE contents SET fingerprint = ?2, code_fingerprint = ?3, chunks = ?4 WHERE no = ?1";
        self.execute(
            sql,
            params![no, fingerprints[0], fingerprints[1], bitmap(&self.chunks(content)?)?],
        )?;
        Ok(())
    }

    fn chunks(&self, content: &Content) -> Result<RoaringBitmap> {
        let ends_chunk = |file: &File| xxh3_64(&file.path).is_multiple_of(FILES_PER_CHUNK);
        content.files().split_inclusive(ends_chunk).map(|files| self.chunk_no(files)).collect()
    }

    fn chunk_no(&self, files: &[File]) -> Result<u32> {
        let mut bytes = Vec::new();
        for file in files {
            bytes.extend_from_slice(&file.path);
            bytes.push(0);
            bytes.extend_from_slice(&file.version.to_le_bytes());
        }
        let digest = xxh3_128(&bytes).to_be_bytes();
        match self.first("SELECT no FROM chunks WHERE digest = ?1", [digest], |row| row.get(0))? {
            Some(no) => Ok(no),
            None => self.value(
                "INSERT INTO chunks (digest, files) VALUES (?1, ?2) RETURNING no",
                params![digest, bytes],
            ),
        }
    }

    /// None once it has been pruned.
    pub fn content(&self, no: ContentNo) -> Result<Option<Content>> {
        let sql = "SELECT chunks FROM contents WHERE no = ?1";
        let Some(chunks) = self.first(sql, [no], |row| Ok(read_bitmap(row.get_ref(0)?)?))? else {
            return Ok(None);
        };
        let mut files = Vec::new();
        for chunk in chunks {
            let bytes: Vec<u8> = self.value("SELECT files FROM chunks WHERE no = ?1", [chunk])?;
            let mut rest = &bytes[..];
            while let Some(end) = rest.find_byte(0)
                && let Some((version, after)) = rest[end + 1..].split_first_chunk()
            {
                files
                    .push(File { path: rest[..end].into(), version: u64::from_le_bytes(*version) });
                rest = after;
            }
        }
        Ok(Some(Content::new(files)))
    }

    /// Without git, all results count as those of one content.
    pub fn content_results(
        &self,
        content: Option<ContentNo>,
        suite: &Suite,
    ) -> Result<ContentResults> {
        let sql = "SELECT * FROM content_results WHERE content = coalesce(?1, 0) AND suite = ?2";
        Ok(self.first(sql, params![content, suite], content_results)?.unwrap_or_default())
    }

    pub fn results_of_every_suite(
        &self,
        content: Option<ContentNo>,
    ) -> Result<Vec<ContentResults>> {
        self.all(
            "SELECT * FROM content_results WHERE content = coalesce(?1, 0)",
            [content],
            content_results,
        )
    }

    /// Those on which the suite has run, the most recently used first.
    pub fn contents_of_suite(&self, suite: &Suite, most: u32) -> Result<Vec<ContentNo>> {
        let sql = "SELECT content FROM content_results WHERE suite = ?1 AND content <> 0 ORDER BY rowid DESC LIMIT ?2";
        self.all(sql, params![suite, most], |row| row.get(0))
    }

    pub fn save_content_results(
        &self,
        content: Option<ContentNo>,
        suite: &Suite,
        results: &ContentResults,
    ) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO content_results VALUES (coalesce(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
            params![
                content, suite, results.passed, results.ever_failed, results.passed_after_test_edit, Json(&results.edited_tests),
                results.failed, results.skipped, results.run_errors, results.failed_at.map(Time), results.has_report, results.was_whole, results.ran_own_command
            ],
        )?;
        Ok(())
    }
}

fn content_results(row: &Row) -> rusqlite::Result<ContentResults> {
    Ok(ContentResults {
        passed: row.get("passed")?,
        failed: row.get("failed")?,
        skipped: row.get("skipped")?,
        run_errors: row.get("run_errors")?,
        failed_at: optional_time(row, "failed_at")?,
        ever_failed: row.get("ever_failed")?,
        has_report: row.get("has_report")?,
        ran_own_command: row.get("ran_own_command")?,
        was_whole: row.get("was_whole")?,
        passed_after_test_edit: row.get("passed_after_test_edit")?,
        edited_tests: json(row, "edited_tests")?,
    })
}
