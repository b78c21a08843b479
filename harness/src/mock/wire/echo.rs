//! The settings of a request, as a response object of Responses repeats them.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::reply::overwrite;

/// Settings that are repeated only if the request has them.
const WITHOUT_DEFAULT: [&str; 4] = [
    "conversation",
    "prompt",
    "prompt_cache_options",
    "prompt_cache_retention",
];

/// The request's settings, and the default of each one that it leaves out.
pub(super) fn settings_of(request: Json) -> Value {
    let mut settings = json!({
        "background": false,
        "frequency_penalty": 0.0,
        "instructions": null,
        "max_output_tokens": null,
        "max_tool_calls": null,
        "metadata": {},
        "parallel_tool_calls": true,
        "presence_penalty": 0.0,
        "previous_response_id": null,
        "prompt_cache_key": null,
        "reasoning": {"effort": null, "summary": null},
        "safety_identifier": null,
        "service_tier": "default",
        "store": true,
        "temperature": 1.0,
        "text": {"format": {"type": "text"}},
        "tool_choice": "auto",
        "tools": [],
        "top_logprobs": 0,
        "top_p": 1.0,
        "truncation": "disabled",
        "user": null,
    });
    for &(key, written) in request.members() {
        if written.is_null() || !(settings.get(key).is_some() || WITHOUT_DEFAULT.contains(&key)) {
            continue;
        }
        // What nests too deeply for a `Value` keeps its default.
        match written.to_string().parse::<Value>() {
            Ok(value) if settings[key].is_object() => overwrite(&mut settings[key], value),
            Ok(value) => settings[key] = value,
            Err(_) => {}
        }
    }
    spell_out(&mut settings);
    settings
}

/// The provider gives the long form of what a request may put briefly.
fn spell_out(settings: &mut Value) {
    if settings["service_tier"] == "auto" {
        settings["service_tier"] = "default".into();
    }
    if settings["conversation"].is_string() {
        settings["conversation"] = json!({"id": settings["conversation"]});
    }
    let format = &mut settings["text"]["format"];
    if format["type"] == "json_schema" {
        add_nulls(format, &["description", "strict"]);
    }
    for tool in settings["tools"].as_array_mut().into_iter().flatten() {
        if tool["type"] == "function" {
            add_nulls(tool, &["description", "parameters", "strict"]);
        }
    }
}

fn add_nulls(object: &mut Value, keys: &[&str]) {
    if let Value::Object(members) = object {
        for &key in keys {
            members.entry(key).or_insert(Value::Null);
        }
    }
}
