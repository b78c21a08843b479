//! The last resort: a value as JSON text in a string, where the provider enforces nothing.

use super::annotations::describe_value_notes;
use super::{Decoder, Encoder, Lowering, add_to_description};
use crate::change::Rule;
use crate::json::Json;
use crate::lenient::container_in;
use crate::place::Place;
use crate::repair::{MAX_TEXT_LEVELS, Repair, RepairKind};
use crate::sentences;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Node};
use crate::types::Types;

/// The most property names that the description of an object as text lists.
const MAX_LISTED_NAMES: usize = 30;

impl<'a> Lowering<'a, '_> {
    /// Lowers a schema that allows values of every type, which most providers refuse.
    ///
    /// ```text
    /// before: {}
    /// openai: {"type": "string", "description": "Any JSON value, written as a string."}
    /// ```
    pub(super) fn any_value(&mut self, node: &Node<'a>) -> Node<'a> {
        if !self.dialect.takes(Shape::AnyValue) {
            return self.as_text(node, Types::ALL, "a value of any type");
        }
        let mut wire = node.annotations();
        self.keep_or_defer(&mut wire, node.checks);
        // llama.cpp reads `{}` as any object, and `{"description": "..."}` as any value.
        if wire.description.is_none() && !self.dialect.takes(Shape::EmptySchema) {
            self.builder.record(Rule::Respelt, node.at, "{}");
            wire.description = Some("Any JSON value.");
        }
        wire
    }

    /// A string that holds the value as JSON text. Its description says what is known of the value.
    /// `subject` says in the report of changes what kind of value that is.
    ///
    /// ```text
    /// before: {"type": "object"}
    /// openai: {"type": "string", "description": "A JSON object, written as a string."}
    /// ```
    pub(super) fn as_text(
        &mut self,
        node: &Node<'a>,
        types: Types,
        subject: &'static str,
    ) -> Node<'a> {
        self.builder.record(Rule::JsonText, node.at, subject);
        let mut wire = self.text_node(node, types);
        let names: Vec<&str> = node
            .members()
            .iter()
            .take(MAX_LISTED_NAMES)
            .map(|property| property.name)
            .collect();
        if !names.is_empty() && types == Types::OBJECT {
            let sentence = format!("Its properties include {}.", names.join(", "));
            add_to_description(self.builder, &mut wire, &sentence);
        }
        let checks: Vec<_> = node
            .checks
            .iter()
            .copied()
            .filter(|check| check.binds().meets(types))
            .collect();
        self.defer(&mut wire, &checks);
        wire
    }

    /// A string for JSON text, whose description names only the types of the value.
    pub(super) fn text_node(&mut self, node: &Node<'a>, types: Types) -> Node<'a> {
        let mut wire = Node {
            types: Some(Types::STRING),
            carry: Carry::Text(types),
            ..node.annotations()
        };
        add_to_description(self.builder, &mut wire, sentences::json_text(types));
        describe_value_notes(self.builder, &mut wire);
        wire
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn text(&self, value: Json) -> Json<'v> {
        Json::String(self.arena.alloc_str(&value.to_string()))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn text(&mut self, types: Types, text: &'v str, at: Place<'v>) -> Json<'v> {
        let error = match Json::parse(self.arena, text) {
            Ok(value) => return value,
            Err(error) => error,
        };
        let repair = if self.options.repairs {
            self.repaired_text(types, text)
        } else {
            None
        };
        let Some((kind, value)) = repair else {
            return self.fault(at, format!("the string must hold JSON text: {error}"));
        };
        self.repairs.push(Repair::between(
            at.pointer(),
            kind,
            Json::String(text),
            value,
        ));
        value
    }

    /// The value that a string most likely means, though it is not valid JSON text.
    fn repaired_text(&self, types: Types, text: &'v str) -> Option<(RepairKind, Json<'v>)> {
        if let Some(container) = container_in(self.arena, text) {
            return Some((RepairKind::JsonText, container));
        }
        // Models tend to write `hello` where the JSON text of that string is `"hello"`.
        let looks_like_json = text.trim_start().starts_with(['{', '[', '"']);
        if types.contains(Types::STRING) && !looks_like_json {
            return Some((RepairKind::BareString, Json::String(text)));
        }
        None
    }

    /// Decodes an array or an object that the model wrote as JSON text though it was not asked to.
    /// It is `None` if the string is not such text, or if a string is valid here.
    pub(super) fn stray_text(&mut self, id: Id, text: &'v str, at: Place<'v>) -> Option<Json<'v>> {
        if !text.trim_start().starts_with(['{', '['])
            || !self.options.repairs
            || self.text_level == MAX_TEXT_LEVELS
        {
            return None;
        }
        // A wrapper may have been left out, so the string may be what belongs inside it.
        let may_be_string = |leaf: Id| {
            let node = &self.tree[leaf];
            node.possible_types().meets(Types::STRING)
                || matches!(node.carry, Carry::Wrapped | Carry::Listed(_))
        };
        if self.tree.leaves(id).into_iter().any(may_be_string) {
            return None;
        }
        let container = container_in(self.arena, text)?;
        self.repairs.push(Repair::between(
            at.pointer(),
            RepairKind::JsonText,
            Json::String(text),
            container,
        ));
        self.text_level += 1;
        let mapped = self.value(id, container, at);
        self.text_level -= 1;
        Some(mapped)
    }
}
