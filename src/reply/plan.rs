//! Chooses the evidence that a checklist shows, within the size of a reply.

use serde_json::value::RawValue;

use super::json_size;
use crate::grade::plans::{Checklist, MAX_SAMPLES, Sample};

const MAX_BYTES: usize = 24_000;

pub fn with_evidence(mut checklist: Checklist) -> Checklist {
    let entries = &mut checklist.checklist;
    // The evidence gives way to a long checklist, but keeps at least half of its room.
    let room = MAX_BYTES - json_size(entries).min(MAX_BYTES / 2);
    let samples: Vec<_> = entries.iter().map(|entry| &entry.samples[..]).collect();
    let shown = deal(&samples, room);
    for (entry, shown) in entries.iter_mut().zip(shown) {
        entry.matched_evidence = shown;
    }
    checklist
}

/// Deals `bytes` out in rounds, so that every point shows one item before any shows two.
fn deal(points: &[&[Sample]], mut bytes: usize) -> Vec<Vec<Box<RawValue>>> {
    let mut shown = vec![Vec::new(); points.len()];
    let mut reserved: usize =
        points.iter().filter_map(|samples| samples.first()).map(least_bytes).sum();
    for round in 0..MAX_SAMPLES {
        for (samples, shown) in points.iter().zip(&mut shown) {
            let Some(sample) = samples.get(round).filter(|_| shown.len() == round) else {
                continue;
            };
            reserved = reserved.saturating_sub(least_bytes(sample));
            let room = bytes.saturating_sub(reserved).max(least_bytes(sample));
            let may_cut = round == 0 || sample.whole.is_none();
            let item =
                whole_within(sample, room).or_else(|| may_cut.then(|| sample.excerpt.clone()));
            if let Some(item) = item.filter(|item| item.get().len() < bytes) {
                bytes -= item.get().len() + 1;
                shown.push(item);
            }
        }
    }
    shown
}

fn whole_within(sample: &Sample, bytes: usize) -> Option<Box<RawValue>> {
    let whole = sample.whole.as_ref().filter(|whole| whole.len() < bytes)?;
    serde_json::from_str(whole).ok()
}

fn least_bytes(sample: &Sample) -> usize {
    let excerpt = sample.excerpt.get().len();
    sample.whole.as_ref().map_or(excerpt, |whole| whole.len().min(excerpt)) + 1
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;
    use serde_json::{Value, json};

    use super::*;
    use crate::grade::plans::tests::{self, check, point, row};

    fn mentions(hints: &[&str], items: &[Value]) -> Checklist {
        with_evidence(tests::mentions(hints, items))
    }

    fn shown(checklist: &Checklist, point: usize) -> Vec<Value> {
        let evidence = &checklist.checklist[point].matched_evidence;
        evidence.iter().map(|item| serde_json::from_str(item.get()).unwrap()).collect()
    }

    #[test]
    fn the_first_twenty_items_are_shown_unchanged() {
        let items: Vec<_> = (0..30).map(|n| json!({"loan": n, "note": "x".repeat(1000)})).collect();
        let checklist = mentions(&["loan"], &items);
        assert_eq!(
            (checklist.checklist[0].matched_count, shown(&checklist, 0)),
            (30, items[..20].to_vec())
        );
    }

    #[test]
    fn an_item_is_shown_once_and_only_where_it_bears_on_the_point() {
        let items = [json!("fine"), row("fine::fine", "pass")];
        assert_eq!(
            shown(&with_evidence(check(&[point("fine", None)], true, &items)), 0),
            items[1..]
        );
    }

    #[test]
    fn the_room_is_dealt_to_the_byte() {
        let dealt = |items: [&str; 2], bytes| {
            let excerpt = to_raw_value(&"x".repeat(166)).unwrap();
            let samples =
                items.map(|json| [Sample { whole: Some(json.into()), excerpt: excerpt.clone() }]);
            let shown = deal(&[&samples[0], &samples[1]], bytes);
            shown.iter().flatten().map(|item| item.get().len()).collect::<Vec<_>>()
        };
        // An item takes its length and a comma; an excerpt is 168 bytes long.
        let long = json!("x".repeat(298)).to_string();
        assert_eq!(dealt([&long, "123"], 305), [300, 3]);
        assert_eq!(dealt([&long, "123"], 304), [168, 3]);
        assert_eq!(dealt(["123", "456"], 8), [3, 3]);
        assert_eq!(dealt(["123", "456"], 7), [3]);
    }

    #[test]
    fn an_oversized_item_is_shown_as_an_excerpt_around_the_hint() {
        let huge = json!(format!("{}Needle{}", "x".repeat(30_000), "y".repeat(500)));
        let excerpt = json!(format!("…{}Needle{}…", "x".repeat(40), "y".repeat(114)));
        let items = [json!("needle"), huge, json!("last needle")];
        assert_eq!(
            shown(&mentions(&["needle"], &items), 0),
            [items[0].clone(), excerpt, items[2].clone()]
        );
    }

    #[test]
    fn every_point_shows_something_before_the_room_runs_out() {
        let hints: Vec<_> = (10..50).map(|n| format!("hint{n}")).collect();
        let hints: Vec<_> = hints.iter().map(String::as_str).collect();
        let item = json!(hints.join(" ") + &"x".repeat(5000));
        let checklist = mentions(&hints, &[item.clone(), item.clone()]);
        assert!(checklist.checklist.iter().all(|entry| entry.matched_evidence.len() == 1));
        let whole = (0..40).filter(|&point| shown(&checklist, point)[0] == item).count();
        assert_eq!(whole, 2);
        assert!(json_size(&checklist.checklist) <= MAX_BYTES);
    }

    #[test]
    fn a_long_checklist_leaves_the_evidence_half_of_its_room() {
        let hints = vec!["loan"; 1000];
        let checklist = mentions(&hints, &[json!("loan".repeat(24) + "x")]);
        let showing = checklist.checklist.iter().filter(|entry| !entry.matched_evidence.is_empty());
        assert_eq!(showing.count(), MAX_BYTES / 2 / 100);
    }
}
