//! What a tool's contract holds besides the text of its arguments' schema.

use std::borrow::Cow;

use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, Flow, diff};
use schemalect_normalizer::{Arena, Json, SchemaError};
use schemalect_providers::Subject;
use serde_json::{Map, Value};

use crate::input::HTTP_FIELD;

/// The fields in which MCP and Gemini describe a tool's result.
const RESULT_SCHEMAS: [&str; 4] = [
    "outputSchema",
    "output_schema",
    "response",
    "responseJsonSchema",
];
/// The fields that are tables, whose entries are compared one by one.
const TABLES: [&str; 2] = ["annotations", "execution"];
/// Each flag that a caller may count on, with the value that it counts on. A missing flag promises nothing.
const PROMISES: [(&str, bool); 5] = [
    ("strict", true),
    ("readOnlyHint", true),
    ("idempotentHint", true),
    ("destructiveHint", false),
    ("openWorldHint", false),
];

type Fields = Map<String, Value>;

/// A tool's arguments are an object whether or not its schema says so, so that is no change.
pub(super) fn schemas_to_compare<'s>(old: &'s Subject, new: &'s Subject) -> [Cow<'s, str>; 2] {
    let texts = [old, new].map(|subject| subject.spec.schema.as_str());
    if !new.is_tool() || texts[0] == texts[1] {
        return texts.map(Cow::from);
    }
    let arena = Arena::new();
    let schemas = texts.map(|text| Json::parse(&arena, text).unwrap_or(Json::Null));
    let object = Json::String("object");
    let one_says_so = schemas
        .iter()
        .any(|schema| schema.get("type") == Some(object));
    [0, 1].map(|side| match schemas[side] {
        schema @ Json::Object(_) if one_says_so && schema.get("type").is_none() => {
            schema.with(&arena, "type", object).to_string().into()
        }
        _ => texts[side].into(),
    })
}

pub(super) fn compare(old: &Fields, new: &Fields) -> Result<Vec<Difference>, SchemaError> {
    let mut differences = Vec::new();
    for (key, old, new) in changed(old, new) {
        if RESULT_SCHEMAS.contains(&key) {
            differences.extend(of_results(key, old, new)?);
        } else if let (HTTP_FIELD, Some(Value::Object(old)), Some(Value::Object(new))) =
            (key, old, new)
        {
            differences.extend(of_binding(old, new));
        } else if TABLES.contains(&key) && [old, new].into_iter().flatten().all(Value::is_object) {
            let empty = Fields::new();
            let [old, new] =
                [old, new].map(|table| table.and_then(Value::as_object).unwrap_or(&empty));
            // The two hints mean nothing for a tool that only reads.
            let only_reads = new.get("readOnlyHint") == Some(&Value::Bool(true));
            differences.extend(changed(old, new).map(|(name, old, new)| {
                let is_moot = only_reads && ["destructiveHint", "idempotentHint"].contains(&name);
                if is_moot {
                    Difference::of_value("", name, old.cloned(), new.cloned())
                } else {
                    of_field(name, old, new)
                }
            }));
        } else {
            differences.push(of_field(key, old, new));
        }
    }
    Ok(differences)
}

/// The settings of a provider's own tool. Only the provider knows what a change to one does.
pub(super) fn compare_hosted(old: &Value, new: &Value) -> Vec<Difference> {
    let empty = Fields::new();
    let [old, new] = [old, new].map(|tool| tool.as_object().unwrap_or(&empty));
    let undecided = |(key, old, new): (&str, Option<&Value>, Option<&Value>)| {
        let mut difference = Difference::of_value("", key, old.cloned(), new.cloned());
        difference.aspect = Aspect::Promise;
        difference.old_values = Compatibility::Unknown.into();
        difference
    };
    changed(old, new).map(undecided).collect()
}

/// `web_search` of `{"type": "web_search"}`, and `googleSearch` of `{"googleSearch": {}}`.
pub(super) fn hosted_name(tool: &Value) -> &str {
    let given = ["/name", "/custom/name", "/server_label", "/type"]
        .into_iter()
        .find_map(|pointer| tool.pointer(pointer)?.as_str());
    given
        .or_else(|| Some(tool.as_object()?.keys().next()?))
        .unwrap_or_default()
}

fn changed<'f>(
    old: &'f Fields,
    new: &'f Fields,
) -> impl Iterator<Item = (&'f str, Option<&'f Value>, Option<&'f Value>)> {
    let keys = new
        .keys()
        .chain(old.keys().filter(|&key| !new.contains_key(key)));
    keys.map(|key| (key.as_str(), old.get(key), new.get(key)))
        .filter(|(_, old, new)| old != new)
}

/// The same call would now go elsewhere. An argument that comes or goes is told of with the schema.
fn of_binding<'f>(old: &'f Fields, new: &'f Fields) -> impl Iterator<Item = Difference> {
    changed(old, new)
        .filter(|(_, old, new)| old.is_some() && new.is_some())
        .map(|(name, old, new)| {
            let mut difference = Difference::of_value("", name, old.cloned(), new.cloned());
            difference.aspect = Aspect::Promise;
            difference.old_values = Compatibility::Breaking.into();
            difference.advice = Some("keep the old operation too until nothing uses it".to_owned());
            difference
        })
}

fn of_field(name: &str, old: Option<&Value>, new: Option<&Value>) -> Difference {
    let mut difference = Difference::of_value("", name, old.cloned(), new.cloned());
    let promised = PROMISES
        .into_iter()
        .find(|&(flag, _)| flag == name)
        .map(|(_, value)| Value::Bool(value));
    let is_withdrawn = promised.is_some() && old == promised.as_ref();
    // A client that makes plain calls can no longer call the tool.
    let needs_tasks = name == "taskSupport" && new.is_some_and(|support| support == "required");
    if promised.is_some() || needs_tasks {
        difference.aspect = Aspect::Promise;
    }
    if is_withdrawn || needs_tasks {
        difference.old_values = Compatibility::Breaking.into();
        difference.advice = Some(format!(
            "keep `{name}` as before, since callers may count on it"
        ));
    }
    difference
}

fn of_results(
    key: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Result<Vec<Difference>, SchemaError> {
    let mut differences = match (old, new) {
        (Some(old), Some(new)) => diff(&old.to_string(), &new.to_string()).or_else(|cause| {
            // If the new one is sound, this change mends the old one.
            diff(&new.to_string(), &new.to_string())?;
            let mut mended = Difference::harmless(
                "",
                Aspect::Values,
                format!("the old `{key}` cannot be read: {cause}"),
            );
            mended.old_readers = Compatibility::Unknown.into();
            Ok::<_, SchemaError>(vec![mended])
        })?,
        (None, _) => vec![Difference::harmless(
            "",
            Aspect::Promise,
            format!("`{key}` was added"),
        )],
        (_, None) => {
            let mut removed =
                Difference::harmless("", Aspect::Promise, format!("`{key}` was removed"));
            removed.old_readers = Compatibility::Breaking.into();
            removed.advice = Some(format!("keep `{key}`, since readers may count on it"));
            vec![removed]
        }
    };
    for difference in &mut differences {
        difference.flow = Flow::Output;
        difference.location.insert_str(0, &format!("/{key}"));
    }
    Ok(differences)
}
