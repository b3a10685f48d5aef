//! A review in each format.

use minijinja::context;
use minijinja::value::{Serde, Value};

use super::html::render;
use super::markdown_text::{literal, prose};
use super::phrases::remainder;
use super::review_page::{self as page, Row, Section, Tone};
use super::{findings, style};
use crate::cli::inert;
use crate::model::error::Result;
use crate::model::text::{head, one_line, plain};
use crate::ops::Review;
use crate::reply::hook;

/// Of one section's rows, and of its findings. JSON and HTML have them all.
const SHOWN: usize = 15;
const MAX_TEXT_BYTES: usize = 600;

fn painted(tone: Tone, text: &str) -> String {
    match tone {
        Tone::Good => style::good(text),
        Tone::Bad => style::bad(text),
        Tone::Wary => style::wary(text),
        Tone::Idle => style::strong(text),
    }
}

fn more(section: &Section) -> Option<String> {
    let (rows, findings) = (section.rows.len(), section.findings.len());
    remainder((rows + findings) as u64, rows.min(SHOWN) + findings.min(SHOWN))
}

pub fn text(review: &Review) -> String {
    let mut lines = vec![
        painted(page::tone(review), &review.message),
        style::faint(one_line(&page::extent(review))),
    ];
    let row = |Row { tag, tone, subject, text }: &Row| {
        let colon = if subject.is_empty() || text.is_empty() { "" } else { ": " };
        format!("{} {}", painted(*tone, tag), one_line(&format!("{subject}{colon}{text}")))
    };
    for section in page::sections(review) {
        let findings = section.findings.iter().take(SHOWN).flat_map(|it| findings::text(it));
        let items = section.rows.iter().take(SHOWN).map(row).chain(findings).chain(more(&section));
        lines.push(format!("\n{}", style::strong(section.title)));
        lines.extend(items.map(|item| format!("  {item}")));
    }
    lines.join("\n") + "\n"
}

pub fn markdown(review: &Review) -> String {
    let mut blocks = vec![format!("## {}", prose(&review.message)), prose(&page::extent(review))];
    let row = |Row { tag, subject, text, .. }: &Row| {
        let subject = (!subject.is_empty()).then(|| format!(" {}", literal(subject)));
        let text = (!text.is_empty())
            .then(|| format!(": {}", prose(&head(&text.replace('`', "\""), MAX_TEXT_BYTES))));
        format!("- **{}**{}{}", prose(tag), subject.unwrap_or_default(), text.unwrap_or_default())
    };
    for section in page::sections(review) {
        let shown = Vec::from_iter(section.findings.iter().take(SHOWN).copied().cloned());
        let items = section.rows.iter().take(SHOWN).map(row).chain(findings::markdown(&shown));
        let items = Vec::from_iter(items.chain(more(&section).map(|more| format!("- {more}"))));
        blocks.push(format!("### {}\n\n{}", section.title, items.join("\n")));
    }
    blocks.join("\n\n") + "\n"
}

pub fn html(review: &Review) -> Result<String> {
    let tone = page::tone(review);
    let title = match tone {
        Tone::Good => "Ready",
        Tone::Bad => "Fail",
        Tone::Wary | Tone::Idle => "Not ready",
    };
    let values = context! {
        title,
        tone => Value::from(Serde(tone)),
        message => review.message.as_str(),
        extent => page::extent(review),
        sections => Value::from(Serde(page::sections(review))),
    };
    render(include_str!("review.html"), values)
}

/// An annotation for each finding and for each other block, and then the page for the log.
pub fn github(review: &Review) -> String {
    let blocks = review.concerns.iter().filter(|concern| concern.blocking).map(|concern| {
        let text = hook::concern(concern);
        format!("::error title={}::{}\n", concern.code, one_line(&text).replace('%', "%25"))
    });
    let annotations = review.findings.iter().map(findings::github).chain(blocks);
    annotations.chain([inert::text(&plain(&text(review)))]).collect()
}
