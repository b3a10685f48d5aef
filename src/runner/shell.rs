//! Finds the simple commands in a POSIX shell line. The line itself is only ever run by a shell.

use std::ops::Range;

/// What may stand before a command's name.
const KEYWORDS: [&str; 12] =
    ["!", "{", "command", "do", "elif", "else", "exec", "if", "then", "time", "until", "while"];

#[derive(Debug)]
pub struct SimpleCommand {
    /// Where its name begins in the line.
    pub start: usize,
    /// Unquoted, but not expanded.
    pub words: Vec<String>,
    /// Its output goes into a pipe, so the line's exit code says nothing of it.
    pub is_piped: bool,
}

/// Those inside a substitution, or after the start of a here-document, are not found.
pub fn commands(line: &str) -> Vec<SimpleCommand> {
    let (mut found, mut words, mut at) = (Vec::new(), Vec::new(), 0);
    loop {
        let rest = &line.as_bytes()[at..];
        match rest {
            [b' ' | b'\t' | b'\r', ..] => at += 1,
            [b'\\', b'\n', ..] => at += 2,
            [b'#', ..] => at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [] | [b'<', b'<', ..] => {
                found.extend(simple_command(line, &words, false));
                return found;
            }
            [operator @ (b'|' | b'&' | b';' | b'\n' | b'(' | b')'), ..] => {
                let is_piped = *operator == b'|' && !rest.starts_with(b"||");
                found.extend(simple_command(line, &words, is_piped));
                words.clear();
                at += 1;
            }
            _ => {
                let end = at + word_length(rest);
                words.push(at..end);
                at = end;
            }
        }
    }
}

/// The line with each command's prefix, if it has one, before its name.
pub fn prefixed<'a>(line: &str, prefix_of: impl Fn(&SimpleCommand) -> Option<&'a str>) -> String {
    let mut line = line.to_owned();
    for command in commands(&line).iter().rev() {
        line.insert_str(command.start, prefix_of(command).unwrap_or_default());
    }
    line
}

/// `NAME=VALUE`.
pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
}

/// Words as one line that a shell would split into them again.
pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

fn word_length(text: &[u8]) -> usize {
    // What closes each quote or substitution that is open.
    let mut closers = Vec::new();
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let next = text.get(at + 1).copied();
        match (closers.last().copied(), byte) {
            (Some(closer), _) if closer == byte => drop(closers.pop()),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (_, b'$') if matches!(next, Some(b'(' | b'{')) => {
                closers.push(if next == Some(b'(') { b')' } else { b'}' });
                at += 1;
            }
            (_, b'`' | b'"') => closers.push(byte),
            (Some(b'"'), _) => {}
            (_, b'\'') => closers.push(byte),
            (Some(_), b'(') => closers.push(b')'),
            (None, b'>' | b'<') if matches!(next, Some(b'&' | b'|')) => at += 1,
            (None, b'<') if next == Some(b'<') => break,
            (None, b' ' | b'\t' | b'\r' | b'\n' | b'|' | b'&' | b';' | b'(' | b')') => break,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}

fn simple_command(line: &str, words: &[Range<usize>], is_piped: bool) -> Option<SimpleCommand> {
    let text = |word: &Range<usize>| &line[word.clone()];
    let name = words.iter().map(text).position(|w| !KEYWORDS.contains(&w) && !is_assignment(w))?;
    let unquoted = |word: &str| shlex::split(word).map_or(word.to_owned(), |parts| parts.join(" "));
    Some(SimpleCommand {
        start: words[name].start,
        words: words[name..].iter().map(text).map(unquoted).collect(),
        is_piped,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_prefix_goes_before_each_name_and_nowhere_else() {
        for marked in [
            "@lint && @t -k 'a; b' || @true",
            "A=1 B='x y' @t 2>&1 | @tee \"a|b\"",
            "(@cd a; exec @t)\n@t \\\n  -x # ; t",
            "if ! @t; then @echo \"$(t \")\"; t)\" `t; t` ${a:-;} a\\;b; @fi",
            "@t & @cat <<END\nt\nEND",
            "@t 'never closed; t",
        ] {
            assert_eq!(prefixed(&marked.replace('@', ""), |_| Some("@")), marked);
        }
    }

    #[test]
    fn a_pipe_is_told_from_an_or() {
        let found = commands("'a' x | b || c");
        assert_eq!(found[0].words, ["a", "x"]);
        assert_eq!(found.iter().map(|c| c.is_piped).collect::<Vec<_>>(), [true, false, false]);
    }

    proptest! {
        #![proptest_config(crate::grade::testing::seeded())]

        #[test]
        fn any_line_only_gains_prefixes(line in r#"[aé \n\\'"`$(){}<>|&;#=]{0,24}"#) {
            prop_assert_eq!(prefixed(&line, |_| Some("@")).replace('@', ""), line);
        }
    }
}
