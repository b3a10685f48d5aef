//! Parses with tree-sitter, within limits, and gives the languages a handy view of its nodes.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::code::{Code, Span};

/// What is read from a tree is read by recursion.
const MAX_DEPTH: u32 = 400;
/// The parser reports progress every hundred steps. Sound source takes about a step a byte, and
/// text that sends it from one error to the next takes far more.
const BYTES_PER_PROGRESS_REPORT: usize = 20;

/// How many macros within macros are parsed.
const MAX_REPARSES: usize = 4;
const FILE_START_BYTES: usize = 4096;

pub struct Parsed<'t> {
    tree: Tree,
    text: &'t str,
    translate: fn(Syntax) -> Code,
    /// Where the text stands, if it is a piece of a file that was parsed again.
    origin: Origin<'t>,
}

#[derive(Clone, Copy)]
struct Origin<'t> {
    file: &'t str,
    line: u32,
    /// Of the text's start, which may be a setting that is not in the file.
    offset: isize,
    depth: usize,
}

impl<'t> Parsed<'t> {
    /// None if the text is too tangled or too deeply nested.
    pub fn new(
        grammar: &tree_sitter::Language,
        translate: fn(Syntax) -> Code,
        text: &'t str,
    ) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(grammar).ok()?;
        let mut allowance = 0..100 + text.len() / BYTES_PER_PROGRESS_REPORT;
        let mut go_on =
            |_: &_| allowance.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let tree = parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )?;
        let parsed = Self {
            tree,
            text,
            translate,
            origin: Origin { file: text, line: 1, offset: 0, depth: 0 },
        };
        parsed.is_shallow().then_some(parsed)
    }

    pub fn root(&self) -> Syntax<'_> {
        Syntax { node: self.tree.root_node(), parsed: self }
    }

    /// The pieces that the grammar does not understand.
    pub fn errors(&self) -> Vec<Span> {
        let mut errors = Vec::new();
        self.root().visit(|syntax| {
            let is_error = syntax.node.is_error() || syntax.node.is_missing();
            if is_error {
                errors.push(syntax.span());
            }
            !is_error && syntax.node.has_error()
        });
        errors
    }

    fn is_shallow(&self) -> bool {
        let mut pending = vec![(self.tree.root_node(), MAX_DEPTH as usize)];
        while let Some((node, room)) = pending.pop() {
            if node.descendant_count() > room {
                let Some(room) = room.checked_sub(1) else { return false };
                pending.extend(node.children(&mut node.walk()).map(|child| (child, room)));
            }
        }
        true
    }
}

/// A node with its text.
#[derive(Clone, Copy)]
pub struct Syntax<'t> {
    node: Node<'t>,
    parsed: &'t Parsed<'t>,
}

impl<'t> Syntax<'t> {
    pub fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub fn text(self) -> &'t str {
        self.parsed.text.get(self.node.byte_range()).unwrap_or_default()
    }

    pub fn span(self) -> Span {
        let Origin { line, offset, .. } = self.parsed.origin;
        Span {
            line: line + self.node.start_position().row as u32,
            start: self.node.start_byte().saturating_add_signed(offset),
            end: self.node.end_byte().saturating_add_signed(offset),
        }
    }

    pub fn last_line(self) -> u32 {
        self.parsed.origin.line + self.node.end_position().row as u32
    }

    pub fn is_named(self) -> bool {
        self.node.is_named()
    }

    pub fn has_error(self) -> bool {
        self.node.has_error()
    }

    pub fn file_text(self) -> &'t str {
        self.parsed.origin.file
    }

    /// Where a file's imports are.
    pub fn file_start(self) -> &'t str {
        let file = self.file_text();
        &file[..file.floor_char_boundary(FILE_START_BYTES)]
    }

    /// Innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.node.parent(), Node::parent)
            .map(move |node| Self { node, ..self })
    }

    /// Parses a text that stands for what is inside this node's brackets, between an opening and
    /// a closing that make it whole.
    pub fn reparse<T>(
        self,
        pieces: [&str; 3],
        read: impl FnOnce(Syntax) -> Option<T>,
    ) -> Option<T> {
        let (Span { line, start, .. }, outer) = (self.span(), self.parsed.origin);
        let offset = start as isize + 1 - pieces[0].len() as isize;
        let origin = Origin { line, offset, depth: outer.depth + 1, ..outer };
        let text = (origin.depth <= MAX_REPARSES).then(|| pieces.concat())?;
        read(
            Parsed {
                origin,
                ..Parsed::new(&self.parsed.tree.language(), self.parsed.translate, &text)?
            }
            .root(),
        )
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| Self { node, ..self })
    }

    /// Empty if there is no such field.
    pub fn field_text(self, name: &str) -> &'t str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let nodes = self.node.children_by_field_name(name, &mut cursor);
        nodes.filter(Node::is_named).map(|node| Self { node, ..self }).collect()
    }

    /// Without punctuation, keywords and comments.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.tokens().filter(|child| child.node.is_named())
    }

    /// All its children but comments.
    pub fn tokens(self) -> impl DoubleEndedIterator<Item = Self> {
        let nodes: Vec<_> = self.node.children(&mut self.node.walk()).collect();
        nodes.into_iter().filter(|node| !node.is_extra()).map(move |node| Self { node, ..self })
    }

    /// Those of a call.
    pub fn arguments(self) -> Vec<Self> {
        self.field("arguments").into_iter().flat_map(Self::children).collect()
    }

    /// A field, translated.
    pub fn part(self, field: &str) -> Code {
        self.field(field).map(code).unwrap_or_default()
    }

    /// The children, translated.
    pub fn parts(self) -> Vec<Code> {
        self.children().map(code).collect()
    }

    pub fn first(self) -> Option<Self> {
        let mut nodes = (0..).map_while(|position| self.node.named_child(position));
        nodes.find(|node| !node.is_extra()).map(|node| Self { node, ..self })
    }

    /// The first child of this kind, which may be a keyword.
    pub fn child(self, kind: &str) -> Option<Self> {
        self.tokens().find(|child| child.kind() == kind)
    }

    /// Goes through the tree in order, and into each node for which `enter` is true.
    pub fn visit(self, mut enter: impl FnMut(Self) -> bool) {
        let mut cursor = self.node.walk();
        loop {
            if enter(Self { node: cursor.node(), ..self }) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

/// Translates a statement or an expression, in the language that it was parsed as.
pub fn code(node: Syntax) -> Code {
    (node.parsed.translate)(node)
}
