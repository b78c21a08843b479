//! Constraint merging: `allOf`, and the siblings of `$ref` and of unions. The meaning stays exact.
//!
//! A merge looks at one level. Where two parts constrain the same property, the property becomes
//! an `allOf` of both, which is merged when the walk gets there. That is what lets recursive
//! schemas merge at all.

use foldhash::HashMap;

use crate::arena::with_stack;
use crate::change::Rule;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::keyword::Keyword;
use crate::tree::{Check, Document, Id, Node, TreeBuilder};
use crate::types::Types;

/// The most nodes and properties that merging may make, on top of ten for each that was read.
const MAX_MERGED: usize = 200_000;
/// The most branches that multiplying two unions may give.
const MAX_PRODUCT: usize = 64;
/// The most properties that copying an object into the branches of its union may give.
const MAX_COPIES: usize = 2000;

/// What to do where parts cannot be merged into one schema, as with two patterns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Remainder {
    /// Merge the shapes, and keep the rest as checks.
    AsChecks,
    /// Leave the schema as it is written.
    AsWritten,
}

pub(crate) fn merge(
    builder: &mut TreeBuilder,
    document: &Document,
    remainder: Remainder,
) -> Result<(), SchemaError> {
    if !builder.tree.ids().any(|id| needs_merge(&builder[id])) {
        return Ok(());
    }
    let mut merger = Merger::new(builder, remainder);
    let (mut pending, mut seen) = (document.roots(), Vec::new());
    while let Some(id) = pending.pop() {
        seen.resize(merger.builder.tree.len(), false);
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        merger.flatten(id);
        let node = &merger.builder[id];
        if merger.is_spent() {
            let kind = SchemaErrorKind::TooLarge {
                what: "the expansion of `allOf` and unions",
                limit: merger.allowance,
            };
            return Err(kind.at(node.at.pointer()));
        }
        node.for_each_child(|child| pending.push(child));
        pending.extend(node.reference);
    }
    super::share::share(builder, document);
    Ok(())
}

fn needs_merge(node: &Node) -> bool {
    !node.all_of.is_empty()
        || node.is_composite() && node.constrains_directly()
        || node.reference.is_some() && !node.union.is_empty()
        || node
            .checks
            .iter()
            .any(|check| matches!(check, Check::Unevaluated(..)))
}

pub(super) struct Merger<'a, 'd> {
    pub(super) builder: &'d mut TreeBuilder<'a>,
    /// The node for each set of conjuncts, so that recursive merges end.
    conjunctions: HashMap<Vec<Id>, Id>,
    conjuncts: HashMap<Id, Vec<Id>>,
    flattened: foldhash::HashSet<Id>,
    remainder: Remainder,
    /// Counts the unions that became checks, and the meetings with a schema that was left as written.
    unmerged: usize,
    pub(super) spent: usize,
    allowance: usize,
}

impl<'a, 'd> Merger<'a, 'd> {
    fn new(builder: &'d mut TreeBuilder<'a>, remainder: Remainder) -> Self {
        let allowance = MAX_MERGED + 10 * builder.tree.len();
        let (conjunctions, conjuncts, flattened) = Default::default();
        Merger {
            builder,
            conjunctions,
            conjuncts,
            flattened,
            remainder,
            unmerged: 0,
            spent: 0,
            allowance,
        }
    }

    fn is_spent(&self) -> bool {
        self.spent > self.allowance
    }

    /// A node for the values that meet both. It is merged later.
    pub(super) fn both(&mut self, a: Id, b: Id) -> Id {
        let is_trivial = |id: Id| self.builder[id].is_any() && !self.builder[id].is_annotated();
        match (a, b) {
            _ if a == b || a == Id::NEVER || is_trivial(b) => return a,
            _ if b == Id::NEVER || is_trivial(a) => return b,
            _ => {}
        }
        let conjuncts_of = |id: Id| self.conjuncts.get(&id).cloned().unwrap_or_else(|| vec![id]);
        let mut parts = conjuncts_of(a);
        let new: Vec<Id> = conjuncts_of(b)
            .into_iter()
            .filter(|part| !parts.contains(part))
            .collect();
        parts.extend(new);
        let mut key = parts.clone();
        key.sort_unstable();
        if let Some(&known) = self.conjunctions.get(&key) {
            return known;
        }
        self.spent += parts.len();
        let id = self.builder.add(Node {
            at: self.builder[a].at,
            all_of: self.builder.slice(&parts),
            ..Node::default()
        });
        self.conjunctions.insert(key, id);
        self.conjuncts.insert(id, parts);
        id
    }

