//! What an answer looks like from outside: its type and its keys. This tells it from other JSON in
//! a reply, from an echo of the schema, and from a wrapper around it.

use bumpalo::Bump;
use foldhash::HashSet;
use serde_json::Value;

use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::lenient::container_in;
use crate::likeness::is_alike;
use crate::repair::{Repair, RepairKind};
use crate::slip::near_miss;
use crate::tree::{Check, Id, Node, Tree};
use crate::types::Types;

/// Keys that say nothing of the value under them.
const NEUTRAL_KEYS: &[&str] = &[
    "answer",
    "args",
    "arguments",
    "body",
    "content",
    "data",
    "input",
    "inputs",
    "items",
    "json",
    "kwargs",
    "list",
    "object",
    "output",
    "parameter",
    "parameters",
    "params",
    "payload",
    "properties",
    "response",
    "result",
    "results",
    "root",
    "value",
    "values",
];

pub(crate) struct Expected {
    /// The types of the value in the user's shape.
    types: Types,
    wire_types: Types,
    /// The properties that the root declares, by the user's names and the wire's.
    names: HashSet<String>,
    /// Whether the root declares keys beyond those, as a map does.
    has_extras: bool,
    /// Whether each object that the root may be has a required property.
    requires_names: bool,
    /// The properties of the root that may hold an object or an array.
    container_names: HashSet<String>,
    title: Option<String>,
    /// Whether the answer is known by its required keys, whatever key it is wrapped in. Not so for
    /// a union, whose branches may differ only in that key.
    is_unmistakable: bool,
}

impl Expected {
    pub fn of(tree: &Tree, source: Id, wire: Id) -> Self {
        let root = tree.resolved(source);
        let title = root.note(Keyword::Title).and_then(Json::as_str);
        let leaves = tree.leaves(source);
        let objects = || {
            leaves
                .iter()
                .map(|&id| &tree[id])
                .filter(|leaf| leaf.possible_types().meets(Types::OBJECT))
        };
        let requires_names = objects().all(|object| !object.required.is_empty());
        let items_require_names = root
            .items
            .is_some_and(|items| !tree.resolved(items).required.is_empty());
        let mut expected = Expected {
            types: tree.types_of(source),
            wire_types: tree.types_of(wire),
            names: HashSet::default(),
            has_extras: objects().any(declares_nothing),
            requires_names,
            container_names: HashSet::default(),
            title: title.map(str::to_owned),
            is_unmistakable: (requires_names && objects().count() == 1) || items_require_names,
        };
        for id in tree.applied_in_place(source) {
            expected.add_keys_of(tree, &tree[id]);
        }
        expected.has_extras |= expected.names.is_empty() && expected.types.meets(Types::OBJECT);
        for leaf in tree.leaves(wire) {
            for property in tree[leaf].members() {
                expected.names.insert(property.name.to_owned());
            }
        }
        expected
    }

    fn add_keys_of(&mut self, tree: &Tree, node: &Node) {
        for property in node.members() {
            self.names.insert(property.name.to_owned());
            if tree.types_of(property.schema).meets(Types::CONTAINERS) {
                self.container_names.insert(property.name.to_owned());
            }
        }
        self.names
            .extend(node.required.iter().map(|&name| name.to_owned()));
        self.has_extras |= !node.patterns.is_empty()
            || node.extras.is_some_and(|extras| extras != Id::NEVER)
            || node.checks.iter().any(declares_extras);
    }

    /// Whether the model may give a value of this type.
    pub fn takes(&self, kind: Types) -> bool {
        (self.types | self.wire_types).contains(kind)
    }

    pub(crate) fn takes_scalars(&self) -> bool {
        !Types::CONTAINERS.contains(self.types)
    }

    /// Whether a value has the type of an answer, and if it is an object, its keys.
    pub(crate) fn could_be(&self, value: Json) -> bool {
        let is_foreign =
            || self.has_only_foreign_keys(value) && self.wrapped_in(None, value).is_none();
        self.takes(Types::of(value)) && !self.is_echo(value) && !is_foreign()
    }

    /// Whether broken JSON that starts with this text could be the answer.
    pub(crate) fn could_be_part_of(&self, text: &str) -> bool {
        self.has_extras
            || self.names.is_empty()
            || self.names.iter().any(|name| text.contains(name))
    }

    /// Whether the root has a property of this name that may hold an object or an array.
    pub(crate) fn has_container_named(&self, name: &str) -> bool {
        self.container_names.contains(name)
    }

