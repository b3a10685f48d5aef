//! Functions, arguments and the like, which several kinds of code have.

use crate::model::names::is_listed;
use crate::source::code::{Code, Function, SPREAD};
use crate::source::syntax::{Syntax, code};

pub fn function(node: Syntax) -> Function {
    let pattern = |parameter: Syntax| match parameter.child("variable_declarator") {
        Some(rest) => Code::Compound(SPREAD, vec![rest.part("name")]),
        None => code(parameter.field("name").unwrap_or(parameter)),
    };
    let parameters = node.field("parameters").map_or_else(Vec::new, |list| match list.kind() {
        "identifier" => vec![list],
        _ => list.children().collect(),
    });
    Function {
        name: node.field("name").map(|name| name.text().into()),
        parameters: parameters.into_iter().map(|parameter| pattern(parameter).into()).collect(),
        body: node.part("body"),
        is_async: false,
        span: node.span(),
    }
}

pub fn arguments(call: Syntax) -> Vec<Code> {
    call.arguments().into_iter().map(code).collect()
}

/// A failed assertion is an `Error`, which `catch (Exception e)` lets through.
pub fn catches_failures(classes: &str) -> bool {
    let mut names = classes.split(|c: char| !c.is_alphanumeric());
    names.any(|name| {
        is_listed(name, "Throwable Error AssertionError AssertionFailedError ComparisonFailure")
    })
}
