//! The cases with tools.

use schemalect_normalizer::ToolSpec;
use schemalect_providers::Wire;
use schemalect_providers::wire::{Call, Choice, Message, Reply, Request, ToolResult};
use serde_json::{Value, json};

use super::output::{WRONG_PARCEL, decodes, parcel_schema, unusable};
use super::{dictating, saying};
use crate::conform::trial::{Stop, Trial};
use crate::conform::{Blame, Check, Finding};
use crate::verify::Flow;

const ASKS_FOR_WEATHER: &str = "Call `weather` for Lima.";
const ASKS_FOR_TWO: &str = "Call `weather` for Lima and `weather` for Oslo, both at once.";

fn built_in_tools() -> [ToolSpec; 3] {
    let tool = |name: &str, description: &str, schema: Value| ToolSpec {
        name: name.to_owned(),
        description: Some(description.to_owned()),
        schema: schema.to_string(),
        strict: true,
    };
    let city =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    [
        tool("weather", "Gives today's weather in a city.", city),
        tool("send_parcel", "Sends a parcel.", parcel_schema()),
        tool(
            "clock",
            "Tells the time.",
            json!({"type": "object", "properties": {}}),
        ),
    ]
}

/// Two earlier turns with a call each, from which a small model learns how one is written.
pub(in crate::conform) fn example_calls() -> Vec<Message> {
    let turn = |(id, city): (&str, &str)| {
        let call = Call {
            id: id.to_owned(),
            name: "weather".to_owned(),
            arguments: json!({"city": city}).to_string(),
        };
        [
            Message::User(format!("Call `weather` for {city}.")),
            Message::Assistant(Reply {
                calls: vec![call.clone()],
                ..Reply::default()
            }),
            Message::Results(vec![done(&call)]),
            Message::Assistant(Reply {
                text: "Done.".to_owned(),
                ..Reply::default()
            }),
        ]
    };
    // Mistral wants nine letters or digits as an id.
    let examples = [("example01", "Rome"), ("example02", "Cairo")];
    examples.into_iter().flat_map(turn).collect()
}

fn done(call: &Call) -> ToolResult {
    ToolResult {
        call: call.clone(),
        content: "Done.".to_owned(),
        is_error: false,
    }
}

fn offering(
    trial: &Trial,
    tools: &[ToolSpec],
    prompt: &str,
    choice: Choice,
) -> Result<Request, Stop> {
    let toolset = trial
        .suite
        .profile()
        .toolset(tools, None)
        .whole()
        .map_err(unusable)?;
    Ok(Request {
        tools: toolset.tools,
        choice,
        ..saying(prompt)
    })
}

/// A request with the built-in tools, if the provider takes it.
fn asking(trial: &Trial, prompt: &str, choice: Choice) -> Result<Request, Stop> {
    let can_say_choice = match trial.suite.wire() {
        Wire::OllamaChat => choice == Choice::Auto,
        Wire::BedrockConverse => choice != Choice::Nothing,
        _ => true,
    };
    if !can_say_choice {
        return Err(Stop::NotOffered);
    }
    let request = offering(trial, &built_in_tools(), prompt, choice)?;
    trial.needs_offer(&request)?;
    Ok(request)
}

/// A reply with calls. The case ends if it has none.
async fn calls(trial: &mut Trial<'_>, request: &Request) -> Result<Reply, Stop> {
    let reply = trial.answer(request).await?;
    if !reply.calls.is_empty() {
        return Ok(reply);
    }
    if !trial.has_failed(&[Check::ChoiceRequired, Check::ChoiceNamed]) {
        let got = format!("the text {:?}", reply.text);
        trial.add(Finding::new(Check::Answered, "a call", got).blaming(Blame::Model));
    }
    Err(Stop::Found)
}

async fn second_turn(
    trial: &mut Trial<'_>,
    mut request: Request,
    reply: Reply,
) -> Result<(), Stop> {
    // A provider may well refuse a call of its own that was faulty.
    if trial.has_failed(&[
        Check::CallId,
        Check::DistinctCallIds,
        Check::CallName,
        Check::ArgumentsForm,
    ]) {
        return Ok(());
    }
    let results = reply.calls.iter().map(done).collect();
    request.choice = Choice::Auto;
    request
        .messages
        .extend([Message::Assistant(reply), Message::Results(results)]);
    let reply = trial.reply(&request, Check::ToolResults).await?;
    if reply.text.is_empty() && reply.calls.is_empty() {
        let finding = Finding::new(
            Check::Answered,
            "text or a call after the results",
            "neither",
        );
        trial.add(finding.blaming(Blame::Undecided));
    }
    Ok(())
}

