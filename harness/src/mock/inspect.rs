//! Whether a provider would refuse a request, and in what words.

use super::wire::{self, Asked, Problem};
use schemalect_normalizer::lint::{Finding, Part, Written, lint_request};
use schemalect_normalizer::{Arena, Dialect, Json, pointer_steps};
use schemalect_providers::{
    Found, FoundKind, Profile, Purpose, Reasoning, StrictTools, Wire, find_in_request,
};

/// The mock's own call ids start with this if the call came with reasoning that has to come back.
pub(super) const SIGNED_CALL: &str = "sig";

/// A request, read.
pub(crate) struct Inspected<'a> {
    pub wire: Wire,
    pub asked: Asked<'a>,
    /// The output schema and the function tools.
    pub found: Vec<Found<'a>>,
    /// The dialect of each.
    pub dialects: Vec<Dialect>,
}

impl<'a> Inspected<'a> {
    /// Reads a request, or gives the provider's refusal of its schemas and tools.
    pub fn new(
        arena: &'a Arena,
        body: Json<'a>,
        wire: Wire,
        profile: &Profile,
    ) -> Result<Self, Problem> {
        let mut found = find_in_request(arena, body)
            .map_err(|error| Problem::new(400, format!("Invalid 'tools': {error}")))?;
        found.retain(|own| own.kind != FoundKind::Hosted);
        let format = body
            .get("response_format")
            .filter(|own| own.get("type") == Some(Json::String("json_schema")));
        if format.is_some()
            && profile.api().strict_tools == StrictTools::Flag
            && found.iter().all(|own| own.kind != FoundKind::Output)
        {
            return Err(Problem {
                param: Some("response_format".to_owned()),
                ..Problem::new(400, "json schema is required")
            });
        }
        let dialects: Vec<Dialect> = found
            .iter()
            .map(|own| dialect(own, wire, profile))
            .collect();
        let written: Vec<Option<Written>> = found
            .iter()
            .map(|own| own.schema.map(|schema| Written::new(arena, schema)))
            .collect();
        let parts: Vec<Part> = (found.iter().zip(&written).zip(&dialects))
            .map(|((own, schema), dialect)| Part {
                tool: (own.kind == FoundKind::Tool).then_some(own.name),
                schema: schema.as_ref(),
                dialect,
            })
            .collect();
        let is_waived = |own: &Found, finding: &Finding| {
            is_in_other_fields(own, wire, profile)
                && profile.api().other_fields_waived.contains(&finding.rule)
        };
        match lint_request(arena, &parts)
            .iter()
            .find(|(index, finding)| finding.is_refusal() && !is_waived(&found[*index], finding))
        {
            Some((index, finding)) => Err(refusal(finding, &found, *index, wire, profile)),
            None => Ok(Inspected {
                wire,
                asked: wire::asked(wire, body),
                found,
                dialects,
            }),
        }
    }

    /// The provider's refusal of the conversation, if it has one.
    pub fn conversation_fault(&self, body: Json, profile: &Profile) -> Option<Problem> {
        let (history, reasoning) = (&self.asked.history, profile.api().reasoning);
        let is_demanded = |id: &&str| {
            id.starts_with(SIGNED_CALL)
                || self.wire == Wire::Gemini && reasoning == Reasoning::Required
        };
        let echoes_reasoning = || {
            body.get("messages").is_some_and(|own| {
                own.items()
                    .iter()
                    .any(|message| message.get("reasoning_content").is_some())
            })
        };
        let message = match (&history.unanswered()[..], self.wire) {
            _ if !history.has_messages => "The request has no messages.".to_owned(),
            (ids @ [_, ..], wire) => unanswered(wire, &ids.join(", ")),
            (_, wire) if history.unsigned.iter().any(is_demanded) => unsigned(wire).to_owned(),
            _ if reasoning == Reasoning::Forbidden && echoes_reasoning() => {
                "reasoning_content is unsupported in messages".to_owned()
            }
            (_, Wire::AnthropicMessages) if body.get("max_tokens").is_none() => {
                "max_tokens: Field required".to_owned()
            }
            _ => return None,
        };
        Some(Problem::new(400, message))
    }
}

fn is_in_other_fields(found: &Found, wire: Wire, profile: &Profile) -> bool {
    let is_json_schema =
        found.pointer.ends_with("JsonSchema") || found.pointer.ends_with("json_schema");
    wire == Wire::Gemini && found.schema.is_some() && is_json_schema == profile.api().openapi_fields
}

fn dialect(found: &Found, wire: Wire, profile: &Profile) -> Dialect {
    let api = profile.api();
    let is_lax = api.strict_tools == StrictTools::Flag && found.strict != Some(true);
    let purpose = match found.kind {
        FoundKind::Output
            if !is_lax || !matches!(wire, Wire::OpenaiChat | Wire::OpenaiResponses) =>
        {
            Purpose::Output
        }
        _ if is_lax => Purpose::PlainTool,
        _ => Purpose::Tool,
    };
    let other = is_in_other_fields(found, wire, profile)
        .then(|| Profile::built_in(&api.other_fields).ok())
        .flatten();
    other.map_or_else(
        || profile.dialect(purpose).clone(),
        |other| other.for_model(profile.model()).dialect(purpose).clone(),
    )
}

