//! The lines in which an exported baseline carries this store's waivers and acceptances.

use foldhash::HashSet;
use jiff::Timestamp;

use super::branch::BranchLedgers;
use crate::grade::audit::Finding;
use crate::model::error::Result;
use crate::model::ids::FindingId;
use crate::model::text::inert_json;
use crate::store::Tx;

pub fn line(keyword: &str, texts: &[&str]) -> String {
    let quoted: Vec<_> =
        texts.iter().map(|&text| serde_json::Value::from(text).to_string()).collect();
    format!("{keyword} {}", inert_json(&quoted.join(" ")))
}

/// Those in force at that time.
pub fn decisions(tx: &Tx, branch: &BranchLedgers, now: Timestamp) -> Result<Vec<String>> {
    let accepted = tx.acceptances()?.into_iter();
    let accepted = accepted.map(|it| line("accepted", &[&it.finding, &it.subject, &it.reason]));
    let mut lines = Vec::from_iter(accepted);
    let waivers = branch.waivers(tx, now)?;
    let names = tx.names(&waivers.cases())?;
    for (waiver, cases) in &waivers.0 {
        let expiry = waiver.expires_at.map(|end| end.to_string());
        for id in cases.iter().filter_map(|case| names.get(case)) {
            let texts = [id.as_str(), &waiver.reason].into_iter().chain(expiry.as_deref());
            lines.push(line("waived", &Vec::from_iter(texts)));
        }
    }
    Ok(lines)
}

/// The findings that this store has accepted, and those about lines that only repeat its decisions.
pub fn accepted(
    tx: &Tx,
    branch: &BranchLedgers,
    findings: &[Finding],
) -> Result<HashSet<FindingId>> {
    let mut accepted: HashSet<_> = tx.acceptances()?.into_iter().map(|it| it.finding).collect();
    for finding in findings.iter().filter(|finding| !finding.added_decisions.is_empty()) {
        // A waiver that has expired since was decided here all the same.
        let own: HashSet<_> = decisions(tx, branch, Timestamp::MIN)?.into_iter().collect();
        if finding.added_decisions.iter().all(|line| own.contains(line)) {
            accepted.insert(finding.id.clone());
        }
    }
    Ok(accepted)
}
