//! The search for a small value that one schema takes and the other refuses.

use std::rc::Rc;

use serde_json::{Value, json};

use super::local::{literals, types};
use crate::Sampler;

/// The sampler's tries, from the sparsest to the boldest.
const TRIES: [u64; 10] = [3, 9, 5, 2, 1, 4, 15, 17, 14, 16];

/// How a part sits in the value around it.
#[derive(Clone, Copy)]
pub(super) enum Step<'s> {
    Member(&'s str),
    /// Under an undeclared key, which may have to match a pattern.
    Extra(Option<&'s str>),
    Item(usize),
}

/// The way from a part up to the root.
pub(super) struct Route<'s> {
    pub holders: [&'s Value; 2],
    pub step: Step<'s>,
    pub outer: Option<Rc<Route<'s>>>,
}

/// A value of the schema on `side` that the other refuses, and that shows this very difference.
pub(super) fn find(
    samplers: &[Sampler; 2],
    side: usize,
    nodes: [&Value; 2],
    member: Option<&str>,
    route: Option<&Route>,
) -> Option<Value> {
    let (ours, theirs) = (&samplers[side], &samplers[1 - side]);
    let aims = aims(nodes[side], nodes[1 - side], member);
    // At first the surroundings suit both schemas, so that the example fails for this cause alone.
    let tries = [true, false]
        .into_iter()
        .flat_map(|suits_both| TRIES.map(|attempt| (suits_both, attempt)));
    let mut candidates = tries.flat_map(|(suits_both, attempt)| {
        aims.iter().filter_map(move |aim| {
            let draw = |own: &Value, other: &Value| {
                let mut value = ours.draw(own, attempt)?;
                for name in other["required"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                {
                    if suits_both
                        && value.is_object()
                        && value.get(name).is_none()
                        && !(std::ptr::eq(own, aim) && Some(name) == member)
                    {
                        value[name] = theirs.draw(&other["properties"][name], attempt)?;
                    }
                }
                Some(value)
            };
            let steps = std::iter::successors(route, |own| own.outer.as_deref());
            steps
                .into_iter()
                .try_fold(draw(aim, nodes[1 - side])?, |part, own| {
                    place(
                        part,
                        draw(&holding(own.holders[side], own.step), own.holders[1 - side])?,
                        own.step,
                        &own.holders[side]["propertyNames"],
                        ours,
                        attempt,
                    )
                })
        })
    });
    candidates.find(|value| ours.admits(value) && !theirs.admits(value))
}

fn with(node: &Value, keywords: Value) -> Value {
    let both = node
        .as_object()
        .into_iter()
        .chain(keywords.as_object())
        .flatten();
    both.filter(|own| !["$defs", "definitions"].contains(&own.0.as_str()))
        .map(|(key, value)| (key, value.clone()))
        .collect()
}

/// Our schema, narrowed in each way that goes against a keyword of theirs.
fn aims(ours: &Value, theirs: &Value, member: Option<&str>) -> Vec<Value> {
    if let Some(name) = member {
        let mut required: Vec<Value> = ours["required"].as_array().cloned().unwrap_or_default();
        required.push(name.into());
        let without = with(
            ours,
            json!({"type": "object", "properties": with(&ours["properties"], json!({name: false}))}),
        );
        return vec![
            without,
            with(ours, json!({"type": "object", "required": required})),
        ];
    }
    let mut narrowings = Vec::new();
    match literals(ours) {
        Some(own) => {
            let lost = own
                .iter()
                .filter(|literal| literals(theirs).is_none_or(|others| !others.contains(literal)));
            narrowings.extend(
                lost.take(4)
                    .chain(own.last())
                    .map(|literal| json!({"const": literal})),
            );
        }
        None => {
            let kinds = Some(types(ours))
                .filter(|own| !own.is_empty())
                .unwrap_or(vec![
                    "string", "number", "boolean", "object", "array", "null",
                ]);
            narrowings.extend(kinds.iter().map(|kind| json!({"type": kind})));
            narrowings.extend(
                kinds
                    .contains(&"number")
                    .then(|| json!({"const": ours["minimum"].as_f64().unwrap_or(0.0) + 0.5})),
            );
        }
    }
    for (keyword, limit) in theirs
        .as_object()
        .into_iter()
        .flatten()
        .filter(|own| ours.get(own.0) != Some(own.1))
    {
        let Some(number) = limit.as_f64() else {
            continue;
        };
        narrowings.push(match keyword.as_str() {
            "minimum" => json!({"exclusiveMaximum": limit}),
            "maximum" => json!({"exclusiveMinimum": limit}),
            "exclusiveMinimum" | "exclusiveMaximum" => json!({"const": limit}),
            _ if keyword.starts_with("min") => json!({keyword.replace("min", "max"): number - 1.0}),
            _ => json!({keyword.replace("max", "min"): number + 1.0}),
        });
    }
    narrowings.extend(
        ["minimum", "maximum"]
            .iter()
            .filter_map(|bound| ours.get(bound))
            .map(|bound| json!({"const": bound})),
    );
    narrowings.extend(ours.get("pattern").map(|_| json!({"minLength": 12})));
    let dependents = theirs["dependentRequired"]
        .as_object()
        .into_iter()
        .flatten();
    narrowings.extend(dependents.map(|(name, _)| json!({"required": [name]})));
    narrowings.extend((theirs["uniqueItems"] == true)
            .then(|| json!({"minItems": 2, "prefixItems": [], "items": {"enum": [ours["items"]["enum"][0].as_str().unwrap_or("a"), 1]}})),
    );
    narrowings
        .into_iter()
        .chain([json!({})])
        .map(|keywords| with(ours, keywords))
        .collect()
}

/// The schema of a holder, narrowed so that it has a place for the part.
fn holding(holder: &Value, step: Step) -> Value {
    match step {
        Step::Item(index) => with(
            holder,
            json!({"type": "array", "minItems": holder["minItems"].as_u64().unwrap_or(0).max(index as u64)}),
        ),
        _ => with(holder, json!({"type": "object"})),
    }
}

fn place(
    part: Value,
    mut holder: Value,
    step: Step,
    names: &Value,
    sampler: &Sampler,
    attempt: u64,
) -> Option<Value> {
    match (step, &mut holder) {
        (Step::Item(index), Value::Array(items)) if index < items.len() => items[index] = part,
        (Step::Item(_), Value::Array(items)) => items.push(part),
        (Step::Member(name), Value::Object(members)) => _ = members.insert(name.to_owned(), part),
        (Step::Extra(pattern), Value::Object(members)) => {
            let key = sampler.draw(
                &pattern.map_or_else(|| names.clone(), |pattern| json!({"pattern": pattern})),
                attempt,
            )?;
            members.insert(key.as_str()?.to_owned(), part);
        }
        _ => return None,
    }
    Some(holder)
}
