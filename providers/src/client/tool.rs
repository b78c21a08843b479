//! Functions that the model can call.

use std::fmt::Display;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemalect_normalizer::{FieldError, ToolSpec};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::CancellationToken;
use super::output::{Origin, deserialize};

const DEFAULT_MAX_STEPS: usize = 10;

/// A handler at work. Its result and its error are both text for the model.
type Running = BoxFuture<'static, Result<String, String>>;
/// Starts the user's handler, unless its Rust type refuses the arguments.
type Handler = dyn Fn(&Value, CancellationToken) -> Result<Running, FieldError> + Send + Sync;

/// A function that the model can call. Its handler only ever gets valid arguments.
#[derive(Clone)]
pub struct Tool {
    pub(super) spec: ToolSpec,
    pub(super) origin: Origin,
    pub(super) handler: Arc<Handler>,
}

impl std::fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Tool")
            .field("spec", &self.spec)
            .finish_non_exhaustive()
    }
}

/// A tool whose arguments are a Rust type.
///
/// The handler's token is cancelled when the call is, or runs out of time. Its result goes to the
/// model as text or JSON, and so does its error.
///
/// ```
/// use schemalect_providers::client::tool;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Place {
///     city: String,
/// }
///
/// let weather = tool("weather", "Today's weather", |place: Place, _cancel| async move {
///     Ok::<_, std::io::Error>(format!("It is sunny in {}.", place.city))
/// });
/// ```
pub fn tool<A, R, E, F>(
    name: &str,
    description: &str,
    handler: impl Fn(A, CancellationToken) -> F + Send + Sync + 'static,
) -> Tool
where
    A: JsonSchema + DeserializeOwned,
    R: Serialize,
    E: Display,
    F: Future<Output = Result<R, E>> + Send + 'static,
{
    let schema = schemars::schema_for!(A);
    Tool::new(
        name,
        description,
        schema.as_value(),
        Origin::RustType,
        handler,
    )
}

/// A tool whose arguments are given by a JSON Schema. See [`tool`].
pub fn raw_tool<R, E, F>(
    name: &str,
    description: &str,
    schema: &Value,
    handler: impl Fn(Value, CancellationToken) -> F + Send + Sync + 'static,
) -> Tool
where
    R: Serialize,
    E: Display,
    F: Future<Output = Result<R, E>> + Send + 'static,
{
    Tool::new(name, description, schema, Origin::JsonSchema, handler)
}

impl Tool {
    fn new<A, R, E, F>(
        name: &str,
        description: &str,
        schema: &Value,
        origin: Origin,
        handler: impl Fn(A, CancellationToken) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let spec = ToolSpec {
            name: name.to_owned(),
            description: Some(description.to_owned()),
            schema: schema.to_string(),
            strict: true,
        };
        Tool {
            spec,
            origin,
            handler: Arc::new(move |arguments, cancel| {
                let running = handler(deserialize(arguments)?, cancel);
                Ok(async move { as_text(running.await) }.boxed())
            }),
        }
    }

    /// Whether the provider is asked to enforce the arguments' schema, as it is by default.
    pub fn strict(mut self, strict: bool) -> Self {
        self.spec.strict = strict;
        self
    }
}

/// A handler's result for the model: a string as it is, and anything else as JSON.
fn as_text(result: Result<impl Serialize, impl Display>) -> Result<String, String> {
    let returned = result.map_err(|error| error.to_string())?;
    match serde_json::to_value(returned) {
        Ok(Value::String(text)) => Ok(text),
        Ok(value) => Ok(value.to_string()),
        Err(error) => Err(error.to_string()),
    }
}

/// The tools of a conversation, and how far it may go.
#[derive(Clone, Debug)]
pub struct Tools {
    pub(super) tools: Vec<Tool>,
    pub(super) max_steps: usize,
    pub(super) first: Option<String>,
}

impl Tools {
    /// These tools, for at most ten replies.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Self {
        Tools {
            tools: tools.into_iter().collect(),
            max_steps: DEFAULT_MAX_STEPS,
            first: None,
        }
    }

    /// The most replies. If the last one still calls tools, they do not run and the call fails.
    pub fn max_steps(self, max_steps: usize) -> Self {
        Tools { max_steps, ..self }
    }

    /// Makes the model start by calling this tool.
    pub fn start_with(self, name: impl Into<String>) -> Self {
        Tools {
            first: Some(name.into()),
            ..self
        }
    }
}
