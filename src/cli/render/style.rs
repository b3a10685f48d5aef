//! The terminal's few colours.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub fn good(text: &str) -> String {
    painted(AnsiColor::Green.on_default().bold(), text)
}

pub fn bad(text: &str) -> String {
    painted(AnsiColor::Red.on_default().bold(), text)
}

pub fn wary(text: &str) -> String {
    painted(AnsiColor::Yellow.on_default().bold(), text)
}

pub fn strong(text: impl Display) -> String {
    painted(Style::new().bold(), text)
}

pub fn faint(text: impl Display) -> String {
    painted(Style::new().dimmed(), text)
}

fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}
