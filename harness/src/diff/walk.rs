//! The walk over two simplified schemas, side by side. In each pair the old one is first.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashSet;
use schemalect_normalizer::{Keyword, push_step};
use serde_json::Value;

use super::witness::{Route, Step, find};
use super::{Aspect, Compatibility, Difference, Direction, local, unions};
use crate::Sampler;

/// Examples are looked for only for this many differences, and only this many pairs are compared.
const MAX_SEARCHES: usize = 200;
const MAX_PAIRS: usize = 500_000;

static ANY: Value = Value::Bool(true);
static NOTHING: Value = Value::Bool(false);

/// Two schemas that describe the same part of a value.
#[derive(Clone)]
struct Pair<'s> {
    nodes: [&'s Value; 2],
    location: String,
    route: Option<Rc<Route<'s>>>,
    /// Whether widening this part can only widen the whole. That fails under `not`, for one.
    is_monotone: bool,
}

/// What is known of one direction before any search.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Proven,
    Doubted,
    /// Only a value with a property that its schema does not declare could break.
    Undeclared,
}

fn proven_if(holds: bool) -> Claim {
    if holds { Claim::Proven } else { Claim::Doubted }
}

struct Walk<'s> {
    samplers: &'s [Sampler; 2],
    pending: VecDeque<Pair<'s>>,
    differences: Vec<Difference>,
}

