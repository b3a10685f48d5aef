//! How an answer is printed.

use clap::ValueEnum;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    /// Annotations for GitHub Actions from audit and review; otherwise as text
    Github,
}
