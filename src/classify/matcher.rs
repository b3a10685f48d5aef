//! Applies the table of rules to a message, in one pass for all of its phrases.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::message_lines::MessageLines;
use super::quotes;
use super::rules::{self, Rule};

/// Each rule notes the lists that it has seen in a byte: a bit for each that it needs, and this
/// one for all that forbid it.
const FORBIDDEN: u8 = 1 << 7;

pub fn first_rule_met(message: &MessageLines) -> Option<&'static Rule> {
    static MATCHER: LazyLock<PhraseMatcher> = LazyLock::new(PhraseMatcher::new);
    MATCHER.first_rule_met(message)
}

struct PhraseMatcher {
    rules: Vec<&'static Rule>,
    automaton: AhoCorasick,
    /// For each of the automaton's patterns, the places in the table that have it.
    phrases: Vec<Vec<Phrase>>,
}

struct Phrase {
    rule: usize,
    /// The bit of the list that it is in.
    list: u8,
    starts_word: bool,
    ends_word: bool,
}

impl PhraseMatcher {
    fn first_rule_met(&self, message: &MessageLines) -> Option<&'static Rule> {
        let text = SearchText::new(message);
        let mut seen = vec![0; self.rules.len()];
        for found in self.automaton.find_overlapping_iter(&text.lower) {
            let splits = (text.is_inside_word(found.start()), text.is_inside_word(found.end()));
            let is_quoted = text.is_quoted(found.range());
            for phrase in &self.phrases[found.pattern().as_usize()] {
                let splits_word =
                    (phrase.starts_word && splits.0) || (phrase.ends_word && splits.1);
                if !splits_word && (!is_quoted || self.rules[phrase.rule].reads_quotes) {
                    seen[phrase.rule] |= phrase.list;
                }
            }
        }
        let is_met = |rule: &Rule, seen: u8| {
            seen == (1 << rule.needs.len()) - 1 && rule.shape.is_none_or(|shape| message.has(shape))
        };
        self.rules.iter().zip(seen).find_map(|(&rule, seen)| is_met(rule, seen).then_some(rule))
    }

    fn new() -> Self {
        let rules: Vec<_> = rules::in_order().collect();
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (index, rule) in rules.iter().enumerate() {
            let needed = rule.needs.iter().enumerate().map(|(bit, list)| (1 << bit, list));
            let forbidden = rule.unless.iter().map(|list| (FORBIDDEN, list));
            for (bit, list) in needed.chain(forbidden) {
                for phrase in list.split(['|', '\n']).map(str::trim).filter(|p| !p.is_empty()) {
                    places.entry(pattern_of(phrase)).or_default().push(Phrase {
                        rule: index,
                        list: bit,
                        starts_word: !phrase.starts_with('*'),
                        ends_word: !phrase.ends_with('*'),
                    });
                }
            }
        }
        let automaton =
            AhoCorasick::new(places.keys()).expect("the table is far below the automaton's limits");
        Self { rules, automaton, phrases: places.into_values().collect() }
    }
}

/// The text to search for: the phrase without its stars, and with line feeds for its anchors.
fn pattern_of(phrase: &str) -> String {
    let mut pattern = phrase.trim_matches('*').replace('^', "\n");
    if pattern.ends_with('$') {
        pattern.pop();
        pattern.push('\n');
    }
    pattern
}

/// The lines in lower case, with a line feed before and after each line.
struct SearchText {
    lower: String,
    quoted: Vec<Range<usize>>,
}

impl SearchText {
    fn new(message: &MessageLines) -> Self {
        let size: usize = message.lines().iter().map(|line| line.text.len() + 1).sum();
        let mut lower = String::with_capacity(size + 1);
        let mut quoted = Vec::new();
        lower.push('\n');
        for line in message.lines() {
            let start = lower.len();
            lower.push_str(line.text);
            lower[start..].make_ascii_lowercase();
            if line.is_value {
                // With the line feeds around it, which anchored phrases take in.
                quoted.push(start - 1..lower.len() + 1);
            } else {
                quotes::find(&lower[start..], start, &mut quoted);
            }
            lower.push('\n');
        }
        Self { lower, quoted }
    }

    fn is_inside_word(&self, at: usize) -> bool {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let (before, after) = self.lower.as_bytes().split_at(at);
        before.last().is_some_and(is_word) && after.first().is_some_and(is_word)
    }

    fn is_quoted(&self, phrase: Range<usize>) -> bool {
        let opened = self.quoted.partition_point(|quote| quote.start <= phrase.start);
        self.quoted[..opened].last().is_some_and(|quote| phrase.end <= quote.end)
    }
}