/// The fact's own message, with its placeholders filled.
fn refusal(
    finding: &Finding,
    all: &[Found],
    index: usize,
    wire: Wire,
    profile: &Profile,
) -> Problem {
    let (found, api) = (&all[index], profile.api());
    let is_tool = found.kind == FoundKind::Tool;
    let steps: Vec<_> = pointer_steps(&finding.node).collect();
    let quoted: Vec<String> = steps.iter().map(|step| format!("'{step}'")).collect();
    let fill = |name: &str| {
        Some(match name {
            "word" => finding.word.clone(),
            "n" => finding.amount.to_string(),
            "name" => found.name.to_owned(),
            "type" => finding.type_name.replace('"', "'").replace(',', ", "),
            "index" => all[..index]
                .iter()
                .filter(|own| own.kind == FoundKind::Tool)
                .count()
                .to_string(),
            "pointer" => finding.node.clone(),
            "dotted" => steps.iter().map(|step| format!(".{step}")).collect(),
            "context" => format!(
                "({}{})",
                quoted.join(", "),
                if quoted.len() == 1 { "," } else { "" }
            ),
            "proto" | "keyed" => proto_path(found, &finding.node, name == "keyed"),
            _ => return None,
        })
    };
    let fallback = format!(
        "<prefix>Unsupported at #<pointer>: {}",
        finding.message().replace('<', "(")
    );
    let template = finding.fact.message.as_ref().unwrap_or(&fallback).replace(
        "<prefix>",
        if is_tool {
            &api.tool_prefix
        } else {
            &api.output_prefix
        },
    );
    let mut pieces = template.split('<');
    let mut message = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        message += &piece
            .split_once('>')
            .and_then(|(name, rest)| Some(fill(name)? + rest))
            .unwrap_or_else(|| format!("<{piece}"));
    }
    let (param, code) = match (wire, is_tool) {
        (Wire::OpenaiChat, false) => ("response_format".to_owned(), None),
        (_, false) => (path(&found.pointer), Some("invalid_json_schema")),
        (_, true) => (path(&found.pointer), Some("invalid_function_parameters")),
    };
    Problem {
        status: 400,
        message,
        param: Some(param),
        code,
    }
}

/// A JSON Pointer as in `tools[0].function.parameters`.
fn path(pointer: &str) -> String {
    let step = |step: std::borrow::Cow<str>| {
        if step.parse::<usize>().is_ok() {
            format!("[{step}]")
        } else {
            format!(".{step}")
        }
    };
    pointer_steps(pointer)
        .map(step)
        .collect::<String>()
        .trim_start_matches('.')
        .to_owned()
}

/// A path as protobuf gives it: in snake case, with properties by key or by position.
fn proto_path(found: &Found, node: &str, is_keyed: bool) -> String {
    let snake = |text: &str| {
        text.chars()
            .flat_map(|letter| {
                letter
                    .is_uppercase()
                    .then_some('_')
                    .into_iter()
                    .chain([letter.to_ascii_lowercase()])
            })
            .collect::<String>()
    };
    let (mut out, mut json, mut is_name) = (
        snake(&path(&found.pointer)),
        found.schema.unwrap_or(Json::Null),
        false,
    );
    for step in pointer_steps(node) {
        let position = json.members().iter().position(|member| member.0 == step);
        out += &match (is_name, position) {
            (true, _) if is_keyed => format!("[{step}]"),
            (true, Some(position)) => format!("[{position}].value"),
            (false, Some(_)) => format!(".{}", snake(&step)),
            (_, None) => format!("[{step}]"),
        };
        json = json
            .get(&step)
            .or_else(|| json.items().get(step.parse::<usize>().ok()?).copied())
            .unwrap_or(Json::Null);
        is_name = !is_name && step == "properties";
    }
    out
}

fn unanswered(wire: Wire, ids: &str) -> String {
    match wire {
        Wire::OpenaiChat => format!("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: {ids}"),
        Wire::OpenaiResponses => format!("No tool output found for function call {ids}."),
        Wire::AnthropicMessages => format!("tool_use ids were found without tool_result blocks immediately after: {ids}"),
        Wire::Gemini => "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.".to_owned(),
        Wire::BedrockConverse => format!("Expected toolResult blocks for the following Ids: {ids}"),
    }
}

fn unsigned(wire: Wire) -> &'static str {
    match wire {
        Wire::OpenaiChat => {
            "The `reasoning_content` in the thinking mode must be passed back to the API."
        }
        Wire::OpenaiResponses => {
            "Item of type 'function_call' was provided without its required 'reasoning' item."
        }
        Wire::Gemini => "Function call is missing a thought_signature in functionCall parts.",
        Wire::AnthropicMessages | Wire::BedrockConverse => {
            "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."
        }
    }
}
