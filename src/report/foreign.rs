//! A report in a format that is recognised and not read. It may be a run's one red report, so it is
//! refused unless the same tests have been read from another file.

use std::fmt;

use crate::model::case::Case;

/// How many names of each kind are kept to find a twin by.
const MAX_NAMES: usize = 32;

#[derive(Debug)]
pub struct ForeignFormat {
    pub name: &'static str,
    /// How to get a report that is read.
    pub remedy: &'static str,
}

#[derive(Debug)]
pub struct ForeignReport {
    format: &'static ForeignFormat,
    names: Vec<String>,
    failed_names: Vec<String>,
    pub is_red: bool,
}

impl ForeignReport {
    pub fn new(format: &'static ForeignFormat) -> Self {
        Self { format, names: Vec::new(), failed_names: Vec::new(), is_red: false }
    }

    pub fn add_test(&mut self, name: &str, failed: bool) {
        self.is_red |= failed;
        let names = if failed { &mut self.failed_names } else { &mut self.names };
        // Formats join a class and a name in different ways, so only the last part is compared.
        let last_part = name.rsplit([':', '.']).next().unwrap_or(name).trim();
        if !name.is_empty() && names.len() < MAX_NAMES {
            names.push(last_part.to_owned());
        }
    }

    /// Whether the cases show its tests, and each of its failures.
    pub fn has_twin_in<'c>(&self, cases: impl Iterator<Item = &'c Case> + Clone) -> bool {
        let is_named = |case: &Case, name: &String| case.id.as_str().contains(name);
        let failures = || cases.clone().filter(|case| case.outcome.failure().is_some());
        let shows_failure = |name| failures().any(|case| is_named(case, name));
        let shows_a_test =
            || cases.clone().any(|case| self.names.iter().any(|name| is_named(case, name)));
        if self.failed_names.is_empty() {
            (!self.is_red || failures().next().is_some())
                && (self.names.is_empty() || shows_a_test())
        } else {
            self.failed_names.iter().all(shows_failure)
        }
    }
}

impl fmt::Display for ForeignReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ForeignFormat { name, remedy } = self.format;
        write!(f, "this is {name}, which is not read; {remedy}")
    }
}
