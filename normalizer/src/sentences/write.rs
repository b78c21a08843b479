//! From a constraint to its sentence.

use super::{BOUNDS, FORMAT, ONE_OF, PATTERN, UNIQUE};
use crate::json::Json;
use crate::keyword::Keyword::{MinItems, MinLength, MinProperties};
use crate::tree::{Check, Id, Node, Tree};
use crate::types::Types;
use crate::write::write_rule;

/// A quoted schema longer than this would crowd out the rest of the description.
const MAX_QUOTED: usize = 400;
/// The most branches of a union that a sentence lists.
const MAX_LISTED_BRANCHES: usize = 20;
/// The most values of an enum that a phrase lists.
const MAX_LISTED_LITERALS: usize = 50;
/// The most property names that stand in for a schema which is too long to quote.
const MAX_LISTED_NAMES: usize = 12;

/// A sentence for a check, or `None` if it rules nothing out.
pub(crate) fn describe(tree: &Tree, check: Check) -> Option<String> {
    let rule = |id| phrase(tree, id);
    let sentence = match check {
        Check::Bound(MinLength | MinItems | MinProperties, "0")
        | Check::DependentRequired(_, [])
        | Check::If {
            then: None,
            otherwise: None,
            ..
        } => return None,
        Check::Bound(keyword, limit) => {
            let bound = BOUNDS.iter().find(|bound| bound.keyword == keyword)?;
            bound.sentence(limit)
        }
        Check::Pattern(pattern) => format!("{PATTERN}{pattern}"),
        Check::Format(format) => format!("{FORMAT}{format}."),
        Check::Unique => UNIQUE.to_owned(),
        Check::Contains { schema, min, max } => describe_contains(&rule(schema), min, max),
        Check::PropertyNames(schema) => format!("Each key must {}.", rule(schema)),
        Check::DependentRequired(name, needed) => {
            format!("With {name}, also give {}.", needed.join(", "))
        }
        Check::DependentSchema(name, schema) => format!("With {name}, it must {}.", rule(schema)),
        Check::Not(schema) => format!("Must not {}.", rule(schema)),
        Check::If {
            condition,
            then,
            otherwise,
        } => describe_if(tree, condition, then, otherwise),
        Check::Either {
            branches,
            exclusive,
        } => {
            let count = if exclusive {
                "exactly one"
            } else {
                "at least one"
            };
            format!(
                "Must do {count} of these: {}.",
                list_branches(tree, branches)
            )
        }
        Check::Also(schema) => format!("Must also {}.", rule(schema)),
        Check::Unevaluated(..) => "Give only the parts that apply.".to_owned(),
        Check::Opaque(reference) => format!("Must match the schema {reference}"),
    };
    Some(sentence)
}

fn describe_contains(rule: &str, min: Option<&str>, max: Option<&str>) -> String {
    let min = min.unwrap_or("1");
    match max {
        Some(max) => format!("At least {min} and at most {max} of the items must {rule}."),
        None => format!("At least {min} of the items must {rule}."),
    }
}

fn describe_if(tree: &Tree, condition: Id, then: Option<Id>, otherwise: Option<Id>) -> String {
    let condition = quote(tree, condition);
    let mut sentences = Vec::new();
    for (verb, arm) in [("matches", then), ("does not match", otherwise)] {
        if let Some(arm) = arm {
            let rule = phrase(tree, arm);
            sentences.push(format!("If it {verb} {condition}, it must {rule}."));
        }
    }
    sentences.join(" ")
}

fn list_branches(tree: &Tree, branches: &[Id]) -> String {
    let listed = branches.iter().take(MAX_LISTED_BRANCHES);
    let phrases: Vec<String> = listed.map(|&branch| phrase(tree, branch)).collect();
    let mut text = phrases.join("; ");
    if branches.len() > MAX_LISTED_BRANCHES {
        text.push_str("; and others");
    }
    text
}

/// The sentence for an enum that is too large to keep. It has a line to itself.
pub(crate) fn one_of(literals: &[Json]) -> String {
    format!("{ONE_OF}{}.", list(literals))
}

/// A schema as the words that follow "must". `{"required": ["a", "b"]}` gives "have a and b".
fn phrase(tree: &Tree, id: Id) -> String {
    let node = tree.resolved(id);
    let is_object = node.types.is_none_or(|types| types == Types::OBJECT);
    let untyped = Node {
        types: None,
        ..*node
    };
    let besides_required = Node {
        required: &[],
        ..untyped
    };
    if is_object && !node.required.is_empty() && besides_required.is_any() {
        return format!("have {}", node.required.join(" and "));
    }
    let besides_checks = Node {
        checks: &[],
        ..untyped
    };
    match (node.literals, node.checks) {
        (Some([only]), _) => format!("be {only}"),
        (Some(literals), _) if literals.len() <= MAX_LISTED_LITERALS => {
            format!("be one of {}", list(literals))
        }
        // The space keeps the sentence's full stop from being read as part of the pattern.
        (_, [Check::Pattern(pattern)]) if besides_checks.is_any() => {
            format!("match the pattern {pattern} ")
        }
        _ => format!("match {}", quote(tree, id)),
    }
}

/// A schema as JSON, or a few words about it if that would be too long.
fn quote(tree: &Tree, id: Id) -> String {
    let id = tree.resolve(id);
    let text = write_rule(tree, id);
    if text.len() <= MAX_QUOTED {
        return text;
    }
    let listed = tree[id].members().iter().take(MAX_LISTED_NAMES);
    let names: Vec<&str> = listed.map(|property| property.name).collect();
    if names.is_empty() {
        "a further schema".to_owned()
    } else {
        format!("the schema with {}", names.join(", "))
    }
}

/// Values as JSON, with commas between them.
pub(crate) fn list(values: &[Json]) -> String {
    values
        .iter()
        .map(Json::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
