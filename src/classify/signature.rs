//! Hashes a fault's wording, less all that changes from one test, run or machine to the next.
//!
//! Plain numbers stay: `expected 41` and `expected 7` are different faults.

use xxhash_rust::xxh3::xxh3_64;

use super::bucket::Bucket;
use super::trace;

/// Stands for whatever was left out.
const BLANK: char = '#';

#[rustfmt::skip]
const TEMPORARY_FOLDERS: &[&str] = &[
    "/tmp/", "/var/folders/", "/temp/", "\\Temp\\", "\\tmp\\", "/test-results/", "pytest-of-",
];
/// Under these, only a file's name is the same on the next machine.
const HOME_FOLDERS: &[&str] = &["/home/", "/Users/", "/root/", "/work", "/builds/", "file://"];
const TEST_FILE_MARKS: &[&str] = &[".test.", ".spec.", ".cy.", "_test.", "_spec.", "test_"];

/// The words after which a number is an id, a port or a count of retries.
#[rustfmt::skip]
const BEFORE_VOLATILE: &[&str] = &[
    "port", "pid", "tid", "id", "process", "thread", "goroutine", "worker", "session", "seed",
    "attempt", "retry", "retried", "timeout", "localhost", "ratio",
];
/// The words before which a number is a duration or a count of retries.
#[rustfmt::skip]
const AFTER_VOLATILE: &[&str] = &[
    "ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "millis", "millisecond",
    "milliseconds", "min", "minute", "minutes", "attempts", "retries", "tries", "pixels",
];

/// Equal for one fault, whichever test, run or machine it shows in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature(pub u64);

impl Signature {
    pub(super) fn of(bucket: Bucket, summary: &[&str]) -> Self {
        let mut stable = String::with_capacity(256);
        stable.push_str(bucket.into());
        for line in summary {
            stable.push('\n');
            push_line(&mut stable, line);
        }
        Self(xxh3_64(stable.as_bytes()))
    }
}

fn push_line(stable: &mut String, line: &str) {
    // JUnit 5 names the test: `paysByCard() timed out after 5 seconds`.
    let mut rest = line.find("() timed out").map_or(line, |at| &line[at..]);
    let is_in_path = |byte: u8| matches!(byte, b'a'..=b'z' | b'@'..=b'Z' | b'-'..=b':' | b'_' | b'\\' | b'~' | b'+');
    while !rest.is_empty() {
        let (gap, from_token) = split_run(rest, |byte| !is_in_path(byte));
        let (token, after) = split_run(from_token, is_in_path);
        if gap != " " {
            stable.extend(gap.chars().filter(|c| !c.is_whitespace()));
        }
        stable.push(' ');
        match stable_part_of_path(token) {
            Some(token) => push_token(stable, token, after),
            None => stable.push(BLANK),
        }
        rest = after;
    }
}

/// Nothing of a temporary path, a test's name or file, or a place in the source; all of what is no path.
fn stable_part_of_path(token: &str) -> Option<&str> {
    if !token.bytes().any(|byte| matches!(byte, b'.' | b'/' | b'\\' | b':')) {
        return Some(token);
    }
    let name = token.rsplit(['/', '\\']).next()?.trim_end_matches('.');
    let has = |text: &str, marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    let is_test_file = trace::is_source_file(name) && has(name, TEST_FILE_MARKS);
    if is_test_file
        || name.contains("Test::test")
        || trace::is_location(name)
        || has(token, TEMPORARY_FOLDERS)
    {
        return None;
    }
    let is_on_drive = token.get(1..3) == Some(":\\");
    let is_local = is_on_drive || HOME_FOLDERS.iter().any(|home| token.starts_with(home));
    Some(if is_local && name.contains('.') { name } else { token })
}

/// Copies a token less its volatile words; `after` is the rest of its line.
fn push_token(stable: &mut String, token: &str, after: &str) {
    if !token.bytes().any(|byte| byte.is_ascii_digit() || byte == b'@') {
        return stable.push_str(token);
    }
    let mut rest = token;
    while !rest.is_empty() {
        let (gap, from_word) = split_run(rest, |byte| !byte.is_ascii_alphanumeric());
        stable.push_str(gap);
        if let Some(length) = stamp_len(from_word) {
            stable.push(BLANK);
            rest = &from_word[length..];
            continue;
        }
        let (number, from_unit) = split_number(from_word);
        let (letters, following) = split_run(from_unit, |byte| byte.is_ascii_alphanumeric());
        let word = &from_word[..number.len() + letters.len()];
        let unit = match (letters, following) {
            ("", "") => split_run(after.trim_ascii_start(), |byte| byte.is_ascii_alphabetic()).0,
            _ => letters,
        };
        let is_volatile_number = !number.is_empty()
            && (is_one_of(unit, AFTER_VOLATILE)
                || number.split('.').count() == 4
                || expects_volatile(stable));
        if is_volatile_number || is_generated(word, gap) {
            stable.push(BLANK);
        } else {
            stable.push_str(word);
        }
        rest = following;
    }
}

/// The length of the UUID, date or time of day that the text opens with.
fn stamp_len(text: &str) -> Option<usize> {
    const UUID: &str = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    let opens_like = |shape: &str| {
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'x' => byte.is_ascii_hexdigit(),
            b'0' => byte.is_ascii_digit(),
            _ => byte == wanted,
        };
        text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
    };
    if opens_like(UUID) {
        return Some(UUID.len());
    }
    let is_time = ["0000-00-00", "0000/00/00", "00:00:00", "0:00:00"].into_iter().any(opens_like);
    is_time.then(|| {
        split_run(text, |byte| byte.is_ascii_digit() || b"-/:.+TZ".contains(&byte)).0.len()
    })
}

/// Whether a number that comes next is a port, an id or a count of retries.
fn expects_volatile(stable: &str) -> bool {
    // No host or word of interest is longer, and looking further back would take quadratic time.
    const REACH: usize = 64;
    let recent = &stable[stable.ceil_char_boundary(stable.len().saturating_sub(REACH))..];
    let token = recent.rsplit(' ').next().unwrap_or_default();
    let follows_host = token.ends_with(':')
        && (token.contains(['.', BLANK]) || token.contains("://") || recent.ends_with("] :"));
    let before = recent.trim_end_matches([' ', ':', '=', '#', '(', '"', '\'']);
    let word = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next();
    follows_host
        || recent.ends_with("#/")
        || word.is_some_and(|word| is_one_of(word, BEFORE_VOLATILE))
}

/// An address, a hash, a Unix time or a random id.
fn is_generated(word: &str, gap: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(address) = word.strip_prefix("0x") {
        return address.len() > 4;
    }
    // Java's `Cart@1b6d3586`.
    if gap.ends_with('@') {
        return word.len() >= 5 && is_hex(word);
    }
    if trace::is_number(word) {
        return word.len() >= 10;
    }
    let changes = || {
        let pairs = word.as_bytes().windows(2);
        pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count()
    };
    word.len() >= 8 && changes() >= if is_hex(word) { 1 } else { 4 }
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Splits after the digits and inner dots that the text opens with.
fn split_number(text: &str) -> (&str, &str) {
    let (number, _) = split_run(text, |byte| byte.is_ascii_digit() || byte == b'.');
    text.split_at(number.trim_end_matches('.').len())
}

/// Splits after the leading bytes that belong. All bytes outside ASCII must get the same answer.
fn split_run(text: &str, belongs: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len()))
}
