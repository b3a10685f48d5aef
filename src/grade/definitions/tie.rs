//! Ties a case's id to the test that defines it, by name and place.
//!
//! Runners spell an id in many ways, but nearly all give the test's place and then its name, and
//! perhaps a parameter or a subtest after that. So ids and tests are compared as lists of words. The
//! test that explains most of an id wins, and a draw ties nothing.

use std::cmp::{Ordering, Reverse};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Definition, FileKey, Inventory, TestKey, inherited};
use crate::model::case::CaseId;
use crate::model::names::{extension, file_name};
use crate::model::outline::TestOutline;

/// What stands between the parts of an id.
const SEPARATORS: [&str; 3] = ["::", " > ", " › "];
/// What may follow a test's name in the id of one of its cases.
const SUFFIXES: [&str; 7] = ["[", "(", "/", "::", " [", " > ", " #"];

/// Words of a path that are no part of a module's name, so that ids leave them out.
const NOT_IN_IDS: [&str; 4] = ["src", "lib", "main", "mod"];

pub struct Index<'a> {
    /// Each test under the rarest word of its name.
    tests: HashMap<&'a str, Vec<Candidate<'a>>>,
    /// Each file under the first word of its name.
    files: HashMap<&'a str, Vec<Path<'a>>>,
    /// Those of all the files.
    extensions: HashSet<&'a str>,
}

struct Candidate<'a> {
    key: TestKey,
    path: Path<'a>,
    scopes: Vec<&'a str>,
    title: &'a str,
    /// Without the placeholders.
    name: Vec<&'a str>,
    has_placeholders: bool,
}

struct Path<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    /// How many of the words are the folders'.
    folders: usize,
}

/// Compared in order of the fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    words_explained: usize,
    has_scopes: bool,
    is_verbatim: bool,
    /// Of the words of the test's path, how many the id has anywhere, and how few it lacks.
    path_words: (usize, Reverse<usize>),
}

impl<'a> Index<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let own = inventory.tests().flat_map(|(key, test)| {
            Candidate::all(key, test, &test.name.file, test.name.scopes.iter().map(String::as_str))
        });
        let inherited = inherited::all(inventory).into_iter();
        let inherited =
            inherited.flat_map(|it| Candidate::all(it.key, it.test, it.file, [it.class]));
        let candidates: Vec<_> = own.chain(inherited).collect();
        let mut counts = HashMap::<&str, usize>::new();
        for word in candidates.iter().flat_map(|candidate| &candidate.name) {
            *counts.entry(word).or_default() += 1;
        }
        let extensions = inventory.files().map(|file| extension(&file.path)).collect();
        let mut index = Self { tests: HashMap::new(), files: HashMap::new(), extensions };
        for candidate in candidates {
            if let Some(&rarest) = candidate.name.iter().min_by_key(|&word| counts.get(word)) {
                index.tests.entry(rarest).or_default().push(candidate);
            }
        }
        for path in inventory.files().map(|file| Path::new(&file.path)) {
            if let Some(&first) = path.words.get(path.folders) {
                index.files.entry(first).or_default().push(path);
            }
        }
        index
    }

    pub fn tie(&self, id: &CaseId) -> Option<Definition> {
        let id = Id::new(id.as_str(), &self.extensions);
        let mut distinct = id.words.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let candidates = distinct.iter().filter_map(|word| self.tests.get(word)).flatten();
        let scored =
            candidates.filter_map(|test| Some((test.score(&id)?, (test.key, test.path.text))));
        if let Some((test, path)) = only_best(scored) {
            return Some(Definition { file: FileKey::of(path), test: Some(test) });
        }
        let files = distinct.iter().filter_map(|word| self.files.get(word)).flatten();
        let path = only_best(files.filter_map(|path| Some((path.named_by(&id)?, path.text))))?;
        Some(Definition { file: FileKey::of(path), test: None })
    }
}

/// Whether a run's ids could show that this test ran: a title that is computed cannot be told.
pub fn has_fixed_name(test: &TestOutline) -> bool {
    words(&test.name.name).next().is_some()
        && !test.name.name.split_whitespace().any(is_placeholder)
}

struct Id<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    /// Where each word begins.
    starts: Vec<usize>,
    /// The name of the source file that it opens with, if any.
    file_name: Option<&'a str>,
}

impl<'a> Id<'a> {
    fn new(text: &'a str, extensions: &HashSet<&str>) -> Self {
        let (starts, words) = words_with_offsets(text).unzip();
        let path = text.split_once("::").map(|(first, _)| first).filter(|first| !is_address(first));
        let name = path.and_then(|path| path.rsplit(['/', '\\']).next());
        let file_name = name.filter(|name| extensions.contains(extension(name)));
        Self { text, words, starts, file_name }
    }

