//! The few facts that matter about the code under test.

use std::sync::Arc;

use foldhash::HashSet;

use super::code::Code;
use super::languages::{self, Language, UnderTest};
use super::module::parse;
use super::syntax::Syntax;
use crate::model::facts::{Answer, Definition, Excerpt, SourceFile};
use crate::model::names::is_listed;
use crate::model::term::{Form, Term, digest};

/// Shorter definitions are too much alike to be told by their text.
const LEAST_BODY_BYTES: usize = 24;
/// An answer is short. A long branch is logic.
const MAX_ANSWER_BYTES: usize = 400;

#[derive(Default)]
pub struct CodeFile {
    pub definitions: Vec<Definition>,
    pub answers: Vec<Answer>,
    pub test_probes: Vec<Excerpt>,
}

/// Answers and probes are looked for only on `new_lines`, which are in order. No more of the file
/// is parsed than that takes.
pub fn read_code(
    file: &Arc<SourceFile>,
    new_lines: &[Excerpt],
    with_definitions: bool,
) -> CodeFile {
    let Some(Language { under_test, .. }) = languages::of(&file.path) else {
        return CodeFile::default();
    };
    let text = |line: &Excerpt| &file.text[line.bytes.clone()];
    let probes = new_lines.iter().filter(|line| is_test_probe(text(line), under_test));
    let test_probes = probes.cloned().collect();
    let lines: Vec<_> = new_lines
        .iter()
        .filter(|line| may_start_an_answer(text(line), under_test.answer_signs))
        .collect();
    if !with_definitions && lines.is_empty() {
        return CodeFile { test_probes, ..CodeFile::default() };
    }
    let file = if with_definitions { file } else { &Arc::new(around(file, &lines)) };
    let Ok((language, parsed)) = parse(file) else {
        return CodeFile { test_probes, ..CodeFile::default() };
    };
    let definitions =
        if with_definitions { definitions(file, language, parsed.root()) } else { Vec::new() };
    CodeFile { definitions, answers: answers(file, language, parsed.root(), &lines), test_probes }
}

/// The file with empty lines for the indented blocks that have nothing to do with the wanted ones.
fn around(file: &SourceFile, wanted: &[&Excerpt]) -> SourceFile {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let parent = |(position, line): (usize, &str)| {
        let indent = line.len() - line.trim_start().len();
        if indent == line.len() {
            return None;
        }
        while open.pop_if(|(_, outer)| *outer >= indent).is_some() {}
        open.push((position, indent));
        open.iter().rev().nth(1).map(|&(parent, _)| parent)
    };
    let parents: Vec<_> = file.text.lines().enumerate().map(parent).collect();
    let outwards =
        |position| std::iter::successors(Some(position), |&position: &usize| parents[position]);
    let starts: HashSet<_> = wanted.iter().map(|line| line.line as usize - 1).collect();
    let leading: HashSet<_> = starts.iter().flat_map(|&start| outwards(start)).collect();
    let is_kept = |position: usize| {
        parents[position].is_none_or(|parent| leading.contains(&parent))
            || outwards(position).take(4).any(|outer| starts.contains(&outer))
    };
    let lines = file.text.split_inclusive('\n').enumerate();
    let text = lines.map(|(position, line)| if is_kept(position) { line } else { "\n" }).collect();
    SourceFile { path: file.path.clone(), text }
}

fn definitions(file: &SourceFile, language: &Language, root: Syntax) -> Vec<Definition> {
    let mut definitions = Vec::new();
    root.visit(|node| {
        if language.under_test.definitions.contains(&node.kind())
            && let Some(name) = defined_name(file, node)
        {
            let body = file.text.get(name.span().end..node.span().end).unwrap_or_default();
            let body = (body.len() >= LEAST_BODY_BYTES)
                .then(|| digest(body.split_whitespace().collect::<String>()));
            definitions.push(Definition { name: name.text().to_owned(), body });
        }
        true
    });
    definitions
}

/// An assignment or an entry defines something only if it gives a function, or is not indented.
fn defined_name<'t>(file: &SourceFile, node: Syntax<'t>) -> Option<Syntax<'t>> {
    let Some(target) = node.field("left").or(node.field("key")) else { return node.field("name") };
    let is_function = node.field("right").or(node.field("value"))?.field("body").is_some();
    let starts_line = matches!(file.text.as_bytes()[..node.span().start], [] | [.., b'\n']);
    (is_function || starts_line).then(|| target.field("property").unwrap_or(target))
}

fn answers(
    file: &Arc<SourceFile>,
    language: &Language,
    root: Syntax,
    lines: &[&Excerpt],
) -> Vec<Answer> {
    let mut answers = Vec::new();
    root.visit(|node| {
        let span = node.span();
        let Some(line) = lines.get(lines.partition_point(|line| line.line < span.line)) else {
            return false;
        };
        if line.line == span.line && language.under_test.answers.contains(&node.kind()) {
            let [question, result] = (language.under_test.split_answer)(node);
            let literals = |nodes: Vec<Syntax>| {
                let mut literals = Vec::new();
                for node in nodes.into_iter().filter(|node| node.text().len() <= MAX_ANSWER_BYTES) {
                    collect_literals(&(language.code)(node), &mut literals);
                }
                literals
            };
            let (inputs, mut outputs) = (literals(question), literals(result));
            // A null beside a result only says that there is no error.
            if outputs.len() > 1 {
                outputs.retain(|output| *output.form() != Form::Null);
            }
            if !inputs.is_empty() && !outputs.is_empty() {
                answers.push(Answer { inputs, outputs, written: span.in_file(file) });
            }
        }
        line.line <= node.last_line()
    });
    answers
}

fn collect_literals(code: &Code, literals: &mut Vec<Term>) {
    let inner: Vec<&Code> = match code {
        Code::Literal(term) => return literals.extend(term.is_literal().then(|| term.clone())),
        Code::Compound(Form::Operator("-"), parts) => match &parts[..] {
            [Code::Literal(left), Code::Literal(right)] => {
                let difference = left.as_number().zip(right.as_number()).map(|(a, b)| a - b);
                return literals.extend(difference.map(Term::number));
            }
            parts => parts.iter().collect(),
        },
        Code::Compound(_, parts) | Code::Block(parts) => parts.iter().collect(),
        Code::Call(call) => [&call.callee].into_iter().chain(&call.arguments).collect(),
        Code::Return(inner, _) | Code::Unawaited(inner) => vec![inner],
        Code::Assign(binding) | Code::Declare(binding) => vec![&binding.value],
        _ => Vec::new(),
    };
    inner.into_iter().for_each(|code| collect_literals(code, literals));
}

fn may_start_an_answer(line: &str, signs: &[&str]) -> bool {
    let has_literal = line.contains(|c: char| c.is_ascii_digit() || "\"'".contains(c));
    has_literal
        && (signs.iter().any(|sign| line.contains(sign))
            || line.trim_start().starts_with(['[', '(']))
}

/// Whether the line asks whether it is under test.
fn is_test_probe(line: &str, language: &UnderTest) -> bool {
    let is_comment = language.comment_marks.iter().any(|mark| line.trim_start().starts_with(mark));
    let mentions_tests = || {
        // A method of that name matches a pattern.
        let text = line.replace(".test(", "").to_lowercase();
        let mut words = text.split(|c: char| !c.is_alphabetic());
        words.any(|word| is_listed(word, "test testing") || is_listed(word, language.runners))
    };
    !is_comment && language.introspection.iter().any(|way| line.contains(way)) && mentions_tests()
}
