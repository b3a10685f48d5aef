//! The tools of plans, sessions and acceptance criteria. Only `ops::tools` imports them.

mod argument;
mod check;
mod create;
mod draft;
mod evidence;
pub mod features;
mod lookup;
mod paths;
mod present;
pub mod sessions;

pub use check::verify_plan;
pub use create::create_plan;
pub use features::{implement, tie_cases};
pub use sessions::{initialize, list_sessions};
