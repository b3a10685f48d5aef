//! `qa_plan` and `verify_plan`.

mod argument;
mod check;
mod create;
mod draft;
mod evidence;
mod lookup;
mod paths;
mod present;

pub use check::verify_plan;
pub use create::create_plan;
