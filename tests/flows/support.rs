//! What the modules share.

use std::path::PathBuf;

use schemalect::client::{CallError, Client, Output};
use schemalect::mock::{Mock, Seen};
use schemalect::{Profile, Wire};
use serde_json::{Value, json};
use wiremock::MockServer;

pub const KEY: &str = "not-a-real-key-0123456789";

/// The headers that every mock is content with.
pub const HEADERS: &[(&str, &str)] = &[
    ("authorization", "Bearer any"),
    ("anthropic-version", "2023-06-01"),
];

/// A wrong fact, which switches off the pass that `order_schema` needs.
pub const WRONG_FACT: &str = r#"
    [[strict]]
    about = ["uniqueItems"]
    verdict = "enforced"
    evidence = "none: it is wrong"
    date = "2027-01"
"#;

/// OpenAI's profile with `WRONG_FACT`.
pub fn mistaken() -> Profile {
    Profile::from_toml(&format!(
        "name = 'mistaken'\nextends = 'openai'\n{WRONG_FACT}"
    ))
    .unwrap()
}

/// The provider that the wire format comes from.
pub fn profile_of(wire: Wire) -> Profile {
    profile(match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses => "openai",
        Wire::AnthropicMessages => "anthropic",
        Wire::Gemini | Wire::GeminiInteractions => "gemini",
        Wire::OllamaChat => "ollama",
        Wire::BedrockConverse => "bedrock",
    })
}

pub fn profile(name: &str) -> Profile {
    Profile::built_in(name).unwrap()
}

pub fn client_of(wire: Wire, url: String) -> Client {
    // Gemini demands its signatures back from this model on.
    let model = if wire == Wire::Gemini {
        "gemini-3-pro"
    } else {
        "mock"
    };
    Client::new(profile_of(wire), model)
        .wire(wire)
        .base_url(url)
        .api_key(KEY)
}

/// A mock behind wiremock, and a client that talks to it.
pub struct Bench {
    pub wire: Wire,
    pub mock: Mock,
    pub client: Client,
    _server: MockServer,
}

impl Bench {
    pub async fn on(wire: Wire) -> Self {
        let mock = Mock::new(profile_of(wire));
        let server = mock.wiremock().await;
        Bench {
            wire,
            mock,
            client: client_of(wire, server.uri()),
            _server: server,
        }
    }

    pub async fn on_each_wire() -> Vec<Self> {
        let mut benches = Vec::new();
        for &wire in Wire::ALL {
            benches.push(Bench::on(wire).await);
        }
        benches
    }

    pub fn statuses(&self) -> Vec<u16> {
        self.mock
            .requests()
            .iter()
            .map(|seen| seen.status)
            .collect()
    }

    pub fn last_request(&self) -> Seen {
        self.mock.requests().pop().unwrap()
    }
}

/// A schema whose values are the same on every wire, with a constraint that no provider enforces.
pub fn order_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "size": {"type": "string", "enum": ["small", "large"]},
            "toppings": {"type": "array", "items": {"type": "string"}, "uniqueItems": true},
        },
        "required": ["size", "toppings"],
        "additionalProperties": false,
    })
}

pub fn order() -> Value {
    json!({"size": "large", "toppings": ["jalapeño", "\"blue\" cheese", "🍍"]})
}

/// One value, whole or streamed.
pub async fn get(
    client: &Client,
    output: &Output<Value>,
    streamed: bool,
) -> Result<Value, CallError> {
    let generated = if streamed {
        client.stream_object(output, "Go").await?.finish().await?
    } else {
        client.generate_object(output, "Go").await?
    };
    Ok(generated.value)
}

/// Applies JSON Patch operations to nothing.
pub fn patched(patches: &[Value]) -> Value {
    let mut root = Value::Null;
    for patch in patches {
        let value = patch["value"].clone();
        let Some((parent, step)) = patch["path"].as_str().unwrap().rsplit_once('/') else {
            root = value;
            continue;
        };
        match root.pointer_mut(parent).unwrap() {
            Value::Array(items) => items.insert(step.parse().unwrap(), value),
            object => object[step.replace("~1", "/").replace("~0", "~")] = value,
        }
    }
    root
}

/// The files of a folder that have an extension, in order.
pub fn files(folder: impl AsRef<std::path::Path>, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .collect();
    assert!(!paths.is_empty(), "there is no .{extension} file");
    paths.sort();
    paths
}
