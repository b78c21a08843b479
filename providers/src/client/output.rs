//! The value that is asked for: its schema, its Rust type and the caller's rules.

use std::sync::Arc;

use schemalect_normalizer::{DecodeError, Decoded, FieldError, Layer, push_step};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Mode;

use crate::request::DEFAULT_OUTPUT_NAME;

/// Where a schema came from, which decides how a `null` in a reply is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    RustType,
    JsonSchema,
}

type BusinessRule<T> = Arc<dyn Fn(&T) -> Vec<FieldError> + Send + Sync>;

/// A schema to get values of, and the type that they are read into.
pub struct Output<T> {
    pub(super) schema: String,
    pub(super) name: String,
    pub(super) description: Option<String>,
    pub(super) strict: bool,
    pub(super) mode: Option<Mode>,
    pub(super) origin: Origin,
    pub(super) corrections: u32,
    rules: Vec<BusinessRule<T>>,
}

// These two are not derived, so that `T` need not be `Clone` or `Debug`.
impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        Output {
            schema: self.schema.clone(),
            name: self.name.clone(),
            description: self.description.clone(),
            rules: self.rules.clone(),
            ..*self
        }
    }
}

impl<T> std::fmt::Debug for Output<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Output")
            .field("name", &self.name)
            .field("schema", &self.schema)
            .field("strict", &self.strict)
            .field("mode", &self.mode)
            .field("corrections", &self.corrections)
            .finish_non_exhaustive()
    }
}

impl Output<Value> {
    /// Values of a JSON Schema.
    pub fn raw(schema: &Value) -> Self {
        Output::new(schema, DEFAULT_OUTPUT_NAME, Origin::JsonSchema)
    }
}

impl<T: JsonSchema + DeserializeOwned> Output<T> {
    /// Values of a Rust type.
    ///
    /// ```
    /// use schemalect_providers::client::Output;
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Event {
    ///     title: String,
    ///     room: Option<String>,
    /// }
    ///
    /// let output = Output::<Event>::of().description("An entry for the calendar");
    /// ```
    pub fn of() -> Self {
        let schema = schemars::schema_for!(T);
        Output::new(schema.as_value(), &T::schema_name(), Origin::RustType)
    }
}

impl<T: DeserializeOwned> Output<T> {
    fn new(schema: &Value, name: &str, origin: Origin) -> Self {
        Output {
            schema: schema.to_string(),
            name: name.to_owned(),
            description: None,
            strict: true,
            mode: None,
            origin,
            corrections: 1,
            rules: Vec::new(),
        }
    }

    /// What the model sees the value called.
    pub fn name(self, name: impl Into<String>) -> Self {
        Output {
            name: name.into(),
            ..self
        }
    }

    /// What the model is told that the value is.
    pub fn description(self, text: impl Into<String>) -> Self {
        Output {
            description: Some(text.into()),
            ..self
        }
    }

    /// Whether the provider is asked to enforce the schema, as it is by default.
    pub fn strict(self, strict: bool) -> Self {
        Output { strict, ..self }
    }

    /// The way to ask for the value, in place of the profile's best.
    pub fn mode(self, mode: Mode) -> Self {
        Output {
            mode: Some(mode),
            ..self
        }
    }

    /// How often a faulty reply goes back to the model with its errors. The default is once.
    pub fn corrections(self, corrections: u32) -> Self {
        Output {
            corrections,
            ..self
        }
    }

    /// Adds a business rule, which runs after validation and returns every fault that it finds.
    /// For an array it runs on each element.
    ///
    /// ```
    /// use schemalect_normalizer::FieldError;
    /// use schemalect_providers::client::Output;
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Shift {
    ///     start: u8,
    ///     end: u8,
    /// }
    ///
    /// let output = Output::<Shift>::of().rule(|shift| {
    ///     if shift.start < shift.end {
    ///         return Vec::new();
    ///     }
    ///     vec![FieldError::new("/end", "must be after the start")]
    /// });
    /// ```
    pub fn rule(mut self, rule: impl Fn(&T) -> Vec<FieldError> + Send + Sync + 'static) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Reads a valid reply that is one value.
    pub(super) fn read_one(&self, decoded: &Decoded) -> Result<T, DecodeError> {
        self.read(&decoded.value, "", &decoded.raw)
    }

    /// Reads a valid element. The paths of its errors start at the array.
    pub(super) fn read_element(&self, element: &Value, index: usize) -> Result<T, DecodeError> {
        self.read(element, &format!("/{index}"), "")
    }

    /// Makes a `T` of the value at `pointer` in the reply `raw`, and applies the rules.
    fn read(&self, value: &Value, pointer: &str, raw: &str) -> Result<T, DecodeError> {
        let failed = |layer, mut errors: Vec<FieldError>| {
            for error in &mut errors {
                error.path.insert_str(0, pointer);
            }
            DecodeError::new(layer, errors, raw)
        };
        let typed = deserialize(value).map_err(|error| failed(Layer::Validate, vec![error]))?;
        let broken: Vec<FieldError> = self.rules.iter().flat_map(|rule| rule(&typed)).collect();
        if broken.is_empty() {
            Ok(typed)
        } else {
            Err(failed(Layer::BusinessRule, broken))
        }
    }

    /// Reads a valid array, with the faults of all its elements together.
    pub(super) fn read_all(&self, decoded: &Decoded) -> Result<Vec<T>, DecodeError> {
        let mut values = Vec::new();
        let mut failure: Option<DecodeError> = None;
        for (index, element) in decoded.value.as_array().into_iter().flatten().enumerate() {
            match (self.read_element(element, index), &mut failure) {
                (Ok(value), _) => values.push(value),
                (Err(error), Some(first)) => first.errors.extend(error.errors),
                (Err(error), None) => {
                    failure = Some(DecodeError::new(error.layer, error.errors, &decoded.raw))
                }
            }
        }
        failure.map_or(Ok(values), Err)
    }
}

/// A Rust type can refuse what its schema allows, such as an integer that is too large for it.
pub(super) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let mut path = String::new();
        for step in error.path() {
            // An index is displayed as `[0]`.
            push_step(&mut path, step.to_string().trim_matches(['[', ']']));
        }
        FieldError::new(path, error.inner().to_string())
    })
}
