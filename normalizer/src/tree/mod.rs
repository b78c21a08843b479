//! The typed tree that every pass works on.
//!
//! Nodes sit in one vector and name each other by [`Id`], so a pass can change one in place and a
//! merge can share children. Everything that they borrow sits in one arena.
//!
//! One tree holds both the user's schema and the *wire* schema, which is what the provider gets.

mod admit;
mod builder;
mod carry;
mod check;
mod document;
mod lookup;
mod node;
mod relation;

use std::ops::Index;

use foldhash::{HashMap, HashSet};

pub(crate) use admit::Strictness;
pub(crate) use builder::{Mark, TreeBuilder, name_of_place};
pub(crate) use carry::{Carry, Emptiness, Presence, Streaming};
pub(crate) use check::Check;
pub(crate) use document::Document;
pub(crate) use lookup::Lookup;
pub(crate) use node::{Node, Note, Property};

use crate::pattern::Matcher;

/// A node of a [`Tree`]. A node that was made later has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u32);

impl Id {
    /// The schema `true`.
    pub const ANY: Id = Id(0);
    /// The schema `false`.
    pub const NEVER: Id = Id(1);

    pub fn index(self) -> usize {
        let Id(index) = self;
        index as usize
    }

    /// Whether it is the schema `true` or `false`.
    pub fn is_boolean(self) -> bool {
        matches!(self, Id::ANY | Id::NEVER)
    }
}

/// The name under which a reference's target is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition<'a> {
    pub name: &'a str,
    /// Its position among the user's definitions; `None` for one of ours, which comes after.
    pub position: Option<usize>,
}

/// All the nodes of a schema.
#[derive(Debug)]
pub(crate) struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    /// The name of each node that a reference may point to.
    pub definitions: HashMap<Id, Definition<'a>>,
    /// Matches strings against the patterns in the schema.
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
        let Id(start) = first;
        (start..self.nodes.len() as u32).map(Id)
    }

    /// Follows references until it reaches a node that is no reference.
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
        for &root in roots {
            add(&mut found, root);
        }
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            self[id].for_each_successor(|successor| add(&mut found, successor));
            next += 1;
        }
        found
    }

    /// For each node, by its index, whether it is *plain*: its values are the same on the wire as
    /// in the user's shape, all the way down. The decoder skips such nodes.
    pub fn plain_nodes(&self) -> Vec<bool> {
        self.plain_nodes_but(|_| false)
    }

    /// Like [`Self::plain_nodes`], but a node that `is_special` counts as not plain too.
    pub fn plain_nodes_but(&self, is_special: impl Fn(Id) -> bool) -> Vec<bool> {
        let mut parents = vec![Vec::new(); self.len()];
        let mut plain = vec![true; self.len()];
        let mut pending = Vec::new();
        for id in self.ids() {
            let node = &self[id];
            let branches = node.union.iter().copied();
            for child in node.parts().chain(branches).chain(node.reference) {
                parents[child.index()].push(id);
            }
            if is_special(id) || !node.stands_for_itself() {
                pending.push(id);
            }
        }
        // Whatever holds a node that is not plain is not plain either.
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut plain[id.index()], false) {
                pending.append(&mut parents[id.index()]);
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
                .and_then(|definition| definition.position)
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
