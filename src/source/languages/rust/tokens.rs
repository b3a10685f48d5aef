//! What in Rust's syntax does not change what runs, and what is built only for tests.

use std::ops::Range;

use crate::model::names::is_listed;
use crate::source::languages::Tokens;
use crate::source::syntax::Syntax;

pub const TOKENS: Tokens =
    Tokens { has_no_effect, is_import, marks: &["attribute_item"], test_items: Some(test_items) };

fn has_no_effect(node: Syntax) -> bool {
    const REMARKS: &str = "allow cold deny deprecated doc expect forbid inline must_use warn";
    let name = || node.first().and_then(Syntax::first).map_or("", Syntax::text);
    node.kind().ends_with("attribute_item") && is_listed(name(), REMARKS)
}

fn is_import(node: Syntax) -> bool {
    match node.kind() {
        "use_declaration" | "extern_crate_declaration" => true,
        "mod_item" => node.field("body").is_none(),
        _ => false,
    }
}

/// The top-level items that are for tests, each from its first attribute on.
fn test_items(root: Syntax) -> Vec<Range<usize>> {
    let (mut items, mut start, mut is_for_tests) = (Vec::new(), None, false);
    for node in root.children() {
        let from = *start.get_or_insert(node.span().start);
        if node.kind() == "attribute_item" {
            let text = node.text().replace(' ', "");
            is_for_tests |= matches!(&*text, "#[cfg(test)]" | "#[test]")
                || text.starts_with("#[cfg(all(test,")
                || text.ends_with("::test]");
        } else {
            items.extend(is_for_tests.then(|| from..node.span().end));
            (start, is_for_tests) = (None, false);
        }
    }
    items
}
