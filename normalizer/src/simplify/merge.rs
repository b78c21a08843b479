//! Constraint merging: `allOf`, and the siblings of `$ref` and of unions. The meaning stays exact.
//!
//! A merge looks at one level. Where two parts constrain the same property, the property becomes
//! an `allOf` of both, which is merged when the walk gets there. That is what lets recursive
//! schemas merge at all.

use foldhash::{HashMap, HashSet};

use super::conjoin::AnyOf;
use super::share::define_shared_nodes;
use super::unevaluated::is_unevaluated;
use crate::arena::with_stack;
use crate::change::Rule;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::keyword::Keyword;
use crate::tree::{Check, Document, Id, Node, Note, TreeBuilder};
use crate::write::needs_all_of;

/// How many nodes and properties merging may make, however small the schema is.
const BASE_ALLOWANCE: usize = 200_000;
/// How many more it may make for each node that was read.
const ALLOWANCE_PER_NODE: usize = 10;
/// Up to this many parts are merged one by one.
const LONG_LIST: usize = 32;

/// What to do where parts cannot be merged into one schema, as with two patterns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Remainder {
    /// Merge the shapes, and keep the rest as checks.
    AsChecks,
    /// Leave the schema as it is written.
    AsWritten,
}

/// Merges until each node is only a reference, only a union, or has neither. The later stages rely
/// on that, and many providers refuse `allOf` or keywords beside `$ref`.
///
/// ```text
/// before: {"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}
/// openai-compatible: {"properties": {"a": {}, "b": {}}}
/// ```
pub(crate) fn merge(
    builder: &mut TreeBuilder,
    document: &Document,
    remainder: Remainder,
) -> Result<(), SchemaError> {
    if !builder.tree.ids().any(|id| needs_merge(&builder[id])) {
        return Ok(());
    }
    let mut merger = Merger::new(builder, remainder);
    let mut pending = document.roots();
    let mut seen = Vec::new();
    while let Some(id) = pending.pop() {
        seen.resize(merger.builder.tree.len(), false);
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        merger.merge_in_place(id);
        let node = &merger.builder[id];
        if merger.is_spent() {
            let kind = SchemaErrorKind::TooLarge {
                what: "the expansion of `allOf` and unions",
                limit: merger.allowance,
            };
            return Err(kind.at(node.at.pointer()));
        }
        node.for_each_successor(|successor| pending.push(successor));
    }
    define_shared_nodes(builder, document);
    Ok(())
}

fn needs_merge(node: &Node) -> bool {
    !node.all_of.is_empty()
        || (node.is_composite() && node.constrains_directly())
        || (node.reference.is_some() && !node.union.is_empty())
        || node.checks.iter().any(is_unevaluated)
}

/// The state of one run of [`merge`].
pub(super) struct Merger<'a, 'd> {
    pub(super) builder: &'d mut TreeBuilder<'a>,
    remainder: Remainder,
    /// The `allOf` that [`Self::both`] made for each sorted list of parts. Using it again is what
    /// makes the merging of recursive schemas end.
    all_of_by_parts: HashMap<Vec<Id>, Id>,
    /// The parts of each such `allOf`.
    parts_by_all_of: HashMap<Id, Vec<Id>>,
    /// The nodes whose merge has begun.
    attempted: HashSet<Id>,
    /// Goes up whenever something stays unmerged: a union becomes a check, or a schema is met that
    /// was left as written.
    pub(super) unmerged: usize,
    /// The work so far, in nodes and properties.
    pub(super) spent: usize,
    /// The work after which the schema is refused as too large.
    allowance: usize,
}

impl<'a, 'd> Merger<'a, 'd> {
    fn new(builder: &'d mut TreeBuilder<'a>, remainder: Remainder) -> Self {
        Merger {
            allowance: BASE_ALLOWANCE + ALLOWANCE_PER_NODE * builder.tree.len(),
            builder,
            remainder,
            all_of_by_parts: HashMap::default(),
            parts_by_all_of: HashMap::default(),
            attempted: HashSet::default(),
            unmerged: 0,
            spent: 0,
        }
    }

    fn is_spent(&self) -> bool {
        self.spent > self.allowance
    }

    /// A node for the values that meet both. Mostly that is an `allOf`, to be merged later.
    pub(super) fn both(&mut self, left: Id, right: Id) -> Id {
        let says_nothing = |id: Id| self.builder[id].is_any() && !self.builder[id].is_annotated();
        if left == right || left == Id::NEVER || says_nothing(right) {
            return left;
        }
        if right == Id::NEVER || says_nothing(left) {
            return right;
        }
        let mut parts = self.parts_of(left);
        let mut new_parts = self.parts_of(right);
        new_parts.retain(|part| !parts.contains(part));
        parts.extend(new_parts);
        let mut sorted_parts = parts.clone();
        sorted_parts.sort_unstable();
        if let Some(&known) = self.all_of_by_parts.get(&sorted_parts) {
            return known;
        }
        self.spent += parts.len();
        let all_of = self.builder.add(Node {
            at: self.builder[left].at,
            all_of: self.builder.slice(&parts),
            ..Node::default()
        });
        self.all_of_by_parts.insert(sorted_parts, all_of);
        self.parts_by_all_of.insert(all_of, parts);
        all_of
    }

