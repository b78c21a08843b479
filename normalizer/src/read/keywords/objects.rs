//! The keywords that describe the members of an object.

use bumpalo::collections::Vec as ArenaVec;

use super::{OpenNode, Reading};
use crate::change::Rule;
use crate::error::SchemaError;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::read::{Reader, mend};
use crate::tree::{Check, Lookup, Property};

impl<'a> Reader<'a, '_> {
    pub(super) fn object(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        match (keyword, value) {
            (Keyword::Required, _) => return Ok(self.required(open, value)),
            (Keyword::Properties, Json::Object(_)) => self.properties(open, value)?,
            (Keyword::Properties, Json::Null) if has_unindented_properties(open.json) => {
                return Ok(Reading::Senseless);
            }
            // Both stand for an empty table.
            (Keyword::Properties | Keyword::PatternProperties, Json::Null | Json::Array([])) => {
                self.note_misspelt(open, keyword);
            }
            (_, Json::Null) => return Ok(Reading::Senseless),
            (Keyword::AdditionalProperties, _) => {
                let schema = self.schema_under(open, keyword, value)?;
                // The schema of an unusable pattern may be there already, and stays.
                open.node.extras.get_or_insert(schema);
            }
            (Keyword::UnevaluatedProperties, _) => {
                let schema = self.schema_under(open, keyword, value)?;
                open.checks.push(Check::Unevaluated(keyword, schema));
            }
            (Keyword::PropertyNames, _) => {
                let schema = self.schema_under(open, keyword, value)?;
                open.checks.push(Check::PropertyNames(schema));
            }
            (Keyword::PatternProperties, Json::Object(table)) => {
                self.pattern_properties(open, table)?
            }
            (
                Keyword::Dependencies | Keyword::DependentRequired | Keyword::DependentSchemas,
                Json::Object(table),
            ) => self.dependencies(open, keyword, table)?,
            _ => return Ok(Reading::Senseless),
        }
        Ok(Reading::Understood)
    }

    fn properties(&mut self, open: &mut OpenNode<'a>, table: Json<'a>) -> Result<(), SchemaError> {
        let arena = self.builder.arena;
        let table_at = open.node.at.key(arena, "properties");
        let mut properties = ArenaVec::with_capacity_in(table.members().len(), arena);
        for &(name, json) in table.members() {
            // A brace closed one line too late leaves `required` among the properties.
            if name == "required" && lists_keys_of(table, json) {
                self.builder.record(Rule::RequiredFlag, table_at, "");
                open.required
                    .extend(json.items().iter().filter_map(|name| name.as_str()));
                continue;
            }
            let id = self.schema(json, table_at.key(arena, name), open.scope)?;
            // Draft 3 has `"required": true` on the property itself.
            if self.builder[id].order.contains(&Keyword::Required)
                && json.get("required").and_then(mend::flag) == Some(true)
            {
                open.required.push(name);
            }
            properties.push(Property::new(name, id, false));
        }
        open.properties = Some(properties);
        Ok(())
    }

    fn pattern_properties(
        &mut self,
        open: &mut OpenNode<'a>,
        table: &'a [Member<'a>],
    ) -> Result<(), SchemaError> {
        let arena = self.builder.arena;
        let at = open.node.at.key(arena, Keyword::PatternProperties.name());
        let mut patterns = Vec::new();
        for &(pattern, json) in table {
            let schema = self.schema(json, at.key(arena, pattern), open.scope)?;
            if let Some(usable) = self.usable_pattern(pattern, at) {
                patterns.push((usable, schema));
            } else {
                // Most often a glob. Its keys go unchecked, and its values keep their schema.
                self.builder.record(Rule::IgnoredValue, at, pattern);
                open.node.extras = Some(schema);
            }
        }
        open.node.patterns = self.builder.slice(&patterns);
        Ok(())
    }

    fn dependencies(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        table: &'a [Member<'a>],
    ) -> Result<(), SchemaError> {
        if keyword == Keyword::Dependencies {
            self.builder
                .record(Rule::OlderSpelling, open.node.at, keyword.name());
        }
        let arena = self.builder.arena;
        let at = open.node.at.key(arena, keyword.name());
        for &(name, json) in table {
            open.checks.push(match json {
                Json::Array(needed) => {
                    let needed = needed.iter().filter_map(|other| other.as_str());
                    Check::DependentRequired(name, self.builder.collect(needed))
                }
                Json::String(needed) => {
                    Check::DependentRequired(name, self.builder.slice(&[needed]))
                }
                _ => {
                    let schema = self.schema(json, at.key(arena, name), open.scope)?;
                    Check::DependentSchema(name, schema)
                }
            });
        }
        Ok(())
    }

    fn required(&mut self, open: &mut OpenNode<'a>, value: Json<'a>) -> Reading {
        match value {
            // The parent reads the flag, with its `properties`.
            _ if mend::flag(value).is_some() => {
                self.builder.record(Rule::RequiredFlag, open.node.at, "");
            }
            Json::Array(names) => return self.required_names(open, names),
            Json::String(name) => {
                self.note_misspelt(open, Keyword::Required);
                open.required.push(name);
            }
            Json::Null | Json::Object([]) => self.note_misspelt(open, Keyword::Required),
            _ => return Reading::Senseless,
        }
        Reading::Understood
    }

    /// Keeps the names in a list, even if other items of it make no sense.
    fn required_names(&mut self, open: &mut OpenNode<'a>, names: &[Json<'a>]) -> Reading {
        let mut reading = Reading::Understood;
        for &name in names {
            match name {
                Json::String(name) => open.required.push(name),
                Json::Number(name) => {
                    self.note_misspelt(open, Keyword::Required);
                    open.required.push(name);
                }
                _ => reading = Reading::Senseless,
            }
        }
        reading
    }

    pub(super) fn mark_required(&self, properties: &mut [Property<'a>], required: &[&'a str]) {
        if required.is_empty() {
            return;
        }
        let mut lookup = Lookup::among(self.builder.slice(properties));
        for position in required.iter().filter_map(|name| lookup.position(name)) {
            properties[position].required = true;
        }
    }
}

/// In YAML, properties that lost their indent stand beside an empty `properties`.
fn has_unindented_properties(schema: Json) -> bool {
    let mut siblings = schema.members().iter();
    siblings.any(|(_, sibling)| sibling.get("type").is_some())
}

/// Whether `list` is a list of nothing but keys of `table`.
fn lists_keys_of(table: Json, list: Json) -> bool {
    let is_key = |item: &Json| item.as_str().is_some_and(|name| table.get(name).is_some());
    matches!(list, Json::Array(items) if items.iter().all(is_key))
}
