//! Writes to standard output and standard error.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use super::format::Format;
use super::inert;
use super::render::{self, style};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::ops::FullVerdict;
use crate::reply::Reply;

/// Styles are dropped unless the output is a terminal that wants them.
pub fn styled(text: &str) -> Result<()> {
    write(anstream::stdout(), &inert::text(text))
}

pub fn markdown(markdown: &str) -> Result<()> {
    exact(&inert::text(markdown))
}

pub fn html(html: &str) -> Result<()> {
    exact(&inert::html(html))
}

/// For what a program reads: nothing here keeps a CI service from obeying it.
pub fn exact(text: &str) -> Result<()> {
    write(io::stdout(), text)
}

/// A reader that has left, as `head` does, changes nothing: the exit status is still the verdict's.
fn write(mut output: impl Write, text: &str) -> Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(ErrorCode::Internal
            .with(format!("The output could not be written ({error}). Check where it goes."))),
        _ => Ok(()),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value)
        .map_err(|error| ErrorCode::Internal.with(error.to_string()))?;
    exact(&(inert::json(&text::inert_json(&json)) + "\n"))
}

/// As JSON, or else as `text` makes it.
pub fn either<T: Serialize>(
    format: Format,
    value: &T,
    text: impl FnOnce(&T) -> String,
) -> Result<()> {
    match format {
        Format::Json => json(value),
        Format::Text | Format::Github => styled(&text(value)),
        Format::Markdown => markdown(&render::markdown_block(&text::plain(&text(value)))),
        Format::Html => html(&render::html_block(&text::plain(&text(value)))?),
    }
}

pub fn reply<T: Serialize>(format: Format, reply: &Reply<T>) -> Result<()> {
    either(format, reply, |reply| format!("{}\n", text::plain(&reply.message)))
}

pub fn verdict<'a>(
    format: Format,
    reply: &impl Serialize,
    full: impl FnOnce() -> Result<FullVerdict<'a>>,
) -> Result<()> {
    match format {
        Format::Json => json(reply),
        Format::Text | Format::Github => styled(&render::text(&full()?)),
        Format::Markdown => markdown(&render::markdown(&full()?)),
        Format::Html => html(&render::html(&full()?)?),
    }
}

pub fn error(format: Format, error: &Error) {
    let hint = inert::text(&text::plain(&error.hint));
    // There is nowhere left to report a failure to report.
    let _ = writeln!(anstream::stderr(), "{} {hint}", style::bad("error:"));
    if format == Format::Json {
        let _ = json(error);
    }
}
