//! Finds the file and the line of a failure in its trace, whichever language wrote that.

use percent_encoding::percent_decode_str;

use super::id;
use crate::model::case::Location;
use crate::model::text;

/// The words after which a trace gives a path: `at`, `in`, RSpec's `#`, Vitest's `❯`.
const BEFORE_PATH: [&str; 8] = ["at", "async", "in", "from", "file", "#", "-->", "❯"];

pub fn first_own_frame(trace: &str) -> Option<Location> {
    trace.lines().find_map(own_frame)
}

/// `file` may be a `file://` URL.
pub fn location(file: &str, line: Option<u32>) -> Location {
    let url_path = file.strip_prefix("file://");
    let file = url_path.map_or(file.into(), |path| percent_decode_str(path).decode_utf8_lossy());
    Location {
        file: text::head(&text::plain(&file), 1024).into(),
        line: line.filter(|&line| line > 0),
    }
}

/// Finds `cart.js:12`, `Cart.cs:line 12`, `"cart.py", line 12` or `cart.t line 12`.
fn own_frame(line: &str) -> Option<Location> {
    let bytes = line.as_bytes();
    let mut numbers =
        (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b": ".contains(&bytes[at - 1]));
    numbers.find_map(|at| {
        let separators = [":", ":line ", "\", line ", ", line ", " line "];
        let before = separators.iter().find_map(|separator| line[..at].strip_suffix(separator))?;
        let number = line[at..].split(|c: char| !c.is_ascii_digit()).next()?;
        let is_own_code = id::is_source_file(before) && !is_library(before);
        is_own_code.then(|| location(path_ending_at(line, before.len()), number.parse().ok()))
    })
}

/// A path may hold spaces, and no trace escapes them, so its start is told from what is around it.
fn path_ending_at(line: &str, end: usize) -> &str {
    let (opening, text) = line[..end].split_at(after_last_break(&line[..end]));
    let text = text.trim_start();
    if opening.ends_with("File \"")
        || (opening.ends_with(" (") && opening.trim_start().starts_with("at "))
    {
        return text;
    }
    let words: Vec<_> = text.split(' ').collect();
    let from_word = |word: usize| &text[words[..word].iter().map(|word| word.len() + 1).sum()..];
    let last = words.len() - 1;
    let may_open_path = |word: usize| match words[..word] {
        [] => true,
        // Vitest puts the function's name between the two.
        [.., "❯", function] => !has_folder(function),
        [.., before] => BEFORE_PATH.contains(&before),
    };
    let mut starts = (0..=last).rev().filter(|&word| word == last || may_open_path(word));
    let rooted = starts.find(|&word| is_rooted(words[word]));
    let relative = || {
        let start = (0..=last).rfind(|&word| may_open_path(word))?;
        // Where the first folder's name has the space, only the form of the line shows a path.
        let is_frame = words[..start].ends_with(&["at"])
            || (start == 0 && opening.is_empty() && is_before_message(&line[end..]));
        (has_folder(words[start]) || (is_frame && has_folder(from_word(start)))).then_some(start)
    };
    from_word(rooted.or_else(relative).unwrap_or(last))
}

/// Where the text's last stretch begins that has nothing which a path is unlikely to hold. It may
/// have brackets in pairs, as in `app/(shop)/[id]`, and an apostrophe, as in `Ann's`.
fn after_last_break(text: &str) -> usize {
    let (bytes, mut depth) = (text.as_bytes(), 0_usize);
    let is_break = |&at: &usize| match (&bytes[..at], bytes[at]) {
        (_, b')' | b']') => {
            depth += 1;
            false
        }
        (_, b'(' | b'[') if depth > 0 => {
            depth -= 1;
            false
        }
        (_, b'(' | b'[' | b'"' | b'\t') | ([.., b':' | b' '], b' ') => true,
        (before, b'\'') => !before.last().is_some_and(u8::is_ascii_alphanumeric),
        // Firefox writes `function@path`, while a path may have `/@shop` or `/ann@work`.
        (before, b'@') => !before.iter().any(|byte| b"/\\".contains(byte)),
        _ => false,
    };
    (0..bytes.len()).rev().find(is_break).map_or(0, |at| at + 1)
}

/// Whether `:12: ` or Ruby's `:12:in` follows, as where a place opens a line.
fn is_before_message(rest: &str) -> bool {
    let after = rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit());
    rest[..rest.len() - after.len()].ends_with(':')
}