    /// Whether nothing but a title's own punctuation stands between a separator and this word.
    fn begins_part(&self, word: usize) -> bool {
        let gap_start = word.checked_sub(1).map(|before| self.end_of(before));
        gap_start.is_none_or(|start| {
            SEPARATORS
                .iter()
                .any(|separator| self.text[start..self.starts[word]].contains(separator))
        })
    }

    /// Whether a name may end with this word.
    fn ends_name(&self, word: usize) -> bool {
        let gap = |&next: &usize| &self.text[self.end_of(word)..next];
        self.starts
            .get(word + 1)
            .map(gap)
            .is_none_or(|gap| SUFFIXES.iter().any(|suffix| gap.contains(suffix)))
    }

    fn end_of(&self, word: usize) -> usize {
        self.starts[word] + self.words[word].len()
    }
}

impl<'a> Candidate<'a> {
    /// One for each title of a test that runs in this file and these scopes.
    fn all(
        key: TestKey,
        test: &'a TestOutline,
        file: &'a str,
        scopes: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Self> {
        let scopes: Vec<_> = scopes.into_iter().flat_map(fixed_words).collect();
        [&test.name.name].into_iter().chain(&test.display_names).map(move |title| Self {
            key,
            path: Path::new(file),
            scopes: scopes.clone(),
            title,
            name: fixed_words(title).collect(),
            has_placeholders: title.split_whitespace().any(is_placeholder),
        })
    }

    fn score(&self, id: &Id) -> Option<Score> {
        if id.file_name.is_some_and(|named| named != file_name(self.path.text))
            || self.path.is_module(id.text)
        {
            return None;
        }
        let places = 0..(id.words.len() + 1).saturating_sub(self.name.len());
        let exact = places.filter_map(|start| self.explains_at(id, start)).max();
        let (words_explained, has_scopes) =
            exact.or_else(|| Some((self.explains_loosely(id)?, false)))?;
        let (shared, lacking): (Vec<&&str>, Vec<_>) =
            self.path.words.iter().partition(|word| id.words.contains(word));
        let lacking = lacking.into_iter().filter(|word| !NOT_IN_IDS.contains(word)).count();
        Some(Score {
            words_explained,
            has_scopes,
            is_verbatim: id.text.contains(self.title),
            path_words: (shared.len(), Reverse(lacking)),
        })
    }

    /// How many of the id's words are explained if the test's name begins at this one, and whether
    /// its scopes are among them.
    fn explains_at(&self, id: &Id, start: usize) -> Option<(usize, bool)> {
        let (before, rest) = id.words.split_at(start);
        if self.has_placeholders
            || !rest.starts_with(&self.name)
            || !id.ends_name(start + self.name.len() - 1)
        {
            return None;
        }
        // Some runners leave out the file's ending, its name, or the scopes.
        let shared = |scopes: &[&str]| {
            let lengths =
                self.path.spellings().map(|path| shared_ending(before, path.iter().chain(scopes)));
            lengths.into_iter().max().unwrap_or(0)
        };
        let (with_scopes, is_whole_part) = (shared(&self.scopes), id.begins_part(start));
        let place = if is_whole_part { with_scopes.max(shared(&[])) } else { with_scopes };
        // A single word is too little to go by, unless the id or the test has no place to give.
        let needs_no_place =
            self.name.len() > 1 || before.is_empty() || self.path.folders + self.scopes.len() == 0;
        (place > 0 || (is_whole_part && needs_no_place))
            .then_some((self.name.len() + place, place == with_scopes))
    }

    /// For a title or a scope that is partly computed: its fixed words in order, in the right place.
    fn explains_loosely(&self, id: &Id) -> Option<usize> {
        let mut words = id.words.iter();
        let has_all =
            self.scopes.iter().chain(&self.name).all(|word| words.any(|given| given == word));
        let is_specific = id.file_name.is_some() || !self.scopes.is_empty() || self.name.len() > 2;
        let may_have_other_words =
            self.has_placeholders || (id.file_name.is_some() && id.words.ends_with(&self.name));
        (has_all && is_specific && may_have_other_words)
            .then_some(self.scopes.len() + self.name.len())
    }
}

impl<'a> Path<'a> {
    fn new(text: &'a str) -> Self {
        let folders = text.rsplit_once('/').map_or(0, |(folders, _)| words(folders).count());
        Self { text, words: words(text).collect(), folders }
    }