    /// Leaves a node that is a bare reference, a bare union, or has neither.
    fn flatten(&mut self, id: Id) {
        if !needs_merge(&self.builder[id]) || self.is_spent() {
            return;
        }
        let (node, before) = (self.builder[id], self.unmerged);
        if self.flattened.insert(id) {
            let merged = self.merged(node);
            let has_remainder = self.unmerged > before || crate::write::needs_all_of(merged.checks);
            if self.remainder == Remainder::AsChecks || !has_remainder {
                self.builder[id] = merged;
                if !self.conjuncts.contains_key(&id) {
                    self.builder.record(
                        Rule::MergedConstraints,
                        node.at,
                        merged_keyword(&node).name(),
                    );
                }
                return;
            }
        }
        self.unmerged += usize::from(node.is_composite());
    }

    fn merged(&mut self, node: Node<'a>) -> Node<'a> {
        let (unevaluated, checks): (Vec<Check>, Vec<Check>) = node
            .checks
            .iter()
            .partition(|check| matches!(check, Check::Unevaluated(..)));
        let mut merged = Node {
            reference: None,
            all_of: &[],
            union: &[],
            checks: self.builder.slice(&checks),
            ..node
        };
        let mut parts: Vec<Node> = node
            .reference
            .map(|target| Node::pointing_to(node.at, target))
            .into_iter()
            .collect();
        for &part in node.all_of {
            with_stack(|| self.flatten(part));
            parts.push(self.builder[part]);
        }
        if !node.union.is_empty() {
            parts.push(Node {
                exclusive: node.exclusive,
                ..Node::any_of(node.at, node.union)
            });
        }
        self.demote_surplus_unions(&mut parts);
        // Unions come last, so that it is known what their branches would have to repeat.
        parts.sort_by_key(|part| !part.union.is_empty());
        let spreads = unevaluated.is_empty();
        for part in parts {
            merged = with_stack(|| self.conjoin(merged, part, spreads));
        }
        for check in unevaluated {
            merged = self.close(merged, check);
        }
        merged
    }

    /// Where the unions among some parts are too many to multiply, only the first stays a union.
    fn demote_surplus_unions(&mut self, parts: &mut [Node<'a>]) {
        let opened: Vec<Node> = parts.iter().map(|&part| self.open(part)).collect();
        let product = opened.iter().fold(1, |product: usize, part| {
            product.saturating_mul(part.union.len().max(1))
        });
        let unions = parts
            .iter_mut()
            .zip(opened)
            .filter(|own| !own.1.union.is_empty() && product > MAX_PRODUCT);
        for (part, union) in unions.skip(1) {
            *part = self.demote(&union);
        }
    }

    /// The node behind any references, under the annotations on the way.
    fn open(&mut self, mut node: Node<'a>) -> Node<'a> {
        while let Some(target) = node.reference.filter(|_| !self.is_spent()) {
            self.flatten(target);
            let inner = self.builder[target];
            let is_own = |note: &&crate::tree::Note| {
                !matches!(
                    note.keyword,
                    Keyword::Schema | Keyword::Id | Keyword::LegacyId
                )
            };
            let notes = self
                .builder
                .collect(inner.notes.iter().filter(is_own).copied());
            node = self
                .builder
                .annotate(Node { notes, ..inner }, &node.annotations());
        }
        node
    }

    /// `spreads` is unset where `anyOf` must stay whole, since several branches may count at once.
    fn conjoin(&mut self, a: Node<'a>, b: Node<'a>, spreads: bool) -> Node<'a> {
        if b.is_any() || a.reference.is_some() && a.reference == b.reference {
            return Node {
                at: a.at,
                ..self.builder.annotate(
                    Node {
                        order: a.order,
                        ..self.builder.annotate(a.bare(), &b)
                    },
                    &a,
                )
            };
        }
        let (first, second) = (self.open(a), self.open(b));
        let must_stay_whole = |node: &Node| !spreads && !node.union.is_empty() && !node.exclusive;
        if !must_stay_whole(&second) && (a.is_any() || self.is_implied(&first, &second)) {
            return self.builder.annotate(b, &a);
        }
        if self.is_implied(&second, &first) {
            return self.conjoin(a, b.annotations(), spreads);
        }
        let (union, other) = match (first.union, second.union) {
            ([], []) => return self.intersect(first, second),
            ([], _) => (second, first),
            _ => (first, second),
        };
        let annotations = self
            .builder
            .annotate(second.annotations(), &first)
            .annotations();
        let merged = if !must_stay_whole(&union) && self.is_worth_spreading(&other, &union) {
            let (shared, other_leads) = (self.builder.add(other.bare()), first.union.is_empty());
            self.map_branches(union, |merger, branch| {
                let (a, b) = if other_leads {
                    (shared, branch)
                } else {
                    (branch, shared)
                };
                let id = merger.both(a, b);
                if id != a && id != b {
                    merger.builder[id].at = merger.builder[branch].at;
                }
                id
            })
        } else if other.union.is_empty() {
            let check = self.demote(&union);
            self.intersect(other.bare(), check)
        } else {
            let check = self.demote(&other);
            self.conjoin(union.bare(), check, true)
        };
        Node {
            at: a.at,
            order: a.order,
            ..self.builder.annotate(merged.bare(), &annotations)
        }
    }

    fn demote(&mut self, union: &Node<'a>) -> Node<'a> {
        self.unmerged += 1;
        let check = Check::Either {
            branches: union.union,
            exclusive: union.exclusive,
        };
        Node {
            at: union.at,
            checks: self.builder.slice(&[check]),
            ..Node::default()
        }
    }

    /// Whether `loose` says only `type`, and `strict` says as much already.
    fn is_implied(&mut self, loose: &Node<'a>, strict: &Node<'a>) -> bool {
        let only_type = !loose.constrains_beyond_type() && !loose.is_composite();
        only_type
            && strict.union.is_empty()
            && loose
                .types
                .unwrap_or(Types::ALL)
                .contains(strict.possible_types())
    }

    fn is_worth_spreading(&mut self, other: &Node<'a>, union: &Node<'a>) -> bool {
        let branches = self.branches(union);
        if !other.union.is_empty() {
            return branches.len() * self.branches(other).len() <= MAX_PRODUCT;
        }
        let is_affordable = branches.len() * other.members().len() <= MAX_COPIES;
        other.members().is_empty()
            || is_affordable && branches.iter().any(|branch| self.adds_shape(branch))
    }

    /// The branches, with those of unions that are branches. It stops once there are too many.
    fn branches(&mut self, union: &Node<'a>) -> Vec<Node<'a>> {
        let (mut pending, mut branches) = (union.union.to_vec(), Vec::new());
        while let Some(id) = pending.pop().filter(|_| branches.len() <= MAX_COPIES) {
            self.flatten(id);
            match self.open(self.builder[id]) {
                branch if branch.union.is_empty() => branches.push(branch),
                inner => pending.extend(inner.union),
            }
        }
        self.spent += branches.len();
        branches
    }

    /// Whether a branch says more of an object than which properties must be there.
    fn adds_shape(&self, branch: &Node) -> bool {
        branch.parts().any(|part| !self.builder[part].is_any())
            || branch.literals.is_some()
            || branch.types.is_some_and(|types| types != Types::OBJECT)
    }

    /// The union with each branch replaced and merged, less those that nothing can meet.
    fn map_branches(
        &mut self,
        union: Node<'a>,
        mut replace: impl FnMut(&mut Self, Id) -> Id,
    ) -> Node<'a> {
        let mut branches = Vec::with_capacity(union.union.len());
        for &branch in union.union {
            let id = replace(self, branch);
            with_stack(|| self.flatten(id));
            branches.extend(Some(id).filter(|&id| !self.builder[id].is_never()));
        }
        match branches[..] {
            [] => Node {
                types: Some(Types::NONE),
                ..union.annotations()
            },
            [only] => self.builder.annotate(self.builder[only], &union),
            _ => Node {
                union: self.builder.slice(&branches),
                ..union
            },
        }
    }

    /// Applies `unevaluatedProperties` or `unevaluatedItems` to everything that was merged.
    fn close(&mut self, node: Node<'a>, check: Check<'a>) -> Node<'a> {
        let Check::Unevaluated(keyword, schema) = check else {
            return node;
        };
        let mut node = self.open(node);
        let checks = self.builder.slice(&[check]);
        if !node.union.is_empty() {
            return self.map_branches(node, |merger, branch| {
                let (at, all_of) = (merger.builder[branch].at, merger.builder.slice(&[branch]));
                merger.builder.add(Node {
                    at,
                    all_of,
                    checks,
                    ..Node::default()
                })
            });
        }
        let evaluates = |check: &Check| match check {
            Check::Contains { .. } => keyword == Keyword::UnevaluatedItems,
            Check::Not(_) => false,
            check => check.in_place().next().is_some() || matches!(check, Check::Opaque(_)),
        };
        let depends_on_value = node.checks.iter().any(evaluates);
        let rest = if keyword == Keyword::UnevaluatedItems {
            &mut node.items
        } else {
            &mut node.extras
        };
        if rest.is_none() && !depends_on_value {
            *rest = Some(schema);
        } else if rest.is_none() && !node.checks.iter().any(|own| own.keyword() == keyword) {
            node.checks = self
                .builder
                .collect(node.checks.iter().copied().chain([check]));
        }
        node
    }
}

fn merged_keyword(node: &Node) -> Keyword {
    let unevaluated = node
        .checks
        .iter()
        .find(|check| matches!(check, Check::Unevaluated(..)));
    match () {
        () if !node.all_of.is_empty() => Keyword::AllOf,
        () if node.reference.is_some() => Keyword::Ref,
        () if !node.union.is_empty() => {
            if node.exclusive {
                Keyword::OneOf
            } else {
                Keyword::AnyOf
            }
        }
        () => unevaluated.map_or(Keyword::AllOf, |check| check.keyword()),
    }
}
