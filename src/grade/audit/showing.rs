//! How a check is shown before and after.

use super::checks::Outcome;
use crate::model::facts::{Check, Excerpt};
use crate::model::term::Term;
use crate::model::text::head;

const MAX_VALUE_BYTES: usize = 160;
/// How much of a long text is shown before its first difference.
const LEAD_BYTES: usize = 20;

pub struct BeforeAndAfter<'a> {
    /// None if the check is gone.
    pub place: Option<&'a Excerpt>,
    pub before: String,
    pub after: Option<String>,
}

/// `is_still_called` says whether the test still makes a call that it made.
pub fn show<'a>(
    outcome: &Outcome<'a>,
    is_still_called: impl Fn(&Excerpt) -> bool,
) -> BeforeAndAfter<'a> {
    let old = outcome.old;
    let Some(new) = outcome.new else {
        let site = old.call_site.as_ref().filter(|site| !is_still_called(site));
        return BeforeAndAfter {
            place: None,
            before: with_row(old, site.unwrap_or(&old.written)),
            after: None,
        };
    };
    // Where the assertion reads the same, the difference is in the call that reaches it.
    let reads_the_same = old.written.text() == new.written.text() && new.can_fail();
    let place = |check: &'a Check| {
        check.call_site.as_ref().filter(|_| reads_the_same).unwrap_or(&check.written)
    };
    let mut sides = [with_row(old, place(old)), with_row(new, place(new))];
    // Or else it is in a variable, or too far along to be seen.
    if sides[0] == sides[1]
        && let Some((was, is)) =
            old.claim.terms().zip(new.claim.terms()).find(|(was, is)| was != is)
    {
        let [was, is] = difference(was, is);
        sides = [annotated(place(old), "with", &was), annotated(place(new), "with", &is)];
    }
    let [before, after] = sides;
    BeforeAndAfter { place: Some(place(new)), before, after: Some(after) }
}

fn with_row(check: &Check, place: &Excerpt) -> String {
    check.row.as_ref().map_or_else(|| place.text(), |row| annotated(place, "for", &row.to_string()))
}

fn annotated(place: &Excerpt, word: &str, value: &str) -> String {
    format!("{} ({word} {})", place.text(), head(value, MAX_VALUE_BYTES))
}

fn difference(old: &Term, new: &Term) -> [String; 2] {
    let (old, new) = old.difference(new);
    let sides = [old.to_string(), new.to_string()];
    let shared = sides[0].bytes().zip(sides[1].bytes()).take_while(|(old, new)| old == new).count();
    if shared + LEAD_BYTES <= MAX_VALUE_BYTES {
        return sides;
    }
    sides.map(|side| format!("…{}", &side[side.floor_char_boundary(shared - LEAD_BYTES)..]))
}
