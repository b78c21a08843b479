//! Folding nullable and primitive unions into one schema with several types.

use foldhash::{HashMap, HashSet};

use crate::arena::with_stack;
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::tree::{Carry, Check, Id, Node, Note, TreeBuilder};
use crate::types::Types;

/// Folds each union that one schema can express. Pydantic and Zod write such unions for nullable
/// values and for enums.
///
/// ```text
/// before: {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}
/// openai-compatible: {"type": ["integer", "null"], "minimum": 1}
///
/// before: {"anyOf": [{"const": "a"}, {"const": "b"}]}
/// openai-compatible: {"type": "string", "enum": ["a", "b"]}
/// ```
pub(crate) fn fold(builder: &mut TreeBuilder) {
    let mut done = vec![false; builder.tree.len()];
    for id in builder.tree.ids() {
        fold_inner_first(builder, id, &mut done);
    }
}

fn fold_inner_first(builder: &mut TreeBuilder, id: Id, done: &mut [bool]) {
    if builder[id].union.is_empty() || done[id.index()] {
        return;
    }
    done[id.index()] = true;
    let node = builder[id];
    for &branch in node.union {
        with_stack(|| fold_inner_first(builder, branch, done));
    }
    let is_only_a_union =
        !node.constrains_directly() && node.reference.is_none() && node.all_of.is_empty();
    if is_only_a_union && let Some(folded) = fold_branches(builder, &node) {
        builder[id] = folded;
        builder.record(Rule::FoldedUnion, node.at, "");
    }
}

/// One schema for a node that is only a union. It is `None` if that would change the meaning, as
/// when one branch's `minimum` would come to apply to another branch's numbers.
pub(crate) fn fold_branches<'a>(builder: &TreeBuilder<'a>, union: &Node<'a>) -> Option<Node<'a>> {
    if let [only] = union.union {
        return Some(builder.annotate(builder[*only], union));
    }
    let branches = || union.union.iter().map(|&id| &builder[id]);
    if !branches().all(is_foldable) {
        return None;
    }
    let folding = Folding {
        builder,
        union,
        non_null: branches().filter(|branch| !is_null(branch)).collect(),
    };
    let mut folded = folding.constraints()?;
    folded.notes = folding.notes()?;
    folded.description = folding.description();
    Some(Node {
        order: union.order,
        ..builder.annotate(folded, union)
    })
}

/// A union that is being folded. A method returns `None` if its part cannot be.
struct Folding<'a, 't> {
    builder: &'t TreeBuilder<'a>,
    union: &'t Node<'a>,
    /// The branches that allow something other than `null`.
    non_null: Vec<&'t Node<'a>>,
}

/// A value of an enum, with the user's value that it stands for. They differ for an alias.
struct Literal<'a> {
    value: Json<'a>,
    meaning: Json<'a>,
}

