//! Which values a schema allows outright: `type`, `const`, `enum` and `nullable`.

use foldhash::HashSet;

use super::{OpenNode, Reading, has_repeat};
use crate::change::Rule;
use crate::error::SchemaError;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::Reader;
use crate::read::mend::TypeName;
use crate::tree::Node;
use crate::types::Types;

impl<'a> Reader<'a, '_> {
    pub(super) fn types(
        &mut self,
        open: &mut OpenNode<'a>,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        // A schema one level too deep, as in `"type": {"type": "string"}`.
        if let Json::Object(_) = value {
            let nested = self.schema_under(open, Keyword::Type, value)?;
            open.all_of.push(nested);
            self.note_misspelt(open, Keyword::Type);
            return Ok(Reading::Understood);
        }
        open.node.types = standard_types(value);
        if open.node.types.is_some() {
            return Ok(Reading::Understood);
        }
        open.foreign_type = TypeName::of_json(value);
        if open.foreign_type.is_none() {
            return Ok(Reading::Senseless);
        }
        let written = value
            .as_str()
            .unwrap_or_else(|| self.builder.text(&value.to_string()));
        self.builder.record(Rule::TypeName, open.node.at, written);
        Ok(Reading::Understood)
    }

    pub(super) fn literals(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Reading {
        let mut literals = match value {
            _ if keyword == Keyword::Const => self.builder.slice(&[value]),
            Json::Array(literals) => literals,
            // `"enum": "low, high"` may be one value or two.
            Json::String(text) if text.contains([',', '|']) => return Reading::Senseless,
            Json::String(_) | Json::Number(_) => {
                self.note_misspelt(open, Keyword::Enum);
                self.builder.slice(&[value])
            }
            _ => return Reading::Senseless,
        };
        if has_repeat(literals) {
            let mut seen = HashSet::default();
            let unique = literals.iter().filter(|&&literal| seen.insert(literal));
            literals = self.builder.collect(unique.copied());
            self.builder.record(Rule::Respelt, open.node.at, "enum");
        }
        // With both `const` and `enum`, a value has to be in each.
        if let Some(earlier) = open.node.literals {
            let shared = earlier.iter().filter(|literal| literals.contains(literal));
            literals = self.builder.collect(shared.copied());
        }
        open.node.literals = Some(literals);
        open.node.constant |= keyword == Keyword::Const;
        Reading::Understood
    }

    /// Applies `nullable: true`.
    pub(super) fn or_null(&mut self, mut node: Node<'a>) -> Node<'a> {
        self.builder.record(Rule::Nullable, node.at, "");
        // A `$ref` or a `not` could still refuse `null`, so `null` gets a separate branch.
        if node.is_composite() || node.checks.iter().any(|check| check.binds() == Types::ALL) {
            let branches = [
                self.builder.add(node.bare()),
                self.builder.add(Node::of_type(node.at, Types::NULL)),
            ];
            return Node {
                union: self.builder.slice(&branches),
                ..node.annotations()
            };
        }
        if node.literals.is_none() && node.types.is_none() {
            node.types = node.implied_types();
        }
        node.types = node.types.map(|types| types | Types::NULL);
        if let Some(literals) = node.literals
            && !literals.contains(&Json::Null)
        {
            let with_null = literals.iter().copied().chain([Json::Null]);
            node.literals = Some(self.builder.collect(with_null));
        }
        node
    }
}

/// The value of `type`, if it is spelt as the standard has it.
fn standard_types(value: Json) -> Option<Types> {
    match value {
        Json::String(name) => Types::named(name),
        Json::Array(names @ [_, ..]) => names.iter().try_fold(Types::NONE, |types, name| {
            Some(types | Types::named(name.as_str()?)?)
        }),
        _ => None,
    }
}
