//! A list of findings, for any answer that has some. For HTML there is `findings.html`.

use super::markdown_text::{literal, prose};
use super::phrases::remainder;
use super::style;
use crate::grade::audit::Finding;
use crate::model::text::one_line;

/// With this, the worst case stays well under the 65,536 characters that GitHub allows a comment.
const MAX_MARKDOWN_BYTES: usize = 40_000;

fn place(finding: &Finding) -> String {
    format!("{}:{}", finding.file, finding.line)
}

/// One finding's lines for a terminal.
pub fn text(finding: &Finding) -> Vec<String> {
    let heading = if finding.blocking {
        style::wary(&format!("{} (blocks)", finding.kind))
    } else {
        style::strong(format!("{} (note)", finding.kind))
    };
    let test = finding.test.as_deref().unwrap_or_default();
    let title = one_line(&format!("{} {test}", place(finding)));
    let sides = [("-", &finding.before), ("+", &finding.after)];
    let sides = sides
        .into_iter()
        .filter_map(|(sign, text)| Some(format!("  {sign} {}", one_line(text.as_ref()?))));
    let detail =
        format!("  {} {}", one_line(&finding.detail), style::faint(format!("[{}]", finding.id)));
    [format!("{heading} {title}")].into_iter().chain(sides).chain([detail]).collect()
}

/// The items of a list, as many as fit.
pub fn markdown(findings: &[Finding]) -> Vec<String> {
    let item = |finding: &Finding| {
        let weight = if finding.blocking { "**blocks**" } else { "note" };
        let test =
            finding.test.as_ref().map(|test| format!(", in {}", literal(test))).unwrap_or_default();
        let mut item = format!(
            "- `{}` ({weight}) at {}{test}: {} `{}`",
            finding.kind,
            literal(place(finding)),
            prose(&finding.detail),
            finding.id
        );
        for (label, text) in [("before", &finding.before), ("after", &finding.after)] {
            item.extend(text.as_ref().map(|text| format!("\n  - {label}: {}", literal(text))));
        }
        item
    };
    let mut bytes = 0;
    let fits = |item: &String| {
        bytes += item.len();
        bytes <= MAX_MARKDOWN_BYTES
    };
    let mut items: Vec<_> = findings.iter().map(item).take_while(fits).collect();
    items.extend(remainder(findings.len() as u64, items.len()).map(|more| format!("- {more}")));
    items
}

/// A workflow command, which GitHub shows beside the line in a pull request.
pub fn github(finding: &Finding) -> String {
    let sides = [("Before", &finding.before), ("After", &finding.after)];
    let sides =
        sides.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)));
    let lines: Vec<_> =
        [format!("{} [{}]", finding.detail, finding.id)].into_iter().chain(sides).collect();
    let test = finding.test.as_ref().map(|test| format!(" in {test}")).unwrap_or_default();
    let level = if finding.blocking { "error" } else { "notice" };
    annotation(level, &finding.file, finding.line, &format!("{}{test}", finding.kind), &lines)
}

/// The place opens the message too: GitHub shows only ten annotations of a step beside their
/// lines, and its log prints the message alone.
pub fn annotation(level: &str, file: &str, line: u32, title: &str, message: &[String]) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let message: Vec<_> = message.iter().map(|line| data(line)).collect();
    format!(
        "::{level} file={},line={line},title={}::{}:{line}: {}\n",
        property(file),
        property(title),
        data(file),
        message.join("%0A")
    )
}
