//! A verdict for the terminal: the answer first, then what to fix, then the concerns.

use super::phrases::{provenance, remainder};
use super::{findings, style};
use crate::grade::verdict::Verdict;
use crate::model::text::{count, one_line};
use crate::ops::FullVerdict;

const CAUSES: usize = 10;
const ITEMS: usize = 5;

pub fn text(full: &FullVerdict) -> String {
    let paint = match (full.snapshot.verdict, full.ready) {
        (Verdict::Fail, _) => style::bad,
        (Verdict::InProgress, _) | (Verdict::Pass, Some(false)) => style::wary,
        (Verdict::Pass, _) => style::good,
    };
    let footer = provenance(&full.snapshot.origin).map(|run| style::faint(one_line(&run)));
    let sections = [
        [vec![paint(&full.headline)], next_step(full)].concat(),
        causes(full),
        regressions(full),
        waivers(full),
        concerns(full),
        proof(full),
        Vec::from_iter(footer),
    ];
    let filled = sections.iter().filter(|lines| !lines.is_empty());
    filled.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn next_step(full: &FullVerdict) -> Vec<String> {
    let step = &full.snapshot.next_step;
    match (&step.repair, full.snapshot.verdict) {
        (Some(repair), _) => vec![format!(
            "{} {}",
            style::strong(format!("Next, {}:", step.action)),
            one_line(&repair.hint)
        )],
        (None, Verdict::InProgress) => {
            vec![format!("{} Run tests, and check that the runner finds them.", step.reason)]
        }
        (None, _) => Vec::new(),
    }
}

fn causes(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in full.causes.iter().take(CAUSES) {
        let heading = format!("{} ({})", cause.bucket, count(cause.count, "case"));
        lines.push(format!("{} {}", style::bad(&heading), one_line(cause.excerpt)));
        let cases = cause.cases.iter().map(|case| match case.location {
            Some(location) => format!("{location} {}", case.id),
            None => case.id.to_string(),
        });
        lines.extend(items(cases, cause.count));
    }
    lines.extend(
        remainder(full.cause_count as u64, CAUSES).map(|more| style::faint(more + " causes")),
    );
    lines
}

fn regressions(full: &FullVerdict) -> Vec<String> {
    let Some(frozen) = &full.snapshot.frozen else {
        return Vec::new();
    };
    let cases = frozen.listed.iter().map(|case| format!("{} ({})", case.case_id, case.reason));
    [vec![style::bad("frozen and not passing")], items(cases, frozen.count)].concat()
}

fn waivers(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for waived in full.waivers.iter().take(CAUSES) {
        let until = waived.waiver.expires_at.map(|end| format!(" until {end}")).unwrap_or_default();
        lines.push(format!(
            "{} {}",
            style::strong(format!("waived{until}")),
            one_line(&waived.waiver.reason)
        ));
        lines.extend(items(waived.cases.iter(), waived.count));
    }
    lines
}

fn concerns(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for concern in &full.concerns {
        let heading = if concern.blocking {
            style::wary(&format!("{} (blocks)", concern.code))
        } else {
            style::strong(format!("{} (note)", concern.code))
        };
        lines.push(format!("{heading} {}", one_line(&concern.detail)));
        lines.extend(items(concern.subjects(), concern.subject_count()));
        let shown: Vec<_> = concern.findings.iter().take(CAUSES).collect();
        let more = remainder(concern.finding_count.unwrap_or(0), shown.len())
            .map(|more| style::faint(more + ": see `shipgate audit`"));
        lines.extend(
            shown.into_iter().flat_map(findings::text).chain(more).map(|line| format!("  {line}")),
        );
    }
    lines
}

fn proof(full: &FullVerdict) -> Vec<String> {
    let line = |(status, sentence): &(_, String)| {
        format!("{} {}", style::strong(format!("proof ({status})")), one_line(sentence))
    };
    full.proof.iter().map(line).collect()
}

fn items(items: impl Iterator<Item = impl ToString>, total: u64) -> Vec<String> {
    let mut lines: Vec<_> =
        items.take(ITEMS).map(|item| format!("  {}", one_line(&item.to_string()))).collect();
    lines.extend(remainder(total, lines.len()).map(|more| format!("  {}", style::faint(more))));
    lines
}
