//! Masks the parts of a test's name that differ on every run: addresses and temporary folders.
//!
//! A name that never changes must keep its id, so each rule asks for a shape that a person is
//! unlikely to type. `0xdeadbeef`, `Admin@123456` and `/tmp/cart.json` stay.

use std::ops::Range;

use memchr::{memchr_iter, memchr3_iter};

use crate::model::text::MAX_NAME_BYTES;

const ADDRESS: &str = "(address)";
const TEMPORARY_FOLDER: &str = "(tmp)";

pub fn masked(name: String) -> String {
    // Each rule looks back through the name, and one this long is cut and hashed anyway.
    if name.len() > MAX_NAME_BYTES {
        return name;
    }
    let bytes = name.as_bytes();
    let mut masked = String::new();
    let mut copied = 0;
    let mut marks: Vec<_> =
        memchr3_iter(b'@', b'x', b'/', bytes).chain(memchr_iter(b'\\', bytes)).collect();
    marks.sort_unstable();
    for at in marks {
        let found = match bytes[at] {
            _ if at < copied => None,
            b'@' => identity_hash(&name, at).map(|range| (range, ADDRESS)),
            b'x' => pointer(&name, at).map(|range| (range, ADDRESS)),
            _ => temporary_folder(&name, at).map(|range| (range, TEMPORARY_FOLDER)),
        };
        if let Some((range, mask)) = found {
            masked.extend([&name[copied..range.start.max(copied)], mask]);
            copied = range.end;
        }
    }
    if copied == 0 { name } else { masked + &name[copied..] }
}

/// The JVM's `shop.Cart@1b6d3586` and `[I@4554617c`.
fn identity_hash(name: &str, at: usize) -> Option<Range<usize>> {
    let hash = word_at(name, at + 1);
    let end = at + 1 + hash.len();
    let is_hash = matches!(hash.as_bytes(), [b'1'..=b'7', _, _, _, _, _, _, _])
        || ((5..8).contains(&hash.len()) && !hash.starts_with('0'));
    let is_domain = matches!(name.as_bytes()[end..], [b'.', b'a'..=b'z', ..]);
    if !is_hash || is_domain || !hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    {
        return None;
    }
    let is_in_class = |c: char| c.is_alphanumeric() || "_.$[;/".contains(c);
    let class = name[..at].rsplit(|c| !is_in_class(c)).next()?;
    let is_capitalised = class.rsplit(['.', '[']).next()?.starts_with(char::is_uppercase);
    let is_array = class.rsplit('[').next()?.len() == 1 && class.contains('[');
    // Without its package, a class looks like the first word of a password.
    let is_surely_class = is_array || class.contains(['.', '$']);
    let is_random = hash.len() >= 7 && !hash.starts_with("1234");
    (is_capitalised && (is_surely_class || is_random)).then_some(at + 1..end)
}

/// `<Cart object at 0x7f3a9c0b1d50>`, `#<Cart:0x000055d0c1a2b3c8>` or a bare `0xc000012345`.
fn pointer(name: &str, x: usize) -> Option<Range<usize>> {
    let before = name[..x].strip_suffix('0').filter(|text| !text.ends_with(char::is_numeric))?;
    // Go writes the spaces in a subtest's name as underscores.
    let digits = word_at(name, x + 1).split('_').next()?;
    let end = x + 1 + digits.len();
    let value = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() >= 7)?;
    let is_in_object = (before.ends_with(" at ") || before.ends_with(':'))
        && before.rfind('<') > before.rfind('>').filter(|_| !before.ends_with("> at "));
    let is_lambda = before.ends_with('/') && before.contains("$$Lambda");
    let is_go_heap = value >> 32 == 0xc0 && value != 0xc0 << 32;
    // Above 64 GiB and within the 48 bits of an address, aligned, and neither round nor a mask.
    let is_heap = (1 << 36..1 << 48).contains(&value)
        && value.is_multiple_of(8)
        && !digits.ends_with("0000")
        && !digits.to_ascii_lowercase().contains("ffffff");
    (is_in_object || is_lambda || is_go_heap || is_heap).then_some(before.len()..end)
}

