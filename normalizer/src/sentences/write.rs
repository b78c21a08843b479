//! From a constraint to its sentence.

use super::{BOUNDS, FORMAT, ONE_OF, PATTERN, UNIQUE};
use crate::json::Json;
use crate::keyword::Keyword::{MinItems, MinLength, MinProperties};
use crate::tree::{self, Check, Node, Tree};
use crate::types::Types;
use crate::write::write_rule;

/// A quoted schema longer than this would crowd out the rest of the description.
const MAX_QUOTED: usize = 400;

/// A sentence for a check, or `None` if it rules nothing out.
pub(crate) fn describe(tree: &Tree, check: Check) -> Option<String> {
    let rule = |id| phrase(tree, id);
    Some(match check {
        Check::Bound(MinLength | MinItems | MinProperties, "0") => return None,
        Check::Bound(keyword, limit) => BOUNDS
            .iter()
            .find(|bound| bound.keyword == keyword)?
            .sentence(limit),
        Check::Pattern(pattern) => format!("{PATTERN}{pattern}"),
        Check::Format(format) => format!("{FORMAT}{format}."),
        Check::Unique => UNIQUE.to_owned(),
        Check::Contains { schema, min, max } => {
            let most = max
                .map(|max| format!(" and at most {max}"))
                .unwrap_or_default();
            format!(
                "At least {}{most} of the items must {}.",
                min.unwrap_or("1"),
                rule(schema)
            )
        }
        Check::PropertyNames(schema) => format!("Each key must {}.", rule(schema)),
        Check::DependentRequired(_, [])
        | Check::If {
            then: None,
            otherwise: None,
            ..
        } => return None,
        Check::DependentRequired(name, needed) => {
            format!("With {name}, also give {}.", needed.join(", "))
        }
        Check::DependentSchema(name, schema) => format!("With {name}, it must {}.", rule(schema)),
        Check::Not(schema) => format!("Must not {}.", rule(schema)),
        Check::If {
            condition,
            then,
            otherwise,
        } => {
            let condition = write_limited(tree, condition);
            let arm = |verb: &str, arm: Option<tree::Id>| {
                arm.map(|id| format!("If it {verb} {condition}, it must {}.", rule(id)))
            };
            let arms = [arm("matches", then), arm("does not match", otherwise)];
            arms.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        Check::Either {
            branches,
            exclusive,
        } => {
            let count = if exclusive {
                "exactly one"
            } else {
                "at least one"
            };
            let options: Vec<String> = branches
                .iter()
                .take(20)
                .map(|&branch| rule(branch))
                .collect();
            let more = if branches.len() > options.len() {
                "; and others"
            } else {
                ""
            };
            format!("Must do {count} of these: {}{more}.", options.join("; "))
        }
        Check::Also(schema) => format!("Must also {}.", rule(schema)),
        Check::Unevaluated(..) => "Give only the parts that apply.".to_owned(),
        Check::Opaque(reference) => format!("Must match the schema {reference}"),
    })
}

/// The sentence for an enum that is too large to keep. It has a line to itself.
pub(crate) fn one_of(literals: &[Json]) -> String {
    format!("{ONE_OF}{}.", list(literals))
}

/// A schema as what follows "must".
fn phrase(tree: &Tree, id: tree::Id) -> String {
    let node = tree.resolved(id);
    let is_object = node.types.is_none_or(|types| types == Types::OBJECT);
    let says_only = |rest: Node| {
        Node {
            types: None,
            ..rest
        }
        .is_any()
    };
    match (node.required, node.literals, node.checks) {
        (names @ [_, ..], ..)
            if is_object
                && says_only(Node {
                    required: &[],
                    ..*node
                }) =>
        {
            format!("have {}", names.join(" and "))
        }
        (_, Some([only]), _) => format!("be {only}"),
        (_, Some(literals), _) if literals.len() <= 50 => format!("be one of {}", list(literals)),
        (_, _, [Check::Pattern(pattern)])
            if says_only(Node {
                checks: &[],
                ..*node
            }) =>
        {
            format!("match the pattern {pattern} ")
        }
        _ => format!("match {}", write_limited(tree, id)),
    }
}

fn write_limited(tree: &Tree, id: tree::Id) -> String {
    let id = tree.resolve(id);
    let text = write_rule(tree, id);
    if text.len() <= MAX_QUOTED {
        return text;
    }
    let names: Vec<&str> = tree[id]
        .members()
        .iter()
        .take(12)
        .map(|property| property.name)
        .collect();
    match names.is_empty() {
        true => "a further schema".to_owned(),
        false => format!("the schema with {}", names.join(", ")),
    }
}

pub(crate) fn list(values: &[Json]) -> String {
    values
        .iter()
        .map(Json::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
