//! Functions, arguments and the like, which several kinds of code have.

use crate::model::names::is_listed;
use crate::source::code::{Binding, Code, Function};
use crate::source::syntax::{Syntax, code};

pub fn is_function(node: &Syntax) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression")
}

pub fn function(node: Syntax) -> Function {
    let parameter = |parameter: Syntax| Binding {
        pattern: code(parameter.field("pattern").unwrap_or(parameter)),
        value: parameter.field("value").or(parameter.field("right")).map(code).unwrap_or_default(),
    };
    let parameters = node
        .field("parameters")
        .into_iter()
        .flat_map(Syntax::children)
        .chain(node.field("parameter"));
    Function {
        name: node.field("name").map(|name| name.text().into()),
        parameters: parameters.map(parameter).collect(),
        body: node.part("body"),
        is_async: node.text().starts_with("async"),
        span: node.span(),
    }
}

pub fn arguments(call: Syntax) -> Vec<Code> {
    call.arguments().into_iter().map(code).collect()
}

/// One name in `a.b(…).c`, with the call that follows it.
#[derive(Clone, Copy)]
pub struct Link<'t> {
    pub name: &'t str,
    pub call: Option<Syntax<'t>>,
    /// What the name is a member of.
    pub object: Option<Syntax<'t>>,
}

/// From left to right, as far as it is a chain of names.
pub fn links(mut node: Syntax) -> Vec<Link> {
    const MAX_LINKS: usize = 16;
    let mut links = Vec::new();
    while links.len() < MAX_LINKS {
        let callee = node.field("function");
        let (call, named) = (callee.map(|_| node), callee.unwrap_or(node));
        let object = named.field("object");
        match (named.kind(), object) {
            ("member_expression", Some(inner)) => {
                links.push(Link { name: named.field_text("property"), call, object });
                node = inner;
            }
            (kind, _) => {
                links.push(Link {
                    name: if kind == "identifier" { named.text() } else { "" },
                    call,
                    object,
                });
                break;
            }
        }
    }
    links.reverse();
    links
}
/// Whether the name is that of the object which the runner hands to a test or a hook around the node.
pub fn is_test_context(name: &str, node: Syntax) -> bool {
    let takes_it = |callback: &Syntax| {
        let first = callback.field("parameter").or_else(|| callback.field("parameters")?.first());
        first.is_some_and(|first| first.field("pattern").unwrap_or(first).text() == name)
    };
    let is_name = !name.is_empty() && !name.contains(['.', '(', '/']);
    let callback = is_name.then(|| node.ancestors().filter(is_function).find(takes_it)).flatten();
    let callee = callback.and_then(|callback| callback.ancestors().nth(1)?.field("function"));
    // What `test.each(rows)` hands over is a row.
    callee.map(links).is_some_and(|links| {
        links.iter().any(|link| is_listed(link.name, "it test tape beforeEach"))
            && !links.iter().any(|link| is_listed(link.name, "each for"))
    })
}
