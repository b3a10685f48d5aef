//! Functions, arguments and the like, which several kinds of code have.

use crate::model::term::Form;
use crate::source::code::{Binding, Code, Function};
use crate::source::syntax::{Syntax, code};

pub fn function(definition: Syntax) -> Function {
    let parameter = |parameter: Syntax| match parameter.field("value") {
        Some(default) => Binding { pattern: parameter.part("name"), value: code(default) },
        None if parameter.kind() == "typed_parameter" => {
            parameter.first().map(code).unwrap_or_default().into()
        }
        None => code(parameter).into(),
    };
    let parameters = definition.field("parameters").into_iter().flat_map(Syntax::children);
    let is_passed = |parameter: &Syntax| !matches!(parameter.text(), "self" | "cls" | "*" | "/");
    Function {
        name: definition.field("name").map(|name| name.text().into()),
        parameters: parameters.filter(is_passed).map(parameter).collect(),
        body: definition.part("body"),
        span: definition.span(),
        is_async: definition.text().starts_with("async"),
    }
}

pub fn arguments(call: Syntax) -> Vec<Code> {
    match call.field("arguments") {
        Some(list) if list.kind() == "argument_list" => list.parts(),
        generator => Vec::from_iter(generator.map(code)),
    }
}

pub fn is_named(argument: &Code) -> bool {
    matches!(argument, Code::Compound(Form::Field(_), _))
}

pub fn argument(arguments: &[Code], index: usize, name: &str) -> Option<Code> {
    arguments.get(index).filter(|code| !is_named(code)).or(Code::named(arguments, name)).cloned()
}

pub fn branches<'t>(node: Syntax<'t>, body: &dyn Fn(Syntax<'t>) -> Code) -> Code {
    Code::first_of([node].into_iter().chain(node.fields("alternative")).map(|arm| {
        let block = arm.field("consequence").or(arm.field("body"));
        (arm.field("condition").map(code), block.map(body).unwrap_or_default(), arm.span())
    }))
}

pub fn catches_failures(classes: &str) -> bool {
    let mut names = classes.split(|c: char| !c.is_alphanumeric());
    names.any(|name| {
        matches!(name, "AssertionError" | "Exception" | "BaseException" | "failureException")
    })
}

/// `value as name`, or a value alone.
pub fn aliased(node: Syntax) -> (Syntax, Code) {
    match node.field("alias") {
        Some(alias) => (node.first().unwrap_or(node), code(alias)),
        None => (node, Code::Nothing),
    }
}
