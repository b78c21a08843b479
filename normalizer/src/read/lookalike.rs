//! Telling a schema from other JSON. By the standard every object is a schema, and one with no
//! known keyword allows any value. So a wrong file would pass every check unseen.

use std::sync::LazyLock;

use super::mend::TypeName;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::slip::{Letters, near_miss};

/// What an object seems to be, by the keys that it has.
const LOOKALIKES: [(&[&str], &str); 14] = [
    (&["Traceback (most recent call last)"], "a Python traceback"),
    (&["custom_id"], "a line of a batch file"),
    (&["name", "version"], "a package manifest"),
    (&["compilerOptions"], "a TypeScript configuration"),
    (&["openapi"], "an OpenAPI document"),
    (&["swagger"], "an OpenAPI document"),
    (&["runs", "version"], "a SARIF report"),
    (&["findings"], "a report"),
    (&["schemalect_snapshot"], "a snapshot"),
    (&["basis"], "a report"),
    (
        &["jsonSchema"],
        "a wrapper, with the schema under `jsonSchema`",
    ),
    (&["schema"], "a wrapper, with the schema under `schema`"),
    (&["choices"], "a model's reply"),
    (&["error"], "an error message"),
];

/// Refuses an object that is no schema, and one whose only content is under a misspelt keyword.
///
/// ```
/// use schemalect_normalizer::{Arena, Json, ensure_schema};
///
/// let arena = Arena::new();
/// let manifest = Json::parse(&arena, r#"{"name": "app", "version": "1.0.0"}"#)?;
/// assert!(ensure_schema(manifest).unwrap_err().to_string().contains("a package manifest"));
/// assert!(ensure_schema(Json::parse(&arena, "{}")?).is_ok());
/// # Ok::<(), schemalect_normalizer::SyntaxError>(())
/// ```
pub fn ensure_schema(json: Json) -> Result<(), SchemaError> {
    ensure_object_or_boolean(json)?;
    let lookalike = |seems| Err(SchemaErrorKind::Lookalike { seems }.at_root());
    let members = json.members();
    if is_table_of_properties(members) && json.get("jsonSchema").or(json.get("schema")).is_none() {
        return lookalike(
            "a table of properties, without `\"type\": \"object\"` and `properties` around it",
        );
    }
    if json.get("type") == Some(Json::String("record")) && json.get("fields").is_some() {
        return lookalike("an Avro schema");
    }
    if is_zod_object(json) {
        return lookalike("a Zod object, in place of what `z.toJSONSchema` gives for it");
    }
    if members.iter().any(|&(key, value)| is_content(key, value)) {
        return Ok(());
    }
    for &(key, value) in members {
        if let Some(meant) = misspelt_keyword(json, key)
            && is_telling(meant.name(), value)
        {
            let written = key.to_owned();
            return Err(SchemaErrorKind::MisspeltKeyword { written, meant }.at_root());
        }
    }
    if members.iter().any(|&(key, value)| is_telling(key, value)) || !is_mostly_data(members) {
        return Ok(());
    }
    let known = LOOKALIKES
        .iter()
        .find(|(keys, _)| keys.iter().all(|key| json.get(key).is_some()));
    lookalike(known.map_or("data or settings", |&(_, name)| name))
}

pub(super) fn ensure_object_or_boolean(json: Json) -> Result<(), SchemaError> {
    let found = match json {
        Json::Object(_) | Json::Bool(_) => return Ok(()),
        Json::Null => "null",
        Json::String(_) => "a string",
        Json::Number(_) => "a number",
        Json::Array(_) => "a list",
    };
    Err(SchemaErrorKind::NotASchema { found }.at_root())
}

/// Whether it is what `JSON.stringify` makes of an object or a list of Zod 4, or of any schema of Zod 3.
fn is_zod_object(json: Json) -> bool {
    let insides = ["/def/shape", "/def/element", "/_def/typeName"];
    insides.iter().any(|inside| json.pointer(inside).is_some())
}

/// Whether more members look like data than like constraints.
fn is_mostly_data(members: &[Member]) -> bool {
    // A record's `id` is a number, and a schema's never is.
    let data = members
        .iter()
        .filter(|&&(key, value)| is_foreign(key) || (key == "id" && value.as_str().is_none()));
    let constraints = members
        .iter()
        .filter(|&&(key, value)| is_constraint(key, value));
    data.count() > constraints.count()
}

