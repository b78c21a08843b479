//! The cases with structured output.

use schemalect_normalizer::{Compiled, ToolSpec, Treatment, parse_value};
use schemalect_providers::client::{Method, Output};
use schemalect_providers::wire::{Request, ResponseFormat};
use schemalect_providers::{Mode, Wire};
use serde_json::{Value, json};

use super::saying;
use crate::conform::trial::{Stop, Trial};
use crate::conform::{Blame, Check, Finding};
use crate::verify::Flow;

pub(super) const ASKS_FOR_PROSE: &str = "Describe a parcel. First explain your choices in a sentence, \
    and then give the JSON in a Markdown code block.";
pub(super) const WRONG_PARCEL: &str =
    r#"{"label": "other", "items": "two", "fragile": "yes", "colour": "red"}"#;

/// It has only what every provider enforces. No model has to spell the label: the schema does.
pub(super) fn parcel_schema() -> Value {
    let closed = |properties: Value| {
        let names: Vec<&String> = properties
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys())
            .collect();
        json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
    };
    closed(json!({
        "label": {"type": "string", "enum": ["to Zürich via 東京"]},
        "items": {"type": "integer"},
        "fragile": {"type": "boolean"},
        "size": closed(json!({"kilos": {"type": "number"}, "class": {"type": "string", "enum": ["S", "L"]}})),
    }))
}

pub(super) async fn structured(trial: &mut Trial<'_>, prompt: &str) -> Result<(), Stop> {
    let client = &trial.suite.client;
    let mut request = saying(prompt);
    let method = if trial.is_streamed {
        Method::StreamObject
    } else {
        Method::GenerateObject
    };
    let plan = client.plan(&Output::raw(&parcel_schema()), method, &mut request)?;
    if plan.mode != Mode::Schema {
        return Err(Stop::NotOffered);
    }
    // An endpoint of which nothing is known is asked for what its wire promises.
    if plan.schema.dialect().treatment == Treatment::Verbatim {
        request.extra = match client.spoken_wire() {
            Wire::OpenaiChat => json!({"response_format": {"json_schema": {"strict": true}}}),
            Wire::OpenaiResponses => json!({"text": {"format": {"strict": true}}}),
            _ => Value::Null,
        };
    }
    trial.needs_offer(&request)?;
    trial.answer(&request).await.map(drop)
}

pub(super) async fn json_mode(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let has_setting = !matches!(
        trial.suite.wire(),
        Wire::AnthropicMessages | Wire::BedrockConverse
    );
    if !has_setting || !trial.suite.profile().api().modes.contains(&Mode::Json) {
        return Err(Stop::NotOffered);
    }
    let request = Request {
        format: ResponseFormat::Json,
        ..saying(
            "Give a JSON object with the key \"city\" and the name of a city, in a Markdown code block.",
        )
    };
    trial.needs_offer(&request)?;
    trial.answer(&request).await.map(drop)
}

pub(super) async fn own_schema(
    trial: &mut Trial<'_>,
    spec: &ToolSpec,
    flow: Flow,
) -> Result<(), Stop> {
    if !flow.is_offered(trial.suite.profile().api()) {
        return Err(Stop::NotOffered);
    }
    trial.is_streamed = flow != Flow::Generate;
    let mut request = saying(match flow {
        Flow::Elements => "Give exactly two short, realistic examples.",
        _ => "Give one short, realistic example.",
    });
    let schema = parse_value(&spec.schema).map_err(unusable)?;
    let output = Output::raw(&schema).strict(spec.strict);
    let plan = trial
        .suite
        .client
        .plan(&output, flow.method(), &mut request);
    let plan = plan.map_err(|error| unusable(error.message))?;
    let reply = trial.answer(&request).await?;
    decodes(trial, &plan.schema, plan.answer_text(&reply));
    Ok(())
}

pub(super) fn unusable(cause: impl ToString) -> Stop {
    Stop::Unusable(cause.to_string())
}

/// What the provider was not asked to enforce is the model's to keep.
pub(super) fn decodes(trial: &mut Trial<'_>, schema: &Compiled, text: &str) {
    let wire_checks = [
        Check::BareJson,
        Check::WireSchema,
        Check::ArgumentsForm,
        Check::ArgumentsSchema,
    ];
    if trial.has_failed(&wire_checks) {
        return;
    }
    let got = match schema.decode(text) {
        Ok(decoded) => match decoded.repairs.first() {
            Some(repair) => format!("{text}, which the client repairs ({})", repair.kind),
            None => return,
        },
        Err(error) => {
            let faults: Vec<String> = error.errors.iter().map(ToString::to_string).collect();
            format!("{}, in {text}", faults.join("; "))
        }
    };
    trial.add(Finding::new(Check::OwnSchema, "a value of your schema", got).blaming(Blame::Model));
}
