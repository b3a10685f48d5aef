//! Runs, results and the log, for the terminal.

use jiff::Timestamp;

use super::phrases::{place_in_git, remainder};
use super::style;
use crate::model::text::{count, one_line, plain};
use crate::ops::{Listing, Log, Past, Row, RunList, RunPage};

const LOGGED_CASES: usize = 20;

pub fn runs(list: &RunList) -> String {
    let mut lines = Vec::new();
    for run in &list.runs {
        let tally =
            format!("{:>4} failed {:>6} passed {:>4} skipped", run.failed, run.passed, run.skipped);
        let tally = if run.failed > 0 { style::bad(&tally) } else { tally };
        let about = [
            Some(run.suite.to_string()),
            run.name.as_ref().map(ToString::to_string),
            place_in_git(&run.git),
        ];
        let about = one_line(&about.into_iter().flatten().collect::<Vec<_>>().join(", "));
        lines.push(format!(
            "{}  {} {tally}  {about}",
            run.test_run_id,
            style::faint(minute(run.created_at))
        ));
    }
    lines.extend(more(list.next_cursor.as_deref()));
    joined(lines, "No runs yet. Give a test report to `shipgate verify`.")
}

pub fn results(page: &RunPage) -> String {
    let mut lines =
        vec![style::strong(format!("{} in {}", count(page.total, "result"), page.test_run_id))];
    for row in &page.results {
        lines.push(result(row));
        if page.history.is_some() {
            let notes = row.notes.title.iter().chain(&row.notes.steps).map(|note| one_line(note));
            let message = plain(row.message.as_deref().unwrap_or_default());
            lines.extend(
                notes.chain(message.lines().map(str::to_owned)).map(|line| format!("    {line}")),
            );
        }
    }
    if let Some(history) = &page.history {
        lines.push(style::strong("\nHistory"));
        let told = |past: &Past| {
            format!("{} {}  {}", status(past.status), past.test_run_id, minute(past.created_at))
        };
        lines.extend(history.iter().map(told));
    }
    lines.extend(more(page.next_cursor.as_deref()));
    joined(lines, "")
}

fn result(row: &Row) -> String {
    let facts = [
        row.bucket.map(|bucket| bucket.to_string()),
        row.location.as_ref().map(ToString::to_string),
        row.duration_ms.map(|millis| format!("{millis} ms")),
        row.attempts.map(|attempts| count(attempts.into(), "attempt")),
        row.waived.then(|| "waived".to_owned()),
    ];
    let facts = one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let facts = if facts.is_empty() { facts } else { format!("  {}", style::faint(facts)) };
    format!("{} {}{facts}", status(row.status), one_line(row.case_id.as_str()))
}

fn status(status: Listing) -> String {
    let paint = match status {
        Listing::Pass => style::good,
        Listing::Fail | Listing::Missing => style::bad,
        Listing::Skip | Listing::Pending => style::wary,
    };
    paint(&format!("{status:7}"))
}

pub fn log(log: &Log) -> String {
    let mut lines = Vec::new();
    for entry in &log.entries {
        let subject = one_line(&format!("{} (on {})", entry.subject, entry.branch));
        lines.push(format!(
            "{}  {} {subject}",
            style::faint(minute(entry.at)),
            style::strong(entry.kind)
        ));
        lines.extend(
            entry.reason.as_ref().map(|reason| format!("    reason: {}", one_line(reason))),
        );
        let cases: Vec<_> =
            entry.case_ids.iter().take(LOGGED_CASES).map(|id| one_line(id.as_str())).collect();
        let more = remainder(entry.case_count, cases.len());
        lines.extend(cases.into_iter().chain(more).map(|case| format!("    {case}")));
    }
    joined(lines, "Nothing has been waived, retired, renamed, frozen or shipped.")
}

pub(super) fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn more(cursor: Option<&str>) -> Option<String> {
    cursor.map(|cursor| style::faint(format!("For more, add --cursor {cursor}")))
}

fn joined(lines: Vec<String>, if_none: &str) -> String {
    (if lines.is_empty() { if_none.to_owned() } else { lines.join("\n") }) + "\n"
}
