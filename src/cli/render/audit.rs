//! An audit's answer in each format.

use minijinja::context;
use minijinja::value::{Serde, Value};

use super::html::render;
use super::markdown_text::{bullets, literal, prose};
use super::{findings, style};
use crate::cli::inert;
use crate::model::error::Result;
use crate::model::text::one_line;
use crate::ops::Audited;

const UNREAD: &str = "This test file could not be read in full, so look at its change yourself.";

pub fn text(audited: &Audited) -> String {
    let paint = if audited.blocks() { style::wary } else { style::good };
    let mut sections = vec![vec![paint(&audited.message)]];
    sections.extend(audited.findings.iter().map(findings::text));
    if !audited.unread_files.is_empty() {
        let paths = audited.unread_files.iter().map(|path| format!("  {}", one_line(path)));
        sections.push([style::strong("not read")].into_iter().chain(paths).collect());
    }
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

pub fn markdown(audited: &Audited) -> String {
    let mut blocks = vec![format!("## {}", prose(&audited.message))];
    if !audited.findings.is_empty() {
        blocks.push(findings::markdown(&audited.findings).join("\n"));
    }
    if !audited.unread_files.is_empty() {
        let paths = bullets(
            "",
            audited.unread_files.iter().map(literal),
            audited.unread_files.len() as u64,
        );
        blocks.push(format!("### Not read\n\n{}", paths.join("\n")));
    }
    blocks.join("\n\n") + "\n"
}

pub fn html(audited: &Audited) -> Result<String> {
    let values = context! { audit => Value::from(Serde(audited)), blocks => audited.blocks() };
    render(include_str!("audit.html"), values)
}

pub fn github(audited: &Audited) -> String {
    let unread = audited
        .unread_files
        .iter()
        .map(|path| findings::annotation("warning", path, 1, "not read", &[UNREAD.to_owned()]));
    audited
        .findings
        .iter()
        .map(findings::github)
        .chain(unread)
        .chain([inert::text(&format!("{}\n", audited.message))])
        .collect()
}
