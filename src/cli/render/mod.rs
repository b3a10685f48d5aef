//! Output for people. Every text that came from a test or a user is cleaned or escaped here.

pub mod audit;
mod findings;
mod html;
mod lists;
mod markdown;
mod markdown_text;
mod phrases;
pub mod review;
mod review_page;
pub mod style;
mod terminal;

pub use html::{html, html_block};
pub use lists::{log, results, runs};
pub use markdown::{markdown, markdown_block};
pub use terminal::text;