    /// Whole, without the ending, and the folders alone.
    fn spellings(&self) -> [&[&'a str]; 3] {
        [
            &self.words,
            &self.words[..self.words.len().saturating_sub(1)],
            &self.words[..self.folders],
        ]
    }

    /// `tests.test_pay` is a file that did not load, although it may have a `test_pay`.
    fn is_module(&self, id: &str) -> bool {
        let stem = self.text.rsplit_once('.').map_or(self.text, |(stem, _)| stem);
        let mut own = stem.rsplit('/');
        id.contains('.') && id.rsplit('.').all(|part| own.next() == Some(part))
    }

    /// How many words of the path the id opens with, if they reach to the file's name.
    fn named_by(&self, id: &Id) -> Option<usize> {
        let [whole, without_ending, _] = self.spellings();
        let first_part = id.text.split_once("::").map_or(id.text, |(first, _)| first);
        let given: Vec<_> = words(first_part.split(" - ").next().unwrap_or(first_part)).collect();
        [whole, without_ending].into_iter().find_map(|path| {
            let shared = shared_ending(&given, path.iter());
            (shared == given.len().min(path.len()) && shared >= path.len() - self.folders)
                .then_some(shared)
        })
    }
}

fn only_best<S: Ord, T: PartialEq>(scored: impl Iterator<Item = (S, T)>) -> Option<T> {
    let mut best: Option<(S, Option<T>)> = None;
    for (score, item) in scored {
        match best.as_mut().map(|(top, winner)| (score.cmp(top), winner)) {
            None | Some((Ordering::Greater, _)) => best = Some((score, Some(item))),
            Some((Ordering::Equal, winner)) => drop(winner.take_if(|winner| *winner != item)),
            Some((Ordering::Less, _)) => {}
        }
    }
    best?.1
}

fn shared_ending<'w>(
    words: &[&str],
    others: impl DoubleEndedIterator<Item = &'w &'w str>,
) -> usize {
    words.iter().rev().zip(others.rev()).take_while(|(word, other)| word == other).count()
}

/// Whether it opens with a host's name, as the package `example.com/loans.go` does.
fn is_address(text: &str) -> bool {
    text.split_once('/').is_some_and(|(first, _)| first.trim_start_matches('.').contains('.'))
}

/// `%s`, `${n}`, `$name` or `{0}`, with whatever touches it.
fn is_placeholder(piece: &str) -> bool {
    let is_filled = |(mark, next): (char, char)| match mark {
        '%' => "sdifjop#$".contains(next),
        '$' => next == '{' || next.is_alphabetic() || next == '#',
        '{' => next.is_alphanumeric() && piece.contains('}'),
        _ => false,
    };
    piece.chars().zip(piece.chars().skip(1)).any(is_filled)
}

fn fixed_words(title: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_fixed = move |piece: &&str| {
        // An expression in a template may hold spaces.
        let was_inside = depth > 0;
        let opened =
            if was_inside { piece.matches('{').count() } else { piece.matches("${").count() };
        depth = (depth + opened).saturating_sub(piece.matches('}').count());
        !was_inside && !is_placeholder(piece)
    };
    title.split_whitespace().filter(is_fixed).flat_map(words)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    words_with_offsets(text).map(|(_, word)| word)
}

fn words_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    let mut next = 0;
    text.split_inclusive(is_gap).filter_map(move |piece| {
        let start = next;
        next += piece.len();
        Some((start, piece.trim_end_matches(is_gap))).filter(|(_, word)| !word.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::definitions::TestFile;
    use crate::grade::testing::{inventory, test_key};
    use crate::model::outline::Subclass;

    const TESTS: [&str; 22] = [
        "tests/test_loans.py|test_fine",
        "tests/test_loans.py|TestMembers|test_fine",
        "tests/test_notices.py|test_fine",
        "web/loans.test.js|fine|is capped",
        "web/loans.test.js|fine|is capped for children",
        "web/loans.test.js|fine|costs %i after $days days",
        "web/loans.test.js|renews",
        "web/holds.test.js|fine|is capped",
        "web/holds.test.js|hold of ${kind ?? 'book'}|expires in time",
        "web/sums.test.js|adds a + b",
        "web/sums.test.js|adds a - b",
        "web/sums.test.js|parse()",
        "loans/loans_test.go|TestFine",
        "holds/holds_test.go|TestFine",
        "main_test.go|TestFlags",
        "src/lib.rs|tests|caps",
        "src/loans.rs|tests|caps",
        "src/holds/mod.rs|tests|expires",
        "tests/cli.rs|prints_help",
        "src/test/java/org/lib/LoansTest.java|LoansTest|isCapped",
        "src/test/java/org/lib/LoansTest.java|LoansTest|Children|isCapped",
        "src/test/java/org/lib/HoldsTest.java|HoldsTest|isCapped",
    ];

    fn tied(id: &str) -> Option<Definition> {
        Index::new(&inventory(&TESTS)).tie(&CaseId::new(id))
    }

    #[test]
    fn a_module_is_not_its_test_of_the_same_name() {
        let inventory = inventory(&["tests/test_pay.py|test_pay"]);
        let test = |id| Index::new(&inventory).tie(&CaseId::new(id)).unwrap().test;
        assert!(test("tests.test_pay").is_none());
        assert!(test("tests.test_pay::test_pay").is_some());
    }

    #[test]
    fn each_runners_id_finds_its_test() {
        for (id, test) in [
            ("tests.test_loans::test_fine", 0),
            ("tests/test_loans.py::test_fine[60-test_fine] #2", 0),
            ("tests.test_loans.TestMembers::test_fine[a b]", 1),
            ("test_notices::test_fine", 2),
            ("loans.test.js::fine is capped", 3),
            ("loans.test.js::fine › is capped [chromium]", 3),
            ("loans.test.js::loans.test.js > fine > is capped", 3),
            ("fine is capped for children::fine is capped for children", 4),
            ("test::is capped for children", 4),
            ("fine::is capped for children", 4),
            ("web/loans.test.js::fine > costs 50 after 2 days", 5),
            ("test::renews", 6),
            ("renews::renews", 6),
            ("renews", 6),
            ("holds.test.js::fine is capped", 7),
            ("holds.test.js::hold of film expires in time", 8),
            ("sums.test.js::adds a - b", 10),
            ("sums.test.js::parse()", 11),
            ("example.com/lib/loans::TestFine/three_days", 12),
            ("example.com/lib/holds::TestFine", 13),
            ("example.com/lib/v2::TestFlags", 14),
            ("example.com/flags.go::TestFlags", 14),
            ("tests::caps", 15),
            ("library::tests::caps", 15),
            ("loans::tests::caps::case_1", 16),
            ("holds::tests::expires", 17),
            ("prints_help", 18),
            ("library::cli::prints_help", 18),
            ("org.lib.LoansTest::isCapped(int)[1]", 19),
            ("org.lib.LoansTest$Children::isCapped", 20),
            ("HoldsTest::isCapped()", 21),
        ] {
            assert_eq!(tied(id).and_then(|found| found.test), Some(test_key(TESTS[test])), "{id}");
        }
    }

    #[test]
    fn an_inherited_test_is_tied_in_the_file_of_the_class_that_runs_it() {
        let tests = [
            "a/base.py|Base|test_x",
            "a/base.py|Base|test_y",
            "b/base.py|Base|test_x",
            "a/test_b.py|Middle|test_y",
            "a/test_b.py|Other|test_x",
        ];
        let files = inventory(&tests);
        let with_classes = |mut file: TestFile| {
            let classes = [("Middle", "Base"), ("Leaf", "Middle"), ("Loop", "Loop")];
            let class = |(name, parent): (&str, &str)| Subclass {
                name: name.to_owned(),
                parents: vec![parent.to_owned()],
            };
            if file.path == "a/test_b.py" {
                file.outline.subclasses = classes.map(class).into();
            }
            file
        };
        let inventory: Inventory = files.files().cloned().map(with_classes).collect();
        let tie = |id| Index::new(&inventory).tie(&CaseId::new(id));
        for (id, test) in [("a.test_b.Leaf::test_x", 0), ("a.test_b.Leaf::test_y[1]", 3)] {
            let test = Some(test_key(tests[test]));
            assert_eq!(tie(id), Some(Definition { file: FileKey::of("a/test_b.py"), test }));
        }
        assert_eq!(tie("a.test_b.Loop::test_x"), None);
    }

    #[test]
    fn a_draw_or_a_stranger_is_tied_to_nothing() {
        for id in [
            "fine is capped::fine is capped",
            "shop::test_fine",
            "Other::isCapped",
            "looks fine",
            "",
        ] {
            assert_eq!(tied(id), None, "{id}");
        }
    }

    #[test]
    fn an_id_may_name_only_its_file() {
        for (id, file) in [
            ("tests.test_loans", "tests/test_loans.py"),
            ("tests/test_notices.py::test_generated_7", "tests/test_notices.py"),
            ("sums.test.js::renews", "web/sums.test.js"),
            ("src/loans.rs - fine", "src/loans.rs"),
        ] {
            assert_eq!(tied(id), Some(Definition { file: FileKey::of(file), test: None }), "{id}");
        }
    }
}