    /// Why a value in the user's shape is no answer, though it may meet the schema.
    pub fn refusal(&self, value: Json) -> Option<&'static str> {
        if !self.types.meets(Types::OBJECT) || self.has_extras {
            None
        } else if self.is_echo(value) {
            Some("the reply repeats the schema, and gives no value for it")
        } else if self.has_only_foreign_keys(value) {
            Some("the object has none of the declared properties")
        } else {
            None
        }
    }

    /// Whether a streamed value may be a wrapper or no answer, which only `decode` finds out.
    pub fn needs_a_look(&self, value: &Value) -> bool {
        let Value::Object(members) = value else {
            return false;
        };
        let has_only_foreign_keys =
            !members.is_empty() && !members.keys().any(|key| self.names.contains(key));
        members.contains_key("properties")
            || (has_only_foreign_keys && (!self.has_extras || members.len() == 1))
    }

    /// Whether the root declares keys, and neither this one nor free ones.
    pub(crate) fn is_foreign_key(&self, key: &str) -> bool {
        !self.has_extras && !self.names.is_empty() && !self.names.contains(key)
    }

    fn has_declared_key(&self, value: Json) -> bool {
        value
            .members()
            .iter()
            .any(|(key, _)| self.names.contains(*key))
    }

    fn has_only_foreign_keys(&self, value: Json) -> bool {
        !self.has_extras && !value.members().is_empty() && !self.has_declared_key(value)
    }

    /// Whether a value is the schema itself. It may have declared keys, such as `title` or `type`.
    pub(crate) fn is_echo(&self, value: Json) -> bool {
        let Some(properties) = value.get("properties") else {
            return false;
        };
        if self.has_extras || !self.has_declared_key(properties) {
            return false;
        }
        let is_answered =
            |&(key, _): &Member| self.names.contains(key) && Keyword::of(key) == Keyword::Other;
        if value.members().iter().any(is_answered) {
            return false;
        }
        // Where the answer has a `properties` too, as GeoJSON does, an echo has a schema for it.
        if self.names.contains("properties")
            && !properties.get("properties").is_some_and(has_only_keywords)
        {
            return false;
        }
        let is_schema = |&(_, json): &Member| has_only_keywords(json);
        value.get("type") == Some(Json::String("object"))
            || properties.members().iter().all(is_schema)
    }

    /// The answer that an object holds under its only key. With an `arena`, that may be JSON text.
    fn wrapped_in<'v>(&self, arena: Option<&'v Bump>, value: Json<'v>) -> Option<Json<'v>> {
        let &[(key, inner)] = value.members() else {
            return None;
        };
        if self.names.contains(key) || !self.is_stray(key) || self.is_echo(value) {
            return None;
        }
        let inner = match (arena, inner) {
            (Some(arena), Json::String(text)) => container_in(arena, text).unwrap_or(inner),
            _ => inner,
        };
        let is_answer = match inner {
            Json::Array(_) => self.types.meets(Types::ARRAY) && !self.types.meets(Types::OBJECT),
            _ => self.has_declared_key(inner) && (!self.has_extras || self.requires_names),
        };
        if is_answer { Some(inner) } else { None }
    }

    /// Whether nothing is lost with a key around the answer. `exclude` or `Reject` may change what
    /// the value under it means, and what stands under `error` is a complaint.
    fn is_stray(&self, key: &str) -> bool {
        let is_declared = self
            .names
            .iter()
            .any(|name| is_alike(name, key) || near_miss(key, [name.as_str()]).is_some());
        // A template's placeholder, such as `$PARAMETER_NAME`, and no operator, such as `$not`.
        let is_placeholder = key.starts_with('$') && !key.contains(char::is_lowercase);
        let is_neutral = is_placeholder
            || NEUTRAL_KEYS.iter().any(|neutral| is_alike(neutral, key))
            || self.title.as_deref().is_some_and(|title| {
                is_alike(title, &key.replace('_', "")) || is_alike(title, key)
            });
        let is_complaint = key.to_ascii_lowercase().starts_with("error");
        !is_declared && (is_neutral || (self.is_unmistakable && !is_complaint))
    }

    /// Takes the answer out of JSON text, and out of one stray wrapper.
    pub(crate) fn unwrap<'v>(
        &self,
        arena: &'v Bump,
        mut value: Json<'v>,
        repairs: &mut Vec<Repair>,
    ) -> Json<'v> {
        if let Json::String(text) = value
            && !self.takes(Types::STRING)
            && let Some(container) = container_in(arena, text)
        {
            repairs.push(Repair::between(
                String::new(),
                RepairKind::JsonText,
                value,
                container,
            ));
            value = container;
        }
        if let Some(inner) = self.wrapped_in(Some(arena), value)
            && let [(key, _)] = value.members()
        {
            repairs.push(Repair::new("", RepairKind::WrapperKey, *key, ()));
            value = inner;
        }
        value
    }
}

/// Whether a value is an object of keywords and nothing else.
fn has_only_keywords(value: Json) -> bool {
    let is_keyword = |&(key, _): &Member| Keyword::of(key) != Keyword::Other;
    !value.members().is_empty() && value.members().iter().all(is_keyword)
}

/// Such an object takes any key.
fn declares_nothing(object: &Node) -> bool {
    object.members().is_empty() && object.all_of.is_empty() && object.extras.is_none()
}

fn declares_extras(check: &Check) -> bool {
    match *check {
        Check::Unevaluated(Keyword::UnevaluatedProperties, schema) => schema != Id::NEVER,
        other => matches!(other, Check::PropertyNames(_) | Check::Opaque(_)),
    }
}
