//! `enum` and `const`, in the form that the target enforces. Awkward literals get string aliases.

use super::annotations::describe_value_notes;
use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering};
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::likeness::only_alike;
use crate::names::Names;
use crate::place::Place;
use crate::repair::{Repair, RepairKind};
use crate::shape::Shape;
use crate::tree::{Carry, Check, Node, Strictness};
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
    /// Lowers a schema with `enum` or `const`, whose values are `written`.
    pub(super) fn literals(&mut self, node: &Node<'a>, written: &[Json<'a>]) -> Node<'a> {
        let mut literals = self.drop_impossible_literals(node, written);
        if node.types.is_none() {
            self.builder.record(Rule::TypedEnum, node.at, "");
        }
        if let Some(wire) = self.enum_as_type(node, &literals) {
            return wire;
        }
        let mut wire = node.annotations();
        wire.carry = self.alias_awkward_literals(&mut literals, node.at);
        if wire.carry != Carry::Itself {
            describe_value_notes(self.builder, &mut wire);
        }
        let types = Types::of_all(&literals);
        wire.types = Some(type_for_literals(types, node.types));
        wire.literals = Some(self.builder.slice(&literals));
        wire.constant = self.keeps_const(node);

        let applies = |check: &Check| check.binds().meets(node.possible_types());
        let checks: Vec<Check> = node.checks.iter().copied().filter(applies).collect();
        if wire.carry == Carry::Itself && (types - Types::NULL).is_single() {
            self.keep_or_defer(&mut wire, &checks);
        } else {
            self.defer(&mut wire, &checks);
        }
        wire
    }

    /// A schema for exactly one value.
    pub(super) fn constant(&mut self, node: &Node<'a>, value: Json<'a>) -> Node<'a> {
        let typed = Node {
            types: Some(Types::of(value)),
            ..node.annotations()
        };
        self.literals(&typed, &[value])
    }

    /// Leaves out the values that the schema's other keywords rule out. The model could otherwise
    /// pick one, and OpenAI refuses a value of the wrong type.
    ///
    /// ```text
    /// before: {"type": "string", "enum": ["a", 1]}
    /// openai: {"type": "string", "enum": ["a"]}
    /// ```
    fn drop_impossible_literals(&mut self, node: &Node<'a>, written: &[Json<'a>]) -> Vec<Json<'a>> {
        let other_keywords = Node {
            literals: None,
            ..*node
        };
        let tree = &self.builder.tree;
        let is_possible =
            |&literal: &Json| tree.node_admits(&other_keywords, literal, Strictness::Full);
        let possible: Vec<Json> = written.iter().copied().filter(is_possible).collect();
        if possible.len() < written.len() {
            self.builder
                .record(Rule::Unsatisfiable, node.at, "value of the enum");
        }
        possible
    }

    /// An enum of just `null` becomes that type. So does one of both booleans, for providers such
    /// as Gemini that do not enforce booleans in an enum.
    ///
    /// ```text
    /// before: {"enum": [true, false]}
    /// gemini: {"type": "boolean"}
    /// ```
    fn enum_as_type(&mut self, node: &Node<'a>, literals: &[Json]) -> Option<Node<'a>> {
        let types = Types::of_all(literals);
        let non_null = literals.iter().filter(|literal| !literal.is_null());
        let lists_every_value = match types - Types::NULL {
            Types::NONE => true,
            Types::BOOLEAN => non_null.count() == 2,
            _ => false,
        };
        let can_stay_enum = types != Types::NULL && self.dialect.takes(Shape::BooleanEnum);
        if !lists_every_value || can_stay_enum {
            return None;
        }
        self.builder.record(Rule::Respelt, node.at, "enum");
        Some(Node {
            types: Some(types),
            ..node.annotations()
        })
    }

    /// Whether a `const` stays one. Where the provider lacks it, it becomes an enum of one value.
    ///
    /// ```text
    /// before: {"type": "string", "const": "a"}
    /// gemini: {"type": "string", "enum": ["a"]}
    /// ```
    fn keeps_const(&mut self, node: &Node<'a>) -> bool {
        if node.constant && !self.dialect.takes(Keyword::Const) {
            self.builder.record(Rule::Respelt, node.at, "const");
            return false;
        }
        node.constant
    }

    /// Replaces each literal that the provider refuses with a string, which decoding maps back.
    ///
    /// ```text
    /// before: {"enum": [1, 2]}
    /// gemini-openapi: {"type": "string", "enum": ["1", "2"]}
    /// ```
    fn alias_awkward_literals(&mut self, literals: &mut [Json<'a>], at: Place<'a>) -> Carry<'a> {
        let dialect = self.dialect;
        let is_awkward = |literal: Json| {
            awkwardness(literal).is_some_and(|shape| !dialect.takes(shape))
                || (matches!(literal, Json::Array(_)) && !dialect.takes(Shape::ArrayWithoutItems))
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
            let wish = alias_for(*literal, dialect);
            let alias = names.claim(self.builder.arena, &wish, usize::MAX);
            self.builder.record(Rule::AliasedLiteral, at, alias);
            aliases.push((alias, std::mem::replace(literal, Json::String(alias))));
        }
        Carry::Aliases(self.builder.slice(&aliases))
    }
}

/// The `type` to state beside literals of these types, since most providers refuse an enum without
/// one. A declared `number` stays, even if every value is an integer.
///
/// ```text
/// before: {"enum": ["a", "b"]}
/// openai: {"type": "string", "enum": ["a", "b"]}
/// ```
fn type_for_literals(types: Types, declared: Option<Types>) -> Types {
    match declared {
        Some(declared) => types | (declared & types.widened()),
        None => types,
    }
}

/// A string that the dialect takes, and that shows the model which literal is meant.
fn alias_for(literal: Json, dialect: &Dialect) -> String {
    let text = match literal {
        Json::String("") => "(empty)".to_owned(),
        Json::String(text) => text.to_owned(),
        other => other.to_string(),
    };
    if dialect.takes(Shape::QuotedLiteral) {
        text
    } else {
        text.replace('"', "'").replace('\n', " ")
    }
}

/// Each alias, with the user's literal that it stands for.
type Aliases<'v> = &'v [(&'v str, Json<'v>)];

impl<'v> Encoder<'v> {
    pub(super) fn literal(
        &self,
        node: &Node,
        aliases: Aliases<'v>,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Encoded<'v> {
        if let Some(&(alias, _)) = aliases.iter().find(|&&(_, literal)| literal == value) {
            return Ok(Json::String(alias));
        }
        // A string that is spelt like an alias would come back as the aliased literal.
        let is_alias = aliases
            .iter()
            .any(|&(alias, _)| Json::String(alias) == value);
        if is_alias || !self.tree.node_admits(node, value, Strictness::Shape) {
            let message = format!("{value} is not among the wire schema's values");
            return Err(Fault::new(at, message));
        }
        Ok(value)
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
        let meaning = |text: &str| {
            let found = aliases.iter().find(|&&(alias, _)| alias == text);
            found.map(|&(_, literal)| literal)
        };
        if let Some(literal) = meaning(text) {
            return literal;
        }
        let literals = node.literals.unwrap_or_default();
        let spellings = literals.iter().filter_map(|literal| literal.as_str());
        if self.options.repairs
            && let Some(alias) = only_alike(spellings, text)
            && let Some(literal) = meaning(alias)
        {
            self.repairs
                .push(Repair::new(at.pointer(), RepairKind::EnumCase, text, alias));
            return literal;
        }
        Json::String(text)
    }
}
