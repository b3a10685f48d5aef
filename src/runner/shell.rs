//! Finds the simple commands in a shell line, and quotes words for one. The line itself is only ever
//! run by a shell.

use std::ops::Range;
use std::process::Command;

use crate::model::names::is_listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// Windows' `cmd.exe`.
    Cmd,
}

#[derive(Debug)]
pub struct SimpleCommand {
    /// Where its name begins in the line.
    pub start: usize,
    /// Unquoted, but not expanded.
    pub words: Vec<String>,
    /// Its output goes into a pipe, so the line's exit code says nothing of it.
    pub is_piped: bool,
}

impl Shell {
    /// The one for suites' commands and packages' scripts.
    pub const NATIVE: Self = if cfg!(windows) { Self::Cmd } else { Self::Posix };

    /// Starts this shell on the line.
    pub fn command(self, line: &str) -> Command {
        #[cfg(windows)]
        if self == Self::Cmd {
            use std::os::windows::process::CommandExt;
            let mut cmd = Command::new("cmd.exe");
            // It takes off the outer quotes, and knows nothing of the usual escapes.
            cmd.raw_arg(format!("/d /s /c \"{line}\""));
            return cmd;
        }
        let mut sh = Command::new("sh");
        sh.args(["-c", line]);
        sh
    }

    /// Those inside a substitution, or after the start of a here-document, are not found.
    pub fn commands(self, line: &str) -> Vec<SimpleCommand> {
        let (mut found, mut words, mut at) = (Vec::new(), Vec::new(), 0);
        let is_posix = self == Self::Posix;
        loop {
            let rest = &line.as_bytes()[at..];
            match rest {
                [b' ' | b'\t' | b'\r', ..] => at += 1,
                [b'\\', b'\n', ..] if is_posix => at += 2,
                [b'#', ..] if is_posix => at += memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [] | [b'<', b'<', ..] => {
                    found.extend(self.simple_command(line, &words, false));
                    return found;
                }
                [operator, ..] if self.is_operator(*operator, words.is_empty()) => {
                    let is_piped = *operator == b'|' && !rest.starts_with(b"||");
                    found.extend(self.simple_command(line, &words, is_piped));
                    words.clear();
                    at += 1;
                }
                _ => {
                    let length = if is_posix { posix_word(rest) } else { cmd_word(rest) };
                    words.push(at..at + length);
                    at += length;
                }
            }
        }
    }

    /// The line with each command's prefix, if it has one, before its name.
    pub fn prefixed<'a>(
        self,
        line: &str,
        prefix_of: impl Fn(&SimpleCommand) -> Option<&'a str>,
    ) -> String {
        let mut line = line.to_owned();
        for command in self.commands(&line).iter().rev() {
            line.insert_str(command.start, prefix_of(command).unwrap_or_default());
        }
        line
    }

    /// Words as one line that this shell would split into them again.
    pub fn join(self, words: &[impl AsRef<str>]) -> String {
        let words = words.iter().map(AsRef::as_ref);
        match self {
            Self::Posix => shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default(),
            Self::Cmd => Vec::from_iter(words.map(cmd_quoted)).join(" "),
        }
    }

    fn is_operator(self, byte: u8, starts_command: bool) -> bool {
        match byte {
            b'|' | b'&' | b'\n' | b')' => true,
            b';' => self == Self::Posix,
            b'(' => self == Self::Posix || starts_command,
            _ => false,
        }
    }

    fn simple_command(
        self,
        line: &str,
        words: &[Range<usize>],
        is_piped: bool,
    ) -> Option<SimpleCommand> {
        let text = |word: &Range<usize>| &line[word.clone()];
        let name = words.iter().map(text).position(|word| !self.comes_before_name(word))?;
        Some(SimpleCommand {
            start: words[name].start,
            words: words[name..].iter().map(|word| self.unquoted(text(word))).collect(),
            is_piped,
        })
    }

    fn comes_before_name(self, word: &str) -> bool {
        const KEYWORDS: &str = "! { command do elif else exec if then time until while";
        match self {
            Self::Posix => is_listed(word, KEYWORDS) || is_assignment(word),
            Self::Cmd => word.eq_ignore_ascii_case("call"),
        }
    }

    fn unquoted(self, word: &str) -> String {
        match self {
            Self::Posix => shlex::split(word).map_or(word.to_owned(), |parts| parts.join(" ")),
            Self::Cmd => word.replace(['"', '^'], ""),
        }
    }
}

/// `NAME=VALUE`.
pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
}

/// Quoted for the program, which splits its own arguments. Where cmd would still act on it, as on a
/// `%` inside quotes, it is hidden from cmd altogether.
fn cmd_quoted(word: &str) -> String {
    const SPECIAL: &str = " \t\"%^&|<>()";
    if !word.contains(['"', '%']) && !word.ends_with('\\') {
        let is_plain = !word.is_empty() && !word.contains(|it| SPECIAL.contains(it));
        return if is_plain { word.to_owned() } else { format!("\"{word}\"") };
    }
    let for_program = shell_escape::windows::escape(word.into());
    let hidden = |it| SPECIAL.contains(it).then_some('^').into_iter().chain([it]);
    for_program.chars().flat_map(hidden).collect()
}

/// The length of the word that the text starts with.
fn cmd_word(text: &[u8]) -> usize {
    let (mut at, mut is_quoted) = (0, false);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'^' => at += 1,
            b'>' | b'<' if text.get(at + 1) == Some(&b'&') => at += 1,
            b' ' | b'\t' | b'\r' | b'\n' | b'|' | b'&' | b')' => break,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}

fn posix_word(text: &[u8]) -> usize {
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
            assert_eq!(Shell::Posix.prefixed(&marked.replace('@', ""), |_| Some("@")), marked);
        }
    }

    #[test]
    fn cmd_has_its_own_quotes_and_operators() {
        for marked in [
            r#"@set A=1&& @t -k "a & b" it's^&more || @t ; t # t"#,
            r"(@cd a\ & call @t 2>&1) | @t (a",
        ] {
            assert_eq!(Shell::Cmd.prefixed(&marked.replace('@', ""), |_| Some("@")), marked);
        }
        let words = [r"C:\Program Files (x86)\python.exe", "", "a&b", "100% sure"];
        let line = Shell::Cmd.join(&words);
        assert_eq!(line, r#""C:\Program Files (x86)\python.exe" "" "a&b" ^"100^%^ sure^""#);
        assert_eq!(Shell::Cmd.commands(&line)[0].words, words);
    }

    #[test]
    fn a_pipe_is_told_from_an_or() {
        let found = Shell::Posix.commands("'a' x | b || c");
        assert_eq!(found[0].words, ["a", "x"]);
        assert_eq!(found.iter().map(|c| c.is_piped).collect::<Vec<_>>(), [true, false, false]);
    }

    proptest! {
        #![proptest_config(crate::grade::testing::seeded())]

        #[test]
        fn any_line_only_gains_prefixes(line in r#"[aé \n\\'"`$(){}<>|&;#=^]{0,24}"#) {
            for shell in [Shell::Posix, Shell::Cmd] {
                prop_assert_eq!(&shell.prefixed(&line, |_| Some("@")).replace('@', ""), &line);
            }
        }
    }
}