pub(super) fn compare(samplers: &[Sampler; 2]) -> Vec<Difference> {
    let root = Pair {
        nodes: samplers.each_ref().map(Sampler::shape),
        location: String::new(),
        route: None,
        is_monotone: true,
    };
    let (mut walk, mut seen) = (
        Walk {
            samplers,
            pending: [root].into(),
            differences: Vec::new(),
        },
        HashSet::default(),
    );
    // Nearest first, so that a shared definition gets its smallest example.
    while let Some(mut pair) = walk.pending.pop_front() {
        if seen.len() > MAX_PAIRS {
            walk.report(
                &pair,
                "the schemas are too large to compare further".to_owned(),
                [Claim::Undeclared; 2],
                None,
            );
            break;
        }
        if pair.nodes.iter().any(|node| node.get("$ref").is_some()) {
            walk.annotations(&pair, true);
            pair.nodes[1]["$ref"]
                .as_str()
                .and_then(|own| own.strip_prefix('#'))
                .into_iter()
                .for_each(|target| target.clone_into(&mut pair.location));
            pair.nodes = [0, 1].map(|side| samplers[side].resolved(pair.nodes[side]));
        }
        if seen.insert((pair.nodes.map(std::ptr::from_ref), pair.is_monotone)) {
            walk.nodes(&pair);
        }
    }
    let mut reported = HashSet::default();
    walk.differences.retain(|own| {
        reported.insert((
            own.location.clone(),
            own.message.clone(),
            own.old_values.verdict,
            own.old_readers.verdict,
        ))
    });
    walk.differences
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

fn keys(table: &Value) -> Vec<&str> {
    table
        .as_object()
        .into_iter()
        .flatten()
        .map(|own| own.0.as_str())
        .collect()
}

impl<'s> Walk<'s> {
    fn nodes(&mut self, pair: &Pair<'s>) {
        let [old, new] = pair.nodes;
        if pair.nodes.iter().all(|node| local::is_any(node)) {
            return self.annotations(pair, false);
        }
        if *old == false || *new == false || local::is_any(old) || local::is_any(new) {
            let claims = [
                *old == false || local::is_any(new),
                *new == false || local::is_any(old),
            ]
            .map(proven_if);
            let say = |node: &Value| {
                if *node == false {
                    "not allowed"
                } else if local::is_any(node) {
                    "unconstrained"
                } else {
                    "constrained"
                }
            };
            if old != new {
                self.report(
                    pair,
                    format!("this was {}, and is now {}", say(old), say(new)),
                    claims,
                    None,
                );
            }
            return;
        }
        self.annotations(pair, false);
        if pair.nodes.iter().any(|node| unions::is_bare(node)) {
            return self.branches(
                pair,
                pair.nodes.map(unions::branches),
                pair.nodes.map(|node| node.get("oneOf").is_some()),
            );
        }
        let has_unevaluated = pair
            .nodes
            .iter()
            .any(|node| keys(node).iter().any(|key| key.starts_with("unevaluated")));
        let pair = &Pair {
            is_monotone: pair.is_monotone && !has_unevaluated,
            ..pair.clone()
        };
        if let Some((message, proofs)) = local::compare(old, new) {
            self.report(pair, message, proofs.map(proven_if), None);
        } else if old["enum"] != new["enum"] && old["enum"].is_array() && new["enum"].is_array() {
            self.differences.push(Difference::harmless(
                &pair.location,
                Aspect::Order,
                "the values of `enum` are in another order".to_owned(),
            ));
        }
        if pair.nodes.iter().all(|node| local::allows(node, "object")) {
            self.members(pair);
        }
        if pair.nodes.iter().all(|node| local::allows(node, "array")) {
            self.items(pair);
        }
        self.logic(pair);
    }

    /// With `through_references`, what stands beside a reference counts along with its target's.
    fn annotations(&mut self, pair: &Pair<'s>, through_references: bool) {
        let is_note = |key: &&str| {
            Keyword::of(key).is_annotation() && !["$defs", "definitions"].contains(key)
        };
        let note = |side: usize, key: &str| {
            pair.nodes[side].get(key).or_else(|| {
                self.samplers[side]
                    .resolved(pair.nodes[side])
                    .get(key)
                    .filter(|_| through_references)
            })
        };
        let mut changed: Vec<&str> = pair
            .nodes
            .into_iter()
            .flat_map(keys)
            .filter(is_note)
            .filter(|key| note(0, key) != note(1, key))
            .collect();
        changed.sort_unstable();
        changed.dedup();
        if !changed.is_empty() {
            self.differences.push(Difference::harmless(
                &pair.location,
                Aspect::Annotation,
                format!("only `{}` changed", changed.join("`, `")),
            ));
        }
    }

    fn descend(
        &mut self,
        pair: &Pair<'s>,
        keys: &[&str],
        nodes: [&'s Value; 2],
        step: Option<Step<'s>>,
        is_monotone: bool,
    ) {
        let mut location = pair.location.clone();
        keys.iter().for_each(|key| push_step(&mut location, key));
        let route = step
            .map(|step| {
                Rc::new(Route {
                    holders: pair.nodes,
                    step,
                    outer: pair.route.clone(),
                })
            })
            .or_else(|| pair.route.clone());
        self.pending.push_back(Pair {
            nodes,
            location,
            route,
            is_monotone: pair.is_monotone && is_monotone,
        });
    }

    fn members(&mut self, pair: &Pair<'s>) {
        let tables = pair.nodes.map(|node| &node["properties"]);
        let required = pair
            .nodes
            .map(|node| names(&node["required"]).into_iter().collect::<HashSet<_>>());
        let extras = pair
            .nodes
            .map(|node| node.get("additionalProperties").unwrap_or(&ANY));
        let patterns = pair.nodes.map(|node| &node["patternProperties"]);
        let mut seen = HashSet::default();
        let all = tables.into_iter().rev().flat_map(keys).chain(
            pair.nodes
                .into_iter()
                .flat_map(|node| names(&node["required"])),
        );
        for name in all.filter(|name| seen.insert(*name)) {
            let (schemas, is_required) = (
                tables.map(|table| table.get(name)),
                [0, 1].map(|side| required[side].contains(name)),
            );
            let by_presence = [
                !is_required[1] || is_required[0],
                !is_required[0] || is_required[1],
            ];
            let (has, lacks) = match schemas {
                [None, Some(_)] => (1, 0),
                [Some(_), None] => (0, 1),
                _ => {
                    schemas[0]
                        .zip(schemas[1])
                        .into_iter()
                        .for_each(|(old, new)| {
                            self.descend(
                                pair,
                                &["properties", name],
                                [old, new],
                                Some(Step::Member(name)),
                                true,
                            )
                        });
                    if is_required[0] != is_required[1] {
                        let message = format!(
                            "`{name}` became {}",
                            if is_required[1] {
                                "required"
                            } else {
                                "optional"
                            }
                        );
                        self.report(pair, message, by_presence.map(proven_if), Some(name));
                    }
                    continue;
                }
            };
            // On the side that does not declare it, the name is one of the extras.
            let (own, has_patterns) = (
                self.samplers[has].resolved(schemas[has].unwrap_or(&ANY)),
                !keys(patterns[lacks]).is_empty(),
            );
            let mut claims = [Claim::Doubted; 2];
            claims[has] = proven_if(
                by_presence[has]
                    && !has_patterns
                    && (local::is_any(extras[lacks]) || *own == false),
            );
            claims[lacks] = match pair.nodes[lacks].get("additionalProperties") {
                _ if !by_presence[lacks] || has_patterns => Claim::Doubted,
                None if !local::is_any(own) => Claim::Undeclared,
                _ => proven_if(*extras[lacks] == false || local::is_any(own)),
            };
            let kind = if is_required[has] {
                "required"
            } else {
                "optional"
            };
            self.report(
                pair,
                format!(
                    "the {kind} property `{name}` was {}",
                    if has == 1 { "added" } else { "removed" }
                ),
                claims,
                Some(name),
            );
        }
        let [old_order, new_order] = [0, 1].map(|side| {
            keys(tables[side])
                .into_iter()
                .filter(|name| tables[1 - side].get(name).is_some())
                .collect::<Vec<_>>()
        });
        if old_order != new_order {
            self.differences.push(Difference::harmless(
                &pair.location,
                Aspect::Order,
                "the properties are in another order".to_owned(),
            ));
        }
        self.descend(
            pair,
            &["additionalProperties"],
            extras,
            Some(Step::Extra(None)),
            true,
        );
        for pattern in patterns
            .into_iter()
            .flat_map(keys)
            .collect::<std::collections::BTreeSet<_>>()
        {
            match patterns.map(|table| table.get(pattern)) {
                [Some(old), Some(new)] => self.descend(
                    pair,
                    &["patternProperties", pattern],
                    [old, new],
                    Some(Step::Extra(Some(pattern))),
                    true,
                ),
                _ => self.report(
                    pair,
                    format!("the key pattern `{pattern}` was added or removed"),
                    [Claim::Doubted; 2],
                    None,
                ),
            }
        }
    }

    fn items(&mut self, pair: &Pair<'s>) {
        let length = pair
            .nodes
            .iter()
            .map(|node| node["prefixItems"].as_array().map_or(0, Vec::len))
            .max()
            .unwrap_or(0);
        for index in 0..=length {
            let nodes = pair.nodes.map(|node| {
                node["prefixItems"]
                    .get(index)
                    .or(node.get("items"))
                    .unwrap_or(&ANY)
            });
            let position = index.to_string();
            let keys = if index < length {
                vec!["prefixItems", &position]
            } else {
                vec!["items"]
            };
            self.descend(pair, &keys, nodes, Some(Step::Item(index)), true);
        }
    }

    /// Keywords that hold schemas, and that stand beside a shape.
    fn logic(&mut self, pair: &Pair<'s>) {
        for keyword in local::LOGIC {
            match pair.nodes.map(|node| node.get(keyword)) {
                [None, None] => {}
                [Some(old), Some(new)] if keyword == "anyOf" || keyword == "oneOf" => {
                    self.branches(
                        pair,
                        [old, new].map(|list| list.as_array().into_iter().flatten().collect()),
                        [keyword == "oneOf"; 2],
                    );
                }
                [Some(Value::Array(old)), Some(Value::Array(new))] if old.len() == new.len() => {
                    (0..)
                        .zip(old.iter().zip(new))
                        .for_each(|(index, (old, new))| {
                            self.descend(
                                pair,
                                &[keyword, &format!("{index}")],
                                [old, new],
                                None,
                                true,
                            )
                        });
                }
                [Some(old), Some(new)]
                    if keyword == "dependentSchemas"
                        && old.as_object().map(|own| own.len())
                            == new.as_object().map(|own| own.len())
                        && keys(old).iter().all(|name| new.get(name).is_some()) =>
                {
                    keys(old).into_iter().for_each(|name| {
                        self.descend(pair, &[keyword, name], [&old[name], &new[name]], None, true)
                    });
                }
                [Some(old), Some(new)] if !old.is_array() && keyword != "dependentSchemas" => self
                    .descend(
                        pair,
                        &[keyword],
                        [old, new],
                        None,
                        matches!(keyword, "then" | "else" | "propertyNames"),
                    ),
                [old, new] => {
                    // One more constraint can only narrow, and one fewer only widen.
                    let is_alone = !matches!(keyword, "if" | "contains");
                    self.report(
                        pair,
                        format!("`{keyword}` changed"),
                        [new, old].map(|other| proven_if(other.is_none() && is_alone)),
                        None,
                    );
                }
            }
        }
    }

    fn branches(
        &mut self,
        pair: &Pair<'s>,
        branches: [Vec<&'s Value>; 2],
        is_exclusive: [bool; 2],
    ) {
        let resolved = [0, 1].map(|side| {
            branches[side]
                .iter()
                .map(|own| self.samplers[side].resolved(own))
                .collect::<Vec<_>>()
        });
        // A `oneOf` whose branches cannot overlap is an `anyOf`.
        let counts = [0, 1].map(|side| {
            is_exclusive[side] && !unions::are_disjoint(&resolved[side], &self.samplers[side])
        });
        let pair = &Pair {
            is_monotone: pair.is_monotone && counts == [false; 2],
            ..pair.clone()
        };
        if counts[0] != counts[1] && is_exclusive[0] != is_exclusive[1] {
            self.report(
                pair,
                "the union changed between `anyOf` and `oneOf`".to_owned(),
                [Claim::Doubted; 2],
                None,
            );
        }
        let keyword = if is_exclusive[1] { "oneOf" } else { "anyOf" };
        for matched in unions::matched(&resolved) {
            let nodes =
                [0, 1].map(|side| matched[side].map_or(&NOTHING, |index| branches[side][index]));
            let position = matched[1].or(matched[0]).unwrap_or(0).to_string();
            match matched {
                [Some(_), Some(_)] => self.descend(
                    pair,
                    &[keyword, &position][..2 * usize::from(pair.nodes[1].get(keyword).is_some())],
                    nodes,
                    None,
                    true,
                ),
                [old, new] => {
                    let message = format!(
                        "branch {position} of the union was {}",
                        if old.is_none() { "added" } else { "removed" }
                    );
                    let nodes = [0, 1].map(|side| self.samplers[side].resolved(nodes[side]));
                    self.report(
                        &Pair {
                            nodes,
                            ..pair.clone()
                        },
                        message,
                        [old, new].map(|own| proven_if(own.is_none())),
                        None,
                    );
                }
            }
        }
    }

    /// `claims` are about old values, and about new ones. `member` is the property concerned.
    fn report(
        &mut self,
        pair: &Pair<'s>,
        message: String,
        claims: [Claim; 2],
        member: Option<&str>,
    ) {
        let [old_values, old_readers] = [0, 1].map(|side| {
            let claim = if pair.is_monotone || claims[side] == Claim::Undeclared {
                claims[side]
            } else {
                Claim::Doubted
            };
            let searches = claim == Claim::Doubted && self.differences.len() < MAX_SEARCHES;
            let example = searches
                .then(|| {
                    find(
                        self.samplers,
                        side,
                        pair.nodes,
                        member,
                        pair.route.as_deref(),
                    )
                })
                .flatten();
            let unbroken = if claim == Claim::Proven {
                Compatibility::Compatible
            } else {
                Compatibility::Unknown
            };
            Direction {
                verdict: if example.is_some() {
                    Compatibility::Breaking
                } else {
                    unbroken
                },
                example,
            }
        });
        let mut location = pair.location.clone();
        member
            .into_iter()
            .flat_map(|name| ["properties", name])
            .for_each(|key| push_step(&mut location, key));
        let caveat = if claims.contains(&Claim::Undeclared) && member.is_some() {
            "; only a value that has it without declaring it could break"
        } else {
            ""
        };
        self.differences.push(Difference {
            location,
            aspect: Aspect::Values,
            message: message + caveat,
            old_values,
            old_readers,
        });
    }
}
