//! The typed tree that every pass works on.
//!
//! Nodes sit in one vector and name each other by [`Id`], so a pass can change one in place and a
//! merge can share children. Everything that they borrow sits in one arena.

mod admit;
mod carry;
mod check;
mod document;
mod lookup;
mod node;
mod relation;

use std::ops::{Index, IndexMut};

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

pub(crate) use admit::Strictness;
pub(crate) use carry::{Carry, Emptiness, Presence, Streaming};
pub(crate) use check::Check;
pub(crate) use document::Document;
pub(crate) use lookup::Lookup;
pub(crate) use node::{Node, Note, Property};

use crate::change::{LogEntry, Rule};
use crate::keyword::Keyword;
use crate::names::Names;
use crate::pattern::Matcher;
use crate::place::{Place, Segment};
use crate::types::Types;

/// A node of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u32);

impl Id {
    /// The schema `true`.
    pub const ANY: Id = Id(0);
    /// The schema `false`.
    pub const NEVER: Id = Id(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_boolean(self) -> bool {
        self <= Id::NEVER
    }
}

/// The name under which a reference's target is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition<'a> {
    pub name: &'a str,
    /// Its position among the user's definitions; `None` for one of ours, which comes after.
    pub position: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    pub definitions: HashMap<Id, Definition<'a>>,
    pub matcher: Matcher,
}

impl<'a> Tree<'a> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node so far, reachable or not.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        self.ids_from(Id::ANY)
    }

    /// The nodes made since this one, itself included.
    pub fn ids_from(&self, first: Id) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (first.0..self.nodes.len() as u32).map(Id)
    }

    /// Follows references to the node that says something.
    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(target) = self[id].reference {
            id = target;
        }
        id
    }

    pub fn resolved(&self, id: Id) -> &Node<'a> {
        &self[self.resolve(id)]
    }

    /// Every node that the roots lead to, once each, nearest first.
    pub fn reachable(&self, roots: &[Id]) -> Vec<Id> {
        let mut seen = vec![false; self.len()];
        let mut found: Vec<Id> = Vec::with_capacity(self.len() / 2);
        let mut add = |found: &mut Vec<Id>, id: Id| {
            if !std::mem::replace(&mut seen[id.index()], true) {
                found.push(id);
            }
        };
        roots.iter().for_each(|&root| add(&mut found, root));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            self[id].for_each_child(|child| add(&mut found, child));
            self[id]
                .reference
                .into_iter()
                .for_each(|target| add(&mut found, target));
            next += 1;
        }
        found
    }

    /// By node: whether nothing under it is carried or renamed.
    pub fn plain_nodes(&self) -> Vec<bool> {
        self.plain_nodes_but(|_| false)
    }

    /// The same, where a node that `is_special` is not plain either.
    pub fn plain_nodes_but(&self, is_special: impl Fn(Id) -> bool) -> Vec<bool> {
        let mut holders = vec![Vec::new(); self.len()];
        let (mut plain, mut pending) = (vec![true; self.len()], Vec::new());
        for id in self.ids() {
            let node = &self[id];
            node.parts()
                .chain(node.union.iter().copied())
                .chain(node.reference)
                .for_each(|part| holders[part.index()].push(id));
            if is_special(id)
                || node.carry != Carry::Itself
                || node
                    .members()
                    .iter()
                    .any(|own| own.presence != Presence::Plain || own.name != own.original)
            {
                pending.push(id);
            }
        }
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut plain[id.index()], false) {
                pending.append(&mut holders[id.index()]);
            }
        }
        plain
    }

    /// The definitions that these nodes refer to, in the order in which they are written.
    pub fn referenced_by(&self, nodes: &[Id]) -> Vec<Id> {
        let mut seen = HashSet::default();
        let targets = nodes.iter().filter_map(|&id| self[id].reference);
        let mut targets: Vec<Id> = targets.filter(|&target| seen.insert(target)).collect();
        targets.sort_by_key(|id| {
            self.definitions
                .get(id)
                .and_then(|d| d.position)
                .unwrap_or(usize::MAX)
        });
        targets
    }
}

impl<'a> Index<Id> for Tree<'a> {
    type Output = Node<'a>;
    fn index(&self, id: Id) -> &Node<'a> {
        &self.nodes[id.index()]
    }
}

/// A tree under construction, with its arena and the account of changes.
pub(crate) struct TreeBuilder<'a> {
    pub arena: &'a Bump,
    pub tree: Tree<'a>,
    pub log: Vec<LogEntry<'a>>,
    pub definition_names: Names<'a>,
}

/// A moment in the making of a [`TreeBuilder`].
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    /// The first node made after it.
    pub next: Id,
    changes: usize,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(arena: &'a Bump, capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity + 2);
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

    /// A builder with room for the nodes that a schema of this length usually has.
    pub fn for_text(arena: &'a Bump, text: &str) -> Self {
        TreeBuilder::new(arena, text.len() / 40 + 8)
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
            self.definition_names = self.tree.definitions.values().map(|own| own.name).collect();
        }
        self.log.truncate(mark.changes);
    }

    pub fn record(&mut self, rule: Rule, at: Place<'a>, subject: &'a str) {
        self.log.push(LogEntry { rule, at, subject });
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> &'a [T] {
        bumpalo::collections::Vec::from_iter_in(items, self.arena).into_bump_slice()
    }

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

    /// Sets the properties, and `required` to match them.
    pub fn set_properties(&self, node: &mut Node<'a>, properties: &[Property<'a>]) {
        let required = || properties.iter().filter(|property| property.required);
        let as_before = |property: &Property| property.name == property.original;
        let was_required = node.members().iter().filter(|property| property.required);
        let is_unchanged = node.required.len() == required().count()
            && required().all(as_before)
            && was_required.map(|p| p.name).eq(required().map(|p| p.name));
        if !is_unchanged {
            node.required = self.collect(required().map(|property| property.name));
        }
        node.properties = Some(self.slice(properties));
    }

    /// Joins two descriptions, unless one already holds the other.
    pub fn join_text(&self, first: Option<&'a str>, second: Option<&'a str>) -> Option<&'a str> {
        match (first, second) {
            (Some(a), Some(b)) if a.contains(b) => first,
            (Some(a), Some(b)) if b.contains(a) => second,
            (Some(a), Some(b)) => Some(self.text(&[a, b].join("\n"))),
            _ => first.or(second),
        }
    }

    /// `inner` at the place of `outer`, with the annotations of both. Those of `outer` win.
    pub fn annotate(&self, inner: Node<'a>, outer: &Node<'a>) -> Node<'a> {
        let notes = if outer.notes.is_empty() || inner.notes.is_empty() {
            if outer.notes.is_empty() {
                inner.notes
            } else {
                outer.notes
            }
        } else {
            let is_new = |note: &&Note| outer.notes.iter().all(|own| own.name != note.name);
            self.collect(
                outer
                    .notes
                    .iter()
                    .chain(inner.notes.iter().filter(is_new))
                    .copied(),
            )
        };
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
}

/// A name for the schema at a place: the nearest key that is no keyword.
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
