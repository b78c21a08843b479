//! Which old branch of a union became which new one. A poor match can cost a proof, but can never
//! make a wrong one.

use schemalect_normalizer::Keyword;
use serde_json::Value;

use super::local::{literals, types};
use crate::Sampler;

/// Larger unions are matched by position, and are not proven disjoint.
const MAX_COMPARED: usize = 300;

/// Whether a schema is a union and nothing else.
pub(super) fn is_bare(node: &Value) -> bool {
    let mut keywords = node
        .as_object()
        .into_iter()
        .flatten()
        .map(|own| Keyword::of(own.0))
        .filter(|own| !own.is_annotation());
    matches!(
        (keywords.next(), keywords.next()),
        (Some(Keyword::AnyOf | Keyword::OneOf), None)
    )
}

/// Anything else is a union of one.
pub(super) fn branches(node: &Value) -> Vec<&Value> {
    let list = node["anyOf"]
        .as_array()
        .or(node["oneOf"].as_array())
        .filter(|_| is_bare(node));
    list.map_or_else(|| vec![node], |list| list.iter().collect())
}

fn tags(node: &Value) -> impl Iterator<Item = (&String, &[Value])> {
    node["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, own)| Some((name, literals(own)?)))
}

/// Each old branch with its new one, by index, and those that have no partner.
pub(super) fn matched([old, new]: &[Vec<&Value>; 2]) -> Vec<[Option<usize>; 2]> {
    fn names(node: &Value) -> std::collections::BTreeSet<&String> {
        node["properties"]
            .as_object()
            .into_iter()
            .flat_map(|table| table.keys())
            .collect()
    }
    let likenesses: [fn(&Value, &Value) -> bool; 5] = [
        |a, b| a == b,
        |a, b| {
            tags(a).next().is_some()
                && tags(a).all(|(name, own)| literals(&b["properties"][name]) == Some(own))
        },
        |a, b| types(a) == types(b) && names(a) == names(b) && literals(a) == literals(b),
        |a, b| types(a) == types(b),
        |_, _| true,
    ];
    let (mut partners, mut free): (Vec<Option<usize>>, Vec<usize>) =
        (vec![None; old.len()], (0..new.len()).collect());
    for is_like in &likenesses[if old.len() > MAX_COMPARED { 4 } else { 0 }..] {
        for (branch, partner) in old.iter().zip(&mut partners).filter(|own| own.1.is_none()) {
            *partner = free
                .iter()
                .position(|&index| is_like(branch, new[index]))
                .map(|at| free.remove(at));
        }
    }
    let kept = partners
        .into_iter()
        .enumerate()
        .map(|(index, partner)| [Some(index), partner]);
    kept.chain(free.into_iter().map(|index| [None, Some(index)]))
        .collect()
}

/// Whether types, literals or required keys prove that no value meets two branches.
pub(super) fn are_disjoint(branches: &[&Value], sampler: &Sampler) -> bool {
    let is_apart = |(index, a): (usize, &&Value)| {
        branches[..index]
            .iter()
            .all(|b| differ(a, b) || excludes(a, b, sampler) || excludes(b, a, sampler))
    };
    branches.len() <= MAX_COMPARED && branches.iter().enumerate().all(is_apart)
}

fn differ(a: &Value, b: &Value) -> bool {
    let family = |kind: &str| kind.replace("integer", "number");
    let is_same = |a: &Value, b: &Value| {
        a == b || a.as_f64().is_some() && a.as_f64() == b.as_f64() || a.is_array() || a.is_object()
    };
    let (ours, theirs) = (types(a), types(b));
    !ours.is_empty()
        && !theirs.is_empty()
        && ours
            .iter()
            .all(|own| theirs.iter().all(|other| family(own) != family(other)))
        || literals(a).zip(literals(b)).is_some_and(|(ours, theirs)| {
            ours.iter()
                .all(|own| theirs.iter().all(|other| !is_same(own, other)))
        })
}

/// Whether `a` is an object that requires a property which `b` cannot have with the same value.
fn excludes(a: &Value, b: &Value, sampler: &Sampler) -> bool {
    let is_closed = b["additionalProperties"] == false && b.get("patternProperties").is_none();
    let conflicts = |name: &str| {
        b["properties"].get(name).map_or(is_closed, |twin| {
            differ(
                sampler.resolved(&a["properties"][name]),
                sampler.resolved(twin),
            )
        })
    };
    [a, b].iter().any(|own| types(own) == ["object"])
        && a["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .any(conflicts)
}
