//! The exported baseline: a sorted text file, one case a line, with its texts as JSON strings.
//!
//! ```text
//! # shipgate baseline 2
//! frozen "ID"
//! waived "ID" "REASON" "EXPIRY, IF ANY"
//! accepted "FINDING" "WHAT IT IS" "REASON"
//! ```
//!
//! Format 1, which has no `accepted` lines, is read too.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use foldhash::HashSet;
use jiff::Timestamp;

use crate::config::{MAX_BASELINE_BYTES, USUAL_BASELINE};
use crate::grade::waivers::Waiver;
use crate::model::case::{CaseId, Status};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{FindingId, Suite};
use crate::model::progress::NoProgress;
use crate::model::text::quote;
use crate::ops::baseline_lines;
use crate::ops::checked_out::CheckedOut;
use crate::ops::workspace::Workspace;
use crate::report::{self, Stdin};

const HEADER: &str = "# shipgate baseline ";
const VERSION: &str = "2";
const READ_VERSIONS: [&str; 2] = ["1", VERSION];

#[derive(Default)]
pub struct Baseline {
    pub frozen: Vec<CaseId>,
    pub waived: Vec<(CaseId, Waiver)>,
    pub accepted: Vec<FindingId>,
}

/// Of the branch that is checked out.
pub fn export_baseline(ws: &Workspace, suite: Option<Suite>) -> Result<String> {
    ws.read(|tx| {
        let mut branch = CheckedOut::glance(ws, tx)?.view(tx)?;
        let frozen = branch.ledger(&suite.unwrap_or_default()).baseline();
        let other = branch.ledgers.iter().find(|(_, ledger)| !ledger.baseline().is_empty());
        if let Some((other, _)) = other.filter(|_| frozen.is_empty()) {
            return Err(Error::bad_argument(
                "--suite",
                format!("nothing is frozen in this suite; try {}", quote(other)),
            ));
        }
        let names = tx.names(&frozen)?;
        let frozen = frozen.iter().filter_map(|case| names.get(case));
        let mut lines = baseline_lines::decisions(tx, &branch, Timestamp::now())?;
        lines.push(format!("{HEADER}{VERSION}"));
        lines.extend(frozen.map(|id| baseline_lines::line("frozen", &[id.as_str()])));
        lines.sort_unstable();
        lines.dedup();
        Ok(lines.join("\n") + "\n")
    })
}

/// What to do, if the worktree's exported baseline freezes a case that was renamed or retired here.
pub fn outdated_baseline(ws: &Workspace) -> Result<Option<String>> {
    if !ws.root().join(USUAL_BASELINE).is_file() {
        return Ok(None);
    }
    ws.read(|tx| {
        for (suite, ledger) in &CheckedOut::glance(ws, tx)?.view(tx)?.ledgers {
            let gone = ledger.former_cases();
            if gone.is_empty() {
                continue;
            }
            let names = tx.names(&gone)?;
            let gone: HashSet<_> = gone.iter().filter_map(|case| names.get(case)).collect();
            let frozen = Baseline::read_exported(USUAL_BASELINE, ws.root())?.frozen;
            let Some(id) = frozen.iter().find(|id| gone.contains(id)) else { continue };
            let option =
                if *suite == Suite::default() { String::new() } else { format!(" --suite {suite}") };
            let freeze = if ledger.baseline().is_empty() { "`shipgate freeze`, and " } else { "" };
            return Ok(Some(format!(
                "{USUAL_BASELINE} still freezes {}, which was renamed or retired, so CI will miss it. \
                 Run {freeze}`shipgate baseline export{option} > {USUAL_BASELINE}`.",
                quote(id.as_str())
            )));
        }
        Ok(None)
    })
}

impl Baseline {
    pub fn read_exported(path: &str, base: &Path) -> Result<Self> {
        let problem =
            "it is missing or is no exported baseline; write one with `shipgate baseline export`";
        let text = exported_text(&base.join(path)).ok_or_else(|| problem.to_owned());
        text.and_then(|text| Self::parse(&text))
            .map_err(|problem| ErrorCode::BadReport.with(format!("{}: {problem}.", quote(path))))
    }

    /// An exported baseline, or else reports, whose passing cases are taken as frozen.
    pub fn read(path: &str, base: &Path) -> Result<Self> {
        if exported_text(&base.join(path)).is_some() {
            return Self::read_exported(path, base);
        }
        let cases = report::merge(
            report::read_all(&[path.to_owned()], base, Stdin::Refused, &NoProgress)?.reports,
        )?;
        let passing = cases.into_iter().filter(|case| case.outcome.status() == Status::Pass);
        Ok(Self { frozen: passing.map(|case| case.id).collect(), ..Self::default() })
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let text = text.replace("\r\n", "\n");
        let mut lines = text.split_terminator(['\n', '\r']).map(str::trim).zip(1..);
        if text.trim().is_empty() {
            return Err("it is empty; write it again with `shipgate baseline export`".to_owned());
        }
        let version = lines.next().and_then(|(header, _)| header.strip_prefix(HEADER));
        if !version.is_some_and(|version| READ_VERSIONS.contains(&version)) {
            return Err("this baseline is in a newer format; upgrade Shipgate".to_owned());
        }
        let mut baseline = Self::default();
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            baseline.add(line).ok_or_else(|| {
                format!("line {number} is not a frozen or waived case, or an accepted finding; mend it, or export again")
            })?;
        }
        Ok(baseline)
    }

    fn add(&mut self, line: &str) -> Option<()> {
        let (keyword, texts) = line.split_once(char::is_whitespace)?;
        let texts = serde_json::Deserializer::from_str(texts).into_iter::<String>();
        match (keyword, &texts.collect::<serde_json::Result<Vec<_>>>().ok()?[..]) {
            ("frozen", [id]) => self.frozen.push(CaseId::new(id)),
            ("waived", [id, reason, expiry @ ..]) if expiry.len() <= 1 => {
                let expires_at = expiry.first().map(|end| end.parse()).transpose().ok()?;
                self.waived
                    .push((CaseId::new(id), Waiver { reason: reason.parse().ok()?, expires_at }));
            }
            ("accepted", [finding, _, _]) => self.accepted.push(finding.parse().ok()?),
            _ => return None,
        }
        Some(())
    }
}

/// The file's text if it is blank or starts as an exported baseline does, in any encoding that has a mark:
/// PowerShell's `>` writes UTF-16.
fn exported_text(path: &Path) -> Option<String> {
    let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.into_owned();
    let mut file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.by_ref().take(64).read_to_end(&mut bytes).ok()?;
    let start = decode(&bytes);
    if !(start.starts_with(HEADER) || (bytes.len() < 64 && start.trim().is_empty()))
        || file.metadata().ok()?.len() > MAX_BASELINE_BYTES as u64
    {
        return None;
    }
    file.read_to_end(&mut bytes).ok()?;
    Some(decode(&bytes))
}