    /// The parts of an `allOf` that [`Self::both`] made. Any other node is its own only part.
    fn parts_of(&self, id: Id) -> Vec<Id> {
        self.parts_by_all_of
            .get(&id)
            .cloned()
            .unwrap_or_else(|| vec![id])
    }

    /// Replaces a node with its merged form, unless [`Remainder::AsWritten`] says to leave it.
    pub(super) fn merge_in_place(&mut self, id: Id) {
        if !needs_merge(&self.builder[id]) || self.is_spent() {
            return;
        }
        let node = self.builder[id];
        if self.attempted.insert(id) {
            let unmerged_before = self.unmerged;
            let merged = self.merged(node);
            let has_remainder = self.unmerged > unmerged_before || needs_all_of(merged.checks);
            if self.remainder == Remainder::AsChecks || !has_remainder {
                self.builder[id] = merged;
                let is_written_by_user = !self.parts_by_all_of.contains_key(&id);
                if is_written_by_user {
                    let keyword = merged_keyword(&node).name();
                    self.builder
                        .record(Rule::MergedConstraints, node.at, keyword);
                }
                return;
            }
        }
        if node.is_composite() {
            self.unmerged += 1;
        }
    }

    /// Starts from the node's own keywords, and merges its other parts in one by one.
    fn merged(&mut self, node: Node<'a>) -> Node<'a> {
        let (unevaluated, checks): (Vec<Check>, Vec<Check>) =
            node.checks.iter().copied().partition(is_unevaluated);
        let mut merged = Node {
            reference: None,
            all_of: &[],
            union: &[],
            checks: self.builder.slice(&checks),
            ..node
        };
        let mut parts = self.parts_to_merge(&node);
        self.keep_surplus_unions_as_checks(&mut parts);
        // Unions come last, so that it is known what their branches would have to repeat.
        parts.sort_by_key(|part| !part.union.is_empty());
        let any_of = if unevaluated.is_empty() {
            AnyOf::MayDistribute
        } else {
            AnyOf::StaysWhole
        };
        merged = self.conjoin_all(merged, &parts, any_of);
        for check in unevaluated {
            merged = self.apply_unevaluated(merged, check);
        }
        merged
    }

    /// Each step copies all that came before, so a long list of parts is merged by halves.
    fn conjoin_all(&mut self, first: Node<'a>, parts: &[Node<'a>], any_of: AnyOf) -> Node<'a> {
        let plain_count = parts.iter().take_while(|part| !part.is_composite()).count();
        if plain_count <= LONG_LIST {
            return parts.iter().fold(first, |merged, &part| {
                with_stack(|| self.conjoin(merged, part, any_of))
            });
        }
        let (left, right) = parts[..plain_count].split_at(plain_count / 2);
        let left = self.conjoin_all(first, left, any_of);
        let right = self.conjoin_all(right[0], &right[1..], any_of);
        let merged = self.conjoin(left, right, any_of);
        self.conjoin_all(merged, &parts[plain_count..], any_of)
    }

    /// A node's reference, the parts of its `allOf` and its union, each as a schema of its own.
    fn parts_to_merge(&mut self, node: &Node<'a>) -> Vec<Node<'a>> {
        let reference = node
            .reference
            .map(|target| Node::pointing_to(node.at, target));
        let mut parts = Vec::from_iter(reference);
        for &part in node.all_of {
            with_stack(|| self.merge_in_place(part));
            parts.push(self.builder[part]);
        }
        if !node.union.is_empty() {
            parts.push(Node {
                exclusive: node.exclusive,
                ..Node::any_of(node.at, node.union)
            });
        }
        parts
    }

    /// The merged node behind any references, with the annotations that were met on the way.
    pub(super) fn follow_references(&mut self, mut node: Node<'a>) -> Node<'a> {
        while let Some(target) = node.reference
            && !self.is_spent()
        {
            self.merge_in_place(target);
            let mut inner = self.builder[target];
            let may_be_copied = |note: &Note| !note.is_about_document();
            inner.notes = self
                .builder
                .collect(inner.notes.iter().copied().filter(may_be_copied));
            node = self.builder.annotate(inner, &node.annotations());
        }
        node
    }
}

/// The keyword to name when the merge of a node is reported.
fn merged_keyword(node: &Node) -> Keyword {
    if !node.all_of.is_empty() {
        Keyword::AllOf
    } else if node.reference.is_some() {
        Keyword::Ref
    } else if node.union.is_empty() {
        let unevaluated = node.checks.iter().copied().find(is_unevaluated);
        unevaluated.map_or(Keyword::AllOf, Check::keyword)
    } else if node.exclusive {
        Keyword::OneOf
    } else {
        Keyword::AnyOf
    }
}
