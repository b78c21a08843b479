//! A wire schema as a model reads it, and as a provider enforces it. A mock needs both.

use serde_json::{Value, json};

use super::{Schema, Subschema};
use crate::arena::with_arena;
use crate::dialect::{Dialect, Treatment};
use crate::error::SchemaError;
use crate::json::{Json, amount};
use crate::keyword::Keyword;
use crate::read::{Unused, read};
use crate::sentences::{self, Told, having};
use crate::tree::{Check, Node, TreeBuilder};
use crate::types::Types;
use crate::write::{Style, write};

impl Schema {
    /// The schema with the constraints that its descriptions tell of; `None` if they tell of none.
    ///
    /// ```
    /// use schemalect_normalizer::Schema;
    ///
    /// let wire = Schema::from_text(r#"{"type": "integer", "description": "At most 9."}"#)?;
    /// assert!(wire.is_valid(&10.into()));
    /// assert!(!wire.as_described()?.unwrap().is_valid(&10.into()));
    /// # Ok::<(), schemalect_normalizer::SchemaError>(())
    /// ```
    pub fn as_described(&self) -> Result<Option<Schema>, SchemaError> {
        let with_keywords = self.with_nodes_changed(obey_description)?;
        let with_logic = with_keywords
            .as_ref()
            .unwrap_or(self)
            .with_described_logic();
        Ok(with_logic.or(with_keywords))
    }

    /// `None` if there is none, or it makes no sound schema.
    fn with_described_logic(&self) -> Option<Schema> {
        let has_rules = |schema: &Subschema| !described_rules(*schema).is_empty();
        self.subschemas().find(has_rules)?;
        // Only in the schema as it is written back is each part where its location says.
        let mut written = self.to_value();
        let reread = Schema::new(&written).ok()?;
        for schema in reread.subschemas().filter(has_rules) {
            let keywords = written.pointer_mut(&schema.location())?.as_object_mut()?;
            let parts = keywords.entry("allOf").or_insert(json!([]));
            parts.as_array_mut()?.extend(described_rules(schema));
        }
        Schema::new(&written).ok()
    }

    /// The schema without the bounds, patterns and formats that a dialect does not enforce.
    pub fn as_enforced_by(&self, dialect: &Dialect) -> Result<Schema, SchemaError> {
        let changed = self.with_nodes_changed(|builder, node| {
            let enforced = node
                .checks
                .iter()
                .copied()
                .filter(|&check| is_enforced(check, dialect));
            node.checks = builder.collect(enforced);
        })?;
        Ok(changed.unwrap_or_else(|| self.clone()))
    }

    /// `None` if no node's checks or literals came out differently.
    fn with_nodes_changed(
        &self,
        change: impl for<'a> Fn(&TreeBuilder<'a>, &mut Node<'a>),
    ) -> Result<Option<Schema>, SchemaError> {
        let program = self.program();
        let mut text = String::new();
        with_arena(|arena| {
            let mut builder = TreeBuilder::for_schema(arena, program.json);
            let document = read(&mut builder, program.json, Unused::Dropped)?;
            let mut has_changed = false;
            for id in builder.tree.ids().filter(|id| !id.is_boolean()) {
                let mut node = builder[id];
                change(&builder, &mut node);
                has_changed |=
                    node.checks != builder[id].checks || node.literals != builder[id].literals;
                builder[id] = node;
            }
            if !has_changed {
                return Ok(None);
            }
            write(&builder.tree, &document, Style::default(), &mut text);
            Schema::from_text(&text).map(Some)
        })
    }
}

/// A keyword that the schema has already wins over a sentence.
fn obey_description<'a>(builder: &TreeBuilder<'a>, node: &mut Node<'a>) {
    let Some(description) = node.description else {
        return;
    };
    for told in sentences::read(builder.arena, description) {
        match told {
            // On the wire an absent property may be `null`, so a count of properties is not one of keys.
            Told::Check(check) if check.binds() == Types::OBJECT && !node.members().is_empty() => {}
            Told::Check(check) => add_check(builder, node, check),
            Told::Listed(_) => add_check(builder, node, Check::Bound(Keyword::MaxItems, "1")),
            Told::OneOf(literals) => node.literals = node.literals.or(Some(literals)),
            Told::JsonText(types) if node.types.is_some_and(|wire| wire.meets(Types::STRING)) => {
                let emptiest = Json::String(if types == Types::ARRAY { "[]" } else { "{}" });
                node.literals = node.literals.or(Some(builder.slice(&[emptiest])));
            }
            Told::JsonText(_) => {}
        }
    }
}

/// What a model knows of a value from its description and its names, beyond single keywords.
fn described_rules(schema: Subschema) -> Vec<Value> {
    let description = schema
        .annotation(Keyword::Description)
        .and_then(Json::as_str);
    let description = description.unwrap_or_default();
    let mut rules = sentences::read_logic(description);
    // In a union, the sentence is about its string.
    let is_told = |types: &Types| description.contains(sentences::json_text(*types));
    let text_types = [Types::OBJECT, Types::ARRAY, Types::ALL]
        .into_iter()
        .find(is_told);
    if let Some(types) = text_types.filter(|_| schema.literals().is_none()) {
        let emptiest = if types == Types::ARRAY { "[]" } else { "{}" };
        rules.push(json!({"if": {"type": "string"}, "then": {"const": emptiest}}));
    }
    // A tuple leaves out no position before one that it has.
    let names: Vec<&str> = schema.properties().map(|property| property.name).collect();
    if names.starts_with(&["item_1", "item_2"]) {
        let positions = names
            .windows(2)
            .take_while(|pair| pair[1].starts_with("item_"));
        rules.extend(
            positions.map(|pair| json!({"if": having([pair[1]]), "then": having([pair[0]])})),
        );
    }
    rules
}

fn add_check<'a>(builder: &TreeBuilder<'a>, node: &mut Node<'a>, check: Check<'a>) {
    if node
        .checks
        .iter()
        .all(|other| other.keyword() != check.keyword())
    {
        node.checks = builder.collect(node.checks.iter().copied().chain([check]));
    }
}

/// A check that shapes an object or holds a schema always counts as enforced.
fn is_enforced(check: Check, dialect: &Dialect) -> bool {
    let objection = match check {
        Check::Bound(keyword, limit) if check.binds() != Types::OBJECT => {
            dialect.objection(keyword, "", amount(limit))
        }
        Check::Pattern(word) | Check::Format(word) => dialect.objection(check.keyword(), word, 0),
        Check::Unique => dialect.objection(Keyword::UniqueItems, "", 0),
        _ => return true,
    };
    dialect.treatment == Treatment::Enforced && objection.is_none()
}
