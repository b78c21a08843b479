//! Free keys as a list of `{"key": ..., "value": ...}` entries, for providers that take no maps.

use super::annotations::describe_value_notes;
use super::codec::Encoded;
use super::map::FreeKeys;
use super::{Decoder, Encoder, Fault, Lowering, closed_object};
use crate::change::Rule;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::names::Names;
use crate::place::Place;
use crate::tree::{Carry, Check, Id, Lookup, Node, Presence, Property, Tree};
use crate::types::Types;

impl<'a> Lowering<'a, '_> {
    /// An object with nothing but free keys becomes the list itself.
    ///
    /// ```text
    /// before: {"type": "object", "additionalProperties": {"type": "integer"}}
    /// openai: {"type": "array", "items":
    ///             {"properties": {"key": {"type": "string"}, "value": {"type": "integer"}}, ...}}
    /// ```
    pub(super) fn map_as_entries(&mut self, node: &Node<'a>, group: FreeKeys<'a>) -> Node<'a> {
        let list = self.entry_list(node, group);
        let mut wire = Node {
            order: node.order,
            ..self.builder.annotate(list, node)
        };
        describe_value_notes(self.builder, &mut wire);
        let mut counts = Vec::new();
        let mut others = Vec::new();
        for &check in node.checks {
            match check {
                Check::Bound(Keyword::MinProperties, limit) => {
                    counts.push(Check::Bound(Keyword::MinItems, limit))
                }
                Check::Bound(Keyword::MaxProperties, limit) => {
                    counts.push(Check::Bound(Keyword::MaxItems, limit))
                }
                _ if self.key_schema(check).is_some() => {}
                _ if check.binds().meets(Types::OBJECT) => others.push(check),
                _ => {}
            }
        }
        self.keep_or_defer(&mut wire, &counts);
        self.defer(&mut wire, &others);
        wire
    }

    /// Beside the declared properties, each group of free keys gets a property that lists them.
    ///
    /// ```text
    /// before: {"properties": {"a": {"type": "string"}}, "additionalProperties": true}
    /// openai: {"properties": {"a": {...}, "other_properties": {"type": "array", ...}}, ...}
    /// ```
    pub(super) fn add_entry_lists(
        &mut self,
        node: &Node<'a>,
        groups: &[FreeKeys<'a>],
        properties: &mut Vec<Property<'a>>,
    ) {
        let mut names: Names = properties.iter().map(|property| property.name).collect();
        let wish = if properties.is_empty() {
            "entries"
        } else {
            "other_properties"
        };
        for &group in groups {
            let list = self.entry_list(node, group);
            let name = names.claim(self.builder.arena, wish, usize::MAX);
            properties.push(Property {
                presence: Presence::Spread,
                ..Property::new(name, self.builder.add(list), true)
            });
        }
    }

    fn entry_list(&mut self, object: &Node<'a>, group: FreeKeys<'a>) -> Node<'a> {
        self.builder.record(Rule::MapAsEntries, object.at, "");
        let key = self.entry_key(object, group.pattern);
        let wire_key = self.lower_node(key);
        let fields = [
            ("key", self.builder.add(wire_key)),
            ("value", self.add_part(group.values, object)),
        ];
        let entry = closed_object(self.builder, object.at, &fields);
        Node {
            items: Some(self.builder.add(entry)),
            carry: Carry::Entries(group.pattern),
            ..Node::of_type(object.at, Types::ARRAY)
        }
    }

    /// The schema of an entry's key: a string that meets the pattern and `propertyNames`.
    fn entry_key(&self, object: &Node<'a>, pattern: Option<&'a str>) -> Node<'a> {
        let mut checks = object.checks.iter();
        let names = checks
            .find_map(|&check| self.key_schema(check))
            .unwrap_or_default();
        let pattern = pattern.map(Check::Pattern);
        let key = Node {
            at: object.at,
            types: Some(Types::STRING),
            checks: self
                .builder
                .collect(pattern.iter().chain(names.checks).copied()),
            ..names
        };
        // Only a schema that some value meets can be lowered. The validator will refuse each key.
        if self.satisfiable.types(&self.builder.tree, &key).is_empty() {
            return Node::of_type(object.at, Types::STRING);
        }
        key
    }

    /// The schema of a `propertyNames` check, if an entry's key can take it over.
    pub(super) fn key_schema(&self, check: Check) -> Option<Node<'a>> {
        let Check::PropertyNames(id) = check else {
            return None;
        };
        let names = self.builder.tree.resolved(id);
        if names.is_composite() || !self.satisfiable.has(id) {
            return None;
        }
        Some(*names)
    }
}

