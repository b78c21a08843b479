//! Deferred constraints in words, as the model reads them.

use crate::feature::Keyword::{self, *};
use crate::json::Json;
use crate::schema::{self, Check, Node, Tree, Types};
use crate::write::write_rule;

/// A quoted schema longer than this would crowd out the rest of the description.
const MAX_QUOTED: usize = 400;

/// A sentence for a check, or `None` if it rules nothing out.
pub(crate) fn describe(tree: &Tree, check: Check) -> Option<String> {
    let rule = |id| phrase(tree, id);
    Some(match check {
        Check::Bound(MinLength | MinItems | MinProperties, "0") => return None,
        Check::Bound(keyword, limit) => bound(keyword, limit),
        Check::Pattern(pattern) => format!("Must match the pattern {pattern}"),
        Check::Format(format) => format!("Format: {format}."),
        Check::Unique => "Items must be unique.".to_owned(),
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
            let arm = |verb: &str, arm: Option<schema::Id>| {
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

fn bound(keyword: Keyword, limit: &str) -> String {
    let unit = |one: &str, many: &str| format!("{limit} {}", if limit == "1" { one } else { many });
    match keyword {
        Minimum => format!("At least {limit}."),
        Maximum => format!("At most {limit}."),
        ExclusiveMinimum => format!("Greater than {limit}."),
        ExclusiveMaximum => format!("Less than {limit}."),
        MinLength => format!("At least {}.", unit("character", "characters")),
        MaxLength => format!("At most {}.", unit("character", "characters")),
        MinItems => format!("At least {}.", unit("item", "items")),
        MaxItems => format!("At most {}.", unit("item", "items")),
        MinProperties => format!("At least {}.", unit("property", "properties")),
        MaxProperties => format!("At most {}.", unit("property", "properties")),
        _ => format!("A multiple of {limit}."),
    }
}

/// A schema as what follows "must".
fn phrase(tree: &Tree, id: schema::Id) -> String {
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

fn write_limited(tree: &Tree, id: schema::Id) -> String {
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
