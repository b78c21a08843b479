//! `enum` and `const`, in the form that the target enforces. Awkward literals get string aliases.

use super::annotations::shows_values;
use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering, shed_simple_notes};
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::likeness::only_alike;
use crate::names::Names;
use crate::place::Place;
use crate::repair::{Repair, RepairKind};
use crate::shape::Shape;
use crate::tree::{Carry, Node, Strictness};
use crate::types::Types;

/// The shape that a literal has, if it is one that some provider refuses.
pub(crate) fn awkwardness(literal: Json) -> Option<Shape> {
    match literal {
        Json::Null => None,
        Json::Bool(_) => Some(Shape::BooleanEnum),
        Json::Number(_) => Some(Shape::NumberEnum),
        Json::String("") => Some(Shape::EmptyLiteral),
        Json::String(text) => text.contains(['"', '\n']).then_some(Shape::QuotedLiteral),
        Json::Array(_) | Json::Object(_) => Some(Shape::StructuredEnum),
    }
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn literals(&mut self, node: &Node<'a>) -> Node<'a> {
        let (written, others) = (
            node.literals.unwrap_or_default(),
            Node {
                literals: None,
                ..*node
            },
        );
        let tree = &self.builder.tree;
        let mut literals: Vec<Json> = written
            .iter()
            .copied()
            .filter(|&own| tree.node_admits(&others, own, Strictness::Full))
            .collect();
        if literals.len() < written.len() {
            self.builder
                .record(Rule::Unsatisfiable, node.at, "value of the enum");
        }
        if node.types.is_none() {
            self.builder.record(Rule::TypedEnum, node.at, "");
        }
        let mut wire = node.annotations();
        let types = Types::of_all(&literals);
        let is_whole_type = (types - Types::NULL).is_empty()
            || types - Types::NULL == Types::BOOLEAN
                && literals.iter().filter(|own| !own.is_null()).count() == 2;
        if is_whole_type && (types == Types::NULL || !self.dialect.takes(Shape::BooleanEnum)) {
            self.builder.record(Rule::Respelt, node.at, "enum");
            return Node {
                types: Some(types),
                ..wire
            };
        }

        wire.carry = self.alias(&mut literals, node.at);
        if wire.carry != Carry::Itself {
            shed_simple_notes(self.builder, &mut wire, |keyword| !shows_values(keyword));
        }
        let types = Types::of_all(&literals);
        wire.types = Some(
            types
                | node
                    .types
                    .map_or(Types::NONE, |declared| declared & types.widened()),
        );
        wire.literals = Some(self.builder.slice(&literals));
        wire.constant = node.constant && self.dialect.takes(Keyword::Const);
        if node.constant && !wire.constant {
            self.builder.record(Rule::Respelt, node.at, "const");
        }
        let checks: Vec<_> = node
            .checks
            .iter()
            .copied()
            .filter(|check| check.binds().meets(node.possible_types()))
            .collect();
        match wire.carry {
            Carry::Itself if (types - Types::NULL).is_single() => {
                self.keep_or_defer(&mut wire, &checks)
            }
            _ => self.defer(&mut wire, &checks),
        }
        wire
    }

    /// A schema for exactly one value.
    pub(super) fn constant(&mut self, node: &Node<'a>, value: Json<'a>) -> Node<'a> {
        let literals = Some(self.builder.slice(&[value]));
        self.literals(&Node {
            types: Some(Types::of(value)),
            literals,
            ..node.annotations()
        })
    }

    /// Replaces the literals that the dialect does not take.
    fn alias(&mut self, literals: &mut [Json<'a>], at: Place<'a>) -> Carry<'a> {
        let dialect = self.dialect;
        let is_awkward = |literal: Json| {
            awkwardness(literal).is_some_and(|shape| !dialect.takes(shape))
                || matches!(literal, Json::Array(_)) && !dialect.takes(Shape::ArrayWithoutItems)
        };
        if !literals.iter().any(|&literal| is_awkward(literal)) {
            return Carry::Itself;
        }
        let mut names: Names = literals
            .iter()
            .filter_map(|literal| literal.as_str())
            .collect();
        let mut aliases = Vec::new();
        for literal in literals.iter_mut().filter(|literal| is_awkward(**literal)) {
            let wish = match *literal {
                Json::String("") => "(empty)".to_owned(),
                Json::String(text) => text.to_owned(),
                other => other.to_string(),
            };
            let wish = if dialect.takes(Shape::QuotedLiteral) {
                wish
            } else {
                wish.replace('"', "'").replace('\n', " ")
            };
            let alias = names.claim(self.builder.arena, &wish, usize::MAX);
            self.builder.record(Rule::AliasedLiteral, at, alias);
            aliases.push((alias, std::mem::replace(literal, Json::String(alias))));
        }
        Carry::Aliases(self.builder.slice(&aliases))
    }
}

type Aliases<'v> = &'v [(&'v str, Json<'v>)];

impl<'v> Encoder<'v> {
    pub(super) fn literal(
        &self,
        node: &Node,
        aliases: Aliases<'v>,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Encoded<'v> {
        if let Some(&(alias, _)) = aliases.iter().find(|own| own.1 == value) {
            return Ok(Json::String(alias));
        }
        let is_taken = aliases.iter().any(|own| Json::String(own.0) == value);
        match !is_taken && self.tree.node_admits(node, value, Strictness::Shape) {
            true => Ok(value),
            false => Err(Fault::new(
                at,
                format!("{value} is not among the wire schema's values"),
            )),
        }
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn literal(
        &mut self,
        node: &Node<'v>,
        aliases: Aliases<'v>,
        text: &'v str,
        at: Place<'v>,
    ) -> Json<'v> {
        let meaning = |alias: &str| aliases.iter().find(|own| own.0 == alias).map(|own| own.1);
        let spellings = || {
            node.literals
                .unwrap_or_default()
                .iter()
                .filter_map(|literal| literal.as_str())
        };
        if let Some(literal) = meaning(text) {
            return literal;
        }
        let alike = only_alike(spellings(), text).filter(|_| self.options.repairs);
        match alike.and_then(|alias| Some((alias, meaning(alias)?))) {
            Some((alias, literal)) => {
                self.repairs
                    .push(Repair::new(at.pointer(), RepairKind::EnumCase, text, alias));
                literal
            }
            None => Json::String(text),
        }
    }
}
