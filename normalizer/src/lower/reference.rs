//! References: kept, inlined, or unrolled where the dialect has no recursion.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{Allowance, Lowering, tell};
use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::shape::Shape;
use crate::tree::{Id, Node, Tree, TreeBuilder, name_of_place};

pub(super) struct References {
    inlines: bool,
    unrolls: bool,
    /// Wire definitions by source, copy and depth. One without recursion serves every copy.
    lowered: HashMap<(Id, Option<usize>, usize), Id>,
    /// The definitions being lowered, each with its copy.
    open: HashSet<(Id, usize)>,
    /// How many times the path to here has come back to a definition.
    copy: usize,
    /// Counts the uses of anything that depends on `copy`.
    recursive_uses: usize,
    named: HashSet<Id>,
    /// The least depth of each schema, where depth is rationed and definitions are shared.
    depths: HashMap<Id, usize>,
}

impl References {
    pub fn new(builder: &TreeBuilder, root: Id, dialect: &Dialect, allowance: Allowance) -> Self {
        let inlines = !dialect.takes(Keyword::Ref);
        let depths = if allowance.depth.is_some() && !inlines {
            least_depths(&builder.tree, root)
        } else {
            HashMap::default()
        };
        let (lowered, open, named) = Default::default();
        References {
            inlines,
            unrolls: inlines || !dialect.takes(Shape::Recursion),
            lowered,
            open,
            copy: 0,
            recursive_uses: 0,
            named,
            depths,
        }
    }
}

fn least_depths(tree: &Tree, root: Id) -> HashMap<Id, usize> {
    let (mut depths, mut pending) = (HashMap::default(), VecDeque::from([(root, 0)]));
    while let Some((id, depth)) = pending.pop_front() {
        if depths.contains_key(&id) {
            continue;
        }
        depths.insert(id, depth);
        tree[id]
            .in_place()
            .chain(tree[id].reference)
            .for_each(|same| pending.push_front((same, depth)));
        pending.extend(tree[id].parts().map(|part| (part, depth + 1)));
    }
    depths
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn reference(&mut self, node: &Node<'a>, target: Id) -> Node<'a> {
        let is_recursive = self.references.unrolls
            && self
                .references
                .open
                .contains(&(target, self.references.copy));
        let copy = self.references.copy + usize::from(is_recursive);
        if is_recursive {
            self.references.recursive_uses += 1;
            self.builder
                .record(Rule::Unrolled, node.at, self.name_of(target));
        }
        if copy >= self.allowance.copies {
            let mut wire = self.text_node(node, self.types_of(target));
            tell(
                self.builder,
                &mut wire,
                &format!(
                    "It is one more {}, like the one that holds it.",
                    self.name_of(target)
                ),
            );
            return wire;
        }
        let definition = self.definition(target, copy);
        if !self.references.inlines {
            return Node {
                reference: Some(definition),
                ..node.annotations()
            };
        }
        self.builder.record(Rule::InlinedReference, node.at, "");
        self.builder
            .annotate(self.builder[definition], &node.annotations())
    }

    /// The wire node for the target of a reference.
    pub(super) fn definition(&mut self, target: Id, copy: usize) -> Id {
        let references = &mut self.references;
        let depth = if references.inlines && self.allowance.depth.is_some() {
            self.depth
        } else {
            0
        };
        if let Some(&shared) = references.lowered.get(&(target, None, depth)) {
            return shared;
        }
        if let Some(&own) = references.lowered.get(&(target, Some(copy), depth)) {
            references.recursive_uses += 1;
            return own;
        }
        let wire = self.builder.add(Node::default());
        if references.unrolls {
            references.open.insert((target, copy));
        } else {
            references.lowered.insert((target, None, depth), wire);
        }
        let (outer_copy, uses) = (
            std::mem::replace(&mut references.copy, copy),
            references.recursive_uses,
        );
        let own_depth = references
            .depths
            .get(&target)
            .copied()
            .unwrap_or(self.depth);
        let outer_depth = std::mem::replace(&mut self.depth, own_depth);
        self.name(wire, target);

        let source = self.builder[target];
        self.builder[wire] = with_stack(|| self.node(&source));

        let references = &mut self.references;
        (references.copy, self.depth) = (outer_copy, outer_depth);
        if references.open.remove(&(target, copy)) {
            references.lowered.insert(
                (
                    target,
                    (references.recursive_uses > uses).then_some(copy),
                    depth,
                ),
                wire,
            );
        }
        wire
    }

    /// The first wire node of a definition has its name, and later copies are numbered.
    fn name(&mut self, wire: Id, source: Id) {
        match self.builder.tree.definitions.get(&source).copied() {
            _ if self.references.inlines => {}
            Some(own) if self.references.named.insert(source) => {
                _ = self.builder.tree.definitions.insert(wire, own)
            }
            _ => _ = self.builder.define(wire, self.name_of(source)),
        }
    }

    fn name_of(&self, source: Id) -> &'a str {
        self.builder
            .tree
            .definitions
            .get(&source)
            .map_or_else(|| name_of_place(self.builder[source].at), |own| own.name)
    }
}