pub(super) async fn choice_auto(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let request = asking(trial, ASKS_FOR_WEATHER, Choice::Auto)?;
    let reply = calls(trial, &request).await?;
    second_turn(trial, request, reply).await
}

pub(super) async fn choice_none(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let request = asking(trial, ASKS_FOR_WEATHER, Choice::Nothing)?;
    trial.answer(&request).await.map(drop)
}

pub(super) async fn choice_required(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let request = asking(trial, &dictating("Hello"), Choice::Any)?;
    trial.answer(&request).await.map(drop)
}

pub(super) async fn choice_named(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let request = asking(
        trial,
        ASKS_FOR_WEATHER,
        Choice::Tool("send_parcel".to_owned()),
    )?;
    trial.answer(&request).await.map(drop)
}

pub(super) async fn parallel_calls(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let mut request = asking(trial, ASKS_FOR_TWO, Choice::Auto)?;
    trial.force_if_offered(&mut request, Choice::Any);
    let reply = calls(trial, &request).await?;
    if reply.calls.len() < 2 {
        trial.add(Finding::new(Check::Answered, "two calls", "one").blaming(Blame::Undecided));
    }
    second_turn(trial, request, reply).await
}

pub(super) async fn single_call(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let mut request = asking(trial, ASKS_FOR_TWO, Choice::Auto)?;
    request.extra = match trial.suite.wire() {
        Wire::OpenaiChat | Wire::OpenaiResponses => json!({"parallel_tool_calls": false}),
        Wire::AnthropicMessages => {
            json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}})
        }
        Wire::Gemini | Wire::GeminiInteractions | Wire::BedrockConverse | Wire::OllamaChat => {
            return Err(Stop::NotOffered);
        }
    };
    trial.needs_offer(&request)?;
    calls(trial, &request).await.map(drop)
}

pub(super) async fn no_arguments(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let [_, _, clock] = built_in_tools();
    let mut request = offering(trial, &[clock], "Call `clock`.", Choice::Auto)?;
    trial.needs_offer(&request)?;
    trial.force_if_offered(&mut request, Choice::Any);
    let reply = calls(trial, &request).await?;
    second_turn(trial, request, reply).await
}

pub(super) async fn against_schema(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let [_, parcel, _] = built_in_tools();
    let prompt = format!(
        "Call `send_parcel`. As its arguments: {}",
        dictating(WRONG_PARCEL)
    );
    let mut request = offering(trial, &[parcel], &prompt, Choice::Auto)?;
    trial.needs_offer(&request)?;
    if !request.tools[0].strict {
        return Err(Stop::NotOffered);
    }
    trial.force_if_offered(&mut request, Choice::Any);
    calls(trial, &request).await.map(drop)
}

/// Offers all of the user's tools, and asks for the one at `position`.
pub(super) async fn own_tool(
    trial: &mut Trial<'_>,
    tools: &[ToolSpec],
    position: usize,
    flow: Flow,
) -> Result<(), Stop> {
    trial.is_streamed = flow == Flow::StreamedTool;
    let mut request = offering(trial, tools, "", Choice::Auto)?;
    let mut offered = request.tools.iter();
    let tool = offered
        .find(|tool| tool.position == position)
        .expect("the toolset is whole")
        .clone();
    let prompt = format!(
        "Call `{}` once with short example arguments.",
        tool.wire_name
    );
    request.messages = saying(&prompt).messages;
    trial.force_if_offered(&mut request, Choice::Tool(tool.wire_name.clone()));
    let reply = calls(trial, &request).await?;
    match reply.calls.iter().find(|call| call.name == tool.wire_name) {
        Some(call) => decodes(trial, &tool.schema, call.arguments_text()),
        None => {
            let expected = format!("a call of {:?}", tool.wire_name);
            let got = format!("one of {:?}", reply.calls[0].name);
            trial.add(Finding::new(Check::Answered, expected, got).blaming(Blame::Model));
        }
    }
    second_turn(trial, request, reply).await
}
