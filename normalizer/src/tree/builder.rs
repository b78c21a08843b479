//! Adding to a tree and changing it.

use std::ops::{Index, IndexMut};

use bumpalo::Bump;
use foldhash::HashMap;

use super::{Definition, Id, Node, Note, Property, Tree};
use crate::change::{LogEntry, Rule};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::names::Names;
use crate::pattern::Matcher;
use crate::place::{Place, Segment};
use crate::types::Types;

/// Each object of a schema gives about this many nodes: its own, and those for the wire.
const NODES_PER_OBJECT: usize = 3;
/// Room for the nodes that even the shortest schema needs.
const SPARE_NODES: usize = 8;

/// A tree under construction, with its arena and the log of changes.
pub(crate) struct TreeBuilder<'a> {
    pub arena: &'a Bump,
    pub tree: Tree<'a>,
    pub log: Vec<LogEntry<'a>>,
    pub definition_names: Names<'a>,
}

/// A state of a [`TreeBuilder`] that it can be rewound to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    /// The first node made after it.
    pub next: Id,
    /// How long the log was.
    changes: usize,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(arena: &'a Bump, capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity + 2);
        // These two are `Id::ANY` and `Id::NEVER`.
        nodes.extend([
            Node::default(),
            Node::of_type(Place::default(), Types::NONE),
        ]);
        let tree = Tree {
            nodes,
            definitions: HashMap::default(),
            matcher: Matcher::default(),
        };
        TreeBuilder {
            arena,
            tree,
            log: Vec::with_capacity(capacity / 2),
            definition_names: Names::default(),
        }
    }

    /// A builder with room for the nodes that a schema of this size usually has.
    pub fn for_schema(arena: &'a Bump, schema: Json) -> Self {
        TreeBuilder::new(arena, objects_in(schema) * NODES_PER_OBJECT + SPARE_NODES)
    }

    pub fn add(&mut self, node: Node<'a>) -> Id {
        self.tree.nodes.push(node);
        Id(self.tree.nodes.len() as u32 - 1)
    }

    pub fn mark(&self) -> Mark {
        Mark {
            next: Id(self.tree.len() as u32),
            changes: self.log.len(),
        }
    }

    /// Forgets the nodes, names and changes that came after a mark.
    pub fn rewind(&mut self, mark: Mark) {
        if self.tree.len() > mark.next.index() {
            self.tree.nodes.truncate(mark.next.index());
            self.tree.definitions.retain(|&id, _| id < mark.next);
            let definitions = self.tree.definitions.values();
            self.definition_names = definitions.map(|definition| definition.name).collect();
        }
        self.log.truncate(mark.changes);
    }

    /// Logs a change. `subject` fills the `{}` in the rule's summary.
    pub fn record(&mut self, rule: Rule, at: Place<'a>, subject: &'a str) {
        self.log.push(LogEntry { rule, at, subject });
    }

    /// Copies items into the arena.
    pub fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// Collects items into the arena.
    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> &'a [T] {
        bumpalo::collections::Vec::from_iter_in(items, self.arena).into_bump_slice()
    }

    /// Copies text into the arena.
    pub fn text(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    /// Names a node after `wish`, so that references to it can be written.
    pub fn define(&mut self, id: Id, wish: &str) -> &'a str {
        let name = self.definition_names.claim_definition(self.arena, wish);
        self.tree.definitions.insert(
            id,
            Definition {
                name,
                position: None,
            },
        );
        name
    }

    /// Moves a node into a definition, and leaves a reference in its place.
    pub fn outline(&mut self, id: Id) {
        let node = self[id];
        let moved = self.add(node);
        let name = self.define(moved, name_of_place(node.at));
        self[id] = Node::pointing_to(node.at, moved);
        self.record(Rule::MovedDefinition, node.at, name);
    }

    /// Sets the properties, and `required` to match them. If the same properties are required as
    /// before, `required` keeps the order that the user wrote.
    pub fn set_properties(&self, node: &mut Node<'a>, properties: &[Property<'a>]) {
        let required = || properties.iter().filter(|property| property.required);
        let old_names = node.required_members().map(|property| property.name);
        let is_unchanged = node.required.len() == required().count()
            && required().all(|property| property.name == property.original)
            && old_names.eq(required().map(|property| property.name));
        if !is_unchanged {
            node.required = self.collect(required().map(|property| property.name));
        }
        node.properties = Some(self.slice(properties));
    }

    /// Joins two descriptions, unless one already holds the other.
    pub fn join_text(&self, first: Option<&'a str>, second: Option<&'a str>) -> Option<&'a str> {
        match (first, second) {
            (Some(first), Some(second)) if first.contains(second) => Some(first),
            (Some(first), Some(second)) if second.contains(first) => Some(second),
            (Some(first), Some(second)) => Some(self.text(&[first, second].join("\n"))),
            _ => first.or(second),
        }
    }

    /// `inner` at the place of `outer`, with the annotations of both. Those of `outer` win.
    pub fn annotate(&self, inner: Node<'a>, outer: &Node<'a>) -> Node<'a> {
        let notes = self.join_notes(outer.notes, inner.notes);
        let description = self.join_text(outer.description, inner.description);
        let order = if outer.is_annotated() || outer.constrains_directly() {
            outer.order
        } else {
            inner.order
        };
        Node {
            at: outer.at,
            description,
            notes,
            order,
            ..inner
        }
    }

    /// All the `outer` notes, and then the `inner` ones that have other names.
    fn join_notes(&self, outer: &'a [Note<'a>], inner: &'a [Note<'a>]) -> &'a [Note<'a>] {
        if outer.is_empty() {
            return inner;
        }
        if inner.is_empty() {
            return outer;
        }
        let is_new = |note: &&Note| outer.iter().all(|existing| existing.name != note.name);
        self.collect(outer.iter().chain(inner.iter().filter(is_new)).copied())
    }
}

fn objects_in(json: Json) -> usize {
    match json {
        Json::Object(members) => members
            .iter()
            .fold(1, |count, &(_, member)| count + objects_in(member)),
        Json::Array(items) => items.iter().copied().map(objects_in).sum(),
        _ => 0,
    }
}

/// A name for the schema at a place: the nearest key that is no keyword. For
/// `/properties/tags/items` that is `tags`.
pub(crate) fn name_of_place<'a>(at: Place<'a>) -> &'a str {
    let mut keys = at.steps().filter_map(|step| match step {
        Segment::Key(key) => Some(key),
        Segment::Index(_) => None,
    });
    let is_structural = |key: &str| !Keyword::of(key).is_annotation() && key != "type";
    keys.find(|key| !is_structural(key)).unwrap_or("Root")
}

impl<'a> Index<Id> for TreeBuilder<'a> {
    type Output = Node<'a>;
    fn index(&self, id: Id) -> &Node<'a> {
        &self.tree[id]
    }
}

impl IndexMut<Id> for TreeBuilder<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        debug_assert!(
            !id.is_boolean(),
            "`true` and `false` are shared by the whole tree"
        );
        &mut self.tree.nodes[id.index()]
    }
}
