//! Which wire format a path belongs to, and what it asks for.

use percent_encoding::percent_decode_str;

use crate::{Api, MessagesMethod, Wire};

/// What a path asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The wire format.
    pub wire: Wire,
    /// What is asked for.
    pub operation: Operation,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Which way of serving the Messages wire the path belongs to. On other wires it is the default.
    pub messages_method: MessagesMethod,
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// A reply. On some wires the body may still ask for a stream.
    Generate,
    /// A streamed reply.
    Stream,
    /// The number of tokens in a prompt.
    CountTokens,
    /// The description of the route's model, or the list of all.
    Models,
}

impl Route {
    /// Reads a path that has no query, for a provider with these wires. It goes by the end, since
    /// providers and gateways differ in how a path starts.
    pub fn of(method: &str, path: &str, wires: &[Wire]) -> Option<Route> {
        let path = path.trim_end_matches('/');
        match method {
            "POST" => Route::posted(path).filter(|route| wires.contains(&route.wire)),
            "GET" => wires.iter().find_map(|&wire| Route::models(wire, path)),
            _ => None,
        }
    }

    /// Whether a provider has this path.
    pub fn is_served_by(&self, api: &Api) -> bool {
        let is_its_method = self.wire != Wire::AnthropicMessages
            || self.operation == Operation::Models
            || self.messages_method == api.messages_method;
        api.wires.contains(&self.wire) && is_its_method
    }

    /// The wire whose form its errors have. `InvokeModel` fails as the rest of AWS does.
    pub fn error_wire(&self) -> Wire {
        match self.messages_method {
            MessagesMethod::InvokeModel => Wire::BedrockConverse,
            MessagesMethod::Messages | MessagesMethod::RawPredict => self.wire,
        }
    }

    fn new(wire: Wire, operation: Operation, encoded_model: Option<&str>) -> Self {
        let decode = |model| percent_decode_str(model).decode_utf8_lossy().into_owned();
        Route {
            wire,
            operation,
            model: encoded_model.map(decode),
            messages_method: MessagesMethod::default(),
        }
    }

    fn posted(path: &str) -> Option<Route> {
        use Operation::{CountTokens, Generate, Stream};
        let (folder, last) = path.rsplit_once('/')?;
        let bedrock_model = || Some(folder.split_once("/model/")?.1);
        if let Some(route) = Route::of_claude_at_a_cloud(folder, last) {
            return Some(route);
        }
        let (wire, operation, model) = match last {
            "completions" if folder.ends_with("/chat") => {
                (Wire::OpenaiChat, Generate, azure_deployment(folder))
            }
            "responses" => (Wire::OpenaiResponses, Generate, azure_deployment(folder)),
            "input_tokens" if folder.ends_with("/responses") => {
                (Wire::OpenaiResponses, CountTokens, None)
            }
            "messages" => (Wire::AnthropicMessages, Generate, None),
            "count_tokens" if folder.ends_with("/messages") => {
                (Wire::AnthropicMessages, CountTokens, None)
            }
            "converse" => (Wire::BedrockConverse, Generate, Some(bedrock_model()?)),
            "converse-stream" => (Wire::BedrockConverse, Stream, Some(bedrock_model()?)),
            "chat" if folder.ends_with("/api") => (Wire::OllamaChat, Generate, None),
            "interactions" => (Wire::GeminiInteractions, Generate, None),
            "count-tokens" => (Wire::BedrockConverse, CountTokens, Some(bedrock_model()?)),
            _ => match last.rsplit_once(':')? {
                (model, "generateContent") => (Wire::Gemini, Generate, Some(model)),
                (model, "streamGenerateContent") => (Wire::Gemini, Stream, Some(model)),
                (model, "countTokens") => (Wire::Gemini, CountTokens, Some(model)),
                _ => return None,
            },
        };
        Some(Route::new(wire, operation, model))
    }

    fn of_claude_at_a_cloud(folder: &str, last: &str) -> Option<Route> {
        use MessagesMethod::{InvokeModel, RawPredict};
        use Operation::{CountTokens, Generate, Stream};
        let (messages_method, operation, model) =
            if folder.ends_with("/publishers/anthropic/models") {
                match last.rsplit_once(':')? {
                    ("count-tokens", "rawPredict") => (RawPredict, CountTokens, None),
                    (model, "rawPredict") => (RawPredict, Generate, Some(model)),
                    (model, "streamRawPredict") => (RawPredict, Stream, Some(model)),
                    _ => return None,
                }
            } else {
                let (_, model) = folder.split_once("/model/")?;
                match last {
                    "invoke" => (InvokeModel, Generate, Some(model)),
                    "invoke-with-response-stream" => (InvokeModel, Stream, Some(model)),
                    _ => return None,
                }
            };
        Some(Route {
            messages_method,
            ..Route::new(Wire::AnthropicMessages, operation, model)
        })
    }

    /// Reads `/models` and `/models/ID`, where the id may have slashes.
    fn models(wire: Wire, path: &str) -> Option<Route> {
        let collections: &[&str] = match wire {
            Wire::Gemini => &["/models", "/tunedModels", "/endpoints"],
            Wire::BedrockConverse => &["/foundation-models"],
            Wire::OllamaChat => &["/api/tags"],
            _ => &["/models"],
        };
        let (_, rest) = collections.iter().find_map(|&name| path.split_once(name))?;
        let model = match rest {
            "" => None,
            _ => Some(rest.strip_prefix('/')?),
        };
        Some(Route::new(wire, Operation::Models, model))
    }
}

/// The `NAME` of `/openai/deployments/NAME`, which stands for the model on Azure.
fn azure_deployment(folder: &str) -> Option<&str> {
    let (_, rest) = folder.split_once("/deployments/")?;
    rest.split('/').next()
}
