//! What the tests of other files may depend on in a file.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::code::{Code, Function, Titled};
use super::module::Module;
use crate::model::facts::Helper;

/// How far a check is passed up to the functions that call it.
const CALL_DEPTH: usize = 3;

pub fn helpers(module: &Module) -> Vec<Helper> {
    let mut helpers = checking_functions(module);
    for suite in suites(module) {
        let calls_skip = |word: &&str| module.text(suite.span).contains(word);
        if !suite.marks.is_empty() || module.language.skip_words.iter().any(calls_skip) {
            helpers.push(Helper::SkippingClass(suite.title.clone()));
        }
        helpers.extend(suite.is_abstract.then(|| Helper::AbstractClass(suite.title.clone())));
    }
    helpers
}

fn checking_functions(module: &Module) -> Vec<Helper> {
    let functions: Vec<_> = declarations(module).filter_map(Candidate::new).collect();
    // The hash of all the checking functions of each name.
    let mut hashes: HashMap<&str, u64> = HashMap::default();
    let mut helpers = Vec::new();
    let checks_itself: Vec<_> = functions.iter().map(|it| it.seems_to_check(module)).collect();
    for _ in 0..=CALL_DEPTH {
        let earlier = std::mem::take(&mut hashes);
        helpers.clear();
        for (function, &checks) in functions.iter().zip(&checks_itself) {
            let called: Vec<_> =
                function.calls.iter().filter_map(|name| earlier.get(name)).collect();
            if checks || !called.is_empty() {
                let body = FixedState::default().hash_one((function.hash, called));
                let hash = hashes.entry(function.name).or_default();
                *hash = hash.wrapping_add(body);
                let (name, is_certain) = (function.name.to_owned(), function.has_check);
                helpers.push(Helper::CheckingFunction { name, body, is_certain });
            }
        }
    }
    helpers
}

struct Candidate<'m> {
    function: &'m Function,
    name: &'m str,
    hash: u64,
    calls: Vec<&'m str>,
    has_check: bool,
}

impl<'m> Candidate<'m> {
    fn new(code: &'m Code) -> Option<Self> {
        let Code::Function(function) = code else { return None };
        Some(Self {
            function,
            name: function.name.as_deref()?,
            hash: FixedState::default().hash_one(function),
            calls: code.walk().filter_map(|inner| inner.as_call()?.callee.last_name()).collect(),
            has_check: code.walk().any(Code::is_plain_check),
        })
    }

    fn seems_to_check(&self, module: &Module) -> bool {
        self.has_check || module.language.seems_to_check(module.text(self.function.span))
    }
}

pub fn suites(module: &Module) -> impl Iterator<Item = &Titled> {
    declarations(module).filter_map(|code| match code {
        Code::Suite(suite) => Some(&**suite),
        _ => None,
    })
}

/// The statements of the file and of its suites.
fn declarations(module: &Module) -> impl Iterator<Item = &Code> {
    let mut pending = vec![&module.code];
    std::iter::from_fn(move || {
        let code = pending.pop()?;
        if matches!(code, Code::Block(_) | Code::Compound(..) | Code::Suite(_) | Code::If(_)) {
            pending.extend(code.children());
        }
        Some(code)
    })
}
