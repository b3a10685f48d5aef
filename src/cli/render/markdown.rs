//! A verdict for a pull-request comment or a job summary.

use super::findings;
use super::markdown_text::{ITEM_BYTES, bullets, literal, prose};
use super::phrases::{provenance, remainder};
use crate::model::text::{count, head};
use crate::ops::FullVerdict;

/// With this, the worst case stays under the 65,536 characters that GitHub allows a comment.
const CAUSES: usize = 10;

pub fn markdown(full: &FullVerdict) -> String {
    let step = &full.snapshot.next_step;
    let mut blocks = vec![format!("## {}", prose(&full.headline))];
    blocks.push(match &step.repair {
        Some(repair) => format!(
            "**Next: `{}`** {}\n\n{}",
            step.action,
            literal(&repair.case_id),
            prose(&repair.hint)
        ),
        None => step.reason.to_owned(),
    });
    for (title, items) in [
        ("Failures by cause", causes(full)),
        ("Frozen and not passing", regressions(full)),
        ("Concerns", concerns(full)),
        ("Proof", proof(full)),
        ("Waivers", waivers(full)),
    ] {
        if !items.is_empty() {
            blocks.push(format!("### {title}\n\n{}", items.join("\n")));
        }
    }
    blocks.extend(provenance(&full.snapshot.origin).map(|run| prose(&run)));
    blocks.join("\n\n") + "\n"
}

/// Any other output, as a code block. Unlike a fence, an indent cannot be closed by its text.
pub fn markdown_block(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

fn causes(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in full.causes.iter().take(CAUSES) {
        lines.push(format!(
            "- **{}**, {}: {}",
            cause.bucket,
            count(cause.count, "case"),
            literal(cause.excerpt)
        ));
        let cases = cause.cases.iter().map(|case| match case.location {
            Some(location) => format!("{} at {}", literal(case.id), literal(location)),
            None => literal(case.id),
        });
        lines.extend(bullets("  ", cases, cause.count));
    }
    lines.extend(remainder(full.cause_count as u64, CAUSES).map(|more| format!("- {more} causes")));
    lines
}

fn regressions(full: &FullVerdict) -> Vec<String> {
    full.snapshot.frozen.as_ref().map_or_else(Vec::new, |frozen| {
        let cases =
            frozen.listed.iter().map(|case| format!("{}: {}", literal(&case.case_id), case.reason));
        bullets("", cases, frozen.count)
    })
}

fn concerns(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for concern in &full.concerns {
        let weight = if concern.blocking { "**blocks**" } else { "note" };
        lines.push(format!(
            "- `{}` ({weight}): {}",
            concern.code,
            prose(&concern.detail.replace('`', "\""))
        ));
        lines.extend(bullets("  ", concern.subjects().map(literal), concern.subject_count()));
        let more = remainder(concern.finding_count.unwrap_or(0), concern.findings.len())
            .map(|more| format!("- {more}"));
        let items = findings::markdown(&concern.findings).into_iter().chain(more);
        lines.extend(items.map(|item| format!("  {}", item.replace('\n', "\n  "))));
    }
    lines
}

fn proof(full: &FullVerdict) -> Vec<String> {
    let line = |(status, sentence): &(_, String)| {
        format!("`{status}`: {}", prose(&sentence.replace('`', "\"")))
    };
    full.proof.iter().map(line).collect()
}

fn waivers(full: &FullVerdict) -> Vec<String> {
    let mut lines = Vec::new();
    for waived in full.waivers.iter().take(CAUSES) {
        let until =
            waived.waiver.expires_at.map(|end| format!(", until {end}")).unwrap_or_default();
        lines.push(format!(
            "- {}{until}: {}",
            count(waived.count, "case"),
            prose(&head(&waived.waiver.reason, ITEM_BYTES))
        ));
        lines.extend(bullets("  ", waived.cases.iter().map(literal), waived.count));
    }
    lines
}
