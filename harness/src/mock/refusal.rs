//! Whether a provider would refuse a request, and in what words.

use schemalect_normalizer::lint::Finding;
use schemalect_normalizer::{Arena, Json, pointer_steps};
use schemalect_providers::request::{Breach, Circumstances, RequestBody, Slot, SlotKind};
use schemalect_providers::{Assumptions, Profile, RequestRule, Wire, dotted};

use super::wire::Problem;

/// The provider's error for the first thing in a request that it refuses.
pub(crate) fn refusal<'a>(
    arena: &'a Arena,
    request: &'a RequestBody<'a>,
    profile: &Profile,
    circumstances: Circumstances,
) -> Option<Problem> {
    let breaches = request.breaches(profile, circumstances);
    if let Some(breach) = breaches.iter().find(|breach| breach.fact.is_refusal()) {
        return Some(of_breach(breach, profile));
    }
    let findings = request
        .schemas(arena)
        .findings(profile, Assumptions::default());
    let (index, finding) = findings.iter().find(|(_, finding)| finding.is_refusal())?;
    Some(of_schema(
        finding,
        &request.slots()[*index],
        request.wire(),
        profile,
    ))
}

fn of_breach(breach: &Breach, profile: &Profile) -> Problem {
    let field = dotted(&breach.location);
    let message = match &breach.fact.message {
        Some(template) => fill(template, |name| match name {
            "field" => Some(field.clone()),
            "dotted" => Some(
                pointer_steps(&breach.location)
                    .collect::<Vec<_>>()
                    .join("."),
            ),
            "word" => Some(breach.word.clone()),
            "model" => Some(profile.model().to_owned()),
            _ => None,
        }),
        None => format!("Invalid request at '{field}': {}", breach.message),
    };
    Problem {
        param: (breach.rule != RequestRule::RequestHeader).then_some(field),
        ..Problem::new(breach.fact.status.unwrap_or(400), message)
    }
}

/// The provider's error for a finding in the schema of a slot.
fn of_schema(finding: &Finding, slot: &Slot, wire: Wire, profile: &Profile) -> Problem {
    let is_tool = slot.kind == SlotKind::Tool;
    let prefix = if is_tool {
        &profile.api().tool_prefix
    } else {
        &profile.api().output_prefix
    };
    let steps = pointer_steps(&slot.pointer);
    let tool_index = steps
        .filter_map(|step| step.parse().ok())
        .last()
        .unwrap_or(0);
    let template = template(finding).replace("<prefix>", prefix);
    let message = fill(&template, |name| {
        placeholder(name, finding, slot, tool_index)
    });
    let (param, code) = if is_tool {
        (dotted(&slot.pointer), Some("invalid_function_parameters"))
    } else if wire == Wire::OpenaiChat {
        ("response_format".to_owned(), None)
    } else {
        (dotted(&slot.pointer), Some("invalid_json_schema"))
    };
    Problem {
        param: Some(param),
        code,
        ..Problem::new(400, message)
    }
}

/// The provider's message as the profile has it, or ours where it has none.
fn template(finding: &Finding) -> String {
    finding.fact.message.clone().unwrap_or_else(|| {
        // A `<` in our words must not be taken for the start of a placeholder.
        let words = finding.message().replace('<', "(");
        format!("<prefix>Unsupported at #<pointer>: {words}")
    })
}

/// Replaces each `<name>` that has a value, and leaves the rest as it is.
fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = template.split('<');
    let mut message: String = pieces.by_ref().take(1).collect();
    for piece in pieces {
        if let Some((name, rest)) = piece.split_once('>')
            && let Some(value) = value_of(name)
        {
            message += &value;
            message += rest;
        } else {
            message.push('<');
            message += piece;
        }
    }
    message
}

fn placeholder(name: &str, finding: &Finding, slot: &Slot, tool_index: usize) -> Option<String> {
    let pointer = &finding.node;
    Some(match name {
        "word" => finding.word.clone(),
        "n" => finding.amount.to_string(),
        "name" => slot.name.to_owned(),
        "type" => finding.type_name.replace('"', "'").replace(',', ", "),
        "index" => tool_index.to_string(),
        "pointer" => pointer.clone(),
        "dotted" => pointer_steps(pointer)
            .map(|step| format!(".{step}"))
            .collect(),
        "context" => python_tuple(pointer),
        "proto" => proto_path(slot, pointer, PropertyStyle::ByPosition),
        "keyed" => proto_path(slot, pointer, PropertyStyle::ByKey),
        _ => return None,
    })
}

/// A JSON Pointer as in `('properties', 'size')`, or `('items',)` for one step.
fn python_tuple(pointer: &str) -> String {
    let quoted: Vec<String> = pointer_steps(pointer)
        .map(|step| format!("'{step}'"))
        .collect();
    match &quoted[..] {
        [only] => format!("({only},)"),
        steps => format!("({})", steps.join(", ")),
    }
}

/// How a protobuf path names a property.
#[derive(Clone, Copy, PartialEq)]
enum PropertyStyle {
    /// `properties[size]`
    ByKey,
    /// `properties[0].value`
    ByPosition,
}

/// A place in a schema as protobuf gives it, from the root of the request and in snake case.
fn proto_path(slot: &Slot, pointer: &str, style: PropertyStyle) -> String {
    let mut path = snake_case(&dotted(&slot.pointer));
    let mut parent = slot.schema.unwrap_or(Json::Null);
    let mut is_property_name = false;
    for step in pointer_steps(pointer) {
        let position = parent.members().iter().position(|&(key, _)| key == step);
        path += &match position {
            Some(_) if !is_property_name => format!(".{}", snake_case(&step)),
            Some(position) if style == PropertyStyle::ByPosition => format!("[{position}].value"),
            _ => format!("[{step}]"),
        };
        parent = child(parent, &step).unwrap_or(Json::Null);
        is_property_name = !is_property_name && step == "properties";
    }
    path
}

/// An object's member or an array's item.
fn child<'a>(parent: Json<'a>, step: &str) -> Option<Json<'a>> {
    parent.get(step).or_else(|| {
        let index: usize = step.parse().ok()?;
        parent.items().get(index).copied()
    })
}

fn snake_case(camel_case: &str) -> String {
    let mut snake = String::new();
    for letter in camel_case.chars() {
        if letter.is_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
