//! What in JavaScript's and TypeScript's syntax is only for readers and type checkers.

use crate::model::names::is_listed;
use crate::source::languages::Tokens;
use crate::source::syntax::Syntax;

pub const TOKENS: Tokens = Tokens { has_no_effect, is_import, marks: &[], test_items: None };

const TYPES: &str = "type_annotation type_predicate_annotation asserts_annotation type_parameters \
    type_arguments interface_declaration type_alias_declaration ambient_declaration \
    function_signature accessibility_modifier implements_clause";

fn has_no_effect(node: Syntax) -> bool {
    match node.kind() {
        "import_statement" => node.child("type").is_some(),
        "export_statement" => {
            node.child("type").is_some() || node.field("declaration").is_some_and(has_no_effect)
        }
        "expression_statement" => node.children().all(|child| child.kind() == "string"),
        kind => node.is_named() && is_listed(kind, TYPES),
    }
}

fn is_import(node: Syntax) -> bool {
    match node.kind() {
        "import_statement" => true,
        "export_statement" => node.field("source").is_some(),
        "lexical_declaration" | "variable_declaration" => {
            node.children().all(|declarator| declarator.field_text("value").starts_with("require("))
        }
        _ => false,
    }
}