/// The system's temporary folder, if it ends at this slash, with the folder made in it for one run.
fn temporary_folder(name: &str, slash: usize) -> Option<Range<usize>> {
    let before = name[..slash].trim_end_matches('\\');
    let roots = ["/tmp", "\\tmp", "/Temp", "\\Temp"];
    let on_macos = || before.strip_suffix("/T")?.rfind("/var/folders/");
    let start =
        roots.iter().find_map(|root| before.strip_suffix(root)).map(str::len).or_else(on_macos)?;
    let is_in_name = |c: char| c.is_alphanumeric() || "_-.~+".contains(c);
    let is_slash = |c: char| c == '/' || c == '\\';
    let path = name[slash..].split(|c| !is_in_name(c) && !is_slash(c)).next()?;
    let mut folders = path.split(is_slash).filter(|folder| !folder.is_empty());
    let first = folders.next()?;
    // pytest numbers its runs, and pytest-xdist its workers.
    let is_pytests = |folder: &&str| folder.starts_with("pytest-") || folder.starts_with("popen-");
    let last = match folders.take_while(is_pytests).last() {
        Some(last) if first.starts_with("pytest-of-") => last,
        _ => Some(first).filter(|first| is_generated(first))?,
    };
    Some(start..slash + path.find(last)? + last.len())
}

/// Whether `mkdtemp` or one of its kin chose the name.
fn is_generated(file: &str) -> bool {
    let file = file.trim_start_matches('.');
    // Python's `tmpk3f_9x2a`, Rust's `.tmpAb3dE9` and the shell's `tmp.Ab3dE9fG1h`.
    let after_tmp = file.strip_prefix("tmp").map(|rest| word_at(rest.trim_start_matches('.'), 0));
    // Java and Go append a large number, and Ruby the date.
    let has_number = file.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 8);
    let is_scrambled = |word: &str| {
        let has = |class: fn(&u8) -> bool| word.as_bytes().iter().skip(1).any(class);
        word.len() == 6 && has(u8::is_ascii_uppercase) && has(|byte| !byte.is_ascii_uppercase())
    };
    has_number
        || after_tmp.is_some_and(|random| matches!(random.len(), 6 | 8 | 10))
        || file.rsplit_once(['-', '_', '.']).is_some_and(|(_, ending)| is_scrambled(ending))
        || file.split('-').map(str::len).collect::<Vec<_>>().ends_with(&[4, 4, 4, 12])
}

fn word_at(text: &str, start: usize) -> &str {
    let length =
        text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    &text[start..start + length.count()]
}

#[cfg(test)]
mod tests {
    use crate::report::id;

    #[test]
    fn what_differs_on_every_run_is_masked() {
        for (name, masked) in [
            ("lends(library.Book@6e576b5a)", "lends(library.Book@(address))"),
            (
                "[1] [I@4554617, [Ljava.lang.String;@1b6d3",
                "[1] [I@(address), [Ljava.lang.String;@(address)",
            ),
            ("lends[Book@a09ee92]", "lends[Book@(address)]"),
            ("a.B$$Lambda$41/0x0000000800c0b000@5ba23b66", "a.B$$Lambda$41/(address)@(address)"),
            ("test_a[<Book object at 0x104f2c1d0>]", "test_a[<Book object at (address)>]"),
            (
                "test_a[<function <lambda> at 0x104f2c1d0>]",
                "test_a[<function <lambda> at (address)>]",
            ),
            ("is #<Book:0x000055d0c1a2b3c8 @a=1>", "is #<Book:(address) @a=1>"),
            ("TestLend/&{0xc000012345_0x14000112018}", "TestLend/&{(address)_(address)}"),
            ("lends 0x7ffd5c3e1a48", "lends (address)"),
            ("test_a[/tmp/pytest-of-ann/pytest-12/popen-gw1/a0/x.db]", "test_a[(tmp)/a0/x.db]"),
            ("test_a[/tmp/tmpk3f_9x2a.json]", "test_a[(tmp)]"),
            ("reads /var/folders/a1/b2c3/T/loans-Xk3PqZ/x.db", "reads (tmp)/x.db"),
            (r"reads C:\Temp\junit8123456789\x.db", r"reads C:(tmp)\x.db"),
            ("TestLoad//tmp/TestLoad2837465912/001", "TestLoad/(tmp)/001"),
        ] {
            assert_eq!(id::named(name).as_str(), masked);
            assert_eq!(id::named(masked).as_str(), masked);
        }
    }

    #[test]
    fn what_a_person_typed_stays() {
        for name in [
            "parses 0xdeadbeef, 0x7fffffffffff, 0x123456789abc and 0x800000000000",
            "masks 0xfffffffffff0 of 0xdeadbeefcafebab0 in 1920x10800000008",
            "faults at 0x80000000 when a < b",
            "accepts Admin@123456, Admin@12345678 and Ann.Lee@abcdef1.example",
            "pins left-pad@1a2b3c4 and actions/checkout@11bd719",
            "writes /tmp/cart.json, /tmp/tmpfile, /tmp/my-folder/x and /tmp/pytest-cache",
            "finds 123e4567-e89b-12d3-a456-426614174000 in /tmp/",
            "é@é 0xé /tmp/-é",
        ] {
            assert_eq!(id::named(name).as_str(), name);
        }
    }
}
