//! Follows a file's tests as a runner would, but on symbols: variables are replaced by what they
//! hold, helpers are entered and tables unrolled. What is left is each test's list of checks.

mod calls;
mod checks;
mod claims;
mod classes;
mod control;
mod declarations;
mod flow;
mod scopes;
mod tracer;
mod values;
mod variables;

use self::tracer::Tracer;
use super::helpers;
use super::module::Module;
use crate::model::facts::{FileFacts, Unreadable};

/// `imported` are the files that it takes helpers from, nearest first.
pub fn follow(module: &Module, imported: &[&Module]) -> Result<FileFacts, Unreadable> {
    let mut tracer = Tracer::new(module);
    imported.iter().rev().for_each(|helper| tracer.load(helper));
    tracer.run_module();
    if tracer.steps_left == 0 {
        return Err(Unreadable::TooComplex);
    }
    Ok(FileFacts {
        tests: tracer.tests,
        helpers: helpers::helpers(module),
        classes: classes::classes(module, imported),
        submodules: tracer.submodules,
        shadowed: tracer.shadowed,
        unparsed: module.unparsed.clone(),
        has_unknown_tests: module.has_unknown_tests(),
    })
}
