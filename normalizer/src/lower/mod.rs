//! The third stage: *lowering* the simplified schema to a wire schema that a [`Dialect`] takes.
//!
//! Each file holds one family of rules: the rewrite of the schema, and next to it both directions
//! of the mapping of values. A wire node records how it maps back, so the wire schema is also the
//! program that `encode` and `decode` run.
//!
//! A rule's comment shows a schema before, and then what one target gets for it. Unless the rule is
//! about the root or the example has a `$ref`, the schema is that of a required property. `...`
//! stands for further keywords.

mod annotations;
mod array;
mod branch;
mod checks;
mod codec;
mod conditional;
mod entries;
mod list;
mod literal;
mod map;
mod object;
mod optional;
mod reference;
mod root;
mod tag;
mod text;
mod tuple;
mod union;

pub(crate) use annotations::{add_to_description, retain_notes, retain_simple_notes, shows_shape};
pub(crate) use checks::involves_fractions;
pub(crate) use codec::{Decoder, Encoder, Fault};
pub(crate) use list::property_as_list;
pub(crate) use literal::awkwardness;
pub(crate) use object::closed_object;
pub(crate) use root::verbatim_root;
pub(crate) use tag::require_new_tags;
pub(crate) use union::{part_of_type, union_of};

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

impl Allowance {
    /// So many levels, and no second copy of a recursive definition.
    pub fn down_to(depth: usize) -> Self {
        Allowance {
            copies: 1,
            depth: Some(depth),
        }
    }
}

/// Adds a wire schema for `document` to the tree.
pub(crate) fn lower(
    builder: &mut TreeBuilder,
    document: &Document,
    dialect: &Dialect,
    satisfiable: &Satisfiable,
    allowance: Allowance,
) -> Document {
    let references = reference::References::new(builder, document.root, dialect, allowance);
    let tags = tag::Tags::of(&builder.tree, builder.tree.ids());
    let mut lowering = Lowering {
        builder,
        dialect,
        satisfiable,
        allowance,
        references,
        tags,
        depth: 0,
    };
    let root = lowering.root(document.root);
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

/// The state of one run of [`lower`].
struct Lowering<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    dialect: &'d Dialect,
    satisfiable: &'d Satisfiable,
    allowance: Allowance,
    references: reference::References,
    tags: tag::Tags<'a>,
    /// How many objects and arrays are around the schema that is being lowered.
    depth: usize,
}

impl<'a> Lowering<'a, '_> {
    /// Lowers the schema of a property or an item.
    fn lower_part(&mut self, id: Id, parent: &Node<'a>) -> Node<'a> {
        self.depth += 1;
        let wire = with_stack(|| self.lower_node(self.child(id, parent)));
        self.depth -= 1;
        wire
    }

    /// Lowers the schema of a property or an item, and adds the result to the tree.
    fn add_part(&mut self, id: Id, parent: &Node<'a>) -> Id {
        let wire = self.lower_part(id, parent);
        self.builder.add(wire)
    }

    /// The node for a schema inside `parent`. A bare `true` has no place of its own, so it gets
    /// that of its parent. It also becomes `{}`, which draft 4 takes too.
    fn child(&self, id: Id, parent: &Node<'a>) -> Node<'a> {
        if id.is_boolean() {
            Node {
                at: parent.at,
                ..Node::default()
            }
        } else {
            self.builder[id]
        }
    }

    /// Lowers a schema that some value meets, by the rules for its kind.
    fn lower_node(&mut self, mut node: Node<'a>) -> Node<'a> {
        retain_simple_notes(self.builder, &mut node, |keyword| {
            self.dialect.takes(keyword)
        });
        if let Some(target) = node.reference {
            return self.reference(&node, target);
        }
        if !node.union.is_empty() {
            return self.union(&node);
        }
        if let Some(literals) = node.literals {
            return self.literals(&node, literals);
        }
        let types = self.infer_types(&node);
        if node.types.is_none() {
            if types == Types::ALL {
                return self.any_value(&node);
            }
            self.builder.record(Rule::InferredType, node.at, "");
        }
        self.report_misplaced_keywords(&node, types);
        if types.is_single() {
            self.single_type(&node, types)
        } else {
            self.several_types(&node, types)
        }
    }

    /// The types of a schema that is no reference and no union. Most providers need a `type`, so a
    /// missing one is taken from the other keywords.
    ///
    /// ```text
    /// before: {"minLength": 1}
    /// openai: {"type": "string", "minLength": 1}
    /// ```
    fn infer_types(&self, node: &Node) -> Types {
        let possible = self.satisfiable.types(&self.builder.tree, node);
        if node.types.is_none()
            && node.literals.is_none()
            && let Some(implied) = node.implied_types()
            && implied.meets(possible)
        {
            return implied & possible;
        }
        possible
    }

    /// The types of any schema, through its references and unions.
    fn types_of(&self, id: Id) -> Types {
        let mut types = Types::NONE;
        self.builder.tree.for_each_leaf(id, |leaf| {
            types = types | self.infer_types(&self.builder[leaf]);
        });
        types
    }

    fn single_type(&mut self, node: &Node<'a>, kind: Types) -> Node<'a> {
        let is_too_deep = self
            .allowance
            .depth
            .is_some_and(|limit| self.depth >= limit);
        match kind {
            Types::OBJECT | Types::ARRAY if is_too_deep => {
                self.as_text(node, kind, "what is past the target's limits")
            }
            Types::OBJECT => self.object(node),
            Types::ARRAY => self.array(node),
            _ => {
                let mut wire = Node {
                    types: Some(kind),
                    ..node.annotations()
                };
                self.keep_or_defer(&mut wire, node.checks);
                wire
            }
        }
    }

    /// Lowers each type by itself, and joins the results.
    fn several_types(&mut self, node: &Node<'a>, types: Types) -> Node<'a> {
        let (for_one_type, for_all_types): (Vec<_>, Vec<_>) = node
            .checks
            .iter()
            .partition(|check| check.binds() != Types::ALL);
        let mut branches = Vec::new();
        for kind in types.each() {
            // A check on all types, such as `if`, may name properties that the object must offer.
            let checks = if kind == Types::OBJECT {
                node.checks
            } else {
                self.builder.slice(&for_one_type)
            };
            let part = part_of_type(self.builder, &Node { checks, ..*node }, kind);
            let wire = self.single_type(&part, kind);
            branches.push(self.builder.add(wire));
        }
        let mut outer = node.annotations();
        if !types.contains(Types::OBJECT) {
            self.defer(&mut outer, &for_all_types);
        }
        union_of(self.builder, self.dialect, &outer, &branches)
    }

    /// Reports keywords about types that the schema does not allow. They stay off the wire.
    ///
    /// ```text
    /// before: {"type": "string", "minimum": 1}
    /// openai: {"type": "string"}
    /// ```
    fn report_misplaced_keywords(&mut self, node: &Node<'a>, types: Types) {
        let has_misplaced = (node.shapes_objects() && !types.meets(Types::OBJECT))
            || (node.shapes_arrays() && !types.meets(Types::ARRAY))
            || node.checks.iter().any(|check| !check.binds().meets(types));
        if !has_misplaced {
            return;
        }
        for &keyword in node.order {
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
