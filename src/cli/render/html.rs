//! A verdict as one self-contained page.

use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};
use serde::Serialize;

use super::lists::minute;
use super::phrases::provenance;
use crate::model::error::{ErrorCode, Result};
use crate::model::text::plain;
use crate::ops::{FullVerdict, RunSummary};

/// A share too small to see is drawn this tall, in percent: one failure in 100,000 must show.
const LEAST_HEIGHT: u64 = 4;

pub fn html(full: &FullVerdict) -> Result<String> {
    let most =
        full.recent.iter().map(|run| run.passed + run.failed + run.skipped).max().unwrap_or(0);
    let bars: Vec<_> = full.recent.iter().map(|run| Bar::new(run, most)).collect();
    let values = context! {
        full => Value::from(Serde(full)),
        bars => Value::from(Serde(&bars)),
        provenance => provenance(&full.snapshot.origin),
    };
    render(include_str!("page.html"), values)
}

/// Any other output, preformatted.
pub fn html_block(text: &str) -> Result<String> {
    let page = "<!doctype html><meta charset=utf-8><title>Shipgate</title><pre>{{ text }}</pre>";
    render(page, context! { text })
}

pub(super) fn render(template: &str, values: Value) -> Result<String> {
    // A name's ending is what turns escaping on.
    let mut templates = Environment::new();
    let page = templates
        .add_template("head.html", include_str!("head.html"))
        .and_then(|()| templates.add_template("findings.html", include_str!("findings.html")))
        .and_then(|()| templates.render_named_str("page.html", template, values));
    let page = page.map_err(|error| {
        ErrorCode::Internal.with(format!("The page could not be made: {error}."))
    })?;
    Ok(plain(&page).into_owned() + "\n")
}

/// One run in the chart, with heights in percent.
#[derive(Serialize)]
struct Bar<'a> {
    run: &'a RunSummary,
    time: String,
    passed: u64,
    failed: u64,
    skipped: u64,
}

impl<'a> Bar<'a> {
    fn new(run: &'a RunSummary, most: u64) -> Self {
        let height = |cases: u64| {
            if cases == 0 { 0 } else { (cases * 100 / most).max(LEAST_HEIGHT) }
        };
        Self {
            run,
            time: minute(run.created_at),
            passed: height(run.passed),
            failed: height(run.failed),
            skipped: height(run.skipped),
        }
    }
}
