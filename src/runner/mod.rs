//! Finds the runners of [`crate::model::runner`] and starts them.
//!
//! [`project`] finds them in a worktree, and [`command`] in a command's words.
//!
//! A run is three layers deep. [`execution`] starts the command in a process group and gathers its
//! reports. [`wrapping`] and [`environment`] put this program in front of each runner, be it in a
//! suite's line, a package script or a recipe. There, as a [`step`], it sees the runner's real
//! arguments, adds the [`request`] for a report and notes the runner's own exit code, whatever the
//! rest of the line makes of it.
//!
//! A proof runs the same [`job`] in a [`copy`] of the worktree, limited to a [`selection`] of files.

mod agent_lines;
mod choice;
mod command;
pub mod copy;
pub mod declaration;
mod environment;
mod execution;
mod fresh;
mod go_output;
mod installation;
mod job;
mod own_settings;
mod package_json;
mod process;
mod project;
mod recipes;
mod request;
mod selection;
mod shell;
pub mod step;
mod temporary;
mod turn;
mod wrapping;

pub use self::agent_lines::{is_test_run, own_calls};
pub use self::choice::suite_for;
pub use self::environment::is_inside_a_run;
pub use self::execution::{Echo, Execution, Finished};
pub use self::installation::{is_in_package_cache, is_stand_in, lasting_name, own_name};
pub use self::job::{Job, TestCommand};
pub use self::process::{Ending, Interrupts, Limits};
pub use self::project::{survey, with_slashes};
pub use self::selection::{Selection, can_select};
pub use self::temporary::Temporary;
