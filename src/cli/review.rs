//! `shipgate review`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use super::exit::Exit;
use super::format::Format;
use super::output;
use super::render::review as render;
use crate::grade::audit::FindingKind;
use crate::grade::verdict::Verdict;
use crate::model::error::Result;
use crate::model::word;
use crate::ops::{self, Workspace};

#[derive(Args)]
#[command(after_help = "\
Examples:
  shipgate review
  shipgate review --format html > shipgate-report.html
  shipgate run --base origin/main; shipgate review --base origin/main --format github")]
pub struct ReviewBranch {
    /// Judge the change since the merge base with this revision [default: show the branch since it
    /// left the default one, and judge as `verify` does]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Take findings of this kind for notes; nothing is recorded
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kinds())]
    accept: Vec<&'static [FindingKind]>,
}

fn kinds() -> impl TypedValueParser<Value = &'static [FindingKind]> {
    let named = |given: String| {
        let kind = FindingKind::VARIANTS.iter().find(|kind| kind.to_string() == given);
        kind.map_or(FindingKind::VARIANTS, std::slice::from_ref)
    };
    PossibleValuesParser::new(word::all::<FindingKind>().chain(["all"])).map(named)
}

pub fn run(ws: &Workspace, args: &ReviewBranch, format: Format) -> Result<Exit> {
    let review = ops::review(ws, args.base.as_deref(), &args.accept.concat())?;
    match format {
        Format::Json => output::json(&review),
        Format::Text => output::styled(&render::text(&review)),
        Format::Markdown => output::markdown(&render::markdown(&review)),
        Format::Html => output::html(&render::html(&review)?),
        Format::Github => output::exact(&render::github(&review)),
    }?;
    Ok(match review.verdict {
        Some(Verdict::Pass) | None if !review.ready => Exit::NotReady,
        verdict => verdict.map_or(Exit::Success, Exit::from),
    })
}
