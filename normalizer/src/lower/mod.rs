//! The third stage: the simplified schema to one that a [`Dialect`] takes.
//!
//! Each file holds one family of rules: the rewrite of the schema, and next to it both directions
//! of the mapping of values. A wire node records how it maps back, so the wire schema is also the
//! program that `encode` and `decode` run.

mod annotations;
mod array;
mod checks;
mod codec;
mod conditional;
mod list;
mod literal;
mod map;
mod object;
mod reference;
mod root;
mod tag;
mod text;
mod union;

pub(crate) use annotations::{shed_notes, shed_simple_notes, shows_shape};
pub(crate) use checks::tell;
pub(crate) use codec::{Decoder, Encoder, Fault};
pub(crate) use list::listed;
pub(crate) use literal::awkwardness;
pub(crate) use object::record;
pub(crate) use root::verbatim_root;
pub(crate) use tag::require_new_tags;
pub(crate) use union::{join, part_of_type};

use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::simplify::Satisfiable;
use crate::tree::{Document, Id, Node, TreeBuilder};
use crate::types::Types;

/// How much of a schema may be spelt out. What is past it travels as JSON text.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// Copies of a recursive definition, where the dialect has no recursion.
    pub copies: usize,
    /// Levels of objects and arrays.
    pub depth: Option<usize>,
}

pub(crate) fn lower(
    builder: &mut TreeBuilder,
    document: &Document,
    dialect: &Dialect,
    satisfiable: &Satisfiable,
    allowance: Allowance,
) -> Document {
    let references = reference::References::new(builder, document.root, dialect, allowance);
    let tags = tag::Tags::of(&builder.tree, builder.tree.ids());
    let root = Lowering {
        builder,
        dialect,
        satisfiable,
        allowance,
        references,
        tags,
        depth: 0,
    }
    .root(document.root);
    let container = if dialect.takes(document.container) {
        document.container
    } else {
        Keyword::Defs
    };
    Document {
        root,
        draft: document.draft,
        container,
        kept: Vec::new(),
    }
}

struct Lowering<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    dialect: &'d Dialect,
    satisfiable: &'d Satisfiable,
    allowance: Allowance,
    references: reference::References,
    tags: tag::Tags<'a>,
    depth: usize,
}

impl<'a> Lowering<'a, '_> {
    /// Lowers the schema of a property or an item. `parent` locates a bare `true`.
    fn part(&mut self, id: Id, parent: &Node<'a>) -> Node<'a> {
        self.depth += 1;
        let node = if id.is_boolean() {
            Node {
                at: parent.at,
                ..Node::default()
            }
        } else {
            self.builder[id]
        };
        let wire = with_stack(|| self.node(&node));
        self.depth -= 1;
        wire
    }

    /// A bare `true` becomes `{}`, which draft 4 takes too.
    fn part_id(&mut self, id: Id, parent: &Node<'a>) -> Id {
        let wire = self.part(id, parent);
        self.builder.add(wire)
    }

    /// Lowers a schema that some value meets.
    fn node(&mut self, node: &Node<'a>) -> Node<'a> {
        let mut node = *node;
        shed_simple_notes(self.builder, &mut node, |keyword| {
            self.dialect.takes(keyword)
        });
        if let Some(target) = node.reference {
            return self.reference(&node, target);
        }
        if !node.union.is_empty() {
            return self.union(&node);
        }
        if node.literals.is_some() {
            return self.literals(&node);
        }
        let types = self.types_of_leaf(&node);
        if node.types.is_none() && types == Types::ALL {
            return self.any_value(&node);
        }
        if node.types.is_none() {
            self.builder.record(Rule::InferredType, node.at, "");
        }
        self.note_misplaced(&node, types);
        if types.is_single() {
            return self.typed(&node, types);
        }
        let (own, overall): (Vec<_>, Vec<_>) = node
            .checks
            .iter()
            .partition(|check| check.binds() != Types::ALL);
        let mut outer = node.annotations();
        let lowers = |one| {
            // What a condition says of an object's properties has to be seen with them.
            let checks = if one == Types::OBJECT {
                node.checks
            } else {
                self.builder.slice(&own)
            };
            let part = part_of_type(self.builder, &Node { checks, ..node }, one);
            let wire = self.typed(&part, one);
            self.builder.add(wire)
        };
        let branches: Vec<Id> = types.each().map(lowers).collect();
        if !types.contains(Types::OBJECT) {
            self.defer(&mut outer, &overall);
        }
        join(self.builder, self.dialect, &outer, &branches)
    }

    /// The types that a schema without a reference or a union is read to have.
    fn types_of_leaf(&self, node: &Node) -> Types {
        let possible = self.satisfiable.types(&self.builder.tree, node);
        let implied = if node.types.is_none() && node.literals.is_none() {
            node.implied_types()
        } else {
            None
        };
        implied
            .map(|implied| implied & possible)
            .filter(|types| !types.is_empty())
            .unwrap_or(possible)
    }

    fn types_of(&self, id: Id) -> Types {
        let mut types = Types::NONE;
        self.builder.tree.for_each_leaf(id, |leaf| {
            types = types | self.types_of_leaf(&self.builder[leaf])
        });
        types
    }

    fn typed(&mut self, node: &Node<'a>, one: Types) -> Node<'a> {
        if Types::CONTAINERS.contains(one)
            && self
                .allowance
                .depth
                .is_some_and(|limit| self.depth >= limit)
        {
            return self.as_text(node, one, "what is past the target's limits");
        }
        match one {
            Types::OBJECT => self.object(node),
            Types::ARRAY => self.array(node),
            _ => {
                let mut wire = Node {
                    types: Some(one),
                    ..node.annotations()
                };
                self.keep_or_defer(&mut wire, node.checks);
                wire
            }
        }
    }

    /// Reports keywords that are about types which the schema does not allow.
    fn note_misplaced(&mut self, node: &Node<'a>, types: Types) {
        let is_misplaced = node.shapes_objects() && !types.meets(Types::OBJECT)
            || node.shapes_arrays() && !types.meets(Types::ARRAY)
            || node.checks.iter().any(|check| !check.binds().meets(types));
        for &keyword in node.order.iter().filter(|_| is_misplaced) {
            let is_number_format = keyword == Keyword::Format && types.meets(Types::NUMBER);
            let is_about_other_types =
                !keyword.is_annotation() && !keyword.constrains().meets(types);
            if is_about_other_types && !is_number_format {
                self.builder
                    .record(Rule::DroppedKeyword, node.at, keyword.name());
            }
        }
    }
}
