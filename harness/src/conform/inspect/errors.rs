//! The form of an error's body.

use schemalect_providers::wire::RecordedResponse;
use schemalect_providers::{Profile, Wire};
use serde_json::Value;

use super::part::Kind::{Count, Name, Object, OneOf};
use super::part::{Log, Part};
use crate::conform::{Check, Finding};

pub(super) fn error_form(
    response: &RecordedResponse,
    wire: Wire,
    profile: Option<&Profile>,
    log: &Log,
) {
    let Some(body) = &response.body else {
        return log.fail(Check::ErrorForm, "a JSON body", quoted_body(response));
    };
    let own_form = profile.and_then(|profile| profile.api().error_body.parse().ok());
    // Ollama's profile has the form of its other wire.
    let is_known = wire != Wire::OllamaChat
        && own_form.is_some_and(|form| !departures(&form, wire).is_empty());
    // Gemini's stream without `alt=sse` is a list, even of one error.
    for finding in departures(body.get(0).unwrap_or(body), wire) {
        log.add(Finding {
            allowed: is_known,
            ..finding
        });
    }
}

fn departures(body: &Value, wire: Wire) -> Vec<Finding> {
    let log = Log::default();
    check_fields(&Part::root(body, &log), wire);
    log.into_findings()
}

fn check_fields(body: &Part, wire: Wire) {
    if wire == Wire::BedrockConverse {
        let key = if body.is_set("Message") {
            "Message"
        } else {
            "message"
        };
        body.needs(Check::ErrorForm, key, Name);
        return;
    }
    if wire == Wire::OllamaChat {
        body.needs(Check::ErrorForm, "error", Name);
        return;
    }
    body.needs(Check::ErrorForm, "error", Object);
    let error = body.get("error");
    error.needs(Check::ErrorForm, "message", Name);
    if wire == Wire::AnthropicMessages {
        body.needs(Check::ErrorForm, "type", OneOf(&["error"]));
        error.needs(Check::ErrorForm, "type", Name);
    } else if wire == Wire::Gemini {
        error.needs(Check::ErrorForm, "code", Count);
    } else if wire == Wire::GeminiInteractions {
        error.needs(Check::ErrorForm, "code", Name);
    }
}

pub(in crate::conform) fn quoted_body(response: &RecordedResponse) -> String {
    match &response.body {
        Some(body) => body.to_string(),
        None => format!("{:?}", String::from_utf8_lossy(&response.bytes().1)),
    }
}
