//! The schema of a list, from that of one element.

use bumpalo::Bump;

use crate::feature::Keyword;
use crate::json::Json;
use crate::read::Edition;

pub(crate) fn array_of<'a>(arena: &'a Bump, element: Json<'a>) -> Json<'a> {
    let mover = Mover {
        arena,
        edition: Edition::of(element),
    };
    let draft = element.get("$schema").map(|uri| ("$schema", uri));
    let list = [
        ("type", Json::String("array")),
        ("items", mover.schema(element)),
    ];
    Json::Object(arena.alloc_slice_copy(&draft.into_iter().chain(list).collect::<Vec<_>>()))
}

/// Points references from the root, which is now one level up, at `items`.
struct Mover<'a> {
    arena: &'a Bump,
    edition: Edition,
}

impl<'a> Mover<'a> {
    fn schema(&self, json: Json<'a>) -> Json<'a> {
        match json {
            Json::Array(schemas) => Json::Array(
                self.arena
                    .alloc_slice_fill_iter(schemas.iter().map(|&item| self.schema(item))),
            ),
            Json::Object(_) if !self.starts_pointers(json) => self.map_members(json, Self::keyword),
            _ => json,
        }
    }

    /// Pointers under an `$id` start there, so they stay as they are.
    fn starts_pointers(&self, json: Json) -> bool {
        let id = json.get(self.edition.id_keyword()).and_then(Json::as_str);
        let is_void = self.edition <= Edition::Draft7 && json.get("$ref").is_some();
        !is_void && id.is_some_and(|id| !id.is_empty() && !id.starts_with('#'))
    }

    fn keyword(&self, key: &str, value: Json<'a>) -> Json<'a> {
        use Keyword::*;
        match (Keyword::of(key), value) {
            (Ref | DynamicRef, Json::String(reference))
                if reference == "#" || reference.starts_with("#/") =>
            {
                Json::String(self.arena.alloc_str(&format!("#/items{}", &reference[1..])))
            }
            (Const | Enum | Default | Example | Examples, _) => value,
            (
                Properties | PatternProperties | Defs | Definitions | Dependencies
                | DependentSchemas,
                Json::Object(_),
            ) => self.map_members(value, |mover, _name, schema| mover.schema(schema)),
            _ => self.schema(value),
        }
    }

    fn map_members(
        &self,
        object: Json<'a>,
        map: fn(&Self, &str, Json<'a>) -> Json<'a>,
    ) -> Json<'a> {
        let members = object
            .members()
            .iter()
            .map(|&(key, value)| (key, map(self, key, value)));
        Json::Object(self.arena.alloc_slice_fill_iter(members))
    }
}
