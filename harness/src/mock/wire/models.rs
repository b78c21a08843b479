//! The list of models, and the description of one. The mock answers to any name, and lists one.

use schemalect_providers::Wire;
use serde_json::{Value, json};

use super::Route;
use super::reply::{CREATED, CREATED_AS_TEXT};

const LISTED: &str = "mock";

/// The model that a route names, or else the list.
pub(crate) fn describe(route: &Route, path: &str) -> Value {
    let model = model(route.wire, route.model.as_deref().unwrap_or(LISTED), path);
    match (route.wire, &route.model) {
        (Wire::BedrockConverse, Some(_)) => json!({"modelDetails": model}),
        (_, Some(_)) => model,
        (Wire::OpenaiChat | Wire::OpenaiResponses, None) => {
            json!({"object": "list", "data": [model]})
        }
        (Wire::AnthropicMessages, None) => {
            json!({"data": [model], "has_more": false, "first_id": LISTED, "last_id": LISTED})
        }
        (Wire::Gemini, None) if path.contains("/publishers/") => {
            json!({"publisherModels": [model]})
        }
        (Wire::Gemini, None) if path.contains("/tunedModels") => json!({"tunedModels": [model]}),
        (Wire::Gemini | Wire::GeminiInteractions | Wire::OllamaChat, None) => {
            json!({"models": [model]})
        }
        (Wire::BedrockConverse, None) => json!({"modelSummaries": [model]}),
    }
}

fn model(wire: Wire, id: &str, path: &str) -> Value {
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses => {
            json!({"id": id, "object": "model", "created": CREATED, "owned_by": "system"})
        }
        Wire::AnthropicMessages => json!({
            "type": "model", "id": id, "display_name": id, "created_at": CREATED_AS_TEXT,
            "lifecycle": "active",
        }),
        Wire::Gemini | Wire::GeminiInteractions => google_model(id, path),
        Wire::OllamaChat => {
            json!({"name": id, "model": id, "modified_at": CREATED_AS_TEXT, "size": 0})
        }
        Wire::BedrockConverse => json!({
            "modelArn": format!("arn:aws:bedrock:us-east-1::foundation-model/{id}"),
            "modelId": id, "modelName": id, "providerName": "Mock",
            "inputModalities": ["TEXT"], "outputModalities": ["TEXT"],
            "responseStreamingSupported": true, "inferenceTypesSupported": ["ON_DEMAND"],
            "modelLifecycle": {"status": "ACTIVE"},
        }),
    }
}

/// Google names a model by its path below the version. Only Vertex has projects and publishers.
fn google_model(id: &str, path: &str) -> Value {
    let vertex_start = path
        .find("/projects/")
        .or_else(|| path.find("/publishers/"));
    if let Some(start) = vertex_start {
        let resource = &path[start + 1..];
        let collection = resource.rsplit_once("/models").map(|(parent, _)| parent);
        let name = collection.map_or(resource.to_owned(), |parent| {
            format!("{parent}/models/{id}")
        });
        return json!({"name": name, "versionId": "001"});
    }
    let collection = if path.contains("/tunedModels") {
        "tunedModels"
    } else {
        "models"
    };
    json!({
        "name": format!("{collection}/{id}"), "version": "001", "displayName": id,
        "inputTokenLimit": 1_048_576, "outputTokenLimit": 65_536,
        "supportedGenerationMethods": ["generateContent", "countTokens"],
    })
}
