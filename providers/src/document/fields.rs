//! What a document says besides names, descriptions and the schemas that a provider is held to.

use schemalect_normalizer::{Arena, Json, parse_value, pointer_steps};
use serde_json::{Map, Value};

use super::Document;
use crate::request::places::FUNCTION_WRAPPERS;
use crate::request::{Slot, SlotKind};

/// The rest of a document's contract.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OtherFields {
    /// For each subject: its fields such as `outputSchema`, `annotations` and `strict`.
    pub of_subjects: Vec<Map<String, Value>>,
    /// The provider's own tools, each as it is written.
    pub hosted: Vec<Value>,
}

impl Document {
    /// The rest of its contract.
    ///
    /// ```
    /// use schemalect_providers::Document;
    ///
    /// let tools = r#"[{"name": "read", "inputSchema": {}, "annotations": {"readOnlyHint": true}}]"#;
    /// let fields = Document::parse(tools, None)?.other_fields();
    /// assert_eq!(fields.of_subjects[0]["annotations"]["readOnlyHint"], true);
    /// # Ok::<(), schemalect_providers::DocumentError>(())
    /// ```
    pub fn other_fields(&self) -> OtherFields {
        if let Some(given) = &self.given_fields {
            return given.clone();
        }
        let mut fields = OtherFields::default();
        let arena = Arena::new();
        // A bare schema has no text. Any other has been read before.
        let slots = Json::parse(&arena, &self.text)
            .ok()
            .and_then(|json| self.slots(&arena, json).ok());
        for slot in slots.unwrap_or_default() {
            match slot.kind {
                SlotKind::Output | SlotKind::Tool => fields.of_subjects.push(fields_of(&slot)),
                SlotKind::Hosted => fields.hosted.extend(hosted_tools(&slot)),
                SlotKind::Malformed(_) => {}
            }
        }
        fields
            .of_subjects
            .resize_with(self.subjects.len(), Map::new);
        fields
    }

    /// The document with these as the rest of its contract, in place of what its JSON says.
    pub fn with_other_fields(mut self, mut fields: OtherFields) -> Self {
        fields
            .of_subjects
            .resize_with(self.subjects.len(), Map::new);
        self.given_fields = Some(fields);
        self
    }
}

fn fields_of(slot: &Slot) -> Map<String, Value> {
    let schema_key = pointer_steps(slot.schema_path()).next().unwrap_or_default();
    let is_other = |key: &str| match slot.kind {
        // Beside an output's schema stand the settings of a call, which are no contract.
        SlotKind::Output => key == "strict",
        _ => {
            !["name", "description", "type", &schema_key].contains(&key)
                && !FUNCTION_WRAPPERS.contains(&key)
        }
    };
    let members = slot
        .entry
        .value
        .members()
        .iter()
        .chain(slot.holder.value.members());
    let others = members.filter(|(key, value)| is_other(key) && !value.is_null());
    others
        .map(|&(key, value)| (key.to_owned(), plain_value(value)))
        .collect()
}

/// One of Gemini's entries may hold several, and functions beside them.
fn hosted_tools(slot: &Slot) -> Vec<Value> {
    let entry = slot.entry.value;
    if entry.get("type").is_some() {
        return vec![plain_value(entry)];
    }
    let settings = entry
        .members()
        .iter()
        .filter(|(_, value)| matches!(value, Json::Object(_)));
    settings
        .map(|&(key, value)| Value::from_iter([(key, plain_value(value))]))
        .collect()
}

/// What `serde_json` would round is kept as text, so that a change to it still shows.
fn plain_value(json: Json) -> Value {
    let text = json.to_string();
    parse_value(&text).unwrap_or(text.into())
}
