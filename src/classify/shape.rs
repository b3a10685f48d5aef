//! What the form of a line shows, whatever its words: no phrase can name an application's own errors.

use super::trace::{self, first_word};

const CHECK_WORDS: &[&str] =
    &["Assert", "Expectation", "Comparison", "CheckException", "MatcherError"];
const NETWORK_WORDS: &[&str] = &["Connect", "Socket", "Network", "SSL", "Transport"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It opens with an error of any class: `CartEmpty: no items`, `Errno::ENOENT:`.
    ErrorClass,
    /// It opens with a class that is named for a check: `Wallaby.ExpectationNotMetError`.
    CheckClass,
    /// It opens with a class that is named for a connection: `PG::ConnectionBad`.
    NetworkClass,
    /// It gives a time that was allowed: `within 45s`, `after 5 seconds`.
    TimeLimit,
    /// It opens as a compiler's complaint does: `loan.c:3:5: error`.
    CompilerError,
    /// It ends in a colon and a clause, as Go wraps an error: `open cart.db: permission denied`.
    WrappedError,
    /// It selects machines or services by a label, and not an element: `selector app=db`.
    LabelSelector,
}

impl Shape {
    pub fn fits(self, line: &str) -> bool {
        match self {
            Self::ErrorClass => opens_with_class(line),
            Self::CheckClass => opens_with_class_named(line, CHECK_WORDS),
            Self::NetworkClass => opens_with_class_named(line, NETWORK_WORDS),
            Self::TimeLimit => gives_time_limit(line),
            Self::CompilerError => is_compiler_error(line),
            Self::WrappedError => ends_in_clause(line),
            Self::LabelSelector => has_label_selector(line),
        }
    }
}

fn opens_with_class(line: &str) -> bool {
    first_word(line).0.strip_suffix(':').is_some_and(|path| {
        let name = path.rsplit(['.', ':', '\\']).next().unwrap_or(path);
        let is_qualified = name.len() < path.len();
        let is_camel_case = name.bytes().filter(u8::is_ascii_uppercase).count() > 1
            && name.ends_with(|c: char| c.is_ascii_lowercase());
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && (is_qualified || is_camel_case)
            && !name.starts_with("Test")
    })
}

fn opens_with_class_named(line: &str, words: &[&str]) -> bool {
    let (word, _) = first_word(line.strip_prefix("** (").unwrap_or(line));
    let name = word.rsplit(['.', '\\']).next().unwrap_or(word);
    word.contains(['.', ':', '\\']) && words.iter().any(|word| name.contains(word))
}

fn gives_time_limit(line: &str) -> bool {
    const LEADS: [&str; 6] = ["within ", "after ", " in ", " for ", "aited ", "timeout ("];
    const UNITS: [&str; 8] =
        ["ms", "s", "sec", "second", "seconds", "milliseconds", "minute", "minutes"];
    let mut numbers = line.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit());
    numbers.any(|(at, _)| {
        LEADS.iter().any(|lead| line[..at].ends_with(lead)) && {
            let rest = line[at..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let unit = rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next();
            unit.is_some_and(|unit| UNITS.contains(&unit))
        }
    })
}

/// Test runners that write this way give no column.
fn is_compiler_error(line: &str) -> bool {
    let (place, rest) = first_word(line);
    (rest.starts_with("error") || rest.starts_with("fatal error"))
        && place.rsplit(':').skip(1).take(2).filter(|part| trace::is_number(part)).count() == 2
}

/// A wrong value after a colon is a number, a quotation or one word; an error is prose.
fn ends_in_clause(line: &str) -> bool {
    let is_word = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let Some(colon) = memchr::memrchr(b':', line.as_bytes()) else { return false };
    line[colon + 1..].strip_prefix(' ').is_some_and(|clause| {
        let (first, rest) = first_word(clause);
        is_word(first) && is_word(rest)
    })
}

/// Browser drivers write `KEY=VALUE` too, but with a key that names a way to search the page.
fn has_label_selector(line: &str) -> bool {
    #[rustfmt::skip]
    const WAYS_TO_SEARCH: &[&str] = &[
        "text", "css", "xpath", "id", "role", "name", "class", "link", "label", "placeholder", "alt",
        "title", "android", "ios", "nth", "a", "button", "div", "span", "h1", "h2",
    ];
    let after = line.split_once("elector").map_or("", |(_, after)| after);
    let (selector, _) = first_word(after.trim_start_matches(['s', ':', ' ', '"', '\'', '`']));
    selector.split_once('=').is_some_and(|(key, _)| {
        let key = key.trim_end_matches('!');
        key.starts_with(char::is_alphabetic)
            && key.chars().all(|c| c.is_alphanumeric() || "./-_".contains(c))
            && !key.contains("test")
            && !WAYS_TO_SEARCH.contains(&key)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_class_name_opens_an_error() {
        for line in ["LoanOverdue: 3 days", "Library::Closed: today", "Errno::ENOENT: loans.db"] {
            assert!(opens_with_class(line), "{line}");
        }
        for line in ["Overdue: 3 days", "loanOverdueBy: 3 days", "LOAN: 3 days"] {
            assert!(!opens_with_class(line), "{line}");
        }
    }

    #[test]
    fn a_time_limit_is_a_number_with_a_unit() {
        for line in ["no loan within 1.5s", "still due after 5 seconds.", "Waited 20 ms"] {
            assert!(gives_time_limit(line), "{line}");
        }
        for line in ["due in 5 shelves", "took 5 seconds", "gave up after 3"] {
            assert!(!gives_time_limit(line), "{line}");
        }
    }

    #[test]
    fn a_value_after_a_colon_is_no_wrapped_error() {
        assert!(ends_in_clause("lend: shelf is locked"));
        for line in ["fine: 3 euros", "state: open", r#"title: "Moby Dick""#, "at 10:a b", "a b"] {
            assert!(!ends_in_clause(line), "{line}");
        }
    }
}
