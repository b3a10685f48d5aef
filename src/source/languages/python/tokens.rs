//! What in Python's syntax is only for readers and type checkers.

use crate::model::names::is_listed;
use crate::source::languages::Tokens;
use crate::source::syntax::Syntax;

pub const TOKENS: Tokens =
    Tokens { has_no_effect, is_import, marks: &["decorator"], test_items: None };

fn has_no_effect(node: Syntax) -> bool {
    let first = || node.first().map_or("", Syntax::text);
    match node.kind() {
        "type" | "type_parameter" | "type_alias_statement" | "future_import_statement" => true,
        "expression_statement" => node.children().all(|child| child.kind() == "string"),
        "import_statement" | "import_from_statement" => {
            let module = first().split(' ').next().unwrap_or_default();
            is_listed(module, "typing typing_extensions collections.abc")
        }
        "if_statement" => node.field_text("condition").ends_with("TYPE_CHECKING"),
        "decorated_definition" => first().ends_with("overload"),
        _ => false,
    }
}

fn is_import(node: Syntax) -> bool {
    match node.kind() {
        "import_statement" | "import_from_statement" => true,
        "expression_statement" => node.text().starts_with("__all__"),
        _ => false,
    }
}