fn is_rooted(word: &str) -> bool {
    id::is_absolute(word)
        || ["./", "../", ".\\", "..\\", "file:"].iter().any(|root| word.starts_with(root))
}

fn has_folder(path: &str) -> bool {
    path.contains(['/', '\\'])
}

pub fn is_library(frame: &str) -> bool {
    const DIRECTORIES: [&str; 9] = [
        ".cargo",
        "dist-packages",
        "gems",
        "java.base",
        "node_modules",
        "rustc",
        "site-packages",
        "vendor",
        "__cypress",
    ];
    const PREFIXES: [&str; 16] = [
        "/libexec/src/",
        "/local/go/",
        "/lib/python",
        "/pkg/mod/",
        "/src/runtime/",
        "/src/testing/",
        "at java.",
        "at jdk.",
        "at sun.",
        "junit.framework.",
        "org.assertj.",
        "org.hamcrest.",
        "org.junit.",
        "org.mockito.",
        "org.openqa.",
        "org.testng.",
    ];
    frame.split(['/', '\\', ' ', '(']).any(|part| DIRECTORIES.contains(&part))
        || PREFIXES.iter().any(|prefix| frame.contains(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_place(trace: &str, place: &str) {
        assert_eq!(first_own_frame(trace).unwrap().to_string(), place, "{trace}");
    }

    #[test]
    fn the_first_frame_in_the_projects_own_code_is_the_place() {
        for (trace, place) in [
            ("at f (/a/node_modules/x/i.js:1:2)\nat g (file:///a/cart.js:12:3)", "/a/cart.js:12"),
            (
                "at org.junit.Assert.fail(Assert.java:89)\nat shop.CartTest.adds(CartTest.java:7)",
                "CartTest.java:7",
            ),
            ("refused by localhost:8080 at 10:15\n./spec/a_spec.rb:4:in `b'", "./spec/a_spec.rb:4"),
            ("at g (file:///My%20Work/caf%C3%A9.mjs:12:3)", "/My Work/café.mjs:12"),
        ] {
            assert_place(trace, place);
        }
    }

    #[test]
    fn a_path_keeps_its_spaces_and_brackets_in_every_trace() {
        let frames = [
            "    at Object.<anonymous> (PATH:12:3)",
            "    at PATH:12:3",
            "    at async PATH:12:3",
            "at: Test.<anonymous> (PATH:12:3)",
            " ❯ PATH:12:3",
            " ❯ total PATH:12:3",
            "total@PATH:12:3",
            r#"  File "PATH", line 12, in total"#,
            "PATH:12: AssertionError",
            "   at Shop.Cart.Adds(Int32 count) in PATH:line 12",
            "#   Failed test at PATH line 12.",
            "# PATH:12:in `block (2 levels)'",
            "\tfrom PATH:12:in 'Cart#pay'",
            "CartTest#test_adds [PATH:12]:",
            "\tPATH:12 +0x1d",
            "    \tError Trace:\tPATH:12",
            "thread 'adds' panicked at PATH:12:3:",
            "  --> PATH:12:3",
            "PATH:12",
            "(in test file PATH, line 12)",
        ];
        let paths = [
            "/home/ann/cart.js",
            "/home/ann/My Projects/Work in Progress/my cart.js",
            r"C:\Program Files (x86)\Ann's Shop\cart.js",
            "./test/my cart.js",
            "app/(shop)/[id]/@modal/my cart.js",
        ];
        for frame in frames {
            for path in paths {
                assert_place(&frame.replace("PATH", path), &format!("{path}:12"));
            }
        }
        for frame in [0, 1, 7, 8, 16].map(|index| frames[index]) {
            assert_place(&frame.replace("PATH", "unit tests/cart.js"), "unit tests/cart.js:12");
        }
    }

    #[test]
    fn the_words_before_a_path_are_no_part_of_it() {
        for words in [
            "GET /api/cart failed at ",
            "cannot open /etc/shop.conf in ",
            "expected 1/2: ",
            "see ",
            "failed (see ",
            "E   ",
            "imported from '",
        ] {
            for path in ["cart.js", "src/cart.js", "/a/cart.js"] {
                assert_place(&format!("{words}{path}:12"), &format!("{path}:12"));
            }
        }
    }
}
