//! References: kept, inlined, or unrolled where the dialect has no recursion.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{Allowance, Lowering, add_to_description};
use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::shape::Shape;
use crate::tree::{Id, Node, Tree, TreeBuilder, name_of_place};

/// What is known of references during one lowering.
pub(super) struct References {
    /// Whether the dialect lacks `$ref`.
    inlines: bool,
    /// Whether the dialect lacks recursion, so that a recursive definition is copied a few times.
    unrolls: bool,
    /// The wire node for each definition that was lowered.
    lowered: HashMap<Version, Id>,
    /// The definitions being lowered, each with the number of its copy.
    open: HashSet<(Id, usize)>,
    /// The number of the current copy: how often the path to here has come back to a definition.
    copy: usize,
    /// Goes up whenever something is used that depends on `copy`. If it stays the same while a
    /// definition is lowered, the result serves every copy.
    recursive_uses: usize,
    /// The user's definitions whose name a wire node has taken.
    named: HashSet<Id>,
    /// The least depth at which each schema is used. It is filled in only where depth is limited
    /// and one wire definition serves all its uses.
    depths: HashMap<Id, usize>,
}

/// One of the ways in which a definition is lowered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Version {
    source: Id,
    /// The copy that it is for, or `None` if it serves every copy.
    copy: Option<usize>,
    /// The depth that it is inlined at, or 0 where depth makes no difference.
    depth: usize,
}

impl References {
    pub fn new(builder: &TreeBuilder, root: Id, dialect: &Dialect, allowance: Allowance) -> Self {
        let inlines = !dialect.takes(Keyword::Ref);
        let depths = if allowance.depth.is_some() && !inlines {
            least_depths(&builder.tree, root)
        } else {
            HashMap::default()
        };
        References {
            inlines,
            unrolls: inlines || !dialect.takes(Shape::Recursion),
            lowered: HashMap::default(),
            open: HashSet::default(),
            copy: 0,
            recursive_uses: 0,
            named: HashSet::default(),
            depths,
        }
    }
}

/// For each schema, the fewest objects and arrays on a path from the root to it.
fn least_depths(tree: &Tree, root: Id) -> HashMap<Id, usize> {
    let mut depths = HashMap::default();
    let mut pending = VecDeque::from([(root, 0)]);
    while let Some((id, depth)) = pending.pop_front() {
        if depths.contains_key(&id) {
            continue;
        }
        depths.insert(id, depth);
        for at_same_depth in tree[id].in_place().chain(tree[id].reference) {
            pending.push_front((at_same_depth, depth));
        }
        pending.extend(tree[id].parts().map(|part| (part, depth + 1)));
    }
    depths
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn reference(&mut self, node: &Node<'a>, target: Id) -> Node<'a> {
        let copy = self.unroll(node, target);
        if copy >= self.allowance.copies {
            return self.end_recursion(node, target);
        }
        let definition = self.definition(target, copy);
        if self.references.inlines {
            return self.inline(node, definition);
        }
        Node {
            reference: Some(definition),
            ..node.annotations()
        }
    }

    /// The number of the copy of `target` that a reference should lead to. Where the provider has
    /// no recursion, as at Anthropic, a reference back into a definition leads to its next copy.
    ///
    /// ```text
    /// before: {"properties": {"next": {"$ref": "#"}}}
    /// anthropic: {"properties": {"next": {"$ref": "#/$defs/Root_2"}}, ...}
    /// ```
    fn unroll(&mut self, node: &Node<'a>, target: Id) -> usize {
        let copy = self.references.copy;
        if !self.references.unrolls || !self.references.open.contains(&(target, copy)) {
            return copy;
        }
        self.references.recursive_uses += 1;
        self.builder
            .record(Rule::Unrolled, node.at, self.name_of(target));
        copy + 1
    }

    /// Below the last copy, the rest of a recursive value travels as JSON text.
    fn end_recursion(&mut self, node: &Node<'a>, target: Id) -> Node<'a> {
        let mut wire = self.text_node(node, self.types_of(target));
        let name = self.name_of(target);
        let sentence = format!("It is one more {name}, like the one that holds it.");
        add_to_description(self.builder, &mut wire, &sentence);
        wire
    }

    /// Puts a wire definition in the place of a reference to it.
    ///
    /// ```text
    /// before: {"items": {"$ref": "#/$defs/A"}, "$defs": {"A": {"type": "string"}}}
    /// gemini-openapi: {"type": "array", "items": {"type": "string"}}
    /// ```
    pub(super) fn inline(&mut self, reference: &Node<'a>, definition: Id) -> Node<'a> {
        self.builder
            .record(Rule::InlinedReference, reference.at, "");
        self.builder
            .annotate(self.builder[definition], &reference.annotations())
    }

    /// The wire node for one copy of the target of a reference. It is lowered on first use.
    pub(super) fn definition(&mut self, source: Id, copy: usize) -> Id {
        let references = &mut self.references;
        let depth_matters = references.inlines && self.allowance.depth.is_some();
        let depth = if depth_matters { self.depth } else { 0 };
        let for_every_copy = Version {
            source,
            copy: None,
            depth,
        };
        let for_this_copy = Version {
            copy: Some(copy),
            ..for_every_copy
        };
        if let Some(&wire) = references.lowered.get(&for_every_copy) {
            return wire;
        }
        if let Some(&wire) = references.lowered.get(&for_this_copy) {
            references.recursive_uses += 1;
            return wire;
        }
        let wire = self.builder.add(Node::default());
        if !references.unrolls {
            // It is entered before it is lowered, so that it can refer to itself.
            references.lowered.insert(for_every_copy, wire);
            self.lower_definition(source, copy, wire);
            return wire;
        }
        let uses_before = references.recursive_uses;
        references.open.insert((source, copy));
        self.lower_definition(source, copy, wire);
        let references = &mut self.references;
        if references.open.remove(&(source, copy)) {
            let is_recursive = references.recursive_uses > uses_before;
            let version = if is_recursive {
                for_this_copy
            } else {
                for_every_copy
            };
            references.lowered.insert(version, wire);
        }
        wire
    }

    /// Fills in `wire`, with the copy and the depth set to those of the definition meanwhile.
    fn lower_definition(&mut self, source: Id, copy: usize, wire: Id) {
        let outer_copy = std::mem::replace(&mut self.references.copy, copy);
        let outer_depth = self.depth;
        if let Some(&least_depth) = self.references.depths.get(&source) {
            self.depth = least_depth;
        }
        if !self.references.inlines {
            self.name_definition(wire, source);
        }
        let node = self.builder[source];
        self.builder[wire] = with_stack(|| self.lower_node(node));
        self.references.copy = outer_copy;
        self.depth = outer_depth;
    }

    /// The first wire node of a definition takes its name, and later copies are numbered.
    fn name_definition(&mut self, wire: Id, source: Id) {
        if let Some(&definition) = self.builder.tree.definitions.get(&source)
            && self.references.named.insert(source)
        {
            self.builder.tree.definitions.insert(wire, definition);
        } else {
            self.builder.define(wire, self.name_of(source));
        }
    }

    fn name_of(&self, source: Id) -> &'a str {
        match self.builder.tree.definitions.get(&source) {
            Some(definition) => definition.name,
            None => name_of_place(self.builder[source].at),
        }
    }
}
