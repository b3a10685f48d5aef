//! `shipgate audit`.

use super::args;
use super::exit::Exit;
use super::format::Format;
use super::output;
use super::render::audit as render;
use crate::model::error::Result;
use crate::ops::{self, AuditOptions, Workspace};

pub fn run(ws: &Workspace, args: &args::Audit, format: Format) -> Result<Exit> {
    let options = AuditOptions {
        base: args.base.as_deref(),
        head: args.head.as_deref(),
        baseline: args.baseline.as_deref(),
        accept: &args.accept,
    };
    let audited = ops::audit_all(ws, &options)?;
    match format {
        Format::Json => output::json(&audited),
        Format::Text => output::styled(&render::text(&audited)),
        Format::Markdown => output::markdown(&render::markdown(&audited)),
        Format::Html => output::html(&render::html(&audited)?),
        Format::Github => output::exact(&render::github(&audited)),
    }?;
    Ok(if audited.blocks() { Exit::NotReady } else { Exit::Success })
}
