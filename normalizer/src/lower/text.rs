//! The last resort: a value as JSON text in a string, where the provider enforces nothing.

use super::annotations::shows_values;
use super::{Decoder, Encoder, Lowering, shed_simple_notes, tell};
use crate::change::Rule;
use crate::json::Json;
use crate::lenient::container_in;
use crate::place::Place;
use crate::repair::{MAX_TEXT_LEVELS, Repair, RepairKind};
use crate::sentences;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Node};
use crate::types::Types;

impl<'a> Lowering<'a, '_> {
    pub(super) fn any_value(&mut self, node: &Node<'a>) -> Node<'a> {
        if !self.dialect.takes(Shape::AnyValue) {
            return self.as_text(node, Types::ALL, "a value of any type");
        }
        let mut wire = node.annotations();
        self.keep_or_defer(&mut wire, node.checks);
        wire
    }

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
            .take(30)
            .map(|property| property.name)
            .collect();
        if !names.is_empty() && types == Types::OBJECT {
            tell(
                self.builder,
                &mut wire,
                &format!("Its properties include {}.", names.join(", ")),
            );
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

    pub(super) fn text_node(&mut self, node: &Node<'a>, types: Types) -> Node<'a> {
        let mut wire = Node {
            types: Some(Types::STRING),
            carry: Carry::Text(types),
            ..node.annotations()
        };
        tell(self.builder, &mut wire, sentences::json_text(types));
        shed_simple_notes(self.builder, &mut wire, |keyword| !shows_values(keyword));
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
        // Models tend to leave out the inner quotes of a string, which is unambiguous.
        let is_bare =
            types.contains(Types::STRING) && !text.trim_start().starts_with(['{', '[', '"']);
        let repair = match container_in(self.arena, text) {
            Some(container) => Some((RepairKind::JsonText, container)),
            None => is_bare.then_some((RepairKind::BareString, Json::String(text))),
        };
        let Some((kind, value)) = repair.filter(|_| self.options.repairs) else {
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

    /// Maps an array or object that came as JSON text where no string can stand.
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
