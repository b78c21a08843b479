//! Keys that a schema does not name: kept, closed off, or carried as a list of entries.

use super::annotations::shows_values;
use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering, record, shed_simple_notes, tell};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::names::Names;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Check, Id, Lookup, Node, Presence, Property};
use crate::types::Types;

/// Free keys, with the pattern that they match if any, and the schema of their values.
type Group<'a> = (Option<&'a str>, Id);

impl<'a> Lowering<'a, '_> {
    /// Completes an object whose declared properties are lowered.
    pub(super) fn with_extras(
        &mut self,
        node: &Node<'a>,
        mut properties: Vec<Property<'a>>,
    ) -> Node<'a> {
        let dialect = self.dialect;
        // Closed, an object with too few properties for its `minProperties` would let no value pass.
        let needs_free_keys = node.members().is_empty()
            || node.count(Keyword::MinProperties) > Some(properties.len());
        let is_silent_map = needs_free_keys && node.patterns.is_empty() && node.extras.is_none();
        let extras = if is_silent_map {
            Some(Id::ANY)
        } else {
            node.extras
        };
        let patterns = node
            .patterns
            .iter()
            .map(|&(pattern, schema)| (Some(pattern), schema));
        let groups: Vec<Group> = patterns
            .chain(extras.map(|id| (None, id)))
            .filter(|own| self.satisfiable.has(own.1))
            .collect();

        let has_room = !properties.is_empty() || dialect.takes(Shape::EmptyObject);
        let takes_map =
            has_room && dialect.takes(Shape::Map) && dialect.takes(Keyword::AdditionalProperties);
        let is_native = |group: &Group| {
            takes_map
                && group.0.is_none_or(|pattern| {
                    dialect.takes(Keyword::PatternProperties)
                        && crate::pattern::is_taken(pattern, dialect)
                })
        };
        let mut wire = Node {
            types: Some(Types::OBJECT),
            required: node.required,
            properties: node.properties,
            ..node.annotations()
        };
        let mut checks = node.checks.to_vec();
        match groups[..] {
            [] if !has_room => return self.constant(node, Json::Object(&[])),
            _ if is_silent_map && has_room && dialect.takes(Shape::OpenObject) => {}
            _ if groups.iter().all(is_native) => self.native_extras(node, &groups, &mut wire),
            [(Some(pattern), schema)] if takes_map => {
                wire.extras = Some(self.part_id(schema, node));
                self.builder
                    .record(Rule::DeferredKeyword, node.at, "patternProperties");
                tell(
                    self.builder,
                    &mut wire,
                    &format!("Undeclared keys must match the pattern {pattern}"),
                );
            }
            [(None, schema)]
                if properties.is_empty() && self.builder.tree.resolved(schema).is_any() =>
            {
                return self.as_text(node, Types::OBJECT, "an object of any keys and values");
            }
            [group] if properties.is_empty() => return self.pure_map(node, group),
            _ => {
                wire.extras = Some(Id::NEVER);
                self.spread(node, &groups, &mut properties);
                checks.retain(|&check| self.key_schema(check).is_none());
            }
        }
        let root_needs_keyword =
            dialect.role == Role::Tool || !dialect.takes(Shape::RootWithoutProperties);
        let needs_keyword = wire.extras == Some(Id::NEVER) || self.depth == 0 && root_needs_keyword;
        if node.properties.is_some() || !properties.is_empty() || needs_keyword {
            self.builder.set_properties(&mut wire, &properties);
        }
        self.keep_or_defer(&mut wire, &checks);
        wire
    }

    fn native_extras(&mut self, node: &Node<'a>, groups: &[Group<'a>], wire: &mut Node<'a>) {
        let mut patterns = Vec::new();
        for &(pattern, schema) in groups {
            match pattern {
                Some(pattern) => patterns.push((pattern, self.part_id(schema, node))),
                None if schema == Id::ANY => wire.extras = Some(schema),
                None => wire.extras = Some(self.part_id(schema, node)),
            }
        }
        wire.patterns = self.builder.slice(&patterns);
        let takes_open = self.dialect.takes(Shape::OpenObject)
            && self.dialect.takes(Keyword::AdditionalProperties);
        if wire.extras.is_none() && (node.extras.is_some() || !takes_open) {
            wire.extras = Some(Id::NEVER);
            match node.extras {
                None if self.dialect.takes(Keyword::AdditionalProperties) => {
                    self.builder.record(Rule::ClosedObject, node.at, "")
                }
                Some(_) if !self.dialect.takes(Keyword::AdditionalProperties) => {
                    self.builder
                        .record(Rule::DroppedKeyword, node.at, "additionalProperties");
                }
                _ => {}
            }
        }
    }

    /// An object with nothing but free keys becomes the list itself.
    fn pure_map(&mut self, node: &Node<'a>, group: Group<'a>) -> Node<'a> {
        let entries = self.entries(node, group);
        let mut wire = Node {
            order: node.order,
            ..self.builder.annotate(entries, node)
        };
        shed_simple_notes(self.builder, &mut wire, |keyword| !shows_values(keyword));
        let (mut counts, mut others) = (Vec::new(), Vec::new());
        for &check in node
            .checks
            .iter()
            .filter(|&&check| self.key_schema(check).is_none())
        {
            match check {
                Check::Bound(Keyword::MinProperties, limit) => {
                    counts.push(Check::Bound(Keyword::MinItems, limit))
                }
                Check::Bound(Keyword::MaxProperties, limit) => {
                    counts.push(Check::Bound(Keyword::MaxItems, limit))
                }
                _ if check.binds().meets(Types::OBJECT) => others.push(check),
                _ => {}
            }
        }
        self.keep_or_defer(&mut wire, &counts);
        self.defer(&mut wire, &others);
        wire
    }

    /// Adds a list of entries for each group, beside the declared properties.
    fn spread(
        &mut self,
        node: &Node<'a>,
        groups: &[Group<'a>],
        properties: &mut Vec<Property<'a>>,
    ) {
        let mut names: Names = properties.iter().map(|property| property.name).collect();
        let wish = if properties.is_empty() {
            "entries"
        } else {
            "other_properties"
        };
        for &group in groups {
            let entries = self.entries(node, group);
            let name = names.claim(self.builder.arena, wish, usize::MAX);
            properties.push(Property {
                presence: Presence::Spread,
                ..Property::new(name, self.builder.add(entries), true)
            });
        }
    }

    fn entries(&mut self, node: &Node<'a>, (pattern, value): Group<'a>) -> Node<'a> {
        self.builder.record(Rule::MapAsEntries, node.at, "");
        let mut key = node
            .checks
            .iter()
            .find_map(|&check| self.key_schema(check))
            .unwrap_or_default();
        key.checks = self.builder.collect(
            pattern
                .map(Check::Pattern)
                .into_iter()
                .chain(key.checks.iter().copied()),
        );
        let key = Node {
            at: node.at,
            types: Some(Types::STRING),
            ..key
        };
        let key = if self.satisfiable.types(&self.builder.tree, &key).is_empty() {
            Node::of_type(node.at, Types::STRING)
        } else {
            key
        };
        let key = self.node(&key);
        let fields = [
            ("key", self.builder.add(key)),
            ("value", self.part_id(value, node)),
        ];
        let items = Some(self.builder.add(record(self.builder, node.at, &fields)));
        Node {
            items,
            carry: Carry::Entries(pattern),
            ..Node::of_type(node.at, Types::ARRAY)
        }
    }

    /// The schema of `propertyNames`, if an entry's key can take it over.
    fn key_schema(&self, check: Check) -> Option<Node<'a>> {
        let Check::PropertyNames(id) = check else {
            return None;
        };
        Some(*self.builder.tree.resolved(id))
            .filter(|names| !names.is_composite() && self.satisfiable.has(id))
    }
}

