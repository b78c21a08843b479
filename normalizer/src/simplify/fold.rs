//! Folding nullable and primitive unions into one schema with several types.

use foldhash::{HashMap, HashSet};

use crate::arena::with_stack;
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::tree::{Carry, Check, Id, Node, TreeBuilder};
use crate::types::Types;

pub(crate) fn fold(builder: &mut TreeBuilder) {
    let mut done = vec![false; builder.tree.len()];
    builder
        .tree
        .ids()
        .for_each(|id| fold_at(builder, id, &mut done));
}

fn fold_at(builder: &mut TreeBuilder, id: Id, done: &mut [bool]) {
    if builder[id].union.is_empty() || std::mem::replace(&mut done[id.index()], true) {
        return;
    }
    let node = builder[id];
    node.union
        .iter()
        .for_each(|&branch| with_stack(|| fold_at(builder, branch, done)));
    if !node.constrains_directly()
        && node.reference.is_none()
        && node.all_of.is_empty()
        && let Some(folded) = fold_branches(builder, &node)
    {
        builder[id] = folded;
        builder.record(Rule::FoldedUnion, node.at, "");
    }
}

/// One schema for a bare union, unless a branch's constraint would then bind another.
pub(crate) fn fold_branches<'a>(builder: &TreeBuilder<'a>, union: &Node<'a>) -> Option<Node<'a>> {
    if let [only] = union.union {
        return Some(builder.annotate(builder[*only], union));
    }
    let branches = || union.union.iter().map(|&id| &builder[id]);
    let is_null = |node: &Node| node.possible_types() == Types::NULL;
    if !branches().all(is_foldable) {
        return None;
    }
    let valued: Vec<&Node> = branches().filter(|node| !is_null(node)).collect();
    let is_one_of_many = valued.len() > 1;
    let is_enum = valued.iter().any(|node| node.literals.is_some());

    let mut folded = valued
        .first()
        .map_or_else(Node::default, |node| node.bare());
    let (mut types, mut literals, mut checks) = (Types::NONE, Vec::new(), Vec::new());
    for node in branches() {
        let own = if node.literals.is_some() {
            declared_or_implied(node)
        } else {
            node.possible_types()
        };
        let is_shared_null = !union.exclusive && types & own == Types::NULL;
        let overlaps = types.widened().meets(own) && !is_shared_null;
        match node.literals {
            _ if is_null(node) && overlaps => return None,
            _ if is_null(node) => literals.push((Json::Null, Json::Null)),
            Some(own) if node.checks.is_empty() || !is_one_of_many => literals.extend(
                own.iter()
                    .map(|&literal| (literal, node.carry.meaning(literal))),
            ),
            None if !is_enum && !overlaps => {}
            _ => return None,
        }
        if is_one_of_many && own.meets(Types::CONTAINERS) {
            return None;
        }
        types = types | own;
        checks.extend(node.checks);
        folded.carry = merged_carry(builder, folded.carry, node.carry)?;
    }
    if checks
        .iter()
        .filter(|check| matches!(check, Check::Format(_)))
        .count()
        > 1
    {
        return None;
    }
    if is_enum {
        let literals = distinct(literals, union.exclusive)?;
        (folded.literals, folded.constant) = (Some(builder.slice(&literals)), false);
    }
    (folded.types, folded.checks) = (Some(types), builder.slice(&checks));

    let mut annotated = branches().filter(|node| !node.notes.is_empty());
    folded.notes = annotated.next().map_or(&[], |node| node.notes);
    let is_shared = |node: &Node| node.notes == folded.notes;
    let clashes = |note: &crate::tree::Note| {
        union
            .note(note.keyword)
            .is_some_and(|own| own != note.value && note.keyword != Keyword::Title)
    };
    if !annotated.all(is_shared)
        || is_one_of_many
            && (!branches().filter(|node| !is_null(node)).all(is_shared)
                || folded.notes.iter().any(clashes))
    {
        return None;
    }
    folded.description = describe_branches(builder, branches(), is_one_of_many);
    Some(Node {
        order: union.order,
        ..builder.annotate(folded, union)
    })
}

/// Each literal once, unless a repeat has another meaning, or breaks a `oneOf`.
fn distinct<'a>(literals: Vec<(Json<'a>, Json<'a>)>, exclusive: bool) -> Option<Vec<Json<'a>>> {
    let (mut meanings, mut distinct) = (HashMap::default(), Vec::new());
    for (literal, meaning) in literals {
        match meanings.insert(literal, meaning) {
            None => distinct.push(literal),
            Some(earlier) if earlier == meaning && !exclusive => {}
            Some(_) => return None,
        }
    }
    Some(distinct)
}

/// Whether all that a branch says is about its own types.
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

/// The types of an enum's values, keeping `number` where that is what the branch says.
fn declared_or_implied(node: &Node) -> Types {
    node.types.map_or(node.possible_types(), |declared| {
        declared & node.possible_types().widened()
    })
}

fn merged_carry<'a>(builder: &TreeBuilder<'a>, a: Carry<'a>, b: Carry<'a>) -> Option<Carry<'a>> {
    match (a, b) {
        _ if a == b => Some(a),
        (Carry::Itself, only) | (only, Carry::Itself) => Some(only),
        (Carry::Aliases(a), Carry::Aliases(b)) => {
            Some(Carry::Aliases(builder.collect(a.iter().chain(b).copied())))
        }
        _ => None,
    }
}

/// The branches' descriptions, each after the value that it is about where that is not plain.
fn describe_branches<'a: 'n, 'n>(
    builder: &TreeBuilder<'a>,
    branches: impl Iterator<Item = &'n Node<'a>>,
    is_one_of_many: bool,
) -> Option<&'a str> {
    let mut seen = HashSet::default();
    let described = branches.filter_map(|node| Some((node, node.description?)));
    let lines = described.map(|(node, text)| match node.literals {
        Some([only]) if is_one_of_many => format!("{only}: {text}"),
        _ if node.possible_types() == Types::NULL => format!("null: {text}"),
        _ => text.to_owned(),
    });
    let lines: Vec<String> = lines.filter(|line| seen.insert(line.clone())).collect();
    (!lines.is_empty()).then(|| builder.text(&lines.join("\n")))
}
