//! The schema of a list, from that of one element.

use bumpalo::Bump;

use crate::draft::Draft;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::subschemas::{Rewrite, rewrite_schemas};

/// `{"$ref": "#/$defs/A", "$defs": ..}` becomes
/// `{"type": "array", "items": {"$ref": "#/items/$defs/A", "$defs": ..}}`.
pub(crate) fn array_of<'a>(arena: &'a Bump, element: Json<'a>) -> Json<'a> {
    let draft = Draft::of(element);
    let items = rewrite_schemas(arena, element, &mut |schema| match draft.base_of(schema) {
        // Pointers under an `$id` start there, so they stay right.
        Some(_) => Rewrite::Skip,
        None => Rewrite::Enter(
            schema.map_members(arena, |key, value| pointing_into_items(arena, key, value)),
        ),
    });
    let declared_draft = element.get("$schema").map(|uri| ("$schema", uri));
    let list = [("type", Json::String("array")), ("items", items)];
    Json::object(arena, declared_draft.into_iter().chain(list))
}

fn pointing_into_items<'a>(arena: &'a Bump, key: &str, value: Json<'a>) -> Json<'a> {
    let is_reference = matches!(Keyword::of(key), Keyword::Ref | Keyword::DynamicRef);
    match value
        .as_str()
        .and_then(|reference| reference.strip_prefix('#'))
    {
        Some(pointer) if is_reference && (pointer.is_empty() || pointer.starts_with('/')) => {
            Json::String(arena.alloc_str(&format!("#/items{pointer}")))
        }
        _ => value,
    }
}
