//! Which wire format a path belongs to.

use percent_encoding::percent_decode_str;
use schemalect_providers::Wire;

/// What a path asks for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    pub wire: Wire,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path asks for a stream. On some wires only the body does.
    pub streams: bool,
}

impl Route {
    /// Reads a path that has no query. It goes by the end, since providers and gateways differ in
    /// how a path starts.
    pub fn of(path: &str) -> Option<Route> {
        let (folder, last) = path.trim_end_matches('/').rsplit_once('/')?;
        match last {
            "completions" if folder.ends_with("/chat") => {
                Some(Route::new(Wire::OpenaiChat, azure_deployment(folder)))
            }
            "responses" => Some(Route::new(Wire::OpenaiResponses, None)),
            "messages" => Some(Route::new(Wire::AnthropicMessages, None)),
            "converse" => Route::bedrock(folder),
            "converse-stream" => Route::bedrock(folder).map(Route::streamed),
            _ => Route::gemini(last),
        }
    }

    fn new(wire: Wire, encoded_model: Option<&str>) -> Self {
        let decode = |model| percent_decode_str(model).decode_utf8_lossy().into_owned();
        Route {
            wire,
            model: encoded_model.map(decode),
            streams: false,
        }
    }

    fn streamed(self) -> Self {
        Route {
            streams: true,
            ..self
        }
    }

    /// Reads `/model/MODEL`.
    fn bedrock(folder: &str) -> Option<Self> {
        let (_, model) = folder.split_once("/model/")?;
        Some(Route::new(Wire::BedrockConverse, Some(model)))
    }

    /// Reads `MODEL:generateContent`.
    fn gemini(last: &str) -> Option<Self> {
        let (model, method) = last.rsplit_once(':')?;
        let route = Route::new(Wire::Gemini, Some(model));
        match method {
            "generateContent" => Some(route),
            "streamGenerateContent" => Some(route.streamed()),
            _ => None,
        }
    }
}

/// The `NAME` of `/openai/deployments/NAME/chat`, which stands for the model on Azure.
fn azure_deployment(folder: &str) -> Option<&str> {
    let (_, rest) = folder.split_once("/deployments/")?;
    rest.split('/').next()
}