impl<'a> Folding<'a, '_> {
    fn branches(&self) -> impl Iterator<Item = &Node<'a>> {
        self.union.union.iter().map(|&id| &self.builder[id])
    }

    /// Whether the union is more than one schema that may also be `null`.
    fn has_alternatives(&self) -> bool {
        self.non_null.len() > 1
    }

    /// The types, literals and checks of all the branches, in one node.
    fn constraints(&self) -> Option<Node<'a>> {
        let is_enum = self.non_null.iter().any(|branch| branch.literals.is_some());
        let mut folded = self
            .non_null
            .first()
            .map_or_else(Node::default, |branch| branch.bare());
        let mut types = Types::NONE;
        let mut literals = Vec::new();
        let mut checks = Vec::new();
        for branch in self.branches() {
            let branch_types = types_to_declare(branch);
            let shares_only_null = !self.union.exclusive && types & branch_types == Types::NULL;
            let overlaps = types.widened().meets(branch_types) && !shares_only_null;
            let can_fold = if is_null(branch) {
                literals.push(Literal {
                    value: Json::Null,
                    meaning: Json::Null,
                });
                !overlaps
            } else if let Some(values) = branch.literals {
                literals.extend(values.iter().map(|&value| Literal {
                    value,
                    meaning: branch.carry.meaning(value),
                }));
                branch.checks.is_empty() || !self.has_alternatives()
            } else {
                !is_enum && !overlaps
            };
            if !can_fold || (self.has_alternatives() && branch_types.meets(Types::CONTAINERS)) {
                return None;
            }
            types = types | branch_types;
            checks.extend(branch.checks);
            folded.carry = merged_carry(self.builder, folded.carry, branch.carry)?;
        }
        // A schema has room for only one `format`.
        let formats = checks
            .iter()
            .filter(|check| matches!(check, Check::Format(_)));
        if formats.count() > 1 {
            return None;
        }
        if is_enum {
            folded.literals = Some(self.builder.slice(&self.distinct(literals)?));
            folded.constant = false;
        }
        folded.types = Some(types);
        folded.checks = self.builder.slice(&checks);
        Some(folded)
    }

    /// Each literal once. A repeat may not have another meaning, and a `oneOf` may have no repeat.
    fn distinct(&self, literals: Vec<Literal<'a>>) -> Option<Vec<Json<'a>>> {
        let mut meanings = HashMap::default();
        let mut distinct = Vec::new();
        for Literal { value, meaning } in literals {
            match meanings.insert(value, meaning) {
                None => distinct.push(value),
                Some(earlier) if earlier == meaning && !self.union.exclusive => {}
                Some(_) => return None,
            }
        }
        Some(distinct)
    }

    /// The notes of the branches. They must agree, or the `title` or `default` of one alternative
    /// would seem to be about all of them.
    fn notes(&self) -> Option<&'a [Note<'a>]> {
        let mut annotated = self.branches().filter(|branch| !branch.notes.is_empty());
        let notes = annotated.next().map_or(&[][..], |branch| branch.notes);
        if annotated.any(|branch| branch.notes != notes) {
            return None;
        }
        let contradicts_union = |note: &Note| {
            let on_union = self.union.note(note.keyword);
            note.keyword != Keyword::Title && on_union.is_some_and(|value| value != note.value)
        };
        if self.has_alternatives()
            && (self.non_null.iter().any(|branch| branch.notes != notes)
                || notes.iter().any(contradicts_union))
        {
            return None;
        }
        Some(notes)
    }

    /// A line for each branch's description, or `None` if no branch has one. A line about a single
    /// value starts with that value, as in `"s": Small`.
    fn description(&self) -> Option<&'a str> {
        let mut seen = HashSet::default();
        let mut lines = Vec::new();
        for branch in self.branches() {
            let Some(text) = branch.description else {
                continue;
            };
            let line = match branch.literals {
                Some([only]) if self.has_alternatives() => format!("{only}: {text}"),
                _ if is_null(branch) => format!("null: {text}"),
                _ => text.to_owned(),
            };
            if seen.insert(line.clone()) {
                lines.push(line);
            }
        }
        if lines.is_empty() {
            return None;
        }
        Some(self.builder.text(&lines.join("\n")))
    }
}

fn is_null(node: &Node) -> bool {
    node.possible_types() == Types::NULL
}

/// Whether a branch says its types, and all its keywords are about those types.
fn is_foldable(node: &Node) -> bool {
    let types = node.possible_types();
    let binds_only_itself = |check: &Check| types.widened().contains(check.binds());
    !node.is_composite()
        && (node.types.is_some() || node.literals.is_some())
        && !types.is_empty()
        && node.checks.iter().all(binds_only_itself)
        && (!node.shapes_objects() || types.meets(Types::OBJECT))
        && (!node.shapes_arrays() || types.meets(Types::ARRAY))
        && node
            .literals
            .is_none_or(|literals| types.contains(Types::of_all(literals)))
}

/// The types that a branch adds to the folded `type`. `{"type": "number", "enum": [1, 2]}` adds
/// `number`, as written, though its values are all integers.
fn types_to_declare(branch: &Node) -> Types {
    match (branch.types, branch.literals) {
        (Some(declared), Some(_)) => declared & branch.possible_types().widened(),
        _ => branch.possible_types(),
    }
}

/// One way to map the values of two branches back, if there is one.
fn merged_carry<'a>(
    builder: &TreeBuilder<'a>,
    left: Carry<'a>,
    right: Carry<'a>,
) -> Option<Carry<'a>> {
    match (left, right) {
        _ if left == right => Some(left),
        (Carry::Itself, only) | (only, Carry::Itself) => Some(only),
        (Carry::Aliases(left), Carry::Aliases(right)) => Some(Carry::Aliases(
            builder.collect(left.iter().chain(right).copied()),
        )),
        _ => None,
    }
}