/// The schemas of an entry's key and value.
fn entry_fields(tree: &crate::tree::Tree, list: &Node) -> [Id; 2] {
    match list.items.map(|entry| tree.resolved(entry).members()) {
        Some([key, value]) => [key.schema, value.schema],
        _ => [Id::ANY; 2],
    }
}

impl<'v> Encoder<'v> {
    /// Places the members that no declared property took.
    pub(super) fn extras(
        &self,
        node: &Node<'v>,
        mut extras: Vec<Member<'v>>,
        wire: &mut Vec<Member<'v>>,
        at: Place<'v>,
    ) -> Result<(), Fault<'v>> {
        for property in node
            .members()
            .iter()
            .filter(|property| property.presence == Presence::Spread)
        {
            let list = self.tree.resolved(property.schema);
            let own: Vec<Member> = extras
                .extract_if(.., |member| self.holds_key(list, member.0))
                .collect();
            wire.push((property.name, self.entries(list, &own, at)?));
        }
        let mut declared = Lookup::new(node);
        for (key, value) in extras {
            let at = at.key(self.arena, key);
            match self.tree.schema_of_extra(node, key).unwrap_or(Id::ANY) {
                schema if schema != Id::NEVER && declared.find(key).is_none() => {
                    wire.push((key, self.value(schema, value, at)?))
                }
                _ => return Err(undeclared(at)),
            }
        }
        Ok(())
    }

    fn holds_key(&self, list: &Node, key: &str) -> bool {
        matches!(list.carry, Carry::Entries(pattern) if pattern.is_none_or(|pattern| self.tree.matcher.is_match(pattern, key)))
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

    pub(crate) fn entry(
        &mut self,
        list: &Node<'v>,
        entry: Json<'v>,
        at: Place<'v>,
    ) -> Option<Member<'v>> {
        let [key_schema, value_schema] = entry_fields(self.tree, list);
        let key = entry
            .get("key")
            .and_then(|key| self.value(key_schema, key, at).as_str());
        if let (Some(key), Some(value), 2) = (key, entry.get("value"), entry.members().len()) {
            return Some((
                key,
                self.value(value_schema, value, at.key(self.arena, key)),
            ));
        }
        self.fault(
            at,
            r#"each entry must have a string "key", a "value" and nothing else"#,
        );
        None
    }
}