/// Whether a key is neither a keyword nor a vendor's extension.
fn is_foreign(key: &str) -> bool {
    Keyword::of(key) == Keyword::Other && !key.starts_with('$') && !key.starts_with("x-")
}

/// Whether every member is a schema, and some key can only be a property's name.
fn is_table_of_properties(members: &[Member]) -> bool {
    let is_name =
        |key: &str| is_foreign(key) || ["type", "title", "description", "id"].contains(&key);
    members
        .iter()
        .all(|(_, value)| value.get("type").and_then(Json::as_str).is_some())
        && members.iter().any(|&(key, _)| is_name(key))
}

/// Whether a member describes values, beyond saying that they are objects.
fn is_content(key: &str, value: Json) -> bool {
    let says_little = match Keyword::of(key) {
        Keyword::Type => value == Json::String("object"),
        Keyword::AdditionalProperties => matches!(value, Json::Bool(_)),
        Keyword::Required | Keyword::Schema | Keyword::Defs | Keyword::Definitions => true,
        _ => false,
    };
    !says_little && is_telling(key, value)
}

/// Whether a member is one that only a schema would have. Settings have `type` and `format` too.
fn is_telling(key: &str, value: Json) -> bool {
    let is_schema = |json: &Json| json.could_be_schema();
    match Keyword::of(key) {
        Keyword::Type => TypeName::of_json(value).is_some(),
        Keyword::Schema => value
            .as_str()
            .is_some_and(|uri| uri.contains("json-schema.org")),
        Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => value.as_str().is_some(),
        Keyword::Properties | Keyword::PatternProperties | Keyword::Defs | Keyword::Definitions => {
            value == Json::Object(&[]) || value.members().iter().any(|(_, inner)| is_schema(inner))
        }
        Keyword::AllOf | Keyword::AnyOf | Keyword::OneOf | Keyword::PrefixItems => {
            value.items().iter().any(is_schema)
        }
        Keyword::Enum | Keyword::Required => matches!(value, Json::Array(_)),
        Keyword::Items | Keyword::AdditionalProperties | Keyword::Not | Keyword::If => {
            is_schema(&value)
        }
        keyword => keyword == Keyword::Const,
    }
}

/// Whether a member is a pattern or a bound. Settings have those too, among many other keys.
fn is_constraint(key: &str, value: Json) -> bool {
    match value {
        Json::String(_) => Keyword::of(key) == Keyword::Pattern,
        Json::Number(_) => !Keyword::of(key).is_annotation(),
        _ => false,
    }
}

/// The keyword that an unknown key of a schema is one slip from.
pub(super) fn misspelt_keyword(schema: Json, key: &str) -> Option<Keyword> {
    if Keyword::of(key) != Keyword::Other || key.starts_with("x-") {
        return None;
    }
    // To YAML, `{type:integer}` without the space is one key.
    if let Some((keyword, _)) = key.split_once(':')
        && schema.get(key) == Some(Json::Null)
    {
        return keyword.parse().ok();
    }
    let meant = Keyword::of(near_miss(key, keywords_with_letters_of(key))?);
    // `comment` and `schema` are keys in their own right.
    let is_plain_word = matches!(
        meant,
        Keyword::Comment | Keyword::Schema | Keyword::Anchor | Keyword::Other
    );
    if is_plain_word || schema.get(meant.name()).is_some() {
        return None;
    }
    Some(meant)
}

/// The few keywords that use nearly the same letters as a key. Schemas are full of vendors' keys,
/// so the keywords' letters are worked out once.
fn keywords_with_letters_of(key: &str) -> impl Iterator<Item = &'static str> {
    static LETTERS: LazyLock<[Letters; Keyword::ALL.len()]> =
        LazyLock::new(|| std::array::from_fn(|row| Letters::of(Keyword::ALL[row].name())));
    let of_key = Letters::of(key);
    let rows = Keyword::ALL.iter().zip(LETTERS.iter());
    rows.filter(move |(_, letters)| letters.are_close_to(of_key))
        .map(|(keyword, _)| keyword.name())
}