/// The schemas of an entry's key and value.
fn entry_fields(tree: &Tree, list: &Node) -> [Id; 2] {
    match list.items.map(|entry| tree.resolved(entry).members()) {
        Some([key, value]) => [key.schema, value.schema],
        _ => [Id::ANY; 2],
    }
}

impl<'v> Encoder<'v> {
    /// Adds to `wire` the members that no declared property took. Each goes into the first list of
    /// entries that holds its key, or else stays a member.
    pub(super) fn extras(
        &self,
        node: &Node<'v>,
        mut extras: Vec<Member<'v>>,
        wire: &mut Vec<Member<'v>>,
        at: Place<'v>,
    ) -> Result<(), Fault<'v>> {
        for property in node.members() {
            if property.presence == Presence::Spread {
                let list = self.tree.resolved(property.schema);
                let listed: Vec<Member> = extras
                    .extract_if(.., |(key, _)| self.holds_key(list, key))
                    .collect();
                wire.push((property.name, self.entries(list, &listed, at)?));
            }
        }
        let mut declared = Lookup::new(node);
        for (key, value) in extras {
            let at = at.key(self.arena, key);
            let schema = self.tree.schema_of_extra(node, key).unwrap_or(Id::ANY);
            // A key that the wire uses for something else, such as an alias, is not free.
            if schema == Id::NEVER || declared.find(key).is_some() {
                return Err(undeclared(at));
            }
            wire.push((key, self.value(schema, value, at)?));
        }
        Ok(())
    }

    fn holds_key(&self, list: &Node, key: &str) -> bool {
        match list.carry {
            Carry::Entries(Some(pattern)) => self.tree.matcher.is_match(pattern, key),
            Carry::Entries(None) => true,
            _ => false,
        }
    }

    pub(super) fn entries(
        &self,
        list: &Node<'v>,
        members: &[Member<'v>],
        at: Place<'v>,
    ) -> Encoded<'v> {
        let [key_schema, value_schema] = entry_fields(self.tree, list);
        let mut entries = Vec::with_capacity(members.len());
        for &(key, value) in members {
            let at = at.key(self.arena, key);
            if !self.holds_key(list, key) {
                return Err(undeclared(at));
            }
            let entry = [
                ("key", self.value(key_schema, Json::String(key), at)?),
                ("value", self.value(value_schema, value, at)?),
            ];
            entries.push(Json::Object(self.slice(&entry)));
        }
        Ok(Json::Array(self.slice(&entries)))
    }
}

fn undeclared(at: Place) -> Fault {
    Fault::new(
        at,
        "the schema does not declare this property, so the wire schema has no place for it",
    )
}

impl<'v> Decoder<'v> {
    pub(super) fn entries(
        &mut self,
        list: &Node<'v>,
        entries: &[Json<'v>],
        at: Place<'v>,
    ) -> Json<'v> {
        let members: Vec<Member> = entries
            .iter()
            .filter_map(|&entry| self.entry(list, entry, at))
            .collect();
        self.refuse_repeats(&members, at);
        Json::Object(self.arena.alloc_slice_copy(&members))
    }

    /// The member that an entry stands for. A malformed entry gives `None` and a fault.
    pub(crate) fn entry(
        &mut self,
        list: &Node<'v>,
        entry: Json<'v>,
        at: Place<'v>,
    ) -> Option<Member<'v>> {
        let [key_schema, value_schema] = entry_fields(self.tree, list);
        if let Some(wire_key) = entry.get("key")
            && let Json::String(key) = self.value(key_schema, wire_key, at)
            && let Some(value) = entry.get("value")
            && entry.members().len() == 2
        {
            let at = at.key(self.arena, key);
            return Some((key, self.value(value_schema, value, at)));
        }
        self.fault(
            at,
            r#"each entry must have a string "key", a "value" and nothing else"#,
        );
        None
    }
}
